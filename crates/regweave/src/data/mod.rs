//! The types that data pass through: [`Table`], then [`Expression`], then [`Network`].

mod dependence;
mod edge;
mod expression;
mod network;
mod note;
mod prior;
mod sheet;
mod sparse;
mod table;
mod values;

pub use dependence::Dependence;
pub use edge::Edge;
pub(crate) use expression::count_pairs;
pub use expression::{Expression, Layout};
pub use network::{Column, ColumnValues, EDGES_PER_GENE, Network};
pub use note::{Note, NoteKind};
pub use prior::{Prior, Priors};
pub(crate) use sheet::Replicates;
pub use sheet::{Design, SampleSheet};
pub use sparse::Sparse;
pub use table::Table;
pub use values::Values;
