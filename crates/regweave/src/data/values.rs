//! The values of a table, dense or sparse.

use rayon::prelude::*;

use super::reordering::Reordering;
use super::sparse::Sparse;
use crate::linalg;

/// The values of a [`Table`](super::Table). A row is a gene.
#[derive(Debug, Clone)]
pub enum Values {
    /// All samples of the first gene, then of the second, and so on.
    Dense(Vec<f64>),
    /// Only the values that are not zero.
    Sparse(Sparse),
}

impl Values {
    /// Rows become columns. `width` is the present length of a row.
    pub fn transposed(self, width: usize) -> Self {
        match self {
            Self::Dense(values) => Self::Dense(linalg::transposed(&values, width)),
            Self::Sparse(matrix) => Self::Sparse(matrix.transposed()),
        }
    }

    /// Copies one row into `out`, which is as long as a row.
    pub fn read(&self, row: usize, out: &mut [f64]) {
        match self {
            Self::Dense(_) => out.copy_from_slice(self.stored(row, out.len())),
            Self::Sparse(matrix) => matrix.read(row, out),
        }
    }

    /// All values, row by row.
    pub fn into_dense(self) -> Vec<f64> {
        match self {
            Self::Dense(values) => values,
            Self::Sparse(matrix) => {
                let width = matrix.width();
                let mut values = vec![0.0; matrix.height() * width];
                for row in 0..matrix.height() {
                    matrix.read(row, &mut values[row * width..][..width]);
                }
                values
            }
        }
    }

    pub(super) fn has_shape(&self, height: usize, width: usize) -> bool {
        match self {
            Self::Dense(values) => values.len() == height * width,
            Self::Sparse(matrix) => matrix.height() == height && matrix.width() == width,
        }
    }

    /// Hands `visit` each column and value of one row of length `width`, unless the value is zero or missing.
    pub(crate) fn each_non_zero(&self, row: usize, width: usize, mut visit: impl FnMut(usize, f64)) {
        let mut visit_non_zero = |column: usize, value: f64| {
            if value.abs() > 0.0 {
                visit(column, value);
            }
        };
        match self {
            Self::Dense(_) => {
                for (column, &value) in self.stored(row, width).iter().enumerate() {
                    visit_non_zero(column, value);
                }
            }
            Self::Sparse(matrix) => {
                let (columns, values) = matrix.row(row);
                for (&column, &value) in columns.iter().zip(values) {
                    visit_non_zero(column as usize, value);
                }
            }
        }
    }

    /// Only the columns that are `chosen`, which has one entry per column.
    pub(crate) fn with_columns(self, chosen: &[bool]) -> Self {
        match self {
            Self::Dense(mut values) => {
                let mut is_chosen = chosen.iter().cycle();
                values.retain(|_| is_chosen.next() == Some(&true));
                Self::Dense(values)
            }
            Self::Sparse(matrix) => Self::Sparse(matrix.with_columns(chosen)),
        }
    }

    /// Moves the columns, in place.
    pub(crate) fn reorder(&mut self, reordering: &Reordering) {
        match self {
            Self::Dense(values) => {
                let rows = values.par_chunks_mut(reordering.n_samples());
                rows.for_each_init(Vec::new, |scratch, row| reordering.apply_with(row, scratch));
            }
            Self::Sparse(matrix) => matrix.reorder(reordering),
        }
    }

    /// Each column and value that is stored for one row of length `width`.
    pub(crate) fn stored_entries(&self, row: usize, width: usize) -> impl Iterator<Item = (usize, f64)> {
        let columns = match self {
            Self::Dense(_) => None,
            Self::Sparse(matrix) => Some(matrix.row(row).0),
        };
        let values = self.stored(row, width).iter().enumerate();
        values.map(move |(at, &value)| (columns.map_or(at, |columns| columns[at] as usize), value))
    }

    /// The values that are stored for one row of length `width`.
    pub(crate) fn stored(&self, row: usize, width: usize) -> &[f64] {
        match self {
            Self::Dense(values) => &values[row * width..][..width],
            Self::Sparse(matrix) => matrix.row(row).1,
        }
    }
}
