//! Small statistical functions of one gene or one value.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

use crate::simd::{self, vectorised};

/// Squared correlations are clamped to `1 - LEAST_UNEXPLAINED`, so identical genes give finite information: 13.8 nats.
/// The margin is well above the rounding of a correlation, so all such pairs tie.
pub(crate) const LEAST_UNEXPLAINED: f64 = 1e-12;

pub(crate) fn mean(values: &[f64]) -> f64 {
    vectorised!(simd::sum(values)) / values.len() as f64
}

/// The sample variance, which divides by one less than the number of values.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1).max(1) as f64
}

/// The median; reorders `values`.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    let even = values.len().is_multiple_of(2);
    let (below, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if even { (middle + simd::max(below)) / 2.0 } else { middle }
}

/// The value below which a `share` of `values` lie; reorders them.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = (share * (values.len() - 1) as f64).round() as usize;
    let (_, &mut value, _) = values.select_nth_unstable_by(rank, f64::total_cmp);
    value
}

/// The median of the values that are not NaN, if there are any.
pub(crate) fn median_of(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut known: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    if known.is_empty() { None } else { Some(median(&mut known)) }
}

/// The median absolute deviation of a standard normal variable: its upper quartile.
pub(crate) const NORMAL_MAD: f64 = 0.6745;
/// The relative standard error of a median absolute deviation, times the root of the number of values. For Gaussian
/// values that is `1 / (4 q φ(q))`, where `φ` is the density and `q` the upper quartile.
pub(crate) const ERROR_OF_MAD: f64 = 1.17;

/// The smallest and the largest value that is not NaN.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    vectorised!(simd::range(values))
}

/// Scales to length 1; zeros stay zeros.
pub(crate) fn normalise(values: &mut [f64]) {
    let length = simd::dot(values, values).sqrt();
    let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
    vectorised!(for value in values {
        *value *= scale;
    });
}

/// Centres and scales to length 1, so that dot products are correlations. A constant gene becomes zeros.
pub(crate) fn standardise(values: &mut [f64]) {
    let (low, high) = range(values);
    if low >= high {
        values.fill(0.0);
        return;
    }
    // Going through the range first keeps very large and very small values from overflowing when squared.
    let scale = 1.0 / (high - low).max(f64::MIN_POSITIVE);
    vectorised!(for value in &mut *values {
        *value = (*value - low) * scale;
    });
    let mean = mean(values);
    vectorised!(for value in &mut *values {
        *value -= mean;
    });
    normalise(values);
}

/// An integer that sorts as `value` does, and is quicker to compare.
fn sort_key(value: f64) -> u64 {
    const SIGN: u64 = 1 << 63;
    // Adding 0 turns -0 into 0. The bits of a negative float rise as it falls, so they are inverted.
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { !bits } else { bits | SIGN }
}

/// The positions of `values` from the smallest to the largest; ties in any fixed order.
pub(crate) fn sorted_order(values: &[f64]) -> Vec<usize> {
    let mut keyed: Vec<(u64, usize)> = values.iter().enumerate().map(|(at, &value)| (sort_key(value), at)).collect();
    keyed.sort_unstable_by_key(|&(key, _)| key);
    keyed.into_iter().map(|(_, at)| at).collect()
}

/// Replaces values by their ranks from 1; tied values share their mean rank.
pub(crate) fn rank(values: &mut [f64]) {
    let order = sorted_order(values);
    let mut start = 0;
    while start < order.len() {
        let value = values[order[start]];
        let tied = 1 + order[start + 1..].iter().take_while(|&&at| values[at] == value).count();
        for &at in &order[start..start + tied] {
            values[at] = start as f64 + (tied + 1) as f64 / 2.0;
        }
        start += tied;
    }
}

pub(crate) fn normal_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

/// The normal score of every whole and half rank among `n` samples: the normal quantile of `rank / (n + 1)`.
pub(crate) struct NormalScores {
    /// For the ranks 1, 1.5, 2 and so on. Ties make the halves.
    scores: Vec<f64>,
}

impl NormalScores {
    pub fn new(n_samples: usize) -> Self {
        let score = |twice_rank: usize| normal_quantile(twice_rank as f64 / 2.0 / (n_samples + 1) as f64);
        Self { scores: (2..=2 * n_samples).map(score).collect() }
    }

    /// Replaces values by their scores.
    pub fn apply(&self, values: &mut [f64]) {
        rank(values);
        for value in values {
            let twice_rank = (2.0 * *value) as usize;
            *value = self.scores[twice_rank - 2];
        }
    }
}

/// The mutual information, in nats, of two Gaussian variables with correlation `r`.
#[inline(always)]
pub fn gaussian_information(r: f64) -> f64 {
    let unexplained = 1.0 - r * r;
    // Subtracting from 0 gives 0 for unrelated variables, where a minus sign would give -0.
    0.0 - 0.5 * simd::ln(if unexplained > LEAST_UNEXPLAINED { unexplained } else { LEAST_UNEXPLAINED })
}

/// The size of the correlation that carries `information`: `√(1 - exp(-2 I))`.
pub(crate) fn gaussian_correlation(information: f64) -> f64 {
    (-(-2.0 * information.max(0.0)).exp_m1()).sqrt()
}

/// The two-sided p-value of a correlation of Gaussian data on `df` degrees of freedom.
pub(crate) fn correlation_p_value(r: f64, df: f64) -> f64 {
    beta_reg(df / 2.0, 0.5, (1.0 - r * r).clamp(0.0, 1.0))
}

/// The size of correlation whose [`correlation_p_value`] is `alpha`.
pub(crate) fn critical_correlation(alpha: f64, df: f64) -> f64 {
    // By bisection, because the library's inverse panics far out in the tail. Each step gains a bit, and a float has 53.
    const STEPS: u32 = f64::MANTISSA_DIGITS + 1;
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..STEPS {
        let middle = (low + high) / 2.0;
        if correlation_p_value(middle, df) >= alpha {
            low = middle;
        } else {
            high = middle;
        }
    }
    if alpha < 1.0 { low } else { 0.0 }
}

/// The size of Student's t whose two-sided p-value is `alpha`.
pub(crate) fn critical_t(alpha: f64, df: f64) -> f64 {
    let r = critical_correlation(alpha, df);
    r * (df / (1.0 - r * r)).sqrt()
}

/// The number of ways to choose `size` of `count`.
pub(crate) fn choose(count: usize, size: usize) -> f64 {
    if size > count { 0.0 } else { (0..size).map(|i| (count - i) as f64 / (i + 1) as f64).product() }
}

/// A sum in fixed point, which is the same in whatever order its terms arrive. Terms must be below 2^50 in size.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct ExactSum(i128);

impl ExactSum {
    /// With 72 bits for the fraction, a term of 1e-6 still keeps all of its own, and 55 bits remain for the whole part.
    const ONE: f64 = (1u128 << 72) as f64;

    pub fn add(&mut self, term: f64) {
        self.add_times(term, 1);
    }

    /// Adds `term` so many `times`.
    pub fn add_times(&mut self, term: f64, times: u32) {
        self.0 += (term * Self::ONE) as i128 * i128::from(times);
    }

    pub fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::ONE
    }
}
