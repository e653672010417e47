//! Cell Ranger's folders: a Matrix Market file with its features and barcodes.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use regweave::data::{Sparse, Table, Values};
use regweave::{Error, Result, bad_input, examples};

use crate::source::{Checksum, check_size, in_file, read_bytes, to_text};

/// The matrix, the features and the barcodes of a folder, or those that go with a matrix such as `GSM1_matrix.mtx.gz`.
pub(crate) fn files(path: &Path) -> Result<Vec<PathBuf>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (folder, prefix) = if path.is_dir() {
        (path, "")
    } else {
        (path.parent().unwrap_or(path), name.split("matrix.mtx").next().unwrap_or(""))
    };
    let find = |names: &[&str]| {
        let mut paths =
            names.iter().flat_map(|name| ["", ".gz"].map(|ending| folder.join(format!("{prefix}{name}{ending}"))));
        paths.find(|path| path.is_file()).ok_or_else(|| {
            Error::Input(format!("a 10x folder needs {prefix}{}, which may be gzipped, and there is none", names[0]))
        })
    };
    [&["matrix.mtx"][..], &["features.tsv", "genes.tsv"], &["barcodes.tsv"]].into_iter().map(find).collect()
}

/// Leaves out features that are not genes, such as antibodies or peaks, where there are genes.
pub(crate) fn keep_genes(table: Table, kinds: &[String]) -> Result<Table> {
    let genes: Vec<usize> =
        (0..kinds.len().min(table.genes.len())).filter(|&row| kinds[row] == "Gene Expression").collect();
    let (Values::Sparse(matrix), true) = (&table.values, (1..table.genes.len()).contains(&genes.len())) else {
        return Ok(table);
    };
    let entries = genes.iter().zip(0..).flat_map(|(&old, new)| {
        matrix.row(old).0.iter().zip(matrix.row(old).1).map(move |(&cell, &value)| (new, cell, value))
    });
    let values = Values::Sparse(Sparse::from_entries(entries, genes.len(), table.samples.len()));
    let pick = |names: &[String]| genes.iter().map(|&row| names[row].clone()).collect();
    let others: std::collections::BTreeSet<&String> = kinds.iter().filter(|kind| *kind != "Gene Expression").collect();
    let notes = vec![regweave::data::Note::new(format!(
        "skipped {} features that are not genes: {}",
        table.genes.len() - genes.len(),
        examples(others)
    ))];
    Ok(Table { genes: pick(&table.genes), ids: table.ids.as_deref().map(pick), values, notes, ..table })
}

fn parse_matrix(text: &str, (n_genes, n_cells): (usize, usize), limit: u64) -> Result<Sparse> {
    let banner = text.lines().next().unwrap_or_default().to_lowercase();
    if !banner.starts_with("%%matrixmarket matrix coordinate") || !banner.contains("general") {
        bad_input!("this is not a general Matrix Market file of coordinates");
    }
    let mut rest = text;
    let sizes = loop {
        let line;
        (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        if rest.is_empty() || !(line.starts_with('%') || line.trim().is_empty()) {
            break line;
        }
    };
    let promised = match sizes.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>().as_deref() {
        Ok(&[rows, columns, entries]) if (rows, columns) == (n_genes, n_cells) => entries,
        _ => bad_input!(
            "the size line is `{}`, but there are {n_genes} features and {n_cells} barcodes",
            examples([sizes.trim()])
        ),
    };
    let found = memchr::memchr_iter(b'\n', rest.trim_end().as_bytes()).count() + usize::from(!rest.trim().is_empty());
    if found != promised {
        bad_input!("the size line promises {promised} entries, but there are {found}. Is the file cut off?");
    }
    check_size(28.0 * found as f64 + text.len() as f64, limit, "the matrix")?;
    let entry = |line: &str| {
        let mut cells = line.split_ascii_whitespace();
        let mut position =
            |count: usize| cells.next()?.parse::<u32>().ok()?.checked_sub(1).filter(|&at| (at as usize) < count);
        Some((position(n_genes)?, position(n_cells)?, fast_float2::parse::<f64, _>(cells.next()?).ok()?))
    };
    let mut pieces = Vec::new();
    rest = rest.trim_end();
    while !rest.is_empty() {
        let end = rest
            .as_bytes()
            .get(1 << 20..)
            .and_then(|tail| memchr::memchr(b'\n', tail))
            .map_or(rest.len(), |at| (1 << 20) + at + 1);
        pieces.push(&rest[..end]);
        rest = &rest[end..];
    }
    let wrong = |line: &str| {
        Error::Input(format!("`{}` is not a row and a column within the matrix, and a number", examples([line])))
    };
    let parsed: Vec<Result<Vec<_>>> = pieces
        .par_iter()
        .map(|piece| piece.lines().map(|line| entry(line).ok_or_else(|| wrong(line))).collect())
        .collect();
    Ok(Sparse::from_entries(
        parsed.into_iter().collect::<Result<Vec<_>>>()?.iter().flatten().copied(),
        n_genes,
        n_cells,
    ))
}

pub(crate) fn read(files: &[PathBuf], limit: u64, checksum: &mut Checksum) -> Result<Table> {
    let short = |at: usize| Path::new(files[at].file_name().unwrap_or_default());
    let mut text = |at: usize| {
        in_file(short(at), || {
            let bytes = read_bytes(&files[at], limit)?;
            checksum.add(&bytes);
            Ok(to_text(&bytes, None, limit, &mut Vec::new())?.into_owned())
        })
    };
    // A file with fewer columns gives its last one.
    let column = |text: &str, at: usize| {
        text.lines()
            .filter(|line| !line.is_empty())
            .filter_map(|line| line.split('\t').take(at + 1).last().map(str::to_owned))
            .collect::<Vec<_>>()
    };
    let (features, cells) = (text(1)?, column(&text(2)?, 0));
    let (genes, matrix) = (column(&features, 1), text(0)?);
    let matrix = in_file(short(0), || parse_matrix(&matrix, (genes.len(), cells.len()), limit))?;
    keep_genes(
        Table { ids: Some(column(&features, 0)), ..Table::new(genes, cells, Values::Sparse(matrix))? },
        &column(&features, 2),
    )
}
