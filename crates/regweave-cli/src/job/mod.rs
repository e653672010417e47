//! A job from its options to its network and run record.

mod input;
mod knowledge;

pub use input::{Input, Lists, Origin, Source};
pub use knowledge::{Knowledge, KnowledgeFiles};
use regweave::data::{Expression, Network};
use regweave::methods::{self, Method};
use regweave::prepare::{Check, Prepared, SetAside, prepare};
use regweave::{Context, Priors, Request, Result, options};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The run record: all that is needed to tell how a network was made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    /// The version of regweave.
    pub version: String,
    /// The command line, if there was one.
    pub command: Option<String>,
    /// The method's name.
    pub method: String,
    /// What to cite for it.
    pub citation: String,
    /// What was read.
    pub input: Origin,
    /// The checksum of the network's file, once it is written.
    pub output_checksum: Option<String>,
    /// Every option as resolved.
    pub options: Map<String, Value>,
    /// The genes that the method saw.
    pub genes: Vec<String>,
    /// The regulators among them.
    pub regulators: Vec<String>,
    /// The genes that were left out, and why.
    pub set_aside: Vec<SetAside>,
    /// What was decided about the values and the samples; version 0.1.0 recorded none.
    pub model: Option<Check>,
    /// The summary.
    pub notes: Vec<String>,
    /// The method's figures.
    pub diagnostics: Map<String, Value>,
}

impl Record {
    /// Adds a struct of options.
    pub fn add_options(&mut self, options: &impl Serialize) {
        if let Ok(Value::Object(fields)) = serde_json::to_value(options) {
            self.options.extend(fields);
        }
    }
}

/// All that decides a job's result, beside its data.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    /// The method's name.
    pub method: String,
    /// Its options.
    pub options: Value,
    /// The cut.
    pub request: Request,
    /// What is known of the edges.
    pub priors: Priors,
    /// The seed.
    pub seed: u64,
}

/// A job that is ready to run, here or elsewhere.
#[derive(Clone)]
pub struct Job {
    /// The prepared data.
    pub data: Expression,
    /// What is to be done.
    pub plan: Plan,
    /// The record so far.
    pub record: Record,
}

/// A network with its run record.
pub struct Outcome {
    /// The network.
    pub network: Network,
    /// Its record.
    pub record: Record,
}

/// Prepares a table for the user: its levels, in the order of the file's rows, and the summary.
pub fn prepare_levels(source: Source, input: &Input, context: &Context) -> Result<(Expression, Vec<String>)> {
    let prepared = prepare(source.table, &source.annotations, &input.preparation, context)?;
    Ok((prepared.levels.in_file_order(), prepared.notes))
}

/// Prepares a table for the methods, and starts the record.
pub fn prepare_source(source: Source, input: &Input, context: &Context) -> Result<(Expression, Record)> {
    let Prepared { expression, set_aside, check, notes, .. } =
        prepare(source.table, &source.annotations, &input.preparation, context)?;
    let regulators = expression.genes()[..expression.layout().regulators.unwrap_or(0)].to_vec();
    let mut record = Record {
        version: env!("CARGO_PKG_VERSION").into(),
        input: source.origin,
        genes: expression.genes().to_vec(),
        regulators,
        set_aside,
        model: Some(check),
        notes,
        ..Record::default()
    };
    record.add_options(input);
    record.options.insert("seed".into(), context.seed.into());
    Ok((expression, record))
}

impl Job {
    /// The job of the method called `name` on prepared data.
    pub fn new(
        (data, mut record): (Expression, Record),
        name: &str,
        method: &dyn Method,
        request: &Request,
        knowledge: &Knowledge,
        seed: u64,
    ) -> Result<Self> {
        let plan = Plan {
            method: name.into(),
            options: method.to_json(),
            request: request.clone(),
            priors: knowledge.numbered(&data)?,
            seed,
        };
        (record.method, record.citation) = (name.into(), methods::find(name)?.citation.into());
        let general = std::mem::take(&mut record.options);
        record.add_options(&plan.options);
        record.add_options(request);
        record.options.extend(general);
        Ok(Self { data, plan, record })
    }

    /// Runs the job with its own seed.
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let method = methods::find(&self.plan.method)?.parse(&options::words(&self.plan.options))?;
        let request = Request { priors: self.plan.priors.clone(), ..self.plan.request.clone() };
        let network = regweave::infer(&*method, &self.data, &request, &Context { seed: self.plan.seed, ..*context })?;
        let mut record = Record { diagnostics: network.diagnostics.clone(), ..self.record.clone() };
        record.notes.extend(network.notes.iter().cloned());
        Ok(Outcome { network, record })
    }
}
