//! The best edges of a stream, in time that grows in proportion to the stream.
//!
//! Edges are appended to a list. Whenever that is half as long again as is wanted, a selection cuts it back, and the
//! last score that stays becomes a floor for later edges. [`Edge::rank`] is a total order, so ties do not depend on
//! the order of arrival.

use rayon::prelude::*;

use crate::data::Edge;

/// Room beyond the half, so that a very short list is not cut back for each edge.
const SPARE_EDGES: usize = 8;
/// An allowance of four times an [`Edge`]'s 24 bytes: for a list's spare room, its copy while lists are joined, and the
/// columns that a method adds.
const BYTES_PER_EDGE: f64 = 96.0;

/// Collects the best `capacity` edges that score at least a floor, whatever the order they arrive in.
pub(crate) struct Top {
    capacity: usize,
    floor: f64,
    edges: Vec<Edge>,
}

impl Top {
    pub fn new(capacity: usize, floor: f64) -> Self {
        let floor = if capacity == 0 { f64::INFINITY } else { floor };
        Self { capacity, floor, edges: Vec::new() }
    }

    /// No edge that scores below this will be kept.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// Takes over a higher floor that another collector of the same edges has reached.
    pub fn raise_floor(&mut self, floor: f64) {
        self.floor = self.floor.max(floor);
    }

    #[inline]
    pub fn offer(&mut self, edge: Edge) {
        if edge.score >= self.floor {
            self.edges.push(edge);
            if self.edges.len() > self.capacity.saturating_add(self.capacity / 2 + SPARE_EDGES) {
                self.shrink();
            }
        }
    }

    /// Cuts the list back to the best `capacity` edges.
    fn shrink(&mut self) {
        if self.edges.len() > self.capacity {
            let (_, last, _) = self.edges.select_nth_unstable_by(self.capacity - 1, Edge::rank);
            self.floor = self.floor.max(last.score);
            self.edges.truncate(self.capacity);
        }
    }

    /// The best edges in no particular order.
    pub fn unsorted(mut self) -> Vec<Edge> {
        self.shrink();
        self.edges
    }

    /// The best `capacity` edges of several lists, in no particular order.
    pub fn join(lists: impl IntoIterator<Item = Vec<Edge>>, capacity: usize) -> Vec<Edge> {
        let mut all = Self::new(capacity, f64::NEG_INFINITY);
        for mut list in lists {
            // The shorter list is the one that is copied.
            if all.edges.len() < list.len() {
                std::mem::swap(&mut all.edges, &mut list);
            }
            all.edges.append(&mut list);
            all.shrink();
        }
        all.edges
    }

    /// The pairs in genes' lists of neighbours, each once and from its lower gene, best first.
    pub fn ranked_pairs(edges: impl Iterator<Item = Edge>) -> Vec<Edge> {
        let ordered = edges.map(|edge| {
            let (source, target) = edge.pair();
            Edge { source, target, ..edge }
        });
        let mut pairs = Self::ranked([ordered.collect()], usize::MAX);
        pairs.dedup_by_key(|edge| edge.pair());
        pairs
    }

    /// The best `capacity` edges of several lists, best first.
    pub fn ranked(lists: impl IntoIterator<Item = Vec<Edge>>, capacity: usize) -> Vec<Edge> {
        let mut edges = Self::join(lists, capacity);
        edges.par_sort_unstable_by(Edge::rank);
        edges
    }
}

/// The bytes that collecting, ranking and annotating `count` edges takes at its peak.
pub(crate) fn edge_bytes(count: usize) -> f64 {
    count as f64 * BYTES_PER_EDGE
}
