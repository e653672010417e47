//! Weighted co-expression (Zhang and Horvath 2005): a soft threshold chosen by scale-free fit, and topological overlap.
//!
//! A correlation becomes a similarity between 0 and 1, and a soft threshold turns that into an adjacency. The threshold is
//! the mildest at which the genes' connectivities follow a power law. Pairs are ranked by their adjacency, or by how many
//! neighbours they share.
//!
//! Adjacencies are streamed, at samples x genes² in time. The overlap takes genes³ in time and genes² in memory.
//!
//! Beyond the WGCNA package, the power law must have a negative slope, and the sigmoid's midpoint is chosen as the power is.
//!
//! | file | job |
//! | --- | --- |
//! | `method.rs` | The options, the choice of threshold, and the ranking. |
//! | `adjacency.rs` | From correlations to similarities and adjacencies. |
//! | `scale_free.rs` | How well connectivities follow a power law. |
//! | `overlap.rs` | Topological overlap. |

mod adjacency;
mod method;
mod overlap;
mod scale_free;

pub use adjacency::{Adjacency, Similarity};
pub use method::Wgcna;
