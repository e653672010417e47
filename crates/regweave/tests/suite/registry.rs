//! What holds for every method.

use std::collections::HashSet;

use rand::seq::SliceRandom;
use regweave::data::{ColumnValues, Edge, Expression, Network, NoteKind, Table, Values};
use regweave::methods::{Method, REGISTRY, Spca, Task};
use regweave::options::Options;
use regweave::prepare::Annotations;
use regweave::simulate::{Simulated, Simulation};
use regweave::{Context, Edges, Error, OptionError, Request};

use crate::common::*;

fn simulated(options: &str) -> Simulated {
    with_options::<Simulation>(options).run(&Context::default()).unwrap()
}

fn base() -> Table {
    simulated("--genes=45 --samples=63 --kind=time-series").table
}

/// Prepares `table` with what the method needs: time stamps, and a third of the genes as regulators.
fn for_method(name: &str, mut table: Table, with_list: bool) -> Expression {
    table.sheet = sheet(&table.samples, &[("time", &|at| at.to_string())]).filter(|_| name == "dbn");
    let regulators = (with_list || name == "asymmetric-n").then(|| Table::numbered("G", table.genes.len().div_ceil(3)));
    prepared_with(table, &Annotations { regulators, ..Default::default() }, "")
}

fn each_method(check: impl Fn(&str, &str)) {
    for entry in REGISTRY.iter() {
        let options = match entry.name {
            "forest" => "--trees=50",
            "pca-pmi" | "pca-cmi" | "cmi2ni" => "--stable",
            _ => "",
        };
        check(entry.name, &format!("{} {options}", entry.name));
    }
}

fn assert_sound(name: &str, network: &Network, data: &Expression) {
    assert!(network.edges.is_sorted_by(|a, b| a.score >= b.score), "{name}");
    let mut seen = HashSet::new();
    for edge in &network.edges {
        let (source, target) = edge.ends();
        assert!(edge.score.is_finite() && source != target && source < data.n_regulators(), "{name}: {edge:?}");
        assert!(
            seen.insert((source, target)) && (edge.directed || seen.insert((target, source))),
            "{name}: {edge:?} is listed twice"
        );
        assert!(edge.directed || target < data.n_regulators(), "{name}: {edge:?}");
    }
    for column in &network.columns {
        if let ColumnValues::Numbers(values) = &column.values {
            assert!(
                values.len() == network.edges.len() && values.iter().all(|value| value.is_finite()),
                "{name}: {}",
                column.name
            );
        }
    }
}

#[test]
fn every_cut_is_sound_and_respects_the_regulators() {
    each_method(|name, line| {
        for with_list in [false, true] {
            let data = for_method(name, base(), with_list);
            let (whole, kept) = (all(line, &data), own(line, &data));
            assert_eq!(regweave::structure::pairs(whole.edges.iter()).len(), data.n_pairs(), "{name}");
            assert!(!kept.edges.is_empty() && kept.edges.iter().all(|edge| edge.sign != 0), "{name}");
            if whole.kept().is_some() {
                assert_eq!(graph(&whole), graph(&kept), "{name}: --edges all changed the network");
            }
            let connected = try_run(line, &data, &Request { connect: true, ..Request::of(Edges::Best(60)) }).unwrap();
            let mut components = petgraph::unionfind::UnionFind::new(45);
            assert_eq!(
                (
                    connected.edges.len(),
                    connected.edges.iter().filter(|edge| components.union(edge.source, edge.target)).count()
                ),
                (60, 44),
                "{name}"
            );
            let best = try_run(line, &data, &Request::of(Edges::Best(200))).unwrap();
            assert_eq!(best.edges.len(), 200, "{name}");
            [whole, kept, connected, best].iter().for_each(|network| assert_sound(name, network, &data));
        }
    });
}

#[test]
fn threads_and_row_order_change_nothing() {
    let mut reversed = rows(&base());
    reversed.reverse();
    let reversed = table(&base().genes.into_iter().rev().collect::<Vec<_>>().join(" "), &reversed);
    each_method(|name, line| {
        let run = |threads: usize, table: Table| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            format!(
                "{:?}",
                pool.install(|| try_run(
                    line,
                    &for_method(name, table, false),
                    &Request { bootstrap: Some(3), ..Request::of(Edges::All) }
                )
                .unwrap())
            )
        };
        assert!(run(1, base()) == run(3, reversed.clone()), "{name}");
    });
}

#[test]
fn rescaling_a_gene_changes_nothing() {
    let scaled: Vec<Vec<f64>> = rows(&base())
        .iter()
        .zip(0..)
        .map(|(row, at)| row.iter().map(|value| value * 7f64.powi(at % 9 - 4) + f64::from(at)).collect())
        .collect();
    each_method(|name, line| {
        let [first, second] =
            [base(), table(&base().genes.join(" "), &scaled)].map(|table| own(line, &for_method(name, table, false)));
        assert_eq!(graph(&first), graph(&second), "{name}");
        first
            .edges
            .iter()
            .zip(&second.edges)
            .for_each(|(a, b)| assert!((a.score - b.score).abs() <= 1e-5 * (1.0 + a.score), "{name}: {a:?} {b:?}"));
    });
}

#[test]
fn noise_gives_next_to_no_edges() {
    let shapes: [fn(f64) -> f64; 4] = [|x| x, |x| (1.5 * x).exp(), |x| x.powi(3), |x| (x - 0.8).max(0.0)];
    for (shape, seed) in shapes.into_iter().zip(0..) {
        each_method(|name, line| {
            let network = own(line, &for_method(name, Draw::new(seed).noise(150, 60, shape), false));
            if network.kept().is_some() {
                assert!(
                    network.edges.len() <= if matches!(name, "spca" | "consensus") { 0 } else { 2 },
                    "{name} keeps too many edges among independent genes (distribution {seed} of `shapes`): {}",
                    graph(&network)
                );
                assert!(
                    !network.edges.is_empty() || network.notes.iter().any(|note| note.kind == NoteKind::NoEdges),
                    "{name} does not say why"
                );
            }
        });
    }
}

#[test]
fn genes_with_one_spike_neither_hide_a_module_nor_join_each_other() {
    let mut draw = Draw::new(5);
    let (shared, mut genes) = (draw.normals(60), rows(&draw.noise(100, 60, |x| x)));
    for (at, gene) in genes.iter_mut().enumerate() {
        match at {
            ..10 => gene.iter_mut().zip(&shared).for_each(|(own, shared)| *own += 1.5 * shared),
            60.. => gene[at * at % 23] += 200.0,
            _ => {}
        }
    }
    let [plain, spiky] =
        [60, 100].map(|count| prepared(table(&Table::numbered("G", count).join(" "), &genes[..count])));
    for line in ["spca", "consensus", "correlation", "rn", "pc", "parcora", "bn", "glasso", "symmetric-n", "dcm"] {
        let count = |data: &Expression, among: std::ops::RangeInclusive<usize>| {
            let network = own(line, data);
            let is_among = |gene: usize| among.contains(&network.genes[gene][1..].parse().unwrap());
            network.edges.iter().filter(|edge| is_among(edge.ends().0) && is_among(edge.ends().1)).count()
        };
        let (alone, beside_spikes) = (count(&plain, 1..=10), count(&spiky, 1..=10));
        assert!(alone > 0 && 3 * beside_spikes >= 2 * alone, "{line}: {beside_spikes} of {alone} edges");
        assert_eq!(count(&spiky, 61..=100), 0, "{line}");
    }
}

#[test]
fn a_tight_module_is_found_and_lets_no_noise_in() {
    let mut draw = Draw::new(6);
    let (shared, mut genes) = (draw.normals(50), rows(&draw.noise(200, 50, |x| x)));
    genes[..30].iter_mut().for_each(|gene| gene.iter_mut().zip(&shared).for_each(|(own, shared)| *own += 6.0 * shared));
    let data = prepared(table(&Table::numbered("G", 200).join(" "), &genes));
    for (line, fewest) in [("consensus", 25), ("glasso", 1), ("pc", 0), ("parcora", 0), ("ggm", 0)] {
        let network = own(line, &data);
        let is_member = |gene: usize| network.genes[gene][1..].parse::<usize>().unwrap() <= 30;
        let within = network.edges.iter().filter(|edge| is_member(edge.ends().0) && is_member(edge.ends().1)).count();
        assert!(within >= fewest && network.edges.len() - within <= 2, "{line}: {}", graph(&network));
    }
}

#[test]
fn awkward_data_give_finite_results() {
    let mut copies = rows(&base());
    (copies[1], copies[2], copies[3]) =
        (copies[0].clone(), copies[0].iter().map(|value| -value).collect(), vec![1.5; 63]);
    copies[4] = copies[5].iter().zip(&copies[6]).map(|(a, b)| a + b).collect();
    copies[7] = (0..63).map(|at| f64::from(at == 9) * 1e300).collect();
    let tables = [
        table(&base().genes.join(" "), &copies),
        Draw::new(1).noise(40, 6, |x| x),
        Draw::new(2).noise(2, 30, |x| x),
        Draw::new(3).noise(3, 7, |x| x.round() + 0.5),
    ];
    for (table, with_list) in tables.iter().flat_map(|table| [(table, false), (table, true)]) {
        each_method(|name, line| {
            let data = for_method(name, table.clone(), with_list);
            assert_sound(name, &all(line, &data), &data);
            if name != "dbn" {
                assert_sound(
                    name,
                    &try_run(
                        line,
                        &data,
                        &Request {
                            bootstrap: Some(2),
                            resampling: regweave::Resampling::Replace,
                            ..Request::default()
                        },
                    )
                    .unwrap(),
                    &data,
                );
            }
        });
    }
}

#[test]
fn resamples_support_strong_edges() {
    let steady = simulated("--genes=30 --samples=200").table;
    each_method(|name, line| {
        let data = for_method(
            name,
            if name == "dbn" { simulated("--genes=30 --samples=420 --kind=time-series").table } else { steady.clone() },
            false,
        );
        let network = try_run(line, &data, &Request { bootstrap: Some(10), ..Request::default() }).unwrap();
        let support = network.numbers("support").unwrap();
        assert!(
            support.iter().all(|share| (0.0..=1.0).contains(share))
                && support.iter().take(5).any(|&share| share >= 0.8),
            "{name}: {support:?}"
        );
    });
}

#[test]
fn limits_and_ranges_are_held() {
    let data = prepared(base());
    let refusal =
        |method: &Spca, context: Context| regweave::infer(method, &data, &Request::default(), &context).unwrap_err();
    assert!(
        matches!(refusal(&Spca { orders: 0, ..Spca::default() }, Context::default()), Error::Option(OptionError::WrongValue { name, .. }) if name == "orders")
    );
    assert!(matches!(
        refusal(&Spca::default(), Context { max_memory: 1000, ..Context::default() }),
        Error::Memory { .. }
    ));
    assert!(matches!(
        refusal(&Spca::default(), Context { max_work: Some(1e-9), ..Context::default() }),
        Error::TooLarge(_)
    ));
}

#[test]
fn extreme_levels_and_repeated_members_are_handled() {
    let data = prepared(base());
    assert_eq!(own("pc --alpha=1e-200", &data).edges.len(), 0);
    assert!(matches!(try_run("consensus --members=clr,clr", &data, &Request::default()), Err(Error::Usage(_))));
}

#[test]
fn spca_searches_epsilon_for_the_edges_asked_for() {
    let network = try_run("spca", &prepared(simulated("--genes=200").table), &Request::of(Edges::Best(400))).unwrap();
    assert_close(network.diagnostics["edges_per_order"]["mean"].as_f64().unwrap(), 400.0, 8.0);
}

#[test]
fn the_consensus_stays_within_modules_and_finds_most_edges() {
    let Simulated { table, truth, .. } = simulated("--genes=200 --samples=500 --crosstalk=0 --unconnected=0.3");
    let network = own("consensus", &prepared(table));
    let number = |name: &String| network.genes.iter().position(|gene| gene == name).unwrap();
    let mut modules = petgraph::unionfind::UnionFind::new(200);
    truth.edges.iter().for_each(|(from, to)| _ = modules.union(number(from), number(to)));
    assert!(
        10 * network.edges.iter().filter(|edge| !modules.equiv(edge.ends().0, edge.ends().1)).count()
            <= network.edges.len()
    );
    assert!(regweave::evaluate::evaluate(&network, &truth, &Default::default()).unwrap().directed.cut.tpr > 0.8);
}

#[test]
fn the_consensus_finds_a_screen_and_combines_any_methods() {
    let screen = simulated("--genes=60 --samples=61 --kind=knockout");
    let precision = |line: &str| {
        regweave::evaluate::evaluate(
            &all(line, &prepared(Table { sheet: None, ..screen.table.clone() })),
            &screen.truth,
            &Default::default(),
        )
        .unwrap()
        .directed
        .average_precision
    };
    assert!(precision("consensus") > 1.2 * precision("consensus --no-screen"));
    assert!(own("consensus", &prepared(simulated("--genes=60 --samples=61").table)).column("knockout").is_none());
    assert!(
        own("consensus --members=clr,spca:orders=10", &prepared(base())).numbers("spca:orders=10").unwrap()[0] > 0.0
    );
}

/// `table` with its columns in a seeded random order.
fn with_columns_shuffled(table: &Table) -> Table {
    let mut order: Vec<usize> = (0..table.samples.len()).collect();
    order.shuffle(&mut Draw::new(7).0);
    let pick = |cells: &[String]| order.iter().map(|&sample| cells[sample].clone()).collect();
    let values = rows(table).iter().flat_map(|row| order.iter().map(|&sample| row[sample])).collect();
    Table { samples: pick(&table.samples), values: Values::Dense(values), ..table.clone() }
}

#[test]
fn column_order_changes_nothing() {
    let series = base();
    let mut flawed = rows(&simulated("--genes=110 --samples=50").table);
    for (gene, row) in flawed.iter_mut().enumerate() {
        row[1] = row[0];
        row[2 + gene % 48] = f64::NAN;
    }
    let flawed = table(&Table::numbered("G", 110).join(" "), &flawed);
    let counts = simulated("--genes=40 --samples=150 --kind=counts").table;
    each_method(|name, line| {
        let tables = if name == "dbn" { vec![&series] } else { vec![&series, &flawed, &counts] };
        for table in tables {
            let run = |table: Table| {
                let data = with_regulators(table, "G1 G2 G3 G4 G5 G6 G7 G8");
                let request = Request { bootstrap: Some(2), ..Request::of(Edges::All) };
                format!("{:?}", try_run(line, &data, &request).unwrap())
            };
            assert!(run(table.clone()) == run(with_columns_shuffled(table)), "{name}");
        }
    });
}

#[test]
fn draws_follow_from_the_prepared_values_alone() {
    let edges =
        |table: Table, options: &str| own("consensus", &prepared_with(table, &Default::default(), options)).edges;
    let plain = simulated("--genes=40 --samples=60").table;
    let expected = edges(plain.clone(), "");

    let renamed = Table { samples: Table::numbered("x", 60), ..with_columns_shuffled(&plain) };
    assert_eq!(edges(renamed, ""), expected);

    // This gene comes first by name, and is set aside.
    let mut with_another = rows(&plain);
    with_another.push(Draw::new(8).normals(60).iter().map(|z| z * 1e-3).collect());
    let with_another = table(&format!("{} A", plain.genes.join(" ")), &with_another);
    assert_eq!(edges(with_another, "--top-genes=40"), expected);

    let negated = changed(&rows(&plain), |gene, _, value| if gene == 0 { 16.0 - value } else { value });
    let order = |table: Table| prepared(table).layout().samples.clone();
    assert_eq!(order(table(&plain.genes.join(" "), &negated)), order(plain));
}

#[test]
fn every_method_refuses_what_its_estimator_does_not_read() {
    for (option, estimator) in [("bins", "binned"), ("spline_order", "bspline"), ("neighbours", "knn")] {
        for entry in REGISTRY.iter() {
            let method = entry.with_defaults();
            if !method.has_option("bins") || !method.has_option(option) {
                continue;
            }
            let is_idle_with = |estimator: &str| {
                let built = entry.with_settings(&settings(&format!("--estimator={estimator} --{option}=4")));
                matches!(built, Err(Error::Option(OptionError::NoEffect { .. })))
            };
            assert!(is_idle_with("gaussian") && !is_idle_with(estimator), "{} {option}", entry.name);
        }
    }
}

/// A method from outside that gives these edges, whatever the data.
#[derive(Options)]
struct Fixed {
    #[option(skip)]
    edges: Vec<Edge>,
}

impl Method for Fixed {
    fn run(&self, _: &Task) -> regweave::Result<Network> {
        Ok(Network::of(self.edges.clone()))
    }

    fn is_linear(&self) -> bool {
        true
    }
}

#[test]
fn unsound_edges_of_a_method_from_outside_are_refused() {
    let data = with_regulators(base(), "G1 G2");
    let run = |edges: Vec<Edge>| regweave::infer(&Fixed { edges }, &data, &Request::default(), &Context::default());
    let sound = Edge::between(5, 0, 1.0);
    assert_eq!(run(vec![sound]).unwrap().edges[0].ends(), (0, 5));
    let unsound =
        [Edge::arrow(0, 1, f64::NAN), Edge::arrow(1, 1, 0.5), Edge::arrow(0, 45, 0.5), Edge::arrow(5, 0, 0.5)];
    for edge in unsound.into_iter().chain([Edge::between(0, 5, 1.0)]) {
        assert!(matches!(run(vec![sound, edge]), Err(Error::Input(_))), "{edge:?}");
    }
}

#[test]
fn genes_are_found_by_name_in_the_order_of_the_file_too() {
    let data = prepared(base()).in_file_order();
    assert!(data.genes().iter().enumerate().all(|(gene, name)| data.number(name) == Some(gene)));
}
