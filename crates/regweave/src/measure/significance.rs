//! Which pairs are more than chance: tests against the pooled permutation null, with control of errors.

use serde::Serialize;

use super::families::Families;
use super::null::Null;
use super::pairs::{ByStrength, Pairs};
use super::{Recipe, Scale};
use crate::data::{Edge, Expression, Network};
use crate::options::{declared_defaults, non_negative, share};
use crate::{Context, Result};

/// At most this many significant pairs are listed.
pub(crate) const MOST_SIGNIFICANT: usize = 20_000_000;
/// A list that is cut at a number of edges is tested to at least this length, so that the cut changes no q-value.
const LEAST_TESTED: usize = 100_000;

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
pub(super) fn discoveries(
    null: &mut Null,
    information: &[f64],
    tests: f64,
    rate: f64,
    discount: f64,
) -> Result<(usize, f64)> {
    loop {
        let found = q_values(&p_values(null, information), tests, discount).partition_point(|&q| q <= rate);
        let level = rate * (found.max(1) as f64 - discount) / tests;
        if information.is_empty() || !null.refine(level)? {
            return Ok((found, level));
        }
    }
}

pub(super) fn nothing_significant(level: &str) -> String {
    format!(
        "no pair of genes is more dependent than shuffled genes are by this measure, {level}. With few samples, Pearson's r and --estimator gaussian see the most. --edges M lists the best M pairs all the same"
    )
}

impl Test {
    /// The strongest pairs with their `p`, `q` and `kept` columns, scored on the `shown` scale: all that pass, or the
    /// best `listed` at least.
    pub(crate) fn all_pairs(
        &self,
        data: &Expression,
        recipe: &dyn Recipe,
        shown: Scale,
        listed: Option<usize>,
        context: &Context,
    ) -> Result<Network> {
        let find = |pairs: Pairs, floor: f64| match listed {
            Some(count) => pairs.strongest(count.max(LEAST_TESTED), context),
            None => pairs.best(MOST_SIGNIFICANT, floor * (1.0 - 1e-9), &ByStrength, context),
        };
        let mut network = self.run(data, recipe, shown, &find, context)?;
        if listed.is_none() && network.edges.len() == MOST_SIGNIFICANT {
            network.notes.push(format!("only the strongest {MOST_SIGNIFICANT} pairs were considered"));
        }
        Ok(network)
    }

    /// Tests the pairs that `find` lists, strongest first. It need not list any below the strength that it is given.
    pub(crate) fn run(
        &self,
        data: &Expression,
        recipe: &dyn Recipe,
        shown: Scale,
        find: &dyn Fn(Pairs, f64) -> Result<Vec<Edge>>,
        context: &Context,
    ) -> Result<Network> {
        let measure = recipe.measure(data, context)?;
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

        let mut families = match self.correction {
            Correction::None => Families::single(data, recipe, measure.nanos(), context)?,
            _ => Families::new(data, recipe, measure.nanos(), context)?,
        };
        let tests = families.tests;
        let loosest = match self.correction {
            Correction::Fdr if self.alpha < 1.0 => self.alpha * (MOST_SIGNIFICANT as f64 / tests).min(1.0),
            Correction::Bonferroni => self.alpha / tests,
            _ => self.alpha,
        };
        let mut floor = f64::MAX;
        for null in &mut families.nulls {
            null.resolve(loosest)?;
            floor = floor.min(null.critical(2.0 * loosest));
        }
        let edges = find(scale.strength_of(floor))?;
        let (mut p, mut q) = (vec![1.0; edges.len()], vec![1.0; edges.len()]);
        for (rows, null) in families.rows(&edges).into_iter().zip(&mut families.nulls) {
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
        network.record("null", families.nulls[0].describe(families.nulls[0].critical(level), shown));
        if found == 0 {
            network.notes.push(nothing_significant(&format!("at --alpha {}", self.alpha)));
        }
        Ok(network)
    }
}
