//! The consensus: randomise, infer, combine.
//!
//! Each member's evidence is put on one scale, as a multiple of what a target's average regulator gets, and added up.
//! One quantity adapts the sum to the data: how well ridge regression predicts a target on new samples. Where it
//! predicts well, the data can support conditioning on every regulator, and ridge counts. Where it does not, sparse
//! selection counts, and so does the prior that a gene with some clear targets is more likely a regulator than a target.
//!
//! That evidence is relative: a gene that nothing regulates has a best regulator too. So it is lowered by the
//! probability that the two genes are unrelated, which comes from tests of the pair alone.
//!
//! Time grows with regulators times genes times samples, and memory with regulators times genes.
//!
//! | file | job |
//! | --- | --- |
//! | `method.rs` | The options, and the steps in their order. |
//! | `members.rs`, `panel.rs` | What the members are, and running them. |
//! | `stepwise.rs`, `ridge.rs` | The two linear members. |
//! | `knockouts.rs` | The evidence of perturbations. |
//! | `scores.rs` | From the members' evidence to one score per edge. |
//! | `cut.rs` | The default network. |

mod cut;
mod knockouts;
mod members;
mod method;
mod panel;
mod ridge;
mod scores;
mod stepwise;

pub use method::Consensus;
