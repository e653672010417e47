//! Dense linear algebra on row-major slices. Everything here runs on one thread, so results do not depend on threads.

use faer::linalg::solvers::{DenseSolveCore, Llt};
use faer::{Accum, MatMut, MatRef, Par, Side};

use crate::context::blocks;
use crate::simd::{add_scaled, dot, vectorised};

/// Copying across the diagonal walks down columns. With a strip of this many rows at a time, each row's cache line is
/// still there for the next column.
const MIRRORED_ROWS: usize = 32;
/// The same for transposing.
const TRANSPOSED_ROWS: usize = 16;

/// `values` as a matrix with rows of length `width`.
pub(crate) fn view<T>(values: &[T], width: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / width.max(1), width)
}

/// `out = a b`, row by row.
pub(crate) fn multiply<T: faer::traits::RealField>(out: &mut [T], a: MatRef<T>, b: MatRef<T>) {
    let out = MatMut::from_row_major_slice_mut(&mut out[..a.nrows() * b.ncols()], a.nrows(), b.ncols());
    faer::linalg::matmul::matmul(out, Accum::Replace, a, b, T::one_impl(), Par::Seq);
}

/// The dot product of every row of `a` with every row of `b`, both `width` long.
pub(crate) fn dot_rows<T: faer::traits::RealField>(out: &mut [T], a: &[T], b: &[T], width: usize) {
    multiply(out, view(a, width), view(b, width).transpose());
}

/// The dot products between all rows of `a`, exactly symmetric.
pub(crate) fn gram(a: MatRef<f64>) -> Vec<f64> {
    use faer::linalg::matmul::triangular::{BlockStructure::*, matmul};
    let size = a.nrows();
    let mut out = vec![0.0; size * size];
    // The lower triangle by columns is the upper one by rows.
    let target = MatMut::from_column_major_slice_mut(&mut out, size, size);
    matmul(target, TriangularLower, Accum::Replace, a, Rectangular, a.transpose(), Rectangular, 1.0, Par::Seq);
    mirror(&mut out, size, size);
    out
}

/// Copies the upper triangle of the leading `size` columns onto the lower one.
pub(crate) fn mirror(values: &mut [f64], size: usize, width: usize) {
    for rows in blocks(0..size, MIRRORED_ROWS) {
        for column in 0..rows.end {
            for row in rows.start.max(column + 1)..rows.end {
                values[row * width + column] = values[column * width + row];
            }
        }
    }
}

/// The columns of a matrix with rows of length `width`, as rows.
pub(crate) fn transposed<T: Copy + Default>(values: &[T], width: usize) -> Vec<T> {
    let height = values.len() / width.max(1);
    let mut out = vec![T::default(); values.len()];
    for rows in blocks(0..height, TRANSPOSED_ROWS) {
        for column in 0..width {
            for row in rows.clone() {
                out[column * height + row] = values[row * width + column];
            }
        }
    }
    out
}

fn to_rows(matrix: MatRef<f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

/// The Cholesky factorisation `L L'` of a positive definite matrix.
pub(crate) struct Cholesky {
    factors: Llt<f64>,
}

impl Cholesky {
    /// `None` if the symmetric `matrix` is not positive definite.
    pub fn new(matrix: &[f64], size: usize) -> Option<Self> {
        let factors = view(matrix, size).transpose().llt(Side::Lower).ok()?;
        Some(Self { factors })
    }

    pub fn inverse(&self) -> Vec<f64> {
        to_rows(self.factors.inverse().transpose())
    }

    pub fn ln_determinant(&self) -> f64 {
        self.factors.L().diagonal().column_vector().iter().map(|pivot| 2.0 * pivot.ln()).sum()
    }

    /// Replaces each row `v` of `rows` by `L⁻¹ v`.
    pub fn whiten(&self, rows: &mut [f64]) {
        let size = self.factors.L().nrows();
        let columns = MatMut::from_column_major_slice_mut(rows, size, rows.len() / size);
        faer::linalg::triangular_solve::solve_lower_triangular_in_place(self.factors.L(), columns, Par::Seq);
    }
}

/// Whether the powers of a square matrix fail to vanish: whether its spectral radius is about 1 or more.
pub(crate) fn is_unstable(mut matrix: Vec<f64>, size: usize) -> bool {
    // The power is then 2^24, or 17 million. A radius below 1 - 1e-6 leaves less than 1e-7 of it.
    const SQUARINGS: usize = 24;
    // Far above that, and far below what a radius of 1 leaves. An overflow to NaN does not count as vanished either.
    const VANISHED: f64 = 1e-3;
    for _ in 0..SQUARINGS {
        let power = matrix.clone();
        multiply(&mut matrix, view(&power, size), view(&power, size));
    }
    !matrix.iter().all(|value| value.abs() < VANISHED)
}

/// The inverse and the determinant of a square matrix.
#[cfg(test)]
pub(crate) fn invert(matrix: &[f64], size: usize) -> (Vec<f64>, f64) {
    let matrix = view(matrix, size).to_owned();
    (to_rows(matrix.partial_piv_lu().inverse().as_ref()), matrix.determinant())
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as rows.
pub(crate) fn eigen(matrix: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    let found = view(matrix, size).self_adjoint_eigen(Side::Lower).ok()?;
    let values = found.S().column_vector().iter().rev().copied().collect();
    let vectors = to_rows(found.U().transpose().reverse_rows());
    Some((values, vectors))
}

/// Removes from `vector` its part along each of the orthonormal rows of `basis`.
pub(crate) fn project_out(vector: &mut [f64], basis: &[f64]) {
    for direction in basis.chunks_exact(vector.len()) {
        let along = dot(vector, direction);
        vectorised!(add_scaled(vector, -along, direction));
    }
}

/// A position with less [`freedom`] has none: the basis fits it exactly, as it does a sample that is alone in its group.
pub(crate) const LEAST_FREEDOM: f64 = 1e-6;

/// The positions that [`project_out`] makes 0 on paper. Rounding leaves noise there, which ranks would take for signal.
pub(crate) fn fitted_exactly(basis: &[f64], length: usize) -> Vec<usize> {
    let freedom = freedom(basis, length);
    (0..length).filter(|&at| freedom[at] <= LEAST_FREEDOM).collect()
}

/// Per position, the share of its variance that [`project_out`] leaves: one less its leverage.
pub(crate) fn freedom(basis: &[f64], length: usize) -> Vec<f64> {
    let mut freedom = vec![1.0; length];
    for direction in basis.chunks_exact(length) {
        for (left, along) in freedom.iter_mut().zip(direction) {
            *left -= along * along;
        }
    }
    freedom
}

/// Adds to the orthonormal rows of `basis` the part of `vector` that they do not span, if there is any.
pub(crate) fn extend_basis(basis: &mut Vec<f64>, mut vector: Vec<f64>) {
    // A part shorter than 1e-10 of the vector is taken for rounding error. The lengths are compared squared.
    const LEAST_SHARE: f64 = 1e-20;
    let before = dot(&vector, &vector);
    // Twice, because one projection leaves rounding errors along the basis.
    project_out(&mut vector, basis);
    project_out(&mut vector, basis);
    let after = dot(&vector, &vector);
    if after > LEAST_SHARE * before {
        basis.extend(vector.iter().map(|value| value / after.sqrt()));
    }
}
