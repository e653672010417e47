//! A job from its options to its network and run record.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regweave::data::{Expression, Network, Table};
use regweave::methods::{self, Method};
use regweave::prepare::{Annotations, Preparation, Prepared, SetAside, prepare};
use regweave::{Context, Priors, Request, Result, bad_input, examples, options};
use regweave_io::{Hints, Reading, read_list, read_pairs, read_sheet, read_table, read_truth};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The files that say more about the table's genes and samples.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None, next_help_heading = "Genes and samples")]
pub struct Lists {
    /// The genes that may regulate others; only pairs that touch one are considered
    #[arg(long, value_name = "FILE")]
    pub regulators: Option<PathBuf>,
    /// The only genes to use
    #[arg(long, value_name = "FILE")]
    pub genes: Option<PathBuf>,
    /// Two columns: the table's row ids, and their gene symbols
    #[arg(long, value_name = "FILE")]
    pub names: Option<PathBuf>,
    /// A sheet with `sample` and any of `series`, `time`, `perturbed` and covariates
    #[arg(long, value_name = "FILE")]
    pub samples: Option<PathBuf>,
}

/// How data get from a file to the method.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None)]
pub struct Input {
    /// The lists.
    #[command(flatten)]
    #[serde(flatten)]
    pub lists: Lists,
    /// How the table is read.
    #[command(flatten, next_help_heading = "Reading")]
    #[serde(flatten)]
    pub reading: Reading,
    /// How it is prepared.
    #[command(flatten, next_help_heading = "Preparing")]
    #[serde(flatten)]
    pub preparation: Preparation,
}

/// What was read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The file, or what kind of object it was.
    pub path: String,
    /// The checksum of the file.
    pub checksum: Option<String>,
    /// The number of genes as read.
    pub genes: usize,
    /// The number of samples.
    pub samples: usize,
}

/// A table with all that is known of it.
#[derive(Clone)]
pub struct Source {
    /// The table.
    pub table: Table,
    /// The lists.
    pub annotations: Annotations,
    /// Where it is from.
    pub origin: Origin,
}

impl Source {
    /// A table from `path`, or from the object that `path` describes.
    pub fn new(mut table: Table, annotations: Annotations, path: String, checksum: Option<String>) -> Self {
        let (genes, samples) = (table.genes.len(), table.samples.len());
        table.notes.insert(0, format!("read {genes} genes x {samples} samples; genes: {}", examples(&table.genes)));
        Self { table, annotations, origin: Origin { path, checksum, genes, samples } }
    }
}

impl Input {
    /// The files that the options name.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let Lists { regulators, genes, names, samples } = self.lists.clone();
        [regulators, genes, names, samples].into_iter().flatten()
    }

    /// Reads those files.
    pub fn annotations(&self) -> Result<Annotations> {
        let Lists { regulators, genes, names, samples } = &self.lists;
        Ok(Annotations {
            regulators: regulators.as_deref().map(read_list).transpose()?,
            genes: genes.as_deref().map(read_list).transpose()?,
            names: names.as_deref().map(read_pairs).transpose()?,
            sheet: samples.as_deref().map(read_sheet).transpose()?,
            for_ranks: false,
        })
    }

    /// Reads the table at `path`.
    pub fn read(&self, path: &Path, annotations: Annotations, context: &Context) -> Result<Source> {
        let loaded = read_table(
            path,
            &self.reading,
            &Hints { annotations: Some(&annotations), max_memory: context.max_memory },
        )?;
        Ok(Source::new(loaded.table, annotations, path.display().to_string(), Some(loaded.checksum)))
    }
}

/// What is known of the edges, by gene name.
#[derive(Debug, Clone, Default)]
pub struct Knowledge {
    /// Edges that must be there.
    pub required: Vec<(String, String)>,
    /// Edges that must not.
    pub forbidden: Vec<(String, String)>,
    /// Genes that nothing regulates.
    pub exogenous: Vec<String>,
    /// A structure to fit.
    pub structure: Option<Vec<(String, String)>>,
}

/// The files that hold such knowledge.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None, next_help_heading = "Prior knowledge (bn and sem)")]
pub struct KnowledgeFiles {
    /// Edges that must be in the network: regulator and target
    #[arg(long, value_name = "FILE")]
    pub required: Option<PathBuf>,
    /// Edges that must not be
    #[arg(long, value_name = "FILE")]
    pub forbidden: Option<PathBuf>,
    /// Genes that nothing regulates
    #[arg(long, value_name = "FILE")]
    pub exogenous: Option<PathBuf>,
    /// For sem: the edges to fit, instead of a search
    #[arg(long, value_name = "FILE")]
    pub structure: Option<PathBuf>,
}

impl KnowledgeFiles {
    /// The files that the options name.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [&self.required, &self.forbidden, &self.exogenous, &self.structure].map(Clone::clone).into_iter().flatten()
    }

    /// Reads them.
    pub fn read(&self) -> Result<Knowledge> {
        let edges =
            |path: &Option<PathBuf>| path.as_deref().map(|path| read_truth(path).map(|truth| truth.edges)).transpose();
        Ok(Knowledge {
            required: edges(&self.required)?.unwrap_or_default(),
            forbidden: edges(&self.forbidden)?.unwrap_or_default(),
            exogenous: self.exogenous.as_deref().map(read_list).transpose()?.unwrap_or_default(),
            structure: edges(&self.structure)?,
        })
    }
}

impl Knowledge {
    fn numbered(&self, data: &Expression) -> Result<Priors> {
        let numbers: HashMap<&String, usize> = data.genes().iter().zip(0..).collect();
        let number = |name: &String| match numbers.get(name) {
            Some(&number) => Ok(number),
            None => bad_input!(
                "the prior knowledge names {name}, which is not among the prepared genes ({})",
                examples(data.genes())
            ),
        };
        let edges = |edges: &Vec<(String, String)>| {
            edges.iter().map(|(from, to)| Ok((number(from)?, number(to)?))).collect::<Result<Vec<_>>>()
        };
        // An edge to a gene that is not there is absent anyway.
        let forbidden =
            self.forbidden.iter().filter_map(|(from, to)| Some((*numbers.get(from)?, *numbers.get(to)?))).collect();
        let exogenous = self.exogenous.iter().map(number).collect::<Result<_>>()?;
        Ok(Priors {
            required: edges(&self.required)?,
            forbidden,
            exogenous,
            structure: self.structure.as_ref().map(edges).transpose()?,
        })
    }
}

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
    /// Every option as resolved.
    pub options: Map<String, Value>,
    /// The genes that the method saw.
    pub genes: Vec<String>,
    /// The regulators among them.
    pub regulators: Vec<String>,
    /// The genes that were left out, and why.
    pub set_aside: Vec<SetAside>,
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

/// Prepares a table, and starts the record.
pub fn prepare_source(source: Source, input: &Input, context: &Context) -> Result<(Expression, Record)> {
    let Prepared { expression, set_aside, notes } =
        prepare(source.table, &source.annotations, &input.preparation, context)?;
    let regulators = expression.genes()[..expression.layout().regulators.unwrap_or(0)].to_vec();
    let mut record = Record {
        version: env!("CARGO_PKG_VERSION").into(),
        input: source.origin,
        genes: expression.genes().to_vec(),
        regulators,
        set_aside,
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
