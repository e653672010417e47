//! Rough dot products in 16-bit integers, of which one AVX2 instruction multiplies twice as many as of 32-bit floats.
//!
//! Genes are stored in *panels* of 16. A *step* of a panel holds two samples of each of its genes, because the
//! instruction multiplies adjacent pairs of integers and adds the two products.
//!
//! If rounding moves each vector by at most `e` in length, the dot product of two vectors of length at most 1 moves by
//! at most `2e + e²` (Cauchy-Schwarz). `e` is measured on the data, so the bound is tight.

use std::ops::Range;

use pulp::x86::V3;
use pulp::{cast, i32x8};

use crate::context::blocks;
use crate::simd::{dot, vectorised};

/// Two unit vectors at this scale have a product, and partial sums, that fit 32 bits.
const SCALE: f64 = i16::MAX as f64;
/// The genes of a panel. A step is then two vectors, and one cache line.
const GENES: usize = 16;
/// The kernel takes this many genes against one panel. Their sums fill 8 of the 16 vector registers.
const ROWS: usize = 4;
/// The steps of a panel that are multiplied at a time. They take 20 KiB, and so stay in the first-level cache.
const DEPTH: usize = 320;

/// Two samples of each gene of a panel.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Step([[i16; 2]; GENES]);

pub(super) struct Panels {
    simd: V3,
    /// Panel by panel, `length` steps.
    steps: Vec<Step>,
    length: usize,
    /// How far off a dot product can be.
    error: f64,
}

impl Panels {
    /// `values` holds `width` values for each gene.
    pub fn new(simd: V3, values: &[f64], width: usize) -> Self {
        let length = width.div_ceil(2);
        let n_panels = (values.len() / width).div_ceil(GENES);
        let mut steps = vec![Step::default(); n_panels * length];
        let mut integers = vec![0; 2 * length];
        let mut lost = vec![0.0; width];
        let mut most_lost = 0.0f64;
        for (gene, values) in values.chunks(width).enumerate() {
            round(values, &mut integers, &mut lost);
            most_lost = most_lost.max(dot(&lost, &lost).sqrt());
            let panel = &mut steps[gene / GENES * length..];
            let (sample_pairs, _) = integers.as_chunks();
            for (Step(genes), &sample_pair) in panel.iter_mut().zip(sample_pairs) {
                genes[gene % GENES] = sample_pair;
            }
        }
        // The sums of each `DEPTH` steps are scaled and added up as floats, which rounds them too.
        let summing_error = (length.div_ceil(DEPTH) + 2) as f64 * f64::from(f32::EPSILON);
        Self { simd, steps, length, error: most_lost * (2.0 + most_lost) + summing_error }
    }

    /// Writes a tile, as far as its columns are past its rows, and returns how far off its values can be.
    pub fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> f64 {
        out.fill(0.0);
        // The kernel works on whole groups of genes, which can start before the tile and end after it.
        let first_left = columns.start / GENES * GENES;
        let first_top = rows.start / ROWS * ROWS;
        vectorised!(for depth in blocks(0..self.length, DEPTH) {
            let panel_of = |gene: usize| &self.steps[gene / GENES * self.length..][depth.clone()];
            for left in (first_left..columns.end).step_by(GENES) {
                let wanted = left.max(columns.start)..columns.end.min(left + GENES);
                for top in (first_top..rows.end.min(wanted.end)).step_by(ROWS) {
                    let sums = products(self.simd, panel_of(top), top, panel_of(left));
                    for row in top.max(rows.start)..rows.end.min(top + ROWS) {
                        let start = (row - rows.start) * columns.len() + wanted.start - columns.start;
                        add_sums(&mut out[start..], &sums[row - top], wanted.start - left..wanted.end - left);
                    }
                }
            }
        });
        self.error
    }
}

/// Writes each value as the nearest integer at `SCALE`, and what that rounding loses.
fn round(values: &[f64], integers: &mut [i16], lost: &mut [f64]) {
    // Floats of this size have no bits for a fraction, so adding it leaves the nearest integer in the lowest bits.
    const SHIFT: f64 = (3u64 << 51) as f64;
    vectorised!(for ((integer, lost), value) in integers.iter_mut().zip(lost).zip(values) {
        let shifted = value * SCALE + SHIFT;
        *integer = shifted.to_bits() as i16;
        *lost = value - (shifted - SHIFT) * (1.0 / SCALE);
    });
}

/// The dot products of `ROWS` genes of `row_panel`, from gene `top` on, with every gene of `column_panel`.
#[inline(always)]
fn products(simd: V3, row_panel: &[Step], top: usize, column_panel: &[Step]) -> [[i32; GENES]; ROWS] {
    let group = top % GENES / ROWS;
    let mut sums = [[simd.splat_i32x8(0); 2]; ROWS];
    for (Step(row_genes), Step(column_genes)) in row_panel.iter().zip(column_panel) {
        let columns: [i32x8; 2] = cast(*column_genes);
        let (groups, _) = row_genes.as_chunks::<ROWS>();
        for (sums, &sample_pair) in sums.iter_mut().zip(&groups[group]) {
            let row = cast(simd.splat_i32x8(cast(sample_pair)));
            for (sum, columns) in sums.iter_mut().zip(columns) {
                let products = simd.multiply_wrapping_add_adjacent_i16x16(row, cast(columns));
                *sum = simd.wrapping_add_i32x8(*sum, products);
            }
        }
    }
    cast(sums)
}

/// Adds the `wanted` ones of a panel's `sums` to the start of `out`.
#[inline(always)]
fn add_sums(out: &mut [f32], sums: &[i32; GENES], wanted: Range<usize>) {
    match out.first_chunk_mut::<GENES>() {
        // With a length that the compiler knows, the usual case needs no loop.
        Some(out) if wanted.len() == GENES => add_unscaled(out, sums),
        _ => add_unscaled(out, &sums[wanted]),
    }
}

#[inline(always)]
fn add_unscaled(out: &mut [f32], sums: &[i32]) {
    for (out, &sum) in out.iter_mut().zip(sums) {
        *out += sum as f32 * SCALE.powi(-2) as f32;
    }
}
