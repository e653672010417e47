//! The dynamic Bayesian network (Murphy and Mian 1999): each gene is regressed on its own past and on the past of its
//! parents.
//!
//! Published models differ widely. Ours is linear and Gaussian, with no edges inside a time point. A gene's own previous
//! value is always a parent, because without it any two smooth series would look linked. The other parents come from the
//! search that `bn` uses. For each lag, time grows as samples x regulators x genes, and memory as regulators x genes.
//!
//! `unrolled.rs` turns the series into variables and measures the evidence for an edge; `method.rs` does the rest.

mod method;
mod unrolled;

pub use method::Dbn;
