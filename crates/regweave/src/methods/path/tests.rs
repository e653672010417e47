//! The engine against a plain twin, order by order. [`plain_pass`] is the published algorithm, written the obvious way.

use rand::RngExt;

use super::engine::{Goal, Passes};
use super::gaussian::Gaussian;
use super::graph::Graph;
use super::mask::Mask;
use super::options::Rule;
use super::orders::{Orders, positions};
use super::tally::Tally;
use crate::measure::{Conditional, Correlations, PairMeasure, Vectors};
use crate::random::Stream;
use crate::stats::gaussian_information;
use crate::{Context, linalg, random, stats};

/// The correlation of two genes.
type Correlate<'a> = &'a dyn Fn(usize, usize) -> f64;

/// The measure from the inverse of the conditioning genes' correlations; `None` if the set is singular.
fn plain_value(measure: Conditional, r: Correlate, x: usize, y: usize, given: &[usize]) -> Option<f64> {
    let among: Vec<f64> = given.iter().flat_map(|&a| given.iter().map(move |&b| r(a, b))).collect();
    let (inverse, determinant) = linalg::invert(&among, given.len());
    let residual_covariance = |a: usize, b: usize| {
        let mut explained = 0.0;
        for (row, &first) in given.iter().enumerate() {
            for (column, &second) in given.iter().enumerate() {
                explained += r(a, first) * inverse[row * given.len() + column] * r(second, b);
            }
        }
        r(a, b) - explained
    };
    let a = residual_covariance(x, x);
    let b = residual_covariance(y, y);
    let c = residual_covariance(x, y);
    let square = (c * c / (a * b)).min(1.0 - 1e-12);
    let cmi = -0.5 * (1.0 - square).ln();
    let gain = square / (1.0 - square);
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
    let mut all = Vec::new();
    for (at, &first) in of.iter().enumerate() {
        for rest in subsets(&of[at + 1..], size - 1) {
            all.push([vec![first], rest].concat());
        }
    }
    all
}

#[derive(Clone, Copy)]
struct PairState {
    is_edge: bool,
    last_value: f64,
}

/// One published pass. Returns the state of every pair.
fn plain_pass(passes: &Passes, measure: Conditional, r: Correlate, order: &[usize]) -> Vec<Vec<PairState>> {
    let n_genes = order.len();
    let at_level_0 = |a, b| {
        let information = gaussian_information(r(a, b));
        PairState { is_edge: a != b && information >= passes.epsilons[0], last_value: information }
    };
    let mut state: Vec<Vec<PairState>> =
        (0..n_genes).map(|a| (0..n_genes).map(|b| at_level_0(a, b)).collect()).collect();
    for size in 1..=passes.highest_level {
        let epsilon = passes.epsilons[size.min(passes.epsilons.len() - 1)];
        let at_start = state.clone();
        for pair in subsets(order, 2) {
            let (x, y) = (pair[0], pair[1]);
            if !at_start[x][y].is_edge {
                continue;
            }
            let seen = if matches!(passes.orders, Orders::Stable) { &at_start } else { &state };
            let common: Vec<usize> = (0..n_genes).filter(|&z| seen[x][z].is_edge && seen[y][z].is_edge).collect();
            let values = subsets(&common, size).into_iter().filter_map(|given| plain_value(measure, r, x, y, &given));
            if let Some(value) = values.reduce(if passes.rule == Rule::Max { f64::max } else { f64::min }) {
                state[x][y] = PairState { is_edge: value >= epsilon, last_value: value };
                state[y][x] = state[x][y];
            }
        }
    }
    state
}

const N_SAMPLES: usize = 60;

/// Standardised genes that share two hidden factors, so that their graph has many triangles.
fn related_genes(n_genes: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
    let factors: Vec<f64> = (0..2 * N_SAMPLES).map(|_| random::normal(stream)).collect();
    let (first, second) = factors.split_at(N_SAMPLES);
    let mut genes = Vec::new();
    for _ in 0..n_genes {
        let on_first: f64 = stream.random_range(0.0..2.0);
        let on_second: f64 = stream.random_range(-0.7..0.7);
        let mut values: Vec<f64> =
            (0..N_SAMPLES).map(|at| on_first * first[at] + on_second * second[at] + random::normal(stream)).collect();
        stats::standardise(&mut values);
        genes.push(values);
    }
    genes
}

/// The graph of the pairs whose mutual information reaches `epsilon`, with that information.
fn level_0(n_genes: usize, r: Correlate, epsilon: f64) -> (Graph, Vec<f64>) {
    let mut ends = Vec::new();
    let mut information = Vec::new();
    for a in 0..n_genes {
        for b in a + 1..n_genes {
            let value = gaussian_information(r(a, b));
            if value >= epsilon {
                ends.push((a as u32, b as u32));
                information.push(value);
            }
        }
    }
    (Graph::new(n_genes, ends), information)
}

/// Compares an edge's `tally` with its `states` in every order.
fn assert_tally(tally: &Tally, states: &[PairState], correlation: f64, case: usize) {
    // The clamp on identical genes leaves their value only a few digits.
    let is_close = |x: f64, y: f64| (x - y).abs() <= if correlation > 0.999_999 { 1e-2 * y } else { 1e-9 };
    let surviving: Vec<f64> = states.iter().filter(|state| state.is_edge).map(|state| state.last_value).collect();
    let largest = states.iter().map(|state| state.last_value).fold(0.0, f64::max);
    assert_eq!(tally.survived as usize, surviving.len(), "case {case}");
    assert!(is_close(tally.sum.value(), surviving.iter().sum()), "case {case}");
    assert!(is_close(tally.largest, largest), "case {case}");
}

#[test]
fn the_engine_equals_the_plain_pass_in_every_order() {
    let mut contested = 0;
    // The settings cycle with different periods, so the cases mix them.
    for case in 0..36 {
        let mut stream = random::stream(7, "case", case);
        let n_genes = stream.random_range(6..17);
        let mut genes = related_genes(n_genes, &mut stream);
        if case % 5 == 4 {
            genes[3] = genes[1].clone();
        }
        let correlations = Correlations::Vectors(Vectors::new(genes.concat(), N_SAMPLES));
        let r = |a: usize, b: usize| correlations.pair(a, b);
        let epsilons = [[0.04, 0.04], [0.1, 0.03], [0.03, 0.08]][case / 3 % 3];
        let measure = [Conditional::Pmi, Conditional::Cmi, Conditional::Cmi2][case % 3];
        let n_orders = [70, 1, 5, 1][case % 4];
        let orders: Vec<Vec<usize>> = (0..n_orders).map(|_| random::permutation(n_genes, &mut stream)).collect();
        let given: Vec<Vec<usize>> = orders.iter().map(|order| positions(order)).collect();

        let (graph, information) = level_0(n_genes, &r, epsilons[0]);
        let context = Context::default();
        let passes = Passes {
            conditioning: &Gaussian::new(measure, &correlations, &graph, &context).unwrap(),
            rule: if case % 7 < 5 { Rule::Max } else { Rule::Min },
            epsilons: &epsilons,
            highest_level: if n_genes < 11 { 4 } else { 2 },
            orders: if case % 4 == 3 { Orders::Stable } else { Orders::Given(&given) },
            nanos_per_test: 1.0,
        };
        let outcome = passes.run(&graph, Goal::Tallies { information: &information }, &context).unwrap();
        let plain: Vec<_> = orders.iter().map(|order| plain_pass(&passes, measure, &r, order)).collect();

        let counts: Vec<usize> =
            plain.iter().map(|state| state.iter().flatten().filter(|pair| pair.is_edge).count() / 2).collect();
        assert_eq!(outcome.counts, counts, "case {case}");
        assert_eq!(passes.run(&graph, Goal::Counts, &context).unwrap().counts, counts, "case {case}, counting only");
        for (edge, tally) in outcome.tallies.iter().enumerate() {
            let (a, b) = graph.ends_of(edge);
            let states: Vec<PairState> = plain.iter().map(|state| state[a][b]).collect();
            assert_tally(tally, &states, r(a, b), case);
            contested += usize::from((1..n_orders).contains(&(tally.survived as usize)));
        }
    }
    assert!(contested > 100, "the cases must hold edges whose fate depends on the order; {contested} do");
}

fn listed<const W: usize>(mask: Mask<W>) -> Vec<usize> {
    let mut orders = Vec::new();
    mask.for_each(|order| orders.push(order));
    orders
}

#[test]
fn random_orders_are_uniform_and_do_not_depend_on_the_batch() {
    let orders = Orders::Random { count: 1024, seed: 3 };
    let [a, b, c] = [0, 1, 2].map(|gene| orders.positions_of::<16>(gene, 0..1024));
    let all = Mask::first(1024);
    let ascending = a.before(&b, all) & b.before(&c, all);
    assert!((130..212).contains(&ascending.count()), "a sixth of the orders, not {}", ascending.count());
    assert!(!(ascending & !a.before(&c, all)).any());

    let in_whole: Vec<usize> = listed(a.before(&b, all)).iter().filter_map(|order| order.checked_sub(960)).collect();
    let [a, b] = [0, 1].map(|gene| orders.positions_of::<1>(gene, 960..1024));
    assert_eq!(in_whole, listed(a.before(&b, Mask::first(64))));
}
