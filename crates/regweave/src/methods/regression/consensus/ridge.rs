//! Ridge regression of each standardised target on all regulators at once.

use std::ops::Range;

use crate::linalg::{self, Cholesky};
use crate::measure::Vectors;
use crate::simd::dot;

const PENALTY: f64 = 0.5;

pub(super) struct Ridge<'a> {
    vectors: &'a Vectors,
    regulators: usize,
    /// Per regulator, the vector whose dot product with a target is its coefficient.
    solver: Vec<f64>,
    /// The share of the samples' degrees of freedom that the fit leaves.
    left: f64,
}

impl<'a> Ridge<'a> {
    /// Inverts over the regulators or over the samples, whichever are fewer.
    pub fn new(vectors: &'a Vectors, regulators: usize) -> Self {
        let n_samples = vectors.gene(0).len();
        let (design, size) = (linalg::view(vectors.genes(0..regulators), n_samples), regulators.min(n_samples));
        let mut gram = linalg::gram(if regulators <= n_samples { design } else { design.transpose() });
        gram.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal += PENALTY);
        let inverse = Cholesky::new(&gram, size).expect("the penalty makes it positive definite").inverse();
        let (inverse, mut solver) = (linalg::view(&inverse, size), vec![0.0; regulators * n_samples]);
        if regulators <= n_samples {
            linalg::multiply(&mut solver, inverse, design)
        } else {
            linalg::multiply(&mut solver, design, inverse)
        }
        let left = (1.0 - (dot(&solver, vectors.genes(0..regulators)) + 1.0) / n_samples as f64).max(1e-6);
        Self { vectors, regulators, solver, left }
    }

    /// Target by target, each regulator's squared coefficient; and each target's R² on new samples, as generalised
    /// cross-validation estimates it.
    pub fn fit(&self, targets: Range<usize>) -> (Vec<f32>, Vec<f32>) {
        let n_samples = self.vectors.gene(0).len();
        let [mut coefficients, mut correlations] = [&self.solver, self.vectors.genes(0..self.regulators)].map(|rows| {
            let mut products = vec![0.0; targets.len() * self.regulators];
            linalg::dot_rows(&mut products, self.vectors.genes(targets.clone()), rows, n_samples);
            products
        });
        let rows = coefficients.chunks_mut(self.regulators).zip(correlations.chunks_mut(self.regulators));
        let fit = |(target, (coefficients, correlations)): (usize, (&mut [f64], &mut [f64]))| {
            // Leaving a regulator out of its own regression only rescales the other coefficients.
            if let Some(own) = coefficients.get_mut(target).map(std::mem::take) {
                coefficients.iter_mut().for_each(|coefficient| *coefficient /= 1.0 - own);
            }
            let residual = 1.0 - dot(coefficients, correlations) - PENALTY * dot(coefficients, coefficients);
            (1.0 - residual / (self.left * self.left)).clamp(0.0, 1.0) as f32
        };
        let fits = targets.zip(rows).map(fit).collect();
        (coefficients.iter().map(|coefficient| (coefficient * coefficient) as f32).collect(), fits)
    }
}
