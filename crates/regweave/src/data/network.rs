use super::note::Note;
use std::cmp::Ordering;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A scored link between two genes, which are numbered as in [`Network::genes`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The regulator, if the edge is directed.
    pub source: u32,
    /// The regulated gene, if the edge is directed.
    pub target: u32,
    /// Finite; higher is better.
    pub score: f64,
    /// 1 for activation, -1 for repression, 0 if unknown.
    pub sign: i8,
    /// Whether the edge points from source to target.
    pub directed: bool,
}

impl Edge {
    /// An undirected edge of unknown sign.
    pub fn between(source: usize, target: usize, score: f64) -> Self {
        Self { source: source as u32, target: target as u32, score, sign: 0, directed: false }
    }

    /// A directed edge of unknown sign.
    pub fn arrow(source: usize, target: usize, score: f64) -> Self {
        Self { directed: true, ..Self::between(source, target, score) }
    }

    /// The same edge with the sign of `value`.
    pub fn signed(self, value: f64) -> Self {
        Self { sign: i8::from(value > 0.0) - i8::from(value < 0.0), ..self }
    }

    /// The source and the target.
    pub fn ends(&self) -> (usize, usize) {
        (self.source as usize, self.target as usize)
    }

    /// The two ends, the lower number first.
    pub fn pair(&self) -> (u32, u32) {
        (self.source.min(self.target), self.source.max(self.target))
    }

    /// The one tie rule: higher scores first, then by gene number, which follows the names.
    pub(crate) fn rank(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then_with(|| (self.source, self.target).cmp(&(other.source, other.target)))
    }
}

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
}

impl Network {
    pub(crate) fn of(edges: Vec<Edge>) -> Self {
        Self { edges, ..Self::default() }
    }

    pub(crate) fn with_numbers(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.columns.push(Column { name: name.into(), values: ColumnValues::Numbers(values.into_iter().collect()) });
        self
    }

    pub(crate) fn with_flags(mut self, name: &str, values: impl IntoIterator<Item = bool>) -> Self {
        self.columns.push(Column { name: name.into(), values: ColumnValues::Flags(values.into_iter().collect()) });
        self
    }

    pub(crate) fn with_genes(mut self, name: &str, values: impl IntoIterator<Item = Option<u32>>) -> Self {
        self.columns.push(Column { name: name.into(), values: ColumnValues::Genes(values.into_iter().collect()) });
        self
    }

    /// Adds the `kept` column: whether the method itself holds each edge to be part of the network.
    pub fn keeping(mut self, keep: impl Fn(usize, &Edge) -> bool) -> Self {
        let kept: Vec<bool> = self.edges.iter().enumerate().map(|(at, edge)| keep(at, edge)).collect();
        self.columns.retain(|column| column.name != "kept");
        self.with_flags("kept", kept)
    }

    pub(crate) fn record(&mut self, name: &str, value: impl Serialize) {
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
        match self.column("kept")? {
            ColumnValues::Flags(values) => Some(values),
            _ => None,
        }
    }

    /// The edges that the method kept, or all of them if it only ranks.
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
        if !self.edges.is_sorted_by(|a, b| a.score >= b.score) {
            let mut order: Vec<(f64, usize)> = self.edges.iter().map(|edge| edge.score).zip(0..).collect();
            order.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            self.select(&order.into_iter().map(|(_, at)| at).collect::<Vec<_>>());
        }
    }

    /// Lowers the scores of edges that were not kept to below those of all that were. Their order stays.
    pub(crate) fn rank_kept_first(&mut self) {
        self.sort();
        let least = self.kept_edges().last().map_or(f64::MAX, |edge| edge.score);
        let kept = self.kept().map(<[bool]>::to_vec).unwrap_or_default();
        for (edge, _) in self.edges.iter_mut().zip(kept).filter(|(_, kept)| !kept) {
            edge.score = edge.score.min(least * (1.0 - 1e-12));
        }
    }

    /// Drops the edges that the method did not keep.
    pub(crate) fn drop_unkept(&mut self) {
        if let Some(kept) = self.kept().filter(|kept| kept.contains(&false)) {
            self.select(&(0..kept.len()).filter(|&at| kept[at]).collect::<Vec<_>>());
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
