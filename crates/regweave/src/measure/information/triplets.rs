//! Three-gene information. Everything follows from the synergy, `I(x; y | z) - I(x; y)`, which is symmetric.

use std::ops::Range;

use crate::data::Expression;
use crate::measure::conditional::LEAST_VARIANCE;
use crate::measure::{Correlation, Correlations, PairMatrix, PairMeasure};
use crate::simd::{self, vectorised};
use crate::stats::LEAST_UNEXPLAINED;
use crate::{Context, Result};

pub(crate) trait Triplets: Sync {
    /// The mutual information of pairs by the same estimator, not clipped at 0.
    fn information(&self) -> &PairMatrix;

    /// The synergy of `x` and `y` with each of `others`; NaN where one gene repeats another.
    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]);
}

pub(super) struct GaussianTriplets {
    correlations: PairMatrix,
    information: PairMatrix,
}

impl GaussianTriplets {
    pub fn new(data: &Expression, kind: Correlation, rows: usize, context: &Context) -> Result<Self> {
        let correlations = Correlations::matrix(data, kind, rows, context)?;
        Ok(Self { information: PairMatrix::information(&correlations, rows, context)?, correlations })
    }
}

impl Triplets for GaussianTriplets {
    fn information(&self) -> &PairMatrix {
        &self.information
    }

    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        let (r, information) = (self.correlations.get(x, y), self.information.get(x, y));
        let (with_x, with_y) = (&self.correlations.row(x)[others.clone()], &self.correlations.row(y)[others]);
        vectorised!(for ((out, a), b) in out.iter_mut().zip(with_x).zip(with_y) {
            let (left_of_x, left_of_y, between) = (1.0 - a * a, 1.0 - b * b, r - a * b);
            let unexplained = 1.0 - between * between / (left_of_x * left_of_y);
            let synergy = -0.5
                * simd::ln(if unexplained > LEAST_UNEXPLAINED { unexplained } else { LEAST_UNEXPLAINED })
                - information;
            *out = if (left_of_x >= LEAST_VARIANCE) & (left_of_y >= LEAST_VARIANCE) { synergy } else { f64::NAN };
        });
    }
}

/// An estimator that works through entropies.
pub(super) trait Entropies: PairMeasure {
    fn singles(&self) -> &[f64];
    /// The joint entropy of `x`, `y` and each of `others`.
    fn triples(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]);
}

pub(super) struct EntropyTriplets<E>(E, PairMatrix);

impl<E: Entropies> EntropyTriplets<E> {
    pub fn new(entropies: E, rows: usize, context: &Context) -> Result<Self> {
        let information = PairMatrix::measure(&entropies, rows, context)?;
        Ok(Self(entropies, information))
    }
}

impl<E: Entropies> Triplets for EntropyTriplets<E> {
    fn information(&self) -> &PairMatrix {
        &self.1
    }

    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        self.0.triples(x, y, others.clone(), out);
        let (singles, with_x, with_y) = (self.0.singles(), self.1.row(x), self.1.row(y));
        let of_pair = singles[x] + singles[y] - with_x[y];
        for (z, out) in others.zip(out) {
            *out = of_pair + singles[z] - with_x[z] - with_y[z] - *out;
        }
    }
}
