//! Text formats that say where their table is: GCT and GEO's series matrix.

use regweave::{Result, bad_input};

use super::cells::Line;
use super::layout::{Layout, delimiter, used};
use super::roles::Role;
use crate::orientation::Axis;

/// A table of genes in rows, whose name column is followed by `annotations` others.
fn genes_in_rows<'a>(delimiter: u8, header: &Line<'a>, annotations: usize, rows: &[Line<'a>]) -> Layout<'a> {
    let header = header.split(delimiter);
    let role = |column: usize| {
        if column == 0 {
            Role::Name
        } else if column <= annotations {
            Role::Skipped
        } else {
            Role::Value
        }
    };
    Layout {
        delimiter,
        roles: (0..used(&header)).map(role).collect(),
        header: Some(header),
        rows: rows.to_vec(),
        genes_in: Some(Axis::Rows),
    }
}

/// The table of a GCT 1.2 or 1.3 file, if that is what `lines` are.
pub(super) fn gct<'a>(lines: &[Line<'a>]) -> Result<Option<Layout<'a>>> {
    let version = lines[0].text.trim_matches(|symbol: char| symbol.is_whitespace() || "\";,".contains(symbol));
    if !matches!(version, "#1.2" | "#1.3") {
        return Ok(None);
    }
    let numbers = lines.get(1).map_or("", |line| line.text).split(|symbol: char| !symbol.is_ascii_digit());
    let (n_genes, n_samples, annotations, annotation_rows) =
        match numbers.filter_map(|number| number.parse().ok()).collect::<Vec<usize>>()[..] {
            [genes, samples] if lines.len() > 2 => (genes, samples, usize::from(version == "#1.2"), 0),
            [genes, samples, columns, rows] if lines.len() > 2 => (genes, samples, columns, rows),
            _ => bad_input!("a GCT file needs its numbers of rows and columns in line 2, and its header in line 3"),
        };
    let rows = lines[3..].get(annotation_rows..).unwrap_or_default();
    let layout = genes_in_rows(delimiter(rows), &lines[2], annotations, rows);
    let found = (rows.len(), layout.roles.iter().filter(|&&role| role == Role::Value).count());
    if found != (n_genes, n_samples) {
        bad_input!(
            "line 2 promises {n_genes} genes and {n_samples} samples, but there are {} and {}. Is the file cut off?",
            found.0,
            found.1
        );
    }
    Ok(Some(layout))
}

/// The table of a GEO series matrix, if that is what `lines` are.
pub(super) fn geo<'a>(lines: &[Line<'a>]) -> Result<Option<Layout<'a>>> {
    let starts = |line: &Line, marker: &str| line.text.trim_start_matches('"').starts_with(marker);
    if !starts(&lines[0], "!Series_") && !starts(&lines[0], "!series_matrix") {
        return Ok(None);
    }
    let [begin, end] = ["!series_matrix_table_begin", "!series_matrix_table_end"]
        .map(|marker| lines.iter().position(|line| starts(line, marker)));
    let Some(table) = begin.zip(end).and_then(|(begin, end)| lines.get(begin + 1..end)) else {
        bad_input!(
            "this GEO series matrix has no line `!series_matrix_table_end`, so it is cut off. Download it again"
        );
    };
    if table.len() < 2 {
        bad_input!(
            "the table of this GEO series is empty, as it is for sequencing studies. Use the counts among the series' supplementary files"
        );
    }
    Ok(Some(genes_in_rows(delimiter(&table[1..]), &table[0], 0, &table[1..])))
}
