//! One self-contained HTML page that shows networks, their diagnostics and their accuracy. It works offline.
#![warn(missing_docs)]

use regweave::data::{ColumnValues, Edge, Network};
use regweave::evaluate::{Scores, Scoring, Truth, classify, evaluate};
use regweave::{Result, structure};
use serde_json::{Value, json};

/// How many edges the page's tables hold, over all its networks.
const MOST_LISTED: usize = 100_000;
/// A method's own columns are left out from the first one on, until the tables have no more numbers than this.
const MOST_NUMBERS: usize = 420_000;
/// How many edges of a network are drawn.
const MOST_DRAWN: usize = 1500;

/// A network on the page.
pub struct Shown<'a> {
    /// Its name there.
    pub label: &'a str,
    /// Its edges, best first.
    pub network: &'a Network,
    /// Its run record, or null.
    pub record: Value,
}

/// `value` to `digits` significant digits, which keeps the page small.
fn rounded(value: f64, digits: usize) -> Value {
    let value: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if value.fract() == 0.0 && value.abs() < 1e9 { json!(value as i64) } else { json!(value) }
}

fn accuracy(scores: &Scores) -> Value {
    let curve = |value: &dyn Fn(&regweave::evaluate::Point) -> f64| {
        scores.curve.iter().map(|point| rounded(value(point), 5)).collect::<Vec<_>>()
    };
    json!({
        "scores": scores,
        "edges": scores.curve.iter().map(|point| point.cut.tp + point.cut.fp).collect::<Vec<_>>(),
        "tpr": curve(&|point| point.cut.tpr),
        "fpr": curve(&|point| point.cut.fpr),
        "ppv": curve(&|point| point.cut.ppv),
        "f1": curve(&|point| point.cut.f1),
        "auroc": curve(&|point| point.auroc),
    })
}

fn describe(shown: &Shown, truth: Option<(&Truth, &Scoring)>, share: usize, seed: u64) -> Result<Value> {
    let Shown { label, network, record } = shown;
    let listed = &network.edges[..network.edges.len().min(MOST_LISTED / share)];
    // A ranking has no edges of its own, so its degrees and modules are those of its best few per gene.
    // So are those of a list in which the method kept nothing.
    let is_ranking = network.kept().is_none_or(|kept| !kept.contains(&true));
    let own: Vec<&Edge> = if is_ranking {
        network.edges.iter().take(structure::EDGES_PER_GENE * network.genes.len()).collect()
    } else {
        network.kept_edges().collect()
    };
    let pairs = structure::pairs(own.iter().copied().take(20 * MOST_LISTED));
    let drawn = listed.len().min(MOST_DRAWN).min(own.len().max(structure::EDGES_PER_GENE * network.genes.len()));
    let places = structure::layout(network.genes.len(), &structure::pairs(listed[..drawn].iter()), seed);

    let regulators: std::collections::HashSet<&str> =
        record["regulators"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let columns = network
        .columns
        .iter()
        .rev()
        .take((MOST_NUMBERS / share / listed.len().max(1)).saturating_sub(1))
        .rev()
        .map(|column| {
            let rows = 0..listed.len();
            let values: Vec<Value> = match &column.values {
                ColumnValues::Numbers(values) => values[rows].iter().map(|&value| rounded(value, 3)).collect(),
                ColumnValues::Flags(values) => values[rows].iter().map(|&flag| json!(u8::from(flag))).collect(),
                ColumnValues::Genes(values) => values[rows].iter().map(|gene| json!(gene)).collect(),
            };
            json!({ "name": column.name, "genes": matches!(column.values, ColumnValues::Genes(_)), "values": values })
        });
    let mut described = json!({
        "label": label,
        "record": record.as_object().map(|fields| fields.iter().filter(|(name, _)| *name != "genes").map(|(name, value)| (name.clone(), value.clone())).collect::<serde_json::Map<_, _>>()),
        "total": network.edges.len(),
        "own": own.len(),
        "ranking": is_ranking,
        "drawn": drawn,
        "genes": network.genes,
        "regulators": (0..network.genes.len()).filter(|&gene| regulators.contains(&*network.genes[gene])).collect::<Vec<_>>(),
        "degree": structure::degrees(network.genes.len(), own.iter().copied()),
        "module": structure::modules(network.genes.len(), &pairs),
        "places": places.iter().enumerate().filter_map(|(gene, place)| place.map(|[x, y]| json!([gene, rounded(x, 5), rounded(y, 5)]))).collect::<Vec<_>>(),
        "source": listed.iter().map(|edge| edge.source).collect::<Vec<_>>(),
        "target": listed.iter().map(|edge| edge.target).collect::<Vec<_>>(),
        "score": listed.iter().map(|edge| rounded(edge.score, 4)).collect::<Vec<_>>(),
        // One digit per edge: its sign plus 1, and 3 more if it is directed.
        "kind": listed.iter().map(|edge| char::from(b'1'.saturating_add_signed(edge.sign) + 3 * u8::from(edge.directed))).collect::<String>(),
        "columns": columns.collect::<Vec<_>>(),
    });
    if let Some((truth, scoring)) = truth {
        let evaluation = evaluate(network, truth, scoring)?;
        described["accuracy"] =
            json!({ "directed": accuracy(&evaluation.directed), "undirected": accuracy(&evaluation.undirected) });
        described["classes"] = classify(network, truth)[..listed.len()]
            .iter()
            .map(|&class| char::from(b'0' + class as u8))
            .collect::<String>()
            .into();
    }
    Ok(described)
}

/// The page for one or more networks. With a reference it shows their accuracy; `seed` sets the layout.
pub fn render(networks: &[Shown], truth: Option<(&Truth, &Scoring)>, seed: u64) -> Result<String> {
    let described =
        networks.iter().map(|shown| describe(shown, truth, networks.len(), seed)).collect::<Result<Vec<Value>>>()?;
    // Without a `<`, no name can end the script element or open a comment in it.
    let data = Value::from(described).to_string().replace('<', "\\u003c");
    // The crate's second script typesets TeX, which the page does not need and gene names must not trigger.
    let scripts = plotly::Plot::offline_js_sources();
    let plotly = scripts.split_inclusive("</script>").next().unwrap_or_default();
    Ok(format!(
        concat!(
            include_str!("../assets/page.html"),
            "{plotly}\n<script>\n\"use strict\";\n{code}</script>\n</body>\n</html>\n"
        ),
        style = include_str!("../assets/style.css"),
        data = data,
        plotly = plotly,
        code = concat!(
            include_str!("../assets/widgets.js"),
            include_str!("../assets/network.js"),
            include_str!("../assets/figures.js"),
            include_str!("../assets/main.js")
        ),
    ))
}
