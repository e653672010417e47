//! The samples' principal components: to remove some, and to tell the user of one that dominates.

use super::survey::Survey;
use crate::linalg::{self, view};
use crate::{random, simd, stats};

/// Components that are followed beside the wanted ones, which makes those converge faster.
const SPARE: usize = 4;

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
        Self::iterated(standardised, count, 200)
    }

    /// The same, as far as they stand out from the next ones.
    pub fn roughly(standardised: &Survey, count: usize) -> Self {
        Self::iterated(standardised, count, 4)
    }

    /// The axes to regress out of the `standardised` genes that they came from.
    ///
    /// An axis takes the genes' noise along its loadings with it, so that what is left correlates. Among few genes in many
    /// `samples` that would show in a test; there the axis gets noise, which leaves as much as any other direction has.
    pub fn axes_to_remove(&self, standardised: &Survey, samples: &[String], seed: u64) -> Vec<f64> {
        // In standard errors of a correlation.
        const HARMLESS: f64 = 0.5;
        let (count, n_samples) = (self.shares.len(), samples.len() as f64);
        let other_share = (1.0 - self.shares.iter().sum::<f64>()) / (standardised.n_genes() - count) as f64;
        let mut axes = self.axes.clone();
        for (number, (axis, share)) in axes.chunks_mut(samples.len()).zip(&self.shares).enumerate() {
            let mut loadings = standardised.map(|gene| simd::dot(gene, axis));
            stats::normalise(&mut loadings);
            let left_correlation: f64 = loadings.iter().map(|loading| loading.powi(4)).sum();
            if left_correlation * (count as f64 * n_samples).sqrt() > HARMLESS {
                let deviation = (other_share / (share - other_share).max(1e-12) / n_samples).sqrt();
                for (value, sample) in axis.iter_mut().zip(samples) {
                    *value += deviation * random::normal_of(seed, &format!("component {number}"), sample);
                }
            }
        }
        axes
    }

    /// By at most so many `rounds` of subspace iteration.
    fn iterated(standardised: &Survey, count: usize, rounds: usize) -> Self {
        // An axis whose share changes by less in a round has settled.
        const TOLERANCE: f64 = 1e-9;
        let (n_genes, n_samples) = (standardised.n_genes(), standardised.n_samples);
        // The start is a mixture of the genes, so the order of the samples does not matter.
        let mut stream = random::stream(0, "components", 0);
        let mut loadings: Vec<f64> = (0..n_genes * (count + SPARE)).map(|_| random::normal(&mut stream)).collect();
        let mut found = Self { axes: Vec::new(), shares: Vec::new() };
        for _ in 0..rounds {
            let n_axes = loadings.len() / n_genes;
            let mut mixtures = vec![0.0; n_axes * n_samples];
            linalg::multiply(&mut mixtures, view(&loadings, n_axes).transpose(), view(&standardised.values, n_samples));
            let mut axes = Vec::new();
            mixtures.chunks(n_samples).for_each(|mixture| linalg::extend_basis(&mut axes, mixture.to_vec()));
            let n_axes = axes.len() / n_samples;
            if n_axes == 0 {
                break;
            }
            loadings.truncate(n_genes * n_axes);
            linalg::dot_rows(&mut loadings, &standardised.values, &axes, n_samples);

            // The best axes within the subspace (Rayleigh and Ritz).
            let among_axes = linalg::gram(view(&loadings, n_axes).transpose());
            let Some((variances, rotation)) = linalg::eigen(&among_axes, n_axes) else { break };
            let kept = count.min(n_axes);
            let shares: Vec<f64> = variances[..kept].iter().map(|variance| variance / n_genes as f64).collect();
            let has_settled = shares.len() == found.shares.len()
                && shares.iter().zip(&found.shares).all(|(now, before)| now - before <= TOLERANCE * now);
            found = Self { axes: vec![0.0; kept * n_samples], shares };
            linalg::multiply(&mut found.axes, view(&rotation[..kept * n_axes], n_axes), view(&axes, n_samples));
            if has_settled {
                break;
            }
        }
        found
    }
}

/// A first component that links most genes.
pub(super) struct Dominant {
    /// Its share of the variance.
    pub share: f64,
    /// If the samples fall into two groups along it, the smaller one.
    pub hidden_group: Option<Vec<usize>>,
}

/// The first component of `standardised` genes, if it dominates them or splits the samples.
pub(super) fn dominant(standardised: &Survey) -> Option<Dominant> {
    // Real tissues without a flaw have a first component of 10% to 25%.
    const DOMINANT_SHARE: f64 = 0.3;
    const GROUPS_SHARE: f64 = 0.05;
    let Components { axes, shares } = Components::roughly(standardised, 1);
    let share = *shares.first()?;
    // Noise alone gives this share (Marchenko and Pastur 1967).
    let by_chance = ((standardised.n_genes() as f64).recip().sqrt() + ((axes.len() - 1) as f64).recip().sqrt()).powi(2);
    let hidden_group = smaller_group(&axes).filter(|_| share > GROUPS_SHARE);
    (share > 1.5 * by_chance && (share > DOMINANT_SHARE || hidden_group.is_some()))
        .then_some(Dominant { share, hidden_group })
}

/// If the values of a centred unit vector fall into two groups, the positions of the smaller one.
fn smaller_group(axis: &[f64]) -> Option<Vec<usize>> {
    // The best split explains 64% of the variance of a Gaussian sample, and 75% of an even one.
    const LEAST_EXPLAINED: f64 = 0.88;
    let (order, count) = (stats::sorted_order(axis), axis.len());
    let mut sum = 0.0;
    let explained = |below: usize| {
        sum += axis[order[below - 1]];
        sum * sum * count as f64 / (below * (count - below)) as f64
    };
    let (last, share) = simd::argmax(&(1..count).map(explained).collect::<Vec<_>>())?;
    let (low, high) = order.split_at(last + 1);
    let mut smaller = if low.len() < high.len() { low } else { high }.to_vec();
    smaller.sort_unstable();
    (share > LEAST_EXPLAINED && smaller.len() > 1).then_some(smaller)
}
