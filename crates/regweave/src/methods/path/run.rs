//! A whole run, as SPCA and the single passes share it: level 0, the passes on the pairs that it admits, and then as
//! many weaker pairs as the user's list needs.

use std::ops::Range;

use petgraph::unionfind::UnionFind;

use super::engine::{Goal, Outcome};
use super::epsilon::LevelZero;
use super::graph::Graph;
use super::options::{Pass, SMALLER_GRAPH};
use super::orders::Orders;
use super::setup::{PairGraph, Setup};
use super::tally::Tally;
use crate::data::{Edge, Network, Note};
use crate::measure::Conditional;
use crate::methods::Task;
use crate::significance::DefaultThreshold;
use crate::{Edges, Result};

/// A run in shards divides the connected components among this many groups, and the groups among the shards. It is
/// enough for a large cluster, and an empty group costs nothing.
const GROUPS: usize = 1024;
/// A component's group is the number of one of its genes times this. Any odd multiplier reaches all groups; one near
/// 0.618 of them, the golden ratio, puts close numbers far apart.
const SCATTER: usize = 633;

/// What a run found.
pub(super) struct Findings {
    /// The pairs that level 0 admitted, strongest first, and then those that only fill the list.
    pub pairs: Vec<Edge>,
    /// One per pair.
    pub tallies: Vec<Tally>,
    /// Per order, how many edges survived.
    pub edge_counts: Vec<usize>,
    /// Notes and diagnostics, without edges.
    pub network: Network,
    pub rate_holder: RateHolder,
}

/// Holds the false discovery rate among the edges that a method keeps, if ε came from a test of significance.
pub(super) struct RateHolder {
    significance: Option<DefaultThreshold>,
    /// The mutual information of each pair that level 0 admitted.
    information: Vec<f64>,
}

impl RateHolder {
    /// `pair_in_row` tells which of [`Findings::pairs`] is in a row of `network`.
    pub fn hold(&self, network: Network, pair_in_row: impl Fn(usize) -> usize) -> Network {
        match &self.significance {
            Some(significance) => significance.hold(network, |row, _| self.information[pair_in_row(row)]),
            None => network,
        }
    }
}

/// Runs a pass under each of `orders`.
pub(super) fn run_passes(pass: &Pass, measure: Conditional, orders: Orders, task: &Task) -> Result<Findings> {
    let setup = Setup::new(pass, measure, orders, task)?;
    let LevelZero { epsilons, ranked, note, significance } = LevelZero::new(&setup)?;
    let n_admitted = setup.count_reaching(&ranked, epsilons[0]);
    let Outcome { mut tallies, counts } = condition(&setup, &ranked[..n_admitted], &epsilons)?;

    let mut network = Network::default();
    network.record("epsilon", &epsilons);
    network.record("pairs_after_order_0", n_admitted);
    network.notes.extend(note);
    if let Some(note) = explain_empty_result(pass, n_admitted, &counts) {
        network.notes.push(note);
    }

    let pairs = fill_list(&setup, ranked, n_admitted)?;
    let (admitted, others) = pairs.split_at(n_admitted);
    // The last value of a pair that fell at level 0 is its mutual information.
    tallies.extend(others.iter().map(|pair| Tally { largest: setup.information(pair), ..Tally::default() }));
    let information = admitted.iter().map(|pair| setup.information(pair)).collect();
    Ok(Findings { pairs, tallies, edge_counts: counts, network, rate_holder: RateHolder { significance, information } })
}

/// Runs the levels from 1 up on the `admitted` pairs. The tallies come in the order of those.
///
/// An edge's fate depends only on its connected component, so a run in shards is split by components.
fn condition(setup: &Setup, admitted: &[Edge], epsilons: &[f64]) -> Result<Outcome> {
    let context = setup.task.context;
    let whole = PairGraph::new(setup.task.data.n_genes(), admitted);
    let what = format!("conditioning the {} pairs that pass epsilon", admitted.len());
    context.check_tests(setup.early_tests(&whole.graph), setup.nanos_per_test(), &what, SMALLER_GRAPH)?;

    let run_on = |PairGraph { graph, rows }: &PairGraph| {
        let information: Vec<f64> = rows.iter().map(|&row| setup.information(&admitted[row])).collect();
        let goal = Goal::Tallies { information: &information };
        Ok((rows.clone(), setup.run_engine(graph, epsilons, setup.orders, goal, context)?))
    };
    let parts = context.split(GROUPS, |groups| {
        if groups.len() == GROUPS { run_on(&whole) } else { run_on(&components_in(groups, &whole, admitted)) }
    })?;

    let mut all = Outcome { tallies: vec![Tally::default(); admitted.len()], counts: vec![0; setup.orders.count()] };
    for (rows, part) in parts {
        for (row, tally) in rows.into_iter().zip(part.tallies) {
            all.tallies[row] = tally;
        }
        for (total, count) in all.counts.iter_mut().zip(part.counts) {
            *total += count;
        }
    }
    Ok(all)
}

/// The connected components that fall into these `groups`, of the `whole` graph of `pairs`.
fn components_in(groups: Range<usize>, whole: &PairGraph, pairs: &[Edge]) -> PairGraph {
    let n_genes = whole.graph.n_genes();
    let mut components = UnionFind::new(n_genes);
    for pair in pairs {
        components.union(pair.source, pair.target);
    }
    let group_of = |row: usize| components.find(pairs[row].source) as usize * SCATTER % GROUPS;
    let rows: Vec<usize> = whole.rows.iter().copied().filter(|&row| groups.contains(&group_of(row))).collect();
    let ends = rows.iter().map(|&row| pairs[row].pair()).collect();
    PairGraph { graph: Graph::new(n_genes, ends), rows }
}

/// Says why no order has an edge, if that is so. If no pair was significant, the test says so itself.
fn explain_empty_result(pass: &Pass, n_admitted: usize, edge_counts: &[usize]) -> Option<Note> {
    if n_admitted == 0 {
        let epsilon = pass.epsilon.first()?;
        Some(Note::no_edges(format!(
            "no pair's mutual information reaches `--epsilon {epsilon}`. Use a smaller one, or `--edges M`"
        )))
    } else if edge_counts.iter().all(|&count| count == 0) {
        Some(Note::new(format!(
            "conditioning removed all {n_admitted} pairs that passed order 0. Use a smaller `--epsilon`"
        )))
    } else {
        None
    }
}

/// The first `n_admitted` of the `ranked` pairs, followed by the others that the task's list or spanning tree may need.
///
/// A pair that fell at level 0 keeps its mutual information, and so can outrank edges that were removed later. A list
/// of M edges therefore needs the next M pairs, however many were admitted.
fn fill_list(setup: &Setup, mut ranked: Vec<Edge>, n_admitted: usize) -> Result<Vec<Edge>> {
    let task = setup.task;
    let n_more = task.listed.unwrap_or(0);
    let length = n_admitted.saturating_add(n_more).min(setup.pairs().count());
    // The search for `--edges M` lists more pairs than it admits, which saves another pass over all of them.
    let has_enough = n_more == 0 || (matches!(task.edges, Edges::Best(_)) && length <= ranked.len());
    if has_enough {
        ranked.truncate(length);
    } else {
        ranked.truncate(n_admitted);
        ranked = setup.pairs().followed_by_strongest(ranked, n_more, &setup.pairs_context)?;
    }
    if task.connect {
        let tree = setup.pairs().bridges(UnionFind::new(task.data.n_genes()), &ranked, &setup.pairs_context)?;
        ranked.extend(tree);
    }
    Ok(ranked)
}
