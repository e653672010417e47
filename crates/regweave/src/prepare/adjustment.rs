//! Applies the sample model to a gene: weighs its samples, and takes the covariates out.
//!
//! A sample's deviation is multiplied by the root of its weight. The product of two genes then carries the weight
//! itself, so a method that knows nothing of weights computes weighted correlations. Covariates are taken out by
//! weighted least squares, which on such values is a plain projection.
//!
//! Every step is a scaling of the samples or a projection of low rank, which would allow products of sparse genes to be
//! corrected afterwards. Here each gene is corrected as it is read. A gene costs one pass for each row of the basis.

use crate::{linalg, stats};

/// The weights and the basis of the sample model. The default changes nothing.
#[derive(Clone, Default)]
pub(super) struct Adjustment {
    /// Per sample, the root of its weight; empty if all weigh alike.
    roots: Vec<f64>,
    /// Orthonormal rows among the weighted samples: first the constant and the covariates, then the trend in depth.
    pub basis: Vec<f64>,
    /// Where the trend begins in `basis`.
    trend_from: usize,
    /// The samples that the covariates fit exactly, such as the only sample of a batch.
    fitted_exactly: Vec<usize>,
}

/// What a gene's values were before a regression.
struct Level {
    mean: f64,
    range: f64,
}

impl Level {
    fn of(row: &[f64]) -> Self {
        let (low, high) = stats::range(row);
        Self { mean: stats::mean(row), range: high - low }
    }

    /// Puts `residuals` back about the mean. A gene that the regression explained up to rounding becomes constant.
    fn restore(&self, residuals: &mut [f64]) {
        // Far above the rounding of a projection, and far below any real measurement's precision.
        const ROUNDING: f64 = 1e-9;
        let (low, high) = stats::range(residuals);
        if high - low > ROUNDING * self.range {
            for value in residuals {
                *value += self.mean;
            }
        } else {
            residuals.fill(self.mean);
        }
    }
}

/// Extends `basis` by `rows`, with each sample multiplied by its root.
fn extend_weighted(basis: &mut Vec<f64>, rows: &[f64], roots: &[f64]) {
    for row in rows.chunks(roots.len()) {
        let weighted = row.iter().zip(roots).map(|(value, root)| value * root).collect();
        linalg::extend_basis(basis, weighted);
    }
}

impl Adjustment {
    /// `covariates` and `trend` are rows over the samples. Each is empty, or spans the constant too.
    pub fn new(weights: &[f64], covariates: &[f64], trend: &[f64]) -> Self {
        let mut roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let mut basis = Vec::new();
        extend_weighted(&mut basis, covariates, &roots);
        let trend_from = basis.len();
        let fitted_exactly = linalg::fitted_exactly(&basis, weights.len());
        extend_weighted(&mut basis, trend, &roots);
        if weights.iter().all(|&weight| weight == 1.0) {
            roots.clear();
        }
        Self { roots, basis, trend_from, fitted_exactly }
    }

    pub fn changes_nothing(&self) -> bool {
        self.roots.is_empty() && self.basis.is_empty()
    }

    /// What the methods see: the weighted residuals, about the gene's own level.
    pub fn apply(&self, row: &mut [f64]) {
        if !self.basis.is_empty() {
            let level = Level::of(row);
            self.take_weighted_residuals(row, &self.basis);
            level.restore(row);
        } else if !self.roots.is_empty() {
            // About the median, a gene that mostly sits on its floor keeps its ties.
            let centre = stats::median(&mut row.to_vec());
            for (value, root) in row.iter_mut().zip(&self.roots) {
                *value = centre + root * (*value - centre);
            }
        }
    }

    /// What goes back to the user: the gene less its covariates, with every sample on its own scale.
    pub fn apply_covariates(&self, row: &mut [f64]) {
        let covariates = &self.basis[..self.trend_from];
        if !covariates.is_empty() {
            let level = Level::of(row);
            self.take_weighted_residuals(row, covariates);
            self.undo_weights(row);
            level.restore(row);
        }
    }

    /// A direction among the weighted samples, as a covariate.
    pub fn unweighted(&self, direction: &[f64]) -> Vec<f64> {
        let mut covariate = direction.to_vec();
        self.undo_weights(&mut covariate);
        covariate
    }

    fn take_weighted_residuals(&self, row: &mut [f64], basis: &[f64]) {
        for (value, root) in row.iter_mut().zip(&self.roots) {
            *value *= root;
        }
        linalg::project_out(row, basis);
        // Rounding leaves noise in these samples, which ranks would take for signal.
        for &sample in &self.fitted_exactly {
            row[sample] = 0.0;
        }
    }

    fn undo_weights(&self, row: &mut [f64]) {
        for (value, root) in row.iter_mut().zip(&self.roots) {
            *value /= root;
        }
    }
}
