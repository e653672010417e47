use super::SampleSheet;
use crate::{Result, bad_input, linalg};

/// What a file held: there may be gaps (NaN) and repeated names.
#[derive(Debug, Clone)]
pub struct Table {
    /// One name per gene.
    pub genes: Vec<String>,
    /// One unique id per gene, where the format has ids beside the names.
    pub ids: Option<Vec<String>>,
    /// One name per sample.
    pub samples: Vec<String>,
    /// The values, gene by gene.
    pub values: Values,
    /// What the file itself says about its samples, such as their times.
    pub sheet: Option<SampleSheet>,
    /// What the reader decided or skipped, for the summary.
    pub notes: Vec<String>,
}

/// The values of a [`Table`].
#[derive(Debug, Clone)]
pub enum Values {
    /// All samples of the first gene, then of the second, and so on.
    Dense(Vec<f64>),
    /// Only the values that are not zero.
    Sparse(Sparse),
}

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
        let ordered = starts.first() == Some(&0) && starts.is_sorted() && starts.last() == Some(&values.len());
        if !ordered || columns.len() != values.len() || columns.iter().any(|&column| column as usize >= width) {
            bad_input!("the sparse matrix is damaged: its positions do not fit its shape");
        }
        Ok(Self { starts, columns, values, width })
    }

    /// Sorts `(row, column, value)` entries, which must lie within the shape, into rows.
    pub fn from_entries(entries: impl Iterator<Item = (u32, u32, f64)> + Clone, height: usize, width: usize) -> Self {
        let mut starts = vec![0; height + 1];
        entries.clone().for_each(|(row, ..)| starts[row as usize + 1] += 1);
        (0..height).for_each(|row| starts[row + 1] += starts[row]);
        let (mut columns, mut values) = (vec![0; starts[height]], vec![0.0; starts[height]]);
        let mut next = starts.clone();
        entries.for_each(|(row, column, value)| {
            let at = &mut next[row as usize];
            (columns[*at], values[*at]) = (column, value);
            *at += 1;
        });
        Self { starts, columns, values, width }
    }

    /// The positions and values of one row.
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let range = self.starts[row]..self.starts[row + 1];
        (&self.columns[range.clone()], &self.values[range])
    }

    fn height(&self) -> usize {
        self.starts.len() - 1
    }
}

impl Values {
    /// Rows become columns. `width` is the present length of a row.
    pub fn transposed(self, width: usize) -> Self {
        match self {
            Self::Dense(values) => Self::Dense(linalg::transposed(&values, width)),
            Self::Sparse(matrix) => {
                let entries = (0..matrix.height()).flat_map(|row| {
                    let (columns, values) = matrix.row(row);
                    columns.iter().zip(values).map(move |(&column, &value)| (column, row as u32, value))
                });
                Self::Sparse(Sparse::from_entries(entries, matrix.width, matrix.height()))
            }
        }
    }

    /// Copies one row into `out`, which is as long as a row.
    pub fn read(&self, row: usize, out: &mut [f64]) {
        match self {
            Self::Dense(values) => out.copy_from_slice(&values[row * out.len()..][..out.len()]),
            Self::Sparse(matrix) => {
                out.fill(0.0);
                let (columns, values) = matrix.row(row);
                columns.iter().zip(values).for_each(|(&column, value)| out[column as usize] += value);
            }
        }
    }

    /// The values that are stored for one row of length `width`.
    pub(crate) fn stored(&self, row: usize, width: usize) -> &[f64] {
        match self {
            Self::Dense(values) => &values[row * width..][..width],
            Self::Sparse(matrix) => matrix.row(row).1,
        }
    }
}

impl Table {
    /// A table of `values`, gene by gene.
    pub fn new(genes: Vec<String>, samples: Vec<String>, values: Values) -> Result<Self> {
        let table = Self { genes, ids: None, samples, values, sheet: None, notes: Vec::new() };
        table.check_shape()?;
        Ok(table)
    }

    /// Names for an axis that has none: `S1`, `S2` and so on for the prefix `S`.
    pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("{prefix}{number}")).collect()
    }

    /// Exchanges genes and samples.
    pub fn transposed(self) -> Self {
        let values = self.values.transposed(self.samples.len());
        Self { genes: self.samples, samples: self.genes, values, ids: None, ..self }
    }

    pub(crate) fn check_shape(&self) -> Result<()> {
        let (n_genes, n_samples) = (self.genes.len(), self.samples.len());
        let fits = match &self.values {
            Values::Dense(values) => values.len() == n_genes * n_samples,
            Values::Sparse(matrix) => (matrix.height(), matrix.width) == (n_genes, n_samples),
        };
        if !fits || self.ids.as_ref().is_some_and(|ids| ids.len() != n_genes) {
            bad_input!("the values do not fit the names of {n_genes} genes and {n_samples} samples");
        }
        Ok(())
    }
}
