//! One gene's values, sorted, with an index that says in about constant time how many lie below a bound.

use crate::stats;

/// Distances that differ by less than this are equal on paper: the values have a variance of 1, and errors near 1e-16.
pub(super) const ROUNDING: f64 = 1e-13;
/// The cells of the index for each sample. Most cells then hold at most one value, even where the values are dense.
const CELLS_PER_SAMPLE: usize = 3;
/// So a bound is first sought among this many values, without a branch, and only then by bisection.
const AHEAD: usize = 4;

pub(super) struct Gene {
    /// The values by sample.
    pub values: Vec<f64>,
    /// The samples from the smallest value to the largest.
    pub order: Vec<u32>,
    /// The values in that order, with `AHEAD` infinite ones after them.
    padded: Vec<f64>,
    /// For each cell of an even grid over the values, how many lie in the cells before it.
    starts: Vec<u32>,
    cells_per_unit: f64,
}

impl Gene {
    pub fn new(values: Vec<f64>) -> Self {
        let n_samples = values.len();
        let order: Vec<u32> = stats::sorted_order(&values).iter().map(|&sample| sample as u32).collect();
        let padded: Vec<f64> =
            order.iter().map(|&sample| values[sample as usize]).chain([f64::INFINITY; AHEAD]).collect();
        let last_cell = CELLS_PER_SAMPLE * n_samples;
        let cells_per_unit = last_cell as f64 / (padded[n_samples - 1] - padded[0]).max(ROUNDING);

        let mut gene = Self { values, order, padded, starts: vec![0; last_cell + 1], cells_per_unit };
        let cells: Vec<usize> = gene.sorted().iter().map(|&value| gene.cell(value)).collect();
        for (cell, start) in gene.starts.iter_mut().enumerate() {
            *start = cells.partition_point(|&own| own < cell) as u32;
        }
        gene
    }

    /// The values from the smallest to the largest.
    #[inline(always)]
    pub fn sorted(&self) -> &[f64] {
        &self.padded[..self.order.len()]
    }

    /// A value outside the grid gets the nearest cell.
    #[inline(always)]
    fn cell(&self, value: f64) -> usize {
        let position = (value - self.padded[0]) * self.cells_per_unit;
        (position as u32 as usize).min(self.starts.len() - 1)
    }

    /// How many values are below `bound`.
    #[inline(always)]
    pub fn count_below(&self, bound: f64) -> usize {
        let start = self.starts[self.cell(bound)] as usize;
        let rest = &self.padded[start..];
        let below: usize = rest[..AHEAD].iter().map(|&value| usize::from(value < bound)).sum();
        if below == AHEAD { start + rest.partition_point(|&value| value < bound) } else { start + below }
    }
}
