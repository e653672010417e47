//! From a path to bytes, and from bytes to text.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use regweave::data::Note;
use regweave::{Error, Result, bad_input};

/// Puts the file's name before the message of an error in its content.
pub(crate) fn in_file<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let name = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
    read().map_err(|error| error.within(name))
}

pub(crate) fn unreadable(cause: std::io::Error) -> Error {
    Error::io("cannot be read", cause)
}

/// Refuses `what` if it takes more than `limit` bytes.
pub(crate) fn check_size(bytes: f64, limit: u64, what: &str) -> Result<()> {
    regweave::Context { max_memory: limit, ..Default::default() }.check_memory(bytes, what, "a smaller file")
}

/// The bytes of a file, or of standard input for `-`.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_to_limit(std::io::stdin().lock(), limit, unreadable);
    }
    check_size(std::fs::metadata(path).map_err(unreadable)?.len() as f64, limit, "the file")?;
    std::fs::read(path).map_err(unreadable)
}

fn read_to_limit(reader: impl Read, limit: u64, describe: fn(std::io::Error) -> Error) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit / 2 + 1).read_to_end(&mut bytes).map_err(describe)?;
    check_size(2.0 * bytes.len() as f64, limit, "its content, or more,")?;
    Ok(bytes)
}

/// What a file holds once it is unpacked and decoded. A workbook gives one sheet as tab-separated text.
pub(crate) fn to_text<'a>(
    bytes: &'a [u8],
    sheet: Option<&str>,
    limit: u64,
    notes: &mut Vec<Note>,
) -> Result<Cow<'a, str>> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let damaged = |cause| {
            Error::Input(format!("the gzip archive is damaged or cut off ({cause}). Copy or download it again"))
        };
        return Ok(Cow::Owned(
            decode(&read_to_limit(flate2::read::MultiGzDecoder::new(bytes), limit, damaged)?)?.into_owned(),
        ));
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return crate::xlsx::to_text(bytes, sheet, limit, notes).map(Cow::Owned);
    }
    decode(bytes)
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(at) =
        if malformed { text.find(char::REPLACEMENT_CHARACTER) } else { memchr::memchr(0, text.as_bytes()) }
    {
        let line = 1 + text[..at].matches('\n').count();
        bad_input!(
            "line {line} is not UTF-8 text. Save the table with the encoding UTF-8 (in Excel: \"CSV UTF-8\") or as .xlsx"
        );
    }
    Ok(text)
}

/// Hands the text of a small file to `parse`.
pub(crate) fn with_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    const LIMIT: u64 = 8 << 30;
    in_file(path, || parse(&to_text(&read_bytes(path, LIMIT)?, None, LIMIT, &mut Vec::new())?))
}

/// A running checksum, written as `xxh3:` and 32 hexadecimal digits.
#[derive(Default)]
pub(crate) struct Checksum(xxhash_rust::xxh3::Xxh3);

impl Checksum {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let (mut file, mut chunk) = (std::fs::File::open(path).map_err(unreadable)?, vec![0; 1 << 20]);
        while let length @ 1.. = file.read(&mut chunk).map_err(unreadable)? {
            self.add(&chunk[..length]);
        }
        Ok(())
    }

    pub fn finish(&self) -> String {
        format!("xxh3:{:032x}", self.0.digest128())
    }
}

/// The checksum of a file's bytes.
pub fn checksum(path: &Path) -> Result<String> {
    let mut checksum = Checksum::default();
    in_file(path, || checksum.add_file(path)).map(|()| checksum.finish())
}
