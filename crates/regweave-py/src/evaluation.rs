//! Scoring a network against a reference.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use regweave::Result;
use regweave::data::{Edge, Network};
use regweave::evaluate::Scoring;
use regweave_io::{EdgeColumns, read_network};
use serde_json::json;

use crate::outcome::Outcome;
use crate::running::run_quietly;
use crate::settings::from_keywords;
use crate::truth::GivenTruth;

/// The columns of a data frame of edges, with genes by number.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct EdgeTable {
    genes: Vec<String>,
    sources: Vec<usize>,
    targets: Vec<usize>,
    scores: Vec<f64>,
    directed: Vec<bool>,
    kept: Option<Vec<bool>>,
}

impl EdgeTable {
    fn to_network(&self) -> Network {
        let mut edges = Vec::new();
        for (row, &directed) in self.directed.iter().enumerate() {
            edges.push(Edge { directed, ..Edge::between(self.sources[row], self.targets[row], self.scores[row]) });
        }
        let network = Network { genes: self.genes.clone(), edges, ..Network::default() };
        match &self.kept {
            Some(kept) => network.keeping(|row, _| kept[row]),
            None => network,
        }
    }
}

#[derive(FromPyObject)]
pub enum GivenNetwork {
    Inferred(Py<Outcome>),
    Table(EdgeTable),
    File(PathBuf),
}

impl GivenNetwork {
    fn read(&self) -> Result<Cow<'_, Network>> {
        Ok(match self {
            Self::Inferred(inferred) => Cow::Borrowed(&inferred.get().outcome.network),
            Self::Table(table) => Cow::Owned(table.to_network()),
            Self::File(path) => Cow::Owned(read_network(path)?),
        })
    }
}

/// What the columns with these headings hold, as JSON.
#[pyfunction]
pub fn edge_columns(headings: Vec<String>) -> String {
    json!(EdgeColumns::new(&headings, headings.len())).to_string()
}

/// The scores as JSON.
#[pyfunction]
pub fn evaluate(python: Python, network: GivenNetwork, truth: GivenTruth, options: &Bound<PyDict>) -> PyResult<String> {
    let scoring: Scoring = from_keywords(options)?;
    run_quietly(python, || {
        let evaluation = regweave::evaluate::evaluate(&*network.read()?, &truth.read()?, &scoring)?;
        Ok(json!(evaluation).to_string())
    })
}
