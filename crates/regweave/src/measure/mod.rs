//! Measures of dependence between genes, and the one tiled driver that applies them to all pairs.

pub(crate) mod conditional;
mod correlation;
mod effort;
pub mod information;
mod kendall;
pub(crate) mod lagged;
mod matrix;
pub(crate) mod pairs;
mod rough;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use conditional::{Conditional, conditional_information};
pub use correlation::Correlation;
pub(crate) use correlation::{Correlations, Vectors};
pub(crate) use effort::Effort;
pub use matrix::PairMatrix;

use crate::data::Expression;
use crate::stats::{gaussian_correlation, gaussian_information};
use crate::{Context, Result};

/// How a measure is made, so that a null can make the same one on shuffled data.
pub(crate) trait Statistic: Sync {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>>;
    /// Whether the measure sees how far out a value lies, and not only its rank or bin.
    fn sees_outliers(&self) -> bool;
    /// How many values its null may draw.
    fn effort(&self) -> Effort;
}

impl Statistic for Correlation {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Correlation::measure(*self, data, context)
    }

    fn sees_outliers(&self) -> bool {
        *self == Self::Pearson
    }

    fn effort(&self) -> Effort {
        if *self == Self::Kendall { Effort::COUNTS } else { Effort::PRODUCTS }
    }
}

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
        crate::simd::vectorised!(match self {
            Self::Correlation => values.iter_mut().for_each(|value| *value = gaussian_information(*value)),
            Self::Information => values.iter_mut().for_each(|value| *value = Self::Information.strength(*value)),
        });
    }

    /// The strength that carries `information`.
    pub(crate) fn strength_of(self, information: f64) -> f64 {
        match self {
            Self::Correlation => gaussian_correlation(information),
            Self::Information => information,
        }
    }
}

/// A symmetric measure of dependence between two genes.
pub trait PairMeasure: Sync {
    /// The number of genes.
    fn n_genes(&self) -> usize;

    /// What the values are.
    fn scale(&self) -> Scale;

    /// Roughly what one pair of a tile costs, in nanoseconds.
    fn nanos(&self) -> f64;

    /// The value for genes `a < b`.
    fn pair(&self, a: usize, b: usize) -> f64;

    /// Writes the values of a tile row by row. Only entries whose column is past their row must be right.
    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        tile_by_pairs(self, rows, columns, out);
    }

    /// Writes a quicker, rougher tile if the measure has one, and returns how far off its values can be.
    fn rough_tile(&self, _rows: Range<usize>, _columns: Range<usize>, _out: &mut [f32]) -> Option<f64> {
        None
    }
}

fn tile_by_pairs(measure: &(impl PairMeasure + ?Sized), rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
    for (a, out) in rows.zip(out.chunks_mut(columns.len())) {
        for b in columns.start.max(a + 1)..columns.end {
            out[b - columns.start] = measure.pair(a, b);
        }
    }
}

/// A measure with a function applied to its values, which makes them strengths.
pub(crate) struct Mapped<'a>(pub &'a dyn PairMeasure, pub &'a (dyn Fn(&mut [f64]) + Sync));

impl PairMeasure for Mapped<'_> {
    fn n_genes(&self) -> usize {
        self.0.n_genes()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        self.0.nanos()
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        let mut value = [self.0.pair(a, b)];
        self.1(&mut value);
        value[0]
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self.0.tile(rows, columns, out);
        self.1(out);
    }
}
