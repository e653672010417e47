//! Agreement with established programs; see `tests/reference/README.md`.

use regweave::data::{Expression, Network, Table, Values};
use regweave::measure::information::Estimator;
use regweave::measure::{Correlation, PairMatrix};
use regweave::methods::{Spca, equivalence_class};
use regweave::{Context, Priors, Request};

use crate::common::*;

fn cells(name: &str) -> Vec<Vec<String>> {
    std::fs::read_to_string(format!("{}/tests/reference/{name}.tsv", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .lines()
        .map(words)
        .collect()
}

fn number(cell: &str) -> f64 {
    cell.parse().unwrap_or(f64::NAN)
}

fn named_value(file: &str, name: &str, column: usize) -> f64 {
    number(&cells(file).iter().find(|row| row[0] == name).unwrap()[column])
}

fn read(name: &str) -> Table {
    let rows = &cells(name)[1..];
    let values = rows.iter().flat_map(|row| row[1..].iter().map(|cell| number(cell))).collect();
    Table::new(
        rows.iter().map(|row| row[0].clone()).collect(),
        Table::numbered("S", rows[0].len() - 1),
        Values::Dense(values),
    )
    .unwrap()
}

fn small() -> Expression {
    prepared(read("small"))
}

fn gene(data: &Expression, name: &str) -> usize {
    data.genes().iter().position(|gene| gene == name).unwrap()
}

fn assert_matrix(file: &str, tolerance: f64, found: impl Fn(usize, usize) -> f64) {
    let expected = rows(&read(file));
    for (a, b) in (0..30).flat_map(|a| (a + 1..30).map(move |b| (a, b))) {
        assert!(
            (found(a, b) - expected[a][b]).abs() <= tolerance,
            "{file} at {a}, {b}: {} for {}",
            found(a, b),
            expected[a][b]
        );
    }
}

fn assert_scores(file: &str, network: &Network, signed: bool) {
    assert_matrix(file, 1e-9, |a, b| {
        let edge = network.edges.iter().find(|edge| edge.pair() == (a as u32, b as u32)).unwrap();
        edge.score * if signed { f64::from(edge.sign) } else { 1.0 }
    });
}

#[test]
fn single_passes_match_the_published_routines() {
    for (file, line) in
        [("pca-pmi-order2", "pca-pmi"), ("pca-pmi-unbounded", "pca-pmi --max-order=99"), ("pca-cmi-order2", "pca-cmi")]
    {
        let network = all(&format!("{line} --epsilon=0.03"), &small());
        for row in &cells(file)[1..] {
            let at = row_of(&network, &row[0], &row[1]);
            assert_close(network.numbers("value").unwrap()[at], number(&row[2]), 1e-9);
            assert_eq!(network.kept().unwrap()[at], row[3] == "1");
        }
    }
}

#[test]
fn spca_matches_the_published_routine_under_twenty_orders() {
    let data = small();
    let orders: Vec<Vec<usize>> =
        cells("small-orders").iter().map(|order| order.iter().map(|name| gene(&data, name)).collect()).collect();
    let network = with_options::<Spca>("--epsilon=0.03").with_orders(&data, &orders, &Context::default()).unwrap();
    for row in &cells("spca-20-orders")[1..] {
        for (column, cell) in ["mw", "apmi", "mpmi"].iter().zip(&row[2..]) {
            assert_close(network.numbers(column).unwrap()[row_of(&network, &row[0], &row[1])], number(cell), 1e-9);
        }
    }
    assert_eq!((&network.diagnostics["case_1"], &network.diagnostics["case_2"]), (&59.into(), &20.into()));
}

#[test]
fn correlations_match_r_and_wgcna() {
    for (file, input, kind) in [
        ("cor-pearson", "small", Correlation::Pearson),
        ("cor-spearman", "small", Correlation::Spearman),
        ("cor-spearman-ties", "small-ties", Correlation::Spearman),
        ("cor-kendall", "small", Correlation::Kendall),
        ("cor-kendall-ties", "small-ties", Correlation::Kendall),
        ("cor-bicor", "small", Correlation::Bicor),
    ] {
        let data = prepared(read(input));
        assert_scores(
            file,
            &all(&format!("correlation --correlation={}", format!("{kind:?}").to_lowercase()), &data),
            true,
        );
        let measure = kind.measure(&data, &Context::default()).unwrap();
        assert_matrix(file, 1e-9, |a, b| measure.pair(a, b));
    }
}

#[test]
fn wgcna_matches_wgcna() {
    for (kind, (part, option)) in
        ["unsigned", "signed"].into_iter().flat_map(|kind| [(kind, ("adjacency", "")), (kind, ("tom", "--tom"))])
    {
        assert_scores(
            &format!("wgcna-{part}-{kind}"),
            &all(&format!("wgcna --power=6 --similarity={kind} {option}"), &small()),
            false,
        );
    }
    let network = own("wgcna", &small());
    assert_eq!(network.diagnostics["power"], 6.0);
    for (fit, row) in
        network.diagnostics["scale_free_fit"].as_array().unwrap().iter().zip(&cells("wgcna-soft-threshold")[1..])
    {
        fit.as_object()
            .unwrap()
            .values()
            .zip(row)
            .for_each(|(found, cell)| assert_close(found.as_f64().unwrap(), number(cell), 1e-6));
    }
}

#[test]
fn estimators_match_minet_and_parmigene() {
    for (file, options) in [
        ("mi-pearson", "gaussian"),
        ("mi-spearman", "spearman"),
        ("mi-empirical-equalfreq8", "binned --bins=8 --entropy=plugin"),
        ("mi-empirical-equalwidth8", "binned --bins=8 --entropy=plugin --binning=width"),
        ("mi-mm-equalfreq8", "binned --bins=8"),
    ] {
        assert_scores(file, &all(&format!("rn --estimator={options}"), &small()), false);
    }
    let (context, expected) = (Context::default(), rows(&read("mi-knn3")));
    let matrix = PairMatrix::measure(
        &*Estimator::Knn.pairs(&with_options("--kraskov=2"), &small(), &context).unwrap(),
        30,
        &context,
    )
    .unwrap();
    // In 21 pairs two distances are equal in decimal, so a count can differ.
    assert_matrix("mi-knn3", 2e-3, |a, b| matrix.get(a, b));
    assert!(
        (0..900).filter(|at| (matrix.get(at / 30, at % 30) - expected[at / 30][at % 30]).abs() > 1e-9).count()
            <= 2 * 21
    );
}

#[test]
fn information_networks_match_minet_and_c3net() {
    for (file, line) in [
        ("clr", "clr"),
        ("aracne-eps0", "aracne --alpha=1"),
        ("aracne-eps0.1", "aracne --threshold=0 --tolerance=0.1 --tolerance-kind=additive"),
        ("mrnet", "mrnet"),
        ("c3net", "c3net --threshold=0"),
    ] {
        assert_scores(file, &all(&format!("{line} --estimator=gaussian"), &small()), false);
    }
}

#[test]
fn partial_correlations_match_ppcor_and_corpcor() {
    assert_scores("pcor", &all("ggm --lambda=0", &small()), true);
    let first = table(
        &read("small").genes.join(" "),
        &rows(&read("small")).iter().map(|row| row[..20].to_vec()).collect::<Vec<_>>(),
    );
    for (file, data, lambda) in
        [("pcor-shrink", small(), "lambda"), ("pcor-shrink-first20", prepared(first), "lambda_first20")]
    {
        let network = all("ggm", &data);
        assert_scores(file, &network, true);
        assert_close(
            network.diagnostics["lambda"].as_f64().unwrap(),
            named_value("pcor-shrink-parameters", lambda, 1),
            1e-9,
        );
    }
}

#[test]
fn pc_matches_pcalg() {
    for (file, order) in
        [("pc-skeleton-stable", 99), ("pc-skeleton-stable-order1", 1), ("pc-skeleton-stable-order2", 2)]
    {
        let (network, expected) = (own(&format!("pc --alpha=0.05 --max-order={order}"), &small()), &cells(file)[1..]);
        assert_eq!(network.edges.len(), expected.len(), "{file}");
        expected.iter().for_each(|row| {
            assert_close(network.numbers("p").unwrap()[row_of(&network, &row[0], &row[1])], number(&row[2]), 1e-9)
        });
    }
    let label = |row: &Vec<String>| {
        if row[2] == "1" { format!("{}>{}", row[0], row[1]) } else { format!("{}-{}", row[0], row[1]) }
    };
    let mut expected: Vec<String> = cells("pc-cpdag-majority")[1..].iter().map(label).collect();
    expected.sort();
    assert_eq!(graph(&own("pc --alpha=0.05 --max-order=99", &small())), expected.join(" "));
}

fn arcs(file: &str, data: &Expression) -> Vec<(usize, usize)> {
    cells(file)[1..].iter().map(|row| (gene(data, &row[0]), gene(data, &row[1]))).collect()
}

#[test]
fn the_equivalence_class_matches_bnlearn() {
    let (truth, expected) = (arcs("small-dag", &small()), arcs("bnlearn-true-cpdag", &small()));
    for (&(from, to), directed) in truth.iter().zip(equivalence_class(30, &truth, |_, _| false)) {
        assert_eq!(directed, !expected.contains(&(to, from)));
    }
}

#[test]
fn the_search_scores_as_well_as_bnlearn() {
    let network = own("bn --penalty=bic --candidates=99 --max-parents=99", &small());
    let found =
        named_value("bnlearn-scores", "empty", 3) + network.diagnostics["bic_over_empty_graph"].as_f64().unwrap();
    assert!(found >= 1.005 * named_value("bnlearn-scores", "tabu", 3), "{found}");
}

#[test]
fn the_fit_of_a_structure_matches_lavaan() {
    let request = Request {
        priors: Priors { structure: Some(arcs("small-dag", &small())), ..Priors::default() },
        ..Request::default()
    };
    let fit = &try_run("sem", &small(), &request).unwrap().diagnostics["fit"];
    for (ours, theirs) in [("log_likelihood", "logl"), ("aic", "aic"), ("bic", "bic"), ("parameters", "npar")] {
        assert_close(fit[ours].as_f64().unwrap(), named_value("lavaan-fit", theirs, 1), 1e-6);
    }
}

#[test]
fn imputation_matches_missmda() {
    for (file, option) in [("impute-pca", ""), ("impute-pca-unscaled", "--unscaled")] {
        let data = prepared_with(
            read("small-missing"),
            &Default::default(),
            &format!("--missing=pca --components=2 {option}"),
        );
        for (gene, expected) in rows(&read(file)).iter().enumerate() {
            in_table_order(&data, gene)
                .iter()
                .zip(expected)
                .for_each(|(&found, &expected)| assert_close(found, expected, 1e-6));
        }
    }
}
