//! The one rule that admits an edge: a false discovery rate that holds for any set of edges, also after pruning.
//!
//! Of N unrelated pairs, Nτ are expected to have a p-value of τ or less. Take any set of edges, however a method chose
//! or pruned them, and let k of them have such a p-value. Every unrelated one of those k is among the Nτ, so at most a
//! share of Nτ/k are expected to be unrelated. The *level* is the largest τ at which that share is within the stated
//! rate:
//!
//! ```text
//! level = rate × k / N,   for the largest k such that k edges have a p-value of at most that
//! ```
//!
//! Among all pairs this is Benjamini and Hochberg's procedure (1995). After pruning k is smaller while N stays, so the
//! level falls. That is why a method applies the rule again, to the edges that it is about to write.
//!
//! Defaults depart from the procedure in one way: they count k - 0.9 discoveries instead of k ([`DEFAULT_DISCOUNT`]).

use crate::data::{Edge, Network, Note};
use crate::stats::sorted_order;

/// The false discovery rate of the default threshold. It is the conventional one.
pub(super) const DEFAULT_RATE: f64 = 0.05;
/// Defaults subtract this from the number of discoveries. Without it, one table of pure noise in twenty would yield an
/// edge. With it, a lone edge needs a ten times smaller p-value, so one table in 200 does; a large network hardly
/// changes.
pub(super) const DEFAULT_DISCOUNT: f64 = 0.9;
/// No discount takes the count below that of a lone discovery under the defaults, so the level stays above 0.
const LEAST_COUNTED: f64 = 1.0 - DEFAULT_DISCOUNT;

/// The rule that admits an edge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rule {
    /// The false discovery rate. At 1 every edge is admitted.
    pub rate: f64,
    /// How many tests could have given a discovery: N.
    pub tests: f64,
    /// What is subtracted from the number of discoveries.
    pub discount: f64,
}

impl Rule {
    /// Benjamini and Hochberg's rule.
    pub fn plain(rate: f64, tests: f64) -> Self {
        Self { rate, tests, discount: 0.0 }
    }

    /// The rule of the default threshold.
    pub(super) fn by_default(tests: f64) -> Self {
        Self { rate: DEFAULT_RATE, tests, discount: DEFAULT_DISCOUNT }
    }

    /// The number of discoveries after the discount: k.
    pub(super) fn counted(&self, discoveries: f64) -> f64 {
        (discoveries - self.discount).max(LEAST_COUNTED)
    }

    /// The largest p-value that is admitted if there are so many `discoveries`.
    pub fn level_for(&self, discoveries: usize) -> f64 {
        if self.rate >= 1.0 { 1.0 } else { self.rate * self.counted(discoveries as f64) / self.tests }
    }

    /// The largest p-value that is admitted among edges with these `p_values`. If none is admitted, it is the p-value
    /// that a lone edge would need.
    pub fn level(&self, p_values: impl IntoIterator<Item = f64>) -> f64 {
        let mut sorted: Vec<f64> = p_values.into_iter().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let discoveries = (1..=sorted.len()).rfind(|&count| sorted[count - 1] <= self.level_for(count));
        self.level_for(discoveries.unwrap_or(1))
    }

    /// Per edge, the least rate that would admit it among edges with these `p_values`.
    pub fn q_values(&self, p_values: &[f64]) -> Vec<f64> {
        // A rate that admits an edge admits all with smaller p-values, so the least rate is carried from the largest
        // down.
        let mut q_values = vec![1.0; p_values.len()];
        let mut least: f64 = 1.0;
        for (rank, edge) in sorted_order(p_values).into_iter().enumerate().rev() {
            least = least.min(p_values[edge] * self.tests / self.counted((rank + 1) as f64));
            q_values[edge] = least;
        }
        q_values
    }

    /// Applies the rule to the kept edges of `network`: those that it does not admit are no longer kept.
    /// `p_value` is given an edge's row and the edge.
    pub fn hold(&self, network: Network, p_value: impl Fn(usize, &Edge) -> f64) -> Network {
        let kept = network.kept();
        let mut p_values = vec![None; network.edges.len()];
        for (row, edge) in network.edges.iter().enumerate() {
            if kept.is_none_or(|kept| kept[row]) {
                p_values[row] = Some(p_value(row, edge));
            }
        }
        let level = self.level(p_values.iter().flatten().copied());
        network.keeping(|row, _| p_values[row].is_some_and(|p| p <= level))
    }
}

/// The note for a network in which the rule admits nothing. `at_rate` names the rate, as in "at `--alpha 0.01`".
pub(super) fn nothing_significant(at_rate: &str) -> Note {
    Note::no_edges(format!(
        "no pair of genes is more dependent than shuffled genes are by this measure, {at_rate}. With few samples, Pearson's r and `--estimator gaussian` see the most. `--edges M` lists the best M pairs all the same"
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
