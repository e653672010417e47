//! The exact forms that other programs read. Names are written as they are, because those programs would not take a
//! guarding apostrophe off.

use std::io::{self, Write};

use regweave::data::{Edge, Network};

use super::cells::{arrows, does_not_fit, interaction, push_number};
use super::delimited::quoted;
use super::lines::write_lines;

/// The most rows that DREAM5 takes in a prediction.
const MOST_DREAM_ROWS: usize = 100_000;

pub(super) fn write_sif(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let names = bare_names(network)?;
    for edge in &network.edges {
        let (source, target) = edge.ends();
        writeln!(out, "{}\t{}\t{}", names[source], interaction(edge), names[target])?;
    }
    Ok(())
}

pub(super) fn write_pyscenic(out: &mut dyn Write, network: &Network, delimiter: u8) -> io::Result<()> {
    write_header(out, ["TF", "target", "importance"], delimiter)?;
    write_arrows(out, &regulon_arrows(network), &quoted_names(network), delimiter)
}

pub(super) fn write_viper(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    write_arrows(out, &regulon_arrows(network), bare_names(network)?, b'\t')
}

/// decoupler's weights carry the sign.
pub(super) fn write_decoupler(out: &mut dyn Write, network: &Network, delimiter: u8) -> io::Result<()> {
    let mut edges = regulon_arrows(network);
    for edge in edges.iter_mut().filter(|edge| edge.sign < 0) {
        edge.score = -edge.score;
    }
    write_header(out, ["source", "target", "weight"], delimiter)?;
    write_arrows(out, &edges, &quoted_names(network), delimiter)
}

pub(super) fn write_beeline(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let edges: Vec<Edge> = arrows(network).collect();
    write_header(out, ["Gene1", "Gene2", "EdgeWeight"], b'\t')?;
    write_arrows(out, &edges, &quoted_names(network), b'\t')
}

/// DREAM's scores are confidences of at most 1, so larger ones are scaled down.
pub(super) fn write_dream(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let mut edges: Vec<Edge> = arrows(network).take(MOST_DREAM_ROWS).collect();
    let scale = edges.first().map_or(1.0, |best| best.score.max(1.0));
    for edge in &mut edges {
        edge.score /= scale;
    }
    write_arrows(out, &edges, bare_names(network)?, b'\t')
}

/// The arrows with a positive score. Programs that build regulons take every listed pair for an edge, and divide by
/// the weights.
fn regulon_arrows(network: &Network) -> Vec<Edge> {
    arrows(network).filter(|edge| edge.score > 0.0).collect()
}

fn quoted_names(network: &Network) -> Vec<String> {
    network.genes.iter().map(|name| quoted(name)).collect()
}

/// The names for a format without quotes, which cannot hold a tab or a line break in one.
fn bare_names(network: &Network) -> io::Result<&[String]> {
    if let Some(name) = network.genes.iter().find(|name| name.contains(['\t', '\n', '\r'])) {
        return Err(does_not_fit(format!("this format cannot hold the tab or line break in the gene name {name:?}")));
    }
    Ok(&network.genes)
}

fn write_header(out: &mut dyn Write, headings: [&str; 3], delimiter: u8) -> io::Result<()> {
    writeln!(out, "{}", headings.join(&char::from(delimiter).to_string()))
}

/// Writes a line of regulator, target and score for each edge.
fn write_arrows(out: &mut dyn Write, edges: &[Edge], names: &[String], delimiter: u8) -> io::Result<()> {
    const CELLS_PER_LINE: usize = 3;
    let delimiter = char::from(delimiter);
    write_lines(out, edges.len(), CELLS_PER_LINE, &|row, text| {
        let edge = &edges[row];
        let (source, target) = edge.ends();
        text.push_str(&names[source]);
        text.push(delimiter);
        text.push_str(&names[target]);
        text.push(delimiter);
        push_number(text, edge.score);
        text.push('\n');
    })
}
