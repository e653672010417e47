//! Modules by the Louvain method (Blondel et al., J Stat Mech P10008, 2008).
//!
//! Modularity is the share of the links that lie within communities, less the share expected from the degrees alone.
//! Each node moves to the neighbouring community that raises it most. Then each community becomes one node, and the moves
//! start again, until they join nothing. Nodes are visited in order, so there is no random choice. A round takes time in
//! proportion to the links.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The moves settle within a few sweeps; this only bounds the time if they do not.
const MOST_SWEEPS: usize = 50;
/// A smaller gain is rounding, and would let a node swing between equally good communities.
const LEAST_GAIN: f64 = 1e-9;

/// One direction of a link between two nodes, which stands for `weight` edges between their genes.
#[derive(Clone, Copy)]
struct Link {
    from: usize,
    to: usize,
    weight: f64,
}

/// Sorts the links, and makes one of those that join the same nodes.
fn merge_parallel(links: &mut Vec<Link>) {
    links.sort_unstable_by_key(|link| (link.from, link.to));
    links.dedup_by(|later, first| {
        let is_parallel = later.from == first.from && later.to == first.to;
        if is_parallel {
            first.weight += later.weight;
        }
        is_parallel
    });
}

/// The nodes in their communities. A community is named by the node that it started from.
struct Partition {
    community: Vec<usize>,
    /// The weight of each node's links, of each community's, and of all.
    node_weights: Vec<f64>,
    community_weights: Vec<f64>,
    total_weight: f64,
    /// Per community, the weight of its links to the node that is being moved; otherwise 0.
    to_node: Vec<f64>,
}

impl Partition {
    /// Each node on its own.
    fn new(n_nodes: usize, links: &[Link]) -> Self {
        let mut node_weights = vec![0.0; n_nodes];
        for link in links {
            node_weights[link.from] += link.weight;
        }
        Self {
            community: (0..n_nodes).collect(),
            community_weights: node_weights.clone(),
            total_weight: node_weights.iter().sum(),
            node_weights,
            to_node: vec![0.0; n_nodes],
        }
    }

    /// Moves the node that has these `links` to its best community, and says whether that is another one.
    fn move_node(&mut self, links: &[Link]) -> bool {
        let node = links[0].from;
        for link in links.iter().filter(|link| link.to != node) {
            self.to_node[self.community[link.to]] += link.weight;
        }
        let old = self.community[node];
        let weight = self.node_weights[node];
        self.community_weights[old] -= weight;

        // The links to a community, less those expected from the degrees.
        let gain = |group: usize| self.to_node[group] - self.community_weights[group] * weight / self.total_weight;
        let mut best = old;
        for link in links {
            let candidate = self.community[link.to];
            if gain(candidate) > gain(best) + LEAST_GAIN {
                best = candidate;
            }
        }

        for link in links {
            self.to_node[self.community[link.to]] = 0.0;
        }
        self.community_weights[best] += weight;
        self.community[node] = best;
        best != old
    }
}

/// Each node's community once no node moves any more. `links` holds both directions of each link, sorted.
fn local_moves(n_nodes: usize, links: &[Link]) -> Vec<usize> {
    let mut partition = Partition::new(n_nodes, links);
    for _ in 0..MOST_SWEEPS {
        let mut any_moved = false;
        for of_one_node in links.chunk_by(|a, b| a.from == b.from) {
            any_moved |= partition.move_node(of_one_node);
        }
        if !any_moved {
            break;
        }
    }
    partition.community
}

/// Numbers the communities from 1 by falling size. A gene on its own gets 0.
fn numbered_by_size(community_of_gene: &[usize]) -> Vec<usize> {
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (gene, &community) in community_of_gene.iter().enumerate() {
        members.entry(community).or_default().push(gene);
    }
    let mut groups: Vec<Vec<usize>> = members.into_values().filter(|genes| genes.len() > 1).collect();
    groups.sort_by_key(|genes| (Reverse(genes.len()), genes[0]));
    let mut modules = vec![0; community_of_gene.len()];
    for (genes, number) in groups.iter().zip(1..) {
        for &gene in genes {
            modules[gene] = number;
        }
    }
    modules
}

/// Each gene's module by the Louvain method on unweighted `pairs`. Modules are numbered from 1 by falling size; a gene
/// without an edge has module 0.
pub fn modules(n_genes: usize, pairs: &[(u32, u32)]) -> Vec<usize> {
    let mut links = Vec::with_capacity(2 * pairs.len());
    for &(first, second) in pairs {
        links.push(Link { from: first as usize, to: second as usize, weight: 1.0 });
        links.push(Link { from: second as usize, to: first as usize, weight: 1.0 });
    }
    let mut node_of_gene: Vec<usize> = (0..n_genes).collect();
    loop {
        merge_parallel(&mut links);
        let community = local_moves(n_genes, &links);
        let joins_nodes = |link: &Link| link.from != link.to && community[link.from] == community[link.to];
        if !links.iter().any(joins_nodes) {
            return numbered_by_size(&node_of_gene);
        }
        for node in &mut node_of_gene {
            *node = community[*node];
        }
        for link in &mut links {
            link.from = community[link.from];
            link.to = community[link.to];
        }
    }
}

#[test]
fn two_cliques_joined_by_one_edge_are_two_modules() {
    let clique = |genes: std::ops::Range<u32>| genes.clone().flat_map(move |a| (a + 1..genes.end).map(move |b| (a, b)));
    let pairs: Vec<(u32, u32)> = clique(0..4).chain(clique(4..9)).chain([(3, 4)]).collect();
    assert_eq!(modules(10, &pairs), [2, 2, 2, 2, 1, 1, 1, 1, 1, 0]);
}
