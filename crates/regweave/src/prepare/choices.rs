//! The values that the options of a preparation can take. Each variant's comment is its help.

use serde::{Deserialize, Serialize};

use crate::options::Choice;

/// What the values of a table are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueKind {
    /// Raw counts, or estimated ones
    Counts,
    /// Values on a linear scale, such as TPM or a mass spectrometer's intensities
    #[choice(alias = "linear")]
    Intensities,
    /// Logarithms, or any other values that need no transform
    Logged,
    /// Single cells after a logarithm or z-scores
    Cells,
}

/// A transform of the values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Transform {
    /// The logarithm of counts and intensities, once the samples' scales are even; nothing for other values
    Auto,
    /// Nothing, and no guard or guess either
    None,
    /// Counts less what depth predicts, in standard deviations
    PearsonResiduals,
    /// The same on a normal scale, with ties spread at random; for methods that rank or bin
    QuantileResiduals,
    /// Each sample scaled to a total of 10,000
    #[choice(alias = "library-size")]
    Library,
    /// The logarithm to base 2, after adding `--pseudocount`
    #[choice(alias = "log2")]
    Log,
    /// Ranks within each gene
    Rank,
    /// Normal scores of those ranks
    NormalScores,
}

impl Transform {
    pub(super) fn is_residual(self) -> bool {
        matches!(self, Self::PearsonResiduals | Self::QuantileResiduals)
    }

    /// Whether it corrects for each sample's depth, and so needs the raw values.
    pub(super) fn uses_depth(self) -> bool {
        self.is_residual() || self == Self::Library
    }

    /// Whether a variable gene still varies more than a steady one afterwards. Ranks and residuals make all genes alike.
    pub(super) fn keeps_magnitudes(self) -> bool {
        matches!(self, Self::Library | Self::Log)
    }
}

/// A guard against a flaw of real experiments. Each acts only on evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Guard {
    /// Evening out the samples' scales, or their depth
    Scales,
    /// Weighting down noisy samples, and those of large units
    Weights,
    /// Counting the samples of a subject or a time point, and near copies, as one in tests
    Units,
    /// Allowing in tests for the memory of a time series
    Memory,
    /// Clipping values that hold most of a gene's variance
    Clipping,
    /// Setting aside genes that are seen in a handful of samples
    Rare,
}

/// What to do about missing values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Missing {
    /// Fill each gap with a seeded draw from the gene's own values
    Draw,
    /// Fill it with the gene's mean, which links genes that are missing in the same batches
    Mean,
    /// Fill it by regularised iterative PCA, as missMDA does
    Pca,
    /// Set aside every gene that has a gap
    Drop,
    /// Stop at the first gap
    Error,
}

/// What to do about rows with the same gene name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Duplicates {
    /// Stop, and name the genes
    Error,
    /// Add the rows up
    Sum,
    /// Average them
    Mean,
    /// Keep the row with the largest variance
    MostVariable,
    /// Keep all, with the id or a number after the name
    Suffix,
}
