//! Our own tables with tabs or commas. A name never becomes a formula in a spreadsheet, and our readers get it back.

use std::io::{self, Write};

use regweave::data::Network;

use super::cells::{arrows, cells, headings, push_number};
use super::lines::write_lines;
use crate::text::guard::guard;

/// A cell in quotes if it needs them, under any delimiter that a spreadsheet or a reader might assume.
pub(super) fn quoted(text: &str) -> String {
    let may_start_comment = text.starts_with(['#', '!', '/']);
    if may_start_comment || text.contains(['\t', ',', ';', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text.to_owned()
    }
}

/// Text as a cell that is neither split nor run as a formula.
fn text_cell(text: &str) -> String {
    quoted(&guard(text))
}

/// Writes rows of text.
pub fn write_rows<S: AsRef<str>>(
    out: &mut dyn Write,
    delimiter: u8,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>,
) -> io::Result<()> {
    let delimiter = char::from(delimiter).to_string();
    for row in rows {
        let cells: Vec<String> = row.into_iter().map(|text| text_cell(text.as_ref())).collect();
        writeln!(out, "{}", cells.join(&delimiter))?;
    }
    Ok(())
}

pub(super) fn write_edges(out: &mut dyn Write, network: &Network, delimiter: u8) -> io::Result<()> {
    let names: Vec<String> = network.genes.iter().map(|name| text_cell(name)).collect();
    write_rows(out, delimiter, [headings(network)])?;
    write_lines(out, network.edges.len(), headings(network).count(), &|row, text| {
        for cell in cells(network, row) {
            cell.push_to(text, &names);
            text.push(char::from(delimiter));
        }
        // The line end takes the place of the last delimiter.
        text.pop();
        text.push('\n');
    })
}

/// Writes a table with genes in rows. `read(row, values)` gives the values of each of `genes`; they start as zeros.
pub fn write_expression(
    out: &mut dyn Write,
    delimiter: u8,
    genes: &[String],
    samples: &[String],
    read: &(dyn Fn(usize, &mut [f64]) + Sync),
) -> io::Result<()> {
    let header = std::iter::once("gene").chain(samples.iter().map(String::as_str));
    write_rows(out, delimiter, [header])?;
    write_lines(out, genes.len(), samples.len(), &|row, text| {
        let mut values = vec![0.0; samples.len()];
        read(row, &mut values);
        text.push_str(&text_cell(&genes[row]));
        for value in values {
            text.push(char::from(delimiter));
            push_number(text, value);
        }
        text.push('\n');
    })
}

/// Writes all scores, with sources in rows and 0 where there is no edge.
pub(super) fn write_matrix(out: &mut dyn Write, network: &Network, delimiter: u8) -> io::Result<()> {
    let mut outgoing = vec![Vec::new(); network.genes.len()];
    for edge in arrows(network) {
        let (source, target) = edge.ends();
        outgoing[source].push((target, edge.score));
    }
    write_expression(out, delimiter, &network.genes, &network.genes, &|source, scores| {
        for &(target, score) in &outgoing[source] {
            scores[target] = score;
        }
    })
}
