//! From the members' evidence to one score per edge. With the default members,
//!
//! ```text
//! sum   = (forest + (1 - R²) stepwise + R² ridge) (1 - depth lfdr)
//! score = sum (the standard deviation of the regulator's sums) ^ (1 - mean R²)
//! ```
//!
//! R² is how well ridge regression predicts the target on new samples, and lfdr is the local false discovery rate of the
//! pair. Every table here holds, target by target, a value for every regulator.

use super::knockouts::Knockouts;
use super::members::{Evidence, Kind, Member};
use crate::significance::Verdicts;

/// So many imagined regulators of average evidence join each target's mean. With very few real ones, a weak target then
/// does not look like a strong one.
const IMAGINED_REGULATORS: usize = 2;
/// A table of zeros has a mean of 0. The inverse of this still fits 32 bits.
const LEAST_TARGET_MEAN: f64 = 1e-30;
/// Scaled evidence is about 1. A regulator's mean or standard deviation below this counts as this, to keep factors finite
/// and above 0.
const LEAST_MOMENT: f64 = 1e-6;
/// Where time shows edges, the members that ignore it count for this much beside the one that uses it. Where it shows
/// none, that member does. It is small enough not to overrule the leader, and still orders the edges that it misses.
const LESSER_SHARE: f32 = 0.125;
/// Above this local false discovery rate, two genes are more likely unrelated than related.
const UNRELATED: f64 = 0.5;
/// A pair that is significant in no test loses at most this share of its sum, so that such pairs keep an order.
const DEEPEST_DISCOUNT: f64 = 0.75;
/// Up to there it loses this multiple of the share of unrelated genes. From 1 to 3 the benchmarks hardly differ.
const DISCOUNT_PER_SHARE: f64 = 2.0;
/// With this many genes the prior on regulators has half its weight; among a few, a hub cannot be told.
const GENES_TO_TELL_HUBS: f64 = 30.0;
/// Where time leads, the prior keeps at least this power. Ridge ignores time, so its fit says little about those edges.
const LEAST_POWER_WITH_TIME: f64 = 0.5;

/// Which members count in full.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lead {
    /// The lagged member, because time has shown some edge.
    Time,
    /// The members that ignore time.
    Static,
}

/// One score for each edge from a regulator.
pub(super) struct Scores {
    pub values: Vec<f32>,
    pub regulators: usize,
}

impl Scores {
    /// Puts the members' tables on one scale, in place, and returns their weighted sum.
    pub fn add_up(members: &[Member], evidence: &mut Evidence, regulators: usize, lead: Lead) -> Self {
        let Evidence { tables, fits } = evidence;
        let has_ridge = !fits.is_empty();
        let has_stepwise = members.iter().any(|member| matches!(member.kind, Kind::Stepwise));
        let adapts = has_ridge && has_stepwise;

        let mut sums = vec![0.0; tables[0].len()];
        for (Member { kind, .. }, table) in members.iter().zip(tables) {
            scale_targets(table, regulators);
            if matches!(kind, Kind::Ridge) {
                // A regulator that follows a common factor has sizeable coefficients everywhere; only what stands out counts.
                scale_regulators(table, regulators, |moments| 1.0 / moments.mean.max(LEAST_MOMENT));
            }
            let side = if matches!(kind, Kind::Lagged) { Lead::Time } else { Lead::Static };
            let share = if side == lead { 1.0 } else { LESSER_SHARE };
            for (target, (sums, values)) in sums.chunks_mut(regulators).zip(table.chunks(regulators)).enumerate() {
                let weight = match kind {
                    Kind::Ridge if adapts => fits[target] * share,
                    Kind::Stepwise if adapts => (1.0 - fits[target]) * share,
                    _ => share,
                };
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum += weight * value;
                }
            }
        }
        Self { values: sums, regulators }
    }

    pub fn n_genes(&self) -> usize {
        self.values.len() / self.regulators
    }

    /// Lowers each pair's score by the probability that its genes are unrelated. A perturbed regulator is left to its
    /// effects.
    ///
    /// The members also see what shows only given other regulators, which no test of the pair does. So where nearly
    /// every gene is regulated, a pair that is not significant is often true and loses little. The more genes are related
    /// to no regulator, the more such pairs are noise, and the deeper the discount.
    pub fn discount_unrelated(&mut self, verdicts: &Verdicts, knockouts: Option<&Knockouts>) {
        let is_unrelated = |&target: &usize| {
            (0..self.regulators).all(|regulator| verdicts.local_rate((regulator, target)) > UNRELATED)
        };
        let unrelated_share = (0..self.n_genes()).filter(is_unrelated).count() as f64 / self.n_genes() as f64;
        let depth = (DISCOUNT_PER_SHARE * unrelated_share).min(DEEPEST_DISCOUNT);
        for (target, scores) in self.values.chunks_mut(self.regulators).enumerate() {
            for (regulator, score) in scores.iter_mut().enumerate() {
                let is_perturbed = knockouts.is_some_and(|knockouts| knockouts.has(regulator));
                if !is_perturbed {
                    *score *= (1.0 - depth * verdicts.local_rate((regulator, target))) as f32;
                }
            }
        }
    }

    /// The power to which the prior on regulators is raised, if ridge regression has this mean R².
    pub fn hub_power(&self, mean_fit: f64, lead: Lead) -> f64 {
        let least = if lead == Lead::Time { LEAST_POWER_WITH_TIME } else { 0.0 };
        (1.0 - mean_fit).max(least) / (1.0 + (GENES_TO_TELL_HUBS / self.n_genes() as f64).powi(2))
    }

    /// Multiplies by the prior on regulators. One with some clear targets has scores with a large standard deviation.
    pub fn favour_hubs(&mut self, power: f64) {
        scale_regulators(&mut self.values, self.regulators, |moments| moments.deviation.max(LEAST_MOMENT).powf(power));
    }

    /// Takes the root of each score, so that the members count for less, and weighs it by how far the target moved
    /// when the regulator was perturbed.
    pub fn weigh_by_effects(&mut self, knockouts: &Knockouts) {
        for regulator in 0..self.regulators {
            let factors = knockouts.factors(regulator, self.n_genes());
            let scores = self.values[regulator..].iter_mut().step_by(self.regulators);
            for (score, factor) in scores.zip(factors) {
                *score = score.sqrt() * factor;
            }
        }
    }
}

fn sum(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value)).sum()
}

/// The mean of the targets' `fits`, or 0 without any.
pub(super) fn mean_fit(fits: &[f32]) -> f64 {
    sum(fits) / fits.len().max(1) as f64
}

/// Divides each target's values by their mean.
fn scale_targets(table: &mut [f32], regulators: usize) {
    let overall_mean = sum(table) / table.len() as f64;
    let imagined_sum = IMAGINED_REGULATORS as f64 * overall_mean;
    for values in table.chunks_mut(regulators) {
        let mean = (sum(values) + imagined_sum) / (regulators + IMAGINED_REGULATORS) as f64;
        let factor = (1.0 / mean.max(LEAST_TARGET_MEAN)) as f32;
        for value in values {
            *value *= factor;
        }
    }
}

/// The mean and the standard deviation of one regulator's values over all targets.
struct Moments {
    mean: f64,
    deviation: f64,
}

/// Multiplies each regulator's values by what `factor` makes of their moments.
fn scale_regulators(table: &mut [f32], regulators: usize, factor: impl Fn(Moments) -> f64) {
    let mut sums = vec![0.0; regulators];
    let mut squares = vec![0.0; regulators];
    for values in table.chunks(regulators) {
        for ((sum, squares), &value) in sums.iter_mut().zip(&mut squares).zip(values) {
            *sum += f64::from(value);
            *squares += f64::from(value).powi(2);
        }
    }

    let n_genes = (table.len() / regulators) as f64;
    let mut factors = Vec::with_capacity(regulators);
    for (sum, squares) in sums.into_iter().zip(squares) {
        let mean = sum / n_genes;
        let deviation = (squares / n_genes - mean.powi(2)).max(0.0).sqrt();
        factors.push(factor(Moments { mean, deviation }) as f32);
    }

    for values in table.chunks_mut(regulators) {
        for (value, factor) in values.iter_mut().zip(&factors) {
            *value *= factor;
        }
    }
}
