//! From bytes to text: gzip is unpacked, a workbook gives one sheet, and UTF-8 or UTF-16 is decoded.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use regweave::data::Note;
use regweave::{Error, Result, bad_input};

use crate::source::{in_file, read_bytes, read_stream};
use crate::xlsx;

const GZIP_SIGNATURE: &[u8] = &[0x1f, 0x8b];
/// The bytes that a list or an edge table may take: 8 GiB. Their readers are not told the user's limit, so this only
/// stops an archive or a stream without end.
const SIDE_FILE_LIMIT: u64 = 8 << 30;

/// What a file holds once it is unpacked and decoded. A workbook gives one sheet as tab-separated text.
pub(crate) fn to_text<'a>(
    bytes: &'a [u8],
    sheet: Option<&str>,
    limit: u64,
    notes: &mut Vec<Note>,
) -> Result<Cow<'a, str>> {
    if bytes.starts_with(GZIP_SIGNATURE) {
        // bgzip writes many archives one after another.
        let unpacked = read_stream(MultiGzDecoder::new(bytes), limit, damaged_archive)?;
        Ok(Cow::Owned(decode(&unpacked)?.into_owned()))
    } else if xlsx::is_workbook(bytes) {
        xlsx::to_text(bytes, sheet, limit, notes).map(Cow::Owned)
    } else {
        decode(bytes)
    }
}

fn damaged_archive(cause: io::Error) -> Error {
    Error::Input(format!("the gzip archive is damaged or cut off ({cause}). Copy or download it again"))
}

/// Decodes UTF-8, or UTF-16 if a byte-order mark says so.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // A zero byte is valid UTF-8, but shows a binary file, or UTF-16 without its mark.
    let fault = if is_malformed { text.find(char::REPLACEMENT_CHARACTER) } else { memchr::memchr(0, text.as_bytes()) };
    if let Some(position) = fault {
        let line = 1 + text[..position].matches('\n').count();
        bad_input!(
            "line {line} is not UTF-8 text. Save the table with the encoding UTF-8 (in Excel: \"CSV UTF-8\") or as .xlsx"
        );
    }
    Ok(text)
}

/// Hands the text of a list or an edge table to `parse`, and puts the file's name before any error.
pub(crate) fn with_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    in_file(path, || {
        let bytes = read_bytes(path, SIDE_FILE_LIMIT)?;
        let text = to_text(&bytes, None, SIDE_FILE_LIMIT, &mut Vec::new())?;
        parse(&text)
    })
}
