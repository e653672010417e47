//! Where results go.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use regweave::data::Network;
use regweave::evaluate::{Scoring, Truth};
use regweave::{Error, Result, bad_usage, structure};
use regweave_io::write::{Format, Staged, check_destination, is_stream, stage, write_network, write_rows};
use regweave_report::Shown;

use crate::job::{Outcome, Record};

/// A reference, and how networks are scored against it.
#[derive(Debug, Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Reference {
    /// The true edges: regulator and target, or a DREAM gold standard
    #[arg(long, value_name = "FILE")]
    pub truth: Option<PathBuf>,
    /// How they are scored.
    #[command(flatten)]
    pub scoring: Scoring,
}

impl Reference {
    /// Reads the reference, if there is one.
    pub fn read(&self) -> Result<Option<Truth>> {
        self.truth.as_deref().map(regweave_io::read_truth).transpose()
    }
}

/// The files that a network is written to.
#[derive(Debug, Clone, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Output")]
pub struct Outputs {
    /// Write the network here, and its run record to OUT.json [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The format [default: from the ending of OUT, or tsv]
    #[arg(long, value_name = "F", value_enum)]
    pub format: Option<Format>,
    /// Also write a page that shows the network; with --truth, its accuracy too
    #[arg(long, value_name = "OUT.html")]
    pub report: Option<PathBuf>,
    /// Also write each gene's degree and module
    #[arg(long, value_name = "FILE")]
    pub gene_table: Option<PathBuf>,
    /// The reference for the report.
    #[command(flatten)]
    pub reference: Reference,
}

/// The run record that goes with a network file.
pub fn record_path(network: &Path) -> PathBuf {
    let mut name = network.as_os_str().to_owned();
    name.push(".json");
    name.into()
}

/// The file that `path` names, unless it stands for standard output.
pub fn file(path: Option<&Path>) -> Option<&Path> {
    path.filter(|&path| path != Path::new("-"))
}

/// Writes to standard output. A closed pipe stops the command quietly.
pub fn to_stdout(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    content(&mut out).and_then(|()| out.flush()).map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Error::Stopped,
        _ => Error::Input(format!("standard output cannot be written: {cause}")),
    })
}

/// Writes one file whole, or else to standard output.
pub fn write_to(path: Option<&Path>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match file(path) {
        Some(path) => stage(path, content)?.commit(),
        None => to_stdout(content),
    }
}

/// Each gene's degree and module, in the method's own network or, for a ranking, in all its listed edges.
pub fn gene_table(network: &Network) -> (Vec<usize>, Vec<usize>) {
    (
        structure::degrees(network.genes.len(), network.kept_edges()),
        structure::modules(network.genes.len(), &structure::pairs(network.kept_edges())),
    )
}

impl Outcome {
    /// Whether this is a ranking that was cut short without the user asking.
    fn is_cut_by_default(&self) -> bool {
        let options = &self.record.options;
        let is_default = options.get("edges").is_some_and(|edges| edges == "own")
            && options.get("min_score").is_none_or(|least| least.is_null());
        is_default && self.network.kept().is_none() && self.network.edges.len() == regweave::DEFAULT_LENGTH
    }

    /// The report on this network alone.
    pub fn page(&self, truth: Option<(&Truth, &Scoring)>) -> Result<String> {
        let label = format!(
            "{} network of {}",
            self.record.method,
            Path::new(&self.record.input.path).file_name().unwrap_or_default().display()
        );
        let record = serde_json::to_value(&self.record).unwrap_or_default();
        regweave_report::render(
            &[Shown { label: &label, network: &self.network, record: &record }],
            truth,
            record["options"]["seed"].as_u64().unwrap_or(1),
        )
    }
}

impl Outputs {
    /// A record goes beside a file, but not beside a device or a pipe.
    fn record(&self) -> Option<PathBuf> {
        file(self.output.as_deref()).filter(|path| !is_stream(path)).map(record_path)
    }

    /// Refuses, before any work, files that cannot be written or that would overwrite an input or each other.
    pub fn check(&self, inputs: impl Iterator<Item = PathBuf>) -> Result<()> {
        let inputs: Vec<PathBuf> = inputs.chain(self.reference.truth.clone()).collect();
        let outputs: Vec<PathBuf> = [
            file(self.output.as_deref()).map(Path::to_owned),
            self.record(),
            self.report.clone(),
            self.gene_table.clone(),
        ]
        .into_iter()
        .flatten()
        .collect();
        self.output.as_deref().map(Format::check_ending).transpose()?;
        let absolute = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        for (at, path) in outputs.iter().enumerate() {
            if path == Path::new("-") {
                bad_usage!("standard output is for the network. Give --report and --gene-table files of their own");
            }
            if outputs[..at].iter().any(|other| absolute(other) == absolute(path)) {
                bad_usage!("{} is named for two outputs. Give each a file of its own", path.display());
            }
            check_destination(path, &inputs)?;
        }
        if self.reference.truth.is_some() && self.report.is_none() {
            bad_usage!("--truth is for --report here. `regweave evaluate` scores a network without one");
        }
        Ok(())
    }

    /// Writes all files, or none.
    pub fn write(&self, outcome: &Outcome, truth: Option<&Truth>) -> Result<()> {
        let (network, path) = (&outcome.network, self.output.as_deref().unwrap_or(Path::new("-")));
        if self.format == Some(Format::Pyscenic) && outcome.is_cut_by_default() {
            bad_usage!(
                "pySCENIC takes its thresholds from the whole ranking, and this holds only the best {}. Infer it with --edges all, or with --edges M to choose a cut",
                network.edges.len()
            );
        }
        let content = |out: &mut dyn Write| {
            write_network(out, network, self.format.unwrap_or(Format::of(path)), Format::delimiter(path))
        };
        let mut staged: Vec<Staged> = Vec::new();
        if let Some(path) = &self.report {
            let page = outcome.page(truth.map(|truth| (truth, &self.reference.scoring)))?;
            staged.push(stage(path, |out| out.write_all(page.as_bytes()))?);
        }
        if let Some(path) = &self.gene_table {
            let (degrees, modules) = gene_table(network);
            let row = |gene: usize| [network.genes[gene].clone(), degrees[gene].to_string(), modules[gene].to_string()];
            let rows =
                std::iter::once(["gene", "degree", "module"].map(String::from)).chain((0..degrees.len()).map(row));
            staged.push(stage(path, |out| write_rows(out, Format::delimiter(path), rows))?);
        }
        let table = file(Some(path)).map(|path| stage(path, content)).transpose()?;
        if let (Some(path), Some(table)) = (self.record(), &table) {
            let record = Record { output_checksum: table.checksum()?, ..outcome.record.clone() };
            staged.push(stage(&path, |out| writeln!(out, "{}", serde_json::to_string_pretty(&record)?))?);
        }
        staged.extend(table);
        staged.into_iter().try_for_each(Staged::commit)?;
        file(Some(path)).map_or_else(|| to_stdout(content), |_| Ok(()))
    }
}
