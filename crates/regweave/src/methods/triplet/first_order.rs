//! The methods on `C(i, j)`, a pair's least conditional information given any one other gene: CMI (Soranzo et al. 2007)
//! and the direct connectivity metric (Zhao et al. 2008). A pair's search ends as soon as it cannot make the list.

use super::{conditional_threshold, relevance};
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::information::triplets::Triplets;
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{Scale, Statistic};
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};
use crate::significance::Chance;
use crate::significance::Test;
use crate::simd::{self, vectorised};
use crate::top::{Top, edge_bytes};

const FIRST_TRIED: usize = 32;

/// `C(a, b)`, clipped at 0, or any smaller-than-`floor` upper bound on it.
fn least_conditional(triplets: &dyn Triplets, (a, b): (usize, usize), floor: f64, synergies: &mut [f64]) -> f64 {
    let (information, mut least) = (triplets.information().get(a, b), f64::INFINITY);
    let mut given = 0..FIRST_TRIED.min(synergies.len());
    while !given.is_empty() && least >= floor {
        triplets.synergies(a, b, given.clone(), &mut synergies[given.clone()]);
        (synergies[a], synergies[b]) = (f64::NAN, f64::NAN);
        least = least.min(information + vectorised!(simd::range(&synergies[given.clone()]).0));
        given = given.end..(given.end + given.end.min(512)).min(synergies.len());
    }
    (if least.is_finite() { least } else { information }).max(0.0)
}

/// Ranks pairs by `C` times their `weight`, which is a function of their information. The method's own edges are those
/// with at least `thresholds` of information and of `C` that `passes` lets through, given their information.
fn rank(
    estimator: Estimator,
    tuning: &Tuning,
    weight: fn(f64) -> f64,
    thresholds: (f64, f64),
    passes: &dyn Fn((usize, usize), f64) -> bool,
    task: &Task,
) -> Result<Network> {
    let (regulators, n_genes, context) = (task.data.n_regulators(), task.data.n_genes(), task.context);
    let nanos = estimator.triplet_nanos(tuning, task.data.n_samples())?;
    let check = |tests: f64| context.check_tests(tests, nanos, "conditioning each pair on every gene", FEWER_GENES);
    let length = task.listed.map(|length| length.min(task.data.n_pairs()));
    context.check_memory(edge_bytes(length.unwrap_or(0)), "listing the edges", "a smaller `--edges`")?;
    let first_tries = if length.is_some() || thresholds.0 < 0.0 {
        (task.data.n_pairs() * FIRST_TRIED.min(n_genes)) as f64
    } else {
        0.0
    };
    check(first_tries + length.map_or(0.0, |length| (5 * length).min(task.data.n_pairs()) as f64 * n_genes as f64))?;
    let triplets = estimator.triplets(tuning, task.data, n_genes, context)?;
    let information = triplets.information();
    let strong = (0..regulators)
        .map(|a| information.row(a)[a + 1..].iter().filter(|&&value| value >= thresholds.0.max(thresholds.1)).count());
    // Most pairs meet the gene that explains them well before the end.
    check(first_tries + strong.sum::<usize>() as f64 * n_genes as f64 / 4.0)?;

    let start = || (Top::new(length.unwrap_or(usize::MAX), 0.0), vec![0.0; n_genes]);
    let workers = context.fold("conditioning pairs", 0..regulators, start, |(top, synergies), a| {
        for b in (a + 1..n_genes)
            .filter(|&b| length.is_some() || information.get(a, b) >= thresholds.0)
            .take_while(|_| !context.monitor.cancelled())
        {
            let weight = weight(information.get(a, b).max(0.0));
            let floor = if length.is_some() { top.floor() / weight.max(1e-300) * (1.0 - 1e-12) } else { thresholds.1 };
            let least = least_conditional(&*triplets, (a, b), floor, synergies);
            if least >= floor {
                top.offer(Edge::between(a, b, weight * least));
            }
        }
    })?;
    context.check_cancelled()?;
    let edges = Top::ranked(workers.into_iter().map(|(top, _)| top.unsorted()), length.unwrap_or(usize::MAX));
    let mut network = Network::of(edges).keeping(|_, edge| {
        let information = information.get(edge.ends().0, edge.ends().1);
        information >= thresholds.0
            && passes(edge.ends(), information)
            && edge.score >= weight(information.max(0.0)) * thresholds.1
    });
    network.record("conditional_threshold", thresholds.1);
    Ok(network)
}

/// CMI: keeps a pair that no single other gene explains.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct Cmi {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// Significance level of each test on its own [default: 0.01, and more than shuffled data give over all pairs]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
    /// Keep the pairs that score at least this, instead of testing
    #[option(range = 0.0..)]
    pub threshold: Option<f64>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Cmi {
    fn check(&self) -> Result<()> {
        self.estimator.triplet_nanos(&self.tuning, 0).map(drop)
    }
}

impl Method for Cmi {
    fn run(&self, task: &Task) -> Result<Network> {
        let mut chance = None;
        if self.threshold.is_none() && self.alpha.is_none() {
            let statistic = relevance(self.estimator, &self.tuning, &Test::default(), task.data);
            chance =
                Some(Chance::new(task.data, &*statistic.measure(task.data, task.context)?, &statistic, task.context)?);
        }
        let threshold = match self.threshold {
            Some(threshold) => threshold,
            None => conditional_threshold(self.estimator, &self.tuning, self.alpha.unwrap_or(0.01), task)?
                .max(chance.as_ref().map_or(0.0, |chance| chance.floor)),
        };
        let scale = if self.estimator.correlation().is_some() { Scale::Correlation } else { Scale::Information };
        let passes = |pair, information| {
            chance.as_ref().is_none_or(|chance| chance.tier_floors.passes(pair, scale.strength_of(information)))
        };
        let network = rank(self.estimator, &self.tuning, |_| 1.0, (f64::NEG_INFINITY, threshold), &passes, task)?;
        Ok(match chance {
            Some(chance) => chance.hold(network, |_, edge| edge.score),
            None => network,
        })
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}

/// Zhao's method: significant mutual information that no single other gene explains, ranked by their product.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct Dcm {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// The test of each pair's mutual information.
    #[option(flatten)]
    pub test: Test,
    /// The least conditional information of an edge [default: from a test at `--alpha`]
    #[option(range = 0.0..)]
    pub conditional_threshold: Option<f64>,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Dcm {
    fn check(&self) -> Result<()> {
        self.estimator.triplet_nanos(&self.tuning, 0).map(drop)
    }
}

impl Method for Dcm {
    fn run(&self, task: &Task) -> Result<Network> {
        let tested = relevance(self.estimator, &self.tuning, &self.test, task.data).significant(task)?;
        let significant = &tested.network;
        let least = significant.edges.last().map_or(f64::INFINITY, |edge| edge.score - 1e-12);
        let conditional = self
            .conditional_threshold
            .map_or_else(|| conditional_threshold(self.estimator, &self.tuning, self.test.alpha, task), Ok)?;
        let mut pairs: Vec<(usize, usize)> = significant.edges.iter().map(Edge::ends).collect();
        pairs.sort_unstable();
        let passes = |pair, _| pairs.binary_search(&pair).is_ok();
        let mut network =
            rank(self.estimator, &self.tuning, |information| information, (least, conditional), &passes, task)?;
        network.notes = significant.notes.clone();
        network.diagnostics.extend(significant.diagnostics.clone());
        Ok(tested.hold(network))
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
