//! Small statistical functions of one gene or one value.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

use crate::simd::{self, vectorised};

/// Squared correlations are clamped to `1 - LEAST_UNEXPLAINED`, so identical genes give finite information.
pub(crate) const LEAST_UNEXPLAINED: f64 = 1e-12;

pub(crate) fn mean(values: &[f64]) -> f64 {
    vectorised!(simd::sum(values)) / values.len() as f64
}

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
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The median of the values that are not NaN, if there are any.
pub(crate) fn median_of(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut known: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    (!known.is_empty()).then(|| median(&mut known))
}

/// The median absolute deviation of a standard normal variable.
pub(crate) const NORMAL_MAD: f64 = 0.6745;
/// The relative standard error of a median absolute deviation, times the root of the number of values.
pub(crate) const ERROR_OF_MAD: f64 = 1.17;

/// The smallest and the largest value that is not NaN.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    vectorised!(simd::range(values))
}

/// Scales to length 1; zeros stay zeros.
pub(crate) fn normalise(values: &mut [f64]) {
    let length = simd::dot(values, values).sqrt();
    let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
    vectorised!(values.iter_mut().for_each(|value| *value *= scale));
}

/// Centres and scales to length 1, so that dot products are correlations. A constant gene becomes zeros.
pub(crate) fn standardise(values: &mut [f64]) {
    let (low, high) = range(values);
    if low >= high {
        return values.fill(0.0);
    }
    // Going through the range first keeps very large and very small values from overflowing when squared.
    let scale = 1.0 / (high - low).max(f64::MIN_POSITIVE);
    vectorised!(values.iter_mut().for_each(|value| *value = (*value - low) * scale));
    let mean = mean(values);
    vectorised!(values.iter_mut().for_each(|value| *value -= mean));
    normalise(values);
}

/// The positions of `values` from the smallest to the largest; ties in any fixed order.
pub(crate) fn sorted_order(values: &[f64]) -> Vec<usize> {
    let key = |value: f64| {
        let bits = (value + 0.0).to_bits();
        if value < 0.0 { !bits } else { bits | 1 << 63 }
    };
    let mut keyed: Vec<(u64, usize)> = values.iter().enumerate().map(|(at, &value)| (key(value), at)).collect();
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

/// The normal score of every whole and half rank among a number of samples.
pub(crate) struct NormalScores(Vec<f64>);

impl NormalScores {
    pub fn new(n_samples: usize) -> Self {
        Self((2..=2 * n_samples).map(|twice| normal_quantile(twice as f64 / 2.0 / (n_samples + 1) as f64)).collect())
    }

    pub fn apply(&self, values: &mut [f64]) {
        rank(values);
        values.iter_mut().for_each(|rank| *rank = self.0[(2.0 * *rank) as usize - 2]);
    }
}

/// The mutual information, in nats, of two Gaussian variables with correlation `r`.
#[inline(always)]
pub fn gaussian_information(r: f64) -> f64 {
    let unexplained = 1.0 - r * r;
    0.0 - 0.5 * simd::ln(if unexplained > LEAST_UNEXPLAINED { unexplained } else { LEAST_UNEXPLAINED })
}

/// The size of the correlation that carries `information`.
pub(crate) fn gaussian_correlation(information: f64) -> f64 {
    (-(-2.0 * information.max(0.0)).exp_m1()).sqrt()
}

/// The two-sided p-value of a correlation of Gaussian data on `df` degrees of freedom.
pub(crate) fn correlation_p_value(r: f64, df: f64) -> f64 {
    beta_reg(df / 2.0, 0.5, (1.0 - r * r).clamp(0.0, 1.0))
}

/// The size of correlation whose [`correlation_p_value`] is `alpha`.
pub(crate) fn critical_correlation(alpha: f64, df: f64) -> f64 {
    // By bisection, because the library's inverse panics far out in the tail.
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..54 {
        let middle = (low + high) / 2.0;
        if correlation_p_value(middle, df) >= alpha { low = middle } else { high = middle }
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
    const ONE: f64 = (1u128 << 72) as f64;

    pub fn add(&mut self, term: f64) {
        self.add_times(term, 1);
    }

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
