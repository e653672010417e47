//! Shard files: one part of a job's expensive step. The first shard also carries the prepared data, so that the shards
//! alone can finish the job. A checkpoint is a shard without data.
//!
//! | piece of a file | form |
//! | --- | --- |
//! | the format's version | a line of text |
//! | the [`Header`] | a line of JSON |
//! | the part | bytes, after their length |
//! | the layout of the data, if any | postcard, after its length |
//! | their values, gene by gene | 64-bit floats |
//! | a checksum of all that | XXH3, 128 bits |
//!
//! Lengths have 64 bits, and all numbers are little-endian.

use std::io::{self, Write};
use std::path::Path;

use regweave::data::{Design, Expression, Layout, Storage};
use regweave::{Error, Result, bad_input};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::source::{Checksum, in_file, read_bytes};

const MARK: &str = "regweave shard, format ";
const FORMAT: &str = "2";
/// Sparse data are made dense for writing in blocks of this many genes: enough for a few threads, and little memory.
const GENES_AT_A_TIME: usize = 16;

/// What format 2 stores of the data beside their values.
#[derive(Serialize, Deserialize)]
struct StoredLayout {
    layout: Layout,
    is_sparse: bool,
}

/// The same in format 1. The formats differ in nothing else.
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
    is_sparse: bool,
}

impl From<FirstLayout> for StoredLayout {
    fn from(first: FirstLayout) -> Self {
        let layout = Layout {
            genes: first.genes,
            regulators: first.regulators,
            file_rows: first.file_rows,
            samples: first.samples,
            design: Design { times: first.times, perturbed: first.perturbed, is_guessed: false },
            covariates: first.covariates,
            ranks_follow_depth: !first.strata.is_empty(),
            strata: first.strata,
            ..Layout::default()
        };
        Self { layout, is_sparse: first.is_sparse }
    }
}

impl StoredLayout {
    fn with_values(self, bytes: &[u8]) -> Result<Expression> {
        let (values, _) = bytes.as_chunks();
        let values = values.iter().map(|&value| f64::from_le_bytes(value)).collect();
        Expression::restore(self.layout, values, if self.is_sparse { Storage::Sparse } else { Storage::Dense })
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

/// Takes the bytes of a file, piece by piece.
type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> io::Result<()>;

fn put_with_length(piece: &[u8], put: Sink) -> io::Result<()> {
    put(&(piece.len() as u64).to_le_bytes())?;
    put(piece)
}

/// Splits off a piece that follows its length.
fn take_with_length(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u64::from_le_bytes(*length) as usize)
}

fn put_data(data: &Expression, put: Sink) -> io::Result<()> {
    let layout = StoredLayout { layout: data.layout().clone(), is_sparse: data.storage() == Storage::Sparse };
    put_with_length(&postcard::to_stdvec(&layout).map_err(io::Error::other)?, put)?;
    for start in (0..data.n_genes()).step_by(GENES_AT_A_TIME) {
        let values = data.block(start..data.n_genes().min(start + GENES_AT_A_TIME), &|_| {});
        let bytes: Vec<_> = values.into_iter().map(f64::to_le_bytes).collect();
        put(bytes.as_flattened())?;
    }
    Ok(())
}

/// The checksum that identifies a job: its prepared data, and `options`.
pub fn identify(data: &Expression, options: &str) -> String {
    let mut checksum = Checksum::default();
    checksum.add(options.as_bytes());
    let mut add = |bytes: &[u8]| {
        checksum.add(bytes);
        Ok(())
    };
    put_data(data, &mut add).expect("a checksum takes any bytes");
    checksum.finish()
}

fn damaged() -> Error {
    Error::Input("the shard is cut off or damaged. Run it again".into())
}

/// What lies between a shard's mark and its checksum, once both are found to be right.
fn checked_content(bytes: &[u8]) -> Result<&[u8]> {
    let ends_within_mark = MARK.as_bytes().starts_with(bytes);
    if !bytes.starts_with(MARK.as_bytes()) && !ends_within_mark {
        bad_input!("this is not a shard. Shards are written by `infer --shard I/N`");
    }
    let (checked, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    if xxh3_128(checked).to_le_bytes() != *checksum {
        return Err(damaged());
    }
    checked.strip_prefix(MARK.as_bytes()).ok_or_else(damaged)
}

fn data_of_first_format(layout: &[u8], values: &[u8]) -> Result<Expression> {
    let layout: FirstLayout = postcard::from_bytes(layout).map_err(|_| damaged())?;
    // The methods of that time recognised a screen themselves, so the format does not say whether this is one.
    StoredLayout::from(layout).with_values(values).map(regweave::prepare::recognise_screen)
}

fn data_of_this_format(layout: &[u8], values: &[u8]) -> Result<Expression> {
    let layout: StoredLayout = postcard::from_bytes(layout).map_err(|_| damaged())?;
    layout.with_values(values)
}

impl Shard {
    /// Writes the shard.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut checksum = Xxh3::new();
        let mut put = |bytes: &[u8]| {
            checksum.update(bytes);
            out.write_all(bytes)
        };
        put(format!("{MARK}{FORMAT}\n{}\n", serde_json::to_string(&self.header)?).as_bytes())?;
        put_with_length(&self.part, &mut put)?;
        if let Some(data) = &self.data {
            put_data(data, &mut put)?;
        }
        out.write_all(&checksum.digest128().to_le_bytes())
    }

    /// Reads a shard from its bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut lines = checked_content(bytes)?.splitn(3, |&byte| byte == b'\n');
        let restore_data = match lines.next().unwrap_or_default() {
            b"1" => data_of_first_format,
            format if format == FORMAT.as_bytes() => data_of_this_format,
            format => bad_input!(
                "the shard has format {}, and this regweave reads formats 1 and {FORMAT}. Merge with the version that wrote it",
                format.escape_ascii()
            ),
        };
        let header = lines.next().and_then(|line| serde_json::from_slice(line).ok()).ok_or_else(damaged)?;
        let (part, rest) = lines.next().and_then(take_with_length).ok_or_else(damaged)?;
        let data = match take_with_length(rest) {
            Some((layout, values)) => Some(restore_data(layout, values)?),
            None => None,
        };
        Ok(Self { header, part: part.to_vec(), data })
    }

    /// Reads a shard file.
    pub fn read(path: &Path, max_memory: u64) -> Result<Self> {
        // The file's bytes and the values that are made of them are in memory together.
        in_file(path, || Self::parse(&read_bytes(path, max_memory / 2)?))
    }
}
