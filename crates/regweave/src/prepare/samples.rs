//! The samples: their covariates, times and perturbations, and any that lies far out.

use std::collections::{BTreeMap, HashMap};

use super::naming::Gene;
use crate::data::{Design, Expression, SampleSheet};
use crate::{Result, bad_input, examples, linalg, simd, stats};

const DESIGN_COLUMNS: [&str; 3] = ["series", "time", "perturbed"];

fn is_blank(cell: &str) -> bool {
    ["", "na", "n/a", "nan", "#n/a", "null"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}

/// The sheet's rows in the order of `samples`.
pub(super) fn align(sheet: Option<&SampleSheet>, samples: &[String]) -> Result<Option<SampleSheet>> {
    let Some(sheet) = sheet.filter(|sheet| sheet.samples != samples) else { return Ok(sheet.cloned()) };
    let mut rows = HashMap::new();
    if let Some((_, name)) = sheet.samples.iter().enumerate().find(|&(row, name)| rows.insert(name, row).is_some()) {
        bad_input!("the sample sheet lists {name} twice. Give each sample one row and a name of its own");
    }
    let absent: Vec<&String> = samples.iter().filter(|sample| !rows.contains_key(sample)).collect();
    // A sheet of perturbations alone may leave the controls out.
    let optional = sheet.columns.len() == 1 && sheet.column("perturbed").is_some() && absent.len() < samples.len();
    if !absent.is_empty() && !optional {
        bad_input!("the sample sheet has no row for {}. It lists {}", examples(absent), examples(&sheet.samples));
    }
    let pick = |cells: &[String]| {
        samples
            .iter()
            .map(|sample| rows.get(sample).and_then(|&row| cells.get(row)).cloned().unwrap_or_default())
            .collect()
    };
    Ok(Some(SampleSheet {
        samples: samples.to_vec(),
        columns: sheet.columns.iter().map(|(name, cells)| (name.clone(), pick(cells))).collect(),
    }))
}

/// Orthonormal rows that span the constant and the `wanted` columns; none if none is wanted.
pub(super) fn covariates(sheet: Option<&SampleSheet>, wanted: &[String], notes: &mut Vec<String>) -> Result<Vec<f64>> {
    let headings = || sheet.iter().flat_map(|sheet| &sheet.columns).map(|(name, _)| name.as_str());
    let is_used = |heading: &str| {
        DESIGN_COLUMNS
            .into_iter()
            .chain(wanted.iter().map(String::as_str))
            .any(|used| used.eq_ignore_ascii_case(heading))
    };
    if headings().any(|heading| !is_used(heading)) {
        notes.push(format!(
            "the sample sheet's {} is not used. Name it in --covariates to regress it out, or head it `time`, `series` or `perturbed`",
            examples(headings().filter(|heading| !is_used(heading)))
        ));
    }
    let mut basis = Vec::new();
    for name in wanted {
        let Some(sheet) = sheet else {
            bad_input!("--covariates names columns of a sample sheet. Give one with --samples")
        };
        let Some(cells) = sheet.column(name) else {
            bad_input!("the sample sheet has no column `{name}`. It has {}", examples(headings()))
        };
        if let Some(at) = cells.iter().position(|cell| is_blank(cell)) {
            bad_input!(
                "covariate `{name}` has no value for sample {}. Fill it in, or leave the covariate out",
                sheet.samples[at]
            );
        }
        let numbers: std::collections::HashSet<&String> = cells.iter().filter(|cell| number(cell).is_some()).collect();
        if let Some(at) =
            cells.iter().position(|cell| number(cell).is_none()).filter(|_| 2 * numbers.len() > cells.len())
        {
            bad_input!(
                "covariate `{name}` holds numbers, but `{}` for sample {}. Write it as a plain number",
                cells[at],
                sheet.samples[at]
            );
        }
        linalg::extend_basis(&mut basis, vec![1.0; cells.len()]);
        let mut levels: BTreeMap<&String, usize> = BTreeMap::new();
        cells.iter().for_each(|cell| *levels.entry(cell).or_default() += 1);
        // Whole numbers that recur are labels, such as batch 1 to 8. Treating them as a trend would leave their effect in.
        let recur = levels.len() <= 200 && (4 * levels.len() <= cells.len() || levels.values().all(|&count| count > 1));
        match cells.iter().map(|cell| number(cell)).collect::<Option<Vec<f64>>>() {
            Some(values) if !recur || values.iter().any(|value| value.fract() != 0.0) => {
                linalg::extend_basis(&mut basis, values);
                notes.push(format!("regressed out `{name}` as a number"));
            }
            _ if levels.len() > 1000 || levels.len() == cells.len() => {
                bad_input!("covariate `{name}` has {} different labels, too many to regress out", levels.len())
            }
            _ => {
                levels.keys().for_each(|&level| {
                    linalg::extend_basis(&mut basis, cells.iter().map(|cell| f64::from(cell == level)).collect())
                });
                notes.push(format!("regressed out `{name}` as {} groups", levels.len()));
            }
        }
    }
    Ok(basis)
}

/// The times and perturbations of the samples, for these genes.
pub(super) fn design(sheet: Option<&SampleSheet>, genes: &[Gene], notes: &mut Vec<String>) -> Result<Design> {
    let (mut design, Some(sheet)) = (Design::default(), sheet) else { return Ok(Design::default()) };
    for (at, cell) in sheet.column("time").unwrap_or_default().iter().enumerate() {
        let Some(time) = number(cell).or(is_blank(cell).then_some(f64::NAN)) else {
            bad_input!(
                "the time of sample {} is `{cell}`. Write times as plain numbers in one unit",
                sheet.samples[at]
            );
        };
        design.times.push((sheet.column("series").map(|series| series[at].clone()).unwrap_or_default(), time));
    }
    if let Some(cells) = sheet.column("perturbed") {
        let mut numbers: HashMap<&str, Vec<usize>> = HashMap::new();
        genes
            .iter()
            .enumerate()
            .for_each(|(at, gene)| gene.aliases().for_each(|alias| numbers.entry(alias).or_default().push(at)));
        let mut unknown = std::collections::BTreeSet::new();
        for cell in cells {
            let names: Vec<&str> = if numbers.contains_key(cell.as_str()) {
                vec![cell]
            } else {
                cell.split([',', ';', '+', '|']).map(str::trim).collect()
            };
            unknown.extend(names.iter().copied().filter(|name| !numbers.contains_key(name) && !is_blank(name)));
            let hit: std::collections::BTreeSet<usize> =
                names.iter().filter_map(|name| numbers.get(name)).flatten().copied().collect();
            design.perturbed.push(hit.into_iter().collect());
        }
        notes.extend(
            (!unknown.is_empty())
                .then(|| format!("warning: perturbed, but not among the genes: {}", examples(unknown))),
        );
    }
    Ok(design)
}

/// A warning if one sample holds most of the variance of most genes.
pub(super) fn outlier(data: &Expression) -> Option<String> {
    const LOOKED_AT: usize = 40;
    if data.n_samples() < 8 || data.n_genes() < 10 {
        return None;
    }
    let (genes, mut votes) =
        ((0..data.n_genes()).step_by(data.n_genes().div_ceil(LOOKED_AT)), vec![0; data.n_samples()]);
    for mut values in genes.clone().map(|gene| data.gene(gene)) {
        stats::standardise(&mut values);
        values.iter_mut().for_each(|value| *value *= *value);
        simd::argmax(&values).filter(|&(_, share)| share > 0.5).inspect(|&(sample, _)| votes[sample] += 1);
    }
    let sample = &data.layout().samples[votes.iter().position(|&count| 2 * count > genes.len())?];
    Some(format!(
        "warning: sample {sample} holds most of the variance of most genes, and links them all. Check that it is a sound sample; --transform rank resists it"
    ))
}
