//! Parses a short decimal number without a loop over its digits. Most cells of most tables are such numbers.
//!
//! Eight bytes are loaded as one little-endian word, so that the first character is the lowest byte, and each
//! operation on the word works on all eight at once.

/// A byte times this is a word with that byte in all eight places.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const POWERS_OF_TEN: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The number at the start of `bytes` and its length, if it has at most seven digits with an optional point among
/// them and an optional minus before them, and a delimiter follows.
#[inline(always)]
pub(super) fn short_decimal(bytes: &[u8]) -> Option<(f64, usize)> {
    let sign_length = usize::from(*bytes.first()? == b'-');
    // The characters `0` to `9` become the bytes 0 to 9, and any other becomes a larger one.
    let digits = u64::from_le_bytes(*bytes[sign_length..].first_chunk()?) ^ (b'0' as u64 * EACH_BYTE);
    let non_digits = mark_non_digits(digits);

    let n_whole = first_marked(non_digits);
    let has_point = *bytes.get(sign_length + n_whole)? == b'.';
    // x & (x - 1) clears the lowest bit of x, which here marks the point.
    let end = if has_point { first_marked(non_digits & non_digits.wrapping_sub(1)) } else { n_whole };
    if !(1..8).contains(&n_whole) || !matches!(bytes.get(sign_length + end)?, b'\t' | b',' | b' ' | b';') {
        return None;
    }

    // The fraction moves down by a byte, over the point. Shifting up then drops what follows the number, and puts
    // zeros before it.
    let n_digits = end - usize::from(has_point);
    let whole_bytes = (1 << (8 * n_whole)) - 1;
    let without_point = (digits & whole_bytes) | ((digits >> 8) & !whole_bytes);
    let mantissa = join_digits(without_point << (64 - 8 * n_digits));

    // Both operands are exact, so their quotient is the nearest float. The `% 8` only spares a bounds check.
    let magnitude = f64::from(mantissa) / POWERS_OF_TEN[(n_digits - n_whole) % 8];
    let sign_bit = (sign_length as u64) << 63;
    Some((f64::from_bits(magnitude.to_bits() | sign_bit), sign_length + end))
}

/// The top bit of each byte that is above 9, and no other bit.
#[inline(always)]
fn mark_non_digits(digits: u64) -> u64 {
    // Adding 0x76 takes 10 to 0x80. The top bits are set aside first, so that no sum carries into the next byte.
    let low_bits = digits & (0x7f * EACH_BYTE);
    ((low_bits + 0x76 * EACH_BYTE) | digits) & (0x80 * EACH_BYTE)
}

/// The position of the first byte that has a mark, or 8 if none has.
#[inline(always)]
fn first_marked(marks: u64) -> usize {
    marks.trailing_zeros() as usize / 8
}

/// The number whose eight digits are the bytes of `digits`, the most significant in the lowest byte.
#[inline(always)]
fn join_digits(digits: u64) -> u32 {
    // Multiplying by (10 << 8) + 1 adds ten times each byte to the next, so every second byte holds a number of two
    // digits. Two more such steps make numbers of four digits, and one of eight.
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::short_decimal;

    #[test]
    fn short_decimals_match_the_standard_library() {
        // `/` and `:` are the neighbours of the digits, and 0xb0 is `0` with the top bit set.
        let symbols = b"0123456789012345678901234567890123..-e+\t\t\t\t,/:\xb0";
        let mut state = 1u64;
        let mut n_parsed = 0;
        for _ in 0..300_000 {
            let bytes: [u8; 11] = std::array::from_fn(|_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                symbols[(state >> 33) as usize % symbols.len()]
            });
            if let Some((value, length)) = short_decimal(&bytes) {
                let expected: f64 = std::str::from_utf8(&bytes[..length]).unwrap().parse().unwrap();
                assert_eq!(value.to_bits(), expected.to_bits());
                assert!(b"\t,".contains(&bytes[length]));
                n_parsed += 1;
            }
        }
        assert!(n_parsed > 50_000);
    }
}
