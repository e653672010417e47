//! The PC algorithm (Spirtes et al. 1993) in its order-independent form, with the majority rule for colliders
//! (Colombo and Maathuis 2014).

use std::collections::{BTreeMap, BTreeSet};

use statrs::function::erf::erfc;

use super::pdag::Pdag;
use super::skeleton::{Criterion, Pool, Skeleton};
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::conditional::Subsets;
use crate::measure::{Conditional, Correlation};
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};
use crate::stats::{choose, normal_quantile};

/// The stable PC algorithm.
#[derive(Debug, Clone, Options)]
pub struct Pc {
    /// Significance level of each test [default: 0.01, and at order 0 more than shuffled data give over all pairs]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
    /// The most genes to condition on
    #[option(default = 3, range = 0..=1_000_000)]
    pub max_order: usize,
    /// Stop at the skeleton, without directing edges
    pub skeleton: bool,
}

struct FisherZ {
    alpha: f64,
    n_samples: usize,
}

impl FisherZ {
    fn scale(&self, order: usize) -> f64 {
        (self.n_samples as f64 - order as f64 - 3.0).max(1.0).sqrt()
    }
}

impl Criterion for FisherZ {
    fn critical(&self, order: usize) -> f64 {
        (-normal_quantile(self.alpha / 2.0) / self.scale(order)).tanh()
    }

    fn judge(&self, r: f64, order: usize) -> (f64, f64) {
        let z = self.scale(order) * r.min(1.0 - 5e-13).atanh();
        (z, erfc(z / std::f64::consts::SQRT_2))
    }

    fn pool(&self, _: usize) -> Pool {
        Pool::EachEnd
    }
}

/// How many sets of neighbours separate `pair`, and how many of those hold each of `middles`.
fn separating_sets(
    skeleton: &Skeleton,
    criticals: &[f64],
    pools: &[Vec<u32>],
    pair: (usize, usize),
    middles: &[usize],
    subsets: &mut Subsets,
) -> (usize, Vec<usize>) {
    let mut total = usize::from(skeleton.correlations.get(pair.0, pair.1).abs() <= criticals[0]);
    let mut holding = vec![0; middles.len()];
    for (side, pool) in pools.iter().enumerate() {
        // A set of common neighbours is in both pools, and counts once.
        let middle_at: Vec<Option<usize>> =
            pool.iter().map(|&gene| middles.iter().position(|&middle| middle == gene as usize)).collect();
        let counted: Vec<bool> = pool.iter().map(|gene| side == 1 && pools[0].contains(gene)).collect();
        for (order, critical) in criticals.iter().enumerate().skip(1) {
            subsets.scan(Conditional::Cmi, skeleton.matrix(), pair, pool, order, &mut |members, from, keys| {
                let repeats = members.iter().all(|&member| counted[member]);
                let mut found = 0;
                for (last, _) in (from..)
                    .zip(&*keys)
                    .filter(|&(last, &key)| key * (1.0 - critical * critical) <= 1.0 && !(repeats && counted[last]))
                {
                    found += 1;
                    middle_at[last].inspect(|&at| holding[at] += 1);
                }
                total += found;
                members.iter().filter_map(|&member| middle_at[member]).for_each(|at| holding[at] += found);
                true
            });
        }
    }
    (total, holding)
}

fn orient(skeleton: &Skeleton, test: &FisherZ, highest: usize, task: &Task) -> Result<Pdag> {
    let (regulators, neighbours) = (task.data.n_regulators(), skeleton.neighbours());
    let pairs = || skeleton.tested.iter().filter(|pair| pair.alive).map(|pair| pair.edge.ends());
    let mut graph = Pdag::new(task.data.n_genes(), pairs());
    graph.direct(pairs().filter(|&(_, target)| target >= regulators).collect());

    let mut paths: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for (middle, list) in graph.neighbours[..regulators].iter().enumerate() {
        let list = &list[..list.partition_point(|&gene| gene < regulators)];
        for (at, &a) in list.iter().enumerate() {
            list[at + 1..]
                .iter()
                .filter(|&&b| !graph.adjacent(a, b))
                .for_each(|&b| paths.entry((a, b)).or_default().push(middle));
        }
    }
    let paths: Vec<((usize, usize), Vec<usize>)> = paths.into_iter().collect();
    // A hub has too many sets to try them all, so a pair's sets are no larger than keeps their number modest.
    let sets = |gene: usize, size: usize| choose(neighbours[gene].len(), size);
    let largest = |(a, b): (usize, usize)| {
        (2..=highest)
            .take_while(|&size| (1.0..=2e5).contains(&(sets(a, size) + sets(b, size))))
            .last()
            .unwrap_or(highest.min(1))
    };
    let tests = paths
        .iter()
        .map(|&(pair, _)| (1..=largest(pair)).map(|size| sets(pair.0, size) + sets(pair.1, size)).sum::<f64>())
        .sum();
    task.context.check_tests(
        tests,
        4.0,
        "directing the edges",
        "`--skeleton`, a smaller `--alpha` or a lower `--max-order`",
    )?;
    let criticals: Vec<f64> = (0..=highest.min(64)).map(|order| test.critical(order)).collect();
    let counts = task.context.map("directing edges", 0..paths.len(), Subsets::default, |subsets, at| {
        let (pair, middles) = &paths[at];
        separating_sets(
            skeleton,
            &criticals[..=largest(*pair)],
            &skeleton.pools(Pool::EachEnd, &neighbours, *pair),
            *pair,
            middles,
            subsets,
        )
    })?;

    let mut colliders = BTreeSet::new();
    for (((a, b), middles), (total, holding)) in paths.into_iter().zip(counts) {
        for (middle, holding) in middles.into_iter().zip(holding) {
            match (2 * holding).cmp(&total) {
                std::cmp::Ordering::Less => colliders.extend([(a, middle), (b, middle)]),
                std::cmp::Ordering::Equal => _ = graph.ambiguous.insert((a, middle, b)),
                std::cmp::Ordering::Greater => {}
            }
        }
    }
    graph.direct(colliders);
    graph.propagate();
    Ok(graph)
}

impl Method for Pc {
    fn run(&self, task: &Task) -> Result<Network> {
        let test = FisherZ { alpha: self.alpha.unwrap_or(0.01), n_samples: task.data.effective_samples() };
        let highest = self.max_order.min(test.n_samples.saturating_sub(4));
        let mut skeleton = Skeleton::new(Correlation::Pearson, &test, self.alpha.is_none(), task)?;
        skeleton.prune(highest, task.context)?;
        skeleton.hold_to_chance();
        let mut network = skeleton.network();
        if !self.skeleton {
            let graph = orient(&skeleton, &test, highest, task)?;
            for edge in &mut network.edges {
                let (a, b) = edge.ends();
                if graph.points(b, a) {
                    *edge = Edge { source: edge.target, target: edge.source, ..*edge };
                }
                edge.directed = graph.points(a, b) || graph.points(b, a);
            }
            network = network.with_flags(
                "conflict",
                skeleton.tested.iter().map(|pair| graph.in_conflict(pair.edge.ends().0, pair.edge.ends().1)),
            );
        }
        network.rank_kept_first();
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        true
    }
}
