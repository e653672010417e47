//! The table on its way through preparation, and the reasons for which a gene is set aside.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::naming::Gene;
use super::profile::Profile;
use super::survey::Survey;
use super::transform::Steps;
use super::{Missing, Preparation};
use crate::data::{Note, Values};
use crate::{Context, Result, bad_input, examples, stats};

/// Less work than this is not worth handing to another thread.
pub(super) const VALUES_PER_TASK: usize = 16_384;

/// Genes that were left out for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetAside {
    /// Why.
    pub reason: String,
    /// Their names.
    pub genes: Vec<String>,
}

/// The genes that are still in, and the story so far.
pub(super) struct Work {
    pub values: Arc<Values>,
    pub samples: Vec<String>,
    pub genes: Vec<Gene>,
    pub set_aside: Vec<SetAside>,
    pub notes: Vec<Note>,
}

impl Work {
    pub fn genes_per_task(&self) -> usize {
        VALUES_PER_TASK.div_ceil(self.samples.len())
    }

    /// The stored values of a gene that is one row.
    pub fn stored(&self, gene: &Gene) -> &[f64] {
        self.values.stored(gene.rows[0], self.samples.len())
    }

    /// Hands `visit` each sample and value of a gene that is one row, unless the value is zero or missing.
    pub fn each_non_zero(&self, gene: &Gene, visit: impl FnMut(usize, f64)) {
        self.values.each_non_zero(gene.rows[0], self.samples.len(), visit);
    }

    /// What `look` makes of the values of each of `genes`.
    pub fn look<T: Send>(&self, genes: &[Gene], look: impl Fn(&Gene, &mut [f64]) -> T + Sync) -> Vec<T> {
        let at_gene = |row: &mut Vec<f64>, gene: &Gene| {
            gene.read(&self.values, row);
            look(gene, row)
        };
        genes
            .par_iter()
            .with_min_len(self.genes_per_task())
            .map_init(|| vec![0.0; self.samples.len()], at_gene)
            .collect()
    }

    /// The values of `genes` after `change`, held densely.
    pub fn survey(&self, genes: &[Gene], change: impl Fn(&Gene, &mut [f64]) + Sync) -> Survey {
        let n_samples = self.samples.len();
        let mut values = vec![0.0; genes.len() * n_samples];
        values.par_chunks_mut(n_samples).zip(genes).with_min_len(self.genes_per_task()).for_each(|(row, gene)| {
            gene.read(&self.values, row);
            change(gene, row);
        });
        Survey { values, n_samples }
    }

    /// Replaces the values by what `change` makes of them, held densely.
    pub fn rewrite(&mut self, change: impl Fn(&Gene, &mut [f64]) + Sync, context: &Context) -> Result<()> {
        let bytes = 8.0 * (self.genes.len() * self.samples.len()) as f64;
        context.check_memory(bytes, "the prepared values", "`--genes` or `--top-genes`")?;
        self.values = Arc::new(Values::Dense(self.survey(&self.genes, change).values));
        self.genes.iter_mut().enumerate().for_each(|(row, gene)| gene.rows = vec![row]);
        Ok(())
    }

    /// Makes a gap of every value that equals `marker`.
    pub fn mark_missing(&mut self, marker: f64, context: &Context) -> Result<()> {
        let mark = |_: &Gene, row: &mut [f64]| {
            row.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f64::NAN);
        };
        self.rewrite(mark, context)
    }

    /// Sets aside each gene that has a reason.
    pub fn set_aside(&mut self, reasons: impl IntoIterator<Item = Option<String>>) {
        let (mut reasons, first) = (reasons.into_iter(), self.set_aside.len());
        self.genes.retain(|gene| {
            let Some(reason) = reasons.next().flatten() else { return true };
            match self.set_aside[first..].iter_mut().find(|group| group.reason == reason) {
                Some(group) => group.genes.push(gene.name.clone()),
                None => self.set_aside.push(SetAside { reason, genes: vec![gene.name.clone()] }),
            }
            false
        });
        let describe = |group: &SetAside| {
            format!("set aside {} ({}): {}", group.genes.len(), group.reason, examples(&group.genes))
        };
        self.notes.extend(self.set_aside[first..].iter().map(describe).map(Note::new));
    }

    /// Refuses infinite values, and sets aside genes that are constant, mostly missing or seldom detected. Returns the
    /// profiles of the others.
    pub fn set_aside_unusable(&mut self, options: &Preparation) -> Result<Vec<Profile>> {
        let n_samples = self.samples.len();
        let judged = self.look(&self.genes, |gene, row| {
            let profile = Profile::of(row, n_samples);
            let Profile { lowest, highest, missing, .. } = profile;
            if lowest < highest && (highest - lowest).is_infinite() || lowest == highest && lowest.is_infinite() {
                let sample = &self.samples[row.iter().position(|value| value.abs() > 1e307).unwrap_or(0)];
                bad_input!("gene {} is infinite in sample {sample}. Was a zero logged? Mark it as missing, or log with a pseudocount", gene.name);
            }
            if missing > 0 && options.missing == Missing::Error {
                let sample = &self.samples[row.iter().position(|value| value.is_nan()).unwrap_or(0)];
                bad_input!("gene {} has no value in sample {sample}. Choose another way with `--missing`", gene.name);
            }
            let is_seldom = || {
                let detected = row.iter().filter(|value| value.abs() > 0.0).count();
                (detected as f64) < options.min_detection * n_samples as f64
            };
            let reason = if missing as f64 > options.max_missing * n_samples as f64 || missing == n_samples {
                Some(format!("more than {}% missing", 100.0 * options.max_missing.min(0.99)))
            } else if missing > 0 && options.missing == Missing::Drop {
                Some("missing values".into())
            } else if highest - lowest <= 4.0 * f64::EPSILON * highest.abs() {
                Some("constant".into())
            } else {
                (options.min_detection > 0.0 && is_seldom()).then(|| "seldom detected".into())
            };
            Ok((reason.is_none().then_some(profile), reason))
        });
        let (profiles, reasons): (Vec<_>, Vec<_>) = judged.into_iter().collect::<Result<Vec<_>>>()?.into_iter().unzip();
        self.set_aside(reasons);
        Ok(profiles.into_iter().flatten().collect())
    }

    /// Sets aside the genes that leave their floor too rarely to tell anything.
    pub fn set_aside_rare(&mut self, profiles: &[Profile], are_cells: bool) {
        // A single count can be ambient RNA or a doublet, so cells need more than bulk samples.
        const FEWEST_CELLS: usize = 10;
        const FEWEST_SAMPLES: usize = 5;
        // In a small table a tenth of the samples can be a whole condition, and in a tiny one a single sample.
        let in_a_condition = if self.samples.len() < 6 { 1 } else { (self.samples.len() / 10 + 1).max(2) };
        let fewest = (if are_cells { FEWEST_CELLS } else { FEWEST_SAMPLES }).min(in_a_condition);
        let reason = format!("seen in under {fewest} {}", if are_cells { "cells" } else { "samples" });
        self.set_aside(profiles.iter().map(|profile| (profile.above_floor < fewest).then(|| reason.clone())));
    }

    pub fn keep_most_variable(&mut self, count: usize, steps: &Steps) {
        let variances = self.look(&self.genes, |_, row| steps.variability(row));
        let mut order: Vec<usize> = (0..variances.len()).collect();
        order.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
        let mut reasons = vec![None; variances.len()];
        for at in order.into_iter().skip(count).filter(|&at| !self.genes[at].is_regulator) {
            reasons[at] = Some(format!("not among the {count} most variable"));
        }
        self.set_aside(reasons);
    }

    /// Sets aside the genes that are constant after `change`.
    pub fn set_aside_constant(&mut self, change: impl Fn(&Gene, &mut [f64]) + Sync) {
        let reasons = self.look(&self.genes, |gene, row| {
            change(gene, row);
            let (low, high) = stats::range(row);
            (low >= high || !(high - low).is_finite()).then(|| "constant once prepared".into())
        });
        self.set_aside(reasons);
    }
}
