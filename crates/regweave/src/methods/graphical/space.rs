//! What `bn`, `sem` and `dbn` search: the structures that are allowed, and what an edge must earn.

use std::collections::HashSet;

use super::equivalence_class;
use super::score::Regression;
use super::search::Problem;
use crate::data::Network;
use crate::measure::{Correlation, Correlations, PairMatrix};
use crate::methods::Task;
use crate::options::{Choice, Options};
use crate::significance::Chance;
use crate::stats::gaussian_information;
use crate::{Result, bad_input};

/// What an edge must earn in log-likelihood.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Penalty {
    /// BIC plus the logarithm of the number of regulators, and more than shuffled data give
    Sparse,
    /// Half the logarithm of the number of samples
    Bic,
    /// 1
    Aic,
}

/// The options of a search over structures.
#[derive(Debug, Clone, Options)]
pub struct SearchOptions {
    /// What an edge must earn
    #[option(default = Penalty::Sparse, alias = "criterion")]
    pub penalty: Penalty,
    /// The most parents of a gene
    #[option(default = 5, range = 1..=1_000_000)]
    pub max_parents: usize,
    /// How many candidate parents each gene has in a round
    #[option(default = 15, range = 1..=1_000_000)]
    pub candidates: usize,
    /// How many graphs the tabu search remembers; 0 for hill climbing
    #[option(default = 10, range = 0..=10_000)]
    pub tabu: usize,
}

impl SearchOptions {
    /// The penalty per edge, and the chance level if that has a part in it. `chance` is asked for only then.
    pub(super) fn penalty(
        &self,
        n_samples: f64,
        n_sources: usize,
        chance: impl FnOnce() -> Result<Chance>,
        network: &mut Network,
    ) -> Result<(f64, Option<Chance>)> {
        let (penalty, chance) = match self.penalty {
            Penalty::Aic => (1.0, None),
            Penalty::Bic => (n_samples.ln() / 2.0, None),
            Penalty::Sparse => {
                let chance = chance()?;
                let sparse = n_samples.ln() / 2.0 + (n_sources as f64).ln();
                (sparse.max(n_samples * chance.floor - 1e-3), Some(chance))
            }
        };
        network.record("penalty_per_edge", penalty);
        Ok((penalty, chance))
    }
}

/// The structures that the data and the user's knowledge allow.
pub(super) struct Space<'a> {
    pub correlations: PairMatrix,
    pub task: &'a Task<'a>,
    forbidden: HashSet<(usize, usize)>,
    exogenous: HashSet<usize>,
}

impl<'a> Space<'a> {
    pub fn new(task: &'a Task<'a>) -> Result<Self> {
        let correlations =
            Correlations::matrix(task.data, Correlation::Pearson, task.data.n_regulators(), task.context)?;
        let space = Self {
            correlations,
            task,
            forbidden: task.priors.forbidden.iter().copied().collect(),
            exogenous: task.priors.exogenous.iter().copied().collect(),
        };
        if let Some(&(parent, child)) = task
            .priors
            .required
            .iter()
            .chain(task.priors.structure.iter().flatten())
            .find(|&&(parent, child)| !space.allows(parent, child))
        {
            let genes = task.data.genes();
            bad_input!(
                "the edge {} -> {} is asked for, but it is forbidden, a self-loop, not from a regulator, or to an exogenous gene",
                genes[parent],
                genes[child]
            );
        }
        Ok(space)
    }

    pub fn allows(&self, parent: usize, child: usize) -> bool {
        let is_barred = (!self.exogenous.is_empty() && self.exogenous.contains(&child))
            || (!self.forbidden.is_empty() && self.forbidden.contains(&(parent, child)));
        parent != child && parent < self.task.data.n_regulators() && !is_barred
    }

    pub fn n_samples(&self) -> f64 {
        self.task.data.effective_samples() as f64
    }

    /// The parents of each gene in the best acyclic graph, and the penalty per edge.
    pub fn search(&self, options: &SearchOptions, network: &mut Network) -> Result<(Vec<Vec<usize>>, f64)> {
        let Task { data, context, priors, .. } = *self.task;
        let chance = || Chance::new(data, &self.correlations, &Correlation::Pearson, &context.whole());
        let (penalty, chance) = options.penalty(self.n_samples(), data.n_regulators(), chance, network)?;
        let passes = |parent, child| {
            let r = self.correlations.get(parent, child);
            chance.as_ref().is_none_or(|chance| chance.tier_floors.passes((parent, child), r))
        };
        let problem = Problem {
            model: &self.correlations,
            n_variables: data.n_genes(),
            n_sources: data.n_regulators(),
            first_child: 0,
            n_samples: self.n_samples(),
            penalty,
            max_parents: options.max_parents.min(data.effective_samples().saturating_sub(3)),
            candidates: options.candidates,
            tabu: options.tabu,
            required: &priors.required,
            allowed: &|parent, child| self.allows(parent, child) && passes(parent, child),
        };
        let mut parents = problem.solve(context)?;
        let Some(chance) = &chance else { return Ok((parents, penalty)) };
        chance.report(network);
        let level = self.hold(chance, &mut parents);
        Ok((parents, penalty.max(self.n_samples() * chance.floor_at(level))))
    }

    /// Holds the false discovery rate among the edges of a graph, and returns the level that does it. An edge is judged
    /// by its information alone, or given the gene's other parents.
    fn hold(&self, chance: &Chance, parents: &mut [Vec<usize>]) -> f64 {
        // The search tries a pair in both directions and beside several sets of parents, and each is a test.
        const TRIES: f64 = 10.0;
        let required: HashSet<&(usize, usize)> = self.task.priors.required.iter().collect();
        let mut p_values = Vec::new();
        for (child, parents) in parents.iter().enumerate() {
            let fit = Regression::new(&self.correlations, child, parents);
            for (at, &parent) in parents.iter().enumerate() {
                let alone = chance.p_value((parent, child), gaussian_information(self.correlations.get(parent, child)));
                let given_others = TRIES * chance.p_value((parent, child), fit.loss(at));
                p_values.push((!required.contains(&(parent, child))).then_some(alone.min(given_others)));
            }
        }
        let level = chance.level(p_values.iter().flatten().copied());
        let mut p_values = p_values.into_iter();
        for parents in parents {
            parents.retain(|_| p_values.next().flatten().is_none_or(|p| p <= level));
        }
        level
    }

    /// For each of the `arcs` of an acyclic graph, whether the data or the user's knowledge fix its direction.
    pub fn directions(&self, arcs: &[(usize, usize)]) -> Vec<bool> {
        let required: HashSet<&(usize, usize)> = self.task.priors.required.iter().collect();
        equivalence_class(self.task.data.n_genes(), arcs, |parent, child| {
            !self.allows(child, parent) || required.contains(&(parent, child))
        })
    }
}

/// Every `(parent, child)`, child by child.
pub(super) fn arcs(parents: &[Vec<usize>]) -> Vec<(usize, usize)> {
    parents.iter().enumerate().flat_map(|(child, parents)| parents.iter().map(move |&parent| (parent, child))).collect()
}
