//! The table on its way through preparation, with the means to look at its genes, rewrite them and set them aside.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::gene::Gene;
use super::survey::{self, Survey};
use crate::data::{Note, Reordering, Values};
use crate::{Context, Result, examples};

/// Genes that were left out for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetAside {
    /// Why.
    pub reason: String,
    /// Their names.
    pub genes: Vec<String>,
}

/// The genes that are still in, and what has been done so far.
#[derive(Clone)]
pub(super) struct Work {
    /// The stored rows. Setting a gene aside leaves its row here.
    pub values: Arc<Values>,
    pub samples: Vec<String>,
    pub genes: Vec<Gene>,
    pub set_aside: Vec<SetAside>,
    pub notes: Vec<Note>,
}

impl Work {
    pub fn genes_per_task(&self) -> usize {
        survey::genes_per_task(self.samples.len())
    }

    /// The stored values of a gene that is one row. Those of a sparse table leave out the zeros.
    pub fn stored(&self, gene: &Gene) -> &[f64] {
        self.values.stored(gene.rows[0], self.samples.len())
    }

    /// Hands `visit` each sample and value of a gene that is one row, unless the value is zero or missing.
    pub fn each_non_zero(&self, gene: &Gene, visit: impl FnMut(usize, f64)) {
        self.values.each_non_zero(gene.rows[0], self.samples.len(), visit);
    }

    /// What `look` makes of each of `genes`. It gets a copy of the values, which it may change.
    pub fn map_genes<T: Send>(&self, genes: &[Gene], look: impl Fn(&Gene, &mut [f64]) -> T + Sync) -> Vec<T> {
        let new_row = || vec![0.0; self.samples.len()];
        let look_at = |row: &mut Vec<f64>, gene: &Gene| {
            gene.read(&self.values, row);
            look(gene, row)
        };
        genes.par_iter().with_min_len(self.genes_per_task()).map_init(new_row, look_at).collect()
    }

    /// Per sample, how many of `genes` have a value there that `is_counted` accepts.
    pub fn count_per_sample(&self, genes: &[Gene], is_counted: impl Fn(f64) -> bool) -> Vec<usize> {
        let mut counts = vec![0; self.samples.len()];
        let mut row = vec![0.0; self.samples.len()];
        for gene in genes {
            gene.read(&self.values, &mut row);
            for (count, &value) in counts.iter_mut().zip(&row) {
                *count += usize::from(is_counted(value));
            }
        }
        counts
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

    /// Replaces the stored values by what `change` makes of them, held densely with one row for each gene.
    pub fn rewrite(&mut self, change: impl Fn(&Gene, &mut [f64]) + Sync, context: &Context) -> Result<()> {
        let bytes = size_of::<f64>() as f64 * (self.genes.len() * self.samples.len()) as f64;
        context.check_memory(bytes, "the prepared values", "`--genes` or `--top-genes`")?;
        self.values = Arc::new(Values::Dense(self.survey(&self.genes, change).values));
        for (row, gene) in self.genes.iter_mut().enumerate() {
            gene.rows = vec![row];
        }
        Ok(())
    }

    /// Moves the samples.
    pub fn reorder(&mut self, reordering: &Reordering, context: &Context) -> Result<()> {
        if reordering.changes_nothing() {
            return Ok(());
        }
        reordering.apply(&mut self.samples);
        match Arc::get_mut(&mut self.values) {
            Some(values) => values.reorder(reordering),
            // Another view still needs the rows as they are.
            None => self.rewrite(|_, row| reordering.apply(row), context)?,
        }
        Ok(())
    }

    /// Makes a gap of every value that equals `marker`.
    pub fn mark_missing(&mut self, marker: f64, context: &Context) -> Result<()> {
        let mark = |_: &Gene, row: &mut [f64]| {
            for value in row {
                if *value == marker {
                    *value = f64::NAN;
                }
            }
        };
        self.rewrite(mark, context)
    }

    /// Sets aside each gene that has a reason, and adds a note for each reason. `reasons` has one item for each gene.
    pub fn set_aside(&mut self, reasons: impl IntoIterator<Item = Option<String>>) {
        let mut reasons = reasons.into_iter();
        let mut groups: Vec<SetAside> = Vec::new();
        self.genes.retain(|gene| {
            let Some(reason) = reasons.next().flatten() else { return true };
            match groups.iter_mut().find(|group| group.reason == reason) {
                Some(group) => group.genes.push(gene.name.clone()),
                None => groups.push(SetAside { reason, genes: vec![gene.name.clone()] }),
            }
            false
        });
        for SetAside { reason, genes } in &groups {
            self.notes.push(Note::new(format!("set aside {} ({reason}): {}", genes.len(), examples(genes))));
        }
        self.set_aside.extend(groups);
    }
}
