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

/// The median size of the values that are not NaN, if it is above 0.
fn typical_size(values: impl Iterator<Item = f64>) -> Option<f64> {
    stats::median_of(values.map(f64::abs)).filter(|&size| size > 0.0)
}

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
        let deviations = residuals.changed(|gene| {
            let centre = stats::median(&mut gene.to_vec());
            gene.iter_mut().zip(&restoring).for_each(|(value, factor)| *value = (*value - centre) * factor);
            let usual = typical_size(gene.iter().copied()).unwrap_or(f64::NAN);
            gene.iter_mut().for_each(|deviation| *deviation /= usual);
        });
        let n_genes = deviations.genes().filter(|gene| gene.iter().any(|deviation| !deviation.is_nan())).count();
        // Samples take the place of genes here.
        let by_sample =
            Survey { values: linalg::transposed(&deviations.values, n_samples), n_samples: deviations.n_genes() };
        let levels = by_sample.map(|sample| typical_size(sample.iter().copied()));
        let usual = stats::median_of(levels.iter().flatten().copied())?;
        let mut noise = Self {
            levels: levels.iter().map(|level| level.map_or(1.0, |level| level / usual)).collect(),
            error: stats::ERROR_OF_MAD / (n_genes as f64).sqrt(),
        };
        noise.spare_conditions(&by_sample.genes().collect::<Vec<_>>(), usual);
        Some(noise)
    }

    /// The level above which a sample is clearly noisy.
    fn noisy(&self) -> f64 {
        ORDINARY * (CLEARLY * self.error).exp()
    }

    /// More than a handful of samples that lie far out together, and agree as sound samples do, are a condition. They get
    /// the usual level. `samples` holds each one's deviations, whose `usual` size is given.
    fn spare_conditions(&mut self, samples: &[&[f64]], usual: f64) {
        const FEWEST_PEERS: usize = 3;
        // Peers have about the same level, so each sample is compared with so many on either side of its own.
        const COMPARED: usize = 15;
        let mut far_out = stats::sorted_order(&self.levels);
        far_out.retain(|&sample| self.levels[sample] > ORDINARY);
        let agree = |a: usize, b: usize| {
            let apart = typical_size(samples[a].iter().zip(samples[b]).map(|(a, b)| a - b)).unwrap_or(0.0);
            apart < ORDINARY * std::f64::consts::SQRT_2 * usual
        };
        for (rank, &sample) in far_out.iter().enumerate() {
            let beside = &far_out[rank.saturating_sub(COMPARED)..far_out.len().min(rank + COMPARED + 1)];
            let mut peers = beside.iter().filter(|&&other| other != sample && agree(sample, other));
            if self.levels[sample] > self.noisy() && peers.nth(FEWEST_PEERS - 1).is_some() {
                self.levels[sample] = 1.0;
            }
        }
    }

    /// Per sample, 1 unless it is clearly noisy. A correlation is a mean of products of two genes, so a noisy sample gets
    /// the inverse of the variance of such a product.
    pub fn weights(&self) -> Vec<f64> {
        self.levels.iter().map(|&level| if level > self.noisy() { level.powi(-4) } else { 1.0 }).collect()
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
