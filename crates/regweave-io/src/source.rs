//! The bytes of a file or of standard input, within the limit on memory, and their checksum.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use regweave::{Context, Error, Result};

/// A file is hashed in pieces of 1 MiB: few calls to the system, and little memory.
const CHECKSUM_PIECE_BYTES: usize = 1 << 20;

fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Puts the file's name before the message of any error that `read` returns.
pub(crate) fn in_file<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let name = if is_standard_input(path) { "standard input".into() } else { path.display().to_string() };
    read().map_err(|error| error.within(name))
}

pub(crate) fn unreadable(cause: io::Error) -> Error {
    Error::io("cannot be read", cause)
}

/// Refuses `what` if it takes more than `limit` bytes.
pub(crate) fn check_size(bytes: f64, limit: u64, what: &str) -> Result<()> {
    Context { max_memory: limit, ..Default::default() }.check_memory(bytes, what, "a smaller file")
}

/// The bytes of a file, or of standard input for `-`.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        return read_stream(io::stdin().lock(), limit, unreadable);
    }
    let size = std::fs::metadata(path).map_err(unreadable)?.len();
    check_size(size as f64, limit, "the file")?;
    std::fs::read(path).map_err(unreadable)
}

/// Reads a stream of unknown length. `describe` turns a failure into an error.
pub(crate) fn read_stream(stream: impl Read, limit: u64, describe: fn(io::Error) -> Error) -> Result<Vec<u8>> {
    // The vector grows by doubling, so only half of the limit is safe to fill. One byte more shows that it is passed.
    let mut bytes = Vec::new();
    stream.take(limit / 2 + 1).read_to_end(&mut bytes).map_err(describe)?;
    check_size(2.0 * bytes.len() as f64, limit, "its content, or more,")?;
    Ok(bytes)
}

/// A running checksum, written as `xxh3:` and 32 hexadecimal digits.
#[derive(Default)]
pub(crate) struct Checksum(xxhash_rust::xxh3::Xxh3);

impl Checksum {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let mut file = File::open(path)?;
        let mut piece = vec![0; CHECKSUM_PIECE_BYTES];
        loop {
            match file.read(&mut piece)? {
                0 => return Ok(()),
                length => self.add(&piece[..length]),
            }
        }
    }

    pub fn finish(&self) -> String {
        format!("xxh3:{:032x}", self.0.digest128())
    }
}

/// The checksum of a file's bytes.
pub fn checksum(path: &Path) -> Result<String> {
    let mut checksum = Checksum::default();
    in_file(path, || checksum.add_file(path).map_err(unreadable))?;
    Ok(checksum.finish())
}
