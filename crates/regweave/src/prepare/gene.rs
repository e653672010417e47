//! A gene on its way from the table to the expression: its names, and the rows that hold its values.

use crate::data::Values;

/// One gene. It holds no values itself, but knows where they are stored.
#[derive(Clone)]
pub(super) struct Gene {
    /// Its name in the results.
    pub name: String,
    /// Its id, if the table or `--names` gives one beside the symbol.
    pub id: Option<String>,
    /// Its symbol, if a suffix had to be added to that to make the name unique.
    pub symbol: Option<String>,
    pub file_row: usize,
    /// The stored rows that its values come from. There are several only if rows of one name were merged.
    pub rows: Vec<usize>,
    /// Whether merged rows are averaged, rather than added up.
    pub is_averaged: bool,
    pub is_regulator: bool,
}

impl Gene {
    /// The gene of one row of the table.
    pub fn new(name: String, id: Option<String>, row: usize) -> Self {
        Self { name, id, symbol: None, file_row: row, rows: vec![row], is_averaged: false, is_regulator: false }
    }

    /// Writes its value in each sample to `out`.
    pub fn read(&self, values: &Values, out: &mut [f64]) {
        if let [row] = self.rows[..] {
            values.read(row, out);
        } else {
            self.read_merged(values, out);
        }
    }

    /// A gap in one row is skipped. A sample with a gap in every row gets 0 / 0, which is NaN and so a gap again.
    fn read_merged(&self, values: &Values, out: &mut [f64]) {
        let mut row = vec![0.0; out.len()];
        let mut counts = vec![0.0; out.len()];
        out.fill(0.0);
        for &source in &self.rows {
            values.read(source, &mut row);
            for ((sum, count), value) in out.iter_mut().zip(&mut counts).zip(&row) {
                if !value.is_nan() {
                    *sum += value;
                    *count += 1.0;
                }
            }
        }
        for (sum, count) in out.iter_mut().zip(counts) {
            if self.is_averaged || count == 0.0 {
                *sum /= count;
            }
        }
    }

    /// Every name by which a list may refer to it.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        [Some(&self.name), self.id.as_ref(), self.symbol.as_ref()].into_iter().flatten().map(String::as_str)
    }
}
