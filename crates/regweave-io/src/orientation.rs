//! Which axis of a table holds the genes.

use std::collections::HashSet;

use regweave::data::Note;
use regweave::options::Choice;
use regweave::prepare::Annotations;
use regweave::{Result, bad_input, examples};

use crate::text::layout::is_index;

/// An axis of a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Axis {
    /// One row per gene
    Rows,
    /// One column per gene
    #[choice(alias = "cols")]
    Columns,
}

/// What a reader can use beside the file.
#[derive(Debug, Clone, Copy)]
pub struct Hints<'a> {
    /// The user's lists, whose names show which axis is which.
    pub annotations: Option<&'a Annotations>,
    /// The columns of a sample sheet that are wanted, which an h5ad can hold.
    pub covariates: &'a [String],
    /// The bytes that the table may take.
    pub max_memory: u64,
}

impl Default for Hints<'_> {
    fn default() -> Self {
        Self { annotations: None, covariates: &[], max_memory: 16 << 30 }
    }
}

/// Where the genes are, by the heading of the row names. In `gene\sample` the first word counts.
pub(crate) fn corner_axis(corner: &str) -> Option<Axis> {
    const GENES: [&str; 11] =
        ["gene", "symbol", "probe", "protein", "feature", "transcript", "ensembl", "entrez", "uniprot", "locus", "orf"];
    const SAMPLES: [&str; 10] =
        ["sample", "cell", "strain", "time", "barcode", "condition", "patient", "subject", "experiment", "individual"];
    const ENDINGS: [&str; 14] = [
        "",
        "id",
        "name",
        "symbol",
        "set",
        "setid",
        "point",
        "line",
        "type",
        "barcode",
        "tag",
        "gene",
        "geneid",
        "accession",
    ];
    // Whole words only, or TIMELESS would be a heading.
    let is_among = |word: &str, stems: &[&str]| {
        let is_ending = |rest: &str| ENDINGS.contains(&rest.strip_suffix('s').unwrap_or(rest));
        stems.iter().any(|stem| word.strip_prefix(stem).is_some_and(is_ending))
    };
    let axis_of = |word: &str| match (is_among(word, &GENES), is_among(word, &SAMPLES)) {
        (true, _) => Some(Axis::Rows),
        (_, is_sample) => is_sample.then_some(Axis::Columns),
    };
    corner.to_lowercase().replace("id_ref", "probe").split(|symbol: char| !symbol.is_alphabetic()).find_map(axis_of)
}

/// Whether `name` has the shape of `pattern`, in which `9` is a digit and `a` a capital letter.
fn starts_like(name: &str, pattern: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        byte == wanted || (wanted == b'9' && byte.is_ascii_digit()) || (wanted == b'a' && byte.is_ascii_uppercase())
    };
    name.len() >= pattern.len() && name.bytes().zip(pattern.bytes()).all(fits)
}

/// 1 if most names are ids of genes from a public catalogue or some are symbols that any genome-wide table has, -1 if
/// most are ids of samples, and otherwise 0.
fn id_kind(names: &[String]) -> i32 {
    const GENES: [&str; 9] = [
        "ENSa999999",
        "ENSaaaa999999",
        "YaL999a",
        "YaR999a",
        "AT9G99999",
        "FBgn9999",
        "WBGene9999",
        "ILMN_999",
        "NM_999",
    ];
    const SAMPLES: [&str; 5] = ["GSM999", "SRR999", "ERR999", "TCGA-", "GTEX-"];
    const SYMBOLS: [&str; 8] = ["ACTB", "GAPDH", "B2M", "EEF1A1", "HPRT1", "RPLP0", "TP53", "UBC"];
    let is_symbol = |name: &&String| SYMBOLS.iter().any(|symbol| name.eq_ignore_ascii_case(symbol));
    let is_barcode = |name: &str| name.bytes().take_while(|byte| b"ACGT".contains(byte)).count() >= 12;
    let most = |test: &dyn Fn(&str) -> bool| 2 * names.iter().filter(|name| test(name)).count() > names.len();
    i32::from(
        names.iter().filter(is_symbol).count() > 2
            || most(&|name| name.ends_with("_at") || GENES.iter().any(|pattern| starts_like(name, pattern))),
    ) - i32::from(most(&|name| is_barcode(name) || SAMPLES.iter().any(|pattern| starts_like(name, pattern))))
}

/// Whether the heading of the row names, or the names themselves, say that the rows are genes.
pub(crate) fn rows_look_like_genes(corner: &str, rows: &[String], columns: &[String]) -> bool {
    corner_axis(corner) == Some(Axis::Rows) || id_kind(rows) > id_kind(columns)
}

/// Decides from the user's lists, the corner cell, or the names themselves; `named` holds those of rows and columns.
pub(crate) fn decide(
    corner: &str,
    named: (Option<&[String]>, Option<&[String]>),
    (height, width): (usize, usize),
    hints: &Hints,
    notes: &mut Vec<Note>,
) -> Result<Axis> {
    let (rows, columns) = (named.0.unwrap_or_default(), named.1.unwrap_or_default());
    let by = |evidence: &dyn Fn(&[String]) -> i32| match evidence(rows).cmp(&evidence(columns)) {
        std::cmp::Ordering::Greater => Some(Axis::Rows),
        std::cmp::Ordering::Less => Some(Axis::Columns),
        std::cmp::Ordering::Equal => None,
    };
    let by_lists = || {
        let Annotations { names, genes, regulators, sheet, .. } = hints.annotations?;
        let genes: HashSet<&String> =
            genes.iter().chain(regulators).flatten().chain(names.iter().flatten().map(|(id, _)| id)).collect();
        let samples: HashSet<&String> = sheet.iter().flat_map(|sheet| &sheet.samples).collect();
        by(&|names| {
            i32::from(names.iter().any(|name| genes.contains(name)))
                - i32::from(names.iter().any(|name| samples.contains(name)))
        })
    };
    let has_names = |names: &[String]| {
        i32::from(!names.is_empty() && !is_index(names.iter().map(|name| name.trim_start_matches('V'))))
    };
    // The corner can head the names across as well as those below it: Xena's tables of genes in rows have `sample` there.
    let by_ids = by(&id_kind);
    let by_corner = corner_axis(corner).filter(|&axis| by_ids.is_none_or(|other| other == axis));
    let is_disputed = by_corner.is_none() && corner_axis(corner).is_some() && id_kind(rows).min(id_kind(columns)) == 0;
    if let Some(axis) = by_lists() {
        return Ok(axis);
    }
    if is_disputed {
        bad_input!(
            "the corner cell `{}` and the names (rows: {}; columns: {}) disagree on which are the genes. Pass `--genes-in rows` or `--genes-in columns`",
            examples([corner]),
            examples(rows),
            examples(columns)
        );
    }
    match by_corner.or(by_ids).or_else(|| by(&has_names)) {
        Some(axis) => Ok(axis),
        None if width <= height => {
            notes.push(Note::new(
                "nothing says which axis holds the genes, so rows are taken; `--genes-in columns` turns that",
            ));
            Ok(Axis::Rows)
        }
        None => bad_input!(
            "there are more columns ({width}: {}) than rows ({height}: {}), and nothing says which are the genes. Pass `--genes-in rows` or `--genes-in columns`",
            examples(columns),
            examples(rows)
        ),
    }
}
