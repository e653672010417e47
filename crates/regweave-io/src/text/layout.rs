//! Where the table is in a text file: its delimiter, its header and its rows.

use std::borrow::Cow;

use regweave::data::Note;
use regweave::{Result, bad_input};

use super::cells::{DELIMITERS, Line, plain_word};
use super::numbers::{is_missing, parse_any};
use super::roles::{ANNOTATIONS, Role};
use crate::orientation::{Axis, corner_axis};

pub(super) struct Layout<'a> {
    pub delimiter: u8,
    /// One heading per column, if there is a header.
    pub header: Option<Vec<Cow<'a, str>>>,
    pub roles: Vec<Role>,
    pub rows: Vec<Line<'a>>,
    /// Which axis the format says that the genes are on.
    pub genes_in: Option<Axis>,
}

/// Some lines from the start, and some spread over the rest; fewer if they are long.
pub(super) fn sample<'a, 'b>(lines: &'b [Line<'a>]) -> impl Iterator<Item = &'b Line<'a>> {
    let length = lines.get(lines.len() / 2).map_or(1, |line| line.text.len());
    let count = (20_000 / length).clamp(6, 200).min(lines.len());
    lines[..count].iter().chain(lines[count..].iter().step_by((lines.len() / count.max(1)).max(1)))
}

/// The first delimiter that gives at least half as many numbers as the best one does.
pub(super) fn delimiter(lines: &[Line]) -> u8 {
    let some: Vec<&Line> = sample(lines).collect();
    let some = || some.iter().rev().step_by(some.len().div_ceil(12).max(1));
    let counts = DELIMITERS.map(|delimiter| {
        some()
            .map(|line| line.cells(delimiter).take(64).skip(1).filter(|cell| parse_any(cell).is_some()).count())
            .sum::<usize>()
    });
    let best = counts.into_iter().max().unwrap_or(0);
    let is_used = |delimiter: u8| some().any(|line| line.text.contains(char::from(delimiter)));
    DELIMITERS
        .into_iter()
        .zip(counts)
        .find(|&(delimiter, count)| 2 * count >= best && is_used(delimiter))
        .map_or(b'\t', |(delimiter, _)| delimiter)
}

pub(crate) fn filled(cells: &[Cow<str>]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The number of cells up to the last one that is not empty.
pub(crate) fn used(cells: &[Cow<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)
}

pub(crate) fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

/// Whether the cells count up in steps of 1 from 0 or 1.
pub(crate) fn is_index<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> bool {
    let numbers: Option<Vec<usize>> = cells.into_iter().map(|cell| cell.as_ref().parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.len() > 1 && numbers[0] <= 1 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1)
    })
}

/// Whether the first row of a table names its columns, though its names may be numbers, such as times.
fn is_header(cells: &[Cow<str>], body: &[Vec<Cow<str>>]) -> bool {
    let numbers: Vec<f64> = cells.iter().skip(1).filter_map(|cell| parse_any(cell)).collect();
    let words =
        |cells: &[Cow<str>]| cells.iter().skip(1).filter(|cell| !is_missing(cell) && parse_any(cell).is_none()).count();
    let is_whole =
        |cells: &[Cow<str>]| cells.iter().filter_map(|cell| parse_any(cell)).all(|value| value.fract() == 0.0);
    let corner = &cells[0];
    let names_an_axis = !corner.contains(|symbol: char| symbol.is_ascii_digit())
        && (corner_axis(corner).is_some() || ANNOTATIONS.contains(&&*plain_word(corner)));
    let rises = numbers.len() > 3 && numbers.is_sorted_by(|a, b| a < b);
    words(cells) > median(body.iter().map(|cells| words(cells))) + numbers.len() / 2
        || corner.is_empty()
        || names_an_axis
        || rises
        || (!numbers.is_empty() && is_whole(cells) && body.iter().all(|cells| !is_whole(cells)))
        || body.first().is_some_and(|next| next.len() == cells.len() + 1 && used(next) == next.len())
}

impl<'a> Layout<'a> {
    /// Finds the table among `lines`, of which there is at least one.
    pub fn detect(lines: &[Line<'a>], notes: &mut Vec<Note>) -> Result<Self> {
        let content: Vec<Line> = lines.iter().copied().filter(|line| !line.is_comment()).collect();
        if content.is_empty() {
            bad_input!("there are only comment lines, and no table");
        }
        let delimiter = delimiter(&content);
        let split = |lines: &[Line<'a>]| sample(lines).map(|line| line.split(delimiter)).collect::<Vec<_>>();
        let has_number = |cells: &Vec<Cow<str>>| cells.iter().any(|cell| parse_any(cell).is_some());
        let usual = median(split(&content).iter().filter(|cells| has_number(cells)).map(|cells| filled(cells)));
        // A title is narrower than the rows of the table.
        let is_wide = |line: &Line| {
            filled(&line.split(delimiter))
                >= (usual.saturating_sub(1).min(usual * 3 / 4 + 1)).max(usual.min(3).saturating_sub(1))
        };
        let start = content.iter().position(is_wide).unwrap_or(0);
        // So is a note below it, which also stands apart and holds no values.
        let footer = content[start..]
            .iter()
            .rev()
            .take_while(|line| !is_wide(line) && line.cells(delimiter).skip(1).all(|cell| parse_any(&cell).is_none()))
            .count();
        let apart = (content.len() - footer..content.len()).find(|&at| {
            at > start && (content[at].number > content[at - 1].number + 1 || is_sentence(&content[at], delimiter))
        });
        let mut rows = content[start..apart.unwrap_or(content.len())].to_vec();

        let (first, body) = (rows[0].split(delimiter), split(&rows[1..]));
        let mut header = is_header(&first, &body).then_some(first);
        if header.is_some() {
            // Rows of units or group labels can follow it.
            let is_labels = |line: &&Line| {
                let cells = line.split(delimiter);
                !has_number(&cells) && 2 * cells.iter().skip(1).filter(|cell| !is_missing(cell)).count() >= cells.len()
            };
            let labels = rows[1..].iter().take(3).take_while(is_labels).count();
            rows.drain(..=if labels + 1 < rows.len() { labels } else { 0 });
        } else if let Some(comment) =
            lines.iter().rfind(|line| line.number < rows[0].number).filter(|line| line.is_comment() && is_wide(line))
        {
            let cells = Line { text: comment.text.trim_start_matches(['#', ' ']), ..*comment }.split(delimiter);
            header = (used(&cells).abs_diff(median(body.iter().map(|cells| used(cells)))) <= 1).then_some(cells);
        }
        if rows.is_empty() {
            bad_input!("there is a header but no row of values");
        }
        let skipped = lines.len() - rows.len() - usize::from(header.is_some());
        notes.extend((skipped > 0).then(|| Note::new(format!("skipped {skipped} title, comment or footer lines"))));

        let body = split(&rows);
        let mut width =
            median(body.iter().map(|cells| cells.len())).min(body.iter().map(|cells| used(cells)).max().unwrap_or(0));
        if let Some(header) = &mut header {
            header.truncate(used(header));
            // R leaves out the heading of the row names.
            if width == header.len() + 1
                && !header.first().is_some_and(|corner| corner.is_empty() || is_axis_word(corner))
            {
                header.insert(0, Cow::Borrowed(""));
            }
            width = header.len();
        }
        let mut layout = Self { delimiter, header, roles: vec![Role::Value; width], rows, genes_in: None };
        layout.assign_roles(&body, notes);
        Ok(layout)
    }

    pub fn heading(&self, column: usize) -> &str {
        self.header.as_ref().and_then(|header| header.get(column)).map_or("", |heading| heading)
    }
}

/// Whether a heading says what the rows are, as `gene` does and `Gene1` does not.
pub(super) fn is_axis_word(heading: &str) -> bool {
    corner_axis(heading).is_some() && !heading.contains(|symbol: char| symbol.is_ascii_digit())
}

/// Whether a line starts with several words, as a note does and a name does not.
pub(crate) fn is_sentence(line: &Line, delimiter: u8) -> bool {
    line.cells(delimiter)
        .find(|cell| !cell.is_empty())
        .is_some_and(|cell| cell.split_whitespace().count() > 2 || cell.contains(": ") || cell.ends_with(':'))
}
