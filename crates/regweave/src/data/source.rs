//! Where the values of an [`Expression`](super::Expression) come from.

/// How the values behind an [`Expression`](super::Expression) are held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// Every prepared value is in memory. Reading a gene is a copy, and a kernel may hold all genes.
    Dense,
    /// Only the input's values that are not zero are in memory, and a gene is prepared anew each time that it is read.
    /// All genes at once may not fit, so a kernel should take them block by block, and seldom.
    Sparse,
}

/// Gives prepared values gene by gene. A source either holds values, or is a view of another one and has its storage.
pub(crate) trait Source: Send + Sync {
    fn storage(&self) -> Storage;

    /// Copies one gene's values into `out`, which has room for every sample.
    fn read(&self, gene: usize, out: &mut [f64]);
}

/// Prepared values that were stored, gene by gene.
pub(super) struct Restored {
    pub values: Vec<f64>,
    /// That of the data when they were stored. Kernels are chosen by it, and must round as they did then.
    pub storage: Storage,
}

impl Source for Restored {
    fn storage(&self) -> Storage {
        self.storage
    }

    fn read(&self, gene: usize, out: &mut [f64]) {
        out.copy_from_slice(&self.values[gene * out.len()..][..out.len()]);
    }
}
