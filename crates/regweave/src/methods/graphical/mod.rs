//! Graphical and causal methods, for Gaussian data.

mod bn;
mod dbn;
mod ggm;
mod glasso;
mod local_fdr;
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
