//! The shape of a network: degrees, modules and a layout.

mod layout;

use std::collections::BTreeMap;

pub use layout::layout;

use crate::data::{Edge, Network};

/// How many edges per gene stand for the network of a method that only ranks.
pub const EDGES_PER_GENE: usize = 3;

/// Each gene's place in a network, by gene number.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GeneTable {
    /// The number of its neighbours.
    pub degrees: Vec<usize>,
    /// Its module, as [`modules`] numbers them.
    pub modules: Vec<usize>,
}

impl GeneTable {
    /// The table of `network`.
    pub fn of(network: &Network) -> Self {
        let n_genes = network.genes.len();
        Self {
            degrees: degrees(n_genes, network.kept_edges()),
            modules: modules(n_genes, &pairs(network.kept_edges())),
        }
    }
}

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
    let mut count = |(a, b): (u32, u32)| [a, b].into_iter().for_each(|gene| degrees[gene as usize] += 1);
    // Only directed edges can join a pair twice.
    pairs(edges.filter(|edge| {
        if !edge.directed {
            count(edge.pair());
        }
        edge.directed
    }))
    .into_iter()
    .for_each(count);
    degrees
}

/// Moves nodes to the neighbouring community that raises modularity most, until none moves. `links` holds both
/// directions of each weighted link, sorted.
fn local_moves(n_nodes: usize, links: &[(usize, usize, f64)]) -> Vec<usize> {
    let mut strengths = vec![0.0; n_nodes];
    links.iter().for_each(|&(node, _, weight)| strengths[node] += weight);
    let total: f64 = strengths.iter().sum();
    let (mut community, mut totals, mut shared): (Vec<usize>, _, _) =
        ((0..n_nodes).collect(), strengths.clone(), vec![0.0; n_nodes]);
    for _ in 0..50 {
        let mut moved = false;
        for links in links.chunk_by(|a, b| a.0 == b.0) {
            let node = links[0].0;
            links
                .iter()
                .filter(|link| link.1 != node)
                .for_each(|&(_, other, weight)| shared[community[other]] += weight);
            let old = community[node];
            totals[old] -= strengths[node];
            let gain = |group: usize| shared[group] - totals[group] * strengths[node] / total;
            let best = links
                .iter()
                .map(|link| community[link.1])
                .fold(old, |best, group| if gain(group) > gain(best) + 1e-9 { group } else { best });
            links.iter().for_each(|link| shared[community[link.1]] = 0.0);
            totals[best] += strengths[node];
            community[node] = best;
            moved |= best != old;
        }
        if !moved {
            break;
        }
    }
    community
}

/// Each gene's module by the Louvain method (Blondel et al. 2008) on unweighted `pairs`. Modules are numbered from 1 by
/// falling size; a gene without an edge has module 0.
pub fn modules(n_genes: usize, pairs: &[(u32, u32)]) -> Vec<usize> {
    let mut links: Vec<(usize, usize, f64)> =
        pairs.iter().flat_map(|&(a, b)| [(a as usize, b as usize, 1.0), (b as usize, a as usize, 1.0)]).collect();
    let mut module: Vec<usize> = (0..n_genes).collect();
    loop {
        links.sort_unstable_by_key(|&(a, b, _)| (a, b));
        links.dedup_by(|next, sum| {
            let same = (next.0, next.1) == (sum.0, sum.1);
            sum.2 += if same { next.2 } else { 0.0 };
            same
        });
        let community = local_moves(n_genes, &links);
        if links.iter().all(|&(a, b, _)| a == b || community[a] != community[b]) {
            break;
        }
        module.iter_mut().for_each(|group| *group = community[*group]);
        links.iter_mut().for_each(|link| *link = (community[link.0], community[link.1], link.2));
    }
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    module.iter().enumerate().for_each(|(gene, &group)| members.entry(group).or_default().push(gene));
    let mut groups: Vec<Vec<usize>> = members.into_values().filter(|genes| genes.len() > 1).collect();
    groups.sort_by_key(|genes| (std::cmp::Reverse(genes.len()), genes[0]));
    module.fill(0);
    groups.iter().zip(1..).for_each(|(genes, number)| genes.iter().for_each(|&gene| module[gene] = number));
    module
}

#[test]
fn two_cliques_joined_by_one_edge_are_two_modules() {
    let clique = |genes: std::ops::Range<u32>| genes.clone().flat_map(move |a| (a + 1..genes.end).map(move |b| (a, b)));
    let pairs: Vec<(u32, u32)> = clique(0..4).chain(clique(4..9)).chain([(3, 4)]).collect();
    assert_eq!(modules(10, &pairs), [2, 2, 2, 2, 1, 1, 1, 1, 1, 0]);
}
