//! A job in parts: one shard, the merge of all shards, and checkpoints.
//!
//! Every part runs the same method from the start. At the method's expensive step a shard computes its share and stops,
//! and the merge takes the shards' results and goes on. So the result is that of a single run, byte for byte.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use regweave::{Context, Error, Piece, Result, Splitter, bad_input, examples};
use regweave_io::shard::{Header, Shard, identify};
use regweave_io::write::stage;
use serde_json::json;

use crate::job::{Job, Outcome};

/// The most shards of one job.
pub const MOST_SHARDS: usize = 100_000;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const CHECKPOINTS: usize = 32;

/// A [`Splitter`] from a function.
struct Once<F> {
    claimed: AtomicBool,
    jobs: usize,
    gather: F,
}

impl<F: Fn(usize, Piece) -> Result<Vec<Vec<u8>>> + Sync> Splitter for Once<F> {
    fn claim(&self) -> bool {
        !self.claimed.swap(true, Ordering::Relaxed)
    }

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn gather(&self, units: usize, piece: Piece) -> Result<Vec<Vec<u8>>> {
        (self.gather)(units, piece)
    }
}

/// The units of shard `number` of `count`.
fn share(units: usize, number: usize, count: usize) -> Range<usize> {
    units * (number - 1) / count..units * number / count
}

impl Job {
    fn run_split(
        &self,
        jobs: usize,
        context: &Context,
        gather: impl Fn(usize, Piece) -> Result<Vec<Vec<u8>>> + Sync,
    ) -> Result<Outcome> {
        self.run(&Context { splitter: Some(&Once { claimed: AtomicBool::new(false), jobs, gather }), ..*context })
    }

    /// The checksum of the data, the options and the program's version.
    pub fn checksum(&self) -> String {
        identify(&self.data, &json!([self.record.version, self.plan]).to_string())
    }

    /// The job as a shard without a part, which is all that another process needs to run it.
    pub fn to_shard(&self) -> Shard {
        let header = Header { number: 1, count: 1, job: self.checksum(), description: json!([self.plan, self.record]) };
        Shard { header, part: Vec::new(), data: Some(self.data.clone()) }
    }

    /// The job that a shard with data describes.
    pub fn from_shard(shard: &Shard) -> Result<Self> {
        match (serde_json::from_value(shard.header.description.clone()), &shard.data) {
            (Ok((plan, record)), Some(data)) => Ok(Self { data: data.clone(), plan, record }),
            _ => bad_input!("shard 1 does not describe its job. Run it again"),
        }
    }

    /// Computes the part of shard `number` of `count`.
    pub fn run_part(&self, number: usize, count: usize, context: &Context) -> Result<Vec<u8>> {
        if self.record.version != VERSION {
            bad_input!(
                "the job is from regweave {}, and this worker has {VERSION}. Use one version",
                self.record.version
            );
        }
        let part = OnceLock::new();
        let outcome = self.run_split(count, context, |units, piece| {
            let _ = part.set(piece(share(units, number, count))?);
            Err(Error::Stopped)
        });
        // A job can end before its expensive step; the merge then needs nothing from this shard.
        part.into_inner().map_or_else(|| outcome.map(|_| Vec::new()), Ok)
    }

    /// Finishes the job from the parts of all its shards, in order.
    pub fn finish(&self, parts: &[Vec<u8>], context: &Context) -> Result<Outcome> {
        self.run_split(parts.len(), context, |_, _| Ok(parts.to_vec()))
    }

    /// Runs the job in parts that are kept in `folder`, and takes over those that an earlier run left there. Returns
    /// the outcome and how many were taken over.
    pub fn run_with_checkpoints(&self, folder: &Path, context: &Context) -> Result<(Outcome, usize)> {
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::Input(format!("{} cannot be made: {cause}", folder.display())))?;
        let (job, resumed) = (self.checksum(), std::sync::atomic::AtomicUsize::new(0));
        let outcome = self.run_split(1, context, |units, piece| {
            let count = CHECKPOINTS.min(units.div_ceil(2)).max(1);
            let part = |number: usize| {
                let path = folder.join(format!("{}-{number}-of-{count}.checkpoint", &job[job.len() - 12..]));
                if let Some(found) = Shard::read(&path, context.max_memory).ok().filter(|shard| {
                    shard.header.job == job && (shard.header.number, shard.header.count) == (number, count)
                }) {
                    resumed.fetch_add(1, Ordering::Relaxed);
                    return Ok(found.part);
                }
                let shard = Shard {
                    header: Header { number, count, job: job.clone(), description: json!(null) },
                    part: piece(share(units, number, count))?,
                    data: None,
                };
                stage(&path, |out| shard.write(out))?.commit()?;
                Ok(shard.part)
            };
            (1..=count).map(part).collect()
        })?;
        Ok((outcome, resumed.into_inner()))
    }
}

/// Finishes a job from its shard files, in any order.
pub fn merge(paths: &[PathBuf], context: &Context) -> Result<Outcome> {
    let mut shards = paths
        .iter()
        .map(|path| Ok((path.display(), Shard::read(path, context.max_memory)?)))
        .collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|(_, shard)| shard.header.number);
    // The job is the one that most shards belong to, so that the odd one out is the one that is named.
    let job_of = |shard: &Shard| (shard.header.job.clone(), shard.header.count);
    let mut votes = std::collections::HashMap::new();
    shards.iter().for_each(|(_, shard)| *votes.entry(job_of(shard)).or_insert(0) += 1);
    let Some((usual_path, usual)) = shards.iter().rev().max_by_key(|(_, shard)| votes[&job_of(shard)]) else {
        bad_input!("there is no shard to merge")
    };
    if let Some((path, _)) = shards.iter().find(|(_, shard)| job_of(shard) != job_of(usual)) {
        bad_input!("{path} belongs to another job than {usual_path}: its data, options or number of shards differ");
    }
    let count = usual.header.count.min(MOST_SHARDS);
    if let Some(pair) = shards.windows(2).find(|pair| pair[0].1.header.number == pair[1].1.header.number) {
        bad_input!(
            "shard {}/{count} is repeated, in {} and {}. Give each shard once",
            pair[0].1.header.number,
            pair[0].0,
            pair[1].0
        );
    }
    let absent =
        (1..=count).filter(|number| shards.binary_search_by_key(number, |(_, shard)| shard.header.number).is_err());
    let absent = examples(absent.map(|number| format!("{number}/{count}")));
    if !absent.is_empty() {
        bad_input!("shard {absent} is missing. Run it, and merge again");
    }
    let mut job = Job::from_shard(&shards[0].1)?;
    if job.record.version != VERSION {
        let written_by = std::mem::replace(&mut job.record.version, VERSION.into());
        job.record.notes.push(format!(
            "warning: the shards are from regweave {written_by}, whose methods differ, so the network is computed anew from the prepared values in shard 1. Run the job on the table itself to have its samples checked too"
        ));
        return job.run(context);
    }
    job.finish(&shards.into_iter().map(|(_, shard)| shard.part).collect::<Vec<_>>(), context)
}
