//! The two scales of a measure, correlation and information, and the way between them.
//!
//! Two Gaussian variables with correlation `r` have a mutual information of `-½ ln(1 - r²)` nats.

use crate::simd::vectorised;
use crate::stats::{gaussian_correlation, gaussian_information};

/// What the values of a measure are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// From -1 to 1; the size is the strength.
    Correlation,
    /// Nats. An estimate can be negative, which counts as no dependence.
    Information,
}

impl Scale {
    /// How strong a dependence `value` shows; never negative.
    #[inline(always)]
    pub(crate) fn strength(self, value: f64) -> f64 {
        match self {
            Self::Correlation => value.abs(),
            Self::Information => {
                if value > 0.0 {
                    value
                } else {
                    0.0
                }
            }
        }
    }

    /// The mutual information that `value` stands for; never negative.
    #[inline(always)]
    pub fn information(self, value: f64) -> f64 {
        match self {
            Self::Correlation => gaussian_information(value),
            Self::Information => self.strength(value),
        }
    }

    /// Replaces values by their [`information`](Self::information).
    pub(crate) fn to_information(self, values: &mut [f64]) {
        // One loop for each scale, so that neither has a branch inside.
        match self {
            Self::Correlation => vectorised!(for value in values {
                *value = Self::Correlation.information(*value);
            }),
            Self::Information => vectorised!(for value in values {
                *value = Self::Information.information(*value);
            }),
        }
    }

    /// The strength that carries `information`.
    pub(crate) fn strength_of(self, information: f64) -> f64 {
        match self {
            Self::Correlation => gaussian_correlation(information),
            Self::Information => information,
        }
    }
}
