//! How often the networks of resamples hold each pair of genes.

use serde::{Deserialize, Serialize};

use crate::data::Edge;
use crate::stats::ExactSum;

/// How often the networks of the resamples held one pair of genes.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vote {
    /// The lower gene and the higher.
    pub pair: (u32, u32),
    /// In how many they were joined at all.
    pub joined: u32,
    /// In how many the edge could point away from the lower gene, and from the higher. An undirected one counts for both.
    pub away: [u32; 2],
    /// The sum of the pair's scores.
    pub(crate) scores: ExactSum,
    /// The sum of its signs.
    pub signs: i32,
}

impl Vote {
    /// The vote of one edge of one resample.
    fn of(edge: &Edge) -> Self {
        let mut scores = ExactSum::default();
        scores.add(edge.score);
        let from_lower = !edge.directed || edge.source < edge.target;
        let from_higher = !edge.directed || edge.source > edge.target;
        let away = [from_lower.into(), from_higher.into()];
        Self { pair: edge.pair(), joined: 1, away, scores, signs: edge.sign.into() }
    }

    fn add_directions(&mut self, other: &Self) {
        self.away[0] += other.away[0];
        self.away[1] += other.away[1];
    }

    fn add(&mut self, other: &Self) {
        self.add_directions(other);
        self.joined += other.joined;
        self.signs += other.signs;
        self.scores.merge(other.scores);
    }
}

/// The networks of some resamples, pair by pair.
#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Votes {
    /// The number of resamples.
    pub resamples: usize,
    /// The pairs that any of them holds, in order.
    pub pairs: Vec<Vote>,
}

impl Votes {
    /// The votes of one resample's network. A pair that it joins in both directions is joined once, by its first edge.
    pub(crate) fn of<'a>(edges: impl Iterator<Item = &'a Edge>) -> Self {
        let mut votes = Self { resamples: 1, pairs: edges.map(Vote::of).collect() };
        votes.combine_repeated_pairs(Vote::add_directions);
        votes
    }

    /// Adds the votes of other resamples. The sums are exact, so their order does not matter.
    pub(crate) fn merge(&mut self, other: Self) {
        self.resamples += other.resamples;
        self.pairs.extend(other.pairs);
        self.combine_repeated_pairs(Vote::add);
    }

    fn combine_repeated_pairs(&mut self, add: fn(&mut Vote, &Vote)) {
        // The stable sort is quick on two sorted runs.
        self.pairs.sort_by_key(|vote| vote.pair);
        self.pairs.dedup_by(|later, first| {
            let is_repeated = later.pair == first.pair;
            if is_repeated {
                add(first, later);
            }
            is_repeated
        });
    }

    /// The share of resamples whose network holds `edge`.
    pub fn support(&self, edge: &Edge) -> f64 {
        let Ok(at) = self.pairs.binary_search_by_key(&edge.pair(), |vote| vote.pair) else { return 0.0 };
        let vote = &self.pairs[at];
        let count = if edge.directed { vote.away[usize::from(edge.source > edge.target)] } else { vote.joined };
        f64::from(count) / self.resamples as f64
    }
}
