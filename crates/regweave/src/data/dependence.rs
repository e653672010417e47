//! How the samples depend on each other: units, and the memory of time series.

use serde::{Deserialize, Serialize};

/// How the samples depend on each other. The default is independent samples.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Dependence {
    /// The samples of each unit: a subject, a time point, or near copies. Every sample is in one; empty if all
    /// samples are independent.
    pub units: Vec<Vec<usize>>,
    /// The typical gene's correlation between two samples of one unit.
    pub likeness: f64,
    /// The units of each series in order of time; empty unless genes remember their past.
    pub series: Vec<Vec<usize>>,
    /// The typical gene's correlation between one time point and the next.
    pub memory: f64,
    /// How many of the slowest waves of a series can carry its memory. What is faster counts as noise.
    pub waves: usize,
}

impl Dependence {
    /// By what factor the samples of a unit of `size` raise the variance of a correlation between unrelated genes.
    /// This is Kish's design effect for the product of two genes, whose likeness is the square of theirs.
    pub(crate) fn design_effect(&self, size: usize) -> f64 {
        1.0 + (size - 1) as f64 * self.likeness.powi(2)
    }

    /// The share of `n_samples` that are as good as independent. For series it follows Bartlett (1935).
    pub(crate) fn independent_share(&self, n_samples: usize) -> f64 {
        if self.units.is_empty() {
            return 1.0;
        }
        // Each unit counts for its size over its design effect. Two series with lag-one correlation r count for
        // (1 - r²) / (1 + r²) of their length; here r² is scaled by the share of units that follow another.
        let in_units: f64 = self.units.iter().map(|unit| unit.len() as f64 / self.design_effect(unit.len())).sum();
        let steps: usize = self.series.iter().map(|series| series.len() - 1).sum();
        let shared = self.memory.powi(2) * steps as f64 / self.units.len() as f64;
        in_units / n_samples as f64 * (1.0 - shared) / (1.0 + shared)
    }
}
