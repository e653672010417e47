//! The options of the estimators, and what follows from them alone.

use crate::options::{Choice, Options};
use crate::stats;

/// A sample's bin is stored in one byte.
const MOST_BINS: usize = 255;
/// The customary number for B-splines. It does not grow with the samples, because a pair costs its square.
const DEFAULT_SPLINE_BINS: usize = 10;
/// A sample's weights are held in an array of this length. Higher orders only smooth more.
pub(super) const HIGHEST_SPLINE_ORDER: usize = 6;
/// Each distance is inserted into a sorted list of the neighbours, which is quick only for a short list.
const MOST_NEIGHBOURS: usize = 32;

/// How a gene's values are cut into bins. Equal values always share a bin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Binning {
    /// The same number of samples in each bin
    Frequency,
    /// Bins of the same width
    Width,
}

/// How counts become an entropy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Entropy {
    /// The entropy of the observed shares
    #[choice(alias = "plug-in", alias = "empirical")]
    Plugin,
    /// The same with Miller and Madow's correction of its bias
    #[choice(alias = "mm")]
    MillerMadow,
    /// Shares shrunk towards equal ones (Hausser and Strimmer 2009)
    Shrinkage,
}

impl Binning {
    /// Each sample's bin.
    pub(crate) fn codes(self, mut values: Vec<f64>, bins: usize) -> Vec<u8> {
        // This share of a bin keeps a value on a boundary in the same bin when the gene is rescaled.
        const MARGIN: f64 = 1e-9;
        let (start, span) = match self {
            // Ranks run from 1 to n, and each stands in the middle of an interval of length 1.
            Self::Frequency => {
                stats::rank(&mut values);
                (0.5, values.len() as f64)
            }
            Self::Width => {
                let (low, high) = stats::range(&values);
                (low, (high - low).max(f64::MIN_POSITIVE))
            }
        };
        let code = |value: &f64| {
            let position = (value - start) / span * bins as f64 + MARGIN;
            (position as usize).min(bins - 1) as u8
        };
        values.iter().map(code).collect()
    }
}

/// The options of binned estimates.
#[derive(Debug, Clone, Options)]
pub struct Bins {
    /// Bins per gene [default: the cube root of the samples for pairs, the fourth root for more genes; 10 for bspline]
    #[option(range = 2..=MOST_BINS)]
    pub bins: Option<usize>,
    /// How binned estimates cut a gene's values
    #[option(default = Binning::Frequency)]
    pub binning: Binning,
    /// How binned estimates turn counts into entropy
    #[option(default = Entropy::MillerMadow)]
    pub entropy: Entropy,
}

impl Bins {
    /// The number of bins for tables of `genes` genes.
    ///
    /// By default that is the most for which a table of two or three genes has, in an average cell, as many samples as
    /// there are bins. So both the number of cells and their counts grow with the samples.
    pub(crate) fn count(&self, n_samples: usize, genes: u32) -> usize {
        let has_enough_samples = |bins: &usize| bins.pow(genes.min(3) + 1) <= n_samples;
        self.bins.unwrap_or_else(|| (2..=MOST_BINS).take_while(has_enough_samples).last().unwrap_or(2))
    }
}

/// The options of all estimators.
#[derive(Debug, Clone, Options)]
pub struct Tuning {
    /// Options of the binned estimator.
    #[option(flatten)]
    pub bins: Bins,
    /// The order of the B-splines
    #[option(default = 3, range = 1..=HIGHEST_SPLINE_ORDER)]
    pub spline_order: usize,
    /// The number of neighbours of the knn estimator
    #[option(default = 3, range = 1..=MOST_NEIGHBOURS)]
    pub neighbours: usize,
    /// Which of Kraskov's two estimators knn is for pairs
    #[option(default = 1, range = 1..=2)]
    pub kraskov: usize,
}

impl Tuning {
    /// The number of bins of the B-spline estimator.
    pub(super) fn spline_bins(&self) -> usize {
        self.bins.bins.unwrap_or(DEFAULT_SPLINE_BINS)
    }
}
