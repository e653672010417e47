//! GraphML and DOT. A graph with any directed edge is written as directed, because networkx reads no mixed graphs; its
//! undirected edges appear once, marked as such.

use std::io::{self, Write};

use regweave::data::{Edge, Network};
use regweave::structure::degrees;

use super::cells::{Cell, cells, headings, interaction};
use super::lines::write_lines;

/// The first two columns of the edge table are the edge's ends, and the others are its data.
const N_END_COLUMNS: usize = 2;
/// With its tags, a cell of GraphML is about as long as this many cells of a table.
const TAGGED_CELL_SIZE: usize = 4;

/// The genes that have an edge.
fn nodes(network: &Network) -> impl Iterator<Item = usize> {
    let degrees = degrees(network.genes.len(), network.edges.iter());
    (0..degrees.len()).filter(move |&gene| degrees[gene] > 0)
}

fn is_directed(network: &Network) -> bool {
    network.edges.iter().any(|edge| edge.directed)
}

fn xml_text(name: &str) -> String {
    let escape = |symbol: char| match symbol {
        // A reader would turn these into spaces in an attribute.
        '\t' | '\n' | '\r' => format!("&#{};", u32::from(symbol)),
        // XML has no way to hold these.
        '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => symbol.to_string(),
    };
    quick_xml::escape::escape(name).chars().map(escape).collect()
}

pub(super) fn write_graphml(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let names: Vec<String> = network.genes.iter().map(|name| xml_text(name)).collect();
    let keys: Vec<String> = headings(network).map(xml_text).collect();
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    declare_keys(out, network, &keys)?;

    let direction = if is_directed(network) { "directed" } else { "undirected" };
    writeln!(out, r#"<graph edgedefault="{direction}">"#)?;
    for gene in nodes(network) {
        let name = &names[gene];
        writeln!(out, r#"<node id="{name}"><data key="name">{name}</data></node>"#)?;
    }
    write_lines(out, network.edges.len(), TAGGED_CELL_SIZE * keys.len(), &|row, text| {
        let edge = &network.edges[row];
        let (source, target) = edge.ends();
        text.extend([r#"<edge source=""#, &names[source], r#"" target=""#, &names[target], r#"">"#]);
        text.extend([r#"<data key="interaction">"#, interaction(edge), "</data>"]);
        for (key, cell) in keys.iter().zip(cells(network, row)).skip(N_END_COLUMNS) {
            text.extend([r#"<data key=""#, key, r#"">"#]);
            cell.push_to(text, &names);
            text.push_str("</data>");
        }
        text.push_str("</edge>\n");
    })?;
    writeln!(out, "</graph>\n</graphml>")
}

/// Declares the data that nodes and edges have. The first edge shows the types of the columns, which `keys` name.
fn declare_keys(out: &mut dyn Write, network: &Network, keys: &[String]) -> io::Result<()> {
    let mut declare = |owner: &str, name: &str, kind: &str| {
        writeln!(out, r#"<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#)
    };
    declare("node", "name", "string")?;
    declare("edge", "interaction", "string")?;
    if network.edges.is_empty() {
        return Ok(());
    }
    for (key, cell) in keys.iter().zip(cells(network, 0)).skip(N_END_COLUMNS) {
        let kind = match cell {
            Cell::Number(_) => "double",
            Cell::Whole(_) => "int",
            Cell::Gene(_) | Cell::Empty => "string",
        };
        declare("edge", key, kind)?;
    }
    Ok(())
}

/// A name as a quoted DOT string. Graphviz keeps a doubled backslash in an id, and shows it as one in a label.
fn dot_text(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The attributes that show an edge's direction and sign.
fn dot_style(edge: &Edge) -> &'static str {
    match (edge.directed, edge.sign) {
        (false, -1) => ", dir=none, style=dashed",
        (false, _) => ", dir=none",
        (true, -1) => ", arrowhead=tee",
        (true, _) => "",
    }
}

pub(super) fn write_dot(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let names: Vec<String> = network.genes.iter().map(|name| dot_text(name)).collect();
    let (kind, link) = if is_directed(network) { ("digraph", "->") } else { ("graph", "--") };
    writeln!(out, "{kind} regweave {{")?;
    for gene in nodes(network) {
        // A label is read for HTML entities, so an ampersand has to be written as one.
        let label = names[gene].replace('&', "&amp;");
        writeln!(out, "  {} [label={label}];", names[gene])?;
    }
    let mut buffer = zmij::Buffer::new();
    for edge in &network.edges {
        let (source, target) = edge.ends();
        let score = buffer.format(edge.score);
        let sign = edge.sign;
        let style = dot_style(edge);
        writeln!(out, "  {} {link} {} [score=\"{score}\", sign={sign}{style}];", names[source], names[target])?;
    }
    writeln!(out, "}}")
}
