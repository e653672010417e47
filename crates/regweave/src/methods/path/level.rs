//! One level of the path-consistency algorithm under many gene orders at once.
//!
//! An edge's value under a conditioning set is the same in every order; orders differ only in which sets are still
//! there when the edge is visited. So each edge's sets are scanned once, and the best few, its *witnesses*, are kept.
//! In any one order the edge takes the value of its first witness that is present, and a rescan is needed only for the
//! orders in which none is.
//!
//! Whether a witness is present depends on the fate of edges that are visited earlier. Fates are therefore decided
//! again and again until none changes. Within one order the dependence has no cycles, so this ends, at the result of
//! the sequential pass.
//!
//! A level is used in three steps: [`Level::find_witnesses`], then [`Level::settle`], and then it can be asked for
//! values.

use std::ops::{ControlFlow, Range};

use super::graph::{Corner, Graph};
use super::mask::Mask;
use super::options::Rule;
use super::scan::{Preference, Scanner, Wanted, Witnesses, Worker};
use crate::context::blocks;
use crate::simd::vectorised;
use crate::{Context, Result};

/// Edges are handed to workers this many at a time. Consecutive edges share an end, so a worker can reuse its lookups.
pub(super) const EDGES_PER_TASK: usize = 64;
/// Fates are written back after every so many edges. Fewer would let later edges see a change sooner, which saves
/// rounds, but would give the workers less to share.
const EDGES_PER_UPDATE: usize = 64 * EDGES_PER_TASK;
/// The first rescan of an edge keeps this many sets. Keeping more makes a scan slower, and another one less likely.
const FIRST_RESCAN_SETS: usize = 64;
/// Each further rescan keeps this many times as many, so that a difficult edge needs only a few.
const RESCAN_GROWTH: usize = 4;
/// No rescan keeps more sets than a batch has orders, because each order needs only one.
const MOST_RESCAN_SETS: usize = 1024;
/// The floor that every set reaches.
const ANY_KEY: f64 = f64::NEG_INFINITY;

/// An edge's state in every order of a batch.
#[derive(Clone, Copy)]
pub(super) struct Fate<const W: usize> {
    /// The orders in which it is there at the start of the level.
    pub start: Mask<W>,
    /// The orders in which it is there at the end. Until the level is settled this is a guess, at first equal to
    /// `start`.
    pub end: Mask<W>,
    /// The orders in which its lower end comes before its higher end.
    pub lower_first: Mask<W>,
}

/// One level, for a batch of up to `64 * W` orders.
pub(super) struct Level<'a, const W: usize> {
    /// The edges that are there in some order at the start of the level.
    graph: Graph,
    /// One per edge.
    pub fates: Vec<Fate<W>>,
    /// One list per edge.
    witnesses: Vec<Witnesses>,
    scanner: Scanner<'a>,
    /// Whether a removal is seen at once by the edges that are visited later.
    is_sequential: bool,
}

// Finding the witnesses.
impl<'a, const W: usize> Level<'a, W> {
    pub fn new(graph: Graph, fates: Vec<Fate<W>>, scanner: Scanner<'a>, is_sequential: bool) -> Self {
        Self { graph, fates, witnesses: Vec::new(), scanner, is_sequential }
    }

    pub fn worker(&self) -> Worker<W> {
        Worker::new(&self.graph)
    }

    /// How many witnesses an edge keeps. The number trades memory against rescans, and changes no result.
    pub fn witnesses_kept(is_sequential: bool) -> usize {
        /// In a stable pass all sets are present throughout the level, so only the best one matters.
        const WHEN_STABLE: usize = 1;
        const FOR_ONE_WORD_OF_ORDERS: usize = 4;
        /// With more orders it is likelier that one of them has lost all of the first few witnesses.
        const FOR_MORE_ORDERS: usize = 12;

        if !is_sequential {
            WHEN_STABLE
        } else if W == 1 {
            FOR_ONE_WORD_OF_ORDERS
        } else {
            FOR_MORE_ORDERS
        }
    }

    /// Scans the sets of every edge, whatever orders they are present in.
    pub fn find_witnesses(&mut self, preference: Preference, context: &Context) -> Result<()> {
        let count = Self::witnesses_kept(self.is_sequential);
        let of_edge = |edge: usize, worker: &mut Worker<W>| {
            worker.load_corners(&self.graph, edge);
            let wanted = Wanted { count, preference, floor: ANY_KEY, present_in: None };
            self.scanner.find_sets(self.graph.ends_of(edge), wanted, worker)
        };
        let tasks: Vec<Range<usize>> = blocks(0..self.graph.n_edges(), EDGES_PER_TASK).collect();
        let of_task = |worker: &mut Worker<W>, task: usize| -> Vec<Witnesses> {
            tasks[task].clone().map(|edge| of_edge(edge, worker)).collect()
        };
        let size = self.scanner.size;
        let stage = format!("conditioning on {size} gene{}", if size == 1 { "" } else { "s" });
        let found = context.map(&stage, 0..tasks.len(), || self.worker(), of_task)?;
        self.witnesses = found.into_iter().flatten().collect();
        Ok(())
    }

    /// Whether any edge has a conditioning set. If none has, none has a larger one either.
    pub fn has_sets(&self) -> bool {
        self.witnesses.iter().any(|witnesses| witnesses.skipped_any || !witnesses.is_empty())
    }
}

// What is present at an edge's turn, given the fates as they stand.
impl<const W: usize> Level<'_, W> {
    /// The orders in which both edges of `corner` are there at the turn of the edge with these `ends`.
    #[inline(always)]
    fn corner_presence(&self, (low, high): (u32, u32), corner: &Corner) -> Mask<W> {
        let to_low = &self.fates[corner.edge_to_low()];
        let to_high = &self.fates[corner.edge_to_high()];
        if !self.is_sequential {
            return to_low.start & to_high.start;
        }
        let corner_after_low = if low < corner.gene { to_low.lower_first } else { !to_low.lower_first };
        let corner_after_high = if high < corner.gene { to_high.lower_first } else { !to_high.lower_first };
        // An edge is there if it survives the level, or if its own turn is still to come. Of two edges that share a
        // gene, the one whose other gene comes first is visited first. So corner-low is visited after high-low exactly
        // if the corner comes after high, and likewise for the other side.
        let to_low_is_there = to_low.end | (to_low.start & corner_after_high);
        let to_high_is_there = to_high.end | (to_high.start & corner_after_low);
        to_low_is_there & to_high_is_there
    }

    /// Those of `orders` in which all `members` of a set are present at the turn of the edge with these `ends`.
    #[inline(always)]
    fn set_presence(&self, ends: (u32, u32), members: &[Corner], mut orders: Mask<W>) -> Mask<W> {
        for member in members {
            orders = orders & self.corner_presence(ends, member);
        }
        orders
    }

    /// Those of `orders` in which `edge` has enough corners for a set.
    #[inline(always)]
    fn testable_orders(&self, edge: usize, orders: Mask<W>, worker: &mut Worker<W>) -> Mask<W> {
        worker.load_corners(&self.graph, edge);
        worker.counter.restart(self.scanner.size);
        for corner in &worker.corners {
            worker.counter.add(self.corner_presence(self.graph.ends[edge], corner) & orders);
            if worker.counter.enough() == orders {
                break;
            }
        }
        worker.counter.enough()
    }

    /// Leaves in `worker` the corners of `edge` that are present in some of `orders`, with their presence. Returns the
    /// same as [`testable_orders`](Self::testable_orders).
    #[inline(always)]
    fn prepare_rescan(&self, edge: usize, orders: Mask<W>, worker: &mut Worker<W>) -> Mask<W> {
        worker.load_corners(&self.graph, edge);
        let Worker { corners, presence, counter, .. } = worker;
        presence.clear();
        counter.restart(self.scanner.size);
        for at in 0..corners.len() {
            let present = self.corner_presence(self.graph.ends[edge], &corners[at]) & orders;
            if present.any() {
                corners[presence.len()] = corners[at];
                presence.push(present);
                counter.add(present);
            }
        }
        corners.truncate(presence.len());
        counter.enough()
    }

    /// Those of `orders` in which `edge` has no present set with a key of at least `floor`.
    #[inline(always)]
    fn orders_without_set(&self, edge: usize, orders: Mask<W>, floor: f64, worker: &mut Worker<W>) -> Mask<W> {
        if !orders.any() {
            return orders;
        }
        let ends = self.graph.ends[edge];
        let witnesses = &self.witnesses[edge];
        let mut without_set = orders;
        for (&key, members) in witnesses.sets(self.scanner.size) {
            // Witnesses come best first, so after one below the floor there is no set that reaches it.
            if key < floor {
                return without_set;
            }
            without_set = without_set & !self.set_presence(ends, members, without_set);
            if !without_set.any() {
                return without_set;
            }
        }
        if witnesses.is_complete {
            return without_set;
        }

        // In the orders that are left all witnesses are gone, but another set may be present.
        let testable = self.prepare_rescan(edge, without_set, worker);
        if !testable.any() {
            return without_set;
        }
        without_set & !self.scanner.orders_with_set(self.graph.ends_of(edge), testable, floor, worker)
    }

    /// Finds the best present set of `edge` in each of `orders`, among those with a key of at least `floor`. From the
    /// best set down, `take` gets each one's key and the orders in which it is the best, until it breaks off. Returns
    /// the orders that `take` did not get.
    #[inline(always)]
    fn for_each_best_set(
        &self,
        edge: usize,
        orders: Mask<W>,
        floor: f64,
        worker: &mut Worker<W>,
        take: &mut impl FnMut(f64, Mask<W>) -> ControlFlow<()>,
    ) -> Mask<W> {
        let ends = self.graph.ends[edge];
        let mut without_set = orders;
        let mut witnesses = &self.witnesses[edge];
        let mut rescanned;
        let mut count = FIRST_RESCAN_SETS;
        while without_set.any() {
            for (&key, members) in witnesses.sets(self.scanner.size) {
                if key < floor {
                    return without_set;
                }
                let present = self.set_presence(ends, members, without_set);
                if present.any() {
                    without_set = without_set & !present;
                    if take(key, present).is_break() || !without_set.any() {
                        return without_set;
                    }
                }
            }
            if witnesses.is_complete {
                break;
            }

            // In the orders that are left all witnesses are gone. New ones are found among the sets that are present
            // there.
            let testable = self.prepare_rescan(edge, without_set, worker);
            if !testable.any() {
                break;
            }
            let wanted = Wanted { count, preference: Preference::Best, floor, present_in: Some(testable) };
            rescanned = self.scanner.find_sets(self.graph.ends_of(edge), wanted, worker);
            witnesses = &rescanned;
            count = (RESCAN_GROWTH * count).min(MOST_RESCAN_SETS);
        }
        without_set
    }
}

/// The orders in which one of a gene's edges has changed its fate.
#[derive(Clone, Copy)]
struct Changes<const W: usize> {
    last_round: Mask<W>,
    this_round: Mask<W>,
}

/// The new [`Fate::end`] of an edge.
struct Revision<const W: usize> {
    edge: usize,
    end: Mask<W>,
}

// Deciding the fates.
impl<const W: usize> Level<'_, W> {
    /// Decides every edge's fate in every order, in rounds, until a round changes nothing.
    pub fn settle(&mut self, context: &Context) -> Result<()> {
        // In the first round everything counts as changed.
        let mut changes = vec![Changes { last_round: !Mask::NONE, this_round: Mask::NONE }; self.graph.n_genes()];
        loop {
            for edges in blocks(0..self.graph.n_edges(), EDGES_PER_UPDATE) {
                for revision in self.revise(edges, &changes, context)?.into_iter().flatten() {
                    self.apply(revision, &mut changes);
                }
            }
            // In a stable pass no fate depends on another, so one round is enough.
            if !self.is_sequential || !changes.iter().any(|of_gene| of_gene.this_round.any()) {
                return Ok(());
            }
            for of_gene in &mut changes {
                *of_gene = Changes { last_round: of_gene.this_round, this_round: Mask::NONE };
            }
        }
    }

    /// The orders in which `edge` must be decided again. Its sets consist of edges at its two ends, so these are the
    /// orders in which one of those has changed.
    #[inline(always)]
    fn stale_orders(&self, edge: usize, changes: &[Changes<W>]) -> Mask<W> {
        let (low, high) = self.graph.ends_of(edge);
        let at_low = changes[low].last_round | changes[low].this_round;
        let at_high = changes[high].last_round | changes[high].this_round;
        (at_low | at_high) & self.fates[edge].start
    }

    /// Decides `edges` again where they are stale, in parallel. Returns the fates that change, as one list per worker.
    fn revise(&self, edges: Range<usize>, changes: &[Changes<W>], context: &Context) -> Result<Vec<Vec<Revision<W>>>> {
        let mut stale_edges = Vec::new();
        vectorised!(for edge in edges {
            if !self.witnesses[edge].is_empty() && self.stale_orders(edge, changes).any() {
                stale_edges.push(edge);
            }
        });

        let tasks: Vec<&[usize]> = stale_edges.chunks(EDGES_PER_TASK).collect();
        let revise_task = |(worker, revisions): &mut (Worker<W>, Vec<Revision<W>>), task: usize| {
            vectorised!(for &edge in tasks[task] {
                let stale = self.stale_orders(edge, changes);
                let old_end = self.fates[edge].end;
                let end = (old_end & !stale) | self.surviving_orders(edge, stale, worker);
                if end != old_end {
                    revisions.push(Revision { edge, end });
                }
            });
        };
        let workers = context.inner().fold("", 0..tasks.len(), || (self.worker(), Vec::new()), revise_task)?;
        Ok(workers.into_iter().map(|(_, revisions)| revisions).collect())
    }

    fn apply(&mut self, Revision { edge, end }: Revision<W>, changes: &mut [Changes<W>]) {
        let changed = self.fates[edge].end.differences(end);
        self.fates[edge].end = end;
        let (low, high) = self.graph.ends_of(edge);
        for gene in [low, high] {
            changes[gene].this_round = changes[gene].this_round | changed;
        }
    }

    /// Those of `orders` in which `edge` survives its turn, given the fates of the others as they stand.
    #[inline(always)]
    fn surviving_orders(&self, edge: usize, orders: Mask<W>, worker: &mut Worker<W>) -> Mask<W> {
        let without_decisive = self.orders_without_set(edge, orders, self.scanner.decisive, worker);
        if self.scanner.rule == Rule::Min {
            return without_decisive;
        }

        // Under the maximum rule an edge survives if it has a decisive set, or no set at all to be tested with.
        let witnesses = &self.witnesses[edge];
        let untested = if !without_decisive.any() {
            Mask::NONE
        } else if witnesses.is_complete || witnesses.skipped_any {
            self.orders_without_set(edge, without_decisive, ANY_KEY, worker)
        } else {
            // Every set has a value, so it is enough to count corners, which saves a rescan.
            without_decisive & !self.testable_orders(edge, without_decisive, worker)
        };
        (orders & !without_decisive) | untested
    }
}

// The values, once the fates are settled.
impl<const W: usize> Level<'_, W> {
    /// Hands `take` each value that `edge` took at this level in `orders`, which it survived, with the number of orders
    /// in which it did. Returns the orders in which it was not tested.
    pub fn surviving_values(
        &self,
        edge: usize,
        orders: Mask<W>,
        worker: &mut Worker<W>,
        mut take: impl FnMut(f64, u32),
    ) -> Mask<W> {
        // Under the maximum rule an edge that was tested and survived had a decisive set, so no other need be looked
        // at.
        let floor = if self.scanner.rule == Rule::Max { self.scanner.decisive } else { ANY_KEY };
        vectorised!(self.for_each_best_set(edge, orders, floor, worker, &mut |key, orders| {
            take(self.scanner.value(key), orders.count());
            ControlFlow::Continue(())
        }))
    }

    /// The larger of `known` and the largest value with which `edge` was removed at this level in any order.
    pub fn largest_removed_value(&self, edge: usize, known: f64, worker: &mut Worker<W>) -> f64 {
        let mut largest = known;
        // An edge is only removed with a value below ε.
        if known < self.scanner.value(self.scanner.decisive) {
            let fate = &self.fates[edge];
            vectorised!(self.for_each_best_set(edge, fate.start & !fate.end, ANY_KEY, worker, &mut |key, _| {
                largest = largest.max(self.scanner.value(key));
                // The best set comes first, which has the largest value only under the maximum rule.
                match self.scanner.rule {
                    Rule::Max => ControlFlow::Break(()),
                    Rule::Min => ControlFlow::Continue(()),
                }
            }));
        }
        largest
    }
}
