//! Every method by its name.

use std::sync::LazyLock;

use super::entry::{self, Entry};
use super::method::Method;
use super::registry::{REGRESSION, STANDALONE};
use super::regression::Consensus;
use crate::Result;

/// Every method, family by family.
pub static REGISTRY: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let consensus = Entry::of::<Consensus>(
        "consensus",
        REGRESSION,
        "Recommended: randomised regression, ridge and forest combined",
        "regweave, and for its forest Huynh-Thu et al., PLoS ONE 5:e12776 (2010)",
    );
    [STANDALONE, &[consensus]].concat()
});

/// The entry called `name`.
pub fn find(name: &str) -> Result<&'static Entry> {
    entry::find(&REGISTRY, name)
}

/// The entry and the method that a label such as `spca:criterion=mw:stable` stands for. A `+` stands for the
/// comma in a list, as in `consensus:members=clr+ridge`.
pub fn from_label(label: &str) -> Result<(&'static Entry, Box<dyn Method>)> {
    entry::from_label(&REGISTRY, label)
}
