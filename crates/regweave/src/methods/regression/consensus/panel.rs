//! Runs the members. Each gives a table of evidence: target by target, a value for every regulator.
//!
//! The numbers of trees and runs follow from the table's shape alone, so that tuning a kernel cannot change a result.

use std::ops::Range;

use super::members::{Evidence, Kind, Member};
use super::ridge::Ridge;
use super::stepwise::{self, Stepwise};
use crate::context::blocks;
use crate::data::{Design, Expression};
use crate::measure::lagged::Lagged;
use crate::measure::pairs::FEWER_GENES;
use crate::measure::{Correlation, Vectors};
use crate::methods::regression::Forest;
use crate::methods::{Method, Task};
use crate::{Edges, Result, random, significance};

/// Targets are worked on, and divided among shards, in blocks of this many: enough for an efficient matrix product, and
/// few enough that a small table still has a block for each of several workers.
const BLOCK: usize = 32;

/// The trees per target. Small tables get more, until the genes times the samples times the trees reach the allowance.
fn trees(data: &Expression) -> usize {
    // This trades the noise of the scores against time. A table of 1,000 genes and 180 samples still gets the most.
    const ALLOWANCE: usize = 90_000_000;
    // Beside the other members, accuracy levels off between these.
    const FEWEST: usize = 50;
    const MOST: usize = 500;
    (ALLOWANCE / (data.n_genes() * Forest::default().bag_size(data))).clamp(FEWEST, MOST)
}

/// The runs of forward selection, likewise. A run visits the samples and the regulators of each target.
fn runs(data: &Expression) -> usize {
    const ALLOWANCE: usize = 240_000_000;
    // A run tries up to 30% of the regulators, so each is tried about 18 times in the fewest runs, and 150 in the most.
    const FEWEST: usize = 60;
    const MOST: usize = 500;
    let visits = data.n_samples().min(stepwise::MOST_SAMPLES) + data.n_regulators();
    (ALLOWANCE / (data.n_genes() * visits)).clamp(FEWEST, MOST)
}

/// The linear members hold their samples densely, so of very many they take a random part of this size.
fn linear_samples(data: &Expression) -> usize {
    // These take 400 MB.
    const MOST_VALUES: usize = 50_000_000;
    // However many genes there are: a correlation then has a standard error of 0.01.
    const FEWEST_SAMPLES: usize = 10_000;
    data.n_samples().min((MOST_VALUES / data.n_genes()).max(FEWEST_SAMPLES))
}

pub(super) struct Panel<'a> {
    members: &'a [Member],
    /// It is there if the lagged member is.
    lagged: Option<&'a Lagged>,
    task: &'a Task<'a>,
    pub forest: Forest,
    /// The runs of each forward selection.
    pub runs: usize,
}

impl<'a> Panel<'a> {
    /// Refuses a panel that is past the limit on work or on memory.
    pub fn new(members: &'a [Member], lagged: Option<&'a Lagged>, task: &'a Task<'a>) -> Result<Self> {
        let forest = Forest { trees: trees(task.data), ..Forest::default() };
        let panel = Self { members, lagged, task, forest, runs: runs(task.data) };
        task.context.check_work(panel.nanos(), "the members", &format!("`--shard`, {FEWER_GENES}"))?;
        task.context.check_memory(panel.bytes(), "the members' evidence", FEWER_GENES)?;
        Ok(panel)
    }

    /// Roughly what the default members cost, in nanoseconds. Forward selection runs on values and on ranks.
    fn nanos(&self) -> f64 {
        let data = self.task.data;
        let selection = self.runs as f64 * stepwise::nanos(data.n_regulators(), data.n_samples());
        (self.forest.nanos(data) + 2.0 * selection) * data.n_genes() as f64
    }

    fn bytes(&self) -> f64 {
        // An allowance for a linear member's vectors, and for ridge's solver, which can be as large.
        const BYTES_PER_VALUE: f64 = 20.0;
        let data = self.task.data;
        let n_genes = data.n_genes() as f64;
        // Beside the members' tables there are the scores, and a copy of one table while its blocks are joined.
        let tables = self.members.len() + 2;
        let bytes_per_pair = (size_of::<f32>() * tables) as f64 + significance::Evidence::BYTES;
        bytes_per_pair * data.n_regulators() as f64 * n_genes + BYTES_PER_VALUE * n_genes * linear_samples(data) as f64
    }

    /// Every member's evidence for every target. Only the work of the built-in members is divided among shards.
    pub fn run(&self) -> Result<Evidence> {
        let blocks: Vec<Range<usize>> = blocks(0..self.task.data.n_genes(), BLOCK).collect();
        let mut pieces = self.task.context.split(blocks.len(), |units| self.run_built_in(&blocks[units]))?.into_iter();
        let mut evidence = pieces.next().unwrap_or_default();
        for piece in pieces {
            evidence.append(piece);
        }
        for (member, table) in self.members.iter().zip(&mut evidence.tables) {
            if let Kind::Other(method) = &member.kind {
                *table = self.run_other(&**method)?;
            }
        }
        Ok(evidence)
    }

    /// The evidence for some consecutive blocks of targets. The tables of other methods are left empty.
    fn run_built_in(&self, blocks: &[Range<usize>]) -> Result<Evidence> {
        let mut evidence = Evidence::default();
        for member in self.members {
            let table = match member.kind {
                Kind::Stepwise => self.select(blocks)?,
                Kind::Lagged => self.select_over_time(blocks)?,
                Kind::Ridge => self.regress(blocks, &mut evidence.fits)?,
                Kind::Forest => self.grow_trees(blocks)?,
                Kind::Other(_) => Vec::new(),
            };
            evidence.tables.push(table);
        }
        // The forest's last targets may have been stopped halfway.
        self.task.context.check_cancelled()?;
        Ok(evidence)
    }

    /// The genes' unit vectors, in the samples that the linear members take.
    fn vectors(&self, kind: Correlation) -> Result<Vectors> {
        let Task { data, context, .. } = *self.task;
        let count = linear_samples(data);
        if count == data.n_samples() {
            return Vectors::of(data, kind, context);
        }
        let order = random::permutation(data.n_samples(), &mut random::stream(context.seed, "linear samples", 0));
        let chosen = order[..count].iter().map(|&sample| vec![sample]).collect();
        Vectors::of(&data.resampled(chosen, Design::default()), kind, context)
    }

    /// A table of zeros for each block.
    fn no_credits(&self, blocks: &[Range<usize>]) -> Vec<Vec<f32>> {
        blocks.iter().map(|block| vec![0.0; block.len() * self.task.data.n_regulators()]).collect()
    }

    /// Forward selection on values, and then on ranks. Where ranks follow depth, the second round is on values too.
    fn select(&self, blocks: &[Range<usize>]) -> Result<Vec<f32>> {
        let Task { data, context, .. } = *self.task;
        let first_round = (Correlation::Pearson, "selecting on values");
        let second_round = if data.layout().ranks_follow_depth {
            (Correlation::Pearson, "selecting again")
        } else {
            (Correlation::Spearman, "selecting on ranks")
        };
        let mut credits = self.no_credits(blocks);
        for (kind, purpose) in [first_round, second_round] {
            let predictors = self.vectors(kind)?;
            let stepwise = Stepwise { predictors: &predictors, later: None, regulators: data.n_regulators(), purpose };
            stepwise.credit(blocks, self.runs, &mut credits, context)?;
        }
        Ok(credits.concat())
    }

    fn select_over_time(&self, blocks: &[Range<usize>]) -> Result<Vec<f32>> {
        let lagged = self.lagged.expect("the lagged member comes with its vectors");
        let stepwise = Stepwise {
            predictors: &lagged.past,
            later: Some(&lagged.next),
            regulators: self.task.data.n_regulators(),
            purpose: "selecting over time",
        };
        let mut credits = self.no_credits(blocks);
        stepwise.credit(blocks, self.runs, &mut credits, self.task.context)?;
        Ok(credits.concat())
    }

    /// Ridge regression's table. Each target's fit is appended to `fits`.
    fn regress(&self, blocks: &[Range<usize>], fits: &mut Vec<f32>) -> Result<Vec<f32>> {
        let vectors = self.vectors(Correlation::Pearson)?;
        let ridge = Ridge::new(&vectors, self.task.data.n_regulators());
        let fit_block = |(): &mut (), block: usize| ridge.fit(blocks[block].clone());
        let mut tables = Vec::new();
        for fitted in self.task.context.map("ridge regression", 0..blocks.len(), || (), fit_block)? {
            tables.push(fitted.squared_coefficients);
            fits.extend(fitted.fits);
        }
        Ok(tables.concat())
    }

    fn grow_trees(&self, blocks: &[Range<usize>]) -> Result<Vec<f32>> {
        let Task { data, context, .. } = *self.task;
        let grower = self.forest.grower(data, context)?;
        let start = blocks.first().map_or(0, |block| block.start);
        let end = blocks.last().map_or(0, |block| block.end);
        let importances = |(): &mut (), target: usize| -> Vec<f32> {
            grower.importances(data, target, context).into_iter().map(|share| share as f32).collect()
        };
        Ok(context.map("growing trees", start..end, || (), importances)?.concat())
    }

    /// The best scores of any other method; an undirected edge counts in both directions.
    fn run_other(&self, method: &dyn Method) -> Result<Vec<f32>> {
        // The list reaches far past any real network, yet takes little memory. Pairs beyond it get 0.
        const EDGES_PER_GENE: usize = 100;
        const FEWEST_EDGES: usize = 100_000;
        let data = self.task.data;
        let regulators = data.n_regulators();
        let task = Task {
            context: &self.task.context.whole(),
            edges: Edges::All,
            listed: Some((EDGES_PER_GENE * data.n_genes()).max(FEWEST_EDGES)),
            connect: false,
            ..*self.task
        };
        let mut table = vec![0.0; regulators * data.n_genes()];
        for edge in method.run(&task)?.edges {
            let (source, target) = edge.ends();
            if source < regulators {
                table[target * regulators + source] = edge.score as f32;
            }
            if !edge.directed && target < regulators {
                table[source * regulators + target] = edge.score as f32;
            }
        }
        Ok(table)
    }
}
