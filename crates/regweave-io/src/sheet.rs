//! Sample sheets: a header, and a row for each sample.

use std::borrow::Cow;
use std::path::Path;

use regweave::data::SampleSheet;
use regweave::{Result, bad_input, examples};

use crate::decode::with_text;
use crate::text::guard::unguard;
use crate::text::numbers::{self, detect_decimal, is_missing, is_number};
use crate::text::records::Records;
use crate::text::words::plain_word;

/// Headings of the samples' names, as plain words.
const SAMPLE_HEADINGS: &[&str] = &["sample", "samples", "sampleid", "samplename"];
/// Headings of columns that hold names, even if those look like numbers.
const LABEL_HEADINGS: &[&str] = &["perturbed", "series"];

/// Reads a sample sheet. The samples are in the column headed `sample`, or else the first.
pub fn read_sheet(path: &Path) -> Result<SampleSheet> {
    with_text(path, parse_sheet)
}

fn parse_sheet(text: &str) -> Result<SampleSheet> {
    let mut records = Records::new(text, 2)?;
    records.find_header(SAMPLE_HEADINGS);
    let mut headings = records.row(0);
    let rows: Vec<_> = (1..records.n_rows()).map(|at| records.row(at)).collect();

    let headed_column = records.column(SAMPLE_HEADINGS);
    // R leaves out the heading of the row names.
    if headed_column.is_none() && rows.first().is_some_and(|row| row.len() == headings.len() + 1) {
        headings.insert(0, "".into());
    }
    if rows.is_empty() || headings.len() < 2 {
        bad_input!(
            "a sample sheet needs a header with `sample` and other columns, and a row per sample. Its first row is {}",
            examples(&headings)
        );
    }

    let sample_column = headed_column.unwrap_or(0);
    let mut columns = Vec::new();
    for (column, heading) in headings.iter().enumerate() {
        if column == sample_column || heading.is_empty() {
            continue;
        }
        let mut cells = column_cells(&rows, column);
        if !LABEL_HEADINGS.contains(&plain_word(heading).as_str()) && holds_numbers(&cells) {
            normalise_numbers(&mut cells, records.delimiter);
        }
        columns.push((heading.to_string(), cells));
    }
    Ok(SampleSheet { samples: column_cells(&rows, sample_column), columns })
}

/// One cell of each row; empty where a row is too short.
fn column_cells(rows: &[Vec<Cow<str>>], column: usize) -> Vec<String> {
    rows.iter().map(|row| row.get(column).map(|cell| unguard(cell)).unwrap_or_default()).collect()
}

/// Whether there is a number, and nothing else but gaps.
fn holds_numbers(cells: &[String]) -> bool {
    let mut present = cells.iter().filter(|cell| !is_missing(cell)).peekable();
    present.peek().is_some() && present.all(|cell| is_number(cell))
}

/// Writes numbers with a point as their only mark, and empties the gaps. A number that could be read in two ways stays
/// as it is.
fn normalise_numbers(cells: &mut [String], delimiter: u8) {
    let decimal = detect_decimal(cells, delimiter);
    for cell in cells {
        if is_missing(cell) {
            cell.clear();
        } else if let Some(value) = numbers::parse(cell, decimal) {
            *cell = value.to_string();
        }
    }
}
