//! What a method is, and what it is asked to do.

use super::request::{DEFAULT_LENGTH, Edges};
use super::votes::Votes;
use crate::data::{Expression, Network, Prior};
use crate::options::Options;
use crate::top::edge_bytes;
use crate::{Context, Result, bad_usage};

/// What a method is asked to do.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Task<'a> {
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
    pub priors: &'a Prior,
}

impl Task<'_> {
    /// How many edges a method that only ranks should list.
    pub fn length(&self) -> usize {
        self.listed.unwrap_or(DEFAULT_LENGTH)
    }

    /// The same for a method with directed edges, within the ordered pairs that there are. Refuses a list that would not
    /// fit into memory.
    pub fn directed_length(&self) -> Result<usize> {
        let length = self.length().min(self.data.n_regulators() * (self.data.n_genes() - 1));
        self.context.check_memory(edge_bytes(length), "listing the edges", "a smaller `--edges`")?;
        Ok(length)
    }
}

/// What a method can do with a [`Prior`]. Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PriorUse {
    /// It cannot use one.
    Nothing,
    /// It obeys required edges, forbidden edges and exogenous genes.
    Constraints,
    /// It can also fit a given structure.
    Structure,
}

impl PriorUse {
    /// Refuses knowledge that goes beyond this use.
    pub fn check<Gene>(self, prior: &Prior<Gene>) -> Result<()> {
        if self == Self::Nothing && !prior.is_empty() {
            bad_usage!("`--required`, `--forbidden`, `--structure` and `--exogenous` are for bn and sem only");
        }
        if self == Self::Constraints && prior.structure.is_some() {
            bad_usage!("`--structure` is for sem only. bn takes `--required` and `--forbidden`");
        }
        Ok(())
    }
}

/// A way to infer a network: a struct that derives [`Options`]. Run one with [`infer`](crate::infer()), which validates
/// the options first, and afterwards names the genes and sorts, cuts and signs the edges.
pub trait Method: Options + Send + Sync {
    /// Scores the edges. They may come in any order; ties keep the order that they come in.
    ///
    /// Scores are finite, no edge joins a gene to itself, and each pair comes once, or once in each direction. One end
    /// of an edge is a regulator, and for a directed edge that is its source. A method that decides its own edges marks
    /// them with [`Network::keeping`].
    fn run(&self, task: &Task) -> Result<Network>;

    /// Whether it works on the values and not on their ranks or bins. This decides how raw counts are corrected.
    fn is_linear(&self) -> bool;

    /// Whether the method ranks pairs without deciding which are edges, so that it marks none as kept.
    fn only_ranks(&self) -> bool {
        false
    }

    /// Whether its options ask for the published algorithm, which gets the values with their spikes.
    fn is_as_published(&self) -> bool {
        false
    }

    /// Whether it can run in shards, because its expensive step goes through [`Context::split`].
    fn can_split(&self) -> bool {
        false
    }

    /// How many earlier time points it relates a sample to. Resamples then keep that many together.
    fn lags(&self) -> usize {
        0
    }

    /// What it can do with prior knowledge.
    fn prior_use(&self) -> PriorUse {
        PriorUse::Nothing
    }

    /// The method's own rule for making one network of its resamples, if it has one.
    fn consolidate(&self, _votes: &Votes, _data: &Expression) -> Option<Network> {
        None
    }
}
