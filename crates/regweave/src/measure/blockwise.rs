//! The whole correlation matrix of a table with many samples, while only a few blocks of genes are dense at any time.
//!
//! The matrix is cut into strips of rows. A strip's unit vectors are held, and those of the later genes are made in small
//! blocks that stream past them. A gene's vector is therefore made once for each strip up to its own.

use std::ops::Range;

use rayon::prelude::*;

use super::coefficient::Correlation;
use super::matrix::PairMatrix;
use super::pairs::{FEWER_GENES, Tile};
use super::scale::Scale;
use super::vectors::NANOS_PER_PRODUCT;
use crate::context::blocks;
use crate::data::Expression;
use crate::{Context, Result, linalg};

/// The memory for a strip's vectors. With more, there are fewer strips, and each vector is made less often.
const STRIP_BYTES: usize = 400 << 20;
/// With fewer genes in a strip, making the streamed vectors would cost more than multiplying them.
const FEWEST_HELD: usize = 64;
/// With this many, making the streamed vectors is a small part of the work, and more would only cost memory.
const MOST_HELD: usize = 2048;
/// Each worker holds one streamed block, so a block has at most a quarter of a strip's genes, and at most this many.
const MOST_STREAMED: usize = 128;

/// The correlations between all genes of `data`.
pub(super) fn correlate(data: &Expression, kind: Correlation, context: &Context) -> Result<PairMatrix> {
    let n_genes = data.n_genes();
    let n_samples = data.n_samples();
    PairMatrix::check_room(n_genes, n_genes, context)?;
    let nanos = NANOS_PER_PRODUCT * (n_genes * n_genes / 2) as f64 * n_samples as f64;
    context.check_work(nanos, "correlating all genes", FEWER_GENES)?;

    let held = (STRIP_BYTES / size_of::<f64>() / n_samples).clamp(FEWEST_HELD, MOST_HELD);
    let streamed = (held / 4).min(MOST_STREAMED);
    let mut tiles = Vec::new();
    for rows in blocks(0..n_genes, held) {
        for columns in blocks(rows.start..n_genes, streamed) {
            tiles.push(Tile { rows: rows.clone(), columns });
        }
    }

    let unit_vector = kind.unit_vector(n_samples);
    let pieces = context.split(tiles.len(), |units| {
        let mut products = Vec::new();
        for strip in tiles[units].chunk_by(|a, b| a.rows == b.rows) {
            products.extend(multiply_strip(strip, data, &unit_vector, context)?);
        }
        Ok(products)
    })?;

    let mut values = vec![0.0; n_genes * n_genes];
    for (tile, products) in tiles.into_iter().zip(pieces.into_iter().flatten()) {
        for (gene, products) in tile.rows.zip(products.chunks(tile.columns.len())) {
            let row = &mut values[gene * n_genes..][tile.columns.clone()];
            for (value, product) in row.iter_mut().zip(products) {
                *value = product.clamp(-1.0, 1.0);
            }
        }
    }
    Ok(PairMatrix::from_upper(values, n_genes, Scale::Correlation))
}

/// The dot products of each tile of a `strip`, whose tiles all have the same rows. Rows that lie wholly below the
/// diagonal are left off the end of a tile.
fn multiply_strip(
    strip: &[Tile],
    data: &Expression,
    unit_vector: &(impl Fn(&mut [f64]) + Sync),
    context: &Context,
) -> Result<Vec<Vec<f64>>> {
    let n_samples = data.n_samples();
    let rows = strip[0].rows.clone();
    let held = data.block(rows.clone(), unit_vector);
    let held_vectors = |genes: Range<usize>| &held[(genes.start - rows.start) * n_samples..][..genes.len() * n_samples];

    let multiply_tile = |streamed: &mut Vec<f64>, unit: usize| {
        let columns = strip[unit].columns.clone();
        let column_vectors = if columns.end <= rows.end {
            held_vectors(columns.clone())
        } else {
            streamed.resize(columns.len() * n_samples, 0.0);
            streamed.par_chunks_mut(n_samples).zip(columns.clone()).for_each(|(values, gene)| {
                data.read(gene, values);
                unit_vector(values);
            });
            &streamed[..]
        };
        let needed_rows = rows.start..rows.end.min(columns.end);
        let mut products = vec![0.0; needed_rows.len() * columns.len()];
        linalg::dot_rows(&mut products, held_vectors(needed_rows), column_vectors, n_samples);
        products
    };
    let stage = format!("correlating genes {} to {} of {}", rows.start + 1, rows.end, data.n_genes());
    context.map(&stage, 0..strip.len(), Vec::new, multiply_tile)
}
