//! The types that data pass through: [`Table`], then [`Expression`], then [`Network`].

mod dependence;
mod edge;
mod expression;
mod forms;
mod layout;
mod network;
mod note;
mod prior;
mod reordering;
mod sheet;
mod source;
mod sparse;
mod table;
mod values;
mod views;

pub use dependence::Dependence;
pub use edge::Edge;
pub use expression::Expression;
pub(crate) use expression::count_pairs;
pub(crate) use forms::OtherForm;
pub use layout::Layout;
pub use network::{Column, ColumnValues, EDGES_PER_GENE, Network};
pub use note::{Note, NoteKind};
pub use prior::{Prior, Priors};
pub(crate) use reordering::Reordering;
pub(crate) use sheet::Replicates;
pub use sheet::{Design, SampleSheet};
pub(crate) use source::Source;
pub use source::Storage;
pub use sparse::Sparse;
pub use table::Table;
pub use values::Values;
