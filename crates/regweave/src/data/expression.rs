use std::ops::Range;
use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Design, Values};
use crate::{Result, bad_input, linalg, random};

type ReadRow = dyn Fn(usize, &mut [f64]) + Send + Sync;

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
    /// For a resample, the data that it was drawn from and the samples that were drawn.
    drawn_from: Option<Arc<(Expression, Vec<usize>)>>,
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
    pub fn effective_samples(&self) -> usize {
        let basis = match &self.drawn_from {
            Some(origin) => origin.0.n_samples() - origin.0.effective_samples(),
            None => (self.layout.covariates.len() / self.n_samples().max(1)).saturating_sub(1),
        };
        self.n_samples().saturating_sub(basis)
    }

    /// Whether the ranks of the values follow sequencing depth, as those of residuals and of logged counts do.
    pub(crate) fn ranks_follow_depth(&self) -> bool {
        self.drawn_from.as_ref().map_or(!self.layout.strata.is_empty(), |origin| origin.0.ranks_follow_depth())
    }

    /// The number of unordered pairs that touch a regulator.
    pub fn n_pairs(&self) -> usize {
        crate::measure::count_pairs(self.n_regulators(), self.n_genes())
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

    /// The same genes in the chosen samples, which may repeat.
    pub(crate) fn resampled(&self, chosen: Vec<usize>, design: Design) -> Self {
        let samples = chosen.iter().map(|&sample| self.layout.samples[sample].clone()).collect();
        let layout = Layout { samples, design, covariates: Vec::new(), strata: Vec::new(), ..(*self.layout).clone() };
        let origin = Arc::new((self.clone(), chosen));
        let source = Arc::clone(&origin);
        let rows = move |gene, out: &mut [f64]| {
            let all = source.0.gene(gene);
            out.iter_mut().zip(&source.1).for_each(|(out, &sample)| *out = all[sample]);
        };
        Self { drawn_from: Some(origin), ..Self::new(layout, rows) }
    }

    /// Independent genes with the values of `genes`: each is shuffled on its own, and then goes through the same
    /// regression on covariates and the same resampling as the real genes did.
    pub(crate) fn shuffled(&self, genes: Vec<usize>, seed: u64) -> Self {
        if let Some(origin) = &self.drawn_from {
            return origin.0.shuffled(genes, seed).resampled(origin.1.clone(), self.layout.design.clone());
        }
        let layout = Layout {
            genes: (0..genes.len()).map(|copy| copy.to_string()).collect(),
            file_rows: (0..genes.len()).collect(),
            samples: vec![String::new(); self.n_samples()],
            covariates: self.layout.covariates.clone(),
            sparse: self.layout.sparse,
            ..Layout::default()
        };
        let source = self.clone();
        Self::new(layout, move |copy, out| {
            source.read(genes[copy], out);
            let (mut stream, mut group) = (random::stream(seed, "shuffle", copy), Vec::new());
            if source.layout.strata.is_empty() {
                out.shuffle(&mut stream);
            }
            for stratum in &source.layout.strata {
                group.extend(stratum.iter().map(|&sample| out[sample]));
                group.shuffle(&mut stream);
                stratum.iter().zip(group.drain(..)).for_each(|(&sample, value)| out[sample] = value);
            }
            linalg::project_out(out, &source.layout.covariates);
        })
    }
}
