//! Writing networks and tables.
//!
//! [`write_network`] hands a network to the writer of its [`Format`]. The writers take any stream; [`stage`] gives
//! them one that replaces a file whole or not at all.

mod atomic;
mod cells;
mod delimited;
mod exports;
mod format;
mod graphs;
mod lines;
mod network;
mod workbook;

pub use atomic::{Staged, check_destination, is_stream, stage};
pub use cells::headings;
pub use delimited::{write_expression, write_rows};
pub use format::Format;
pub use network::write_network;
