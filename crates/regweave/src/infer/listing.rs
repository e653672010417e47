//! Asks a method for as many of its edges as the cut can need.

use std::collections::HashSet;

use crate::data::{Expression, Network};
use crate::methods::{DEFAULT_LENGTH, Edges, Method, Request, Task};
use crate::{Context, Result, bad_input};

/// A spanning tree is taken from at least this many of the best pairs: all pairs of up to 1,000 genes.
const SPANNING_LENGTH: usize = 500_000;
/// A list that ends above `--min-score` is made again, this many times as long. Each try runs the whole method, so
/// there should be few.
const GROWTH: usize = 8;

/// How many edges the method should list at first; `None` if its own network is enough.
fn first_length(method: &dyn Method, request: &Request) -> Option<usize> {
    let length = match request.edges {
        Edges::Own if method.only_ranks() || request.min_score.is_some() => Some(DEFAULT_LENGTH),
        Edges::Own => None,
        Edges::Best(count) => Some(count),
        Edges::All => Some(usize::MAX),
    };
    if request.connect { length.max(Some(SPANNING_LENGTH)) } else { length }
}

/// The method's edges, best first: at least those that the cut can keep.
pub(super) fn list(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<Network> {
    let mut task = Task {
        data,
        context,
        edges: request.edges,
        listed: first_length(method, request),
        connect: request.connect,
        priors: &request.priors,
    };
    loop {
        let network = tidy(method.run(&task)?, data)?;
        let (Edges::Own, Some(min_score), Some(length)) = (request.edges, request.min_score, task.listed) else {
            return Ok(network);
        };
        let may_go_on = network.edges.get(length - 1).is_some_and(|last| last.score >= min_score);
        if !may_go_on {
            return Ok(network);
        }
        task.listed = Some(GROWTH * length);
    }
}

/// Refuses a network that breaks the rules of [`Method::run`], as a method from outside the library might.
fn check(network: &Network, data: &Expression) -> Result<()> {
    for edge in &network.edges {
        let (source, target) = edge.ends();
        let regulator = if edge.directed { source } else { source.min(target) };
        let has_sound_ends = source != target && source.max(target) < data.n_genes() && regulator < data.n_regulators();
        if !has_sound_ends || !edge.score.is_finite() {
            bad_input!("the method gave {edge:?}, but an edge needs a finite score, a regulator and another gene");
        }
    }
    if let Some(column) = network.columns.iter().find(|column| column.values.len() != network.edges.len()) {
        bad_input!("the method's column `{}` does not have one value for each edge", column.name);
    }
    Ok(())
}

/// Refuses a network that lists one of its best edges twice. A method that repeats edges does so throughout, and a look
/// at all of them would cost as much as sorting them.
fn check_no_repeats(network: &Network) -> Result<()> {
    const LOOKED_AT: usize = 1000;
    let mut seen = HashSet::new();
    if let Some(edge) = network.edges.iter().take(LOOKED_AT).find(|edge| !seen.insert(edge.ends())) {
        let (source, target) = edge.ends();
        bad_input!("the method gave the edge from {} to {} twice", network.genes[source], network.genes[target]);
    }
    Ok(())
}

/// Names the genes, puts the best edge first, and points each edge between a regulator and another gene away from
/// the regulator.
pub(super) fn tidy(mut network: Network, data: &Expression) -> Result<Network> {
    check(&network, data)?;
    network.genes = data.genes().to_vec();
    for edge in network.edges.iter_mut().filter(|edge| !edge.directed) {
        (edge.source, edge.target) = edge.pair();
        edge.directed = edge.target as usize >= data.n_regulators();
    }
    network.sort();
    check_no_repeats(&network)?;
    Ok(network)
}
