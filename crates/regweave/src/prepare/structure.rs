//! Looks for hidden structure: a first principal component that links most genes, or splits the samples in two.
//!
//! Such a component is often a batch or a mixture of cell types, and many edges then reflect only that. But it may be
//! the biology under study, so the user is told and nothing is changed.

use super::components::Components;
use super::survey::Survey;
use crate::{simd, stats};

/// Real tissues without a flaw have a first component of 10% to 25%.
const LEAST_DOMINANT_SHARE: f64 = 0.3;
/// Two groups are worth a word at a smaller share, but below this one they move few edges.
const LEAST_SHARE_FOR_GROUPS: f64 = 0.05;
/// In a small table noise alone gives a large first component, so its share must be clearly above that baseline.
const LEAST_MULTIPLE_OF_BASELINE: f64 = 1.5;

/// A first component that links most genes.
pub(super) struct Dominant {
    /// Its share of the variance.
    pub share: f64,
    /// If the samples fall into two groups along it, the smaller one.
    pub hidden_group: Option<Vec<usize>>,
}

/// The first component of `standardised` genes, if it dominates them or splits the samples.
pub(super) fn dominant(standardised: &Survey) -> Option<Dominant> {
    let Components { axes: axis, shares } = Components::roughly(standardised, 1);
    let share = *shares.first()?;
    let hidden_group = if share > LEAST_SHARE_FOR_GROUPS { smaller_group(&axis) } else { None };
    let is_more_than_noise = share > LEAST_MULTIPLE_OF_BASELINE * baseline_share(standardised);
    let matters = share > LEAST_DOMINANT_SHARE || hidden_group.is_some();
    (is_more_than_noise && matters).then_some(Dominant { share, hidden_group })
}

/// The share of the first component of pure noise: (1 / sqrt(genes) + 1 / sqrt(samples - 1))^2 (Marchenko and Pastur
/// 1967).
fn baseline_share(survey: &Survey) -> f64 {
    let n_genes = survey.n_genes() as f64;
    let free_samples = (survey.n_samples - 1) as f64;
    (n_genes.recip().sqrt() + free_samples.recip().sqrt()).powi(2)
}

/// If the values of a centred unit vector fall into two groups, the positions of the smaller one.
fn smaller_group(axis: &[f64]) -> Option<Vec<usize>> {
    // The best split explains 64% of the variance of a Gaussian sample, and 75% of a uniform one.
    const LEAST_EXPLAINED: f64 = 0.88;
    let order = stats::sorted_order(axis);
    let count = axis.len();

    // If the k lowest values add up to s, the others add up to -s. The sum of squares between the two groups is then
    // s^2 / k + s^2 / (n - k), out of a total of 1.
    let mut explained = Vec::with_capacity(count);
    let mut sum = 0.0;
    for n_below in 1..count {
        sum += axis[order[n_below - 1]];
        explained.push(sum * sum * count as f64 / (n_below * (count - n_below)) as f64);
    }
    let (last_below, most_explained) = simd::argmax(&explained)?;

    let (below, above) = order.split_at(last_below + 1);
    let mut smaller = if below.len() < above.len() { below.to_vec() } else { above.to_vec() };
    smaller.sort_unstable();
    // A single sample is an outlier, and not a group.
    (most_explained > LEAST_EXPLAINED && smaller.len() > 1).then_some(smaller)
}
