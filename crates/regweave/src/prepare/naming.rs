//! Gene names: symbols for ids, lists of genes, and repeated names.

use std::collections::{HashMap, HashSet};

use super::{Annotations, Work};
use crate::data::{Note, Values};
use crate::options::Choice;
use crate::{Result, bad_input, examples, stats};

/// What to do about rows with the same gene name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Duplicates {
    /// Stop, and name the genes
    Error,
    /// Add the rows up
    Sum,
    /// Average them
    Mean,
    /// Keep the row with the largest variance
    MostVariable,
    /// Keep all, with the id or a number after the name
    Suffix,
}

/// A gene on its way from the table to the expression.
#[derive(Clone)]
pub(super) struct Gene {
    /// Its name in the results.
    pub name: String,
    /// Its id, and its symbol if that is not its name.
    pub id: Option<String>,
    symbol: Option<String>,
    pub file_row: usize,
    /// The rows that its values come from: their sum, or their mean.
    pub rows: Vec<usize>,
    averaged: bool,
    pub is_regulator: bool,
}

impl Gene {
    pub fn read(&self, values: &Values, out: &mut [f64]) {
        values.read(self.rows[0], out);
        if self.rows.len() > 1 {
            let (mut row, mut sums) = (vec![0.0; out.len()], vec![(0.0, 0.0); out.len()]);
            for &source in &self.rows {
                values.read(source, &mut row);
                sums.iter_mut()
                    .zip(&row)
                    .filter(|(_, value)| !value.is_nan())
                    .for_each(|(sum, value)| *sum = (sum.0 + value, sum.1 + 1.0));
            }
            out.iter_mut()
                .zip(sums)
                .for_each(|(out, (sum, count))| *out = if self.averaged || count == 0.0 { sum / count } else { sum });
        }
    }

    /// Every name by which a list may refer to it.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        [Some(&self.name), self.id.as_ref(), self.symbol.as_ref()].into_iter().flatten().map(String::as_str)
    }
}

/// One gene per row, sorted by name.
pub(super) fn name_rows(names: Vec<String>, ids: Option<Vec<String>>, annotations: &Annotations) -> Result<Vec<Gene>> {
    let mut ids = ids.into_iter().flatten();
    let gene = |(row, name)| Gene {
        name,
        id: ids.next(),
        symbol: None,
        file_row: row,
        rows: vec![row],
        averaged: false,
        is_regulator: false,
    };
    let mut genes: Vec<Gene> = names.into_iter().enumerate().map(gene).collect();
    if let Some(pairs) = &annotations.names {
        let symbols: HashMap<&str, &String> = pairs
            .iter()
            .rev()
            .filter(|(_, symbol)| !symbol.is_empty())
            .map(|(id, symbol)| (id.as_str(), symbol))
            .collect();
        let mut found = false;
        for gene in &mut genes {
            let symbol = gene.aliases().find_map(|alias| symbols.get(alias));
            if let Some(&symbol) = symbol {
                gene.id.get_or_insert(std::mem::replace(&mut gene.name, symbol.clone()));
                found = true;
            }
        }
        if !found {
            let (theirs, ours) =
                (examples(pairs.iter().map(|pair| &pair.0)), examples(genes.iter().map(|gene| &gene.name)));
            bad_input!(
                "`--names` has none of the table's row ids. Its first column holds {theirs}; the table's rows are {ours}"
            );
        }
    }
    genes.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
    Ok(genes)
}

/// Why a list might match no gene.
fn diagnose(list: &[String], work: &Work) -> &'static str {
    let matches_in = |names: &mut dyn Iterator<Item = &str>| {
        let names: HashSet<String> = names.map(str::to_lowercase).collect();
        list.iter().any(|name| names.contains(&name.to_lowercase()))
    };
    let is_ensembl =
        |name: &str| name.starts_with("ENS") && name.ends_with(|last: char| last.is_ascii_digit()) && name.len() > 12;
    if matches_in(&mut work.genes.iter().flat_map(Gene::aliases)) {
        "They differ in letter case: is the list for another species?"
    } else if matches_in(&mut work.samples.iter().map(String::as_str)) {
        "They match the samples: turn the table round with `--genes-in`"
    } else if list.iter().any(|name| is_ensembl(name)) != work.genes.iter().any(|gene| is_ensembl(&gene.name)) {
        "One side has Ensembl ids: map the table's ids to the list's with `--names`"
    } else {
        "Use the same kind of name in both, or map the table's with `--names`"
    }
}

/// Which genes `list`, given as `option`, names. It is an error if it names none.
fn matching(list: &[String], option: &str, work: &mut Work) -> Result<Vec<bool>> {
    let wanted: HashSet<&str> = list.iter().map(String::as_str).collect();
    let found: HashSet<&str> =
        work.genes.iter().flat_map(Gene::aliases).filter(|alias| wanted.contains(alias)).collect();
    if found.is_empty() {
        let (theirs, ours) = (examples(list), examples(work.genes.iter().map(|gene| &gene.name)));
        bad_input!(
            "none of the {} names in {option} is a gene of the table. The list has {theirs}; the table has {ours}. {}",
            wanted.len(),
            diagnose(list, work)
        );
    }
    let absent = examples(list.iter().filter(|name| !found.contains(name.as_str())));
    let mut text = format!("{option}: {} of {} matched", found.len(), wanted.len());
    if !absent.is_empty() {
        text += &format!("; not found: {absent}");
    }
    let most_are_absent = 2 * found.len() < wanted.len();
    work.notes.push(if most_are_absent { Note::warning(text) } else { Note::new(text) });
    Ok(work.genes.iter().map(|gene| gene.aliases().any(|alias| wanted.contains(alias))).collect())
}

/// Sets aside the genes that `list` names, in full or by a beginning and `*`.
fn exclude(list: &[String], work: &mut Work) {
    let names: HashSet<&str> = list.iter().map(String::as_str).collect();
    let beginnings: Vec<&str> = list.iter().filter_map(|name| name.strip_suffix('*')).collect();
    let is_listed = |alias: &str| names.contains(alias) || beginnings.iter().any(|start| alias.starts_with(start));
    let reasons: Vec<Option<String>> =
        work.genes.iter().map(|gene| gene.aliases().any(is_listed).then(|| "in `--exclude-genes`".into())).collect();
    if reasons.iter().all(Option::is_none) {
        let warning = format!("`--exclude-genes` names no gene of the table. {}", diagnose(list, work));
        work.notes.push(Note::warning(warning));
    }
    work.set_aside(reasons);
}

/// Keeps the listed genes but for the excluded ones, and marks the regulators.
pub(super) fn select(work: &mut Work, annotations: &Annotations) -> Result<()> {
    if let Some(list) = &annotations.genes {
        let mut listed = matching(list, "`--genes`", work)?.into_iter();
        work.genes.retain(|_| listed.next() == Some(true));
    }
    if let Some(list) = &annotations.excluded {
        exclude(list, work);
    }
    if let Some(list) = &annotations.regulators {
        let listed = matching(list, "`--regulators`", work)?;
        work.genes.iter_mut().zip(listed).for_each(|(gene, listed)| gene.is_regulator = listed);
    }
    Ok(())
}

/// Leaves every gene with a name of its own.
pub(super) fn resolve_duplicates(work: &mut Work, policy: Option<Duplicates>) -> Result<()> {
    let groups = || work.genes.chunk_by(|a, b| a.name == b.name);
    let has_ids = |group: &[Gene]| group.windows(2).all(|pair| pair[0].id != pair[1].id);
    let repeated: Vec<String> = groups().filter(|group| group.len() > 1).map(|group| group[0].name.clone()).collect();
    if repeated.is_empty() {
        return Ok(());
    }
    let policy = policy.unwrap_or(if groups().all(has_ids) { Duplicates::Suffix } else { Duplicates::Error });
    let (mut taken, mut genes): (HashSet<String>, _) =
        (work.genes.iter().map(|gene| gene.name.clone()).collect(), Vec::new());
    let variance = |gene: &Gene| {
        let mut row = vec![0.0; work.samples.len()];
        gene.read(&work.values, &mut row);
        row.retain(|value| !value.is_nan());
        stats::variance(&row)
    };
    for group in groups() {
        let is_regulator = group.iter().any(|gene| gene.is_regulator);
        match policy {
            _ if group.len() == 1 => genes.push(group[0].clone()),
            Duplicates::Error => bad_input!(
                "gene names are repeated: {}. Choose what to do with `--duplicates sum`, mean, most-variable or suffix",
                examples(&repeated)
            ),
            Duplicates::Sum | Duplicates::Mean => {
                genes.push(Gene {
                    rows: group.iter().map(|gene| gene.rows[0]).collect(),
                    averaged: policy == Duplicates::Mean,
                    is_regulator,
                    ..group[0].clone()
                });
            }
            Duplicates::MostVariable => genes.extend(
                group
                    .iter()
                    .max_by(|a, b| variance(a).total_cmp(&variance(b)))
                    .map(|gene| Gene { is_regulator, ..gene.clone() }),
            ),
            Duplicates::Suffix => {
                let by_id = has_ids(group);
                for (gene, number) in group.iter().zip(1..) {
                    let mut name = format!(
                        "{}_{}",
                        gene.name,
                        gene.id.clone().filter(|_| by_id).unwrap_or_else(|| number.to_string())
                    );
                    while !taken.insert(name.clone()) {
                        name.push('_');
                    }
                    genes.push(Gene { name, symbol: Some(gene.name.clone()), ..gene.clone() });
                }
            }
        }
    }
    genes.sort_by(|a, b| a.name.cmp(&b.name));
    let outcome = if policy == Duplicates::Suffix { "were told apart by a suffix" } else { "became one gene each" };
    work.notes.push(Note::new(format!("{} repeated names {outcome}: {}", repeated.len(), examples(&repeated))));
    work.genes = genes;
    Ok(())
}
