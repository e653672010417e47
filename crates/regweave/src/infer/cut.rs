//! From a ranking to the edges that were asked for: the cut, unscored pairs and the spanning tree.

use std::collections::HashSet;

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::{DEFAULT_LENGTH, Edges, Request};
use crate::data::{Edge, Expression, Network};
use crate::measure::Correlations;
use crate::measure::pairs::Pairs;
use crate::methods::Method;
use crate::{Context, Result};

type Pearson<'a> = &'a dyn Fn() -> Result<&'a Correlations>;

pub(super) fn cut<'a>(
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
    if let Some(added) = network.kept().map(|kept| kept.iter().map(|kept| !kept).collect::<Vec<_>>()) {
        *network = std::mem::take(network).with_flags("added", added).keeping(|_, _| true);
    }
    Ok(())
}
