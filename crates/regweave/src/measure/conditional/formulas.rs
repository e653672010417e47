//! The three conditional measures of two standardised Gaussian genes.
//!
//! Let the given genes leave the variances `a` and `b` and the covariance `c`, and let `d = ab - c²`. Then
//!
//! ```text
//! CMI  = ½ ln[ ab / d ]
//! PMI  = ½ ln[ (db + c²)(da + c²) / (a²b²d) ]
//! CMI2 = ¼ ln[ (da + c²)(db + c²) / (d²ab) ]
//! ```
//!
//! The number in brackets is the measure's *key*. Searches compare keys, and take a logarithm only of those they keep.

use crate::options::Choice;
use crate::stats::LEAST_UNEXPLAINED;

/// A measure of the dependence that remains between two genes once others are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Conditional {
    /// Part mutual information (Zhao et al. 2016)
    Pmi,
    /// Conditional mutual information
    Cmi,
    /// Conditional mutual inclusive information (Zhang et al. 2015)
    Cmi2,
}

/// The residual variances of two genes and their residual covariance.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub first: f64,
    pub second: f64,
    pub between: f64,
}

impl Conditional {
    /// A number that rises with the measure and costs no logarithm.
    #[inline(always)]
    pub(super) fn key(self, Moments { first: a, second: b, between: c }: Moments) -> f64 {
        let product = a * b;
        let square = c * c;
        // The floor keeps the key of identical genes finite.
        let least = LEAST_UNEXPLAINED * product;
        let d = if product - square > least { product - square } else { least };
        match self {
            Self::Cmi => product / d,
            Self::Pmi => (d * b + square) * (d * a + square) / (product * product * d),
            Self::Cmi2 => (d * a + square) * (d * b + square) / (d * d * product),
        }
    }

    /// The key is `exp(power * value)`.
    fn power(self) -> f64 {
        if self == Self::Cmi2 { 4.0 } else { 2.0 }
    }

    pub(crate) fn value_of_key(self, key: f64) -> f64 {
        key.ln().max(0.0) / self.power()
    }

    /// A value of 0 gets a key of 0 and not 1, so that a key that was rounded to just below 1 still reaches it.
    pub(crate) fn key_of_value(self, value: f64) -> f64 {
        if value > 0.0 { (value * self.power()).exp() } else { 0.0 }
    }
}
