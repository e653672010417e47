//! The method `glasso`: its options, and the network at the given or the chosen penalty.

use super::block::Stopping;
use super::path::{Path, Solution, Start};
use crate::Result;
use crate::data::{Network, Note};
use crate::measure::{Correlation, Correlations};
use crate::methods::graphical::marginal::MarginalNull;
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::top::Top;

/// The graphical lasso: a sparse inverse of the correlation matrix.
#[derive(Debug, Clone, Options)]
pub struct Glasso {
    /// The penalty [default: the best by extended BIC, no lower than the correlations of shuffled data]
    #[option(range = 1e-6..=1.0, alias = "penalty")]
    pub lambda: Option<f64>,
    /// Stop when a sweep changes the fit by less than this share of the mean correlation
    #[option(default = 1e-4, range = 1e-14..=1.0)]
    pub tolerance: f64,
    /// The most sweeps per penalty
    #[option(default = 200, range = 1..=1_000_000)]
    pub max_sweeps: usize,
}

impl Glasso {
    fn stopping(&self) -> Stopping {
        Stopping { tolerance: self.tolerance, max_sweeps: self.max_sweeps }
    }

    /// Adds to `network` the edges at the penalty of `start`, scored by the size of their partial correlation.
    fn add_edges(&self, path: &Path, start: &Start, network: &mut Network) -> Result<()> {
        let Solution { edges, converged } = path.solve(start, self.stopping())?;
        if !converged {
            network.notes.push(Note::new(format!(
                "the fit did not converge in {} sweeps. Use a larger `--lambda` or `--max-sweeps`",
                self.max_sweeps
            )));
        }
        network.record("lambda", start.lambda);
        network.record("converged", converged);
        network.edges = Top::ranked([edges], usize::MAX);
        Ok(())
    }
}

impl Method for Glasso {
    fn run(&self, task: &Task) -> Result<Network> {
        let correlations = Correlations::new(task.data, Correlation::Pearson, task.context)?;
        let path = Path::new(&correlations, task)?;
        let mut network = Network::default();
        if let Some(lambda) = self.lambda {
            self.add_edges(&path, &Start { lambda, blocks: Vec::new() }, &mut network)?;
            return Ok(network.keeping(|_, _| true));
        }

        let null = MarginalNull::draw(&correlations, task)?;
        let start = path.choose_penalty(null.threshold(), self.stopping(), &mut network)?;
        self.add_edges(&path, &start, &mut network)?;
        Ok(null.hold(network))
    }

    fn is_linear(&self) -> bool {
        true
    }
}
