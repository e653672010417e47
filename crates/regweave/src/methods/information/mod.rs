//! Methods on the mutual information of pairs.
//!
//! | file | method | keeps or ranks a pair by |
//! | --- | --- | --- |
//! | `relevance.rs` | [`Rn`] | whether its information is significant |
//! | `relevance.rs` | [`C3net`] | that, and whether it is one of its genes' strongest |
//! | `aracne.rs` | [`Aracne`] | significance, and whether it is the weakest edge of a triangle |
//! | `clr.rs` | [`Clr`] | how far it stands out from its genes' other pairs |
//! | `mrnet.rs` | [`Mrnet`] | what it adds to the genes that were already selected for a target |

mod aracne;
mod clr;
mod mrnet;
mod relevance;

pub use aracne::{Aracne, Tolerance};
pub(super) use clr::Background;
pub use clr::Clr;
pub use mrnet::Mrnet;
pub use relevance::{C3net, Rn};
