//! Co-expression methods.

mod mutual;
mod wgcna;

pub use mutual::{AsymmetricN, Nearness, SymmetricN};
pub use wgcna::{Adjacency, Similarity, Wgcna};

use super::{Method, Task};
use crate::Result;
use crate::data::Network;
use crate::measure::{Correlation, Scale};
use crate::options::Options;
use crate::significance::Test;

/// Co-expression with a hard threshold (Carter et al. 2004), which is given or comes from shuffled data.
#[derive(Debug, Clone, Options)]
pub struct HardThreshold {
    /// The coefficient
    #[option(default = Correlation::Pearson, alias = "estimator")]
    pub correlation: Correlation,
    /// The test of each pair.
    #[option(flatten)]
    pub test: Test,
}

impl Method for HardThreshold {
    fn run(&self, task: &Task) -> Result<Network> {
        Ok(self.test.all_pairs(task.data, &self.correlation, Scale::Correlation, task.listed, task.context)?.network)
    }

    fn is_linear(&self) -> bool {
        self.correlation == Correlation::Pearson
    }

    fn can_split(&self) -> bool {
        true
    }
}
