//! What is known of the samples: the sheet as text, and the design that follows from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::reordering::Reordering;
use crate::{Result, bad_input};

/// What is known about samples, as text: the columns `subject`, `series`, `time` and `perturbed`, and covariates.
#[derive(Debug, Clone, Default)]
pub struct SampleSheet {
    /// One name per row.
    pub samples: Vec<String>,
    /// Each column's heading and cells.
    pub columns: Vec<(String, Vec<String>)>,
}

impl SampleSheet {
    /// Moves the rows.
    pub(crate) fn reorder(&mut self, reordering: &Reordering) {
        reordering.apply(&mut self.samples);
        for (_, cells) in &mut self.columns {
            reordering.apply(cells);
        }
    }

    /// The cells under `heading`, in any letter case.
    pub fn column(&self, heading: &str) -> Option<&[String]> {
        self.columns.iter().find(|(name, _)| name.eq_ignore_ascii_case(heading)).map(|(_, cells)| &cells[..])
    }
}

/// The experiment behind the samples of an [`Expression`](super::Expression).
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Design {
    /// Per sample, its series and its time (NaN if missing); empty without time stamps.
    pub times: Vec<(String, f64)>,
    /// Per sample, the genes that were perturbed in it; empty if that is not known.
    pub perturbed: Vec<Vec<usize>>,
    /// Whether `perturbed` was told from the values, and not from a sample sheet.
    pub is_guessed: bool,
}

/// The samples that were taken at one time in one series.
pub(crate) type Replicates = Vec<usize>;

impl Design {
    /// Whether most of the `n_samples` samples are perturbations.
    pub(crate) fn is_screen(&self, n_samples: usize) -> bool {
        self.is_guessed || 2 * self.perturbed.iter().filter(|genes| !genes.is_empty()).count() > n_samples
    }

    /// The time points of each series in order. Every sample must have a time.
    pub(crate) fn series(&self, samples: &[String]) -> Result<Vec<Vec<Replicates>>> {
        if let Some(sample) = self.times.iter().position(|(_, time)| time.is_nan()) {
            bad_input!("sample {} has no time stamp. Give it one in the sample sheet", samples[sample]);
        }
        Ok(self.series_of_timed_samples())
    }

    /// As [`series`](Self::series), without the samples that have no time.
    pub(crate) fn series_of_timed_samples(&self) -> Vec<Vec<Replicates>> {
        let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (sample, (name, time)) in self.times.iter().enumerate() {
            if !time.is_nan() {
                by_name.entry(name).or_default().push(sample);
            }
        }
        let time = |sample: &usize| self.times[*sample].1;
        let mut series = Vec::new();
        for mut members in by_name.into_values() {
            members.sort_by(|a, b| time(a).total_cmp(&time(b)));
            series.push(members.chunk_by(|a, b| time(a) == time(b)).map(<[usize]>::to_vec).collect());
        }
        series
    }
}
