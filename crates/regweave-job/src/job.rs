//! A job as data, and the steps from there to a job that is ready to run.

use std::path::PathBuf;

use regweave::data::{Expression, Prior};
use regweave::methods::{self, Entry, Method};
use regweave::options::{self, Options, Settings};
use regweave::{Context, Request, Result, Spelling};
use serde::{Deserialize, Serialize};

use crate::input::{Input, PriorFiles};
use crate::outcome::Outcome;
use crate::prepared::{Plan, PreparedJob};
use crate::record::{Record, VERSION};
use crate::resources::Resources;
use crate::source::{Data, Objects, Source};

/// All that decides a network, beside the expression values. When it is read from a file, what is left out has its default.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// The method's name.
    pub method: String,
    /// Those of its options that were given.
    pub options: Settings,
    /// The cut and the resampling. Prior knowledge comes from `prior`.
    pub request: Request,
    /// How the table is read and prepared, and its lists.
    pub input: Input,
    /// What is known of the edges.
    pub prior: PriorFiles,
    /// The seed of every random choice. It replaces that of the context.
    pub seed: u64,
    /// How the summary names options.
    #[serde(skip)]
    pub spelling: Spelling,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            method: "consensus".into(),
            options: Settings::default(),
            request: Request::default(),
            input: Input::default(),
            prior: PriorFiles::default(),
            seed: Context::default().seed,
            spelling: Spelling::default(),
        }
    }
}

/// A job's method and prior knowledge, once they are checked.
struct Checked<'a> {
    job: &'a Job,
    entry: &'static Entry,
    method: Box<dyn Method>,
    prior: Prior<String>,
}

impl Job {
    /// The job of the method called `name`, and its resources, from one set of options of all kinds.
    pub fn from_settings(name: &str, given: &Settings, spelling: Spelling) -> Result<(Self, Resources)> {
        let mut method = methods::find(name)?.with_defaults();
        let mut job = Self { method: name.into(), spelling, ..Self::default() };
        let mut resources = Resources::default();
        options::apply(&mut [&mut *method, &mut job.request, &mut job.input, &mut job.prior, &mut resources], given)?;
        for (name, setting) in given.iter() {
            if method.has_option(name) {
                job.options.insert(name, setting.clone());
            }
        }
        job.seed = resources.seed;
        Ok((job, resources))
    }

    /// The method with its options.
    pub fn method(&self) -> Result<Box<dyn Method>> {
        methods::find(&self.method)?.with_settings(&self.options)
    }

    /// The files that the job reads with `data`, which no output may replace.
    pub fn files(&self, data: &Data) -> Vec<PathBuf> {
        self.input.lists.files().chain(self.prior.files()).chain(data.files()).collect()
    }

    /// Reads, prepares and infers.
    pub fn run(&self, data: Data, context: &Context) -> Result<Outcome> {
        let source = self.read(data, Objects::default(), context)?;
        self.prepare(source, context)?.run(context)
    }

    /// Reads the table and its lists. A job that could not run is refused first.
    pub fn read(&self, data: Data, objects: Objects, context: &Context) -> Result<Source> {
        self.method()?;
        self.request.validate()?;
        self.input.validate()?;
        Source::read(data, objects, &self.input, context)
    }

    /// Prepares the table as the method needs it.
    pub fn prepare(&self, source: Source, context: &Context) -> Result<PreparedJob> {
        let checked = Checked::new(self, &source)?;
        let table = PreparedTable::new(&checked, source, context)?;
        checked.on(&table)
    }
}

/// Prepares one reading of a table for several jobs, which must have its lists and its options of reading. Jobs
/// that need it prepared in the same way share the values.
pub fn prepare_together(jobs: &[Job], source: &Source, context: &Context) -> Result<Vec<PreparedJob>> {
    let all_checked = jobs.iter().map(|job| Checked::new(job, source)).collect::<Result<Vec<_>>>()?;
    let mut tables: Vec<PreparedTable> = Vec::new();
    let mut prepared = Vec::new();
    for checked in &all_checked {
        let needs = checked.needs();
        if let Some(table) = tables.iter().find(|table| table.needs == needs) {
            prepared.push(checked.on(table)?);
        } else {
            let table = PreparedTable::new(checked, source.clone(), context)?;
            prepared.push(checked.on(&table)?);
            tables.push(table);
        }
    }
    Ok(prepared)
}

/// All that decides how a table is prepared.
#[derive(PartialEq)]
struct Needs {
    preparation: Settings,
    for_ranks: bool,
    seed: u64,
}

/// Prepared values, and what the record says of them.
struct PreparedTable {
    needs: Needs,
    data: Expression,
    record: Record,
}

impl PreparedTable {
    fn new(checked: &Checked, source: Source, context: &Context) -> Result<Self> {
        let needs = checked.needs();
        let origin = source.origin.clone();
        let context = Context { seed: needs.seed, ..*context };
        let prepared = source.prepare(&checked.job.input.preparation, needs.for_ranks, &context)?;
        let data = prepared.expression;
        let n_listed_regulators = data.layout().regulators.unwrap_or(0);
        let record = Record {
            version: VERSION.into(),
            input: origin,
            genes: data.genes().to_vec(),
            regulators: data.genes()[..n_listed_regulators].to_vec(),
            set_aside: prepared.set_aside,
            model: Some(prepared.check),
            notes: prepared.notes,
            ..Record::default()
        };
        Ok(Self { needs, data, record })
    }
}

impl<'a> Checked<'a> {
    fn new(job: &'a Job, source: &Source) -> Result<Self> {
        source.check_read_with(&job.input)?;
        let method = job.method()?;
        let prior = job.prior.read(source.objects.prior.clone())?;
        method.prior_use().check(&prior)?;
        Ok(Self { job, entry: methods::find(&job.method)?, method, prior })
    }

    fn needs(&self) -> Needs {
        let preparation = self.job.input.preparation.settings();
        Needs { preparation, for_ranks: !self.method.is_linear(), seed: self.job.seed }
    }

    /// The job on prepared values.
    fn on(&self, table: &PreparedTable) -> Result<PreparedJob> {
        let job = self.job;
        let plan = Plan {
            method: job.method.clone(),
            options: self.method.settings(),
            request: job.request.settings(),
            priors: self.prior.numbered(&table.data)?,
            seed: job.seed,
        };
        let mut record = table.record.clone();
        record.method = job.method.clone();
        record.citation = self.entry.citation.into();
        record.add_options(&plan.options);
        record.add_options(&plan.request);
        record.add_options(&job.input.settings());
        record.options.insert("seed".into(), job.seed.into());
        record.add_options(&job.prior.settings());
        Ok(PreparedJob { data: table.data.clone(), plan, record, spelling: job.spelling })
    }
}
