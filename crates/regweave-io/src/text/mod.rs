//! Tables in text, as programs, spreadsheets and people write them.
//!
//! `table` reads an expression table in these steps:
//!
//! 1. `lines` splits the text into lines, and `cells` splits a line into cells.
//! 2. `dialects` (for GCT and GEO) or `detect` (for anything else) finds the table's `layout`. `detect` works from a
//!    `survey` of some lines, and `roles` tells it which columns hold names and which hold values.
//! 3. `rows` parses all rows in parallel, with `numbers`.
//!
//! `records` reads the small tables: lists, references, sample sheets and edges. `words` holds the headings and names
//! that have a meaning, and `guard` what keeps a name from becoming a formula in a spreadsheet.

mod cells;
mod detect;
mod dialects;
mod dream;
pub(crate) mod guard;
mod layout;
mod lines;
pub(crate) mod numbers;
pub(crate) mod records;
mod roles;
mod rows;
mod short_decimal;
mod survey;
mod table;
pub(crate) mod words;

pub(crate) use table::parse;
