//! MI-CMI (Liang and Wang 2008). The three stages are the paper's; the rules of stages 2 and 3 are our own.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::{Sweep, Triplet, conditional_threshold, relevance, shuffled_threshold};
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::significance::Test;

/// MI-CMI: the relevance network, less the edges that a third gene explains, plus those that a third gene reveals.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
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

/// Per added pair, its largest conditional information and the gene that gives it.
type Added = BTreeMap<(usize, usize), (f64, usize)>;

fn add(added: &mut Added, pair: (usize, usize), value: f64, partner: usize) {
    let best = added.entry(pair).or_insert((value, partner));
    if value > best.0 || (value == best.0 && partner < best.1) {
        *best = (value, partner);
    }
}

impl MiCmi {
    fn check(&self) -> Result<()> {
        self.estimator.triplet_nanos(&self.tuning, 0).map(drop)
    }
}

impl Method for MiCmi {
    fn run(&self, task: &Task) -> Result<Network> {
        let (regulators, n_genes) = (task.data.n_regulators(), task.data.n_genes());
        let relevance = relevance(self.estimator, &self.tuning, &self.test, task.data);
        let mut significant = self.no_interactions.then(|| relevance.significant(task)).transpose()?;
        let share =
            significant.as_ref().map_or(1.0, |tested| tested.network.edges.len() as f64 / task.data.n_pairs() as f64);
        let sweep = Sweep::new(self.estimator, &self.tuning, None, (10.0, share), "`--no-interactions`", task)?;
        let tested = significant.take().map_or_else(|| relevance.significant(task), Ok)?;
        let significant = &tested.network;
        let joined_from = significant.edges.last().map_or(f64::INFINITY, |edge| edge.score - 1e-12);
        let removed_below = self
            .conditional_threshold
            .map_or_else(|| conditional_threshold(self.estimator, &self.tuning, self.test.alpha, task), Ok)?;
        let added_from = match self.interaction_threshold {
            _ if self.no_interactions => f64::INFINITY,
            Some(threshold) => threshold,
            None => shuffled_threshold(self.estimator, &self.tuning, 0.05 / (3.0 * sweep.count.max(1.0)), task)?,
        };

        // The bits of numbers that are not negative sort as the numbers do.
        let least: Vec<AtomicU64> = (0..regulators * n_genes).map(|_| AtomicU64::new(f64::MAX.to_bits())).collect();
        let removed: Vec<AtomicBool> = least.iter().map(|_| AtomicBool::new(false)).collect();
        let slot = |(a, b): (usize, usize)| a * n_genes + b;
        let mut joined = vec![false; least.len()];
        significant.edges.iter().for_each(|edge| joined[slot(edge.ends())] = true);
        let visit = |added: &mut Added, triplet: Triplet| {
            let conditional = triplet.opposite.map(|information| (information + triplet.synergy).max(0.0));
            let is_edge =
                |corner: usize| triplet.opposite[corner] >= joined_from && joined[slot(triplet.others(corner))];
            let edges = (0..3).filter(|&corner| is_edge(corner)).count();
            if edges == 3 {
                for (corner, value) in conditional.iter().enumerate() {
                    let least = &least[slot(triplet.others(corner))];
                    if value.to_bits() < least.load(Relaxed) {
                        least.fetch_min(value.to_bits(), Relaxed);
                    }
                }
                if let Some(corner) = triplet.opposite_weakest().filter(|&corner| conditional[corner] < removed_below) {
                    removed[slot(triplet.others(corner))].store(true, Relaxed);
                }
            } else if edges <= usize::from(self.one_edge) && conditional.iter().any(|&value| value >= added_from) {
                let all_pass = conditional.iter().all(|&value| value >= added_from);
                let dropped = triplet.opposite_weakest().filter(|_| self.drop_weakest && all_pass);
                for corner in (0..3)
                    .filter(|&corner| conditional[corner] >= added_from && !is_edge(corner) && Some(corner) != dropped)
                {
                    add(added, triplet.others(corner), conditional[corner], triplet.genes[corner]);
                }
            }
        };
        let wanted = |x: usize, y: usize| !self.no_interactions || joined[slot((x, y))];
        let mut added = Added::new();
        for (pair, (value, partner)) in sweep.fold(wanted, Added::new, visit)?.into_iter().flatten() {
            add(&mut added, pair, value, partner);
        }

        let survivors = significant.edges.iter().filter(|edge| !removed[slot(edge.ends())].load(Relaxed));
        let mut edges: Vec<Edge> = survivors
            .map(|edge| Edge { score: edge.score.min(f64::from_bits(least[slot(edge.ends())].load(Relaxed))), ..*edge })
            .collect();
        let partners: Vec<Option<u32>> =
            edges.iter().map(|_| None).chain(added.values().map(|&(_, partner)| Some(partner as u32))).collect();
        edges.extend(added.iter().map(|(&(a, b), &(value, _))| Edge::between(a, b, value)));
        let mut network = Network {
            diagnostics: significant.diagnostics.clone(),
            notes: if added.is_empty() { significant.notes.clone() } else { Vec::new() },
            ..Network::of(edges)
        };
        network.record("conditional_threshold", removed_below);
        network.record("interaction_threshold", added_from);
        let network = network.with_flags("interaction", partners.iter().map(Option::is_some));
        Ok(tested.hold(network.with_genes("partner", partners).keeping(|_, _| true)))
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
