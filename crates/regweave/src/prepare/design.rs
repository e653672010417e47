//! Reads the design from the sample sheet: each sample's series and time, and the genes that were perturbed in it.

use std::collections::{BTreeSet, HashMap};

use super::gene::Gene;
use super::sheet::{is_blank, number};
use super::work::Work;
use crate::data::{Design, SampleSheet};
use crate::{Result, bad_input};

/// What may stand between the genes of a sample in which several were perturbed.
const SEPARATORS: [char; 4] = [',', ';', '+', '|'];

/// What a sheet says of the design.
#[derive(Default)]
pub(super) struct SheetDesign<'a> {
    pub design: Design,
    /// The names in the `perturbed` column that are none of the genes.
    pub unknown_genes: BTreeSet<&'a str>,
}

/// The times and perturbations of the samples. A perturbed gene's number is its position in `genes`.
pub(super) fn read<'a>(sheet: Option<&'a SampleSheet>, genes: &[Gene]) -> Result<SheetDesign<'a>> {
    let mut found = SheetDesign::default();
    let Some(sheet) = sheet else { return Ok(found) };
    found.design.times = times(sheet)?;
    let Some(cells) = sheet.column("perturbed") else { return Ok(found) };

    let numbers = numbers_by_alias(genes);
    for cell in cells {
        // A gene's own name may hold a separator.
        let names: Vec<&str> = if numbers.contains_key(cell.as_str()) {
            vec![cell]
        } else {
            cell.split(SEPARATORS).map(str::trim).collect()
        };
        let mut perturbed: BTreeSet<usize> = BTreeSet::new();
        for name in names {
            if let Some(genes_so_named) = numbers.get(name) {
                perturbed.extend(genes_so_named);
            } else if !is_blank(name) {
                found.unknown_genes.insert(name);
            }
        }
        found.design.perturbed.push(perturbed.into_iter().collect());
    }
    Ok(found)
}

/// Per sample, its series and its time, which is NaN for a blank. Empty if the sheet has no times.
fn times(sheet: &SampleSheet) -> Result<Vec<(String, f64)>> {
    let series = sheet.column("series");
    let mut times = Vec::new();
    for (row, cell) in sheet.column("time").unwrap_or_default().iter().enumerate() {
        let time = match number(cell) {
            Some(time) => time,
            None if is_blank(cell) => f64::NAN,
            None => bad_input!(
                "the time of sample {} is `{cell}`. Write times as plain numbers in one unit",
                sheet.samples[row]
            ),
        };
        let name = series.map(|names| names[row].clone()).unwrap_or_default();
        times.push((name, time));
    }
    Ok(times)
}

/// For each alias, the genes that have it. Genes that were told apart by a suffix share their symbol.
fn numbers_by_alias(genes: &[Gene]) -> HashMap<&str, Vec<usize>> {
    let mut numbers: HashMap<&str, Vec<usize>> = HashMap::new();
    for (number, gene) in genes.iter().enumerate() {
        for alias in gene.aliases() {
            numbers.entry(alias).or_default().push(number);
        }
    }
    numbers
}

/// `sheet` with a `perturbed` column that names the genes of a guessed `design`. Names stay right when other genes are
/// set aside, and numbers do not.
pub(super) fn sheet_with_guesses(sheet: Option<&SampleSheet>, design: &Design, work: &Work) -> SampleSheet {
    let mut sheet = match sheet {
        Some(sheet) => sheet.clone(),
        None => SampleSheet { samples: work.samples.clone(), columns: Vec::new() },
    };
    // A guess names at most one gene for a sample.
    let name = |genes: &Vec<usize>| genes.first().map(|&gene| work.genes[gene].name.clone()).unwrap_or_default();
    sheet.columns.push(("perturbed".into(), design.perturbed.iter().map(name).collect()));
    sheet
}
