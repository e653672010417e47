//! Finishing a job from its shard files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regweave::data::Note;
use regweave::{Context, Result, Spelling, bad_input, examples};
use regweave_io::shard::Shard;

use crate::outcome::Outcome;
use crate::prepared::PreparedJob;
use crate::record::VERSION;
use crate::splitting::MOST_SHARDS;

struct ShardFile<'a> {
    path: &'a Path,
    shard: Shard,
}

impl ShardFile<'_> {
    fn number(&self) -> usize {
        self.shard.header.number
    }

    /// What all shards of one job share: its checksum, and their count.
    fn job(&self) -> (&str, usize) {
        (&self.shard.header.job, self.shard.header.count)
    }
}

/// Refuses shards of different jobs, and returns how many shards the job has.
fn check_one_job(files: &[ShardFile]) -> Result<usize> {
    // The job is the one that most shards belong to, so that the odd one out is the one that is named.
    let mut shards_of_job = HashMap::new();
    for file in files {
        *shards_of_job.entry(file.job()).or_insert(0) += 1;
    }
    let Some(usual) = files.iter().rev().max_by_key(|file| shards_of_job[&file.job()]) else {
        bad_input!("there is no shard to merge")
    };
    if let Some(odd) = files.iter().find(|file| file.job() != usual.job()) {
        bad_input!(
            "{} belongs to another job than {}: its data, options or number of shards differ",
            odd.path.display(),
            usual.path.display()
        );
    }
    Ok(usual.shard.header.count.min(MOST_SHARDS))
}

/// Refuses repeated and missing shards. The `files` are sorted by number.
fn check_complete(files: &[ShardFile], count: usize) -> Result<()> {
    if let Some([first, second]) = files.array_windows().find(|[first, second]| first.number() == second.number()) {
        bad_input!(
            "shard {}/{count} is repeated, in {} and {}. Give each shard once",
            first.number(),
            first.path.display(),
            second.path.display()
        );
    }
    let absent = (1..=count).filter(|number| files.binary_search_by_key(number, ShardFile::number).is_err());
    let absent = examples(absent.map(|number| format!("{number}/{count}")));
    if !absent.is_empty() {
        bad_input!("shard {absent} is missing. Run it, and merge again");
    }
    Ok(())
}

/// Finishes a job from its shard files, in any order.
pub fn merge(paths: &[PathBuf], spelling: Spelling, context: &Context) -> Result<Outcome> {
    let mut files = Vec::new();
    for path in paths {
        files.push(ShardFile { path, shard: Shard::read(path, context.max_memory)? });
    }
    files.sort_by_key(ShardFile::number);
    let count = check_one_job(&files)?;
    check_complete(&files, count)?;

    let mut job = PreparedJob::from_shard(&files[0].shard, spelling)?;
    if job.record.version != VERSION {
        let written_by = std::mem::replace(&mut job.record.version, VERSION.into());
        job.record.notes.push(Note::warning(format!(
            "the shards are from regweave {written_by}, whose methods differ, so the network is computed anew from the prepared values in shard 1. Run the job on the table itself to have its samples checked too"
        )));
        return job.run(context);
    }
    let parts: Vec<Vec<u8>> = files.into_iter().map(|file| file.shard.part).collect();
    job.finish(&parts, context)
}
