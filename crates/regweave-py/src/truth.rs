//! A reference network as Python hands it over.

use std::path::PathBuf;

use pyo3::prelude::*;
use regweave::Result;
use regweave::evaluate::Truth;

use crate::data::Pairs;

#[derive(FromPyObject)]
pub enum GivenTruth {
    Edges {
        #[pyo3(item)]
        edges: Pairs,
        #[pyo3(item)]
        absent: Pairs,
    },
    File(PathBuf),
}

impl GivenTruth {
    pub fn read(self) -> Result<Truth> {
        match self {
            Self::Edges { edges, absent } => Ok(Truth { edges, absent }),
            Self::File(path) => regweave_io::read_truth(&path),
        }
    }
}
