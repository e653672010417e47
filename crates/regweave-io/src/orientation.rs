//! Which axis of a table holds the genes.
//!
//! The first of these that tells the axes apart decides: the names in the user's lists, the corner cell, ids from
//! public catalogues, and which axis has names at all. A wrong guess would give a network of samples, so where the
//! evidence conflicts the user is asked.

use std::cmp::Ordering;
use std::collections::HashSet;

use regweave::data::Note;
use regweave::prepare::Annotations;
use regweave::{Result, bad_input, examples};

use crate::options::{Axis, Hints};
use crate::text::words::{corner_axis, is_index};

/// How ids of genes start, as patterns for [`starts_like`]: Ensembl's for man and for other species, the ORFs on the
/// two arms of yeast's chromosomes, and the ids of Arabidopsis, FlyBase, WormBase, Illumina's probes and RefSeq.
const GENE_IDS: [&str; 9] =
    ["ENSa999999", "ENSaaaa999999", "YaL999a", "YaR999a", "AT9G99999", "FBgn9999", "WBGene9999", "ILMN_999", "NM_999"];
/// How ids of samples start in GEO, SRA, ENA, TCGA and GTEx.
const SAMPLE_IDS: [&str; 5] = ["GSM999", "SRR999", "ERR999", "TCGA-", "GTEX-"];
/// Symbols that any genome-wide table of a mammal has.
const COMMON_SYMBOLS: [&str; 8] = ["ACTB", "GAPDH", "B2M", "EEF1A1", "HPRT1", "RPLP0", "TP53", "UBC"];
/// This many of them mark an axis as genes. One or two could be samples that are named for a perturbed gene.
const FEWEST_COMMON_SYMBOLS: usize = 3;
/// A name that starts with this many bases is a cell's barcode. Drop-seq's have 12, and those of 10x more.
const SHORTEST_BARCODE: usize = 12;

/// The labels round a table's values, as the file has them.
pub(crate) struct Labels<'a> {
    /// The heading of the row names; empty if there is none.
    pub corner: &'a str,
    pub rows: Option<Vec<String>>,
    pub columns: Option<Vec<String>>,
    /// The number of rows, with names or without.
    pub height: usize,
    /// The number of columns of values.
    pub width: usize,
}

/// What the names of one axis look like. The more they look like genes, the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Samples,
    Unclear,
    Genes,
}

impl Likeness {
    fn from_signs(of_genes: bool, of_samples: bool) -> Self {
        match (of_genes, of_samples) {
            (true, false) => Self::Genes,
            (false, true) => Self::Samples,
            _ => Self::Unclear,
        }
    }
}

/// The axis that looks more like genes, if one does.
fn likelier_axis<T: Ord>(rows: T, columns: T) -> Option<Axis> {
    match rows.cmp(&columns) {
        Ordering::Greater => Some(Axis::Rows),
        Ordering::Less => Some(Axis::Columns),
        Ordering::Equal => None,
    }
}

/// Whether `name` starts with the shape of `pattern`, in which `9` is a digit and `a` a capital letter.
fn starts_like(name: &str, pattern: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        byte == wanted || (wanted == b'9' && byte.is_ascii_digit()) || (wanted == b'a' && byte.is_ascii_uppercase())
    };
    name.len() >= pattern.len() && name.bytes().zip(pattern.bytes()).all(fits)
}

fn is_gene_id(name: &str) -> bool {
    // Affymetrix's probe sets end in `_at`.
    name.ends_with("_at") || GENE_IDS.iter().any(|pattern| starts_like(name, pattern))
}

fn is_sample_id(name: &str) -> bool {
    let n_bases = name.bytes().take_while(|byte| b"ACGT".contains(byte)).count();
    n_bases >= SHORTEST_BARCODE || SAMPLE_IDS.iter().any(|pattern| starts_like(name, pattern))
}

fn is_common_symbol(name: &str) -> bool {
    COMMON_SYMBOLS.iter().any(|symbol| name.eq_ignore_ascii_case(symbol))
}

/// What `names` look like by the ids and symbols of public catalogues.
fn likeness_by_ids(names: &[String]) -> Likeness {
    let count = |test: fn(&str) -> bool| names.iter().filter(|name| test(name)).count();
    let like_genes = count(is_common_symbol) >= FEWEST_COMMON_SYMBOLS || 2 * count(is_gene_id) > names.len();
    let like_samples = 2 * count(is_sample_id) > names.len();
    Likeness::from_signs(like_genes, like_samples)
}

/// The axis of the genes, by where the genes and the samples of the user's lists turn up.
fn axis_by_lists(rows: &[String], columns: &[String], lists: &Annotations) -> Option<Axis> {
    let mut genes: HashSet<&String> = HashSet::new();
    genes.extend(lists.genes.iter().flatten());
    genes.extend(lists.regulators.iter().flatten());
    genes.extend(lists.names.iter().flatten().map(|(id, _)| id));
    let samples: HashSet<&String> = lists.sheet.iter().flat_map(|sheet| &sheet.samples).collect();

    let likeness = |names: &[String]| {
        let has_gene = names.iter().any(|name| genes.contains(name));
        let has_sample = names.iter().any(|name| samples.contains(name));
        Likeness::from_signs(has_gene, has_sample)
    };
    likelier_axis(likeness(rows), likeness(columns))
}

/// Whether an axis has names, and not just numbers or R's `V1`, `V2` and so on.
fn has_names(names: &[String]) -> bool {
    !names.is_empty() && !is_index(names.iter().map(|name| name.trim_start_matches('V')))
}

/// Whether the heading of the row names, or the names themselves, say that the rows are genes.
pub(crate) fn rows_look_like_genes(corner: &str, rows: &[String], columns: &[String]) -> bool {
    corner_axis(corner) == Some(Axis::Rows) || likeness_by_ids(rows) > likeness_by_ids(columns)
}

/// The axis of the genes, by the corner cell and by known ids.
fn axis_by_corner_and_ids(corner: &str, rows: &[String], columns: &[String]) -> Result<Option<Axis>> {
    let of_rows = likeness_by_ids(rows);
    let of_columns = likeness_by_ids(columns);
    let by_ids = likelier_axis(of_rows, of_columns);
    let by_corner = corner_axis(corner);

    // The corner can head the names across as well as those below it: Xena's tables of genes in rows have `sample`
    // there. So ids of samples on one axis overrule it. Ids of genes alone do not, since samples can be named for genes.
    let disagree = by_ids.is_some() && by_corner.is_some() && by_ids != by_corner;
    let has_sample_ids = of_rows == Likeness::Samples || of_columns == Likeness::Samples;
    if disagree && !has_sample_ids {
        bad_input!(
            "the corner cell `{}` and the names (rows: {}; columns: {}) disagree on which are the genes. Pass `--genes-in rows` or `--genes-in columns`",
            examples([corner]),
            examples(rows),
            examples(columns)
        );
    }
    Ok(by_ids.or(by_corner))
}

/// The axis that holds the genes.
pub(crate) fn decide(labels: &Labels, hints: &Hints, notes: &mut Vec<Note>) -> Result<Axis> {
    let rows = labels.rows.as_deref().unwrap_or_default();
    let columns = labels.columns.as_deref().unwrap_or_default();
    if let Some(axis) = hints.annotations.and_then(|lists| axis_by_lists(rows, columns, lists)) {
        return Ok(axis);
    }
    if let Some(axis) = axis_by_corner_and_ids(labels.corner, rows, columns)? {
        return Ok(axis);
    }
    // Samples are more often left without names than genes are.
    if let Some(axis) = likelier_axis(has_names(rows), has_names(columns)) {
        return Ok(axis);
    }

    let Labels { height, width, .. } = *labels;
    if width > height {
        bad_input!(
            "there are more columns ({width}: {}) than rows ({height}: {}), and nothing says which are the genes. Pass `--genes-in rows` or `--genes-in columns`",
            examples(columns),
            examples(rows)
        );
    }
    notes
        .push(Note::new("nothing says which axis holds the genes, so rows are taken; `--genes-in columns` turns that"));
    Ok(Axis::Rows)
}
