//! The entropy `-Σ s ln s` of shares, in a form that vectorises.

use crate::simd;

/// [`simd::ln`] needs a normal number. A smaller share counts as 0, which is also the limit of `s ln s`.
const LEAST_SHARE: f64 = 1e-300;

/// Replaces each value by `-s ln s`, where its share `s` is the value times `scale`.
#[inline(always)]
pub(super) fn to_entropy_terms(values: &mut [f64], scale: f64) {
    for value in values {
        let share = *value * scale;
        *value = -share * simd::ln(if share > LEAST_SHARE { share } else { 1.0 });
    }
}

/// The entropy of `shares`, which are overwritten.
#[inline(always)]
pub(super) fn entropy_of_shares(shares: &mut [f64]) -> f64 {
    to_entropy_terms(shares, 1.0);
    simd::sum(shares)
}
