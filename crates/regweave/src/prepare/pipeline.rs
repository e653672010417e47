//! What each gene goes through once the table has been judged: its transforms, the filling of gaps, and the adjustment.
//!
//! A table that can be held densely goes through once, and the results replace the stored values. A large sparse one
//! keeps its stored values, and a gene goes through whenever it is read. Every random draw is seeded by the gene's
//! name, so each reading gives the same values.

use std::sync::Arc;

use super::adjustment::Adjustment;
use super::choices::Missing;
use super::gene::Gene;
use super::options::Preparation;
use super::profile::Profile;
use super::sample_order::sort_names;
use super::transform::{Reader, Steps};
use super::work::Work;
use super::{filters, impute, iterative_pca};
use crate::data::{Expression, Layout, Note, Source, Storage, Values};
use crate::{Context, Result, examples};

/// How a gene's gaps are filled from its own values.
#[derive(Clone)]
struct Filling {
    missing: Missing,
    covariates: Arc<Vec<f64>>,
    seed: u64,
}

impl Filling {
    fn apply(&self, gene: &Gene, row: &mut [f64]) {
        if self.missing == Missing::Draw {
            impute::fill_with_draws(row, &self.covariates, self.seed, &gene.name);
        } else {
            // The samples are judged before PCA runs, and by genes that `drop` sets aside, so those need a filling too.
            impute::fill_with_mean(row);
        }
    }
}

/// What the stored values have yet to go through. The default does nothing.
#[derive(Clone, Default)]
pub(super) struct Pipeline {
    steps: Option<Arc<Steps>>,
    filling: Option<Filling>,
    pub adjustment: Arc<Adjustment>,
}

impl Pipeline {
    /// A pipeline without an adjustment.
    pub fn new(steps: Arc<Steps>, missing: Missing, covariates: Arc<Vec<f64>>, seed: u64) -> Self {
        let steps = if steps.is_empty() { None } else { Some(steps) };
        Self { steps, filling: Some(Filling { missing, covariates, seed }), adjustment: Arc::default() }
    }

    pub fn apply(&self, gene: &Gene, row: &mut [f64], reader: Reader) {
        if let Some(steps) = &self.steps {
            steps.apply(&gene.name, row, reader);
        }
        if let Some(filling) = &self.filling {
            filling.apply(gene, row);
        }
        match reader {
            Reader::Method => self.adjustment.apply(row),
            Reader::User => self.adjustment.apply_covariates(row),
        }
    }

    /// Says how many values are missing, and drops the filling if none is. PCA needs all genes at once, so it fills the
    /// gaps now. `profiles` covers at least the genes that are still in.
    pub fn settle_gaps(
        &mut self,
        work: &mut Work,
        profiles: &[Profile],
        options: &Preparation,
        context: &Context,
    ) -> Result<()> {
        let n_gaps = count_gaps(work, profiles);
        if n_gaps == 0 {
            self.filling = None;
            return Ok(());
        }
        warn_of_empty_samples(work);
        if options.missing == Missing::Pca {
            let only_steps = Self { steps: self.steps.take(), ..Self::default() };
            work.rewrite(|gene, row| only_steps.apply(gene, row, Reader::Method), context)?;
            iterative_pca::fill(work, options, context)?;
            self.filling = None;
        }
        let how = match options.missing {
            Missing::Mean => "with each gene's mean",
            Missing::Pca => "by iterative PCA",
            Missing::Draw | Missing::Drop | Missing::Error => "with seeded draws from each gene's own values",
        };
        work.notes.push(Note::new(format!("filled {n_gaps} missing values {how}")));
        Ok(())
    }

    /// Applies the pipeline to the stored values, unless those must stay sparse, and returns what is left to do on
    /// reading. Sets aside the genes that become constant.
    pub fn run(self, work: &mut Work, storage: Storage, context: &Context) -> Result<Self> {
        if self.steps.is_none() && self.filling.is_none() && self.adjustment.changes_nothing() {
            if storage == Storage::Dense && matches!(*work.values, Values::Sparse(_)) {
                work.rewrite(|_, _| {}, context)?;
            }
            return Ok(self);
        }
        let left = if storage == Storage::Sparse {
            self
        } else {
            work.rewrite(|gene, row| self.apply(gene, row, Reader::Method), context)?;
            Self::default()
        };
        filters::set_aside_constant(work, |gene, row| left.apply(gene, row, Reader::Method));
        Ok(left)
    }

    /// The genes that are still in. Each goes through the pipeline whenever it is read.
    pub fn expression(&self, work: &Work, layout: Layout, reader: Reader) -> Expression {
        let values = Arc::clone(&work.values);
        Expression::new(layout, Piped { genes: work.genes.clone(), values, pipeline: self.clone(), reader })
    }
}

/// Stored values, with what they have yet to go through.
struct Piped {
    genes: Vec<Gene>,
    values: Arc<Values>,
    pipeline: Pipeline,
    reader: Reader,
}

impl Source for Piped {
    fn storage(&self) -> Storage {
        match *self.values {
            Values::Dense(_) => Storage::Dense,
            Values::Sparse(_) => Storage::Sparse,
        }
    }

    fn read(&self, gene: usize, out: &mut [f64]) {
        let gene = &self.genes[gene];
        gene.read(&self.values, out);
        self.pipeline.apply(gene, out, self.reader);
    }
}

/// How many values of the genes that are still in are missing. The `profiles` spare a complete table the pass.
fn count_gaps(work: &Work, profiles: &[Profile]) -> usize {
    if profiles.iter().all(|profile| profile.missing == 0) {
        return 0;
    }
    let per_gene = work.map_genes(&work.genes, |_, row| row.iter().filter(|value| value.is_nan()).count());
    per_gene.iter().sum()
}

fn warn_of_empty_samples(work: &mut Work) {
    // With more gaps than this share, filling all but makes a sample up.
    const NEARLY_ALL: f64 = 0.9;
    let gaps_per_sample = work.count_per_sample(&work.genes, f64::is_nan);
    let mut empty = Vec::new();
    for (name, gaps) in work.samples.iter().zip(gaps_per_sample) {
        if gaps as f64 > NEARLY_ALL * work.genes.len() as f64 {
            empty.push(name);
        }
    }
    sort_names(&mut empty);
    let names = examples(empty);
    if !names.is_empty() {
        work.notes.push(Note::warning(format!("nearly every value is missing in {names}. Leave such samples out")));
    }
}
