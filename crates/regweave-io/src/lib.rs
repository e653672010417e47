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

#[cfg(feature = "hdf5")]
mod hdf5;
mod lists;
mod network;
mod orientation;
mod read;
pub mod shard;
mod source;
mod tenx;
mod text;
pub mod write;
mod xlsx;

pub use lists::{read_list, read_pairs, read_sheet, read_truth};
pub use network::{EdgeColumns, read_network};
pub use orientation::{Axis, Hints};
pub use read::{Loaded, Reading, files_of, orient_object, parse_table, read_table};
pub use source::checksum;
pub use text::Decimal;
