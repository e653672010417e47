//! The q-values of a ranking, whatever made it.
//!
//! Among N candidate edges, at most Nτ unrelated ones are expected to have a p-value of τ or less. So however the best k
//! were picked, no more than Nτ of them, plus those whose p-value is above τ, can be expected to be unrelated.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::data::{Edge, Expression};
use crate::measure::families::Families;
use crate::measure::{Correlation, Correlations, PairMeasure, chance, significance};
use crate::stats::gaussian_information;
use crate::{Context, Result};

/// One test of every edge.
pub(super) struct Tested {
    pub p_values: Vec<f64>,
    /// For how many tests each candidate edge counts.
    pub weight: f64,
    /// The positions of the edges that touch a gene whose variance lies in a few samples.
    pub uneven: Vec<usize>,
}

/// Tests the `correlation` of each of `edges` against shuffled `data`.
pub(super) fn against_shuffled(
    data: &Expression,
    kind: Correlation,
    edges: &[Edge],
    correlation: impl Fn(&Edge) -> f64 + Sync + Send,
    context: &Context,
) -> Result<Tested> {
    let correlations: Vec<f64> = edges.par_iter().with_min_len(1024).map(correlation).collect();
    let (mut families, mut p_values) = (Families::new(data, &kind, 0.5, context)?, vec![1.0; edges.len()]);
    let rows = families.rows(edges);
    for (rows, null) in rows.iter().zip(&mut families.nulls) {
        if !rows.is_empty() {
            null.resolve(0.01 / families.tests)?;
        }
        rows.iter().for_each(|&row| p_values[row] = null.p_value(gaussian_information(correlations[row])));
    }
    Ok(Tested { p_values, weight: families.tests / data.n_pairs() as f64, uneven: rows[1..].concat() })
}

/// Tests the correlations between the ends of `edges`.
pub(super) fn of_edges(data: &Expression, kind: Correlation, edges: &[Edge], context: &Context) -> Result<Tested> {
    let all = Correlations::new(data, kind, context)?;
    against_shuffled(data, kind, edges, |edge| all.pair(edge.ends().0, edge.ends().1), context)
}

/// The q-values of the edges of a ranking of `candidates`, by the smallest p-value that `tests` give each.
///
/// Chance pairs of uneven genes can top any ranking. They are left out of every list, and have q = 1.
pub(super) fn q_values(edges: &[Edge], tests: &[Tested], candidates: usize) -> Vec<f64> {
    let count = tests.iter().map(|test| test.weight).sum::<f64>() * candidates as f64;
    let smallest = |at: usize| tests.iter().map(|test| test.p_values[at]).fold(1.0, f64::min);
    let p_values: Vec<f64> = (0..tests[0].p_values.len()).map(smallest).collect();
    let discoveries = |mut rows: Vec<usize>| {
        rows.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
        let adjusted = significance::q_values(&rows.iter().map(|&at| p_values[at]).collect::<Vec<_>>(), count, 0.0);
        rows.truncate(adjusted.partition_point(|&q| q <= chance::RATE));
        rows
    };
    let lower = |q: &mut [f64], rows: &[usize]| {
        let bounds = bounds(rows.iter().map(|&at| p_values[at]), count);
        rows.iter().zip(bounds).for_each(|(&at, bound)| q[at] = bound.min(q[at]));
    };
    let (mut q, mut is_listed) = (vec![1.0; edges.len()], vec![true; edges.len()]);
    tests[0].uneven.iter().for_each(|&at| is_listed[at] = false);
    discoveries(tests[0].uneven.clone()).into_iter().for_each(|at| is_listed[at] = true);
    let listed: Vec<usize> = (0..edges.len()).filter(|&at| is_listed[at]).collect();
    lower(&mut q, &listed);

    // In a tight module the evidence is shared among many regulators, so its edges can rank below chance ones. A second
    // list holds, for each gene that the first leaves out, its best edge that is significant on its own.
    let passed = edges.iter().zip(&q).filter(|(_, q)| **q <= chance::RATE);
    let mut served: HashSet<u32> = passed.flat_map(|(edge, _)| [edge.source, edge.target]).collect();
    let mut second = discoveries(listed);
    second.sort_unstable();
    second.retain(|&at| served.insert(edges[at].target));
    lower(&mut q, &discoveries(second));
    q
}

/// For each rank, the least bound on the share of unrelated edges in any list that reaches it. `p_values` are in the
/// order of the ranking, and are the smallest of `tests` in all.
fn bounds(p_values: impl Iterator<Item = f64>, tests: f64) -> Vec<f64> {
    let mut levels: Vec<(f64, f64)> = (4..80).map(|step| (0.1f64.powf(f64::from(step) / 4.0), 0.0)).collect();
    let bound = |(p, rank): (f64, u32)| {
        levels.iter_mut().filter(|(level, _)| p > *level).for_each(|(_, above)| *above += 1.0);
        // The first pair, in its two directions, counts for little, or one table of noise in twenty would yield it.
        levels.iter().map(|(level, above)| tests * level + above).fold(f64::MAX, f64::min)
            / (f64::from(rank) - 1.8).max(0.1)
    };
    let mut q_values: Vec<f64> = p_values.zip(1..).map(bound).collect();
    let mut least: f64 = 1.0;
    for q in q_values.iter_mut().rev() {
        least = least.min(*q);
        *q = least;
    }
    q_values
}
