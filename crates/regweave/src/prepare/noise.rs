//! How noisy each sample is: how far its typical gene lies from that gene's median.
//!
//! Each value becomes a robust z-score: its distance from the gene's median, over the gene's median distance. A
//! sample's *level* is the median size of its z-scores, over that of the median sample. Biology moves only some genes,
//! and so hardly moves a median; a failed sample moves them all.
//!
//! A sample in which every gene is far out links all genes, so it is weighted down. Smaller differences are left in the
//! values, and the null keeps them as the samples' spreads.

use std::f64::consts::SQRT_2;

use super::survey::Survey;
use crate::{linalg, stats};

/// Sound samples reach this level through biology alone. The value is a judgement: a lower one would weight down real
/// conditions, and a higher one would miss mildly noisy samples.
const ORDINARY_LEVEL: f64 = 1.3;
/// A sample is noisy if it is so many standard errors beyond that. The error of the estimate alone then marks no
/// sample, even among thousands.
const LEAST_STANDARD_ERRORS: f64 = 5.0;
/// With fewer samples the genes' own deviations are too uncertain to judge one by.
const FEWEST_SAMPLES: usize = 6;

/// Each sample's noise.
pub(super) struct Noise {
    /// Per sample, as a multiple of the median sample's.
    levels: Vec<f64>,
    /// The standard error of their logarithms.
    error: f64,
}

impl Noise {
    /// From `residuals`, out of which the orthonormal `covariates` were projected. `None` if there is too little to go
    /// by.
    pub fn new(residuals: &Survey, covariates: &[f64]) -> Option<Self> {
        let n_samples = residuals.n_samples;
        let factors = leverage_factors(covariates, n_samples);
        if factors.iter().filter(|factor| !factor.is_nan()).count() < FEWEST_SAMPLES {
            return None;
        }
        let scores = residuals.changed(|gene| make_robust_scores(gene, &factors));
        let n_scored_genes = scores.genes().filter(|gene| gene.iter().any(|score| !score.is_nan())).count();

        // Samples take the place of genes in this survey.
        let by_sample = Survey { values: linalg::transposed(&scores.values, n_samples), n_samples: scores.n_genes() };
        let sizes = by_sample.map(|sample| typical_size(sample.iter().copied()));
        let usual_size = stats::median_of(sizes.iter().flatten().copied())?;
        // A sample that cannot be judged counts as an ordinary one.
        let levels = sizes.iter().map(|size| size.map_or(1.0, |size| size / usual_size)).collect();

        let mut noise = Self { levels, error: stats::ERROR_OF_MAD / (n_scored_genes as f64).sqrt() };
        let scores_of_samples: Vec<&[f64]> = by_sample.genes().collect();
        noise.spare_conditions(&scores_of_samples, usual_size);
        Some(noise)
    }

    /// The level above which a sample is clearly noisy.
    fn threshold(&self) -> f64 {
        ORDINARY_LEVEL * (LEAST_STANDARD_ERRORS * self.error).exp()
    }

    /// More than a handful of samples that lie far out together, and agree as sound samples do, are a condition. They
    /// get the usual level. `scores` holds each sample's z-scores.
    fn spare_conditions(&mut self, scores: &[&[f64]], usual_size: f64) {
        // With its peers a sample is then one of four, which is more than the handful that can be a spike.
        const FEWEST_PEERS: usize = 3;
        // Peers have about the same level, so each sample is compared with only so many on either side of its own.
        const COMPARED_ON_EACH_SIDE: usize = 15;
        let agree = |a: usize, b: usize| {
            let differences = scores[a].iter().zip(scores[b]).map(|(a, b)| a - b);
            // The difference of two independent samples has sqrt(2) times the noise of each.
            typical_size(differences).unwrap_or(0.0) < ORDINARY_LEVEL * SQRT_2 * usual_size
        };
        let mut far_out = stats::sorted_order(&self.levels);
        far_out.retain(|&sample| self.levels[sample] > ORDINARY_LEVEL);
        for (rank, &sample) in far_out.iter().enumerate() {
            let start = rank.saturating_sub(COMPARED_ON_EACH_SIDE);
            let end = far_out.len().min(rank + COMPARED_ON_EACH_SIDE + 1);
            let peers = far_out[start..end].iter().filter(|&&other| other != sample && agree(sample, other));
            if self.levels[sample] > self.threshold() && peers.take(FEWEST_PEERS).count() == FEWEST_PEERS {
                self.levels[sample] = 1.0;
            }
        }
    }

    /// Per sample, 1 unless it is clearly noisy, and then level^-4. A correlation is a mean of products of two genes.
    /// Each gene's variance grows with level^2, so that of their product grows with level^4, and the weight is its
    /// inverse.
    pub fn weights(&self) -> Vec<f64> {
        let threshold = self.threshold();
        self.levels.iter().map(|&level| if level > threshold { level.powi(-4) } else { 1.0 }).collect()
    }

    /// The levels, or none if they differ by little more than their error.
    pub fn spreads(&self) -> Vec<f64> {
        // Below this multiple of the error's variance, the levels are mostly error.
        const LEAST_VARIANCE_RATIO: f64 = 2.0;
        // A sample that is nearly the median of all, such as a pooled reference, must not be blown up.
        const LEAST_SPREAD: f64 = 0.2;
        let logarithms: Vec<f64> = self.levels.iter().map(|level| level.ln()).collect();
        if stats::variance(&logarithms) < LEAST_VARIANCE_RATIO * self.error.powi(2) {
            return Vec::new();
        }
        self.levels.iter().map(|level| level.max(LEAST_SPREAD)).collect()
    }
}

/// Per sample, the factor that undoes how a regression shrinks its residuals: 1 / sqrt(1 - leverage). It is NaN for a
/// sample that cannot be judged.
fn leverage_factors(covariates: &[f64], n_samples: usize) -> Vec<f64> {
    // If the covariates leave a sample less of its variance than this, they all but fit it exactly.
    const LEAST_FREEDOM: f64 = 0.05;
    let factor = |freedom: f64| if freedom > LEAST_FREEDOM { freedom.sqrt().recip() } else { f64::NAN };
    linalg::freedom(covariates, n_samples).into_iter().map(factor).collect()
}

/// Replaces a gene's values by robust z-scores. A gene whose values mostly equal its median has none, and becomes NaN.
fn make_robust_scores(gene: &mut [f64], leverage_factors: &[f64]) {
    let centre = stats::median(&mut gene.to_vec());
    for (value, factor) in gene.iter_mut().zip(leverage_factors) {
        *value = (*value - centre) * factor;
    }
    let size = typical_size(gene.iter().copied()).unwrap_or(f64::NAN);
    for value in gene {
        *value /= size;
    }
}

/// The median size of the values that are not NaN, if it is above 0.
fn typical_size(values: impl Iterator<Item = f64>) -> Option<f64> {
    stats::median_of(values.map(f64::abs)).filter(|&size| size > 0.0)
}
