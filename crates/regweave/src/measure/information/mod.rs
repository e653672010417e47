//! Estimators of mutual information, for pairs and for triplets of genes.

mod adaptive;
pub(crate) mod binned;
mod bspline;
mod knn;
mod lanes;
pub(crate) mod triplets;

pub use binned::{Binning, Entropy};
use triplets::{EntropyTriplets, GaussianTriplets, Triplets};

use super::{Correlation, PairMatrix, PairMeasure};
use crate::data::Expression;
use crate::measure::Effort;
use crate::options::{Choice, Options, Unused};
use crate::{Context, Result, bad_usage};

/// An estimator of mutual information.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Estimator {
    /// From Pearson's correlation
    #[choice(alias = "pearson")]
    Gaussian,
    /// From Spearman's correlation
    Spearman,
    /// From the correlation of normal scores
    Copula,
    /// From counts in bins
    Binned,
    /// From B-spline weights in bins
    Bspline,
    /// From nearest neighbours
    Knn,
    /// From adaptive partitioning
    Adaptive,
}

impl Estimator {
    /// The correlation that the estimate is a function of, if there is one.
    pub fn correlation(self) -> Option<Correlation> {
        match self {
            Self::Gaussian => Some(Correlation::Pearson),
            Self::Spearman => Some(Correlation::Spearman),
            Self::Copula => Some(Correlation::Copula),
            _ => None,
        }
    }

    /// Adds the options of [`Tuning`] and [`Bins`] that this estimator does not read.
    pub fn add_unused(self, unused: &mut Unused) {
        let names: &[&str] = match self {
            Self::Binned => &["spline_order", "neighbours", "kraskov"],
            Self::Bspline => &["binning", "entropy", "neighbours", "kraskov"],
            Self::Knn => &["bins", "binning", "entropy", "spline_order"],
            _ => &["bins", "binning", "entropy", "spline_order", "neighbours", "kraskov"],
        };
        unused.add(names, &format!("with `--estimator {}`", self.name()));
    }

    /// How many values a null of this estimator may draw.
    pub(crate) fn effort(self) -> Effort {
        match self {
            Self::Gaussian | Self::Spearman | Self::Copula => Effort::PRODUCTS,
            Self::Binned => Effort::COUNTS,
            Self::Bspline | Self::Knn | Self::Adaptive => Effort::SEARCHES,
        }
    }
}

/// The options of binned estimates.
#[derive(Debug, Clone, Options)]
pub struct Bins {
    /// Bins per gene [default: the cube root of the samples for pairs, the fourth root for more genes; 10 for bspline]
    #[option(range = 2..=255)]
    pub bins: Option<usize>,
    /// How binned estimates cut a gene's values
    #[option(default = Binning::Frequency)]
    pub binning: Binning,
    /// How binned estimates turn counts into entropy
    #[option(default = Entropy::MillerMadow)]
    pub entropy: Entropy,
}

/// The options of all estimators.
#[derive(Debug, Clone, Options)]
pub struct Tuning {
    /// Options of the binned estimator.
    #[option(flatten)]
    pub bins: Bins,
    /// The order of the B-splines
    #[option(default = 3, range = 1..=bspline::HIGHEST_ORDER)]
    pub spline_order: usize,
    /// The number of neighbours of the knn estimator
    #[option(default = 3, range = 1..=knn::MOST_NEIGHBOURS)]
    pub neighbours: usize,
    /// Which of Kraskov's two estimators knn is for pairs
    #[option(default = 1, range = 1..=2)]
    pub kraskov: usize,
}

impl Estimator {
    /// This estimator as a measure on pairs. For the Gaussian forms the values are correlations, which
    /// [`Scale::information`](super::Scale::information) turns into nats.
    pub fn pairs(self, tuning: &Tuning, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        if let Some(correlation) = self.correlation() {
            return correlation.measure(data, context);
        }
        let bytes = if self == Self::Knn { 24.0 } else { 8.0 };
        context.check_memory(
            bytes * (data.n_genes() * data.n_samples()) as f64,
            "the estimator's copy of the data",
            "`--genes` or `--top-genes`",
        )?;
        Ok(match self {
            Self::Binned => Box::new(binned::Binned::new(data, &tuning.bins, 2)),
            Self::Bspline => Box::new(bspline::Splines::new(data, tuning)?),
            Self::Knn => Box::new(knn::Neighbours::new(data, tuning, context.seed)?),
            _ => Box::new(adaptive::Partitions::new(data, context.seed)),
        })
    }

    /// Roughly what one triplet costs, in nanoseconds. Refuses an estimator that has no three-gene form.
    pub(crate) fn triplet_nanos(self, tuning: &Tuning, n_samples: usize) -> Result<f64> {
        let n = n_samples as f64;
        Ok(match self {
            Self::Adaptive => bad_usage!(
                "`--estimator adaptive` serves pairs of genes only, and this method needs triplets. Use binned, copula or knn"
            ),
            Self::Binned => binned::nanos(&tuning.bins, tuning.bins.count(n_samples, 3), 3, n_samples),
            Self::Bspline => n * tuning.spline_order.pow(3) as f64 + 2.0 * tuning.bins.bins.unwrap_or(10).pow(3) as f64,
            Self::Knn => n * n,
            _ => 3.0,
        })
    }

    /// This estimator as a measure on triplets of which two genes are among the first `rows`.
    pub(crate) fn triplets(
        self,
        tuning: &Tuning,
        data: &Expression,
        rows: usize,
        context: &Context,
    ) -> Result<Box<dyn Triplets>> {
        self.triplet_nanos(tuning, data.n_samples())?;
        PairMatrix::check_room(2 * rows, data.n_genes(), context)?;
        Ok(match (self, self.correlation()) {
            (_, Some(correlation)) => Box::new(GaussianTriplets::new(data, correlation, rows, context)?),
            (Self::Binned, _) => {
                Box::new(EntropyTriplets::new(binned::Binned::new(data, &tuning.bins, 3), rows, context)?)
            }
            (Self::Bspline, _) => Box::new(EntropyTriplets::new(bspline::Splines::new(data, tuning)?, rows, context)?),
            _ => {
                Box::new(knn::NeighbourTriplets::new(knn::Neighbours::new(data, tuning, context.seed)?, rows, context)?)
            }
        })
    }
}
