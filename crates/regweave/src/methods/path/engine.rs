//! Runs the passes from level 1 up, on the graph that level 0 left.
//!
//! Orders go in batches of up to 1,024, and a batch goes through the levels together. Each [level](super::level) gets a
//! new graph, of the edges that are still there in at least one order. Its time and memory are checked before it
//! starts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::conditioning::Conditioning;
use super::graph::{Corner, Graph};
use super::level::{Fate, Level};
use super::mask::{Mask, ORDERS_PER_WORD};
use super::options::{Rule, SMALLER_GRAPH};
use super::orders::{Orders, Positions};
use super::scan::{Preference, Scanner};
use super::tally::{History, SettledLevel, Survivors, Tally};
use crate::context::blocks;
use crate::simd::vectorised;
use crate::{Context, Result};

/// The words of a mask in a full batch. With sixteen, SPCA's default of 1,000 orders is one batch.
const WORDS_PER_BATCH: usize = 16;
const ORDERS_PER_BATCH: usize = WORDS_PER_BATCH * ORDERS_PER_WORD;
/// A round allowance for what an edge takes beside its fate and its witnesses: its links, its tally and the heads of
/// lists.
const OTHER_BYTES_PER_EDGE: usize = 150;

/// What the passes found.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    /// One per edge.
    pub tallies: Vec<Tally>,
    /// Per order, how many edges survived.
    pub counts: Vec<usize>,
}

/// What the passes are run for.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// Only the edge count of each order, which is quicker. The tallies stay empty.
    Counts,
    /// The tallies too. `information` holds each edge's value at level 0.
    Tallies { information: &'a [f64] },
}

/// One pass for each of some gene orders.
pub(super) struct Passes<'a> {
    pub conditioning: &'a dyn Conditioning,
    pub rule: Rule,
    /// The threshold of each level from 0; the last one holds for all higher levels.
    pub epsilons: &'a [f64],
    pub highest_level: usize,
    pub orders: Orders<'a>,
    /// What the value of one set costs, in nanoseconds.
    pub nanos_per_test: f64,
}

impl Passes<'_> {
    /// Runs every order on the `graph` that level 0 left.
    pub fn run(&self, graph: &Graph, goal: Goal, context: &Context) -> Result<Outcome> {
        let mut outcome = Outcome { tallies: vec![Tally::default(); graph.n_edges()], counts: Vec::new() };
        for batch in blocks(0..self.orders.count(), ORDERS_PER_BATCH) {
            // A few orders get masks of one word, so that a single pass does not pay for a thousand.
            if batch.len() <= ORDERS_PER_WORD {
                self.run_batch::<1>(graph, batch, goal, &mut outcome, context)?;
            } else {
                self.run_batch::<WORDS_PER_BATCH>(graph, batch, goal, &mut outcome, context)?;
            }
        }
        Ok(outcome)
    }

    fn run_batch<const W: usize>(
        &self,
        graph: &Graph,
        batch: Range<usize>,
        goal: Goal,
        outcome: &mut Outcome,
        context: &Context,
    ) -> Result<()> {
        let preference = match goal {
            Goal::Counts => Preference::AnyDecisive,
            Goal::Tallies { .. } => Preference::Best,
        };
        let history = self.run_levels::<W>(graph, batch, preference, context)?;
        outcome.counts.extend(history.edge_counts());
        if let Goal::Tallies { information } = goal {
            outcome.tallies = history.add_to(&outcome.tallies, information, context)?;
        }
        Ok(())
    }

    fn run_levels<const W: usize>(
        &self,
        graph: &Graph,
        batch: Range<usize>,
        preference: Preference,
        context: &Context,
    ) -> Result<History<'_, W>> {
        let n_orders = batch.len();
        // Every level is kept until the tallies are made, so their memory adds up.
        let mut bytes = 0.0;
        let mut claim_memory = |n_edges: usize, size: usize| {
            bytes += (n_edges * self.bytes_per_edge::<W>(size)) as f64;
            context.check_memory(bytes, &format!("conditioning {n_edges} edges"), SMALLER_GRAPH)
        };
        claim_memory(graph.n_edges(), 1)?;

        let mut survivors = self.all_edges::<W>(graph, batch, context)?;
        let mut levels = Vec::new();
        for size in 1..=self.highest_level {
            let Survivors { edges, fates } = survivors;
            let remaining = Graph::new(graph.n_genes(), edges.iter().map(|&edge| graph.ends[edge]).collect());
            self.check_time(&remaining, size, context)?;
            claim_memory(edges.len(), size)?;

            let epsilon = self.epsilons[size.min(self.epsilons.len() - 1)];
            let scanner = Scanner::new(self.conditioning, self.rule, size, epsilon);
            let mut level = Level::new(remaining, fates, scanner, self.orders.is_sequential());
            level.find_witnesses(preference, context)?;
            level.settle(context)?;

            let is_last = !level.has_sets();
            let settled = SettledLevel { level, edges };
            survivors = settled.survivors();
            levels.push(settled);
            if is_last {
                break;
            }
        }
        Ok(History { n_orders, levels, survivors })
    }

    /// The state before level 1: every edge is there in every order of the batch.
    fn all_edges<const W: usize>(&self, graph: &Graph, batch: Range<usize>, context: &Context) -> Result<Survivors<W>> {
        // A gene with one neighbour is in no triangle, so its position does not matter.
        let positions_of = |(): &mut (), gene: usize| {
            (graph.links(gene).len() > 1).then(|| Box::new(self.orders.positions_of(gene, batch.clone())))
        };
        let positions: Vec<Option<Box<Positions<W>>>> =
            context.inner().map("", 0..graph.n_genes(), || (), positions_of)?;

        let all = Mask::first(batch.len());
        let mut fates = Vec::with_capacity(graph.n_edges());
        vectorised!(for &(low, high) in &graph.ends {
            let lower_first = match (&positions[low as usize], &positions[high as usize]) {
                (Some(low), Some(high)) => low.before(high, all),
                _ => all,
            };
            fates.push(Fate { start: all, end: all, lower_first });
        });
        Ok(Survivors { edges: (0..graph.n_edges()).collect(), fates })
    }

    /// About how much memory an edge takes at the level with sets of `size` genes.
    fn bytes_per_edge<const W: usize>(&self, size: usize) -> usize {
        let per_witness = size_of::<f64>() + size * size_of::<Corner>();
        let witnesses = Level::<W>::witnesses_kept(self.orders.is_sequential()) * per_witness;
        size_of::<Fate<W>>() + witnesses + OTHER_BYTES_PER_EDGE
    }

    /// Refuses a level that would take too long. Every batch scans the sets anew.
    fn check_time(&self, graph: &Graph, size: usize, context: &Context) -> Result<()> {
        let tests = graph.count_tests(size) * self.orders.count().div_ceil(ORDERS_PER_BATCH) as f64;
        let what = format!("order {size} on {} edges", graph.n_edges());
        context.check_tests(tests, self.nanos_per_test, &what, SMALLER_GRAPH)
    }
}
