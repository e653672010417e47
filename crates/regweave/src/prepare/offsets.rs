//! Each sample's offset on the log scale.
//!
//! It is estimated as a weighted mean of the genes' deviations. A gene's weight is the
//! inverse square of its variance once the offsets are taken out, and less if it moves with a module. So a module is not
//! taken for depth, and an abundant gene counts for no more than any other.

use super::components::Components;
use super::survey::Survey;
use crate::random;
use crate::simd::{self, vectorised};
use crate::stats::{self, NORMAL_MAD};

/// The weights have settled after so many rounds.
const ROUNDS: usize = 3;
/// A deviation counts for at most so many of its gene's standard deviations.
const REACH: f64 = 3.0;

/// The samples' offsets on the log scale.
pub(super) struct Offsets {
    /// They have a mean of 0.
    offsets: Vec<f64>,
    /// The variance of their error.
    error: f64,
}

/// One gene against the offsets.
struct Fit {
    mean: f64,
    /// What is left once the offsets are taken out.
    variance: f64,
}

impl Fit {
    fn new(gene: &[f64], offsets: &[f64]) -> Self {
        let mut left: Vec<f64> = gene.iter().zip(offsets).map(|(value, offset)| value - offset).collect();
        if vectorised!(simd::sum(&left)).is_nan() {
            left.retain(|left| !left.is_nan());
        }
        Self { mean: stats::mean(&left), variance: stats::variance(&left) }
    }
}

impl Offsets {
    /// From the `logarithms` of some genes, which may have gaps.
    pub fn new(logarithms: &Survey) -> Self {
        Self::rough(logarithms).without_modules(logarithms)
    }

    /// The same, if the offsets are more than their error, large enough to link genes, and the same for all genes.
    pub fn if_evident(logarithms: &Survey) -> Option<Self> {
        let rough = Self::rough(logarithms);
        rough.are_evident(logarithms).then(|| rough.without_modules(logarithms))
    }

    fn rough(logarithms: &Survey) -> Self {
        let mut found = Self { offsets: vec![0.0; logarithms.n_samples], error: 0.0 };
        for _ in 0..ROUNDS {
            found.improve(logarithms, &vec![1.0; logarithms.n_genes()]);
        }
        found
    }

    /// A module that varies no more than other genes do is found by the leading components of what the offsets leave.
    fn without_modules(mut self, logarithms: &Survey) -> Self {
        const COMPONENTS: usize = 3;
        // A gene counts in full while they explain up to this multiple of what they do of the median gene.
        const ORDINARY: f64 = 3.0;
        let left = logarithms.changed(|gene| {
            let mean = Fit::new(gene, &self.offsets).mean;
            for (value, offset) in gene.iter_mut().zip(&self.offsets) {
                *value = if value.is_nan() { mean } else { *value - offset };
            }
            stats::standardise(gene);
        });
        let axes = Components::roughly(&left, COMPONENTS).axes;
        let explained = left.map(|gene| axes.chunks(gene.len()).map(|axis| simd::dot(axis, gene).powi(2)).sum::<f64>());
        let ordinary = (ORDINARY * stats::median(&mut explained.clone())).max(f64::MIN_POSITIVE);
        let trust: Vec<f64> = explained.iter().map(|share| (ordinary / share.max(ordinary)).powi(2)).collect();
        for _ in 0..ROUNDS {
            self.improve(logarithms, &trust);
        }
        self
    }

    /// One round of the weighted mean. Each gene's weight is multiplied by its `trust`.
    fn improve(&mut self, logarithms: &Survey, trust: &[f64]) {
        let fits = logarithms.map(|gene| Fit::new(gene, &self.offsets));
        // No gene counts for more than the steadiest quarter do, or the weights would collapse onto one.
        let least = stats::quantile(&mut fits.iter().map(|fit| fit.variance).collect::<Vec<_>>(), 0.25).max(1e-12);
        let mut sums = vec![0.0; logarithms.n_samples];
        let mut totals = vec![f64::MIN_POSITIVE; logarithms.n_samples];
        let mut error = 0.0;
        for ((gene, fit), trust) in logarithms.genes().zip(&fits).zip(trust) {
            let weight = trust * (least / fit.variance.max(least)).powi(2);
            let reach = REACH * fit.variance.sqrt();
            vectorised!(for (((sum, total), value), offset) in
                sums.iter_mut().zip(&mut totals).zip(gene).zip(&self.offsets)
            {
                let left = value - fit.mean - offset;
                *sum += if left.is_nan() { 0.0 } else { weight * left.max(-reach).min(reach) };
                *total += if left.is_nan() { 0.0 } else { weight };
            });
            error += weight * weight * fit.variance;
        }
        self.error = error / stats::mean(&totals).powi(2).max(f64::MIN_POSITIVE);
        for ((offset, sum), total) in self.offsets.iter_mut().zip(sums).zip(totals) {
            *offset += sum / total;
        }
        let mean = stats::mean(&self.offsets);
        self.offsets.iter_mut().for_each(|offset| *offset -= mean);
    }

    fn are_evident(&self, logarithms: &Survey) -> bool {
        // Offsets that are only their own error have a ratio of 1.
        const LEAST_SIGNAL_TO_ERROR: f64 = 3.0;
        // Moving every correlation by a smaller part of its standard error changes no test.
        const LEAST_SHIFT: f64 = 0.2;
        // Genes follow true offsets with a slope of 1. Biology moves some up, some down and most not at all, and the
        // slopes then have a standard deviation of 1 or more.
        const LARGEST_SPREAD_OF_SLOPES: f64 = 0.6;
        let Self { offsets, error } = self;
        let (variance, squares) = (stats::variance(offsets), simd::dot(offsets, offsets));
        if variance <= LEAST_SIGNAL_TO_ERROR * error {
            return false;
        }
        let variance_and_departure = |gene: &[f64]| {
            let fit = Fit::new(gene, offsets);
            let products = gene.iter().zip(offsets).map(|(value, offset)| (value - fit.mean - offset) * offset);
            (fit.variance, (products.filter(|product| !product.is_nan()).sum::<f64>() / squares).abs())
        };
        let (mut variances, mut departures): (Vec<f64>, Vec<f64>) =
            logarithms.map(variance_and_departure).into_iter().unzip();
        let typical = stats::median(&mut variances);
        let shift = variance / (variance + typical) * (offsets.len() as f64).sqrt();
        // The variance of the slopes less that of their errors, taken two standard errors too large.
        let seen = (stats::median(&mut departures) / NORMAL_MAD).powi(2);
        let uncertainty = 2.0 * stats::ERROR_OF_MAD / (departures.len() as f64).sqrt();
        let spread_of_slopes = seen * (1.0 + 2.0 * uncertainty) - typical / squares;
        shift >= LEAST_SHIFT && spread_of_slopes < LARGEST_SPREAD_OF_SLOPES.powi(2)
    }

    /// The offsets to take out. They come from the same genes, which would then sum to zero and so correlate
    /// negatively. Noise as large as their own error cancels that.
    pub fn with_noise(&self, samples: &[String], seed: u64) -> Vec<f64> {
        let noise = |sample: &String| self.error.sqrt() * random::normal_of(seed, "scales", sample);
        self.offsets.iter().zip(samples).map(|(offset, sample)| offset + noise(sample)).collect()
    }
}
