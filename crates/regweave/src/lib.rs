//! Infers gene and protein regulatory networks from expression data.
//!
//! This crate is the science: it reads no files and prints nothing. Data run one way, from a [`Table`](data::Table)
//! through [`prepare`](prepare::prepare) to an [`Expression`](data::Expression), and through [`infer()`] with one of
//! the [`methods`] to a [`Network`](data::Network).
//!
//! ```
//! use regweave::prepare::{Annotations, Preparation, prepare};
//! use regweave::{Context, Request, evaluate, methods::Spca, simulate};
//!
//! let context = Context::default();
//! let simulated = simulate::Simulation { genes: 40, samples: 200, ..Default::default() }.run(&context)?;
//! let data = prepare(simulated.table, &Annotations::default(), &Preparation::default(), &context)?.expression;
//! let network = regweave::infer(&Spca::default(), &data, &Request::default(), &context)?;
//! let scores = evaluate::evaluate(&network, &simulated.truth, &Default::default())?;
//! assert!(scores.undirected.average_precision > 5.0 * scores.undirected.chance);
//! # Ok::<(), regweave::Error>(())
//! ```
#![warn(missing_docs)]

// The derive macros write `::regweave::`, here as in any other crate.
extern crate self as regweave;

mod context;
pub mod data;
mod error;
pub mod evaluate;
mod infer;
mod linalg;
pub mod measure;
pub mod methods;
pub mod options;
pub mod prepare;
mod random;
pub mod significance;
mod simd;
pub mod simulate;
mod spelling;
mod stats;
pub mod structure;
mod top;

pub use context::{Context, Monitor, Splitter};
pub use data::Priors;
pub use error::{Error, OptionError, Result, examples};
pub use infer::{check_split, infer};
pub use methods::{DEFAULT_LENGTH, Edges, Request, Resampling, Votes};
pub use simd::{Level as VectorLevel, level as vector_level};
pub use spelling::Spelling;
