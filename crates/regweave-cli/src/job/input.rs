//! The table and its lists.

use std::path::{Path, PathBuf};

use regweave::data::Table;
use regweave::prepare::{Annotations, Preparation};
use regweave::{Context, Result, examples};
use regweave_io::{Hints, Reading, read_list, read_pairs, read_sheet, read_table};
use serde::{Deserialize, Serialize};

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
    /// Genes to leave out; a name that ends in * stands for all that begin so
    #[arg(long, value_name = "FILE")]
    pub exclude_genes: Option<PathBuf>,
    /// Two columns: the table's row ids, and their gene symbols
    #[arg(long, value_name = "FILE")]
    pub names: Option<PathBuf>,
    /// A sheet with `sample` and any of `subject`, `series`, `time`, `perturbed` and covariates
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
        let Lists { regulators, genes, exclude_genes, names, samples } = self.lists.clone();
        [regulators, genes, exclude_genes, names, samples].into_iter().flatten()
    }

    /// Reads those files.
    pub fn annotations(&self) -> Result<Annotations> {
        let Lists { regulators, genes, exclude_genes, names, samples } = &self.lists;
        Ok(Annotations {
            regulators: regulators.as_deref().map(read_list).transpose()?,
            genes: genes.as_deref().map(read_list).transpose()?,
            excluded: exclude_genes.as_deref().map(read_list).transpose()?,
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
            &Hints {
                annotations: Some(&annotations),
                covariates: &self.preparation.sheet_columns(),
                max_memory: context.max_memory,
            },
        )?;
        Ok(Source::new(loaded.table, annotations, path.display().to_string(), Some(loaded.checksum)))
    }
}
