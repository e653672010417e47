//! Regression of each gene on the regulators, and ensembles.

mod forest;

pub use forest::Forest;

crate::options::declared_defaults!(Forest);
