//! Running the members. Each gives a table of evidence: target by target, a value for every regulator.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::super::Forest;
use super::ridge::Ridge;
use super::stepwise::{self, Stepwise};
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{Correlation, Vectors};
use crate::methods::{Job, Method};
use crate::{Context, Edges, Result, random};

/// Targets are worked on, and divided among shards, in blocks of this many.
const BLOCK: usize = 32;

pub(super) enum Member {
    Stepwise,
    Ridge,
    Forest,
    /// Forward selection one time point ahead.
    Lagged,
    Other(Box<dyn Method>),
}

/// The samples that have a successor in their series, and those successors.
pub(super) struct Transitions {
    pub from: Expression,
    pub past: Vectors,
    pub next: Vectors,
}

impl Transitions {
    pub fn new(data: &Expression, series: &[Vec<usize>], context: &Context) -> Result<Self> {
        let ends = |end: usize| {
            data.resampled(
                series.iter().flat_map(|series| series.windows(2)).map(|pair| pair[end]).collect(),
                Default::default(),
            )
        };
        let from = ends(0);
        Ok(Self {
            past: Vectors::of(&from, Correlation::Pearson, context)?,
            next: Vectors::of(&ends(1), Correlation::Pearson, context)?,
            from,
        })
    }
}

/// The members' tables, and how well ridge regression predicts each target.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub tables: Vec<Vec<f32>>,
    pub fits: Vec<f32>,
}

/// How many repeats of a step of `nanos` fit into about `seconds`, within bounds. Small jobs get more, because there
/// they cost nothing.
fn affordable(seconds: f64, nanos: f64, least: usize, most: usize) -> usize {
    ((seconds * 1e9 / nanos) as usize).clamp(least, most)
}

pub(super) struct Panel<'a> {
    members: &'a [(String, Member)],
    transitions: Option<&'a Transitions>,
    job: &'a Job<'a>,
    pub forest: Forest,
    pub runs: usize,
}

impl<'a> Panel<'a> {
    pub fn new(
        members: &'a [(String, Member)],
        transitions: Option<&'a Transitions>,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let (data, n_genes) = (job.data, job.data.n_genes() as f64);
        let (tree, run) = (
            Forest { trees: 1, ..Forest::default() }.nanos(data) * n_genes,
            stepwise::nanos(data.n_regulators(), data.n_samples()) * n_genes,
        );
        let (trees, runs) = (affordable(1.5, tree, 50, 500), affordable(0.5, run, 60, 500));
        job.context.check_work(
            trees as f64 * tree + 2.0 * runs as f64 * run,
            "the members",
            &format!("--shard, {FEWER_GENES}"),
        )?;
        let bytes = 4.0 * (members.len() + 2) as f64 * data.n_regulators() as f64 * n_genes
            + 20.0 * n_genes * Self::linear_samples(data) as f64;
        job.context.check_memory(bytes, "the members' evidence", FEWER_GENES)?;
        Ok(Self { members, transitions, job, forest: Forest { trees, ..Forest::default() }, runs })
    }

    /// The linear members hold their samples densely, so of very many they take a random part.
    fn linear_samples(data: &Expression) -> usize {
        data.n_samples().min((50_000_000 / data.n_genes()).max(10_000))
    }

    fn vectors(&self, kind: Correlation) -> Result<Vectors> {
        let (data, context) = (self.job.data, self.job.context);
        if Self::linear_samples(data) == data.n_samples() {
            return Vectors::of(data, kind, context);
        }
        let chosen = random::permutation(data.n_samples(), &mut random::stream(context.seed, "linear samples", 0));
        Vectors::of(&data.resampled(chosen[..Self::linear_samples(data)].to_vec(), Default::default()), kind, context)
    }

    /// The evidence of the built-in members for some blocks of targets.
    fn for_targets(&self, blocks: &[Range<usize>]) -> Result<Evidence> {
        let (data, context, regulators) = (self.job.data, self.job.context, self.job.data.n_regulators());
        let mut evidence = Evidence::default();
        let empty = || blocks.iter().map(|block| vec![0.0; block.len() * regulators]).collect::<Vec<_>>();
        for (_, member) in self.members {
            let table = match (member, self.transitions) {
                (Member::Stepwise, _) => {
                    let mut credits = empty();
                    let second = if data.ranks_follow_depth() {
                        (Correlation::Pearson, "selecting again")
                    } else {
                        (Correlation::Spearman, "selecting on ranks")
                    };
                    for (kind, purpose) in [(Correlation::Pearson, "selecting on values"), second] {
                        Stepwise { predictors: &self.vectors(kind)?, later: None, regulators, purpose }.credit(
                            blocks,
                            self.runs,
                            &mut credits,
                            context,
                        )?;
                    }
                    credits
                }
                (Member::Lagged, Some(Transitions { past, next, .. })) => {
                    let mut credits = empty();
                    Stepwise { predictors: past, later: Some(next), regulators, purpose: "selecting over time" }
                        .credit(blocks, self.runs, &mut credits, context)?;
                    credits
                }
                (Member::Ridge, _) => {
                    let vectors = self.vectors(Correlation::Pearson)?;
                    let ridge = Ridge::new(&vectors, regulators);
                    let (table, fits): (Vec<_>, Vec<_>) = context
                        .map("ridge regression", 0..blocks.len(), || (), |(), at| ridge.fit(blocks[at].clone()))?
                        .into_iter()
                        .unzip();
                    evidence.fits = fits.concat();
                    table
                }
                (Member::Forest, _) => {
                    let (grower, targets) = (
                        self.forest.grower(data, context)?,
                        blocks.first().map_or(0, |block| block.start)..blocks.last().map_or(0, |block| block.end),
                    );
                    context.map(
                        "growing trees",
                        targets,
                        || (),
                        |(), target| {
                            grower.importances(data, target, context).into_iter().map(|share| share as f32).collect()
                        },
                    )?
                }
                _ => Vec::new(),
            };
            evidence.tables.push(table.concat());
        }
        context.check_cancelled()?;
        Ok(evidence)
    }

    /// The best scores of any other method; an undirected edge counts in both directions.
    fn of_method(&self, method: &dyn Method) -> Result<Vec<f32>> {
        let (data, regulators) = (self.job.data, self.job.data.n_regulators());
        let job = Job {
            context: &self.job.context.whole(),
            edges: Edges::All,
            listed: Some((100 * data.n_genes()).max(100_000)),
            connect: false,
            ..*self.job
        };
        let mut table = vec![0.0; regulators * data.n_genes()];
        for edge in method.run(&job)?.edges {
            let (a, b) = edge.ends();
            [(a, b), (b, a)]
                .into_iter()
                .take(if edge.directed { 1 } else { 2 })
                .filter(|&(from, _)| from < regulators)
                .for_each(|(from, to)| table[to * regulators + from] = edge.score as f32);
        }
        Ok(table)
    }

    pub fn run(&self) -> Result<Evidence> {
        let blocks: Vec<Range<usize>> = blocks(0..self.job.data.n_genes(), BLOCK).collect();
        let mut pieces = self.job.context.split(blocks.len(), |units| self.for_targets(&blocks[units]))?.into_iter();
        let mut all = pieces.next().unwrap_or_default();
        for piece in pieces {
            all.tables.iter_mut().zip(piece.tables).for_each(|(table, part)| table.extend(part));
            all.fits.extend(piece.fits);
        }
        for ((_, member), table) in self.members.iter().zip(&mut all.tables) {
            if let Member::Other(method) = member {
                *table = self.of_method(&**method)?;
            }
        }
        Ok(all)
    }
}
