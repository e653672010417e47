//! Files are written whole or not at all: beside their destination first, and then renamed onto it.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use regweave::{Error, Result, bad_input};
use tempfile::NamedTempFile;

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
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn beside(path: &Path) -> io::Result<NamedTempFile> {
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
    beside(&resolve(path)).map(drop).map_err(|cause| unwritable(path, cause))
}

/// A file that is written but not yet in its place. Dropping it leaves the destination as it was.
#[must_use]
pub struct Staged {
    file: Option<NamedTempFile>,
    destination: PathBuf,
}

/// Writes what `content` writes, gzipped if the name ends in `.gz`, without touching `path` yet.
pub fn stage(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Staged> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        if path.extension().is_some_and(|ending| ending == "gz") {
            let mut packed = BufWriter::new(flate2::write::GzEncoder::new(&mut out, flate2::Compression::new(3)));
            content(&mut packed)?;
            packed.into_inner()?.finish()?;
        } else {
            content(&mut out)?;
        }
        out.flush()
    };
    let destination = resolve(path);
    let file = match is_stream(path) {
        true => OpenOptions::new().append(true).open(path).and_then(|file| fill(&file)).map(|()| None),
        false => beside(&destination).and_then(|file| fill(file.as_file()).map(|()| Some(file))),
    };
    Ok(Staged { file: file.map_err(|cause| unwritable(path, cause))?, destination })
}

impl Staged {
    /// The checksum of what was written, unless that went to a stream.
    pub fn checksum(&self) -> Result<Option<String>> {
        self.file.as_ref().map(|file| crate::checksum(file.path())).transpose()
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        self.file
            .map(|file| file.persist(&self.destination))
            .transpose()
            .map(drop)
            .map_err(|failure| unwritable(&self.destination, failure.error))
    }
}
