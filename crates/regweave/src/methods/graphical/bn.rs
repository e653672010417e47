//! The score-based Bayesian network (Friedman et al. 2000), reported as its equivalence class.

use super::score::Regression;
use super::space::{SearchOptions, Space, arcs};
use crate::Result;
use crate::data::{Edge, Expression, Network};
use crate::methods::Votes;
use crate::methods::{Method, PriorUse, Task};
use crate::options::Options;

/// A Bayesian network by Gaussian BIC.
#[derive(Debug, Clone, Options)]
pub struct Bn {
    /// Options of the search.
    #[option(flatten)]
    pub search: SearchOptions,
}

impl Method for Bn {
    fn run(&self, task: &Task) -> Result<Network> {
        let (space, mut network) = (Space::new(task)?, Network::default());
        let (parents, _) = space.search(&self.search, &mut network)?;
        let (n, mut weights, mut bic) = (space.n_samples(), Vec::new(), 0.0);
        for (child, parents) in parents.iter().enumerate() {
            let fit = Regression::new(&space.correlations, child, parents);
            network.edges.extend(
                parents
                    .iter()
                    .enumerate()
                    .map(|(at, &parent)| Edge::arrow(parent, child, n * fit.loss(at)).signed(fit.coefficients[at])),
            );
            weights.extend(fit.coefficients);
            bic -= (n * fit.variance.ln() + n.ln() * parents.len() as f64) / 2.0;
        }
        network
            .edges
            .iter_mut()
            .zip(space.directions(&arcs(&parents)))
            .for_each(|(edge, directed)| edge.directed = directed);
        network.record("bic_over_empty_graph", bic);
        Ok(network.with_numbers("weight", weights).keeping(|_, _| true))
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn prior_use(&self) -> PriorUse {
        PriorUse::Constraints
    }

    /// Keeps the pairs that half of the resamples join. `confidence` is the share of those that point from source to
    /// target, with an undirected edge as a half.
    fn consolidate(&self, votes: &Votes, _: &Expression) -> Option<Network> {
        let edge = |vote: &crate::methods::Vote| {
            let ((low, high), joined) = (vote.pair, f64::from(vote.joined));
            let upward = 0.5 + (f64::from(vote.away[0]) - f64::from(vote.away[1])) / (2.0 * joined);
            let ((source, target), confidence) =
                if upward >= 0.5 { ((low, high), upward) } else { ((high, low), 1.0 - upward) };
            (
                Edge {
                    source,
                    target,
                    score: joined / votes.resamples as f64,
                    sign: vote.signs.signum() as i8,
                    directed: confidence >= 0.75,
                },
                confidence,
            )
        };
        let (edges, confidence): (Vec<Edge>, Vec<f64>) = votes.pairs.iter().map(edge).unzip();
        Some(Network::of(edges).with_numbers("confidence", confidence).keeping(|_, edge| edge.score >= 0.5))
    }
}
