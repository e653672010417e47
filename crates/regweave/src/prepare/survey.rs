//! A survey: the values of the genes by which the samples are judged, held densely.
//!
//! A flaw of a sample shows in all its genes, so some hundred genes tell it as well as all would. That keeps the cost
//! of judging independent of the number of genes. `Rows::surveyed` chooses them.

use rayon::prelude::*;

use crate::stats;

/// How many genes of `n_samples` to hand to a thread at once.
pub(super) fn genes_per_task(n_samples: usize) -> usize {
    // Less work than this is not worth handing to another thread.
    const VALUES_PER_TASK: usize = 16_384;
    VALUES_PER_TASK.div_ceil(n_samples)
}

/// Some genes' values, held densely.
#[derive(Clone)]
pub(super) struct Survey {
    /// Gene by gene.
    pub values: Vec<f64>,
    pub n_samples: usize,
}

impl Survey {
    pub fn n_genes(&self) -> usize {
        self.values.len() / self.n_samples
    }

    pub fn genes(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.n_samples)
    }

    /// What `look` makes of each gene.
    pub fn map<T: Send>(&self, look: impl Fn(&[f64]) -> T + Sync + Send) -> Vec<T> {
        self.values.par_chunks(self.n_samples).with_min_len(genes_per_task(self.n_samples)).map(look).collect()
    }

    /// The same genes after `change`.
    pub fn changed(&self, change: impl Fn(&mut [f64]) + Sync + Send) -> Self {
        let mut values = self.values.clone();
        values.par_chunks_mut(self.n_samples).with_min_len(genes_per_task(self.n_samples)).for_each(change);
        Self { values, n_samples: self.n_samples }
    }

    /// Without the genes that a transform left with a value that is not finite.
    pub fn finite(self) -> Self {
        let finite: Vec<&[f64]> = self.genes().filter(|gene| gene.iter().all(|value| value.is_finite())).collect();
        Self { values: finite.concat(), n_samples: self.n_samples }
    }

    /// Each gene as a centred unit vector, with its outliers drawn in so that no single value makes two samples alike.
    pub fn standardised(&self) -> Self {
        // Only one Gaussian value in 16,000 lies further out, so ordinary genes are left as they are.
        const MOST_DEVIATIONS: f64 = 4.0;
        // The standard deviation of a centred unit vector is 1 / sqrt(samples).
        let limit = MOST_DEVIATIONS / (self.n_samples as f64).sqrt();
        self.changed(|gene| {
            stats::standardise(gene);
            for value in gene.iter_mut() {
                *value = value.clamp(-limit, limit);
            }
            stats::standardise(gene);
        })
    }
}
