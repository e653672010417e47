//! Methods on the information of three genes.
//!
//! All of them follow from the mutual information of pairs and from the *synergy* of triplets:
//!
//! ```text
//! synergy(x, y, z) = I(x; y | z) - I(x; y)
//! ```
//!
//! It is the same whichever of the three genes is the given one. It is negative if the third gene explains the
//! dependence of the other two, as in a chain, and positive if it reveals one, as when two regulators act on a target
//! together.
//!
//! | file | job |
//! | --- | --- |
//! | `cmi.rs`, `dcm.rs` | Methods that remove the pairs which some third gene explains. |
//! | `first_order.rs` | The search for that gene, which they share. |
//! | `mi3.rs`, `sa_clr.rs`, `mi_cmi.rs` | Methods that also look for pairs of regulators that act together. |
//! | `sweep.rs` | The loop over all triplets, which they share. |
//! | `thresholds.rs` | The tests of significance. |

mod cmi;
mod dcm;
mod first_order;
mod mi3;
mod mi_cmi;
mod sa_clr;
mod sweep;
mod thresholds;

pub use cmi::Cmi;
pub use dcm::Dcm;
pub use mi_cmi::MiCmi;
pub use mi3::Mi3;
pub use sa_clr::SaClr;
