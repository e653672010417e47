//! Partial correlations from the shrunk correlation matrix (1 - λ) R + λ I.
//!
//! If Ω is its inverse, the partial correlation of two genes is -Ω_ij / √(Ω_ii Ω_jj). With more genes than samples, Ω
//! is never formed. Let the rows of U be the genes' unit vectors, so that R = U Uᵀ. By the Woodbury identity,
//!
//! ```text
//! Ω = (I - H Hᵀ) / λ,    where H = √(1 - λ) U L⁻ᵀ  and  L Lᵀ = (1 - λ) Uᵀ U + λ I
//! ```
//!
//! So the partial correlation is h_i·h_j / √((1 - h_i·h_i)(1 - h_j·h_j)), and each row h is only as long as the samples.

use std::ops::Range;

use rayon::prelude::*;

use crate::data::Expression;
use crate::linalg::{self, Cholesky};
use crate::measure::{Correlation, PairMatrix, PairMeasure, Scale, Vectors};
use crate::simd::dot;
use crate::{Context, Error, Result};

/// Enough to invert singular correlations with about half of a float's digits left.
pub(super) const LEAST_SHRINKAGE: f64 = 1e-8;
/// A sum of squared correlations that is no larger than this is rounding error: the genes are uncorrelated.
const LEAST_SQUARES: f64 = 1e-12;
/// 1 - h·h is positive on paper, but rounding can bring it to 0. This is about the rounding error of a number near 1.
const LEAST_REMAINDER: f64 = 1e-16;
/// Genes are whitened so many at a time: enough for a matrix routine to pay, and few enough to share among threads.
const GENES_PER_TASK: usize = 256;

/// Room for the Gram matrix, its shrunk copy, its factor and its inverse.
const BYTES_PER_GRAM_ENTRY: f64 = 32.0;
/// Room for three copies of the genes' vectors.
const BYTES_PER_VALUE: f64 = 24.0;

/// Refuses data whose model would not fit into memory.
pub(super) fn check_memory(data: &Expression, context: &Context) -> Result<()> {
    let size = data.n_genes().min(data.n_samples());
    let n_values = data.n_genes() * data.n_samples();
    let bytes = BYTES_PER_GRAM_ENTRY * (size * size) as f64 + BYTES_PER_VALUE * n_values as f64;
    context.check_memory(bytes, "the model", "`--genes` or `--top-genes`")
}

/// The smaller of the data's two Gram matrices: R = U Uᵀ over the genes, or Uᵀ U over the samples.
pub(super) struct Gram {
    /// Row by row.
    values: Vec<f64>,
    n_genes: usize,
    n_samples: usize,
}

/// Each gene's centred values, scaled to length 1: the rows of U.
pub(super) fn unit_vectors(data: &Expression, context: &Context) -> Result<Vec<f64>> {
    Ok(Vectors::of(data, Correlation::Pearson, context)?.into_values())
}

impl Gram {
    pub fn new(unit_vectors: &[f64], n_samples: usize) -> Self {
        let n_genes = unit_vectors.len() / n_samples;
        let genes = linalg::view(unit_vectors, n_samples);
        let values = linalg::gram(if n_genes <= n_samples { genes } else { genes.transpose() });
        Self { values, n_genes, n_samples }
    }

    /// The shrinkage that minimises the expected squared error: Σ Var(r_ij) / Σ r_ij², over i ≠ j.
    ///
    /// A correlation is the sum over the n samples of the products u_ik u_jk, and its variance is estimated from theirs.
    /// With a = Σ r_ij² and b the sum of all those products' squares, that gives (n b - a) / ((n - 1) a). Both Gram matrices
    /// have the same sum of squares, so neither sum needs a pass over the pairs.
    pub fn best_shrinkage(&self, unit_vectors: &[f64]) -> f64 {
        let mut squares_per_sample = vec![0.0; self.n_samples];
        // These two are the terms with i = j, which are taken out of b and a.
        let mut fourth_powers = 0.0;
        let mut diagonal = 0.0;
        for gene in unit_vectors.chunks(self.n_samples) {
            for (sum, value) in squares_per_sample.iter_mut().zip(gene) {
                *sum += value * value;
            }
            fourth_powers += gene.iter().map(|value| value.powi(4)).sum::<f64>();
            diagonal += dot(gene, gene).powi(2);
        }
        let squares = dot(&self.values, &self.values) - diagonal;
        let products = dot(&squares_per_sample, &squares_per_sample) - fourth_powers;
        let n = self.n_samples as f64;
        if squares > LEAST_SQUARES { ((n * products - squares) / ((n - 1.0) * squares)).clamp(0.0, 1.0) } else { 1.0 }
    }

    /// The factor of (1 - λ) G + λ I. If that is singular, the least shrinkage is tried instead.
    fn factorise(&self, lambda: f64) -> Result<Cholesky> {
        let size = self.n_genes.min(self.n_samples);
        for lambda in [lambda, LEAST_SHRINKAGE] {
            let mut shrunk = Vec::with_capacity(self.values.len());
            for (row, values) in self.values.chunks(size).enumerate() {
                let target = |column: usize| if column == row { lambda } else { 0.0 };
                shrunk.extend(values.iter().enumerate().map(|(column, value)| (1.0 - lambda) * value + target(column)));
            }
            if let Some(factor) = Cholesky::new(&shrunk, size) {
                return Ok(factor);
            }
        }
        Err(Error::Input("the correlations cannot be inverted. Use a larger `--lambda`".into()))
    }

    /// The partial correlations at the shrinkage `lambda`.
    pub fn partial_correlations(&self, unit_vectors: Vec<f64>, lambda: f64) -> Result<Box<dyn PairMeasure>> {
        if self.n_genes <= self.n_samples {
            Ok(Box::new(self.by_inverse(lambda)?))
        } else {
            Ok(Box::new(self.by_woodbury(unit_vectors, lambda)?))
        }
    }

    /// The partial correlations, if there are no more genes than samples.
    pub fn by_inverse(&self, lambda: f64) -> Result<PairMatrix> {
        let mut values = self.factorise(lambda)?.inverse();
        let diagonal = values.iter().step_by(self.n_genes + 1);
        let scales: Vec<f64> = diagonal.map(|precision| 1.0 / precision.sqrt()).collect();
        for (row, row_scale) in values.chunks_mut(self.n_genes).zip(&scales) {
            for (value, column_scale) in row.iter_mut().zip(&scales) {
                // Unlike a negation, the subtraction makes no negative zero.
                *value = (0.0 - *value * row_scale * column_scale).clamp(-1.0, 1.0);
            }
        }
        Ok(PairMatrix::from_upper(values, self.n_genes, Scale::Correlation))
    }

    /// The partial correlations, if there are more genes than samples. The genes' unit `vectors` become the rows of H.
    fn by_woodbury(&self, mut vectors: Vec<f64>, lambda: f64) -> Result<LowRank> {
        let factor = self.factorise(lambda)?;
        vectors.par_chunks_mut(GENES_PER_TASK * self.n_samples).for_each(|genes| {
            factor.whiten(genes);
            for value in genes {
                *value *= (1.0 - lambda).sqrt();
            }
        });
        let scale_of = |gene: &[f64]| 1.0 / (1.0 - dot(gene, gene)).max(LEAST_REMAINDER).sqrt();
        let scales = vectors.chunks(self.n_samples).map(scale_of).collect();
        Ok(LowRank { whitened: Vectors::new(vectors, self.n_samples), scales })
    }
}

/// Partial correlations as scaled dot products.
struct LowRank {
    /// The rows of H.
    whitened: Vectors,
    /// Per gene, 1 / √(1 - h·h), which can be far above 1.
    scales: Vec<f64>,
}

impl PairMeasure for LowRank {
    fn n_genes(&self) -> usize {
        self.scales.len()
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        self.whitened.nanos()
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        (self.whitened.pair(a, b) * self.scales[a] * self.scales[b]).clamp(-1.0, 1.0)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self.whitened.tile(rows.clone(), columns.clone(), out);
        let column_scales = &self.scales[columns];
        for (row, row_scale) in out.chunks_mut(column_scales.len()).zip(&self.scales[rows]) {
            for (value, column_scale) in row.iter_mut().zip(column_scales) {
                *value = (*value * row_scale * column_scale).clamp(-1.0, 1.0);
            }
        }
    }
}
