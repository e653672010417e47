//! A job in parts: one shard, the finish from all shards, and checkpoints.
//!
//! Every part runs the same method from the start. At the method's expensive step a shard computes its share and stops,
//! and the merge takes the shards' results and goes on. So the result is that of a single run, byte for byte.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use regweave::{Context, Error, Result, Spelling, Splitter, bad_input, bad_usage};
use regweave_io::shard::{Header, Shard, identify};
use regweave_io::write::stage;
use serde_json::{Value, json};

use crate::outcome::Outcome;
use crate::prepared::PreparedJob;
use crate::record::VERSION;

/// More than a cluster's job array takes, and few enough to list the missing ones quickly.
pub(crate) const MOST_SHARDS: usize = 100_000;
/// A long run that is killed loses about a thirty-second of its expensive step.
const MOST_CHECKPOINTS: usize = 32;
/// So much of the job's checksum tells the checkpoints of several jobs in one folder apart.
const DIGITS_IN_NAME: usize = 12;

/// The encoded result of some units of the expensive step.
type Part = Vec<u8>;
/// Computes the part of a range of units.
type Compute<'a> = &'a dyn Fn(Range<usize>) -> Result<Part>;

/// Which of how many shards, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShardNumber {
    number: usize,
    count: usize,
}

impl ShardNumber {
    /// Shard `number` of `count`.
    pub fn new(number: usize, count: usize) -> Result<Self> {
        if !(1..=count).contains(&number) || count > MOST_SHARDS {
            bad_usage!("a shard must be I/N, with I from 1 to N and N at most {MOST_SHARDS}");
        }
        Ok(Self { number, count })
    }

    /// Its share of `0..units`.
    fn share(self, units: usize) -> Range<usize> {
        units * (self.number - 1) / self.count..units * self.number / self.count
    }

    fn header(self, job: String, description: Value) -> Header {
        Header { number: self.number, count: self.count, job, description }
    }
}

impl std::fmt::Display for ShardNumber {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

/// A [`Splitter`] that hands the first step that can be split to a function.
struct FirstStep<F> {
    claimed: AtomicBool,
    jobs: usize,
    gather: F,
}

impl<F: Fn(usize, Compute) -> Result<Vec<Part>> + Sync> Splitter for FirstStep<F> {
    fn claim(&self) -> bool {
        !self.claimed.swap(true, Ordering::Relaxed)
    }

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn gather(&self, units: usize, compute: Compute) -> Result<Vec<Part>> {
        (self.gather)(units, compute)
    }
}

/// The part in the checkpoint at `path`, if that is whole and has this header.
fn stored_part(path: &Path, expected: &Header, context: &Context) -> Option<Part> {
    let shard = Shard::read(path, context.max_memory).ok()?;
    (shard.header == *expected).then_some(shard.part)
}

impl PreparedJob {
    fn run_split(
        &self,
        jobs: usize,
        context: &Context,
        gather: impl Fn(usize, Compute) -> Result<Vec<Part>> + Sync,
    ) -> Result<Outcome> {
        let splitter = FirstStep { claimed: AtomicBool::new(false), jobs, gather };
        self.run(&Context { splitter: Some(&splitter), ..*context })
    }

    /// The checksum of the data, the options and the program's version.
    fn checksum(&self) -> String {
        identify(&self.data, &json!([self.record.version, self.plan]).to_string())
    }

    /// Only the first shard carries the data.
    fn shard(&self, which: ShardNumber, part: Part) -> Shard {
        let header = which.header(self.checksum(), json!([self.plan, self.record]));
        Shard { header, part, data: (which.number == 1).then(|| self.data.clone()) }
    }

    /// The job as a first shard without a part, which is all that another process needs to run it.
    pub fn to_shard(&self) -> Shard {
        self.shard(ShardNumber { number: 1, count: 1 }, Part::new())
    }

    /// The job that a first shard describes.
    pub fn from_shard(shard: &Shard, spelling: Spelling) -> Result<Self> {
        match (serde_json::from_value(shard.header.description.clone()), &shard.data) {
            (Ok((plan, record)), Some(data)) => Ok(Self { data: data.clone(), plan, record, spelling }),
            _ => bad_input!("shard 1 does not describe its job. Run it again"),
        }
    }

    /// Computes one shard, for a file that [`merge`](crate::merge) reads.
    pub fn run_shard(&self, which: ShardNumber, context: &Context) -> Result<Shard> {
        Ok(self.shard(which, self.run_part(which, context)?))
    }

    /// Computes the part of one shard, for [`finish`](Self::finish).
    pub fn run_part(&self, which: ShardNumber, context: &Context) -> Result<Vec<u8>> {
        if self.record.version != VERSION {
            bad_input!(
                "the job is from regweave {}, and this worker has {VERSION}. Use one version",
                self.record.version
            );
        }
        let computed = OnceLock::new();
        let outcome = self.run_split(which.count, context, |units, compute| {
            let part = compute(which.share(units))?;
            computed.get_or_init(|| part);
            Err(Error::Stopped)
        });
        match computed.into_inner() {
            Some(part) => Ok(part),
            // A job can end before its expensive step; the merge then needs nothing from this shard.
            None => outcome.map(|_| Part::new()),
        }
    }

    /// Finishes the job from the parts of all its shards, in order.
    pub fn finish(&self, parts: &[Vec<u8>], context: &Context) -> Result<Outcome> {
        self.run_split(parts.len(), context, |_, _| Ok(parts.to_vec()))
    }

    /// Runs the job in parts that are kept in `folder`, and takes over those that an earlier run left there. Returns
    /// the outcome and how many were taken over.
    pub fn run_with_checkpoints(&self, folder: &Path, context: &Context) -> Result<(Outcome, usize)> {
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::io(format!("{} cannot be made", folder.display()), cause))?;
        let job = self.checksum();
        let short_name = &job[job.len() - DIGITS_IN_NAME..];
        let resumed = AtomicUsize::new(0);
        let outcome = self.run_split(1, context, |units, compute| {
            // A part of one unit would run on one thread.
            let count = units.div_ceil(2).clamp(1, MOST_CHECKPOINTS);
            let mut parts = Vec::new();
            for number in 1..=count {
                let which = ShardNumber { number, count };
                let header = which.header(job.clone(), Value::Null);
                let path = folder.join(format!("{short_name}-{number}-of-{count}.checkpoint"));
                if let Some(part) = stored_part(&path, &header, context) {
                    resumed.fetch_add(1, Ordering::Relaxed);
                    parts.push(part);
                } else {
                    let checkpoint = Shard { header, part: compute(which.share(units))?, data: None };
                    stage(&path, |out| checkpoint.write(out))?.commit()?;
                    parts.push(checkpoint.part);
                }
            }
            Ok(parts)
        })?;
        Ok((outcome, resumed.into_inner()))
    }
}
