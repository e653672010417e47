//! A sparse matrix in the Matrix Market format: a banner, comments, a line of sizes, and a line for each entry.

use rayon::prelude::*;
use regweave::data::Sparse;
use regweave::{Error, Result, bad_input, examples};

use crate::source::check_size;

/// A thread parses about 1 MiB of lines at a time: enough to outweigh handing out the work.
const PIECE_BYTES: usize = 1 << 20;
/// An entry takes 16 bytes while it is parsed, and 12 more in the matrix.
const BYTES_PER_ENTRY: f64 = 28.0;

/// Parses a matrix that must have a row for each of `n_genes` and a column for each of `n_cells`.
pub(crate) fn parse(text: &str, n_genes: usize, n_cells: usize, limit: u64) -> Result<Sparse> {
    let banner = text.lines().next().unwrap_or_default().to_lowercase();
    if !banner.starts_with("%%matrixmarket matrix coordinate") || !banner.contains("general") {
        bad_input!("this is not a general Matrix Market file of coordinates");
    }
    let (size_line, body) = split_at_sizes(text);
    let n_promised = promised_entries(size_line, n_genes, n_cells)?;

    let body = body.trim_end();
    let n_entries = if body.is_empty() { 0 } else { 1 + memchr::memchr_iter(b'\n', body.as_bytes()).count() };
    if n_entries != n_promised {
        bad_input!("the size line promises {n_promised} entries, but there are {n_entries}. Is the file cut off?");
    }
    check_size(BYTES_PER_ENTRY * n_entries as f64 + text.len() as f64, limit, "the matrix")?;

    // All outcomes are collected first, so that the error is the first in the file whichever thread is first.
    let outcomes: Vec<_> = pieces(body).par_iter().map(|piece| parse_entries(piece, n_genes, n_cells)).collect();
    let entries = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(Sparse::from_entries(entries.iter().flatten().copied(), n_genes, n_cells))
}

/// The first line that is neither a comment nor empty, and the text after it.
fn split_at_sizes(mut text: &str) -> (&str, &str) {
    loop {
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        let is_skipped = line.starts_with('%') || line.trim().is_empty();
        if !is_skipped || rest.is_empty() {
            return (line, rest);
        }
        text = rest;
    }
}

/// The number of entries that the size line gives, after its numbers of rows and columns.
fn promised_entries(size_line: &str, n_genes: usize, n_cells: usize) -> Result<usize> {
    let sizes: Option<Vec<usize>> = size_line.split_whitespace().map(|size| size.parse().ok()).collect();
    match sizes.as_deref() {
        Some(&[n_rows, n_columns, n_entries]) if n_rows == n_genes && n_columns == n_cells => Ok(n_entries),
        _ => bad_input!(
            "the size line is `{}`, but there are {n_genes} features and {n_cells} barcodes",
            examples([size_line.trim()])
        ),
    }
}

/// Cuts text into pieces of whole lines, each a little longer than [`PIECE_BYTES`].
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let beyond = text.as_bytes().get(PIECE_BYTES..).unwrap_or_default();
        let length = memchr::memchr(b'\n', beyond).map_or(text.len(), |line_end| PIECE_BYTES + line_end + 1);
        let (piece, rest) = text.split_at(length);
        pieces.push(piece);
        text = rest;
    }
    pieces
}

fn parse_entries(lines: &str, n_rows: usize, n_columns: usize) -> Result<Vec<(u32, u32, f64)>> {
    let malformed = |line: &str| {
        Error::Input(format!("`{}` is not a row and a column within the matrix, and a number", examples([line])))
    };
    lines.lines().map(|line| parse_entry(line, n_rows, n_columns).ok_or_else(|| malformed(line))).collect()
}

/// An entry's row and column, from 0, and its value.
#[inline]
fn parse_entry(line: &str, n_rows: usize, n_columns: usize) -> Option<(u32, u32, f64)> {
    let mut cells = line.split_ascii_whitespace();
    let row = parse_position(cells.next()?, n_rows)?;
    let column = parse_position(cells.next()?, n_columns)?;
    let value = fast_float2::parse(cells.next()?).ok()?;
    Some((row, column, value))
}

/// A position from 0, which the file counts from 1 to `count`.
#[inline]
fn parse_position(cell: &str, count: usize) -> Option<u32> {
    let position = cell.parse::<u32>().ok()?.checked_sub(1)?;
    ((position as usize) < count).then_some(position)
}
