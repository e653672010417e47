//! Files are written whole or not at all: beside their destination first, and then renamed onto it.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use regweave::{Error, Result, bad_input};
use tempfile::NamedTempFile;

use crate::source::Checksum;

/// Bytes go to the system 64 KiB at a time, which is what a pipe holds on Linux.
const BUFFER_BYTES: usize = 1 << 16;
/// Below gzip's default of 6: a somewhat larger file, written faster.
const GZIP_LEVEL: u32 = 3;
/// Paths under which a process finds the files that it has open.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

fn unwritable(path: &Path, cause: io::Error) -> Error {
    let what = format!("{} cannot be written", path.display());
    match cause.kind() {
        // The writers use this kind for a network that their format cannot hold.
        io::ErrorKind::InvalidData => Error::Input(format!("{what}: {cause}")),
        io::ErrorKind::NotFound => Error::io(what, io::Error::new(cause.kind(), "folder not found")),
        _ => Error::io(what, cause),
    }
}

/// Where a link leads, so that the file is replaced and not the link.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A device or a pipe takes its bytes directly; so does an open file such as `/dev/stdout`, wherever that leads.
pub fn is_stream(path: &Path) -> bool {
    let is_open_file = OPEN_FILES.iter().any(|start| path.starts_with(start));
    is_open_file || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// A temporary file in the folder of `path`, with the permissions of the file that it is to replace.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made as any new file is, so that it gets the usual permissions and not a temporary file's.
    let file = tempfile::Builder::new()
        .prefix(".regweave-")
        .make_in(folder, |path| OpenOptions::new().write(true).create_new(true).open(path))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}

/// Refuses, before any work is done, a destination that cannot be written or that is one of the `inputs`.
pub fn check_destination(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    if path.is_dir() {
        let cause = io::Error::new(io::ErrorKind::IsADirectory, "it is a folder. Give the name of a file");
        return Err(unwritable(path, cause));
    }
    if path.exists() && inputs.iter().any(|input| resolve(input) == resolve(path)) {
        bad_input!("{} is an input of this run, and would be overwritten. Write to another file", path.display());
    }
    if path.metadata().is_ok_and(|found| found.permissions().readonly()) {
        let cause = io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only. Write to another file");
        return Err(unwritable(path, cause));
    }
    // Only making a file shows that the folder takes one. It is deleted again at once.
    temporary_beside(&resolve(path)).map_err(|cause| unwritable(path, cause))?;
    Ok(())
}

/// A file that is written but not yet in its place. Dropping it leaves the destination as it was.
#[must_use]
pub struct Staged {
    /// `None` if the bytes went to a stream.
    file: Option<NamedTempFile>,
    destination: PathBuf,
}

/// Writes what `content` writes, gzipped if the name ends in `.gz`, without touching `path` yet.
pub fn stage(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Staged> {
    let destination = resolve(path);
    let write = || {
        if is_stream(path) {
            fill(&OpenOptions::new().append(true).open(path)?, path, content)?;
            Ok(None)
        } else {
            let temporary = temporary_beside(&destination)?;
            fill(temporary.as_file(), path, content)?;
            Ok(Some(temporary))
        }
    };
    let file = write().map_err(|cause| unwritable(path, cause))?;
    Ok(Staged { file, destination })
}

/// Writes `content` to `file`, gzipped if the name of the `destination` ends in `.gz`.
fn fill(file: &File, destination: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
    if destination.extension().is_some_and(|ending| ending == "gz") {
        let mut packed = BufWriter::new(GzEncoder::new(&mut out, Compression::new(GZIP_LEVEL)));
        content(&mut packed)?;
        packed.into_inner()?.finish()?;
    } else {
        content(&mut out)?;
    }
    out.flush()
}

impl Staged {
    /// The checksum of what was written, unless that went to a stream.
    pub fn checksum(&self) -> Result<Option<String>> {
        let Some(file) = &self.file else { return Ok(None) };
        let mut checksum = Checksum::default();
        // The user knows the file by its destination, and not by its temporary name.
        let unreadable = |cause| Error::io(format!("{} cannot be read back", self.destination.display()), cause);
        checksum.add_file(file.path()).map_err(unreadable)?;
        Ok(Some(checksum.finish()))
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        if let Some(file) = self.file {
            file.persist(&self.destination).map_err(|failure| unwritable(&self.destination, failure.error))?;
        }
        Ok(())
    }
}
