//! Takes the covariates out of a gene, and weighs its samples.
//!
//! Every step is a scaling of the samples or a projection of low rank, so products of sparse genes can be corrected
//! afterwards instead.

use crate::{linalg, stats};

#[derive(Clone, Default)]
pub(super) struct Adjustment {
    /// Per sample, the root of its weight; empty if all weigh alike.
    roots: Vec<f64>,
    /// Orthonormal rows among the weighted samples: first the constant and the covariates, then the trend in depth.
    pub basis: Vec<f64>,
    /// Where the trend begins in `basis`.
    trend_from: usize,
    /// The samples that the covariates fit exactly.
    fitted: Vec<usize>,
}

impl Adjustment {
    /// `covariates` are rows over the samples that span the constant too, or there are none. So is the `trend`.
    pub fn new(weights: &[f64], covariates: &[f64], trend: &[f64]) -> Self {
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let extend = |basis: &mut Vec<f64>, rows: &[f64]| {
            for row in rows.chunks(roots.len()) {
                linalg::extend_basis(basis, row.iter().zip(&roots).map(|(value, root)| value * root).collect());
            }
        };
        let mut basis = Vec::new();
        extend(&mut basis, covariates);
        let trend_from = basis.len();
        let fitted = linalg::fitted_exactly(&basis, weights.len());
        extend(&mut basis, trend);
        let roots = if weights.iter().all(|&weight| weight == 1.0) { Vec::new() } else { roots };
        Self { roots, basis, trend_from, fitted }
    }

    pub fn changes_nothing(&self) -> bool {
        self.roots.is_empty() && self.basis.is_empty()
    }

    /// What the methods see: the weighted residuals, about the gene's own level.
    pub fn apply(&self, row: &mut [f64]) {
        if !self.basis.is_empty() {
            self.regress(row, &self.basis, false);
        } else if !self.roots.is_empty() {
            // About the median, a gene that mostly sits on its floor keeps its ties.
            let centre = stats::median(&mut row.to_vec());
            row.iter_mut().zip(&self.roots).for_each(|(value, root)| *value = centre + root * (*value - centre));
        }
    }

    /// What goes back to the user: the gene less its covariates, with every sample on its own scale.
    pub fn apply_covariates(&self, row: &mut [f64]) {
        if self.trend_from > 0 {
            self.regress(row, &self.basis[..self.trend_from], true);
        }
    }

    /// Weighted least squares. A gene that `basis` explains up to rounding becomes constant.
    fn regress(&self, row: &mut [f64], basis: &[f64], undo_weights: bool) {
        let (mean, (low, high)) = (stats::mean(row), stats::range(row));
        row.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= root);
        linalg::project_out(row, basis);
        self.fitted.iter().for_each(|&sample| row[sample] = 0.0);
        if undo_weights {
            row.iter_mut().zip(&self.roots).for_each(|(value, root)| *value /= root);
        }
        let (least, most) = stats::range(row);
        if most - least > 1e-9 * (high - low) {
            row.iter_mut().for_each(|value| *value += mean);
        } else {
            row.fill(mean);
        }
    }

    /// A direction among the weighted samples, as a covariate.
    pub fn unweighted(&self, direction: &[f64]) -> Vec<f64> {
        let mut covariate = direction.to_vec();
        covariate.iter_mut().zip(&self.roots).for_each(|(value, root)| *value /= root);
        covariate
    }
}
