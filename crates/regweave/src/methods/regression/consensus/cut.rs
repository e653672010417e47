//! The consensus's default network: of the significant edges, those that are likeliest to be direct.

use std::collections::HashSet;

use crate::data::{Edge, Network, Note};
use crate::significance::Verdicts;
use crate::top::Top;

/// Curated networks have about two regulators per regulated gene, and further down a ranking most edges are indirect.
const EDGES_PER_GENE: usize = 2;

pub(super) struct Ranking<'a> {
    /// Target by target, a score for every regulator.
    pub scores: &'a [f32],
    pub regulators: usize,
    /// Whether the user named the regulators.
    pub has_list: bool,
    pub verdicts: &'a Verdicts,
}

impl Ranking<'_> {
    fn edges(&self) -> impl Iterator<Item = Edge> {
        self.scores.chunks(self.regulators).enumerate().flat_map(|(target, scores)| {
            let others = scores.iter().enumerate().filter(move |&(regulator, _)| regulator != target);
            others.map(move |(regulator, &score)| Edge::arrow(regulator, target, f64::from(score)))
        })
    }

    fn best(&self, count: usize, is_wanted: impl Fn(&Edge) -> bool) -> Vec<Edge> {
        let mut top = Top::new(count, 0.0);
        self.edges().filter(is_wanted).for_each(|edge| top.offer(edge));
        Top::ranked([top.unsorted()], count)
    }

    /// The best `count` edges that are wanted. The prior on regulators would give all places to a few hubs, so the best
    /// edge of each regulator that the user named is among them, as far as there is room.
    fn likeliest(&self, count: usize, is_wanted: impl Fn(&Edge) -> bool) -> Vec<Edge> {
        let mut firsts: Vec<Option<Edge>> = vec![None; self.regulators];
        for edge in self.edges().filter(|edge| self.has_list && is_wanted(edge)) {
            let first = firsts[edge.ends().0].get_or_insert(edge);
            if edge.rank(first).is_lt() {
                *first = edge;
            }
        }
        let reserved = Top::ranked([firsts.iter().flatten().copied().collect()], count);
        let others = self.best(count - reserved.len(), |edge| is_wanted(edge) && firsts[edge.ends().0] != Some(*edge));
        Top::ranked([reserved, others], count)
    }

    /// `network` with the default edges, which are kept, among the best `listed`.
    pub fn network(&self, listed: usize, mut network: Network) -> Network {
        let (rule, n_genes) = (self.verdicts.rule, self.scores.len() / self.regulators);
        let is_significant = |edge: &Edge| self.verdicts.q_value(edge.ends()) <= rule.rate;
        let (mut significant, mut is_regulated) = (0, vec![false; n_genes]);
        for edge in self.edges().filter(is_significant) {
            significant += 1;
            is_regulated[edge.ends().1] = true;
        }
        let regulated = is_regulated.iter().filter(|&&is_regulated| is_regulated).count();
        // An edge with a larger p-value could not be admitted in a network of this size, and must take no place in it.
        let most = EDGES_PER_GENE * regulated;
        let level = rule.level_for(most);
        let p_value = |edge: &Edge| self.verdicts.p_value(edge.ends());
        let best = Network::of(self.likeliest(most, |edge| is_significant(edge) && p_value(edge) <= level));
        let mut own = rule.hold(best, |_, edge| p_value(edge));
        own.drop_unkept();

        let (kept, rate) = (own.edges.len(), rule.rate);
        network.record("significant_edges", significant);
        let text = if kept == 0 {
            format!("no edge is more than chance at q = {rate}. `--edges M` lists the best M all the same")
        } else if kept == significant {
            format!("the network ends with the evidence: it holds all {kept} edges with q up to {rate}")
        } else if kept == most {
            format!(
                "the network ends at {EDGES_PER_GENE} edges for each of the {regulated} genes that have any: of {significant} edges with q up to {rate} it holds the {kept} likeliest to be direct. `--edges M` lists more"
            )
        } else {
            format!(
                "the network ends where chance edges would be more than {rate} of it: of {significant} edges with q up to {rate} it holds the {kept} with the most evidence. `--edges M` lists more"
            )
        };
        network.notes.push(if kept == 0 { Note::no_edges(text) } else { Note::new(text) });

        let is_kept: HashSet<(usize, usize)> = own.edges.iter().map(Edge::ends).collect();
        network.edges = self.best(listed, |_| true);
        let last = network.edges.last().copied();
        network.edges.extend(own.edges.into_iter().filter(|edge| last.is_none_or(|last| last.rank(edge).is_lt())));
        network.keeping(|_, edge| is_kept.contains(&edge.ends()))
    }
}
