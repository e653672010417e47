//! Which genes are neighbours.

use crate::data::Edge;

/// The distinct pairs of genes that `edges` join, sorted.
pub fn pairs<'a>(edges: impl Iterator<Item = &'a Edge>) -> Vec<(u32, u32)> {
    let mut pairs: Vec<(u32, u32)> = edges.map(Edge::pair).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// The number of neighbours of each gene.
pub fn degrees<'a>(n_genes: usize, edges: impl Iterator<Item = &'a Edge>) -> Vec<usize> {
    let mut degrees = vec![0; n_genes];
    let mut count = |(first, second): (u32, u32)| {
        degrees[first as usize] += 1;
        degrees[second as usize] += 1;
    };
    // Only directed edges can join a pair twice, so only those need sorting.
    let mut directed = Vec::new();
    for edge in edges {
        if edge.directed {
            directed.push(edge);
        } else {
            count(edge.pair());
        }
    }
    for pair in pairs(directed.into_iter()) {
        count(pair);
    }
    degrees
}
