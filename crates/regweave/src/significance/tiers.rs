//! Sorts genes into tiers by how heavy-tailed they are.
//!
//! If the variance of two unrelated genes lies in a few samples, and those happen to be the same samples, their
//! correlation is near 1. In one null for all genes such pairs would fill the tail, and no pair of a real table would
//! be significant. So each tier gets a null of its own, and a pair belongs to the higher tier of its two genes.
//!
//! The measure of heavy tails is the kurtosis. It is 3 for a Gaussian gene, and about n / k for a gene whose variance
//! lies in k of its n samples.

use crate::data::{Expression, count_pairs};
use crate::measure::Statistic;
use crate::{simd, stats};

/// The first tier ends at a kurtosis of 12, which is four times a Gaussian gene's, the second at 12², and so on. The
/// value is a judgement: narrower tiers would each fit their genes better, but every tier adds tests to correct for.
/// With few samples the next three constants decide instead, and can put the only bound anywhere from 6 to 36.
const TIER_RATIO: f64 = 12.0;
/// The last tier holds the genes whose variance lies in fewer than about this many samples.
const FEW_SAMPLES: f64 = 7.0;
/// However small the table, the last tier starts no lower than this. Twice the Gaussian kurtosis is still ordinary
/// there.
const LEAST_LAST_BOUND: f64 = 6.0;
/// A tier spans at least this factor in kurtosis. A narrower one would add tests and tell little apart.
const LEAST_TIER_RATIO: f64 = 3.0;

/// Each gene's tier, counted from 0 for the lightest tails.
#[derive(Clone)]
pub(super) struct Tiers {
    of_gene: Vec<u8>,
}

impl Tiers {
    pub fn of_pair(&self, (a, b): (usize, usize)) -> usize {
        usize::from(self.of_gene[a].max(self.of_gene[b]))
    }
}

/// The genes from which a tier's null is drawn: its own and those of all lower tiers.
pub(super) struct Pool {
    pub genes: Vec<usize>,
    /// How many pairs of them hold a regulator, and so are tested.
    pub pairs: usize,
}

/// A division of the genes into tiers.
pub(super) struct Division {
    pub tiers: Tiers,
    /// One per tier.
    pub pools: Vec<Pool>,
}

impl Division {
    /// Tiers by the kurtosis that `statistic` sees.
    pub fn by_kurtosis(data: &Expression, statistic: &dyn Statistic) -> Self {
        let kurtosis_of = if statistic.sees_outliers() { kurtosis } else { kurtosis_of_ranks };
        let kurtoses = data.map_genes(|_, values| kurtosis_of(values));
        Self::at_bounds(data, &kurtoses, &upper_bounds(data.n_samples()))
    }

    /// All genes in one tier.
    pub fn undivided(data: &Expression) -> Self {
        Self::at_bounds(data, &vec![0.0; data.n_genes()], &[])
    }

    fn at_bounds(data: &Expression, kurtoses: &[f64], bounds: &[f64]) -> Self {
        let mut of_gene = vec![0; data.n_genes()];
        let mut pools: Vec<Pool> = Vec::new();
        for &bound in bounds.iter().chain(&[f64::INFINITY]) {
            let genes: Vec<usize> = (0..data.n_genes()).filter(|&gene| kurtoses[gene] <= bound).collect();
            let n_regulators = genes.partition_point(|&gene| gene < data.n_regulators());
            let pairs = count_pairs(n_regulators, genes.len());
            // A tier that adds no pair joins the next one.
            if pairs == pools.last().map_or(0, |lower| lower.pairs) {
                continue;
            }
            for (tier, &kurtosis) in of_gene.iter_mut().zip(kurtoses) {
                if kurtosis > bound {
                    *tier += 1;
                }
            }
            pools.push(Pool { genes, pairs });
        }
        Self { tiers: Tiers { of_gene }, pools }
    }
}

/// The kurtosis at which each tier but the last ends. For 7,000 samples these are 12, 144 and 1,000.
fn upper_bounds(n_samples: usize) -> Vec<f64> {
    let last = (n_samples as f64 / FEW_SAMPLES).max(LEAST_LAST_BOUND);
    let mut bounds = Vec::new();
    let mut bound = TIER_RATIO;
    while LEAST_TIER_RATIO * bound < last {
        bounds.push(bound);
        bound *= TIER_RATIO;
    }
    bounds.push(last);
    bounds
}

/// n Σx⁴, for values that are centred and scaled to Σx² = 1.
fn kurtosis(mut values: Vec<f64>) -> f64 {
    stats::standardise(&mut values);
    for value in &mut values {
        *value *= *value;
    }
    values.len() as f64 * simd::dot(&values, &values)
}

/// Ranks and bins have no outliers, but they are heavy-tailed if most values are tied and only a few lie above them. So
/// this is the kurtosis of whether a value is above the median.
fn kurtosis_of_ranks(mut values: Vec<f64>) -> f64 {
    let median = stats::median(&mut values.clone());
    for value in &mut values {
        *value = f64::from(*value > median);
    }
    kurtosis(values)
}
