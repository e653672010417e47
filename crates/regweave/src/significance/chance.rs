//! The chance level: how methods without a test of their own keep noise out by default.
//!
//! A method starts from the pairs that reach the level, applies its own criterion, and then has [`Chance::hold`] apply the
//! rule again to what is left.

use super::null::Tail;
use super::tiers::{PairNull, Tiers};
use super::{DEFAULT_RATE, Rule, nothing_significant};
use crate::data::{Edge, Expression, Network};
use crate::measure::pairs::{Pairs, Scorer};
use crate::measure::{PairMeasure, Scale, Statistic};
use crate::{Context, Result};

/// Defaults consider at most this many pairs per gene when they set the level. Regulatory networks have fewer.
pub(crate) const PAIRS_PER_GENE: usize = 5;

/// The information that exactly the first `count` of `ranked` reach, ties aside. It lies midway to the next pair, so that
/// rounding cannot move a pair across it.
pub(crate) fn information_after(ranked: &[Edge], count: usize, scale: Scale) -> f64 {
    let last = scale.information(ranked[count - 1].score);
    (last + ranked.get(count).map_or(last * (1.0 - 1e-6), |next| scale.information(next.score))) / 2.0
}

/// Keeps out the pairs of heavy-tailed genes that do not reach their own tier's level. Pairs of the first tier all pass,
/// because a method may join them for what they show given other genes.
#[derive(Clone)]
pub(crate) struct TierFloors {
    tiers: Tiers,
    /// Per tier, the least strength.
    floors: Vec<f64>,
}

impl TierFloors {
    fn new(null: &PairNull, level: f64, scale: Scale) -> Self {
        let higher = null.tails().skip(1).map(|tail| scale.strength_of(tail.critical(level)));
        Self { tiers: null.tiers.clone(), floors: std::iter::once(0.0).chain(higher).collect() }
    }

    /// Whether a pair with this value of the measure is let through.
    pub fn passes(&self, pair: (usize, usize), value: f64) -> bool {
        value.abs() >= self.floors[self.tiers.of_pair(pair)]
    }
}

impl Scorer for TierFloors {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64 {
        if self.passes((a, b), strength) { strength } else { -1.0 }
    }

    fn least_strength(&self, _: usize, score: f64) -> f64 {
        score
    }
}

/// Where dependence begins to be more than chance. A pair must reach the `floor` and pass the `tier_floors`.
pub(crate) struct Chance {
    /// The least information that is more than chance.
    pub floor: f64,
    pub tier_floors: TierFloors,
    /// The pairs that were considered, strongest first, less those that their tier's floor keeps out.
    pub strongest: Vec<Edge>,
    /// If more pairs reach the floor than were considered: the information that only those reach.
    pub cap: Option<f64>,
    rule: Rule,
    tails: Vec<Tail>,
    admits_any: bool,
}

impl Chance {
    /// The level among the first `most` of the `strongest` pairs, which are scored by their strength on `scale`.
    pub fn among(mut strongest: Vec<Edge>, most: usize, scale: Scale, mut null: PairNull) -> Result<Self> {
        let rule = Rule::by_default(null.tests);
        let considered = &strongest[..most.min(strongest.len())];
        let level = null.level(rule, considered, scale)?;
        let admits_any = considered.iter().any(|edge| null.p_value(edge, scale) <= level);
        let tier_floors = TierFloors::new(&null, level, scale);
        let (_, tails) = null.into_tails();
        let floor = tails[0].critical(level);
        let cap =
            (strongest.len() >= most).then(|| information_after(&strongest, most, scale)).filter(|&cap| cap >= floor);
        strongest.retain(|edge| tier_floors.passes(edge.ends(), edge.score));
        Ok(Self { floor, tier_floors, strongest, cap, rule, tails, admits_any })
    }

    /// As [`among`](Self::among), for the strongest pairs of a measure. A run in shards can be split here.
    pub fn new(
        data: &Expression,
        measure: &dyn PairMeasure,
        statistic: &dyn Statistic,
        context: &Context,
    ) -> Result<Self> {
        let mut null = PairNull::new(data, statistic, context)?;
        let most = PAIRS_PER_GENE * data.n_genes();
        // Pairs of heavy-tailed genes that could pass under no outcome must not crowd the others out of the list.
        let loosest = Rule::by_default(null.tests).level_for(most);
        null.resolve(loosest)?;
        let hopeful = TierFloors::new(&null, loosest, measure.scale());
        let strongest = Pairs::new(measure, data.n_regulators()).best(most + 1, 0.0, &hopeful, context)?;
        Self::among(strongest, most, measure.scale(), null)
    }

    /// The chance that unrelated genes like these two show so much `information`.
    pub fn p_value(&self, pair: (usize, usize), information: f64) -> f64 {
        self.tails[self.tier_floors.tiers.of_pair(pair)].p_value(information)
    }

    /// The largest p-value that is admitted among edges with these.
    pub fn level(&self, p_values: impl IntoIterator<Item = f64>) -> f64 {
        self.rule.level(p_values)
    }

    /// The least information that has a p-value of `level`, for genes of the first tier.
    pub fn floor_at(&self, level: f64) -> f64 {
        self.tails[0].critical(level)
    }

    /// Holds the rate among the kept edges of `network`, given the `information` of each edge in its row, and reports.
    pub fn hold(&self, network: Network, information: impl Fn(usize, &Edge) -> f64) -> Network {
        let mut network = self.rule.hold(network, |row, edge| self.p_value(edge.ends(), information(row, edge)));
        self.report(&mut network);
        network
    }

    /// Adds the null to the diagnostics, and says so if nothing is more than chance.
    pub fn report(&self, network: &mut Network) {
        network.record("null", self.tails[0].describe(self.floor, Scale::Information));
        if !self.admits_any {
            network.notes.push(nothing_significant(&format!("at a false discovery rate of {}%", 100.0 * DEFAULT_RATE)));
        }
    }
}
