//! The graph that a level of the algorithm works on.

use crate::stats::choose;

/// A gene's neighbour and the number of the edge to it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Link {
    pub gene: u32,
    pub edge: u32,
}

/// A common neighbour of an edge's ends, and its edges to the lower and to the higher end.
#[derive(Debug, Clone, Copy)]
pub(super) struct Corner {
    pub gene: u32,
    pub edges: [u32; 2],
}

pub(super) struct Graph {
    /// The ends of each edge, the lower first; sorted.
    pub ends: Vec<(u32, u32)>,
    starts: Vec<usize>,
    links: Vec<Link>,
}

/// One gene's edges, by neighbour. Edges come sorted by their lower end, so this is seldom refilled.
pub(super) struct Marks {
    gene: Option<usize>,
    edges: Vec<u32>,
}

impl Graph {
    pub fn new(n_genes: usize, ends: Vec<(u32, u32)>) -> Self {
        let mut starts = vec![0; n_genes + 1];
        ends.iter().flat_map(|&(a, b)| [a, b]).for_each(|gene| starts[gene as usize + 1] += 1);
        (0..n_genes).for_each(|gene| starts[gene + 1] += starts[gene]);
        let (mut next, mut links) = (starts.clone(), vec![Link::default(); 2 * ends.len()]);
        for (edge, &(a, b)) in ends.iter().enumerate() {
            for (from, gene) in [(a, b), (b, a)] {
                links[next[from as usize]] = Link { gene, edge: edge as u32 };
                next[from as usize] += 1;
            }
        }
        Self { ends, starts, links }
    }

    pub fn n_genes(&self) -> usize {
        self.starts.len() - 1
    }

    /// The neighbours of `gene`, in ascending order.
    pub fn links(&self, gene: usize) -> &[Link] {
        &self.links[self.starts[gene]..self.starts[gene + 1]]
    }

    pub fn marks(&self) -> Marks {
        Marks { gene: None, edges: vec![u32::MAX; self.n_genes()] }
    }

    /// The common neighbours of an edge's ends, in ascending order.
    pub fn corners(&self, edge: usize, marks: &mut Marks, out: &mut Vec<Corner>) {
        let (low, high) = (self.ends[edge].0 as usize, self.ends[edge].1 as usize);
        if marks.gene != Some(low) {
            if let Some(old) = marks.gene.replace(low) {
                self.links(old).iter().for_each(|link| marks.edges[link.gene as usize] = u32::MAX);
            }
            self.links(low).iter().for_each(|link| marks.edges[link.gene as usize] = link.edge);
        }
        let links = self.links(high);
        out.resize(links.len(), Corner { gene: 0, edges: [0; 2] });
        let mut count = 0;
        for link in links {
            let to_low = marks.edges[link.gene as usize];
            out[count] = Corner { gene: link.gene, edges: [to_low, link.edge] };
            count += usize::from(to_low != u32::MAX);
        }
        out.truncate(count);
    }

    /// About how many sets of `size` common neighbours all edges have, from an even sample of the edges.
    pub fn count_tests(&self, size: usize) -> f64 {
        let (step, mut marks, mut corners) = (self.ends.len().div_ceil(2000).max(1), self.marks(), Vec::new());
        let sets = |edge| {
            self.corners(edge, &mut marks, &mut corners);
            choose(corners.len(), size)
        };
        (0..self.ends.len()).step_by(step).map(sets).sum::<f64>() * step as f64
    }
}
