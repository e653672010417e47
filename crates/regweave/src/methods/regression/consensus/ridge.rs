//! Ridge regression of each standardised target on all regulators at once.
//!
//! With the regulators' unit vectors as the rows of `X`, a target `y` has the coefficients `b = (X X' + λ I)⁻¹ X y`. All
//! targets share the matrix in front of `y`, so there is one inversion, and then a matrix product for each block of them.
//!
//! A target's R² on new samples is estimated by generalised cross-validation: `1 - RSS / (1 - df / n)²`.

use std::ops::Range;

use crate::linalg::{self, Cholesky};
use crate::measure::Vectors;
use crate::simd::dot;

/// λ, which is added to the diagonal of the regulators' correlations. A direction of the regulators with variance `v`
/// keeps `v / (v + λ)` of its coefficient: two thirds for a regulator that is unlike all others, and little for the
/// difference between two near copies.
///
/// The value is a judgement. A lower one would tell correlated regulators apart better, but with more noise; a higher
/// one would move the coefficients towards plain correlations. It is not tuned per target, so all share one inversion.
const PENALTY: f64 = 0.5;
/// A fit that uses up all degrees of freedom is taken to leave this share, so that its R² is 0 and not NaN.
const LEAST_FREEDOM: f64 = 1e-6;

pub(super) struct Ridge<'a> {
    vectors: &'a Vectors,
    regulators: usize,
    /// Per regulator, the vector whose dot product with a target is its coefficient.
    solver: Vec<f64>,
    /// The share of the samples' degrees of freedom that the fit leaves.
    freedom: f64,
}

/// The regressions of some targets.
pub(super) struct Fitted {
    /// Target by target, a value for every regulator.
    pub squared_coefficients: Vec<f32>,
    /// Each target's R² on new samples, from 0 to 1.
    pub fits: Vec<f32>,
}

/// The inverse of `gram + λ I`, which has `size` rows.
fn penalised_inverse(mut gram: Vec<f64>, size: usize) -> Vec<f64> {
    for row in 0..size {
        gram[row * size + row] += PENALTY;
    }
    Cholesky::new(&gram, size).expect("the penalty makes it positive definite").inverse()
}

impl<'a> Ridge<'a> {
    pub fn new(vectors: &'a Vectors, regulators: usize) -> Self {
        let n_samples = vectors.width();
        let predictors = vectors.genes(0..regulators);
        let x = linalg::view(predictors, n_samples);

        // (X X' + λ I)⁻¹ X equals X (X' X + λ I)⁻¹, so the smaller of the two matrices is inverted.
        let mut solver = vec![0.0; regulators * n_samples];
        if regulators <= n_samples {
            let inverse = penalised_inverse(linalg::gram(x), regulators);
            linalg::multiply(&mut solver, linalg::view(&inverse, regulators), x);
        } else {
            let inverse = penalised_inverse(linalg::gram(x.transpose()), n_samples);
            linalg::multiply(&mut solver, x, linalg::view(&inverse, n_samples));
        }

        // The fit uses the trace of its hat matrix in degrees of freedom, and centring uses one more.
        let used = dot(&solver, predictors) + 1.0;
        let freedom = (1.0 - used / n_samples as f64).max(LEAST_FREEDOM);
        Self { vectors, regulators, solver, freedom }
    }

    pub fn fit(&self, targets: Range<usize>) -> Fitted {
        let mut coefficients = self.products(targets.clone(), &self.solver);
        let correlations = self.products(targets.clone(), self.vectors.genes(0..self.regulators));
        let rows = coefficients.chunks_mut(self.regulators).zip(correlations.chunks(self.regulators));
        let mut fits = Vec::with_capacity(targets.len());
        for (target, (coefficients, correlations)) in targets.zip(rows) {
            if target < self.regulators {
                leave_out(coefficients, target);
            }
            // The coefficients solve (X X' + λ I) b = r, so |y - X'b|² comes to 1 - b·r - λ b·b.
            let residual = 1.0 - dot(coefficients, correlations) - PENALTY * dot(coefficients, coefficients);
            fits.push((1.0 - residual / (self.freedom * self.freedom)).clamp(0.0, 1.0) as f32);
        }
        let squared_coefficients = coefficients.iter().map(|coefficient| (coefficient * coefficient) as f32).collect();
        Fitted { squared_coefficients, fits }
    }

    /// Target by target, the dot product with each of `rows`, of which there is one per regulator.
    fn products(&self, targets: Range<usize>, rows: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; targets.len() * self.regulators];
        linalg::dot_rows(&mut products, self.vectors.genes(targets), rows, self.vectors.width());
        products
    }
}

/// Takes a regulator out of its own regression. That only rescales the other coefficients.
fn leave_out(coefficients: &mut [f64], own: usize) {
    let rest = 1.0 - coefficients[own];
    coefficients[own] = 0.0;
    for coefficient in coefficients {
        *coefficient /= rest;
    }
}
