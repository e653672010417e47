//! Sums up what became of each edge over the gene orders.
//!
//! An edge's value in an order is the last one that was computed for it: at the highest level at which it had a set
//! there, or at level 0 if it never had one. Values are not stored as the levels run, because that would take a number
//! per edge and order. They are read afterwards from each level's witnesses.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::level::{EDGES_PER_TASK, Fate, Level};
use super::mask::Mask;
use super::scan::Worker;
use crate::context::blocks;
use crate::stats::ExactSum;
use crate::{Context, Result};

/// What became of one edge over all orders.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    /// In how many orders it survived.
    pub survived: u32,
    /// The sum of its values in those.
    pub sum: ExactSum,
    /// Its largest value in any order, survived or not.
    pub largest: f64,
}

impl Tally {
    /// Adds `n_orders` orders in which the edge survived with `value`.
    fn add(&mut self, value: f64, n_orders: u32) {
        self.survived += n_orders;
        self.sum.add_times(value, n_orders);
        self.largest = self.largest.max(value);
    }
}

/// The edges that are still there in some order of a batch.
pub(super) struct Survivors<const W: usize> {
    /// Their numbers in the graph of level 0, ascending.
    pub edges: Vec<usize>,
    /// One per edge.
    pub fates: Vec<Fate<W>>,
}

/// A level whose fates are settled.
pub(super) struct SettledLevel<'a, const W: usize> {
    pub level: Level<'a, W>,
    /// Per edge of the level, its number in the graph of level 0; ascending.
    pub edges: Vec<usize>,
}

impl<const W: usize> SettledLevel<'_, W> {
    /// The edges that go on to the next level.
    pub fn survivors(&self) -> Survivors<W> {
        let mut survivors = Survivors { edges: Vec::new(), fates: Vec::new() };
        for (&edge, fate) in self.edges.iter().zip(&self.level.fates) {
            if fate.end.any() {
                survivors.edges.push(edge);
                survivors.fates.push(Fate { start: fate.end, ..*fate });
            }
        }
        survivors
    }
}

/// The finished passes of one batch of orders.
pub(super) struct History<'a, const W: usize> {
    pub n_orders: usize,
    /// From level 1 up.
    pub levels: Vec<SettledLevel<'a, W>>,
    /// What the last level left.
    pub survivors: Survivors<W>,
}

impl<const W: usize> History<'_, W> {
    /// Per order, how many edges survived.
    pub fn edge_counts(&self) -> Vec<usize> {
        // Many edges survive in every order, and are counted only once.
        let mut in_every_order = 0;
        let mut counts = vec![0; self.n_orders];
        for fate in &self.survivors.fates {
            if fate.end.count() as usize == self.n_orders {
                in_every_order += 1;
            } else {
                fate.end.for_each(|order| counts[order] += 1);
            }
        }
        counts.iter().map(|count| count + in_every_order).collect()
    }

    /// The `earlier` tallies with this batch added. `information` holds each edge's value at level 0.
    pub fn add_to(&self, earlier: &[Tally], information: &[f64], context: &Context) -> Result<Vec<Tally>> {
        let tasks: Vec<Range<usize>> = blocks(0..earlier.len(), EDGES_PER_TASK).collect();
        let worker_per_level = || self.levels.iter().map(|settled| settled.level.worker()).collect();
        let of_task = |workers: &mut Vec<Worker<W>>, task: usize| -> Vec<Tally> {
            tasks[task].clone().map(|edge| self.add_edge(edge, earlier[edge], information[edge], workers)).collect()
        };
        Ok(context.map("summing over orders", 0..tasks.len(), worker_per_level, of_task)?.concat())
    }

    fn add_edge(&self, edge: usize, mut tally: Tally, information: f64, workers: &mut [Worker<W>]) -> Tally {
        // The orders in which the edge survived, and for which no value has been found yet.
        let mut without_value = match self.survivors.edges.binary_search(&edge) {
            Ok(at) => self.survivors.fates[at].end,
            Err(_) => Mask::NONE,
        };
        for (SettledLevel { level, edges }, worker) in self.levels.iter().zip(workers).rev() {
            let Ok(at) = edges.binary_search(&edge) else { continue };
            without_value = level.surviving_values(at, without_value, worker, |value, count| tally.add(value, count));
            tally.largest = level.largest_removed_value(at, tally.largest, worker);
        }
        if without_value.any() {
            tally.add(information, without_value.count());
        }
        tally
    }
}
