//! Co-expression methods. They say which genes vary together, directly or not.
//!
//! | module | methods | what decides an edge |
//! | --- | --- | --- |
//! | `hard_threshold` | `correlation` | The size of the correlation. |
//! | `mutual` | `symmetric-n`, `asymmetric-n` | Each gene's rank among the other's partners. |
//! | `wgcna` | `wgcna` | Nothing: it weighs every pair, by a soft threshold or by shared neighbours. |

mod hard_threshold;
mod mutual;
mod wgcna;

pub use hard_threshold::HardThreshold;
pub use mutual::{AsymmetricN, Nearness, SymmetricN};
pub use wgcna::{Adjacency, Similarity, Wgcna};
