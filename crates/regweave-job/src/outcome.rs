//! What a job gives.

use std::path::Path;

use regweave::data::Network;
use regweave::evaluate::{Scoring, Truth};
use regweave::{Context, DEFAULT_LENGTH, Edges, Result};
use regweave_report::Shown;
use serde_json::json;

use crate::record::Record;

/// A network with its run record.
pub struct Outcome {
    /// The network.
    pub network: Network,
    /// Its record.
    pub record: Record,
}

impl Outcome {
    /// Whether this is a ranking that was cut short without the user asking.
    pub(crate) fn is_cut_by_default(&self) -> bool {
        let is_default =
            self.record.request().is_some_and(|request| request.edges == Edges::Own && request.min_score.is_none());
        is_default && self.network.kept().is_none() && self.network.edges.len() == DEFAULT_LENGTH
    }

    /// The report on this network alone. With a reference it shows the accuracy.
    pub fn page(&self, truth: Option<(&Truth, &Scoring)>) -> Result<String> {
        let input = Path::new(&self.record.input.path).file_name().unwrap_or_default();
        let label = format!("{} network of {}", self.record.method, input.display());
        let shown = Shown { label: &label, network: &self.network, record: json!(self.record) };
        regweave_report::render(&[shown], truth, self.record.seed().unwrap_or(Context::default().seed))
    }
}
