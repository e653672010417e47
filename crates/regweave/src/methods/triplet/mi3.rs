//! MI3 (Luo et al. 2008): gives each target T the pair of regulators A and B with the largest
//!
//! ```text
//! I(T; A | B) + I(T; B | A)  =  I(T; A) + I(T; B) + 2 × synergy
//! ```
//!
//! Such a pair is the target's *model*. The rest is our own: models are taken from the best down unless they close a
//! cycle, the edge A → T scores I(T; A | B), and it is kept if shuffled triplets would not reach that.

use super::sweep::{Demand, Sweep, Triplet};
use super::thresholds::shuffled_threshold;
use crate::Result;
use crate::data::{Edge, Network, Note};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::graphical::reaches;
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE, Unused};

/// MI3: two parents per gene, merged into a graph without cycles.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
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

/// A pair of regulators for a target.
#[derive(Clone, Copy)]
struct Model {
    value: f64,
    parents: (usize, usize),
    synergy: f64,
}

impl Model {
    /// Stands for no model. Any other improves on it.
    const NONE: Self = Self { value: f64::NEG_INFINITY, parents: (0, 0), synergy: 0.0 };

    /// Takes the better of the two. A tie goes to the lower gene numbers, so the order of the calls does not matter.
    fn improve(&mut self, other: Self) {
        if other.value > self.value || (other.value == self.value && other.parents < self.parents) {
            *self = other;
        }
    }
}

/// Each gene's best model.
fn best_models(sweep: &Sweep, n_genes: usize, n_regulators: usize) -> Result<Vec<Model>> {
    let visit = |models: &mut Vec<Model>, triplet: Triplet| {
        let total = triplet.opposite.iter().sum::<f64>() + 2.0 * triplet.synergy;
        // Both parents must be regulators, so a gene that is none can only be the target.
        let first_target = if triplet.genes[Triplet::LAST] < n_regulators { 0 } else { Triplet::LAST };
        for corner in first_target..3 {
            let value = total - triplet.opposite[corner];
            let model = Model { value, parents: triplet.others(corner), synergy: triplet.synergy };
            models[triplet.genes[corner]].improve(model);
        }
    };
    let no_models = || vec![Model::NONE; n_genes];
    let mut best = no_models();
    for of_worker in sweep.fold(|_, _| true, no_models, visit)? {
        for (model, other) in best.iter_mut().zip(of_worker) {
            model.improve(other);
        }
    }
    Ok(best)
}

impl Mi3 {
    fn check(&self) -> Result<()> {
        self.estimator.check_triplets()
    }

    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
    }

    /// The edges of the `models`, from the best model down.
    fn merge(&self, models: &[Model], sweep: &Sweep) -> Network {
        let mut targets: Vec<usize> = (0..models.len()).filter(|&gene| models[gene].value.is_finite()).collect();
        targets.sort_by(|&a, &b| models[b].value.total_cmp(&models[a].value));

        let mut children = vec![Vec::new(); models.len()];
        let mut edges = Vec::new();
        let mut values = Vec::new();
        let mut partners = Vec::new();
        for target in targets {
            let Model { parents: (first, second), synergy, value } = models[target];
            if !self.cycles && reaches(&children, target, |gene| gene == first || gene == second) {
                continue;
            }
            for (parent, partner) in [(first, second), (second, first)] {
                children[parent].push(target);
                let given_partner = sweep.information().get(parent, target) + synergy;
                edges.push(Edge::arrow(parent, target, given_partner.max(0.0)));
                values.push(value);
                partners.push(Some(partner as u32));
            }
        }
        Network::of(edges).with_numbers("mi3", values).with_genes("partner", partners)
    }
}

impl Method for Mi3 {
    fn run(&self, task: &Task) -> Result<Network> {
        let demand =
            Demand { candidates: self.candidates, bytes_per_pair: 0, share_visited: 1.0, advice: "`--candidates`" };
        let sweep = Sweep::new(self.estimator, &self.tuning, demand, task)?;
        let models = best_models(&sweep, task.data.n_genes(), task.data.n_regulators())?;
        let threshold = if self.alpha < 1.0 {
            shuffled_threshold(self.estimator, &self.tuning, sweep.corrected_level(self.alpha), task)?
        } else {
            0.0
        };

        let mut network = self.merge(&models, &sweep).keeping(|_, edge| edge.score >= threshold);
        network.record("threshold", threshold);
        if network.kept_edges().next().is_none() {
            network.notes.push(Note::no_edges(
                "no gene has a pair of regulators that is better than shuffled genes give. `--edges M` lists the best all the same",
            ));
        }
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
