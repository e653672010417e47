//! Parses the rows of a table whose layout is known, in parallel. This is where reading a large table spends its time.

use rayon::prelude::*;
use regweave::{Error, Result, bad_input, examples};

use super::cells::used_width;
use super::guard::unguard;
use super::layout::{Layout, Role};
use super::lines::Line;
use super::numbers;
use crate::options::Decimal;

/// A thread takes rows of at least this many values at a time, so that handing out the work costs little beside it.
const VALUES_PER_TASK: usize = 32_768;

/// What the rows of a table hold.
pub(super) struct Body {
    /// One per row; they are empty if no column holds names.
    pub names: Vec<String>,
    /// One per row; they are empty if no column holds ids.
    pub ids: Vec<String>,
    /// Row by row, with NaN for a missing value.
    pub values: Vec<f64>,
}

/// Reads all rows of `layout`, which must have a column of values. The error is that of the first row that has one.
pub(super) fn read_body(layout: &Layout, decimal: Option<Decimal>) -> Result<Body> {
    let reader = RowReader { layout, decimal };
    let width = layout.value_columns().len();
    let mut values = vec![0.0; layout.rows.len() * width];
    let outcomes: Vec<Result<Labels>> = values
        .par_chunks_mut(width)
        .zip(&layout.rows)
        .with_min_len(VALUES_PER_TASK.div_ceil(width))
        .map(|(out, line)| reader.read(line, out))
        .collect();

    let mut names = Vec::with_capacity(outcomes.len());
    let mut ids = Vec::with_capacity(outcomes.len());
    for outcome in outcomes {
        let labels = outcome?;
        names.push(labels.name);
        ids.push(labels.id);
    }
    Ok(Body { names, ids, values })
}

/// What a row is called.
#[derive(Default)]
struct Labels {
    name: String,
    id: String,
}

struct RowReader<'a> {
    layout: &'a Layout<'a>,
    decimal: Option<Decimal>,
}

impl RowReader<'_> {
    /// Reads one line's values into `out`. A row without a name is called by its id.
    fn read(&self, line: &Line, out: &mut [f64]) -> Result<Labels> {
        let mut cells = line.cells(self.layout.delimiter);
        let mut slots = out.iter_mut();
        let mut labels = Labels::default();
        let may_have_points = self.decimal != Some(Decimal::Comma);
        for (column, &role) in self.layout.roles.iter().enumerate() {
            if role == Role::Value
                && let Some(slot) = slots.next()
            {
                let plain = if may_have_points { cells.plain_number() } else { None };
                *slot = match plain {
                    Some(value) => value,
                    None => {
                        let Some(cell) = cells.next() else { return Err(self.wrong_length(line, column)) };
                        let Some(value) = self.parse_value(&cell) else {
                            return Err(self.not_a_number(&cell, line, column));
                        };
                        value
                    }
                };
                continue;
            }
            let Some(cell) = cells.next() else { return Err(self.wrong_length(line, column)) };
            match role {
                Role::Name => labels.name = unguard(&cell),
                Role::Id => labels.id = unguard(&cell),
                Role::Value | Role::Skipped => {}
            }
        }
        if cells.any(|cell| !cell.is_empty()) {
            return Err(self.wrong_length(line, used_width(&line.split(self.layout.delimiter))));
        }
        if labels.name.is_empty() {
            labels.name.clone_from(&labels.id);
        }
        if labels.name.is_empty() && self.layout.name_column().is_some() {
            bad_input!("line {} has values but no name. Name the row, or delete it", line.number);
        }
        Ok(labels)
    }

    /// The value of a cell that is not a plain number: it may be missing, or have a decimal comma or thousands marks.
    #[inline]
    fn parse_value(&self, cell: &str) -> Option<f64> {
        numbers::parse(cell, self.decimal).or_else(|| numbers::is_missing(cell).then_some(f64::NAN))
    }

    fn wrong_length(&self, line: &Line, n_cells: usize) -> Error {
        let number = line.number;
        let expected = self.layout.roles.len();
        let is_last = self.layout.rows.last().is_some_and(|last| last.number == number);
        let others_have = if self.layout.header.is_some() { "header has" } else { "others have" };
        let advice = if is_last && n_cells < expected {
            "Is the file cut off?"
        } else {
            "Give every row the same number of cells, with NA for a missing value"
        };
        Error::Input(format!("line {number} has {n_cells} cells where the {others_have} {expected}. {advice}"))
    }

    fn not_a_number(&self, cell: &str, line: &Line, column: usize) -> Error {
        let problem = if !numbers::is_number(cell) {
            "is not a number. Correct it, or write NA for a missing value"
        } else if self.decimal.is_none() {
            "is ambiguous: its comma may mark decimals or thousands. Pass `--decimal comma` or `--decimal point`"
        } else {
            "has another decimal mark than the rest of the file. Use one mark throughout, or pass `--decimal`"
        };
        let place = match self.layout.heading(column) {
            "" => format!("line {}, column {}", line.number, column + 1),
            heading => format!("line {}, column {} ({heading})", line.number, column + 1),
        };
        Error::Input(format!("{place}: `{}` {problem}", examples([cell])))
    }
}
