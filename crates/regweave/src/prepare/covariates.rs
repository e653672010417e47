//! Turns the columns that `--covariates` names into the rows of a regression.
//!
//! A column of numbers, such as age, gives one row. A column of labels, such as batch, gives one row for each label.
//! The rows are made orthonormal, so that regressing them out is a projection, and a covariate that others imply adds
//! nothing.

use std::collections::{BTreeMap, HashSet};

use super::profile::is_majority;
use super::sheet::{Column, is_blank, number};
use crate::data::{Note, SampleSheet};
use crate::{Result, bad_input, linalg};

/// Each label costs a pass over every gene, and a column with more is probably an id.
const MOST_LABELS: usize = 1000;
/// More different whole numbers than this are a quantity, such as a count of reads, however often they recur.
const MOST_NUMBERED_LABELS: usize = 200;
/// Whole numbers that occur so often on average are labels, even if some occur only once.
const LEAST_SAMPLES_PER_LABEL: usize = 4;

/// Orthonormal rows that span the constant and the `wanted` columns; none if none is wanted.
pub(super) fn basis(sheet: Option<&SampleSheet>, wanted: &[String], notes: &mut Vec<Note>) -> Result<Vec<f64>> {
    let mut basis = Vec::new();
    for name in wanted {
        let column = Column::find(sheet, name, "`--covariates`")?;
        refuse_blanks(&column)?;
        refuse_mistyped_numbers(&column)?;
        let constant = vec![1.0; column.cells.len()];
        linalg::extend_basis(&mut basis, constant);
        notes.push(add_column(&mut basis, &column)?);
    }
    Ok(basis)
}

fn refuse_blanks(&Column { name, cells, samples }: &Column) -> Result<()> {
    if let Some(row) = cells.iter().position(|cell| is_blank(cell)) {
        bad_input!(
            "covariate `{name}` has no value for sample {}. Fill it in, or leave the covariate out",
            samples[row]
        );
    }
    Ok(())
}

/// Refuses text in a column in which most samples have a number of their own. It would turn all of those into labels.
fn refuse_mistyped_numbers(&Column { name, cells, samples }: &Column) -> Result<()> {
    let distinct_numbers: HashSet<&String> = cells.iter().filter(|cell| number(cell).is_some()).collect();
    if is_majority(distinct_numbers.len(), cells.len())
        && let Some(row) = cells.iter().position(|cell| number(cell).is_none())
    {
        bad_input!(
            "covariate `{name}` holds numbers, but `{}` for sample {}. Write it as a plain number",
            cells[row],
            samples[row]
        );
    }
    Ok(())
}

/// Extends `basis` by the rows of a column, and says how it was read.
fn add_column(basis: &mut Vec<f64>, &Column { name, cells, .. }: &Column) -> Result<Note> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for cell in cells {
        *counts.entry(cell).or_default() += 1;
    }
    if let Some(values) = as_quantity(cells, &counts) {
        linalg::extend_basis(basis, values);
        return Ok(Note::new(format!("regressed out `{name}` as a number")));
    }

    let n_labels = counts.len();
    if n_labels > MOST_LABELS || n_labels == cells.len() {
        bad_input!("covariate `{name}` has {n_labels} different labels, too many to regress out");
    }
    for &label in counts.keys() {
        let indicator = cells.iter().map(|cell| f64::from(cell == label)).collect();
        linalg::extend_basis(basis, indicator);
    }
    Ok(Note::new(format!("regressed out `{name}` as {n_labels} groups")))
}

/// The cells as numbers, unless they are labels. `counts` says how often each different cell occurs.
///
/// Whole numbers that recur are labels, such as batch 1 to 8. Treating them as a trend would leave their effect in.
fn as_quantity(cells: &[String], counts: &BTreeMap<&String, usize>) -> Option<Vec<f64>> {
    let values: Vec<f64> = cells.iter().map(|cell| number(cell)).collect::<Option<_>>()?;
    let are_whole = values.iter().all(|value| value.fract() == 0.0);
    let recur = LEAST_SAMPLES_PER_LABEL * counts.len() <= cells.len() || counts.values().all(|&count| count > 1);
    let are_labels = are_whole && recur && counts.len() <= MOST_NUMBERED_LABELS;
    if are_labels { None } else { Some(values) }
}
