//! The null of a measure between pairs of genes, by tiers of kurtosis.
//!
//! Genes whose variance lies in a few samples meet by chance with high correlations, and in one null with them no pair
//! of a real table would be significant. So genes are put in tiers by their kurtosis. A pair is in the higher tier of its
//! two genes, and is tested against all pairs among the genes up to that tier. The pairs of every such null count as tests.

use super::Rule;
use super::null::{Null, Order, Stage, Tail};
use super::shuffle::Shuffler;
use crate::data::count_pairs;
use crate::data::{Edge, Expression};
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Scale, Statistic};
use crate::top::Top;
use crate::{Context, Result, random, simd, stats};

/// A Gaussian gene has a kurtosis of 3. Each tier ends at this multiple of the one before, the first at this value.
const TIER_RATIO: f64 = 12.0;
/// A gene's kurtosis is about the samples divided by the number that hold its variance. In the last tier those are fewer.
const FEW_SAMPLES: f64 = 7.0;
/// Shuffled genes are paired among at most this many at a time, which bounds the memory.
const MOST_COPIES: usize = 2048;

/// Each gene's tier.
#[derive(Clone)]
pub(super) struct Tiers(Vec<u8>);

impl Tiers {
    pub fn of_pair(&self, (a, b): (usize, usize)) -> usize {
        usize::from(self.0[a].max(self.0[b]))
    }
}

/// The kurtosis at which each tier but the last ends.
fn bounds(n_samples: usize) -> Vec<f64> {
    // In a small table, twice the Gaussian kurtosis is still ordinary.
    let last = (n_samples as f64 / FEW_SAMPLES).max(6.0);
    let earlier = std::iter::successors(Some(TIER_RATIO), |bound| Some(bound * TIER_RATIO));
    // A narrow tier would add tests and tell little apart.
    earlier.take_while(|bound| 3.0 * bound < last).chain([last]).collect()
}

fn kurtosis(mut values: Vec<f64>, sees_outliers: bool) -> f64 {
    if !sees_outliers {
        // Ranks are as heavy-tailed as their ties make them.
        let middle = stats::median(&mut values.clone());
        values.iter_mut().for_each(|value| *value = f64::from(*value > middle));
    }
    stats::standardise(&mut values);
    values.iter_mut().for_each(|value| *value *= *value);
    values.len() as f64 * simd::dot(&values, &values)
}

/// One stage of the null among shuffled copies of `genes`.
fn draw(
    genes: &[usize],
    shuffler: &Shuffler,
    statistic: &dyn Statistic,
    order: Order,
    context: &Context,
) -> Result<Stage> {
    let Order { stage, draws, keep } = order;
    let copies = ((2.0 * draws).sqrt().ceil() as usize).min(MOST_COPIES);
    let per_round = copies * (copies - 1) / 2;
    let rounds = ((draws / per_round as f64).round() as usize).max(1);
    let mut stream = random::stream(context.seed, "null genes", stage);
    let (mut waiting, mut top, mut scale) = (Vec::new(), Top::new(keep, 0.0), Scale::Information);
    for round in 0..rounds {
        // Every gene takes its turn before any takes a second one.
        while waiting.len() < copies {
            waiting.extend(random::permutation(genes.len(), &mut stream).into_iter().map(|at| genes[at]));
        }
        let seed = random::derive(context.seed, &format!("null {stage} {round}"));
        let measure = statistic.measure(&shuffler.copies(waiting.drain(..copies).collect(), seed), context)?;
        scale = measure.scale();
        for edge in Pairs::new(&*measure, copies).best(keep, top.floor(), &ByStrength, context)? {
            top.offer(edge);
        }
    }
    let top = Top::ranked([top.unsorted()], keep).iter().map(|edge| scale.information(edge.score)).collect();
    Ok(Stage { top, draws: (rounds * per_round) as f64 })
}

/// The null of every tier.
pub(crate) struct PairNull<'a> {
    pub(super) tiers: Tiers,
    /// One per tier, the lightest tails first.
    nulls: Vec<Null<'a>>,
    /// The number of tests to correct for: the pairs that each null stands for, added up.
    pub tests: f64,
}

impl<'a> PairNull<'a> {
    pub fn new(data: &Expression, statistic: &'a dyn Statistic, context: &Context<'a>) -> Result<Self> {
        let kurtoses = data.map_genes(|_, values| kurtosis(values, statistic.sees_outliers()));
        Self::in_tiers(data, &kurtoses, &bounds(data.n_samples()), statistic, context)
    }

    /// All pairs in one tier, for a level that holds for each pair on average.
    pub(super) fn pooled(data: &Expression, statistic: &'a dyn Statistic, context: &Context<'a>) -> Result<Self> {
        Self::in_tiers(data, &vec![0.0; data.n_genes()], &[], statistic, context)
    }

    fn in_tiers(
        data: &Expression,
        kurtoses: &[f64],
        bounds: &[f64],
        statistic: &'a dyn Statistic,
        context: &Context<'a>,
    ) -> Result<Self> {
        let shuffler = Shuffler::new(data);
        let mut all = Self { tiers: Tiers(vec![0; data.n_genes()]), nulls: Vec::new(), tests: 0.0 };
        let mut covered = 0;
        for &bound in bounds.iter().chain(&[f64::INFINITY]) {
            let genes: Vec<usize> = (0..data.n_genes()).filter(|&gene| kurtoses[gene] <= bound).collect();
            let pairs = count_pairs(genes.partition_point(|&gene| gene < data.n_regulators()), genes.len());
            // A tier that adds no pair joins the next one.
            if pairs == covered {
                continue;
            }
            covered = pairs;
            for (tier, &kurtosis) in all.tiers.0.iter_mut().zip(kurtoses) {
                *tier += u8::from(kurtosis > bound);
            }
            let (shuffler, context) = (shuffler.clone(), context.inner());
            let sampler = move |order| draw(&genes, &shuffler, statistic, order, &context);
            all.nulls
                .push(Null::new(Box::new(sampler), statistic.effort().most_draws(pairs as f64, data.n_samples()))?);
            all.tests += pairs as f64;
        }
        Ok(all)
    }

    /// What has been drawn so far, tier by tier.
    pub(super) fn tails(&self) -> impl Iterator<Item = &Tail> {
        self.nulls.iter().map(|null| &null.tail)
    }

    /// The same, when no more will be drawn.
    pub(super) fn into_tails(self) -> (Tiers, Vec<Tail>) {
        (self.tiers, self.nulls.into_iter().map(|null| null.tail).collect())
    }

    /// The p-value of an edge that is scored by its strength on `scale`.
    pub(super) fn p_value(&self, edge: &Edge, scale: Scale) -> f64 {
        self.nulls[self.tiers.of_pair(edge.ends())].tail.p_value(scale.information(edge.score))
    }

    /// Draws every tier as far as `p` needs.
    pub(super) fn resolve(&mut self, p: f64) -> Result<()> {
        self.nulls.iter_mut().try_for_each(|null| null.resolve(p))
    }

    /// The level of `rule` among `edges`, which are scored by their strength on `scale`. Draws as far as that level needs.
    pub(super) fn level(&mut self, rule: Rule, edges: &[Edge], scale: Scale) -> Result<f64> {
        let mut is_used = vec![false; self.nulls.len()];
        for edge in edges {
            is_used[self.tiers.of_pair(edge.ends())] = true;
        }
        loop {
            let level = rule.level(edges.iter().map(|edge| self.p_value(edge, scale)));
            let mut drew = false;
            for (null, _) in self.nulls.iter_mut().zip(&is_used).filter(|(_, is_used)| **is_used) {
                drew |= null.refine(level)?;
            }
            if !drew {
                return Ok(level);
            }
        }
    }
}
