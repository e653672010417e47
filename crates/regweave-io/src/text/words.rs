//! The headings and row names that say what a column or a row holds.

use crate::options::Axis;

/// Headings of columns that describe a row, though they may hold numbers.
const ANNOTATIONS: &[&str] = &[
    "chr",
    "chrom",
    "chromosome",
    "start",
    "end",
    "stop",
    "chromstart",
    "chromend",
    "strand",
    "length",
    "genelength",
    "width",
    "position",
    "entrez",
    "entrezid",
    "entrezgene",
    "entrezgeneid",
    "geneid",
    "id",
    "description",
    "symbol",
    "genesymbol",
    "genename",
    "name",
    "gweight",
    "time",
    "series",
    "batch",
    "replicate",
    "index",
    "age",
    "sex",
    "group",
    "dose",
    "total",
    "sum",
    "mean",
    "average",
    "median",
    "variance",
    "basemean",
    "log2foldchange",
    "foldchange",
    "logfc",
    "log2fc",
    "lfcse",
    "stat",
    "logcpm",
    "aveexpr",
    "pvalue",
    "pval",
    "padj",
    "adjpval",
    "qvalue",
    "fdr",
];

/// Names of rows that sum up a table and are no part of it: HTSeq's, STAR's, and a spreadsheet's totals.
const SUMMARY_ROWS: &[&str] = &[
    "__no_feature",
    "__ambiguous",
    "__too_low_aQual",
    "__not_aligned",
    "__alignment_not_unique",
    "N_unmapped",
    "N_multimapping",
    "N_noFeature",
    "N_ambiguous",
    "Total",
    "Totals",
    "TOTAL",
    "Grand Total",
];

/// How a heading of gene names starts.
const GENE_STEMS: &[&str] =
    &["gene", "symbol", "probe", "protein", "feature", "transcript", "ensembl", "entrez", "uniprot", "locus", "orf"];
/// How a heading of sample names starts.
const SAMPLE_STEMS: &[&str] =
    &["sample", "cell", "strain", "time", "barcode", "condition", "patient", "subject", "experiment", "individual"];
/// What can follow a stem, before an optional plural `s`. If anything could, the gene TIMELESS would be a heading.
const STEM_ENDINGS: &[&str] = &[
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

/// A heading in lower case, with letters and digits only.
pub(crate) fn plain_word(heading: &str) -> String {
    heading.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

/// Whether a heading is that of a column that describes the rows, such as `Length` or `padj`.
pub(super) fn is_annotation(heading: &str) -> bool {
    ANNOTATIONS.contains(&plain_word(heading).as_str())
}

/// Whether a name is that of a row that sums up the table, such as `__no_feature`.
pub(super) fn is_summary(name: &str) -> bool {
    SUMMARY_ROWS.contains(&name)
}

/// Whether `word` is one of the `stems` with one of the [`STEM_ENDINGS`].
fn has_stem(word: &str, stems: &[&str]) -> bool {
    let is_ending = |rest: &str| STEM_ENDINGS.contains(&rest.strip_suffix('s').unwrap_or(rest));
    stems.iter().any(|stem| word.strip_prefix(stem).is_some_and(is_ending))
}

/// Where the genes are, by the corner cell, which heads the row names. In `gene\sample` the first word counts.
pub(crate) fn corner_axis(corner: &str) -> Option<Axis> {
    // GEO heads its probes `ID_REF`.
    let corner = corner.to_lowercase().replace("id_ref", "probe");
    for word in corner.split(|symbol: char| !symbol.is_alphabetic()) {
        if has_stem(word, GENE_STEMS) {
            return Some(Axis::Rows);
        }
        if has_stem(word, SAMPLE_STEMS) {
            return Some(Axis::Columns);
        }
    }
    None
}

pub(super) fn has_digit(heading: &str) -> bool {
    heading.contains(|symbol: char| symbol.is_ascii_digit())
}

/// Whether a heading says what the rows are, as `gene` does and `Gene1` does not.
pub(super) fn is_axis_word(heading: &str) -> bool {
    corner_axis(heading).is_some() && !has_digit(heading)
}

/// Whether the cells count up in steps of 1 from 0 or 1, as row numbers do.
pub(crate) fn is_index<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> bool {
    let numbers: Option<Vec<usize>> = cells.into_iter().map(|cell| cell.as_ref().parse().ok()).collect();
    let Some(numbers) = numbers else { return false };
    numbers.len() > 1 && numbers[0] <= 1 && numbers.array_windows().all(|&[before, after]| after == before + 1)
}

/// Whether a name is what a spreadsheet makes of a gene such as SEPT2: `2-Sep` or `2020-09-02`.
pub(super) fn is_date(name: &str) -> bool {
    // The months that the symbols MARCH1, SEPT2, OCT4 and DEC1 are taken for.
    const MONTHS: [&str; 4] = ["Mar", "Sep", "Oct", "Dec"];
    let parts: Vec<&str> = name.split('-').collect();
    match parts[..] {
        [day, month] => day.parse::<u8>().is_ok() && MONTHS.contains(&month),
        [year, _, _] => year.len() == 4 && parts.iter().all(|part| part.parse::<u16>().is_ok()),
        _ => false,
    }
}
