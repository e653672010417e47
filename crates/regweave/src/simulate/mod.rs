//! Seeded networks with hubs and modules, and data from them.
//!
//! A gene's log level is a sum of saturating responses to its regulators, plus noise of its own. `wiring` draws the
//! network, `experiment` the levels in each sample, and `run` measures those. Time and memory grow with genes times
//! samples.
//!
//! The model's constants are fitted to no organism. They are judgements that make levels vary by about 1, and edges
//! range from easy to find to hard.

mod experiment;
mod options;
mod run;
mod wiring;

pub use options::{Experiment, Simulation};
pub use run::{Simulated, example};
