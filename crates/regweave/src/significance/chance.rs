//! The default threshold, by which methods without a test of their own keep noise out. The manual calls it the chance
//! level.
//!
//! A method uses it in three steps:
//!
//! 1. [`Chance::new`] applies the default rule to the strongest pairs, and turns the level into a threshold for each
//!    tier.
//! 2. The method starts from the pairs that reach their threshold, and prunes them by its own criterion.
//! 3. [`Chance::hold`] applies the rule again, to the edges that are left.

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
pub(crate) struct TierFloors {
    tiers: Tiers,
    /// Per tier, the least strength.
    floors: Vec<f64>,
}

impl TierFloors {
    fn new(null: &PairNull, level: f64, scale: Scale) -> Self {
        let mut floors = vec![0.0];
        for tail in null.tails().skip(1) {
            floors.push(scale.strength_of(tail.threshold(level)));
        }
        Self { tiers: null.tiers.clone(), floors }
    }

    /// Whether a pair with this value of the measure is let through.
    pub fn passes(&self, pair: (usize, usize), value: f64) -> bool {
        value.abs() >= self.floors[self.tiers.of_pair(pair)]
    }
}

/// Scores a pair by its strength if it passes, and below any strength if it does not.
impl Scorer for TierFloors {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64 {
        if self.passes((a, b), strength) { strength } else { -1.0 }
    }

    fn least_strength(&self, _: usize, score: f64) -> f64 {
        score
    }
}

/// The default threshold. To be significant, a pair must reach the `floor` and pass the `tier_floors`.
pub(crate) struct Chance {
    /// The threshold of the first tier, as information.
    pub floor: f64,
    /// The thresholds of the higher tiers.
    pub tier_floors: TierFloors,
    /// The pairs that were considered, strongest first, less those that their tier's floor keeps out.
    pub strongest: Vec<Edge>,
    /// If every pair that was considered reaches the floor: the higher information that only those reach.
    pub cap: Option<f64>,
    rule: Rule,
    null: DrawnNull,
    admits_any: bool,
}

impl Chance {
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
        let lowest_floors = TierFloors::new(&null, highest_level, measure.scale());

        // One more pair is listed, so that the cap can lie between it and the last one that is considered.
        let strongest = Pairs::new(measure, data.n_regulators()).best(most + 1, 0.0, &lowest_floors, context)?;
        Self::among(strongest, most, measure.scale(), null)
    }

    /// The threshold among the first `most` of the `strongest` pairs, which are scored by their strength on `scale`.
    pub fn among(mut strongest: Vec<Edge>, most: usize, scale: Scale, mut null: PairNull) -> Result<Self> {
        let rule = Rule::by_default(null.tests);
        let considered = &strongest[..most.min(strongest.len())];
        let level = null.resolve_level(rule, considered, scale)?;
        let admits_any = considered.iter().any(|edge| null.p_value(edge, scale) <= level);

        let tier_floors = TierFloors::new(&null, level, scale);
        let null = null.finish();
        let floor = null.first_tier().threshold(level);
        let cap = if strongest.len() >= most {
            Some(information_after(&strongest, most, scale)).filter(|&cap| cap >= floor)
        } else {
            None
        };
        strongest.retain(|edge| tier_floors.passes(edge.ends(), edge.score));
        Ok(Self { floor, tier_floors, strongest, cap, rule, null, admits_any })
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
    pub fn floor_at(&self, level: f64) -> f64 {
        self.null.first_tier().threshold(level)
    }

    /// Applies the rule to the kept edges of `network`, and [reports](Self::report). `information` is given an edge's
    /// row and the edge.
    pub fn hold(&self, network: Network, information: impl Fn(usize, &Edge) -> f64) -> Network {
        let mut network = self.rule.hold(network, |row, edge| self.p_value(edge.ends(), information(row, edge)));
        self.report(&mut network);
        network
    }

    /// Adds the null to the diagnostics, and a note if no pair is significant.
    pub fn report(&self, network: &mut Network) {
        network.record("null", self.null.first_tier().describe(self.floor, Scale::Information));
        if !self.admits_any {
            network.notes.push(nothing_significant(&format!("at a false discovery rate of {}%", 100.0 * DEFAULT_RATE)));
        }
    }
}
