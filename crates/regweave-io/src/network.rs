//! Reading an edge table: our own, or another tool's list of regulator, target and score.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use regweave::data::{Edge, Network};
use regweave::{Result, bad_input, examples};

use crate::source::with_text;
use crate::text::cells::{plain_word, unguard};
use crate::text::numbers::{self, is_missing, parse_any};
use crate::text::records::Records;

const SOURCES: [&str; 12] = [
    "source",
    "regulator",
    "regulatorygene",
    "from",
    "gene1",
    "genea",
    "node1",
    "protein1",
    "parent",
    "sourcegene",
    "transcriptionfactor",
    "tf",
];
const TARGETS: [&str; 9] = ["target", "targetgene", "to", "gene2", "geneb", "node2", "protein2", "child", "gene"];

const SIGNS: [&str; 3] = ["sign", "regulation", "mor"];
const SCORES: [&str; 8] =
    ["score", "importance", "edgeweight", "weight", "confidence", "likelihood", "mi", "correlation"];
const CHANCES: [&str; 8] = ["p", "pvalue", "pval", "padj", "q", "qvalue", "qval", "fdr"];

/// What the columns of a table of edges hold, by their positions.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct EdgeColumns {
    /// The regulator.
    pub source: usize,
    /// The target.
    pub target: usize,
    /// Whether the headings name those two; if not, they come first.
    pub are_named: bool,
    /// The score: the column so headed, or else the first that is nothing else.
    pub score: Option<usize>,
    /// Whether that is a p-value, so that its negative logarithm is the score.
    pub is_chance: bool,
    /// The sign.
    pub sign: Option<usize>,
    /// Whether an edge is directed.
    pub directed: Option<usize>,
    /// Whether it is kept.
    pub kept: Option<usize>,
    /// The first column that is neither gene. In a reference, 0 there marks an absent edge.
    pub third: usize,
}

impl EdgeColumns {
    /// For a table of `width` columns with these headings, or with none.
    pub fn new<S: AsRef<str>>(headings: &[S], width: usize) -> Self {
        let words: Vec<String> = headings.iter().map(|heading| plain_word(heading.as_ref())).collect();
        let find = |wanted: &[&str], endings: &[&str]| {
            let is = |word: &str, stem: &str| word.strip_prefix(stem).is_some_and(|rest| endings.contains(&rest));
            wanted.iter().find_map(|stem| words.iter().position(|word| is(word, stem)))
        };
        let gene = |wanted| find(wanted, &[""]).or_else(|| find(wanted, &["name", "symbol", "id", "gene", "s"]));
        let named = gene(&SOURCES).zip(gene(&TARGETS)).filter(|(source, target)| source != target);
        let (source, target) = named.unwrap_or((0, 1));
        let [sign, directed, kept, by_size, by_chance] =
            [&SIGNS[..], &["directed"], &["kept"], &SCORES, &CHANCES].map(|wanted| find(wanted, &[""]));
        let is_free = |column: &usize| ![Some(source), Some(target), sign, directed, kept].contains(&Some(*column));
        Self {
            source,
            target,
            are_named: named.is_some(),
            score: by_size.or(by_chance).or((0..width).find(is_free)),
            is_chance: by_size.is_none() && by_chance.is_some(),
            sign,
            directed,
            kept,
            third: (0..3).find(|&at| at != source && at != target).unwrap_or(2),
        }
    }
}

/// Where the two genes of each row are.
pub(crate) struct Ends {
    pub columns: EdgeColumns,
    /// 1 if there is a header.
    pub first_row: usize,
}

impl Ends {
    pub fn find(records: &Records) -> Result<Self> {
        let first = records.row(0);
        if records.width < 2 {
            bad_input!("edges need two columns, regulator and target. The first row is {}", examples(&first));
        }
        let is_number = |row: &[Cow<str>], column: usize| row.get(column).is_some_and(|cell| parse_any(cell).is_some());
        let over_numbers = records.lines.len() > 1
            && is_number(&records.row(1), 2)
            && first.get(2).is_some_and(|cell| !is_missing(cell))
            && !is_number(&first, 2);
        let headed = EdgeColumns::new(&first, records.width);
        // Simulated genes can be called Gene1 and Gene2; a heading does not come up again as a gene.
        let has_header = over_numbers
            || (headed.are_named && !is_number(&first, 2) && !recurs(records, &first, [headed.source, headed.target]));
        let columns = if has_header { headed } else { EdgeColumns::new(&first[..0], records.width) };
        let target = columns.target;
        let is_score = |at: usize| {
            records.row(at).iter().skip(target).any(|cell| parse_any(cell).is_some_and(|value| value.fract() != 0.0))
        };
        let some = 1..records.lines.len().min(50);
        if first.len() > 5
            && some.clone().all(|at| records.row(at).iter().skip(1).all(|cell| parse_any(cell).is_some()))
            && some.into_iter().any(is_score)
            && !is_number(&first, 1)
            && first[target] != "target"
        {
            bad_input!("this looks like a matrix. Give a list of edges, with regulator and target in each row");
        }
        Ok(Self { columns, first_row: usize::from(has_header) })
    }

    pub fn names(&self, records: &Records, at: usize, row: &[Cow<str>]) -> Result<(String, String)> {
        Ok((
            unguard(records.cell(at, row, self.columns.source, "regulator")?),
            unguard(records.cell(at, row, self.columns.target, "target")?),
        ))
    }
}

fn recurs(records: &Records, first: &[Cow<str>], columns: [usize; 2]) -> bool {
    let is_numbered = |cell: &str| {
        cell.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("gene"))
            && cell[4..].trim_start_matches('_').parse::<u32>().is_ok()
    };
    let later = || (1..records.lines.len().min(5000)).flat_map(|at| records.row(at));
    first.len() == 2
        && columns.iter().all(|&column| is_numbered(&first[column]))
        && later().any(|cell| cell == first[0] || cell == first[1])
}

/// Reads edges in the file's order. Without a `directed` column they are directed; without scores, row order ranks
/// them. A column of p-values gives the scores -log10 p.
pub fn read_network(path: &Path) -> Result<Network> {
    with_text(path, |text| {
        let ending = path.extension().unwrap_or_default();
        if ["graphml", "sif", "dot", "html", "json"].iter().any(|other| ending == *other) {
            bad_input!("this format is not read. Give the edge table, as TSV, CSV or xlsx");
        }
        let records = Records::new(text, 2)?;
        let ends = Ends::find(&records)?;
        let EdgeColumns { score, is_chance, sign, directed, kept, .. } = ends.columns;
        let rows = ends.first_row..records.lines.len();
        let some: Vec<_> = rows.clone().take(500).filter_map(|at| records.row(at).into_iter().nth(score?)).collect();
        let decimal = numbers::detect(some.iter().map(|cell| &**cell), records.delimiter);

        let (mut network, mut numbers_of, mut flags) = (Network::default(), HashMap::new(), Vec::new());
        for at in rows {
            let row = records.row(at);
            let number = |column: Option<usize>, what: &str, default: f64| -> Result<f64> {
                let Some(column) = column else { return Ok(default) };
                let cell = records.cell(at, &row, column, what)?;
                let truth =
                    ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|truth| truth as f64);
                match numbers::parse(cell, decimal).filter(|value| value.is_finite()).or(truth) {
                    Some(value) => Ok(value),
                    None => bad_input!(
                        "line {}: the {what} `{}` is not a finite number",
                        records.lines[at].number,
                        examples([cell])
                    ),
                }
            };
            let [source, target] = <[String; 2]>::from(ends.names(&records, at, &row)?).map(|name| {
                *numbers_of.entry(name).or_insert_with_key(|name: &String| {
                    network.genes.push(name.clone());
                    network.genes.len() - 1
                })
            });
            let value = number(score, "score", (records.lines.len() - at) as f64)?;
            let edge = Edge::between(source, target, if is_chance { -value.max(1e-300).log10() } else { value })
                .signed(number(sign, "sign", 0.0)?);
            network.edges.push(Edge { directed: number(directed, "direction", 1.0)? != 0.0, ..edge });
            flags.push(number(kept, "`kept` flag", 1.0)? != 0.0);
        }
        Ok(if kept.is_some() { network.keeping(|at, _| flags[at]) } else { network })
    })
}
