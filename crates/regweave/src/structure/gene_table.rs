//! Each gene's place in a network.

use super::degrees::{degrees, pairs};
use super::louvain::modules;
use crate::data::Network;

/// Each gene's place in a network, by gene number.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GeneTable {
    /// The number of its neighbours.
    pub degrees: Vec<usize>,
    /// Its module, as [`modules`] numbers them.
    pub modules: Vec<usize>,
}

impl GeneTable {
    /// The table of the edges that [count as the network](Network::membership).
    pub fn of(network: &Network) -> Self {
        let n_genes = network.genes.len();
        Self {
            degrees: degrees(n_genes, network.network_edges()),
            modules: modules(n_genes, &pairs(network.network_edges())),
        }
    }
}
