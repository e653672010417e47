//! Goes through all conditioning sets of one edge. This is where the engine spends its time.
//!
//! Under `--rule max` an edge takes its largest value, and under `--rule min` its smallest. So that the rest of the
//! engine need not care, keys are negated here under the minimum rule. The *best* set is then always the one with the
//! highest key.

use std::cmp::Ordering;

use super::conditioning::{Conditioning, Scratch};
use super::graph::{Corner, EdgeLookup, Graph};
use super::mask::Mask;
use super::options::Rule;
use crate::simd::{self, vectorised};

/// Some of an edge's sets, best first.
#[derive(Default)]
pub(super) struct Witnesses {
    keys: Vec<f64>,
    /// The members of each set in turn.
    members: Vec<Corner>,
    /// Whether these are all the sets that the scan looked for, so that another scan would find nothing new.
    pub is_complete: bool,
    /// Whether some set has no value, because a gene in it repeats others.
    pub skipped_any: bool,
}

impl Witnesses {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The key and the members of each set, if sets have `size` members.
    #[inline(always)]
    pub fn sets(&self, size: usize) -> impl Iterator<Item = (&f64, &[Corner])> {
        self.keys.iter().zip(self.members.chunks_exact(size))
    }
}

/// Which sets will do as witnesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Preference {
    /// Only the best, because the edge's values will be asked for.
    Best,
    /// Any decisive ones, because only its fate will be. The scan then ends as soon as it has enough.
    AnyDecisive,
}

/// What a scan looks for.
pub(super) struct Wanted<const W: usize> {
    /// How many sets.
    pub count: usize,
    pub preference: Preference,
    /// Only sets with at least this key.
    pub floor: f64,
    /// If given, only sets that are present in one of these orders.
    pub present_in: Option<Mask<W>>,
}

/// A worker's scratch space. The caller of a scan fills in `corners` and, if it asks about orders, `presence`.
pub(super) struct Worker<const W: usize> {
    lookup: EdgeLookup,
    /// The corners from which the sets are formed.
    pub corners: Vec<Corner>,
    /// Per corner, the orders in which it is present.
    pub presence: Vec<Mask<W>>,
    pub counter: CornerCounter<W>,
    genes: Vec<u32>,
    shortlist: Shortlist,
    scratch: Scratch,
}

impl<const W: usize> Worker<W> {
    pub fn new(graph: &Graph) -> Self {
        Self {
            lookup: EdgeLookup::new(graph),
            corners: Vec::new(),
            presence: Vec::new(),
            counter: CornerCounter { more_than: Vec::new() },
            genes: Vec::new(),
            shortlist: Shortlist::default(),
            scratch: Scratch::default(),
        }
    }

    /// Sets `corners` to all those of `edge`.
    #[inline(always)]
    pub fn load_corners(&mut self, graph: &Graph, edge: usize) {
        graph.find_corners(edge, &mut self.lookup, &mut self.corners);
    }

    fn list_genes(&mut self) {
        self.genes.clear();
        self.genes.extend(self.corners.iter().map(|corner| corner.gene));
    }
}

/// Counts the present corners in all orders at once, as far as the size of a set.
pub(super) struct CornerCounter<const W: usize> {
    /// The orders in which more than 0, 1, ... corners are present.
    more_than: Vec<Mask<W>>,
}

impl<const W: usize> CornerCounter<W> {
    #[inline(always)]
    pub fn restart(&mut self, size: usize) {
        self.more_than.clear();
        self.more_than.resize(size, Mask::NONE);
    }

    /// Counts a corner that is `present` in these orders.
    #[inline(always)]
    pub fn add(&mut self, present: Mask<W>) {
        for count in (1..self.more_than.len()).rev() {
            self.more_than[count] = self.more_than[count] | (self.more_than[count - 1] & present);
        }
        self.more_than[0] = self.more_than[0] | present;
    }

    /// The orders in which there are enough corners for a set.
    #[inline(always)]
    pub fn enough(&self) -> Mask<W> {
        self.more_than[self.more_than.len() - 1]
    }
}

/// A set on the [`Shortlist`].
#[derive(Clone, Copy)]
struct Entry {
    key: f64,
    /// Where its members start in the list's `members`.
    start: usize,
}

impl Entry {
    fn best_first(&self, other: &Self) -> Ordering {
        other.key.total_cmp(&self.key)
    }
}

/// The best sets so far in a scan, in no particular order.
#[derive(Default)]
struct Shortlist {
    entries: Vec<Entry>,
    members: Vec<Corner>,
}

impl Shortlist {
    fn clear(&mut self) {
        self.entries.clear();
        self.members.clear();
    }

    /// Adds the set of the `shared` corners and the `last` one.
    #[inline(always)]
    fn push(&mut self, key: f64, shared: &[usize], last: usize, corners: &[Corner]) {
        self.entries.push(Entry { key, start: self.members.len() });
        self.members.extend(shared.iter().map(|&member| corners[member]));
        self.members.push(corners[last]);
    }

    /// Whether it is time to cut the list back to `count`. A cut takes time in proportion to the length, so waiting
    /// until that has doubled makes the cost per set constant.
    #[inline(always)]
    fn is_overfull(&self, count: usize) -> bool {
        /// Without this, a list of one or two sets would be cut at nearly every step.
        const SLACK: usize = 8;
        self.entries.len() >= 2 * count + SLACK
    }

    /// Keeps the best `count` sets, and returns the key of the worst of them.
    #[inline(always)]
    fn cut_to(&mut self, count: usize) -> f64 {
        let (_, worst_kept, _) = self.entries.select_nth_unstable_by(count - 1, Entry::best_first);
        let key = worst_kept.key;
        self.entries.truncate(count);
        key
    }

    /// Moves the sets, which have `size` members, to `witnesses`.
    fn sort_into(&mut self, witnesses: &mut Witnesses, size: usize) {
        self.entries.sort_unstable_by(Entry::best_first);
        witnesses.keys = self.entries.iter().map(|entry| entry.key).collect();
        witnesses.members.reserve_exact(self.entries.len() * size);
        for entry in &self.entries {
            witnesses.members.extend_from_slice(&self.members[entry.start..entry.start + size]);
        }
    }
}

/// Scans the sets of one level.
pub(super) struct Scanner<'a> {
    conditioning: &'a dyn Conditioning,
    pub rule: Rule,
    /// The number of genes in a set.
    pub size: usize,
    /// A set with at least this key is decisive. Under the maximum rule its value is at least ε, so the edge stays.
    /// Under the minimum rule its value is below ε, so the edge goes.
    pub decisive: f64,
}

impl<'a> Scanner<'a> {
    pub fn new(conditioning: &'a dyn Conditioning, rule: Rule, size: usize, epsilon: f64) -> Self {
        let key = conditioning.key_of_value(epsilon);
        let decisive = match rule {
            Rule::Max => key,
            Rule::Min => (-key).next_up(),
        };
        Self { conditioning, rule, size, decisive }
    }

    /// The value that a key from a scan stands for.
    pub fn value(&self, key: f64) -> f64 {
        self.conditioning.value_of_key(if self.rule == Rule::Min { -key } else { key })
    }

    /// Makes higher keys the better ones.
    #[inline(always)]
    fn orient(&self, keys: &mut [f64]) {
        if self.rule == Rule::Min {
            for key in keys {
                *key = -*key;
            }
        }
    }

    /// The `wanted` sets of the corners in `worker`, for the edge with these `ends`.
    pub fn find_sets<const W: usize>(
        &self,
        ends: (usize, usize),
        wanted: Wanted<W>,
        worker: &mut Worker<W>,
    ) -> Witnesses {
        let mut witnesses = Witnesses { is_complete: true, ..Witnesses::default() };
        if worker.corners.len() < self.size {
            return witnesses;
        }
        worker.list_genes();
        let Worker { corners, presence, genes, shortlist, scratch, .. } = worker;
        shortlist.clear();

        // The floor rises as the shortlist fills with better sets.
        let mut floor = wanted.floor;
        let mut n_decisive = 0;
        // The sets of one visit have the corners `shared`, and as their last one `first_last`, `first_last + 1` and so
        // on.
        let mut visit = |shared: &[usize], first_last: usize, keys: &mut [f64]| {
            vectorised! {
                self.orient(keys);
                let survey = Survey::of(keys, floor);
                witnesses.skipped_any |= survey.skipped > 0;
                let shared_present = wanted.present_in.map(|orders| all_present(shared, presence, orders));
                if survey.reaching == 0 || shared_present.is_some_and(|orders| !orders.any()) {
                    return true;
                }
                for at in simd::positions_from(keys, floor) {
                    let last = first_last + at;
                    if keys[at] < floor || shared_present.is_some_and(|orders| !(orders & presence[last]).any()) {
                        continue;
                    }
                    shortlist.push(keys[at], shared, last, corners);
                    n_decisive += usize::from(keys[at] >= self.decisive);
                    if shortlist.is_overfull(wanted.count) {
                        floor = shortlist.cut_to(wanted.count).next_up();
                        witnesses.is_complete = false;
                    }
                }
                wanted.preference == Preference::Best || n_decisive < wanted.count
            }
        };
        let saw_all_sets = self.conditioning.scan(scratch, ends, genes, self.size, &mut visit);

        witnesses.is_complete &= saw_all_sets;
        if shortlist.entries.len() > wanted.count {
            shortlist.cut_to(wanted.count);
            witnesses.is_complete = false;
        }
        shortlist.sort_into(&mut witnesses, self.size);
        witnesses
    }

    /// Those of `orders` in which some set of the corners in `worker` is present and has a key of at least `floor`. The
    /// scan keeps no sets, and ends as soon as every order has one.
    pub fn orders_with_set<const W: usize>(
        &self,
        ends: (usize, usize),
        orders: Mask<W>,
        floor: f64,
        worker: &mut Worker<W>,
    ) -> Mask<W> {
        worker.list_genes();
        let Worker { presence, genes, scratch, .. } = worker;
        let mut without_set = orders;
        let mut visit = |shared: &[usize], first_last: usize, keys: &mut [f64]| {
            vectorised! {
                self.orient(keys);
                let mut with_a_last = Mask::NONE;
                for at in simd::positions_from(keys, floor) {
                    with_a_last = with_a_last | presence[first_last + at];
                }
                without_set = without_set & !all_present(shared, presence, with_a_last);
                without_set.any()
            }
        };
        self.conditioning.scan(scratch, ends, genes, self.size, &mut visit);
        orders & !without_set
    }
}

/// Those of `orders` in which all the corners `members` are present.
#[inline(always)]
fn all_present<const W: usize>(members: &[usize], presence: &[Mask<W>], mut orders: Mask<W>) -> Mask<W> {
    for &member in members {
        orders = orders & presence[member];
    }
    orders
}

/// A first look at some keys, which has no branches and so vectorises. Mostly it shows that none needs a second.
struct Survey {
    /// How many reach the floor.
    reaching: u64,
    /// How many are NaN.
    skipped: u64,
}

impl Survey {
    #[inline(always)]
    fn of(keys: &[f64], floor: f64) -> Self {
        let mut survey = Self { reaching: 0, skipped: 0 };
        for &key in keys {
            survey.reaching += u64::from(key >= floor);
            survey.skipped += u64::from(key.is_nan());
        }
        survey
    }
}
