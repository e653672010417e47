//! Each sample's scale: the factor by which loading, or depth, moved all of its genes alike.
//!
//! On the log scale it is an offset, and is estimated as a weighted mean of the genes' deviations. A gene's weight is the
//! inverse square of its variance once the offsets are taken out. So a module, whose genes vary by more than the offsets,
//! hardly counts, and an abundant gene counts for no more than any other.

use super::survey::Survey;
use crate::random;
use crate::simd::{self, vectorised};
use crate::stats::{self, NORMAL_MAD};

/// The weights have settled after so many rounds.
const ROUNDS: usize = 4;
/// A deviation counts for at most so many of its gene's standard deviations.
const REACH: f64 = 3.0;

/// The samples' offsets on the log scale.
pub(super) struct Offsets {
    /// They have a mean of 0.
    offsets: Vec<f64>,
    /// The variance of their error.
    error: f64,
    /// Whether they are more than their error, large enough to link genes, and the same for all genes.
    pub are_evident: bool,
}

/// One gene against the offsets.
struct Fit {
    mean: f64,
    /// What is left once the offsets are taken out.
    variance: f64,
}

impl Fit {
    fn new(gene: &[f64], offsets: &[f64]) -> Self {
        let left: Vec<f64> =
            gene.iter().zip(offsets).map(|(value, offset)| value - offset).filter(|left| !left.is_nan()).collect();
        Self { mean: stats::mean(&left), variance: stats::variance(&left) }
    }
}

impl Offsets {
    /// From the `logarithms` of some genes, which may have gaps.
    pub fn new(logarithms: &Survey) -> Self {
        let n_samples = logarithms.n_samples;
        let mut offsets = vec![0.0; n_samples];
        let (mut fits, mut error) = (Vec::new(), 0.0);
        for _ in 0..ROUNDS {
            fits = logarithms.map(|gene| Fit::new(gene, &offsets));
            // No gene is trusted beyond the steadiest quarter, or the weights would collapse onto one.
            let least = stats::quantile(&mut fits.iter().map(|fit| fit.variance).collect::<Vec<_>>(), 0.25).max(1e-12);
            let (mut sums, mut totals) = (vec![0.0; n_samples], vec![f64::MIN_POSITIVE; n_samples]);
            error = 0.0;
            for (gene, fit) in logarithms.genes().zip(&fits) {
                let (weight, reach) = ((least / fit.variance.max(least)).powi(2), REACH * fit.variance.sqrt());
                vectorised!(for (((sum, total), value), offset) in
                    sums.iter_mut().zip(&mut totals).zip(gene).zip(&offsets)
                {
                    let left = value - fit.mean - offset;
                    let is_known = !left.is_nan();
                    *sum += if is_known { weight * left.max(-reach).min(reach) } else { 0.0 };
                    *total += if is_known { weight } else { 0.0 };
                });
                error += weight * weight * fit.variance;
            }
            error /= stats::mean(&totals).powi(2);
            for ((offset, sum), total) in offsets.iter_mut().zip(sums).zip(totals) {
                *offset += sum / total;
            }
            let mean = stats::mean(&offsets);
            offsets.iter_mut().for_each(|offset| *offset -= mean);
        }
        let are_evident = are_evident(logarithms, &fits, &offsets, error);
        Self { offsets, error, are_evident }
    }

    /// The offsets to take out. They come from the same genes, which would then sum to zero and so correlate
    /// negatively. Noise as large as their own error cancels that.
    pub fn with_noise(&self, samples: &[String], seed: u64) -> Vec<f64> {
        let noise = |sample: &String| self.error.sqrt() * random::normal_of(seed, "scales", sample);
        self.offsets.iter().zip(samples).map(|(offset, sample)| offset + noise(sample)).collect()
    }
}

fn are_evident(logarithms: &Survey, fits: &[Fit], offsets: &[f64], error: f64) -> bool {
    // Offsets that are only their own error have a ratio of 1.
    const LEAST_SIGNAL_TO_ERROR: f64 = 3.0;
    // Moving every correlation by a smaller part of its standard error changes no test.
    const LEAST_SHIFT: f64 = 0.2;
    // Genes follow true offsets with a slope of 1. Biology moves some up, some down and most not at all, and the slopes
    // then have a standard deviation of 1 or more.
    const LARGEST_SPREAD_OF_SLOPES: f64 = 0.6;
    let (variance, squares) = (stats::variance(offsets), simd::dot(offsets, offsets));
    let typical = stats::median(&mut fits.iter().map(|fit| fit.variance).collect::<Vec<_>>());
    let shift = variance / (variance + typical) * (offsets.len() as f64).sqrt();
    if variance < LEAST_SIGNAL_TO_ERROR * error || shift.is_nan() || shift < LEAST_SHIFT {
        return false;
    }
    let mut departures = Vec::new();
    for (gene, fit) in logarithms.genes().zip(fits) {
        let products = gene.iter().zip(offsets).map(|(value, offset)| (value - fit.mean - offset) * offset);
        departures.push((products.filter(|product| !product.is_nan()).sum::<f64>() / squares).abs());
    }
    let seen = (stats::median(&mut departures) / NORMAL_MAD).powi(2);
    seen - typical / squares < LARGEST_SPREAD_OF_SLOPES.powi(2)
}

/// How the samples' scales are taken out of a gene. Zeros stay zeros.
pub(super) enum Scaling {
    /// Linear values are multiplied by these.
    Factors(Vec<f64>),
    /// Logarithms lose these.
    Offsets(Vec<f64>),
    /// Logarithms to base 2 that stand on a common `floor`, as after a pseudocount, are multiplied by `factors` on the
    /// linear scale. Values far above the floor just lose an offset, in any base.
    AboveFloor { floor: f64, factors: Vec<f64> },
}

impl Scaling {
    pub fn apply(&self, row: &mut [f64]) {
        match self {
            Self::Factors(factors) => row.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor),
            Self::Offsets(offsets) => row.iter_mut().zip(offsets).for_each(|(value, offset)| *value -= offset),
            Self::AboveFloor { floor, factors } => {
                for (value, factor) in row.iter_mut().zip(factors).filter(|(value, _)| **value > *floor) {
                    // Written so that no large value overflows.
                    let near_floor = (floor - *value).exp2();
                    *value += (factor + (1.0 - factor) * near_floor).log2();
                }
            }
        }
    }
}
