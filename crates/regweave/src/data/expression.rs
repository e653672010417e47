use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Dependence, Design, Values};
use crate::{Result, bad_input};

type ReadRow = dyn Fn(usize, &mut [f64]) + Send + Sync;

/// The number of unordered pairs that touch one of the first `regulators` of `genes`.
pub(crate) fn count_pairs(regulators: usize, genes: usize) -> usize {
    regulators * genes - regulators * (regulators + 1) / 2
}

/// All of an [`Expression`] but its values.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    /// Unique gene names: the regulators sorted by name, then the other genes sorted by name. A gene's number is
    /// its position here, so that no result depends on the order of a file's rows.
    pub genes: Vec<String>,
    /// How many genes are regulators, if there is a list.
    pub regulators: Option<usize>,
    /// Per gene, its row in the file.
    pub file_rows: Vec<usize>,
    /// The names of the samples.
    pub samples: Vec<String>,
    /// Times and perturbations.
    pub design: Design,
    /// Orthonormal rows that span the constant and the covariates that were regressed out; empty without any.
    pub covariates: Vec<f64>,
    /// Groups of like samples, such as cells of like depth, within which a null shuffles; empty for one group.
    pub strata: Vec<Vec<usize>>,
    /// Per sample, how widely its values spread beside those of the typical sample; empty if all are alike.
    pub spreads: Vec<f64>,
    /// Which samples are not independent.
    pub dependence: Dependence,
    /// Whether the ranks of the values follow sequencing depth, as those of zeros do once depth is regressed out.
    pub ranks_follow_depth: bool,
    /// Whether methods get the values with their spikes clipped.
    pub clips_spikes: bool,
    /// Whether the values are too many to hold densely, so that they should be read block by block.
    pub sparse: bool,
}

/// Prepared data: unique names and finite values. Made by [`prepare`](crate::prepare::prepare).
///
/// Values are produced gene by gene on demand, so sparse input stays sparse and views cost no copy.
#[derive(Clone)]
pub struct Expression {
    layout: Arc<Layout>,
    rows: Arc<ReadRow>,
    drawn_from: Option<Arc<Draw>>,
}

/// Where the samples of a resample come from.
pub(crate) struct Draw {
    pub source: Expression,
    /// Per sample, the samples of the source that it is the mean of.
    pub samples: Vec<Vec<usize>>,
}

impl Expression {
    pub(crate) fn new(layout: Layout, rows: impl Fn(usize, &mut [f64]) + Send + Sync + 'static) -> Self {
        Self { layout: Arc::new(layout), rows: Arc::new(rows), drawn_from: None }
    }

    /// Restores data that were prepared earlier, from their layout and their values gene by gene.
    pub fn restore(layout: Layout, values: Vec<f64>) -> Result<Self> {
        if values.len() != layout.genes.len() * layout.samples.len() || values.iter().any(|value| !value.is_finite()) {
            bad_input!("the stored values do not fit their genes and samples");
        }
        let values = Values::Dense(values);
        Ok(Self::new(layout, move |gene, out| values.read(gene, out)))
    }

    /// Names, regulators and design.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The gene names; a gene's number is its position here.
    pub fn genes(&self) -> &[String] {
        &self.layout.genes
    }

    /// The number of the gene called `name`.
    pub fn number(&self, name: &str) -> Option<usize> {
        let (regulators, others) = self.genes().split_at(self.n_regulators());
        let among = |genes: &[String]| genes.binary_search_by(|gene| gene.as_str().cmp(name)).ok();
        among(regulators).or_else(|| Some(regulators.len() + among(others)?))
    }

    /// The number of genes.
    pub fn n_genes(&self) -> usize {
        self.layout.genes.len()
    }

    /// The number of samples.
    pub fn n_samples(&self) -> usize {
        self.layout.samples.len()
    }

    /// Genes numbered below this may regulate others. Without a regulator list that is all of them.
    pub fn n_regulators(&self) -> usize {
        self.layout.regulators.unwrap_or(self.n_genes())
    }

    /// The number of samples less the degrees of freedom that covariates took.
    pub(crate) fn free_samples(&self) -> usize {
        let taken = match &self.drawn_from {
            Some(draw) => draw.source.n_samples() - draw.source.free_samples(),
            None => (self.layout.covariates.len() / self.n_samples().max(1)).saturating_sub(1),
        };
        self.n_samples().saturating_sub(taken)
    }

    /// The number of independent samples that the data are worth, given covariates, units and series.
    pub fn effective_samples(&self) -> usize {
        // With fewer, the tests that use this number have no degree of freedom.
        const FEWEST: usize = 4;
        let whole = self.drawn_from.as_ref().map_or(self, |draw| &draw.source);
        let share = whole.layout.dependence.independent_share(whole.n_samples());
        let free = self.free_samples();
        ((share * free as f64).round() as usize).max(FEWEST.min(free))
    }

    /// The number of unordered pairs that touch a regulator.
    pub fn n_pairs(&self) -> usize {
        count_pairs(self.n_regulators(), self.n_genes())
    }

    /// The genes in the order of the file's rows.
    pub fn file_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.n_genes()).collect();
        order.sort_by_key(|&gene| self.layout.file_rows[gene]);
        order
    }

    /// The same data with the genes numbered in the order of the file's rows, and without regulators or a design. For
    /// tables and matrices that go back to the user; a method's ties would follow the file's order.
    pub fn in_file_order(&self) -> Self {
        let (order, source) = (self.file_order(), self.clone());
        let genes = order.iter().map(|&gene| self.genes()[gene].clone()).collect();
        let layout = Layout {
            genes,
            regulators: None,
            file_rows: (0..order.len()).collect(),
            design: Design::default(),
            ..(*self.layout).clone()
        };
        Self::new(layout, move |gene, out| source.read(order[gene], out))
    }

    /// Copies one gene's values into `out`, which has room for every sample.
    pub fn read(&self, gene: usize, out: &mut [f64]) {
        (self.rows)(gene, out);
    }

    /// One gene's values.
    pub fn gene(&self, gene: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.n_samples()];
        self.read(gene, &mut values);
        values
    }

    /// The values of `genes`, gene by gene, each passed through `transform`.
    pub fn block(&self, genes: Range<usize>, transform: &(dyn Fn(&mut [f64]) + Sync)) -> Vec<f64> {
        let mut values = vec![0.0; genes.len() * self.n_samples()];
        let rows = values.par_chunks_mut(self.n_samples()).zip(genes).with_min_len(self.genes_per_task());
        rows.for_each(|(row, gene)| {
            self.read(gene, row);
            transform(row);
        });
        values
    }

    /// What `encode` makes of each gene's number and values.
    pub(crate) fn map_genes<T: Send>(&self, encode: impl Fn(usize, Vec<f64>) -> T + Sync) -> Vec<T> {
        let genes = (0..self.n_genes()).into_par_iter().with_min_len(self.genes_per_task());
        genes.map(|gene| encode(gene, self.gene(gene))).collect()
    }

    fn genes_per_task(&self) -> usize {
        8192usize.div_ceil(self.n_samples())
    }

    /// The same genes in other samples, each the mean of some of these. Samples may repeat.
    pub(crate) fn resampled(&self, samples: Vec<Vec<usize>>, design: Design) -> Self {
        let layout = Layout {
            samples: samples.iter().map(|members| self.layout.samples[members[0]].clone()).collect(),
            design,
            covariates: Vec::new(),
            strata: Vec::new(),
            spreads: Vec::new(),
            dependence: Dependence::default(),
            ..(*self.layout).clone()
        };
        let draw = Arc::new(Draw { source: self.clone(), samples });
        let drawn_from = Some(Arc::clone(&draw));
        let rows = move |gene, out: &mut [f64]| {
            let all = draw.source.gene(gene);
            for (out, members) in out.iter_mut().zip(&draw.samples) {
                *out = match members[..] {
                    [only] => all[only],
                    _ => members.iter().map(|&sample| all[sample]).sum::<f64>() / members.len() as f64,
                };
            }
        };
        Self { drawn_from, ..Self::new(layout, rows) }
    }

    /// For a resample, where its samples come from.
    pub(crate) fn drawn_from(&self) -> Option<&Draw> {
        self.drawn_from.as_deref()
    }

    /// The same values under a changed layout. This must not be a resample.
    pub(crate) fn with_layout(&self, change: impl FnOnce(&mut Layout)) -> Self {
        let mut changed = self.clone();
        change(Arc::make_mut(&mut changed.layout));
        changed
    }

    /// The genes of `layout`, which are some of these in the same order. This must not be a resample.
    pub(crate) fn restricted_to(&self, layout: Layout) -> Self {
        let mut wanted = layout.genes.iter().peekable();
        let numbers: Vec<usize> =
            (0..self.n_genes()).filter(|&gene| wanted.next_if_eq(&&self.genes()[gene]).is_some()).collect();
        let source = self.clone();
        Self::new(layout, move |gene, out| source.read(numbers[gene], out))
    }

    /// The same layout, with each gene's values passed through `change`. This must not be a resample.
    pub(crate) fn with_values(&self, change: impl Fn(usize, &mut [f64]) + Send + Sync + 'static) -> Self {
        let source = self.clone();
        let rows = move |gene, out: &mut [f64]| {
            source.read(gene, out);
            change(gene, out);
        };
        Self { rows: Arc::new(rows), ..self.clone() }
    }
}
