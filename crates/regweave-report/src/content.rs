//! What the page's scripts are told of one network, as JSON.

use std::collections::HashSet;

use regweave::Result;
use regweave::data::{ColumnValues, EDGES_PER_GENE, Edge, Network};
use regweave::evaluate::{Point, Scores, Scoring, Truth, classify, evaluate};
use regweave::structure::{self, GeneTable};
use serde_json::{Value, json};

/// How many edges the page's tables hold, over all its networks. It is the default length of a ranking.
const MOST_LISTED: usize = 100_000;
/// A method's own columns are left out from the first one on, until the tables have no more numbers than this. That
/// leaves a full table its score and three columns, and keeps the page small enough to mail.
const MOST_NUMBERS: usize = 420_000;
/// How many edges of a network are drawn. More would be a hairball.
const MOST_DRAWN: usize = 1500;

// Significant digits, which decide the size of the page. A curve or a place must not look jagged when it is zoomed.
const COLUMN_DIGITS: usize = 3;
const SCORE_DIGITS: usize = 4;
const DRAWING_DIGITS: usize = 5;

/// A network on the page.
pub struct Shown<'a> {
    /// Its name there.
    pub label: &'a str,
    /// Its edges, best first.
    pub network: &'a Network,
    /// Its run record, or null.
    pub record: Value,
}

/// `value` to `digits` significant digits, and without `.0` if it is whole.
fn rounded(value: f64, digits: usize) -> Value {
    // A larger number is shorter with its exponent.
    const LARGEST_WHOLE: f64 = 1e9;
    let value: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if value.fract() == 0.0 && value.abs() < LARGEST_WHOLE { json!(value as i64) } else { json!(value) }
}

/// One digit for each edge, which takes half the room of a list.
fn digits(values: impl Iterator<Item = u8>) -> String {
    values.map(|value| char::from(b'0' + value)).collect()
}

/// An edge's sign plus 1, and 3 more if it is directed.
fn kind(edge: &Edge) -> u8 {
    (edge.sign + 1) as u8 + 3 * u8::from(edge.directed)
}

fn accuracy(scores: &Scores) -> Value {
    let curve = |figure: fn(&Point) -> f64| -> Vec<Value> {
        scores.curve.iter().map(|point| rounded(figure(point), DRAWING_DIGITS)).collect()
    };
    json!({
        "scores": scores,
        "edges": scores.curve.iter().map(|point| point.cut.tp + point.cut.fp).collect::<Vec<_>>(),
        "tpr": curve(|point| point.cut.tpr),
        "fpr": curve(|point| point.cut.fpr),
        "ppv": curve(|point| point.cut.ppv),
        "f1": curve(|point| point.cut.f1),
        "auroc": curve(|point| point.auroc),
    })
}

impl Shown<'_> {
    /// The last `most` of the method's own columns, for the first `n_listed` edges.
    fn columns(&self, most: usize, n_listed: usize) -> Vec<Value> {
        let all = &self.network.columns;
        let mut columns = Vec::new();
        for column in &all[all.len().saturating_sub(most)..] {
            let values: Value = match &column.values {
                ColumnValues::Numbers(values) => {
                    values[..n_listed].iter().map(|&value| rounded(value, COLUMN_DIGITS)).collect()
                }
                ColumnValues::Flags(flags) => flags[..n_listed].iter().map(|&flag| u8::from(flag)).collect(),
                ColumnValues::Genes(genes) => json!(genes[..n_listed]),
            };
            let are_genes = matches!(column.values, ColumnValues::Genes(_));
            columns.push(json!({ "name": column.name, "genes": are_genes, "values": values }));
        }
        columns
    }

    /// The number, x and y of each gene that the `drawn` edges touch.
    fn places(&self, drawn: &[Edge], seed: u64) -> Vec<Value> {
        let layout = structure::layout(self.network.genes.len(), &structure::pairs(drawn.iter()), seed);
        let mut places = Vec::new();
        for (gene, place) in layout.into_iter().enumerate() {
            if let Some([x, y]) = place {
                places.push(json!([gene, rounded(x, DRAWING_DIGITS), rounded(y, DRAWING_DIGITS)]));
            }
        }
        places
    }

    /// The numbers of the genes that the record lists as regulators.
    fn regulators(&self) -> Vec<usize> {
        let listed = self.record["regulators"].as_array().into_iter().flatten();
        let names: HashSet<&str> = listed.filter_map(Value::as_str).collect();
        let genes = &self.network.genes;
        (0..genes.len()).filter(|&gene| names.contains(genes[gene].as_str())).collect()
    }

    /// The page has the genes already.
    fn record_without_genes(&self) -> Value {
        let mut record = self.record.clone();
        if let Some(fields) = record.as_object_mut() {
            fields.shift_remove("genes");
        }
        record
    }

    /// The content for a page that shows `n_networks` in all.
    pub(crate) fn content(&self, truth: Option<(&Truth, &Scoring)>, n_networks: usize, seed: u64) -> Result<Value> {
        let network = self.network;
        let n_listed = network.edges.len().min(MOST_LISTED / n_networks);
        let listed = &network.edges[..n_listed];
        let size = network.network_edges().count();
        // The slider can go past the end of a small network.
        let n_drawn = size.max(EDGES_PER_GENE * network.genes.len()).min(MOST_DRAWN).min(n_listed);
        let numbers_per_edge = MOST_NUMBERS / n_networks / n_listed.max(1);
        let gene_table = GeneTable::of(network);

        let mut content = json!({
            "label": self.label,
            "record": self.record_without_genes(),
            "total": network.edges.len(),
            "own": size,
            "ranking": network.kept().is_none(),
            "drawn": n_drawn,
            "genes": network.genes,
            "regulators": self.regulators(),
            "degree": gene_table.degrees,
            "module": gene_table.modules,
            "places": self.places(&listed[..n_drawn], seed),
            "source": listed.iter().map(|edge| edge.source).collect::<Vec<_>>(),
            "target": listed.iter().map(|edge| edge.target).collect::<Vec<_>>(),
            "score": listed.iter().map(|edge| rounded(edge.score, SCORE_DIGITS)).collect::<Vec<_>>(),
            "kind": digits(listed.iter().map(kind)),
            "counts": digits(network.membership().take(n_listed).map(u8::from)),
            // The score takes one of the numbers.
            "columns": self.columns(numbers_per_edge.saturating_sub(1), n_listed),
        });
        if let Some((truth, scoring)) = truth {
            let evaluation = evaluate(network, truth, scoring)?;
            content["accuracy"] =
                json!({ "directed": accuracy(&evaluation.directed), "undirected": accuracy(&evaluation.undirected) });
            content["classes"] = digits(classify(network, truth)[..n_listed].iter().map(|&class| class as u8)).into();
        }
        Ok(content)
    }
}
