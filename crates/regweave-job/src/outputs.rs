//! Where results go.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use regweave::data::Network;
use regweave::evaluate::{Scoring, Truth};
use regweave::options::{Options, Unused};
use regweave::structure::GeneTable;
use regweave::{Error, Result, bad_usage};
use regweave_io::write::{Format, Staged, check_destination, is_stream, stage, write_network, write_rows};

use crate::outcome::Outcome;
use crate::record::Record;

/// The name that stands for standard output.
const STANDARD_OUTPUT: &str = "-";

/// A reference, and how networks are scored against it.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Reference {
    /// The true edges: regulator and target, or a DREAM gold standard
    #[option(placeholder = "FILE")]
    pub truth: Option<PathBuf>,
    /// How they are scored.
    #[option(flatten)]
    pub scoring: Scoring,
}

impl Reference {
    fn unused(&self, unused: &mut Unused) {
        if self.truth.is_none() {
            unused.add(&["convention", "pairs"], "without `--truth`");
        }
    }

    /// Reads the reference, if there is one.
    pub fn read(&self) -> Result<Option<Truth>> {
        self.truth.as_deref().map(regweave_io::read_truth).transpose()
    }
}

/// The files that a network is written to.
#[derive(Debug, Clone, Options)]
pub struct Outputs {
    /// Write the network here, and its run record to OUT.json [default: standard output]
    #[option(short = 'o', placeholder = "OUT")]
    pub output: Option<PathBuf>,
    /// The format [default: from the ending of OUT, or tsv]
    #[option(placeholder = "F")]
    pub format: Option<Format>,
    /// Also write a page that shows the network; with `--truth`, its accuracy too
    #[option(placeholder = "OUT.html")]
    pub report: Option<PathBuf>,
    /// Also write each gene's degree and module
    #[option(placeholder = "FILE")]
    pub gene_table: Option<PathBuf>,
    /// The reference for the report.
    #[option(flatten)]
    pub reference: Reference,
}

/// The file that `path` names, unless it stands for standard output.
pub fn named_file(path: Option<&Path>) -> Option<&Path> {
    path.filter(|&path| path != STANDARD_OUTPUT)
}

/// Writes to standard output. A closed pipe gives [`Error::Stopped`], because its reader has all that it wants.
pub fn to_stdout(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // What a pipe holds on Linux.
    const BUFFER_BYTES: usize = 1 << 16;
    let mut out = io::BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let written = content(&mut out).and_then(|()| out.flush());
    written.map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Error::Stopped,
        // The writers use this kind for a network that their format cannot hold.
        io::ErrorKind::InvalidData => Error::Input(cause.to_string()),
        _ => Error::io("standard output cannot be written", cause),
    })
}

/// Writes one file whole, or else to standard output.
pub fn write_to(path: Option<&Path>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match named_file(path) {
        Some(path) => stage(path, content)?.commit(),
        None => to_stdout(content),
    }
}

/// The one name of a file, without links and `..`, whether or not the file exists yet.
fn real_path(path: &Path) -> PathBuf {
    let through_folder =
        || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(through_folder).unwrap_or_else(|| path.to_owned())
}

fn stage_gene_table(path: &Path, network: &Network) -> Result<Staged> {
    let table = GeneTable::of(network);
    let mut rows = vec![["gene", "degree", "module"].map(String::from)];
    for (gene, name) in network.genes.iter().enumerate() {
        rows.push([name.clone(), table.degrees[gene].to_string(), table.modules[gene].to_string()]);
    }
    stage(path, |out| write_rows(out, Format::delimiter(path), rows))
}

impl Outputs {
    /// The file of the network, unless that goes to standard output.
    pub fn network_file(&self) -> Option<&Path> {
        named_file(self.output.as_deref())
    }

    /// A record goes beside a file, but not beside a device or a pipe.
    fn record_file(&self) -> Option<PathBuf> {
        self.network_file().filter(|path| !is_stream(path)).map(Record::path_beside)
    }

    /// Refuses, before any work, files that cannot be written or that would overwrite one of the `inputs` or each other.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        if let Some(path) = self.network_file() {
            Format::check_ending(path)?;
        }
        let inputs = [inputs, self.reference.truth.as_slice()].concat();
        let record = self.record_file();
        let outputs = [self.network_file(), record.as_deref(), self.report.as_deref(), self.gene_table.as_deref()];
        let mut taken = Vec::new();
        for path in outputs.into_iter().flatten() {
            if path == STANDARD_OUTPUT {
                bad_usage!("standard output is for the network. Give `--report` and `--gene-table` files of their own");
            }
            let absolute = real_path(path);
            if taken.contains(&absolute) {
                bad_usage!("{} is named for two outputs. Give each a file of its own", path.display());
            }
            taken.push(absolute);
            check_destination(path, &inputs)?;
        }
        if self.reference.truth.is_some() && self.report.is_none() {
            bad_usage!("`--truth` is for `--report` here. `regweave evaluate` scores a network without one");
        }
        Ok(())
    }

    /// Writes all files, or none. `truth` is what [`Reference::read`] gave.
    pub fn write(&self, outcome: &Outcome, truth: Option<&Truth>) -> Result<()> {
        let network = &outcome.network;
        if self.format == Some(Format::Pyscenic) && outcome.is_cut_by_default() {
            bad_usage!(
                "pySCENIC takes its thresholds from the whole ranking, and this holds only the best {}. Infer it with `--edges all`, or with `--edges M` to choose a cut",
                network.edges.len()
            );
        }
        let name = self.output.as_deref().unwrap_or(Path::new(STANDARD_OUTPUT));
        let format = self.format.unwrap_or(Format::of(name));
        let content = |out: &mut dyn Write| write_network(out, network, format, Format::delimiter(name));

        let mut staged = Vec::new();
        if let Some(path) = &self.report {
            let page = outcome.page(truth.map(|truth| (truth, &self.reference.scoring)))?;
            staged.push(stage(path, |out| out.write_all(page.as_bytes()))?);
        }
        if let Some(path) = &self.gene_table {
            staged.push(stage_gene_table(path, network)?);
        }
        if let Some(path) = self.network_file() {
            let table = stage(path, content)?;
            if let Some(path) = self.record_file() {
                let record = Record { output_checksum: table.checksum()?, ..outcome.record.clone() };
                staged.push(stage(&path, |out| writeln!(out, "{}", serde_json::to_string_pretty(&record)?))?);
            }
            staged.push(table);
        }
        for file in staged {
            file.commit()?;
        }
        if self.network_file().is_none() {
            to_stdout(content)?;
        }
        Ok(())
    }
}
