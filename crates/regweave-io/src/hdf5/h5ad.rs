//! AnnData's h5ad, in the present layout or an old one. The matrix `X` has cells in rows; the frame `obs` describes
//! the cells, and the frame `var` the genes.

use regweave::data::{SampleSheet, Table, Values};
use regweave::{Error, Result, bad_input, examples};

use super::common::{matrix_path, with_ids};
use super::store::Store;
use crate::options::{Hints, Reading};

pub(super) fn read(store: &Store, options: &Reading, hints: &Hints) -> Result<Table> {
    let paths = Paths::find(store, options)?;
    let name_column = options.name_column.as_deref();
    let cells = frame_column(store, "obs", None)?;
    let genes = frame_column(store, &paths.var, name_column)?;
    // If the names are not the index, that holds the ids. Otherwise scanpy's readers leave them in `gene_ids`.
    let id_column = if name_column.is_some() { None } else { Some("gene_ids") };
    let ids = frame_column(store, &paths.var, id_column).ok();

    let values = read_matrix(store, &paths.matrix, cells.len(), genes.len())?;
    let mut table = with_ids(Table::new(genes, cells, values)?, ids);
    let has_own_sheet = hints.annotations.is_some_and(|lists| lists.sheet.is_some());
    if !has_own_sheet {
        table.sheet = read_sheet(store, &table.samples, hints.covariates)?;
    }
    Ok(table)
}

/// Where a matrix is, and the frame of its genes.
struct Paths {
    matrix: String,
    var: String,
}

impl Paths {
    fn find(store: &Store, options: &Reading) -> Result<Self> {
        // The raw matrix is no layer, and has genes of its own. Old files have `raw.X` in place of `raw/X`.
        if options.layer.as_deref() == Some("raw") && !store.has("layers/raw") {
            for prefix in ["raw/", "raw."] {
                let matrix = format!("{prefix}X");
                if store.has(&matrix) {
                    return Ok(Self { matrix, var: format!("{prefix}var") });
                }
            }
        }
        Ok(Self { matrix: matrix_path(store, "X", options)?, var: "var".into() })
    }
}

/// The matrix at `path`, turned to have genes in rows.
fn read_matrix(store: &Store, path: &str, n_cells: usize, n_genes: usize) -> Result<Values> {
    if store.is_dataset(path) {
        return Ok(store.dense(path, n_cells, n_genes)?.transposed(n_genes));
    }
    // That is `csr_matrix` or `csc_matrix`, or in old files just `csr` or `csc`.
    let encoding =
        store.text_attribute(path, "encoding-type").or_else(|| store.text_attribute(path, "h5sparse_format"));
    let encoding = encoding.unwrap_or_default();
    if encoding.starts_with("csr") {
        Ok(store.sparse(path, n_cells, n_genes)?.transposed(n_genes))
    } else if encoding.starts_with("csc") {
        store.sparse(path, n_genes, n_cells)
    } else {
        bad_input!("`{path}` is neither a dense nor a CSR or CSC matrix")
    }
}

/// The columns of `obs` that are `wanted`, and the subjects if there are any.
fn read_sheet(store: &Store, cells: &[String], wanted: &[String]) -> Result<Option<SampleSheet>> {
    let is_subject = |name: &String| name.eq_ignore_ascii_case("subject") && !wanted.contains(name);
    let subject = store.members("obs").into_iter().find(is_subject);
    let mut columns = Vec::new();
    for name in wanted.iter().chain(&subject) {
        columns.push((name.clone(), frame_column(store, "obs", Some(name))?));
    }
    Ok((!columns.is_empty()).then(|| SampleSheet { samples: cells.to_vec(), columns }))
}

/// A column of a frame as text, or the frame's index for `None`.
fn frame_column(store: &Store, frame: &str, column: Option<&str>) -> Result<Vec<String>> {
    if store.is_dataset(frame) {
        column_of_records(store, frame, column)
    } else {
        column_of_group(store, frame, column)
    }
}

fn no_such_column(frame: &str, column: Option<&str>, names: &[String]) -> Error {
    Error::Input(format!("`{frame}` has no text column `{}`. It has {}", column.unwrap_or("index"), examples(names)))
}

/// In the oldest layout a frame is one dataset of records, whose first text field is the index.
fn column_of_records(store: &Store, frame: &str, column: Option<&str>) -> Result<Vec<String>> {
    let mut other_names = Vec::new();
    for field in store.text_fields(frame)? {
        if column.is_none_or(|column| column == field.name) {
            return Ok(field.cells);
        }
        other_names.push(field.name);
    }
    Err(no_such_column(frame, column, &other_names))
}

/// In later layouts a frame is a group with a member for each column.
fn column_of_group(store: &Store, frame: &str, column: Option<&str>) -> Result<Vec<String>> {
    let name = match column {
        Some(column) => column.to_owned(),
        None => store.text_attribute(frame, "_index").unwrap_or("_index".into()),
    };
    let path = format!("{frame}/{name}");
    if !store.has(&path) {
        return Err(no_such_column(frame, column, &store.members(frame)));
    }
    // Categories used to be kept apart from their codes, and are now in one group with them.
    let old_categories = format!("{frame}/__categories/{name}");
    let codes = format!("{path}/codes");
    if store.has(&old_categories) {
        categorical(store, &path, &old_categories)
    } else if store.has(&codes) {
        categorical(store, &codes, &format!("{path}/categories"))
    } else {
        plain_or_nullable(store, &path)
    }
}

/// The category that each code stands for. The code -1 marks a missing value, which becomes empty.
fn categorical(store: &Store, codes: &str, categories: &str) -> Result<Vec<String>> {
    let categories = plain_or_nullable(store, categories)?;
    let category = |code: f64| {
        let position = usize::try_from(code as i64).ok()?;
        categories.get(position).cloned()
    };
    Ok(store.numbers(codes)?.into_iter().map(|code| category(code).unwrap_or_default()).collect())
}

/// A plain column is a dataset, and a nullable one is a group with the dataset `values`.
fn plain_or_nullable(store: &Store, path: &str) -> Result<Vec<String>> {
    if store.is_dataset(path) { store.strings(path) } else { store.strings(&format!("{path}/values")) }
}
