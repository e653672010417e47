//! The run record, which is written beside a network as JSON.

use std::path::{Path, PathBuf};

use regweave::data::Note;
use regweave::options::{self, Options, Settings};
use regweave::prepare::{Check, SetAside};
use regweave::{Request, Spelling};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The version of regweave.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What was read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The file, or what kind of object it was.
    pub path: String,
    /// The checksum of the file.
    pub checksum: Option<String>,
    /// The number of genes as read.
    pub genes: usize,
    /// The number of samples.
    pub samples: usize,
}

/// The run record: all that is needed to tell how a network was made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The version of regweave.
    pub version: String,
    /// The command line, if there was one.
    pub command: Option<String>,
    /// The method's name.
    pub method: String,
    /// What to cite for it.
    pub citation: String,
    /// What was read.
    pub input: Origin,
    /// The checksum of the network's file, once it is written.
    pub output_checksum: Option<String>,
    /// Every option as resolved.
    pub options: Map<String, Value>,
    /// The genes that the method saw.
    pub genes: Vec<String>,
    /// The regulators among them.
    pub regulators: Vec<String>,
    /// The genes that were left out, and why.
    pub set_aside: Vec<SetAside>,
    /// What was decided about the values and the samples; version 0.1.0 recorded none.
    pub model: Option<Check>,
    /// The summary.
    pub notes: Vec<Note>,
    /// The method's figures.
    pub diagnostics: Map<String, Value>,
}

impl Record {
    /// Where the record of a network file is.
    pub fn path_beside(network: &Path) -> PathBuf {
        let mut name = network.as_os_str().to_owned();
        name.push(".json");
        name.into()
    }

    /// The seed of the run.
    pub(crate) fn seed(&self) -> Option<u64> {
        self.options.get("seed")?.as_u64()
    }

    /// What was asked of the method, unless the record does not say.
    pub fn request(&self) -> Option<Request> {
        let mut request = Request::default();
        let own = self.options.iter().filter(|(name, _)| request.has_option(name));
        let settings: Settings = own.map(|(name, value)| (name, value.clone().into())).collect();
        options::restore(&mut request, &settings).ok()?;
        Some(request)
    }

    pub(crate) fn add_options(&mut self, settings: &Settings) {
        for (name, setting) in settings.iter() {
            self.options.insert(name.to_owned(), setting.into());
        }
    }

    /// Names options as the users of one interface type them.
    pub(crate) fn spell(&mut self, spelling: Spelling) {
        for note in &mut self.notes {
            *note = note.spelt(spelling);
        }
        for group in &mut self.set_aside {
            group.reason = spelling.apply(&group.reason);
        }
    }
}
