//! The values of the genes by which the samples are judged.

use rayon::prelude::*;

use crate::stats;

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

    fn genes_per_task(&self) -> usize {
        super::work::VALUES_PER_TASK.div_ceil(self.n_samples)
    }

    /// What `look` makes of each gene.
    pub fn map<T: Send>(&self, look: impl Fn(&[f64]) -> T + Sync + Send) -> Vec<T> {
        self.values.par_chunks(self.n_samples).with_min_len(self.genes_per_task()).map(look).collect()
    }

    /// The same genes after `change`.
    pub fn changed(&self, change: impl Fn(&mut [f64]) + Sync + Send) -> Self {
        let mut values = self.values.clone();
        values.par_chunks_mut(self.n_samples).with_min_len(self.genes_per_task()).for_each(change);
        Self { values, n_samples: self.n_samples }
    }

    /// Without the genes that a transform left with a value that is not finite.
    pub fn finite(self) -> Self {
        let is_finite = |gene: &&[f64]| gene.iter().all(|value| value.is_finite());
        Self { values: self.genes().filter(is_finite).collect::<Vec<_>>().concat(), ..self }
    }

    /// Each gene as a unit vector, with its outliers drawn in so that no single value makes two samples alike.
    pub fn standardised(&self) -> Self {
        // In standard deviations.
        const REACH: f64 = 4.0;
        let reach = REACH / (self.n_samples as f64).sqrt();
        self.changed(|gene| {
            stats::standardise(gene);
            gene.iter_mut().for_each(|value| *value = value.clamp(-reach, reach));
            stats::standardise(gene);
        })
    }
}
