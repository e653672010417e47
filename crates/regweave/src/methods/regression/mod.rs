//! Regression of each gene on the regulators, and ensembles.

mod consensus;
mod forest;

pub use consensus::Consensus;
pub use forest::Forest;
