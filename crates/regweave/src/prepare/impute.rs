//! Fills a gene's gaps from its own values.
//!
//! The mean is the usual filling, but two genes that are missing in the same samples then share a run of equal values,
//! which links them. A draw from the gene's known values keeps its distribution, and is independent of every other
//! gene. It weakens true links a little and creates none. `iterative_pca.rs` fills gaps from the other genes instead.

use rand::RngExt;

use crate::simd::{self, vectorised};
use crate::{linalg, random};

/// Which samples of a gene are missing, and which are not.
struct Gaps {
    missing: Vec<usize>,
    known: Vec<usize>,
}

impl Gaps {
    /// `None` if there is nothing to fill, or nothing to fill it from.
    fn of(row: &[f64]) -> Option<Self> {
        // One gap makes the sum NaN, and a sum is the fastest way to look.
        if !vectorised!(simd::sum(row)).is_nan() {
            return None;
        }
        let (missing, known): (Vec<usize>, Vec<usize>) = (0..row.len()).partition(|&sample| row[sample].is_nan());
        if missing.is_empty() || known.is_empty() { None } else { Some(Self { missing, known }) }
    }

    fn fill_with_mean(&self, row: &mut [f64]) {
        let mean = self.known.iter().map(|&sample| row[sample]).sum::<f64>() / self.known.len() as f64;
        for &sample in &self.missing {
            row[sample] = mean;
        }
    }

    /// Fills the gaps with what the orthonormal `covariates` predict from the known values, and returns the residuals.
    ///
    /// The fit to all samples and the filling are repeated in turns. Once the gaps have no residual, they no longer
    /// pull on the fit, which is then that to the known samples alone.
    fn fill_with_predictions(&self, row: &mut [f64], covariates: &[f64]) -> Vec<f64> {
        // A round shrinks the gaps' residuals by the known share of their batch, so only a nearly empty batch needs
        // many.
        const MOST_ROUNDS: usize = 1000;
        // The share of the squared residuals that may be left in the gaps: far less than the draw that is added.
        const TOLERANCE: f64 = 1e-6;
        self.fill_with_mean(row);
        let mut residuals = row.to_vec();
        for _ in 0..MOST_ROUNDS {
            residuals.copy_from_slice(row);
            linalg::project_out(&mut residuals, covariates);
            for &sample in &self.missing {
                row[sample] -= residuals[sample];
            }
            let squares_in_gaps: f64 = self.missing.iter().map(|&sample| residuals[sample].powi(2)).sum();
            if squares_in_gaps <= TOLERANCE * simd::dot(&residuals, &residuals) {
                break;
            }
        }
        residuals
    }
}

/// Fills each gap with the mean of the known values.
pub(super) fn fill_with_mean(row: &mut [f64]) {
    if let Some(gaps) = Gaps::of(row) {
        gaps.fill_with_mean(row);
    }
}

/// Fills each gap of the gene called `name` with one of its known values.
///
/// With `covariates`, a gap gets what they predict plus one of the residuals. A value from another batch would leave
/// every gene with a large residual in the same samples.
pub(super) fn fill_with_draws(row: &mut [f64], covariates: &[f64], seed: u64, name: &str) {
    let Some(gaps) = Gaps::of(row) else { return };
    let mut stream = random::gene_stream(seed, "gaps", name);
    let mut draw_known_sample = || gaps.known[stream.random_range(0..gaps.known.len())];
    if covariates.is_empty() {
        for &sample in &gaps.missing {
            row[sample] = row[draw_known_sample()];
        }
    } else {
        let residuals = gaps.fill_with_predictions(row, covariates);
        for &sample in &gaps.missing {
            row[sample] += residuals[draw_known_sample()];
        }
    }
}
