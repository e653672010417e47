//! What every measure of dependence between two genes can do.
//!
//! A *tile* is a rectangle of the matrix of all pairs. Measures compute whole tiles, because pairs that share a gene can
//! share most of their work.

use std::ops::Range;

use super::scale::Scale;

/// A symmetric measure of dependence between two genes.
pub trait PairMeasure: Sync {
    /// The number of genes.
    fn n_genes(&self) -> usize;

    /// What the values are.
    fn scale(&self) -> Scale;

    /// Roughly what one pair of a tile costs, in nanoseconds. This serves the work limit, and sets the size of the tiles.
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

/// A tile of a measure that has no quicker way than one pair at a time.
pub(super) fn tile_by_pairs(
    measure: &(impl PairMeasure + ?Sized),
    rows: Range<usize>,
    columns: Range<usize>,
    out: &mut [f64],
) {
    for (a, out) in rows.zip(out.chunks_mut(columns.len())) {
        for b in columns.start.max(a + 1)..columns.end {
            out[b - columns.start] = measure.pair(a, b);
        }
    }
}

/// One pair of a measure that only computes tiles.
pub(super) fn pair_by_tile(measure: &impl PairMeasure, a: usize, b: usize) -> f64 {
    let mut value = [0.0];
    measure.tile(a..a + 1, b..b + 1, &mut value);
    value[0]
}

/// A measure, and a function that changes its values in place. The results are on the scale of information, so a
/// negative one counts as no dependence.
pub(crate) struct Mapped<'a>(pub &'a dyn PairMeasure, pub &'a (dyn Fn(&mut [f64]) + Sync));

impl PairMeasure for Mapped<'_> {
    fn n_genes(&self) -> usize {
        let Self(measure, _) = self;
        measure.n_genes()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        let Self(measure, _) = self;
        measure.nanos()
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        let Self(measure, change) = self;
        let mut value = [measure.pair(a, b)];
        change(&mut value);
        value[0]
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let Self(measure, change) = self;
        measure.tile(rows, columns, out);
        change(out);
    }
}
