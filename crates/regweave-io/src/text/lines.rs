//! Splits text into lines, under any line end. A line break inside a quoted cell ends no line.

use super::cells::{Cells, DELIMITERS, Row, closing_quote};

/// A quote that is not closed within this many bytes is an ordinary character. That is room for a long description,
/// and it bounds what a stray quote can swallow.
const LONGEST_QUOTED: usize = 4096;
/// What a line without content can hold beside white space: quotes, delimiters, DOS's end-of-file mark and a
/// byte-order mark.
const FILLERS: &str = "\";,|\u{1a}\u{feff}";
/// A first cell with this many words starts a sentence. Names such as `HLA A` can have two.
const FEWEST_SENTENCE_WORDS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// From 1, as an editor counts.
    pub number: usize,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn cells(&self, delimiter: u8) -> Cells<'a> {
        Cells::new(self.text, delimiter)
    }

    pub fn split(&self, delimiter: u8) -> Row<'a> {
        self.cells(delimiter).collect()
    }

    pub fn is_comment(&self) -> bool {
        let text = self.text.trim_start();
        text.starts_with(['#', '!']) || text.starts_with("//") || text.starts_with("```") || text.starts_with("\"# ")
    }

    /// Whether the line starts with several words or a label such as `Source:`, as a note does and a name does not.
    pub fn is_sentence(&self, delimiter: u8) -> bool {
        let Some(cell) = self.cells(delimiter).find(|cell| !cell.is_empty()) else { return false };
        cell.split_whitespace().count() >= FEWEST_SENTENCE_WORDS || cell.contains(": ") || cell.ends_with(':')
    }
}

/// Whether the file has other lines, such as empty ones, between `lines[at]` and the one before it.
pub(super) fn follows_gap(lines: &[Line], at: usize) -> bool {
    at > 0 && lines[at].number > lines[at - 1].number + 1
}

/// The lines that hold anything but white space and delimiters.
pub(super) fn split_lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut rest = text;
    let mut number = 1;
    while !rest.is_empty() {
        let extent = first_line(rest.as_bytes());
        let (line, after) = rest.split_at(extent.length);
        if line.chars().any(|symbol| !symbol.is_whitespace() && !FILLERS.contains(symbol)) {
            lines.push(Line { number, text: line });
        }
        rest = without_line_end(after);
        number += 1 + extent.quoted_breaks;
    }
    lines
}

/// How far a line reaches.
struct Extent {
    /// In bytes, without the line end.
    length: usize,
    /// How many line breaks its quoted cells hold.
    quoted_breaks: usize,
}

fn first_line(bytes: &[u8]) -> Extent {
    // Quotes mean nothing in a comment.
    let is_comment = matches!(bytes.first(), Some(b'#' | b'!'));
    let mut quoted_breaks = 0;
    let mut searched = 0;
    while let Some(offset) = memchr::memchr3(b'\n', b'\r', b'"', &bytes[searched..]) {
        let found = searched + offset;
        if bytes[found] != b'"' {
            return Extent { length: found, quoted_breaks };
        }
        searched = found + 1;
        if !is_comment && let Some(closing) = end_of_quoted_cell(bytes, found) {
            quoted_breaks += bytes[found..closing].iter().filter(|&&byte| byte == b'\n').count();
            searched = closing + 1;
        }
    }
    Extent { length: bytes.len(), quoted_breaks }
}

/// The position of the closing quote, if the quote at `opening` starts a cell and the closing one ends it.
fn end_of_quoted_cell(bytes: &[u8], opening: usize) -> Option<usize> {
    let is_boundary = |at: usize| bytes.get(at).is_none_or(|byte| DELIMITERS.contains(byte) || b"\r\n".contains(byte));
    if opening > 0 && !is_boundary(opening - 1) {
        return None;
    }
    let within_reach = &bytes[..bytes.len().min(opening + LONGEST_QUOTED)];
    closing_quote(within_reach, opening + 1).filter(|&closing| is_boundary(closing + 1))
}

/// `text` without the line end that it starts with. Windows' line end becomes `\r\r\n` when it is converted twice.
fn without_line_end(text: &str) -> &str {
    let length = match text.as_bytes() {
        [b'\r', b'\r', b'\n', ..] => 3,
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    };
    &text[length..]
}
