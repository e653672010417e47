//! Methods on the mutual information of pairs.

mod aracne;
mod clr;
mod mrnet;
mod relevance;

pub use aracne::{Aracne, Tolerance};
pub(super) use clr::Background;
pub use clr::Clr;
pub use mrnet::Mrnet;
pub use relevance::{C3net, Rn};
