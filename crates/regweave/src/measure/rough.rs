//! Quick, rough dot products of vectors of length at most 1, with a bound on their error.
//!
//! They screen the pairs: one whose rough value falls short by more than the bound cannot be wanted, and the few others
//! are computed again exactly. So no result depends on which form of the products a processor gets.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::panels::Panels;
use crate::linalg;

/// A rough copy of the genes' vectors.
pub(super) enum Rough {
    /// Gene by gene, `width` values.
    Floats { values: Vec<f32>, width: usize },
    #[cfg(target_arch = "x86_64")]
    Integers(Panels),
}

impl Rough {
    pub fn new(values: &[f64], width: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = crate::simd::avx2() {
            return Self::Integers(Panels::new(simd, values, width));
        }
        Self::Floats { values: values.iter().map(|&value| value as f32).collect(), width }
    }

    /// Writes a tile, as far as its columns are past its rows, and returns how far off its values can be.
    pub fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> f64 {
        match self {
            Self::Floats { values, width } => {
                let vectors = |genes: Range<usize>| &values[genes.start * width..genes.end * width];
                linalg::dot_rows(out, vectors(rows), vectors(columns), *width);
                // A dot product of unit vectors is off by at most one rounding, of half an epsilon, for each term.
                // Rounding the two vectors adds two more, and two are to spare.
                (width + 4) as f64 * f64::from(f32::EPSILON) / 2.0
            }
            #[cfg(target_arch = "x86_64")]
            Self::Integers(panels) => panels.tile(rows, columns, out),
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
