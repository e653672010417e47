//! A reference network, by the names of its genes and by the numbers that a network gives them.

use std::collections::{HashMap, HashSet};

use crate::data::Network;

/// A reference network.
#[derive(Debug, Clone, Default)]
pub struct Truth {
    /// Its edges, from regulator to target.
    pub edges: Vec<(String, String)>,
    /// The pairs that it marks as absent, as DREAM's files do.
    pub absent: Vec<(String, String)>,
}

/// Two genes by number: the regulator, then the target.
pub(super) type Pair = (usize, usize);

/// A reference in the gene numbers of a network. The genes that the network lacks get the next numbers.
pub(super) struct NumberedTruth {
    /// The number of genes in the network and the reference together.
    pub n_genes: usize,
    pub edges: HashSet<Pair>,
    pub absent: Vec<Pair>,
}

impl NumberedTruth {
    pub fn new<'a>(network: &'a Network, truth: &'a Truth) -> Self {
        let mut numbers: HashMap<&str, usize> = network.genes.iter().map(String::as_str).zip(0..).collect();
        let mut number = |name: &'a str| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        let edges = truth.edges.iter().map(|(source, target)| (number(source), number(target))).collect();
        let absent = truth.absent.iter().map(|(source, target)| (number(source), number(target))).collect();
        Self { n_genes: numbers.len(), edges, absent }
    }

    pub fn has_edge(&self, source: usize, target: usize) -> bool {
        self.edges.contains(&(source, target))
    }
}
