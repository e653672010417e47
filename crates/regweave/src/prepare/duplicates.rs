//! Rows with the same gene name, such as several probes of one gene: they are merged, or told apart.

use std::collections::HashSet;

use super::choices::Duplicates;
use super::gene::Gene;
use super::work::Work;
use crate::data::Note;
use crate::{Result, bad_input, examples, stats};

/// Leaves every gene with a name of its own. The genes must be sorted by name, and are so afterwards.
pub(super) fn resolve(work: &mut Work, policy: Option<Duplicates>) -> Result<()> {
    let groups: Vec<&[Gene]> = work.genes.chunk_by(|a, b| a.name == b.name).collect();
    let repeated: Vec<&String> = groups.iter().filter(|group| group.len() > 1).map(|group| &group[0].name).collect();
    if repeated.is_empty() {
        return Ok(());
    }
    let policy = match policy {
        Some(policy) => policy,
        None if groups.iter().all(|group| have_distinct_ids(group)) => Duplicates::Suffix,
        None => Duplicates::Error,
    };

    let mut taken_names: HashSet<String> = work.genes.iter().map(|gene| gene.name.clone()).collect();
    let mut genes = Vec::new();
    for group in groups {
        if let [only] = group {
            genes.push(only.clone());
            continue;
        }
        match policy {
            Duplicates::Error => bad_input!(
                "gene names are repeated: {}. Choose what to do with `--duplicates sum`, mean, most-variable or suffix",
                examples(&repeated)
            ),
            Duplicates::Sum => genes.push(summed(group)),
            Duplicates::Mean => genes.push(Gene { is_averaged: true, ..summed(group) }),
            Duplicates::MostVariable => genes.push(most_variable(group, work)),
            Duplicates::Suffix => genes.extend(with_suffixes(group, &mut taken_names)),
        }
    }
    genes.sort_by(|a, b| a.name.cmp(&b.name));

    let outcome = if policy == Duplicates::Suffix { "were told apart by a suffix" } else { "became one gene each" };
    work.notes.push(Note::new(format!("{} repeated names {outcome}: {}", repeated.len(), examples(&repeated))));
    work.genes = genes;
    Ok(())
}

/// Genes of one name are sorted by id, so equal ids are neighbours.
fn have_distinct_ids(group: &[Gene]) -> bool {
    group.windows(2).all(|pair| pair[0].id != pair[1].id)
}

fn has_regulator(group: &[Gene]) -> bool {
    group.iter().any(|gene| gene.is_regulator)
}

fn summed(group: &[Gene]) -> Gene {
    let rows = group.iter().map(|gene| gene.rows[0]).collect();
    Gene { rows, is_regulator: has_regulator(group), ..group[0].clone() }
}

fn most_variable(group: &[Gene], work: &Work) -> Gene {
    let variance = |gene: &Gene| {
        let mut row = vec![0.0; work.samples.len()];
        gene.read(&work.values, &mut row);
        row.retain(|value| !value.is_nan());
        stats::variance(&row)
    };
    let chosen = group.iter().max_by(|a, b| variance(a).total_cmp(&variance(b))).expect("a group has a gene");
    Gene { is_regulator: has_regulator(group), ..chosen.clone() }
}

/// The genes with their ids after their names, or numbers if ids do not tell them apart.
fn with_suffixes(group: &[Gene], taken_names: &mut HashSet<String>) -> Vec<Gene> {
    let uses_ids = have_distinct_ids(group);
    let mut genes = Vec::new();
    for (position, gene) in group.iter().enumerate() {
        let mut name = match &gene.id {
            Some(id) if uses_ids => format!("{}_{id}", gene.name),
            _ => format!("{}_{}", gene.name, position + 1),
        };
        while taken_names.contains(&name) {
            name.push('_');
        }
        taken_names.insert(name.clone());
        genes.push(Gene { name, symbol: Some(gene.name.clone()), ..gene.clone() });
    }
    genes
}
