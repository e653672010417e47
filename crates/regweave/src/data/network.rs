//! What a method gives: scored edges, with columns of its own.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::edge::Edge;
use super::note::Note;

/// How many edges per gene count as the network of a method that only ranks. The true networks of the DREAM
/// challenges have about two.
pub const EDGES_PER_GENE: usize = 3;
/// The heading of the column that marks a method's own edges.
const KEPT: &str = "kept";

/// A method's own column of the edge table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    /// The heading.
    pub name: String,
    /// One value per edge.
    pub values: ColumnValues,
}

/// The values of a [`Column`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum ColumnValues {
    /// Finite numbers.
    Numbers(Vec<f64>),
    /// Yes or no, written as 1 or 0.
    Flags(Vec<bool>),
    /// A third gene, if there is one.
    Genes(Vec<Option<u32>>),
}

impl ColumnValues {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Flags(values) => values.len(),
            Self::Genes(values) => values.len(),
        }
    }
}

/// Scored edges, best first, with their extra columns and the method's diagnostics.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Network {
    /// The names of all genes that the method saw.
    pub genes: Vec<String>,
    /// The edges.
    pub edges: Vec<Edge>,
    /// The method's own columns.
    pub columns: Vec<Column>,
    /// Figures about the run, for the record and the report.
    pub diagnostics: Map<String, Value>,
    /// Sentences for the summary.
    pub notes: Vec<Note>,
    /// Whether the user chose which edges are listed, by their number, their score or a spanning tree.
    #[serde(default)]
    pub has_chosen_cut: bool,
}

impl Network {
    /// A network of `edges`. [`infer`](crate::infer()) adds the names of the genes.
    pub fn of(edges: Vec<Edge>) -> Self {
        Self { edges, ..Self::default() }
    }

    /// Adds a column of finite numbers, one per edge.
    pub fn with_numbers(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.columns.push(Column { name: name.into(), values: ColumnValues::Numbers(values.into_iter().collect()) });
        self
    }

    /// Adds a column of yes or no, one per edge.
    pub fn with_flags(mut self, name: &str, values: impl IntoIterator<Item = bool>) -> Self {
        self.columns.push(Column { name: name.into(), values: ColumnValues::Flags(values.into_iter().collect()) });
        self
    }

    /// Adds a column that can name a third gene for each edge.
    pub fn with_genes(mut self, name: &str, values: impl IntoIterator<Item = Option<u32>>) -> Self {
        self.columns.push(Column { name: name.into(), values: ColumnValues::Genes(values.into_iter().collect()) });
        self
    }

    /// Adds the `kept` column: whether the method itself holds each edge to be part of the network. `keep` gets each
    /// edge's row, and the edge.
    pub fn keeping(mut self, keep: impl Fn(usize, &Edge) -> bool) -> Self {
        let kept: Vec<bool> = self.edges.iter().enumerate().map(|(at, edge)| keep(at, edge)).collect();
        self.columns.retain(|column| column.name != KEPT);
        self.with_flags(KEPT, kept)
    }

    /// Adds a figure to the diagnostics.
    pub fn record(&mut self, name: &str, value: impl Serialize) {
        self.diagnostics.insert(name.into(), serde_json::to_value(value).unwrap_or_default());
    }

    /// The values of the column called `name`.
    pub fn column(&self, name: &str) -> Option<&ColumnValues> {
        self.columns.iter().find(|column| column.name == name).map(|column| &column.values)
    }

    /// The values of the numeric column called `name`.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        match self.column(name)? {
            ColumnValues::Numbers(values) => Some(values),
            _ => None,
        }
    }

    /// Per edge, whether the method kept it; `None` for a method that only ranks.
    pub fn kept(&self) -> Option<&[bool]> {
        match self.column(KEPT)? {
            ColumnValues::Flags(values) => Some(values),
            _ => None,
        }
    }

    /// Per edge, whether it counts as the network. This is the one definition: the summary, degrees, modules, the report,
    /// comparisons and the votes of resamples all follow it.
    ///
    /// If the method decides its own edges, those that it kept count. A ranking counts whole if the user chose its cut,
    /// and otherwise with its best [`EDGES_PER_GENE`] for each gene.
    pub fn membership(&self) -> impl Iterator<Item = bool> {
        let kept = self.kept();
        let of_ranking = if self.has_chosen_cut { usize::MAX } else { EDGES_PER_GENE * self.genes.len() };
        (0..self.edges.len()).map(move |row| kept.map_or(row < of_ranking, |kept| kept[row]))
    }

    /// The edges that count as the network, by [`membership`](Self::membership).
    pub fn network_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().zip(self.membership()).filter_map(|(edge, counts)| counts.then_some(edge))
    }

    /// The edges that are not marked as rejected: those that the method kept, or all of a ranking.
    pub fn kept_edges(&self) -> impl Iterator<Item = &Edge> {
        let kept = self.kept();
        self.edges.iter().enumerate().filter(move |&(at, _)| kept.is_none_or(|kept| kept[at])).map(|(_, edge)| edge)
    }

    /// Keeps the edges at these positions, in this order.
    pub fn select(&mut self, positions: &[usize]) {
        fn pick<T: Copy>(values: &mut Vec<T>, positions: &[usize]) {
            *values = positions.iter().map(|&at| values[at]).collect();
        }
        pick(&mut self.edges, positions);
        for column in &mut self.columns {
            match &mut column.values {
                ColumnValues::Numbers(values) => pick(values, positions),
                ColumnValues::Flags(values) => pick(values, positions),
                ColumnValues::Genes(values) => pick(values, positions),
            }
        }
    }

    /// Puts the best edges first; tied edges keep their order.
    pub fn sort(&mut self) {
        if self.edges.is_sorted_by(|a, b| a.score >= b.score) {
            return;
        }
        let mut scored_rows: Vec<(f64, usize)> = self.edges.iter().map(|edge| edge.score).zip(0..).collect();
        scored_rows.par_sort_unstable_by(|(score, row), (other_score, other_row)| {
            other_score.total_cmp(score).then(row.cmp(other_row))
        });
        let order: Vec<usize> = scored_rows.into_iter().map(|(_, row)| row).collect();
        self.select(&order);
    }

    /// Lowers the scores of edges that were not kept to below those of all that were. Their order stays.
    pub(crate) fn rank_kept_first(&mut self) {
        // Enough to break the tie, and too little to show in a score's leading digits.
        const JUST_BELOW: f64 = 1.0 - 1e-12;
        self.sort();
        let Some(kept) = self.kept().map(<[bool]>::to_vec) else { return };
        let lowest_kept = self.kept_edges().last().map_or(f64::MAX, |edge| edge.score);
        for (edge, is_kept) in self.edges.iter_mut().zip(kept) {
            if !is_kept {
                edge.score = edge.score.min(lowest_kept * JUST_BELOW);
            }
        }
    }

    /// Drops the edges that the method did not keep.
    pub(crate) fn drop_unkept(&mut self) {
        if let Some(kept) = self.kept()
            && kept.contains(&false)
        {
            let rows: Vec<usize> = (0..kept.len()).filter(|&row| kept[row]).collect();
            self.select(&rows);
        }
    }

    /// Keeps the first `length` edges.
    pub(crate) fn truncate(&mut self, length: usize) {
        self.edges.truncate(length);
        self.fit_columns();
    }

    /// Makes every column as long as the edges are, filling up with values that claim nothing.
    pub(crate) fn fit_columns(&mut self) {
        let length = self.edges.len();
        for column in &mut self.columns {
            let blank = if ["p", "q", "lfdr"].contains(&column.name.as_str()) { 1.0 } else { 0.0 };
            match &mut column.values {
                ColumnValues::Numbers(values) => values.resize(length, blank),
                ColumnValues::Flags(values) => values.resize(length, false),
                ColumnValues::Genes(values) => values.resize(length, None),
            }
        }
    }
}
