//! Information from B-spline weights (Daub et al. 2004): each sample is spread over a few neighbouring bins. The
//! joint tables of many pairs are one matrix product of the stacked weights.

use std::ops::Range;

use super::Tuning;
use super::triplets::Entropies;
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::{PairMeasure, Scale};
use crate::simd::{self, vectorised};
use crate::{Result, bad_usage, linalg, stats};

pub(super) const HIGHEST_ORDER: usize = 6;

/// Replaces each share `s` by `-s ln s`.
#[inline(always)]
fn to_entropy_terms(shares: &mut [f64], scale: f64) {
    for share in shares {
        let value = *share * scale;
        *share = -value * simd::ln(if value > 1e-300 { value } else { 1.0 });
    }
}

/// The entropy of `shares`, which are overwritten.
#[inline(always)]
pub(super) fn entropy_of_shares(shares: &mut [f64]) -> f64 {
    to_entropy_terms(shares, 1.0);
    simd::sum(shares)
}

/// A sample's first bin, and its weights from there on.
type Spread = (usize, [f64; HIGHEST_ORDER]);

pub(super) struct Splines {
    /// Per gene, each sample's position among the knots.
    positions: Vec<Vec<f64>>,
    bins: usize,
    order: usize,
    entropies: Vec<f64>,
}

impl Splines {
    pub fn new(data: &Expression, tuning: &Tuning) -> Result<Self> {
        let (bins, order) = (tuning.bins.bins.unwrap_or(10), tuning.spline_order);
        if order > bins || bins > 64 {
            bad_usage!("`--estimator bspline` needs from {order} (the `--spline-order`) to 64 bins, not {bins}");
        }
        let positions = data.map_genes(|_, values| {
            let (low, high) = stats::range(&values);
            values
                .iter()
                .map(|value| (value - low) / (high - low).max(f64::MIN_POSITIVE) * (bins - order + 1) as f64)
                .collect()
        });
        let mut splines = Self { positions, bins, order, entropies: Vec::new() };
        let entropy = |gene: usize| {
            let weights = splines.weights(gene..gene + 1);
            entropy_of_shares(&mut weights.chunks(data.n_samples()).map(stats::mean).collect::<Vec<_>>())
        };
        splines.entropies = (0..data.n_genes()).map(entropy).collect();
        Ok(splines)
    }

    /// The Cox-de Boor recursion on clamped, evenly spaced knots.
    fn spread(&self, position: f64) -> Spread {
        let spans = self.bins - self.order + 1;
        let first = (position as usize).min(spans - 1);
        let mut weights = [0.0; HIGHEST_ORDER];
        weights[0] = 1.0;
        for degree in 1..self.order {
            let mut carried = 0.0;
            for (at, weight) in weights[..degree].iter_mut().enumerate() {
                let (left, right) =
                    ((first + at + 1).saturating_sub(degree) as f64, (first + at + 1).min(spans) as f64);
                let share = *weight / (right - left);
                *weight = carried + (right - position) * share;
                carried = (position - left) * share;
            }
            weights[degree] = carried;
        }
        (first, weights)
    }

    /// For each of `genes` and each bin, the weights of all samples.
    fn weights(&self, genes: Range<usize>) -> Vec<f64> {
        let n_samples = self.positions[0].len();
        let mut out = vec![0.0; genes.len() * self.bins * n_samples];
        for (positions, out) in self.positions[genes].iter().zip(out.chunks_mut(self.bins * n_samples)) {
            for (sample, &position) in positions.iter().enumerate() {
                let (first, weights) = self.spread(position);
                (0..self.order).for_each(|at| out[(first + at) * n_samples + sample] = weights[at]);
            }
        }
        out
    }

    /// The entropy of each table in the product of stacked weights: `height` rows for each of some genes or pairs,
    /// against the bins of `others`.
    fn joint_entropies(&self, stacked: &[f64], height: usize, others: &[f64], mut each: impl FnMut(usize, usize, f64)) {
        let n_samples = self.positions[0].len();
        let width = others.len() / n_samples;
        let (mut tables, mut sums) = (vec![0.0; stacked.len() / n_samples * width], vec![0.0; width]);
        linalg::dot_rows(&mut tables, stacked, others, n_samples);
        vectorised!(to_entropy_terms(&mut tables, 1.0 / n_samples as f64));
        for (row, tables) in tables.chunks(height * width).enumerate() {
            sums.fill(0.0);
            vectorised!(tables.chunks(width).for_each(|terms| simd::add_scaled(&mut sums, 1.0, terms)));
            sums.chunks(self.bins).enumerate().for_each(|(column, terms)| each(row, column, terms.iter().sum()));
        }
    }

    /// How many genes' weights are held at once.
    fn block_size(&self) -> usize {
        ((1 << 22) / (self.bins * self.positions[0].len())).clamp(1, 640 / self.bins)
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
        (self.bins * self.bins) as f64 * (1.0 + 0.03 * self.positions[0].len() as f64)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        let mut value = [0.0];
        self.tile(a..a + 1, b..b + 1, &mut value);
        value[0]
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        for some_rows in blocks(rows.clone(), self.block_size()) {
            let stacked = self.weights(some_rows.clone());
            for some_columns in blocks(columns.start.max(some_rows.start)..columns.end, self.block_size()) {
                self.joint_entropies(&stacked, self.bins, &self.weights(some_columns.clone()), |row, column, joint| {
                    let (a, b) = (some_rows.start + row, some_columns.start + column);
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

    fn triples(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        let n_samples = self.positions[0].len();
        let (first, second) = (self.weights(x..x + 1), self.weights(y..y + 1));
        let mut stacked = Vec::with_capacity(self.bins * first.len());
        for first in first.chunks(n_samples) {
            second.chunks(n_samples).for_each(|second| stacked.extend(first.iter().zip(second).map(|(a, b)| a * b)));
        }
        for some in blocks(others.clone(), self.block_size()) {
            let store = |_, column: usize, joint| out[some.start + column - others.start] = joint;
            self.joint_entropies(&stacked, self.bins * self.bins, &self.weights(some.clone()), store);
        }
    }
}
