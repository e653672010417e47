//! Which columns of a text table hold the values, and which one holds the names.
//!
//! The values are the columns of numbers, without the annotations that stand before or after them. The names are
//! usually in the first column. Both are judged from the headings and from a sample of the rows.

use std::collections::HashSet;

use regweave::data::Note;
use regweave::examples;

use super::cells::Row;
use super::layout::{Layout, Role};
use super::numbers::{is_fractional, is_missing, is_number};
use super::survey::INDEX_ROWS;
use super::words::{is_annotation, is_axis_word, is_index, plain_word};

/// This many cells decide whether a column is text. More would outvote more stray words, but every column of a wide
/// table pays for them.
const JUDGED_CELLS: usize = 40;
/// A column with this many fractional numbers holds measurements. A single one could be a name that looks like one.
const MIN_MEASUREMENTS: usize = 2;
/// At most this many columns of whole numbers are taken for ids or positions: enough for a chromosome, a start and an
/// end. More would risk dropping samples of counts.
const MOST_ID_COLUMNS: usize = 3;

/// One column, as far as the sampled rows show it.
#[derive(Clone, Copy)]
struct Column<'a> {
    /// From 0.
    position: usize,
    /// Empty if there is none.
    heading: &'a str,
    rows: &'a [Row<'a>],
}

impl<'a> Column<'a> {
    /// The cells that are not missing.
    fn cells(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().filter_map(|row| row.get(self.position)).map(|cell| &**cell).filter(|cell| !is_missing(cell))
    }

    fn is_blank(&self) -> bool {
        self.heading.is_empty() && self.cells().next().is_none()
    }

    /// Whether most cells are words. Measurements among words, such as `<LOD`, are not text but values with faults in
    /// them, which the user should hear of.
    fn is_text(&self) -> bool {
        let judged = || self.cells().take(JUDGED_CELLS);
        if judged().filter(|cell| is_fractional(cell)).count() >= MIN_MEASUREMENTS {
            return false;
        }
        let n_words = judged().filter(|cell| !is_number(cell)).count();
        2 * n_words > judged().count()
    }

    fn holds_whole_numbers(&self) -> bool {
        self.cells().all(|cell| cell.parse::<i64>().is_ok())
    }

    fn holds_row_numbers(&self) -> bool {
        is_index(self.cells().take(INDEX_ROWS))
    }

    fn has_no_repeats(&self) -> bool {
        let mut seen = HashSet::new();
        self.cells().all(|cell| seen.insert(cell))
    }

    /// What a message calls it.
    fn description(&self) -> String {
        if self.heading.is_empty() { format!("column {}", self.position + 1) } else { self.heading.to_owned() }
    }
}

/// Sets the role of each column of `layout`, judging by the sampled `rows`, and notes the columns that are skipped.
pub(super) fn assign_roles(layout: &mut Layout, rows: &[Row], notes: &mut Vec<Note>) {
    let columns: Vec<Column> = (0..layout.roles.len())
        .map(|position| Column { position, heading: layout.heading(position), rows })
        .filter(|column| !column.is_blank())
        .collect();
    let Some((&first, others)) = columns.split_first() else { return };

    let (texts, mut values): (Vec<Column>, Vec<Column>) = others.iter().partition(|column| column.is_text());
    drop_outer_annotations(&mut values);
    drop_leading_ids(&mut values, &texts);

    // R and pandas leave the heading of their row names empty.
    let has_empty_corner = layout.header.is_some() && first.heading.is_empty();
    let names = if has_empty_corner || labels_the_rows(first, &values) {
        Some(names_behind(first, &texts, &values).unwrap_or(first))
    } else {
        values.insert(0, first);
        names_elsewhere(&texts)
    };
    // If nothing looks like values, all is read as values, so that the error names the first cell that is no number.
    if values.is_empty() {
        values.extend(others);
    }

    let mut roles = vec![Role::Skipped; layout.roles.len()];
    for column in values {
        roles[column.position] = Role::Value;
    }
    if let Some(column) = names {
        roles[column.position] = Role::Name;
    }
    note_skipped(&columns, &roles, notes);
    layout.roles = roles;
}

/// Drops the columns at either end that are headed as annotations, such as `Length` or `padj`. Between other columns
/// such a heading is taken for the name of a sample or a gene.
fn drop_outer_annotations(values: &mut Vec<Column>) {
    let n_leading = values.iter().take_while(|column| is_annotation(column.heading)).count();
    values.drain(..n_leading);
    while values.last().is_some_and(|column| is_annotation(column.heading)) {
        values.pop();
    }
}

/// Drops a few columns of whole numbers that stand before a column of text: they are ids or positions. They must be
/// fewer than the columns that remain.
fn drop_leading_ids(values: &mut Vec<Column>, texts: &[Column]) {
    let mut n_ids = 0;
    for text in texts {
        let n_before = values.partition_point(|column| column.position < text.position);
        let n_after = values.len() - n_before;
        if n_before <= MOST_ID_COLUMNS && n_before < n_after {
            n_ids = n_ids.max(n_before);
        }
    }
    if values[..n_ids].iter().all(Column::holds_whole_numbers) {
        values.drain(..n_ids);
    }
}

/// Whether the `first` column labels the rows, and is not one more column of `values`.
fn labels_the_rows(first: Column, values: &[Column]) -> bool {
    first.is_text() || is_annotation(first.heading) || is_axis_word(first.heading) || holds_numeric_ids(first, values)
}

/// Whether a column holds numbers such as Entrez ids. Counts can be whole and distinct too, so something else must set
/// the column apart from the `values`.
fn holds_numeric_ids(column: Column, values: &[Column]) -> bool {
    if !column.holds_whole_numbers() || !column.has_no_repeats() {
        return false;
    }
    column.heading.is_empty()
        || plain_word(column.heading).ends_with("id")
        || column.holds_row_numbers()
        || !values.iter().all(Column::holds_whole_numbers)
}

/// The column of names, if the `first` only holds row numbers or chromosomes. It stands before the values, and either
/// is headed as names or follows the first directly.
fn names_behind<'a>(first: Column, texts: &[Column<'a>], values: &[Column]) -> Option<Column<'a>> {
    let holds_chromosomes = plain_word(first.heading).starts_with("chr");
    if !first.holds_row_numbers() && !holds_chromosomes {
        return None;
    }
    let first_value = values.first()?;
    let mut before_values = texts.iter().copied().filter(|text| text.position < first_value.position);
    before_values.find(|text| is_axis_word(text.heading) || text.position == first.position + 1)
}

/// The column of names in a table that starts with values: the text that is headed as names, or else has no repeats.
fn names_elsewhere<'a>(texts: &[Column<'a>]) -> Option<Column<'a>> {
    let headed = texts.iter().find(|text| is_axis_word(text.heading));
    headed.or_else(|| texts.iter().find(|text| text.has_no_repeats())).copied()
}

fn note_skipped(columns: &[Column], roles: &[Role], notes: &mut Vec<Note>) {
    let skipped: Vec<String> =
        columns.iter().filter(|column| roles[column.position] == Role::Skipped).map(Column::description).collect();
    if !skipped.is_empty() {
        notes.push(Note::new(format!("skipped {} annotation columns: {}", skipped.len(), examples(&skipped))));
    }
}
