//! The default threshold, by which methods without a test of their own keep noise out. The manual calls it the chance
//! level.
//!
//! A method uses it in three steps:
//!
//! 1. [`DefaultThreshold::new`] applies the default rule to the strongest pairs, and turns the level into a threshold for each
//!    tier.
//! 2. The method starts from the pairs that reach their threshold, and prunes them by its own criterion.
//! 3. [`DefaultThreshold::hold`] applies the rule again, to the edges that are left.

use super::pairs::{DrawnNull, PairNull};
use super::rule::{DEFAULT_RATE, Rule, nothing_significant};
use super::tiers::Tiers;
use crate::data::{Edge, Expression, Network};
use crate::measure::pairs::{Pairs, Scorer};
use crate::measure::{PairMeasure, Scale, Statistic};
use crate::{Context, Result};

/// Defaults consider at most this many pairs per gene when they set the level. Regulatory networks have fewer.
pub(crate) const PAIRS_PER_GENE: usize = 5;

/// The information that exactly the first `count` of `ranked` reach, ties aside. It lies midway to the next pair, so
/// that rounding cannot move a pair across it.
pub(crate) fn information_after(ranked: &[Edge], count: usize, scale: Scale) -> f64 {
    /// If there is no next pair, one is imagined that is weaker by this share, which is far more than rounding.
    const GAP: f64 = 1e-6;

    let last = scale.information(ranked[count - 1].score);
    let next = match ranked.get(count) {
        Some(next) => scale.information(next.score),
        None => last * (1.0 - GAP),
    };
    (last + next) / 2.0
}

/// Keeps out the pairs of heavy-tailed genes that do not reach their own tier's threshold. Pairs of the first tier all
/// pass, because a method may join them for what they show given other genes.
#[derive(Clone)]
pub(crate) struct TierThresholds {
    tiers: Tiers,
    /// Per tier, the least strength.
    thresholds: Vec<f64>,
}

impl TierThresholds {
    fn new(null: &PairNull, level: f64, scale: Scale) -> Self {
        let mut thresholds = vec![0.0];
        for tail in null.tails().skip(1) {
            thresholds.push(scale.strength_of(tail.threshold(level)));
        }
        Self { tiers: null.tiers.clone(), thresholds }
    }

    /// Whether a pair with this value of the measure is let through.
    pub fn passes(&self, pair: (usize, usize), value: f64) -> bool {
        value.abs() >= self.thresholds[self.tiers.of_pair(pair)]
    }
}

/// Scores a pair by its strength if it passes, and below any strength if it does not.
impl Scorer for TierThresholds {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64 {
        if self.passes((a, b), strength) { strength } else { -1.0 }
    }

    fn least_strength(&self, _: usize, score: f64) -> f64 {
        score
    }
}

/// The default threshold. To be significant, a pair must reach the `information` and pass the `tier_thresholds`.
pub(crate) struct DefaultThreshold {
    /// The threshold of the first tier, as information.
    pub information: f64,
    /// The thresholds of the higher tiers.
    pub tier_thresholds: TierThresholds,
    /// The pairs that were considered, strongest first, less those that their tier's threshold keeps out.
    pub strongest: Vec<Edge>,
    /// If every pair that was considered reaches the threshold: the higher information that only those reach.
    pub density_cap: Option<f64>,
    rule: Rule,
    null: DrawnNull,
    admits_any: bool,
}

impl DefaultThreshold {
    /// The threshold among the strongest pairs of `measure`, which `statistic` made of `data`. A run in shards can be
    /// split here.
    pub fn new(
        data: &Expression,
        measure: &dyn PairMeasure,
        statistic: &dyn Statistic,
        context: &Context,
    ) -> Result<Self> {
        let mut null = PairNull::new(data, statistic, context)?;
        let most = PAIRS_PER_GENE * data.n_genes();

        // The level is highest if all pairs that are considered are discoveries. Pairs of heavy-tailed genes that miss
        // even that level must not crowd the others out of the list.
        let highest_level = Rule::by_default(null.tests).level_for(most);
        null.resolve(highest_level)?;
        let lowest_thresholds = TierThresholds::new(&null, highest_level, measure.scale());

        // One more pair is listed, so that the cap can lie between it and the last one that is considered.
        let strongest = Pairs::new(measure, data.n_regulators()).best(most + 1, 0.0, &lowest_thresholds, context)?;
        Self::among_pairs(strongest, most, measure.scale(), null)
    }

    /// The threshold among the first `most` of the `strongest` pairs, which are scored by their strength on `scale`.
    pub fn among_pairs(mut strongest: Vec<Edge>, most: usize, scale: Scale, mut null: PairNull) -> Result<Self> {
        let rule = Rule::by_default(null.tests);
        let considered = &strongest[..most.min(strongest.len())];
        let level = null.resolve_level(rule, considered, scale)?;
        let admits_any = considered.iter().any(|edge| null.p_value(edge, scale) <= level);

        let tier_thresholds = TierThresholds::new(&null, level, scale);
        let null = null.finish();
        let information = null.first_tier().threshold(level);
        let density_cap = if strongest.len() >= most {
            Some(information_after(&strongest, most, scale)).filter(|&cap| cap >= information)
        } else {
            None
        };
        strongest.retain(|edge| tier_thresholds.passes(edge.ends(), edge.score));
        Ok(Self { information, tier_thresholds, strongest, density_cap, rule, null, admits_any })
    }

    /// The probability that unrelated genes like these two show at least `information`.
    pub fn p_value(&self, pair: (usize, usize), information: f64) -> f64 {
        self.null.p_value(pair, information)
    }

    /// The largest p-value that is admitted among edges with these `p_values`.
    pub fn level(&self, p_values: impl IntoIterator<Item = f64>) -> f64 {
        self.rule.level(p_values)
    }

    /// The least information whose p-value is at most `level`, for genes of the first tier.
    pub fn information_at(&self, level: f64) -> f64 {
        self.null.first_tier().threshold(level)
    }

    /// Applies the rule to the kept edges of `network`, and [records the null](Self::record_null). `information` is given an edge's
    /// row and the edge.
    pub fn hold(&self, network: Network, information: impl Fn(usize, &Edge) -> f64) -> Network {
        let mut network = self.rule.hold(network, |row, edge| self.p_value(edge.ends(), information(row, edge)));
        self.record_null(&mut network);
        network
    }

    /// Adds the null to the diagnostics, and a note if no pair is significant.
    pub fn record_null(&self, network: &mut Network) {
        network.record("null", self.null.first_tier().describe(self.information, Scale::Information));
        if !self.admits_any {
            network.notes.push(nothing_significant(&format!("at a false discovery rate of {}%", 100.0 * DEFAULT_RATE)));
        }
    }
}
