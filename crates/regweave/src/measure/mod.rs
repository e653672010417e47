//! Measures of dependence between genes, and the one tiled driver that applies them to all pairs.
//!
//! | to measure | use |
//! | --- | --- |
//! | A linear or monotone link | [`Correlation`] |
//! | A link of any shape | [`information::Estimator`] |
//! | What is left of a link given other genes | [`conditional_information`] |
//!
//! The first two give a [`PairMeasure`], which computes values when asked. [`Pairs`] finds the strongest of them, and a
//! [`PairMatrix`] stores them all.

mod blockwise;
mod coefficient;
pub(crate) mod conditional;
mod correlations;
mod effort;
pub mod information;
mod kendall;
pub(crate) mod lagged;
mod matrix;
mod pair_measure;
pub(crate) mod pairs;
#[cfg(target_arch = "x86_64")]
mod panels;
mod rough;
mod scale;
mod statistic;
#[cfg(test)]
mod tests;
mod vectors;

pub use coefficient::Correlation;
pub use conditional::{Conditional, conditional_information};
pub(crate) use correlations::Correlations;
pub(crate) use effort::Effort;
pub use matrix::PairMatrix;
pub(crate) use pair_measure::Mapped;
pub use pair_measure::PairMeasure;
pub use pairs::Pairs;
pub use scale::Scale;
pub(crate) use statistic::Statistic;
pub(crate) use vectors::Vectors;
