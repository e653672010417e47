//! How each edge of a network relates to a reference: whether it is there, or a path of two edges explains it.

use serde::Serialize;

use super::truth::{NumberedTruth, Truth};
use crate::data::Network;

/// How an edge relates to the reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// The reference joins the two genes.
    Known,
    /// They have a regulator in common there.
    SharedRegulator,
    /// One regulates the other through a third gene.
    Indirect,
    /// None of these.
    New,
}

/// The class of each edge of a network. The first class that fits counts, and the edge's own direction does not.
pub fn classify(network: &Network, truth: &Truth) -> Vec<Class> {
    let truth = NumberedTruth::new(network, truth);
    let mut regulators_of = vec![Vec::new(); truth.n_genes];
    for &(regulator, target) in &truth.edges {
        regulators_of[target].push(regulator);
    }
    let acts_indirectly = |from: usize, to: usize| regulators_of[to].iter().any(|&middle| truth.has_edge(from, middle));

    let class = |(a, b): (usize, usize)| {
        if truth.has_edge(a, b) || truth.has_edge(b, a) {
            Class::Known
        } else if regulators_of[a].iter().any(|&regulator| truth.has_edge(regulator, b)) {
            Class::SharedRegulator
        } else if acts_indirectly(a, b) || acts_indirectly(b, a) {
            Class::Indirect
        } else {
            Class::New
        }
    };
    network.edges.iter().map(|edge| class(edge.ends())).collect()
}
