//! Which edges are more than chance: the null, and the one rule that admits an edge.
//!
//! **The null** is the statistic at hand among genes that were each randomised on their own ([`shuffle`]), so that they
//! are unrelated but keep what the samples do to every gene: units, series, spreads, depth and covariates. Its draws are
//! pooled over genes ([`null`]), within tiers of kurtosis ([`tiers`]). A pair's p-value is the share of draws that reach
//! its statistic.
//!
//! **The rule.** Of N unrelated pairs, Nτ are expected to have a p-value of τ or less. Take any set of edges, however a
//! method chose or pruned them, and let k of them have such a p-value. Every unrelated one of those k is among the Nτ,
//! so at most a share of Nτ/k are expected to be unrelated. [`Rule::level`] is the largest τ at which that share is
//! within the stated rate, and an edge is admitted if its p-value is at most that level. Among all pairs this is Benjamini
//! and Hochberg's procedure (1995). After pruning k is smaller while N stays, so the level falls; that is why a method
//! applies the rule again, to the edges that it is about to write.
//!
//! Three front ends use the rule: [`Test`] for methods whose result is a test of all pairs, [`Chance`] for methods with
//! a criterion of their own, and [`Evidence`] for the consensus, which has several tests of each edge.
//! One of those, of a perturbation's effect, has a null of its own ([`moves`]).

mod chance;
mod evidence;
mod moves;
mod null;
mod shuffle;
mod test;
mod tiers;
mod triplets;

pub(crate) use chance::{Chance, PAIRS_PER_GENE, information_after};
pub(crate) use evidence::{Evidence, Verdicts};
pub(crate) use moves::MoveNoise;
pub use test::{Correction, Test};
pub(crate) use test::{MOST_SIGNIFICANT, Tested};
pub(crate) use tiers::PairNull;
pub(crate) use triplets::shuffled_conditional_threshold;

use crate::data::{Edge, Network};

/// The false discovery rate at which defaults tell dependence from chance.
const DEFAULT_RATE: f64 = 0.05;
/// At the plain rate one table of noise in twenty would yield an edge. So that it is one in 200, defaults count the first
/// discovery for a tenth.
const DEFAULT_DISCOUNT: f64 = 0.9;

/// The rule that admits an edge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rule {
    /// The false discovery rate.
    pub rate: f64,
    /// How many tests could have given a discovery: N.
    pub tests: f64,
    /// So many discoveries are not counted.
    pub discount: f64,
}

impl Rule {
    /// Benjamini and Hochberg's rule.
    pub fn plain(rate: f64, tests: f64) -> Self {
        Self { rate, tests, discount: 0.0 }
    }

    /// The rule of defaults.
    fn by_default(tests: f64) -> Self {
        Self { rate: DEFAULT_RATE, tests, discount: DEFAULT_DISCOUNT }
    }

    /// What so many discoveries count for. A lone one always counts for a tenth at least.
    fn counted(&self, discoveries: f64) -> f64 {
        (discoveries - self.discount).max(1.0 - DEFAULT_DISCOUNT)
    }

    /// The largest p-value that is admitted if there are `discoveries`.
    pub fn level_for(&self, discoveries: usize) -> f64 {
        if self.rate >= 1.0 { 1.0 } else { self.rate * self.counted(discoveries as f64) / self.tests }
    }

    /// The largest p-value that is admitted among edges with these. If none is, it is the one that a lone edge would need.
    pub fn level(&self, p_values: impl IntoIterator<Item = f64>) -> f64 {
        let mut sorted: Vec<f64> = p_values.into_iter().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let discoveries = (1..=sorted.len()).rfind(|&count| sorted[count - 1] <= self.level_for(count));
        self.level_for(discoveries.unwrap_or(1))
    }

    /// Per edge, the least rate that would admit it among edges with these p-values.
    pub fn q_values(&self, p_values: &[f64]) -> Vec<f64> {
        let mut q_values = vec![1.0; p_values.len()];
        let mut least: f64 = 1.0;
        for (rank, edge) in crate::stats::sorted_order(p_values).into_iter().enumerate().rev() {
            least = least.min(p_values[edge] * self.tests / self.counted((rank + 1) as f64));
            q_values[edge] = least;
        }
        q_values
    }

    /// Holds the rate among the kept edges of `network`: those that the rule does not admit are no longer kept.
    /// `p_value` is given an edge and its row.
    pub fn hold(&self, network: Network, p_value: impl Fn(usize, &Edge) -> f64) -> Network {
        let is_kept = |row: usize| network.kept().is_none_or(|kept| kept[row]);
        let p_values: Vec<Option<f64>> =
            network.edges.iter().enumerate().map(|(row, edge)| is_kept(row).then(|| p_value(row, edge))).collect();
        let level = self.level(p_values.iter().flatten().copied());
        network.keeping(|row, _| p_values[row].is_some_and(|p| p <= level))
    }
}

fn nothing_significant(level: &str) -> crate::data::Note {
    crate::data::Note::no_edges(format!(
        "no pair of genes is more dependent than shuffled genes are by this measure, {level}. With few samples, Pearson's r and `--estimator gaussian` see the most. `--edges M` lists the best M pairs all the same"
    ))
}

#[cfg(test)]
mod tests {
    use super::Rule;

    /// The worked example of Benjamini and Hochberg (1995), in which four of fifteen hypotheses are rejected.
    const EXAMPLE: [f64; 15] = [
        0.0001, 0.0004, 0.0019, 0.0095, 0.0201, 0.0278, 0.0298, 0.0344, 0.0459, 0.3240, 0.4262, 0.5719, 0.6528, 0.7590,
        1.0,
    ];

    #[test]
    fn the_plain_rule_is_benjamini_and_hochbergs() {
        let rule = Rule::plain(0.05, 15.0);
        let level = rule.level(EXAMPLE.into_iter().rev());
        assert_eq!(EXAMPLE.iter().filter(|&&p| p <= level).count(), 4);
        let q_values = rule.q_values(&EXAMPLE);
        assert!(EXAMPLE.iter().zip(&q_values).all(|(&p, &q)| (p <= level) == (q <= 0.05)));
        assert!((q_values[3] - 0.0095 * 15.0 / 4.0).abs() < 1e-12);
    }

    #[test]
    fn pruning_lowers_the_level() {
        assert!(Rule::plain(0.05, 15.0).level(EXAMPLE[3..].iter().copied()) < EXAMPLE[3]);
    }
}
