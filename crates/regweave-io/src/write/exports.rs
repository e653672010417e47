//! The exact forms that other programs read. Names are written as they are, because those programs would not take a
//! guarding apostrophe off.

use std::io::{self, Write};

use regweave::data::{Edge, Network};

use super::delimited::quoted;
use super::{Cell, Format, write_lines};

/// The edges with a direction each: an undirected one goes both ways.
pub(super) fn arrows(network: &Network) -> impl Iterator<Item = Edge> {
    network.edges.iter().flat_map(|&edge| {
        [edge, Edge { source: edge.target, target: edge.source, ..edge }].into_iter().take(if edge.directed {
            1
        } else {
            2
        })
    })
}

/// The names for a format without quotes, which cannot hold a tab or a line break in one.
fn bare_names(network: &Network) -> io::Result<Vec<String>> {
    match network.genes.iter().find(|name| name.contains(['\t', '\n', '\r'])) {
        Some(name) => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("this format cannot hold the tab or line break in the gene name {name:?}"),
        )),
        None => Ok(network.genes.clone()),
    }
}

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

pub(super) fn write_sif(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let names = bare_names(network)?;
    network
        .edges
        .iter()
        .try_for_each(|edge| writeln!(out, "{}\t{}\t{}", names[edge.ends().0], interaction(edge), names[edge.ends().1]))
}

/// Regulator, target and weight, as each of pySCENIC, VIPER, decoupler, BEELINE and DREAM wants them.
pub(super) fn write_directed(out: &mut dyn Write, network: &Network, format: Format, delimiter: u8) -> io::Result<()> {
    let (header, delimiter) = match format {
        Format::Pyscenic => (&["TF", "target", "importance"][..], char::from(delimiter)),
        Format::Decoupler => (&["source", "target", "weight"][..], char::from(delimiter)),
        Format::Beeline => (&["Gene1", "Gene2", "EdgeWeight"][..], '\t'),
        _ => (&[][..], '\t'),
    };
    let names =
        if header.is_empty() { bare_names(network)? } else { network.genes.iter().map(|name| quoted(name)).collect() };
    // The regulon builders take every listed pair as an edge, and divide by weights.
    let takes_zeros = matches!(format, Format::Beeline | Format::Dream);
    let edges: Vec<Edge> = arrows(network)
        .filter(|edge| takes_zeros || edge.score > 0.0)
        .take(if format == Format::Dream { 100_000 } else { usize::MAX })
        .collect();
    let largest = edges.first().map_or(1.0, |edge| edge.score.max(1.0));
    if !header.is_empty() {
        writeln!(out, "{}", header.join(&delimiter.to_string()))?;
    }
    write_lines(out, edges.len(), 3, &|row, text| {
        let Edge { source, target, score, sign, .. } = edges[row];
        let weight = match format {
            Format::Decoupler if sign < 0 => -score,
            Format::Dream => score / largest,
            _ => score,
        };
        for (cell, end) in
            [(Cell::Gene(source), delimiter), (Cell::Gene(target), delimiter), (Cell::Number(weight), '\n')]
        {
            cell.push_to(text, &names);
            text.push(end);
        }
    })
}
