use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Result, bad_input};

/// What is known about samples, as text: the columns `series`, `time` and `perturbed`, and covariates.
#[derive(Debug, Clone, Default)]
pub struct SampleSheet {
    /// One name per row.
    pub samples: Vec<String>,
    /// Each column's heading and cells.
    pub columns: Vec<(String, Vec<String>)>,
}

impl SampleSheet {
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
}

impl Design {
    /// The samples of each series in order of time. Every sample must have a time of its own in its series.
    pub(crate) fn series(&self, samples: &[String]) -> Result<Vec<Vec<usize>>> {
        let mut series: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (sample, (name, time)) in self.times.iter().enumerate() {
            if time.is_nan() {
                bad_input!("sample {} has no time stamp. Give it one in the sample sheet", samples[sample]);
            }
            series.entry(name).or_default().push(sample);
        }
        for members in series.values_mut() {
            members.sort_by(|&a, &b| self.times[a].1.total_cmp(&self.times[b].1));
            if let Some(pair) = members.windows(2).find(|pair| self.times[pair[0]].1 == self.times[pair[1]].1) {
                let (first, second, time) = (&samples[pair[0]], &samples[pair[1]], self.times[pair[0]].1);
                bad_input!(
                    "time {time} is repeated in one series, in samples {first} and {second}. Give each replicate its own name in the sample sheet's `series` column"
                );
            }
        }
        Ok(series.into_values().collect())
    }
}
