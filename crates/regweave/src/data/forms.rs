//! The two forms in which counts and cells are prepared.

use std::sync::OnceLock;

use crate::{Context, Result};

type Prepare<Data> = dyn Fn(&Context) -> Result<Data> + Send + Sync;

/// The form that some data are not in, which is prepared when it is first needed.
///
/// Linear methods get the logarithms of counts. For methods that rank or bin, ties would make the ranks follow each
/// sample's depth, so those get residuals instead.
pub(crate) struct OtherForm<Data> {
    /// Whether it is the form for methods that rank or bin.
    pub is_for_ranks: bool,
    prepare: Box<Prepare<Data>>,
    prepared: OnceLock<Data>,
}

impl<Data> OtherForm<Data> {
    pub fn new(is_for_ranks: bool, prepare: impl Fn(&Context) -> Result<Data> + Send + Sync + 'static) -> Self {
        Self { is_for_ranks, prepare: Box::new(prepare), prepared: OnceLock::new() }
    }

    pub fn get(&self, context: &Context) -> Result<&Data> {
        if let Some(data) = self.prepared.get() {
            return Ok(data);
        }
        let data = (self.prepare)(context)?;
        Ok(self.prepared.get_or_init(|| data))
    }
}
