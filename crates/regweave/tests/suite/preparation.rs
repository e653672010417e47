use rand::RngExt;
use regweave::data::{Sparse, Storage, Table, Values};
use regweave::prepare::{Annotations, Prepared, prepare_in_one_form};

use crate::common::*;
use regweave::simulate::Simulation;

fn repeated() -> Table {
    table("A B A", &[vec![1.0, 2.0, 3.0, f64::NAN], vec![1.0, 0.0, 1.0, 0.5], vec![3.0, 8.0, 1.0, 4.0]])
}

#[test]
fn repeated_names() {
    assert!(attempt(repeated(), &Default::default(), "").err().unwrap().contains("repeated: A."));
    for (policy, expected) in
        [("sum", [4.0, 10.0, 4.0, 4.0]), ("mean", [2.0, 5.0, 2.0, 4.0]), ("most-variable", [3.0, 8.0, 1.0, 4.0])]
    {
        assert_eq!(
            in_table_order(&prepared_with(repeated(), &Default::default(), &format!("--duplicates={policy}")), 0),
            expected
        );
    }
    assert_eq!(prepared_with(repeated(), &Default::default(), "--duplicates=suffix").genes(), ["A_1", "A_2", "B"]);
    let data = with_regulators(Table { ids: Some(words("p q r")), ..repeated() }, "A");
    assert_eq!((data.genes(), data.n_regulators()), (&words("A_p A_r B")[..], 2));
}

#[test]
fn a_list_that_matches_nothing_is_diagnosed() {
    for (list, advice) in
        [("g1", "letter case"), ("S2", "--genes-in"), ("ENSG00000141510", "Ensembl"), ("TP53", "same kind of name")]
    {
        let annotations = Annotations { regulators: Some(words(list)), ..Default::default() };
        assert!(attempt(Draw::new(1).noise(3, 5, |x| x), &annotations, "").err().unwrap().contains(advice));
    }
}

#[test]
fn genes_are_set_aside_with_a_reason() {
    let gap = f64::NAN;
    let table = table(
        "A B C D E",
        &[
            vec![2.5; 4],
            vec![1.0, gap, gap, gap],
            vec![1.0, 2.0, gap, 4.0],
            vec![0.0, 0.0, 0.0, 1.0],
            vec![1.0, 9.0, 2.0, 5.0],
        ],
    );
    let Prepared { expression, set_aside, .. } =
        attempt(table.clone(), &Default::default(), "--min-detection=0.5").unwrap();
    let reasons: Vec<String> =
        set_aside.iter().map(|group| format!("{}: {}", group.genes.join(" "), group.reason)).collect();
    assert_eq!(reasons, ["A: constant", "B: more than 50% missing", "D: seldom detected"]);
    assert!([1.0, 2.0, 4.0].contains(&in_table_order(&expression, 0)[2]));
    assert_eq!(prepared_with(table.clone(), &Default::default(), "--missing=drop --top-genes=1").genes(), ["E"]);
    assert!(
        attempt(table, &Default::default(), "--missing=error")
            .err()
            .unwrap()
            .contains("gene B has no value in sample S2")
    );
}

#[test]
fn transforms() {
    let table = table("A B", &[vec![0.0, 3.0, 3.0, 7.0], vec![4.0, 1.0, 7.0, 1.0]]);
    let first = |options: &str| in_table_order(&prepared_with(table.clone(), &Default::default(), options), 0);
    assert_eq!(first("--transform=log"), [0.0, 2.0, 2.0, 3.0]);
    assert_eq!(first("--transform=rank"), [1.0, 2.5, 2.5, 4.0]);
    assert_eq!(first("--transform=library"), [0.0, 7500.0, 3000.0, 8750.0]);
    assert_close(first("--transform=normal-scores")[3], 0.841621, 1e-6);
    assert!(
        attempt(table, &Default::default(), "--transform=log --pseudocount=0").err().unwrap().contains("no logarithm")
    );
}

fn poisson(genes: usize, cells: usize, level: f64) -> Table {
    let mut draw = Draw::new(3);
    let (rates, depths) = (draw.normals(genes), draw.normals(cells));
    let means = rates.iter().flat_map(|rate| depths.iter().map(move |depth| level * (1.5 * rate + 0.7 * depth).exp()));
    let values = means.map(|mean| draw.0.sample(rand_distr::Poisson::new(mean).unwrap())).collect();
    Table::new(Table::numbered("G", genes), Table::numbered("S", cells), Values::Dense(values)).unwrap()
}

#[test]
fn depth_makes_no_network() {
    for (genes, cells, level) in [(300, 500, 0.1), (40, 3000, 2.0), (500, 40, 100.0)] {
        assert!(
            own("spca", &prepared_with(poisson(genes, cells, level), &Default::default(), "--transform=none"))
                .edges
                .len()
                > genes / 2
        );
        assert_eq!(graph(&own("spca", &prepared(poisson(genes, cells, level)))), "");
        assert_eq!(graph(&own("consensus", &prepared(poisson(genes, cells, level)))), "");
        let for_ranks =
            prepared_with(poisson(genes, cells, level), &Annotations { for_ranks: true, ..Default::default() }, "");
        assert_eq!(graph(&own("rn", &for_ranks)), "");
    }
}

#[test]
fn nor_does_it_in_estimated_or_logged_counts() {
    let changed = |table: Table, change: &dyn Fn(usize, f64) -> f64| Table {
        values: Values::Dense(
            rows(&table).concat().into_iter().enumerate().map(|(at, value)| change(at, value)).collect(),
        ),
        ..table
    };
    let estimated = changed(poisson(300, 60, 10.0), &|at, count| if at % 3 == 0 { count * 0.93 } else { count });
    assert!(attempt(estimated, &Default::default(), "").unwrap().notes.summary().contains("raw counts"));

    let counts = poisson(400, 1000, 0.2);
    let totals =
        rows(&counts).into_iter().reduce(|sums, row| sums.iter().zip(row).map(|(a, b)| a + b).collect()).unwrap();
    let logged = changed(counts, &|at, count| (1e4 * count / totals[at % 1000]).ln_1p());
    assert!(own("spca", &prepared_with(logged.clone(), &Default::default(), "--transform=none")).edges.len() > 100);
    assert!(attempt(logged.clone(), &Default::default(), "").unwrap().levels.gene(0) == rows(&logged)[0]);
    assert_eq!(graph(&own("spca", &prepared(logged))), "");
}

#[test]
fn one_dominant_gene_does_not_set_depth() {
    let mut draw = Draw::new(2);
    let mean = |(at, noise): (usize, f64)| if at < 100 { 30_000.0 } else { 100.0 } * (0.4 * noise).exp();
    let values = draw.normals(6000).into_iter().enumerate().map(mean).map(f64::round).collect();
    assert_eq!(
        graph(&own("spca", &prepared(Table { values: Values::Dense(values), ..draw.noise(60, 100, |x| x) }))),
        ""
    );
}

#[test]
fn codes_are_not_counts_and_depth_comes_before_filters() {
    let codes = Draw::new(1).noise(50, 30, |x| (x + 1.0).round().clamp(0.0, 2.0));
    assert_eq!(in_table_order(&prepared(codes.clone()), 0), rows(&codes)[0]);
    let some =
        prepared_with(poisson(60, 50, 5.0), &Annotations { genes: Some(words("G1 G2")), ..Default::default() }, "");
    assert_eq!(in_table_order(&some, 0), in_table_order(&prepared(poisson(60, 50, 5.0)), 0));
}

fn as_sparse(dense: &Table) -> Table {
    let (values, width) = (rows(dense).concat(), dense.samples.len());
    let entries = values.iter().zip(0u32..).filter(|(value, _)| **value != 0.0);
    let entries = entries.map(|(&value, at)| (at / width as u32, at % width as u32, value));
    Table { values: Values::Sparse(Sparse::from_entries(entries, dense.genes.len(), width)), ..dense.clone() }
}

#[test]
fn sparse_input_gives_what_dense_input_gives() {
    let dense = poisson(50, 200, 0.3);
    let sparse = as_sparse(&dense);
    assert_eq!(all("correlation", &prepared(sparse)).edges, all("correlation", &prepared(dense)).edges);
}

#[test]
fn gaps_and_levels_that_batches_share_make_no_network() {
    let (mut draw, batch) = (Draw::new(4), |sample: usize| sample / 10);
    let noise = draw.noise(300, 80, |x| x);
    let changed = |change: &dyn Fn(f64, f64) -> f64, draws: &[f64]| {
        let values = rows(&noise)
            .concat()
            .into_iter()
            .enumerate()
            .map(|(at, value)| change(value, draws[at / 80 * 8 + batch(at % 80)]));
        Table { values: Values::Dense(values.collect()), ..noise.clone() }
    };
    let gappy = changed(&|value, chance| if chance < 0.3 { f64::NAN } else { value }, &draw.uniforms(2400));
    assert_eq!(graph(&own("spca", &prepared(gappy))), "");

    let shifted = changed(&|value, level| value + 2.0 * level, &draw.normals(2400));
    assert!(own("spca", &prepared_with(shifted.clone(), &Default::default(), "--transform=none")).edges.len() > 100);
    let annotations = Annotations {
        sheet: sheet(&noise.samples, &[("batch", &|sample| batch(sample).to_string())]),
        ..Default::default()
    };
    let corrected = prepared_with(shifted, &annotations, "--covariates=batch");
    assert_eq!((corrected.effective_samples(), graph(&own("spca", &corrected)).as_str()), (73, ""));
}

#[test]
fn cross_validation_finds_the_rank() {
    let mut draw = Draw::new(8);
    let factors = [(); 3].map(|()| draw.normals(60));
    let gene = |_| {
        let (loadings, noise, gaps) = (draw.normals(3), draw.normals(60), draw.uniforms(60));
        (0..60)
            .map(|at| {
                if gaps[at] < 0.1 {
                    f64::NAN
                } else {
                    0.5 * noise[at] + dot(&loadings, &factors.each_ref().map(|factor| factor[at]))
                }
            })
            .collect()
    };
    let table = table(&Table::numbered("G", 100).join(" "), &(0..100).map(gene).collect::<Vec<_>>());
    let notes = attempt(table, &Default::default(), "--missing=pca").unwrap().notes.summary();
    assert!(notes.contains("uses 3 components") || notes.contains("uses 4 components"), "{notes}");
}

#[test]
fn gaps_beside_a_covariate_create_no_edges() {
    let mut genes = rows(&Draw::new(8).noise(40, 60, |x| x));
    for (at, value) in genes.iter_mut().flat_map(|gene| gene.iter_mut().enumerate()) {
        *value = if at < 4 { f64::NAN } else { *value + 10.0 * (at % 2) as f64 };
    }
    let mut gapped = table(&Table::numbered("G", 40).join(" "), &genes);
    gapped.sheet = sheet(&gapped.samples, &[("batch", &|at| (at % 2).to_string())]);
    assert_eq!(graph(&own("spca", &prepared_with(gapped, &Default::default(), "--covariates=batch"))), "");
}

#[test]
fn rounded_logarithms_are_not_counts() {
    let cycles = Draw::new(9).noise(30, 20, |x| (25.0 + 2.0 * x).round());
    let data = prepared(cycles.clone());
    assert_eq!(in_table_order(&data, data.number("G1").unwrap()), rows(&cycles)[0]);
}

#[test]
fn where_chooses_samples_before_anything_is_judged() {
    let whole = poisson(60, 90, 0.5);
    let columns: [Column; 2] =
        [("Tissue", &|at| ["liver", "lung", "skin"][at % 3].into()), ("dose", &|at| format!("{}.0", at % 2))];
    let annotations = Annotations { sheet: sheet(&whole.samples, &columns), ..Default::default() };
    let wanted: Vec<usize> = (0..90).filter(|at| at % 3 != 1 && at % 2 == 1).collect();
    let part = Table {
        samples: wanted.iter().map(|&at| whole.samples[at].clone()).collect(),
        values: Values::Dense(rows(&whole).iter().flat_map(|row| wanted.iter().map(|&at| row[at])).collect()),
        ..whole.clone()
    };
    for table in [as_sparse(&whole), whole.clone()] {
        let chosen = prepared_with(table, &annotations, "--where=tissue=liver --where=dose=1 --where=tissue=skin");
        assert_eq!(chosen.layout().samples, prepared(part.clone()).layout().samples);
        assert_eq!(all("correlation", &chosen).edges, all("correlation", &prepared(part.clone())).edges);
    }
    let refusal = |annotations, options| attempt(whole.clone(), annotations, options).err().unwrap();
    assert!(refusal(&annotations, "--where=tissue=Liver").contains("which holds liver, lung, skin"));
    assert!(refusal(&annotations, "--where=organ=liver").contains("no column `organ`"));
    assert!(refusal(&Default::default(), "--where=tissue=liver").contains("--samples"));
}

#[test]
fn excluded_genes_are_set_aside_by_name_or_beginning() {
    let table = Table { genes: words("RPL3 RPL4 MT-CO1 MTOR TP53"), ..Draw::new(1).noise(5, 8, |x| x) };
    let excluding = |list| Annotations { excluded: Some(words(list)), ..Default::default() };
    assert_eq!(prepared_with(table.clone(), &excluding("RPL* MT-* TP5"), "").genes(), ["MTOR", "TP53"]);
    assert!(attempt(table, &excluding("tp53"), "").unwrap().notes.summary().contains("differ in letter case"));
}

#[test]
fn each_method_gets_its_form_of_counts_whichever_was_prepared() {
    let simulation = with_options::<Simulation>("--genes=120 --samples=200 --kind=counts");
    let counts = simulation.run(&Default::default()).unwrap().table;
    let form = |for_ranks: bool| Annotations { for_ranks, ..Default::default() };
    let only = |for_ranks: bool| {
        let prepared = prepare_in_one_form(counts.clone(), &form(for_ranks), &Default::default(), &Default::default());
        prepared.unwrap().expression
    };
    for (method, for_ranks) in [("aracne", true), ("spca", false)] {
        let expected = own(method, &only(for_ranks)).edges;
        assert_eq!(own(method, &prepared_with(counts.clone(), &form(!for_ranks), "")).edges, expected, "{method}");
        assert_ne!(own(method, &only(!for_ranks)).edges, expected, "{method}");
    }
}

#[test]
fn large_sparse_input_stays_sparse_and_gives_the_network_of_its_dense_twin() {
    // Just over 20 million values. Genes 2k and 2k + 1 of the first 20 share a programme.
    let (n_genes, n_cells) = (420, 50_000);
    let mut draw = Draw::new(11);
    let depths: Vec<f64> = draw.normals(n_cells).iter().map(|z| 0.04 * (0.4 * z).exp()).collect();
    let programmes: Vec<Vec<f64>> = (0..PAIRS).map(|_| draw.normals(n_cells)).collect();
    let mut entries = Vec::new();
    for gene in 0..n_genes {
        for (cell, uniform) in draw.uniforms(n_cells).into_iter().enumerate() {
            let level = depths[cell] * programmes.get(gene / 2).map_or(1.0, |programme| programme[cell].exp());
            if uniform < level {
                entries.push((gene as u32, cell as u32, 1.0 + draw.poisson(level)));
            }
        }
    }
    let sparse = Values::Sparse(Sparse::from_entries(entries.iter().copied(), n_genes, n_cells));
    let dense = Values::Dense(sparse.clone().into_dense());
    let [lazy, held] = [sparse, dense].map(|values| {
        let genes = (0..n_genes).map(|gene| format!("{gene:04}")).collect();
        prepared(Table::new(genes, Table::numbered("S", n_cells), values).unwrap())
    });
    assert_eq!((lazy.storage(), held.storage()), (Storage::Sparse, Storage::Dense));
    assert_eq!(lazy.gene(7), held.gene(7));
    let network = own("spca", &lazy);
    assert_eq!(kept_pairs(&network), (0..PAIRS).map(|pair| (2 * pair, 2 * pair + 1)).collect());
    assert_eq!(network.edges, own("spca", &held).edges);
}
