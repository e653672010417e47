//! MRNET (Meyer et al. 2007): maximum relevance, minimum redundancy.
//!
//! For each target, regulators are selected one at a time, always the one with the highest
//!
//! ```text
//! score = I(regulator; target) - mean of I(regulator; s) over the regulators s that are already selected
//! ```
//!
//! until no score is positive. The first term is the *relevance* and the second the *redundancy*. A pair takes the
//! larger of its scores in the two directions. With t regulators and p genes that takes t p memory and up to t² p time.
//!
//! We depart from the paper to save time. Most of a whole selection is noise far below the best edges, so if only those
//! are wanted, a selection ends once it looks hopeless. That is a rule of thumb, not a bound; `--edges all` does
//! without it.

use std::ops::Range;

use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{PairMatrix, PairMeasure};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::simd::{self, vectorised};
use crate::top::{Top, edge_bytes};
use crate::{Context, Result};

/// A selection is hopeless once its best score is below this share of what the list needs,
const FAR_BELOW: f64 = 0.8;
/// and no gene could reach what the list needs within this many more steps. Both trade time against the risk of losing
/// an edge.
const HORIZON: usize = 24;
/// Checking that costs about as much as a step, so it is done only after every so many.
const STEPS_PER_CHECK: usize = 8;
/// The pilot takes this many steps per target beyond those that would just fill the list. More steps give a higher
/// floor.
const EXTRA_PILOT_STEPS: usize = 8;
/// The pilot is run only if a whole selection could be more than this many times as long, so that it adds little.
const LEAST_SELECTION_PER_PILOT: usize = 20;
/// For the work limit, a selection that ends early is guessed to take this many steps,
const GUESSED_STEPS: usize = 100;
/// and this many more for each of its edges that the list has room for.
const GUESSED_STEPS_PER_EDGE: usize = 10;

/// MRNET: maximum relevance, minimum redundancy.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Mrnet {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// The most genes to select per target [default: no limit]
    #[option(range = 1..=1_000_000)]
    pub max_selected: Option<usize>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Mrnet {
    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
    }

    /// The best `count` edges of a ready matrix of mutual information, which must not be negative.
    pub fn on_matrix(&self, information: &PairMatrix, count: usize, context: &Context) -> Result<Vec<Edge>> {
        let n_genes = information.n_genes();
        let n_regulators = information.n_rows();
        let most_steps = self.max_selected.unwrap_or(usize::MAX);
        // A pair can be selected from both its ends, so the best `count` pairs are among twice as many selections.
        let room = count.saturating_mul(2).min(n_genes * n_regulators);

        context.check_memory(edge_bytes(room / 2), "listing the edges", "a smaller `--edges`")?;
        let guessed_steps = GUESSED_STEPS + GUESSED_STEPS_PER_EDGE * room / n_genes;
        let steps = guessed_steps.min(most_steps).min(n_regulators / 2);
        let nanos = (n_genes * n_regulators) as f64 * steps as f64;
        context.check_work(nanos, "the selection", &format!("`--max-selected`, {FEWER_GENES}"))?;

        // A pilot of the first few steps of every target shows what score the list will need at least.
        let mut floor = 0.0;
        let pilot_steps = room / n_genes + EXTRA_PILOT_STEPS;
        if LEAST_SELECTION_PER_PILOT * pilot_steps < n_regulators.min(most_steps) {
            let pilot = Selection { information, most_steps: pilot_steps, floor: 0.0 };
            let best = best_pairs(pilot.run(0..n_genes, room, context)?, count);
            floor = best.get(count.saturating_sub(1)).map_or(0.0, |last| last.score);
        }

        let selection = Selection { information, most_steps, floor };
        let parts = context.split(n_genes, |targets| selection.run(targets, room, context))?;
        Ok(best_pairs(Top::join(parts, room), count))
    }
}

/// The best `count` pairs of `edges`, each with its better score.
fn best_pairs(mut edges: Vec<Edge>, count: usize) -> Vec<Edge> {
    edges.sort_unstable_by(|a, b| a.pair().cmp(&b.pair()).then(a.rank(b)));
    edges.dedup_by_key(|edge| edge.pair());
    Top::ranked([edges], count)
}

/// The forward selection of regulators.
#[derive(Clone, Copy)]
struct Selection<'a> {
    information: &'a PairMatrix,
    /// The most regulators to select per target.
    most_steps: usize,
    /// Scores below this are of no interest.
    floor: f64,
}

impl Selection<'_> {
    /// The best `room` edges that are selected for `targets`, in no particular order.
    fn run(self, targets: Range<usize>, room: usize, context: &Context) -> Result<Vec<Edge>> {
        let new_top = || Top::new(room, self.floor);
        let tops = context.fold("selecting", targets, new_top, |top, target| self.select(target, top))?;
        Ok(Top::join(tops.into_iter().map(Top::unsorted), room))
    }

    /// Offers `top` the edges that are selected for one `target`.
    fn select(self, target: usize, top: &mut Top) {
        let Self { information, most_steps, floor } = self;
        // The target itself, and later each selected gene, gets a relevance that can never win.
        let mut relevances = information.column(target);
        if let Some(own) = relevances.get_mut(target) {
            *own = f64::NEG_INFINITY;
        }
        // Per regulator, the sum of its information with the selected ones.
        let mut redundancies = vec![0.0; relevances.len()];
        let mut scores = relevances.clone();
        vectorised!(for step in 1..=most_steps {
            let Some((gene, score)) = simd::argmax(&scores).filter(|&(_, score)| score > 0.0) else { break };
            let looks_hopeless = score < FAR_BELOW * floor && step % STEPS_PER_CHECK == 0;
            if looks_hopeless && none_can_reach(floor, &relevances, &redundancies, step + HORIZON) {
                break;
            }
            top.offer(Edge::between(gene.min(target), gene.max(target), score));
            relevances[gene] = f64::NEG_INFINITY;

            let per_selected = 1.0 / step as f64;
            let regulators = scores.iter_mut().zip(&mut redundancies).zip(&relevances);
            for (((score, redundancy), relevance), with_gene) in regulators.zip(information.row(gene)) {
                *redundancy += with_gene;
                *score = relevance - *redundancy * per_selected;
            }
        });
    }
}

/// Whether all scores stay below `floor` until `n_selected` genes are selected. A score can rise again, because later
/// genes dilute its mean redundancy, and it rises most if they add nothing to the sum.
#[inline(always)]
fn none_can_reach(floor: f64, relevances: &[f64], redundancies: &[f64], n_selected: usize) -> bool {
    relevances.iter().zip(redundancies).all(|(relevance, sum)| relevance - sum / (n_selected as f64) < floor)
}

impl Method for Mrnet {
    fn run(&self, task: &Task) -> Result<Network> {
        // A run in shards is split at the selection, so every shard computes the whole matrix.
        let whole = task.context.whole();
        let n_regulators = task.data.n_regulators();
        PairMatrix::check_room(n_regulators, task.data.n_genes(), &whole)?;
        let information = {
            let measure = self.estimator.pairs(&self.tuning, task.data, &whole)?;
            PairMatrix::information(&*measure, n_regulators, &whole)?
        };
        Ok(Network::of(self.on_matrix(&information, task.length(), task.context)?))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }

    fn can_split(&self) -> bool {
        true
    }
}
