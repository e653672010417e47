//! The sample sheet: matches its rows to the table's samples, and reads which samples to use and their subjects.
//!
//! Its other columns are read by `covariates.rs` and `design.rs`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::options::Preparation;
use crate::data::SampleSheet;
use crate::{Result, bad_input, examples};

/// The columns that count by their heading alone, without an option that names them.
const DESIGN_COLUMNS: [&str; 4] = ["subject", "series", "time", "perturbed"];

/// Whether a cell is empty, or holds one of the usual words for that.
pub(super) fn is_blank(cell: &str) -> bool {
    ["", "na", "n/a", "nan", "#n/a", "null"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// The finite number that a cell holds.
pub(super) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}

fn headings(sheet: &SampleSheet) -> impl Iterator<Item = &str> {
    sheet.columns.iter().map(|(name, _)| name.as_str())
}

/// A column of the sheet.
pub(super) struct Column<'a> {
    pub name: &'a str,
    pub cells: &'a [String],
    /// The sample of each cell.
    pub samples: &'a [String],
}

impl<'a> Column<'a> {
    /// The column called `name`, which `option` asks for.
    pub fn find(sheet: Option<&'a SampleSheet>, name: &'a str, option: &str) -> Result<Self> {
        let Some(sheet) = sheet else {
            bad_input!("{option} names columns of a sample sheet. Give one with `--samples`")
        };
        let Some(cells) = sheet.column(name) else {
            bad_input!("the sample sheet has no column `{name}`. It has {}", examples(headings(sheet)))
        };
        Ok(Self { name, cells, samples: &sheet.samples })
    }
}

/// The sheet's rows in the order of `samples`.
pub(super) fn align(sheet: Option<&SampleSheet>, samples: &[String]) -> Result<Option<SampleSheet>> {
    let Some(sheet) = sheet else { return Ok(None) };
    if let Some((heading, _)) = sheet.columns.iter().find(|(_, cells)| cells.len() != sheet.samples.len()) {
        bad_input!("the sample sheet's column `{heading}` does not have one cell for each sample");
    }
    if sheet.samples == samples {
        return Ok(Some(sheet.clone()));
    }
    let mut row_of = HashMap::new();
    for (row, name) in sheet.samples.iter().enumerate() {
        if row_of.insert(name, row).is_some() {
            bad_input!("the sample sheet lists {name} twice. Give each sample one row and a name of its own");
        }
    }

    let absent: Vec<&String> = samples.iter().filter(|sample| !row_of.contains_key(sample)).collect();
    // A sheet of perturbations alone may leave the controls out.
    let has_only_perturbations = sheet.columns.len() == 1 && sheet.column("perturbed").is_some();
    let absent_are_controls = has_only_perturbations && absent.len() < samples.len();
    if !absent.is_empty() && !absent_are_controls {
        bad_input!("the sample sheet has no row for {}. It lists {}", examples(absent), examples(&sheet.samples));
    }

    let mut columns = Vec::new();
    for (name, cells) in &sheet.columns {
        let cell_of = |sample: &String| row_of.get(sample).and_then(|&row| cells.get(row)).cloned().unwrap_or_default();
        columns.push((name.clone(), samples.iter().map(cell_of).collect()));
    }
    Ok(Some(SampleSheet { samples: samples.to_vec(), columns }))
}

/// Per sample, whether it has one of the wanted values in every column that `--where` names.
pub(super) fn chosen(sheet: Option<&SampleSheet>, options: &Preparation, n_samples: usize) -> Result<Vec<bool>> {
    let mut matches_by_column: BTreeMap<String, Vec<bool>> = BTreeMap::new();
    for (name, wanted) in options.conditions() {
        let cells = Column::find(sheet, name, "`--where`")?.cells;
        // Numbers match by their value, so that `1` finds `1.0`.
        let is_wanted =
            |cell: &String| cell == wanted || number(cell).is_some_and(|value| Some(value) == number(wanted));
        if !cells.iter().any(is_wanted) {
            let values: BTreeSet<&String> = cells.iter().collect();
            bad_input!("no sample has `{wanted}` in the column `{name}`, which holds {}", examples(values));
        }
        let matches = matches_by_column.entry(name.to_lowercase()).or_insert_with(|| vec![false; n_samples]);
        for (is_match, cell) in matches.iter_mut().zip(cells) {
            *is_match |= is_wanted(cell);
        }
    }
    let matches_all = |sample: usize| matches_by_column.values().all(|matches| matches[sample]);
    let is_chosen: Vec<bool> = (0..n_samples).map(matches_all).collect();
    if !is_chosen.contains(&true) {
        bad_input!("no sample meets all conditions of `--where`. Leave one out");
    }
    Ok(is_chosen)
}

/// Keeps the cells of the chosen samples.
pub(super) fn keep_chosen(cells: &mut Vec<String>, is_chosen: &[bool]) {
    let mut is_chosen = is_chosen.iter();
    cells.retain(|_| is_chosen.next() == Some(&true));
}

/// Keeps the rows of the chosen samples.
pub(super) fn keep_chosen_rows(sheet: &mut SampleSheet, is_chosen: &[bool]) {
    keep_chosen(&mut sheet.samples, is_chosen);
    for (_, cells) in &mut sheet.columns {
        keep_chosen(cells, is_chosen);
    }
}

/// The samples of each subject; none if all samples are of one, since nothing could then be tested.
pub(super) fn subjects(sheet: Option<&SampleSheet>) -> Vec<Vec<usize>> {
    let cells = sheet.and_then(|sheet| sheet.column("subject")).unwrap_or_default();
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (sample, cell) in cells.iter().enumerate() {
        if !is_blank(cell) {
            by_name.entry(cell).or_default().push(sample);
        }
    }
    let one_has_all = by_name.values().any(|samples| samples.len() == cells.len());
    if one_has_all { Vec::new() } else { by_name.into_values().collect() }
}

/// A note on the columns that nothing uses.
pub(super) fn unused_columns(sheet: &SampleSheet, options: &Preparation) -> Option<String> {
    let mut used = options.sheet_columns();
    used.extend(DESIGN_COLUMNS.map(String::from));
    let is_used = |heading: &str| used.iter().any(|name| name.eq_ignore_ascii_case(heading));
    let unused = examples(headings(sheet).filter(|heading| !is_used(heading)));
    if unused.is_empty() {
        return None;
    }
    Some(format!(
        "the sample sheet's {unused} is not used. Name it in `--covariates` to regress it out, or head it `subject`, `time`, `series` or `perturbed`"
    ))
}
