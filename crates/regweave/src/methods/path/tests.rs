//! The engine against a plain twin, order by order.

use rand::RngExt;

use super::engine::Passes;
use super::evidence::Gaussian;
use super::graph::Graph;
use super::orders::{Mask, Orders, before};
use super::{Rule, positions};
use crate::measure::{Conditional, Correlations, PairMeasure, Vectors};
use crate::{Context, linalg, random, stats};

/// The measure from the inverse of the conditioning genes' correlations; `None` if the set is singular.
fn plain_value(
    measure: Conditional,
    r: &dyn Fn(usize, usize) -> f64,
    x: usize,
    y: usize,
    given: &[usize],
) -> Option<f64> {
    let among: Vec<f64> = given.iter().flat_map(|&a| given.iter().map(move |&b| r(a, b))).collect();
    let (inverse, determinant) = linalg::invert(&among, given.len());
    let left = |a: usize, b: usize| {
        r(a, b)
            - inverse
                .iter()
                .enumerate()
                .map(|(at, k)| r(a, given[at / given.len()]) * k * r(given[at % given.len()], b))
                .sum::<f64>()
    };
    let (a, b, c) = (left(x, x), left(y, y), left(x, y));
    let square = (c * c / (a * b)).min(1.0 - 1e-12);
    let (cmi, gain) = (-0.5 * (1.0 - square).ln(), square / (1.0 - square));
    (determinant > 1e-10 && a > 1e-10 && b > 1e-10).then(|| match measure {
        Conditional::Cmi => cmi,
        Conditional::Pmi => cmi + 0.5 * (square * (1.0 / a - 1.0)).ln_1p() + 0.5 * (square * (1.0 / b - 1.0)).ln_1p(),
        Conditional::Cmi2 => 0.25 * ((gain / a).ln_1p() + (gain / b).ln_1p()),
    })
}

fn subsets(of: &[usize], size: usize) -> Vec<Vec<usize>> {
    if size == 0 {
        return vec![Vec::new()];
    }
    (0..of.len())
        .flat_map(|at| subsets(&of[at + 1..], size - 1).into_iter().map(move |rest| [vec![of[at]], rest].concat()))
        .collect()
}

/// One published pass: whether each pair survives, and its last value.
fn plain_pass(
    passes: &Passes,
    measure: Conditional,
    r: &dyn Fn(usize, usize) -> f64,
    order: &[usize],
) -> Vec<Vec<(bool, f64)>> {
    let start = |a, b| {
        (a != b && stats::gaussian_information(r(a, b)) >= passes.epsilons[0], stats::gaussian_information(r(a, b)))
    };
    let mut state: Vec<Vec<(bool, f64)>> =
        (0..order.len()).map(|a| (0..order.len()).map(|b| start(a, b)).collect()).collect();
    for size in 1..=passes.highest_level {
        let frozen = state.clone();
        for pair in subsets(order, 2).into_iter().filter(|pair| frozen[pair[0]][pair[1]].0) {
            let (x, y) = (pair[0], pair[1]);
            let seen = if matches!(passes.orders, Orders::Stable) { &frozen } else { &state };
            let common: Vec<usize> = (0..order.len()).filter(|&k| seen[x][k].0 && seen[y][k].0).collect();
            let values = subsets(&common, size).into_iter().filter_map(|given| plain_value(measure, r, x, y, &given));
            if let Some(value) = values.reduce(if passes.rule == Rule::Max { f64::max } else { f64::min }) {
                state[x][y] = (value >= passes.epsilons[size.min(passes.epsilons.len() - 1)], value);
                state[y][x] = state[x][y];
            }
        }
    }
    state
}

#[test]
fn the_engine_equals_the_plain_pass_in_every_order() {
    let mut contested = 0;
    for case in 0..36 {
        let mut stream = random::stream(7, "case", case);
        let (n_genes, n_samples) = (stream.random_range(6..17), 60);
        let factors: Vec<f64> = (0..2 * n_samples).map(|_| random::normal(&mut stream)).collect();
        let mut genes: Vec<Vec<f64>> = Vec::new();
        for gene in 0..n_genes {
            let loadings = [stream.random_range(0.0..2.0), stream.random_range(-0.7..0.7)];
            let mut values: Vec<f64> = (0..n_samples)
                .map(|at| {
                    loadings[0] * factors[at] + loadings[1] * factors[n_samples + at] + random::normal(&mut stream)
                })
                .collect();
            stats::standardise(&mut values);
            genes.push(if case % 5 == 4 && gene == 3 { genes[1].clone() } else { values });
        }
        let correlations = Correlations::Vectors(Vectors::new(genes.concat(), n_samples));
        let r = |a: usize, b: usize| correlations.pair(a, b);
        let epsilons = [[0.04, 0.04], [0.1, 0.03], [0.03, 0.08]][case / 3 % 3];
        let measure = [Conditional::Pmi, Conditional::Cmi, Conditional::Cmi2][case % 3];
        let orders: Vec<Vec<usize>> =
            (0..[70, 1, 5, 1][case % 4]).map(|_| random::permutation(n_genes, &mut stream)).collect();
        let given: Vec<Vec<usize>> = orders.iter().map(|order| positions(order)).collect();

        let all_pairs = subsets(&(0..n_genes).collect::<Vec<_>>(), 2);
        let admitted = all_pairs
            .iter()
            .map(|pair| ((pair[0] as u32, pair[1] as u32), stats::gaussian_information(r(pair[0], pair[1]))));
        let (ends, values): (Vec<_>, Vec<f64>) = admitted.filter(|&(_, value)| value >= epsilons[0]).unzip();
        let (graph, context) = (Graph::new(n_genes, ends), Context::default());
        let passes = Passes {
            evidence: &Gaussian::new(measure, &correlations, &graph, &context).unwrap(),
            rule: if case % 7 < 5 { Rule::Max } else { Rule::Min },
            epsilons: &epsilons,
            highest_level: if n_genes < 11 { 4 } else { 2 },
            orders: if case % 4 == 3 { Orders::Stable } else { Orders::Given(&given) },
            nanos: 1.0,
        };
        let outcome = passes.run(&graph, Some(&values), &context).unwrap();
        let plain: Vec<_> = orders.iter().map(|order| plain_pass(&passes, measure, &r, order)).collect();

        let counts: Vec<usize> =
            plain.iter().map(|state| state.iter().flatten().filter(|pair| pair.0).count() / 2).collect();
        assert_eq!(outcome.counts, counts, "case {case}");
        assert_eq!(passes.run(&graph, None, &context).unwrap().counts, counts, "case {case}, counting only");
        for (tally, &(a, b)) in outcome.tallies.iter().zip(&graph.ends) {
            let fates = || plain.iter().map(|state| state[a as usize][b as usize]);
            // The clamp on identical genes leaves their value only a few digits.
            let close =
                |x: f64, y: f64| (x - y).abs() <= if r(a as usize, b as usize) > 0.999_999 { 1e-2 * y } else { 1e-9 };
            assert_eq!(tally.survived as usize, fates().filter(|fate| fate.0).count(), "case {case}");
            assert!(close(tally.sum.value(), fates().filter(|fate| fate.0).map(|fate| fate.1).sum()), "case {case}");
            assert!(close(tally.largest, fates().map(|fate| fate.1).fold(0.0, f64::max)), "case {case}");
            contested += usize::from((1..orders.len()).contains(&(tally.survived as usize)));
        }
    }
    assert!(contested > 100, "the cases must hold edges whose fate depends on the order; {contested} do");
}

#[test]
fn random_orders_are_uniform_and_do_not_depend_on_the_batch() {
    let orders = Orders::Random { count: 1024, seed: 3 };
    let (keys, all) = ([0, 1, 2].map(|gene| orders.keys::<16>(gene, 0..1024)), Mask::first(1024));
    let ascending = before(&keys[0], &keys[1], all) & before(&keys[1], &keys[2], all);
    assert!((130..212).contains(&ascending.count()), "a sixth of the orders, not {}", ascending.count());
    assert!(!(ascending & !before(&keys[0], &keys[2], all)).any());

    let (mut whole, mut part) = (Vec::new(), Vec::new());
    before(&keys[0], &keys[1], all).for_each(|order| whole.extend(order.checked_sub(960)));
    before(&orders.keys::<1>(0, 960..1024), &orders.keys(1, 960..1024), Mask::first(64))
        .for_each(|order| part.push(order));
    assert_eq!(whole, part);
}
