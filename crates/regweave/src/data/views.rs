//! Sources that show another source in a new way, without a copy.

use std::sync::Arc;

use super::source::{Source, Storage};

/// Some genes of a source, in any order.
pub(super) struct Genes {
    pub whole: Arc<dyn Source>,
    /// Per gene, its number in `whole`.
    pub numbers: Vec<usize>,
}

impl Source for Genes {
    fn storage(&self) -> Storage {
        self.whole.storage()
    }

    fn read(&self, gene: usize, out: &mut [f64]) {
        self.whole.read(self.numbers[gene], out);
    }
}

/// New samples, each the mean of some samples of a source.
pub(super) struct Samples {
    pub whole: Arc<dyn Source>,
    /// The number of samples of `whole`.
    pub n_whole: usize,
    /// Per sample, those of `whole` that it is the mean of.
    pub members: Vec<Vec<usize>>,
}

impl Source for Samples {
    fn storage(&self) -> Storage {
        self.whole.storage()
    }

    fn read(&self, gene: usize, out: &mut [f64]) {
        let mut all = vec![0.0; self.n_whole];
        self.whole.read(gene, &mut all);
        for (out, members) in out.iter_mut().zip(&self.members) {
            *out = match members[..] {
                [only] => all[only],
                _ => members.iter().map(|&sample| all[sample]).sum::<f64>() / members.len() as f64,
            };
        }
    }
}

/// A source whose genes each pass through a function of their number and their values.
pub(super) struct Changed<F> {
    pub original: Arc<dyn Source>,
    pub change: F,
}

impl<F: Fn(usize, &mut [f64]) + Send + Sync> Source for Changed<F> {
    fn storage(&self) -> Storage {
        self.original.storage()
    }

    fn read(&self, gene: usize, out: &mut [f64]) {
        self.original.read(gene, out);
        (self.change)(gene, out);
    }
}
