//! The options that say how a table is read and prepared, and which files go with it.

use std::path::PathBuf;

use regweave::Result;
use regweave::data::Prior;
use regweave::options::Options;
use regweave::prepare::{Annotations, Preparation};
use regweave_io::{Reading, read_list, read_pairs, read_sheet, read_truth};

/// The files that say more about the table's genes and samples.
#[derive(Debug, Clone, Options)]
pub struct ListFiles {
    /// The genes that may regulate others; only pairs that touch one are considered
    #[option(placeholder = "FILE")]
    pub regulators: Option<PathBuf>,
    /// The only genes to use
    #[option(placeholder = "FILE")]
    pub genes: Option<PathBuf>,
    /// Genes to leave out; a name that ends in * stands for all that begin so
    #[option(placeholder = "FILE")]
    pub exclude_genes: Option<PathBuf>,
    /// Two columns: the table's row ids, and their gene symbols
    #[option(placeholder = "FILE")]
    pub names: Option<PathBuf>,
    /// A sheet with `sample` and any of `subject`, `series`, `time`, `perturbed` and covariates
    #[option(placeholder = "FILE")]
    pub samples: Option<PathBuf>,
}

impl ListFiles {
    /// The files that are named.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [&self.regulators, &self.genes, &self.exclude_genes, &self.names, &self.samples].into_iter().flatten().cloned()
    }

    /// Reads the files, and takes from `given` the lists that have none.
    pub(crate) fn read(&self, given: Annotations) -> Result<Annotations> {
        Ok(Annotations {
            regulators: self.regulators.as_deref().map(read_list).transpose()?.or(given.regulators),
            genes: self.genes.as_deref().map(read_list).transpose()?.or(given.genes),
            excluded: self.exclude_genes.as_deref().map(read_list).transpose()?.or(given.excluded),
            names: self.names.as_deref().map(read_pairs).transpose()?.or(given.names),
            sheet: self.samples.as_deref().map(read_sheet).transpose()?.or(given.sheet),
            ..given
        })
    }
}

/// How data get from a file to the method.
#[derive(Debug, Clone, Options)]
pub struct Input {
    /// The lists.
    #[option(flatten, heading = "Genes and samples")]
    pub lists: ListFiles,
    /// How the table is read.
    #[option(flatten, heading = "Reading")]
    pub reading: Reading,
    /// How it is prepared.
    #[option(flatten, heading = "Preparing")]
    pub preparation: Preparation,
}

/// The files that hold prior knowledge of the edges.
#[derive(Debug, Clone, Options)]
pub struct PriorFiles {
    /// Edges that must be in the network: regulator and target
    #[option(placeholder = "FILE")]
    pub required: Option<PathBuf>,
    /// Edges that must not be
    #[option(placeholder = "FILE")]
    pub forbidden: Option<PathBuf>,
    /// Genes that nothing regulates
    #[option(placeholder = "FILE")]
    pub exogenous: Option<PathBuf>,
    /// For sem: the edges to fit, instead of a search
    #[option(placeholder = "FILE")]
    pub structure: Option<PathBuf>,
}

impl PriorFiles {
    /// The files that are named.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [&self.required, &self.forbidden, &self.exogenous, &self.structure].into_iter().flatten().cloned()
    }

    /// Reads the files, and takes from `given` the parts that have none.
    pub(crate) fn read(&self, given: Prior<String>) -> Result<Prior<String>> {
        let mut prior = given;
        if let Some(path) = &self.required {
            prior.required = read_truth(path)?.edges;
        }
        if let Some(path) = &self.forbidden {
            prior.forbidden = read_truth(path)?.edges;
        }
        if let Some(path) = &self.exogenous {
            prior.exogenous = read_list(path)?;
        }
        if let Some(path) = &self.structure {
            prior.structure = Some(read_truth(path)?.edges);
        }
        Ok(prior)
    }
}
