//! Everything but inference: evaluation, simulation, preparation and the bare measures.

use std::path::PathBuf;

use clap::Args;
use numpy::PyArray1;
use pyo3::prelude::*;
use regweave::data::{Edge, Expression, Network, Values};
use regweave::evaluate::Truth;
use regweave::measure::information::{Estimator, Tuning};
use regweave::measure::{Conditional, Correlation, PairMatrix, conditional_information};
use regweave::simulate::Simulation;
use regweave::{Context, Result, options};
use regweave_cli::job::{Input, Source, prepare_levels, prepare_source};
use regweave_cli::resources::Resources;

use crate::data::{Data, Given, Known, Pairs};
use crate::inference::{Outcome, quietly};
use crate::running::{run, value_error};

type Array<'py> = Bound<'py, PyArray1<f64>>;

#[derive(FromPyObject)]
pub enum GivenTruth {
    /// The true edges and the absent ones.
    Edges(Pairs, Pairs),
    File(PathBuf),
}

impl GivenTruth {
    pub fn read(self) -> Result<Truth> {
        match self {
            Self::Edges(edges, absent) => Ok(Truth { edges, absent }),
            Self::File(path) => regweave_io::read_truth(&path),
        }
    }
}

#[derive(FromPyObject)]
pub enum GivenNetwork {
    Inferred(Py<Outcome>),
    /// The genes; each edge's source, target, score and whether it is directed; and which edges are kept.
    Edges(Vec<String>, Vec<(u32, u32, f64, bool)>, Option<Vec<bool>>),
    File(PathBuf),
}

/// What the columns with these headings hold, as JSON.
#[pyfunction]
pub fn edge_columns(headings: Vec<String>) -> String {
    serde_json::json!(regweave_io::EdgeColumns::new(&headings, headings.len())).to_string()
}

/// The scores as JSON.
#[pyfunction]
pub fn evaluate(python: Python, network: GivenNetwork, truth: GivenTruth, words: Vec<String>) -> PyResult<String> {
    run(python, &quietly()?, |_| {
        let score = |network: &Network| {
            Ok(serde_json::json!(regweave::evaluate::evaluate(network, &truth.read()?, &options::parse(&words)?)?)
                .to_string())
        };
        match &network {
            GivenNetwork::Inferred(inferred) => score(&inferred.get().outcome.network),
            GivenNetwork::File(path) => score(&regweave_io::read_network(path)?),
            GivenNetwork::Edges(genes, edges, kept) => {
                let edges = edges
                    .iter()
                    .map(|&(source, target, score, directed)| Edge { source, target, score, sign: 0, directed })
                    .collect();
                let network = Network { genes: genes.clone(), edges, ..Network::default() };
                score(&match kept {
                    Some(kept) => network.keeping(|at, _| kept[at]),
                    None => network,
                })
            }
        }
    })
}

/// Some options, and those of a run.
#[derive(Args)]
struct With<T: Args> {
    #[command(flatten)]
    options: T,
    #[command(flatten)]
    resources: Resources,
}

/// The values gene by gene, the genes, the samples, the true edges, the regulators and the sample sheet's columns.
#[pyfunction]
#[allow(clippy::type_complexity)]
pub fn simulate<'py>(
    python: Python<'py>,
    words: Vec<String>,
) -> PyResult<(Array<'py>, Vec<String>, Vec<String>, Pairs, Vec<String>, Vec<(String, Vec<String>)>)> {
    let With::<Simulation> { options, resources } = options::parse(&words).map_err(value_error)?;
    let simulated = run(python, &resources, |context| options.run(context))?;
    let (table, mut dense) = (simulated.table, Vec::new());
    if let Values::Dense(values) = table.values {
        dense = values;
    }
    Ok((
        PyArray1::from_vec(python, dense),
        table.genes,
        table.samples,
        simulated.truth.edges,
        simulated.regulators,
        table.sheet.unwrap_or_default().columns,
    ))
}

/// Reads `data` under the options `T`, and hands both to `work`.
fn on_source<T: Args + Send + Sync, R: Send>(
    python: Python,
    (words, data, mut known): (Vec<String>, Given, Known),
    work: impl FnOnce(&T, Source, &Input, &Context) -> Result<R> + Send,
) -> PyResult<R> {
    #[derive(Args)]
    struct WithInput<T: Args> {
        #[command(flatten)]
        own: T,
        #[command(flatten)]
        input: Input,
    }
    let (With { options: WithInput { own, input }, resources }, data) =
        (options::parse(&words).map_err(value_error)?, Data::new(data)?);
    run(python, &resources, |context| work(&own, data.source(&input, &mut known, context)?, &input, context))
}

/// Prepares `data` under the options `T`, and hands both to `work`.
fn on_prepared<T: Args + Send + Sync, R: Send>(
    python: Python,
    arguments: (Vec<String>, Given, Known),
    for_ranks: fn(&T) -> bool,
    work: impl FnOnce(&T, &Expression, &Context) -> Result<R> + Send,
) -> PyResult<R> {
    on_source(python, arguments, |own, mut source, input, context| {
        source.annotations.for_ranks = for_ranks(own);
        work(own, &prepare_source(source, input, context)?.0, context)
    })
}

/// The values gene by gene, the genes, the samples and the summary.
#[pyfunction]
#[allow(clippy::type_complexity)]
pub fn prepare<'py>(
    python: Python<'py>,
    words: Vec<String>,
    data: Given,
    known: Known,
) -> PyResult<(Array<'py>, Vec<String>, Vec<String>, Vec<String>)> {
    #[derive(Args)]
    struct Nothing {}
    let (values, genes, samples, notes) =
        on_source(python, (words, data, known), |_: &Nothing, source, input, context| {
            let (data, notes) = prepare_levels(source, input, context)?;
            context.check_memory(
                8.0 * (data.n_genes() * data.n_samples()) as f64,
                "the dense table",
                "--genes or --top-genes",
            )?;
            Ok((data.block(0..data.n_genes(), &|_| {}), data.genes().to_vec(), data.layout().samples.clone(), notes))
        })?;
    Ok((PyArray1::from_vec(python, values), genes, samples, notes))
}

/// The correlations, or else the mutual information, of all genes, and those genes.
#[pyfunction]
pub fn matrix<'py>(
    python: Python<'py>,
    words: Vec<String>,
    data: Given,
    known: Known,
) -> PyResult<(Array<'py>, Vec<String>)> {
    #[derive(Args)]
    struct Measure {
        #[arg(long, value_enum)]
        correlation: Option<Correlation>,
        #[arg(long, value_enum, default_value = "gaussian")]
        estimator: Estimator,
        #[command(flatten)]
        tuning: Tuning,
    }
    let for_ranks =
        |measure: &Measure| measure.correlation.or(measure.estimator.correlation()) != Some(Correlation::Pearson);
    let (values, genes) = on_prepared(python, (words, data, known), for_ranks, |measure, data, context| {
        let data = data.in_file_order();
        let matrix = match measure.correlation {
            Some(kind) => PairMatrix::measure(&*kind.measure(&data, context)?, data.n_genes(), context)?,
            None => PairMatrix::information(
                &*measure.estimator.pairs(&measure.tuning, &data, context)?,
                data.n_genes(),
                context,
            )?,
        };
        Ok((matrix.into_values(), data.genes().to_vec()))
    })?;
    Ok((PyArray1::from_vec(python, values), genes))
}

/// The PMI, CMI or CMI2 of the first two of `genes` given the others.
#[pyfunction]
pub fn conditional(python: Python, words: Vec<String>, data: Given, known: Known, genes: Vec<String>) -> PyResult<f64> {
    #[derive(Args)]
    struct Measure {
        #[arg(long, value_enum)]
        measure: Conditional,
    }
    on_prepared(
        python,
        (words, data, known),
        |_: &Measure| false,
        |options, data, _| {
            let number = |name: &String| match data.number(name) {
                Some(number) => Ok(number),
                None => regweave::bad_input!(
                    "{name} is not among the prepared genes ({})",
                    regweave::examples(data.genes())
                ),
            };
            let numbers = genes.iter().map(number).collect::<Result<Vec<usize>>>()?;
            conditional_information(data, options.measure, (numbers[0], numbers[1]), &numbers[2..])
        },
    )
}
