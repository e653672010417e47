//! Quick, rough dot products of vectors of length at most 1, with a bound on their error. They screen the pairs.

use std::ops::Range;

use crate::linalg;

pub(super) enum Rough {
    Floats(Vec<f32>, usize),
    #[cfg(target_arch = "x86_64")]
    Integers(integers::Panels),
}

impl Rough {
    pub fn new(values: &[f64], width: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = crate::simd::avx2() {
            return Self::Integers(integers::Panels::new(simd, values, width));
        }
        Self::Floats(values.iter().map(|&value| value as f32).collect(), width)
    }

    /// Writes a tile, as far as its columns are past its rows, and returns how far off its values can be.
    pub fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> f64 {
        match self {
            Self::Floats(values, width) => {
                let part = |genes: Range<usize>| &values[genes.start * width..genes.end * width];
                linalg::dot_rows(out, part(rows), part(columns), *width);
                // The worst case for a sum of this many rounded products of unit vectors.
                (width + 4) as f64 * f64::from(f32::EPSILON) / 2.0
            }
            #[cfg(target_arch = "x86_64")]
            Self::Integers(panels) => panels.tile(rows, columns, out),
        }
    }
}

/// One AVX2 instruction multiplies twice as many 16-bit integers as 32-bit floats.
#[cfg(target_arch = "x86_64")]
mod integers {
    use std::ops::Range;

    use pulp::x86::V3;
    use pulp::{cast, i32x8};

    use crate::context::blocks;
    use crate::simd::{dot, vectorised};

    /// Two unit vectors at this scale have a product, and partial sums, that fit 32 bits.
    const SCALE: f64 = i16::MAX as f64;
    /// The genes of a panel. The kernel takes `ROWS` genes against one panel.
    const GENES: usize = 16;
    const ROWS: usize = 4;
    /// The steps of a panel that stay in the first cache.
    const DEPTH: usize = 320;

    /// Two samples of each gene of a panel.
    #[derive(Clone, Copy, Default)]
    #[repr(align(64))]
    struct Step([[i16; 2]; GENES]);

    pub struct Panels {
        simd: V3,
        steps: Vec<Step>,
        length: usize,
        error: f64,
    }

    #[inline(always)]
    fn products(simd: V3, rows: &[Step], first: usize, columns: &[Step]) -> [[i32; GENES]; ROWS] {
        let mut sums = [[simd.splat_i32x8(0); 2]; ROWS];
        for (row, column) in rows.iter().zip(columns) {
            let column: [i32x8; 2] = cast(column.0);
            for (sums, &own) in sums.iter_mut().zip(&row.0.as_chunks::<ROWS>().0[first % GENES / ROWS]) {
                let own = cast(simd.splat_i32x8(cast(own)));
                for (sum, others) in sums.iter_mut().zip(column) {
                    *sum = simd.wrapping_add_i32x8(*sum, simd.multiply_wrapping_add_adjacent_i16x16(own, cast(others)));
                }
            }
        }
        cast(sums)
    }

    impl Panels {
        pub fn new(simd: V3, values: &[f64], width: usize) -> Self {
            // Adding this leaves the nearest whole number in a float's lowest bits.
            const ROUND: f64 = (3u64 << 51) as f64;
            let length = width.div_ceil(2);
            let mut steps = vec![Step::default(); (values.len() / width).div_ceil(GENES) * length];
            let (mut whole, mut lost, mut most_lost) = (vec![0; 2 * length], vec![0.0; width], 0.0f64);
            for (gene, values) in values.chunks(width).enumerate() {
                vectorised!(for ((whole, lost), value) in whole.iter_mut().zip(&mut lost).zip(values) {
                    let rounded = value * SCALE + ROUND;
                    (*whole, *lost) = (rounded.to_bits() as i16, value - (rounded - ROUND) * (1.0 / SCALE));
                });
                most_lost = most_lost.max(dot(&lost, &lost).sqrt());
                for (step, &two) in steps[gene / GENES * length..].iter_mut().zip(whole.as_chunks().0) {
                    step.0[gene % GENES] = two;
                }
            }
            let summing = (length.div_ceil(DEPTH) + 2) as f64 * f64::from(f32::EPSILON);
            Self { simd, steps, length, error: most_lost * (2.0 + most_lost) + summing }
        }

        pub fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> f64 {
            out.fill(0.0);
            vectorised!(for depth in blocks(0..self.length, DEPTH) {
                let panel = |gene: usize| &self.steps[gene / GENES * self.length..][depth.clone()];
                for left in (columns.start / GENES * GENES..columns.end).step_by(GENES) {
                    let across = left.max(columns.start)..columns.end.min(left + GENES);
                    for top in (rows.start / ROWS * ROWS..rows.end.min(across.end)).step_by(ROWS) {
                        let sums = products(self.simd, panel(top), top, panel(left));
                        for row in top.max(rows.start)..rows.end.min(top + ROWS) {
                            let out = &mut out[(row - rows.start) * columns.len() + across.start - columns.start..];
                            let add = |(out, &sum): (&mut f32, &i32)| *out += sum as f32 * SCALE.powi(-2) as f32;
                            match out.first_chunk_mut::<GENES>().filter(|_| across.len() == GENES) {
                                Some(out) => out.iter_mut().zip(&sums[row - top]).for_each(add),
                                None => out
                                    .iter_mut()
                                    .zip(&sums[row - top][across.start - left..across.end - left])
                                    .for_each(add),
                            }
                        }
                    }
                }
            });
            self.error
        }
    }
}

#[test]
fn rough_products_stay_within_their_bound() {
    use rand::RngExt;

    let mut stream = crate::random::stream(1, "rough", 0);
    for width in [1, 2, 7, 100, 641, 1500] {
        let mut values: Vec<f64> = (0..45 * width).map(|_| stream.random_range(-1.0f64..1.0).powi(9)).collect();
        values.copy_within(5 * width..6 * width, 20 * width);
        values.chunks_mut(width).for_each(crate::stats::normalise);
        let gene = |at: usize| &values[at * width..][..width];
        crate::simd::at_every_level(|| {
            let rough = Rough::new(&values, width);
            for (rows, columns) in [(0..45, 0..45), (3..22, 9..41), (17..18, 19..20)] {
                let mut out = vec![f32::NAN; rows.len() * columns.len()];
                let error = rough.tile(rows.clone(), columns.clone(), &mut out);
                assert!(error < 1e-3);
                for (a, out) in rows.zip(out.chunks(columns.len())) {
                    for (b, &found) in columns.clone().zip(out).filter(|&(b, _)| b > a) {
                        assert!((f64::from(found) - crate::simd::dot(gene(a), gene(b))).abs() <= error);
                    }
                }
            }
        });
    }
}
