//! Correlations as dot products of one stored vector per gene. Memory grows with genes times samples.

use std::ops::Range;
use std::sync::OnceLock;

use super::coefficient::Correlation;
use super::pair_measure::PairMeasure;
use super::pairs::FEWER_STORED_GENES;
use super::rough::Rough;
use super::scale::Scale;
use crate::data::Expression;
use crate::{Context, Result, linalg, simd};

/// Roughly what one sample of one pair costs in a matrix product, in nanoseconds.
pub(super) const NANOS_PER_PRODUCT: f64 = 0.02;
/// Each value is held exactly, and once more for the screen in at most 32 bits.
const BYTES_PER_VALUE: f64 = (size_of::<f64>() + size_of::<f32>()) as f64;

/// One vector of length at most 1 per gene; the measure is their dot product.
pub(crate) struct Vectors {
    /// Gene by gene, `width` values.
    values: Vec<f64>,
    width: usize,
    /// Made when a rough tile is first asked for.
    rough: OnceLock<Rough>,
}

impl Vectors {
    pub fn new(values: Vec<f64>, width: usize) -> Self {
        Self { values, width, rough: OnceLock::new() }
    }

    /// The unit vectors of all genes of `data`.
    pub fn of(data: &Expression, kind: Correlation, context: &Context) -> Result<Self> {
        let bytes = BYTES_PER_VALUE * (data.n_genes() * data.n_samples()) as f64;
        context.check_memory(bytes, "the standardised values", FEWER_STORED_GENES)?;
        let values = data.block(0..data.n_genes(), &kind.unit_vector(data.n_samples()));
        Ok(Self::new(values, data.n_samples()))
    }

    /// The number of values in each vector.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn gene(&self, gene: usize) -> &[f64] {
        self.genes(gene..gene + 1)
    }

    pub fn genes(&self, genes: Range<usize>) -> &[f64] {
        &self.values[genes.start * self.width..genes.end * self.width]
    }

    pub fn into_values(self) -> Vec<f64> {
        self.values
    }
}

impl PairMeasure for Vectors {
    fn n_genes(&self) -> usize {
        self.values.len() / self.width
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        0.5 + NANOS_PER_PRODUCT * self.width as f64
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        simd::dot(self.gene(a), self.gene(b)).clamp(-1.0, 1.0)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        if rows == columns {
            // A tile on the diagonal is symmetric, so half the products are enough.
            out.copy_from_slice(&linalg::gram(linalg::view(self.genes(rows), self.width)));
        } else {
            linalg::dot_rows(out, self.genes(rows), self.genes(columns), self.width);
        }
    }

    fn rough_tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> Option<f64> {
        let rough = self.rough.get_or_init(|| Rough::new(&self.values, self.width));
        Some(rough.tile(rows, columns, out))
    }
}
