//! GraphML and DOT. A graph with any directed edge is written as directed, because networkx reads no mixed graphs; its
//! undirected edges appear once, marked as such.

use std::fmt::Write as _;
use std::io::{self, Write};

use regweave::data::Network;

use super::exports::interaction;
use super::{Cell, cells, headings, write_lines};

/// The genes that have an edge.
fn nodes(network: &Network) -> impl Iterator<Item = usize> {
    let degrees = regweave::structure::degrees(network.genes.len(), network.edges.iter());
    (0..degrees.len()).filter(move |&gene| degrees[gene] > 0)
}

fn is_directed(network: &Network) -> bool {
    network.edges.iter().any(|edge| edge.directed)
}

fn xml_text(name: &str) -> String {
    let escape = |symbol: char| match symbol {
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
    writeln!(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">"
    )?;
    let mut declare = |owner: &str, name: &str, kind: &str| {
        writeln!(out, r#"<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#)
    };
    declare("node", "name", "string")?;
    declare("edge", "interaction", "string")?;
    for (key, cell) in keys.iter().zip(network.edges.first().into_iter().flat_map(|_| cells(network, 0))).skip(2) {
        declare(
            "edge",
            key,
            match cell {
                Cell::Number(_) => "double",
                Cell::Whole(_) => "int",
                Cell::Gene(_) | Cell::Empty => "string",
            },
        )?;
    }
    writeln!(out, r#"<graph edgedefault="{}">"#, if is_directed(network) { "directed" } else { "undirected" })?;
    nodes(network)
        .try_for_each(|gene| writeln!(out, r#"<node id="{0}"><data key="name">{0}</data></node>"#, names[gene]))?;
    write_lines(out, network.edges.len(), 4 * keys.len(), &|row, text| {
        let edge = &network.edges[row];
        let _ = write!(
            text,
            r#"<edge source="{}" target="{}"><data key="interaction">{}</data>"#,
            names[edge.ends().0],
            names[edge.ends().1],
            interaction(edge)
        );
        for (key, cell) in keys.iter().zip(cells(network, row)).skip(2) {
            text.extend(["<data key=\"", key, "\">"]);
            cell.push_to(text, &names);
            text.push_str("</data>");
        }
        text.push_str("</edge>\n");
    })?;
    writeln!(out, "</graph>\n</graphml>")
}

/// A name as a quoted DOT string. Graphviz keeps a doubled backslash in an id, and shows it as one in a label.
fn dot_text(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

pub(super) fn write_dot(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let names: Vec<String> = network.genes.iter().map(|name| dot_text(name)).collect();
    let (kind, link) = if is_directed(network) { ("digraph", "->") } else { ("graph", "--") };
    writeln!(out, "{kind} regweave {{")?;
    // A label is read for HTML entities, so an ampersand has to be written as one.
    nodes(network)
        .try_for_each(|gene| writeln!(out, "  {} [label={}];", names[gene], names[gene].replace('&', "&amp;")))?;
    for edge in &network.edges {
        let style = match (edge.directed, edge.sign) {
            (false, -1) => ", dir=none, style=dashed",
            (false, _) => ", dir=none",
            (true, -1) => ", arrowhead=tee",
            (true, _) => "",
        };
        writeln!(
            out,
            "  {} {link} {} [score=\"{}\", sign={}{style}];",
            names[edge.ends().0],
            names[edge.ends().1],
            zmij::Buffer::new().format(edge.score),
            edge.sign
        )?;
    }
    writeln!(out, "}}")
}
