//! Shard files: one part of a job's expensive step. The first shard also carries the prepared data, so that the shards
//! alone can finish the job.
//!
//! A file is a line with the format version, a line of JSON, the part, the data if any, and a checksum of all that.

use std::io::{self, Write};
use std::path::Path;

use regweave::data::{Design, Expression, Layout};
use regweave::{Error, Result, bad_input};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::source::{Checksum, in_file, read_bytes};

const MARK: &str = "regweave shard, format ";
const VERSION: &str = "2";

/// The [`Layout`] as format 1 stored it. The formats differ in nothing else.
#[derive(Deserialize)]
struct FirstLayout {
    genes: Vec<String>,
    regulators: Option<usize>,
    file_rows: Vec<usize>,
    samples: Vec<String>,
    times: Vec<(String, f64)>,
    perturbed: Vec<Vec<usize>>,
    covariates: Vec<f64>,
    strata: Vec<Vec<usize>>,
    sparse: bool,
}

impl From<FirstLayout> for Layout {
    fn from(first: FirstLayout) -> Self {
        let FirstLayout { genes, regulators, file_rows, samples, times, perturbed, covariates, strata, sparse } = first;
        Self {
            design: Design { times, perturbed, is_guessed: false },
            ranks_follow_depth: !strata.is_empty(),
            genes,
            regulators,
            file_rows,
            samples,
            covariates,
            strata,
            sparse,
            ..Self::default()
        }
    }
}

/// What a shard says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// Its number, from 1.
    pub number: usize,
    /// How many shards the job has.
    pub count: usize,
    /// The checksum of the job's data, options and program version, which all its shards share.
    pub job: String,
    /// The job, for whoever finishes it.
    pub description: serde_json::Value,
}

/// One shard.
pub struct Shard {
    /// What it says of itself.
    pub header: Header,
    /// Its part of the work.
    pub part: Vec<u8>,
    /// The prepared data.
    pub data: Option<Expression>,
}

/// The checksum that identifies a job: its prepared data, and `options`.
pub fn identify(data: &Expression, options: &str) -> String {
    let mut checksum = Checksum::default();
    checksum.add(options.as_bytes());
    let _ = each_piece(data, &mut |bytes| {
        checksum.add(bytes);
        Ok(())
    });
    checksum.finish()
}

/// Hands `take` the encoded layout after its length, and then the values gene by gene.
fn each_piece(data: &Expression, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let layout = postcard::to_stdvec(data.layout()).map_err(io::Error::other)?;
    take(&(layout.len() as u64).to_le_bytes())?;
    take(&layout)?;
    for start in (0..data.n_genes()).step_by(16) {
        take(
            data.block(start..data.n_genes().min(start + 16), &|_| {})
                .into_iter()
                .map(f64::to_le_bytes)
                .collect::<Vec<_>>()
                .as_flattened(),
        )?;
    }
    Ok(())
}

/// Splits off a piece that follows its length.
fn sized(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u64::from_le_bytes(*length) as usize)
}

impl Shard {
    /// Writes the shard.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut checksum = Xxh3::new();
        let mut put = |bytes: &[u8]| {
            checksum.update(bytes);
            out.write_all(bytes)
        };
        put(format!("{MARK}{VERSION}\n{}\n", serde_json::to_string(&self.header)?).as_bytes())?;
        put(&(self.part.len() as u64).to_le_bytes())?;
        put(&self.part)?;
        self.data.iter().try_for_each(|data| each_piece(data, &mut put))?;
        out.write_all(&checksum.digest128().to_le_bytes())
    }

    /// Reads a shard from its bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let cut_off = || Error::Input("the shard is cut off or damaged. Run it again".into());
        let Some(rest) = bytes.strip_prefix(MARK.as_bytes()) else {
            return Err(if MARK.as_bytes().starts_with(bytes) {
                cut_off()
            } else {
                Error::Input("this is not a shard. Shards are written by `infer `--shard` I/N`".into())
            });
        };
        let (content, _) = bytes
            .split_last_chunk()
            .filter(|(content, checksum)| xxh3_128(content).to_le_bytes() == **checksum)
            .ok_or_else(cut_off)?;
        let mut lines = content.get(bytes.len() - rest.len()..).ok_or_else(cut_off)?.splitn(3, |&byte| byte == b'\n');
        let version = lines.next().unwrap_or_default();
        let is_first_format = version == b"1";
        if version != VERSION.as_bytes() && !is_first_format {
            bad_input!(
                "the shard has format {}, and this regweave reads formats 1 and {VERSION}. Merge with the version that wrote it",
                version.escape_ascii()
            );
        }
        let header = lines.next().and_then(|line| serde_json::from_slice(line).ok()).ok_or_else(cut_off)?;
        let (part, rest) = lines.next().and_then(sized).ok_or_else(cut_off)?;
        let restore = |(layout, values): (&[u8], &[u8])| {
            let values = values.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
            if !is_first_format {
                return Expression::restore(postcard::from_bytes(layout).map_err(|_| cut_off())?, values);
            }
            let layout: FirstLayout = postcard::from_bytes(layout).map_err(|_| cut_off())?;
            Expression::restore(layout.into(), values).map(regweave::prepare::recognise_screen)
        };
        Ok(Self { header, part: part.to_vec(), data: sized(rest).map(restore).transpose()? })
    }

    /// Reads a shard file.
    pub fn read(path: &Path, max_memory: u64) -> Result<Self> {
        in_file(path, || Self::parse(&read_bytes(path, max_memory / 2)?))
    }
}
