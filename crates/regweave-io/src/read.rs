//! Reading an expression table in whichever format it is.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use regweave::data::Table;
use regweave::{Result, bad_input, examples};

#[cfg(feature = "hdf5")]
use crate::hdf5::read as read_hdf5;
use crate::options::{Axis, Hints, Reading};
use crate::orientation::rows_look_like_genes;
use crate::source::{Checksum, in_file, read_bytes, unreadable};
use crate::{decode, tenx, text, xlsx};

const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// How Microsoft's compound files start, which hold .xls workbooks and encrypted .xlsx ones.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

/// A table, and what it was read from.
pub struct Loaded {
    /// The table.
    pub table: Table,
    /// The checksum of the bytes that were read.
    pub checksum: String,
}

/// Reads a file, a 10x folder, or standard input for `-`. The format is told from the content.
pub fn read_table(path: &Path, options: &Reading, hints: &Hints) -> Result<Loaded> {
    let mut checksum = Checksum::default();
    let table = in_file(path, || read_any_format(path, options, hints, &mut checksum))?;
    Ok(Loaded { table, checksum: checksum.finish() })
}

fn read_any_format(path: &Path, options: &Reading, hints: &Hints, checksum: &mut Checksum) -> Result<Table> {
    if is_hdf5(path) {
        options.refuse(&["genes_in", "sheet", "decimal"], "on an HDF5 file")?;
        checksum.add_file(path).map_err(unreadable)?;
        return read_hdf5(path, options, hints);
    }
    if tenx::is_tenx(path) {
        let files = tenx::Files::find(path)?;
        options.refuse(&["genes_in", "name_column", "layer", "sheet", "decimal"], "on a 10x matrix")?;
        return tenx::read(&files, hints.max_memory, checksum);
    }
    let bytes = read_bytes(path, hints.max_memory)?;
    checksum.add(&bytes);
    parse_table(&bytes, options, hints)
}

/// Only a regular file is looked into, because a pipe would lose the bytes that are read.
fn is_hdf5(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let mut start = [0; HDF5_SIGNATURE.len()];
    let outcome = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    outcome.is_ok() && start == HDF5_SIGNATURE
}

#[cfg(not(feature = "hdf5"))]
fn read_hdf5(_: &Path, _: &Reading, _: &Hints) -> Result<Table> {
    bad_input!("this build of regweave reads no HDF5 files. Build it with the feature `hdf5`")
}

/// The files that [`read_table`] reads for `path`.
pub fn files_of(path: &Path) -> Vec<PathBuf> {
    if !tenx::is_tenx(path) {
        return vec![path.to_owned()];
    }
    match tenx::Files::find(path) {
        Ok(files) => vec![files.matrix, files.features, files.barcodes],
        Err(_) => Vec::new(),
    }
}

/// Reads a table from the bytes of a text file, which may be gzipped, or of a workbook.
pub fn parse_table(bytes: &[u8], options: &Reading, hints: &Hints) -> Result<Table> {
    if bytes.starts_with(HDF5_SIGNATURE) {
        bad_input!("an HDF5 file cannot be read from a stream. Give its path");
    }
    if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
        bad_input!("this is an old or encrypted Excel workbook. Save it as .xlsx without a password");
    }
    if xlsx::is_workbook(bytes) {
        options.refuse(&["layer"], "on a workbook")?;
    } else {
        options.refuse(&["layer", "sheet"], "on a text file")?;
    }
    let mut notes = Vec::new();
    let text = decode::to_text(bytes, options.sheet.as_deref(), hints.max_memory, &mut notes)?;
    text::parse(&text, options, hints, notes)
}

/// Turns a table that was made of an object in memory, such as a data frame, the right way round. It was made on the
/// assumption that the object's rows are samples; `heading` is that of their names.
pub fn orient_object(table: Table, heading: &str, options: &Reading) -> Result<Table> {
    // The caller has taken an AnnData's layer and names already.
    options.refuse(&["name_column", "layer"], "on a data frame or an array")?;
    options.refuse(&["sheet", "decimal"], "on data in memory")?;
    match options.genes_in {
        Some(Axis::Rows) => Ok(table.transposed()),
        None if rows_look_like_genes(heading, &table.samples, &table.genes) => bad_input!(
            "samples should be in rows, but the rows look like genes ({}). Pass `--genes-in rows` if they are, or `--genes-in columns` if not",
            examples(&table.samples)
        ),
        _ => Ok(table),
    }
}
