//! Reading an expression table in whichever format it is.

use std::io::Read;
use std::path::{Path, PathBuf};

use regweave::data::Table;
use regweave::options::Options;
use regweave::{Result, bad_input, bad_usage, examples};

use crate::orientation::rows_look_like_genes;
use crate::source::{self, Checksum, in_file};
use crate::{Axis, Decimal, Hints, tenx, text};

const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

/// How a table is read.
#[derive(Debug, Clone, Options)]
pub struct Reading {
    /// Which axis holds the genes [default: from the format, the corner cell or the names]
    pub genes_in: Option<Axis>,
    /// The column that holds the gene names: of a text table, an h5ad's `var` or a loom's row attributes
    #[option(placeholder = "COLUMN")]
    pub name_column: Option<String>,
    /// The layer of an h5ad or loom file; `raw` for an h5ad's raw matrix
    pub layer: Option<String>,
    /// The sheet of a workbook [default: the fullest]
    pub sheet: Option<String>,
    /// The decimal mark [default: from the numbers]
    pub decimal: Option<Decimal>,
}

/// A table, and what it was read from.
pub struct Loaded {
    /// The table.
    pub table: Table,
    /// The checksum of the bytes that were read.
    pub checksum: String,
}

/// Reads a table from the bytes of a text file, which may be gzipped, or of a workbook.
pub fn parse_table(bytes: &[u8], options: &Reading, hints: &Hints) -> Result<Table> {
    if bytes.starts_with(HDF5_SIGNATURE) {
        bad_input!("an HDF5 file cannot be read from a stream. Give its path");
    }
    if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        bad_input!("this is an old or encrypted Excel workbook. Save it as .xlsx without a password");
    }
    let mut notes = Vec::new();
    let text = source::to_text(bytes, options.sheet.as_deref(), hints.max_memory, &mut notes)?;
    text::parse(&text, options, hints, notes)
}

/// Turns a table that was made of an object in memory, such as a data frame, the right way round. It was made on the
/// assumption that the object's rows are samples; `heading` is that of their names.
pub fn orient_object(table: Table, heading: &str, options: &Reading) -> Result<Table> {
    if options.layer.is_some() {
        bad_usage!("`--layer` is for AnnData, h5ad and loom");
    }
    match options.genes_in {
        Some(Axis::Rows) => Ok(table.transposed()),
        None if rows_look_like_genes(heading, &table.samples, &table.genes) => bad_input!(
            "samples should be in rows, but the rows look like genes ({}). Pass `--genes-in rows` if they are, or `--genes-in columns` if not",
            examples(&table.samples)
        ),
        _ => Ok(table),
    }
}

fn is_tenx(path: &Path) -> bool {
    path.is_dir()
        || (path.is_file() && path.file_name().is_some_and(|name| name.to_string_lossy().contains("matrix.mtx")))
}

/// The files that [`read_table`] reads for `path`.
pub fn files_of(path: &Path) -> Vec<PathBuf> {
    if is_tenx(path) { tenx::files(path).unwrap_or_default() } else { vec![path.to_owned()] }
}

fn is_hdf5(path: &Path) -> bool {
    let mut start = [0; 8];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == HDF5_SIGNATURE
}

#[cfg(not(feature = "hdf5"))]
fn read_hdf5(_: &Path, _: &Reading, _: &Hints) -> Result<Table> {
    bad_input!("this build of regweave reads no HDF5 files. Build it with the feature `hdf5`")
}

#[cfg(feature = "hdf5")]
use crate::hdf5::read as read_hdf5;

/// Reads a file, a 10x folder, or standard input for `-`. The format is told from the content.
pub fn read_table(path: &Path, options: &Reading, hints: &Hints) -> Result<Loaded> {
    in_file(path, || {
        let mut checksum = Checksum::default();
        let table = if is_hdf5(path) {
            checksum.add_file(path)?;
            read_hdf5(path, options, hints)?
        } else if options.layer.is_some() {
            bad_input!("`--layer` is for h5ad and loom files, and this is neither");
        } else if is_tenx(path) {
            if options.name_column.is_some() {
                bad_input!("a 10x matrix has no columns to take names from. Its genes have their symbols already");
            }
            tenx::read(&tenx::files(path)?, hints.max_memory, &mut checksum)?
        } else {
            let bytes = source::read_bytes(path, hints.max_memory)?;
            checksum.add(&bytes);
            parse_table(&bytes, options, hints)?
        };
        Ok(Loaded { table, checksum: checksum.finish() })
    })
}
