//! Lines and cells, with quotes.

use std::borrow::Cow;

use super::numbers::short_decimal;

/// The delimiters that are tried, the likeliest first. A space stands for any run of white space.
pub(crate) const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
}

/// The position of the quote that closes the cell whose text starts at `start`.
fn closing_quote(bytes: &[u8], mut start: usize) -> Option<usize> {
    loop {
        let at = start + memchr::memchr(b'"', bytes.get(start..)?)?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        start = at + 2;
    }
}

/// The lines that hold anything but white space and delimiters. A line break inside a quoted cell ends no line.
pub(crate) fn lines(text: &str) -> Vec<Line<'_>> {
    const LONGEST_QUOTED: usize = 4096;
    let (bytes, mut lines) = (text.as_bytes(), Vec::new());
    let is_boundary = |at: usize| bytes.get(at).is_none_or(|byte| DELIMITERS.contains(byte) || b"\r\n".contains(byte));
    let (mut start, mut from, mut number, mut inner_breaks) = (0, 0, 1, 0);
    while start < bytes.len() {
        let at = memchr::memchr3(b'\n', b'\r', b'"', &bytes[from..]).map_or(bytes.len(), |at| from + at);
        from = at + 1;
        if bytes.get(at) == Some(&b'"') {
            let opens = (at == start || is_boundary(at - 1)) && !matches!(bytes[start], b'#' | b'!');
            if let Some(end) = opens
                .then(|| closing_quote(&bytes[..bytes.len().min(at + LONGEST_QUOTED)], from))
                .flatten()
                .filter(|&end| is_boundary(end + 1))
            {
                inner_breaks += bytes[from..end].iter().filter(|&&byte| byte == b'\n').count();
                from = end + 1;
            }
            continue;
        }
        let line = &text[start..at];
        if line.chars().any(|symbol| !symbol.is_whitespace() && !"\";,|\u{1a}\u{feff}".contains(symbol)) {
            lines.push(Line { number, text: line });
        }
        while bytes.get(at) == Some(&b'\r')
            && bytes.get(from..).is_some_and(|rest| rest.starts_with(b"\n") || rest.starts_with(b"\r\n"))
            && bytes[from - 1] != b'\n'
        {
            from += 1;
        }
        (start, number, inner_breaks) = (from, number + 1 + inner_breaks, 0);
    }
    lines
}

impl<'a> Line<'a> {
    pub fn cells(&self, delimiter: u8) -> Cells<'a> {
        Cells { rest: Some(if delimiter == b' ' { self.text.trim() } else { self.text }), delimiter }
    }

    pub fn split(&self, delimiter: u8) -> Vec<Cow<'a, str>> {
        self.cells(delimiter).collect()
    }

    pub fn is_comment(&self) -> bool {
        let text = self.text.trim_start();
        text.starts_with(['#', '!']) || text.starts_with("//") || text.starts_with("```") || text.starts_with("\"# ")
    }
}

/// The cells of a line, without their quotes and the white space around them.
pub(crate) struct Cells<'a> {
    rest: Option<&'a str>,
    delimiter: u8,
}

impl Cells<'_> {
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
        let is_delimiter = |byte: u8| byte == delimiter || (delimiter == b' ' && byte == b'\t');
        let is_padding = |symbol: char| symbol.is_whitespace() || matches!(symbol, '\u{feff}' | '\u{200b}');
        let rest = self.rest?.trim_start_matches(|symbol| is_padding(symbol) && (symbol != '\t' || delimiter != b'\t'));
        let quoted = rest.starts_with('"').then(|| closing_quote(rest.as_bytes(), 1)).flatten();
        let from = quoted.unwrap_or(0);
        let end = rest.bytes().skip(from).position(is_delimiter).map(|at| from + at);
        self.rest = end.map(|end| &rest[end + 1..]);
        let cell = rest[..end.unwrap_or(rest.len())].trim_end_matches(is_padding);
        Some(
            match quoted.filter(|&quote| quote + 1 == cell.len()).map(|quote| cell[1..quote].trim_matches(is_padding)) {
                Some(inner) if inner.contains('"') => Cow::Owned(inner.replace("\"\"", "\"")),
                Some(inner) => Cow::Borrowed(inner),
                None => Cow::Borrowed(cell),
            },
        )
    }
}

/// Whether a spreadsheet would run a cell, or one with leading apostrophes before it, as a formula.
pub(crate) fn looks_like_formula(name: &str) -> bool {
    name.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// A name without the apostrophe, or the `="..."`, that keeps it text in a spreadsheet.
pub(crate) fn unguard(cell: &str) -> String {
    let wrapped = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    wrapped.or(cell.strip_prefix('\'').filter(|name| looks_like_formula(name))).unwrap_or(cell).to_owned()
}

/// A heading in lower case, with letters and digits only.
pub(crate) fn plain_word(heading: &str) -> String {
    heading.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}
