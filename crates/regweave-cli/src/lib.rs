//! The `regweave` command. The Python package installs it too, and shares its account of faults and of progress.

mod commands;
pub mod fault;
pub mod progress;

use std::ffi::OsString;

use regweave::{Error, Spelling};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;

/// The command line as a shell would take it, for the run record.
fn command_line(arguments: &[OsString]) -> String {
    let words: Vec<_> = arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    format!("regweave {}", shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default())
}

/// Runs the command, and returns its exit code: 0, 1 for bad input or a failed run, or 2 for bad usage.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let matches = match commands::declare(&arguments).try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(error) => {
            // This is also how help is shown. Nothing can be done if it cannot be.
            let _ = error.print();
            return if error.use_stderr() { BAD_USAGE } else { SUCCESS };
        }
    };
    let (message, code) = match fault::catch(|| commands::run(&matches, &command_line(&arguments))) {
        Ok(Ok(())) => return SUCCESS,
        Ok(Err(error)) => match error.root() {
            // Only a closed pipe stops a command.
            Error::Stopped => return SUCCESS,
            Error::Usage(_) | Error::Option(_) => (error.message(Spelling::Command), BAD_USAGE),
            _ => (error.message(Spelling::Command), FAILURE),
        },
        Err(fault) => (fault, FAILURE),
    };
    progress::say(&format!("error: {message}"));
    code
}
