//! Which pairs are more than chance: tests against the pooled permutation null, with control of errors.

use serde::Serialize;

use super::null::{Build, Null};
use super::pairs::{ByStrength, Pairs};
use super::{Correlation, Correlations, PairMeasure, Scale};
use crate::data::{Edge, Expression, Network};
use crate::options::{declared_defaults, non_negative, share};
use crate::{Context, Result};

/// At most this many significant pairs are listed.
pub(crate) const MOST_SIGNIFICANT: usize = 20_000_000;
/// A list that is cut at a number of edges is tested to at least this length, so that the cut changes no q-value.
const LEAST_TESTED: usize = 100_000;
/// The false discovery rate at which defaults tell dependence from chance.
const CHANCE_RATE: f64 = 0.05;
/// Defaults consider at most this many pairs per gene when they set that level.
pub(crate) const PAIRS_PER_GENE: usize = 5;

crate::choice! {
    /// How a significance level accounts for the number of pairs.
    pub enum Correction {
        /// Benjamini and Hochberg's false discovery rate
        #[value(alias = "bh")]
        Fdr,
        /// The chance of any false edge
        Bonferroni,
        /// Each pair on its own
        None,
    }
}

/// The options of a test of all pairs.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None)]
pub struct Test {
    /// Significance level against shuffled data; 1 keeps every pair
    #[arg(long, default_value_t = 0.01, value_parser = share)]
    pub alpha: f64,
    /// How the level accounts for the number of pairs
    #[arg(long, value_enum, default_value = "fdr")]
    pub correction: Correction,
    /// Keep the pairs that score at least this, instead of testing
    #[arg(long, value_parser = non_negative)]
    pub threshold: Option<f64>,
}

declared_defaults!(Test);

/// Benjamini-Hochberg q-values of the smallest p-values of `tests` tests. `discount` discoveries are not counted.
pub(crate) fn q_values(p_values: &[f64], tests: f64, discount: f64) -> Vec<f64> {
    let mut least: f64 = 1.0;
    let mut q_values = p_values.to_vec();
    for (at, q) in q_values.iter_mut().enumerate().rev() {
        least = least.min(*q * tests / ((at + 1) as f64 - discount));
        *q = least;
    }
    q_values
}

/// The p-values of information that is sorted largest first.
fn p_values(null: &Null, information: &[f64]) -> Vec<f64> {
    let mut largest: f64 = 0.0;
    let rising = |&information: &f64| {
        largest = largest.max(null.p_value(information));
        largest
    };
    information.iter().map(rising).collect()
}

/// Draws the null until it resolves the level that holds the false discovery rate among `information` (largest
/// first) at `rate`. Returns how many values pass, and that level.
fn discoveries(null: &mut Null, information: &[f64], tests: f64, rate: f64, discount: f64) -> Result<(usize, f64)> {
    loop {
        let found = q_values(&p_values(null, information), tests, discount).partition_point(|&q| q <= rate);
        let level = rate * (found.max(1) as f64 - discount) / tests;
        if !null.refine(level)? {
            return Ok((found, level));
        }
    }
}

/// Where dependence begins to be more than chance.
pub(crate) struct Chance {
    /// How many of the given values are more than chance.
    pub found: usize,
    /// The least information that is.
    pub floor: f64,
    /// The null and that cut, for the diagnostics.
    pub description: serde_json::Value,
}

impl Chance {
    /// Holds the false discovery rate at 5% among the largest values of `tests`, which are given largest first.
    ///
    /// The first discovery counts for only a tenth. At the plain rate one table of noise in twenty would yield an edge.
    pub fn among(information: &[f64], tests: usize, mut null: Null) -> Result<Self> {
        let (found, level) = discoveries(&mut null, information, tests as f64, CHANCE_RATE, 0.9)?;
        let floor = null.critical(level);
        let floor = if found > 0 { floor.min(information[found - 1]) } else { floor };
        Ok(Self { found, floor, description: null.describe(floor, Scale::Information) })
    }

    /// The same among the strongest pairs of a measure.
    pub fn of_pairs(
        data: &Expression,
        measure: &dyn PairMeasure,
        build: Build,
        strongest: &[Edge],
        context: &Context,
    ) -> Result<Self> {
        let strongest = strongest.iter().take(PAIRS_PER_GENE * data.n_genes());
        let information: Vec<f64> = strongest.map(|edge| measure.scale().information(edge.score)).collect();
        let nanos = measure.nanos().max(0.02 * data.n_samples() as f64);
        Self::among(&information, data.n_pairs(), Null::of_pairs(data, build, nanos, data.n_pairs(), context)?)
    }

    /// The same for a measure whose strongest pairs are not yet known.
    pub fn of_measure(data: &Expression, measure: &dyn PairMeasure, build: Build, context: &Context) -> Result<Self> {
        let strongest =
            Pairs::new(measure, data.n_regulators()).strongest(PAIRS_PER_GENE * data.n_genes(), &context.whole())?;
        Self::of_pairs(data, measure, build, &strongest, context)
    }

    /// The same for correlations of one kind.
    pub fn of_correlations(
        data: &Expression,
        correlations: &dyn PairMeasure,
        kind: Correlation,
        context: &Context,
    ) -> Result<Self> {
        let build = |data: &Expression, context: &Context| -> Result<Box<dyn PairMeasure>> {
            Ok(Box::new(Correlations::new(data, kind, context)?))
        };
        Self::of_measure(data, correlations, &build, context)
    }

    /// Adds the null to the diagnostics, and says so if nothing is more than chance.
    pub fn report(&self, network: &mut Network) {
        network.record("null", &self.description);
        if self.found == 0 {
            network.notes.push(nothing_significant("at a false discovery rate of 5%"));
        }
    }
}

fn nothing_significant(level: &str) -> String {
    format!(
        "no pair of genes is more dependent than shuffled genes are, {level}. --edges M lists the best M pairs all the same"
    )
}

impl Test {
    /// The strongest pairs with their `p`, `q` and `kept` columns, scored on the `shown` scale: all that pass, or the
    /// best `listed` at least.
    pub(crate) fn all_pairs(
        &self,
        data: &Expression,
        build: Build,
        shown: Scale,
        listed: Option<usize>,
        context: &Context,
    ) -> Result<Network> {
        let find = |pairs: Pairs, floor: f64| match listed {
            Some(count) => pairs.strongest(count.max(LEAST_TESTED), context),
            None => pairs.best(MOST_SIGNIFICANT, floor * (1.0 - 1e-9), &ByStrength, context),
        };
        let mut network = self.run(data, build, shown, &find, context)?;
        if listed.is_none() && network.edges.len() == MOST_SIGNIFICANT {
            network.notes.push(format!("only the strongest {MOST_SIGNIFICANT} pairs were considered"));
        }
        Ok(network)
    }

    /// Tests the pairs that `find` lists, strongest first. It need not list any below the strength that it is given.
    pub(crate) fn run(
        &self,
        data: &Expression,
        build: Build,
        shown: Scale,
        find: &dyn Fn(Pairs, f64) -> Result<Vec<Edge>>,
        context: &Context,
    ) -> Result<Network> {
        let measure = build(data, context)?;
        let (pairs, scale) = (Pairs::new(&*measure, data.n_regulators()), measure.scale());
        let find = |floor: f64| find(pairs, floor);
        let as_network = |mut edges: Vec<Edge>| {
            if shown != scale {
                edges.iter_mut().for_each(|edge| edge.score = scale.information(edge.score));
            }
            Network::of(edges)
        };
        if let Some(threshold) = self.threshold {
            let floor = if shown == scale { threshold } else { scale.strength_of(threshold) };
            return Ok(as_network(find(floor)?).keeping(|_, edge| edge.score >= threshold));
        }

        let nanos = measure.nanos().max(0.02 * data.n_samples() as f64);
        let mut nulls = vec![Null::of_pairs(data, build, nanos, pairs.count(), context)?];
        let spread = if self.correction == Correction::None { Vec::new() } else { spread_genes(data) };
        if (2..data.n_genes() - 1).contains(&spread.len()) {
            nulls.push(Null::among(data, spread.clone(), build, nanos, pairs.count(), context)?);
        }
        // Each family of pairs is tested on its own, at its share of the level.
        let (last, tests) = (nulls.len() - 1, (pairs.count() * nulls.len()) as f64);
        let loosest = match self.correction {
            Correction::Fdr if self.alpha < 1.0 => self.alpha * (MOST_SIGNIFICANT as f64 / tests).min(1.0),
            Correction::Bonferroni => self.alpha / tests,
            _ => self.alpha,
        };
        nulls.iter_mut().try_for_each(|null| null.resolve(loosest).map(drop))?;
        let edges =
            find(scale.strength_of(nulls.iter().map(|null| null.critical(2.0 * loosest)).fold(f64::MAX, f64::min)))?;
        let is_spread = |gene: usize| spread.binary_search(&gene).is_ok();
        let family_of = |edge: &Edge| usize::from(last == 1 && is_spread(edge.ends().0) && is_spread(edge.ends().1));
        let (mut p, mut q) = (vec![1.0; edges.len()], vec![1.0; edges.len()]);
        for (family, null) in nulls.iter_mut().enumerate() {
            let rows: Vec<usize> = (0..edges.len()).filter(|&row| family_of(&edges[row]) == family).collect();
            let information: Vec<f64> = rows.iter().map(|&row| scale.information(edges[row].score)).collect();
            if self.correction == Correction::Fdr {
                discoveries(
                    null,
                    &information[..rows.partition_point(|&row| row < LEAST_TESTED)],
                    tests,
                    self.alpha,
                    0.0,
                )?;
            }
            let own = p_values(null, &information);
            let adjusted = match self.correction {
                Correction::Bonferroni => own.iter().map(|p| (p * tests).min(1.0)).collect(),
                _ => q_values(&own, tests, 0.0),
            };
            rows.into_iter().zip(own.into_iter().zip(adjusted)).for_each(|(row, values)| (p[row], q[row]) = values);
        }
        let kept: Vec<bool> = if self.correction == Correction::None { &p } else { &q }
            .iter()
            .map(|&value| value <= self.alpha)
            .collect();
        let found = kept.iter().filter(|&&kept| kept).count();
        let level = if self.correction == Correction::Fdr { self.alpha * found.max(1) as f64 / tests } else { loosest };
        let mut network = as_network(edges).with_numbers("p", p).with_numbers("q", q).keeping(|at, _| kept[at]);
        network.record("null", nulls[last].describe(nulls[last].critical(level), shown));
        if found == 0 {
            network.notes.push(nothing_significant(&format!("at --alpha {}", self.alpha)));
        }
        Ok(network)
    }
}

/// The genes whose variance is spread over more than a few samples. The others meet by chance with correlations near 1,
/// and in one null with them no pair of a real table would be significant.
fn spread_genes(data: &Expression) -> Vec<usize> {
    let most = (6.0 / data.n_samples() as f64).max(0.15);
    let is_spread = data.map_genes(|_, mut values| {
        crate::stats::standardise(&mut values);
        values.iter().map(|value| value.powi(4)).sum::<f64>() <= most
    });
    (0..data.n_genes()).filter(|&gene| is_spread[gene]).collect()
}
