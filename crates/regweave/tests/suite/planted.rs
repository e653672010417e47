//! Small models whose right answers are known.

use regweave::data::{Expression, Network, Table};
use regweave::measure::{Conditional, PairMatrix, Scale, conditional_information};
use regweave::methods::Clr;
use regweave::{Context, Priors, Request};

use crate::common::*;
use regweave::Spelling;

fn rest(r: f64) -> f64 {
    (1.0 - r * r).sqrt()
}

fn chain_of(first: f64, second: f64) -> Table {
    linear("X Y Z", &[(&[], 1.0), (&[first], rest(first)), (&[0.0, second], rest(second))])
}

fn chain() -> Expression {
    prepared(chain_of(0.8, 0.7))
}

fn chain4() -> Expression {
    prepared(linear(
        "W X Y Z",
        &[(&[], 1.0), (&[0.8], rest(0.8)), (&[0.0, 0.5], rest(0.5)), (&[0.0, 0.0, 0.7], rest(0.7))],
    ))
}

fn collider() -> Expression {
    prepared(linear("X Z Y", &[(&[], 1.0), (&[], 1.0), (&[1.0, 1.0], 1.0)]))
}

fn diamond() -> Expression {
    prepared(linear("A B C D", &[(&[], 1.0), (&[1.0], 1.0), (&[1.0], 1.0), (&[0.0, 1.0, 1.0], 1.0)]))
}

fn triangle() -> Expression {
    prepared(linear("X Y Z", &[(&[], 1.0), (&[0.8], 1.0), (&[0.5, 0.7], 1.0)]))
}

/// Z is the twin of X.
fn twin() -> Expression {
    prepared(linear("X Y Z", &[(&[], 1.0), (&[0.7], rest(0.7)), (&[0.99], rest(0.99))]))
}

/// Y is `gate` of X and Z, whose four states are equally common; `unrelated` genes follow.
fn logic(gate: fn(bool, bool) -> bool, unrelated: usize) -> Expression {
    let (mut draw, bit) = (Draw::new(5), |at: usize, bit: usize| at >> bit & 1 == 1);
    let gene = |value: &dyn Fn(usize) -> bool| (0..2000).map(|at| f64::from(value(at))).collect::<Vec<_>>();
    let mut rows = vec![gene(&|at| bit(at, 0)), gene(&|at| gate(bit(at, 0), bit(at, 1))), gene(&|at| bit(at, 1))];
    rows.extend((0..unrelated).map(|_| draw.bits(2000)));
    prepared(table(&"X Y Z A B C"[..2 * rows.len() - 1], &rows))
}

fn square() -> Expression {
    let (x, noise) = ((0..2000).map(|at| f64::from(at) / 999.5 - 1.0).collect::<Vec<_>>(), Draw::new(6).normals(2000));
    prepared(table("X Y", &[x.clone(), x.iter().zip(noise).map(|(x, noise)| x * x + 0.1 * noise).collect()]))
}

fn scores(line: &str, data: &Expression, expected: &[(&str, f64)]) -> Network {
    let network = all(line, data);
    assert_values(&network, "score", expected, 6e-4);
    network
}

#[track_caller]
fn edges(line: &str, data: &Expression, expected: &str) {
    assert_eq!(graph(&own(line, data)), expected, "{line}");
}

#[test]
fn conditional_measures() {
    for (data, measure, pair, given, expected) in [
        (chain(), Conditional::Pmi, (0, 1), 2, 0.609125),
        (chain(), Conditional::Pmi, (1, 2), 0, 0.392181),
        (chain(), Conditional::Pmi, (0, 2), 1, 0.0),
        (twin(), Conditional::Pmi, (0, 1), 2, 0.345266),
        (twin(), Conditional::Cmi, (0, 1), 2, 0.009470),
    ] {
        assert_close(conditional_information(&data, measure, pair, &[given]).unwrap(), expected, 1e-6);
    }
}

#[test]
fn pca_cmi_and_cmi2ni() {
    scores("pca-cmi --epsilon=0.03 --stable", &chain(), &[("XY", 0.323), ("YZ", 0.149)]);
    scores("pca-cmi --epsilon=0.03", &chain(), &[("YZ", 0.337)]);
    assert!(graph(&scores("pca-cmi --epsilon=0.03 --stable", &chain4(), &[("WY", 0.046)])).contains("W-Y"));
    assert!(graph(&scores("pca-cmi --epsilon=0.03 --stable", &diamond(), &[("BC", 0.144)])).contains("B-C"));
    edges("pca-cmi --epsilon=0.03 --stable --rule=min", &chain4(), "W-X X-Y Y-Z");
    edges("pca-cmi --epsilon=0.03 --stable --rule=min", &diamond(), "A-B A-C B-D C-D");
    edges("pca-cmi --epsilon=0.03 --stable", &twin(), "X-Z");
    edges("pca-cmi --epsilon=0.03", &twin(), "X-Z Y-Z");
    assert_eq!(graph(&scores("cmi2ni --epsilon=0.03 --stable", &twin(), &[("XY", 0.177)])), "X-Y X-Z");
    scores("cmi2ni --epsilon=0.03 --stable", &chain(), &[("XY", 0.466), ("YZ", 0.270), ("XZ", 0.0)]);
}

#[test]
fn binned_path_consistency_sees_non_linear_links() {
    edges("spca", &square(), "");
    edges("spca --estimator=binned", &square(), "X-Y");
    edges("spca --estimator=binned --measure=cmi --epsilon=0.05", &chain(), "X-Y Y-Z");
    let and = logic(|x, z| x & z, 0);
    scores("pca-cmi --estimator=binned --entropy=plugin --epsilon=0 --stable", &and, &[("XY", 0.347)]);
    // Given Z = 1, p*(x|z) is 1/4 and 3/4 where p(x|z) is even; given Z = 0, and for Y, the two agree.
    scores(
        "pca-pmi --estimator=binned --entropy=plugin --epsilon=0 --stable",
        &and,
        &[("XY", 0.5 * 2f64.ln() + 0.25 * (4.0f64 / 3.0).ln())],
    );
}

#[test]
fn coexpression() {
    edges("correlation", &chain(), "X-Y X-Z Y-Z");
    edges("correlation", &square(), "");
    let null =
        &own("correlation --correction=none", &prepared(Draw::new(1).noise(200, 100, |x| x))).diagnostics["null"];
    assert_close(null["cut"].as_f64().unwrap(), 0.2565, 0.01);
    scores("wgcna --power=2", &chain(), &[("XY", 0.64), ("YZ", 0.49), ("XZ", 0.3136)]);
    scores("wgcna --power=2 --tom", &chain(), &[("XY", 0.604), ("YZ", 0.526), ("XZ", 0.421)]);
    scores("wgcna --adjacency=sigmoid --midpoint=0.8", &chain(), &[("XY", 0.5), ("YZ", 1.0 / (1.0 + 2f64.exp()))]);
}

#[test]
fn mutual_neighbours() {
    let star = linear(
        "H A B C D",
        &[(&[], 1.0), (&[0.9], rest(0.9)), (&[0.85], rest(0.85)), (&[0.8], rest(0.8)), (&[0.75], rest(0.75))],
    );
    edges("symmetric-n --neighbours=1", &prepared(star.clone()), "A-H");
    assert_eq!(own("symmetric-n --neighbours=4", &prepared(star.clone())).edges.len(), 10);
    edges("asymmetric-n --core-neighbours=4 --neighbours=1", &with_regulators(star, "H"), "H>A H>B H>C H>D");
}

#[test]
fn a_feedback_loop_is_fitted_and_found() {
    // The solution of x = 0.5 y + u + e and y = -0.4 x + v + f.
    let [u, v, e, f] = <[Vec<f64>; 4]>::try_from(rows(&linear("u v e f", &[(&[] as &[f64], 1.0); 4]))).unwrap();
    let solve = |own: f64, other: f64| {
        (0..u.len()).map(|at| (own * (u[at] + e[at]) + other * (v[at] + f[at])) / 1.2).collect::<Vec<_>>()
    };
    let (x, y) = (solve(1.0, 0.5), solve(-0.4, 1.0));
    let ratio = (dot(&y, &y) / dot(&x, &x)).sqrt();
    let data = prepared(table("U V X Y", &[u.clone(), v.clone(), x, y]));
    for (line, structure) in [("sem", Some(vec![(0, 2), (3, 2), (1, 3), (2, 3)])), ("sem --cycles --penalty=bic", None)]
    {
        let network = try_run(
            line,
            &data,
            &Request { priors: Priors { structure, exogenous: vec![0, 1], ..Priors::default() }, ..Request::default() },
        )
        .unwrap();
        assert_eq!(graph(&network), "U>X V>Y X>Y Y>X");
        assert_values(&network, "weight", &[("YX", 0.5 * ratio), ("XY", -0.4 / ratio)], 1e-6);
        assert_eq!(network.diagnostics["converged"], true);
    }
}

#[test]
fn low_order_partial_correlation() {
    assert_eq!(graph(&scores("parcora --max-order=1", &diamond(), &[("AD", 0.447)])), "A-B A-C A-D B-D C-D");
    edges("parcora", &diamond(), "A-B A-C B-D C-D");
    edges("parcora --exhaustive", &diamond(), "A-B A-C B-D C-D");
    edges("parcora", &collider(), "X-Y Y-Z");
    edges("parcora --variant=zero-one", &chain(), "X-Y Y-Z");
    edges("parcora --variant=foci", &chain(), "X-Y Y-Z");
}

#[test]
fn gaussian_graphical_models() {
    scores("ggm --lambda=0", &chain(), &[("XY", 0.690), ("YZ", 0.507), ("XZ", 0.0)]);
    let network = scores("ggm --lambda=0", &collider(), &[("XZ", 0.5)]);
    assert_eq!((graph(&network).as_str(), network.edges[row_of(&network, "X", "Z")].sign), ("X-Y X-Z Y-Z", -1));
    scores("ggm --lambda=0", &diamond(), &[("AD", 0.0), ("BC", 0.5)]);
    assert_eq!(
        graph(&scores("glasso --lambda=0.1", &prepared(chain_of(0.5, 0.4)), &[("XY", 0.384), ("YZ", 0.277)])),
        "X-Y Y-Z"
    );
    scores("glasso --lambda=0.1", &chain(), &[("XZ", 0.070)]);
    edges("glasso --lambda=0.51", &chain(), "X-Y Y-Z");
    assert!(own("glasso --lambda=0.1 --max-sweeps=1", &diamond()).notes.summary().contains("did not converge"));
}

#[test]
fn causal_methods_direct_only_what_the_data_support() {
    for line in ["bn", "pc", "sem"] {
        edges(line, &collider(), "X>Y Z>Y");
        edges(line, &chain(), "X-Y Y-Z");
        edges(line, &diamond(), "A-B A-C B>D C>D");
        edges(line, &chain4(), "W-X X-Y Y-Z");
    }
    let with = |priors| graph(&try_run("bn", &chain(), &Request { priors, ..Request::default() }).unwrap());
    assert_eq!(with(Priors { required: vec![(0, 1)], ..Priors::default() }), "X>Y Y>Z");
    assert!(
        !with(Priors { forbidden: vec![(0, 1), (1, 0)], ..Priors::default() })
            .split(' ')
            .any(|edge| edge.contains('X') && edge.contains('Y'))
    );
    assert_eq!(
        graph(&try_run("bn", &collider(), &Request { bootstrap: Some(20), ..Request::default() }).unwrap()),
        "X>Y Z>Y"
    );
}

/// Four series in which X follows Y and Y follows X, `lag` steps later, with their samples in the given `order`.
fn oscillator(lag: usize, order: fn(usize) -> usize, time: fn(usize) -> String) -> Expression {
    let (mut x, mut y) = (Draw::new(1).normals(400), Draw::new(2).normals(400));
    for at in (0..400).filter(|at| at % 100 >= lag) {
        (x[at], y[at]) = (x[at] + 0.8 * y[at - lag], y[at] - 0.7 * x[at - lag]);
    }
    let mut table = table("X Y", &[x, y].map(|row| (0..400).map(|at| row[order(at)]).collect()));
    table.sheet =
        sheet(&table.samples, &[("series", &|at| (order(at) / 100).to_string()), ("time", &|at| time(order(at)))]);
    prepared(table)
}

#[test]
fn time_series() {
    let even = |at: usize| (at % 100).to_string();
    let network = own("dbn", &oscillator(1, |at| at, even));
    assert_eq!(graph(&network), "X>Y Y>X");
    assert_eq!([("X", "Y"), ("Y", "X")].map(|(from, to)| network.edges[row_of(&network, from, to)].sign), [-1, 1]);
    assert_eq!(network.diagnostics["transitions"], 396);
    assert_eq!(own("dbn", &oscillator(1, |at| at * 7 % 400, even)).edges, network.edges);
    edges("correlation", &oscillator(1, |at| at, even), "");
    edges("consensus", &oscillator(1, |at| at, even), "X>Y Y>X");
    assert_values(&own("dbn --lags=2", &oscillator(2, |at| at, even)), "lag", &[("XY", 2.0), ("YX", 2.0)], 0.0);

    let complaint = |time| {
        try_run("dbn", &oscillator(1, |at| at, time), &Request::default())
            .map_or_else(|error| error.message(Spelling::Command), |network| network.notes.summary())
    };
    assert!(complaint(|at| if at == 7 { String::new() } else { (at % 100).to_string() }).contains("S8 has no time"));
    let with_replicates = own("dbn", &oscillator(1, |at| at, |at| (at % 100).max(1).to_string()));
    assert_eq!(
        (graph(&with_replicates).as_str(), &with_replicates.diagnostics["transitions"]),
        ("X>Y Y>X", &392.into())
    );
    assert!(complaint(|at| (at % 100).pow(2).to_string()).contains("uneven: S2 to S3"));
}

#[test]
fn relevance_network() {
    for (estimator, expected) in
        [("gaussian", ""), ("binned", "X-Y"), ("bspline", "X-Y"), ("knn", "X-Y"), ("adaptive", "X-Y")]
    {
        edges(&format!("rn --estimator={estimator}"), &square(), expected);
    }
    assert_eq!(
        graph(&scores("rn --estimator=gaussian", &chain(), &[("XY", 0.511), ("YZ", 0.337), ("XZ", 0.188)])),
        "X-Y X-Z Y-Z"
    );
    edges("rn --estimator=binned", &logic(|x, z| x ^ z, 3), "");
}

#[test]
fn aracne() {
    let whole = "X-Y X-Z Y-Z";
    for (tolerance, expected) in [
        ("0.44", "X-Y Y-Z"),
        ("0.443", whole),
        ("0.147 --tolerance-kind=additive", "X-Y Y-Z"),
        ("0.15 --tolerance-kind=additive", whole),
    ] {
        edges(&format!("aracne --estimator=gaussian --tolerance={tolerance}"), &chain(), expected);
    }
    edges("aracne --estimator=gaussian", &triangle(), "X-Z Y-Z");
    edges("aracne --estimator=gaussian --tolerance=0.15", &triangle(), whole);
    edges("aracne", &with_regulators(chain_of(0.8, 0.7), "X"), "X>Y X>Z");
    edges("aracne", &with_regulators(chain_of(0.8, 0.7), "X Y"), "X-Y Y>Z");
    assert_eq!(
        graph(&try_run("aracne", &chain4(), &Request { bootstrap: Some(30), ..Request::default() }).unwrap()),
        "W-X X-Y Y-Z"
    );
}

#[test]
fn clr_c3net_and_mrnet() {
    let information = |a: usize, b: usize| match (a.min(b), a.max(b)) {
        (0, 1) => 0.4,
        (_, ..=3) => 0.3,
        (4, 5) => 0.2,
        _ => 0.01,
    };
    let matrix =
        PairMatrix::new((0..36).map(|at| information(at / 6, at % 6)).collect(), 6, Scale::Information).unwrap();
    let network = Network {
        genes: words("1 2 3 4 5 6"),
        edges: Clr::on_measure(&matrix, 6, 15, &Context::default()).unwrap(),
        ..Network::default()
    };
    assert_values(&network, "score", &[("56", 2.530), ("12", 1.525), ("34", 1.033), ("13", 0.901), ("15", 0.0)], 6e-4);
    edges("c3net", &chain4(), "W-X Y-Z");
    scores(
        "mrnet --estimator=gaussian",
        &chain4(),
        &[("WX", 0.511), ("YZ", 0.337), ("XY", 0.0785), ("WY", 0.0), ("WZ", 0.0), ("XZ", 0.0)],
    );
    scores("aracne --estimator=gaussian", &chain4(), &[("XY", 0.144)]);

    let data = regweave::simulate::example();
    let (forest, pruned) = (own("c3net --threshold=0.05", &data), graph(&own("aracne --threshold=0.05", &data)));
    assert!(
        forest.edges.len() < data.n_genes() && words(&graph(&forest)).iter().all(|edge| words(&pruned).contains(edge))
    );
}

#[test]
fn synergy_methods() {
    assert_values(
        &all("sa-clr --estimator=gaussian", &collider()),
        "information",
        &[("XY", 0.347), ("ZY", 0.347), ("YX", 0.203), ("XZ", 0.0)],
        6e-4,
    );
    assert_values(
        &all("sa-clr --entropy=plugin", &logic(|x, z| x & z, 0)),
        "information",
        &[("XY", 0.347), ("YX", 0.216)],
        6e-4,
    );
    edges("sa-clr --estimator=gaussian", &chain(), "X-Y X-Z Y-Z");
    edges("mi3", &collider(), "X>Y Z>Y");
    edges("mi3 --candidates=2", &collider(), "X>Y Z>Y");
    edges("mi3", &chain(), "X>Y Z>Y");
    assert_values(
        &all("mi3 --estimator=gaussian --cycles", &collider()),
        "mi3",
        &[("XY", 0.693), ("YX", 0.490), ("YZ", 0.490)],
        6e-4,
    );
    assert_values(
        &all("mi3 --estimator=gaussian --cycles", &chain()),
        "mi3",
        &[("XY", 0.471), ("YX", 0.323), ("YZ", 0.149)],
        6e-4,
    );
}

#[test]
fn first_order_methods() {
    scores("cmi --estimator=gaussian", &chain(), &[("XY", 0.323), ("YZ", 0.149), ("XZ", 0.0)]);
    assert_eq!(graph(&scores("cmi --estimator=gaussian", &collider(), &[("XZ", 0.144)])), "X-Y X-Z Y-Z");
    edges("cmi", &prepared(linear("X Z Y W", &[(&[], 1.0), (&[], 1.0), (&[1.0, 1.0], 1.0), (&[], 1.0)])), "X-Y Y-Z");
    scores("cmi --estimator=gaussian", &twin(), &[("XY", 0.009)]);
    scores("cmi --estimator=gaussian", &diamond(), &[("AD", 0.112)]);
    scores("dcm --estimator=gaussian", &chain(), &[("XY", 0.165), ("YZ", 0.050), ("XZ", 0.0)]);
    assert_eq!(
        graph(&scores("dcm --estimator=gaussian", &collider(), &[("XY", 0.070), ("YZ", 0.070), ("XZ", 0.0)])),
        "X-Y Y-Z"
    );

    let xor = logic(|x, z| x ^ z, 3);
    assert_eq!(graph(&scores("mi-cmi --entropy=plugin", &xor, &[("XY", 2f64.ln())])), "X-Y X-Z Y-Z");
    ["aracne", "cmi", "dcm", "mi-cmi --no-interactions"]
        .iter()
        .for_each(|line| edges(&format!("{line} --estimator=binned"), &xor, ""));
    edges("mi-cmi --estimator=gaussian --conditional-threshold=0.02", &chain(), "X-Y Y-Z");
    assert_eq!(
        graph(&scores("mi-cmi --estimator=gaussian --conditional-threshold=0.02", &triangle(), &[("XY", 0.037)])),
        "X-Y X-Z Y-Z"
    );
}

#[test]
fn an_estimator_that_cannot_serve_is_refused_by_name() {
    for (line, name) in
        [("mi3", "adaptive"), ("sa-clr", "adaptive"), ("cmi", "adaptive"), ("spca", "knn"), ("cmi2ni", "binned")]
    {
        assert!(
            try_run(&format!("{line} --estimator={name}"), &chain(), &Request::default())
                .unwrap_err()
                .to_string()
                .contains(name)
        );
    }
}
