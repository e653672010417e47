//! Lists of gene names, and tables of ids with their symbols.

use std::borrow::Cow;
use std::path::Path;

use regweave::{Result, bad_input};

use crate::decode::with_text;
use crate::text::guard::unguard;
use crate::text::numbers::is_missing;
use crate::text::records::Records;

/// Headings of the column that holds a list's names, as plain words. Where a table has several, the earliest here wins.
const REGULATOR_HEADINGS: &[&str] = &["regulator", "regulators", "tfs", "transcriptionfactor"];
const SYMBOL_HEADINGS: &[&str] = &["symbol", "genesymbol", "hgncsymbol", "genename", "externalgenename"];
/// R heads a bare vector `x`.
const OTHER_HEADINGS: &[&str] = &["gene", "genes", "geneid", "protein", "name", "id", "x", "tf"];

/// Reads gene names: one per line, a column of a table, or all on one line.
pub fn read_list(path: &Path) -> Result<Vec<String>> {
    with_text(path, |text| {
        let cells = listed_cells(&Records::new(text, 1)?);
        Ok(cells.iter().filter(|cell| !cell.is_empty()).map(|cell| unguard(cell)).collect())
    })
}

/// The cells that hold a list's names.
fn listed_cells<'a>(records: &Records<'a>) -> Vec<Cow<'a, str>> {
    if records.n_rows() == 1 {
        return records.row(0);
    }
    let headed = headed_column(records);
    let first_row = usize::from(headed.is_some());
    let column = headed.unwrap_or(0);
    (first_row..records.n_rows()).filter_map(|at| records.row(at).into_iter().nth(column)).collect()
}

/// The column of names, if the first row is a header that has one.
fn headed_column(records: &Records) -> Option<usize> {
    let column = records.column(&[REGULATOR_HEADINGS, SYMBOL_HEADINGS, OTHER_HEADINGS].concat())?;
    // TF is also the symbol of transferrin, so alone in its row it stays in the list.
    let is_transferrin = records.width <= 1 && records.row(0)[0] == "TF";
    (!is_transferrin).then_some(column)
}

/// Reads ids from the first column and their symbols from the column headed `symbol`, or else the second.
pub fn read_pairs(path: &Path) -> Result<Vec<(String, String)>> {
    with_text(path, parse_pairs)
}

/// A header becomes a pair like any other row, which matches no gene.
fn parse_pairs(text: &str) -> Result<Vec<(String, String)>> {
    let records = Records::new(text, 2)?;
    if records.width < 2 {
        bad_input!("names need two columns: the row ids of the table, and their symbols");
    }
    let symbol_column = records.column(SYMBOL_HEADINGS).unwrap_or(1);
    let id_column = if symbol_column == 0 { 1 } else { 0 };
    let mut pairs = Vec::new();
    for at in 0..records.n_rows() {
        let row = records.row(at);
        pairs.push((name_in(&row, id_column), name_in(&row, symbol_column)));
    }
    Ok(pairs)
}

/// The name in one cell; empty if it is missing.
fn name_in(row: &[Cow<str>], column: usize) -> String {
    match row.get(column) {
        Some(cell) if !is_missing(cell) => unguard(cell),
        _ => String::new(),
    }
}
