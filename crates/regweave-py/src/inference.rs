//! Jobs and their outcomes.

use std::path::PathBuf;

use clap::{Args, Command, FromArgMatches};
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regweave::data::ColumnValues;
use regweave::methods::{self, Entry, REGISTRY};
use regweave::{Request, options};
use regweave_cli::job::{self, Input, Knowledge, KnowledgeFiles, prepare_source};
use regweave_cli::output::{Outputs, gene_table};
use regweave_cli::resources::Resources;
use regweave_io::shard::Shard;

use crate::data::{Data, Given, Known};
use crate::running::{run, value_error};
use crate::tools::GivenTruth;

/// The options of `infer` that every method has.
#[derive(Args)]
struct Settings {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    knowledge: KnowledgeFiles,
    #[command(flatten)]
    resources: Resources,
}

fn command(entry: &Entry) -> Command {
    Settings::augment_args((entry.declare)(Command::new(entry.name).no_binary_name(true).disable_help_flag(true)))
}

/// Each method's name, family, summary and source.
#[pyfunction]
pub fn describe_methods() -> Vec<(&'static str, &'static str, &'static str, &'static str)> {
    REGISTRY.iter().map(|entry| (entry.name, entry.family, entry.summary, entry.citation)).collect()
}

/// Each option of a method: its name, the kind of its value, its choices, its default and its help.
#[pyfunction]
#[allow(clippy::type_complexity)]
pub fn describe_options(method: &str) -> PyResult<Vec<(String, &'static str, Vec<String>, Option<String>, String)>> {
    use std::any::TypeId;
    let describe = |option: &clap::Arg| {
        let is = |kinds: &[TypeId]| kinds.iter().any(|kind| option.get_value_parser().type_id() == *kind);
        let kind = match option.get_value_delimiter() {
            _ if is(&[TypeId::of::<bool>()]) => "flag",
            _ if is(&[TypeId::of::<PathBuf>()]) => "file",
            Some(_) if is(&[TypeId::of::<f64>()]) => "floats",
            Some(_) => "texts",
            None if is(&[TypeId::of::<f64>()]) => "float",
            None if is(&[TypeId::of::<usize>(), TypeId::of::<u64>()]) && option.get_id() != "max_memory" => "int",
            None => "text",
        };
        let choices = option
            .get_possible_values()
            .iter()
            .filter(|_| kind != "flag")
            .map(|value| value.get_name().to_owned())
            .collect();
        let default = option.get_default_values().first().map(|value| value.to_string_lossy().into_owned());
        (
            option.get_id().to_string(),
            kind,
            choices,
            default,
            option.get_help().map(ToString::to_string).unwrap_or_default(),
        )
    };
    Ok(command(methods::find(method).map_err(value_error)?).get_arguments().map(describe).collect())
}

/// A job with its prepared data.
#[pyclass(frozen)]
pub struct Job {
    job: job::Job,
    resources: Resources,
    inputs: Vec<PathBuf>,
}

#[pymethods]
impl Job {
    /// If `split`, a method that cannot be split is refused.
    #[new]
    fn new(
        python: Python,
        method: &str,
        words: Vec<String>,
        data: Given,
        mut known: Known,
        split: bool,
    ) -> PyResult<Self> {
        let entry = methods::find(method).map_err(value_error)?;
        let usage = |error| value_error(options::usage_error(&error));
        let matches = command(entry).try_get_matches_from(words).map_err(usage)?;
        let (Settings { request, input, knowledge: files, resources }, method) =
            (Settings::from_arg_matches(&matches).map_err(usage)?, (entry.build)(&matches).map_err(value_error)?);
        split.then(|| regweave::check_split(&*method, &request)).transpose().map_err(value_error)?;
        let data = Data::new(data)?;
        let own = if let Data::File(path) = &data { regweave_io::files_of(path) } else { Vec::new() };
        let job = run(python, &resources, |context| {
            let (mut source, read) = (data.source(&input, &mut known, context)?, files.read()?);
            source.annotations.for_ranks = !method.is_linear();
            let knowledge = Knowledge {
                required: known.required.unwrap_or(read.required),
                forbidden: known.forbidden.unwrap_or(read.forbidden),
                exogenous: known.exogenous.unwrap_or(read.exogenous),
                structure: known.structure.or(read.structure),
            };
            job::Job::new(
                prepare_source(source, &input, context)?,
                entry.name,
                &*method,
                &request,
                &knowledge,
                context.seed,
            )
        })?;
        Ok(Self { job, resources, inputs: input.files().chain(files.files()).chain(own).collect() })
    }

    /// Runs the job here.
    fn run(&self, python: Python, checkpoint: Option<PathBuf>) -> PyResult<Outcome> {
        self.outcome(python, |context| match checkpoint {
            Some(folder) => self.job.run_with_checkpoints(&folder, context).map(|(outcome, _)| outcome),
            None => self.job.run(context),
        })
    }

    /// The job and its data, for `run_part` in another process.
    fn to_bytes(&self, python: Python) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        run(python, &self.resources, |_| Ok(self.job.to_shard().write(&mut bytes)))??;
        Ok(bytes)
    }

    /// Finishes the job from all its parts, in order.
    fn finish(&self, python: Python, parts: Vec<Vec<u8>>) -> PyResult<Outcome> {
        self.outcome(python, |context| self.job.finish(&parts, context))
    }
}

impl Job {
    fn outcome(
        &self,
        python: Python,
        work: impl FnOnce(&regweave::Context) -> regweave::Result<job::Outcome> + Send,
    ) -> PyResult<Outcome> {
        Ok(Outcome {
            outcome: run(python, &self.resources, work)?,
            rows: self.job.data.layout().file_rows.clone(),
            inputs: self.inputs.clone(),
        })
    }
}

/// Computes part `number` of `count` of a job from `Job.to_bytes`.
#[pyfunction]
pub fn run_part(python: Python, job: &[u8], number: usize, count: usize, words: Vec<String>) -> PyResult<Vec<u8>> {
    run(python, &options::parse(&words).map_err(value_error)?, |context| {
        job::Job::from_shard(&Shard::parse(job)?)?.run_part(number, count, context)
    })
}

/// A network with its run record.
#[pyclass(frozen)]
pub struct Outcome {
    pub outcome: job::Outcome,
    /// Per gene, its place in the input.
    #[pyo3(get)]
    rows: Vec<usize>,
    inputs: Vec<PathBuf>,
}

pub fn quietly() -> PyResult<Resources> {
    options::parse(&["--quiet".into()]).map_err(value_error)
}

#[pymethods]
impl Outcome {
    /// Restores an outcome from `to_bytes`.
    #[new]
    fn new(stored: &[u8]) -> PyResult<Self> {
        let (network, record, rows) = serde_json::from_slice(stored)
            .map_err(|cause| PyValueError::new_err(format!("this is not a stored network: {cause}")))?;
        Ok(Self { outcome: job::Outcome { network, record }, rows, inputs: Vec::new() })
    }

    /// The outcome as JSON, for pickling.
    fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&(&self.outcome.network, &self.outcome.record, &self.rows)).unwrap_or_default()
    }

    #[getter]
    fn notes(&self) -> &[String] {
        &self.outcome.record.notes
    }

    #[getter]
    fn genes(&self) -> &[String] {
        &self.outcome.network.genes
    }

    /// The run record as JSON.
    fn record(&self) -> String {
        serde_json::json!(self.outcome.record).to_string()
    }

    /// Each column of the edge table with its heading, and whether it holds gene numbers (-1 for none).
    fn columns<'py>(&self, python: Python<'py>) -> Vec<(String, Bound<'py, PyAny>, bool)> {
        let network = &self.outcome.network;
        let whole = |values: &mut dyn Iterator<Item = i64>| PyArray1::from_iter(python, values).into_any();
        let of_edges = |value: fn(&regweave::data::Edge) -> i64| whole(&mut network.edges.iter().map(value));
        let scores = PyArray1::from_iter(python, network.edges.iter().map(|edge| edge.score)).into_any();
        let fixed = [
            (of_edges(|edge| edge.source.into()), true),
            (of_edges(|edge| edge.target.into()), true),
            (scores, false),
            (of_edges(|edge| edge.sign.into()), false),
            (of_edges(|edge| edge.directed.into()), false),
        ];
        let own = network.columns.iter().map(|column| match &column.values {
            ColumnValues::Numbers(values) => (PyArray1::from_slice(python, values).into_any(), false),
            ColumnValues::Flags(flags) => (whole(&mut flags.iter().map(|&flag| flag.into())), false),
            ColumnValues::Genes(genes) => (whole(&mut genes.iter().map(|gene| gene.map_or(-1, i64::from))), true),
        });
        regweave_io::write::headings(network)
            .zip(fixed.into_iter().chain(own))
            .map(|(name, (values, are_genes))| (name.to_owned(), values, are_genes))
            .collect()
    }

    /// Each gene's degree and module.
    fn structure(&self, python: Python) -> PyResult<(Vec<usize>, Vec<usize>)> {
        run(python, &quietly()?, |_| Ok(gene_table(&self.outcome.network)))
    }

    /// Writes the files that the output options name.
    fn write(&self, python: Python, words: Vec<String>) -> PyResult<()> {
        run(python, &quietly()?, |_| {
            let outputs: Outputs = options::parse(&words)?;
            outputs.check(self.inputs.iter().cloned())?;
            outputs.write(&self.outcome, None)
        })
    }

    /// The report, which is also written to `path` if there is one.
    fn page(
        &self,
        python: Python,
        path: Option<PathBuf>,
        truth: Option<GivenTruth>,
        words: Vec<String>,
    ) -> PyResult<String> {
        run(python, &quietly()?, |_| {
            let (truth, scoring) = (truth.map(GivenTruth::read).transpose()?, options::parse(&words)?);
            let page = self.outcome.page(truth.as_ref().map(|truth| (truth, &scoring)))?;
            if let Some(path) = path {
                regweave_io::write::check_destination(&path, &self.inputs)?;
                regweave_io::write::stage(&path, |out| out.write_all(page.as_bytes()))?.commit()?;
            }
            Ok(page)
        })
    }
}
