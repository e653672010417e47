//! CMI (Soranzo et al. 2007): scores a pair by its least conditional information given any one other gene.
//!
//! The test is our own. A pair is kept if that score is significant in a single test and, unless the user gives a level
//! or a threshold, also reaches the default threshold for all pairs.

use super::first_order::{FirstOrder, Score};
use super::thresholds::{conditional_threshold, relevance};
use crate::Result;
use crate::data::Network;
use crate::measure::information::{Estimator, Tuning};
use crate::measure::{Scale, Statistic};
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE, Unused};
use crate::significance::{DefaultThreshold, Test};

/// The level of a single test if none is given. It is the default of the other methods that have `--alpha`.
const DEFAULT_ALPHA: f64 = 0.01;

/// CMI: keeps a pair that no single other gene explains.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
pub struct Cmi {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// Significance level of each test on its own [default: 0.01, and more than shuffled data give over all pairs]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
    /// Keep the pairs that score at least this, instead of testing
    #[option(range = 0.0..)]
    pub threshold: Option<f64>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Cmi {
    fn check(&self) -> Result<()> {
        self.estimator.check_triplets()
    }

    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
        // Only the default threshold needs the information of pairs, and conditional information has only one knn form.
        if self.threshold.is_some() {
            unused.add(&["alpha", "kraskov"], "beside `--threshold`");
        } else if self.alpha.is_some() {
            unused.add(&["kraskov"], "beside `--alpha`");
        }
    }

    /// Keeps the pairs whose score reaches `threshold`.
    fn at_threshold(&self, threshold: f64) -> FirstOrder<'_> {
        FirstOrder {
            estimator: self.estimator,
            tuning: &self.tuning,
            score: Score::Conditional,
            information_threshold: f64::NEG_INFINITY,
            conditional_threshold: threshold,
        }
    }

    /// A run without a given level or threshold, which holds the default false discovery rate.
    fn run_by_default(&self, task: &Task) -> Result<Network> {
        let statistic = relevance(self.estimator, &self.tuning, &Test::default(), task.data);
        let significance =
            DefaultThreshold::new(task.data, &*statistic.measure(task.data, task.context)?, &statistic, task.context)?;
        let threshold =
            conditional_threshold(self.estimator, &self.tuning, DEFAULT_ALPHA, task)?.max(significance.information);

        let scale = if self.estimator.correlation().is_some() { Scale::Correlation } else { Scale::Information };
        let passes_its_tier =
            |pair, information| significance.tier_thresholds.passes(pair, scale.strength_of(information));
        let network = self.at_threshold(threshold).rank(&passes_its_tier, task)?;
        Ok(significance.hold(network, |_, edge| edge.score))
    }
}

impl Method for Cmi {
    fn run(&self, task: &Task) -> Result<Network> {
        let threshold = match (self.threshold, self.alpha) {
            (Some(threshold), _) => threshold,
            (None, Some(alpha)) => conditional_threshold(self.estimator, &self.tuning, alpha, task)?,
            (None, None) => return self.run_by_default(task),
        };
        self.at_threshold(threshold).rank(&|_, _| true, task)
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
        assert!(Cmi { alpha: Some(0.2), threshold: Some(0.1), ..Cmi::default() }.validate().is_err());

        let tuning = Tuning { kraskov: 2, ..Tuning::default() };
        let second_form = Cmi { estimator: Estimator::Knn, tuning, ..Cmi::default() };
        assert!(second_form.validate().is_ok());
        assert!(Cmi { estimator: Estimator::Copula, ..second_form.clone() }.validate().is_err());
        assert!(Cmi { alpha: Some(0.2), ..second_form }.validate().is_err());
    }
}
