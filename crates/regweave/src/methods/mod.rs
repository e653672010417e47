//! The methods. Each is a struct of options that implements [`Method`], with one line in the [`REGISTRY`].

mod coexpression;
mod graphical;
mod information;
mod path;
mod registry;
mod regression;
mod triplet;

pub use coexpression::*;
pub use graphical::*;
pub use information::*;
pub use path::*;
pub use registry::{Entry, REGISTRY, find, from_label};
pub use regression::*;
pub use triplet::*;

use crate::data::{Expression, Network};
use crate::resample::Votes;
use crate::{Context, Edges, Priors, Result, options};

/// What a method is asked to do.
pub struct Job<'a> {
    /// The data.
    pub data: &'a Expression,
    /// The seed and the limits.
    pub context: &'a Context<'a>,
    /// The cut that the user asked for.
    pub edges: Edges,
    /// How many of its best edges the method should list, kept or not; `None` if its own network is enough.
    pub listed: Option<usize>,
    /// Whether a spanning tree will be taken from the list.
    pub connect: bool,
    /// What the user knows of the edges.
    pub priors: &'a Priors,
}

impl Job<'_> {
    /// How many edges a method that only ranks should list.
    pub(crate) fn length(&self) -> usize {
        self.listed.unwrap_or(crate::infer::DEFAULT_LENGTH)
    }

    /// The same, within the ordered pairs that there are and the memory that is allowed.
    pub(crate) fn directed_length(&self) -> Result<usize> {
        let length = self.length().min(self.data.n_regulators() * (self.data.n_genes() - 1));
        self.context.check_memory(crate::top::edge_bytes(length), "listing the edges", "a smaller --edges")?;
        Ok(length)
    }
}

/// What follows from the declaration of a method's options.
pub trait Options {
    /// The options as JSON.
    fn to_json(&self) -> serde_json::Value;
    /// Holds each option to its declared range.
    fn check_ranges(&self) -> Result<()>;
}

impl<T: clap::Args + clap::FromArgMatches + serde::Serialize> Options for T {
    fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    fn check_ranges(&self) -> Result<()> {
        options::check(self)
    }
}

/// A way to infer a network. Run one with [`infer`](crate::infer()).
pub trait Method: Options + Send + Sync {
    /// Scores the edges. They may come in any order; ties keep the order that they come in. A method that decides its
    /// own edges adds the `kept` column.
    fn run(&self, job: &Job) -> Result<Network>;

    /// Refuses options that contradict each other.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the method ranks pairs without deciding which are edges.
    fn only_ranks(&self) -> bool {
        false
    }

    /// Whether it works on the values and not on their ranks or bins. This decides how raw counts are corrected.
    fn is_linear(&self) -> bool;

    /// Whether its options ask for the published algorithm, which gets the values with their spikes.
    fn is_as_published(&self) -> bool {
        false
    }

    /// Whether it can run in shards.
    fn can_split(&self) -> bool {
        false
    }

    /// How many earlier time points it relates a sample to.
    fn lags(&self) -> usize {
        0
    }

    /// Refuses prior knowledge that the method cannot use.
    fn check_priors(&self, priors: &Priors) -> Result<()> {
        if *priors != Priors::default() {
            crate::bad_usage!("--required, --forbidden, --structure and --exogenous are for bn and sem only");
        }
        Ok(())
    }

    /// The method's own rule for making one network of its resamples, if it has one.
    fn consolidate(&self, _votes: &Votes, _data: &Expression) -> Option<Network> {
        None
    }
}
