//! The choice among the estimators, and how each becomes a measure on pairs or on triplets.

use super::adaptive::Partitions;
use super::binned::{self, Binned};
use super::bspline::{self, Splines};
use super::knn::{NeighbourTriplets, Neighbours};
use super::options::Tuning;
use super::triplets::{EntropyTriplets, GaussianTriplets, Triplets};
use crate::data::Expression;
use crate::measure::pairs::FEWER_STORED_GENES;
use crate::measure::{Correlation, Effort, PairMatrix, PairMeasure};
use crate::options::{Choice, Unused};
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
            Self::Binned | Self::Bspline | Self::Knn | Self::Adaptive => None,
        }
    }

    /// Adds the options of [`Tuning`] and [`Bins`](super::Bins) that this estimator does not read.
    pub fn add_unused(self, unused: &mut Unused) {
        let names: &[&str] = match self {
            Self::Binned => &["spline_order", "neighbours", "kraskov"],
            Self::Bspline => &["binning", "entropy", "neighbours", "kraskov"],
            Self::Knn => &["bins", "binning", "entropy", "spline_order"],
            Self::Gaussian | Self::Spearman | Self::Copula | Self::Adaptive => {
                &["bins", "binning", "entropy", "spline_order", "neighbours", "kraskov"]
            }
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

    /// This estimator as a measure on pairs. For the Gaussian forms the values are correlations, which
    /// [`Scale::information`](crate::measure::Scale::information) turns into nats.
    pub fn pairs(self, tuning: &Tuning, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        if let Some(correlation) = self.correlation() {
            return correlation.measure(data, context);
        }
        // No other estimator holds more than one float per value. This one also holds them sorted, with an index.
        let bytes_per_value = if self == Self::Knn { 24.0 } else { 8.0 };
        let bytes = bytes_per_value * (data.n_genes() * data.n_samples()) as f64;
        context.check_memory(bytes, "the estimator's copy of the data", FEWER_STORED_GENES)?;
        Ok(match self {
            Self::Binned => Box::new(Binned::new(data, &tuning.bins, 2)),
            Self::Bspline => Box::new(Splines::new(data, tuning)?),
            Self::Knn => Box::new(Neighbours::new(data, tuning, context.seed)?),
            Self::Adaptive => Box::new(Partitions::new(data, context.seed)),
            Self::Gaussian | Self::Spearman | Self::Copula => unreachable!("these are correlations"),
        })
    }

    /// Refuses an estimator that has no three-gene form.
    pub(crate) fn check_triplets(self) -> Result<()> {
        if self == Self::Adaptive {
            bad_usage!(
                "`--estimator adaptive` serves pairs of genes only, and this method needs triplets. Use binned, copula or knn"
            );
        }
        Ok(())
    }

    /// Roughly what one triplet costs, in nanoseconds. Refuses an estimator that has no three-gene form.
    pub(crate) fn triplet_nanos(self, tuning: &Tuning, n_samples: usize) -> Result<f64> {
        self.check_triplets()?;
        Ok(match self {
            // A few products and one logarithm.
            Self::Gaussian | Self::Spearman | Self::Copula => 3.0,
            Self::Binned => binned::nanos(&tuning.bins, tuning.bins.count(n_samples, 3), 3, n_samples),
            Self::Bspline => bspline::triplet_nanos(tuning, n_samples),
            // Every sample is compared with every other.
            Self::Knn => n_samples as f64 * n_samples as f64,
            Self::Adaptive => f64::INFINITY,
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
        self.check_triplets()?;
        // The Gaussian forms hold two matrices: the correlations and the information.
        PairMatrix::check_room(2 * rows, data.n_genes(), context)?;
        if let Some(correlation) = self.correlation() {
            return Ok(Box::new(GaussianTriplets::new(data, correlation, rows, context)?));
        }
        Ok(match self {
            Self::Binned => Box::new(EntropyTriplets::new(Binned::new(data, &tuning.bins, 3), rows, context)?),
            Self::Bspline => Box::new(EntropyTriplets::new(Splines::new(data, tuning)?, rows, context)?),
            Self::Knn => Box::new(NeighbourTriplets::new(Neighbours::new(data, tuning, context.seed)?, rows, context)?),
            Self::Gaussian | Self::Spearman | Self::Copula | Self::Adaptive => unreachable!("these were handled above"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::information::{Binning, Bins, Entropy};

    #[test]
    fn the_unused_options_are_those_that_change_no_estimate() {
        use Estimator::*;
        let with_bins = |bins: Bins| Tuning { bins, ..Tuning::default() };
        let changes = [
            ("bins", with_bins(Bins { bins: Some(7), ..Bins::default() })),
            ("binning", with_bins(Bins { binning: Binning::Width, ..Bins::default() })),
            ("entropy", with_bins(Bins { entropy: Entropy::Plugin, ..Bins::default() })),
            ("spline_order", Tuning { spline_order: 2, ..Tuning::default() }),
            ("neighbours", Tuning { neighbours: 5, ..Tuning::default() }),
            ("kraskov", Tuning { kraskov: 2, ..Tuning::default() }),
        ];
        let data = crate::simulate::example();
        for estimator in [Gaussian, Spearman, Copula, Binned, Bspline, Knn, Adaptive] {
            let estimate = |tuning: &Tuning| estimator.pairs(tuning, &data, &Context::default()).unwrap().pair(0, 1);
            let mut unused = Unused::default();
            estimator.add_unused(&mut unused);
            for (name, tuning) in &changes {
                let is_same = estimate(tuning) == estimate(&Tuning::default());
                assert_eq!(unused.contains(name), is_same, "{name} with {estimator:?}");
            }
        }
    }
}
