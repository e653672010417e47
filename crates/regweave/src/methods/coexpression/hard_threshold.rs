//! Co-expression with a hard threshold (Carter et al. 2004): two genes are joined if their correlation is large in size.
//!
//! The threshold is given, or comes from the test against shuffled data. Time grows as samples x regulators x genes. The
//! pairs are streamed, so no matrix of them is held.

use crate::Result;
use crate::data::Network;
use crate::measure::{Correlation, Scale};
use crate::methods::{Method, Task};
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
        let tested =
            self.test.all_pairs(task.data, &self.correlation, Scale::Correlation, task.listed, task.context)?;
        Ok(tested.network)
    }

    fn is_linear(&self) -> bool {
        self.correlation == Correlation::Pearson
    }

    fn can_split(&self) -> bool {
        true
    }
}
