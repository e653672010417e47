//! Conditioning on sets of genes, for Gaussian data.
//!
//! One incremental Cholesky factorisation (`residuals.rs`) says what a set leaves of two genes. `subsets.rs` runs it
//! over every set of a size, and `formulas.rs` turns what is left into a measure. `one_set.rs` does all that for a single
//! set.

mod formulas;
mod one_set;
mod residuals;
mod subsets;

pub use formulas::Conditional;
pub use one_set::conditional_information;
pub(crate) use residuals::{LEAST_VARIANCE, Residuals};
pub(crate) use subsets::{Subsets, Visit, next_subset};
