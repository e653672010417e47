//! From text to an expression table with genes in rows.

use std::borrow::Cow;

use regweave::data::{Note, Table, Values};
use regweave::{Result, bad_input, examples};

use super::detect::detect;
use super::guard::unguard;
use super::layout::{Layout, Role};
use super::lines::split_lines;
use super::numbers::detect_decimal;
use super::rows::{Body, read_body};
use super::survey::sample;
use super::words::{is_date, is_summary};
use super::{dialects, dream};
use crate::options::{Axis, Hints, Reading};
use crate::orientation::{self, Labels};
use crate::source::check_size;

/// The format of the numbers is judged from at most this many values of a row, so that a very wide table is not
/// parsed twice.
const SAMPLED_VALUES_PER_ROW: usize = 2000;
/// If at least this many values all have the same number of decimals, the file has a fixed format. Fewer could agree
/// by chance, and a whole file would be refused.
const FEWEST_FIXED_VALUES: usize = 20;

/// Reads the table in `text`. Its notes start with `notes`.
pub(crate) fn parse(text: &str, options: &Reading, hints: &Hints, mut notes: Vec<Note>) -> Result<Table> {
    let mut layout = find_layout(text, &mut notes)?;
    if layout.header.is_none() {
        options.refuse(&["name_column"], "on a table without a header")?;
    }
    if let Some(heading) = &options.name_column {
        layout.take_names_from(heading)?;
    }
    drop_summary_rows(&mut layout, &mut notes);
    let n_values = layout.rows.len() as f64 * layout.value_columns().len() as f64;
    if n_values == 0.0 {
        bad_input!("no column of values was found. Cells should be separated by tabs, commas, semicolons or spaces");
    }
    check_size(size_of::<f64>() as f64 * n_values, hints.max_memory, "the table")?;

    let sampled = sample_values(&layout);
    let decimal = options.decimal.or_else(|| detect_decimal(&sampled, layout.delimiter));
    let mut body = read_body(&layout, decimal)?;
    check_last_line(text, &layout, &sampled, &body.values, &mut notes)?;

    let labels = take_labels(&layout, &mut body);
    let genes_in = match options.genes_in.or(layout.genes_in) {
        Some(axis) => axis,
        None => orientation::decide(&labels, hints, &mut notes)?,
    };
    let table = match genes_in {
        Axis::Rows => with_genes_in_rows(&layout, labels, body)?,
        Axis::Columns => with_genes_in_columns(labels, body)?,
    };
    if let Some(gene) = table.genes.iter().position(String::is_empty) {
        bad_input!("column {} has values but no gene name in the header", layout.value_columns()[gene] + 1);
    }
    note_dates(&table.genes, &mut notes);
    Ok(Table { notes, ..table })
}

fn find_layout<'a>(text: &'a str, notes: &mut Vec<Note>) -> Result<Layout<'a>> {
    let lines = split_lines(text);
    if lines.is_empty() {
        bad_input!("the file is empty. It should hold a table with one row per gene and one column per sample");
    }
    if lines[0].text.starts_with("%%MatrixMarket") {
        bad_input!(
            "a Matrix Market file has no names. Give the 10x folder that holds matrix.mtx with its features and barcodes"
        );
    }
    match dialects::gct(&lines)?.or(dialects::geo(&lines)?) {
        Some(layout) => Ok(layout),
        None => detect(&lines, notes),
    }
}

fn drop_summary_rows(layout: &mut Layout, notes: &mut Vec<Note>) {
    let Some(name_column) = layout.name_column() else { return };
    let delimiter = layout.delimiter;
    let n_before = layout.rows.len();
    layout.rows.retain(|line| !line.cells(delimiter).nth(name_column).is_some_and(|name| is_summary(&name)));
    let n_dropped = n_before - layout.rows.len();
    if n_dropped > 0 {
        notes.push(Note::new(format!("skipped {n_dropped} rows of totals")));
    }
}

/// The cells that hold values, from a sample of the rows.
fn sample_values<'a>(layout: &Layout<'a>) -> Vec<Cow<'a, str>> {
    let mut sampled = Vec::new();
    for line in sample(&layout.rows) {
        let cells = line.cells(layout.delimiter).zip(&layout.roles);
        let values = cells.filter_map(|(cell, &role)| (role == Role::Value).then_some(cell));
        sampled.extend(values.take(SAMPLED_VALUES_PER_ROW));
    }
    sampled
}

/// A file that ends in a value, with no line end after it, may be cut off in that value. That is an error if the value
/// is shorter than a fixed format has the others, or is the only one that is missing. Otherwise it gets a note.
fn check_last_line(
    text: &str,
    layout: &Layout,
    sampled: &[Cow<str>],
    values: &[f64],
    notes: &mut Vec<Note>,
) -> Result<()> {
    let Some(line) = layout.rows.last() else { return Ok(()) };
    let ends_in_value = text.ends_with(line.text) && layout.roles.last() == Some(&Role::Value);
    if !ends_in_value {
        return Ok(());
    }
    let Some(last_cell) = line.cells(layout.delimiter).nth(layout.roles.len() - 1) else { return Ok(()) };

    // The last of the sampled cells may be the suspect itself.
    let others = &sampled[..sampled.len() - 1];
    let is_short = fixed_decimals(others).is_some_and(|usual| count_decimals(&last_cell) < usual);
    let is_only_gap = last_cell.is_empty() && values.iter().position(|value| value.is_nan()) == Some(values.len() - 1);
    if is_short || is_only_gap {
        bad_input!("line {} ends before its last value does. Is the file cut off? If not, end the line", line.number);
    }
    notes.push(Note::new("the last line has no line end; make sure that the file is not cut off"));
    Ok(())
}

fn count_decimals(cell: &str) -> usize {
    cell.split_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len())
}

/// The number of decimals, if the `cells` have a fixed format.
fn fixed_decimals(cells: &[Cow<str>]) -> Option<usize> {
    let first = count_decimals(cells.first()?);
    let is_fixed = cells.len() >= FEWEST_FIXED_VALUES && cells.iter().all(|cell| count_decimals(cell) == first);
    is_fixed.then_some(first)
}

/// The labels of both axes. The row names are moved out of `body`.
fn take_labels<'a>(layout: &'a Layout, body: &mut Body) -> Labels<'a> {
    let value_columns = layout.value_columns();
    let headings = value_columns.iter().map(|&column| unguard(layout.heading(column)));
    Labels {
        corner: layout.corner(),
        height: layout.rows.len(),
        width: value_columns.len(),
        rows: layout.name_column().map(|_| std::mem::take(&mut body.names)),
        columns: layout.header.is_some().then(|| headings.collect()),
    }
}

fn with_genes_in_rows(layout: &Layout, labels: Labels, body: Body) -> Result<Table> {
    let genes = labels.rows.unwrap_or_else(|| Table::numbered("G", labels.height));
    let samples = labels.columns.unwrap_or_else(|| Table::numbered("S", labels.width));
    let ids = layout.roles.contains(&Role::Id).then_some(body.ids);
    Ok(Table { ids, ..Table::new(genes, samples, Values::Dense(body.values))? })
}

fn with_genes_in_columns(labels: Labels, body: Body) -> Result<Table> {
    let samples = labels.rows.unwrap_or_else(|| Table::numbered("S", labels.height));
    let genes = labels.columns.unwrap_or_else(|| Table::numbered("G", labels.width));
    let values = Values::Dense(body.values).transposed(labels.width);
    let mut table = Table::new(genes, samples, values)?;
    dream::add_sheet(&mut table, labels.corner);
    Ok(table)
}

fn note_dates(genes: &[String], notes: &mut Vec<Note>) {
    let dates = examples(genes.iter().filter(|name| is_date(name)));
    if !dates.is_empty() {
        let text = format!("some gene names look like dates, as a spreadsheet makes of SEPT2 or MARCH1: {dates}");
        notes.push(Note::new(text));
    }
}
