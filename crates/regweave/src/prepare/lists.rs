//! The user's lists of genes: `--genes`, `--exclude-genes` and `--regulators`. A list may name a gene by any of its
//! aliases.

use std::collections::HashSet;

use super::gene::Gene;
use super::options::Annotations;
use super::profile::is_majority;
use super::work::Work;
use crate::data::Note;
use crate::{Result, bad_input, examples};

/// Keeps the listed genes but for the excluded ones, and marks the regulators.
pub(super) fn select(work: &mut Work, annotations: &Annotations) -> Result<()> {
    if let Some(list) = &annotations.genes {
        let names = match_list(list, "`--genes`", work)?;
        work.genes.retain(|gene| is_named(gene, &names));
    }
    if let Some(list) = &annotations.excluded {
        exclude(list, work);
    }
    if let Some(list) = &annotations.regulators {
        let names = match_list(list, "`--regulators`", work)?;
        for gene in &mut work.genes {
            gene.is_regulator = is_named(gene, &names);
        }
    }
    Ok(())
}

fn is_named(gene: &Gene, names: &HashSet<&str>) -> bool {
    gene.aliases().any(|alias| names.contains(alias))
}

/// The names in `list`, which was given as `option`. Notes how many of them the table has; it is an error if it has
/// none.
fn match_list<'a>(list: &'a [String], option: &str, work: &mut Work) -> Result<HashSet<&'a str>> {
    let names: HashSet<&str> = list.iter().map(String::as_str).collect();
    let aliases = work.genes.iter().flat_map(Gene::aliases);
    let found: HashSet<&str> = aliases.filter(|alias| names.contains(alias)).collect();
    if found.is_empty() {
        let listed = examples(list);
        let genes = examples(work.genes.iter().map(|gene| &gene.name));
        bad_input!(
            "none of the {} names in {option} is a gene of the table. The list has {listed}; the table has {genes}. {}",
            names.len(),
            diagnose(list, work)
        );
    }
    let absent = examples(list.iter().filter(|name| !found.contains(name.as_str())));
    let mut text = format!("{option}: {} of {} matched", found.len(), names.len());
    if !absent.is_empty() {
        text += &format!("; not found: {absent}");
    }
    let most_are_absent = is_majority(names.len() - found.len(), names.len());
    work.notes.push(if most_are_absent { Note::warning(text) } else { Note::new(text) });
    Ok(names)
}

/// Sets aside the genes that `list` names, in full or by a beginning and `*`.
fn exclude(list: &[String], work: &mut Work) {
    let names: HashSet<&str> = list.iter().map(String::as_str).collect();
    let beginnings: Vec<&str> = list.iter().filter_map(|name| name.strip_suffix('*')).collect();
    let is_listed = |alias: &str| names.contains(alias) || beginnings.iter().any(|start| alias.starts_with(start));
    let reason = |gene: &Gene| gene.aliases().any(is_listed).then(|| "in `--exclude-genes`".to_owned());
    let reasons: Vec<Option<String>> = work.genes.iter().map(reason).collect();
    if reasons.iter().all(Option::is_none) {
        let warning = format!("`--exclude-genes` names no gene of the table. {}", diagnose(list, work));
        work.notes.push(Note::warning(warning));
    }
    work.set_aside(reasons);
}

/// Why a list might match no gene.
fn diagnose(list: &[String], work: &Work) -> &'static str {
    let list_has_ensembl_ids = list.iter().any(|name| is_ensembl_id(name));
    let table_has_ensembl_ids = work.genes.iter().any(|gene| is_ensembl_id(&gene.name));
    if matches_in_any_case(list, work.genes.iter().flat_map(Gene::aliases)) {
        "They differ in letter case: is the list for another species?"
    } else if matches_in_any_case(list, work.samples.iter().map(String::as_str)) {
        "They match the samples: turn the table round with `--genes-in`"
    } else if list_has_ensembl_ids != table_has_ensembl_ids {
        "One side has Ensembl ids: map the table's ids to the list's with `--names`"
    } else {
        "Use the same kind of name in both, or map the table's with `--names`"
    }
}

fn matches_in_any_case<'a>(list: &[String], names: impl Iterator<Item = &'a str>) -> bool {
    let names: HashSet<String> = names.map(str::to_lowercase).collect();
    list.iter().any(|name| names.contains(&name.to_lowercase()))
}

fn is_ensembl_id(name: &str) -> bool {
    // An id such as ENSG00000141510 has eleven digits, and so is longer than any symbol that begins alike.
    const LONGEST_SYMBOL: usize = 12;
    name.starts_with("ENS") && name.ends_with(|last: char| last.is_ascii_digit()) && name.len() > LONGEST_SYMBOL
}
