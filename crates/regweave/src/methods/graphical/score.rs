//! Least-squares regression of one variable on its parents, from correlations alone. It scores the graphs of `bn`, `sem`,
//! `dbn` and `glasso`.
//!
//! With R the correlations among the parents and r those with the child, the coefficients are b = R⁻¹ r, and the variance
//! left is v = 1 - b·r. The Gaussian log-likelihood per sample is -ln(v) / 2, up to a constant. No cost here depends on
//! the number of samples.

use crate::linalg::Cholesky;
use crate::measure::PairMatrix;
use crate::measure::conditional::{LEAST_VARIANCE, Residuals};
use crate::simd::{self, vectorised};

/// An inverse with an entry this large is taken for singular: most of its 16 digits would be rounding error.
const LARGEST_INVERSE: f64 = 1e11;
/// What is added to the diagonal of singular correlations. It keeps the inverse near 1e8 or below, which is within
/// [`LARGEST_INVERSE`], and hardly moves the coefficients of the parents that repeat no other.
const RIDGE: f64 = 1e-8;

/// Correlations between the variables of a model.
pub(crate) trait Model: Sync {
    fn correlation(&self, a: usize, b: usize) -> f64;

    /// Writes the correlations of one variable with each of `others`.
    fn correlations(&self, with: usize, others: &[usize], out: &mut [f64]) {
        for (out, &other) in out.iter_mut().zip(others) {
            *out = self.correlation(with, other);
        }
    }
}

impl Model for PairMatrix {
    fn correlation(&self, a: usize, b: usize) -> f64 {
        self.get(a, b)
    }
}

/// The inverse of the correlations among `parents`. If some repeat each other, a trace of ridge shares their effect out.
fn inverse_correlations(model: &dyn Model, parents: &[usize]) -> Vec<f64> {
    let size = parents.len();
    let mut correlations = Vec::with_capacity(size * size);
    for &a in parents {
        for &b in parents {
            correlations.push(if a == b { 1.0 } else { model.correlation(a, b) });
        }
    }
    loop {
        if let Some(factor) = Cholesky::new(&correlations, size) {
            let inverse = factor.inverse();
            if inverse.iter().all(|value| value.abs() < LARGEST_INVERSE) {
                return inverse;
            }
        }
        for diagonal in correlations.iter_mut().step_by(size + 1) {
            *diagonal += RIDGE;
        }
    }
}

/// A least-squares fit of a standardised variable.
pub(super) struct Regression {
    /// One for each parent.
    pub coefficients: Vec<f64>,
    /// The share of variance that is left.
    pub variance: f64,
    /// The inverse of the parents' correlations, row by row.
    pub inverse: Vec<f64>,
}

impl Regression {
    pub fn new(model: &dyn Model, child: usize, parents: &[usize]) -> Self {
        let inverse = inverse_correlations(model, parents);
        let with_child: Vec<f64> = parents.iter().map(|&parent| model.correlation(parent, child)).collect();
        let rows = inverse.chunks(parents.len().max(1));
        let coefficients: Vec<f64> = rows.map(|row| simd::dot(row, &with_child)).collect();
        let variance = (1.0 - simd::dot(&coefficients, &with_child)).max(LEAST_VARIANCE);
        Self { coefficients, variance, inverse }
    }

    /// The log-likelihood per sample that is lost without the parent at `at`. Deleting parent j raises the variance by
    /// b_j² / (R⁻¹)_jj, so no second fit is needed.
    pub fn loss(&self, at: usize) -> f64 {
        let diagonal = self.inverse[at * (self.coefficients.len() + 1)];
        let rise = self.coefficients[at].powi(2) / diagonal;
        0.5 * (rise / self.variance).ln_1p()
    }
}

/// Writes the log-likelihood per sample that each of `candidates` would add to the regression of `child` on
/// `parents`, signed as its coefficient would be. `parents` are positions in `candidates`, and get 0.
///
/// Given the parents, let a candidate have the variance s and the covariance c with the child. Adding it lowers the
/// child's variance from v to v - c² / s, and the gain is half the logarithm of their ratio.
pub(super) fn additions(
    model: &dyn Model,
    child: usize,
    candidates: &[usize],
    parents: &[usize],
    residuals: &mut Residuals<1>,
    out: &mut [f64],
) {
    model.correlations(child, candidates, out);
    vectorised! {
        residuals.start(candidates.len(), parents.len(), |_, candidate| out[candidate]);
        // The depth counts the parents that do not repeat earlier ones.
        let mut depth = 0;
        let mut child_variance = 1.0;
        for &parent in parents {
            let correlations = |out: &mut [f64]| model.correlations(candidates[parent], candidates, out);
            if let Some([loading]) = residuals.condition(depth, parent, 0, correlations) {
                depth += 1;
                child_variance -= loading * loading;
            }
        }

        let before = child_variance.max(LEAST_VARIANCE);
        let variances = residuals.variances(depth);
        let covariances = residuals.covariances(depth, 0);
        for ((out, &variance), &covariance) in out.iter_mut().zip(variances).zip(covariances) {
            let after = before - covariance * covariance / variance;
            let after = if after > LEAST_VARIANCE { after } else { LEAST_VARIANCE };
            let gain = 0.5 * simd::ln(before / after);
            *out = if variance >= LEAST_VARIANCE { gain.copysign(covariance) } else { 0.0 };
        }
    }
}
