//! The graphs that `bn` and `sem` choose from: those that the regulator list and the user's knowledge allow.
//!
//! This sets up the search for both methods. With the sparse penalty it then tests the edges that were found against
//! the null of shuffled data, which the published methods do not do.

use std::collections::HashSet;

use super::pdag::equivalence_class;
use super::score::Regression;
use super::search::{EdgeCost, Problem, SearchOptions, best_parents};
use crate::data::{Edge, Network};
use crate::measure::{Correlation, Correlations, PairMatrix};
use crate::methods::Task;
use crate::significance::DefaultThreshold;
use crate::stats::gaussian_information;
use crate::{Result, bad_input};

/// A gene has at least this many fewer parents than samples. The mean takes one degree of freedom, which leaves two.
pub(super) const SPARE_SAMPLES: usize = 3;
/// The search tries a pair in both directions and beside several sets of parents, and each try is a test. A p-value given
/// other parents is multiplied by this rough count of them, as in Bonferroni's correction.
const TRIES_PER_PAIR: f64 = 10.0;

/// The structures that the data and the user's knowledge allow.
pub(super) struct Space<'a> {
    /// The rows of the regulators.
    pub correlations: PairMatrix,
    pub task: &'a Task<'a>,
    required: HashSet<(usize, usize)>,
    forbidden: HashSet<(usize, usize)>,
    exogenous: HashSet<usize>,
}

/// The best acyclic graph that the search found.
pub(super) struct Found {
    /// Each gene's parents.
    pub parents: Vec<Vec<usize>>,
    /// The log-likelihood that a further edge would have to earn.
    pub penalty: f64,
}

impl<'a> Space<'a> {
    /// Refuses knowledge that contradicts itself or the regulator list.
    pub fn new(task: &'a Task<'a>) -> Result<Self> {
        let Task { data, context, priors, .. } = *task;
        let space = Self {
            correlations: Correlations::matrix(data, Correlation::Pearson, data.n_regulators(), context)?,
            task,
            required: priors.required.iter().copied().collect(),
            forbidden: priors.forbidden.iter().copied().collect(),
            exogenous: priors.exogenous.iter().copied().collect(),
        };
        for &(parent, child) in priors.required.iter().chain(priors.structure.iter().flatten()) {
            if !space.allows(parent, child) {
                bad_input!(
                    "the edge {} -> {} is asked for, but it is forbidden, a self-loop, not from a regulator, or to an exogenous gene",
                    data.genes()[parent],
                    data.genes()[child]
                );
            }
        }
        Ok(space)
    }

    pub fn allows(&self, parent: usize, child: usize) -> bool {
        // The search asks this of every pair, and the sets are mostly empty, so that is tested before any hashing.
        let is_barred = (!self.exogenous.is_empty() && self.exogenous.contains(&child))
            || (!self.forbidden.is_empty() && self.forbidden.contains(&(parent, child)));
        parent != child && parent < self.task.data.n_regulators() && !is_barred
    }

    pub fn requires(&self, parent: usize, child: usize) -> bool {
        self.required.contains(&(parent, child))
    }

    pub fn n_samples(&self) -> f64 {
        self.task.data.effective_samples() as f64
    }

    /// Searches for the best acyclic graph. Its diagnostics and notes go to `network`.
    pub fn search(&self, options: &SearchOptions, network: &mut Network) -> Result<Found> {
        let Task { data, context, priors, .. } = *self.task;
        let draw_null = || DefaultThreshold::new(data, &self.correlations, &Correlation::Pearson, &context.whole());
        let EdgeCost { penalty, null } =
            options.edge_cost(self.n_samples(), data.n_regulators(), draw_null, network)?;
        // Pairs of heavy-tailed genes have a higher threshold than the one in the penalty.
        let passes_own_threshold = |parent: usize, child: usize| {
            let r = self.correlations.get(parent, child);
            null.as_ref().is_none_or(|null| null.tier_thresholds.passes((parent, child), r))
        };
        let problem = Problem {
            model: &self.correlations,
            n_variables: data.n_genes(),
            n_sources: data.n_regulators(),
            first_child: 0,
            n_samples: self.n_samples(),
            penalty,
            max_parents: options.max_parents.min(data.effective_samples().saturating_sub(SPARE_SAMPLES)),
            n_candidates: options.candidates,
            tabu: options.tabu,
            required: &priors.required,
            allowed: &|parent, child| self.allows(parent, child) && passes_own_threshold(parent, child),
        };
        let mut found = Found { parents: best_parents(&problem, context)?, penalty };
        if let Some(null) = &null {
            null.record_null(network);
            self.drop_insignificant(null, &mut found);
        }
        Ok(found)
    }

    /// The p-value of the edge from each of `parents` to `child`; `None` for a required edge, which is not tested. An
    /// edge may show its information alone, or given the other parents.
    fn p_values(&self, null: &DefaultThreshold, child: usize, parents: &[usize]) -> Vec<Option<f64>> {
        let fit = Regression::new(&self.correlations, child, parents);
        let mut p_values = Vec::new();
        for (at, &parent) in parents.iter().enumerate() {
            let alone = null.p_value((parent, child), gaussian_information(self.correlations.get(parent, child)));
            let given_others = TRIES_PER_PAIR * null.p_value((parent, child), fit.loss(at));
            p_values.push(if self.requires(parent, child) { None } else { Some(alone.min(given_others)) });
        }
        p_values
    }

    /// Drops edges until the false discovery rate holds among the rest, and raises the penalty to match.
    fn drop_insignificant(&self, null: &DefaultThreshold, found: &mut Found) {
        let mut p_values = Vec::new();
        for (child, parents) in found.parents.iter().enumerate() {
            p_values.push(self.p_values(null, child, parents));
        }
        let level = null.level(p_values.iter().flatten().flatten().copied());
        for (parents, p_values) in found.parents.iter_mut().zip(p_values) {
            let staying = parents.iter().zip(p_values).filter(|(_, p)| p.is_none_or(|p| p <= level));
            *parents = staying.map(|(&parent, _)| parent).collect();
        }
        found.penalty = found.penalty.max(self.n_samples() * null.information_at(level));
    }

    /// Of the `edges` of an acyclic graph, leaves directed those whose direction the data or the user's knowledge fix.
    pub fn mark_directions(&self, edges: &mut [Edge]) {
        let arcs: Vec<(usize, usize)> = edges.iter().map(Edge::ends).collect();
        let is_forced = |parent: usize, child: usize| !self.allows(child, parent) || self.requires(parent, child);
        let directions = equivalence_class(self.task.data.n_genes(), &arcs, is_forced);
        for (edge, directed) in edges.iter_mut().zip(directions) {
            edge.directed = directed;
        }
    }
}
