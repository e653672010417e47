//! The passes of the path-consistency algorithm, level by level, and their sums over gene orders.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::graph::Graph;
use super::level::{Fate, Level, RUN};
use super::orders::{Keys, Mask, Orders, before};
use super::{Rule, SMALLER_GRAPH};
use crate::context::blocks;
use crate::simd::vectorised;
use crate::stats::ExactSum;
use crate::{Context, Result};

/// What became of one edge over all orders.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    /// In how many orders it survived.
    pub survived: u32,
    /// The sum of its values in those.
    pub sum: ExactSum,
    /// Its largest last value in any order.
    pub largest: f64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    /// One per edge.
    pub tallies: Vec<Tally>,
    /// Per order, how many edges survived.
    pub counts: Vec<usize>,
}

pub(super) struct Passes<'a> {
    pub evidence: &'a dyn Evidence,
    pub rule: Rule,
    /// The threshold of each level from 0; the last one holds for all higher levels.
    pub epsilons: &'a [f64],
    pub highest_level: usize,
    pub orders: Orders<'a>,
    /// What one test costs, in nanoseconds.
    pub nanos: f64,
}

impl Passes<'_> {
    /// Runs every order on the graph that level 0 left. `values` holds the edges' values there; without it only the
    /// edge counts are found.
    pub fn run(&self, graph: &Graph, values: Option<&[f64]>, context: &Context) -> Result<Outcome> {
        let mut outcome = Outcome { tallies: vec![Tally::default(); graph.ends.len()], counts: Vec::new() };
        for batch in blocks(0..self.orders.count(), 1024) {
            if batch.len() <= 64 {
                self.run_batch::<1>(graph, values, batch, &mut outcome, context)?;
            } else {
                self.run_batch::<16>(graph, values, batch, &mut outcome, context)?;
            }
        }
        Ok(outcome)
    }

    fn first_fates<const W: usize>(
        &self,
        graph: &Graph,
        batch: Range<usize>,
        context: &Context,
    ) -> Result<Vec<Fate<W>>> {
        let all = Mask::first(batch.len());
        let keys_of = |(): &mut (), gene: usize| {
            (graph.links(gene).len() > 1).then(|| Box::new(self.orders.keys(gene, batch.clone())))
        };
        let keys: Vec<Option<Box<Keys<W>>>> = context.inner().map("", 0..graph.n_genes(), || (), keys_of)?;
        let mut fates = Vec::with_capacity(graph.ends.len());
        vectorised!(for &(a, b) in &graph.ends {
            // An edge with an end that has no other neighbour is in no triangle, so its turn does not matter.
            let lower_first = match (&keys[a as usize], &keys[b as usize]) {
                (Some(a), Some(b)) => before(a, b, all),
                _ => all,
            };
            fates.push(Fate { start: all, end: all, lower_first });
        });
        Ok(fates)
    }

    fn run_batch<const W: usize>(
        &self,
        graph: &Graph,
        values: Option<&[f64]>,
        batch: Range<usize>,
        outcome: &mut Outcome,
        context: &Context,
    ) -> Result<()> {
        let sequential = !matches!(self.orders, Orders::Stable);
        let mut bytes = 0.0;
        let mut claim_memory = |edges: usize, size: usize| {
            bytes += (edges * (size_of::<Fate<W>>() + 150 + Level::<W>::witnesses_kept(sequential) * (8 + 12 * size)))
                as f64;
            context.check_memory(bytes, &format!("conditioning {edges} edges"), SMALLER_GRAPH)
        };
        claim_memory(graph.ends.len(), 1)?;
        // The edges that are left in some order, by their numbers in `graph`, and their fates.
        let (mut numbers, mut fates): (Vec<usize>, _) =
            ((0..graph.ends.len()).collect(), self.first_fates::<W>(graph, batch.clone(), context)?);
        let mut levels: Vec<(Vec<usize>, Level<W>)> = Vec::new();
        for size in 1..=self.highest_level {
            let remaining = Graph::new(graph.n_genes(), numbers.iter().map(|&edge| graph.ends[edge]).collect());
            let tests = remaining.count_tests(size) * self.orders.count().div_ceil(1024) as f64;
            context.check_tests(
                tests,
                self.nanos,
                &format!("order {size} on {} edges", numbers.len()),
                SMALLER_GRAPH,
            )?;
            claim_memory(numbers.len(), size)?;
            let epsilon = self.epsilons[size.min(self.epsilons.len() - 1)];
            let mut level = Level::new(remaining, fates, self.evidence, self.rule, size, epsilon, sequential);
            level.find_witnesses(values.is_some(), context)?;
            level.settle(context)?;
            let left = numbers.iter().zip(&level.fates).filter(|(_, fate)| fate.end.any());
            let next = left.map(|(&edge, fate)| (edge, Fate { start: fate.end, ..*fate })).unzip();
            let finished = !level.has_tests();
            levels.push((numbers, level));
            (numbers, fates) = next;
            if finished {
                break;
            }
        }

        let (mut counts, mut everywhere) = (vec![0; batch.len()], 0);
        for fate in &fates {
            if fate.end.count() as usize == batch.len() {
                everywhere += 1
            } else {
                fate.end.for_each(|order| counts[order] += 1)
            }
        }
        outcome.counts.extend(counts.iter().map(|count| count + everywhere));
        let Some(values) = values else { return Ok(()) };

        let runs: Vec<_> = blocks(0..graph.ends.len(), RUN).collect();
        let workers = || levels.iter().map(|(_, level)| level.worker()).collect::<Vec<_>>();
        let tallies = context.map("summing over orders", 0..runs.len(), workers, |workers, run| {
            let tally_edge = |edge: usize| {
                let mut tally = outcome.tallies[edge];
                let mut unvalued = numbers.binary_search(&edge).map_or(Mask::NONE, |at| fates[at].end);
                let add = |tally: &mut Tally, value: f64, orders: u32| {
                    tally.survived += orders;
                    tally.sum.add_times(value, orders);
                    tally.largest = tally.largest.max(value);
                };
                // An edge's last value in an order comes from the highest level that tested it there.
                for ((numbers, level), worker) in levels.iter().zip(&mut *workers).rev() {
                    if let Ok(at) = numbers.binary_search(&edge) {
                        unvalued = level
                            .surviving_values(at, unvalued, worker, |value, orders| add(&mut tally, value, orders));
                        tally.largest = level.largest_removed_value(at, tally.largest, worker);
                    }
                }
                if unvalued.any() {
                    add(&mut tally, values[edge], unvalued.count());
                }
                tally
            };
            runs[run].clone().map(tally_edge).collect::<Vec<_>>()
        })?;
        outcome.tallies = tallies.concat();
        Ok(())
    }
}
