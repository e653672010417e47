//! Scoring a network against a reference.
//!
//! [`evaluate`] chooses the pairs of genes that are judged, ranks them by the network's scores, and measures how early
//! the reference's edges come. [`classify`] says how each single edge relates to the reference.

mod classes;
mod evaluation;
mod judged;
mod options;
mod ranking;
mod scores;
mod truth;

pub use classes::{Class, classify};
pub use evaluation::{Evaluation, evaluate};
pub use options::{Convention, Judged, Scoring};
pub use scores::{Cut, Point, Scores};
pub use truth::Truth;
