//! How well the genes' connectivities follow a power law, as WGCNA's `pickSoftThreshold` measures it.
//!
//! Under a power law, the share of genes with connectivity k is proportional to a power of k, so its logarithm is a straight
//! line in log k. The connectivities are put into bins of equal width, and the fit is the R² of that line through the bins.

use serde::Serialize;

use crate::simd::dot;
use crate::{linalg, stats};

/// WGCNA's number of bins.
const N_BINS: usize = 10;
/// WGCNA adds this to each bin's share, so that an empty bin has a logarithm and stays in the fit.
const SHARE_OFFSET: f64 = 1e-9;
/// Bins that are narrower than this share of the largest connectivity tell apart only rounding errors.
const LEAST_RELATIVE_WIDTH: f64 = 1e-12;

/// The connectivities in bins that are closed on the right.
struct Histogram {
    width: f64,
    /// Per bin, the mean connectivity in it, or its midpoint if it is empty.
    centres: Vec<f64>,
    /// Per bin, the share of the genes that are in it.
    shares: Vec<f64>,
}

impl Histogram {
    fn new(connectivity: &[f64]) -> Self {
        let (low, high) = stats::range(connectivity);
        let width = (high - low) / N_BINS as f64;
        let mut counts = [0.0; N_BINS];
        let mut sums = [0.0; N_BINS];
        for &k in connectivity {
            let bin = (((k - low) / width).ceil() as usize).clamp(1, N_BINS) - 1;
            counts[bin] += 1.0;
            sums[bin] += k;
        }
        let centre_of =
            |bin: usize| if sums[bin] > 0.0 { sums[bin] / counts[bin] } else { low + (bin as f64 + 0.5) * width };
        Self {
            width,
            centres: (0..N_BINS).map(centre_of).collect(),
            shares: counts.iter().map(|count| count / connectivity.len() as f64).collect(),
        }
    }
}

fn centred(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let values: Vec<f64> = values.collect();
    let mean = stats::mean(&values);
    values.iter().map(|value| value - mean).collect()
}

/// The R² of the regression of `response` on `predictors`. All of them are centred.
fn r_squared(response: &[f64], predictors: &[&[f64]]) -> f64 {
    let mut basis = Vec::new();
    for predictor in predictors {
        linalg::extend_basis(&mut basis, predictor.to_vec());
    }
    let explained: f64 = basis.chunks(response.len()).map(|direction| dot(direction, response).powi(2)).sum();
    explained / dot(response, response)
}

/// The fit at one soft threshold: a row of WGCNA's table.
#[derive(Serialize)]
pub(super) struct Fit {
    pub parameter: f64,
    pub r_squared: f64,
    pub slope: f64,
    /// The adjusted R² of a power law with an exponential cut-off, whose logarithm is linear in log k and k.
    truncated_r_squared: f64,
    mean_k: f64,
    median_k: f64,
    max_k: f64,
}

impl Fit {
    /// A figure that is not defined, as when all connectivities are equal, is given as 0.
    pub fn new(parameter: f64, mut connectivity: Vec<f64>) -> Self {
        let histogram = Histogram::new(&connectivity);
        let k = centred(histogram.centres.iter().copied());
        let log_k = centred(histogram.centres.iter().map(|k| k.log10()));
        let log_share = centred(histogram.shares.iter().map(|share| (share + SHARE_OFFSET).log10()));

        let slope = dot(&log_k, &log_share) / dot(&log_k, &log_k);
        // The mean takes one degree of freedom, and the two predictors take two more.
        let unexplained = 1.0 - r_squared(&log_share, &[&log_k, &k]);
        let truncated_r_squared = 1.0 - unexplained * (N_BINS - 1) as f64 / (N_BINS - 3) as f64;

        let (_, max_k) = stats::range(&connectivity);
        let has_spread = histogram.width > LEAST_RELATIVE_WIDTH * max_k;
        let or_zero = |value: f64| if has_spread && value.is_finite() { value } else { 0.0 };
        Self {
            parameter,
            r_squared: or_zero(r_squared(&log_share, &[&log_k])),
            slope: or_zero(slope),
            truncated_r_squared: or_zero(truncated_r_squared),
            mean_k: stats::mean(&connectivity),
            median_k: stats::median(&mut connectivity),
            max_k,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Fit;

    #[test]
    fn empty_intervals_stay_in_the_scale_free_fit() {
        let connectivity = [vec![1.0; 64], vec![2.0; 16], vec![4.0; 4], vec![8.0]].concat();
        assert!((Fit::new(1.0, connectivity).r_squared - 0.249).abs() < 5e-4);
    }

    #[test]
    fn equal_connectivities_fit_no_power_law() {
        assert_eq!(Fit::new(1.0, vec![3.0; 20]).r_squared, 0.0);
    }
}
