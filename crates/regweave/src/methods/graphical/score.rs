//! The scoring kernel of `bn`, `sem` and `dbn`: one gene regressed on its parents, from correlations alone.

use crate::linalg::Cholesky;
use crate::measure::PairMatrix;
use crate::measure::conditional::{LEAST_VARIANCE, Residuals};
use crate::simd::{self, vectorised};

/// Correlations between the variables of a model.
pub(super) trait Model: Sync {
    fn correlation(&self, a: usize, b: usize) -> f64;

    fn correlations(&self, with: usize, others: &[usize], out: &mut [f64]) {
        out.iter_mut().zip(others).for_each(|(out, &other)| *out = self.correlation(with, other));
    }
}

impl Model for PairMatrix {
    fn correlation(&self, a: usize, b: usize) -> f64 {
        self.get(a, b)
    }
}

/// A least-squares fit of a standardised variable.
pub(super) struct Regression {
    pub coefficients: Vec<f64>,
    /// The share of variance that is left.
    pub variance: f64,
    /// The inverse of the parents' correlations.
    pub inverse: Vec<f64>,
}

impl Regression {
    pub fn new(model: &dyn Model, child: usize, parents: &[usize]) -> Self {
        let size = parents.len();
        let mut among: Vec<f64> = parents
            .iter()
            .flat_map(|&a| parents.iter().map(move |&b| if a == b { 1.0 } else { model.correlation(a, b) }))
            .collect();
        // Parents that repeat each other can only have been given; a trace of ridge shares their effect out.
        let inverse = loop {
            match Cholesky::new(&among, size).map(|factor| factor.inverse()) {
                Some(inverse) if inverse.iter().all(|value| value.abs() < 1e11) => break inverse,
                _ => among.iter_mut().step_by(size + 1).for_each(|one| *one += 1e-8),
            }
        };
        let with_child: Vec<f64> = parents.iter().map(|&parent| model.correlation(parent, child)).collect();
        let coefficients: Vec<f64> = inverse.chunks(size.max(1)).map(|row| simd::dot(row, &with_child)).collect();
        Self { variance: (1.0 - simd::dot(&coefficients, &with_child)).max(LEAST_VARIANCE), coefficients, inverse }
    }

    /// The log-likelihood per sample that is lost without the parent at `at`.
    pub fn loss(&self, at: usize) -> f64 {
        0.5 * (self.coefficients[at].powi(2) / self.inverse[at * (self.coefficients.len() + 1)] / self.variance).ln_1p()
    }
}

/// Writes the log-likelihood per sample that each of `candidates` would add to the regression of `child` on
/// `parents`, signed as its coefficient would be. `parents` are positions in `candidates`, and get 0.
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
        let (mut depth, mut left) = (0, 1.0);
        for &parent in parents {
            if let Some([along]) = residuals.condition(depth, parent, 0, |out| model.correlations(candidates[parent], candidates, out)) {
                (depth, left) = (depth + 1, left - along * along);
            }
        }
        let left = left.max(LEAST_VARIANCE);
        for ((out, &variance), covariance) in out.iter_mut().zip(residuals.variances(depth)).zip(residuals.covariances(depth, 0)) {
            let after = left - covariance * covariance / variance;
            let gain = 0.5 * simd::ln(left / if after > LEAST_VARIANCE { after } else { LEAST_VARIANCE });
            *out = if variance >= LEAST_VARIANCE { gain.copysign(*covariance) } else { 0.0 };
        }
    }
}
