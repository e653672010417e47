//! A job from its files to its network and run record. The command, its `compare` and the Python package all go this way:
//!
//! ```text
//! Job ── read ──▶ Source ── prepare ──▶ PreparedJob ── run ──▶ Outcome ── Outputs::write ──▶ files
//! ```
//!
//! A [`Job`] is plain data, and [`Job::run`] takes all the steps. Take them one by one to give several jobs one reading
//! ([`prepare_together`]), or to run a job in shards or with checkpoints ([`PreparedJob`]).
//!
//! ```
//! use regweave_job::{Data, Job};
//!
//! let job: Job = serde_json::from_str(
//!     r#"{
//!         "method": "spca",
//!         "options": { "orders": 100 },
//!         "request": { "edges": 50 },
//!         "input": { "regulators": "../../examples/demo/regulators.txt" }
//!     }"#,
//! )?;
//! let outcome = job.run(Data::File("../../examples/demo/expression.tsv".into()), &Default::default())?;
//! assert_eq!(outcome.network.edges.len(), 50);
//! assert_eq!(outcome.record.options["orders"], 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod input;
mod job;
mod merge;
mod outcome;
mod outputs;
mod prepared;
mod record;
mod resources;
mod source;
mod splitting;

pub use input::{Input, ListFiles, PriorFiles};
pub use job::{Job, prepare_together};
pub use merge::merge;
pub use outcome::Outcome;
pub use outputs::{Outputs, Reference, named_file, to_stdout, write_to};
pub use prepared::PreparedJob;
pub use record::{Origin, Record};
pub use resources::{Bytes, Resources};
pub use source::{Data, Objects, Source};
pub use splitting::ShardNumber;
