//! What the columns of an edge table hold, by their headings.
//!
//! The headings here are plain words: in lower case, with letters and digits only. Where a table has several of one
//! list, the earliest in the list wins.

use crate::text::words::plain_word;

const SOURCES: &[&str] = &[
    "source",
    "regulator",
    "regulatorygene",
    "from",
    "gene1",
    "genea",
    "node1",
    "protein1",
    "parent",
    "sourcegene",
    "transcriptionfactor",
    "tf",
];
const TARGETS: &[&str] = &["target", "targetgene", "to", "gene2", "geneb", "node2", "protein2", "child", "gene"];
const SIGNS: &[&str] = &["sign", "regulation", "mor"];
const SCORES: &[&str] =
    &["score", "importance", "edgeweight", "weight", "confidence", "likelihood", "mi", "correlation"];
const P_VALUES: &[&str] = &["p", "pvalue", "pval", "padj", "q", "qvalue", "qval", "fdr"];
/// What can follow the heading of a source or a target, as in `source_name`.
const GENE_ENDINGS: &[&str] = &["name", "symbol", "id", "gene", "s"];

/// What the columns of a table of edges hold, by their positions.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct EdgeColumns {
    /// The regulator.
    pub source: usize,
    /// The target.
    pub target: usize,
    /// Whether the headings name those two; if not, they come first.
    pub are_named: bool,
    /// The score: the column so headed, or else the first that is nothing else.
    pub score: Option<usize>,
    /// Whether that is a p-value, so that its negative logarithm is the score.
    pub is_p_value: bool,
    /// The sign.
    pub sign: Option<usize>,
    /// Whether an edge is directed.
    pub directed: Option<usize>,
    /// Whether it is kept.
    pub kept: Option<usize>,
    /// The first column that is neither gene. In a reference, 0 there marks an absent edge.
    pub third: usize,
}

impl EdgeColumns {
    /// For a table of `width` columns with these headings, or with none.
    pub fn new<S: AsRef<str>>(headings: &[S], width: usize) -> Self {
        let headings = Headings { words: headings.iter().map(|heading| plain_word(heading.as_ref())).collect() };
        let named = match (headings.find_gene(SOURCES), headings.find_gene(TARGETS)) {
            (Some(source), Some(target)) if source != target => Some((source, target)),
            _ => None,
        };
        let (source, target) = named.unwrap_or((0, 1));
        let sign = headings.find(SIGNS);
        let directed = headings.find(&["directed"]);
        let kept = headings.find(&["kept"]);

        let headed_score = headings.find(SCORES);
        let p_value = headings.find(P_VALUES);
        let taken = [Some(source), Some(target), sign, directed, kept];
        let first_free = (0..width).find(|&column| !taken.contains(&Some(column)));
        Self {
            source,
            target,
            are_named: named.is_some(),
            score: headed_score.or(p_value).or(first_free),
            is_p_value: headed_score.is_none() && p_value.is_some(),
            sign,
            directed,
            kept,
            third: (0..2).find(|&column| column != source && column != target).unwrap_or(2),
        }
    }
}

/// A table's headings, as plain words.
struct Headings {
    words: Vec<String>,
}

impl Headings {
    /// The column that is headed by one of the `wanted` words.
    fn find(&self, wanted: &[&str]) -> Option<usize> {
        wanted.iter().find_map(|wanted| self.words.iter().position(|word| word == wanted))
    }

    /// The column that is headed by one of the `stems`, or else by one with one of the [`GENE_ENDINGS`].
    fn find_gene(&self, stems: &[&str]) -> Option<usize> {
        let has_ending =
            |word: &str, stem: &str| word.strip_prefix(stem).is_some_and(|rest| GENE_ENDINGS.contains(&rest));
        let with_ending = |stem: &&str| self.words.iter().position(|word| has_ending(word, stem));
        self.find(stems).or_else(|| stems.iter().find_map(with_ending))
    }
}
