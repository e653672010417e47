//! The sample sheet: which samples to use, and their subjects, covariates, times and perturbations.

use std::collections::{BTreeMap, HashMap};

use super::naming::Gene;
use super::{Preparation, Work};
use crate::data::{Design, Note, SampleSheet};
use crate::{Result, bad_input, examples, linalg};

const DESIGN_COLUMNS: [&str; 4] = ["subject", "series", "time", "perturbed"];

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

fn headings(sheet: &SampleSheet) -> impl Iterator<Item = &str> {
    sheet.columns.iter().map(|(name, _)| name.as_str())
}

/// The sheet, and the cells of the column that `option` names.
fn column<'a>(sheet: Option<&'a SampleSheet>, name: &str, option: &str) -> Result<(&'a SampleSheet, &'a [String])> {
    let Some(sheet) = sheet else { bad_input!("{option} names columns of a sample sheet. Give one with `--samples`") };
    let Some(cells) = sheet.column(name) else {
        bad_input!("the sample sheet has no column `{name}`. It has {}", examples(headings(sheet)))
    };
    Ok((sheet, cells))
}

/// Per sample, whether it has one of the wanted values in every column that `--where` names.
pub(super) fn chosen(sheet: Option<&SampleSheet>, options: &Preparation, n_samples: usize) -> Result<Vec<bool>> {
    let mut by_column: BTreeMap<String, Vec<bool>> = BTreeMap::new();
    for (name, wanted) in options.conditions() {
        let (_, cells) = column(sheet, name, "`--where`")?;
        let matches = |cell: &String| cell == wanted || number(cell).is_some_and(|value| Some(value) == number(wanted));
        if !cells.iter().any(matches) {
            let values: std::collections::BTreeSet<&String> = cells.iter().collect();
            bad_input!("no sample has `{wanted}` in the column `{name}`, which holds {}", examples(values));
        }
        let in_column = by_column.entry(name.to_lowercase()).or_insert_with(|| vec![false; n_samples]);
        in_column.iter_mut().zip(cells).for_each(|(is_chosen, cell)| *is_chosen |= matches(cell));
    }
    let chosen: Vec<bool> = (0..n_samples).map(|sample| by_column.values().all(|column| column[sample])).collect();
    if !chosen.contains(&true) {
        bad_input!("no sample meets all conditions of `--where`. Leave one out");
    }
    Ok(chosen)
}

/// The samples of each subject; none unless the sheet tells at least two apart.
pub(super) fn subjects(sheet: Option<&SampleSheet>) -> Vec<Vec<usize>> {
    let cells = sheet.and_then(|sheet| sheet.column("subject")).unwrap_or_default();
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (sample, cell) in cells.iter().enumerate().filter(|(_, cell)| !is_blank(cell)) {
        by_name.entry(cell).or_default().push(sample);
    }
    if by_name.values().all(|samples| samples.len() == cells.len()) {
        Vec::new()
    } else {
        by_name.into_values().collect()
    }
}

/// A note on the columns that nothing uses.
pub(super) fn unused_columns(sheet: &SampleSheet, options: &Preparation) -> Option<String> {
    let named = options.sheet_columns();
    let used = || DESIGN_COLUMNS.into_iter().chain(named.iter().map(String::as_str));
    let unused = examples(headings(sheet).filter(|heading| !used().any(|used| used.eq_ignore_ascii_case(heading))));
    (!unused.is_empty()).then(|| {
        format!("the sample sheet's {unused} is not used. Name it in `--covariates` to regress it out, or head it `subject`, `time`, `series` or `perturbed`")
    })
}

/// Orthonormal rows that span the constant and the `wanted` columns; none if none is wanted.
pub(super) fn covariates(sheet: Option<&SampleSheet>, wanted: &[String], notes: &mut Vec<Note>) -> Result<Vec<f64>> {
    let mut basis = Vec::new();
    for name in wanted {
        let (sheet, cells) = column(sheet, name, "`--covariates`")?;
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
                notes.push(Note::new(format!("regressed out `{name}` as a number")));
            }
            _ if levels.len() > 1000 || levels.len() == cells.len() => {
                bad_input!("covariate `{name}` has {} different labels, too many to regress out", levels.len())
            }
            _ => {
                levels.keys().for_each(|&level| {
                    linalg::extend_basis(&mut basis, cells.iter().map(|cell| f64::from(cell == level)).collect())
                });
                notes.push(Note::new(format!("regressed out `{name}` as {} groups", levels.len())));
            }
        }
    }
    Ok(basis)
}

/// `sheet` with a `perturbed` column that names the genes of `design`, which stay right when other genes are set aside.
pub(super) fn naming_perturbed(sheet: Option<&SampleSheet>, design: &Design, work: &Work) -> SampleSheet {
    let mut sheet = sheet.cloned().unwrap_or(SampleSheet { samples: work.samples.clone(), columns: Vec::new() });
    let name = |genes: &Vec<usize>| genes.first().map(|&gene| work.genes[gene].name.clone()).unwrap_or_default();
    sheet.columns.push(("perturbed".into(), design.perturbed.iter().map(name).collect()));
    sheet
}

/// The times and perturbations of the samples, for these genes.
pub(super) fn design(sheet: Option<&SampleSheet>, genes: &[Gene], notes: &mut Vec<Note>) -> Result<Design> {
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
                .then(|| Note::warning(format!("perturbed, but not among the genes: {}", examples(unknown)))),
        );
    }
    Ok(design)
}
