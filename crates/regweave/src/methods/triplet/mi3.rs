//! MI3 (Luo et al. 2008): for each gene, the pair of regulators with the largest `I(T;A|B) + I(T;B|A)`.

use super::{Sweep, shuffled_threshold};
use crate::Result;
use crate::data::{Edge, Network, Note};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::graphical::reaches;
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};

/// MI3: two parents per gene, merged into a graph without cycles.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct Mi3 {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// The chance that shuffled data would keep any edge; 1 keeps both edges of every model
    #[option(default = 0.05, range = SHARE)]
    pub alpha: f64,
    /// Keep models that close a cycle
    pub cycles: bool,
    /// Try only each gene's so many most informative regulators [default: all]
    #[option(range = 2..=1_000_000)]
    pub candidates: Option<usize>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

#[derive(Clone, Copy)]
struct Model {
    value: f64,
    parents: (usize, usize),
    synergy: f64,
}

impl Model {
    fn improve(&mut self, other: Self) {
        if other.value > self.value || (other.value == self.value && other.parents < self.parents) {
            *self = other;
        }
    }
}

impl Mi3 {
    fn check(&self) -> Result<()> {
        self.estimator.triplet_nanos(&self.tuning, 0).map(drop)
    }
}

impl Method for Mi3 {
    fn run(&self, task: &Task) -> Result<Network> {
        let (regulators, n_genes) = (task.data.n_regulators(), task.data.n_genes());
        let sweep = Sweep::new(self.estimator, &self.tuning, self.candidates, (0.0, 1.0), "`--candidates`", task)?;
        let none = || vec![Model { value: f64::NEG_INFINITY, parents: (0, 0), synergy: 0.0 }; n_genes];
        let workers = sweep.fold(
            |_, _| true,
            none,
            |models, triplet| {
                let total = triplet.opposite.iter().sum::<f64>() + 2.0 * triplet.synergy;
                for corner in if triplet.genes[2] < regulators { 0..3 } else { 2..3 } {
                    let model = Model {
                        value: total - triplet.opposite[corner],
                        parents: triplet.others(corner),
                        synergy: triplet.synergy,
                    };
                    models[triplet.genes[corner]].improve(model);
                }
            },
        )?;
        let mut models = none();
        workers
            .into_iter()
            .for_each(|found| models.iter_mut().zip(found).for_each(|(model, other)| model.improve(other)));

        let mut targets: Vec<usize> = (0..n_genes).filter(|&gene| models[gene].value.is_finite()).collect();
        targets.sort_by(|&a, &b| models[b].value.total_cmp(&models[a].value));
        let (mut children, mut edges, mut accepted) = (vec![Vec::new(); n_genes], Vec::new(), Vec::new());
        for target in targets {
            let Model { parents: (first, second), synergy, value } = models[target];
            if self.cycles || !reaches(&children, target, |gene| gene == first || gene == second) {
                for (parent, partner) in [(first, second), (second, first)] {
                    children[parent].push(target);
                    edges.push(Edge::arrow(
                        parent,
                        target,
                        (sweep.triplets.information().get(parent, target) + synergy).max(0.0),
                    ));
                    accepted.push((value, partner as u32));
                }
            }
        }
        let least = if self.alpha < 1.0 {
            shuffled_threshold(self.estimator, &self.tuning, self.alpha / (3.0 * sweep.count.max(1.0)), task)?
        } else {
            0.0
        };
        let mut network = Network::of(edges)
            .with_numbers("mi3", accepted.iter().map(|&(value, _)| value))
            .with_genes("partner", accepted.iter().map(|&(_, partner)| Some(partner)))
            .keeping(|_, edge| edge.score >= least);
        network.record("threshold", least);
        if network.kept_edges().next().is_none() {
            network.notes.push(Note::no_edges("no gene has a pair of regulators that is better than shuffled genes give. `--edges M` lists the best all the same"));
        }
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
