//! The q-values of a ranking, whatever made it.
//!
//! Among N candidate edges, at most Nτ unrelated ones are expected to have a p-value of τ or less. So however the best k
//! were picked, no more than Nτ of them, plus those whose p-value is above τ, can be expected to be unrelated.

use rayon::prelude::*;

use crate::data::{Edge, Expression};
use crate::measure::null::Null;
use crate::measure::{Correlation, Correlations, PairMeasure};
use crate::stats::gaussian_information;
use crate::{Context, Result};

/// The p-values of correlations of one kind, against shuffled `data`.
pub(super) fn p_values(
    data: &Expression,
    kind: Correlation,
    correlations: &[f64],
    context: &Context,
) -> Result<Vec<f64>> {
    let build = |data: &Expression, context: &Context| kind.measure(data, context);
    let mut null = Null::of_pairs(data, &build, 0.5 + 0.02 * data.n_samples() as f64, data.n_pairs(), context)?;
    null.resolve(0.01 / data.n_pairs() as f64)?;
    Ok(correlations.iter().map(|&r| null.p_value(gaussian_information(r))).collect())
}

/// The p-values of the correlations between the ends of `edges`.
pub(super) fn of_edges(data: &Expression, kind: Correlation, edges: &[Edge], context: &Context) -> Result<Vec<f64>> {
    let all = Correlations::new(data, kind, context)?;
    p_values(
        data,
        kind,
        &edges.par_iter().with_min_len(1024).map(|edge| all.pair(edge.ends().0, edge.ends().1)).collect::<Vec<_>>(),
        context,
    )
}

/// For each rank, the least bound on the share of unrelated edges in any list that reaches it. `p_values` are in the
/// order of the ranking, and are the smallest of `tests` in all.
pub(super) fn q_values(p_values: &[f64], tests: f64) -> Vec<f64> {
    let mut levels: Vec<(f64, f64)> = (4..80).map(|step| (0.1f64.powf(f64::from(step) / 4.0), 0.0)).collect();
    let bound = |(&p, rank): (&f64, u32)| {
        levels.iter_mut().filter(|(level, _)| p > *level).for_each(|(_, above)| *above += 1.0);
        // The first pair, in its two directions, counts for little, or one table of noise in twenty would yield it.
        levels.iter().map(|(level, above)| tests * level + above).fold(f64::MAX, f64::min)
            / (f64::from(rank) - 1.8).max(0.1)
    };
    let mut q_values: Vec<f64> = p_values.iter().zip(1..).map(bound).collect();
    let mut least: f64 = 1.0;
    for q in q_values.iter_mut().rev() {
        least = least.min(*q);
        *q = least;
    }
    q_values
}
