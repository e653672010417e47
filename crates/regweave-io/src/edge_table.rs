//! A table with an edge in each row, as networks and references both are: whether it has a header, and where the two
//! genes of each row are.

use std::borrow::Cow;
use std::ops::Range;

use regweave::{Result, bad_input, examples};

use crate::edge_columns::EdgeColumns;
use crate::text::guard::unguard;
use crate::text::numbers::{is_fractional, is_missing, is_number};
use crate::text::records::Records;

/// Where the score is in a table of regulator, target and score.
const USUAL_SCORE_COLUMN: usize = 2;
/// A narrower table of numbers is not taken for a matrix: it could be an edge table whose genes have numeric ids.
const NARROWEST_MATRIX: usize = 6;
/// This many rows decide whether a table is a matrix. Its rows are long, and all alike.
const MATRIX_ROWS: usize = 50;
/// A gene of the first row is looked for in this many rows, so that a long file is not split into cells twice.
const SEARCHED_ROWS: usize = 5000;

pub(crate) struct EdgeTable<'a> {
    pub records: Records<'a>,
    pub columns: EdgeColumns,
    has_header: bool,
}

impl<'a> EdgeTable<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let records = Records::new(text, 2)?;
        let first = records.row(0);
        if records.width < 2 {
            bad_input!("edges need two columns, regulator and target. The first row is {}", examples(&first));
        }
        let by_headings = EdgeColumns::new(&first, records.width);
        let has_header = is_header(&first, &by_headings, &records);
        let columns = if has_header { by_headings } else { EdgeColumns::new::<&str>(&[], records.width) };
        if looks_like_matrix(&records, columns.target) {
            bad_input!("this looks like a matrix. Give a list of edges, with regulator and target in each row");
        }
        Ok(Self { records, columns, has_header })
    }

    /// The rows below the header.
    pub fn edge_rows(&self) -> Range<usize> {
        usize::from(self.has_header)..self.records.n_rows()
    }

    /// The regulator and the target in `row`, which is the row at `at`.
    pub fn gene_names(&self, at: usize, row: &[Cow<str>]) -> Result<(String, String)> {
        let source = self.records.required_cell(at, row, self.columns.source, "regulator")?;
        let target = self.records.required_cell(at, row, self.columns.target, "target")?;
        Ok((unguard(source), unguard(target)))
    }
}

fn has_score(row: &[Cow<str>]) -> bool {
    row.get(USUAL_SCORE_COLUMN).is_some_and(|cell| is_number(cell))
}

/// Whether the `first` row is a header: it has a word above the scores, or headings for the two genes.
fn is_header(first: &[Cow<str>], by_headings: &EdgeColumns, records: &Records) -> bool {
    if has_score(first) {
        return false;
    }
    let has_word = first.get(USUAL_SCORE_COLUMN).is_some_and(|cell| !is_missing(cell));
    let is_above_scores = records.n_rows() > 1 && has_score(&records.row(1));
    (has_word && is_above_scores) || (by_headings.are_named && !is_edge_of_numbered_genes(first, records))
}

/// `Gene1` and `Gene2` are usual headings, but simulated genes have such names too. A heading does not come up again.
fn is_edge_of_numbered_genes(first: &[Cow<str>], records: &Records) -> bool {
    if first.len() != 2 || !first.iter().all(|cell| is_numbered_gene(cell)) {
        return false;
    }
    let mut later_cells = (1..records.n_rows().min(SEARCHED_ROWS)).flat_map(|at| records.row(at));
    later_cells.any(|cell| first.contains(&cell))
}

/// Whether a name is like `Gene1` or `gene_2`.
fn is_numbered_gene(name: &str) -> bool {
    let Some((start, number)) = name.split_at_checked("gene".len()) else { return false };
    start.eq_ignore_ascii_case("gene") && number.trim_start_matches('_').parse::<u32>().is_ok()
}

/// Whether a table has names across its first row, and below them only numbers, of which some are fractional.
fn looks_like_matrix(records: &Records, target_column: usize) -> bool {
    let first = records.row(0);
    // Our own edge table looks like that too, if its genes have numeric ids.
    if first.len() < NARROWEST_MATRIX || is_number(&first[1]) || first[target_column] == "target" {
        return false;
    }
    let mut has_fraction = false;
    for at in 1..records.n_rows().min(MATRIX_ROWS) {
        let row = records.row(at);
        if !row.iter().skip(1).all(|cell| is_number(cell)) {
            return false;
        }
        has_fraction |= row.iter().skip(target_column).any(|cell| is_fractional(cell));
    }
    has_fraction
}
