//! Estimators of mutual information, for pairs and for triplets of genes.
//!
//! | [`Estimator`] | sees | cost of a pair, for `n` samples |
//! | --- | --- | --- |
//! | `Gaussian` | linear links | `n` |
//! | `Spearman`, `Copula` | monotone links | `n` |
//! | `Binned`, `Adaptive` | links of any shape | `n` |
//! | `Bspline` | links of any shape | `n` times the bins squared |
//! | `Knn` | links of any shape, with the least bias | `n^1.5` |

mod adaptive;
pub(crate) mod binned;
mod bspline;
mod counting;
mod entropy;
mod estimator;
mod knn;
mod options;
pub(crate) mod triplets;

pub use estimator::Estimator;
pub use options::{Binning, Bins, Entropy, Tuning};
