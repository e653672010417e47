//! Running the members. Each gives a table of evidence: target by target, a value for every regulator.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::super::Forest;
use super::ridge::Ridge;
use super::stepwise::{self, Stepwise};
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::lagged::Lagged;
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{Correlation, Vectors};
use crate::methods::{Method, Task};
use crate::{Edges, Result, random, significance};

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

/// The members' tables, and how well ridge regression predicts each target.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub tables: Vec<Vec<f32>>,
    pub fits: Vec<f32>,
}

/// The trees per target. Small tables get more, until the genes times the samples times the trees reach the allowance.
/// This follows from the table's shape alone, so that tuning the forest cannot change a result.
fn trees(data: &Expression) -> usize {
    const ALLOWANCE: usize = 90_000_000;
    // Beside the other members, accuracy levels off between these.
    (ALLOWANCE / (data.n_genes() * data.n_samples().min(Forest::default().max_samples))).clamp(50, 500)
}

/// The runs of forward selection, likewise. A run visits the samples and the regulators of each target.
fn runs(data: &Expression) -> usize {
    const ALLOWANCE: usize = 240_000_000;
    (ALLOWANCE / (data.n_genes() * (data.n_samples().min(stepwise::MOST_SAMPLES) + data.n_regulators()))).clamp(60, 500)
}

pub(super) struct Panel<'a> {
    members: &'a [(String, Member)],
    lagged: Option<&'a Lagged>,
    task: &'a Task<'a>,
    pub forest: Forest,
    pub runs: usize,
}

impl<'a> Panel<'a> {
    pub fn new(members: &'a [(String, Member)], lagged: Option<&'a Lagged>, task: &'a Task<'a>) -> Result<Self> {
        let (data, n_genes) = (task.data, task.data.n_genes() as f64);
        let (tree, run) = (
            Forest { trees: 1, ..Forest::default() }.nanos(data) * n_genes,
            stepwise::nanos(data.n_regulators(), data.n_samples()) * n_genes,
        );
        let (trees, runs) = (trees(data), runs(data));
        task.context.check_work(
            trees as f64 * tree + 2.0 * runs as f64 * run,
            "the members",
            &format!("`--shard`, {FEWER_GENES}"),
        )?;
        let bytes =
            (4.0 * (members.len() + 2) as f64 + significance::Evidence::BYTES) * data.n_regulators() as f64 * n_genes
                + 20.0 * n_genes * Self::linear_samples(data) as f64;
        task.context.check_memory(bytes, "the members' evidence", FEWER_GENES)?;
        Ok(Self { members, lagged, task, forest: Forest { trees, ..Forest::default() }, runs })
    }

    /// The linear members hold their samples densely, so of very many they take a random part.
    fn linear_samples(data: &Expression) -> usize {
        data.n_samples().min((50_000_000 / data.n_genes()).max(10_000))
    }

    fn vectors(&self, kind: Correlation) -> Result<Vectors> {
        let (data, context) = (self.task.data, self.task.context);
        if Self::linear_samples(data) == data.n_samples() {
            return Vectors::of(data, kind, context);
        }
        let order = random::permutation(data.n_samples(), &mut random::stream(context.seed, "linear samples", 0));
        let chosen = order[..Self::linear_samples(data)].iter().map(|&sample| vec![sample]).collect();
        Vectors::of(&data.resampled(chosen, Default::default()), kind, context)
    }

    /// The evidence of the built-in members for some blocks of targets.
    fn for_targets(&self, blocks: &[Range<usize>]) -> Result<Evidence> {
        let (data, context, regulators) = (self.task.data, self.task.context, self.task.data.n_regulators());
        let mut evidence = Evidence::default();
        let empty = || blocks.iter().map(|block| vec![0.0; block.len() * regulators]).collect::<Vec<_>>();
        for (_, member) in self.members {
            let table = match (member, self.lagged) {
                (Member::Stepwise, _) => {
                    let mut credits = empty();
                    let second = if data.layout().ranks_follow_depth {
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
                (Member::Lagged, Some(Lagged { past, next, .. })) => {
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
        let (data, regulators) = (self.task.data, self.task.data.n_regulators());
        let task = Task {
            context: &self.task.context.whole(),
            edges: Edges::All,
            listed: Some((100 * data.n_genes()).max(100_000)),
            connect: false,
            ..*self.task
        };
        let mut table = vec![0.0; regulators * data.n_genes()];
        for edge in method.run(&task)?.edges {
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
        let blocks: Vec<Range<usize>> = blocks(0..self.task.data.n_genes(), BLOCK).collect();
        let mut pieces = self.task.context.split(blocks.len(), |units| self.for_targets(&blocks[units]))?.into_iter();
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
