//! From a method's scores to the network that was asked for: direction, cut, spanning tree and signs.

use std::collections::HashSet;

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::data::{ColumnValues, Edge, Expression, Network};
use crate::measure::pairs::Pairs;
use crate::measure::{Correlation, Correlations, PairMeasure};
use crate::methods::{Job, Method};
use crate::options::{between, count};
use crate::resample::{self, Resampling};
use crate::{Context, Result, bad_input, bad_usage};

/// How many edges a method that only ranks lists by default.
pub const DEFAULT_LENGTH: usize = 100_000;
/// A spanning tree is taken from at least this many of the best pairs.
const SPANNING_LENGTH: usize = 500_000;
/// With fewer samples no correlation can be told from chance.
const FEWEST_SAMPLES: usize = 4;

/// Which edges to list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Edges {
    /// The method's own network, or the best 100,000 if it only ranks.
    #[default]
    Own,
    /// The best so many.
    Best(usize),
    /// Every candidate pair.
    All,
}

impl std::str::FromStr for Edges {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("own", _) => Ok(Self::Own),
            ("all", _) => Ok(Self::All),
            (_, Ok(count @ 1..)) => Ok(Self::Best(count)),
            _ => Err("must be a whole number of at least 1, or `all`"),
        }
    }
}

impl TryFrom<String> for Edges {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Edges> for String {
    fn from(edges: Edges) -> Self {
        match edges {
            Edges::Own => "own".into(),
            Edges::Best(count) => count.to_string(),
            Edges::All => "all".into(),
        }
    }
}

/// What is known of the edges beforehand, by gene number. For `bn` and `sem`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Priors {
    /// Directed edges that must be there.
    pub required: Vec<(usize, usize)>,
    /// Directed edges that must not.
    pub forbidden: Vec<(usize, usize)>,
    /// Genes that nothing regulates.
    pub exogenous: Vec<usize>,
    /// The structure to fit, instead of a search.
    pub structure: Option<Vec<(usize, usize)>>,
}

/// What is asked of any method.
#[derive(Debug, Clone, clap::Args, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
pub struct Request {
    /// How many edges to write: the best M, `all` pairs, or the method's `own` (the best 100,000 if it only ranks)
    #[arg(long, value_name = "M|all", default_value = "own")]
    pub edges: Edges,
    /// Write the edges that score at least this, instead of the method's own
    #[arg(long, value_name = "X", value_parser = between(f64::MIN, f64::MAX), allow_negative_numbers = true)]
    pub min_score: Option<f64>,
    /// Take a maximum spanning tree first, so that every gene is connected
    #[arg(long)]
    pub connect: bool,
    /// Repeat the method on B resamples, and add the share that holds each edge as `support`
    #[arg(long, value_name = "B", value_parser = count(1, 100_000))]
    pub bootstrap: Option<usize>,
    /// How resamples are drawn
    #[arg(long, value_enum, default_value = "subsample")]
    pub resampling: Resampling,
    /// What is known of the edges.
    #[arg(skip)]
    #[serde(skip)]
    pub priors: Priors,
}

crate::options::declared_defaults!(Request);

impl Request {
    /// A request for `edges` and nothing else.
    pub fn of(edges: Edges) -> Self {
        Self { edges, ..Self::default() }
    }
}

/// Runs a method, and cuts its edges as requested.
///
/// ```
/// use regweave::{Context, Edges, Request, methods::Clr};
/// let data = regweave::simulate::example();
/// let network = regweave::infer(&Clr::default(), &data, &Request::of(Edges::Best(10)), &Context::default())?;
/// assert_eq!(network.edges.len(), 10);
/// # Ok::<(), regweave::Error>(())
/// ```
pub fn infer(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<Network> {
    check(method, data, request, context)?;
    let votes = request.bootstrap.map(|count| resample::vote(method, data, request, count, context)).transpose()?;
    let mut network = match votes.as_ref().and_then(|votes| method.consolidate(votes, data)) {
        Some(network) => tidy(network, data),
        None => list(method, data, request, context)?,
    };
    let measure = std::cell::OnceCell::new();
    let pearson = || {
        measure
            .get_or_init(|| Correlations::new(data, Correlation::Pearson, &context.whole()))
            .as_ref()
            .map_err(Clone::clone)
    };
    cut(&mut network, method, data, request, &pearson, context)?;
    if network.edges.iter().any(|edge| edge.sign == 0) {
        let pearson = pearson()?;
        network.edges.par_iter_mut().with_min_len(4096).filter(|edge| edge.sign == 0).for_each(|edge| {
            let r = pearson.pair(edge.ends().0, edge.ends().1);
            *edge = edge.signed(if r.abs() > 1e-12 { r } else { 0.0 });
        });
    }
    if let Some(votes) = votes {
        let support: Vec<f64> = network.edges.iter().map(|edge| votes.support(edge)).collect();
        network = network.with_numbers("support", support);
    }
    describe(&mut network, data);
    Ok(network)
}

fn check(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<()> {
    method.check_ranges()?;
    method.check()?;
    method.check_priors(&request.priors)?;
    crate::options::check(request)?;
    let (n_genes, n_samples) = (data.n_genes(), data.effective_samples());
    if n_samples < FEWEST_SAMPLES {
        let after = if n_samples < data.n_samples() { " left after the covariates" } else { "" };
        bad_input!(
            "too few samples: {n_samples}{after}, and a network needs at least {FEWEST_SAMPLES}. If samples are rows of the table, pass --genes-in columns"
        );
    }
    if n_genes < 2 {
        bad_input!("too few genes: {n_genes} can be used, and a network needs at least 2");
    }
    let Priors { required, forbidden, exogenous, structure } = &request.priors;
    let mut named = required
        .iter()
        .chain(forbidden)
        .chain(structure.iter().flatten())
        .flat_map(|&(a, b)| [a, b])
        .chain(exogenous.iter().copied());
    if named.any(|gene| gene >= n_genes) {
        bad_input!("the prior knowledge names a gene past the {n_genes} that there are");
    }
    if request.connect && request.min_score.is_some() {
        bad_usage!("--connect needs edges of any score, so it cannot go with --min-score");
    }
    if request.connect && matches!(request.edges, Edges::Best(count) if count < n_genes - 1) {
        bad_usage!("--connect needs {} edges to join {n_genes} genes. Ask for at least that many", n_genes - 1);
    }
    context.splitter.map_or(Ok(()), |_| check_split(method, request))
}

/// Refuses a job that cannot be split into shards.
pub fn check_split(method: &dyn Method, request: &Request) -> Result<()> {
    if request.bootstrap.is_none() && method.split_by().is_none() {
        bad_usage!(
            "this method cannot be split into shards, because its steps depend on each other. With --bootstrap its resamples can"
        );
    }
    Ok(())
}

/// The method's edges, best first: at least those that the cut can keep.
pub(crate) fn list(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<Network> {
    let mut listed = match request.edges {
        Edges::Own => (method.only_ranks() || request.min_score.is_some()).then_some(DEFAULT_LENGTH),
        Edges::Best(count) => Some(count),
        Edges::All => Some(usize::MAX),
    };
    if request.connect {
        listed = listed.max(Some(SPANNING_LENGTH));
    }
    loop {
        let job =
            Job { data, context, edges: request.edges, listed, connect: request.connect, priors: &request.priors };
        let network = tidy(method.run(&job)?, data);
        let last = listed.and_then(|length| network.edges.get(length - 1));
        match (request.edges, request.min_score, last) {
            (Edges::Own, Some(least), Some(last)) if last.score >= least => listed = listed.map(|length| 8 * length),
            _ => return Ok(network),
        }
    }
}

/// Names the genes, puts the best edge first, and points each edge between a regulator and another gene away from
/// the regulator.
fn tidy(mut network: Network, data: &Expression) -> Network {
    (network.genes, network.regulators) = (data.genes().to_vec(), data.layout().regulators);
    for edge in network.edges.iter_mut().filter(|edge| !edge.directed) {
        (edge.source, edge.target) = edge.pair();
        edge.directed = edge.target as usize >= data.n_regulators();
    }
    network.sort();
    network
}

type Pearson<'a> = &'a dyn Fn() -> Result<&'a Correlations>;

fn cut<'a>(
    network: &mut Network,
    method: &dyn Method,
    data: &Expression,
    request: &Request,
    pearson: Pearson<'a>,
    context: &Context,
) -> Result<()> {
    let own = network.kept().map(|_| network.kept_edges().count());
    let length = match (request.edges, &own) {
        (Edges::Best(count), _) => count,
        (Edges::All, _) => usize::MAX,
        _ if request.min_score.is_some() => usize::MAX,
        (Edges::Own, Some(own)) => *own,
        (Edges::Own, None) => DEFAULT_LENGTH,
    };
    if request.edges != Edges::Own
        && request.min_score.is_none_or(|least| least <= 0.0)
        && network.edges.len() < length.min(2 * data.n_pairs())
    {
        fill(network, data, length, pearson, context)?;
    }
    let mut what = match (request.edges, &own) {
        (Edges::All, _) => "every candidate pair".to_owned(),
        (Edges::Best(count), _) => format!("the best {count}"),
        _ if request.min_score.is_some() => "the ranking".into(),
        (Edges::Own, Some(_)) => "the method's own edges".into(),
        (Edges::Own, None) => format!("at most the best {DEFAULT_LENGTH}"),
    };
    match (own, request.min_score) {
        _ if request.connect && request.edges != Edges::All => {
            connect(network, data, length, pearson, context)?;
            what = format!("a spanning tree, filled up to {what}");
        }
        (Some(_), None) if request.edges == Edges::Own => network.drop_unkept(),
        (_, least) => {
            network.edges.truncate(
                length.min(network.edges.partition_point(|edge| least.is_none_or(|least| edge.score >= least))),
            );
            network.fit_columns();
            what.extend(least.map(|least| format!(", down to a score of {least}")));
        }
    }
    let caveat = if method.only_ranks() { "; this method only ranks, and tests no edge" } else { "" };
    network.notes.push(format!("cut: {what}{caveat}"));
    Ok(())
}

/// Appends edges that the method gave no score, with a score of 0.
fn append_unscored(network: &mut Network, data: &Expression, edges: impl Iterator<Item = Edge>) {
    network.edges.extend(edges.map(|edge| Edge {
        score: 0.0,
        directed: edge.directed || edge.target as usize >= data.n_regulators(),
        ..edge
    }));
    network.fit_columns();
}

/// Lengthens the list with the pairs that the method gave no score, the most correlated first.
fn fill<'a>(
    network: &mut Network,
    data: &Expression,
    length: usize,
    pearson: Pearson<'a>,
    context: &Context,
) -> Result<()> {
    let mut listed: Vec<(u32, u32)> = network.edges.iter().map(Edge::pair).collect();
    listed.par_sort_unstable();
    listed.dedup();
    if listed.len() < data.n_pairs() {
        let missing = length - network.edges.len();
        let strongest = Pairs::new(pearson()?, data.n_regulators()).strongest(length, &context.whole())?;
        append_unscored(
            network,
            data,
            strongest.into_iter().filter(|edge| listed.binary_search(&edge.pair()).is_err()).take(missing),
        );
    }
    Ok(())
}

/// Keeps a maximum spanning tree, and the best other edges up to `length` in all.
fn connect<'a>(
    network: &mut Network,
    data: &Expression,
    length: usize,
    pearson: Pearson<'a>,
    context: &Context,
) -> Result<()> {
    let mut components = UnionFind::new(data.n_genes());
    let mut tree: HashSet<usize> = (0..network.edges.len())
        .filter(|&at| components.union(network.edges[at].ends().0, network.edges[at].ends().1))
        .collect();
    if tree.len() + 1 < data.n_genes() {
        let bridges = Pairs::new(pearson()?, data.n_regulators()).bridges(components, &[], context)?;
        network.notes.push(format!(
            "{} edges of the tree have no score from the method, and were chosen by correlation",
            bridges.len()
        ));
        tree.extend(network.edges.len()..network.edges.len() + bridges.len());
        append_unscored(network, data, bridges.into_iter());
    }
    let others = (0..network.edges.len()).filter(|at| !tree.contains(at)).take(length.saturating_sub(tree.len()));
    let mut chosen: Vec<usize> = others.chain(tree.iter().copied()).collect();
    chosen.sort_unstable();
    network.select(&chosen);
    for column in network.columns.iter_mut().filter(|column| column.name == "kept") {
        column.values = ColumnValues::Flags(vec![true; chosen.len()]);
    }
    Ok(())
}

/// Adds the density and the range of degrees.
fn describe(network: &mut Network, data: &Expression) {
    let degrees = crate::structure::degrees(network.genes.len(), network.kept_edges());
    let (least, most) = (degrees.iter().min().copied().unwrap_or(0), degrees.iter().max().copied().unwrap_or(0));
    let density = degrees.iter().sum::<usize>() as f64 / 2.0 / data.n_pairs() as f64;
    let (edges, connected) = (network.kept_edges().count(), degrees.iter().filter(|&&degree| degree > 0).count());
    network
        .notes
        .push(format!("network: {edges} edges on {connected} genes, density {density:.2e}, degrees {least} to {most}"));
    if edges < network.edges.len() {
        network.notes.push(format!("the other {} rows are marked `kept` 0", network.edges.len() - edges));
    }
    network
        .record("network", json!({ "edges": edges, "genes": connected, "density": density, "degrees": [least, most] }));
}
