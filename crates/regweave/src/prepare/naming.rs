//! Makes a gene of every row of the table, with the symbol that `--names` gives for its id.

use std::collections::HashMap;

use super::gene::Gene;
use crate::{Result, bad_input, examples};

/// One gene per row, sorted by name, so that no result depends on the order of the file. `symbols` pairs ids with
/// symbols.
pub(super) fn name_rows(
    names: Vec<String>,
    ids: Option<Vec<String>>,
    symbols: Option<&[(String, String)]>,
) -> Result<Vec<Gene>> {
    let mut ids = ids.unwrap_or_default().into_iter();
    let mut genes = Vec::with_capacity(names.len());
    for (row, name) in names.into_iter().enumerate() {
        genes.push(Gene::new(name, ids.next(), row));
    }
    if let Some(pairs) = symbols {
        rename(&mut genes, pairs)?;
    }
    genes.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
    Ok(genes)
}

/// Names each gene by its symbol, if `pairs` has one. Its former name becomes its id, unless it has one already.
fn rename(genes: &mut [Gene], pairs: &[(String, String)]) -> Result<()> {
    // An id that is listed twice gets its first symbol.
    let mut symbols: HashMap<&str, &String> = HashMap::with_capacity(pairs.len());
    for (id, symbol) in pairs {
        if !symbol.is_empty() {
            symbols.entry(id).or_insert(symbol);
        }
    }

    let mut any_was_renamed = false;
    for gene in genes.iter_mut() {
        let Some(&symbol) = gene.aliases().find_map(|alias| symbols.get(alias)) else { continue };
        let former_name = std::mem::replace(&mut gene.name, symbol.clone());
        if gene.id.is_none() {
            gene.id = Some(former_name);
        }
        any_was_renamed = true;
    }
    if !any_was_renamed {
        let listed = examples(pairs.iter().map(|(id, _)| id));
        let rows = examples(genes.iter().map(|gene| &gene.name));
        bad_input!(
            "`--names` has none of the table's row ids. Its first column holds {listed}; the table's rows are {rows}"
        );
    }
    Ok(())
}
