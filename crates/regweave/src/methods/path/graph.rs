//! The graph that a level works on, and the common neighbours of its edges.
//!
//! Edges are numbered in sorted order, and an edge's *lower* end is the gene with the lower number. That has nothing to
//! do with the gene orders of the passes. The graph never changes: a removal is recorded in the edge's fate.

use crate::stats::choose;

/// Stands for the number of an edge that does not exist.
const NO_EDGE: u32 = u32::MAX;
/// The number of tests is estimated from about this many edges. It is only compared with limits, so it may be rough.
const SAMPLED_EDGES: usize = 2000;

/// A gene's neighbour and the number of the edge to it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Link {
    pub gene: u32,
    pub edge: u32,
}

/// A common neighbour of an edge's ends.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Corner {
    pub gene: u32,
    /// Its edges to the lower and to the higher end. As an array they are written with one store, which speeds up
    /// [`Graph::find_corners`].
    edges: [u32; 2],
}

impl Corner {
    /// The number of its edge to the lower end.
    #[inline(always)]
    pub fn edge_to_low(&self) -> usize {
        self.edges[0] as usize
    }

    /// The number of its edge to the higher end.
    #[inline(always)]
    pub fn edge_to_high(&self) -> usize {
        self.edges[1] as usize
    }
}

pub(super) struct Graph {
    /// The ends of each edge, the lower first; sorted.
    pub ends: Vec<(u32, u32)>,
    /// Per gene, where its links start; and last, where they all end.
    starts: Vec<usize>,
    links: Vec<Link>,
}

/// Looks up the edge from one gene to any other. Edges come sorted by their lower end, so it is seldom refilled.
pub(super) struct EdgeLookup {
    from: Option<usize>,
    /// Per gene, the edge to it, or [`NO_EDGE`].
    edge_to: Vec<u32>,
}

impl EdgeLookup {
    pub fn new(graph: &Graph) -> Self {
        Self { from: None, edge_to: vec![NO_EDGE; graph.n_genes()] }
    }

    fn move_to(&mut self, gene: usize, graph: &Graph) {
        if let Some(previous) = self.from.replace(gene) {
            for link in graph.links(previous) {
                self.edge_to[link.gene as usize] = NO_EDGE;
            }
        }
        for link in graph.links(gene) {
            self.edge_to[link.gene as usize] = link.edge;
        }
    }
}

impl Graph {
    /// `ends` must be sorted, each with its lower gene first.
    pub fn new(n_genes: usize, ends: Vec<(u32, u32)>) -> Self {
        let mut starts = vec![0; n_genes + 1];
        for &(low, high) in &ends {
            starts[low as usize + 1] += 1;
            starts[high as usize + 1] += 1;
        }
        for gene in 0..n_genes {
            starts[gene + 1] += starts[gene];
        }

        let mut next_free = starts.clone();
        let mut links = vec![Link::default(); 2 * ends.len()];
        for (edge, &(low, high)) in ends.iter().enumerate() {
            for (from, to) in [(low, high), (high, low)] {
                links[next_free[from as usize]] = Link { gene: to, edge: edge as u32 };
                next_free[from as usize] += 1;
            }
        }
        Self { ends, starts, links }
    }

    pub fn n_genes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn n_edges(&self) -> usize {
        self.ends.len()
    }

    /// The lower and the higher end of `edge`.
    #[inline(always)]
    pub fn ends_of(&self, edge: usize) -> (usize, usize) {
        let (low, high) = self.ends[edge];
        (low as usize, high as usize)
    }

    /// The neighbours of `gene`, in ascending order.
    pub fn links(&self, gene: usize) -> &[Link] {
        &self.links[self.starts[gene]..self.starts[gene + 1]]
    }

    /// Replaces `corners` by the common neighbours of the ends of `edge`, in ascending order.
    pub fn find_corners(&self, edge: usize, lookup: &mut EdgeLookup, corners: &mut Vec<Corner>) {
        let (low, high) = self.ends_of(edge);
        if lookup.from != Some(low) {
            lookup.move_to(low, self);
        }
        // Every neighbour of the higher end is written, and then overwritten unless the lower end has it too. That
        // avoids a branch which the processor could not predict.
        let links = self.links(high);
        corners.resize(links.len(), Corner::default());
        let mut count = 0;
        for link in links {
            let to_low = lookup.edge_to[link.gene as usize];
            corners[count] = Corner { gene: link.gene, edges: [to_low, link.edge] };
            count += usize::from(to_low != NO_EDGE);
        }
        corners.truncate(count);
    }

    /// About how many sets of `size` common neighbours all edges have, from an even sample of the edges.
    pub fn count_tests(&self, size: usize) -> f64 {
        let step = self.n_edges().div_ceil(SAMPLED_EDGES).max(1);
        let mut lookup = EdgeLookup::new(self);
        let mut corners = Vec::new();
        let mut sets = 0.0;
        for edge in (0..self.n_edges()).step_by(step) {
            self.find_corners(edge, &mut lookup, &mut corners);
            sets += choose(corners.len(), size);
        }
        sets * step as f64
    }
}
