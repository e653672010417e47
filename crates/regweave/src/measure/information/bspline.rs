//! Information from B-spline weights (Daub et al. 2004): each sample is spread over a few neighbouring bins.
//!
//! A cell of a joint table is the mean, over the samples, of the product of two genes' weights. So the tables of many
//! pairs are one matrix product of the stacked weights, and a pair costs the samples times the bins squared.

use std::ops::Range;

use super::entropy::{entropy_of_shares, to_entropy_terms};
use super::options::{HIGHEST_SPLINE_ORDER, Tuning};
use super::triplets::Entropies;
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::pair_measure::pair_by_tile;
use crate::measure::{PairMeasure, Scale};
use crate::simd::{self, vectorised};
use crate::{Result, bad_usage, linalg, stats};

/// Weights are stored for every bin, though most are 0. With more bins, a triplet's would not be worth their memory.
const MOST_BINS: usize = 64;
/// The weights of a block of genes take at most 32 MiB, unless one gene's take more.
const WEIGHTS_PER_BLOCK: usize = 1 << 22;
/// The most bins of all genes of a block. That is enough for an efficient product, whose tables then take about 3 MB.
const BINS_PER_BLOCK: usize = 640;

/// Roughly what one triplet costs, in nanoseconds: a part for the cells that each sample touches, and one for the table.
pub(super) fn triplet_nanos(tuning: &Tuning, n_samples: usize) -> f64 {
    n_samples as f64 * tuning.spline_order.pow(3) as f64 + 2.0 * tuning.spline_bins().pow(3) as f64
}

/// How one sample is spread over the bins.
struct Spread {
    first_bin: usize,
    /// The weights from `first_bin` on. As many as the order are used, and they add up to 1.
    weights: [f64; HIGHEST_SPLINE_ORDER],
}

pub(super) struct Splines {
    /// Per gene, each sample's position among the knots, from 0 to `spans`.
    positions: Vec<Vec<f64>>,
    n_samples: usize,
    bins: usize,
    order: usize,
    /// The number of intervals between the knots.
    spans: usize,
    /// Each gene's own entropy.
    entropies: Vec<f64>,
}

impl Splines {
    pub fn new(data: &Expression, tuning: &Tuning) -> Result<Self> {
        let bins = tuning.spline_bins();
        let order = tuning.spline_order;
        if order > bins || bins > MOST_BINS {
            bad_usage!(
                "`--estimator bspline` needs from {order} (the `--spline-order`) to {MOST_BINS} bins, not {bins}"
            );
        }
        let spans = bins - order + 1;
        let positions = data.map_genes(|_, values| {
            let (low, high) = stats::range(&values);
            let width = (high - low).max(f64::MIN_POSITIVE);
            values.iter().map(|value| (value - low) / width * spans as f64).collect()
        });
        let mut splines = Self { positions, n_samples: data.n_samples(), bins, order, spans, entropies: Vec::new() };
        splines.entropies = (0..data.n_genes()).map(|gene| splines.entropy(gene)).collect();
        Ok(splines)
    }

    fn entropy(&self, gene: usize) -> f64 {
        let mut shares: Vec<f64> = self.weights(gene..gene + 1).chunks(self.n_samples).map(stats::mean).collect();
        entropy_of_shares(&mut shares)
    }

    /// The Cox-de Boor recursion on clamped, evenly spaced knots. Each degree divides every weight between its own bin
    /// and the next, in proportion to the position between two knots.
    fn spread(&self, position: f64) -> Spread {
        let first_bin = (position as usize).min(self.spans - 1);
        let mut weights = [0.0; HIGHEST_SPLINE_ORDER];
        weights[0] = 1.0;
        for degree in 1..self.order {
            let mut carried = 0.0;
            for (at, weight) in weights[..degree].iter_mut().enumerate() {
                let knot = first_bin + at + 1;
                let left = knot.saturating_sub(degree) as f64;
                let right = knot.min(self.spans) as f64;
                let share = *weight / (right - left);
                *weight = carried + (right - position) * share;
                carried = (position - left) * share;
            }
            weights[degree] = carried;
        }
        Spread { first_bin, weights }
    }

    /// For each of `genes` and each bin, the weights of all samples.
    fn weights(&self, genes: Range<usize>) -> Vec<f64> {
        let n_samples = self.n_samples;
        let mut out = vec![0.0; genes.len() * self.bins * n_samples];
        for (positions, out) in self.positions[genes].iter().zip(out.chunks_mut(self.bins * n_samples)) {
            for (sample, &position) in positions.iter().enumerate() {
                let Spread { first_bin, weights } = self.spread(position);
                for at in 0..self.order {
                    out[(first_bin + at) * n_samples + sample] = weights[at];
                }
            }
        }
        out
    }

    /// Calls `store(row, column, entropy)` for each table in the product of two stacks of weights. `row_weights` has
    /// `height` rows for each of some genes or pairs of genes, and `column_weights` has one for each bin of some genes.
    fn joint_entropies(
        &self,
        row_weights: &[f64],
        height: usize,
        column_weights: &[f64],
        mut store: impl FnMut(usize, usize, f64),
    ) {
        let width = column_weights.len() / self.n_samples;
        let mut tables = vec![0.0; row_weights.len() / self.n_samples * width];
        linalg::dot_rows(&mut tables, row_weights, column_weights, self.n_samples);
        vectorised!(to_entropy_terms(&mut tables, 1.0 / self.n_samples as f64));

        // The tables of a row lie side by side. Their terms are added downwards first, which vectorises.
        let mut sums = vec![0.0; width];
        for (row, tables) in tables.chunks(height * width).enumerate() {
            sums.fill(0.0);
            vectorised!(for terms in tables.chunks(width) {
                simd::add_scaled(&mut sums, 1.0, terms);
            });
            for (column, sums) in sums.chunks(self.bins).enumerate() {
                store(row, column, sums.iter().sum());
            }
        }
    }

    /// How many genes' weights are held at once.
    fn block_size(&self) -> usize {
        (WEIGHTS_PER_BLOCK / (self.bins * self.n_samples)).clamp(1, BINS_PER_BLOCK / self.bins)
    }
}

impl PairMeasure for Splines {
    fn n_genes(&self) -> usize {
        self.positions.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        (self.bins * self.bins) as f64 * (1.0 + 0.03 * self.n_samples as f64)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        pair_by_tile(self, a, b)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        for row_block in blocks(rows.clone(), self.block_size()) {
            let row_weights = self.weights(row_block.clone());
            for column_block in blocks(columns.start.max(row_block.start)..columns.end, self.block_size()) {
                let column_weights = self.weights(column_block.clone());
                self.joint_entropies(&row_weights, self.bins, &column_weights, |row, column, joint| {
                    let a = row_block.start + row;
                    let b = column_block.start + column;
                    out[(a - rows.start) * columns.len() + b - columns.start] =
                        self.entropies[a] + self.entropies[b] - joint;
                });
            }
        }
    }
}

impl Entropies for Splines {
    fn singles(&self) -> &[f64] {
        &self.entropies
    }

    /// The pair acts as one gene, with a bin for each two of its bins.
    fn triples(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        let x_weights = self.weights(x..x + 1);
        let y_weights = self.weights(y..y + 1);
        let mut pair_weights = Vec::with_capacity(self.bins * x_weights.len());
        for x_bin in x_weights.chunks(self.n_samples) {
            for y_bin in y_weights.chunks(self.n_samples) {
                pair_weights.extend(x_bin.iter().zip(y_bin).map(|(a, b)| a * b));
            }
        }
        for block in blocks(others.clone(), self.block_size()) {
            let store = |_, column: usize, joint| out[block.start + column - others.start] = joint;
            self.joint_entropies(&pair_weights, self.bins * self.bins, &self.weights(block.clone()), store);
        }
    }
}
