//! A job that is ready to run, here or elsewhere.

use regweave::data::{Expression, Prior};
use regweave::options::{self, Options, Settings};
use regweave::{Context, Request, Result, Spelling, methods};
use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::record::Record;

/// What is to be done with prepared data. A shard stores it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub method: String,
    /// Every option of the method, as resolved.
    pub options: Settings,
    /// Likewise those of the request.
    pub request: Settings,
    pub priors: Prior,
    pub seed: u64,
}

/// A job with its prepared data. It needs no file any more.
#[derive(Clone)]
pub struct PreparedJob {
    /// The prepared data.
    pub data: Expression,
    /// The record so far.
    pub record: Record,
    pub(crate) plan: Plan,
    pub(crate) spelling: Spelling,
}

impl PreparedJob {
    /// The same job with another cut and resampling, for a caller that chooses them once it knows the size of the data.
    pub fn with_request(mut self, request: Request) -> Self {
        self.plan.request = request.settings();
        self.record.add_options(&self.plan.request);
        self
    }

    /// Runs the job with its own seed.
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        let mut method = methods::find(&self.plan.method)?.with_defaults();
        options::restore(&mut *method, &self.plan.options)?;
        let mut request = Request { priors: self.plan.priors.clone(), ..Request::default() };
        options::restore(&mut request, &self.plan.request)?;
        let network = regweave::infer(&*method, &self.data, &request, &Context { seed: self.plan.seed, ..*context })?;
        let mut record = self.record.clone();
        record.diagnostics = network.diagnostics.clone();
        record.notes.extend(network.notes.iter().cloned());
        record.spell(self.spelling);
        Ok(Outcome { network, record })
    }
}
