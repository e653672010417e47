//! Topological overlap: how much of the less connected gene's neighbourhood two genes share.
//!
//! With a the adjacencies, which are 0 from a gene to itself, and k the connectivities, the overlap of i and j is
//!
//! ```text
//! (Σ a_iu a_ju + a_ij) / (min(k_i, k_j) + 1 - a_ij)
//! ```
//!
//! The sum is the dot product of two rows of the adjacency matrix, so a tile of pairs is one matrix product.

use std::ops::Range;

use rayon::prelude::*;

use super::adjacency::{NEGLIGIBLE, SoftThreshold};
use crate::data::Expression;
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{PairMatrix, PairMeasure, Scale, Vectors};
use crate::simd::dot;
use crate::{Context, Result, stats};

/// For the estimate of work: roughly what one term of the sum takes within a matrix product.
const NANOS_PER_TERM: f64 = 0.02;
/// The most that a pair is said to cost. Costlier measures are given smaller tiles, which would slow the matrix product.
const MOST_NANOS_PER_PAIR: f64 = 100.0;

/// The topological overlap of every pair.
pub(super) struct Overlap {
    adjacency: Vectors,
    connectivity: Vec<f64>,
}

impl Overlap {
    /// Refuses data whose overlap would take too much memory or time.
    pub fn check_cost(data: &Expression, context: &Context) -> Result<()> {
        PairMatrix::check_room(data.n_genes(), data.n_genes(), context)?;
        let nanos = NANOS_PER_TERM * data.n_pairs() as f64 * data.n_genes() as f64;
        context.check_work(nanos, "topological overlap", FEWER_GENES)
    }

    /// Turns the square matrix of `similarities` into adjacencies, in place.
    pub fn new(similarities: PairMatrix, threshold: SoftThreshold, parameter: f64) -> Self {
        let n_genes = similarities.n_rows();
        let mut values = similarities.into_values();
        let convert_and_sum = |(gene, row): (usize, &mut [f64])| {
            threshold.apply(parameter, row);
            for value in row.iter_mut() {
                *value = if *value > NEGLIGIBLE { *value } else { 0.0 };
            }
            row[gene] = 0.0;
            stats::mean(row) * n_genes as f64
        };
        let connectivity = values.par_chunks_mut(n_genes).enumerate().map(convert_and_sum).collect();
        Self { adjacency: Vectors::new(values, n_genes), connectivity }
    }

    /// The overlap of two genes whose rows of adjacencies have the dot product `shared`.
    fn of_shared(&self, a: usize, b: usize, shared: f64) -> f64 {
        let direct = self.adjacency.gene(a)[b];
        (shared + direct) / (self.connectivity[a].min(self.connectivity[b]) + 1.0 - direct)
    }
}

impl PairMeasure for Overlap {
    fn n_genes(&self) -> usize {
        self.connectivity.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        self.adjacency.nanos().min(MOST_NANOS_PER_PAIR)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        self.of_shared(a, b, dot(self.adjacency.gene(a), self.adjacency.gene(b)))
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self.adjacency.tile(rows.clone(), columns.clone(), out);
        for (a, row) in rows.zip(out.chunks_mut(columns.len())) {
            for (b, value) in columns.clone().zip(row) {
                *value = self.of_shared(a, b, *value);
            }
        }
    }
}
