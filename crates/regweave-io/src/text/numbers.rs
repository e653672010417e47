//! Numbers as people and spreadsheets write them.

use regweave::options::Choice;

/// The mark before a number's fraction. The other one may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

pub(crate) fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 17] = [
        "", "na", "n/a", "#n/a", "#na", "<na>", "n.a.", "nan", "-nan", "null", "none", "missing", "nd", "-", "--", ".",
        "?",
    ];
    SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
        || matches!(cell, "\u{2013}" | "\u{2014}" | "\\N")
}

/// Whether `digits` is a whole number in groups of three, such as `12,345`.
fn is_grouped(digits: &str, is_mark: impl Fn(char) -> bool) -> bool {
    let mut groups = digits.trim_start_matches(['-', '+', '\u{2212}']).split(is_mark);
    let is_group = |group: &str, sizes: std::ops::RangeInclusive<usize>| {
        sizes.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    groups.next().is_some_and(|first| is_group(first, 1..=3) && !first.starts_with('0'))
        && groups.all(|group| is_group(group, 3..=3))
}

/// The number at the start of `bytes` and its length, if it has a point among at most seven digits, or is whole, and a
/// delimiter follows. Most cells of most tables are such, and their digits are read as one word.
#[inline(always)]
pub(crate) fn short_decimal(bytes: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    const EACH: u64 = 0x0101_0101_0101_0101;
    let sign = usize::from(*bytes.first()? == b'-');
    let digits = u64::from_le_bytes(*bytes[sign..].first_chunk()?) ^ (0x30 * EACH);
    // The top bit of each byte that is no digit.
    let others = (((digits & (0x7f * EACH)) + 0x76 * EACH) | digits) & (0x80 * EACH);
    let whole = others.trailing_zeros() as usize / 8;
    let has_point = *bytes.get(sign + whole)? == b'.';
    let end = if has_point { (others & others.wrapping_sub(1)).trailing_zeros() as usize / 8 } else { whole };
    if !(1..8).contains(&whole) || !matches!(bytes.get(sign + end)?, b'\t' | b',' | b' ' | b';') {
        return None;
    }
    let (before, count) = ((1 << (8 * whole)) - 1, end - usize::from(has_point));
    let mut value = ((digits & before) | ((digits >> 8) & !before)) << (64 - 8 * count);
    value = (value.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    value = (value.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    value = value.wrapping_mul(10_000 << 32 | 1) >> 32;
    // Both are exact, so their quotient is the nearest number.
    let size = f64::from(value as u32) / POWERS[(count - whole) % 8];
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), sign + end))
}

/// The value of a cell. While the decimal mark is unknown, a comma is refused.
pub(crate) fn parse(cell: &str, decimal: Option<Decimal>) -> Option<f64> {
    let (mark, grouping) = match decimal {
        Some(Decimal::Comma) => (',', '.'),
        Some(Decimal::Point) => ('.', ','),
        None => ('.', ' '),
    };
    let is_grouping =
        |symbol: char| symbol == grouping || matches!(symbol, ' ' | '\'' | '\u{2019}' | '\u{a0}' | '\u{202f}');
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    if fraction.contains(is_grouping) || (whole.contains(is_grouping) && !is_grouped(whole, is_grouping)) {
        return None;
    }
    let (mut plain, mut length) = ([0u8; 96], 0);
    for symbol in cell.chars().filter(|&symbol| !is_grouping(symbol)) {
        *plain.get_mut(length)? = if symbol == mark {
            b'.'
        } else if symbol == '\u{2212}' {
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

/// The decimal mark that `cells` show, if they show one.
pub(crate) fn detect<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Option<Decimal> {
    // Per mark: the cells that only it can read, and those where it could as well group thousands.
    let (mut only, mut either, mut small_integers) = ([0usize; 2], [0usize; 2], false);
    for cell in cells {
        match [Decimal::Point, Decimal::Comma].map(|decimal| parse(cell, Some(decimal))) {
            [Some(_), None] => only[0] += 1,
            [None, Some(_)] => only[1] += 1,
            [Some(_), Some(_)] if cell.contains(['.', ',']) => either[usize::from(cell.contains(','))] += 1,
            [Some(value), Some(_)] => small_integers |= (1.0..1000.0).contains(&value.abs()),
            [None, None] => {}
        }
    }
    // Fractions of exactly three digits each, next to plain whole numbers, are thousands.
    let groups = |mark: usize| small_integers && either[mark] >= 10;
    match (only, either) {
        ([0, 0], [0, 0]) => None,
        ([0, 0], [_, 0]) => Some(if delimiter == b';' && groups(0) { Decimal::Comma } else { Decimal::Point }),
        ([0, 0], [0, _]) if groups(1) => Some(Decimal::Point),
        ([0, 0], [0, _]) => (delimiter == b';').then_some(Decimal::Comma),
        ([0, 0], _) => None,
        ([point, comma], _) => Some(if point >= comma { Decimal::Point } else { Decimal::Comma }),
    }
}

#[cfg(test)]
mod tests {
    use super::short_decimal;

    #[test]
    fn short_decimals_match_the_standard_library() {
        let (symbols, mut state, mut taken) = (b"0123456789012345678901234567890123..-e+\t\t\t\t,/:\xb0", 1u64, 0);
        for _ in 0..300_000 {
            let bytes: [u8; 11] = std::array::from_fn(|_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                symbols[(state >> 33) as usize % symbols.len()]
            });
            if let Some((value, length)) = short_decimal(&bytes) {
                let expected: f64 = std::str::from_utf8(&bytes[..length]).unwrap().parse().unwrap();
                assert_eq!((value.to_bits(), b"\t,".contains(&bytes[length])), (expected.to_bits(), true));
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }
}
