//! Co-expression with a hard threshold (Carter et al. 2004): two genes are joined if their correlation is large in size.
//!
//! The threshold is given, or comes from the test against shuffled data. Time grows as samples x regulators x genes. The
//! pairs are streamed, so no matrix of them is held.

use crate::Result;
use crate::data::Network;
use crate::measure::{Correlation, Scale};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::significance::Test;

/// Co-expression with a hard threshold (Carter et al. 2004), which is given or comes from shuffled data.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct HardThreshold {
    /// The coefficient
    #[option(default = Correlation::Pearson, alias = "estimator")]
    pub correlation: Correlation,
    /// The test of each pair.
    #[option(flatten)]
    pub test: Test,
}

impl HardThreshold {
    fn unused(&self, unused: &mut Unused) {
        if self.test.threshold.is_some() {
            unused.add(&["alpha", "correction"], "beside `--threshold`");
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::significance::Correction;

    #[test]
    fn a_threshold_leaves_the_test_without_effect() {
        let is_valid = |test: Test| HardThreshold { test, ..HardThreshold::default() }.validate().is_ok();
        let threshold = Some(0.5);
        assert!(is_valid(Test { threshold, ..Test::default() }));
        assert!(is_valid(Test { alpha: 0.1, correction: Correction::None, threshold: None }));
        assert!(!is_valid(Test { threshold, alpha: 0.1, ..Test::default() }));
        assert!(!is_valid(Test { threshold, correction: Correction::None, ..Test::default() }));
    }
}
