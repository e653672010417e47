//! Co-expression methods.

mod mutual;
mod wgcna;

pub use mutual::{AsymmetricN, Nearness, SymmetricN};
use serde::Serialize;
pub use wgcna::{Adjacency, Similarity, Wgcna};

use super::{Job, Method};
use crate::Result;
use crate::data::Network;
use crate::measure::{Correlation, Scale, Test};

crate::options::declared_defaults!(HardThreshold, Wgcna, SymmetricN, AsymmetricN, Nearness);

/// Co-expression with a hard threshold (Carter et al. 2004), which is given or comes from shuffled data.
#[derive(Debug, Clone, clap::Args, Serialize)]
pub struct HardThreshold {
    /// The coefficient
    #[arg(long, alias = "estimator", value_enum, default_value = "pearson")]
    pub correlation: Correlation,
    /// The test of each pair.
    #[command(flatten)]
    #[serde(flatten)]
    pub test: Test,
}

impl Method for HardThreshold {
    fn run(&self, job: &Job) -> Result<Network> {
        Ok(self.test.all_pairs(job.data, &self.correlation, Scale::Correlation, job.listed, job.context)?.network)
    }

    fn is_linear(&self) -> bool {
        self.correlation == Correlation::Pearson
    }

    fn can_split(&self) -> bool {
        true
    }
}
