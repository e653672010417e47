//! Expression tables in text.

pub(crate) mod cells;
mod dialects;
pub(crate) mod layout;
pub(crate) mod numbers;
pub(crate) mod records;
mod roles;

use rayon::prelude::*;
use regweave::data::{Note, SampleSheet, Table, Values};
use regweave::{Error, Result, bad_input, examples};

pub use numbers::Decimal;

use crate::Reading;
use crate::orientation::{self, Axis, Hints};
use cells::{Line, plain_word, unguard};
use layout::Layout;
use roles::Role;

struct Rows<'a> {
    layout: &'a Layout<'a>,
    decimal: Option<Decimal>,
}

impl Rows<'_> {
    fn wrong_length(&self, line: &Line, cells: usize) -> Error {
        let (number, expected) = (line.number, self.layout.roles.len());
        let is_last = self.layout.rows.last().is_some_and(|last| last.number == number);
        let advice = if is_last && cells < expected {
            "Is the file cut off?"
        } else {
            "Give every row the same number of cells, with NA for a missing value"
        };
        Error::Input(format!(
            "line {number} has {cells} cells where the {} {expected}. {advice}",
            if self.layout.header.is_some() { "header has" } else { "others have" }
        ))
    }

    fn not_a_number(&self, line: &Line, column: usize, cell: &str) -> Error {
        let problem = match (numbers::parse_any(cell), self.decimal) {
            (Some(_), None) => {
                "is ambiguous: its comma may mark decimals or thousands. Pass `--decimal comma` or `--decimal point`"
            }
            (Some(_), Some(_)) => {
                "has another decimal mark than the rest of the file. Use one mark throughout, or pass `--decimal`"
            }
            (None, _) => "is not a number. Correct it, or write NA for a missing value",
        };
        let heading = Some(self.layout.heading(column))
            .filter(|heading| !heading.is_empty())
            .map(|heading| format!(" ({heading})"))
            .unwrap_or_default();
        Error::Input(format!("line {}, column {}{heading}: `{}` {problem}", line.number, column + 1, examples([cell])))
    }

    /// Reads one line's values into `out`, and returns its name and id.
    fn read(&self, line: &Line, out: &mut [f64]) -> Result<[String; 2]> {
        let (mut cells, mut labels, mut out) =
            (line.cells(self.layout.delimiter), [String::new(), String::new()], out.iter_mut());
        let has_points = self.decimal != Some(Decimal::Comma);
        for (column, &role) in self.layout.roles.iter().enumerate() {
            let slot = if role == Role::Value { out.next() } else { None };
            if let Some(slot) = slot {
                *slot = match has_points.then(|| cells.plain_number()).flatten() {
                    Some(value) => value,
                    None => {
                        let cell = cells.next().ok_or_else(|| self.wrong_length(line, column))?;
                        let value = numbers::parse(&cell, self.decimal)
                            .or_else(|| numbers::is_missing(&cell).then_some(f64::NAN));
                        value.ok_or_else(|| self.not_a_number(line, column, &cell))?
                    }
                };
            } else {
                let cell = cells.next().ok_or_else(|| self.wrong_length(line, column))?;
                if role != Role::Skipped {
                    labels[usize::from(role == Role::Id)] = unguard(&cell);
                }
            }
        }
        if cells.any(|cell| !cell.is_empty()) {
            return Err(self.wrong_length(line, layout::used(&line.split(self.layout.delimiter))));
        }
        if labels[0].is_empty() {
            labels[0] = labels[1].clone();
        }
        if labels[0].is_empty() && self.layout.roles.contains(&Role::Name) {
            bad_input!("line {} has values but no name. Name the row, or delete it", line.number);
        }
        Ok(labels)
    }
}

/// Rows that sum up a table and are no part of it, such as HTSeq's `__no_feature`.
fn is_summary(name: &str) -> bool {
    const NAMES: [&str; 13] = [
        "__no_feature",
        "__ambiguous",
        "__too_low_aQual",
        "__not_aligned",
        "__alignment_not_unique",
        "N_unmapped",
        "N_multimapping",
        "N_noFeature",
        "N_ambiguous",
        "Total",
        "Totals",
        "TOTAL",
        "Grand Total",
    ];
    NAMES.contains(&name)
}

/// What DREAM's files say in their first column: times, where a new series starts as the time falls back, or strains.
fn sheet_from_labels(corner: &str, table: &mut Table) {
    let labels = &table.samples;
    let times: Option<Vec<f64>> = labels.iter().map(|label| numbers::parse_any(label)).collect();
    let columns = match (&*plain_word(corner), times) {
        ("time", Some(times)) => {
            let mut series = 0;
            let next = |at: usize| {
                series += usize::from(at == 0 || times[at] < times[at - 1]);
                format!("TS{series}")
            };
            let series: Vec<String> = (0..times.len()).map(next).collect();
            table.samples = series.iter().zip(&times).map(|(series, time)| format!("{series}_t{time}")).collect();
            vec![("series".into(), series), ("time".into(), times.iter().map(f64::to_string).collect())]
        }
        ("strain", _) => {
            let gene = |label: &String| {
                label.strip_suffix("(-/-)").or(label.strip_suffix("(+/-)")).unwrap_or_default().to_owned()
            };
            vec![("perturbed".into(), labels.iter().map(gene).collect())]
        }
        _ => return,
    };
    table.sheet = Some(SampleSheet { samples: table.samples.clone(), columns });
}

/// Whether a name is what a spreadsheet makes of a gene such as SEPT2.
fn is_date(name: &str) -> bool {
    match name.split('-').collect::<Vec<_>>()[..] {
        [day, month] => day.parse::<u8>().is_ok() && ["Mar", "Sep", "Oct", "Dec"].contains(&month),
        [year, month, day] => year.len() == 4 && [year, month, day].iter().all(|part| part.parse::<u16>().is_ok()),
        _ => false,
    }
}

pub(crate) fn parse(text: &str, options: &Reading, hints: &Hints, mut notes: Vec<Note>) -> Result<Table> {
    let lines = cells::lines(text);
    if lines.is_empty() {
        bad_input!("the file is empty. It should hold a table with one row per gene and one column per sample");
    }
    if lines[0].text.starts_with("%%MatrixMarket") {
        bad_input!(
            "a Matrix Market file has no names. Give the 10x folder that holds matrix.mtx with its features and barcodes"
        );
    }
    let mut layout = match dialects::gct(&lines)?.or(dialects::geo(&lines)?) {
        Some(layout) => layout,
        None => Layout::detect(&lines, &mut notes)?,
    };
    options.name_column.as_deref().map(|heading| layout.take_names_from(heading)).transpose()?;
    let (delimiter, name_column) = (layout.delimiter, layout.roles.iter().position(|&role| role == Role::Name));
    let columns: Vec<usize> = (0..layout.roles.len()).filter(|&at| layout.roles[at] == Role::Value).collect();
    let before = layout.rows.len();
    layout
        .rows
        .retain(|line| !name_column.and_then(|at| line.cells(delimiter).nth(at)).is_some_and(|name| is_summary(&name)));
    notes.extend(
        (layout.rows.len() < before)
            .then(|| format!("skipped {} rows of totals", before - layout.rows.len()))
            .map(Note::new),
    );
    let (Some(last), false) = (layout.rows.last(), columns.is_empty()) else {
        bad_input!("no column of values was found. Cells should be separated by tabs, commas, semicolons or spaces");
    };
    crate::source::check_size(8.0 * layout.rows.len() as f64 * columns.len() as f64, hints.max_memory, "the table")?;

    let some: Vec<_> = layout::sample(&layout.rows)
        .flat_map(|line| line.cells(delimiter).zip(&layout.roles).filter(|(_, role)| **role == Role::Value).take(2000))
        .collect();
    let rows = Rows {
        layout: &layout,
        decimal: options.decimal.or_else(|| numbers::detect(some.iter().map(|(cell, _)| &**cell), delimiter)),
    };
    let mut values = vec![0.0; layout.rows.len() * columns.len()];
    let per_task = 32_768usize.div_ceil(columns.len());
    let labels: Vec<Result<[String; 2]>> = values
        .par_chunks_mut(columns.len())
        .zip(&layout.rows)
        .with_min_len(per_task)
        .map(|(out, line)| rows.read(line, out))
        .collect();
    let (names, ids): (Vec<String>, Vec<String>) =
        labels.into_iter().map(|labels| labels.map(<(String, String)>::from)).collect::<Result<_>>()?;
    // With no line end after it, the last value is suspect if it alone is empty, or shorter than a fixed format has them.
    if let Some(end) = last
        .cells(delimiter)
        .nth(layout.roles.len() - 1)
        .filter(|_| text.ends_with(last.text) && layout.roles.ends_with(&[Role::Value]))
    {
        let digits = |cell: &str| cell.split_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len());
        let others: Vec<usize> = some.iter().map(|(cell, _)| digits(cell)).take(some.len() - 1).collect();
        let is_short = others.len() >= 20 && others.iter().all(|&count| count == others[0] && count > digits(&end));
        if is_short || (end.is_empty() && values.iter().position(|value| value.is_nan()) == Some(values.len() - 1)) {
            bad_input!(
                "line {} ends before its last value does. Is the file cut off? If not, end the line",
                last.number
            );
        }
        notes.push(Note::new("the last line has no line end; make sure that the file is not cut off"));
    }

    let has_header = layout.header.is_some();
    let headings = if has_header {
        columns.iter().map(|&at| unguard(layout.heading(at))).collect()
    } else {
        Table::numbered("S", columns.len())
    };
    let corner = name_column.map_or("", |at| layout.heading(at));
    let named = (name_column.map(|_| &names[..]), has_header.then_some(&headings[..]));
    let genes_in = match options.genes_in.or(layout.genes_in) {
        Some(axis) => axis,
        None => orientation::decide(corner, named, (names.len(), headings.len()), hints, &mut notes)?,
    };
    let numbered = |prefix: &str, count: usize| Table::numbered(prefix, count);
    let mut table = match genes_in {
        Axis::Rows => Table::new(
            if name_column.is_some() { names } else { numbered("G", ids.len()) },
            headings,
            Values::Dense(values),
        )?,
        Axis::Columns => {
            let (samples, genes) = (
                if name_column.is_some() { names } else { numbered("S", ids.len()) },
                if has_header { headings } else { numbered("G", columns.len()) },
            );
            let mut table = Table::new(samples, genes, Values::Dense(values))?.transposed();
            sheet_from_labels(corner, &mut table);
            table
        }
    };
    if let Some(at) = table.genes.iter().position(String::is_empty) {
        bad_input!("column {} has values but no gene name in the header", columns[at] + 1);
    }
    table.ids = (genes_in == Axis::Rows && layout.roles.contains(&Role::Id)).then_some(ids);
    let dates = examples(table.genes.iter().filter(|name| is_date(name)));
    notes.extend(
        (!dates.is_empty())
            .then(|| format!("some gene names look like dates, as a spreadsheet makes of SEPT2 or MARCH1: {dates}"))
            .map(Note::new),
    );
    Ok(Table { notes, ..table })
}
