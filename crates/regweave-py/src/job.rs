//! A job, here or on a cluster.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use regweave::{Context, Result, Spelling};
use regweave_io::shard::Shard;
use regweave_job::{PreparedJob, Resources, ShardNumber};

use crate::data::{GivenData, GivenLists};
use crate::errors::exception;
use crate::outcome::Outcome;
use crate::running::run;
use crate::settings::{from_keywords, settings};

/// A job with its prepared data.
#[pyclass(frozen)]
pub struct Job {
    prepared: PreparedJob,
    resources: Resources,
    /// The files that it read, which its network must not be written over.
    inputs: Vec<PathBuf>,
}

#[pymethods]
impl Job {
    /// If it `will_split`, a method that cannot be split is refused at once.
    #[new]
    fn new(
        python: Python,
        method: &str,
        options: &Bound<PyDict>,
        data: GivenData,
        lists: GivenLists,
        will_split: bool,
    ) -> PyResult<Self> {
        let (job, resources) =
            regweave_job::Job::from_settings(method, &settings(options)?, Spelling::Python).map_err(exception)?;
        let data = data.into_data()?;
        let inputs = job.files(&data);
        let prepared = run(python, &resources, |context| {
            if will_split {
                regweave::check_split(&*job.method()?, &job.request)?;
            }
            let source = job.read(data, lists.into(), context)?;
            job.prepare(source, context)
        })?;
        Ok(Self { prepared, resources, inputs })
    }

    /// Runs the job here.
    fn run(&self, python: Python, checkpoint: Option<PathBuf>) -> PyResult<Outcome> {
        self.outcome(python, |context| match checkpoint {
            Some(folder) => self.prepared.run_with_checkpoints(&folder, context).map(|(outcome, _)| outcome),
            None => self.prepared.run(context),
        })
    }

    /// The job and its data, for `run_part` in another process.
    fn to_bytes(&self, python: Python) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        run(python, &self.resources, |_| Ok(self.prepared.to_shard().write(&mut bytes)))??;
        Ok(bytes)
    }

    /// Finishes the job from all its parts, in order.
    fn finish(&self, python: Python, parts: Vec<Vec<u8>>) -> PyResult<Outcome> {
        self.outcome(python, |context| self.prepared.finish(&parts, context))
    }
}

impl Job {
    fn outcome(
        &self,
        python: Python,
        work: impl FnOnce(&Context) -> Result<regweave_job::Outcome> + Send,
    ) -> PyResult<Outcome> {
        let outcome = run(python, &self.resources, work)?;
        Ok(Outcome { outcome, rows: self.prepared.data.layout().file_rows.clone(), inputs: self.inputs.clone() })
    }
}

/// Computes part `number` of `count` of a job from `Job.to_bytes`.
#[pyfunction]
pub fn run_part(python: Python, job: &[u8], number: usize, count: usize, options: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    run(python, &from_keywords(options)?, |context| {
        let job = PreparedJob::from_shard(&Shard::parse(job)?, Spelling::Python)?;
        job.run_part(ShardNumber::new(number, count)?, context)
    })
}
