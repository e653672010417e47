//! Reading networks that were written earlier, for `evaluate` and `report`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regweave::Result;
use regweave::data::Network;
use regweave_io::read_network;
use regweave_job::Record;

use crate::progress::say;

/// A network from a file.
pub struct StoredNetwork {
    /// The file's name.
    pub name: String,
    pub network: Network,
    pub record: Option<Record>,
}

/// The run record beside a network, if there is one and it is of this very file.
fn own_record(path: &Path) -> Option<Record> {
    let bytes = std::fs::read(Record::path_beside(path)).ok()?;
    let record: Record = serde_json::from_slice(&bytes).ok()?;
    if record.output_checksum != regweave_io::checksum(path).ok() {
        say(&format!("{} has changed since its run record was written, so the record is not used", path.display()));
        return None;
    }
    Some(record)
}

/// Reads networks with their run records. All get the same genes, those without an edge included, so that they are
/// judged on the same pairs.
pub fn read_networks(paths: &[PathBuf]) -> Result<Vec<StoredNetwork>> {
    let mut all = Vec::new();
    let mut genes = BTreeSet::new();
    for path in paths {
        let mut network = read_network(path)?;
        let record = own_record(path);
        genes.extend(network.genes.iter().cloned());
        if let Some(record) = &record {
            genes.extend(record.genes.iter().cloned());
            network.has_chosen_cut = record.request().is_some_and(|request| request.chooses_cut());
        }
        all.push(StoredNetwork { name: path.display().to_string(), network, record });
    }
    for StoredNetwork { network, .. } in &mut all {
        let own: BTreeSet<String> = network.genes.iter().cloned().collect();
        network.genes.extend(genes.difference(&own).cloned());
    }
    Ok(all)
}
