//! The shape of a network: degrees, modules and a layout.

mod degrees;
mod gene_table;
mod layout;
mod louvain;

pub use degrees::{degrees, pairs};
pub use gene_table::GeneTable;
pub use layout::layout;
pub use louvain::modules;
