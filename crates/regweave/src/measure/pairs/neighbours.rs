//! The strongest pairs of each gene, or of each component of a network. Each pass visits every pair once.

use std::collections::HashSet;

use petgraph::unionfind::UnionFind;

use super::screen::{Bounds, Screen, signed_edge};
use super::tiles::{Pairs, Tile};
use crate::data::Edge;
use crate::top::{Top, edge_bytes};
use crate::{Context, Result};

/// Groups of genes, each of which looks for its strongest pairs. Groups are numbered below the number of genes.
struct Groups<'a> {
    group_of: &'a (dyn Fn(usize) -> usize + Sync),
    /// How many pairs a group wants.
    quota: &'a (dyn Fn(usize) -> usize + Sync),
    /// Whether the pair of genes `a < b` may be taken.
    allows: &'a (dyn Fn(usize, usize) -> bool + Sync),
}

struct Worker {
    /// One list for each group.
    tops: Vec<Top>,
    screen: Screen,
}

impl Worker {
    fn into_lists(self) -> Vec<Vec<Edge>> {
        self.tops.into_iter().map(Top::unsorted).collect()
    }
}

impl Pairs<'_> {
    /// Each gene's `quota` strongest partners, best first, as edges from that gene. Two genes that choose each other
    /// come in both lists, and a method must give such a pair only once.
    pub fn nearest(&self, quota: &(dyn Fn(usize) -> usize + Sync), context: &Context) -> Result<Vec<Vec<Edge>>> {
        self.best_per_group(&Groups { group_of: &|gene| gene, quota, allows: &|_, _| true }, context)
    }

    /// Joins `components` into as few as possible by the strongest pairs that are not `listed`.
    ///
    /// This is Borůvka's method: in each pass every component takes its strongest pair with another, which at least
    /// halves their number.
    pub(crate) fn bridges(
        &self,
        mut components: UnionFind<usize>,
        listed: &[Edge],
        context: &Context,
    ) -> Result<Vec<Edge>> {
        let listed: HashSet<(u32, u32)> = listed.iter().map(Edge::pair).collect();
        let mut bridges = Vec::new();
        loop {
            let labels = components.clone().into_labeling();
            if labels.iter().all(|&label| label == labels[0]) {
                return Ok(bridges);
            }
            let groups = Groups {
                group_of: &|gene| labels[gene],
                quota: &|_| 1,
                allows: &|a, b| labels[a] != labels[b] && !listed.contains(&(a as u32, b as u32)),
            };
            let count_before = bridges.len();
            for edge in self.best_per_group(&groups, &context.whole())?.into_iter().flatten() {
                let (source, target) = edge.pair();
                if components.union(source as usize, target as usize) {
                    bridges.push(Edge { source, target, ..edge });
                }
            }
            if bridges.len() == count_before {
                return Ok(bridges);
            }
        }
    }

    /// Each group's strongest pairs, best first. The source of each edge is in the group.
    fn best_per_group(&self, groups: &Groups, context: &Context) -> Result<Vec<Vec<Edge>>> {
        let tiles = self.tiles(context)?;
        let quotas: Vec<usize> = (0..self.measure.n_genes()).map(groups.quota).collect();
        context.check_memory(edge_bytes(quotas.iter().sum()), "the lists of neighbours", "shorter lists")?;

        let start =
            || Worker { tops: quotas.iter().map(|&quota| Top::new(quota, 0.0)).collect(), screen: Screen::default() };
        let step = |worker: &mut Worker, unit: usize| self.offer_to_groups(&tiles[unit], groups, worker);
        let pieces = context.split(tiles.len(), |units| {
            let workers = context.fold("finding neighbours", units, start, step)?;
            Ok(workers.into_iter().map(Worker::into_lists).collect::<Vec<_>>())
        })?;

        let mut by_worker: Vec<Vec<Vec<Edge>>> = pieces.into_iter().flatten().collect();
        let mut best = Vec::with_capacity(quotas.len());
        for (group, &quota) in quotas.iter().enumerate() {
            let lists = by_worker.iter_mut().map(|lists| std::mem::take(&mut lists[group]));
            best.push(Top::ranked(lists, quota));
        }
        Ok(best)
    }

    /// Offers each pair of `tile` to the groups of both of its genes, if it may reach the floor of either.
    fn offer_to_groups(&self, tile: &Tile, groups: &Groups, Worker { tops, screen }: &mut Worker) {
        let scale = self.measure.scale();
        let bounds = Bounds::new(tile, |gene| tops[(groups.group_of)(gene)].floor());
        screen.run(self.measure, tile, &bounds, |hit| {
            let group_a = (groups.group_of)(hit.a);
            let group_b = (groups.group_of)(hit.b);
            // The floors have risen since the bounds were taken, and most of all in the first tiles.
            let floor = tops[group_a].floor().min(tops[group_b].floor());
            if hit.at_most >= floor && (groups.allows)(hit.a, hit.b) {
                let value = hit.value(self.measure);
                let strength = scale.strength(value);
                tops[group_a].offer(signed_edge(hit.a, hit.b, strength, value, scale));
                tops[group_b].offer(signed_edge(hit.b, hit.a, strength, value, scale));
            }
        });
    }
}
