//! Errors and warnings as Python has them.

use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyTypeError, PyValueError};
use regweave::data::{Note, NoteKind};
use regweave::{Error, OptionError, Spelling};

/// The subclass of `OSError` that fits the cause, such as `FileNotFoundError`.
fn os_error(cause: &io::Error, message: String) -> PyErr {
    match cause.raw_os_error() {
        // Given a number, `OSError` picks the subclass itself. Windows has other numbers.
        Some(number) if cfg!(unix) => PyOSError::new_err((number, message)),
        _ => io::Error::new(cause.kind(), message).into(),
    }
}

/// The exception that fits `error`.
pub fn exception(error: Error) -> PyErr {
    let message = error.message(Spelling::Python);
    match error.root() {
        Error::Io { cause, .. } => os_error(cause, message),
        Error::Memory { .. } => PyMemoryError::new_err(message),
        Error::Option(OptionError::Unknown { .. } | OptionError::WrongType { .. }) => PyTypeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// What the warnings among `notes` say.
pub fn warnings(notes: &[Note]) -> Vec<String> {
    let warnings = notes.iter().filter(|note| note.kind == NoteKind::Warning);
    warnings.map(|note| note.message(Spelling::Python)).collect()
}
