//! The `regweave` command, and the job layer that it shares with the Python package.

mod commands;
pub mod job;
pub mod output;
pub mod progress;
pub mod resources;
pub mod splitting;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use regweave::Error;

/// What a panic carried.
pub fn panic_message(payload: &(dyn std::any::Any + Send)) -> String {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    format!("an internal fault in regweave: {}. Please report it", message.unwrap_or("no message"))
}

/// Runs the command, and returns its exit code: 0, 1 for bad input or a failed run, or 2 for bad usage.
pub fn main(arguments: Vec<OsString>) -> u8 {
    std::panic::set_hook(Box::new(|_| {}));
    let matches = match commands::declare(&arguments).try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let words: Vec<_> = arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    let line = format!("regweave {}", shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default());
    let (message, code) = match catch_unwind(AssertUnwindSafe(|| commands::run(&matches, &line))) {
        // Only a closed pipe stops a command.
        Ok(Ok(()) | Err(Error::Stopped)) => return 0,
        Ok(Err(Error::Usage(message))) => (message, 2),
        Ok(Err(error)) => (error.to_string(), 1),
        Err(payload) => (panic_message(&*payload), 1),
    };
    progress::say(&format!("error: {message}"));
    code
}
