//! Fits a whole structure, one strongly connected component at a time.
//!
//! The search fits many structures that differ in an edge or two, and so share nearly all their components. Each
//! component's fit is therefore remembered.

use std::collections::HashMap;
use std::rc::Rc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::fit::{Equation, Fit};
use crate::measure::PairMatrix;

/// Past this many remembered fits, all are forgotten. That bounds the memory, and costs only the time to fit them again.
const MOST_REMEMBERED: usize = 200_000;

/// A strongly connected component with its fit.
pub(super) struct Component {
    /// Sorted by gene.
    pub equations: Vec<Equation>,
    pub fit: Rc<Fit>,
}

impl Component {
    /// The members, sorted.
    pub fn genes(&self) -> Vec<usize> {
        self.equations.iter().map(|equation| equation.gene).collect()
    }

    pub fn is_loop(&self) -> bool {
        self.equations.len() > 1
    }
}

/// The deviance per sample of all these components together.
pub(super) fn total_deviance(components: &[Component]) -> f64 {
    components.iter().map(|component| component.fit.deviance).sum()
}

/// The edges among `genes`, which are sorted. A node's index is its gene's position.
fn graph_among(parents: &[Vec<usize>], genes: &[usize]) -> DiGraph<(), (), usize> {
    let mut graph = DiGraph::default();
    for _ in genes {
        graph.add_node(());
    }
    for (child, &gene) in genes.iter().enumerate() {
        for parent in &parents[gene] {
            if let Ok(parent) = genes.binary_search(parent) {
                graph.add_edge(parent.into(), child.into(), ());
            }
        }
    }
    graph
}

/// Fits structures, and remembers the components that it has seen.
pub(super) struct Fitter<'a> {
    correlations: &'a PairMatrix,
    remembered: HashMap<Vec<Equation>, Rc<Fit>>,
}

impl<'a> Fitter<'a> {
    pub fn new(correlations: &'a PairMatrix) -> Self {
        Self { correlations, remembered: HashMap::new() }
    }

    /// The components of the structure in which each gene has these `parents`.
    pub fn fit(&mut self, parents: &[Vec<usize>]) -> Vec<Component> {
        let genes: Vec<usize> = (0..parents.len()).collect();
        self.fit_among(parents, &genes)
    }

    /// The components that `genes`, which are sorted, form among themselves.
    pub fn fit_among(&mut self, parents: &[Vec<usize>], genes: &[usize]) -> Vec<Component> {
        if self.remembered.len() > MOST_REMEMBERED {
            self.remembered.clear();
        }
        let mut components = Vec::with_capacity(genes.len());
        for nodes in kosaraju_scc(&graph_among(parents, genes)) {
            let members = nodes.iter().map(|node| genes[node.index()]);
            let mut equations: Vec<Equation> =
                members.map(|gene| Equation { gene, parents: parents[gene].clone() }).collect();
            equations.sort_unstable_by_key(|equation| equation.gene);
            let fit = self.fit_component(&equations);
            components.push(Component { equations, fit });
        }
        components
    }

    fn fit_component(&mut self, equations: &[Equation]) -> Rc<Fit> {
        if let Some(fit) = self.remembered.get(equations) {
            return Rc::clone(fit);
        }
        let fit = Rc::new(Fit::new(self.correlations, equations));
        self.remembered.insert(equations.to_vec(), Rc::clone(&fit));
        fit
    }
}
