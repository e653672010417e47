//! The formats in HDF5: AnnData's h5ad, loom and Cell Ranger's h5.

mod store;

use std::collections::HashSet;
use std::path::Path;

use regweave::data::{SampleSheet, Table};
use regweave::{Result, bad_input, examples};

use crate::{Hints, Reading};
use store::{Store, damaged};

pub(crate) fn read(path: &Path, options: &Reading, hints: &Hints) -> Result<Table> {
    let read = || {
        let store = Store::open(path, hints.max_memory)?;
        if store.has("obs") && store.has("var") {
            h5ad(&store, options, hints)
        } else if store.has("row_attrs") {
            loom(&store, options)
        } else {
            cell_ranger(&store, options)
        }
    };
    // The library parses files that can be damaged in any way; a panic in it is a fault of the file.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(damaged("its structure is inconsistent")))
}

/// A column of an AnnData frame, or its index: plain, categorical or nullable, in the present layout or an old one.
fn frame_column(store: &Store, frame: &str, column: Option<&str>) -> Result<Vec<String>> {
    let absent = |names: Vec<String>| -> Result<Vec<String>> {
        bad_input!("`{frame}` has no text column `{}`. It has {}", column.unwrap_or("index"), examples(names))
    };
    if store.is_dataset(frame) {
        let fields = store.text_fields(frame)?;
        let found = fields.iter().find(|(name, _)| column.is_none_or(|column| column == name));
        return found.map_or_else(
            || absent(fields.iter().map(|(name, _)| name.clone()).collect()),
            |(_, cells)| Ok(cells.clone()),
        );
    }
    let name = column.map(str::to_owned).or_else(|| store.text_attribute(frame, "_index")).unwrap_or("_index".into());
    let path = format!("{frame}/{name}");
    let strings = |path: String| store.strings(&if store.is_dataset(&path) { path } else { format!("{path}/values") });
    let (codes, categories) = match format!("{frame}/__categories/{name}") {
        _ if !store.has(&path) => return absent(store.members(frame)),
        old if store.has(&old) => (path, old),
        _ if store.has(&format!("{path}/codes")) => (format!("{path}/codes"), format!("{path}/categories")),
        _ => return strings(path),
    };
    let categories = strings(categories)?;
    Ok(store
        .numbers(&codes)?
        .into_iter()
        .map(|code| categories.get(code as i64 as usize).cloned().unwrap_or_default())
        .collect())
}

/// The path of the matrix: `main`, or the layer that was asked for.
fn matrix_path(store: &Store, main: &str, layer: Option<&str>) -> Result<String> {
    let path = layer.map_or(main.to_owned(), |layer| format!("layers/{layer}"));
    if !store.has(&path) {
        let layers = examples(store.members("layers").into_iter().chain(store.has("raw/X").then(|| "raw".to_owned())));
        bad_input!(
            "there is no matrix `{path}`. For `--layer` there {}",
            if layers.is_empty() { "is none".into() } else { format!("are {layers}") }
        );
    }
    Ok(path)
}

/// Names that fall back on their ids where they are empty, and the ids if they are unique.
fn with_ids(mut table: Table, ids: Option<Vec<String>>) -> Table {
    table.ids =
        ids.filter(|ids| ids.len() == table.genes.len() && ids.iter().collect::<HashSet<_>>().len() == ids.len());
    table
        .genes
        .iter_mut()
        .zip(table.ids.iter().flatten())
        .filter(|(name, _)| name.is_empty())
        .for_each(|(name, id)| name.clone_from(id));
    table
}

fn h5ad(store: &Store, options: &Reading, hints: &Hints) -> Result<Table> {
    let raw = ["raw/", "raw."].into_iter().find(|prefix| {
        options.layer.as_deref() == Some("raw") && !store.has("layers/raw") && store.has(&format!("{prefix}X"))
    });
    let (path, var) = match raw {
        Some(prefix) => (format!("{prefix}X"), format!("{prefix}var")),
        None => (matrix_path(store, "X", options.layer.as_deref())?, "var".into()),
    };
    let (cells, genes) =
        (frame_column(store, "obs", None)?, frame_column(store, &var, options.name_column.as_deref())?);
    let ids = if options.name_column.is_some() {
        frame_column(store, &var, None)
    } else {
        frame_column(store, &var, Some("gene_ids"))
    };
    let encoding = store
        .text_attribute(&path, "encoding-type")
        .or_else(|| store.text_attribute(&path, "h5sparse_format"))
        .unwrap_or_default();
    let values = match encoding.get(..3) {
        _ if store.is_dataset(&path) => store.dense(&path, (cells.len(), genes.len()))?.transposed(genes.len()),
        Some("csr") => store.sparse(&path, (cells.len(), genes.len()))?.transposed(genes.len()),
        Some("csc") => store.sparse(&path, (genes.len(), cells.len()))?,
        _ => bad_input!("`{path}` is neither a dense nor a CSR or CSC matrix"),
    };
    let mut table = with_ids(Table::new(genes, cells, values)?, ids.ok());
    if hints.annotations.is_none_or(|given| given.sheet.is_none()) {
        let is_named = |name: &String| hints.covariates.contains(name);
        let subject =
            store.members("obs").into_iter().find(|name| name.eq_ignore_ascii_case("subject") && !is_named(name));
        let column = |name: &String| Ok((name.clone(), frame_column(store, "obs", Some(name))?));
        let columns = hints.covariates.iter().chain(&subject).map(column).collect::<Result<Vec<_>>>()?;
        table.sheet = (!columns.is_empty()).then(|| SampleSheet { samples: table.samples.clone(), columns });
    }
    Ok(table)
}

fn loom(store: &Store, options: &Reading) -> Result<Table> {
    let attribute = |group: &str, names: &[&str]| {
        names
            .iter()
            .map(|name| format!("{group}/{name}"))
            .find(|path| store.is_dataset(path))
            .map(|path| store.strings(&path))
            .transpose()
    };
    let usual = ["Gene", "var_names", "gene_names", "Accession"];
    let Some(genes) =
        attribute("row_attrs", options.name_column.as_deref().as_ref().map_or(&usual[..], std::slice::from_ref))?
    else {
        bad_input!(
            "the gene names were not found. With `--name-column` choose among the row attributes {}",
            examples(store.members("row_attrs"))
        );
    };
    let path = matrix_path(store, "matrix", options.layer.as_deref())?;
    let cells = attribute("col_attrs", &["CellID", "obs_names", "cell_names"])?
        .map_or_else(|| store.width(&path).map(|width| Table::numbered("S", width)), Ok)?;
    let values = store.dense(&path, (genes.len(), cells.len()))?;
    Ok(with_ids(Table::new(genes, cells, values)?, attribute("row_attrs", &["Accession"])?))
}

fn cell_ranger(store: &Store, options: &Reading) -> Result<Table> {
    let groups: Vec<String> =
        store.members("").into_iter().filter(|group| store.is_dataset(&format!("{group}/barcodes"))).collect();
    let group = match (&groups[..], &options.layer) {
        ([], _) => bad_input!(
            "this HDF5 file is not an h5ad, a loom or a 10x matrix. It holds {}",
            examples(store.members(""))
        ),
        (_, Some(layer)) if groups.contains(layer) => layer,
        ([only], None) => only,
        _ => bad_input!("choose one of the genomes {} with `--layer`", examples(&groups)),
    };
    let strings = |name: &str| store.strings(&format!("{group}/{name}"));
    let (names, ids) = if store.has(&format!("{group}/features")) {
        ("features/name", "features/id")
    } else {
        ("gene_names", "genes")
    };
    let (genes, cells) = (strings(names)?, strings("barcodes")?);
    let values = store.sparse(group, (cells.len(), genes.len()))?.transposed(genes.len());
    crate::tenx::keep_genes(
        with_ids(Table::new(genes, cells, values)?, strings(ids).ok()),
        &strings("features/feature_type").unwrap_or_default(),
    )
}
