//! What was decided about the values and the samples, for the summary and the run record.

use serde::{Deserialize, Serialize};

use super::choices::ValueKind;
use crate::data::Note;
use crate::examples;

/// The model of the values and the samples.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Check {
    /// What the values were taken to be.
    pub values: Option<ValueKind>,
    /// Whether they were taken to be single cells.
    pub cells: bool,
    /// The number that stood for a missing value.
    pub missing_value: Option<f64>,
    /// The smallest and the largest scale that was taken out: factors, or for logged values offsets.
    pub scales: Option<[f64; 2]>,
    /// Whether a trend in depth was taken out too.
    pub depth_trend: bool,
    /// The noisy samples with their weights, the noisiest first.
    pub weighted_down: Vec<(String, f64)>,
    /// The units, if some samples repeat each other.
    pub units: Option<Units>,
    /// The typical gene's correlation between one time point and the next, if there is any.
    pub memory: Option<f64>,
    /// Whether the table was taken for a knock-out screen that came without a sheet.
    pub screen: bool,
    /// Each removed component's share of the variance.
    pub removed_components: Vec<f64>,
    /// A component that is left, and dominates the genes or splits the samples.
    pub structure: Option<HiddenStructure>,
    /// The number of independent samples that the data are worth.
    pub effective_samples: usize,
}

/// Samples that repeat each other.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Units {
    /// How many units there are.
    pub count: usize,
    /// The typical gene's correlation between two samples of one.
    pub likeness: f64,
    /// The groups that were told from the values; none if the sheet declared the units.
    pub near_copies: Vec<Vec<String>>,
}

/// The first principal component of the samples.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HiddenStructure {
    /// Its share of the variance.
    pub share: f64,
    /// If the samples fall into two groups along it, the smaller one.
    pub group: Vec<String>,
}

impl Check {
    /// One sentence or two for each finding about `n_samples` samples, with what to do about it.
    pub(super) fn notes(&self, n_samples: usize) -> Vec<Note> {
        let findings = [
            self.describe_scales(),
            self.describe_trend(),
            self.describe_weights(n_samples),
            self.units.as_ref().map(|units| units.describe(n_samples)),
            self.describe_memory(),
            self.describe_screen(),
            self.describe_removed_components(),
            self.structure.as_ref().map(|structure| structure.describe(n_samples)),
        ];
        findings.into_iter().flatten().map(Note::new).collect()
    }

    fn describe_scales(&self) -> Option<String> {
        let [least, most] = self.scales?;
        let range = match self.values {
            Some(ValueKind::Logged) => format!("offsets from {least:.2} to {most:+.2}"),
            _ => format!("{least:.2} to {most:.2} times the median"),
        };
        Some(format!("samples: their scales differ ({range}), and were evened out; `--without scales` overrules this"))
    }

    fn describe_trend(&self) -> Option<String> {
        let text = "samples: what depth still explains, as a cubic in its logarithm, is kept out of the edges";
        self.depth_trend.then(|| text.to_owned())
    }

    fn describe_weights(&self, n_samples: usize) -> Option<String> {
        if self.weighted_down.is_empty() {
            return None;
        }
        let count = self.weighted_down.len();
        let named = examples(self.weighted_down.iter().map(|(name, weight)| format!("{name} ({weight:.3})")));
        Some(format!(
            "samples: {count} of {n_samples} lie far out in most genes, and are weighted down: {named}. Leave out any that failed; `--without weights` gives all the same weight"
        ))
    }

    fn describe_memory(&self) -> Option<String> {
        let memory = self.memory?;
        Some(format!(
            "samples: a gene correlates by {memory:.2} from one time point to the next, and tests allow for that"
        ))
    }

    fn describe_screen(&self) -> Option<String> {
        let text = "samples: the table looks like a knock-out screen, so single samples count in full. Name the genes in a sheet's `perturbed` column to have their effects tested";
        self.screen.then(|| text.to_owned())
    }

    fn describe_removed_components(&self) -> Option<String> {
        if self.removed_components.is_empty() {
            return None;
        }
        let count = self.removed_components.len();
        let percent = 100.0 * self.removed_components.iter().sum::<f64>();
        Some(format!("regressed out {count} components, with {percent:.0}% of the variance"))
    }
}

impl Units {
    fn describe(&self, n_samples: usize) -> String {
        let Self { count, likeness, near_copies } = self;
        let origin = if near_copies.is_empty() {
            "the sheet's subjects or time points are units".to_owned()
        } else {
            let groups = examples(near_copies.iter().map(|group| group.join("+")));
            format!("some are near copies ({groups}; a `subject` column or `--without units` overrules this)")
        };
        format!(
            "samples: {origin}, so tests count {count} units and not {n_samples} samples. Within a unit a gene correlates by {likeness:.2}"
        )
    }
}

impl HiddenStructure {
    fn describe(&self, n_samples: usize) -> String {
        let finding = match self.group.len() {
            0 => "one component dominates".to_owned(),
            size => {
                format!("they fall into two groups, of {size} ({}) and {}", examples(&self.group), n_samples - size)
            }
        };
        let percent = 100.0 * self.share;
        format!(
            "samples: {finding}, with {percent:.0}% of the variance, so many edges will reflect that. If it is a batch or a cell type, name it in `--covariates`, choose samples with `--where`, or use `--remove-components`"
        )
    }
}
