//! The compiled part of the Python package: a thin layer over `regweave-job`. Options arrive as a dict.

mod data;
mod errors;
mod evaluation;
mod job;
mod measures;
mod outcome;
mod registry;
mod running;
mod settings;
mod simulation;
mod truth;

use pyo3::prelude::*;

/// Runs the `regweave` command, and returns its exit code.
#[pyfunction]
fn main(arguments: Vec<std::ffi::OsString>) -> u8 {
    regweave_cli::main(arguments)
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::evaluation::{edge_columns, evaluate};
    #[pymodule_export]
    use super::job::{Job, run_part};
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::measures::{conditional, correlation, mutual_information, prepare};
    #[pymodule_export]
    use super::outcome::Outcome;
    #[pymodule_export]
    use super::registry::{describe_methods, describe_options};
    #[pymodule_export]
    use super::simulation::simulate;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
