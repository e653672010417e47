//! Splits a line into cells, which may be quoted.

use std::borrow::Cow;

use super::short_decimal::short_decimal;

/// The delimiters that are tried, the likeliest first. A space stands for any run of white space.
pub(super) const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];

/// The cells of one line.
pub(super) type Row<'a> = Vec<Cow<'a, str>>;

/// The number of cells that are not empty.
pub(super) fn n_filled(row: &[Cow<str>]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// The number of cells up to the last one that is not empty.
pub(super) fn used_width(row: &[Cow<str>]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The position of the quote that closes the cell whose text starts at `start`. A doubled quote is part of the text.
pub(super) fn closing_quote(bytes: &[u8], mut start: usize) -> Option<usize> {
    loop {
        let quote = start + memchr::memchr(b'"', bytes.get(start..)?)?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        start = quote + 2;
    }
}

/// White space, a byte-order mark or a zero-width space.
fn is_padding(symbol: char) -> bool {
    symbol.is_whitespace() || matches!(symbol, '\u{feff}' | '\u{200b}')
}

/// The text of a cell that starts and ends with a quote.
fn unquote(cell: &str) -> Cow<'_, str> {
    let inner = cell[1..cell.len() - 1].trim_matches(is_padding);
    if inner.contains('"') { Cow::Owned(inner.replace("\"\"", "\"")) } else { Cow::Borrowed(inner) }
}

/// The cells of a line, without their quotes and the white space around them.
pub(super) struct Cells<'a> {
    /// The line from the next cell on; `None` after the last cell.
    rest: Option<&'a str>,
    delimiter: u8,
}

impl<'a> Cells<'a> {
    pub fn new(line: &'a str, delimiter: u8) -> Self {
        let line = if delimiter == b' ' { line.trim() } else { line };
        Self { rest: Some(line), delimiter }
    }

    /// Takes the next cell if it is a bare number with a decimal point or none: the quick way through most of a table.
    #[inline]
    pub fn plain_number(&mut self) -> Option<f64> {
        let rest = self.rest?;
        let (value, length) = short_decimal(rest.as_bytes()).or_else(|| fast_float2::parse_partial(rest).ok())?;
        self.rest = match rest.as_bytes().get(length) {
            None => None,
            Some(&byte) if byte == self.delimiter => Some(&rest[length + 1..]),
            Some(_) => return None,
        };
        Some(value)
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        let delimiter = self.delimiter;
        // Where tabs are the delimiter, a leading one ends an empty cell.
        let is_leading_padding = |symbol: char| is_padding(symbol) && (symbol != '\t' || delimiter != b'\t');
        let rest = self.rest?.trim_start_matches(is_leading_padding);

        // A delimiter between the quotes is part of the cell.
        let closing = if rest.starts_with('"') { closing_quote(rest.as_bytes(), 1) } else { None };
        let search_from = closing.unwrap_or(0);
        let is_delimiter = |&byte: &u8| byte == delimiter || (delimiter == b' ' && byte == b'\t');
        let end = rest.as_bytes()[search_from..].iter().position(is_delimiter).map(|offset| search_from + offset);
        self.rest = end.map(|end| &rest[end + 1..]);

        let cell = rest[..end.unwrap_or(rest.len())].trim_end_matches(is_padding);
        let is_quoted = closing.is_some_and(|closing| closing + 1 == cell.len());
        Some(if is_quoted { unquote(cell) } else { Cow::Borrowed(cell) })
    }
}
