//! The types that data pass through: [`Table`], then [`Expression`], then [`Network`].

mod expression;
mod network;
mod sheet;
mod table;

pub use expression::{Expression, Layout};
pub use network::{Column, ColumnValues, Edge, Network};
pub use sheet::{Design, SampleSheet};
pub use table::{Sparse, Table, Values};
