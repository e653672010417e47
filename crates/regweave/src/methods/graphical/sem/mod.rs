//! The structural equation model `x = B x + e` (Xiong et al. 2004), fitted by maximum likelihood.
//!
//! B holds the edges' weights, and the errors e are independent and Gaussian. Unlike a Bayesian network, the model may
//! have feedback loops. Its likelihood splits over the strongly connected components of the graph, so each of those is
//! fitted alone. Without loops, time and memory grow as regulators x genes.
//!
//! The structure is given, or comes from the search that `bn` uses, which hill climbing with loops may then improve.
//!
//! | file | job |
//! | --- | --- |
//! | `method.rs` | The options, the choice of structure, and what is written. |
//! | `fit.rs` | The fit of one component. |
//! | `fitter.rs` | The fit of a whole structure. |
//! | `cycles.rs` | The search that may form loops. |

mod cycles;
mod fit;
mod fitter;
mod method;

pub use method::Sem;
