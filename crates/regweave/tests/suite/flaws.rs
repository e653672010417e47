//! Tables with the flaws of real experiments give their true network.

use regweave::data::{SampleSheet, Table};
use regweave::prepare::{Annotations, Check, ValueKind};
use regweave::simulate::Simulation;
use regweave::{Context, Edges, Request};

use crate::common::*;

const GENES: usize = 150;

fn is_planted(&(a, b): &(usize, usize)) -> bool {
    b < 2 * PAIRS && a / 2 == b / 2
}

/// Requires that the defaults find nearly all planted pairs and few others, where the plain values give many others.
#[track_caller]
fn mended(rows: &[Vec<f64>], sheet: Option<SampleSheet>) -> Check {
    let plain =
        kept_pairs(&own("correlation", &prepared_with(numbered(rows), &Default::default(), "--transform=none")));
    assert!(plain.iter().filter(|pair| !is_planted(pair)).count() > 10, "the flaw does no harm");
    let mut check = None;
    for (method, for_ranks) in [("aracne", true), ("spca", false), ("consensus", false)] {
        let annotations = Annotations { sheet: sheet.clone(), for_ranks, ..Default::default() };
        let prepared = attempt(numbered(rows), &annotations, "").unwrap();
        let pairs = kept_pairs(&own(method, &prepared.expression));
        let planted = pairs.iter().filter(|pair| is_planted(pair)).count();
        assert!(planted >= 8 && pairs.len() - planted <= 3, "{method}: {pairs:?}");
        assert_eq!(prepared.levels.n_samples(), rows[0].len());
        check = Some(prepared.check);
    }
    check.unwrap()
}

fn sheet_of(n_samples: usize, columns: &[Column]) -> Option<SampleSheet> {
    sheet(&Table::numbered("S", n_samples), columns)
}

fn cells(draw: &mut Draw, n_cells: usize) -> Vec<Vec<f64>> {
    let (effects, depths, rates) = (draw.paired(GENES, n_cells), draw.normals(n_cells), draw.normals(GENES));
    changed(&effects, |gene, cell, effect| {
        let rate = if gene < 2 * PAIRS { 0.7 } else { rates[gene] - 1.0 };
        draw.poisson((rate + 0.7 * effect + 0.6 * depths[cell]).exp())
    })
}

#[test]
fn noisy_samples_are_weighted_down_and_named() {
    let rows = changed(&Draw::new(1).paired(GENES, 60), |_, sample, value| value * if sample < 3 { 5.0 } else { 1.0 });
    let mut named: Vec<String> = mended(&rows, None).weighted_down.into_iter().map(|(name, _)| name).collect();
    named.sort();
    assert_eq!(named, ["S1", "S2", "S3"]);
}

#[test]
fn scales_are_evened_out_on_either_scale() {
    let mut draw = Draw::new(2);
    let (effects, offsets) = (draw.paired(GENES, 60), draw.normals(60));
    let logged = changed(&effects, |gene, sample, effect| 8.0 + (gene % 5) as f64 + 0.5 * (effect + offsets[sample]));
    let check = mended(&logged, None);
    let (least, most) = (offsets.iter().copied().fold(0.0, f64::min), offsets.iter().copied().fold(0.0, f64::max));
    assert_close(check.scales.unwrap()[1] - check.scales.unwrap()[0], 0.5 * (most - least), 0.2);
    assert_eq!(mended(&changed(&logged, |_, _, value| value.exp2()), None).values, Some(ValueKind::Intensities));
}

#[test]
fn zeros_far_below_all_values_are_gaps_unless_overruled() {
    let mut draw = Draw::new(3);
    let (effects, chances) = (draw.paired(GENES, 120), draw.uniforms(GENES * 12));
    let is_missed = |gene: usize, sample: usize| gene >= 2 * PAIRS && chances[gene * 12 + sample / 10] < 0.15;
    let rows = changed(&effects, |gene, sample, effect| if is_missed(gene, sample) { 0.0 } else { 20.0 + effect });
    assert_eq!(mended(&rows, None).missing_value, Some(0.0));
    let marked = |rows, options| attempt(numbered(rows), &Default::default(), options).unwrap().check.missing_value;
    assert_eq!(marked(&rows, "--missing-value=none"), None);
    let coded = changed(&rows, |_, _, value| if value == 0.0 { -99.0 } else { value });
    let filled = attempt(numbered(&coded), &Default::default(), "--missing-value=-99").unwrap().levels;
    assert!((0..filled.n_genes()).all(|gene| filled.gene(gene).iter().all(|&value| value > 10.0)));
}

#[test]
fn cells_lose_their_depth_raw_or_scaled_and_keep_their_zeros() {
    let counts = cells(&mut Draw::new(4), 1500);
    let check = mended(&counts, None);
    assert!(check.cells && check.depth_trend && check.values == Some(ValueKind::Counts));
    let levels = attempt(numbered(&counts), &Default::default(), "").unwrap().levels;
    for (gene, name) in levels.genes().iter().enumerate() {
        let own = &counts[name.parse::<usize>().unwrap()];
        assert!(levels.gene(gene).iter().zip(own).all(|(&level, &count)| (level == 0.0) == (count == 0.0)));
    }

    let totals: Vec<f64> = (0..1500).map(|cell| counts.iter().map(|row| row[cell]).sum()).collect();
    let scaled = changed(&counts, |gene, cell, count| (1e4 * count / totals[cell]).ln_1p() - 0.1 * gene as f64);
    assert_eq!(mended(&scaled, None).values, Some(ValueKind::Cells));
}

#[test]
fn repeats_count_once_whether_declared_or_not() {
    let mut draw = Draw::new(5);
    let (subjects, noise) = (draw.paired(GENES, 40), draw.paired(GENES, 120));
    let rows = changed(&noise, |gene, sample, noise| subjects[gene][sample / 3] + 0.3 * noise);
    let guessed = mended(&rows, None).units.unwrap();
    assert_eq!((guessed.count, &guessed.near_copies[0]), (40, &words("S1 S2 S3")));
    assert_close(guessed.likeness, 1.0 / 1.09, 0.02);
    for column in ["Subject", "time"] {
        let declared = mended(&rows, sheet_of(120, &[(column, &|sample| (sample / 3).to_string())]));
        assert!(declared.units.is_some_and(|units| units.count == 40 && units.near_copies.is_empty()));
        assert!((40..50).contains(&declared.effective_samples) && declared.memory.is_none());
    }
    // Columns that say less than the values do must not hide the repeats.
    let (subject, time) = (|at: usize| (at / 3).to_string(), |at: usize| (at / 60).to_string());
    let (one_for_all, blank) = (|_: usize| "mouse".to_owned(), |_: usize| String::new());
    let sheets: [&[Column]; 3] =
        [&[("subject", &subject), ("time", &time)], &[("time", &time)], &[("subject", &one_for_all), ("time", &blank)]];
    for columns in sheets {
        assert_eq!(mended(&rows, sheet_of(120, columns)).units.unwrap().count, 40);
    }
    assert!(attempt(numbered(&rows), &Default::default(), "--without=units").unwrap().check.units.is_none());
}

#[test]
fn a_series_memory_makes_no_edges() {
    let mut rows = Draw::new(6).paired(GENES, 160);
    for row in &mut rows {
        (0..160).filter(|at| at % 20 > 0).for_each(|at| row[at] = 0.8 * row[at - 1] + 0.6 * row[at]);
    }
    for column in ["series", "subject"] {
        let columns: [Column; 2] = [(column, &|at| (at / 20).to_string()), ("time", &|at| (at % 20).to_string())];
        assert_close(mended(&rows, sheet_of(160, &columns)).memory.unwrap(), 0.8, 0.06);
    }
}

#[test]
fn no_edge_rests_on_a_handful_of_samples() {
    let is_spike = |gene: usize, sample: usize| gene >= 110 && sample / 2 == gene % 4;
    let rows = changed(&Draw::new(7).paired(GENES, 80), |gene, sample, value| match gene {
        100..110 => f64::from(sample == 20),
        _ => value + 15.0 * f64::from(is_spike(gene, sample)),
    });
    mended(&rows, None);
    let data = prepared(numbered(&rows));
    assert_eq!(data.n_genes(), GENES - 10);
    let best = try_run("correlation", &data, &Request::of(Edges::Best(PAIRS))).unwrap();
    assert!(kept_pairs(&best).iter().all(is_planted) && best.notes.summary().starts_with("40 genes have"));
    assert!(own("spca --epsilon=0.3", &data).edges.len() > 50, "the published algorithm takes the values as they are");
}

#[test]
fn a_module_is_not_taken_for_depth() {
    for (level, n_samples) in [(5.0, 100), (-0.5, 1500)] {
        let mut draw = Draw::new(8);
        let (module, depths) = (draw.normals(n_samples), draw.normals(n_samples));
        let noise = rows(&draw.noise(300, n_samples, |x| 0.25 * x));
        let counts = changed(&noise, |gene, sample, noise| {
            draw.poisson((level + noise + 0.5 * depths[sample] + f64::from(gene < 60) * module[sample]).exp())
        });
        let pairs = kept_pairs(&own("correlation", &prepared(numbered(&counts))));
        let within = pairs.iter().filter(|pair| pair.1 < 60).count();
        assert!(within == 60 * 59 / 2 && pairs.len() - within < 40, "{within} of {}", pairs.len());
    }
}

#[test]
fn hidden_groups_are_reported_and_can_be_removed() {
    let mut draw = Draw::new(9);
    let (effects, shifts) = (draw.paired(GENES, 80), draw.normals(GENES));
    let rows = changed(&effects, |gene, sample, effect| effect + 1.5 * shifts[gene] * f64::from(sample < 30));
    let plain = attempt(numbered(&rows), &Default::default(), "").unwrap();
    assert_eq!(plain.check.structure.unwrap().group, Table::numbered("S", 30));
    assert!(plain.notes.summary().contains("--remove-components"));
    assert!(own("correlation", &plain.expression).edges.len() > 500);

    let removed = attempt(numbered(&rows), &Default::default(), "--remove-components=1").unwrap();
    let pairs = kept_pairs(&own("correlation", &removed.expression));
    assert!(pairs.iter().filter(|pair| is_planted(pair)).count() == PAIRS && pairs.len() <= PAIRS + 2);
    assert!(removed.check.structure.is_none() && removed.check.effective_samples == 79);
    assert!(
        attempt(numbered(&rows), &Default::default(), "--remove-components=79").err().unwrap().contains("at most 78")
    );
}

#[test]
fn removing_components_from_few_genes_makes_no_edges() {
    let mut draw = Draw::new(12);
    let (factor, loadings) = (draw.normals(2000), draw.normals(40));
    let rows =
        changed(&rows(&draw.noise(40, 2000, |x| x)), |gene, at, own| own + 0.6 * loadings[gene].signum() * factor[at]);
    for options in ["--remove-components=1", "--remove-components=5"] {
        assert_eq!(graph(&own("spca", &prepared_with(numbered(&rows), &Default::default(), options))), "");
    }
}

#[test]
fn covariates_that_leave_little_make_no_edges() {
    for seed in 0..6 {
        let table = Draw::new(seed).noise(400, 60, |x| x);
        let sheet = sheet_of(60, &[("group", &|sample| format!("g{}", sample % 48))]);
        let data = prepared_with(table, &Annotations { sheet, ..Default::default() }, "--covariates=group");
        ["spca", "rn", "consensus"][..if seed == 0 { 3 } else { 2 }]
            .iter()
            .for_each(|method| assert_eq!(graph(&own(method, &data)), "", "{method}"));
    }
}

#[test]
fn heavy_tails_are_no_screen_and_no_effects() {
    for seed in 0..40 {
        let shape: fn(f64) -> f64 = if seed % 2 == 0 { |x| (1.3 * x).sinh() } else { |x| -x.exp() };
        assert!(!attempt(Draw::new(seed).noise(80, 80, shape), &Default::default(), "").unwrap().check.screen);
    }
    for seed in 0..6 {
        let shape: fn(f64) -> f64 = if seed % 2 == 0 { f64::sinh } else { |x| if x.abs() > 2.7 { 3.0 * x } else { x } };
        let noise = rows(&Draw::new(seed).noise(80, 80, shape));
        let table = numbered(&changed(&noise, |gene, sample, value| if gene == sample { -15.0 } else { value }));
        let sheet = sheet_of(80, &[("perturbed", &|sample| format!("{sample:04}"))]);
        assert_eq!(
            graph(&own("consensus", &prepared_with(table, &Annotations { sheet, ..Default::default() }, ""))),
            ""
        );
    }
}

#[test]
fn a_declared_screen_is_tested_and_a_guessed_one_only_ranked() {
    let options = with_options::<Simulation>("--genes=60 --samples=183 --kind=knockout --noise=0.05");
    let screen = options.run(&Context::default()).unwrap();
    let declared = own("consensus", &prepared(screen.table.clone()));
    assert!(
        regweave::evaluate::evaluate(&declared, &screen.truth, &Default::default()).unwrap().directed.cut.tpr > 0.5
    );

    let once: Vec<Vec<f64>> = rows(&screen.table).iter().map(|row| row[..61].to_vec()).collect();
    let guessed = prepared(numbered(&once));
    let q_values = |line| {
        let network = all(line, &guessed);
        let mut by_edge: Vec<_> =
            network.edges.iter().map(|edge| edge.ends()).zip(network.numbers("q").unwrap().to_vec()).collect();
        by_edge.sort_by_key(|(ends, _)| *ends);
        by_edge
    };
    assert!(guessed.layout().design.is_guessed && q_values("consensus") == q_values("consensus --no-screen"));
}

#[test]
fn the_consensus_ranks_a_module_first_and_its_q_follows_the_pair() {
    let mut draw = Draw::new(10);
    let shared = draw.normals(100);
    let noise = rows(&draw.noise(300, 100, |x| x));
    let data = prepared(numbered(&changed(&noise, |gene, at, own| own + 3.5 * f64::from(gene < 60) * shared[at])));
    let (whole, kept) = (all("consensus", &data), own("consensus", &data));
    assert!(whole.edges[..20].iter().all(|edge| edge.pair().1 < 60));
    let q: std::collections::HashMap<(usize, usize), f64> =
        whole.edges.iter().map(|edge| edge.ends()).zip(whole.numbers("q").unwrap().iter().copied()).collect();
    assert!(q.iter().all(|(&(a, b), &own)| own == q[&(b, a)] && (a.max(b) >= 60 || own < 1e-6)));
    assert!(kept.edges.iter().zip(kept.numbers("q").unwrap()).all(|(edge, own)| *own == q[&edge.ends()]));
    assert!(kept.notes.summary().contains("the network ends at 2 edges"), "{:?}", kept.notes);
}

#[test]
fn ribosomal_genes_at_the_top_are_pointed_out() {
    let mut draw = Draw::new(11);
    let shared = draw.normals(60);
    let noise = rows(&draw.noise(30, 60, |x| x));
    let rows = changed(&noise, |gene, at, own| own + 2.0 * f64::from(gene < 10) * shared[at]);
    for (prefix, is_said) in [("Rpl", true), ("Tuba", false)] {
        let network = own("correlation", &prepared(table(&Table::numbered(prefix, 30).join(" "), &rows)));
        assert_eq!(network.notes.summary().contains("--exclude-genes"), is_said);
    }
}
