//! The guards against flaws leave sound tables alone.

use regweave::data::Expression;
use regweave::prepare::{Annotations, Prepared, ValueKind};

use crate::common::*;

fn by_default(rows: &[Vec<f64>]) -> Prepared {
    attempt(numbered(rows), &Default::default(), "").unwrap()
}

fn values_of(data: &Expression) -> Vec<Vec<f64>> {
    (0..data.n_genes()).map(|gene| in_table_order(data, gene)).collect()
}

fn zeros(rows: &[Vec<f64>]) -> Vec<bool> {
    rows.concat().iter().map(|&value| value == 0.0).collect()
}

#[test]
fn a_clean_table_is_not_changed() {
    for (seed, (genes, samples)) in (0..24).zip([(60, 12), (100, 60), (400, 30), (80, 300)].into_iter().cycle()) {
        let mut draw = Draw::new(seed);
        let (effects, levels, module) = (draw.paired(genes, samples), draw.normals(genes), draw.normals(samples));
        let rows = changed(&effects, |gene, sample, effect| {
            8.0 + 2.0 * levels[gene]
                + (0.3 + 0.1 * (gene % 7) as f64) * (effect + f64::from(gene % 6 == 0) * module[sample])
        });
        let Prepared { expression, levels, check, .. } = by_default(&rows);
        assert!(values_of(&expression) == rows && values_of(&levels) == rows, "seed {seed}: {check:?}");
        assert!(check.units.is_none() && !check.screen && check.effective_samples == samples, "seed {seed}: {check:?}");
        let plain = prepared_with(numbered(&rows), &Default::default(), "--transform=none");
        assert!(all("correlation", &expression).edges == all("correlation", &plain).edges, "seed {seed}");
    }
}

#[test]
fn no_transform_turns_every_guard_off() {
    let mut draw = Draw::new(1);
    let (subjects, offsets) = (draw.paired(100, 20), draw.normals(40));
    let rows = changed(&draw.paired(100, 40), |gene, sample, noise| match (gene, sample) {
        (99, _) => f64::from(sample == 3),
        _ if (gene + sample) % 9 == 0 => 0.0,
        _ => 20.0 + subjects[gene][sample / 2] + offsets[sample] + noise * if sample == 0 { 6.0 } else { 0.1 },
    });
    let Prepared { expression, check, .. } = attempt(numbered(&rows), &Default::default(), "--transform=none").unwrap();
    assert!(values_of(&expression) == rows && check.effective_samples == 40 && !expression.layout().clips_spikes);
}

#[test]
fn true_zeros_in_tpm_stay_zeros() {
    let mut draw = Draw::new(2);
    let (effects, rates, lengths) = (draw.paired(300, 40), draw.normals(300), draw.uniforms(300));
    let reads = changed(&effects, |gene, _, effect| {
        draw.poisson((3.0 + 1.8 * rates[gene].max(-1.5) + 0.3 * effect).exp()) / (0.5 + lengths[gene])
    });
    let totals: Vec<f64> = (0..40).map(|sample| reads.iter().map(|row| row[sample]).sum()).collect();
    let tpm = changed(&reads, |_, sample, value| 1e6 * value / totals[sample]);
    assert!(zeros(&tpm).iter().filter(|&&is_zero| is_zero).count() > 200);
    let logged = changed(&tpm, |_, _, value| (value + 1.0).log2());
    for (rows, kind) in [(tpm, ValueKind::Intensities), (logged, ValueKind::Logged)] {
        let Prepared { levels, check, .. } = by_default(&rows);
        assert!(
            (check.values, check.missing_value) == (Some(kind), None) && zeros(&values_of(&levels)) == zeros(&rows)
        );
    }
}

#[test]
fn genes_that_a_tissue_switches_off_keep_their_zeros() {
    let mut draw = Draw::new(9);
    let effects = draw.paired(300, 30);
    let is_off = |gene: usize, sample: usize| gene.is_multiple_of(7) && sample < 10;
    let counts =
        changed(&effects, |gene, at, own| if is_off(gene, at) { 0.0 } else { draw.poisson((7.0 + 0.2 * own).exp()) });
    let logged = changed(&effects, |gene, at, own| match gene % 7 {
        _ if is_off(gene, at) => 0.0,
        level => 8.0 - 1.1 * level as f64 + 0.2 * own,
    });
    for rows in [counts, logged] {
        assert!(zeros(&values_of(&by_default(&rows).levels)) == zeros(&rows));
    }
}

#[test]
fn true_zeros_of_knockouts_stay_zeros() {
    let effects = Draw::new(3).paired(60, 60);
    let knocked_out = |is_hit: fn(usize, usize) -> bool| {
        changed(&effects, |gene, sample, effect| if is_hit(gene, sample) { 0.0 } else { 10.0 + 0.5 * effect })
    };
    for rows in [knocked_out(|gene, sample| gene == sample), knocked_out(|gene, sample| gene == sample / 3 && gene < 8)]
    {
        assert!(values_of(&by_default(&rows).expression) == rows);
    }
    let double = knocked_out(|gene, sample| gene % 30 == sample % 30);
    let table = numbered(&double);
    let sheet = sheet(&table.samples, &[("perturbed", &|at| format!("{:04}+{:04}", at % 30, at % 30 + 30))]);
    assert!(values_of(&prepared_with(table, &Annotations { sheet, ..Default::default() }, "")) == double);
}

#[test]
fn a_panel_of_related_genes_is_not_taken_for_scales() {
    let mut draw = Draw::new(4);
    let shared = draw.normals(80);
    let logged = changed(&rows(&draw.noise(12, 80, |x| x)), |_, sample, own| 9.0 + shared[sample] + 0.4 * own);
    let linear = changed(&logged, |_, _, value| value.exp2());
    for rows in [changed(&linear, |_, _, value| value.round()), linear, logged] {
        let data = by_default(&rows).expression;
        assert!(values_of(&data) == rows && own("correlation", &data).edges.len() == 66);
    }
}

#[test]
fn markers_of_a_few_samples_or_cells_keep_their_edge() {
    let mut draw = Draw::new(5);
    // Other genes have spikes, so clipping is at work.
    let noise = changed(&draw.paired(200, 120), |gene, sample, own| own + 30.0 * f64::from(gene > 190 && sample == 60));
    let on_noise =
        changed(&noise, |gene, sample, own| 9.0 + 0.4 * own + 6.0 * f64::from(gene / 2 == 20 && sample < 10));
    let on_zeros = changed(&on_noise, |gene, sample, value| if gene / 2 == 20 && sample >= 10 { 0.0 } else { value });
    let depths = draw.normals(1000);
    let cells = changed(&draw.paired(200, 1000), |gene, cell, effect| {
        let rate = if gene / 2 == 20 { 1e-9 + 12.0 * f64::from(cell < 15) } else { (0.4 * effect - 0.5).exp() };
        draw.poisson(rate * (0.5 * depths[cell]).exp())
    });
    for rows in [on_noise, on_zeros, cells] {
        let data = by_default(&rows).expression;
        for method in ["spca", "consensus"] {
            assert!(kept_pairs(&own(method, &data)).contains(&(40, 41)), "{method}");
        }
        let network = own("correlation", &data);
        assert!(network.edges[row_of(&network, "0040", "0041")].score > 0.88);
    }
}

#[test]
fn two_groups_of_replicates_are_not_two_units() {
    for (size, others) in [(3, 3), (6, 6), (20, 20), (4, 20), (10, 100)] {
        let mut draw = Draw::new(6);
        let (noise, shifts) = (draw.paired(200, size + others), draw.normals(200));
        let rows = changed(&noise, |gene, sample, own| 9.0 + 0.2 * own + shifts[gene] * f64::from(sample < size));
        let Prepared { expression, check, .. } = by_default(&rows);
        assert!(check.units.is_none() && check.effective_samples == size + others && values_of(&expression) == rows);
        assert_eq!(check.structure.unwrap().group.len(), size);
    }
}

#[test]
fn a_table_of_four_samples_keeps_its_genes() {
    let mut draw = Draw::new(7);
    let logged = changed(&draw.paired(200, 4), |_, _, own| 8.0 + own);
    let mut counts = changed(&logged, |gene, _, value| draw.poisson((value - (gene % 8) as f64).exp2()) + 1.0);
    counts[0] = vec![0.0, 0.0, 0.0, 7.0];
    counts.retain(|row| row.iter().any(|&count| count != row[0]));
    for rows in [logged, counts] {
        assert_eq!(by_default(&rows).expression.n_genes(), rows.len());
    }
}

#[test]
fn choosing_genes_changes_no_judgement_of_the_samples() {
    let mut draw = Draw::new(8);
    let offsets = draw.normals(50);
    let rows = changed(&draw.paired(120, 50), |_, at, own| offsets[at] + own * if at == 7 { 6.0 } else { 1.0 });
    let some = Annotations { genes: Some(words("0000 0001 0002")), ..Default::default() };
    let (whole, chosen) = (by_default(&rows), attempt(numbered(&rows), &some, "").unwrap());
    assert!(whole.check.scales.is_some() && whole.check.weighted_down.len() == 1);
    assert_eq!(in_table_order(&chosen.expression, 2), in_table_order(&whole.expression, 2));
}
