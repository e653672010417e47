//! Small tables of text: lists, references, sample sheets and edge tables.

use std::borrow::Cow;

use regweave::{Result, bad_input};

use super::cells::{self, DELIMITERS, Line};
use super::layout::{filled, is_index, is_sentence, median, sample, used};
use super::numbers::parse_any;

/// The rows of a small table, without its title, comments, footer, row numbers and empty leading columns.
pub(crate) struct Records<'a> {
    pub lines: Vec<Line<'a>>,
    pub delimiter: u8,
    /// The usual number of cells in a row.
    pub width: usize,
    /// The last line that was taken for a title.
    title: Option<Line<'a>>,
    /// How many leading cells are left out of the first row, and of the others.
    skipped: [usize; 2],
}

impl<'a> Records<'a> {
    /// `columns` is how many there must be at least. Only if that is more than one can spaces separate them.
    pub fn new(text: &'a str, columns: usize) -> Result<Self> {
        let mut lines = cells::lines(text);
        lines.retain(|line| !line.is_comment() && !line.text.starts_with("sep="));
        if lines.is_empty() {
            bad_input!("the file is empty");
        }
        let splits = |delimiter: &u8| {
            median(sample(&lines).map(|line| line.cells(*delimiter).count())) > 1
                && (*delimiter != b' ' || columns > 1 || lines.len() == 1)
        };
        let delimiter = DELIMITERS.into_iter().find(splits).unwrap_or(b'\t');
        let usual = median(sample(&lines).map(|line| filled(&line.split(delimiter))));
        let is_note =
            |line: &Line| is_sentence(line, delimiter) && (usual == 1 || filled(&line.split(delimiter)) < usual.max(3));
        let has_sentences =
            2 * sample(&lines).filter(|line| is_sentence(line, delimiter)).count() > sample(&lines).count();
        let is_title =
            |line: &Line| filled(&line.split(delimiter)) < columns.min(usual) || (is_note(line) && !has_sentences);
        let start = lines.iter().position(|line| !is_title(line)).unwrap_or(0);
        let stands_apart = |at: usize| at > 0 && lines[at].number > lines[at - 1].number + 1;
        let footer = lines[start + 1..].iter().rev().take_while(|line| is_title(line)).count();
        let end = (lines.len() - footer..lines.len())
            .find(|&at| stands_apart(at) || is_note(&lines[at]))
            .unwrap_or(lines.len());
        lines.truncate(end);
        lines.pop_if(|line| {
            start + 1 < end && line.cells(delimiter).next().is_some_and(|name| super::is_summary(&name))
        });
        let title = lines.drain(..start).next_back();

        let some: Vec<Vec<Cow<str>>> = sample(&lines).map(|line| line.split(delimiter)).collect();
        let empty = some.iter().map(|cells| cells.iter().take_while(|cell| cell.is_empty()).count()).min().unwrap_or(0);
        let width = median(some.iter().map(|cells| used(cells))) - empty;
        // pandas and R put row numbers first, under an empty heading or none.
        let (body, is_short) =
            (some.iter().skip(1).take(6), some.get(1).is_some_and(|next| next.len() == some[0].len() + 1));
        let numbered = width > columns
            && is_index(body.filter_map(|cells| cells.get(empty)))
            && (is_short || some[0][empty].is_empty());
        let skipped = [empty + usize::from(numbered && !is_short), empty + usize::from(numbered)];
        Ok(Self { lines, delimiter, width: width - usize::from(numbered), title, skipped })
    }

    pub fn row(&self, at: usize) -> Vec<Cow<'a, str>> {
        self.lines[at].cells(self.delimiter).skip(self.skipped[at.min(1)]).collect()
    }

    /// The cell of a row that must be there.
    pub fn cell<'b>(&self, at: usize, cells: &'b [Cow<str>], column: usize, what: &str) -> Result<&'b str> {
        match cells.get(column) {
            Some(cell) if !cell.is_empty() => Ok(cell),
            _ => bad_input!(
                "line {} has no {what} in column {}. Is the file cut off?",
                self.lines[at].number,
                column + 1 + self.skipped[1]
            ),
        }
    }

    /// Makes the header, which is known by one of `words`, the first row. Group labels may stand above it; and R heads
    /// row names and one column with a single cell, which looks like a title until the row below turns out to be data.
    pub fn find_header(&mut self, words: &[&str]) {
        let is_header = |at: usize| self.row(at).iter().any(|heading| words.contains(&&*cells::plain_word(heading)));
        let is_value = |cell: &Cow<str>| {
            parse_any(cell).is_some() || (1..self.lines.len()).any(|at| self.row(at).get(1) == Some(cell))
        };
        if is_header(0) {
            return;
        }
        if self.lines.len() > 2 && is_header(1) {
            self.lines.remove(0);
        } else if let Some(title) = self.title.filter(|_| self.width == 2 && self.row(0).get(1).is_some_and(is_value)) {
            self.lines.insert(0, title);
        }
    }

    /// The first column whose heading, as a plain word, is one of `words`; earlier words count first.
    pub fn column(&self, words: &[&str]) -> Option<usize> {
        let headings: Vec<String> = self.row(0).iter().map(|heading| cells::plain_word(heading)).collect();
        words.iter().find_map(|word| headings.iter().position(|heading| heading == word))
    }
}
