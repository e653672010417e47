//! Reading a network: our own edge table, or another tool's list of regulator, target and score.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use regweave::data::{Edge, Network};
use regweave::{Result, bad_input, examples};

use crate::decode::with_text;
use crate::edge_table::EdgeTable;
use crate::options::Decimal;
use crate::text::numbers::{self, detect_decimal};

/// Endings of files that regweave writes, but cannot read back.
const UNREAD_ENDINGS: [&str; 5] = ["graphml", "sif", "dot", "html", "json"];
/// The decimal mark is judged from this many scores, so that a long file is not parsed twice.
const JUDGED_SCORES: usize = 500;
/// A smaller p-value counts as this one, which is near the smallest float, so that 0 gets a finite score.
const SMALLEST_P_VALUE: f64 = 1e-300;

/// Reads edges in the file's order. Without a `directed` column they are directed; without scores, row order ranks
/// them. A column of p-values gives the scores -log10 p.
pub fn read_network(path: &Path) -> Result<Network> {
    with_text(path, |text| {
        let ending = path.extension().unwrap_or_default();
        if UNREAD_ENDINGS.iter().any(|unread| ending == *unread) {
            bad_input!("this format is not read. Give the edge table, as TSV, CSV or xlsx");
        }
        parse_network(text)
    })
}

fn parse_network(text: &str) -> Result<Network> {
    let table = EdgeTable::new(text)?;
    let decimal = decimal_of_scores(&table);
    let mut genes = Genes::default();
    let mut edges = Vec::new();
    let mut kept = Vec::new();
    for at in table.edge_rows() {
        let row = EdgeRow { table: &table, decimal, at, cells: table.records.row(at) };
        let (source, target) = table.gene_names(at, &row.cells)?;
        edges.push(row.edge(genes.number(source), genes.number(target))?);
        kept.push(row.flag(table.columns.kept, "`kept` flag")?);
    }
    let network = Network { genes: genes.names, edges, ..Network::default() };
    Ok(if table.columns.kept.is_some() { network.keeping(|row, _| kept[row]) } else { network })
}

fn decimal_of_scores(table: &EdgeTable) -> Option<Decimal> {
    let column = table.columns.score?;
    let judged_rows = table.edge_rows().take(JUDGED_SCORES);
    let scores: Vec<Cow<str>> = judged_rows.filter_map(|at| table.records.row(at).into_iter().nth(column)).collect();
    detect_decimal(&scores, table.records.delimiter)
}

/// The genes, numbered in the order in which they first come up.
#[derive(Default)]
struct Genes {
    names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Genes {
    fn number(&mut self, name: String) -> usize {
        *self.numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }
}

/// One row of a table.
struct EdgeRow<'a> {
    table: &'a EdgeTable<'a>,
    decimal: Option<Decimal>,
    at: usize,
    cells: Vec<Cow<'a, str>>,
}

impl EdgeRow<'_> {
    fn edge(&self, source: usize, target: usize) -> Result<Edge> {
        let columns = &self.table.columns;
        let score = self.score()?;
        let sign = match columns.sign {
            Some(column) => self.number(column, "sign")?,
            None => 0.0,
        };
        let directed = self.flag(columns.directed, "direction")?;
        Ok(Edge { directed, ..Edge::between(source, target, score).signed(sign) })
    }

    fn score(&self) -> Result<f64> {
        let Some(column) = self.table.columns.score else {
            let rows_left = self.table.records.n_rows() - self.at;
            return Ok(rows_left as f64);
        };
        let value = self.number(column, "score")?;
        Ok(if self.table.columns.is_p_value { -value.max(SMALLEST_P_VALUE).log10() } else { value })
    }

    /// A flag, which is set if the table has no column for it.
    fn flag(&self, column: Option<usize>, what: &str) -> Result<bool> {
        match column {
            Some(column) => Ok(self.number(column, what)? != 0.0),
            None => Ok(true),
        }
    }

    /// The finite number in `column`, where `true` is 1 and `false` is 0. The error calls it `what`.
    fn number(&self, column: usize, what: &str) -> Result<f64> {
        let records = &self.table.records;
        let cell = records.required_cell(self.at, &self.cells, column, what)?;
        match numbers::parse(cell, self.decimal) {
            Some(value) if value.is_finite() => Ok(value),
            _ if cell.eq_ignore_ascii_case("true") => Ok(1.0),
            _ if cell.eq_ignore_ascii_case("false") => Ok(0.0),
            _ => bad_input!(
                "line {}: the {what} `{}` is not a finite number",
                records.line_number(self.at),
                examples([cell])
            ),
        }
    }
}
