//! Methods on the information of three genes.

mod first_order;
mod mi3;
mod mi_cmi;
mod sa_clr;

pub use first_order::{Cmi, Dcm};
pub use mi_cmi::MiCmi;
pub use mi3::Mi3;
pub use sa_clr::SaClr;

use super::{Rn, Task};
use crate::data::Expression;
use crate::measure::information::triplets::Triplets;
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::significance::Test;
use crate::significance::shuffled_conditional_threshold;
use crate::stats::{choose, critical_correlation, gaussian_information};
use crate::top::Top;
use crate::{Context, Result, data::Edge};

/// A bin does not hold a gene fixed, so this much dependence can leak through conditioning on it.
const LEAK: f64 = 0.02;

/// The relevance network by the same bins as the triplets.
fn relevance(estimator: Estimator, tuning: &Tuning, test: &Test, data: &Expression) -> Rn {
    let mut tuning = tuning.clone();
    if estimator == Estimator::Binned {
        tuning.bins.bins = Some(tuning.bins.count(data.n_samples(), 3));
    }
    Rn { estimator, test: test.clone(), tuning }
}

/// The conditional information that three independent genes reach with chance `level`, by shuffling.
fn shuffled_threshold(estimator: Estimator, tuning: &Tuning, level: f64, task: &Task) -> Result<f64> {
    let critical = shuffled_conditional_threshold(estimator, tuning, level, task.data, task.context)?;
    Ok(if matches!(estimator, Estimator::Binned | Estimator::Bspline) { critical.max(LEAK) } else { critical })
}

/// The same for one test, which has a closed form for correlations.
fn conditional_threshold(estimator: Estimator, tuning: &Tuning, alpha: f64, task: &Task) -> Result<f64> {
    match estimator.correlation() {
        Some(_) => {
            Ok(gaussian_information(critical_correlation(alpha, (task.data.effective_samples() as f64 - 3.0).max(1.0))))
        }
        None => shuffled_threshold(estimator, tuning, alpha, task),
    }
}

/// Three genes, of which the first two are regulators, with their synergy and the information of each pair.
#[derive(Clone, Copy)]
struct Triplet {
    genes: [usize; 3],
    /// Per gene, the information of the other two.
    opposite: [f64; 3],
    synergy: f64,
}

impl Triplet {
    /// The two genes other than the one at `corner`, in order.
    fn others(&self, corner: usize) -> (usize, usize) {
        (self.genes[usize::from(corner == 0)], self.genes[if corner == 2 { 1 } else { 2 }])
    }

    /// The corner opposite the pair that is strictly the least dependent.
    fn opposite_weakest(&self) -> Option<usize> {
        let [a, b, c] = self.opposite;
        // Values that are equal on paper can differ by rounding.
        let least = |value: f64, first: f64, second: f64| (value + 1e-13 < first) & (value + 1e-13 < second);
        [least(a, b, c), least(b, a, c), least(c, a, b)].iter().position(|&least| least)
    }
}

/// The triplets that hold at least two regulators.
struct Sweep<'a> {
    triplets: Box<dyn Triplets>,
    /// If set, only each gene's so many most informative regulators are tried with it.
    candidates: Option<usize>,
    count: f64,
    context: &'a Context<'a>,
}

impl<'a> Sweep<'a> {
    /// The caller will hold `bytes` per pair of a regulator and a gene, and visit `share` of the triplets.
    fn new(
        estimator: Estimator,
        tuning: &Tuning,
        candidates: Option<usize>,
        (bytes, share): (f64, f64),
        advice: &str,
        task: &'a Task,
    ) -> Result<Self> {
        let (regulators, n_genes) = (task.data.n_regulators(), task.data.n_genes());
        let (candidates, nanos) =
            (candidates.filter(|&count| count < regulators), estimator.triplet_nanos(tuning, task.data.n_samples())?);
        let (count, nanos) = match candidates {
            Some(count) => (
                n_genes as f64 * choose(count, 2),
                nanos + if estimator.correlation().is_some() { 20.0 } else { 2.0 * task.data.n_samples() as f64 },
            ),
            None => (choose(regulators, 3) + choose(regulators, 2) * (n_genes - regulators) as f64, nanos + 4.0),
        };
        task.context.check_tests(
            share * count,
            nanos,
            "trying all triplets of genes",
            &format!("{advice}, {FEWER_GENES}"),
        )?;
        task.context.check_memory(
            (16.0 + bytes) * (regulators * n_genes) as f64,
            "the values of all pairs",
            FEWER_GENES,
        )?;
        Ok(Self {
            triplets: estimator.triplets(tuning, task.data, regulators, task.context)?,
            candidates,
            count,
            context: task.context,
        })
    }

    /// Hands `visit` every triplet whose first two genes `wanted` lets pass, with one state per worker.
    fn fold<S: Send>(
        &self,
        wanted: impl Fn(usize, usize) -> bool + Sync,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Triplet) + Sync,
    ) -> Result<Vec<S>> {
        let information = self.triplets.information();
        let (regulators, n_genes) = (information.n_rows(), information.row(0).len());
        let along = |(state, synergies): &mut (S, Vec<f64>), x: usize, y: usize, others: std::ops::Range<usize>| {
            let synergies = &mut synergies[..others.len()];
            self.triplets.synergies(x, y, others.clone(), synergies);
            let (with_x, with_y) = (information.row(x), information.row(y));
            for (z, &synergy) in others.zip(&*synergies).filter(|(_, synergy)| !synergy.is_nan()) {
                visit(state, Triplet { genes: [x, y, z], opposite: [with_y[z], with_x[z], with_x[y]], synergy });
            }
        };
        let step = |state: &mut (S, Vec<f64>), gene: usize| match self.candidates {
            None => {
                let partners = (gene + 1..regulators)
                    .filter(|&y| wanted(gene, y))
                    .take_while(|_| !self.context.monitor.cancelled());
                partners.for_each(|y| along(state, gene, y, y + 1..n_genes));
            }
            Some(count) => {
                let all = (0..regulators)
                    .filter(|&other| other != gene)
                    .map(|other| Edge::between(other, gene, information.get(other, gene)));
                let best: Vec<usize> = Top::ranked([all.collect()], count).iter().map(|edge| edge.ends().0).collect();
                for (at, &x) in best.iter().enumerate() {
                    best[..at].iter().for_each(|&y| along(state, x.min(y), x.max(y), gene..gene + 1));
                }
            }
        };
        let units = if self.candidates.is_some() { n_genes } else { regulators };
        let states = self.context.fold("trying triplets", 0..units, || (start(), vec![0.0; n_genes]), step)?;
        self.context.check_cancelled()?;
        Ok(states.into_iter().map(|(state, _)| state).collect())
    }
}
