//! Asks a method for as many of its edges as the cut can need.

use crate::data::{Expression, Network};
use crate::methods::{DEFAULT_LENGTH, Edges, Method, Request, Task};
use crate::{Context, Result};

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
        let network = tidy(method.run(&task)?, data);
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

/// Names the genes, puts the best edge first, and points each edge between a regulator and another gene away from
/// the regulator.
pub(super) fn tidy(mut network: Network, data: &Expression) -> Network {
    network.genes = data.genes().to_vec();
    for edge in network.edges.iter_mut().filter(|edge| !edge.directed) {
        (edge.source, edge.target) = edge.pair();
        edge.directed = edge.target as usize >= data.n_regulators();
    }
    network.sort();
    network
}
