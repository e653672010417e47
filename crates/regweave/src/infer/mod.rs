//! Runs a method, and gives its edges their direction, cut, signs and support.

mod cut;
mod listing;
mod pearson;
mod resample;
mod run;
mod summary;

pub use run::{check_split, infer};
