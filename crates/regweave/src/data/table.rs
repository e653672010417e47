use super::SampleSheet;
use super::note::Note;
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
    pub notes: Vec<Note>,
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
            Self::Sparse(matrix) => {
                let (mut new_columns, mut width) = (Vec::new(), 0);
                for &is_chosen in chosen {
                    new_columns.push(width as u32);
                    width += usize::from(is_chosen);
                }
                let mut kept = Sparse { starts: vec![0], columns: Vec::new(), values: Vec::new(), width };
                for row in 0..matrix.height() {
                    let (columns, values) = matrix.row(row);
                    for (&column, &value) in columns.iter().zip(values).filter(|(column, _)| chosen[**column as usize])
                    {
                        kept.columns.push(new_columns[column as usize]);
                        kept.values.push(value);
                    }
                    kept.starts.push(kept.values.len());
                }
                Self::Sparse(kept)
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
