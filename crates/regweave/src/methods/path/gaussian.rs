//! Conditioning for Gaussian data, where every measure is a function of correlations.
//!
//! The arithmetic is in [`measure::conditional`](crate::measure::conditional). This file only finds it the
//! correlations.

use super::conditioning::{Conditioning, Scratch};
use super::graph::Graph;
use super::patches::Patches;
use crate::measure::conditional::Visit;
use crate::measure::{Conditional, Correlations, PairMatrix};
use crate::{Context, Result};

/// Where the correlations are stored.
enum Store<'a> {
    Whole(&'a PairMatrix),
    Patches(Patches),
}

pub(super) struct Gaussian<'a> {
    measure: Conditional,
    store: Store<'a>,
}

impl<'a> Gaussian<'a> {
    /// Prepares to condition the edges of `graph`.
    pub fn new(measure: Conditional, correlations: &'a Correlations, graph: &Graph, context: &Context) -> Result<Self> {
        let store = match correlations {
            Correlations::Matrix(matrix) => Store::Whole(matrix),
            _ => Store::Patches(Patches::new(correlations, graph, context)?),
        };
        Ok(Self { measure, store })
    }
}

impl Conditioning for Gaussian<'_> {
    fn scan(&self, scratch: &mut Scratch, ends: (usize, usize), candidates: &[u32], size: usize, visit: Visit) -> bool {
        let Scratch { subsets, patch: last_patch, row_of, rows } = scratch;
        let patches = match &self.store {
            Store::Whole(matrix) => {
                return subsets.scan(self.measure, (matrix.values(), matrix.n_rows()), ends, candidates, size, visit);
            }
            Store::Patches(patches) => patches,
        };

        // Within a patch, genes go by their rows.
        let number = patches.number_for(ends);
        let patch = patches.get(number);
        if *last_patch != Some(number) {
            *last_patch = Some(number);
            row_of.resize(patches.n_genes(), 0);
            for (row, &gene) in patch.genes.iter().enumerate() {
                row_of[gene] = row as u32;
            }
        }
        rows.clear();
        rows.extend(candidates.iter().map(|&gene| row_of[gene as usize]));
        let (low, high) = ends;
        let end_rows = (row_of[low] as usize, row_of[high] as usize);
        subsets.scan(self.measure, (&patch.correlations, patch.genes.len()), end_rows, rows, size, visit)
    }

    fn key_of_value(&self, value: f64) -> f64 {
        self.measure.key_of_value(value)
    }

    fn value_of_key(&self, key: f64) -> f64 {
        self.measure.value_of_key(key)
    }
}
