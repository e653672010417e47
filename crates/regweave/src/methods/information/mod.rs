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

crate::options::declared_defaults!(Rn, C3net, Aracne, Clr, Mrnet);
