//! The null of a measure between two genes, with one null for each [tier](super::tiers).
//!
//! A tier's null is drawn by shuffling some genes of that tier and the lower ones, and measuring all pairs of the
//! copies. So m shuffles give m (m - 1) / 2 draws, and a draw costs about as much as a real pair.
//!
//! Such a null stands for all pairs up to its tier, so all of those count as its tests. A pair of a low tier is thereby
//! counted once for each tier from its own up, which errs towards fewer edges.

use super::null::{Null, StagePlan};
use super::rule::Rule;
use super::shuffle::Shuffler;
use super::tail::{Stage, Tail};
use super::tiers::{Division, Tiers};
use crate::data::{Edge, Expression};
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Scale, Statistic};
use crate::top::Top;
use crate::{Context, Result, random};

/// At most this many shuffled genes are held at a time, which bounds the memory. A larger stage takes several rounds.
const MOST_COPIES: usize = 2048;

/// One stage of the null among shuffled copies of `genes`.
fn draw_stage(
    genes: &[usize],
    shuffler: &Shuffler,
    statistic: &dyn Statistic,
    plan: StagePlan,
    context: &Context,
) -> Result<Stage> {
    let StagePlan { stage, draws, keep } = plan;
    let n_copies = ((2.0 * draws).sqrt().ceil() as usize).min(MOST_COPIES);
    let draws_per_round = n_copies * (n_copies - 1) / 2;
    let rounds = ((draws / draws_per_round as f64).round() as usize).max(1);

    let mut stream = random::stream(context.seed, "null genes", stage);
    let mut queue = Vec::new();
    let mut strongest = Top::new(keep, 0.0);
    let mut scale = Scale::Information;
    for round in 0..rounds {
        // Every gene takes its turn before any takes a second one.
        while queue.len() < n_copies {
            queue.extend(random::permutation(genes.len(), &mut stream).into_iter().map(|at| genes[at]));
        }
        let seed = random::derive(context.seed, &format!("null {stage} {round}"));
        let measure = statistic.measure(&shuffler.copies(queue.drain(..n_copies).collect(), seed), context)?;
        scale = measure.scale();
        for edge in Pairs::new(&*measure, n_copies).best(keep, strongest.floor(), &ByStrength, context)? {
            strongest.offer(edge);
        }
    }
    let top = Top::ranked([strongest.unsorted()], keep).iter().map(|edge| scale.information(edge.score)).collect();
    Ok(Stage { top, draws: (rounds * draws_per_round) as f64 })
}

/// The null of every tier, while it can still be drawn further.
pub(crate) struct PairNull<'a> {
    pub(super) tiers: Tiers,
    /// One per tier.
    nulls: Vec<Null<'a>>,
    /// The number of tests to correct for: the pairs that each null stands for, added up.
    pub tests: f64,
}

impl<'a> PairNull<'a> {
    /// Draws the first stage of each tier's null.
    pub fn new(data: &Expression, statistic: &'a dyn Statistic, context: &Context<'a>) -> Result<Self> {
        Self::in_tiers(data, Division::by_kurtosis(data, statistic), statistic, context)
    }

    /// One null for all pairs. Without a correction for the number of tests, a level need only hold for the average
    /// pair.
    pub(super) fn pooled(data: &Expression, statistic: &'a dyn Statistic, context: &Context<'a>) -> Result<Self> {
        Self::in_tiers(data, Division::undivided(data), statistic, context)
    }

    fn in_tiers(
        data: &Expression,
        division: Division,
        statistic: &'a dyn Statistic,
        context: &Context<'a>,
    ) -> Result<Self> {
        let shuffler = Shuffler::new(data);
        let mut nulls = Vec::new();
        let mut tests = 0.0;
        for pool in division.pools {
            tests += pool.pairs as f64;
            let most_draws = statistic.effort().most_draws(pool.pairs as f64, data.n_samples());
            let shuffler = shuffler.clone();
            let context = context.inner();
            let sampler = move |plan| draw_stage(&pool.genes, &shuffler, statistic, plan, &context);
            nulls.push(Null::new(Box::new(sampler), most_draws)?);
        }
        Ok(Self { tiers: division.tiers, nulls, tests })
    }

    /// What has been drawn so far, tier by tier.
    pub(super) fn tails(&self) -> impl Iterator<Item = &Tail> {
        self.nulls.iter().map(|null| &null.tail)
    }

    /// The p-value of an edge that is scored by its strength on `scale`, by the draws so far.
    pub(super) fn p_value(&self, edge: &Edge, scale: Scale) -> f64 {
        self.nulls[self.tiers.of_pair(edge.ends())].tail.p_value(scale.information(edge.score))
    }

    /// Draws every tier as far as p-values as small as `level` call for.
    pub(super) fn resolve(&mut self, level: f64) -> Result<()> {
        for null in &mut self.nulls {
            null.resolve(level)?;
        }
        Ok(())
    }

    /// Finds the level of `rule` among `edges`, which are scored by their strength on `scale`, and draws as far as that
    /// level calls for. New draws move the p-values and so the level, so the two steps alternate until nothing is
    /// drawn.
    pub(super) fn resolve_level(&mut self, rule: Rule, edges: &[Edge], scale: Scale) -> Result<f64> {
        let mut has_edges = vec![false; self.nulls.len()];
        for edge in edges {
            has_edges[self.tiers.of_pair(edge.ends())] = true;
        }
        loop {
            let level = rule.level(edges.iter().map(|edge| self.p_value(edge, scale)));
            let mut drew_more = false;
            for (tier, null) in self.nulls.iter_mut().enumerate() {
                if has_edges[tier] {
                    drew_more |= null.refine(level)?;
                }
            }
            if !drew_more {
                return Ok(level);
            }
        }
    }

    /// Ends the drawing.
    pub(super) fn finish(self) -> DrawnNull {
        DrawnNull { tiers: self.tiers, tails: self.nulls.into_iter().map(|null| null.tail).collect() }
    }
}

/// The null of every tier, once no more will be drawn. It borrows nothing, and threads can share it.
pub(super) struct DrawnNull {
    pub tiers: Tiers,
    /// One per tier.
    pub tails: Vec<Tail>,
}

impl DrawnNull {
    /// The probability that unrelated genes like these two show at least `information`.
    pub fn p_value(&self, pair: (usize, usize), information: f64) -> f64 {
        self.tails[self.tiers.of_pair(pair)].p_value(information)
    }

    /// The null of the genes with the lightest tails. It is the one that the report shows.
    pub fn first_tier(&self) -> &Tail {
        &self.tails[0]
    }
}
