//! The edge table as a workbook. Names are string cells, so SEPT2 stays a gene.

use std::io::{self, Write};

use regweave::data::Network;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::cells::{Cell, cells, does_not_fit, headings};
use crate::xlsx::SHEET_ROWS;

/// The header takes one row of the sheet.
const MOST_EDGES: usize = SHEET_ROWS as usize - 1;

pub(super) fn write_edges(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let n_edges = network.edges.len();
    if n_edges > MOST_EDGES {
        return Err(does_not_fit(format!(
            "a sheet holds {MOST_EDGES} edges, and there are {n_edges}. Use `--edges` or another format"
        )));
    }
    // The workbook is made in memory, so no error is the operating system's.
    let bytes = workbook_bytes(network).map_err(|cause| does_not_fit(cause.to_string()))?;
    out.write_all(&bytes)
}

fn workbook_bytes(network: &Network) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // A fixed date, so that the same network gives the same bytes.
    let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));

    let sheet = workbook.add_worksheet().set_name("edges")?;
    sheet.write_row(0, 0, headings(network))?;
    // The header stays in view.
    sheet.set_freeze_panes(1, 0)?;
    for edge in 0..network.edges.len() {
        let row = edge as u32 + 1;
        for (cell, column) in cells(network, edge).zip(0..) {
            match cell {
                Cell::Gene(gene) => sheet.write_string(row, column, &network.genes[gene as usize])?,
                Cell::Number(value) => sheet.write_number(row, column, value)?,
                Cell::Whole(value) => sheet.write_number(row, column, value)?,
                Cell::Empty => continue,
            };
        }
    }
    workbook.save_to_buffer()
}
