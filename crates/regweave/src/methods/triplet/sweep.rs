//! The loop over all triplets that hold at least two regulators. With t regulators and p genes there are up to t² p /
//! 2.

use std::ops::Range;

use crate::data::Edge;
use crate::measure::PairMatrix;
use crate::measure::information::triplets::Triplets;
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::methods::Task;
use crate::stats::choose;
use crate::top::Top;
use crate::{Context, Result};

/// Values that are equal on paper can differ by this much after rounding.
const ROUNDING: f64 = 1e-13;
/// An estimator holds up to two numbers per pair, such as its correlation and its information.
const ESTIMATOR_BYTES_PER_PAIR: f64 = 16.0;
/// For the work limit: about what a method spends on a triplet beside its synergy, in nanoseconds.
const NANOS_PER_VISIT: f64 = 4.0;
/// With candidates, synergies are computed one by one and not in rows. That adds about this much for a correlation,
const NANOS_PER_LONE_CORRELATION: f64 = 20.0;
/// and this much per sample for other estimators.
const NANOS_PER_LONE_SAMPLE: f64 = 2.0;

/// Three genes, of which the first two are regulators. A *corner* is 0, 1 or 2, and names one of them.
#[derive(Clone, Copy)]
pub(super) struct Triplet {
    pub genes: [usize; 3],
    /// Per corner, the mutual information of the other two genes.
    pub opposite: [f64; 3],
    pub synergy: f64,
}

impl Triplet {
    /// The one corner that need not be a regulator.
    pub const LAST: usize = 2;

    /// The two genes other than the one at `corner`, in order.
    #[inline]
    pub fn others(&self, corner: usize) -> (usize, usize) {
        let [x, y, z] = self.genes;
        match corner {
            0 => (y, z),
            1 => (x, z),
            _ => (x, y),
        }
    }

    /// The corner opposite the pair that is strictly the least dependent.
    #[inline]
    pub fn opposite_weakest(&self) -> Option<usize> {
        let [a, b, c] = self.opposite;
        // `&` instead of `&&` avoids a branch which the processor could not predict.
        let is_least = |value: f64, first: f64, second: f64| (value + ROUNDING < first) & (value + ROUNDING < second);
        [is_least(a, b, c), is_least(b, a, c), is_least(c, a, b)].iter().position(|&is_least| is_least)
    }
}

/// What a method will ask of a sweep, so that it can be refused beforehand if it is too large.
pub(super) struct Demand<'a> {
    /// If set, only each gene's so many most informative regulators are tried with it.
    pub candidates: Option<usize>,
    /// What the method itself will hold per pair of a regulator and a gene.
    pub bytes_per_pair: usize,
    /// The share of the triplets that it will visit.
    pub share_visited: f64,
    /// The method's own option that would lessen the work.
    pub advice: &'a str,
}

/// The triplets of a task.
pub(super) struct Sweep<'a> {
    triplets: Box<dyn Triplets>,
    candidates: Option<usize>,
    n_triplets: f64,
    context: &'a Context<'a>,
}

/// One thread's part of a sweep.
struct Worker<S> {
    state: S,
    synergies: Vec<f64>,
}

impl<'a> Sweep<'a> {
    pub fn new(estimator: Estimator, tuning: &Tuning, demand: Demand, task: &'a Task) -> Result<Self> {
        let Task { data, context, .. } = *task;
        let n_regulators = data.n_regulators();
        let n_genes = data.n_genes();
        let candidates = demand.candidates.filter(|&count| count < n_regulators);

        let n_triplets = match candidates {
            Some(count) => n_genes as f64 * choose(count, 2),
            None => choose(n_regulators, 3) + choose(n_regulators, 2) * (n_genes - n_regulators) as f64,
        };
        let overhead = if candidates.is_none() {
            NANOS_PER_VISIT
        } else if estimator.correlation().is_some() {
            NANOS_PER_LONE_CORRELATION
        } else {
            NANOS_PER_LONE_SAMPLE * data.n_samples() as f64
        };
        let nanos = estimator.triplet_nanos(tuning, data.n_samples())? + overhead;
        let advice = format!("{}, {FEWER_GENES}", demand.advice);
        context.check_tests(demand.share_visited * n_triplets, nanos, "trying all triplets of genes", &advice)?;
        let bytes = (ESTIMATOR_BYTES_PER_PAIR + demand.bytes_per_pair as f64) * (n_regulators * n_genes) as f64;
        context.check_memory(bytes, "the values of all pairs", FEWER_GENES)?;

        let triplets = estimator.triplets(tuning, data, n_regulators, context)?;
        Ok(Self { triplets, candidates, n_triplets, context })
    }

    /// The mutual information of each regulator with each gene.
    pub fn information(&self) -> &PairMatrix {
        self.triplets.information()
    }

    /// Bonferroni's level for one conditional information, if `alpha` is to hold for all. A triplet has three of them.
    pub fn corrected_level(&self, alpha: f64) -> f64 {
        alpha / (3.0 * self.n_triplets.max(1.0))
    }

    /// Hands `visit` every triplet, with one state per worker. Unless there are candidates, those are left out whose
    /// first two genes are not `wanted`.
    pub fn fold<S: Send>(
        &self,
        wanted: impl Fn(usize, usize) -> bool + Sync,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Triplet) + Sync,
    ) -> Result<Vec<S>> {
        let n_regulators = self.information().n_rows();
        let n_genes = self.information().row(0).len();
        let with_first_gene = |worker: &mut Worker<S>, x: usize| {
            for y in (x + 1..n_regulators).filter(|&y| wanted(x, y)) {
                if self.context.monitor.cancelled() {
                    break;
                }
                self.visit_row((x, y), y + 1..n_genes, worker, &visit);
            }
        };
        let with_target = |worker: &mut Worker<S>, target: usize, count: usize| {
            let best = self.best_regulators(target, count);
            for (rank, &x) in best.iter().enumerate() {
                for &y in &best[..rank] {
                    self.visit_row((x.min(y), x.max(y)), target..target + 1, worker, &visit);
                }
            }
        };

        let n_steps = if self.candidates.is_some() { n_genes } else { n_regulators };
        let step = |worker: &mut Worker<S>, gene: usize| match self.candidates {
            Some(count) => with_target(worker, gene, count),
            None => with_first_gene(worker, gene),
        };
        let new_worker = || Worker { state: start(), synergies: vec![0.0; n_genes] };
        let workers = self.context.fold("trying triplets", 0..n_steps, new_worker, step)?;
        self.context.check_cancelled()?;
        Ok(workers.into_iter().map(|worker| worker.state).collect())
    }

    /// Visits the triplets of `x` and `y` with each of `thirds`, except where one gene repeats another.
    fn visit_row<S>(
        &self,
        (x, y): (usize, usize),
        thirds: Range<usize>,
        worker: &mut Worker<S>,
        visit: &impl Fn(&mut S, Triplet),
    ) {
        let synergies = &mut worker.synergies[..thirds.len()];
        self.triplets.synergies(x, y, thirds.clone(), synergies);
        let information = self.information();
        let with_x = information.row(x);
        let with_y = information.row(y);
        for (z, &synergy) in thirds.zip(&*synergies) {
            if !synergy.is_nan() {
                let opposite = [with_y[z], with_x[z], with_x[y]];
                visit(&mut worker.state, Triplet { genes: [x, y, z], opposite, synergy });
            }
        }
    }

    /// The `count` regulators that have the most information with `target`.
    fn best_regulators(&self, target: usize, count: usize) -> Vec<usize> {
        let information = self.information();
        let regulators = (0..information.n_rows()).filter(|&regulator| regulator != target);
        let edges = regulators.map(|regulator| Edge::between(regulator, target, information.get(regulator, target)));
        Top::ranked([edges.collect()], count).iter().map(|edge| edge.source as usize).collect()
    }
}
