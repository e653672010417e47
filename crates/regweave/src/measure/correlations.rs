//! The correlations between all genes, held as vectors or as a matrix, whichever is smaller.

use std::ops::Range;

use super::blockwise;
use super::coefficient::Correlation;
use super::effort::Effort;
use super::kendall::Kendall;
use super::matrix::PairMatrix;
use super::pair_measure::PairMeasure;
use super::scale::Scale;
use super::statistic::Statistic;
use super::vectors::Vectors;
use crate::data::{Expression, Storage};
use crate::{Context, Result, linalg};

impl Correlation {
    /// This coefficient as a measure on `data`.
    pub fn measure(self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Ok(match self {
            Self::Kendall => Box::new(Kendall::new(data, context)?),
            _ => Box::new(Correlations::new(data, self, context)?),
        })
    }
}

impl Statistic for Correlation {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Correlation::measure(*self, data, context)
    }

    fn sees_outliers(&self) -> bool {
        *self == Self::Pearson
    }

    fn effort(&self) -> Effort {
        if *self == Self::Kendall { Effort::COUNTS } else { Effort::PRODUCTS }
    }
}

/// The correlations between all genes, by any coefficient that is a dot product.
pub(crate) enum Correlations {
    Vectors(Vectors),
    Matrix(PairMatrix),
}

impl Correlations {
    pub fn new(data: &Expression, kind: Correlation, context: &Context) -> Result<Self> {
        // The matrix is smaller as soon as there are more samples than genes, but it costs every pair at once. Dense
        // data take the room of their vectors anyway, so there it must save at least half.
        let matrix_is_smaller = data.n_samples() > data.n_genes();
        let saves_enough = data.storage() == Storage::Sparse || data.n_samples() >= 2 * data.n_genes();
        if matrix_is_smaller && saves_enough {
            Ok(Self::Matrix(blockwise::correlate(data, kind, context)?))
        } else {
            Ok(Self::Vectors(Vectors::of(data, kind, context)?))
        }
    }

    /// The correlations of the first `rows` genes with all genes.
    pub fn matrix(data: &Expression, kind: Correlation, rows: usize, context: &Context) -> Result<PairMatrix> {
        PairMatrix::check_room(rows, data.n_genes(), context)?;
        match Self::new(data, kind, &context.whole())? {
            Self::Matrix(matrix) if matrix.n_rows() == rows => Ok(matrix),
            correlations => PairMatrix::measure(&correlations, rows, context),
        }
    }

    /// The correlations among `genes`, row by row.
    pub fn among(&self, genes: &[usize]) -> Vec<f64> {
        match self {
            Self::Matrix(matrix) => matrix.among(genes),
            Self::Vectors(vectors) => {
                let gathered = genes.iter().map(|&gene| vectors.gene(gene)).collect::<Vec<_>>().concat();
                linalg::gram(linalg::view(&gathered, vectors.width()))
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
