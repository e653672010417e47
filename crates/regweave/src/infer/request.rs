//! What can be asked of any method.

use serde::{Deserialize, Serialize};

use crate::options::{between, count};
use crate::resample::Resampling;

/// Which edges to list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Edges {
    /// The method's own network, or the best 100,000 if it only ranks.
    #[default]
    Own,
    /// The best so many.
    Best(usize),
    /// Every candidate pair.
    All,
}

impl std::str::FromStr for Edges {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("own", _) => Ok(Self::Own),
            ("all", _) => Ok(Self::All),
            (_, Ok(count @ 1..)) => Ok(Self::Best(count)),
            _ => Err("must be a whole number of at least 1, or `all`"),
        }
    }
}

impl TryFrom<String> for Edges {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Edges> for String {
    fn from(edges: Edges) -> Self {
        match edges {
            Edges::Own => "own".into(),
            Edges::Best(count) => count.to_string(),
            Edges::All => "all".into(),
        }
    }
}

/// What is known of the edges beforehand, by gene number. For `bn` and `sem`.
///
/// ```
/// use regweave::{Context, Priors, Request, methods::Bn};
/// let data = regweave::simulate::example();
/// let edge = (data.number("G3").unwrap(), data.number("G9").unwrap());
/// let request = Request { priors: Priors { required: vec![edge], ..Priors::default() }, ..Request::default() };
/// let network = regweave::infer(&Bn::default(), &data, &request, &Context::default())?;
/// assert!(network.edges.iter().any(|found| found.ends() == edge));
/// # Ok::<(), regweave::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Priors {
    /// Directed edges that must be there.
    pub required: Vec<(usize, usize)>,
    /// Directed edges that must not.
    pub forbidden: Vec<(usize, usize)>,
    /// Genes that nothing regulates.
    pub exogenous: Vec<usize>,
    /// The structure to fit, instead of a search.
    pub structure: Option<Vec<(usize, usize)>>,
}

/// What is asked of any method.
#[derive(Debug, Clone, clap::Args, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
pub struct Request {
    /// How many edges to write: the best M, `all` pairs, or the method's `own` (the best 100,000 if it only ranks)
    #[arg(long, value_name = "M|all", default_value = "own")]
    pub edges: Edges,
    /// Write the edges that score at least this, instead of the method's own
    #[arg(long, value_name = "X", value_parser = between(f64::MIN, f64::MAX), allow_negative_numbers = true)]
    pub min_score: Option<f64>,
    /// Take a maximum spanning tree first, so that every gene is connected
    #[arg(long)]
    pub connect: bool,
    /// Repeat the method on B resamples, and add the share that holds each edge as `support`
    #[arg(long, value_name = "B", value_parser = count(1, 100_000))]
    pub bootstrap: Option<usize>,
    /// How resamples are drawn
    #[arg(long, value_enum, default_value = "subsample")]
    pub resampling: Resampling,
    /// What is known of the edges.
    #[arg(skip)]
    #[serde(skip)]
    pub priors: Priors,
}

crate::options::declared_defaults!(Request);

impl Request {
    /// A request for `edges` and nothing else.
    pub fn of(edges: Edges) -> Self {
        Self { edges, ..Self::default() }
    }
}
