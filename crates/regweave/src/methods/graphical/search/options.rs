//! The options that `bn`, `sem` and `dbn` share, and the penalty per edge that follows from them.

use crate::Result;
use crate::data::Network;
use crate::options::{Choice, Options};
use crate::significance::DefaultThreshold;

/// The sparse penalty lies this much log-likelihood below the null's threshold, so that an edge that just reaches the
/// threshold still has a gain after rounding.
const THRESHOLD_SLACK: f64 = 1e-3;

/// What an edge must earn in log-likelihood.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Penalty {
    /// BIC plus the logarithm of the number of regulators, and more than shuffled data give
    Sparse,
    /// Half the logarithm of the number of samples
    Bic,
    /// 1
    Aic,
}

/// The options of a search over structures.
#[derive(Debug, Clone, Options)]
pub struct SearchOptions {
    /// What an edge must earn
    #[option(default = Penalty::Sparse, alias = "criterion")]
    pub penalty: Penalty,
    /// The most parents of a gene
    #[option(default = 5, range = 1..=1_000_000)]
    pub max_parents: usize,
    /// How many candidate parents each gene has in a round
    #[option(default = 15, range = 1..=1_000_000)]
    pub candidates: usize,
    /// How many graphs the tabu search remembers; 0 for hill climbing
    #[option(default = 10, range = 0..=10_000)]
    pub tabu: usize,
}

/// What an edge must earn in one set of data.
pub(crate) struct EdgeCost {
    /// In log-likelihood.
    pub penalty: f64,
    /// The null of shuffled data, if it has a part in the penalty.
    pub null: Option<DefaultThreshold>,
}

impl SearchOptions {
    /// Works out the penalty per edge, and records it. `draw_null` is called only if the penalty needs the null.
    pub(crate) fn edge_cost(
        &self,
        n_samples: f64,
        n_sources: usize,
        draw_null: impl FnOnce() -> Result<DefaultThreshold>,
        network: &mut Network,
    ) -> Result<EdgeCost> {
        let bic = n_samples.ln() / 2.0;
        let cost = match self.penalty {
            Penalty::Aic => EdgeCost { penalty: 1.0, null: None },
            Penalty::Bic => EdgeCost { penalty: bic, null: None },
            Penalty::Sparse => {
                let null = draw_null()?;
                // BIC ignores that a parent is the best of many sources. The logarithm is the cost of naming it.
                let sparse = bic + (n_sources as f64).ln();
                // The null's threshold is an information, which is a log-likelihood per sample.
                let threshold = n_samples * null.information - THRESHOLD_SLACK;
                EdgeCost { penalty: sparse.max(threshold), null: Some(null) }
            }
        };
        network.record("penalty_per_edge", cost.penalty);
        Ok(cost)
    }
}
