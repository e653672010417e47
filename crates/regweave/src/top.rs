//! The one top-k.

use rayon::prelude::*;

use crate::data::Edge;

/// Collects the best `capacity` edges that score at least a floor, whatever the order they arrive in.
pub(crate) struct Top {
    capacity: usize,
    floor: f64,
    edges: Vec<Edge>,
}

impl Top {
    pub fn new(capacity: usize, floor: f64) -> Self {
        Self { capacity, floor: if capacity == 0 { f64::INFINITY } else { floor }, edges: Vec::new() }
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
            if self.edges.len() > self.capacity.saturating_add(self.capacity / 2 + 8) {
                self.shrink();
            }
        }
    }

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
        let ordered = edges.map(|edge| Edge { source: edge.pair().0, target: edge.pair().1, ..edge });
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
    count as f64 * 96.0
}
