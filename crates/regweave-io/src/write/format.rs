//! The formats for networks, and the endings of file names that stand for them.

use std::path::Path;

use regweave::options::Choice;
use regweave::{Result, bad_usage};

/// Endings that promise a format which regweave does not write.
const FOREIGN_ENDINGS: &[&str] =
    &["h5ad", "h5", "loom", "mtx", "gct", "xls", "html", "parquet", "gml", "rds", "pdf", "png", "svg"];

/// A format for networks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Format {
    /// The edge table, with tabs
    Tsv,
    /// The edge table, with commas
    Csv,
    /// The edge table as a workbook
    Xlsx,
    /// All scores, with sources in rows
    Matrix,
    /// GraphML, for Cytoscape, networkx and igraph
    Graphml,
    /// Cytoscape's simple interaction format
    Sif,
    /// Graphviz
    Dot,
    /// The adjacencies that `pyscenic ctx` reads
    Pyscenic,
    /// For VIPER's aracne2regulon(format = "3col")
    Viper,
    /// decoupler's source, target and signed weight
    Decoupler,
    /// BEELINE's rankedEdges.csv
    Beeline,
    /// A DREAM prediction
    Dream,
}

/// The ending of a file's name, in lower case and without `.gz`.
fn ending(path: &Path) -> String {
    let name = path.to_string_lossy().to_lowercase();
    match name.trim_end_matches(".gz").rsplit_once('.') {
        Some((_, ending)) => ending.to_owned(),
        None => String::new(),
    }
}

impl Format {
    /// The format that a file's ending stands for; the edge table with tabs for any other.
    pub fn of(path: &Path) -> Self {
        match ending(path).as_str() {
            "csv" => Self::Csv,
            "xlsx" => Self::Xlsx,
            "graphml" => Self::Graphml,
            "sif" => Self::Sif,
            "dot" | "gv" => Self::Dot,
            _ => Self::Tsv,
        }
    }

    /// Refuses a name whose ending promises a format that regweave does not write.
    pub fn check_ending(path: &Path) -> Result<()> {
        let ending = ending(path);
        if FOREIGN_ENDINGS.contains(&ending.as_str()) {
            bad_usage!(
                "{} would not be a .{ending} file. Name it .tsv or .csv; `--report` writes a page",
                path.display()
            );
        }
        Ok(())
    }

    /// The delimiter of a table that is written to `path`.
    pub fn delimiter(path: &Path) -> u8 {
        if Self::of(path) == Self::Csv { b',' } else { b'\t' }
    }
}
