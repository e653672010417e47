//! The leading principal components of a survey, as directions over the samples.
//!
//! They are found by subspace iteration: a few directions are multiplied by the genes' cross products again and again,
//! which turns them towards those of the largest variance. A round costs genes x samples x components, and no matrix
//! over all pairs of samples is formed.

use super::survey::Survey;
use crate::linalg::{self, view};
use crate::{random, simd, stats};

/// Components that are followed beside the wanted ones, which makes those converge faster.
pub(super) const SPARE_COMPONENTS: usize = 4;

/// The leading components of some genes.
pub(super) struct Components {
    /// Orthonormal rows over the samples.
    pub axes: Vec<f64>,
    /// Per axis, its share of the variance.
    pub shares: Vec<f64>,
}

impl Components {
    /// Up to `count` components of `standardised` genes.
    pub fn new(standardised: &Survey, count: usize) -> Self {
        // They settle within so many rounds, unless they tie with the next ones.
        const MOST_ROUNDS: usize = 200;
        Self::iterated(standardised, count, MOST_ROUNDS)
    }

    /// The same, as far as they stand out from the next ones.
    pub fn roughly(standardised: &Survey, count: usize) -> Self {
        // Each round multiplies an axis's error by the ratio of the next variance to its own, so a few find a strong
        // one.
        const MOST_ROUNDS: usize = 4;
        Self::iterated(standardised, count, MOST_ROUNDS)
    }

    fn iterated(standardised: &Survey, count: usize, most_rounds: usize) -> Self {
        let n_genes = standardised.n_genes();
        let n_samples = standardised.n_samples;
        // The start is a random mixture of the genes, so the order of the samples does not matter.
        let mut stream = random::stream(0, "components", 0);
        let n_loadings = n_genes * (count + SPARE_COMPONENTS);
        let mut loadings: Vec<f64> = (0..n_loadings).map(|_| random::normal(&mut stream)).collect();
        let mut found = Self { axes: Vec::new(), shares: Vec::new() };
        for _ in 0..most_rounds {
            let subspace = span_of_mixtures(standardised, &loadings);
            if subspace.is_empty() {
                break;
            }
            let n_axes = subspace.len() / n_samples;
            loadings.truncate(n_genes * n_axes);
            linalg::dot_rows(&mut loadings, &standardised.values, &subspace, n_samples);

            let Some(better) = Self::best_within(&subspace, &loadings, n_samples, count) else { break };
            let has_settled = better.has_settled_since(&found);
            found = better;
            if has_settled {
                break;
            }
        }
        found
    }

    /// The `count` axes of the largest variance within `subspace`, on whose rows the genes have these `loadings`. This
    /// is the Rayleigh-Ritz step.
    fn best_within(subspace: &[f64], loadings: &[f64], n_samples: usize, count: usize) -> Option<Self> {
        let n_axes = subspace.len() / n_samples;
        let n_genes = loadings.len() / n_axes;
        let among_axes = linalg::gram(view(loadings, n_axes).transpose());
        let (variances, rotation) = linalg::eigen(&among_axes, n_axes)?;
        let n_kept = count.min(n_axes);
        // Each gene is a unit vector, so the whole variance is the number of genes.
        let shares = variances[..n_kept].iter().map(|variance| variance / n_genes as f64).collect();
        let mut axes = vec![0.0; n_kept * n_samples];
        linalg::multiply(&mut axes, view(&rotation[..n_kept * n_axes], n_axes), view(subspace, n_samples));
        Some(Self { axes, shares })
    }

    fn has_settled_since(&self, earlier: &Self) -> bool {
        // A share's error is about the square of its axis's, so this leaves an axis good to four digits or so.
        const TOLERANCE: f64 = 1e-9;
        self.shares.len() == earlier.shares.len()
            && self.shares.iter().zip(&earlier.shares).all(|(now, before)| now - before <= TOLERANCE * now)
    }

    /// The axes to regress out of the `standardised` genes that they came from.
    ///
    /// An axis takes the genes' noise along its loadings with it, so that what is left correlates. Among few genes in
    /// many `samples` that would show in a test; there the axis gets noise, which leaves as much as any other direction
    /// has.
    pub fn axes_to_remove(&self, standardised: &Survey, samples: &[String], seed: u64) -> Vec<f64> {
        // A correlation that is off by fewer of its standard errors hardly changes a test.
        const HARMLESS_SHIFT: f64 = 0.5;
        // Keeps an axis that is no stronger than the other directions from dividing by zero.
        const LEAST_EXCESS_SHARE: f64 = 1e-12;
        let count = self.shares.len();
        let n_samples = samples.len() as f64;
        // The mean share of the directions that stay.
        let other_share = (1.0 - self.shares.iter().sum::<f64>()) / (standardised.n_genes() - count) as f64;
        let mut axes = self.axes.clone();
        for (number, (axis, share)) in axes.chunks_mut(samples.len()).zip(&self.shares).enumerate() {
            // The axes' effects add up to sqrt(count) times that of one, and the standard error is 1 / sqrt(samples).
            let shift = correlation_left_by(axis, standardised) * (count as f64 * n_samples).sqrt();
            if shift > HARMLESS_SHIFT {
                let excess_share = (share - other_share).max(LEAST_EXCESS_SHARE);
                let deviation = (other_share / excess_share / n_samples).sqrt();
                let purpose = format!("component {number}");
                for (value, sample) in axis.iter_mut().zip(samples) {
                    *value += deviation * random::normal_of(seed, &purpose, sample);
                }
            }
        }
        axes
    }
}

/// Orthonormal rows that span the mixtures of the genes. `loadings` holds, gene by gene, its part in each mixture.
fn span_of_mixtures(genes: &Survey, loadings: &[f64]) -> Vec<f64> {
    let n_mixtures = loadings.len() / genes.n_genes();
    let mut mixtures = vec![0.0; n_mixtures * genes.n_samples];
    linalg::multiply(&mut mixtures, view(loadings, n_mixtures).transpose(), view(&genes.values, genes.n_samples));
    let mut basis = Vec::new();
    for mixture in mixtures.chunks(genes.n_samples) {
        linalg::extend_basis(&mut basis, mixture.to_vec());
    }
    basis
}

/// The size of the correlation that removing `axis` leaves between the genes that load on it. For two genes it is about
/// the product of their normalised loadings, so for typical ones it is the sum of the fourth powers.
fn correlation_left_by(axis: &[f64], standardised: &Survey) -> f64 {
    let mut loadings = standardised.map(|gene| simd::dot(gene, axis));
    stats::normalise(&mut loadings);
    loadings.iter().map(|loading| loading.powi(4)).sum()
}
