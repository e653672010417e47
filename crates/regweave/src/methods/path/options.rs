//! The options that all path-consistency methods share.

use crate::measure::Conditional;
use crate::measure::information::{Bins, Estimator};
use crate::options::{Choice, Options, Unused};
use crate::{Result, bad_usage};

/// What a user is advised to give if the passes would take too much time or memory.
pub(super) const SMALLER_GRAPH: &str = "a larger `--epsilon`, a lower `--max-order`, `--regulators` or `--genes`";
/// The estimators that can condition on any number of genes.
const ESTIMATORS: [Estimator; 4] = [Estimator::Gaussian, Estimator::Spearman, Estimator::Copula, Estimator::Binned];

/// Which of an edge's conditioning sets gives its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Rule {
    /// The largest value, as published: an edge goes only if every set explains it
    Max,
    /// The smallest: one set that explains an edge is enough
    Min,
}

/// The options that all path-consistency methods share.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Pass {
    /// The least value that keeps an edge, in nats; or one per conditioning order from 0, with commas [default: from the data]
    #[option(range = 0.0..)]
    pub epsilon: Vec<f64>,
    /// The most genes to condition on; the passes end earlier if no edge has that many common neighbours
    #[option(default = 2, range = 0..=1_000_000)]
    pub max_order: usize,
    /// Which conditioning set gives an edge its value
    #[option(default = Rule::Max)]
    pub rule: Rule,
    /// How information is estimated
    #[option(default = Estimator::Gaussian, among = &ESTIMATORS, alias = "correlation")]
    pub estimator: Estimator,
    /// Options of the binned estimator.
    #[option(flatten)]
    pub bins: Bins,
}

impl Pass {
    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
    }

    /// Refuses a `measure` that the estimator cannot give.
    pub(super) fn check(&self, measure: Conditional) -> Result<()> {
        if self.estimator == Estimator::Binned && measure == Conditional::Cmi2 {
            bad_usage!("`--estimator binned` has no form of CMI2. Use `--measure pmi` or `--measure cmi`");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_without_effect_are_refused() {
        let with_bins = Pass { bins: Bins { bins: Some(4), ..Bins::default() }, ..Pass::default() };
        assert!(with_bins.validate().is_err());
        assert!(Pass { estimator: Estimator::Binned, ..with_bins }.validate().is_ok());
    }
}
