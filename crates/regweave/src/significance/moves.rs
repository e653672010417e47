//! The null of a perturbation screen: how far a gene moves in a sample for no reason.
//!
//! One sample per perturbation allows no shuffling, so the null needs a model. It is a scaled Student's t. Most
//! perturbations move few genes, so it is fitted to the moves in the quieter half of the samples, which are mostly
//! noise.
//!
//! If the same genes chose the quiet samples and gave the moves, large moves would be left out for being large, and the
//! tail would come out too light. So half of the genes choose and the other half give the moves, and then they swap.

use crate::stats;

/// The t is fitted to two quantiles of the sizes of the moves. This one, in the bulk, gives the scale.
const BULK_QUANTILE: f64 = 0.7;
/// This one gives the degrees of freedom. It lies in the tail, but below the true effects that quiet samples hold too.
const TAIL_QUANTILE: f64 = 0.99;
/// With this many degrees of freedom a t is nearly Gaussian.
const MOST_DF: f64 = 100.0;
/// With this many it is Cauchy's distribution, which has not even a mean. Heavier tails are not fitted.
const FEWEST_DF: f64 = 1.0;
/// The degrees of freedom that are tried are this factor apart, which makes about 50 of them.
const DF_STEP: f64 = 1.1;

/// A fitted distribution of moves.
pub(crate) struct MoveNoise {
    /// The degrees of freedom.
    df: f64,
    scale: f64,
}

/// The size that a share of Student's t stays below.
fn t_quantile(share: f64, df: f64) -> f64 {
    stats::critical_t(1.0 - share, df)
}

/// The most degrees of freedom at which the two quantiles of a t are at least as far apart, by ratio, as those given.
fn fit_df(bulk: f64, tail: f64) -> Option<f64> {
    let mut df = MOST_DF;
    while df >= FEWEST_DF {
        if bulk * t_quantile(TAIL_QUANTILE, df) >= tail * t_quantile(BULK_QUANTILE, df) {
            return Some(df);
        }
        df /= DF_STEP;
    }
    None
}

impl MoveNoise {
    /// `moves` holds, gene by gene, the size of the move in every sample; NaN where the gene itself was perturbed.
    /// `None` if the noise has outliers that no t explains, because those cannot be told from effects.
    pub fn new(moves: &[Vec<f64>]) -> Option<Self> {
        let mut split = SplitMoves::new(moves);
        if split.quiet.is_empty() {
            return None;
        }
        let bulk = stats::quantile(&mut split.quiet, BULK_QUANTILE);
        let tail = stats::quantile(&mut split.quiet, TAIL_QUANTILE);
        let df = fit_df(bulk, tail)?;
        let noise = Self { df, scale: bulk / t_quantile(BULK_QUANTILE, df) };
        (bulk > 0.0 && !noise.has_stray_outliers(&split)).then_some(noise)
    }

    /// Whether the quiet samples hold clearly more outliers than the fit explains, and nearly as many as the loud ones.
    /// True effects would gather in the loud samples, which are those of regulators.
    fn has_stray_outliers(&self, moves: &SplitMoves) -> bool {
        /// An outlier has at most this p-value. That is a hundred times further into the tail than the fit looked.
        const OUTLIER_LEVEL: f64 = 1e-4;
        /// The count is clearly too high if it is past this multiple of the expected one, which allows for a rough fit,
        const EXCESS_FACTOR: f64 = 3.0;
        /// plus this many, which allows for a small screen, where less than one is expected.
        const EXCESS_COUNT: f64 = 2.0;
        /// Outliers count as effects if the loud samples hold at least this many times as many. A higher value would
        /// pass fewer noisy screens, and refuse more sound ones.
        const GATHERING: f64 = 3.0;

        let threshold = self.scale * t_quantile(1.0 - OUTLIER_LEVEL, self.df);
        let count_outliers = |sizes: &[f64]| sizes.iter().filter(|&&size| size > threshold).count() as f64;
        let in_quiet = count_outliers(&moves.quiet);
        let expected = OUTLIER_LEVEL * moves.quiet.len() as f64;
        in_quiet > EXCESS_COUNT + EXCESS_FACTOR * expected && count_outliers(&moves.loud) < GATHERING * in_quiet
    }

    /// The probability that the moves of `count` samples add up to `sum` through one large move. Any of them can be the
    /// large one, so it is `count` times the p-value of a single move.
    pub fn p_value(&self, sum: f64, count: usize) -> f64 {
        let t = sum / self.scale;
        // A t has the same p-value as the correlation t / √(t² + df).
        let of_one_move = stats::correlation_p_value(t / t.hypot(self.df.sqrt()), self.df);
        (count as f64 * of_one_move).min(1.0)
    }
}

/// The sizes of all moves, by the kind of sample that they are in.
#[derive(Default)]
struct SplitMoves {
    /// In the half of the samples where the other genes move least.
    quiet: Vec<f64>,
    /// In the other half.
    loud: Vec<f64>,
}

impl SplitMoves {
    fn new(moves: &[Vec<f64>]) -> Self {
        let n_samples = moves.first().map_or(0, Vec::len);
        let even: Vec<&[f64]> = moves.iter().step_by(2).map(Vec::as_slice).collect();
        let odd: Vec<&[f64]> = moves.iter().skip(1).step_by(2).map(Vec::as_slice).collect();
        let mut split = Self::default();
        split.add(&odd, &quietest_first(&even, n_samples));
        split.add(&even, &quietest_first(&odd, n_samples));
        split
    }

    /// Adds the moves of `genes`. The first half of `samples` are the quiet ones.
    fn add(&mut self, genes: &[&[f64]], samples: &[usize]) {
        let (quiet, loud) = samples.split_at(samples.len().div_ceil(2));
        for gene in genes {
            self.quiet.extend(quiet.iter().map(|&sample| gene[sample]).filter(|size| !size.is_nan()));
            self.loud.extend(loud.iter().map(|&sample| gene[sample]).filter(|size| !size.is_nan()));
        }
    }
}

/// The samples in the order of the sum of the squared moves of `genes`.
fn quietest_first(genes: &[&[f64]], n_samples: usize) -> Vec<usize> {
    /// No move counts for more than this one, which is far out, so that one outlier does not make a sample loud.
    const LARGEST_COUNTED: f64 = 4.0;

    let loudness = |sample: usize| {
        let known = genes.iter().map(|gene| gene[sample]).filter(|size| !size.is_nan());
        known.map(|size| size.min(LARGEST_COUNTED).powi(2)).sum()
    };
    stats::sorted_order(&(0..n_samples).map(loudness).collect::<Vec<f64>>())
}
