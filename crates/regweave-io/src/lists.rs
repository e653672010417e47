//! The small files beside a table: gene lists, names, sample sheets and references.

use std::path::Path;

use regweave::data::SampleSheet;
use regweave::evaluate::Truth;
use regweave::{Result, bad_input, examples};

use crate::network::Ends;
use crate::source::with_text;
use crate::text::cells::{plain_word, unguard};
use crate::text::numbers::{self, is_missing, parse_any};
use crate::text::records::Records;

const NAME_HEADINGS: [&str; 17] = [
    "regulator",
    "regulators",
    "tfs",
    "transcriptionfactor",
    "symbol",
    "genesymbol",
    "hgncsymbol",
    "genename",
    "externalgenename",
    "gene",
    "genes",
    "geneid",
    "protein",
    "name",
    "id",
    "x",
    "tf",
];

/// Reads gene names: one per line, a column of a table, or all on one line.
pub fn read_list(path: &Path) -> Result<Vec<String>> {
    with_text(path, |text| {
        let records = Records::new(text, 1)?;
        // TF is also the symbol of transferrin, so alone in its row it stays in the list.
        let heading = records
            .column(&NAME_HEADINGS)
            .filter(|_| records.lines.len() > 1 && (records.width > 1 || records.row(0)[0] != "TF"));
        let rows = (usize::from(heading.is_some())..records.lines.len()).map(|at| records.row(at));
        let names: Vec<_> = if records.lines.len() == 1 {
            records.row(0)
        } else {
            rows.filter_map(|row| row.into_iter().nth(heading.unwrap_or(0))).collect()
        };
        Ok(names.iter().filter(|name| !name.is_empty()).map(|name| unguard(name)).collect())
    })
}

/// Reads ids from the first column and their symbols from the column headed `symbol`, or else the second.
pub fn read_pairs(path: &Path) -> Result<Vec<(String, String)>> {
    with_text(path, |text| {
        let records = Records::new(text, 2)?;
        if records.width < 2 {
            bad_input!("names need two columns: the row ids of the table, and their symbols");
        }
        let symbols = records.column(&NAME_HEADINGS[4..9]).unwrap_or(1);
        let pair = |at: usize| {
            let row = records.row(at);
            let cell = |column: usize| {
                row.get(column).filter(|cell| !is_missing(cell)).map(|cell| unguard(cell)).unwrap_or_default()
            };
            (cell(usize::from(symbols == 0)), cell(symbols))
        };
        Ok((0..records.lines.len()).map(pair).collect())
    })
}

/// A column of numbers with a point as their only mark, and its gaps empty. Labels, and numbers that could be read two
/// ways, stay as they are.
fn plain_numbers(cells: Vec<String>, delimiter: u8) -> Vec<String> {
    if !cells.iter().all(|cell| is_missing(cell) || parse_any(cell).is_some())
        || cells.iter().all(|cell| is_missing(cell))
    {
        return cells;
    }
    let decimal = numbers::detect(cells.iter().map(String::as_str), delimiter);
    let plain = |cell: String| match is_missing(&cell) {
        true => String::new(),
        false => numbers::parse(&cell, decimal).map_or(cell, |value| value.to_string()),
    };
    cells.into_iter().map(plain).collect()
}

/// Reads a sample sheet. The samples are in the column headed `sample`, or else the first.
pub fn read_sheet(path: &Path) -> Result<SampleSheet> {
    with_text(path, |text| {
        const HEADINGS: [&str; 4] = ["sample", "samples", "sampleid", "samplename"];
        let mut records = Records::new(text, 2)?;
        records.find_header(&HEADINGS);
        let (mut headings, rows): (_, Vec<_>) =
            (records.row(0), (1..records.lines.len()).map(|at| records.row(at)).collect());
        let mut names = records.column(&HEADINGS);
        if names.is_none() && rows.first().is_some_and(|row| row.len() == headings.len() + 1) {
            headings.insert(0, "".into());
        }
        let names = *names.get_or_insert(0);
        if rows.is_empty() || headings.len() < 2 {
            bad_input!(
                "a sample sheet needs a header with `sample` and other columns, and a row per sample. Its first row is {}",
                examples(&headings)
            );
        }
        let cells = |column: usize| {
            rows.iter().map(|row| row.get(column).map(|cell| unguard(cell)).unwrap_or_default()).collect()
        };
        let plain = |heading: &str, cells| match &*plain_word(heading) {
            "perturbed" | "series" => cells,
            _ => plain_numbers(cells, records.delimiter),
        };
        let others = headings.iter().enumerate().filter(|&(column, heading)| column != names && !heading.is_empty());
        Ok(SampleSheet {
            samples: cells(names),
            columns: others.map(|(column, heading)| (heading.to_string(), plain(heading, cells(column)))).collect(),
        })
    })
}

/// Reads edges from regulator to target. A row whose third cell is 0, as in DREAM's gold standards, marks an absent edge,
/// unless that column is headed as a sign.
pub fn read_truth(path: &Path) -> Result<Truth> {
    with_text(path, |text| {
        let records = Records::new(text, 2)?;
        let ends = Ends::find(&records)?;
        let third = ends.columns.third;
        let is_flag = |at: usize| records.row(at).get(third).is_some_and(|cell| ["0", "1"].contains(&&**cell));
        let (mut truth, some) = (Truth::default(), ends.first_row..records.lines.len().min(100));
        let has_flags = 2 * some.clone().filter(|&at| is_flag(at)).count() > some.len();
        for at in ends.first_row..records.lines.len() {
            let row = records.row(at);
            if has_flags
                && ends.columns.sign != Some(third)
                && row.get(third).is_none_or(|cell| parse_any(cell).is_none())
            {
                bad_input!(
                    "line {} has neither 0 nor 1 in column {}, as the other lines do",
                    records.lines[at].number,
                    third + 1
                );
            }
            let is_absent = row
                .get(third)
                .filter(|_| ends.columns.sign != Some(third))
                .is_some_and(|cell| parse_any(cell) == Some(0.0) || cell.eq_ignore_ascii_case("false"));
            if is_absent { &mut truth.absent } else { &mut truth.edges }.push(ends.names(&records, at, &row)?);
        }
        Ok(truth)
    })
}
