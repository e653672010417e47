//! The compiled part of the Python package. Options arrive as command-line words, so Python has the command's
//! defaults, checks and messages.

mod data;
mod inference;
mod running;
mod tools;

use pyo3::prelude::*;

/// Runs the `regweave` command, and returns its exit code.
#[pyfunction]
fn main(arguments: Vec<std::ffi::OsString>) -> u8 {
    regweave_cli::main(arguments)
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::inference::{Job, Outcome, describe_methods, describe_options, run_part};
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::tools::{conditional, edge_columns, evaluate, matrix, prepare, simulate};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
