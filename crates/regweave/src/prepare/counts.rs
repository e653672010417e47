//! Residuals of raw counts.
//!
//! A gene's count in a sample is taken as negative binomial, with `mean = rate * depth` and
//! `variance = mean + dispersion * mean^2`. The rate and the dispersion are the gene's, and the depth is the sample's.
//! What that leaves unexplained is the residual. Rate and dispersion are fitted by their moments and not by likelihood,
//! so a gene costs a single pass.

use rand::RngExt;

use crate::random::Stream;
use crate::simd::{self, vectorised};
use crate::stats::normal_quantile;

/// The sum of some values, and of their squares.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    total: f64,
    squares: f64,
}

impl Sums {
    pub fn of(values: &[f64]) -> Self {
        Self { total: vectorised!(simd::sum(values)), squares: simd::dot(values, values) }
    }

    pub fn add(&mut self, value: f64) {
        self.total += value;
        self.squares += value * value;
    }
}

/// A gene's rate and its dispersion, by the method of moments.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub rate: f64,
    pub dispersion: f64,
}

impl Moments {
    /// `products` is the sum of each count times its sample's depth.
    pub fn new(counts: Sums, products: f64, depths: Sums) -> Self {
        let rate = counts.total / depths.total;
        let squared_means = rate * rate * depths.squares;
        // The sum of (count - mean)^2, multiplied out so that zeros need not be visited.
        let squared_deviations = counts.squares - 2.0 * rate * products + squared_means;
        // Counting alone explains as much as the total, and the rest is dispersion * mean^2.
        let excess = squared_deviations - counts.total;
        Self { rate, dispersion: (excess / squared_means).max(0.0) }
    }
}

/// The samples' depths. The default stands for depths that are not known.
#[derive(Default)]
pub(super) struct Depths {
    per_sample: Vec<f64>,
    sums: Sums,
}

impl Depths {
    pub fn new(per_sample: Vec<f64>) -> Self {
        Self { sums: Sums::of(&per_sample), per_sample }
    }

    pub fn are_known(&self) -> bool {
        !self.per_sample.is_empty()
    }

    pub fn per_sample(&self) -> &[f64] {
        &self.per_sample
    }

    fn fit(&self, row: &[f64]) -> Moments {
        let counts = Sums::of(row);
        let has_gaps = counts.total.is_nan();
        if !has_gaps {
            return Moments::new(counts, simd::dot(row, &self.per_sample), self.sums);
        }
        let known = row.iter().zip(&self.per_sample).filter(|(count, _)| !count.is_nan());
        let (counts, depths): (Vec<f64>, Vec<f64>) = known.unzip();
        Moments::new(Sums::of(&counts), simd::dot(&counts, &depths), Sums::of(&depths))
    }

    /// Replaces each count by (count - mean) / sqrt(variance), with the gene's own dispersion.
    pub fn pearson_residuals(&self, row: &mut [f64]) {
        let fit = self.fit(row);
        self.standardise(row, fit);
    }

    /// The same with a given `dispersion`.
    pub fn pearson_residuals_with(&self, row: &mut [f64], dispersion: f64) {
        let fit = Moments { dispersion, ..self.fit(row) };
        self.standardise(row, fit);
    }

    fn standardise(&self, row: &mut [f64], Moments { rate, dispersion }: Moments) {
        // A residual of this size has as much variance as all others together are expected to have.
        let limit = (row.len() as f64).sqrt();
        vectorised!(for (value, depth) in row.iter_mut().zip(&self.per_sample) {
            let mean = rate * depth;
            let variance = mean + dispersion * mean * mean;
            *value = ((*value - mean) / variance.sqrt()).clamp(-limit, limit);
        });
    }

    /// Randomised quantile residuals (Dunn and Smyth 1996): the normal quantile of a probability that is drawn
    /// uniformly between P(X < count) and P(X <= count).
    ///
    /// A zero's Pearson residual falls with depth, so the ranks of any two sparse genes would agree; these residuals
    /// are independent of depth.
    pub fn quantile_residuals(&self, row: &mut [f64], stream: &mut Stream) {
        // The formulas divide by the dispersion. This little is as good as Poisson.
        const LEAST_DISPERSION: f64 = 1e-9;
        // The exact sum takes a step for each count. Beyond these it is slow, and a continuous distribution fits.
        const LARGEST_EXACT_MEAN: f64 = 30.0;
        const LARGEST_EXACT_COUNT: f64 = 200.0;
        // The exact way cannot resolve a tail beyond this, so the approximation is held to the same.
        const LARGEST_RESIDUAL: f64 = 8.0;
        let Moments { rate, dispersion } = self.fit(row);
        let dispersion = dispersion.max(LEAST_DISPERSION);
        for (value, depth) in row.iter_mut().zip(&self.per_sample) {
            if value.is_nan() {
                continue;
            }
            let distribution = NegativeBinomial { mean: rate * depth, dispersion };
            let uniform: f64 = stream.random();
            let residual = if distribution.mean > LARGEST_EXACT_MEAN || *value > LARGEST_EXACT_COUNT {
                distribution.approximate_residual(*value, uniform)
            } else {
                distribution.exact_residual(*value, uniform)
            };
            *value = residual.clamp(-LARGEST_RESIDUAL, LARGEST_RESIDUAL);
        }
    }
}

/// The distribution of one gene's count in one sample.
#[derive(Clone, Copy)]
struct NegativeBinomial {
    mean: f64,
    dispersion: f64,
}

impl NegativeBinomial {
    /// Adds up the probabilities of the smaller counts, each of which follows from the one before.
    #[inline]
    fn exact_residual(self, count: f64, uniform: f64) -> f64 {
        // Closer to 1 a probability is lost in rounding, and its quantile would be infinite.
        const LEAST_TAIL: f64 = 1e-15;
        let Self { mean, dispersion } = self;
        // P(0) = (1 + dispersion * mean)^(-1 / dispersion).
        let mut probability = (-(dispersion * mean).ln_1p() / dispersion).exp();
        let mut below = 0.0;
        for smaller in 0..count.round() as usize {
            below += probability;
            probability *=
                mean * (1.0 + dispersion * smaller as f64) / ((1.0 + dispersion * mean) * (smaller + 1) as f64);
        }
        normal_quantile((below + uniform * probability).clamp(LEAST_TAIL, 1.0 - LEAST_TAIL))
    }

    /// By the gamma distribution of the same mean and variance. The cube root of such a variable over its mean is
    /// nearly normal, with a mean of 1 - 1 / (9 shape) and a variance of 1 / (9 shape) (Wilson and Hilferty).
    #[inline]
    fn approximate_residual(self, count: f64, uniform: f64) -> f64 {
        let Self { mean, dispersion } = self;
        let shape = mean / (1.0 + dispersion * mean);
        // A count stands for all that round to it, so a zero for what lies between 0 and a half.
        let continuous = (count + uniform - 0.5).max(uniform / 2.0);
        let deviation = (continuous / mean).cbrt() - 1.0 + 1.0 / (9.0 * shape);
        deviation * 3.0 * shape.sqrt()
    }
}
