//! Tree ensembles per target, as in GENIE3 (Huynh-Thu et al. 2010): a regulator's importance is the variance that its
//! splits explain. A target costs about the trees times the candidates times `n log n`, for `n` samples.
//!
//! We depart from GENIE3 so that one vector instruction can try a threshold on up to sixteen regulators:
//!
//! - Regulators are binned to one byte, and a node's candidates are neighbours in a random order (`arrangement.rs`).
//! - A candidate is tried at the values of four of the node's samples, and not at all of them (`split.rs`).
//! - Small nodes are not split, and a tree draws a limited number of samples (`method.rs`).

mod arrangement;
mod grower;
mod method;
mod split;

pub use method::Forest;
