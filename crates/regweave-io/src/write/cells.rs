//! What the formats say about an edge: the cells of its row in the edge table, its kind and its directions.

use std::io;

use regweave::data::{ColumnValues, Edge, Network};

/// The columns that every edge table starts with.
const COMMON_HEADINGS: [&str; 5] = ["source", "target", "score", "sign", "directed"];

/// One cell of the edge table.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    /// A gene, by number.
    Gene(u32),
    /// A measured value.
    Number(f64),
    /// A sign or a flag: -1, 0 or 1.
    Whole(i8),
    /// Nothing.
    Empty,
}

impl Cell {
    /// Appends the cell; `names` holds each gene's name as the format needs it.
    pub fn push_to(self, text: &mut String, names: &[String]) {
        match self {
            Self::Gene(gene) => text.push_str(&names[gene as usize]),
            Self::Number(value) => push_number(text, value),
            Self::Whole(..0) => text.push_str("-1"),
            Self::Whole(0) => text.push('0'),
            Self::Whole(1..) => text.push('1'),
            Self::Empty => {}
        }
    }
}

/// Appends the shortest text that reads back as `value`.
pub(super) fn push_number(text: &mut String, value: f64) {
    let mut buffer = zmij::Buffer::new();
    // Adding 0 turns -0 into 0.
    let digits = buffer.format(value + 0.0);
    text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
}

/// The headings of the edge table.
pub fn headings(network: &Network) -> impl Iterator<Item = &str> {
    COMMON_HEADINGS.into_iter().chain(network.columns.iter().map(|column| &*column.name))
}

/// The cells of one row of the edge table.
pub(super) fn cells(network: &Network, row: usize) -> impl Iterator<Item = Cell> {
    let edge = network.edges[row];
    let common = [
        Cell::Gene(edge.source),
        Cell::Gene(edge.target),
        Cell::Number(edge.score),
        Cell::Whole(edge.sign),
        Cell::Whole(edge.directed.into()),
    ];
    let further = network.columns.iter().map(move |column| match &column.values {
        ColumnValues::Numbers(values) => Cell::Number(values[row]),
        ColumnValues::Flags(values) => Cell::Whole(values[row].into()),
        ColumnValues::Genes(values) => values[row].map_or(Cell::Empty, Cell::Gene),
    });
    common.into_iter().chain(further)
}

/// An edge's kind, as Cytoscape shows it.
pub(super) fn interaction(edge: &Edge) -> &'static str {
    match (edge.directed, edge.sign) {
        (true, 1) => "activates",
        (true, -1) => "represses",
        (true, _) => "regulates",
        (false, 1) => "positive",
        (false, -1) => "negative",
        (false, _) => "associated",
    }
}

/// The edges with a direction each: an undirected one goes both ways.
pub(super) fn arrows(network: &Network) -> impl Iterator<Item = Edge> {
    network.edges.iter().flat_map(|&edge| {
        let reversed = Edge { source: edge.target, target: edge.source, ..edge };
        let n_directions = if edge.directed { 1 } else { 2 };
        [edge, reversed].into_iter().take(n_directions)
    })
}

/// The error for a network that a format cannot hold. Its kind tells it from a failure of the operating system.
pub(super) fn does_not_fit(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
