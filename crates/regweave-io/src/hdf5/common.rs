//! What the formats in HDF5 share: layers, and ids beside the names.

use std::collections::HashSet;

use regweave::data::Table;
use regweave::{Result, bad_input, examples};

use super::store::Store;
use crate::options::Reading;

/// The path of the matrix: `main`, or the layer that was asked for.
pub(super) fn matrix_path(store: &Store, main: &str, options: &Reading) -> Result<String> {
    let path = match &options.layer {
        Some(layer) => format!("layers/{layer}"),
        None => main.to_owned(),
    };
    if store.has(&path) {
        return Ok(path);
    }
    let mut layers = store.members("layers");
    if store.has("raw/X") || store.has("raw.X") {
        layers.push("raw".to_owned());
    }
    if layers.is_empty() {
        options.refuse(&["layer"], "on a file without layers")?;
        bad_input!("there is no matrix `{path}`. For `--layer` there is none");
    }
    bad_input!("there is no matrix `{path}`. For `--layer` there are {}", examples(layers))
}

/// Gives the table these `ids`, if each gene has one of its own. A gene without a name is then called by its id.
pub(super) fn with_ids(mut table: Table, ids: Option<Vec<String>>) -> Table {
    let Some(ids) = ids else { return table };
    let n_distinct = ids.iter().collect::<HashSet<_>>().len();
    if ids.len() != table.genes.len() || n_distinct != ids.len() {
        return table;
    }
    for (name, id) in table.genes.iter_mut().zip(&ids) {
        if name.is_empty() {
            name.clone_from(id);
        }
    }
    Table { ids: Some(ids), ..table }
}
