//! Residuals of raw counts. A gene's count in a sample is taken as negative binomial, with a mean that is the gene's rate
//! times the sample's depth; what that leaves unexplained is the residual.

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
        let expected_squares = rate * rate * depths.squares;
        let excess = counts.squares - 2.0 * rate * products + expected_squares - counts.total;
        Self { rate, dispersion: (excess / expected_squares).max(0.0) }
    }
}

/// The samples' depths.
#[derive(Default)]
pub(super) struct Depths {
    pub depths: Vec<f64>,
    sums: Sums,
}

impl Depths {
    pub fn new(depths: Vec<f64>) -> Self {
        Self { sums: Sums::of(&depths), depths }
    }

    fn fit(&self, row: &[f64]) -> Moments {
        let counts = Sums::of(row);
        if !counts.total.is_nan() {
            return Moments::new(counts, simd::dot(row, &self.depths), self.sums);
        }
        let (counts, depths): (Vec<f64>, Vec<f64>) =
            row.iter().zip(&self.depths).filter(|(count, _)| !count.is_nan()).unzip();
        Moments::new(Sums::of(&counts), simd::dot(&counts, &depths), Sums::of(&depths))
    }

    /// With the gene's own dispersion unless one is given; clipped at the square root of the number of samples.
    pub fn pearson_residuals(&self, row: &mut [f64], dispersion: Option<f64>) {
        let Moments { rate, dispersion: own } = self.fit(row);
        let limit = (row.len() as f64).sqrt();
        let dispersion = dispersion.unwrap_or(own);
        vectorised!(for (value, depth) in row.iter_mut().zip(&self.depths) {
            let mean = rate * depth;
            *value = ((*value - mean) / (mean + dispersion * mean * mean).sqrt()).clamp(-limit, limit);
        });
    }

    /// Randomised quantile residuals (Dunn and Smyth 1996). A zero's Pearson residual falls with depth, so the ranks of
    /// any two sparse genes would agree; these residuals are independent of depth.
    pub fn quantile_residuals(&self, row: &mut [f64], stream: &mut Stream) {
        let Moments { rate, dispersion } = self.fit(row);
        let dispersion = dispersion.max(1e-9);
        for (value, depth) in row.iter_mut().zip(&self.depths).filter(|(value, _)| !value.is_nan()) {
            let (mean, within): (f64, f64) = (rate * depth, stream.random());
            let residual = if mean > 30.0 || *value > 200.0 {
                // Wilson and Hilferty's cube root, for the gamma distribution of the same mean and variance.
                let shape = mean / (1.0 + dispersion * mean);
                (((*value + within - 0.5).max(within / 2.0) / mean).cbrt() - 1.0 + 1.0 / (9.0 * shape))
                    * 3.0
                    * shape.sqrt()
            } else {
                let (mut below, mut chance) = (0.0, (-(dispersion * mean).ln_1p() / dispersion).exp());
                for count in 0..value.round() as usize {
                    below += chance;
                    chance *=
                        mean * (1.0 + dispersion * count as f64) / ((1.0 + dispersion * mean) * (count + 1) as f64);
                }
                normal_quantile((below + within * chance).clamp(1e-15, 1.0 - 1e-15))
            };
            *value = residual.clamp(-8.0, 8.0);
        }
    }
}
