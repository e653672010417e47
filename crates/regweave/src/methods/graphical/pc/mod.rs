//! The PC algorithm (Spirtes et al. 1993) in its order-independent form, with the majority rule for colliders
//! (Colombo and Maathuis 2014).
//!
//! It finds the skeleton by Fisher's z test, directs the colliders, and then directs what follows from those. Time grows as
//! edges x degree to the power of the highest order, and memory as genes².
//!
//! Beyond the papers, the default also tests each edge against shuffled data, and the majority rule looks at fewer sets
//! around hubs.
//!
//! `method.rs` has the options and the test, and `orient.rs` directs the edges.

mod method;
mod orient;

pub use method::Pc;
