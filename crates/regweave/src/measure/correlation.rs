//! Correlations that are dot products of unit vectors: Pearson's, Spearman's, the Gaussian copula's and bicor.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::kendall::Kendall;
use super::pairs::FEWER_GENES;
use super::rough::Rough;
use super::{PairMatrix, PairMeasure, Scale};
use crate::context::blocks;
use crate::data::{Expression, Storage};
use crate::options::Choice;
use crate::stats::{self, NormalScores};
use crate::{Context, Result, linalg, simd};

/// A correlation coefficient.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Correlation {
    /// Linear correlation
    Pearson,
    /// Pearson's correlation of ranks
    Spearman,
    /// Pearson's correlation of normal scores
    Copula,
    /// Kendall's tau-b
    Kendall,
    /// The biweight midcorrelation, which resists outliers
    Bicor,
}

impl Correlation {
    /// This coefficient as a measure on `data`.
    pub fn measure(self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Ok(match self {
            Self::Kendall => Box::new(Kendall::new(data, context)?),
            _ => Box::new(Correlations::new(data, self, context)?),
        })
    }

    /// Turns a gene's values into its unit vector. Kendall's tau has none, and is given Spearman's.
    pub(crate) fn unit_vector(self, n_samples: usize) -> impl Fn(&mut [f64]) + Sync {
        let scores = (self == Self::Copula).then(|| NormalScores::new(n_samples));
        move |values| {
            match (self, &scores) {
                (_, Some(scores)) => scores.apply(values),
                (Self::Spearman | Self::Kendall, _) => stats::rank(values),
                (Self::Bicor, _) if weigh_by_biweight(values) => return stats::normalise(values),
                _ => {}
            }
            stats::standardise(values);
        }
    }
}

/// Replaces values by their weighted deviations from the median, unless their median deviation is zero.
fn weigh_by_biweight(values: &mut [f64]) -> bool {
    let mut scratch = values.to_vec();
    let centre = stats::median(&mut scratch);
    scratch.iter_mut().for_each(|value| *value = (*value - centre).abs());
    let reach = 9.0 * stats::median(&mut scratch);
    if reach > 0.0 {
        for value in values {
            let u = (*value - centre) / reach;
            *value = if u.abs() < 1.0 { u * (1.0 - u * u).powi(2) } else { 0.0 };
        }
    }
    reach > 0.0
}

/// One vector of length at most 1 per gene; the measure is their dot product.
pub(crate) struct Vectors {
    values: Vec<f64>,
    rough: OnceLock<Rough>,
    width: usize,
}

impl Vectors {
    pub fn new(values: Vec<f64>, width: usize) -> Self {
        Self { values, rough: OnceLock::new(), width }
    }

    /// The unit vectors of all genes of `data`.
    pub fn of(data: &Expression, kind: Correlation, context: &Context) -> Result<Self> {
        context.check_memory(
            12.0 * (data.n_genes() * data.n_samples()) as f64,
            "the standardised values",
            "`--genes` or `--top-genes`",
        )?;
        Ok(Self::new(data.block(0..data.n_genes(), &kind.unit_vector(data.n_samples())), data.n_samples()))
    }

    pub fn gene(&self, gene: usize) -> &[f64] {
        self.genes(gene..gene + 1)
    }

    pub fn genes(&self, genes: Range<usize>) -> &[f64] {
        &self.values[genes.start * self.width..genes.end * self.width]
    }

    pub fn into_values(self) -> Vec<f64> {
        self.values
    }
}

impl PairMeasure for Vectors {
    fn n_genes(&self) -> usize {
        self.values.len() / self.width
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        0.5 + 0.02 * self.width as f64
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        simd::dot(self.gene(a), self.gene(b)).clamp(-1.0, 1.0)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        if rows == columns {
            return out.copy_from_slice(&linalg::gram(linalg::view(self.genes(rows), self.width)));
        }
        linalg::dot_rows(out, self.genes(rows), self.genes(columns), self.width);
    }

    fn rough_tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> Option<f64> {
        Some(self.rough.get_or_init(|| Rough::new(&self.values, self.width)).tile(rows, columns, out))
    }
}

/// The correlations between all genes, held in whichever form is smaller.
pub(crate) enum Correlations {
    Vectors(Vectors),
    Matrix(PairMatrix),
}

impl Correlations {
    pub fn new(data: &Expression, kind: Correlation, context: &Context) -> Result<Self> {
        let (n_genes, n_samples) = (data.n_genes(), data.n_samples());
        if n_samples > n_genes && (data.storage() == Storage::Sparse || n_samples >= 2 * n_genes) {
            return Ok(Self::Matrix(Self::in_blocks(data, kind, context)?));
        }
        Ok(Self::Vectors(Vectors::of(data, kind, context)?))
    }

    /// The correlations of the first `rows` genes, or more, with all genes.
    pub fn matrix(data: &Expression, kind: Correlation, rows: usize, context: &Context) -> Result<PairMatrix> {
        PairMatrix::check_room(rows, data.n_genes(), context)?;
        match Self::new(data, kind, &context.whole())? {
            Self::Matrix(matrix) if matrix.n_rows() == rows => Ok(matrix),
            correlations => PairMatrix::measure(&correlations, rows, context),
        }
    }

    /// The whole matrix, while only a few blocks of genes are dense at any time.
    fn in_blocks(data: &Expression, kind: Correlation, context: &Context) -> Result<PairMatrix> {
        const BLOCK_BYTES: usize = 400 << 20;
        let (n_genes, n_samples) = (data.n_genes(), data.n_samples());
        PairMatrix::check_room(n_genes, n_genes, context)?;
        context.check_work(
            0.02 * (n_genes * n_genes / 2) as f64 * n_samples as f64,
            "correlating all genes",
            FEWER_GENES,
        )?;
        let held = (BLOCK_BYTES / 8 / n_samples).clamp(64, 2048);
        let streamed = (held / 4).min(128);
        let unit_vector = kind.unit_vector(n_samples);
        let strip =
            |rows: Range<usize>| blocks(rows.start..n_genes, streamed).map(move |columns| (rows.clone(), columns));
        let tiles: Vec<(Range<usize>, Range<usize>)> = blocks(0..n_genes, held).flat_map(strip).collect();
        let pieces = context.split(tiles.len(), |units| {
            let mut products = Vec::new();
            for strip in tiles[units].chunk_by(|a, b| a.0 == b.0) {
                let rows = strip[0].0.clone();
                let vectors = data.block(rows.clone(), &unit_vector);
                let stage = format!("correlating genes {} to {} of {n_genes}", rows.start + 1, rows.end);
                products.extend(context.map(&stage, 0..strip.len(), Vec::new, |others, unit| {
                    let columns = strip[unit].1.clone();
                    let others = if columns.end <= rows.end {
                        &vectors[(columns.start - rows.start) * n_samples..][..columns.len() * n_samples]
                    } else {
                        others.resize(columns.len() * n_samples, 0.0);
                        others.par_chunks_mut(n_samples).zip(columns.clone()).for_each(|(row, gene)| {
                            data.read(gene, row);
                            unit_vector(row);
                        });
                        &others[..]
                    };
                    let above = columns.end.min(rows.end) - rows.start;
                    let mut product = vec![0.0; above * columns.len()];
                    linalg::dot_rows(&mut product, &vectors[..above * n_samples], others, n_samples);
                    product
                })?);
            }
            Ok(products)
        })?;
        let mut values = vec![0.0; n_genes * n_genes];
        for ((rows, columns), product) in tiles.into_iter().zip(pieces.into_iter().flatten()) {
            for (gene, product) in rows.zip(product.chunks(columns.len())) {
                values[gene * n_genes..][columns.clone()]
                    .iter_mut()
                    .zip(product)
                    .for_each(|(out, r)| *out = r.clamp(-1.0, 1.0));
            }
        }
        Ok(PairMatrix::from_upper(values, n_genes, Scale::Correlation))
    }

    /// The correlations among `genes`, row by row.
    pub fn among(&self, genes: &[usize]) -> Vec<f64> {
        match self {
            Self::Matrix(matrix) => matrix.among(genes),
            Self::Vectors(vectors) => {
                let gathered = genes.iter().map(|&gene| vectors.gene(gene)).collect::<Vec<_>>().concat();
                linalg::gram(linalg::view(&gathered, vectors.width))
            }
        }
    }

    fn inner(&self) -> &dyn PairMeasure {
        match self {
            Self::Vectors(vectors) => vectors,
            Self::Matrix(matrix) => matrix,
        }
    }
}

impl PairMeasure for Correlations {
    fn n_genes(&self) -> usize {
        self.inner().n_genes()
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        self.inner().nanos()
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        self.inner().pair(a, b)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self.inner().tile(rows, columns, out);
    }

    fn rough_tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f32]) -> Option<f64> {
        self.inner().rough_tile(rows, columns, out)
    }
}
