//! What a search is asked to solve, and what adding or deleting a parent gains.

use super::family::{Family, IMPOSSIBLE};
use crate::data::Edge;
use crate::measure::conditional::Residuals;
use crate::methods::graphical::score::{Model, Regression, additions};
use crate::top::Top;

/// Gains are rounded to multiples of the inverse of this. Equivalent moves then tie exactly, and rounding in the data
/// cannot decide between them.
pub(super) const GRID: f64 = (1 << 20) as f64;

/// The data, the score and the limits of a search.
pub(crate) struct Problem<'a> {
    pub model: &'a dyn Model,
    pub n_variables: usize,
    /// Only variables below this, the sources, can be chosen as parents.
    pub n_sources: usize,
    /// Only variables from this on can have parents.
    pub first_child: usize,
    pub n_samples: f64,
    /// The log-likelihood that an edge must earn.
    pub penalty: f64,
    /// The most parents beside the required ones.
    pub max_parents: usize,
    /// How many candidate parents a variable has in a round.
    pub n_candidates: usize,
    /// How many graphs are remembered, and how many moves may pass without a new best; 0 for hill climbing.
    pub tabu: usize,
    /// The `(parent, child)` edges that every graph holds.
    pub required: &'a [(usize, usize)],
    /// Whether the edge from a parent to a child may be added.
    pub allowed: &'a (dyn Fn(usize, usize) -> bool + Sync),
}

impl Problem<'_> {
    /// What an edge adds to the score, if it adds `likelihood` per sample to the log-likelihood.
    fn worth(&self, likelihood: f64) -> f64 {
        ((self.n_samples * likelihood.abs() - self.penalty) * GRID).round() / GRID
    }

    /// The gain of adding or deleting each of `candidates`, which are sorted and include the family's parents.
    pub(super) fn gains(
        &self,
        child: usize,
        family: &Family,
        candidates: &[usize],
        residuals: &mut Residuals<1>,
    ) -> Vec<f64> {
        let place_of = |parent: &usize| candidates.partition_point(|other| other < parent);
        let places: Vec<usize> = family.parents.iter().map(place_of).collect();

        let mut gains = vec![0.0; candidates.len()];
        additions(self.model, child, candidates, &places, residuals, &mut gains);
        for (gain, &candidate) in gains.iter_mut().zip(candidates) {
            let is_allowed = candidate != child && (self.allowed)(candidate, child);
            *gain = if is_allowed { self.worth(*gain) } else { IMPOSSIBLE };
        }

        // A present parent can only be deleted, and a required one not even that.
        for &place in &places[..family.n_required] {
            gains[place] = IMPOSSIBLE;
        }
        if family.n_chosen() > 0 {
            let fit = Regression::new(self.model, child, &family.parents);
            for (at, &place) in places.iter().enumerate().skip(family.n_required) {
                gains[place] = -self.worth(fit.loss(at));
            }
        }
        gains
    }

    /// Every source, and the family's required parents that are not sources, sorted.
    fn possible_parents(&self, family: &Family) -> Vec<usize> {
        let mut possible: Vec<usize> = (0..self.n_sources).collect();
        possible.extend(family.parents.iter().filter(|&&parent| parent >= self.n_sources));
        possible[self.n_sources..].sort_unstable();
        possible
    }

    /// The candidates of `child` for a round, sorted: its parents, the sources that would add most to those, and its
    /// children, so that the edges to them can be reversed.
    pub(super) fn choose_candidates(&self, child: usize, family: &Family, residuals: &mut Residuals<1>) -> Vec<usize> {
        let possible = self.possible_parents(family);
        if self.n_candidates >= self.n_sources {
            return possible;
        }

        let n_new = self.n_candidates.saturating_sub(family.n_chosen()).max(1);
        let mut best = Top::new(n_new, f64::MIN);
        let gains = self.gains(child, family, &possible, residuals);
        for (&other, gain) in possible.iter().zip(gains) {
            if !family.parents.contains(&other) {
                best.offer(Edge::arrow(other, child, gain));
            }
        }

        let mut candidates: Vec<usize> = best.unsorted().iter().map(|edge| edge.source as usize).collect();
        candidates.extend(&family.parents);
        candidates.extend(family.children.iter().filter(|&&other| other < self.n_sources));
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}
