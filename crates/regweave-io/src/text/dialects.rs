//! Text formats that say where their table is: GCT and GEO's series matrix.

use regweave::{Result, bad_input};

use super::cells::used_width;
use super::layout::{Layout, Role};
use super::lines::Line;
use super::survey::find_delimiter;
use crate::options::Axis;

/// A table of genes in rows, whose name column is followed by `n_annotations` others.
fn genes_in_rows<'a>(header: &Line<'a>, rows: &[Line<'a>], n_annotations: usize) -> Layout<'a> {
    let delimiter = find_delimiter(rows);
    let header = header.split(delimiter);
    let role = |column: usize| match column {
        0 => Role::Name,
        _ if column <= n_annotations => Role::Skipped,
        _ => Role::Value,
    };
    let roles = (0..used_width(&header)).map(role).collect();
    Layout { delimiter, header: Some(header), roles, rows: rows.to_vec(), genes_in: Some(Axis::Rows) }
}

/// What the second line of a GCT file promises.
struct GctSizes {
    n_genes: usize,
    n_samples: usize,
    /// The columns between the names and the values.
    n_annotation_columns: usize,
    /// The rows between the header and the values.
    n_annotation_rows: usize,
}

impl GctSizes {
    fn parse(line: &Line, version: &str) -> Option<Self> {
        let words = line.text.split(|symbol: char| !symbol.is_ascii_digit());
        let numbers: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
        match numbers[..] {
            [n_genes, n_samples] => {
                // Version 1.2 always has the column `Description`.
                let n_annotation_columns = usize::from(version == "#1.2");
                Some(Self { n_genes, n_samples, n_annotation_columns, n_annotation_rows: 0 })
            }
            [n_genes, n_samples, n_annotation_columns, n_annotation_rows] => {
                Some(Self { n_genes, n_samples, n_annotation_columns, n_annotation_rows })
            }
            _ => None,
        }
    }
}

/// The table of a GCT 1.2 or 1.3 file, if that is what `lines` are. There must be at least one line.
pub(super) fn gct<'a>(lines: &[Line<'a>]) -> Result<Option<Layout<'a>>> {
    // A spreadsheet may have quoted the version, and padded its line with delimiters.
    let version = lines[0].text.trim_matches(|symbol: char| symbol.is_whitespace() || "\";,".contains(symbol));
    if !matches!(version, "#1.2" | "#1.3") {
        return Ok(None);
    }
    let sizes = lines.get(1).and_then(|line| GctSizes::parse(line, version));
    let (Some(sizes), [_, _, header, below_header @ ..]) = (sizes, lines) else {
        bad_input!("a GCT file needs its numbers of rows and columns in line 2, and its header in line 3");
    };
    let rows = below_header.get(sizes.n_annotation_rows..).unwrap_or_default();
    let layout = genes_in_rows(header, rows, sizes.n_annotation_columns);

    let n_rows = rows.len();
    let n_columns = layout.value_columns().len();
    if n_rows != sizes.n_genes || n_columns != sizes.n_samples {
        bad_input!(
            "line 2 promises {} genes and {} samples, but there are {n_rows} and {n_columns}. Is the file cut off?",
            sizes.n_genes,
            sizes.n_samples
        );
    }
    Ok(Some(layout))
}

fn starts_with_marker(line: &Line, marker: &str) -> bool {
    line.text.trim_start_matches('"').starts_with(marker)
}

/// The lines between GEO's markers of a table's beginning and end.
fn between_markers<'a, 'b>(lines: &'b [Line<'a>]) -> Option<&'b [Line<'a>]> {
    let begin = lines.iter().position(|line| starts_with_marker(line, "!series_matrix_table_begin"))?;
    let end = lines.iter().position(|line| starts_with_marker(line, "!series_matrix_table_end"))?;
    lines.get(begin + 1..end)
}

/// The table of a GEO series matrix, if that is what `lines` are. There must be at least one line.
pub(super) fn geo<'a>(lines: &[Line<'a>]) -> Result<Option<Layout<'a>>> {
    if !starts_with_marker(&lines[0], "!Series_") && !starts_with_marker(&lines[0], "!series_matrix") {
        return Ok(None);
    }
    let Some(table) = between_markers(lines) else {
        bad_input!(
            "this GEO series matrix has no line `!series_matrix_table_end`, so it is cut off. Download it again"
        );
    };
    match table {
        [header, rows @ ..] if !rows.is_empty() => Ok(Some(genes_in_rows(header, rows, 0))),
        _ => bad_input!(
            "the table of this GEO series is empty, as it is for sequencing studies. Use the counts among the series' supplementary files"
        ),
    }
}
