//! A network with its run record, which `regweave.Network` wraps.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regweave::data::ColumnValues;
use regweave::evaluate::Scoring;
use regweave::structure::GeneTable;
use regweave_io::write::{check_destination, headings, stage};
use regweave_job::{Outputs, Reference};
use serde_json::json;

use crate::errors::warnings;
use crate::running::run_quietly;
use crate::settings::from_keywords;
use crate::truth::GivenTruth;

#[pyclass(frozen)]
pub struct Outcome {
    pub outcome: regweave_job::Outcome,
    /// Per gene, its place in the input.
    #[pyo3(get)]
    pub rows: Vec<usize>,
    /// The files that the job read, which must not be written over.
    pub inputs: Vec<PathBuf>,
}

/// One column of the edge table.
#[derive(IntoPyObject)]
struct Column<'py> {
    values: Bound<'py, PyAny>,
    /// Whether the values are gene numbers, with -1 for none.
    are_genes: bool,
}

impl<'py> Column<'py> {
    fn numbers(python: Python<'py>, values: impl Iterator<Item = f64>) -> Self {
        Self { values: PyArray1::from_iter(python, values).into_any(), are_genes: false }
    }

    fn whole_numbers(python: Python<'py>, values: impl Iterator<Item = impl Into<i64>>) -> Self {
        Self { values: PyArray1::<i64>::from_iter(python, values.map(Into::into)).into_any(), are_genes: false }
    }

    fn genes(python: Python<'py>, genes: impl Iterator<Item = Option<u32>>) -> Self {
        Self { are_genes: true, ..Self::whole_numbers(python, genes.map(|gene| gene.map_or(-1, i64::from))) }
    }
}

#[pymethods]
impl Outcome {
    /// Restores an outcome from `to_bytes`.
    #[new]
    fn new(stored: &[u8]) -> PyResult<Self> {
        let (network, record, rows) = serde_json::from_slice(stored)
            .map_err(|cause| PyValueError::new_err(format!("this is not a stored network: {cause}")))?;
        Ok(Self { outcome: regweave_job::Outcome { network, record }, rows, inputs: Vec::new() })
    }

    /// The outcome as JSON, for pickling.
    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        let stored = (&self.outcome.network, &self.outcome.record, &self.rows);
        Ok(serde_json::to_vec(&stored).map_err(std::io::Error::from)?)
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        warnings(&self.outcome.record.notes)
    }

    #[getter]
    fn genes(&self) -> &[String] {
        &self.outcome.network.genes
    }

    /// The run record as JSON.
    fn record(&self) -> String {
        json!(self.outcome.record).to_string()
    }

    /// Each column of the edge table with its heading.
    fn columns<'py>(&self, python: Python<'py>) -> Vec<(&str, Column<'py>)> {
        let network = &self.outcome.network;
        let edges = || network.edges.iter();
        let mut columns = vec![
            Column::genes(python, edges().map(|edge| Some(edge.source))),
            Column::genes(python, edges().map(|edge| Some(edge.target))),
            Column::numbers(python, edges().map(|edge| edge.score)),
            Column::whole_numbers(python, edges().map(|edge| edge.sign)),
            Column::whole_numbers(python, edges().map(|edge| edge.directed)),
        ];
        for column in &network.columns {
            columns.push(match &column.values {
                ColumnValues::Numbers(values) => Column::numbers(python, values.iter().copied()),
                ColumnValues::Flags(flags) => Column::whole_numbers(python, flags.iter().copied()),
                ColumnValues::Genes(genes) => Column::genes(python, genes.iter().copied()),
            });
        }
        headings(network).zip(columns).collect()
    }

    /// Each gene's degree, and each gene's module.
    fn gene_table(&self, python: Python) -> PyResult<(Vec<usize>, Vec<usize>)> {
        let table = run_quietly(python, || Ok(GeneTable::of(&self.outcome.network)))?;
        Ok((table.degrees, table.modules))
    }

    /// Writes the files that the output options name.
    fn write(&self, python: Python, options: &Bound<PyDict>) -> PyResult<()> {
        let outputs: Outputs = from_keywords(options)?;
        run_quietly(python, || {
            outputs.check(&self.inputs)?;
            outputs.write(&self.outcome, None)
        })
    }

    /// The report, which is also written to `path` if there is one.
    fn page(
        &self,
        python: Python,
        path: Option<PathBuf>,
        truth: Option<GivenTruth>,
        options: &Bound<PyDict>,
    ) -> PyResult<String> {
        let mut inputs = self.inputs.clone();
        if let Some(GivenTruth::File(file)) = &truth {
            inputs.push(file.clone());
        }
        let scoring: Scoring = match truth {
            Some(_) => from_keywords(options)?,
            // This refuses options of scoring, as the command does without a reference.
            None => from_keywords::<Reference>(options)?.scoring,
        };
        run_quietly(python, || {
            let truth = truth.map(GivenTruth::read).transpose()?;
            let page = self.outcome.page(truth.as_ref().map(|truth| (truth, &scoring)))?;
            if let Some(path) = path {
                check_destination(&path, &inputs)?;
                stage(&path, |out| out.write_all(page.as_bytes()))?.commit()?;
            }
            Ok(page)
        })
    }
}
