//! Data and lists as Python hands them over. `_convert.py` makes these forms of the user's objects.

use std::path::PathBuf;

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use regweave::Result;
use regweave::data::{Prior, SampleSheet, Sparse, Table, Values};
use regweave::prepare::Annotations;
use regweave_job::{Data, Objects};

use crate::errors::exception;

pub type Pairs = Vec<(String, String)>;

/// A SciPy matrix in compressed rows or columns.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Compressed<'py> {
    starts: Vec<usize>,
    positions: PyReadonlyArray1<'py, i32>,
    values: PyReadonlyArray1<'py, f64>,
    /// Whether each compressed line is a gene, and not a sample.
    by_gene: bool,
}

impl Compressed<'_> {
    fn by_gene(self, n_genes: usize, n_samples: usize) -> Result<Values> {
        let positions = self.positions.as_array().iter().map(|&position| position as u32).collect();
        let width = if self.by_gene { n_samples } else { n_genes };
        let values = Values::Sparse(Sparse::new(self.starts, positions, self.values.as_array().to_vec(), width)?);
        Ok(if self.by_gene { values } else { values.transposed(width) })
    }
}

/// Values with samples in rows.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    Compressed(Compressed<'py>),
}

/// The one copy of dense values: gene by gene, whatever their layout was.
fn by_gene<T: Element + Copy + Into<f64>>(array: &PyReadonlyArray2<T>) -> Values {
    // So many rows stay in the cache while each gene takes its values from them.
    const SAMPLES_AT_A_TIME: usize = 32;
    let array = array.as_array();
    if let Some(values) = array.t().as_slice() {
        return Values::Dense(values.iter().map(|&value| value.into()).collect());
    }
    let n_samples = array.nrows();
    let mut values = vec![0.0; array.len()];
    for start in (0..n_samples).step_by(SAMPLES_AT_A_TIME) {
        for (gene, column) in array.columns().into_iter().enumerate() {
            for sample in start..n_samples.min(start + SAMPLES_AT_A_TIME) {
                values[gene * n_samples + sample] = column[sample].into();
            }
        }
    }
    Values::Dense(values)
}

/// A data frame, an array, a sparse matrix or an AnnData.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Object<'py> {
    kind: String,
    matrix: Matrix<'py>,
    genes: Vec<String>,
    samples: Vec<String>,
    /// The heading of the sample names.
    heading: String,
}

#[derive(FromPyObject)]
pub enum GivenData<'py> {
    Object(Object<'py>),
    File(PathBuf),
}

impl GivenData<'_> {
    /// Data that no longer borrow from Python.
    pub fn into_data(self) -> PyResult<Data> {
        let Object { kind, matrix, genes, samples, heading } = match self {
            Self::File(path) => return Ok(Data::File(path)),
            Self::Object(object) => object,
        };
        let values = match matrix {
            Matrix::Double(array) => by_gene(&array),
            Matrix::Single(array) => by_gene(&array),
            Matrix::Compressed(matrix) => matrix.by_gene(genes.len(), samples.len()).map_err(exception)?,
        };
        let table = Table::new(genes, samples, values).map_err(exception)?;
        Ok(Data::Object { kind, heading, table: Box::new(table) })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GivenSheet {
    samples: Vec<String>,
    columns: Vec<(String, Vec<String>)>,
}

/// The lists that were given as objects and not as files, by the names of their options.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct GivenLists {
    regulators: Option<Vec<String>>,
    genes: Option<Vec<String>>,
    exclude_genes: Option<Vec<String>>,
    names: Option<Pairs>,
    samples: Option<GivenSheet>,
    required: Option<Pairs>,
    forbidden: Option<Pairs>,
    exogenous: Option<Vec<String>>,
    structure: Option<Pairs>,
}

impl From<GivenLists> for Objects {
    fn from(given: GivenLists) -> Self {
        let annotations = Annotations {
            names: given.names,
            genes: given.genes,
            excluded: given.exclude_genes,
            regulators: given.regulators,
            sheet: given.samples.map(|GivenSheet { samples, columns }| SampleSheet { samples, columns }),
            ..Annotations::default()
        };
        let prior = Prior {
            required: given.required.unwrap_or_default(),
            forbidden: given.forbidden.unwrap_or_default(),
            exogenous: given.exogenous.unwrap_or_default(),
            structure: given.structure,
        };
        Self { annotations, prior }
    }
}
