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

use super::Rule;
use super::evidence::{Evidence, Scratch};
use super::graph::{Corner, Graph, Marks};
use super::orders::Mask;
use crate::context::blocks;
use crate::simd::{self, vectorised};
use crate::{Context, Result};

/// Edges are handed to workers in runs of this many.
pub(super) const RUN: usize = 64;

/// An edge's state in every order.
#[derive(Clone, Copy)]
pub(super) struct Fate<const W: usize> {
    /// Where it is there at the start of the level.
    pub start: Mask<W>,
    /// Where it is there at the end.
    pub end: Mask<W>,
    /// Where its lower end comes before its higher end.
    pub lower_first: Mask<W>,
}

/// Conditioning sets, best first. Under the minimum rule keys are negated, so that larger is always better.
#[derive(Default)]
struct Witnesses {
    keys: Vec<f64>,
    /// The members of each set in turn.
    members: Vec<Corner>,
    /// Whether there is no other usable set.
    complete: bool,
    /// Whether a set was skipped as singular.
    skipped: bool,
}

/// A worker's scratch space.
pub(super) struct Worker<const W: usize> {
    marks: Marks,
    corners: Vec<Corner>,
    presence: Vec<Mask<W>>,
    /// The orders in which more than 0, 1, ... corners are present.
    at_least: Vec<Mask<W>>,
    genes: Vec<u32>,
    /// Keys of sets during a scan, each with where its members are in `pool`.
    found: Vec<(f64, usize)>,
    pool: Vec<Corner>,
    scratch: Scratch,
}

pub(super) struct Level<'a, const W: usize> {
    pub graph: Graph,
    pub fates: Vec<Fate<W>>,
    pub evidence: &'a dyn Evidence,
    pub rule: Rule,
    /// The size of the conditioning sets.
    pub size: usize,
    /// Whether a removal is seen at once by the edges that are visited later.
    pub sequential: bool,
    /// The key from which a witness decides an edge's fate: it stays under the maximum rule, and goes under the minimum.
    decisive: f64,
    witnesses: Vec<Witnesses>,
}

/// What a scan looks for.
struct Wanted<const W: usize> {
    count: usize,
    floor: f64,
    /// Only sets that are present in one of these orders.
    within: Option<Mask<W>>,
    /// Whether any `count` decisive sets will do, instead of the best.
    any_decisive: bool,
}

impl<'a, const W: usize> Level<'a, W> {
    pub fn new(
        graph: Graph,
        fates: Vec<Fate<W>>,
        evidence: &'a dyn Evidence,
        rule: Rule,
        size: usize,
        epsilon: f64,
        sequential: bool,
    ) -> Self {
        let key = evidence.key_of_value(epsilon);
        let decisive = if rule == Rule::Max { key } else { (-key).next_up() };
        Self { graph, fates, evidence, rule, size, sequential, decisive, witnesses: Vec::new() }
    }

    pub fn worker(&self) -> Worker<W> {
        let (marks, scratch) = (self.graph.marks(), Scratch::default());
        Worker {
            marks,
            corners: vec![],
            presence: vec![],
            at_least: vec![],
            genes: vec![],
            found: vec![],
            pool: vec![],
            scratch,
        }
    }

    /// The orders in which both edges of `corner` are there when the edge with these `ends` is visited.
    #[inline(always)]
    fn presence(&self, ends: (u32, u32), corner: &Corner) -> Mask<W> {
        let (to_low, to_high) = (&self.fates[corner.edges[0] as usize], &self.fates[corner.edges[1] as usize]);
        if !self.sequential {
            return to_low.start & to_high.start;
        }
        // The corner's edge to one end is visited later exactly when the corner comes after the other end.
        let after_low = if ends.0 < corner.gene { to_low.lower_first } else { !to_low.lower_first };
        let after_high = if ends.1 < corner.gene { to_high.lower_first } else { !to_high.lower_first };
        (to_low.end | (to_low.start & after_high)) & (to_high.end | (to_high.start & after_low))
    }

    /// Leaves in `worker` the corners that are present in some of `orders`, and returns the orders that have enough
    /// corners for a set. With `count_only` it stops as soon as all have.
    #[inline(always)]
    fn gather(&self, edge: usize, orders: Mask<W>, count_only: bool, worker: &mut Worker<W>) -> Mask<W> {
        let Worker { marks, corners, presence, at_least, .. } = worker;
        self.graph.corners(edge, marks, corners);
        presence.clear();
        at_least.clear();
        at_least.resize(self.size, Mask::NONE);
        for at in 0..corners.len() {
            let present = self.presence(self.graph.ends[edge], &corners[at]) & orders;
            if present.any() {
                corners[presence.len()] = corners[at];
                presence.push(present);
                (1..self.size)
                    .rev()
                    .for_each(|count| at_least[count] = at_least[count] | (at_least[count - 1] & present));
                at_least[0] = at_least[0] | present;
                if count_only && at_least[self.size - 1] == orders {
                    break;
                }
            }
        }
        corners.truncate(presence.len());
        at_least[self.size - 1]
    }

    /// The best sets of the corners in `worker`.
    fn scan(&self, edge: usize, wanted: Wanted<W>, worker: &mut Worker<W>) -> Witnesses {
        let Worker { corners, presence, genes, found, pool, scratch, .. } = worker;
        let mut list = Witnesses { complete: true, ..Witnesses::default() };
        if corners.len() < self.size {
            return list;
        }
        genes.clear();
        genes.extend(corners.iter().map(|corner| corner.gene));
        found.clear();
        pool.clear();
        let best_first = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0);
        let (mut floor, mut n_decisive) = (wanted.floor, 0);
        let mut visit = |members: &[usize], from: usize, keys: &mut [f64]| {
            vectorised! {
                if self.rule == Rule::Min {
                    keys.iter_mut().for_each(|key| *key = -*key);
                }
                let (hits, skipped) = keys.iter().fold((0u64, 0u64), |(hits, skipped), &key| (hits + u64::from(key >= floor), skipped + u64::from(key.is_nan())));
                list.skipped |= skipped > 0;
                let within = wanted.within.map(|orders| members.iter().fold(orders, |orders, &member| orders & presence[member]));
                if hits == 0 || within.is_some_and(|orders| !orders.any()) {
                    return true;
                }
                for at in simd::positions_from(keys, floor) {
                    if keys[at] < floor || within.is_some_and(|orders| !(orders & presence[from + at]).any()) {
                        continue;
                    }
                    found.push((keys[at], pool.len()));
                    pool.extend(members.iter().map(|&member| corners[member]));
                    pool.push(corners[from + at]);
                    n_decisive += usize::from(keys[at] >= self.decisive);
                    if found.len() >= 2 * wanted.count + 8 {
                        floor = found.select_nth_unstable_by(wanted.count - 1, best_first).1.0.next_up();
                        found.truncate(wanted.count);
                        list.complete = false;
                    }
                }
                !wanted.any_decisive || n_decisive < wanted.count
            }
        };
        let ends = self.graph.ends[edge];
        let finished = self.evidence.scan(scratch, (ends.0 as usize, ends.1 as usize), genes, self.size, &mut visit);
        list.complete &= finished && found.len() <= wanted.count;
        if found.len() > wanted.count {
            found.select_nth_unstable_by(wanted.count - 1, best_first);
            found.truncate(wanted.count);
        }
        found.sort_unstable_by(best_first);
        list.keys = found.iter().map(|&(key, _)| key).collect();
        list.members.reserve_exact(found.len() * self.size);
        found.iter().for_each(|&(_, at)| list.members.extend_from_slice(&pool[at..at + self.size]));
        list
    }

    /// Goes through an edge's sets from the best down to `floor`. Hands `take` each set's key and those of `orders` in
    /// which it is the best one present, until `take` returns false. Returns the orders that were not handed over.
    #[inline(always)]
    fn walk(
        &self,
        edge: usize,
        mut orders: Mask<W>,
        floor: f64,
        values: bool,
        worker: &mut Worker<W>,
        take: &mut impl FnMut(f64, Mask<W>) -> bool,
    ) -> Mask<W> {
        let (ends, mut count) = (self.graph.ends[edge], 16);
        let (mut list, mut rescanned) = (&self.witnesses[edge], None);
        while orders.any() {
            for (&key, members) in list.keys.iter().zip(list.members.chunks_exact(self.size)) {
                if key < floor {
                    return orders;
                }
                let mut present = orders;
                for member in members {
                    present = present & self.presence(ends, member);
                }
                if present.any() {
                    orders = orders & !present;
                    if !take(key, present) || !orders.any() {
                        return orders;
                    }
                }
            }
            if list.complete {
                break;
            }
            let testable = self.gather(edge, orders, false, worker);
            if !testable.any() {
                break;
            }
            if !values {
                return orders & !self.reach(edge, testable, floor, worker);
            }
            count = (4 * count).min(1024);
            list = rescanned.insert(self.scan(
                edge,
                Wanted { count, floor, within: Some(testable), any_decisive: false },
                worker,
            ));
        }
        orders
    }

    /// Those of `orders` in which some set of the corners in `worker` is present with a key of at least `floor`.
    fn reach(&self, edge: usize, orders: Mask<W>, floor: f64, worker: &mut Worker<W>) -> Mask<W> {
        let Worker { corners, presence, genes, scratch, .. } = worker;
        genes.clear();
        genes.extend(corners.iter().map(|corner| corner.gene));
        let (mut open, ends) = (orders, self.graph.ends[edge]);
        self.evidence.scan(
            scratch,
            (ends.0 as usize, ends.1 as usize),
            genes,
            self.size,
            &mut |members, from, keys| {
                vectorised! {
                    if self.rule == Rule::Min {
                        keys.iter_mut().for_each(|key| *key = -*key);
                    }
                    let mut any_last = Mask::NONE;
                    for at in simd::positions_from(keys, floor) {
                        any_last = any_last | presence[from + at];
                    }
                    open = open & !members.iter().fold(any_last, |orders, &member| orders & presence[member]);
                    open.any()
                }
            },
        );
        orders & !open
    }

    /// Those of `orders` in which the edge stays, given the present fates of the others.
    #[inline(always)]
    fn decide(&self, edge: usize, orders: Mask<W>, worker: &mut Worker<W>) -> Mask<W> {
        let undecided = self.walk(edge, orders, self.decisive, false, worker, &mut |_, _| true);
        if self.rule == Rule::Min {
            return undecided;
        }
        // Without a decisive witness the edge goes, unless it cannot be tested at all.
        let list = &self.witnesses[edge];
        if list.skipped || list.complete || !undecided.any() {
            return (orders & !undecided)
                | self.walk(edge, undecided, f64::NEG_INFINITY, false, worker, &mut |_, _| true);
        }
        orders & !self.gather(edge, undecided, true, worker)
    }

    /// Finds every edge's witnesses. Without `values`, only fates will be asked for, and any decisive witnesses do.
    pub fn find_witnesses(&mut self, values: bool, context: &Context) -> Result<()> {
        let runs: Vec<_> = blocks(0..self.fates.len(), RUN).collect();
        let count = Self::witnesses_kept(self.sequential);
        let stage = format!("conditioning on {} gene{}", self.size, if self.size == 1 { "" } else { "s" });
        let found = context.map(
            &stage,
            0..runs.len(),
            || self.worker(),
            |worker, run| {
                let find = |edge| {
                    self.graph.corners(edge, &mut worker.marks, &mut worker.corners);
                    self.scan(
                        edge,
                        Wanted { count, floor: f64::NEG_INFINITY, within: None, any_decisive: !values },
                        worker,
                    )
                };
                runs[run].clone().map(find).collect::<Vec<_>>()
            },
        )?;
        self.witnesses = found.into_iter().flatten().collect();
        Ok(())
    }

    pub fn witnesses_kept(sequential: bool) -> usize {
        match (sequential, W) {
            (false, _) => 1,
            (true, 1) => 4,
            _ => 12,
        }
    }

    /// Whether any edge has a conditioning set.
    pub fn has_tests(&self) -> bool {
        self.witnesses.iter().any(|list| list.skipped || !list.keys.is_empty())
    }

    /// Decides every edge's fate in every order.
    pub fn settle(&mut self, context: &Context) -> Result<()> {
        const STEP: usize = 64 * RUN;
        // Per gene, the orders in which one of its edges changed fate, in the last round and in this one.
        let mut changed = vec![[!Mask::NONE, Mask::NONE]; self.graph.n_genes()];
        while changed.iter().any(|masks| masks[0].any()) {
            for step in blocks(0..self.fates.len(), STEP) {
                let stale = |edge: usize| {
                    let (a, b) =
                        (&changed[self.graph.ends[edge].0 as usize], &changed[self.graph.ends[edge].1 as usize]);
                    (a[0] | a[1] | b[0] | b[1]) & self.fates[edge].start
                };
                let edges: Vec<usize> = vectorised!(
                    step.filter(|&edge| !self.witnesses[edge].keys.is_empty() && stale(edge).any()).collect()
                );
                let runs: Vec<&[usize]> = edges.chunks(RUN).collect();
                let decided = context.inner().fold(
                    "",
                    0..runs.len(),
                    || (self.worker(), Vec::new()),
                    |(worker, decided), run| {
                        vectorised!(for &edge in runs[run] {
                            let (orders, old) = (stale(edge), self.fates[edge].end);
                            let new = (old & !orders) | self.decide(edge, orders, worker);
                            if new != old {
                                decided.push((edge, new));
                            }
                        });
                    },
                )?;
                for (edge, new) in decided.into_iter().flat_map(|(_, decided)| decided) {
                    let difference = std::mem::replace(&mut self.fates[edge].end, new).differences(new);
                    for gene in <[u32; 2]>::from(self.graph.ends[edge]) {
                        changed[gene as usize][1] = changed[gene as usize][1] | difference;
                    }
                }
            }
            changed
                .iter_mut()
                .for_each(|masks| *masks = [if self.sequential { masks[1] } else { Mask::NONE }, Mask::NONE]);
        }
        Ok(())
    }

    fn value(&self, key: f64) -> f64 {
        self.evidence.value_of_key(if self.rule == Rule::Min { -key } else { key })
    }

    /// Hands `take` each value that the edge took at this level in `orders`, which it survived, with the number of
    /// orders. Returns the orders in which it was not tested.
    pub fn surviving_values(
        &self,
        edge: usize,
        orders: Mask<W>,
        worker: &mut Worker<W>,
        mut take: impl FnMut(f64, u32),
    ) -> Mask<W> {
        let floor = if self.rule == Rule::Max { self.decisive } else { f64::NEG_INFINITY };
        vectorised!(self.walk(edge, orders, floor, true, worker, &mut |key, orders| {
            take(self.value(key), orders.count());
            true
        }))
    }

    /// The largest value with which the edge was removed at this level, if that can be above `known`.
    pub fn largest_removed_value(&self, edge: usize, known: f64, worker: &mut Worker<W>) -> f64 {
        let (fate, mut largest) = (&self.fates[edge], known);
        if known < self.value(self.decisive) {
            vectorised!(self.walk(edge, fate.start & !fate.end, f64::NEG_INFINITY, true, worker, &mut |key, _| {
                largest = largest.max(self.value(key));
                self.rule == Rule::Min
            }));
        }
        largest
    }
}
