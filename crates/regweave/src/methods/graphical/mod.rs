//! Graphical and causal methods. They model the data as Gaussian, and try to tell direct links from indirect ones.
//!
//! | methods | how they find edges | what they share |
//! | --- | --- | --- |
//! | `parcora`, `pc` | Tests of partial correlation, given a few genes. | `skeleton/` |
//! | `ggm`, `glasso` | The inverse of the correlation matrix, which conditions on all genes. | `marginal.rs` |
//! | `bn`, `sem`, `dbn` | A search for the directed graph with the best score. | `search/`, `score.rs`, `space.rs` |
//!
//! `pdag.rs` works out which edges have a direction, for `pc`, `bn` and `sem`.

mod bn;
mod dbn;
mod ggm;
mod glasso;
mod marginal;
mod parcora;
mod pc;
mod pdag;
mod score;
mod search;
mod sem;
mod skeleton;
mod space;

pub use bn::Bn;
pub use dbn::Dbn;
pub use ggm::Ggm;
pub use glasso::Glasso;
pub use parcora::{Parcora, Variant};
pub use pc::Pc;
pub use pdag::equivalence_class;
pub(super) use pdag::reaches;
pub use search::{Penalty, SearchOptions};
pub use sem::Sem;
