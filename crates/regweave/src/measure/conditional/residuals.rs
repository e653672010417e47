//! An incremental Cholesky factorisation, kept for many candidate genes at once so that the innermost loops vectorise.
//!
//! Conditioning on a pivot `p` adds one row `w` to the factor. With `r` the correlations and `u` the earlier rows,
//!
//! ```text
//! w[j]           = (r[p, j] - Σ u[p] u[j]) / √variance[p]
//! variance[j]   -= w[j]²
//! covariance[j] -= w[j] covariance[p] / √variance[p]
//! ```
//!
//! That costs the number of candidates times the depth. Every depth is kept, so going back to one costs nothing.

use crate::simd::add_scaled;

/// A conditioning set is skipped if it leaves less than this of a gene's variance: the gene repeats others. Dividing
/// by so small a variance would magnify rounding errors of 1e-16 to 1e-6.
pub(crate) const LEAST_VARIANCE: f64 = 1e-10;

/// What is left of many candidate genes, and of their covariance with `TARGETS` other genes, as candidates are
/// conditioned on one by one. Depth `d` is the state after `d` of them.
#[derive(Default)]
pub(crate) struct Residuals<const TARGETS: usize> {
    /// The number of candidates.
    len: usize,
    /// Per depth: the candidates' variances, their covariances with each target, and the next row of the factor.
    levels: Vec<f64>,
}

impl<const TARGETS: usize> Residuals<TARGETS> {
    /// The number of values in one depth.
    fn stride(&self) -> usize {
        (TARGETS + 2) * self.len
    }

    /// Starts from `len` standardised candidates, with room for `most` of them to be conditioned on.
    /// `correlation(target, candidate)` gives their correlations with the targets.
    #[inline(always)]
    pub fn start(&mut self, len: usize, most: usize, correlation: impl Fn(usize, usize) -> f64) {
        self.len = len;
        let needed = (most + 1) * self.stride();
        if self.levels.len() < needed {
            self.levels.resize(needed, 0.0);
        }
        self.levels[..len].fill(1.0);
        for target in 0..TARGETS {
            let covariances = &mut self.levels[(target + 1) * len..][..len];
            for (candidate, covariance) in covariances.iter_mut().enumerate() {
                *covariance = correlation(target, candidate);
            }
        }
    }

    /// What is left of each candidate's variance.
    #[inline(always)]
    pub fn variances(&self, depth: usize) -> &[f64] {
        &self.levels[depth * self.stride()..][..self.len]
    }

    /// What is left of each candidate's covariance with `target`.
    #[inline(always)]
    pub fn covariances(&self, depth: usize, target: usize) -> &[f64] {
        &self.levels[depth * self.stride() + (target + 1) * self.len..][..self.len]
    }

    /// Conditions depth `depth` on `pivot`, which gives depth `depth + 1` for the candidates from `from` on.
    /// `correlations` writes the pivot's correlations with those.
    ///
    /// Returns each target's loading on the pivot, whose square is the variance that the target loses; or `None` if
    /// the pivot repeats earlier ones.
    #[inline(always)]
    pub fn condition(
        &mut self,
        depth: usize,
        pivot: usize,
        from: usize,
        correlations: impl FnOnce(&mut [f64]),
    ) -> Option<[f64; TARGETS]> {
        let len = self.len;
        let stride = self.stride();
        let (earlier, rest) = self.levels.split_at_mut(depth * stride);
        let (current, next) = rest.split_at_mut(stride);
        let (current, factor_row) = current.split_at_mut(stride - len);
        let pivot_variance = current[pivot];
        if pivot_variance < LEAST_VARIANCE {
            return None;
        }
        let scale = 1.0 / pivot_variance.sqrt();

        let weights = &mut factor_row[from..];
        correlations(weights);
        for level in 0..depth {
            let earlier_row = &earlier[(level + 1) * stride - len..][..len];
            add_scaled(weights, -earlier_row[pivot], &earlier_row[from..]);
        }

        let variances = next[from..len].iter_mut().zip(&current[from..len]);
        for ((after, before), weight) in variances.zip(&mut *weights) {
            *weight *= scale;
            *after = before - *weight * *weight;
        }

        let mut loadings = [0.0; TARGETS];
        for (target, loading) in loadings.iter_mut().enumerate() {
            let start = (target + 1) * len;
            *loading = current[start + pivot] * scale;
            let covariances = next[start + from..start + len].iter_mut().zip(&current[start + from..start + len]);
            for ((after, before), weight) in covariances.zip(&*weights) {
                *after = before - *loading * weight;
            }
        }
        Some(loadings)
    }
}
