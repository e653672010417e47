//! The test of all pairs, for methods whose network is the significant pairs or a part of them.
//!
//! There are too many pairs to give each a p-value. So the test first finds the highest level that it could end at, and
//! lists only the pairs that come near it. Those get their p-values and q-values, while all pairs count as tests.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::pairs::{DrawnNull, PairNull};
use super::rule::{Rule, nothing_significant};
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Scale, Statistic};
use crate::options::{Choice, Options, SHARE};
use crate::{Context, Result};

/// At most this many significant pairs are listed, which bounds the memory.
pub(crate) const MOST_SIGNIFICANT: usize = 20_000_000;
/// A q-value depends on the weaker pairs too. So if fewer edges than this are asked for, this many pairs are tested all
/// the same, and the q-values are the same for any such number.
const LEAST_TESTED: usize = 100_000;
/// Pairs are listed up to this multiple of the highest possible level, because further draws move the p-values a
/// little.
const LEVEL_MARGIN: f64 = 2.0;
/// Pairs are listed from this share below a threshold, so that rounding loses none that lies on it.
const ROUNDING: f64 = 1e-9;
/// A p-value is quickly looked up, so a thread takes at least this many at a time.
const P_VALUES_PER_TASK: usize = 4096;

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
    /// The false discovery rate against shuffled data, or the level under another `--correction`; 1 keeps every pair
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
    /// Applies the rule again to the kept edges of `pruned`, which a method made of these pairs. An edge that is not
    /// one of them has passed some other test, and stays.
    pub fn hold(&self, pruned: Network) -> Network {
        let Some(rule) = self.rule else { return pruned };
        let Some(p_values) = self.network.numbers("p") else { return pruned };

        let kept: HashSet<(u32, u32)> = pruned.kept_edges().map(Edge::pair).collect();
        let mut p_value_of = HashMap::new();
        for (edge, &p_value) in self.network.edges.iter().zip(p_values) {
            if kept.contains(&edge.pair()) {
                p_value_of.insert(edge.pair(), p_value);
            }
        }
        rule.hold(pruned, |_, edge| p_value_of.get(&edge.pair()).copied().unwrap_or(0.0))
    }
}

/// Lists the pairs to test, strongest first. It need not list any below the strength that it is given.
type ListPairs<'a> = &'a dyn Fn(Pairs, f64) -> Result<Vec<Edge>>;

/// The scale of the measure, and the one on which scores are written: either the same, or information.
#[derive(Clone, Copy)]
struct Scales {
    measured: Scale,
    shown: Scale,
}

impl Scales {
    /// The strength of a pair that is written with `score`.
    fn strength_of(self, score: f64) -> f64 {
        if self.shown == self.measured { score } else { self.measured.strength_of(score) }
    }

    /// The network of `edges`, with their strengths turned into the scores that are written.
    fn network(self, mut edges: Vec<Edge>) -> Network {
        if self.shown != self.measured {
            for edge in &mut edges {
                edge.score = self.measured.information(edge.score);
            }
        }
        Network::of(edges)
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
        let list = |pairs: Pairs, floor: f64| match listed {
            Some(count) => pairs.strongest(count.max(LEAST_TESTED), context),
            None => pairs.best(MOST_SIGNIFICANT, floor * (1.0 - ROUNDING), &ByStrength, context),
        };
        let mut tested = self.run(data, statistic, shown, &list, context)?;
        if listed.is_none() && tested.network.edges.len() == MOST_SIGNIFICANT {
            let note = Note::new(format!("only the strongest {MOST_SIGNIFICANT} pairs were considered"));
            tested.network.notes.push(note);
        }
        Ok(tested)
    }

    /// Tests the pairs that `list` picks. All pairs count as tests, however few those are.
    pub(crate) fn run(
        &self,
        data: &Expression,
        statistic: &dyn Statistic,
        shown: Scale,
        list: ListPairs,
        context: &Context,
    ) -> Result<Tested> {
        let measure = statistic.measure(data, context)?;
        let pairs = Pairs::new(&*measure, data.n_regulators());
        let scales = Scales { measured: measure.scale(), shown };

        if let Some(threshold) = self.threshold {
            let edges = list(pairs, scales.strength_of(threshold))?;
            let network = scales.network(edges).keeping(|_, edge| edge.score >= threshold);
            return Ok(Tested { network, rule: None });
        }

        let mut null = match self.correction {
            Correction::None => PairNull::pooled(data, statistic, context)?,
            Correction::Fdr | Correction::Bonferroni => PairNull::new(data, statistic, context)?,
        };
        let rule = Rule::plain(self.alpha, null.tests);
        let highest_level = self.level_for(rule, MOST_SIGNIFICANT).min(self.alpha);
        null.resolve(highest_level)?;

        let thresholds = null.tails().map(|tail| tail.threshold(LEVEL_MARGIN * highest_level));
        let lowest_threshold = thresholds.fold(f64::MAX, f64::min);
        let edges = list(pairs, scales.measured.strength_of(lowest_threshold))?;
        if self.correction == Correction::Fdr {
            // Only this correction's level depends on the pairs, and can turn out lower than the one that was resolved.
            null.resolve_level(rule, &edges[..edges.len().min(LEAST_TESTED)], scales.measured)?;
        }
        Ok(self.judge(edges, &null.finish(), rule, scales))
    }

    /// The largest p-value that the correction admits if there are so many `discoveries`.
    fn level_for(&self, rule: Rule, discoveries: usize) -> f64 {
        match self.correction {
            Correction::Fdr => rule.level_for(discoveries),
            Correction::Bonferroni => self.alpha / rule.tests,
            Correction::None => self.alpha,
        }
    }

    /// Gives `edges` their `p`, `q` and `kept` columns.
    fn judge(&self, edges: Vec<Edge>, null: &DrawnNull, rule: Rule, scales: Scales) -> Tested {
        let p_value = |edge: &Edge| null.p_value(edge.ends(), scales.measured.information(edge.score));
        let p_values: Vec<f64> = edges.par_iter().with_min_len(P_VALUES_PER_TASK).map(p_value).collect();
        let q_values = match self.correction {
            Correction::Bonferroni => p_values.iter().map(|p| (p * rule.tests).min(1.0)).collect(),
            Correction::Fdr | Correction::None => rule.q_values(&p_values),
        };
        let compared = if self.correction == Correction::None { &p_values } else { &q_values };
        let kept: Vec<bool> = compared.iter().map(|&value| value <= self.alpha).collect();
        let discoveries = kept.iter().filter(|&&is_kept| is_kept).count();

        let mut network =
            scales.network(edges).with_numbers("p", p_values).with_numbers("q", q_values).keeping(|row, _| kept[row]);
        let threshold = null.first_tier().threshold(self.level_for(rule, discoveries.max(1)));
        network.record("null", null.first_tier().describe(threshold, scales.shown));
        if discoveries == 0 {
            network.notes.push(nothing_significant(&format!("at `--alpha {}`", self.alpha)));
        }
        Tested { network, rule: (self.correction == Correction::Fdr).then_some(rule) }
    }
}
