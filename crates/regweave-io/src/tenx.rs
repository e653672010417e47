//! Cell Ranger's folders: a Matrix Market file with its features and barcodes.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use regweave::data::{Note, Sparse, Table, Values};
use regweave::{Error, Result, examples};

use crate::decode::to_text;
use crate::matrix_market;
use crate::source::{Checksum, in_file, read_bytes};

const MATRIX: &str = "matrix.mtx";
/// The columns of the file of features. Before version 3, Cell Ranger wrote no kinds.
const ID_COLUMN: usize = 0;
const SYMBOL_COLUMN: usize = 1;
const KIND_COLUMN: usize = 2;
/// The kind of the features that are genes.
const GENE_KIND: &str = "Gene Expression";

/// Whether `path` is a folder, or a file with a name such as `GSM1_matrix.mtx.gz`.
pub(crate) fn is_tenx(path: &Path) -> bool {
    let is_named_as_matrix = path.file_name().is_some_and(|name| name.to_string_lossy().contains(MATRIX));
    path.is_dir() || (path.is_file() && is_named_as_matrix)
}

/// The three files of a data set.
pub(crate) struct Files {
    pub matrix: PathBuf,
    pub features: PathBuf,
    pub barcodes: PathBuf,
}

impl Files {
    /// The files in a folder, or those whose names start as a matrix's does, such as `GSM1_` in `GSM1_matrix.mtx.gz`.
    pub fn find(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::in_folder(path, "");
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let prefix = name.split(MATRIX).next().unwrap_or_default();
        Self::in_folder(path.parent().unwrap_or(path), prefix)
    }

    fn in_folder(folder: &Path, prefix: &str) -> Result<Self> {
        Ok(Self {
            matrix: find_file(folder, prefix, &[MATRIX])?,
            features: find_file(folder, prefix, &["features.tsv", "genes.tsv"])?,
            barcodes: find_file(folder, prefix, &["barcodes.tsv"])?,
        })
    }
}

/// The first file in `folder` that has one of the `names` after `prefix`, gzipped or not.
fn find_file(folder: &Path, prefix: &str, names: &[&str]) -> Result<PathBuf> {
    let mut cause = io::Error::new(ErrorKind::NotFound, "there is none");
    for name in names {
        for ending in ["", ".gz"] {
            let path = folder.join(format!("{prefix}{name}{ending}"));
            match path.metadata() {
                Ok(found) if found.is_file() => return Ok(path),
                Ok(found) if found.is_dir() => cause = io::Error::new(ErrorKind::IsADirectory, "it is a folder"),
                Err(failure) if failure.kind() != ErrorKind::NotFound => cause = failure,
                _ => {}
            }
        }
    }
    Err(Error::io(format!("a 10x folder needs {prefix}{}, which may be gzipped", names[0]), cause))
}

/// Reads a data set. The checksum takes the features, the barcodes and the matrix, in that order.
pub(crate) fn read(files: &Files, limit: u64, checksum: &mut Checksum) -> Result<Table> {
    let features = read_text(&files.features, limit, checksum)?;
    let genes = column(&features, SYMBOL_COLUMN);
    let barcodes = column(&read_text(&files.barcodes, limit, checksum)?, 0);
    let entries = read_text(&files.matrix, limit, checksum)?;
    let matrix =
        in_file(own_name(&files.matrix), || matrix_market::parse(&entries, genes.len(), barcodes.len(), limit))?;

    let mut table = Table::new(genes, barcodes, Values::Sparse(matrix))?;
    table.ids = Some(column(&features, ID_COLUMN));
    Ok(keep_genes(table, &column(&features, KIND_COLUMN)))
}

/// A file's name without its folder, which the message has named already.
fn own_name(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

fn read_text(path: &Path, limit: u64, checksum: &mut Checksum) -> Result<String> {
    in_file(own_name(path), || {
        let bytes = read_bytes(path, limit)?;
        checksum.add(&bytes);
        Ok(to_text(&bytes, None, limit, &mut Vec::new())?.into_owned())
    })
}

/// One column of tab-separated text. A line with fewer cells gives its last one, so ids stand in for absent symbols.
fn column(text: &str, position: usize) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.is_empty());
    lines.filter_map(|line| line.split('\t').take(position + 1).last()).map(str::to_owned).collect()
}

/// Leaves out features that are not genes, such as antibodies or peaks, unless there are no genes.
pub(crate) fn keep_genes(table: Table, kinds: &[String]) -> Table {
    let n_features = table.genes.len();
    let gene_rows: Vec<usize> = (0..n_features.min(kinds.len())).filter(|&row| kinds[row] == GENE_KIND).collect();
    let Values::Sparse(matrix) = &table.values else { return table };
    if gene_rows.is_empty() || gene_rows.len() == n_features {
        return table;
    }

    let values = Values::Sparse(select_rows(matrix, &gene_rows, table.samples.len()));
    let select = |names: &[String]| gene_rows.iter().map(|&row| names[row].clone()).collect();
    let other_kinds: BTreeSet<&String> = kinds.iter().filter(|kind| *kind != GENE_KIND).collect();
    let n_skipped = n_features - gene_rows.len();
    let note = Note::new(format!("skipped {n_skipped} features that are not genes: {}", examples(other_kinds)));
    Table { genes: select(&table.genes), ids: table.ids.as_deref().map(select), values, notes: vec![note], ..table }
}

fn select_rows(matrix: &Sparse, rows: &[usize], width: usize) -> Sparse {
    let entries = rows.iter().zip(0..).flat_map(|(&old_row, new_row)| {
        let (columns, values) = matrix.row(old_row);
        columns.iter().zip(values).map(move |(&column, &value)| (new_row, column, value))
    });
    Sparse::from_entries(entries, rows.len(), width)
}
