//! The files that regweave reads and writes. Errors say which file, where in it, and what to do.
//!
//! ```
//! let text = "gene;S1;S2;S3\nTP53;1,5;2;NA\nMDM2;0,25;4;1\n";
//! let table = regweave_io::parse_table(text.as_bytes(), &Default::default(), &Default::default())?;
//! assert_eq!(table.genes, ["TP53", "MDM2"]);
//! # Ok::<(), regweave::Error>(())
//! ```
//!
//! From a file to an edge table:
//!
//! ```
//! use regweave::{Context, Request, methods::Spca, prepare::prepare};
//! use regweave_io::write::{Format, write_network};
//!
//! let (path, context) = ("../../examples/demo/expression.tsv", Context::default());
//! let table = regweave_io::read_table(path.as_ref(), &Default::default(), &Default::default())?.table;
//! let data = prepare(table, &Default::default(), &Default::default(), &context)?.expression;
//! let network = regweave::infer(&Spca::default(), &data, &Request::default(), &context)?;
//! let mut out = Vec::new();
//! write_network(&mut out, &network, Format::Tsv, b'\t')?;
//! assert!(out.starts_with(b"source\ttarget\tscore"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod decode;
mod edge_columns;
mod edge_table;
#[cfg(feature = "hdf5")]
mod hdf5;
mod lists;
mod matrix_market;
mod network;
mod options;
mod orientation;
mod read;
pub mod shard;
mod sheet;
mod source;
mod tenx;
mod text;
mod truth;
pub mod write;
mod xlsx;

pub use edge_columns::EdgeColumns;
pub use lists::{read_list, read_pairs};
pub use network::read_network;
pub use options::{Axis, Decimal, Hints, Reading};
pub use read::{Loaded, files_of, orient_object, parse_table, read_table};
pub use sheet::read_sheet;
pub use source::checksum;
pub use truth::read_truth;
