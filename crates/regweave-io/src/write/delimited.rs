//! Our own tables with tabs or commas. A name never becomes a formula in a spreadsheet, and our readers get it back.

use std::io::{self, Write};

use regweave::data::Network;

use super::{cells, headings, push_number, write_lines};
use crate::text::cells::looks_like_formula;

/// A cell in quotes if it needs them, under any delimiter that a spreadsheet or a reader might assume.
pub(super) fn quoted(text: &str) -> String {
    let needs_quotes = text.contains(['\t', ',', ';', '"', '\n', '\r']) || text.starts_with(['#', '!', '/']);
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.to_owned() }
}

fn guarded(name: &str) -> String {
    quoted(&if looks_like_formula(name) { format!("'{name}") } else { name.to_owned() })
}

/// Writes rows of text.
pub fn write_rows<S: AsRef<str>>(
    out: &mut dyn Write,
    delimiter: u8,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>,
) -> io::Result<()> {
    let delimiter = char::from(delimiter).to_string();
    rows.into_iter().try_for_each(|row| {
        writeln!(out, "{}", row.into_iter().map(|cell| guarded(cell.as_ref())).collect::<Vec<_>>().join(&delimiter))
    })
}

pub(super) fn write_edges(out: &mut dyn Write, network: &Network, delimiter: u8) -> io::Result<()> {
    let names: Vec<String> = network.genes.iter().map(|name| guarded(name)).collect();
    write_rows(out, delimiter, [headings(network)])?;
    write_lines(out, network.edges.len(), 5 + network.columns.len(), &|row, text| {
        for cell in cells(network, row) {
            cell.push_to(text, &names);
            text.push(char::from(delimiter));
        }
        text.pop();
        text.push('\n');
    })
}

/// Writes a table with genes in rows. `read(row, values)` gives the values of each of `genes`.
pub fn write_expression(
    out: &mut dyn Write,
    delimiter: u8,
    genes: &[String],
    samples: &[String],
    read: &(dyn Fn(usize, &mut [f64]) + Sync),
) -> io::Result<()> {
    write_rows(out, delimiter, [std::iter::once("gene").chain(samples.iter().map(String::as_str))])?;
    write_lines(out, genes.len(), samples.len(), &|row, text| {
        let mut values = vec![0.0; samples.len()];
        read(row, &mut values);
        text.push_str(&guarded(&genes[row]));
        for value in values {
            text.push(char::from(delimiter));
            push_number(text, value);
        }
        text.push('\n');
    })
}

pub(super) fn write_matrix(out: &mut dyn Write, network: &Network, delimiter: u8) -> io::Result<()> {
    let mut rows = vec![Vec::new(); network.genes.len()];
    super::exports::arrows(network).for_each(|edge| rows[edge.ends().0].push((edge.ends().1, edge.score)));
    let read = |row: usize, values: &mut [f64]| rows[row].iter().for_each(|&(column, score)| values[column] = score);
    write_expression(out, delimiter, &network.genes, &network.genes, &read)
}
