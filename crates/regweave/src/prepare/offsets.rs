//! Each sample's offset on the log scale.
//!
//! The model is `value = the gene's mean + the sample's offset + noise`. An offset is estimated as a weighted mean of
//! the genes' deviations. A gene's weight is the inverse square of its variance once the offsets are taken out, and
//! less if it moves with a module. So a module is not taken for depth, and an abundant gene counts for no more than any
//! other.
//!
//! Weights and offsets depend on each other, so they are improved in turns. Each round costs two passes over the
//! survey.

use super::components::Components;
use super::survey::Survey;
use crate::random;
use crate::simd::{self, vectorised};
use crate::stats::{self, NORMAL_MAD};

/// The weights have settled after so many rounds.
const ROUNDS: usize = 3;
/// A deviation counts for at most so many of its gene's standard deviations. That changes 3 Gaussian values in 1,000,
/// and keeps an outlier from moving its sample's offset.
const MOST_DEVIATIONS: f64 = 3.0;

/// The samples' offsets on the log scale.
pub(super) struct Offsets {
    /// They have a mean of 0.
    offsets: Vec<f64>,
    /// The variance of their error.
    error_variance: f64,
}

/// One gene's mean and variance once the offsets are taken out.
struct Fit {
    mean: f64,
    variance: f64,
}

impl Fit {
    fn new(gene: &[f64], offsets: &[f64]) -> Self {
        let mut corrected: Vec<f64> = gene.iter().zip(offsets).map(|(value, offset)| value - offset).collect();
        let has_gaps = vectorised!(simd::sum(&corrected)).is_nan();
        if has_gaps {
            corrected.retain(|value| !value.is_nan());
        }
        Self { mean: stats::mean(&corrected), variance: stats::variance(&corrected) }
    }
}

/// How one gene follows the offsets.
struct Response {
    /// Its variance once they are taken out.
    variance: f64,
    /// How far the slope of its regression on them lies from 1.
    departure: f64,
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

    /// The offsets to take out. They come from the same genes, which would then sum to zero and so correlate
    /// negatively. Noise as large as their own error cancels that.
    pub fn with_noise(&self, samples: &[String], seed: u64) -> Vec<f64> {
        let noise = |sample: &String| self.error_variance.sqrt() * random::normal_of(seed, "scales", sample);
        self.offsets.iter().zip(samples).map(|(offset, sample)| offset + noise(sample)).collect()
    }

    /// With the genes weighted by their variances alone.
    fn rough(logarithms: &Survey) -> Self {
        let full_trust = vec![1.0; logarithms.n_genes()];
        let mut found = Self { offsets: vec![0.0; logarithms.n_samples], error_variance: 0.0 };
        for _ in 0..ROUNDS {
            found.improve(logarithms, &full_trust);
        }
        found
    }

    /// With the genes of modules weighted down too.
    fn without_modules(mut self, logarithms: &Survey) -> Self {
        let trust = self.trust(logarithms);
        for _ in 0..ROUNDS {
            self.improve(logarithms, &trust);
        }
        self
    }

    /// Per gene, 1, or less if it moves with a module. A module that varies no more than other genes do escapes the
    /// weights, but shows in the leading components of what the offsets leave.
    fn trust(&self, logarithms: &Survey) -> Vec<f64> {
        // Only a large module can move the offsets, and few are that large.
        const COMPONENTS: usize = 3;
        // A gene counts in full while they explain up to this multiple of what they do of the median gene. Of genes
        // that are pure noise, over nine in ten stay below it.
        const ORDINARY_MULTIPLE: f64 = 3.0;
        let residuals = logarithms.changed(|gene| {
            let mean = Fit::new(gene, &self.offsets).mean;
            for (value, offset) in gene.iter_mut().zip(&self.offsets) {
                *value = if value.is_nan() { mean } else { *value - offset };
            }
            stats::standardise(gene);
        });
        let axes = Components::roughly(&residuals, COMPONENTS).axes;
        let explained_shares: Vec<f64> =
            residuals.map(|gene| axes.chunks(gene.len()).map(|axis| simd::dot(axis, gene).powi(2)).sum());
        let median_share = stats::median(&mut explained_shares.clone());
        let ordinary_share = (ORDINARY_MULTIPLE * median_share).max(f64::MIN_POSITIVE);
        explained_shares.iter().map(|share| (ordinary_share / share.max(ordinary_share)).powi(2)).collect()
    }

    /// One round: moves each offset by the weighted mean of its sample's residuals. Each gene's weight is multiplied by
    /// its `trust`.
    fn improve(&mut self, logarithms: &Survey, trust: &[f64]) {
        let fits = logarithms.map(|gene| Fit::new(gene, &self.offsets));
        let least_variance = least_variance(&fits);

        let mut weighted_sums = vec![0.0; logarithms.n_samples];
        let mut total_weights = vec![f64::MIN_POSITIVE; logarithms.n_samples];
        let mut variance_of_sum = 0.0;
        for ((gene, fit), trust) in logarithms.genes().zip(&fits).zip(trust) {
            let weight = trust * (least_variance / fit.variance.max(least_variance)).powi(2);
            let limit = MOST_DEVIATIONS * fit.variance.sqrt();
            let per_sample = weighted_sums.iter_mut().zip(&mut total_weights).zip(gene).zip(&self.offsets);
            vectorised!(for (((sum, total), value), offset) in per_sample {
                let residual = value - fit.mean - offset;
                *sum += if residual.is_nan() { 0.0 } else { weight * residual.max(-limit).min(limit) };
                *total += if residual.is_nan() { 0.0 } else { weight };
            });
            variance_of_sum += weight * weight * fit.variance;
        }
        self.error_variance = variance_of_sum / stats::mean(&total_weights).powi(2).max(f64::MIN_POSITIVE);

        for ((offset, sum), total) in self.offsets.iter_mut().zip(weighted_sums).zip(total_weights) {
            *offset += sum / total;
        }
        let mean = stats::mean(&self.offsets);
        for offset in &mut self.offsets {
            *offset -= mean;
        }
    }

    fn are_evident(&self, logarithms: &Survey) -> bool {
        // Offsets that are only their own error have a ratio of 1.
        const LEAST_SIGNAL_TO_ERROR: f64 = 3.0;
        // Moving every correlation by a smaller part of its standard error changes no test.
        const LEAST_SHIFT: f64 = 0.2;
        // Genes follow true offsets with a slope of 1. Biology moves some up, some down and most not at all, and the
        // slopes then have a standard deviation of 1 or more.
        const LARGEST_SPREAD_OF_SLOPES: f64 = 0.6;
        let variance = stats::variance(&self.offsets);
        if variance <= LEAST_SIGNAL_TO_ERROR * self.error_variance {
            return false;
        }
        let squares = simd::dot(&self.offsets, &self.offsets);
        let responses = logarithms.map(|gene| self.response(gene, squares));
        let mut variances: Vec<f64> = responses.iter().map(|response| response.variance).collect();
        let typical_variance = stats::median(&mut variances);

        // The offsets give two typical genes this correlation, whose standard error is 1 / sqrt(samples).
        let correlation = variance / (variance + typical_variance);
        let shift = correlation * (self.offsets.len() as f64).sqrt();

        // Slopes differ by their errors too, and that part does not count against the offsets.
        let error_variance_of_slope = typical_variance / squares;
        let variance_of_slopes = upper_bound_on_variance_of_slopes(&responses) - error_variance_of_slope;
        shift >= LEAST_SHIFT && variance_of_slopes < LARGEST_SPREAD_OF_SLOPES.powi(2)
    }

    /// `squares` is the offsets' sum of squares.
    fn response(&self, gene: &[f64], squares: f64) -> Response {
        let fit = Fit::new(gene, &self.offsets);
        // The slope of the residuals on the offsets is the gene's own slope less 1.
        let products = gene.iter().zip(&self.offsets).map(|(value, offset)| (value - fit.mean - offset) * offset);
        let sum_of_products: f64 = products.filter(|product| !product.is_nan()).sum();
        Response { variance: fit.variance, departure: (sum_of_products / squares).abs() }
    }
}

/// The variance below which a gene gains no more weight.
fn least_variance(fits: &[Fit]) -> f64 {
    // No gene counts for more than the steadiest quarter do, or the weights would collapse onto one.
    const STEADIEST_SHARE: f64 = 0.25;
    // Keeps genes that follow the offsets exactly from dividing zero by zero.
    const ROUNDING: f64 = 1e-12;
    let mut variances: Vec<f64> = fits.iter().map(|fit| fit.variance).collect();
    stats::quantile(&mut variances, STEADIEST_SHARE).max(ROUNDING)
}

/// The variance of the genes' slopes about 1, from their median departure.
fn upper_bound_on_variance_of_slopes(responses: &[Response]) -> f64 {
    // The estimate is taken so many standard errors too large, so that a table is left as it is in case of doubt.
    const STANDARD_ERRORS: f64 = 2.0;
    let mut departures: Vec<f64> = responses.iter().map(|response| response.departure).collect();
    let variance = (stats::median(&mut departures) / NORMAL_MAD).powi(2);
    // A variance has twice the relative error of its root.
    let relative_error = 2.0 * stats::ERROR_OF_MAD / (departures.len() as f64).sqrt();
    variance * (1.0 + STANDARD_ERRORS * relative_error)
}
