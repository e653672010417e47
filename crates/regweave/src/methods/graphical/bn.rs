//! The score-based Bayesian network (Friedman et al. 2000), reported as its equivalence class.
//!
//! Each gene is a linear function of its parents plus Gaussian noise, and a tabu search looks for the acyclic graph with
//! the best penalised likelihood. Graphs that fit all data equally well differ in some arrows, so those edges are
//! written undirected. Time and memory grow as regulators x genes.
//!
//! The default penalty is our own, and stricter than BIC, which admits many edges if genes outnumber samples.

use super::score::Regression;
use super::search::SearchOptions;
use super::space::Space;
use crate::Result;
use crate::data::{Edge, Expression, Network};
use crate::methods::{Method, PriorUse, Task, Vote, Votes};
use crate::options::Options;

/// A pair is kept if at least this share of the resamples join it: no fewer are for it than against it.
const LEAST_SUPPORT: f64 = 0.5;
/// An edge is directed from this confidence on. It lies midway between no preference, 0.5, and full agreement.
const LEAST_CONFIDENCE: f64 = 0.75;

/// A Bayesian network by Gaussian BIC.
#[derive(Debug, Clone, Options)]
pub struct Bn {
    /// Options of the search.
    #[option(flatten)]
    pub search: SearchOptions,
}

/// Of the resamples that join a pair, the share that point from its lower gene to its higher. An undirected edge counts
/// as a half.
fn upward_share(vote: &Vote) -> f64 {
    let [upward, downward] = vote.away.map(f64::from);
    0.5 + (upward - downward) / (2.0 * f64::from(vote.joined))
}

impl Method for Bn {
    fn run(&self, task: &Task) -> Result<Network> {
        let space = Space::new(task)?;
        let mut network = Network::default();
        let found = space.search(&self.search, &mut network)?;

        let n_samples = space.n_samples();
        let mut weights = Vec::new();
        let mut bic = 0.0;
        for (child, parents) in found.parents.iter().enumerate() {
            let fit = Regression::new(&space.correlations, child, parents);
            for (at, (&parent, &weight)) in parents.iter().zip(&fit.coefficients).enumerate() {
                network.edges.push(Edge::arrow(parent, child, n_samples * fit.loss(at)).signed(weight));
                weights.push(weight);
            }
            bic -= (n_samples * fit.variance.ln() + n_samples.ln() * parents.len() as f64) / 2.0;
        }
        space.mark_directions(&mut network.edges);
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
        let mut edges = Vec::new();
        let mut confidences = Vec::new();
        for vote in &votes.pairs {
            let (lower, higher) = vote.pair;
            let upward = upward_share(vote);
            let (source, target) = if upward >= 0.5 { (lower, higher) } else { (higher, lower) };
            let confidence = upward.max(1.0 - upward);
            edges.push(Edge {
                source,
                target,
                score: f64::from(vote.joined) / votes.resamples as f64,
                sign: vote.signs.signum() as i8,
                directed: confidence >= LEAST_CONFIDENCE,
            });
            confidences.push(confidence);
        }
        let network = Network::of(edges).with_numbers("confidence", confidences);
        Some(network.keeping(|_, edge| edge.score >= LEAST_SUPPORT))
    }
}
