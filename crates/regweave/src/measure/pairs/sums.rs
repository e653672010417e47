//! Sums over each gene's pairs, in one pass.
//!
//! Within a tile the sums are floats, added in a fixed order. Across tiles they are in fixed point, so it does not
//! matter which worker gets which tile.

use super::tiles::{Pairs, Tile};
use crate::simd::{self, vectorised};
use crate::stats::ExactSum;
use crate::{Context, Result};

impl Pairs<'_> {
    /// Per gene, `terms` sums over its pairs. For each term in turn, `term(index, values, out)` turns a row of
    /// values into the summands; it finds the previous term's summands in `out`.
    pub(crate) fn gene_sums(
        &self,
        terms: usize,
        term: &(impl Fn(usize, &[f64], &mut [f64]) + Sync),
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        let n_genes = self.measure.n_genes();
        let start = || vec![ExactSum::default(); n_genes * terms];
        let workers = self.fold(context, start, |sums, tile, values| add_tile(sums, tile, values, terms, term))?;

        let total = |gene: usize, index: usize| {
            let mut total = ExactSum::default();
            for sums in &workers {
                total.merge(sums[gene * terms + index]);
            }
            total.value()
        };
        let totals_of = |gene: usize| (0..terms).map(|index| total(gene, index)).collect();
        Ok((0..n_genes).map(totals_of).collect())
    }
}

/// Adds each pair's summands to the sums of both of its genes. `sums` holds `terms` sums for each gene.
fn add_tile(
    sums: &mut [ExactSum],
    tile: &Tile,
    values: &mut [f64],
    terms: usize,
    term: &impl Fn(usize, &[f64], &mut [f64]),
) {
    let width = tile.columns.len();
    let mut summands = vec![0.0; width];
    // Term by term, a sum for each column.
    let mut column_sums = vec![0.0; terms * width];
    tile.each_row(values, |row| {
        let summands = &mut summands[..row.values.len()];
        for (index, column_sums) in column_sums.chunks_mut(width).enumerate() {
            term(index, row.values, summands);
            let row_sum = vectorised! {
                simd::add_scaled(&mut column_sums[width - summands.len()..], 1.0, summands);
                simd::sum(summands)
            };
            sums[row.gene * terms + index].add(row_sum);
        }
    });
    for (index, column_sums) in column_sums.chunks(width).enumerate() {
        for (gene, &column_sum) in tile.columns.clone().zip(column_sums) {
            sums[gene * terms + index].add(column_sum);
        }
    }
}
