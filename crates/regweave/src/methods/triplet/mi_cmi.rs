//! MI-CMI (Liang and Wang 2008). The three stages are the paper's; the rules of stages 2 and 3 are our own.
//!
//! 1. Join the pairs whose mutual information is significant.
//! 2. In each triangle, remove the strictly weakest edge if its information given the third gene is not significant.
//! 3. In each triplet without an edge, add a pair if its information given the third gene is significant among all
//!    triplets. That finds *interactions* such as XOR, which no pair shows on its own.
//!
//! Stages 2 and 3 both look at the edges of stage 1, so one sweep over the triplets does both.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::sweep::{Demand, Sweep, Triplet};
use super::thresholds::{add_unused_of_test, conditional_threshold, least_information, relevance, shuffled_threshold};
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::significance::Test;

/// The conventional level, for all triplets together, at which an interaction is significant.
const INTERACTION_ALPHA: f64 = 0.05;

/// MI-CMI: the relevance network, less the edges that a third gene explains, plus those that a third gene reveals.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
pub struct MiCmi {
    /// How information is estimated
    #[option(default = Estimator::Binned)]
    pub estimator: Estimator,
    /// The test of each pair's mutual information.
    #[option(flatten)]
    pub test: Test,
    /// The weakest edge of a triangle goes if its conditional information is below this [default: from a test at `--alpha`]
    #[option(range = 0.0..)]
    pub conditional_threshold: Option<f64>,
    /// A pair is added if a third gene raises its information to this [default: what shuffled data reach with chance 0.05]
    #[option(range = 0.0..)]
    pub interaction_threshold: Option<f64>,
    /// Add no pairs, which skips most triplets
    pub no_interactions: bool,
    /// Look for interactions in triplets that have one edge, too
    pub one_edge: bool,
    /// Leave out the weakest pair when all three of a triplet would be added
    pub drop_weakest: bool,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

/// The edges of stage 1, and what stage 2 finds out about them. Each list has a place for every regulator with every
/// gene.
struct EdgeTable {
    n_genes: usize,
    /// No pair with less information is an edge.
    least_information: f64,
    is_edge: Vec<bool>,
    is_removed: Vec<AtomicBool>,
    /// The bits of an edge's least conditional information in any triangle. The bits of floats that are not negative
    /// sort as the numbers do.
    least_conditional: Vec<AtomicU64>,
}

impl EdgeTable {
    const BYTES_PER_PAIR: usize = size_of::<bool>() + size_of::<AtomicBool>() + size_of::<AtomicU64>();

    fn new(significant: &Network, n_regulators: usize, n_genes: usize) -> Self {
        let n_places = n_regulators * n_genes;
        let mut edges = Self {
            n_genes,
            least_information: least_information(significant),
            is_edge: vec![false; n_places],
            is_removed: (0..n_places).map(|_| AtomicBool::new(false)).collect(),
            least_conditional: (0..n_places).map(|_| AtomicU64::new(f64::MAX.to_bits())).collect(),
        };
        for edge in &significant.edges {
            let place = edges.place(edge.ends());
            edges.is_edge[place] = true;
        }
        edges
    }

    #[inline]
    fn place(&self, (a, b): (usize, usize)) -> usize {
        a * self.n_genes + b
    }

    /// Whether the two genes opposite `corner` are joined. Their information is at hand, and mostly saves the lookup.
    #[inline]
    fn has_opposite(&self, triplet: &Triplet, corner: usize) -> bool {
        triplet.opposite[corner] >= self.least_information && self.is_edge[self.place(triplet.others(corner))]
    }

    /// Stage 2, for a `triangle` with these `conditional` informations.
    #[inline]
    fn prune(&self, triangle: &Triplet, conditional: [f64; 3], threshold: f64) {
        for (corner, value) in conditional.iter().enumerate() {
            let least = &self.least_conditional[self.place(triangle.others(corner))];
            // Reading is much cheaper than an atomic write, and mostly shows that none is needed.
            if value.to_bits() < least.load(Relaxed) {
                least.fetch_min(value.to_bits(), Relaxed);
            }
        }
        if let Some(corner) = triangle.opposite_weakest()
            && conditional[corner] < threshold
        {
            self.is_removed[self.place(triangle.others(corner))].store(true, Relaxed);
        }
    }

    /// The `significant` edges that were not removed. Each scores its least information, alone or in any triangle.
    fn survivors(&self, significant: &Network) -> Vec<Edge> {
        let mut survivors = Vec::new();
        for edge in &significant.edges {
            let place = self.place(edge.ends());
            if !self.is_removed[place].load(Relaxed) {
                let least = f64::from_bits(self.least_conditional[place].load(Relaxed));
                survivors.push(Edge { score: edge.score.min(least), ..*edge });
            }
        }
        survivors
    }
}

/// The dependence of a pair that a third gene reveals.
#[derive(Clone, Copy)]
struct Interaction {
    conditional: f64,
    partner: usize,
}

/// Per pair that stage 3 adds, its strongest interaction.
type Interactions = BTreeMap<(usize, usize), Interaction>;

/// A tie goes to the lower partner, so the order of the calls does not matter.
fn keep_strongest(interactions: &mut Interactions, pair: (usize, usize), new: Interaction) {
    let best = interactions.entry(pair).or_insert(new);
    if new.conditional > best.conditional || (new.conditional == best.conditional && new.partner < best.partner) {
        *best = new;
    }
}

/// The thresholds of conditional information.
#[derive(Clone, Copy)]
struct Thresholds {
    /// Stage 2 removes an edge below this.
    removal: f64,
    /// Stage 3 adds a pair from this on.
    interaction: f64,
}

impl MiCmi {
    fn check(&self) -> Result<()> {
        self.estimator.check_triplets()
    }

    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
        add_unused_of_test(&self.test, self.conditional_threshold, unused);
        if self.no_interactions {
            unused.add(&["interaction_threshold", "one_edge", "drop_weakest"], "beside `--no-interactions`");
        }
    }

    fn thresholds(&self, sweep: &Sweep, task: &Task) -> Result<Thresholds> {
        let removal = match self.conditional_threshold {
            Some(threshold) => threshold,
            None => conditional_threshold(self.estimator, &self.tuning, self.test.alpha, task)?,
        };
        let interaction = if self.no_interactions {
            f64::INFINITY
        } else if let Some(threshold) = self.interaction_threshold {
            threshold
        } else {
            shuffled_threshold(self.estimator, &self.tuning, sweep.corrected_level(INTERACTION_ALPHA), task)?
        };
        Ok(Thresholds { removal, interaction })
    }

    /// Runs stages 2 and 3. What the first finds is recorded in `edges`, and what the second finds is returned.
    fn prune_and_extend(&self, sweep: &Sweep, edges: &EdgeTable, thresholds: Thresholds) -> Result<Interactions> {
        let most_edges_in_interaction = usize::from(self.one_edge);
        let visit = |found: &mut Interactions, triplet: Triplet| {
            // Per corner, the information of the other two genes given that one.
            let conditional = triplet.opposite.map(|information| (information + triplet.synergy).max(0.0));
            let n_edges = (0..3).filter(|&corner| edges.has_opposite(&triplet, corner)).count();
            if n_edges == 3 {
                edges.prune(&triplet, conditional, thresholds.removal);
            } else if n_edges <= most_edges_in_interaction
                && conditional.iter().any(|&value| value >= thresholds.interaction)
            {
                self.add_interactions(triplet, conditional, thresholds.interaction, edges, found);
            }
        };
        // Without stage 3 only triangles matter, and their first two genes are joined.
        let wanted = |x: usize, y: usize| !self.no_interactions || edges.is_edge[edges.place((x, y))];

        let mut interactions = Interactions::new();
        for of_worker in sweep.fold(wanted, Interactions::new, visit)? {
            for (pair, interaction) in of_worker {
                keep_strongest(&mut interactions, pair, interaction);
            }
        }
        Ok(interactions)
    }

    /// Stage 3, for a `triplet` with these `conditional` informations.
    fn add_interactions(
        &self,
        triplet: Triplet,
        conditional: [f64; 3],
        threshold: f64,
        edges: &EdgeTable,
        found: &mut Interactions,
    ) {
        let all_pass = conditional.iter().all(|&value| value >= threshold);
        let dropped = if self.drop_weakest && all_pass { triplet.opposite_weakest() } else { None };
        for (corner, conditional) in conditional.into_iter().enumerate() {
            if conditional >= threshold && !edges.has_opposite(&triplet, corner) && Some(corner) != dropped {
                let interaction = Interaction { conditional, partner: triplet.genes[corner] };
                keep_strongest(found, triplet.others(corner), interaction);
            }
        }
    }
}

/// The network of the `edges` that survived and the pairs that were added.
fn assemble(mut edges: Vec<Edge>, interactions: &Interactions) -> Network {
    let mut partners = vec![None; edges.len()];
    for (&(a, b), interaction) in interactions {
        edges.push(Edge::between(a, b, interaction.conditional));
        partners.push(Some(interaction.partner as u32));
    }
    Network::of(edges)
        .with_flags("interaction", partners.iter().map(Option::is_some))
        .with_genes("partner", partners)
        .keeping(|_, _| true)
}

impl Method for MiCmi {
    fn run(&self, task: &Task) -> Result<Network> {
        let relevance = relevance(self.estimator, &self.tuning, &self.test, task.data);
        let new_sweep = |share_visited: f64| {
            let bytes_per_pair = EdgeTable::BYTES_PER_PAIR;
            let demand = Demand { candidates: None, bytes_per_pair, share_visited, advice: "`--no-interactions`" };
            Sweep::new(self.estimator, &self.tuning, demand, task)
        };
        // A sweep that is too large is refused before stage 1, unless its size depends on that stage's edges.
        let tested;
        let sweep;
        if self.no_interactions {
            tested = relevance.significant(task)?;
            sweep = new_sweep(tested.network.edges.len() as f64 / task.data.n_pairs() as f64)?;
        } else {
            sweep = new_sweep(1.0)?;
            tested = relevance.significant(task)?;
        }
        let significant = &tested.network;

        let thresholds = self.thresholds(&sweep, task)?;
        let edges = EdgeTable::new(significant, task.data.n_regulators(), task.data.n_genes());
        let interactions = self.prune_and_extend(&sweep, &edges, thresholds)?;

        let mut network = assemble(edges.survivors(significant), &interactions);
        network.diagnostics = significant.diagnostics.clone();
        network.record("conditional_threshold", thresholds.removal);
        network.record("interaction_threshold", thresholds.interaction);
        // Stage 1 may have noted that there are no edges, which no longer holds if some were added.
        if interactions.is_empty() {
            network.notes = significant.notes.clone();
        }
        Ok(tested.hold(network))
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_without_effect_are_refused() {
        let one_edge = MiCmi { one_edge: true, ..MiCmi::default() };
        assert!(one_edge.validate().is_ok());
        assert!(MiCmi { no_interactions: true, ..one_edge }.validate().is_err());
    }
}
