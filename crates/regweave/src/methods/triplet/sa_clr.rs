//! SA-CLR (Watkinson et al. 2009): CLR on mutual information plus the best synergy with a second regulator.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Sweep;
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::methods::{Background, Method, Task};
use crate::options::Options;
use crate::top::Top;

/// A synergy and its partner gene share one word, so that workers can raise them together. The partner takes the
/// lowest bits, which leaves the synergy nine digits.
const PARTNER_BITS: u64 = (1 << 20) - 1;

/// SA-CLR: synergy-augmented CLR.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct SaClr {
    /// How information is estimated
    #[option(default = Estimator::Binned)]
    pub estimator: Estimator,
    /// Try only each gene's so many most informative regulators [default: all]
    #[option(range = 2..=1_000_000)]
    pub candidates: Option<usize>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl SaClr {
    fn check(&self) -> Result<()> {
        self.estimator.triplet_nanos(&self.tuning, 0).map(drop)
    }
}

impl Method for SaClr {
    fn run(&self, task: &Task) -> Result<Network> {
        let (regulators, n_genes, length) = (task.data.n_regulators(), task.data.n_genes(), task.directed_length()?);
        let sweep = Sweep::new(self.estimator, &self.tuning, self.candidates, (8.0, 1.0), "`--candidates`", task)?;
        let best: Vec<AtomicU64> = (0..regulators * n_genes).map(|_| AtomicU64::new(0)).collect();
        sweep.fold(
            |_, _| true,
            || (),
            |(), triplet| {
                let Some(corner) = triplet.opposite_weakest().filter(|_| triplet.synergy > 1e-12) else { return };
                let (first, second) = triplet.others(corner);
                for (regulator, partner) in
                    [(first, second), (second, first)].into_iter().filter(|_| second < regulators)
                {
                    let word = (triplet.synergy.to_bits() + PARTNER_BITS / 2) & !PARTNER_BITS
                        | (!(partner as u64) & PARTNER_BITS);
                    let slot = &best[regulator * n_genes + triplet.genes[corner]];
                    if word > slot.load(Relaxed) {
                        slot.fetch_max(word, Relaxed);
                    }
                }
            },
        )?;
        let word = |from: usize, to: usize| best[from * n_genes + to].load(Relaxed);
        let value = |from: usize, to: usize| {
            sweep.triplets.information().get(from, to).max(0.0) + f64::from_bits(word(from, to) & !PARTNER_BITS)
        };
        let ordered_pairs =
            || (0..regulators).flat_map(|from| (0..n_genes).filter(move |&to| to != from).map(move |to| (from, to)));

        let mut sums = vec![[(0, 0.0, 0.0); 2]; n_genes];
        for (from, to) in ordered_pairs() {
            let value = value(from, to);
            for (gene, side) in [(from, 0), (to, 1)] {
                let (count, sum, squares) = sums[gene][side];
                sums[gene][side] = (count + 1, sum + value, squares + value * value);
            }
        }
        let backgrounds: Vec<[Background; 2]> =
            sums.iter().map(|sides| sides.map(|(count, sum, squares)| Background::new(count, sum, squares))).collect();
        let score =
            |from: usize, to: usize| Background::score(backgrounds[from][0], backgrounds[to][1], value(from, to));
        let mut top = Top::new(length, 0.0);
        for (from, to) in ordered_pairs() {
            // Without synergy either way, the two directions differ only by their backgrounds.
            if to >= regulators || word(from, to) != 0 || word(to, from) != 0 {
                top.offer(Edge::arrow(from, to, score(from, to)));
            } else if from < to {
                top.offer(Edge::between(from, to, score(from, to).max(score(to, from))));
            }
        }
        let edges = Top::ranked([top.unsorted()], length);
        let ends = || edges.iter().map(Edge::ends);
        let partners =
            ends().map(|(from, to)| (word(from, to) != 0).then_some((!word(from, to) & PARTNER_BITS) as u32));
        Ok(Network::of(edges.clone())
            .with_numbers("information", ends().map(|(from, to)| value(from, to)))
            .with_genes("partner", partners))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
