//! The skeleton that `parcora` and `pc` share: an edge goes if some set of genes separates its ends.
//!
//! A set separates two genes if their partial correlation given the set is not significant. The size of the set is the
//! order of the test. Orders are taken in turn from 0, and the neighbours are frozen during each, so the result does not
//! depend on the order of the edges (Colombo and Maathuis 2014).
//!
//! The whole correlation matrix is held. At order k, an edge whose ends have d neighbours takes up to C(d, k) tests.
//!
//! `prune.rs` holds the edges and runs the orders. `sets.rs` tries the sets of one edge.

mod prune;
mod sets;

pub(super) use prune::{Admission, Criterion, Outcome, Skeleton, Verdict};
pub(super) use sets::{Neighbours, Pool, scan_sets};
