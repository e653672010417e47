//! The direct connectivity metric (Zhao et al. 2008): scores a pair by its mutual information times its least
//! conditional information given any one other gene. A pair is kept if both are significant.
//!
//! Two regulators of one target are dependent given that target, but not on their own, so the product does not join
//! them.

use super::first_order::{FirstOrder, Score};
use super::thresholds::{add_unused_of_test, conditional_threshold, least_information, relevance};
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::significance::Test;

/// Zhao's method: significant mutual information that no single other gene explains, ranked by their product.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
pub struct Dcm {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// The test of each pair's mutual information.
    #[option(flatten)]
    pub test: Test,
    /// The least conditional information of an edge [default: from a test at `--alpha`]
    #[option(range = 0.0..)]
    pub conditional_threshold: Option<f64>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Dcm {
    fn check(&self) -> Result<()> {
        self.estimator.check_triplets()
    }

    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
        add_unused_of_test(&self.test, self.conditional_threshold, unused);
    }
}

impl Method for Dcm {
    fn run(&self, task: &Task) -> Result<Network> {
        let tested = relevance(self.estimator, &self.tuning, &self.test, task.data).significant(task)?;
        let significant = &tested.network;
        let conditional_threshold = match self.conditional_threshold {
            Some(threshold) => threshold,
            None => conditional_threshold(self.estimator, &self.tuning, self.test.alpha, task)?,
        };
        let search = FirstOrder {
            estimator: self.estimator,
            tuning: &self.tuning,
            score: Score::Product,
            information_threshold: least_information(significant),
            conditional_threshold,
        };

        // Reaching that information is not enough, because a pair of heavy-tailed genes needs more.
        let mut significant_pairs: Vec<(usize, usize)> = significant.edges.iter().map(Edge::ends).collect();
        significant_pairs.sort_unstable();
        let is_significant = |pair, _| significant_pairs.binary_search(&pair).is_ok();

        let mut network = search.rank(&is_significant, task)?;
        network.notes = significant.notes.clone();
        network.diagnostics.extend(significant.diagnostics.clone());
        Ok(tested.hold(network))
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_without_effect_are_refused() {
        let test = Test { alpha: 0.2, threshold: Some(0.1), ..Test::default() };
        let one_threshold = Dcm { test, ..Dcm::default() };
        assert!(one_threshold.validate().is_ok());
        assert!(Dcm { conditional_threshold: Some(0.1), ..one_threshold }.validate().is_err());
    }
}
