//! One edge of a network.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// A scored link between two genes, which are numbered as in [`Network::genes`](super::Network::genes).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The regulator, if the edge is directed.
    pub source: u32,
    /// The regulated gene, if the edge is directed.
    pub target: u32,
    /// Finite; higher is better.
    pub score: f64,
    /// 1 for activation, -1 for repression, 0 if unknown.
    pub sign: i8,
    /// Whether the edge points from source to target.
    pub directed: bool,
}

impl Edge {
    /// An undirected edge of unknown sign.
    pub fn between(source: usize, target: usize, score: f64) -> Self {
        Self { source: source as u32, target: target as u32, score, sign: 0, directed: false }
    }

    /// A directed edge of unknown sign.
    pub fn arrow(source: usize, target: usize, score: f64) -> Self {
        Self { directed: true, ..Self::between(source, target, score) }
    }

    /// The same edge with the sign of `value`.
    pub fn signed(self, value: f64) -> Self {
        Self { sign: i8::from(value > 0.0) - i8::from(value < 0.0), ..self }
    }

    /// The source and the target.
    pub fn ends(&self) -> (usize, usize) {
        (self.source as usize, self.target as usize)
    }

    /// The two ends, the lower number first.
    pub fn pair(&self) -> (u32, u32) {
        (self.source.min(self.target), self.source.max(self.target))
    }

    /// The one tie rule: higher scores first, then by gene number, which follows the names.
    pub fn rank(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then_with(|| (self.source, self.target).cmp(&(other.source, other.target)))
    }
}
