//! Small kernels over slices. Only [`dot`] chooses its own instructions; the others take those of their caller.

use super::level::vectorised;

/// Reductions keep this many running results: two AVX-512 vectors, or four of AVX2, so that one addition need not wait
/// for the last. The number is the same at every level, and so is the rounding.
const LANES: usize = 16;

/// Combines `term(a[i], b[i])` over all `i`, in an order that is the same on every processor.
#[inline(always)]
fn reduce(a: &[f64], b: &[f64], start: f64, term: impl Fn(f64, f64) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b.as_chunks::<LANES>();
    let mut result = start;
    if !a_chunks.is_empty() {
        let mut lanes = [start; LANES];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            for lane in 0..LANES {
                lanes[lane] = join(lanes[lane], term(a[lane], b[lane]));
            }
        }
        // Hiding the lanes keeps the compiler from narrowing the loop above to suit the last steps.
        let lanes = std::hint::black_box(lanes);
        let four: [f64; 4] =
            std::array::from_fn(|i| join(join(lanes[i], lanes[i + 4]), join(lanes[i + 8], lanes[i + 12])));
        result = join(join(four[0], four[1]), join(four[2], four[3]));
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        result = join(result, term(a, b));
    }
    result
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised!(reduce(a, b, 0.0, |a, b| a * b, |a, b| a + b))
}

/// The sum of the `values` whose partner in `signs` is above 0.
#[inline(always)]
pub(crate) fn sum_where_positive(values: &[f64], signs: &[f64]) -> f64 {
    reduce(values, signs, 0.0, |value, sign| if sign > 0.0 { value } else { 0.0 }, |a, b| a + b)
}

#[inline(always)]
pub(crate) fn sum(values: &[f64]) -> f64 {
    reduce(values, values, 0.0, |a, _| a, |a, b| a + b)
}

/// The largest value that is not NaN, or minus infinity.
#[inline(always)]
pub(crate) fn max(values: &[f64]) -> f64 {
    reduce(values, values, f64::NEG_INFINITY, |a, _| a, |a, b| if b > a { b } else { a })
}

/// The smallest and the largest value that is not NaN.
#[inline(always)]
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    let min = reduce(values, values, f64::INFINITY, |a, _| a, |a, b| if b < a { b } else { a });
    (min, max(values))
}

/// The position of the first largest value, with that value.
#[inline(always)]
pub(crate) fn argmax(values: &[f64]) -> Option<(usize, f64)> {
    let best = max(values);
    let mut start = 0;
    let (chunks, _) = values.as_chunks::<LANES>();
    for chunk in chunks {
        // Unlike `any`, this has no branch for each value, so it vectorises.
        if chunk.iter().fold(false, |found, &value| found | (value == best)) {
            break;
        }
        start += LANES;
    }
    values[start..].iter().position(|&value| value == best).map(|at| (start + at, best))
}

/// The positions of the values that are at least `floor`.
#[inline(always)]
pub(crate) fn positions_from(values: &[f64], floor: f64) -> Positions<'_> {
    Positions { values, floor, next: 0, found: 0 }
}

/// See [`positions_from`].
pub(crate) struct Positions<'a> {
    values: &'a [f64],
    floor: f64,
    /// Where the next chunk starts.
    next: usize,
    /// A bit for each hit in the chunk before it that was not yet handed out.
    found: u32,
}

impl Iterator for Positions<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let rest = self.values.get(self.next..)?;
            // The same loop twice: the first has a length that the compiler knows, and vectorises.
            if let Some(chunk) = rest.first_chunk::<LANES>() {
                for (lane, &value) in chunk.iter().enumerate() {
                    self.found |= u32::from(value >= self.floor) << lane;
                }
            } else {
                for (lane, &value) in rest.iter().enumerate() {
                    self.found |= u32::from(value >= self.floor) << lane;
                }
            }
            self.next += LANES;
        }
        let lane = self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(self.next - LANES + lane)
    }
}

/// `out += factor * values`.
#[inline(always)]
pub(crate) fn add_scaled(out: &mut [f64], factor: f64, values: &[f64]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += factor * value;
    }
}

/// The natural logarithm of a positive normal number, to about 2 units in the last place, in a form that vectorises.
///
/// Write `x = 2^exponent m` with `m` from √½ up to √2, and let `s = (m - 1) / (m + 1)`. Then
/// `ln m = 2 atanh s = 2s + 2s³/3 + 2s⁵/5 + ...`. As `|s|` is below 0.172, ten terms are enough.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    const ROOT_OF_HALF: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    const ONE: u64 = 1f64.to_bits();
    const FRACTION_BITS: u32 = 52;
    const EXPONENT_BIAS: f64 = 1023.0;
    // The lowest bits of a float of this size count whole numbers. That converts an integer without the instruction for
    // it, which AVX2 lacks.
    const WHOLE: f64 = (1u64 << FRACTION_BITS) as f64;

    // This shift makes the exponent step up at √2 and not at 2.
    let shifted = x.to_bits().wrapping_add(ONE - ROOT_OF_HALF);
    let exponent = f64::from_bits(WHOLE.to_bits() | (shifted >> FRACTION_BITS)) - (WHOLE + EXPONENT_BIAS);
    let m = f64::from_bits((shifted & ((1 << FRACTION_BITS) - 1)) + ROOT_OF_HALF);

    // The series in z = s², grouped so that its parts are computed side by side (Estrin's scheme).
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let z2 = z * z;
    let z4 = z2 * z2;
    let low = (2.0 / 3.0 + z * (2.0 / 5.0)) + z2 * (2.0 / 7.0 + z * (2.0 / 9.0));
    let high = (2.0 / 11.0 + z * (2.0 / 13.0)) + z2 * (2.0 / 15.0 + z * (2.0 / 17.0));
    let series = low + z4 * (high + z4 * (2.0 / 19.0));
    exponent * std::f64::consts::LN_2 + (2.0 * s + s * z * series)
}

/// The number of bits that are set in both.
#[inline(always)]
pub(crate) fn count_common(a: &[u64], b: &[u64]) -> u64 {
    a.iter().zip(b).map(|(a, b)| u64::from((a & b).count_ones())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    /// Small whole numbers, so that every order of adding them gives the same sum.
    fn whole_numbers(length: u32) -> Vec<f64> {
        (0..length).map(|i| f64::from(i * 37 % 23)).collect()
    }

    #[test]
    fn ln_matches_the_standard_library() {
        let values: Vec<f64> =
            (-4000..4000).flat_map(|step| [1.01f64.powi(step), 1.0 + f64::from(step) * 1e-9]).collect();
        at_every_level(|| {
            let mut logarithms = values.clone();
            vectorised!(for value in &mut logarithms {
                *value = ln(*value);
            });
            for (x, found) in values.iter().zip(logarithms) {
                assert!((found - x.ln()).abs() <= 1e-15 * x.ln().abs(), "ln({x})");
            }
        });
    }

    #[test]
    fn reductions_match_plain_loops_at_every_length() {
        at_every_level(|| {
            for length in 1..70 {
                let values = whole_numbers(length);
                assert_eq!(vectorised!(sum(&values)), values.iter().sum::<f64>());
                assert_eq!(dot(&values, &values), values.iter().map(|v| v * v).sum::<f64>());

                let signs: Vec<f64> = values.iter().map(|value| value - 9.0).collect();
                let expected: f64 = values.iter().filter(|&&value| value > 9.0).sum();
                assert_eq!(vectorised!(sum_where_positive(&values, &signs)), expected);

                let best = values.iter().copied().fold(0.0, f64::max);
                assert_eq!(vectorised!(range(&signs)), (-9.0, best - 9.0));
                assert_eq!(vectorised!(argmax(&values)), values.iter().position(|&v| v == best).map(|at| (at, best)));
            }
        });
    }

    #[test]
    fn the_other_kernels_match_plain_loops_at_every_length() {
        at_every_level(|| {
            for length in 0..70 {
                let values = whole_numbers(length);
                let mut found = Vec::new();
                vectorised!(for position in positions_from(&values, 15.0) {
                    found.push(position);
                });
                assert_eq!(found, (0..values.len()).filter(|&at| values[at] >= 15.0).collect::<Vec<_>>());

                let mut scaled = values.clone();
                vectorised!(add_scaled(&mut scaled, 2.0, &values));
                assert_eq!(scaled, values.iter().map(|value| 3.0 * value).collect::<Vec<_>>());

                let a: Vec<u64> = values.iter().map(|value| value.sqrt().to_bits()).collect();
                let b: Vec<u64> = values.iter().map(|value| value.cbrt().to_bits()).collect();
                let is_common = |bit: &usize| (a[bit / 64] & b[bit / 64]) >> (bit % 64) & 1 == 1;
                assert_eq!(vectorised!(count_common(&a, &b)), (0..64 * a.len()).filter(is_common).count() as u64);
            }
        });
    }
}
