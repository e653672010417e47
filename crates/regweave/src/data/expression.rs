//! Prepared data, as every method sees them.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::dependence::Dependence;
use super::forms::OtherForm;
use super::layout::Layout;
use super::reordering::Reordering;
use super::sheet::Design;
use super::source::{Restored, Source, Storage};
use super::views;
use crate::{Context, Result, bad_input};

/// Fewer values are not worth handing to another thread.
const VALUES_PER_THREAD: usize = 8192;

/// The number of unordered pairs that touch one of the first `regulators` of `genes`.
pub(crate) fn count_pairs(regulators: usize, genes: usize) -> usize {
    regulators * genes - regulators * (regulators + 1) / 2
}

/// Prepared data: unique names and finite values. Made by [`prepare`](crate::prepare::prepare).
///
/// Values are read gene by gene from a source that is [dense or sparse](Storage). A clone shares that source.
#[derive(Clone)]
pub struct Expression {
    layout: Arc<Layout>,
    source: Arc<dyn Source>,
    drawn_from: Option<Arc<Draw>>,
    /// False only for data [in the order of the file](Self::in_file_order).
    has_sorted_names: bool,
    /// Set if the form matters.
    other_form: Option<Arc<OtherForm<Expression>>>,
}

/// Where the samples of a resample come from.
pub(crate) struct Draw {
    pub source: Expression,
    /// Per sample, the samples of the source that it is the mean of.
    pub samples: Vec<Vec<usize>>,
}

impl Expression {
    pub(crate) fn new(layout: Layout, source: impl Source + 'static) -> Self {
        Self {
            layout: Arc::new(layout),
            source: Arc::new(source),
            drawn_from: None,
            has_sorted_names: true,
            other_form: None,
        }
    }

    /// Restores data that were prepared earlier, from their layout, their values gene by gene, and the storage that they
    /// had. They are held densely, but take the same kernels as before, and so give the same bytes. This is for shards: the
    /// layout must be one that [`prepare`](crate::prepare::prepare) made.
    pub fn restore(layout: Layout, values: Vec<f64>, storage: Storage) -> Result<Self> {
        let n_genes = layout.genes.len();
        let genes_fit = layout.file_rows.len() == n_genes && layout.regulators.is_none_or(|count| count <= n_genes);
        if !genes_fit || values.len() != n_genes * layout.samples.len() || values.iter().any(|value| !value.is_finite())
        {
            bad_input!("the stored values do not fit their genes and samples");
        }
        Ok(Self::new(layout, Restored { values, storage }))
    }

    /// How the values are held.
    pub fn storage(&self) -> Storage {
        self.source.storage()
    }

    /// These data in the form for methods that rank or bin, or else in that for linear ones. Only counts and cells have
    /// two forms. [`infer`](crate::infer()) calls this by itself.
    pub fn in_form(&self, for_ranks: bool, context: &Context) -> Result<&Self> {
        match &self.other_form {
            Some(other) if other.is_for_ranks == for_ranks => other.get(context),
            _ => Ok(self),
        }
    }

    pub(crate) fn with_other_form(self, other: OtherForm<Self>) -> Self {
        Self { other_form: Some(Arc::new(other)), ..self }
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
        if !self.has_sorted_names {
            return self.genes().iter().position(|gene| gene == name);
        }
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
        let order = self.file_order();
        let genes = order.iter().map(|&gene| self.genes()[gene].clone()).collect();
        let layout = Layout {
            genes,
            regulators: None,
            file_rows: (0..order.len()).collect(),
            design: Design::default(),
            ..(*self.layout).clone()
        };
        let view = views::Genes { whole: Arc::clone(&self.source), numbers: order };
        Self { has_sorted_names: false, ..Self::new(layout, view) }
    }

    /// Copies one gene's values into `out`, which has room for every sample.
    pub fn read(&self, gene: usize, out: &mut [f64]) {
        self.source.read(gene, out);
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
        VALUES_PER_THREAD.div_ceil(self.n_samples())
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
        let view =
            views::Samples { whole: Arc::clone(&self.source), n_whole: self.n_samples(), members: samples.clone() };
        Self { drawn_from: Some(Arc::new(Draw { source: self.clone(), samples })), ..Self::new(layout, view) }
    }

    /// For a resample, where its samples come from.
    pub(crate) fn drawn_from(&self) -> Option<&Draw> {
        self.drawn_from.as_deref()
    }

    /// The same values under a changed layout. This must not be a resample.
    pub(crate) fn with_layout(&self, change: impl FnOnce(&mut Layout)) -> Self {
        let mut changed = Self { other_form: None, ..self.clone() };
        change(Arc::make_mut(&mut changed.layout));
        changed
    }

    /// The genes of `layout`, which are some of these in the same order. This must not be a resample.
    pub(crate) fn restricted_to(&self, layout: Layout) -> Self {
        let mut wanted = layout.genes.iter().peekable();
        let numbers: Vec<usize> =
            (0..self.n_genes()).filter(|&gene| wanted.next_if_eq(&&self.genes()[gene]).is_some()).collect();
        Self::new(layout, views::Genes { whole: Arc::clone(&self.source), numbers })
    }

    /// The same data with the samples in another order. This must not be a resample.
    pub(crate) fn reordered(&self, reordering: Reordering) -> Self {
        let relabelled = self.with_layout(|layout| layout.reorder(&reordering));
        relabelled.with_values(move |_, values| reordering.apply(values))
    }

    /// The same layout, with each gene's values passed through `change`. This must not be a resample.
    pub(crate) fn with_values(&self, change: impl Fn(usize, &mut [f64]) + Send + Sync + 'static) -> Self {
        let source = Arc::new(views::Changed { original: Arc::clone(&self.source), change });
        Self { source, other_form: None, ..self.clone() }
    }
}
