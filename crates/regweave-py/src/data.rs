//! Data and annotations as Python hands them over.

use std::path::PathBuf;

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use regweave::data::{SampleSheet, Sparse, Table, Values};
use regweave::{Context, Result};
use regweave_cli::job::{Input, Source};
use regweave_io::{Axis, rows_look_like_genes};

use crate::running::value_error;

pub type Pairs = Vec<(String, String)>;
type Sheet = (Vec<String>, Vec<(String, Vec<String>)>);

/// Values with samples in rows.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    /// Where each compressed row starts, the positions, the values, and whether those rows are the genes.
    Compressed(Vec<usize>, PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, f64>, bool),
}

/// The one copy of dense values: gene by gene, whatever their layout was.
fn by_gene<T: Element + Copy + Into<f64>>(array: &PyReadonlyArray2<T>) -> Values {
    let array = array.as_array();
    if let Some(values) = array.t().as_slice() {
        return Values::Dense(values.iter().map(|&value| value.into()).collect());
    }
    let (n_samples, mut values) = (array.nrows(), vec![0.0; array.len()]);
    for start in (0..n_samples).step_by(32) {
        for (gene, column) in array.columns().into_iter().enumerate() {
            (start..n_samples.min(start + 32))
                .for_each(|sample| values[gene * n_samples + sample] = column[sample].into());
        }
    }
    Values::Dense(values)
}

#[derive(FromPyObject)]
pub enum Given<'py> {
    /// What kind of object it was, its values, its genes, its samples and their heading.
    Object(String, Matrix<'py>, Vec<String>, Vec<String>, String),
    File(PathBuf),
}

/// The lists that were given as objects and not as files.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Known {
    regulators: Option<Vec<String>>,
    genes: Option<Vec<String>>,
    exclude_genes: Option<Vec<String>>,
    names: Option<Pairs>,
    samples: Option<Sheet>,
    pub required: Option<Pairs>,
    pub forbidden: Option<Pairs>,
    pub exogenous: Option<Vec<String>>,
    pub structure: Option<Pairs>,
}

/// Data that no longer borrow from Python.
pub enum Data {
    Table { kind: String, corner: String, table: Box<Table> },
    File(PathBuf),
}

impl Data {
    pub fn new(given: Given) -> PyResult<Self> {
        let (kind, matrix, genes, samples, corner) = match given {
            Given::File(path) => return Ok(Self::File(path)),
            Given::Object(kind, matrix, genes, samples, corner) => (kind, matrix, genes, samples, corner),
        };
        let values = match matrix {
            Matrix::Double(array) => by_gene(&array),
            Matrix::Single(array) => by_gene(&array),
            Matrix::Compressed(starts, positions, values, genes_are_rows) => {
                let (positions, width) = (
                    positions.as_array().iter().map(|&at| at as u32).collect(),
                    if genes_are_rows { samples.len() } else { genes.len() },
                );
                let values = Values::Sparse(
                    Sparse::new(starts, positions, values.as_array().to_vec(), width).map_err(value_error)?,
                );
                if genes_are_rows { values } else { values.transposed(width) }
            }
        };
        Ok(Self::Table { kind, corner, table: Box::new(Table::new(genes, samples, values).map_err(value_error)?) })
    }

    /// The table with its annotations, from `known` or else from the files that `input` names.
    pub fn source(self, input: &Input, known: &mut Known, context: &Context) -> Result<Source> {
        let mut annotations = input.annotations()?;
        annotations.regulators = known.regulators.take().or(annotations.regulators);
        annotations.genes = known.genes.take().or(annotations.genes);
        annotations.excluded = known.exclude_genes.take().or(annotations.excluded);
        annotations.names = known.names.take().or(annotations.names);
        annotations.sheet =
            known.samples.take().map(|(samples, columns)| SampleSheet { samples, columns }).or(annotations.sheet);
        match self {
            Self::File(path) => input.read(&path, annotations, context),
            Self::Table { .. } if input.reading.layer.is_some() => {
                regweave::bad_usage!("layer is for AnnData, h5ad and loom")
            }
            Self::Table { kind, corner, table } => {
                let table = match input.reading.genes_in {
                    Some(Axis::Rows) => table.transposed(),
                    None if rows_look_like_genes(&corner, &table.samples, &table.genes) => regweave::bad_input!(
                        "samples should be in rows, but the rows look like genes ({}). Pass genes_in=\"rows\" if they are, or \"columns\" if not",
                        regweave::examples(&table.samples)
                    ),
                    _ => *table,
                };
                Ok(Source::new(table, annotations, kind, None))
            }
        }
    }
}
