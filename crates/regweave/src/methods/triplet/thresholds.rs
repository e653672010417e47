//! The thresholds of significance that the triplet methods share: for pairs, and for pairs given a third gene.

use crate::Result;
use crate::data::{Expression, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::{Rn, Task};
use crate::options::Unused;
use crate::significance::{Test, shuffled_conditional_threshold};
use crate::stats::{critical_correlation, gaussian_information};

/// A bin does not hold a gene fixed, so some dependence leaks through conditioning on it. With binned and B-spline
/// estimates no conditional threshold is lower than this many nats. A higher value would also remove more weak, true
/// edges.
const LEAK: f64 = 0.02;
/// A pair's information can differ by this much between the estimate for pairs and the one for triplets, by rounding.
const ROUNDING: f64 = 1e-12;
/// The genes of a triplet.
const TRIPLET: u32 = 3;

/// The relevance network by the same bins as the triplets, which have fewer by default than pairs would.
pub(super) fn relevance(estimator: Estimator, tuning: &Tuning, test: &Test, data: &Expression) -> Rn {
    let mut tuning = tuning.clone();
    if estimator == Estimator::Binned {
        tuning.bins.bins = Some(tuning.bins.count(data.n_samples(), TRIPLET));
    }
    Rn { estimator, test: test.clone(), tuning }
}

/// Adds the options of `test` that have no effect in a method whose `--alpha` also sets the conditional threshold,
/// unless that is given.
pub(super) fn add_unused_of_test(test: &Test, conditional_threshold: Option<f64>, unused: &mut Unused) {
    if test.threshold.is_some() {
        unused.add(&["correction"], "beside `--threshold`");
        if conditional_threshold.is_some() {
            unused.add(&["alpha"], "beside both `--threshold` and `--conditional-threshold`");
        }
    }
}

/// The information that all the `significant` pairs reach, which come strongest first. Infinite if there are none.
pub(super) fn least_information(significant: &Network) -> f64 {
    significant.edges.last().map_or(f64::INFINITY, |weakest| weakest.score - ROUNDING)
}

/// The conditional information whose p-value among three shuffled genes is `level`.
pub(super) fn shuffled_threshold(estimator: Estimator, tuning: &Tuning, level: f64, task: &Task) -> Result<f64> {
    let threshold = shuffled_conditional_threshold(estimator, tuning, level, task.data, task.context)?;
    let uses_bins = matches!(estimator, Estimator::Binned | Estimator::Bspline);
    Ok(if uses_bins { threshold.max(LEAK) } else { threshold })
}

/// The conditional information that is significant at `alpha` in a single test. For correlations it has a closed form.
pub(super) fn conditional_threshold(estimator: Estimator, tuning: &Tuning, alpha: f64, task: &Task) -> Result<f64> {
    if estimator.correlation().is_none() {
        return shuffled_threshold(estimator, tuning, alpha, task);
    }
    // A correlation has n - 2 degrees of freedom, and the given gene takes one more.
    let df = (task.data.effective_samples() as f64 - 3.0).max(1.0);
    Ok(gaussian_information(critical_correlation(alpha, df)))
}
