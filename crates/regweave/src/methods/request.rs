//! What can be asked of any method.

use crate::data::Priors;
use crate::options::{Choice, Kind, Misfit, OptionValue, Options, Setting, Unused};
use crate::{Result, bad_usage};

/// How many edges a method that only ranks lists by default. It is the length of a prediction in the DREAM challenges.
pub const DEFAULT_LENGTH: usize = 100_000;

/// Which edges to list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Edges {
    /// The method's own network, or the best 100,000 if it only ranks.
    #[default]
    Own,
    /// The best so many.
    Best(usize),
    /// Every candidate pair.
    All,
}

impl OptionValue for Edges {
    fn kind() -> Kind {
        Kind::Text("a whole number of at least 1, `all` or `own`")
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Text(text) if text == "own" => Ok(Self::Own),
            Setting::Text(text) if text == "all" => Ok(Self::All),
            _ => match usize::from_setting(setting)? {
                0 => Err(Misfit::Value),
                count => Ok(Self::Best(count)),
            },
        }
    }

    fn to_setting(&self) -> Setting {
        match self {
            Self::Own => "own".into(),
            Self::Best(count) => Setting::Text(count.to_string()),
            Self::All => "all".into(),
        }
    }
}

/// How resamples are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Resampling {
    /// 63% of the samples, without replacement; repeated samples would look like dependence
    Subsample,
    /// As many samples as there are, with replacement
    Replace,
}

/// What is asked of any method.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
pub struct Request {
    /// How many edges to write: the best M, `all` pairs, or the method's `own` (the best 100,000 if it only ranks)
    #[option(placeholder = "M|all")]
    pub edges: Edges,
    /// Write the edges that score at least this, instead of the method's own
    #[option(placeholder = "X")]
    pub min_score: Option<f64>,
    /// Take a maximum spanning tree first, so that every gene is connected
    pub connect: bool,
    /// Repeat the method on B resamples, and add the share that holds each edge as `support`
    #[option(range = 1..=100_000, placeholder = "B")]
    pub bootstrap: Option<usize>,
    /// How resamples are drawn
    #[option(default = Resampling::Subsample)]
    pub resampling: Resampling,
    /// What is known of the edges.
    #[option(skip)]
    pub priors: Priors,
}

impl Request {
    /// A request for `edges` and nothing else.
    pub fn of(edges: Edges) -> Self {
        Self { edges, ..Self::default() }
    }

    /// Whether the user chose which edges are listed, so that all of a ranking's count as the network.
    pub fn chooses_cut(&self) -> bool {
        matches!(self.edges, Edges::Best(_)) || self.min_score.is_some() || self.connect
    }

    fn unused(&self, unused: &mut Unused) {
        if self.bootstrap.is_none() {
            unused.add(&["resampling"], "without `--bootstrap`");
        }
        if self.edges == Edges::All {
            unused.add(&["connect"], "with `--edges all`");
        }
    }

    fn check(&self) -> Result<()> {
        if self.edges == Edges::Best(0) {
            bad_usage!("`--edges` must be at least 1");
        }
        if self.connect && self.min_score.is_some() {
            bad_usage!("`--connect` needs edges of any score, so it cannot go with `--min-score`");
        }
        Ok(())
    }
}
