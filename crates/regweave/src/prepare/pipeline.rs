//! What each gene goes through once the table has been judged: its transforms, the filling of gaps, and the adjustment.

use std::sync::Arc;

use super::adjustment::Adjustment;
use super::naming::Gene;
use super::transform::{Reader, Steps};
use super::{Missing, Preparation, Work, impute};
use crate::data::{Expression, Layout, Note};
use crate::{Context, Result, examples};

/// How a gene's gaps are filled from its own values.
#[derive(Clone)]
struct Filling {
    missing: Missing,
    covariates: Arc<Vec<f64>>,
    seed: u64,
}

/// The stages that the stored values have yet to go through. The default has none.
#[derive(Clone, Default)]
pub(super) struct Pipeline {
    steps: Option<Arc<Steps>>,
    filling: Option<Filling>,
    pub adjustment: Arc<Adjustment>,
}

/// A warning if some samples are nearly all gaps, so that filling makes them up.
fn empty_samples(work: &Work) -> Option<String> {
    const NEARLY_ALL: f64 = 0.9;
    let (mut gaps, mut row) = (vec![0; work.samples.len()], vec![0.0; work.samples.len()]);
    for gene in &work.genes {
        gene.read(&work.values, &mut row);
        gaps.iter_mut().zip(&row).for_each(|(gaps, value)| *gaps += usize::from(value.is_nan()));
    }
    let is_empty = |gaps: usize| gaps as f64 > NEARLY_ALL * work.genes.len() as f64;
    let names = examples(work.samples.iter().zip(gaps).filter(|&(_, gaps)| is_empty(gaps)).map(|(name, _)| name));
    (!names.is_empty()).then(|| format!("nearly every value is missing in {names}. Leave such samples out"))
}

impl Pipeline {
    pub fn new(steps: Arc<Steps>, missing: Missing, covariates: Arc<Vec<f64>>, seed: u64) -> Self {
        let steps = Some(steps).filter(|steps| !steps.is_empty());
        Self { steps, filling: Some(Filling { missing, covariates, seed }), adjustment: Arc::default() }
    }

    pub fn apply(&self, gene: &Gene, row: &mut [f64], reader: Reader) {
        if let Some(steps) = &self.steps {
            steps.apply(&gene.name, row, reader);
        }
        if let Some(Filling { missing, covariates, seed }) = &self.filling {
            missing.fill(&gene.name, row, covariates, *seed);
        }
        match reader {
            Reader::Method => self.adjustment.apply(row),
            Reader::User => self.adjustment.apply_covariates(row),
        }
    }

    /// Says how many values are missing, if any `may` be. PCA needs all genes at once, so it fills the gaps now.
    pub fn settle_gaps(&mut self, work: &mut Work, may: bool, options: &Preparation, context: &Context) -> Result<()> {
        let count_gaps = |_: &Gene, row: &mut [f64]| row.iter().filter(|value| value.is_nan()).count();
        let gaps: usize = if may { work.look(&work.genes, count_gaps).iter().sum() } else { 0 };
        if gaps == 0 {
            self.filling = None;
            return Ok(());
        }
        work.notes.extend(empty_samples(work).map(Note::warning));
        if options.missing == Missing::Pca {
            let transforms = Self { steps: self.steps.take(), ..Self::default() };
            work.rewrite(|gene, row| transforms.apply(gene, row, Reader::Method), context)?;
            impute::by_components(work, options, context)?;
            self.filling = None;
        }
        work.notes.push(Note::new(format!("filled {gaps} missing values {}", options.missing.description())));
        Ok(())
    }

    /// Applies all stages to the stored values, unless those must stay `sparse`, and returns the stages that are left.
    /// Sets aside the genes that become constant.
    pub fn run(self, work: &mut Work, sparse: bool, context: &Context) -> Result<Self> {
        if self.steps.is_none() && self.filling.is_none() && self.adjustment.changes_nothing() {
            return Ok(self);
        }
        let left = if sparse {
            self
        } else {
            work.rewrite(|gene, row| self.apply(gene, row, Reader::Method), context)?;
            Self::default()
        };
        work.set_aside_constant(|gene, row| left.apply(gene, row, Reader::Method));
        Ok(left)
    }

    /// The genes that are still in. Each goes through the stages whenever it is read.
    pub fn expression(&self, work: &Work, layout: Layout, reader: Reader) -> Expression {
        let (genes, values, pipeline) = (work.genes.clone(), Arc::clone(&work.values), self.clone());
        Expression::new(layout, move |gene, row| {
            genes[gene].read(&values, row);
            pipeline.apply(&genes[gene], row, reader);
        })
    }
}
