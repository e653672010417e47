//! The commands, one to a file.

mod compare;
mod entrants;
mod evaluate;
mod infer;
mod menu;
mod merge;
mod networks;
mod prepare;
mod report;
mod simulate;

pub use menu::{declare, run};
