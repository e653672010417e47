//! Expression values as they were read, before any is judged or changed.

use super::note::Note;
use super::sheet::SampleSheet;
use super::values::Values;
use crate::{Result, bad_input};

/// What a file held: there may be gaps (NaN) and repeated names.
#[derive(Debug, Clone)]
pub struct Table {
    /// One name per gene.
    pub genes: Vec<String>,
    /// One unique id per gene, where the format has ids beside the names.
    pub ids: Option<Vec<String>>,
    /// One name per sample.
    pub samples: Vec<String>,
    /// The values, gene by gene.
    pub values: Values,
    /// What the file itself says about its samples, such as their times.
    pub sheet: Option<SampleSheet>,
    /// What the reader decided or skipped, for the summary.
    pub notes: Vec<Note>,
}

impl Table {
    /// A table of `values`, gene by gene.
    pub fn new(genes: Vec<String>, samples: Vec<String>, values: Values) -> Result<Self> {
        let table = Self { genes, ids: None, samples, values, sheet: None, notes: Vec::new() };
        table.check_shape()?;
        Ok(table)
    }

    /// Names for an axis that has none: `S1`, `S2` and so on for the prefix `S`.
    pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("{prefix}{number}")).collect()
    }

    /// Exchanges genes and samples.
    pub fn transposed(self) -> Self {
        let values = self.values.transposed(self.samples.len());
        Self { genes: self.samples, samples: self.genes, values, ids: None, ..self }
    }

    pub(crate) fn check_shape(&self) -> Result<()> {
        let n_genes = self.genes.len();
        let n_samples = self.samples.len();
        let ids_fit = self.ids.as_ref().is_none_or(|ids| ids.len() == n_genes);
        if !ids_fit || !self.values.has_shape(n_genes, n_samples) {
            bad_input!("the values do not fit the names of {n_genes} genes and {n_samples} samples");
        }
        Ok(())
    }
}
