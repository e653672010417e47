//! Cell Ranger's h5: a sparse matrix that is compressed by cells. Version 2 writes a group for each genome, and later
//! versions write one group with `features`.

use regweave::data::Table;
use regweave::{Result, bad_input, examples};

use super::common::with_ids;
use super::store::Store;
use crate::options::Reading;
use crate::tenx::keep_genes;

pub(super) fn read(store: &Store, options: &Reading) -> Result<Table> {
    let group = choose_group(store, options)?;
    options.refuse(&["name_column"], "on a 10x matrix")?;
    let strings = |name: &str| store.strings(&format!("{group}/{name}"));
    let has_features = store.has(&format!("{group}/features"));

    let genes = strings(if has_features { "features/name" } else { "gene_names" })?;
    let cells = strings("barcodes")?;
    let values = store.sparse(&group, cells.len(), genes.len())?.transposed(genes.len());
    let table = Table::new(genes, cells, values)?;

    let ids = strings(if has_features { "features/id" } else { "genes" }).ok();
    let kinds = strings("features/feature_type").unwrap_or_default();
    Ok(keep_genes(with_ids(table, ids), &kinds))
}

/// The group that holds the matrix: the only one, or the genome that `--layer` names.
fn choose_group(store: &Store, options: &Reading) -> Result<String> {
    let mut groups = store.members("");
    groups.retain(|group| store.is_dataset(&format!("{group}/barcodes")));
    if groups.is_empty() {
        bad_input!("this HDF5 file is not an h5ad, a loom or a 10x matrix. It holds {}", examples(store.members("")));
    }
    if let Some(genome) = &options.layer
        && groups.contains(genome)
    {
        return Ok(genome.clone());
    }
    if groups.len() > 1 {
        bad_input!("choose one of the genomes {} with `--layer`", examples(&groups));
    }
    options.refuse(&["layer"], "on a 10x file with one matrix")?;
    Ok(groups.remove(0))
}
