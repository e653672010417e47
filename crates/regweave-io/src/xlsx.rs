//! Excel workbooks. A sheet becomes tab-separated text, so that one reader finds the table in both.

use std::fmt::{self, Write};
use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use regweave::data::Note;
use regweave::{Error, Result, bad_input, examples};

use crate::source::check_size;
use crate::text::guard::unguard;

/// A workbook is a zip archive.
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// The size of Excel's grid.
pub(crate) const SHEET_ROWS: u32 = 1 << 20;
const SHEET_COLUMNS: u32 = 1 << 14;
/// The limit on memory is checked after this many cells: soon enough to stop a huge sheet, and too seldom to cost time.
const CELLS_PER_CHECK: usize = 4096;
/// The text is held in the rows, whose strings grow by doubling, and once more when they are joined.
const BYTES_PER_TEXT_BYTE: f64 = 3.0;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(crate) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_SIGNATURE)
}

/// The workbook is read from memory, so no error is the operating system's.
fn damaged(cause: XlsxError) -> Error {
    Error::Input(format!("this is not a whole .xlsx workbook ({cause}). If it is a zip archive, unpack it first"))
}

/// The text of the sheet called `wanted`, or else of the fullest one.
pub(crate) fn to_text(bytes: &[u8], wanted: Option<&str>, limit: u64, notes: &mut Vec<Note>) -> Result<String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let names = workbook.sheet_names();
    if let Some(wanted) = wanted {
        if !names.iter().any(|name| name == wanted) {
            bad_input!("there is no sheet `{wanted}`. The sheets are {}", examples(&names));
        }
        return Ok(read_sheet(&mut workbook, wanted, limit)?.text);
    }

    let mut fullest = Sheet::default();
    let mut fullest_name = "";
    for name in &names {
        let sheet = read_sheet(&mut workbook, name, limit)?;
        if sheet.n_filled > fullest.n_filled {
            fullest = sheet;
            fullest_name = name;
        }
    }
    if names.len() > 1 {
        let text = format!("read sheet `{fullest_name}`, the fullest of {}; `--sheet` picks another", names.len());
        notes.push(Note::new(text));
    }
    Ok(fullest.text)
}

#[derive(Default)]
struct Sheet {
    text: String,
    /// The number of cells that are not empty.
    n_filled: usize,
}

/// The text of a row so far.
#[derive(Clone, Default)]
struct RowText {
    text: String,
    /// The column that the text has reached, from 0.
    column: u32,
}

impl RowText {
    fn advance_to(&mut self, column: u32) {
        self.text.extend(std::iter::repeat_n('\t', column.saturating_sub(self.column) as usize));
        self.column = column;
    }
}

fn read_sheet(workbook: &mut Workbook, name: &str, limit: u64) -> Result<Sheet> {
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Ok(cells) => cells,
        // A chart, for example.
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Sheet::default()),
        Err(cause) => return Err(damaged(cause)),
    };
    let mut rows: Vec<RowText> = Vec::new();
    let mut n_filled = 0;
    let mut n_bytes = 0;
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        if row >= SHEET_ROWS || column >= SHEET_COLUMNS {
            bad_input!("sheet `{name}` has a cell outside Excel's grid, so the workbook is damaged");
        }
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        rows.resize(rows.len().max(row as usize + 1), RowText::default());
        let row = &mut rows[row as usize];
        let length_before = row.text.len();
        row.advance_to(column);
        write_cell(&mut row.text, cell.get_value()).expect("a string takes any text");

        n_filled += 1;
        n_bytes += row.text.len() - length_before;
        if n_filled % CELLS_PER_CHECK == 0 {
            check_size(BYTES_PER_TEXT_BYTE * n_bytes as f64, limit, "the sheet, or more,")?;
        }
    }
    Ok(Sheet { text: join_rows(rows, limit)?, n_filled })
}

/// A sheet stores no empty cells at the end of a row, so its rows are padded to be as long as the longest.
fn join_rows(rows: Vec<RowText>, limit: u64) -> Result<String> {
    // At least one tab in each line shows the text reader the delimiter.
    let last_column = rows.iter().map(|row| row.column).max().unwrap_or(0).max(1);
    let n_tabs = rows.len() as f64 * f64::from(last_column);
    // The joined text grows by doubling.
    check_size(2.0 * n_tabs, limit, "the sheet")?;

    let mut text = String::new();
    for mut row in rows {
        row.advance_to(last_column);
        text.push_str(&row.text);
        text.push('\n');
    }
    Ok(text)
}

fn write_cell(line: &mut String, cell: &DataRef) -> fmt::Result {
    match cell {
        DataRef::Float(value) if value.fract() != 0.0 => line.write_str(zmij::Buffer::new().format(*value)),
        // Without a `.0`, since it may be an id or a count.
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
    }
}

/// A string cell is meant as it stands. If the text reader would take a guard against formulas off it, it gets another.
fn write_text(line: &mut String, text: &str) -> fmt::Result {
    let guard = if unguard(text) == text { "" } else { "'" };
    write!(line, "\"{guard}{}\"", text.replace('"', "\"\""))
}
