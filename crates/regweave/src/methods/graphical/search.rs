//! Sparse-candidate tabu search over acyclic graphs (Friedman, Nachman and Pe'er 1999), for `bn`, `sem` and `dbn`.
//!
//! Each variable keeps the gain of adding or deleting each of its candidate parents, so a move costs two regressions.
//! Which variable reaches which is kept in bit sets, so a cycle is one look-up.

use std::collections::VecDeque;

use super::score::{Model, Regression, additions};
use crate::data::Edge;
use crate::measure::conditional::Residuals;
use crate::top::Top;
use crate::{Context, Result, bad_input, random};

const MOST_ROUNDS: usize = 10;
/// Gains are rounded to multiples of the inverse of this. Equivalent moves then tie exactly, and rounding in the data
/// cannot decide between them.
const GRID: f64 = (1 << 20) as f64;

pub(super) struct Problem<'a> {
    pub model: &'a dyn Model,
    pub n_variables: usize,
    /// Only variables below this can become parents.
    pub n_sources: usize,
    /// Only variables from this on can have parents.
    pub first_child: usize,
    pub n_samples: f64,
    /// The log-likelihood that an edge must earn.
    pub penalty: f64,
    /// The most parents beside the required ones.
    pub max_parents: usize,
    pub candidates: usize,
    /// How many graphs are remembered, and how many moves may pass without a new best; 0 for hill climbing.
    pub tabu: usize,
    pub required: &'a [(usize, usize)],
    pub allowed: &'a (dyn Fn(usize, usize) -> bool + Sync),
}

#[derive(Clone, Default)]
struct Family {
    /// The required parents come first.
    parents: Vec<usize>,
    required: usize,
    children: Vec<usize>,
    /// Sorted; the parents are among them.
    candidates: Vec<usize>,
    /// Per candidate, the gain of adding or deleting it.
    gains: Vec<f64>,
    /// The gains that are possible with their candidates, largest first.
    toggles: Vec<(f64, usize)>,
    /// The gain of reversing the edge from each parent, largest first.
    reversals: Vec<(f64, usize)>,
    /// Whether the parents changed since the candidates were chosen.
    changed: bool,
}

impl Family {
    fn gain(&self, candidate: usize) -> f64 {
        self.candidates.binary_search(&candidate).map_or(f64::NEG_INFINITY, |at| self.gains[at])
    }
}

/// Adds or deletes `parent -> child`, and if `reverse`, also the edge the other way.
#[derive(Clone, Copy)]
struct Move {
    parent: usize,
    child: usize,
    reverse: bool,
}

impl Move {
    fn edges(self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        [(self.parent, self.child), (self.child, self.parent)].into_iter().take(1 + usize::from(self.reverse))
    }

    /// What the move changes in a hash of the graph.
    fn hash(self) -> u64 {
        self.edges().fold(0, |hash, (parent, child)| {
            hash ^ xxhash_rust::xxh3::xxh3_64(&((parent as u64) << 32 | child as u64).to_le_bytes())
        })
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    families: Vec<Family>,
    /// Per variable, its best gain, legal or not.
    bounds: Vec<f64>,
    /// Per source, the sources that it reaches.
    reach: Vec<Vec<u64>>,
    /// The order in which tied moves are taken.
    turns: Vec<usize>,
    residuals: Residuals<1>,
}

fn largest_first(moves: &mut Vec<(f64, usize)>) {
    moves.retain(|(gain, _)| gain.is_finite());
    moves.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
}

impl Problem<'_> {
    /// The gain of adding or deleting each of `candidates`, which are sorted and include the family's parents.
    fn gains(&self, child: usize, family: &Family, candidates: &[usize], residuals: &mut Residuals<1>) -> Vec<f64> {
        let places: Vec<usize> =
            family.parents.iter().map(|parent| candidates.partition_point(|other| other < parent)).collect();
        let mut gains = vec![0.0; candidates.len()];
        additions(self.model, child, candidates, &places, residuals, &mut gains);
        let net = |likelihood: f64| ((self.n_samples * likelihood.abs() - self.penalty) * GRID).round() / GRID;
        for (gain, &candidate) in gains.iter_mut().zip(candidates) {
            *gain = if candidate != child && (self.allowed)(candidate, child) { net(*gain) } else { f64::NEG_INFINITY };
        }
        let fit = (places.len() > family.required).then(|| Regression::new(self.model, child, &family.parents));
        for (at, &place) in places.iter().enumerate() {
            gains[place] =
                fit.as_ref().filter(|_| at >= family.required).map_or(f64::NEG_INFINITY, |fit| -net(fit.loss(at)));
        }
        gains
    }

    /// A family's parents and children, and the sources that would add most to its parents.
    fn choose_candidates(&self, child: usize, family: &Family, residuals: &mut Residuals<1>) -> Vec<usize> {
        let mut all: Vec<usize> = (0..self.n_sources)
            .chain(family.parents.iter().copied().filter(|&parent| parent >= self.n_sources))
            .collect();
        all[self.n_sources..].sort_unstable();
        if self.candidates < self.n_sources {
            let mut top =
                Top::new(self.candidates.saturating_sub(family.parents.len() - family.required).max(1), f64::MIN);
            for (&other, gain) in all
                .iter()
                .zip(self.gains(child, family, &all, residuals))
                .filter(|(other, _)| !family.parents.contains(other))
            {
                top.offer(Edge::arrow(other, child, gain));
            }
            let children = family.children.iter().filter(|&&other| other < self.n_sources);
            all = top
                .unsorted()
                .iter()
                .map(|edge| edge.ends().0)
                .chain(family.parents.iter().chain(children).copied())
                .collect();
            all.sort_unstable();
            all.dedup();
        }
        all
    }

    /// The parents of every variable in the best graph found, the required ones first.
    pub fn solve(&self, context: &Context) -> Result<Vec<Vec<usize>>> {
        let lists = (self.n_variables - self.first_child) as f64 * self.candidates.min(self.n_sources) as f64;
        context.check_memory(
            40.0 * lists + (self.n_sources as f64).powi(2) / 8.0,
            "the search",
            "fewer `--candidates`, `--regulators` or `--genes`",
        )?;
        let mut search = Search {
            problem: self,
            families: vec![Family { changed: true, ..Family::default() }; self.n_variables],
            bounds: vec![f64::NEG_INFINITY; self.n_variables],
            reach: vec![vec![0; self.n_sources.div_ceil(64)]; self.n_sources],
            turns: random::permutation(self.n_variables, &mut random::stream(context.seed, "tied moves", 0)),
            residuals: Residuals::default(),
        };
        for &(parent, child) in self.required {
            if parent == child || search.reaches(child, parent) {
                bad_input!(
                    "the required edges form a cycle, which this model cannot hold. With `--structure`, sem fits feedback loops"
                );
            }
            if !search.families[child].parents.contains(&parent) {
                search.toggle(parent, child);
                search.families[child].required += 1;
            }
        }
        for round in 1..=MOST_ROUNDS {
            let changed: Vec<usize> =
                (self.first_child..self.n_variables).filter(|&child| search.families[child].changed).collect();
            let lists = context.map(
                &format!("searching, round {round}"),
                0..changed.len(),
                Residuals::default,
                |residuals, at| self.choose_candidates(changed[at], &search.families[changed[at]], residuals),
            )?;
            for (&child, candidates) in changed.iter().zip(lists) {
                (search.families[child].candidates, search.families[child].changed) = (candidates, false);
                search.rescore(child);
            }
            (self.first_child..self.n_variables).for_each(|child| search.relist(child));
            if search.climb(context)? <= 0.0 {
                break;
            }
        }
        Ok(search.families.into_iter().map(|family| family.parents).collect())
    }
}

impl Search<'_> {
    fn reaches(&self, from: usize, to: usize) -> bool {
        from.max(to) < self.reach.len() && self.reach[from][to / 64] >> (to % 64) & 1 == 1
    }

    fn absorb(&mut self, ancestor: usize, child: usize) {
        if let Ok([own, below]) = self.reach.get_disjoint_mut([ancestor, child]) {
            own.iter_mut().zip(&*below).for_each(|(own, below)| *own |= below);
            own[child / 64] |= 1 << (child % 64);
        }
    }

    fn toggle(&mut self, parent: usize, child: usize) {
        let place = self.families[child].parents.iter().position(|&other| other == parent);
        self.families[child].changed = true;
        if let Some(place) = place {
            self.families[child].parents.remove(place);
            self.families[parent].children.retain(|&other| other != child);
        } else {
            self.families[child].parents.push(parent);
            self.families[parent].children.push(child);
        }
        if parent.max(child) >= self.reach.len() {
            return;
        }
        let mut ancestors = vec![parent];
        let mut seen = vec![false; self.reach.len()];
        for at in 0.. {
            let Some(&gene) = ancestors.get(at) else { break };
            // A new edge changes nothing for an ancestor that reaches the child already, nor for any above that one.
            let is_affected = |&other: &usize| {
                other < seen.len()
                    && !std::mem::replace(&mut seen[other], true)
                    && (place.is_some() || !self.reaches(other, child))
            };
            ancestors.extend(self.families[gene].parents.iter().copied().filter(is_affected));
        }
        if place.is_none() {
            return ancestors.into_iter().for_each(|ancestor| self.absorb(ancestor, child));
        }
        // An ancestor reaches more than any of its descendants, so this order rebuilds those first.
        ancestors
            .sort_by_cached_key(|&ancestor| self.reach[ancestor].iter().map(|word| word.count_ones()).sum::<u32>());
        for ancestor in ancestors {
            self.reach[ancestor].fill(0);
            (0..self.families[ancestor].children.len())
                .for_each(|at| self.absorb(ancestor, self.families[ancestor].children[at]));
        }
    }

    fn rescore(&mut self, child: usize) {
        let family = &self.families[child];
        let mut gains = self.problem.gains(child, family, &family.candidates, &mut self.residuals);
        if family.parents.len() - family.required >= self.problem.max_parents {
            gains
                .iter_mut()
                .zip(&family.candidates)
                .filter(|(_, other)| !family.parents.contains(other))
                .for_each(|(gain, _)| *gain = f64::NEG_INFINITY);
        }
        let mut toggles = gains.iter().copied().zip(family.candidates.iter().copied()).collect();
        largest_first(&mut toggles);
        (self.families[child].gains, self.families[child].toggles) = (gains, toggles);
    }

    /// Updates a family's reversals, which depend on its parents' gains too, and its bound.
    fn relist(&mut self, child: usize) {
        let family = &self.families[child];
        let mut reversals = family
            .parents
            .iter()
            .map(|&parent| (family.gain(parent) + self.families[parent].gain(child), parent))
            .collect();
        largest_first(&mut reversals);
        self.bounds[child] = [family.toggles.first(), reversals.first()]
            .into_iter()
            .flatten()
            .map(|best| best.0)
            .fold(f64::NEG_INFINITY, f64::max);
        self.families[child].reversals = reversals;
    }

    fn apply(&mut self, edges: impl Iterator<Item = (usize, usize)>) {
        let edges: Vec<(usize, usize)> = edges.collect();
        edges.iter().for_each(|&(parent, child)| self.toggle(parent, child));
        edges.iter().for_each(|&(_, child)| self.rescore(child));
        for &(_, child) in &edges {
            self.relist(child);
            (0..self.families[child].children.len()).for_each(|at| self.relist(self.families[child].children[at]));
        }
    }

    fn best_move(&self, is_tabu: impl Fn(Move) -> bool) -> Option<(f64, Move)> {
        let (mut best, mut to_beat) = (None, f64::NEG_INFINITY);
        for &child in &self.turns {
            if self.bounds[child] <= to_beat {
                continue;
            }
            let family = &self.families[child];
            for (moves, reverse) in [(&family.toggles, false), (&family.reversals, true)] {
                let closes_cycle = |parent: usize| {
                    if reverse {
                        family.parents.iter().any(|&other| self.reaches(parent, other))
                    } else {
                        self.reaches(child, parent)
                    }
                };
                let better =
                    moves.iter().take_while(|(gain, _)| *gain > to_beat).filter(|&&(_, parent)| !closes_cycle(parent));
                if let Some(found) = better
                    .map(|&(gain, parent)| (gain, Move { parent, child, reverse }))
                    .find(|&(_, step)| !is_tabu(step))
                {
                    (best, to_beat) = (Some(found), found.0);
                }
            }
        }
        best
    }

    /// Moves until the best graph has stood for long enough, and returns to that one. Returns the total gain.
    fn climb(&mut self, context: &Context) -> Result<f64> {
        let (mut hash, mut recent, mut since_best) = (0, VecDeque::new(), Vec::new());
        let (mut score, mut best) = (0.0, 0.0);
        while let Some((gain, step)) = self.best_move(|step| recent.contains(&(hash ^ step.hash()))) {
            context.check_cancelled()?;
            // A loop of moves gains nothing on paper, so rounding must not make it look like progress.
            let improves = score + gain > best + 64.0 / GRID;
            if !improves && since_best.len() >= self.problem.tabu {
                break;
            }
            recent.push_front(hash);
            recent.truncate(self.problem.tabu);
            (hash, score) = (hash ^ step.hash(), score + gain);
            self.apply(step.edges());
            since_best.push(step);
            if improves {
                best = score;
                since_best.clear();
            }
        }
        since_best.into_iter().rev().for_each(|step| self.apply(step.edges().rev()));
        Ok(best)
    }
}
