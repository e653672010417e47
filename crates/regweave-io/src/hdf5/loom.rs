//! Loom: a dense `matrix` with genes in rows, which `row_attrs` and `col_attrs` describe.

use regweave::data::Table;
use regweave::{Result, bad_input, examples};

use super::common::{matrix_path, with_ids};
use super::store::Store;
use crate::options::Reading;

/// The format leaves the attributes' names open. These are the usual ones, the likeliest first.
const GENE_ATTRIBUTES: &[&str] = &["Gene", "var_names", "gene_names", "Accession"];
const CELL_ATTRIBUTES: &[&str] = &["CellID", "obs_names", "cell_names"];
const ID_ATTRIBUTES: &[&str] = &["Accession"];

pub(super) fn read(store: &Store, options: &Reading) -> Result<Table> {
    let genes = match &options.name_column {
        Some(name) => first_attribute(store, "row_attrs", &[name])?,
        None => first_attribute(store, "row_attrs", GENE_ATTRIBUTES)?,
    };
    let Some(genes) = genes else {
        bad_input!(
            "the gene names were not found. With `--name-column` choose among the row attributes {}",
            examples(store.members("row_attrs"))
        );
    };
    let path = matrix_path(store, "matrix", options)?;
    let cells = match first_attribute(store, "col_attrs", CELL_ATTRIBUTES)? {
        Some(cells) => cells,
        None => Table::numbered("S", store.width(&path)?),
    };
    let values = store.dense(&path, genes.len(), cells.len())?;
    let table = Table::new(genes, cells, values)?;
    Ok(with_ids(table, first_attribute(store, "row_attrs", ID_ATTRIBUTES)?))
}

/// The first of the attributes called `names` that `group` has.
fn first_attribute(store: &Store, group: &str, names: &[&str]) -> Result<Option<Vec<String>>> {
    for name in names {
        let path = format!("{group}/{name}");
        if store.is_dataset(&path) {
            return store.strings(&path).map(Some);
        }
    }
    Ok(None)
}
