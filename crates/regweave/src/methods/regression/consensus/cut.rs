//! The consensus's default network: of the significant edges, those that are likeliest to be direct.
//!
//! The tests say whether two genes are related at all, and the scores which of those links are direct. So the tests
//! set the size of the network and who may enter it, and the scores choose among those.

use std::collections::HashSet;

use super::scores::Scores;
use crate::data::{Edge, Network, Note};
use crate::significance::Verdicts;
use crate::top::Top;

/// Curated networks have about two regulators per regulated gene, and further down a ranking most edges are indirect.
const EDGES_PER_GENE: usize = 2;

pub(super) struct Ranking<'a> {
    pub scores: &'a Scores,
    /// Whether the user named the regulators.
    pub has_regulator_list: bool,
    pub verdicts: &'a Verdicts,
}

/// How much is significant.
struct Census {
    /// The significant edges.
    significant: usize,
    /// The genes that are the target of any.
    regulated: usize,
}

impl Census {
    fn most_edges(&self) -> usize {
        EDGES_PER_GENE * self.regulated
    }

    /// Says which limit ended a network of `kept` edges at this false discovery `rate`.
    fn note(&self, kept: usize, rate: f64) -> Note {
        let Self { significant, regulated } = *self;
        let text = if kept == 0 {
            format!("no edge is more than chance at q = {rate}. `--edges M` lists the best M all the same")
        } else if kept == significant {
            format!("the network ends with the evidence: it holds all {kept} edges with q up to {rate}")
        } else if kept == self.most_edges() {
            format!(
                "the network ends at {EDGES_PER_GENE} edges for each of the {regulated} genes that have any: of {significant} edges with q up to {rate} it holds the {kept} likeliest to be direct. `--edges M` lists more"
            )
        } else {
            format!(
                "the network ends where chance edges would be more than {rate} of it: of {significant} edges with q up to {rate} it holds the {kept} with the most evidence. `--edges M` lists more"
            )
        };
        if kept == 0 { Note::no_edges(text) } else { Note::new(text) }
    }
}

impl Ranking<'_> {
    /// `network` with the best `listed` edges and all default edges, which are marked as kept.
    pub fn network(&self, listed: usize, mut network: Network) -> Network {
        let census = self.census();
        let default_edges = self.default_edges(census.most_edges());
        network.record("significant_edges", census.significant);
        network.notes.push(census.note(default_edges.len(), self.verdicts.rule.rate));

        let kept: HashSet<(usize, usize)> = default_edges.iter().map(Edge::ends).collect();
        network.edges = self.best(listed, |_| true);
        let last_listed = network.edges.last().copied();
        let is_past_the_list = |edge: &Edge| last_listed.is_none_or(|last| last.rank(edge).is_lt());
        network.edges.extend(default_edges.into_iter().filter(is_past_the_list));
        network.keeping(|_, edge| kept.contains(&edge.ends()))
    }

    /// Calls `visit` with every edge from a regulator to another gene.
    fn each_edge(&self, mut visit: impl FnMut(Edge)) {
        for (target, scores) in self.scores.values.chunks(self.scores.regulators).enumerate() {
            for (regulator, &score) in scores.iter().enumerate() {
                if regulator != target {
                    visit(Edge::arrow(regulator, target, f64::from(score)));
                }
            }
        }
    }

    fn is_significant(&self, edge: &Edge) -> bool {
        self.verdicts.q_value(edge.ends()) <= self.verdicts.rule.rate
    }

    fn census(&self) -> Census {
        let mut significant = 0;
        let mut is_regulated = vec![false; self.scores.n_genes()];
        self.each_edge(|edge| {
            if self.is_significant(&edge) {
                significant += 1;
                is_regulated[edge.target as usize] = true;
            }
        });
        Census { significant, regulated: is_regulated.iter().filter(|&&is_regulated| is_regulated).count() }
    }

    /// Up to `most` significant edges, best first, among which the false discovery rate holds again.
    fn default_edges(&self, most: usize) -> Vec<Edge> {
        let rule = self.verdicts.rule;
        let p_value = |edge: &Edge| self.verdicts.p_value(edge.ends());
        // An edge with a larger p-value could not be admitted in a network of this size, and must take no place in it.
        let threshold = rule.level_for(most);
        let likeliest = self.likeliest(most, |edge| self.is_significant(edge) && p_value(edge) <= threshold);
        let mut network = rule.hold(Network::of(likeliest), |_, edge| p_value(edge));
        network.drop_unkept();
        network.edges
    }

    /// The best `count` edges that are wanted. The prior on regulators would give all places to a few hubs, so the best
    /// edge of each regulator that the user named is among them, as far as there is room.
    fn likeliest(&self, count: usize, is_wanted: impl Fn(&Edge) -> bool) -> Vec<Edge> {
        if !self.has_regulator_list {
            return self.best(count, is_wanted);
        }
        let mut firsts: Vec<Option<Edge>> = vec![None; self.scores.regulators];
        self.each_edge(|edge| {
            let first = &mut firsts[edge.source as usize];
            if is_wanted(&edge) && first.is_none_or(|first| edge.rank(&first).is_lt()) {
                *first = Some(edge);
            }
        });
        let reserved = Top::ranked([firsts.iter().flatten().copied().collect()], count);
        let is_first = |edge: &Edge| firsts[edge.source as usize] == Some(*edge);
        let others = self.best(count - reserved.len(), |edge| is_wanted(edge) && !is_first(edge));
        Top::ranked([reserved, others], count)
    }

    /// The best `count` edges that are wanted, by score alone.
    fn best(&self, count: usize, is_wanted: impl Fn(&Edge) -> bool) -> Vec<Edge> {
        let mut top = Top::new(count, 0.0);
        self.each_edge(|edge| {
            if is_wanted(&edge) {
                top.offer(edge);
            }
        });
        Top::ranked([top.unsorted()], count)
    }
}
