//! What can be simulated.

use crate::options::{Choice, Options};

/// The experiment that is simulated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Experiment {
    /// Steady states, each with all genes slightly disturbed
    #[choice(alias = "steady-state")]
    Steady,
    /// A wild type, then one gene after another switched off
    #[choice(alias = "knockouts")]
    Knockout,
    /// Series of 21 time points after a disturbance
    #[choice(alias = "timeseries")]
    TimeSeries,
    /// Sparse counts from cells of uneven depth
    Counts,
}

/// What to simulate.
#[derive(Debug, Clone, Options)]
pub struct Simulation {
    /// The number of genes
    #[option(default = 100, range = 2..=1_000_000)]
    pub genes: usize,
    /// The number of samples
    #[option(default = 100, range = 1..=10_000_000)]
    pub samples: usize,
    /// The experiment
    #[option(default = Experiment::Steady)]
    pub kind: Experiment,
    /// Genes per module
    #[option(default = 25, range = 2..=1_000_000)]
    pub module_size: usize,
    /// The share of genes that also have a regulator in another module
    #[option(default = 0.1, range = 0.0..=1.0)]
    pub crosstalk: f64,
    /// The share of genes without any edge
    #[option(range = 0.0..=1.0)]
    pub unconnected: f64,
    /// The standard deviation of measurement noise; levels have one of about 1
    #[option(default = 0.2, range = 0.0..=100.0)]
    pub noise: f64,
}

impl Simulation {
    /// The number of genes that belong to a module.
    pub(super) fn n_connected(&self) -> usize {
        ((1.0 - self.unconnected) * self.genes as f64).round() as usize
    }
}
