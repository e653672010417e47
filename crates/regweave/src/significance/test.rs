//! The test of all pairs, for methods whose network is the significant pairs or a part of them.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::tiers::PairNull;
use super::{Rule, nothing_significant};
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Scale, Statistic};
use crate::options::{Choice, Options, SHARE};
use crate::{Context, Result};

/// At most this many significant pairs are listed.
pub(crate) const MOST_SIGNIFICANT: usize = 20_000_000;
/// A list that is cut at a number of edges is tested to at least this length, so that the cut changes no q-value.
const LEAST_TESTED: usize = 100_000;

/// How a significance level accounts for the number of pairs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Correction {
    /// Benjamini and Hochberg's false discovery rate
    #[choice(alias = "bh")]
    Fdr,
    /// The chance of any false edge
    Bonferroni,
    /// Each pair on its own
    None,
}

/// The options of a test of all pairs.
#[derive(Debug, Clone, Options)]
pub struct Test {
    /// Significance level against shuffled data; 1 keeps every pair
    #[option(default = 0.01, range = SHARE)]
    pub alpha: f64,
    /// How the level accounts for the number of pairs
    #[option(default = Correction::Fdr)]
    pub correction: Correction,
    /// Keep the pairs that score at least this, instead of testing
    #[option(range = 0.0..)]
    pub threshold: Option<f64>,
}

/// Pairs that were tested.
pub(crate) struct Tested {
    /// The pairs, strongest first, with `kept` and, unless a threshold replaced the test, `p` and `q`.
    pub network: Network,
    /// The rule that admitted them, if it holds a false discovery rate.
    pub rule: Option<Rule>,
}

impl Tested {
    /// Holds the rate again among the kept edges of `pruned`, which a method made of these pairs. An edge that is not one
    /// of them has passed some other test, and stays.
    pub fn hold(&self, pruned: Network) -> Network {
        let (Some(rule), Some(p_values)) = (self.rule, self.network.numbers("p")) else { return pruned };
        let left: HashSet<(u32, u32)> = pruned.kept_edges().map(Edge::pair).collect();
        let tested = self.network.edges.iter().map(Edge::pair).zip(p_values.iter().copied());
        let p_values: HashMap<(u32, u32), f64> = tested.filter(|(pair, _)| left.contains(pair)).collect();
        rule.hold(pruned, |_, edge| p_values.get(&edge.pair()).copied().unwrap_or(0.0))
    }
}

impl Test {
    /// The strongest pairs with their `p`, `q` and `kept` columns, scored on the `shown` scale: all that pass, or the
    /// best `listed` at least.
    pub(crate) fn all_pairs(
        &self,
        data: &Expression,
        statistic: &dyn Statistic,
        shown: Scale,
        listed: Option<usize>,
        context: &Context,
    ) -> Result<Tested> {
        let find = |pairs: Pairs, floor: f64| match listed {
            Some(count) => pairs.strongest(count.max(LEAST_TESTED), context),
            None => pairs.best(MOST_SIGNIFICANT, floor * (1.0 - 1e-9), &ByStrength, context),
        };
        let mut tested = self.run(data, statistic, shown, &find, context)?;
        if listed.is_none() && tested.network.edges.len() == MOST_SIGNIFICANT {
            tested
                .network
                .notes
                .push(Note::new(format!("only the strongest {MOST_SIGNIFICANT} pairs were considered")));
        }
        Ok(tested)
    }

    /// Tests the pairs that `find` lists, strongest first. It need not list any below the strength that it is given.
    pub(crate) fn run(
        &self,
        data: &Expression,
        statistic: &dyn Statistic,
        shown: Scale,
        find: &dyn Fn(Pairs, f64) -> Result<Vec<Edge>>,
        context: &Context,
    ) -> Result<Tested> {
        let measure = statistic.measure(data, context)?;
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
            let network = as_network(find(floor)?).keeping(|_, edge| edge.score >= threshold);
            return Ok(Tested { network, rule: None });
        }

        let mut null = match self.correction {
            Correction::None => PairNull::pooled(data, statistic, context)?,
            _ => PairNull::new(data, statistic, context)?,
        };
        let rule = Rule::plain(self.alpha, null.tests);
        let loosest = match self.correction {
            Correction::Fdr => rule.level_for(MOST_SIGNIFICANT).min(self.alpha),
            Correction::Bonferroni => self.alpha / rule.tests,
            Correction::None => self.alpha,
        };
        null.resolve(loosest)?;
        // Further draws move the p-values a little, so pairs are listed to twice the loosest level.
        let floor = null.tails().map(|tail| tail.critical(2.0 * loosest)).fold(f64::MAX, f64::min);
        let edges = find(scale.strength_of(floor))?;
        if self.correction == Correction::Fdr {
            null.level(rule, &edges[..edges.len().min(LEAST_TESTED)], scale)?;
        }
        let (tiers, tails) = null.into_tails();
        let p_value = |edge: &Edge| tails[tiers.of_pair(edge.ends())].p_value(scale.information(edge.score));
        let p: Vec<f64> = edges.par_iter().with_min_len(4096).map(p_value).collect();
        let q = match self.correction {
            Correction::Bonferroni => p.iter().map(|p| (p * rule.tests).min(1.0)).collect(),
            _ => rule.q_values(&p),
        };
        let decisive = if self.correction == Correction::None { &p } else { &q };
        let kept: Vec<bool> = decisive.iter().map(|&value| value <= self.alpha).collect();
        let found = kept.iter().filter(|&&kept| kept).count();
        let rule = Some(rule).filter(|_| self.correction == Correction::Fdr);
        let level = rule.map_or(loosest, |rule| rule.level_for(found.max(1)));
        let mut network = as_network(edges).with_numbers("p", p).with_numbers("q", q).keeping(|at, _| kept[at]);
        network.record("null", tails[0].describe(tails[0].critical(level), shown));
        if found == 0 {
            network.notes.push(nothing_significant(&format!("at `--alpha {}`", self.alpha)));
        }
        Ok(Tested { network, rule })
    }
}
