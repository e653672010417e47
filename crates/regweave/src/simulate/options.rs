//! What can be simulated.

use crate::options::{Choice, Options, Unused};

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
#[options(unused = Self::unused)]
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

    fn unused(&self, unused: &mut Unused) {
        let n_connected = self.n_connected();
        // Even the smallest module holds two genes.
        if n_connected <= 2 {
            unused.add(&["module_size", "crosstalk"], "when at most two genes are connected");
        } else if n_connected <= self.module_size {
            unused.add(&["crosstalk"], "when one module of `--module-size` holds all connected genes");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Options, Simulation};

    #[test]
    fn options_of_modules_need_more_than_one() {
        let is_valid = |options: Simulation| options.validate().is_ok();
        let with_crosstalk = Simulation { crosstalk: 0.5, ..Simulation::default() };
        assert!(is_valid(Simulation { genes: 26, ..with_crosstalk }));
        assert!(!is_valid(Simulation { genes: 25, ..with_crosstalk }));
        assert!(!is_valid(Simulation { unconnected: 0.8, ..with_crosstalk }));

        assert!(is_valid(Simulation { genes: 3, module_size: 2, ..Simulation::default() }));
        assert!(!is_valid(Simulation { unconnected: 1.0, module_size: 2, ..Simulation::default() }));
    }
}
