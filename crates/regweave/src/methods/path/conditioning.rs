//! What the engine needs from an estimator: the dependence of two genes given each set of some others.

use crate::measure::conditional::{Subsets, Visit};

/// A worker's scratch space for a [`Conditioning`]. Only the Gaussian one uses it.
#[derive(Default)]
pub(super) struct Scratch {
    pub subsets: Subsets,
    /// The patch of correlations that was used last.
    pub patch: Option<usize>,
    /// Per gene, its row in that patch.
    pub row_of: Vec<u32>,
    /// The rows of the candidates at hand.
    pub rows: Vec<u32>,
}

/// Gives a *key* for each conditioning set of an edge. Keys rise with the measure's value, so they can be compared in
/// its place, and only the few that are reported need to be turned into values.
pub(super) trait Conditioning: Sync {
    /// Visits every set of `size` of the `candidates`, which are common neighbours of `ends`. Sets come in groups that
    /// differ only in their last member; see [`Visit`]. Returns false if `visit` stopped the scan.
    fn scan(&self, scratch: &mut Scratch, ends: (usize, usize), candidates: &[u32], size: usize, visit: Visit) -> bool;

    fn key_of_value(&self, value: f64) -> f64;

    fn value_of_key(&self, key: f64) -> f64;
}
