//! The edge table as a workbook. Names are string cells, so SEPT2 stays a gene.

use std::io::{self, Write};

use regweave::data::Network;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::{Cell, cells, headings};

const MOST_ROWS: usize = 1 << 20;

fn workbook(network: &Network) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // A fixed date, so that the same network gives the same bytes.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_name("edges")?.set_freeze_panes(1, 0)?;
    sheet.write_row(0, 0, headings(network))?;
    for row in 0..network.edges.len() {
        for (cell, column) in cells(network, row).zip(0..) {
            match cell {
                Cell::Gene(gene) => sheet.write_string(row as u32 + 1, column, &network.genes[gene as usize])?,
                Cell::Number(value) => sheet.write_number(row as u32 + 1, column, value)?,
                Cell::Whole(value) => sheet.write_number(row as u32 + 1, column, value)?,
                Cell::Empty => continue,
            };
        }
    }
    workbook.save_to_buffer()
}

pub(super) fn write_edges(out: &mut dyn Write, network: &Network) -> io::Result<()> {
    let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
    if network.edges.len() >= MOST_ROWS {
        return Err(invalid(format!(
            "a sheet holds {} edges, and there are {}. Use `--edges` or another format",
            MOST_ROWS - 1,
            network.edges.len()
        )));
    }
    out.write_all(&workbook(network).map_err(|cause| invalid(cause.to_string()))?)
}
