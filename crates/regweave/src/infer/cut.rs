//! From a ranking to the edges that were asked for: the cut, unscored pairs and the spanning tree.

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::pearson::Pearson;
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::pairs::Pairs;
use crate::methods::{DEFAULT_LENGTH, Edges, Request};
use crate::{Context, Result};

/// How many edges are to be written, with the words for that in the summary.
fn length(network: &Network, request: &Request) -> (usize, String) {
    match request.edges {
        Edges::Best(count) => (count, format!("the best {count}")),
        Edges::All => (usize::MAX, "every candidate pair".into()),
        Edges::Own if request.min_score.is_some() => (usize::MAX, "the ranking".into()),
        Edges::Own if network.kept().is_some() => (network.kept_edges().count(), "the method's own edges".into()),
        Edges::Own => (DEFAULT_LENGTH, format!("at most the best {DEFAULT_LENGTH}")),
    }
}

/// Leaves the edges that `request` asks for.
pub(super) fn cut(
    network: &mut Network,
    data: &Expression,
    request: &Request,
    pearson: &mut Pearson,
    context: &Context,
) -> Result<()> {
    let is_ranking = network.kept().is_none();
    let (length, mut description) = length(network, request);

    // Unscored pairs get a score of 0. A directed method can list each pair twice.
    let takes_unscored = request.edges != Edges::Own && request.min_score.is_none_or(|least| least <= 0.0);
    if takes_unscored && network.edges.len() < length.min(2 * data.n_pairs()) {
        fill(network, data, length, pearson, context)?;
    }

    if request.connect && request.edges != Edges::All {
        connect(network, data, length, pearson, context)?;
        description = format!("a spanning tree, filled up to {description}");
    } else if let Some(least) = request.min_score {
        let high_enough = network.edges.partition_point(|edge| edge.score >= least);
        network.truncate(length.min(high_enough));
        description = format!("{description}, down to a score of {least}");
    } else if request.edges == Edges::Own && !is_ranking {
        network.drop_unkept();
    } else {
        network.truncate(length);
    }
    network.has_chosen_cut = request.chooses_cut();
    let caveat = if is_ranking { "; this method only ranks, and tests no edge" } else { "" };
    network.notes.push(Note::new(format!("cut: {description}{caveat}")));
    Ok(())
}

/// Appends edges that the method gave no score, with a score of 0.
fn append_unscored(network: &mut Network, data: &Expression, edges: impl Iterator<Item = Edge>) {
    for edge in edges {
        let directed = edge.directed || edge.target as usize >= data.n_regulators();
        network.edges.push(Edge { score: 0.0, directed, ..edge });
    }
    network.fit_columns();
}

/// Lengthens the list with the pairs that the method gave no score, the most correlated first.
fn fill(
    network: &mut Network,
    data: &Expression,
    length: usize,
    pearson: &mut Pearson,
    context: &Context,
) -> Result<()> {
    let mut listed: Vec<(u32, u32)> = network.edges.iter().map(Edge::pair).collect();
    listed.par_sort_unstable();
    listed.dedup();
    if listed.len() < data.n_pairs() {
        let missing = length - network.edges.len();
        let strongest = Pairs::new(pearson.correlations()?, data.n_regulators()).strongest(length, &context.whole())?;
        let unlisted = strongest.into_iter().filter(|edge| listed.binary_search(&edge.pair()).is_err());
        append_unscored(network, data, unlisted.take(missing));
    }
    Ok(())
}

/// Keeps a maximum spanning tree, and the best other edges up to `length` in all.
fn connect(
    network: &mut Network,
    data: &Expression,
    length: usize,
    pearson: &mut Pearson,
    context: &Context,
) -> Result<()> {
    // Kruskal's algorithm: the edges are sorted, and one joins the tree if it joins two components.
    let mut components = UnionFind::new(data.n_genes());
    let mut tree = Vec::new();
    let mut others = Vec::new();
    for (row, edge) in network.edges.iter().enumerate() {
        let (source, target) = edge.ends();
        if components.union(source, target) {
            tree.push(row);
        } else {
            others.push(row);
        }
    }
    if tree.len() + 1 < data.n_genes() {
        let bridges = Pairs::new(pearson.correlations()?, data.n_regulators()).bridges(components, &[], context)?;
        network.notes.push(Note::new(format!(
            "{} edges of the tree have no score from the method, and were chosen by correlation",
            bridges.len()
        )));
        tree.extend(network.edges.len()..network.edges.len() + bridges.len());
        append_unscored(network, data, bridges.into_iter());
    }

    others.truncate(length.saturating_sub(tree.len()));
    let mut chosen = [tree, others].concat();
    chosen.sort_unstable();
    network.select(&chosen);
    if let Some(kept) = network.kept() {
        let added: Vec<bool> = kept.iter().map(|kept| !kept).collect();
        *network = std::mem::take(network).with_flags("added", added).keeping(|_, _| true);
    }
    Ok(())
}
