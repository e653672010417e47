//! The types that data pass through: [`Table`], then [`Expression`], then [`Network`].

mod dependence;
mod expression;
mod network;
mod note;
mod prior;
mod sheet;
mod table;

pub use dependence::Dependence;
pub(crate) use expression::count_pairs;
pub use expression::{Expression, Layout};
pub use network::{Column, ColumnValues, Edge, Network};
pub use note::{Note, NoteKind};
pub use prior::{Prior, Priors};
pub(crate) use sheet::Replicates;
pub use sheet::{Design, SampleSheet};
pub use table::{Sparse, Table, Values};
