//! How noisy each sample is: how far its typical gene lies from that gene's median.
//!
//! A sample in which every gene is far out links all genes, so it is weighted down. Smaller differences are left in the
//! values, and the null keeps them as the samples' spreads.

use super::survey::Survey;
use crate::{linalg, stats};

/// Sound samples differ by this much through biology alone.
const ORDINARY: f64 = 1.3;
/// A sample is noisy if it is so many standard errors beyond that.
const CLEARLY: f64 = 5.0;
/// With fewer samples the genes' own deviations are too uncertain to judge one by.
const FEWEST_SAMPLES: usize = 6;

pub(super) struct Noise {
    /// Per sample, as a multiple of the median sample's.
    levels: Vec<f64>,
    /// The standard error of their logarithms.
    error: f64,
}

impl Noise {
    /// From `residuals`, out of which the orthonormal `covariates` were projected. `None` if there is too little to go by.
    pub fn new(residuals: &Survey, covariates: &[f64]) -> Option<Self> {
        // A sample that covariates leave less of its variance cannot be judged.
        const LEAST_FREEDOM: f64 = 0.05;
        let n_samples = residuals.n_samples;
        let restoring = |&left: &f64| if left > LEAST_FREEDOM { left.sqrt().recip() } else { f64::NAN };
        let restoring: Vec<f64> = linalg::freedom(covariates, n_samples).iter().map(restoring).collect();
        if restoring.iter().filter(|factor| !factor.is_nan()).count() < FEWEST_SAMPLES {
            return None;
        }
        let distances = residuals.changed(|gene| {
            let centre = stats::median(&mut gene.to_vec());
            gene.iter_mut().zip(&restoring).for_each(|(value, factor)| *value = (*value - centre).abs() * factor);
            let usual = stats::median_of(gene.iter().copied()).filter(|&usual| usual > 0.0).unwrap_or(f64::NAN);
            gene.iter_mut().for_each(|distance| *distance /= usual);
        });
        let n_genes = distances.genes().filter(|gene| gene.iter().any(|distance| !distance.is_nan())).count();
        let by_sample =
            Survey { values: linalg::transposed(&distances.values, n_samples), n_samples: distances.n_genes() };
        let levels = by_sample.map(|sample| stats::median_of(sample.iter().copied()).filter(|&level| level > 0.0));
        let usual = stats::median_of(levels.iter().flatten().copied())?;
        Some(Self {
            levels: levels.iter().map(|level| level.map_or(1.0, |level| level / usual)).collect(),
            error: stats::ERROR_OF_MAD / (n_genes as f64).sqrt(),
        })
    }

    /// Per sample, the inverse of its variance if it is clearly noisy, and 1 otherwise.
    pub fn weights(&self) -> Vec<f64> {
        let noisy = ORDINARY * (CLEARLY * self.error).exp();
        self.levels.iter().map(|&level| if level > noisy { level.powi(-2) } else { 1.0 }).collect()
    }

    /// The levels, or none if they differ by little more than their error.
    pub fn spreads(&self) -> Vec<f64> {
        // Below this multiple of the error's variance, the levels are mostly error.
        const LEAST_VARIANCE: f64 = 2.0;
        // A sample that is nearly the median of all, such as a pooled reference, must not be blown up.
        const LEAST_SPREAD: f64 = 0.2;
        let logarithms: Vec<f64> = self.levels.iter().map(|level| level.ln()).collect();
        if stats::variance(&logarithms) < LEAST_VARIANCE * self.error.powi(2) {
            return Vec::new();
        }
        self.levels.iter().map(|level| level.max(LEAST_SPREAD)).collect()
    }
}
