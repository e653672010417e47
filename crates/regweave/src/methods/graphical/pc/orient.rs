//! Directs the edges of a skeleton.
//!
//! Take a path a - middle - b whose ends are not adjacent. If it is a collider, a → middle ← b, then conditioning on the
//! middle makes the ends dependent, so no set that separates them holds it. Otherwise every such set does. Tests err, so
//! the sets vote: the path is a collider if fewer than half hold the middle, and ambiguous if exactly half do.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use crate::Result;
use crate::measure::PairMatrix;
use crate::measure::conditional::Subsets;
use crate::methods::Task;
use crate::methods::graphical::pdag::Pdag;
use crate::methods::graphical::skeleton::{Criterion, Neighbours, Skeleton, scan_sets};
use crate::stats::choose;

/// A hub has too many sets to try them all. A pair's vote ends before the first order, from 2 on, that has more sets than
/// this. A larger number would give hubs more votes, at that cost in time for each pair.
const MOST_SETS: f64 = 2e5;
/// For the estimate of work: roughly what testing and counting one set takes.
const NANOS_PER_SET: f64 = 4.0;

/// The paths a - middle - b between two genes that are not adjacent.
struct Paths {
    ends: (usize, usize),
    middles: Vec<usize>,
}

/// All such paths among the regulators. Any other gene's edges point to it already.
fn unshielded_paths(graph: &Pdag, n_regulators: usize) -> Vec<Paths> {
    let mut middles_by_ends: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for middle in 0..n_regulators {
        let neighbours = graph.neighbours(middle);
        let regulators = &neighbours[..neighbours.partition_point(|&gene| gene < n_regulators)];
        for (at, &a) in regulators.iter().enumerate() {
            for &b in &regulators[at + 1..] {
                if !graph.adjacent(a, b) {
                    middles_by_ends.entry((a, b)).or_default().push(middle);
                }
            }
        }
    }
    middles_by_ends.into_iter().map(|(ends, middles)| Paths { ends, middles }).collect()
}

/// The count of the sets that separate the ends of some [`Paths`].
struct Tally {
    n_separating: usize,
    /// Per middle, how many of those sets hold it.
    n_holding: Vec<usize>,
}

/// The vote on colliders, among the sets of neighbours of either end.
struct MajorityRule<'a> {
    correlations: &'a PairMatrix,
    neighbours: Neighbours,
    max_order: usize,
}

impl MajorityRule<'_> {
    fn n_sets(&self, (a, b): (usize, usize), order: usize) -> f64 {
        choose(self.neighbours.degree(a), order) + choose(self.neighbours.degree(b), order)
    }

    /// The size of the largest sets that vote on the paths between `ends`.
    fn highest_order(&self, ends: (usize, usize)) -> usize {
        let mut order = self.max_order.min(1);
        while order < self.max_order && (1.0..=MOST_SETS).contains(&self.n_sets(ends, order + 1)) {
            order += 1;
        }
        order
    }

    fn n_tests(&self, ends: (usize, usize)) -> f64 {
        (1..=self.highest_order(ends)).map(|order| self.n_sets(ends, order)).sum()
    }

    /// Counts the separating sets. `criticals` has the critical size of partial correlation for each order.
    fn tally(&self, paths: &Paths, criticals: &[f64], subsets: &mut Subsets) -> Tally {
        let (a, b) = paths.ends;
        let empty_set_separates = self.correlations.get(a, b).abs() <= criticals[0];
        let mut tally =
            Tally { n_separating: usize::from(empty_set_separates), n_holding: vec![0; paths.middles.len()] };

        let criticals = &criticals[..=self.highest_order(paths.ends)];
        let [first, second] = self.neighbours.of_each_end(paths.ends);
        self.count_sets(paths, &first, &[], criticals, subsets, &mut tally);
        self.count_sets(paths, &second, &first, criticals, subsets, &mut tally);
        tally
    }

    /// Adds the separating sets from `pool` to `tally`, except those that lie wholly in the pool that was `counted` before.
    fn count_sets(
        &self,
        paths: &Paths,
        pool: &[u32],
        counted: &[u32],
        criticals: &[f64],
        subsets: &mut Subsets,
        tally: &mut Tally,
    ) {
        // The scan knows genes by their positions in the pool.
        let middle_of = |&gene: &u32| paths.middles.iter().position(|&middle| middle == gene as usize);
        let middle_at: Vec<Option<usize>> = pool.iter().map(middle_of).collect();
        let was_counted: Vec<bool> = pool.iter().map(|gene| counted.contains(gene)).collect();

        for (order, critical) in criticals.iter().enumerate().skip(1) {
            let critical_remainder = 1.0 - critical * critical;
            // A batch holds the sets that share all members but the last.
            let mut count_batch = |shared: &[usize], first_last: usize, keys: &mut [f64]| {
                let shared_were_counted = shared.iter().all(|&member| was_counted[member]);
                let mut n_found = 0;
                for (last, &key) in (first_last..).zip(&*keys) {
                    let separates = key * critical_remainder <= 1.0;
                    if separates && !(shared_were_counted && was_counted[last]) {
                        n_found += 1;
                        if let Some(middle) = middle_at[last] {
                            tally.n_holding[middle] += 1;
                        }
                    }
                }
                tally.n_separating += n_found;
                for middle in shared.iter().filter_map(|&member| middle_at[member]) {
                    tally.n_holding[middle] += n_found;
                }
                true
            };
            scan_sets(self.correlations, paths.ends, pool, order, subsets, &mut count_batch);
        }
    }
}

/// The tally of each of `all_paths`.
fn vote(all_paths: &[Paths], rule: &MajorityRule, criterion: &dyn Criterion, task: &Task) -> Result<Vec<Tally>> {
    let n_tests = all_paths.iter().map(|paths| rule.n_tests(paths.ends)).sum();
    let advice = "`--skeleton`, a smaller `--alpha` or a lower `--max-order`";
    task.context.check_tests(n_tests, NANOS_PER_SET, "directing the edges", advice)?;

    let highest_order = all_paths.iter().map(|paths| rule.highest_order(paths.ends)).max().unwrap_or(0);
    let criticals: Vec<f64> = (0..=highest_order).map(|order| criterion.critical(order)).collect();
    task.context.map("directing edges", 0..all_paths.len(), Subsets::default, |subsets, at| {
        rule.tally(&all_paths[at], &criticals, subsets)
    })
}

/// Directs the edges to genes that are not regulators, then the colliders, and then what follows from those.
pub(super) fn orient(skeleton: &Skeleton, criterion: &dyn Criterion, max_order: usize, task: &Task) -> Result<Pdag> {
    let n_regulators = task.data.n_regulators();
    let mut graph = Pdag::new(task.data.n_genes(), skeleton.edges());
    graph.direct(skeleton.edges().filter(|&(_, target)| target >= n_regulators).collect());

    let all_paths = unshielded_paths(&graph, n_regulators);
    let rule = MajorityRule { correlations: &skeleton.correlations, neighbours: skeleton.neighbours(), max_order };
    let tallies = vote(&all_paths, &rule, criterion, task)?;

    let mut collider_arrows = BTreeSet::new();
    for (Paths { ends: (a, b), middles }, tally) in all_paths.into_iter().zip(tallies) {
        for (middle, n_holding) in middles.into_iter().zip(tally.n_holding) {
            match (2 * n_holding).cmp(&tally.n_separating) {
                Ordering::Less => collider_arrows.extend([(a, middle), (b, middle)]),
                Ordering::Equal => graph.mark_ambiguous(a, middle, b),
                Ordering::Greater => {}
            }
        }
    }
    graph.direct(collider_arrows);
    graph.propagate();
    Ok(graph)
}
