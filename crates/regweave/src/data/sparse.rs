//! A matrix that stores only its values that are not zero.

use rayon::prelude::*;

use super::reordering::Reordering;
use crate::{Result, bad_input};

/// A matrix in compressed sparse rows.
#[derive(Debug, Clone)]
pub struct Sparse {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    width: usize,
}

impl Sparse {
    /// Row `i` holds `values[starts[i]..starts[i + 1]]`, at those `columns`. Repeated positions add up.
    pub fn new(starts: Vec<usize>, columns: Vec<u32>, values: Vec<f64>, width: usize) -> Result<Self> {
        let rows_cover_values =
            starts.first() == Some(&0) && starts.is_sorted() && starts.last() == Some(&values.len());
        let columns_fit = columns.len() == values.len() && columns.iter().all(|&column| (column as usize) < width);
        if !rows_cover_values || !columns_fit {
            bad_input!("the sparse matrix is damaged: its positions do not fit its shape");
        }
        Ok(Self { starts, columns, values, width }.with_repeats_summed())
    }

    /// Sorts `(row, column, value)` entries into rows, by counting. Repeated positions add up.
    ///
    /// # Panics
    /// If an entry lies outside the shape.
    pub fn from_entries(entries: impl Iterator<Item = (u32, u32, f64)> + Clone, height: usize, width: usize) -> Self {
        // Callers hand in nested iterators, which `for_each` runs as nested loops and `for` does not.
        let mut starts = vec![0; height + 1];
        entries.clone().for_each(|(row, _, _)| starts[row as usize + 1] += 1);
        for row in 0..height {
            starts[row + 1] += starts[row];
        }
        let mut columns = vec![0; starts[height]];
        let mut values = vec![0.0; starts[height]];
        let mut next_free = starts.clone();
        entries.for_each(|(row, column, value)| {
            let at = &mut next_free[row as usize];
            columns[*at] = column;
            values[*at] = value;
            *at += 1;
        });
        assert!(columns.iter().all(|&column| (column as usize) < width), "an entry lies outside the matrix");
        Self { starts, columns, values, width }.with_repeats_summed()
    }

    /// The same matrix with each row's columns in order and each once, so that a stored value is a whole value.
    fn with_repeats_summed(self) -> Self {
        if (0..self.height()).all(|row| self.row(row).0.is_sorted_by(|before, after| before < after)) {
            return self;
        }
        let mut summed = Self { starts: vec![0], columns: Vec::new(), values: Vec::new(), width: self.width };
        let mut entries: Vec<(u32, f64)> = Vec::new();
        for row in 0..self.height() {
            let (columns, values) = self.row(row);
            entries.clear();
            entries.extend(columns.iter().copied().zip(values.iter().copied()));
            entries.sort_by_key(|&(column, _)| column);
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                summed.columns.push(repeats[0].0);
                summed.values.push(repeats.iter().map(|&(_, value)| value).sum());
            }
            summed.starts.push(summed.values.len());
        }
        summed
    }

    /// The positions and values of one row.
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let range = self.starts[row]..self.starts[row + 1];
        (&self.columns[range.clone()], &self.values[range])
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Copies one row into `out`, which is as long as a row.
    pub(super) fn read(&self, row: usize, out: &mut [f64]) {
        out.fill(0.0);
        let (columns, values) = self.row(row);
        for (&column, value) in columns.iter().zip(values) {
            out[column as usize] += value;
        }
    }

    pub(super) fn transposed(&self) -> Self {
        let entries = (0..self.height()).flat_map(|row| {
            let (columns, values) = self.row(row);
            columns.iter().zip(values).map(move |(&column, &value)| (column, row as u32, value))
        });
        Self::from_entries(entries, self.width, self.height())
    }

    /// Moves the columns, in place. Each row's entries end up in the order of their columns.
    pub(super) fn reorder(&mut self, reordering: &Reordering) {
        let mut rows = Vec::with_capacity(self.height());
        let mut later_columns = &mut self.columns[..];
        let mut later_values = &mut self.values[..];
        for [start, end] in self.starts.array_windows() {
            let (columns, rest) = later_columns.split_at_mut(end - start);
            later_columns = rest;
            let (values, rest) = later_values.split_at_mut(end - start);
            later_values = rest;
            rows.push((columns, values));
        }
        rows.into_par_iter().for_each_init(Vec::new, |entries, (columns, values)| {
            entries.clear();
            for (&column, &value) in columns.iter().zip(&*values) {
                entries.push((reordering.new_position(column as usize) as u32, value));
            }
            entries.sort_unstable_by_key(|&(column, _)| column);
            for (at, &(column, value)) in entries.iter().enumerate() {
                columns[at] = column;
                values[at] = value;
            }
        });
    }

    /// Only the columns that are `chosen`, which has one entry per column.
    pub(super) fn with_columns(&self, chosen: &[bool]) -> Self {
        let mut kept = Self { starts: vec![0], columns: Vec::new(), values: Vec::new(), width: 0 };
        let mut new_columns = Vec::new();
        for &is_chosen in chosen {
            new_columns.push(kept.width as u32);
            kept.width += usize::from(is_chosen);
        }
        for row in 0..self.height() {
            let (columns, values) = self.row(row);
            for (&column, &value) in columns.iter().zip(values) {
                if chosen[column as usize] {
                    kept.columns.push(new_columns[column as usize]);
                    kept.values.push(value);
                }
            }
            kept.starts.push(kept.values.len());
        }
        kept
    }
}

#[test]
fn repeated_positions_are_stored_as_their_sum() {
    let compressed = Sparse::new(vec![0, 3, 4], vec![2, 0, 2, 1], vec![1.0, 5.0, 1.0, 3.0], 3).unwrap();
    let listed = Sparse::from_entries([(0, 2, 1.0), (1, 1, 3.0), (0, 0, 5.0), (0, 2, 1.0)].into_iter(), 2, 3);
    for matrix in [compressed, listed] {
        assert_eq!(matrix.row(0), (&[0, 2][..], &[5.0, 2.0][..]));
        assert_eq!(matrix.row(1), (&[1][..], &[3.0][..]));
    }
}
