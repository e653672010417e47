//! Reference networks: lists of true edges, and gold standards that mark absent edges too.

use std::path::Path;

use regweave::evaluate::Truth;
use regweave::{Result, bad_input};

use crate::decode::with_text;
use crate::edge_table::EdgeTable;
use crate::text::numbers::{is_number, parse_any};

/// Whether a column holds flags is judged from this many rows, so that a long file is not split into cells twice.
const JUDGED_ROWS: usize = 100;

/// Reads edges from regulator to target. A row whose third cell is 0, as in DREAM's gold standards, marks an absent edge,
/// unless that column is headed as a sign.
pub fn read_truth(path: &Path) -> Result<Truth> {
    with_text(path, parse_truth)
}

fn parse_truth(text: &str) -> Result<Truth> {
    let table = EdgeTable::new(text)?;
    let third = table.columns.third;
    let flag_column = (table.columns.sign != Some(third)).then_some(third);
    let needs_flags = flag_column.is_some_and(|column| holds_flags(&table, column));

    let mut truth = Truth::default();
    for at in table.edge_rows() {
        let row = table.records.row(at);
        let flag = flag_column.and_then(|column| row.get(column));
        if needs_flags && !flag.is_some_and(|cell| is_number(cell)) {
            let line = table.records.line_number(at);
            bad_input!("line {line} has neither 0 nor 1 in column {}, as the other lines do", third + 1);
        }
        let pair = table.gene_names(at, &row)?;
        if flag.is_some_and(|cell| means_absent(cell)) {
            truth.absent.push(pair);
        } else {
            truth.edges.push(pair);
        }
    }
    Ok(truth)
}

/// Whether most cells of a column are 0 or 1.
fn holds_flags(table: &EdgeTable, column: usize) -> bool {
    let rows = table.edge_rows();
    let judged = rows.start..rows.end.min(JUDGED_ROWS);
    let is_flag = |at: usize| table.records.row(at).get(column).is_some_and(|cell| cell == "0" || cell == "1");
    let n_flags = judged.clone().filter(|&at| is_flag(at)).count();
    2 * n_flags > judged.len()
}

fn means_absent(flag: &str) -> bool {
    parse_any(flag) == Some(0.0) || flag.eq_ignore_ascii_case("false")
}
