//! The rounds of the search, and the tabu search within a round.

use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_64;

use super::family::{Family, IMPOSSIBLE, Offer, best_first};
use super::problem::{GRID, Problem};
use super::reach::Reach;
use crate::measure::conditional::Residuals;
use crate::{Context, Result, bad_input, random};

/// The search ends with the first round that gains nothing. This bounds its time if small gains keep coming.
const MOST_ROUNDS: usize = 10;
/// A graph is a new best only if it gains more than this. A loop of moves gains nothing on paper, but each of its gains
/// is rounded to the grid, and that must not look like progress.
const LEAST_PROGRESS: f64 = 64.0 / GRID;
/// A candidate's number in the old list and in the new one, its gain, and its offer.
const BYTES_PER_CANDIDATE: f64 = 40.0;

/// The parents of every variable in the best graph found, the required ones first.
pub(crate) fn best_parents(problem: &Problem, context: &Context) -> Result<Vec<Vec<usize>>> {
    let n_children = problem.n_variables - problem.first_child;
    let n_candidates = n_children as f64 * problem.n_candidates.min(problem.n_sources) as f64;
    let bytes = BYTES_PER_CANDIDATE * n_candidates + Reach::bytes(problem.n_sources);
    context.check_memory(bytes, "the search", "fewer `--candidates`, `--regulators` or `--genes`")?;

    let mut search = Search::new(problem, context.seed);
    search.add_required_edges()?;
    for round in 1..=MOST_ROUNDS {
        search.renew_candidates(round, context)?;
        let gain = search.climb(context)?;
        if gain <= 0.0 {
            break;
        }
    }
    Ok(search.families.into_iter().map(|family| family.parents).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// Deletes the edge if it is there, and else adds it.
    Toggle,
    Reverse,
}

/// A change to the edge `parent -> child`.
#[derive(Clone, Copy)]
struct Move {
    change: Change,
    parent: usize,
    child: usize,
}

impl Move {
    /// The edges that the move toggles. A reversal deletes before it adds, so the graph is never cyclic.
    fn edges(self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let count = if self.change == Change::Reverse { 2 } else { 1 };
        [(self.parent, self.child), (self.child, self.parent)].into_iter().take(count)
    }

    /// A graph's hash is the exclusive or of its edges' hashes, so the move changes it by an exclusive or with this.
    fn hash(self) -> u64 {
        let mut hash = 0;
        for (parent, child) in self.edges() {
            let edge = ((parent as u64) << 32) | child as u64;
            hash ^= xxh3_64(&edge.to_le_bytes());
        }
        hash
    }
}

/// The present graph, with the gain of every move from it.
struct Search<'a> {
    problem: &'a Problem<'a>,
    families: Vec<Family>,
    /// Each family's [`Family::largest_gain`]. They lie side by side here, because every move reads them all.
    bounds: Vec<f64>,
    reach: Reach,
    /// The variables in the random order in which tied moves are taken.
    turns: Vec<usize>,
    residuals: Residuals<1>,
}

impl<'a> Search<'a> {
    /// The graph without edges.
    fn new(problem: &'a Problem<'a>, seed: u64) -> Self {
        Self {
            problem,
            families: vec![Family::default(); problem.n_variables],
            bounds: vec![IMPOSSIBLE; problem.n_variables],
            reach: Reach::new(problem.n_sources),
            turns: random::permutation(problem.n_variables, &mut random::stream(seed, "tied moves", 0)),
            residuals: Residuals::default(),
        }
    }

    fn add_required_edges(&mut self) -> Result<()> {
        for &(parent, child) in self.problem.required {
            if parent == child || self.reach.reaches(child, parent) {
                bad_input!(
                    "the required edges form a cycle, which this model cannot hold. With `--structure`, sem fits feedback loops"
                );
            }
            if !self.families[child].parents.contains(&parent) {
                self.toggle(parent, child);
                self.families[child].n_required += 1;
            }
        }
        Ok(())
    }

    /// Chooses new candidates for the variables whose parents have changed.
    fn renew_candidates(&mut self, round: usize, context: &Context) -> Result<()> {
        let children = self.problem.first_child..self.problem.n_variables;
        let stale: Vec<usize> = children.clone().filter(|&child| !self.families[child].has_fresh_candidates).collect();
        let stage = format!("searching, round {round}");
        let lists = context.map(&stage, 0..stale.len(), Residuals::default, |residuals, at| {
            let child = stale[at];
            self.problem.choose_candidates(child, &self.families[child], residuals)
        })?;
        for (&child, candidates) in stale.iter().zip(lists) {
            self.families[child].candidates = candidates;
            self.families[child].has_fresh_candidates = true;
            self.update_toggles(child);
        }
        for child in children {
            self.update_reversals(child);
        }
        Ok(())
    }

    /// Deletes the edge if it is there, and else adds it. The gains are left as they were.
    fn toggle(&mut self, parent: usize, child: usize) {
        self.families[child].has_fresh_candidates = false;
        if let Some(place) = self.families[child].parents.iter().position(|&other| other == parent) {
            self.families[child].parents.remove(place);
            self.families[parent].children.retain(|&other| other != child);
            self.reach.edge_deleted(parent, child, &self.families);
        } else {
            self.families[child].parents.push(parent);
            self.families[parent].children.push(child);
            self.reach.edge_added(parent, child, &self.families);
        }
    }

    /// Works out the gain of adding or deleting each candidate parent of `child`.
    fn update_toggles(&mut self, child: usize) {
        let family = &mut self.families[child];
        let mut gains = self.problem.gains(child, family, &family.candidates, &mut self.residuals);
        if family.n_chosen() >= self.problem.max_parents {
            for (gain, candidate) in gains.iter_mut().zip(&family.candidates) {
                if !family.parents.contains(candidate) {
                    *gain = IMPOSSIBLE;
                }
            }
        }
        let offers = gains.iter().zip(&family.candidates).map(|(&gain, &parent)| Offer { gain, parent });
        family.toggles = best_first(offers);
        family.gains = gains;
    }

    /// Works out the gain of reversing each edge into `child`, and then its bound. A reversal gains what the deletion
    /// gains at the child plus what the addition gains at the parent, so the toggles of both must be up to date.
    fn update_reversals(&mut self, child: usize) {
        let family = &self.families[child];
        let reversal =
            |&parent: &usize| Offer { gain: family.gain(parent) + self.families[parent].gain(child), parent };
        self.families[child].reversals = best_first(family.parents.iter().map(reversal));
        self.bounds[child] = self.families[child].largest_gain();
    }

    /// Toggles `edges` in turn, and updates every gain that depends on them.
    fn apply(&mut self, edges: impl Iterator<Item = (usize, usize)>) {
        let edges: Vec<(usize, usize)> = edges.collect();
        for &(parent, child) in &edges {
            self.toggle(parent, child);
        }
        for &(_, child) in &edges {
            self.update_toggles(child);
        }
        for &(_, child) in &edges {
            self.update_reversals(child);
            for at in 0..self.families[child].children.len() {
                let grandchild = self.families[child].children[at];
                self.update_reversals(grandchild);
            }
        }
    }

    fn closes_cycle(&self, step: Move) -> bool {
        let Move { change, parent, child } = step;
        match change {
            // This is never true of an edge that is there, so a deletion always passes.
            Change::Toggle => self.reach.reaches(child, parent),
            // A second path from the parent to the child would end with an edge from another parent.
            Change::Reverse => self.families[child].parents.iter().any(|&other| self.reach.reaches(parent, other)),
        }
    }

    /// The best move that closes no cycle and is not tabu, with its gain, which may be negative.
    fn best_move(&self, is_tabu: impl Fn(Move) -> bool) -> Option<(Move, f64)> {
        let mut best = None;
        let mut best_gain = IMPOSSIBLE;
        for &child in &self.turns {
            if self.bounds[child] <= best_gain {
                continue;
            }
            let family = &self.families[child];
            for (change, offers) in [(Change::Toggle, &family.toggles), (Change::Reverse, &family.reversals)] {
                for offer in offers {
                    if offer.gain <= best_gain {
                        break;
                    }
                    let step = Move { change, parent: offer.parent, child };
                    if !self.closes_cycle(step) && !is_tabu(step) {
                        best = Some(step);
                        best_gain = offer.gain;
                    }
                }
            }
        }
        best.map(|step| (step, best_gain))
    }

    /// Moves until the best graph has stood for long enough, and goes back to that one. Returns what it has gained.
    fn climb(&mut self, context: &Context) -> Result<f64> {
        // Hashes and scores are relative to the graph that the round starts from.
        let mut hash = 0;
        let mut score = 0.0;
        let mut best_score = 0.0;
        let mut recent_hashes = VecDeque::new();
        let mut moves_since_best = Vec::new();
        while let Some((step, gain)) = self.best_move(|step| recent_hashes.contains(&(hash ^ step.hash()))) {
            context.check_cancelled()?;
            let is_new_best = score + gain > best_score + LEAST_PROGRESS;
            if !is_new_best && moves_since_best.len() >= self.problem.tabu {
                break;
            }
            recent_hashes.push_front(hash);
            recent_hashes.truncate(self.problem.tabu);

            self.apply(step.edges());
            hash ^= step.hash();
            score += gain;
            if is_new_best {
                best_score = score;
                moves_since_best.clear();
            } else {
                moves_since_best.push(step);
            }
        }
        for step in moves_since_best.into_iter().rev() {
            self.apply(step.edges().rev());
        }
        Ok(best_score)
    }
}
