//! Finds the few pairs of a tile that can be strong enough, by comparing 32-bit values with a bound for each gene.
//!
//! The bounds are first lowered by all that rounding can do to a value. So the screen lets some weak pairs pass, and
//! never loses a strong one.

use super::tiles::Tile;
use crate::data::Edge;
use crate::measure::{PairMeasure, Scale};
use crate::simd::vectorised;

/// Rounding to 32 bits moves a value or a bound by at most 6e-8 of itself. This covers both, with room to spare.
const RELATIVE_MARGIN: f64 = 1e-6;
/// The relative margin is taken of a bound up to this size, so that an infinite bound stays infinite and not NaN.
const LARGEST_BOUND: f64 = 1e9;
/// What is allowed for the error of a tile that is not rough: the rounding of 64-bit sums.
const EXACT_ERROR: f64 = 1e-12;

/// The least strength of interest for each row and each column of a tile.
pub(super) struct Bounds {
    rows: Vec<f64>,
    columns: Vec<f64>,
}

impl Bounds {
    pub fn new(tile: &Tile, bound_of_gene: impl Fn(usize) -> f64) -> Self {
        let rows = tile.rows.clone().map(&bound_of_gene).collect();
        let columns = tile.columns.clone().map(&bound_of_gene).collect();
        Self { rows, columns }
    }
}

/// A pair of genes `a < b` that passed the screen.
pub(super) struct Hit {
    pub a: usize,
    pub b: usize,
    /// Its strength is no more than this.
    pub at_most: f64,
    /// Its value, unless the screen was rough.
    exact: Option<f64>,
}

impl Hit {
    /// The pair's exact value.
    pub fn value(&self, measure: &dyn PairMeasure) -> f64 {
        self.exact.unwrap_or_else(|| measure.pair(self.a, self.b))
    }
}

/// The edge between two genes whose measure is `value`. Only a correlation gives it a sign.
pub(super) fn signed_edge(a: usize, b: usize, score: f64, value: f64, scale: Scale) -> Edge {
    Edge::between(a, b, score).signed(if scale == Scale::Correlation { value } else { 0.0 })
}

/// One worker's buffers.
#[derive(Default)]
pub(super) struct Screen {
    rough: Vec<f32>,
    exact: Vec<f64>,
    /// The positions of the hits in one row.
    hits: Vec<usize>,
}

impl Screen {
    /// Hands `visit` every pair of `tile` that may be as strong as the lower of its genes' bounds.
    pub fn run(&mut self, measure: &dyn PairMeasure, tile: &Tile, bounds: &Bounds, mut visit: impl FnMut(Hit)) {
        let rough_error = self.fill(measure, tile);
        let has_exact_values = rough_error.is_none();
        let error = rough_error.unwrap_or(EXACT_ERROR);
        let lowered = |&bound: &f64| (bound - RELATIVE_MARGIN * bound.min(LARGEST_BOUND) - error) as f32;
        let column_bounds: Vec<f32> = bounds.columns.iter().map(lowered).collect();

        let Self { rough, exact, hits } = self;
        for (row, row_bound) in tile.spans().zip(&bounds.rows) {
            let values = &rough[row.positions.clone()];
            hits.clear();
            find_hits(values, lowered(row_bound), &column_bounds[row.first - tile.columns.start..], hits);
            for &at in hits.iter() {
                visit(Hit {
                    a: row.gene,
                    b: row.first + at,
                    at_most: f64::from(values[at].abs()) * (1.0 + RELATIVE_MARGIN) + error,
                    exact: has_exact_values.then(|| exact[row.positions.start + at]),
                });
            }
        }
    }

    /// Fills `rough`, and returns how far off it can be. For a measure without rough tiles, fills `exact`, rounds that
    /// into `rough`, and returns `None`.
    fn fill(&mut self, measure: &dyn PairMeasure, tile: &Tile) -> Option<f64> {
        let Self { rough, exact, .. } = self;
        rough.resize(tile.len(), 0.0);
        let error = measure.rough_tile(tile.rows.clone(), tile.columns.clone(), rough);
        if error.is_none() {
            exact.resize(tile.len(), 0.0);
            measure.tile(tile.rows.clone(), tile.columns.clone(), exact);
            vectorised!(for (rough, &exact) in rough.iter_mut().zip(&*exact) {
                *rough = exact as f32;
            });
        }
        error
    }
}

/// Appends to `hits` the positions of the `values` whose size reaches `row_bound` or their own column's bound.
fn find_hits(values: &[f32], row_bound: f32, column_bounds: &[f32], hits: &mut Vec<usize>) {
    // The comparisons of a chunk are gathered as the bits of one word, so a chunk without hits costs one branch.
    const CHUNK: usize = u32::BITS as usize;
    let is_hit = |value: f32, column_bound: f32| (value.abs() >= row_bound) | (value.abs() >= column_bound);
    let (value_chunks, last_values) = values.as_chunks::<CHUNK>();
    let (bound_chunks, last_bounds) = column_bounds.as_chunks::<CHUNK>();
    vectorised!(for (chunk, (values, bounds)) in value_chunks.iter().zip(bound_chunks).enumerate() {
        let mut found = 0u32;
        for lane in 0..CHUNK {
            found |= u32::from(is_hit(values[lane], bounds[lane])) << lane;
        }
        while found != 0 {
            hits.push(chunk * CHUNK + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    });
    for (at, (&value, &bound)) in last_values.iter().zip(last_bounds).enumerate() {
        if is_hit(value, bound) {
            hits.push(value_chunks.len() * CHUNK + at);
        }
    }
}
