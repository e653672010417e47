//! The Gaussian graphical model by shrinkage (Schäfer and Strimmer 2005).
//!
//! The correlation matrix is shrunk towards the identity, so that it can be inverted however few the samples are. Its
//! inverse gives each pair's partial correlation given all other genes. Shrunk values do not follow the textbook null, so
//! a null is fitted to the values themselves, and an edge is kept by its local false discovery rate.
//!
//! With more genes than samples, time grows as samples x regulators x genes, and memory as samples x genes. Beyond the
//! paper, the default also tests each edge against shuffled data, and a few genes get an exact test instead of the fit.
//!
//! | file | job |
//! | --- | --- |
//! | `method.rs` | The options, and which test decides the edges. |
//! | `shrinkage.rs` | The shrinkage and the partial correlations. |
//! | `local_fdr.rs` | The fitted null and the local false discovery rates. |

mod local_fdr;
mod method;
mod shrinkage;

pub use method::Ggm;
