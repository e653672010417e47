//! Small tables of text: lists, references, sample sheets and edge tables.
//!
//! Unlike an expression table they need not hold any number, so their shape is told from the counts of cells alone.

use std::borrow::Cow;

use regweave::{Result, bad_input};

use super::cells::{DELIMITERS, Row, n_filled, used_width};
use super::lines::{Line, follows_gap, split_lines};
use super::numbers::is_number;
use super::survey::{INDEX_ROWS, median, sample, sample_rows};
use super::words::{is_index, is_summary, plain_word};

/// A note fills fewer cells than this, or than a row does. It can take two if it holds the delimiter, as in a comma.
const FEWEST_CELLS_BEYOND_NOTE: usize = 3;

/// The rows of a small table, without its title, comments, footer, row numbers and empty leading columns.
pub(crate) struct Records<'a> {
    /// There is at least one.
    lines: Vec<Line<'a>>,
    pub delimiter: u8,
    /// The usual number of cells in a row.
    pub width: usize,
    /// The last line that was taken for a title.
    title: Option<Line<'a>>,
    margin: Margin,
}

impl<'a> Records<'a> {
    /// Finds a table of at least `min_columns` columns in `text`.
    pub fn new(text: &'a str, min_columns: usize) -> Result<Self> {
        let mut lines = split_lines(text);
        // A line such as `sep=;` tells Excel the delimiter.
        lines.retain(|line| !line.is_comment() && !line.text.starts_with("sep="));
        if lines.is_empty() {
            bad_input!("the file is empty");
        }
        let delimiter = find_delimiter(&lines, min_columns);

        let shape = RowShape::of(&lines, delimiter, min_columns);
        let start = lines.iter().position(|line| !shape.is_outside_table(line)).unwrap_or(0);
        let title = lines[..start].last().copied();
        lines.drain(..start);
        shape.drop_footer(&mut lines);

        let sampled = sample_rows(&lines, delimiter);
        let full_width = median(sampled.iter().map(|row| used_width(row)));
        let margin = Margin::of(&sampled, full_width, min_columns);
        Ok(Self { lines, delimiter, width: full_width - margin.other_rows, title, margin })
    }

    /// The number of rows, with the header if there is one.
    pub fn n_rows(&self) -> usize {
        self.lines.len()
    }

    /// The number of a row's line in the file.
    pub fn line_number(&self, at: usize) -> usize {
        self.lines[at].number
    }

    pub fn row(&self, at: usize) -> Row<'a> {
        let margin = if at == 0 { self.margin.first_row } else { self.margin.other_rows };
        self.lines[at].cells(self.delimiter).skip(margin).collect()
    }

    /// The cell in `column` of `row`, which is the row at `at`. If it is empty, the error says `what` is missing.
    pub fn required_cell<'b>(&self, at: usize, row: &'b [Cow<str>], column: usize, what: &str) -> Result<&'b str> {
        match row.get(column) {
            Some(cell) if !cell.is_empty() => Ok(cell),
            _ => bad_input!(
                "line {} has no {what} in column {}. Is the file cut off?",
                self.line_number(at),
                self.margin.other_rows + column + 1
            ),
        }
    }

    /// Makes the header, which is known by one of `words`, the first row.
    pub fn find_header(&mut self, words: &[&str]) {
        let is_header = |at: usize| self.row(at).iter().any(|heading| words.contains(&plain_word(heading).as_str()));
        if is_header(0) {
            return;
        }
        if self.n_rows() > 2 && is_header(1) {
            // Group labels stand above the header.
            self.lines.remove(0);
        } else if let Some(title) = self.title
            && self.width == 2
            && self.starts_with_data()
        {
            // R heads row names and one column with a single cell, which looked like a title.
            self.lines.insert(0, title);
        }
    }

    /// Whether the first row's second cell is a value and no heading: it is a number, or it recurs in its column.
    fn starts_with_data(&self) -> bool {
        let first = self.row(0);
        let Some(cell) = first.get(1) else { return false };
        is_number(cell) || (1..self.n_rows()).any(|at| self.row(at).get(1) == Some(cell))
    }

    /// The first column whose heading, as a plain word, is one of `words`; earlier words count first.
    pub fn column(&self, words: &[&str]) -> Option<usize> {
        let headings: Vec<String> = self.row(0).iter().map(|heading| plain_word(heading)).collect();
        words.iter().find_map(|word| headings.iter().position(|heading| heading == word))
    }
}

/// The likeliest delimiter that splits most lines.
fn find_delimiter(lines: &[Line], min_columns: usize) -> u8 {
    // In a list with one name to a line, a space is part of the name.
    let spaces_separate = min_columns > 1 || lines.len() == 1;
    let splits = |delimiter: u8| median(sample(lines).map(|line| line.cells(delimiter).count())) > 1;
    let mut candidates = DELIMITERS.into_iter().filter(|&delimiter| delimiter != b' ' || spaces_separate);
    candidates.find(|&delimiter| splits(delimiter)).unwrap_or(b'\t')
}

/// What tells a row of the table from a title or a note.
struct RowShape {
    delimiter: u8,
    /// How many cells a row usually fills.
    usual_filled: usize,
    /// The fewest that it fills.
    min_filled: usize,
    /// Whether most lines start with several words, so that this does not mark a title.
    rows_are_sentences: bool,
}

impl RowShape {
    fn of(lines: &[Line], delimiter: u8, min_columns: usize) -> Self {
        let usual_filled = median(sample(lines).map(|line| n_filled(&line.split(delimiter))));
        let n_sentences = sample(lines).filter(|line| line.is_sentence(delimiter)).count();
        let rows_are_sentences = 2 * n_sentences > sample(lines).count();
        Self { delimiter, usual_filled, min_filled: min_columns.min(usual_filled), rows_are_sentences }
    }

    /// Whether a line is a sentence that is not as wide as a row. In a list of one column, any sentence is a note.
    fn is_note(&self, line: &Line) -> bool {
        let is_narrow = n_filled(&line.split(self.delimiter)) < self.usual_filled.max(FEWEST_CELLS_BEYOND_NOTE);
        line.is_sentence(self.delimiter) && (self.usual_filled == 1 || is_narrow)
    }

    /// Whether a line at the top or the bottom of the file may be a title or a footer.
    fn is_outside_table(&self, line: &Line) -> bool {
        n_filled(&line.split(self.delimiter)) < self.min_filled || (self.is_note(line) && !self.rows_are_sentences)
    }

    /// Drops the footer and a last row of totals, but never the first line.
    ///
    /// A narrow last line could also be a row that is cut off, which must be an error. So a footer has to start with
    /// a note, or stand apart from the table.
    fn drop_footer(&self, lines: &mut Vec<Line>) {
        let n_outside = lines[1..].iter().rev().take_while(|line| self.is_outside_table(line)).count();
        let starts_footer = |&at: &usize| follows_gap(lines, at) || self.is_note(&lines[at]);
        if let Some(footer) = (lines.len() - n_outside..lines.len()).find(starts_footer) {
            lines.truncate(footer);
        }
        if lines.len() > 1 {
            lines.pop_if(|line| line.cells(self.delimiter).next().is_some_and(|name| is_summary(&name)));
        }
    }
}

/// How many leading cells are left out: empty columns, and then row numbers.
struct Margin {
    first_row: usize,
    other_rows: usize,
}

impl Margin {
    /// The margin of `rows` that use `full_width` cells, of which at least `min_columns` must remain.
    fn of(rows: &[Row], full_width: usize, min_columns: usize) -> Self {
        let leading_empty = |row: &Row| row.iter().take_while(|cell| cell.is_empty()).count();
        let n_empty = rows.iter().map(leading_empty).min().unwrap_or(0);

        // pandas puts row numbers under an empty heading, and R under none.
        let header = &rows[0];
        let header_is_short = rows.get(1).is_some_and(|next| next.len() == header.len() + 1);
        let first_cells = rows[1..].iter().take(INDEX_ROWS).filter_map(|row| row.get(n_empty));
        let has_row_numbers = full_width - n_empty > min_columns
            && is_index(first_cells)
            && (header_is_short || header[n_empty].is_empty());
        Self {
            first_row: n_empty + usize::from(has_row_numbers && !header_is_short),
            other_rows: n_empty + usize::from(has_row_numbers),
        }
    }
}
