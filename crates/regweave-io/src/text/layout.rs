//! Where the table is in a text file, and what its columns hold.

use regweave::{Result, bad_input, examples};

use super::cells::Row;
use super::lines::Line;
use crate::options::Axis;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The names of the rows.
    Name,
    /// Their ids, if the user chose another column for the names.
    Id,
    Value,
    /// An annotation, or nothing.
    Skipped,
}

pub(super) struct Layout<'a> {
    pub delimiter: u8,
    /// One heading per column, if there is a header.
    pub header: Option<Row<'a>>,
    /// One role per column.
    pub roles: Vec<Role>,
    /// The lines that hold values.
    pub rows: Vec<Line<'a>>,
    /// Which axis the format says that the genes are on.
    pub genes_in: Option<Axis>,
}

impl Layout<'_> {
    /// A column's heading; empty if it has none.
    pub fn heading(&self, column: usize) -> &str {
        self.header.as_ref().and_then(|header| header.get(column)).map_or("", |heading| heading)
    }

    pub fn name_column(&self) -> Option<usize> {
        self.roles.iter().position(|&role| role == Role::Name)
    }

    pub fn value_columns(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| self.roles[column] == Role::Value).collect()
    }

    /// The heading of the row names; empty if there is none.
    pub fn corner(&self) -> &str {
        self.name_column().map_or("", |column| self.heading(column))
    }

    /// Takes the names from the column with this heading; the column that gave them becomes the ids.
    pub fn take_names_from(&mut self, heading: &str) -> Result<()> {
        let Some(column) = (0..self.roles.len()).find(|&column| self.heading(column) == heading) else {
            bad_input!(
                "there is no column `{heading}` to take names from. The header has {}",
                examples(self.header.iter().flatten())
            );
        };
        if let Some(former) = self.name_column() {
            self.roles[former] = Role::Id;
        }
        self.roles[column] = Role::Name;
        Ok(())
    }
}
