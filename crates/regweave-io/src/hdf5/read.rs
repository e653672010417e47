//! Tells the formats in HDF5 apart, by the names at the top of the file.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use regweave::Result;
use regweave::data::Table;

use super::store::{Store, damaged};
use super::{cell_ranger, h5ad, loom};
use crate::options::{Hints, Reading};

pub(crate) fn read(path: &Path, options: &Reading, hints: &Hints) -> Result<Table> {
    // The library parses files that can be damaged in any way; a panic in it is a fault of the file.
    match catch_unwind(AssertUnwindSafe(|| read_any_format(path, options, hints))) {
        Ok(outcome) => outcome,
        Err(_) => Err(damaged("its structure is inconsistent")),
    }
}

fn read_any_format(path: &Path, options: &Reading, hints: &Hints) -> Result<Table> {
    let store = Store::open(path, hints.max_memory)?;
    if store.has("obs") && store.has("var") {
        h5ad::read(&store, options, hints)
    } else if store.has("row_attrs") {
        loom::read(&store, options)
    } else {
        cell_ranger::read(&store, options)
    }
}
