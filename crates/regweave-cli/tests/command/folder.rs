//! A scratch folder to run the command in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// What a run wrote to its standard output and error.
pub struct Written {
    pub out: String,
    pub err: String,
}

pub struct Folder(TempDir);

impl Folder {
    /// A folder with the demo's `expression.tsv`, `regulators.txt` and `truth.tsv`.
    pub fn with_demo() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/demo");
        for name in ["expression.tsv", "regulators.txt", "truth.tsv"] {
            std::fs::copy(demo.join(name), folder.path(name)).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The command with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_regweave"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs a line that must succeed.
    pub fn run(&self, line: &str) -> Written {
        finish(&mut self.command(line), 0)
    }

    /// The message of a line that must end with the exit `code`.
    pub fn refusal(&self, line: &str, code: i32) -> String {
        let written = finish(&mut self.command(line), code);
        assert!(written.out.is_empty() && !written.err.contains("internal fault"), "{line}: {}", written.err);
        written.err
    }
}

/// Runs a command that must end with the exit `code`.
pub fn finish(command: &mut Command, code: i32) -> Written {
    let output = command.output().unwrap();
    let err = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?}: {err}");
    Written { out: String::from_utf8(output.stdout).unwrap(), err }
}

/// The cells under `heading` in a table with tabs.
pub fn column<'a>(table: &'a str, heading: &str) -> Vec<&'a str> {
    let mut rows = table.lines().map(|line| line.split('\t'));
    let position = rows.next().unwrap().position(|cell| cell == heading).unwrap();
    rows.map(|mut cells| cells.nth(position).unwrap()).collect()
}
