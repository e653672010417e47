//! Three-gene information. Everything follows from the synergy, `I(x; y | z) - I(x; y)`, which is symmetric.
//!
//! It is positive where two genes say more about the third together than apart, and negative where they repeat each other.

use std::ops::Range;

use crate::data::Expression;
use crate::measure::conditional::LEAST_VARIANCE;
use crate::measure::{Correlation, Correlations, PairMatrix, PairMeasure};
use crate::simd::{self, vectorised};
use crate::stats::LEAST_UNEXPLAINED;
use crate::{Context, Result};

/// An estimator of information on triplets of genes.
pub(crate) trait Triplets: Sync {
    /// The mutual information of pairs by the same estimator, not clipped at 0.
    fn information(&self) -> &PairMatrix;

    /// The synergy of `x` and `y` with each of `others`; NaN where one gene repeats another.
    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]);
}

/// For Gaussian genes, `I(x; y | z)` is `-½ ln(1 - ρ²)` of the partial correlation `ρ`.
pub(super) struct GaussianTriplets {
    correlations: PairMatrix,
    information: PairMatrix,
}

impl GaussianTriplets {
    pub fn new(data: &Expression, kind: Correlation, rows: usize, context: &Context) -> Result<Self> {
        let correlations = Correlations::matrix(data, kind, rows, context)?;
        let information = PairMatrix::information(&correlations, rows, context)?;
        Ok(Self { correlations, information })
    }
}

impl Triplets for GaussianTriplets {
    fn information(&self) -> &PairMatrix {
        &self.information
    }

    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        let r_xy = self.correlations.get(x, y);
        let information = self.information.get(x, y);
        let with_x = &self.correlations.row(x)[others.clone()];
        let with_y = &self.correlations.row(y)[others];
        vectorised!(for ((out, r_xz), r_yz) in out.iter_mut().zip(with_x).zip(with_y) {
            // What z leaves of the two variances and of the covariance.
            let left_of_x = 1.0 - r_xz * r_xz;
            let left_of_y = 1.0 - r_yz * r_yz;
            let between = r_xy - r_xz * r_yz;
            let unexplained = 1.0 - between * between / (left_of_x * left_of_y);
            let unexplained = if unexplained > LEAST_UNEXPLAINED { unexplained } else { LEAST_UNEXPLAINED };
            let synergy = -0.5 * simd::ln(unexplained) - information;
            *out = if (left_of_x >= LEAST_VARIANCE) & (left_of_y >= LEAST_VARIANCE) { synergy } else { f64::NAN };
        });
    }
}

/// An estimator that works through entropies.
pub(super) trait Entropies: PairMeasure {
    /// Each gene's own entropy.
    fn singles(&self) -> &[f64];

    /// The joint entropy of `x`, `y` and each of `others`.
    fn triples(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]);
}

/// In terms of entropies, the synergy is `H(x, y) + H(z) - I(x; z) - I(y; z) - H(x, y, z)`. Only the last term needs a
/// table of three genes.
pub(super) struct EntropyTriplets<E> {
    entropies: E,
    information: PairMatrix,
}

impl<E: Entropies> EntropyTriplets<E> {
    pub fn new(entropies: E, rows: usize, context: &Context) -> Result<Self> {
        let information = PairMatrix::measure(&entropies, rows, context)?;
        Ok(Self { entropies, information })
    }
}

impl<E: Entropies> Triplets for EntropyTriplets<E> {
    fn information(&self) -> &PairMatrix {
        &self.information
    }

    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        self.entropies.triples(x, y, others.clone(), out);
        let singles = self.entropies.singles();
        let with_x = self.information.row(x);
        let with_y = self.information.row(y);
        let pair_entropy = singles[x] + singles[y] - with_x[y];
        for (z, value) in others.zip(out) {
            let triple_entropy = *value;
            *value = pair_entropy + singles[z] - with_x[z] - with_y[z] - triple_entropy;
        }
    }
}
