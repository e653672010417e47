//! The transitive closure of an acyclic graph, kept up to date as edges come and go.
//!
//! The search asks far more often whether a move would close a cycle than it makes a move. So the answer is stored, in
//! one bit for each pair of sources. Other variables get no new children, so no cycle can form through them.

use super::family::Family;

const WORD_BITS: usize = u64::BITS as usize;

/// Which source reaches which by a path of arrows.
pub(super) struct Reach {
    /// Per source, the bit set of the sources that it reaches.
    descendants: Vec<Vec<u64>>,
}

impl Reach {
    /// The closure of a graph without edges.
    pub fn new(n_sources: usize) -> Self {
        Self { descendants: vec![vec![0; n_sources.div_ceil(WORD_BITS)]; n_sources] }
    }

    pub fn bytes(n_sources: usize) -> f64 {
        (n_sources as f64).powi(2) / f64::from(u8::BITS)
    }

    fn are_sources(&self, a: usize, b: usize) -> bool {
        a.max(b) < self.descendants.len()
    }

    /// Whether both are sources, and a path leads from the first to the second.
    pub fn reaches(&self, from: usize, to: usize) -> bool {
        self.are_sources(from, to) && (self.descendants[from][to / WORD_BITS] >> (to % WORD_BITS)) & 1 == 1
    }

    /// Records that `ancestor` reaches `child` and all that it reaches. A child that is not a source is passed over.
    fn absorb(&mut self, ancestor: usize, child: usize) {
        if let Ok([own, below]) = self.descendants.get_disjoint_mut([ancestor, child]) {
            for (own, below) in own.iter_mut().zip(&*below) {
                *own |= below;
            }
            own[child / WORD_BITS] |= 1 << (child % WORD_BITS);
        }
    }

    /// `start` and the sources above it. The walk does not enter or pass a source that `is_affected` refuses.
    fn ancestors(&self, start: usize, families: &[Family], is_affected: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut ancestors = vec![start];
        let mut seen = vec![false; self.descendants.len()];
        let mut next = 0;
        while let Some(&variable) = ancestors.get(next) {
            next += 1;
            for &parent in &families[variable].parents {
                if parent < seen.len() && !seen[parent] {
                    seen[parent] = true;
                    if is_affected(parent) {
                        ancestors.push(parent);
                    }
                }
            }
        }
        ancestors
    }

    /// Follows the addition of an edge to `families`.
    pub fn edge_added(&mut self, parent: usize, child: usize, families: &[Family]) {
        if !self.are_sources(parent, child) {
            return;
        }
        // A new edge changes nothing for an ancestor that reaches the child already, nor for any above that one.
        for ancestor in self.ancestors(parent, families, |ancestor| !self.reaches(ancestor, child)) {
            self.absorb(ancestor, child);
        }
    }

    /// Follows the deletion of an edge from `families`, by rebuilding each ancestor's set from those of its children.
    pub fn edge_deleted(&mut self, parent: usize, child: usize, families: &[Family]) {
        if !self.are_sources(parent, child) {
            return;
        }
        let mut ancestors = self.ancestors(parent, families, |_| true);
        // An ancestor reaches more than any of its descendants, so this order rebuilds those first.
        ancestors.sort_by_cached_key(|&ancestor| self.n_descendants(ancestor));
        for ancestor in ancestors {
            self.descendants[ancestor].fill(0);
            for &child in &families[ancestor].children {
                self.absorb(ancestor, child);
            }
        }
    }

    fn n_descendants(&self, source: usize) -> u32 {
        self.descendants[source].iter().map(|word| word.count_ones()).sum()
    }
}
