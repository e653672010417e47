//! Prior knowledge of the edges.

use std::path::PathBuf;

use regweave::data::Expression;
use regweave::{Priors, Result, bad_input, examples};
use regweave_io::{read_list, read_truth};
use serde::Serialize;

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
    pub(super) fn numbered(&self, data: &Expression) -> Result<Priors> {
        let number = |name: &String| match data.number(name) {
            Some(number) => Ok(number),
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
            self.forbidden.iter().filter_map(|(from, to)| Some((data.number(from)?, data.number(to)?))).collect();
        let exogenous = self.exogenous.iter().map(number).collect::<Result<_>>()?;
        Ok(Priors {
            required: edges(&self.required)?,
            forbidden,
            exogenous,
            structure: self.structure.as_ref().map(edges).transpose()?,
        })
    }
}
