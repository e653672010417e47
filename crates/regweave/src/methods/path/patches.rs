//! The correlations that conditioning needs, without the matrix of all genes.
//!
//! To test an edge takes all correlations among its ends and their common neighbours, also between genes that are not
//! joined. All of those genes lie in the neighbourhood of either end. So the end with fewer neighbours *owns* the edge,
//! and each owner's neighbourhood is put into a *patch*: a small, full matrix of correlations. Neighbourhoods within a
//! module overlap heavily, so several share a patch if that saves memory.

use std::cmp::Reverse;

use super::graph::Graph;
use super::options::SMALLER_GRAPH;
use crate::measure::Correlations;
use crate::{Context, Result};

/// A hub lies in very many patches. Only so many of each gene's latest are considered for sharing, which bounds the
/// time and at worst costs some memory.
const PATCHES_CONSIDERED: usize = 16;
/// The patch of a gene that needs none.
const NO_PATCH: usize = usize::MAX;

/// Some genes, in ascending order, with the square matrix of their correlations.
pub(super) struct Patch {
    pub genes: Vec<usize>,
    pub correlations: Vec<f64>,
}

pub(super) struct Patches {
    patches: Vec<Patch>,
    /// Per gene, its number of neighbours.
    degrees: Vec<usize>,
    /// Per gene, the patch that holds its neighbourhood.
    patch_of: Vec<usize>,
}

impl Patches {
    pub fn new(correlations: &Correlations, graph: &Graph, context: &Context) -> Result<Self> {
        let degrees: Vec<usize> = (0..graph.n_genes()).map(|gene| graph.links(gene).len()).collect();
        let mut cover = Cover::new(graph);
        let mut patch_of = vec![NO_PATCH; graph.n_genes()];
        for gene in owners(graph, &degrees) {
            patch_of[gene] = cover.add_neighbourhood(gene);
        }
        let mut members = cover.members;
        for genes in &mut members {
            genes.sort_unstable();
        }

        let bytes = members.iter().map(|genes| size_of::<f64>() as f64 * (genes.len() as f64).powi(2)).sum();
        context.check_memory(bytes, "the correlations within neighbourhoods", SMALLER_GRAPH)?;
        let correlate = |(): &mut (), patch: usize| correlations.among(&members[patch]);
        let matrices = context.map("correlating neighbourhoods", 0..members.len(), || (), correlate)?;
        let patches = members.into_iter().zip(matrices).map(|(genes, correlations)| Patch { genes, correlations });
        Ok(Self { patches: patches.collect(), degrees, patch_of })
    }

    pub fn n_genes(&self) -> usize {
        self.degrees.len()
    }

    /// The number of the patch that holds the edge with these `ends`, which must have a common neighbour.
    pub fn number_for(&self, ends: (usize, usize)) -> usize {
        self.patch_of[owner(ends, &self.degrees)]
    }

    pub fn get(&self, number: usize) -> &Patch {
        &self.patches[number]
    }
}

/// The end with fewer neighbours, or on a tie the lower one.
fn owner((a, b): (usize, usize), degrees: &[usize]) -> usize {
    if (degrees[a], a) < (degrees[b], b) { a } else { b }
}

/// The genes that own an edge and have enough neighbours for a triangle. Those with the most come first, so that
/// smaller neighbourhoods find larger patches to join.
fn owners(graph: &Graph, degrees: &[usize]) -> Vec<usize> {
    let owns_an_edge = |gene| graph.links(gene).iter().any(|link| owner((gene, link.gene as usize), degrees) == gene);
    let mut owners: Vec<usize> = (0..graph.n_genes()).filter(|&gene| degrees[gene] > 1 && owns_an_edge(gene)).collect();
    owners.sort_by_key(|&gene| Reverse(degrees[gene]));
    owners
}

/// A gene's neighbours, and the gene itself.
fn neighbourhood(graph: &Graph, gene: usize) -> impl Iterator<Item = usize> {
    graph.links(gene).iter().map(|link| link.gene as usize).chain([gene])
}

/// Groups neighbourhoods into patches, greedily.
struct Cover<'a> {
    graph: &'a Graph,
    /// Per patch, its genes.
    members: Vec<Vec<usize>>,
    /// Per gene, the patches that hold it.
    patches_with: Vec<Vec<usize>>,
    /// Per patch, how many genes of the neighbourhood at hand it holds. It is 0 between neighbourhoods.
    overlaps: Vec<usize>,
    /// The patches whose overlap is not 0.
    overlapping: Vec<usize>,
}

impl<'a> Cover<'a> {
    fn new(graph: &'a Graph) -> Self {
        let patches_with = vec![Vec::new(); graph.n_genes()];
        Self { graph, members: Vec::new(), patches_with, overlaps: Vec::new(), overlapping: Vec::new() }
    }

    /// Puts the neighbourhood of `gene` into a patch, and returns which.
    fn add_neighbourhood(&mut self, gene: usize) -> usize {
        let patch = self.patch_worth_joining(gene).unwrap_or_else(|| self.new_patch());
        for member in neighbourhood(self.graph, gene) {
            // If the gene is in the patch already, that is most likely among its latest.
            let is_in_patch = self.patches_with[member].iter().rev().any(|&other| other == patch);
            if !is_in_patch {
                self.patches_with[member].push(patch);
                self.members[patch].push(member);
            }
        }
        patch
    }

    fn new_patch(&mut self) -> usize {
        self.members.push(Vec::new());
        self.overlaps.push(0);
        self.members.len() - 1
    }

    /// The patch whose matrix would grow least by the neighbourhood of `gene`, unless a new patch would be smaller than
    /// that.
    fn patch_worth_joining(&mut self, gene: usize) -> Option<usize> {
        for member in neighbourhood(self.graph, gene) {
            for &patch in self.patches_with[member].iter().rev().take(PATCHES_CONSIDERED) {
                if self.overlaps[patch] == 0 {
                    self.overlapping.push(patch);
                }
                self.overlaps[patch] += 1;
            }
        }

        let size = self.graph.links(gene).len() + 1;
        let growth = |patch: usize| {
            let old_size = self.members[patch].len();
            (old_size + size - self.overlaps[patch]).pow(2) - old_size.pow(2)
        };
        let cheapest = self.overlapping.iter().copied().min_by_key(|&patch| (growth(patch), patch));
        let worth_joining = cheapest.filter(|&patch| growth(patch) <= size * size);

        for patch in self.overlapping.drain(..) {
            self.overlaps[patch] = 0;
        }
        worth_joining
    }
}
