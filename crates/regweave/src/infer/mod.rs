//! Runs a method, and gives its edges their direction, cut, signs and support.

mod cut;
mod housekeeping;
mod request;

use rayon::prelude::*;
pub use request::{Edges, Priors, Request};
use serde_json::json;

use crate::data::{Expression, Network};
use crate::measure::{Correlation, Correlations, PairMeasure};
use crate::methods::{Job, Method};
use crate::{Context, Result, bad_input, bad_usage, examples, prepare, resample};

/// How many edges a method that only ranks lists by default.
pub const DEFAULT_LENGTH: usize = 100_000;
/// A spanning tree is taken from at least this many of the best pairs.
const SPANNING_LENGTH: usize = 500_000;
/// With fewer samples no correlation can be told from chance.
const FEWEST_SAMPLES: usize = 4;

/// Runs a method, and cuts its edges as requested.
///
/// ```
/// use regweave::{Context, Edges, Request, methods::Clr};
/// let data = regweave::simulate::example();
/// let network = regweave::infer(&Clr::default(), &data, &Request::of(Edges::Best(10)), &Context::default())?;
/// assert_eq!(network.edges.len(), 10);
/// for edge in &network.edges {
///     let (source, target) = edge.ends();
///     println!("{} {} {}", network.genes[source], network.genes[target], edge.score);
/// }
/// # Ok::<(), regweave::Error>(())
/// ```
pub fn infer(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<Network> {
    check(method, data, request, context)?;
    let (clipped, spiky) = prepare::clip_spikes(data);
    let data = if method.is_as_published() { data } else { &clipped };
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
    cut::cut(&mut network, method, data, request, &pearson, context)?;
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
    network.notes.splice(..0, spikes_note(&spiky, method, data));
    network.notes.extend(housekeeping::note(&network));
    describe(&mut network, data);
    Ok(network)
}

fn check(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<()> {
    method.check_ranges()?;
    method.check()?;
    method.check_priors(&request.priors)?;
    crate::options::check(request)?;
    let (n_genes, n_samples) = (data.n_genes(), data.free_samples());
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

fn spikes_note(spiky: &[usize], method: &dyn Method, data: &Expression) -> Option<String> {
    let outcome = match method.is_as_published() {
        true => {
            "The published algorithm takes those values as they are; with --edges M in place of --epsilon they are clipped"
        }
        false => "Those values are clipped, so that no edge rests on them; --without clipping keeps them",
    };
    let names = examples(spiky.iter().map(|&gene| &data.genes()[gene]));
    let count = spiky.len();
    (count > 0)
        .then(|| format!("{count} genes have much of their variance in three samples or fewer: {names}. {outcome}"))
}

/// Refuses a job that cannot be split into shards.
pub fn check_split(method: &dyn Method, request: &Request) -> Result<()> {
    if request.bootstrap.is_none() && !method.can_split() {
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
    network.genes = data.genes().to_vec();
    for edge in network.edges.iter_mut().filter(|edge| !edge.directed) {
        (edge.source, edge.target) = edge.pair();
        edge.directed = edge.target as usize >= data.n_regulators();
    }
    network.sort();
    network
}

/// Adds the density and the range of degrees.
fn describe(network: &mut Network, data: &Expression) {
    let degrees = crate::structure::degrees(network.genes.len(), network.kept_edges());
    let (least, most) = (degrees.iter().min().copied().unwrap_or(0), degrees.iter().max().copied().unwrap_or(0));
    let density = degrees.iter().sum::<usize>() as f64 / 2.0 / data.n_pairs() as f64;
    let (edges, connected) = (network.kept_edges().count(), degrees.iter().filter(|&&degree| degree > 0).count());
    if edges == 0 && !network.notes.iter().any(|note| note.starts_with("no ")) {
        network.notes.push("no edge passes this method's own test. --edges M lists the best M all the same".into());
    }
    network
        .notes
        .push(format!("network: {edges} edges on {connected} genes, density {density:.2e}, degrees {least} to {most}"));
    if edges < network.edges.len() {
        network.notes.push(format!("the other {} rows are marked `kept` 0", network.edges.len() - edges));
    }
    network
        .record("network", json!({ "edges": edges, "genes": connected, "density": density, "degrees": [least, most] }));
}
