//! Numbers as people and spreadsheets write them: with either decimal mark, with thousands marks, or missing.

use crate::options::Decimal;

/// How a missing value is written, in any letter case.
const MISSING: [&str; 17] = [
    "", "na", "n/a", "#n/a", "#na", "<na>", "n.a.", "nan", "-nan", "null", "none", "missing", "nd", "-", "--", ".", "?",
];
const EN_DASH: &str = "\u{2013}";
const EM_DASH: &str = "\u{2014}";
/// The minus of typeset text.
const MINUS_SIGN: char = '\u{2212}';
/// A number is copied to a buffer of this many bytes on the stack. A float needs 17 digits, so a longer cell is not
/// taken for one.
const LONGEST_NUMBER: usize = 96;
/// This many cells such as `1,234` are needed before their marks are taken for thousands marks. A few fractions can
/// have three digits each by chance.
const FEWEST_GROUPED: usize = 10;

pub(crate) fn is_missing(cell: &str) -> bool {
    // `\N` is what databases export.
    MISSING.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling)) || matches!(cell, EN_DASH | EM_DASH | "\\N")
}

/// The marks that group thousands under either decimal mark: a space, two apostrophes and two no-break spaces.
fn is_neutral_mark(symbol: char) -> bool {
    matches!(symbol, ' ' | '\'' | '\u{2019}' | '\u{a0}' | '\u{202f}')
}

/// Whether `digits` is a whole number in groups of three, such as `12,345`.
fn is_grouped(digits: &str, is_mark: impl Fn(char) -> bool) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = digits.trim_start_matches(['-', '+', MINUS_SIGN]).split(is_mark);
    let first = groups.next().unwrap_or_default();
    let starts_well = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
    starts_well && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The value of a cell. While the decimal mark is unknown, a comma is refused.
pub(crate) fn parse(cell: &str, decimal: Option<Decimal>) -> Option<f64> {
    let (decimal_mark, thousands_mark) = match decimal {
        Some(Decimal::Comma) => (',', '.'),
        Some(Decimal::Point) => ('.', ','),
        None => ('.', ' '),
    };
    let is_grouping = |symbol: char| symbol == thousands_mark || is_neutral_mark(symbol);
    // On text this short, a loop over the bytes is quicker than `split_once`.
    let mark_position = cell.bytes().position(|byte| char::from(byte) == decimal_mark);
    let (whole, fraction) = cell.split_at(mark_position.unwrap_or(cell.len()));
    if fraction.contains(is_grouping) || (whole.contains(is_grouping) && !is_grouped(whole, is_grouping)) {
        return None;
    }

    // The number as Rust would write it.
    let mut plain = [0u8; LONGEST_NUMBER];
    let mut length = 0;
    for symbol in cell.chars().filter(|&symbol| !is_grouping(symbol)) {
        *plain.get_mut(length)? = if symbol == decimal_mark {
            b'.'
        } else if symbol == MINUS_SIGN {
            b'-'
        } else {
            u8::try_from(symbol).ok()?
        };
        length += 1;
    }
    fast_float2::parse(&plain[..length]).ok()
}

/// The value of a cell that is a number under either decimal mark; NaN is not one.
pub(crate) fn parse_any(cell: &str) -> Option<f64> {
    parse(cell, Some(Decimal::Point)).or_else(|| parse(cell, Some(Decimal::Comma))).filter(|value| !value.is_nan())
}

/// Whether a cell is a number under either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    parse_any(cell).is_some()
}

/// Whether a cell is a number, but not a whole one.
pub(crate) fn is_fractional(cell: &str) -> bool {
    parse_any(cell).is_some_and(|value| value.fract() != 0.0)
}

/// What some cells say about the decimal mark.
#[derive(Default)]
struct Evidence {
    /// Cells such as `1.5`, which are numbers only under a decimal point.
    need_point: usize,
    /// Cells such as `1,5`.
    need_comma: usize,
    /// Cells such as `1.234`, whose point may mark decimals or thousands.
    ambiguous_points: usize,
    /// Cells such as `1,234`.
    ambiguous_commas: usize,
    /// Whether there is a number from 1 to 999 without a mark.
    has_small_integers: bool,
}

impl Evidence {
    fn add(&mut self, cell: &str) {
        match (parse(cell, Some(Decimal::Point)), parse(cell, Some(Decimal::Comma))) {
            (Some(_), None) => self.need_point += 1,
            (None, Some(_)) => self.need_comma += 1,
            (Some(_), Some(_)) if cell.contains(',') => self.ambiguous_commas += 1,
            (Some(_), Some(_)) if cell.contains('.') => self.ambiguous_points += 1,
            (Some(value), Some(_)) => self.has_small_integers |= (1.0..1000.0).contains(&value.abs()),
            (None, None) => {}
        }
    }

    /// Whether the marks in `n_ambiguous` cells group thousands. A format with three decimals would write 12 as
    /// `12.000`, so small integers without a mark speak against one.
    fn marks_thousands(&self, n_ambiguous: usize) -> bool {
        self.has_small_integers && n_ambiguous >= FEWEST_GROUPED
    }

    fn decimal(&self, delimiter: u8) -> Option<Decimal> {
        if self.need_point > 0 || self.need_comma > 0 {
            return Some(if self.need_point >= self.need_comma { Decimal::Point } else { Decimal::Comma });
        }
        // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
        let has_semicolons = delimiter == b';';
        match (self.ambiguous_points, self.ambiguous_commas) {
            (points @ 1.., 0) if has_semicolons && self.marks_thousands(points) => Some(Decimal::Comma),
            (1.., 0) => Some(Decimal::Point),
            (0, commas @ 1..) if self.marks_thousands(commas) => Some(Decimal::Point),
            (0, 1..) if has_semicolons => Some(Decimal::Comma),
            _ => None,
        }
    }
}

/// The decimal mark that `cells` show, if they show one.
pub(crate) fn detect_decimal<S: AsRef<str>>(cells: &[S], delimiter: u8) -> Option<Decimal> {
    let mut evidence = Evidence::default();
    for cell in cells {
        evidence.add(cell.as_ref());
    }
    evidence.decimal(delimiter)
}
