//! The tiled, parallel driver over all pairs that touch a regulator, and the consumers of its tiles.
//!
//! | file | job |
//! | --- | --- |
//! | `tiles.rs` | Cuts the pairs into tiles, and hands their values to workers. |
//! | `screen.rs` | Finds the few pairs of a tile that can be strong enough. |
//! | `best.rs` | The best pairs of all. |
//! | `neighbours.rs` | The best pairs of each gene, or of each component. |
//! | `sums.rs` | Sums over each gene's pairs. |
//!
//! No consumer stores the matrix. Tile shapes depend on the data alone, never on threads or shards, so neither do the
//! results.

mod best;
mod neighbours;
mod screen;
mod sums;
mod tiles;

pub(crate) use best::{ByStrength, Scorer};
pub use tiles::Pairs;
pub(crate) use tiles::{FEWER_GENES, FEWER_STORED_GENES, Row, Tile};
