//! Excel workbooks. A sheet becomes tab-separated text, so that one reader finds the table in both.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use regweave::data::Note;
use regweave::{Error, Result, bad_input, examples};

use crate::source::check_size;
use crate::text::cells::unguard;

fn damaged(cause: XlsxError) -> Error {
    Error::Input(format!("this is not a whole .xlsx workbook ({cause}). If it is a zip archive, unpack it first"))
}

/// A string cell is taken as it stands, so what the text reader would strip as a guard against formulas gets one.
fn write_text(line: &mut String, text: &str) -> std::fmt::Result {
    let guard = if unguard(text) == text { "" } else { "'" };
    write!(line, "\"{guard}{}\"", text.replace('"', "\"\""))
}

/// The text of a sheet, and the number of cells that are filled.
fn sheet_text(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, limit: u64) -> Result<(String, usize)> {
    let (mut rows, mut filled, mut bytes): (Vec<(String, u32)>, _, _) = (Vec::new(), 0, 0);
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Default::default()),
        cells => cells.map_err(damaged)?,
    };
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        if row >= 1 << 20 || column >= 1 << 14 {
            bad_input!("sheet `{name}` has a cell outside Excel's grid, so the workbook is damaged");
        }
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        rows.resize(rows.len().max(row as usize + 1), Default::default());
        let (line, tabs) = &mut rows[row as usize];
        let before = line.len();
        line.extend(std::iter::repeat_n('\t', column.saturating_sub(*tabs) as usize));
        *tabs = column;
        let _ = match cell.get_value() {
            DataRef::Float(value) if value.fract() != 0.0 => line.write_str(zmij::Buffer::new().format(*value)),
            DataRef::Float(value) => write!(line, "{value}"),
            DataRef::Int(value) => write!(line, "{value}"),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => write_text(line, text),
            DataRef::SharedString(text) => write_text(line, text),
            DataRef::Bool(value) => line.write_str(if *value { "TRUE" } else { "FALSE" }),
            DataRef::DateTime(date) => {
                let (year, month, day, ..) = date.to_ymd_hms_milli();
                write!(line, "{year}-{month:02}-{day:02}")
            }
            DataRef::Error(error) => write!(line, "{error}"),
            DataRef::Empty => Ok(()),
        };
        (filled, bytes) = (filled + 1, bytes + line.len() - before);
        if filled % 4096 == 0 {
            check_size(3.0 * bytes as f64, limit, "the sheet, or more,")?;
        }
    }
    // A sheet stores no empty cells at the end of a row, so its rows are padded to be as long as the longest.
    let width = rows.iter().map(|row| row.1).max().unwrap_or(0).max(1);
    check_size(2.0 * rows.len() as f64 * f64::from(width), limit, "the sheet")?;
    Ok((rows.into_iter().map(|(line, tabs)| line + &"\t".repeat((width - tabs) as usize) + "\n").collect(), filled))
}

/// The sheet called `wanted`, or else the fullest one.
pub(crate) fn to_text(bytes: &[u8], wanted: Option<&str>, limit: u64, notes: &mut Vec<Note>) -> Result<String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let names = workbook.sheet_names();
    if let Some(wanted) = wanted.filter(|wanted| !names.iter().any(|name| name == wanted)) {
        bad_input!("there is no sheet `{wanted}`. The sheets are {}", examples(&names));
    }
    let mut best = (String::new(), 0, "");
    for name in names.iter().filter(|name| wanted.is_none_or(|wanted| wanted == *name)) {
        let (text, filled) = sheet_text(&mut workbook, name, limit)?;
        if filled > best.1 {
            best = (text, filled, name);
        }
    }
    notes.extend(
        (wanted.is_none() && names.len() > 1)
            .then(|| format!("read sheet `{}`, the fullest of {}; `--sheet` picks another", best.2, names.len()))
            .map(Note::new),
    );
    Ok(best.0)
}
