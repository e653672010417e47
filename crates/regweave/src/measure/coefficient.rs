//! The correlation coefficients, and the unit vectors whose dot products they are.
//!
//! All but Kendall's tau are the dot product of two vectors of length 1, each made from one gene alone. So all pairs
//! cost one matrix product, whichever the coefficient.

use crate::options::Choice;
use crate::stats::{self, NormalScores};

/// Bicor gives no weight to a value that is this many median absolute deviations from the median. The number is part of
/// the coefficient's definition, and is about 6 standard deviations of Gaussian data.
const BIWEIGHT_REACH: f64 = 9.0;

/// A correlation coefficient.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Correlation {
    /// Linear correlation
    Pearson,
    /// Pearson's correlation of ranks
    Spearman,
    /// Pearson's correlation of normal scores
    Copula,
    /// Kendall's tau-b
    Kendall,
    /// The biweight midcorrelation, which resists outliers
    Bicor,
}

impl Correlation {
    /// A function that turns a gene's values into its unit vector. Kendall's tau has none, and is given Spearman's.
    pub(crate) fn unit_vector(self, n_samples: usize) -> impl Fn(&mut [f64]) + Sync {
        let normal_scores = (self == Self::Copula).then(|| NormalScores::new(n_samples));
        move |values| match self {
            Self::Pearson => stats::standardise(values),
            Self::Spearman | Self::Kendall => {
                stats::rank(values);
                stats::standardise(values);
            }
            Self::Copula => {
                normal_scores.as_ref().expect("they were made for the copula").apply(values);
                stats::standardise(values);
            }
            Self::Bicor => biweight_vector(values),
        }
    }
}

/// Replaces each value by `u (1 - u²)²`, where `u` is its deviation from the median as a share of the reach, and scales
/// to length 1. A gene whose median absolute deviation is 0 has no reach, and gets Pearson's vector.
fn biweight_vector(values: &mut [f64]) {
    let mut deviations = values.to_vec();
    let centre = stats::median(&mut deviations);
    for value in &mut deviations {
        *value = (*value - centre).abs();
    }
    let reach = BIWEIGHT_REACH * stats::median(&mut deviations);
    if reach > 0.0 {
        for value in &mut *values {
            let u = (*value - centre) / reach;
            *value = if u.abs() < 1.0 { u * (1.0 - u * u).powi(2) } else { 0.0 };
        }
        stats::normalise(values);
    } else {
        stats::standardise(values);
    }
}
