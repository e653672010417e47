//! Hill climbing over structures that may hold feedback loops.
//!
//! With loops the score is no sum over genes, so the gains of moves cannot be kept as the acyclic search keeps them. Each
//! step scores every neighbouring structure afresh, which limits this search to a few dozen genes.

use super::fitter::{Component, Fitter};
use crate::methods::graphical::space::Space;
use crate::{Context, Result};

/// A structure is better only if its criterion is lower by this. Equivalent structures tie on paper, and rounding must
/// not decide between them.
const LEAST_IMPROVEMENT: f64 = 1e-6;
/// For the estimate of work: a step tries about genes² structures, and a search takes a few steps for each gene.
const STEPS_PER_GENE: f64 = 3.0;
/// For the estimate of work: roughly what scoring one structure takes for each of its genes.
const NANOS_PER_GENE: f64 = 500.0;

/// Refuses a search among so many genes that it would take too long.
pub(super) fn check_work(n_genes: usize, context: &Context) -> Result<()> {
    let n_structures = STEPS_PER_GENE * (n_genes as f64).powi(3);
    context.check_tests(n_structures, NANOS_PER_GENE * n_genes as f64, "the search with `--cycles`", "`--genes`")
}

#[derive(Clone, Copy)]
struct Arrow {
    parent: usize,
    child: usize,
}

/// A change of structure. With its first two parts, it deletes, adds, reverses or exchanges a parent.
#[derive(Clone, Copy)]
struct Move {
    deleted: Option<Arrow>,
    added: Option<Arrow>,
    /// An edge that goes because the added one makes it needless.
    needless: Option<Arrow>,
}

impl Move {
    fn applied_to(self, parents: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let mut parents = parents.to_vec();
        for Arrow { parent, child } in [self.deleted, self.needless].into_iter().flatten() {
            parents[child].retain(|&other| other != parent);
        }
        if let Some(Arrow { parent, child }) = self.added {
            parents[child].push(parent);
        }
        parents
    }
}

/// Each gene's parents, and their criterion: the deviance plus twice the penalty for each edge.
struct Structure {
    parents: Vec<Vec<usize>>,
    criterion: f64,
}

impl Structure {
    fn is_better_than(&self, other: &Self) -> bool {
        self.criterion < other.criterion - LEAST_IMPROVEMENT
    }
}

/// The search with loops.
pub(super) struct LoopSearch<'a> {
    pub space: &'a Space<'a>,
    /// The log-likelihood that an edge must earn.
    pub penalty: f64,
    pub max_parents: usize,
}

impl LoopSearch<'_> {
    /// Climbs from two structures, and returns each gene's parents in the better result. A tie goes to the first.
    pub fn best_parents(&self, starts: [Vec<Vec<usize>>; 2], fitter: &mut Fitter) -> Result<Vec<Vec<usize>>> {
        let [first, second] = starts;
        let first = self.climb(first, fitter)?;
        let second = self.climb(second, fitter)?;
        Ok(if second.is_better_than(&first) { second.parents } else { first.parents })
    }

    /// Takes the best move until none improves the structure.
    fn climb(&self, start: Vec<Vec<usize>>, fitter: &mut Fitter) -> Result<Structure> {
        let mut present = self.score(start, fitter);
        while let Some(better) = self.best_neighbour(&present, fitter)? {
            present = better;
        }
        Ok(present)
    }

    /// The best structure that is one move away, if it is better than the `present` one.
    fn best_neighbour(&self, present: &Structure, fitter: &mut Fitter) -> Result<Option<Structure>> {
        let mut best = None;
        for child in 0..present.parents.len() {
            self.space.task.context.check_cancelled()?;
            for step in self.moves(&present.parents, child) {
                let neighbour = self.score(step.applied_to(&present.parents), fitter);
                if neighbour.is_better_than(best.as_ref().unwrap_or(present)) {
                    best = Some(neighbour);
                }
            }
        }
        Ok(best)
    }

    fn score(&self, parents: Vec<Vec<usize>>, fitter: &mut Fitter) -> Structure {
        // An unstable loop has no steady state to measure, and fits exactly as well as its stable mirror image.
        let deviance_of = |Component { fit, .. }: &Component| if fit.unstable { f64::INFINITY } else { fit.deviance };
        let deviance: f64 = fitter.fit(&parents).iter().map(deviance_of).sum();
        let n_edges: usize = parents.iter().map(Vec::len).sum();
        let criterion = self.space.n_samples() * deviance + 2.0 * self.penalty * n_edges as f64;
        Structure { parents, criterion }
    }

    /// The moves that change the parents of `child`. Of moves that tie, the first is taken.
    fn moves(&self, parents: &[Vec<usize>], child: usize) -> Vec<Move> {
        let mut moves = Vec::new();
        let deletions = self.deletable(parents, child).map(Some);
        for deleted in deletions.chain([None]) {
            for added in self.addable(parents, child, deleted) {
                // A new loop of two genes can make a parent of the other gene needless as well.
                if parents[added.parent].contains(&child) {
                    for needless in self.deletable(parents, added.parent) {
                        moves.push(Move { deleted, added: Some(added), needless: Some(needless) });
                    }
                }
                moves.push(Move { deleted, added: Some(added), needless: None });
            }
            if deleted.is_some() {
                moves.push(Move { deleted, added: None, needless: None });
            }
        }
        moves
    }

    /// The edges into `child` that are not required.
    fn deletable(&self, parents: &[Vec<usize>], child: usize) -> impl Iterator<Item = Arrow> {
        let arrows = parents[child].iter().map(move |&parent| Arrow { parent, child });
        arrows.filter(|arrow| !self.space.requires(arrow.parent, arrow.child))
    }

    /// The edges that may be added once `deleted` has gone: new ones into `child`, and the deleted one reversed.
    fn addable(&self, parents: &[Vec<usize>], child: usize, deleted: Option<Arrow>) -> Vec<Arrow> {
        let mut arrows = Vec::new();
        let n_parents_left = parents[child].len() - usize::from(deleted.is_some());
        if n_parents_left < self.max_parents {
            arrows.extend((0..parents.len()).map(|parent| Arrow { parent, child }));
        }
        if let Some(Arrow { parent, .. }) = deleted
            && parents[parent].len() < self.max_parents
        {
            arrows.push(Arrow { parent: child, child: parent });
        }
        arrows.retain(|&Arrow { parent, child }| self.space.allows(parent, child) && !parents[child].contains(&parent));
        arrows
    }
}
