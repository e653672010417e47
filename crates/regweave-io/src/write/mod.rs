//! Writing networks and tables.

mod atomic;
mod delimited;
mod exports;
mod graphs;
mod workbook;

use std::io::{self, Write};
use std::path::Path;

use regweave::data::{ColumnValues, Network};
use regweave::options::Choice;

pub use atomic::{Staged, check_destination, is_stream, stage};
pub use delimited::{write_expression, write_rows};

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
    name.trim_end_matches(".gz").rsplit_once('.').map(|(_, ending)| ending.to_owned()).unwrap_or_default()
}

impl Format {
    /// The format that a file's ending stands for; the edge table with tabs for any other.
    pub fn of(path: &Path) -> Self {
        match &*ending(path) {
            "csv" => Self::Csv,
            "xlsx" => Self::Xlsx,
            "graphml" => Self::Graphml,
            "sif" => Self::Sif,
            "dot" | "gv" => Self::Dot,
            _ => Self::Tsv,
        }
    }

    /// Refuses a name whose ending promises a format that regweave does not write.
    pub fn check_ending(path: &Path) -> regweave::Result<()> {
        let ending = ending(path);
        if ["h5ad", "h5", "loom", "mtx", "gct", "xls", "html", "parquet", "gml", "rds", "pdf", "png", "svg"]
            .contains(&&*ending)
        {
            regweave::bad_usage!(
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

/// Writes a network. `delimiter` counts for the formats that leave it to the file's ending.
pub fn write_network(out: &mut dyn Write, network: &Network, format: Format, delimiter: u8) -> io::Result<()> {
    match format {
        Format::Tsv => delimited::write_edges(out, network, b'\t'),
        Format::Csv => delimited::write_edges(out, network, b','),
        Format::Matrix => delimited::write_matrix(out, network, delimiter),
        Format::Xlsx => workbook::write_edges(out, network),
        Format::Graphml => graphs::write_graphml(out, network),
        Format::Dot => graphs::write_dot(out, network),
        Format::Sif => exports::write_sif(out, network),
        _ => exports::write_directed(out, network, format, delimiter),
    }
}

/// One cell of the edge table.
#[derive(Clone, Copy)]
enum Cell {
    /// A gene, by number.
    Gene(u32),
    /// A measured value.
    Number(f64),
    /// A sign or a flag.
    Whole(i8),
    /// Nothing.
    Empty,
}

/// The headings of the edge table.
pub fn headings(network: &Network) -> impl Iterator<Item = &str> {
    ["source", "target", "score", "sign", "directed"]
        .into_iter()
        .chain(network.columns.iter().map(|column| &*column.name))
}

/// The cells of one row of the edge table.
fn cells(network: &Network, row: usize) -> impl Iterator<Item = Cell> {
    let edge = network.edges[row];
    let own = network.columns.iter().map(move |column| match &column.values {
        ColumnValues::Numbers(values) => Cell::Number(values[row]),
        ColumnValues::Flags(values) => Cell::Whole(values[row].into()),
        ColumnValues::Genes(values) => values[row].map_or(Cell::Empty, Cell::Gene),
    });
    [
        Cell::Gene(edge.source),
        Cell::Gene(edge.target),
        Cell::Number(edge.score),
        Cell::Whole(edge.sign),
        Cell::Whole(edge.directed.into()),
    ]
    .into_iter()
    .chain(own)
}

/// Appends the shortest text that reads back as `value`.
fn push_number(text: &mut String, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value + 0.0);
    text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
}

impl Cell {
    /// Appends the cell; `names` holds each gene's name as the format needs it.
    fn push_to(self, text: &mut String, names: &[String]) {
        match self {
            Self::Gene(gene) => text.push_str(&names[gene as usize]),
            Self::Number(value) => push_number(text, value),
            Self::Whole(value) => text.push_str(["-1", "0", "1"][(value.signum() + 1) as usize]),
            Self::Empty => {}
        }
    }
}

/// Writes what `line` appends for each of `count` items of about `cells` cells, formatting in parallel.
fn write_lines(
    out: &mut dyn Write,
    count: usize,
    cells: usize,
    line: &(dyn Fn(usize, &mut String) + Sync),
) -> io::Result<()> {
    use rayon::prelude::*;
    let per_piece = 50_000usize.div_ceil(cells.max(1));
    let mut pieces = vec![String::new(); count.div_ceil(per_piece).min(16)];
    for start in (0..count).step_by(16 * per_piece) {
        pieces.par_iter_mut().enumerate().for_each(|(at, text)| {
            text.clear();
            (start + at * per_piece..count.min(start + (at + 1) * per_piece)).for_each(|item| line(item, text));
        });
        pieces.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
    }
    Ok(())
}
