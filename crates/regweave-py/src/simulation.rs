//! Simulated data.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regweave::simulate::Simulation;
use regweave_job::Resources;

use crate::data::Pairs;
use crate::running::run;
use crate::settings::apply;

#[derive(IntoPyObject)]
pub struct Simulated<'py> {
    /// Gene by gene.
    values: Bound<'py, PyArray1<f64>>,
    genes: Vec<String>,
    samples: Vec<String>,
    truth: Pairs,
    regulators: Vec<String>,
    /// The heading and the cells of each column of the sample sheet.
    sheet: Vec<(String, Vec<String>)>,
}

#[pyfunction]
pub fn simulate<'py>(python: Python<'py>, options: &Bound<PyDict>) -> PyResult<Simulated<'py>> {
    let mut simulation = Simulation::default();
    let mut resources = Resources::default();
    apply(&mut [&mut simulation, &mut resources], options)?;
    let simulated = run(python, &resources, |context| simulation.run(context))?;
    let table = simulated.table;
    Ok(Simulated {
        values: PyArray1::from_vec(python, table.values.into_dense()),
        genes: table.genes,
        samples: table.samples,
        truth: simulated.truth.edges,
        regulators: simulated.regulators,
        sheet: table.sheet.unwrap_or_default().columns,
    })
}
