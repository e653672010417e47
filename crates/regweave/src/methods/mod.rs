//! The methods. Each is a struct of options that implements [`Method`], with one line in `registry.rs`.
//!
//! A method of your own needs no such line: hand it to [`infer`](crate::infer()). The example `own_method` shows one.

mod catalogue;
mod coexpression;
mod entry;
mod graphical;
mod information;
mod method;
mod path;
mod registry;
mod regression;
mod request;
mod triplet;
mod votes;

pub use catalogue::{REGISTRY, find, from_label};
pub use coexpression::*;
pub use entry::{Entry, split_label};
pub use graphical::*;
pub use information::*;
pub use method::{Method, PriorUse, Task};
pub use path::*;
pub use regression::*;
pub use request::{DEFAULT_LENGTH, Edges, Request, Resampling};
pub use triplet::*;
pub use votes::{Vote, Votes};
