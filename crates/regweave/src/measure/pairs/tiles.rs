//! Cuts the pairs that touch a regulator into square tiles, and hands their values to workers.

use std::ops::Range;

use crate::context::blocks;
use crate::data::count_pairs;
use crate::measure::PairMeasure;
use crate::{Context, Result};

/// The options that shrink a step whose cost grows with the pairs.
pub(crate) const FEWER_GENES: &str = "`--regulators`, `--genes` or `--top-genes`";
/// The options that shrink a copy of the data, which holds regulators and other genes alike.
pub(crate) const FEWER_STORED_GENES: &str = "`--genes` or `--top-genes`";

/// The most genes along a tile. A longer side uses each gene's data for more pairs, but the tile's values should stay
/// in the second-level cache until they are read: here they take 576 KiB if rough, and twice that if exact. It is also
/// a multiple of the 16 and the 32 genes that kernels take at a time.
const LONGEST_SIDE: usize = 384;
/// Costly measures get tiles of about 20 ms, so that all workers stay busy to the end and a run can be stopped.
const NANOS_PER_TILE: f64 = 2e7;
/// Sides are multiples of this, so that even the smallest tile has enough pairs to be worth handing out.
const SIDE_STEP: usize = 8;

/// A rectangle of the matrix of all pairs. Its values are stored row by row.
pub(crate) struct Tile {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// One row of a tile: the values of `gene` with the later genes from `first` on.
pub(crate) struct Row<'a> {
    pub gene: usize,
    pub first: usize,
    pub values: &'a mut [f64],
}

/// The same without the values.
pub(super) struct RowSpan {
    pub gene: usize,
    pub first: usize,
    /// Where the row's values lie among those of the tile.
    pub positions: Range<usize>,
}

impl Tile {
    pub(super) fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// The part of each row that lies above the diagonal.
    pub(super) fn spans(&self) -> impl Iterator<Item = RowSpan> {
        let width = self.columns.len();
        self.rows.clone().enumerate().map(move |(row, gene)| {
            let first = (gene + 1).clamp(self.columns.start, self.columns.end);
            let skipped = first - self.columns.start;
            RowSpan { gene, first, positions: row * width + skipped..(row + 1) * width }
        })
    }

    /// Hands `visit` each row of the tile's `values`.
    pub fn each_row(&self, values: &mut [f64], mut visit: impl FnMut(Row)) {
        for RowSpan { gene, first, positions } in self.spans() {
            visit(Row { gene, first, values: &mut values[positions] });
        }
    }
}

/// The pairs of a measure that touch one of the first `regulators` genes. They are computed in parallel tiles and never
/// stored, so any number of genes will do.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    pub(crate) measure: &'a dyn PairMeasure,
    pub(crate) regulators: usize,
}

impl<'a> Pairs<'a> {
    /// `regulators` is the [number](crate::data::Expression::n_regulators) of the data that `measure` was made of.
    pub fn new(measure: &'a dyn PairMeasure, regulators: usize) -> Self {
        Self { measure, regulators: regulators.min(measure.n_genes()) }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        count_pairs(self.regulators, self.measure.n_genes())
    }

    /// The tiles on and above the diagonal. Refuses them if their cost is past the work limit.
    pub(crate) fn tiles(&self, context: &Context) -> Result<Vec<Tile>> {
        let nanos = self.measure.nanos();
        context.check_work(nanos * self.count() as f64, "measuring all pairs", FEWER_GENES)?;
        let affordable_side = (NANOS_PER_TILE / nanos).sqrt() as usize;
        let side = (affordable_side / SIDE_STEP * SIDE_STEP).clamp(SIDE_STEP, LONGEST_SIDE);

        let mut tiles = Vec::new();
        for rows in blocks(0..self.regulators, side) {
            for columns in blocks(rows.start..self.measure.n_genes(), side) {
                tiles.push(Tile { rows: rows.clone(), columns });
            }
        }
        Ok(tiles)
    }

    /// Hands the exact values of each tile to `visit`, with one state per worker.
    pub(crate) fn fold<S: Send>(
        &self,
        context: &Context,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, &Tile, &mut [f64]) + Sync,
    ) -> Result<Vec<S>> {
        let tiles = self.tiles(context)?;
        let step = |(state, values): &mut (S, Vec<f64>), unit: usize| {
            let tile = &tiles[unit];
            values.resize(tile.len(), 0.0);
            self.measure.tile(tile.rows.clone(), tile.columns.clone(), values);
            visit(state, tile, values);
        };
        let workers = context.fold("measuring pairs", 0..tiles.len(), || (start(), Vec::new()), step)?;
        Ok(workers.into_iter().map(|(state, _)| state).collect())
    }
}
