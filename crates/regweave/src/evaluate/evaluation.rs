//! Scores a network over ordered and over unordered pairs of genes.
//!
//! The pairs that the network does not list are only counted, so the time is that of sorting its edges.

use std::collections::HashSet;

use serde::Serialize;

use super::judged::{JudgedPairs, choose_rule};
use super::options::{Convention, Judged, Scoring};
use super::ranking::{ListedPair, score_list};
use super::scores::Scores;
use super::truth::{NumberedTruth, Pair, Truth};
use crate::data::Network;
use crate::{Result, bad_input, examples};

/// The scores of one network.
#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// The rules that were followed.
    pub convention: Convention,
    /// The pairs that were judged.
    pub judged: Judged,
    /// How many genes those pairs start from.
    pub sources: usize,
    /// How many they lead to.
    pub targets: usize,
    /// The edges of the network that lie outside them.
    pub ignored_edges: usize,
    /// Over ordered pairs; an undirected edge counts in both directions.
    pub directed: Scores,
    /// Over unordered pairs, each with the better score of its two directions.
    pub undirected: Scores,
}

/// Scores a network, whose best edge comes first, against a reference.
pub fn evaluate(network: &Network, truth: &Truth, scoring: &Scoring) -> Result<Evaluation> {
    let mut numbered = NumberedTruth::new(network, truth);
    if shares_no_gene(network, &numbered) {
        bad_input!(
            "the network and the reference share no gene. The network has {}; the reference has {}",
            examples(&network.genes),
            examples(truth.edges.iter().map(|(regulator, _)| regulator))
        );
    }
    let rule = choose_rule(scoring, &numbered);
    // A gene that regulates only itself still counts as a regulator, so the loops are dropped after this.
    let judged = JudgedPairs::new(rule, &numbered);
    numbered.edges.retain(|(source, target)| source != target);
    if numbered.edges.is_empty() {
        bad_input!("the reference has no edge between two different genes, so there is nothing to score against");
    }

    let comparison = Comparison { network, truth: &numbered, judged: &judged, convention: scoring.convention };
    Ok(Evaluation {
        convention: scoring.convention,
        judged: rule,
        sources: judged.n_sources(),
        targets: judged.n_targets(),
        ignored_edges: network.edges.iter().filter(|edge| !judged.covers(edge)).count(),
        directed: comparison.scores(Pairing::Ordered),
        undirected: comparison.scores(Pairing::Unordered),
    })
}

/// Whether both have edges, but the network has no gene of a true edge.
fn shares_no_gene(network: &Network, truth: &NumberedTruth) -> bool {
    let is_foreign = |gene: usize| gene >= network.genes.len();
    let both_have_edges = !network.edges.is_empty() && !truth.edges.is_empty();
    both_have_edges && truth.edges.iter().all(|&(source, target)| is_foreign(source) && is_foreign(target))
}

/// Whether the two directions between two genes are two pairs or one.
#[derive(Clone, Copy, PartialEq)]
enum Pairing {
    Ordered,
    Unordered,
}

impl Pairing {
    /// The pair that a direction counts for.
    fn pair(self, (source, target): Pair) -> Pair {
        match self {
            Self::Ordered => (source, target),
            Self::Unordered => (source.min(target), source.max(target)),
        }
    }
}

/// What one edge says about one pair.
struct Prediction {
    pair: Pair,
    score: f64,
    is_kept: bool,
}

struct Comparison<'a> {
    network: &'a Network,
    truth: &'a NumberedTruth,
    judged: &'a JudgedPairs,
    convention: Convention,
}

impl Comparison<'_> {
    fn scores(&self, pairing: Pairing) -> Scores {
        let true_pairs: HashSet<Pair> = self.truth.edges.iter().map(|&edge| pairing.pair(edge)).collect();
        let n_pairs = match pairing {
            Pairing::Ordered => self.judged.n_ordered(),
            Pairing::Unordered => self.judged.n_unordered(),
        };

        // A pair that is listed twice has its better score, and is kept if either edge is.
        let mut predictions = self.predictions(pairing);
        predictions.sort_by(|a, b| a.pair.cmp(&b.pair).then(b.score.total_cmp(&a.score)));
        let mut listed = Vec::with_capacity(predictions.len());
        for repeats in predictions.chunk_by(|a, b| a.pair == b.pair) {
            let best = &repeats[0];
            let is_kept = repeats.iter().any(|prediction| prediction.is_kept);
            listed.push(ListedPair { score: best.score, is_true: true_pairs.contains(&best.pair), is_kept });
        }
        // The predictions are not needed while the list is sorted, which takes memory of its own.
        drop(predictions);
        score_list(listed, true_pairs.len(), n_pairs, self.convention)
    }

    /// A prediction for each direction of each edge that is judged.
    fn predictions(&self, pairing: Pairing) -> Vec<Prediction> {
        let kept = self.network.kept();
        let mut predictions = Vec::new();
        for (row, edge) in self.network.edges.iter().enumerate() {
            let is_kept = kept.is_none_or(|kept| kept[row]);
            let score = match self.convention {
                Convention::Standard => edge.score,
                Convention::Beeline => edge.score.abs(),
                Convention::Dream4 | Convention::Dream5 => -(row as f64),
            };
            let mut predict = |direction: Pair| {
                if self.judged.contains(direction) {
                    predictions.push(Prediction { pair: pairing.pair(direction), score, is_kept });
                }
            };
            let (source, target) = edge.ends();
            predict((source, target));
            if !edge.directed || pairing == Pairing::Unordered {
                predict((target, source));
            }
        }
        predictions
    }
}
