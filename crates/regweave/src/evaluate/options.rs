//! The rules by which a network is scored.

use serde::{Deserialize, Serialize};

use crate::options::{Choice, Options};

/// Whose rules the areas follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Convention {
    /// Tied scores form one threshold, and unlisted pairs tie below all others
    Standard,
    /// Row order is the ranking, and unlisted pairs follow in random order
    Dream4,
    /// The same with DREAM5's area, judging only regulators and genes that have a true edge
    Dream5,
    /// Absolute scores, the reference's genes, and a trapezoid area
    Beeline,
}

/// Which pairs are judged. Edges outside them count neither for nor against a network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judged {
    /// Between all genes of the network and the reference
    All,
    /// Between the reference's genes
    Reference,
    /// From a gene with a true target to a gene with any true edge
    Regulators,
    /// From a gene with a true target to a gene with a true regulator
    Known,
    /// From the first column to the second of a reference that marks absent pairs too
    Listed,
}

/// How a network is scored.
#[derive(Debug, Clone, Options)]
pub struct Scoring {
    /// Whose rules the areas follow
    #[option(default = Convention::Standard)]
    pub convention: Convention,
    /// Which pairs are judged [default: the convention's; `listed` if the reference marks absent pairs, else `all`]
    pub pairs: Option<Judged>,
}
