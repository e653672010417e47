//! Finds the table in a text file of no known format: its delimiter, its rows and its header.
//!
//! From top to bottom such a file can hold titles, a header, rows of units, the rows of values, and a footer. Comments
//! can stand anywhere.

use std::borrow::Cow;

use regweave::data::Note;
use regweave::{Result, bad_input};

use super::cells::{Row, n_filled, used_width};
use super::layout::{Layout, Role};
use super::lines::{Line, follows_gap};
use super::numbers::{is_missing, is_number, parse_any};
use super::roles::assign_roles;
use super::survey::{find_delimiter, median, sample_rows};
use super::words::{has_digit, is_annotation, is_axis_word};

/// At most this many rows of units or group labels are skipped below the header. More rows of words are likelier a
/// fault, which the user should hear of.
const MOST_LABEL_ROWS: usize = 3;
/// A first row of at least this many rising numbers is a header of times or doses. By chance, n values rise once in n!
/// tables, so with fewer it would happen too often.
const FEWEST_RISING: usize = 4;

/// The layout of the table among `lines`.
pub(super) fn detect<'a>(lines: &[Line<'a>], notes: &mut Vec<Note>) -> Result<Layout<'a>> {
    let content: Vec<Line> = lines.iter().copied().filter(|line| !line.is_comment()).collect();
    if content.is_empty() {
        bad_input!("there are only comment lines, and no table");
    }
    let shape = RowShape::of(&content);
    let delimiter = shape.delimiter;
    let mut rows = shape.without_title_and_footer(&content).to_vec();

    let first_row = rows[0].split(delimiter);
    let later_rows = sample_rows(&rows[1..], delimiter);
    let mut header = if is_header(&first_row, &later_rows) {
        rows.remove(0);
        drop_label_rows(&mut rows, delimiter);
        Some(first_row)
    } else {
        let line_above = lines.iter().rfind(|line| line.number < rows[0].number);
        line_above.and_then(|line| header_in_comment(line, &shape, &later_rows))
    };
    if rows.is_empty() {
        bad_input!("there is a header but no row of values");
    }
    let n_skipped = lines.len() - rows.len() - usize::from(header.is_some());
    if n_skipped > 0 {
        notes.push(Note::new(format!("skipped {n_skipped} title, comment or footer lines")));
    }

    let sampled = sample_rows(&rows, delimiter);
    let mut width = usual_width(&sampled);
    if let Some(header) = &mut header {
        align_header(header, width);
        width = header.len();
    }
    let mut layout = Layout { delimiter, header, roles: vec![Role::Value; width], rows, genes_in: None };
    assign_roles(&mut layout, &sampled, notes);
    Ok(layout)
}

/// What tells a row of the table from a title or a note, which are narrower.
struct RowShape {
    delimiter: u8,
    /// The fewest filled cells that a row has.
    min_filled: usize,
}

impl RowShape {
    fn of(content: &[Line]) -> Self {
        let delimiter = find_delimiter(content);
        let sampled = sample_rows(content, delimiter);
        let usual = median(sampled.iter().filter(|row| has_number(row)).map(|row| n_filled(row)));
        // A header may lack its corner cell, and a row of a wide table may have gaps in up to a quarter of its cells.
        let without_corner = usual.saturating_sub(1);
        let with_gaps = usual * 3 / 4 + 1;
        Self { delimiter, min_filled: without_corner.min(with_gaps) }
    }

    fn is_wide(&self, line: &Line) -> bool {
        n_filled(&line.split(self.delimiter)) >= self.min_filled
    }

    /// Whether a line is narrow and holds no values.
    fn may_be_note(&self, line: &Line) -> bool {
        !self.is_wide(line) && !line.cells(self.delimiter).skip(1).any(|cell| is_number(&cell))
    }

    /// The lines of the table, of which there is at least one.
    ///
    /// A narrow last line could also be a row that is cut off, which must be an error. So a footer has to start with
    /// a sentence, or stand apart from the table.
    fn without_title_and_footer<'a, 'b>(&self, content: &'b [Line<'a>]) -> &'b [Line<'a>] {
        let start = content.iter().position(|line| self.is_wide(line)).unwrap_or(0);
        let lines = &content[start..];
        let n_narrow = lines[1..].iter().rev().take_while(|line| self.may_be_note(line)).count();
        let starts_footer = |&at: &usize| follows_gap(lines, at) || lines[at].is_sentence(self.delimiter);
        let end = (lines.len() - n_narrow..lines.len()).find(starts_footer).unwrap_or(lines.len());
        &lines[..end]
    }
}

fn has_number(row: &[Cow<str>]) -> bool {
    row.iter().any(|cell| is_number(cell))
}

/// How many cells after the first are neither numbers nor missing.
fn count_words(row: &[Cow<str>]) -> usize {
    row.iter().skip(1).filter(|cell| !is_missing(cell) && !is_number(cell)).count()
}

fn has_only_whole_numbers(row: &[Cow<str>]) -> bool {
    row.iter().filter_map(|cell| parse_any(cell)).all(|value| value.fract() == 0.0)
}

/// Whether the `first` row of a table names its columns, though its names may be numbers, such as times.
fn is_header(first: &[Cow<str>], later: &[Row]) -> bool {
    let corner = &first[0];
    let is_heading = is_axis_word(corner) || (is_annotation(corner) && !has_digit(corner));
    if corner.is_empty() || is_heading {
        return true;
    }

    let numbers: Vec<f64> = first.iter().skip(1).filter_map(|cell| parse_any(cell)).collect();
    // The more numbers the row has, the more words it needs beyond those that the columns of annotations give any row.
    let usual_words = median(later.iter().map(|row| count_words(row)));
    let is_wordy = count_words(first) > usual_words + numbers.len() / 2;
    let rises = numbers.len() >= FEWEST_RISING && numbers.is_sorted_by(|a, b| a < b);
    let alone_is_whole =
        !numbers.is_empty() && has_only_whole_numbers(first) && !later.iter().any(|row| has_only_whole_numbers(row));
    // R leaves out the heading of the row names.
    let lacks_corner =
        later.first().is_some_and(|next| next.len() == first.len() + 1 && used_width(next) == next.len());
    is_wordy || rises || alone_is_whole || lacks_corner
}

/// Drops the rows of units or group labels that follow a header, unless no row would be left.
fn drop_label_rows(rows: &mut Vec<Line>, delimiter: u8) {
    let holds_labels = |line: &Line| {
        let row = line.split(delimiter);
        !has_number(&row) && 2 * count_words(&row) >= row.len()
    };
    let n_labels = rows.iter().take(MOST_LABEL_ROWS).take_while(|line| holds_labels(line)).count();
    if n_labels < rows.len() {
        rows.drain(..n_labels);
    }
}

/// The header in a comment such as `#gene a b`, if that is as wide as the `rows`, give or take the corner cell.
fn header_in_comment<'a>(line: &Line<'a>, shape: &RowShape, rows: &[Row]) -> Option<Row<'a>> {
    if !line.is_comment() || !shape.is_wide(line) {
        return None;
    }
    let uncommented = Line { text: line.text.trim_start_matches(['#', ' ']), ..*line };
    let header = uncommented.split(shape.delimiter);
    let row_width = median(rows.iter().map(|row| used_width(row)));
    (used_width(&header).abs_diff(row_width) <= 1).then_some(header)
}

/// The usual number of cells in a row, without the columns at the end that are empty in all `rows`.
fn usual_width(rows: &[Row]) -> usize {
    let usual = median(rows.iter().map(Vec::len));
    let most_used = rows.iter().map(|row| used_width(row)).max().unwrap_or(0);
    usual.min(most_used)
}

/// Drops the empty cells at the end of a header, and adds the corner cell if R left it out.
fn align_header(header: &mut Row, row_width: usize) {
    header.truncate(used_width(header));
    let has_corner = header.first().is_some_and(|corner| corner.is_empty() || is_axis_word(corner));
    if row_width == header.len() + 1 && !has_corner {
        header.insert(0, Cow::Borrowed(""));
    }
}
