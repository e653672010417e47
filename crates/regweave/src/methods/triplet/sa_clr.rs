//! SA-CLR (Watkinson et al. 2009): CLR on mutual information plus the best synergy with a second regulator.
//!
//! ```text
//! value(A → T) = I(A; T) + max over B of synergy(A, B, T)
//! ```
//!
//! Only positive synergies count, and only where A and B are the least dependent pair of the three, which marks T as
//! the target. So the value has a direction. Our own rules: it is standardised among the regulator's outgoing values
//! and the target's incoming ones, and a pair without synergy either way is undirected.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::sweep::{Demand, Sweep, Triplet};
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::PairMatrix;
use crate::measure::information::{Estimator, Tuning};
use crate::methods::{Background, Method, Task};
use crate::options::{Options, Unused};
use crate::top::Top;

/// A smaller synergy is only rounding.
const LEAST_SYNERGY: f64 = 1e-12;

/// SA-CLR: synergy-augmented CLR.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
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
        self.estimator.check_triplets()
    }

    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
    }
}

/// A positive synergy and the partner gene that gives it, in one word, so that workers can raise them together.
///
/// The bits of positive floats sort as the numbers do. The partner replaces the lowest of them, inverted, so that of
/// two equal synergies the one with the lower partner is the larger word. A word of 0 stands for no synergy.
#[derive(Default)]
struct BestSynergy {
    word: AtomicU64,
}

impl BestSynergy {
    /// Twenty bits hold a million genes, and leave the synergy nine digits.
    const PARTNER_BITS: u64 = (1 << 20) - 1;

    #[inline]
    fn raise(&self, synergy: f64, partner: usize) {
        let rounded = (synergy.to_bits() + Self::PARTNER_BITS / 2) & !Self::PARTNER_BITS;
        let word = rounded | (!(partner as u64) & Self::PARTNER_BITS);
        // Reading is much cheaper than an atomic write, and mostly shows that none is needed.
        if word > self.word.load(Relaxed) {
            self.word.fetch_max(word, Relaxed);
        }
    }

    fn synergy(&self) -> f64 {
        f64::from_bits(self.word.load(Relaxed) & !Self::PARTNER_BITS)
    }

    fn partner(&self) -> Option<u32> {
        let word = self.word.load(Relaxed);
        (word != 0).then_some((!word & Self::PARTNER_BITS) as u32)
    }
}

/// The sums from which a [`Background`] is made.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: usize,
    sum: f64,
    squares: f64,
}

impl Sums {
    fn add(&mut self, value: f64) {
        self.count += 1;
        self.sum += value;
        self.squares += value * value;
    }

    fn background(&self) -> Background {
        Background::new(self.count, self.sum, self.squares)
    }
}

/// The value of each regulator for each target.
struct Values<'a> {
    information: &'a PairMatrix,
    /// Regulator by regulator, one for every target.
    best: Vec<BestSynergy>,
    n_regulators: usize,
    n_genes: usize,
}

impl<'a> Values<'a> {
    fn new(sweep: &'a Sweep, n_regulators: usize, n_genes: usize) -> Result<Self> {
        let best = (0..n_regulators * n_genes).map(|_| BestSynergy::default()).collect();
        let values = Self { information: sweep.information(), best, n_regulators, n_genes };
        sweep.fold(|_, _| true, || (), |(), triplet| values.add(triplet))?;
        Ok(values)
    }

    #[inline]
    fn add(&self, triplet: Triplet) {
        if triplet.synergy <= LEAST_SYNERGY {
            return;
        }
        let Some(corner) = triplet.opposite_weakest() else { return };
        let target = triplet.genes[corner];
        let (first, second) = triplet.others(corner);
        // The first is always a regulator.
        if second < self.n_regulators {
            self.best(first, target).raise(triplet.synergy, second);
            self.best(second, target).raise(triplet.synergy, first);
        }
    }

    #[inline]
    fn best(&self, regulator: usize, target: usize) -> &BestSynergy {
        &self.best[regulator * self.n_genes + target]
    }

    fn value(&self, regulator: usize, target: usize) -> f64 {
        self.information.get(regulator, target).max(0.0) + self.best(regulator, target).synergy()
    }

    /// Every regulator with every other gene.
    fn directed_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let n_genes = self.n_genes;
        (0..self.n_regulators)
            .flat_map(move |from| (0..n_genes).filter(move |&to| to != from).map(move |to| (from, to)))
    }

    /// Whether a direction can be told. Between regulators without synergy either way, only the backgrounds would tell
    /// one.
    fn is_directed(&self, from: usize, to: usize) -> bool {
        to >= self.n_regulators || self.best(from, to).partner().is_some() || self.best(to, from).partner().is_some()
    }

    /// The best `length` edges by CLR.
    fn rank(&self, length: usize) -> Vec<Edge> {
        let mut outgoing = vec![Sums::default(); self.n_genes];
        let mut incoming = vec![Sums::default(); self.n_genes];
        for (from, to) in self.directed_pairs() {
            let value = self.value(from, to);
            outgoing[from].add(value);
            incoming[to].add(value);
        }
        let outgoing: Vec<Background> = outgoing.iter().map(Sums::background).collect();
        let incoming: Vec<Background> = incoming.iter().map(Sums::background).collect();
        let score = |from: usize, to: usize| Background::score(outgoing[from], incoming[to], self.value(from, to));

        let mut top = Top::new(length, 0.0);
        for (from, to) in self.directed_pairs() {
            if self.is_directed(from, to) {
                top.offer(Edge::arrow(from, to, score(from, to)));
            } else if from < to {
                top.offer(Edge::between(from, to, score(from, to).max(score(to, from))));
            }
        }
        Top::ranked([top.unsorted()], length)
    }
}

impl Method for SaClr {
    fn run(&self, task: &Task) -> Result<Network> {
        let length = task.directed_length()?;
        let demand = Demand {
            candidates: self.candidates,
            bytes_per_pair: size_of::<BestSynergy>(),
            share_visited: 1.0,
            advice: "`--candidates`",
        };
        let sweep = Sweep::new(self.estimator, &self.tuning, demand, task)?;
        let values = Values::new(&sweep, task.data.n_regulators(), task.data.n_genes())?;

        let edges = values.rank(length);
        let ends = || edges.iter().map(Edge::ends);
        Ok(Network::of(edges.clone())
            .with_numbers("information", ends().map(|(from, to)| values.value(from, to)))
            .with_genes("partner", ends().map(|(from, to)| values.best(from, to).partner())))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
