//! The chance level: how methods without a test of their own keep noise out by default.

use super::families::{Families, Tiers};
use super::pairs::{Pairs, Scorer};
use super::significance::{discoveries, nothing_significant};
use super::{PairMeasure, Recipe, Scale};
use crate::data::{Edge, Expression, Network};
use crate::{Context, Result};

/// The false discovery rate at which defaults tell dependence from chance.
pub(crate) const RATE: f64 = 0.05;
/// The first discovery counts for this much less. At the plain rate one table of noise in twenty would yield an edge.
const DISCOUNT: f64 = 0.9;
/// Defaults consider at most this many pairs per gene when they set that level.
pub(crate) const PAIRS_PER_GENE: usize = 5;

/// The information that exactly the first `count` of `ranked` reach, ties aside. It lies midway to the next pair, so that
/// rounding cannot move a pair across it.
pub(crate) fn information_after(ranked: &[Edge], count: usize, scale: Scale) -> f64 {
    let last = scale.information(ranked[count - 1].score);
    (last + ranked.get(count).map_or(last * (1.0 - 1e-6), |next| scale.information(next.score))) / 2.0
}

/// Keeps out the pairs of uneven genes that do not reach their family's own, higher floor.
#[derive(Clone)]
pub(crate) struct Bar {
    tiers: Tiers,
    /// Per family, the least strength; 0 for the first.
    floors: Vec<f64>,
}

impl Bar {
    fn new(tiers: &Tiers, scale: Scale, floors: &[f64]) -> Self {
        let higher = floors[1..].iter().map(|&floor| scale.strength_of(floor) - 1e-12);
        Self { tiers: tiers.clone(), floors: std::iter::once(0.0).chain(higher).collect() }
    }

    /// Whether a pair with this value of the measure is let through.
    pub fn passes(&self, (a, b): (usize, usize), value: f64) -> bool {
        value.abs() >= self.floors[self.tiers.family(a, b)]
    }
}

impl Scorer for Bar {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64 {
        if self.passes((a, b), strength) { strength } else { -1.0 }
    }

    fn least_strength(&self, _: usize, score: f64) -> f64 {
        score
    }
}

/// Where dependence begins to be more than chance. A pair must reach the `floor` and pass the `bar`.
pub(crate) struct Chance {
    /// The least information that is more than chance.
    pub floor: f64,
    pub bar: Bar,
    /// The pairs that were considered, strongest first, less those that the bar keeps out.
    pub strongest: Vec<Edge>,
    /// If more pairs reach the floor than were considered: the information that only those reach.
    pub cap: Option<f64>,
    /// For some numbers of discoveries, the floor if there were only so many.
    stricter: Vec<(usize, f64)>,
    found: usize,
    /// The null and the floor, for the diagnostics.
    description: serde_json::Value,
}

impl Chance {
    /// Holds the false discovery rate among the `strongest` pairs, which are scored by their strength on `scale`.
    pub fn among(mut strongest: Vec<Edge>, most: usize, scale: Scale, mut families: Families) -> Result<Self> {
        let (mut floors, mut found) = (Vec::new(), 0);
        let considered = &strongest[..most.min(strongest.len())];
        for (rows, null) in families.rows(considered).into_iter().zip(&mut families.nulls) {
            let information: Vec<f64> = rows.iter().map(|&row| scale.information(considered[row].score)).collect();
            let (count, level) = discoveries(null, &information, families.tests, RATE, DISCOUNT)?;
            let weakest = information[..count].last().copied().unwrap_or(f64::INFINITY);
            let past_the_next = information.get(count).map_or(0.0, |next| next * (1.0 + 1e-9));
            let floor = null.critical(level).max(past_the_next).min(weakest);
            floors.push(floor.max(floors.last().copied().unwrap_or(0.0)));
            found += count;
        }
        let (floor, bar) = (floors[0], Bar::new(&families.tiers, scale, &floors));
        let cap =
            (strongest.len() >= most).then(|| information_after(&strongest, most, scale)).filter(|&cap| cap >= floor);
        strongest.retain(|edge| bar.passes(edge.ends(), edge.score));
        let description = families.nulls[0].describe(floor, Scale::Information);
        let counts = std::iter::successors(Some(1), |count| Some(count + 1 + count / 16));
        let floor_of = |count| families.nulls[0].critical(RATE * (count as f64 - DISCOUNT) / families.tests);
        let stricter = counts.take_while(|&count| count <= found).map(|count| (count, floor_of(count))).collect();
        Ok(Self { floor, bar, strongest, cap, stricter, found, description })
    }

    /// The floor that holds the rate among the pairs that a method leaves, given their information. Pruning removes
    /// related pairs and spares chance ones, which could otherwise be most of what is left.
    pub fn floor_among(&self, mut left: Vec<f64>) -> f64 {
        left.sort_unstable_by(|a, b| b.total_cmp(a));
        let holds = |&&(count, floor): &&(usize, f64)| left.get(count - 1).is_some_and(|&last| last >= floor - 1e-12);
        self.stricter.iter().rfind(holds).map_or(f64::INFINITY, |&(_, floor)| floor - 1e-12)
    }

    /// As [`among`](Self::among), for the strongest pairs of a measure. A run in shards can be split here.
    pub fn new(data: &Expression, measure: &dyn PairMeasure, recipe: &dyn Recipe, context: &Context) -> Result<Self> {
        let (mut families, most) =
            (Families::new(data, recipe, measure.nanos(), context)?, PAIRS_PER_GENE * data.n_genes());
        // Pairs of uneven genes that could pass under no outcome must not crowd the others out of the list.
        let (loosest, mut floors) = (RATE * most as f64 / families.tests, vec![0.0]);
        for null in &mut families.nulls[1..] {
            floors.push(null.resolve(loosest)?);
        }
        let bar = Bar::new(&families.tiers, measure.scale(), &floors);
        let strongest = Pairs::new(measure, data.n_regulators()).best(most + 1, 0.0, &bar, context)?;
        Self::among(strongest, most, measure.scale(), families)
    }

    /// Adds the null to the diagnostics, and says so if nothing is more than chance.
    pub fn report(&self, network: &mut Network) {
        network.record("null", &self.description);
        if self.found == 0 {
            network.notes.push(nothing_significant("at a false discovery rate of 5%"));
        }
    }
}
