//! The noise of a perturbation screen: how far a gene moves in a sample for no reason.
//!
//! One sample per perturbation allows no shuffling, so the tail needs a model. It is Student's t, with the degrees of
//! freedom that the moves in the quieter half of the samples show: most perturbations move few genes. Half of the genes
//! say which samples are quiet and the other half give the moves, and then the other way round, so that no move is left
//! out for being large.

use crate::stats;

/// The distribution is fitted to these two quantiles of the sizes of the moves. The upper one is below the true effects
/// that quiet samples hold too.
const LOWER: f64 = 0.7;
const UPPER: f64 = 0.99;

/// A fitted distribution of moves.
pub(crate) struct MoveNoise {
    df: f64,
    scale: f64,
}

/// The size that a share of Student's t stays below.
fn t_quantile(share: f64, df: f64) -> f64 {
    stats::critical_t(1.0 - share, df)
}

impl MoveNoise {
    /// `moves` holds, gene by gene, the size of the move in every sample; NaN where the gene itself was perturbed.
    /// `None` if the noise has outliers that no t explains, because those cannot be told from effects.
    pub fn new(moves: &[Vec<f64>]) -> Option<Self> {
        let (mut quiet, loud) = quiet_and_loud(moves);
        if quiet.is_empty() {
            return None;
        }
        let (lower, upper) = (stats::quantile(&mut quiet, LOWER), stats::quantile(&mut quiet, UPPER));
        // From nearly Gaussian down to Cauchy's, the first whose tail is heavy enough.
        let mut candidates = std::iter::successors(Some(100.0), |df| Some(df / 1.1)).take_while(|&df| df >= 1.0);
        let df = candidates.find(|&df| lower * t_quantile(UPPER, df) >= upper * t_quantile(LOWER, df))?;
        let noise = Self { df, scale: lower / t_quantile(LOWER, df) };
        (lower > 0.0 && !noise.has_stray_outliers(&quiet, &loud)).then_some(noise)
    }

    /// Whether moves that are far out are nearly as common in quiet samples as in loud ones. Effects gather in the samples
    /// of regulators.
    fn has_stray_outliers(&self, quiet: &[f64], loud: &[f64]) -> bool {
        const FAR_OUT: f64 = 1e-4;
        const GATHERING: f64 = 3.0;
        let least = self.scale * t_quantile(1.0 - FAR_OUT, self.df);
        let count = |moves: &[f64]| moves.iter().filter(|&&size| size > least).count() as f64;
        let expected = FAR_OUT * quiet.len() as f64;
        count(quiet) > 2.0 + 3.0 * expected && count(loud) < GATHERING * count(quiet)
    }

    /// The chance that the moves of `count` samples add up to `sum` through one large move.
    pub fn p_value(&self, sum: f64, count: usize) -> f64 {
        let t = sum / self.scale;
        (count as f64 * stats::correlation_p_value(t / t.hypot(self.df.sqrt()), self.df)).min(1.0)
    }
}

/// The moves in the quieter half of the samples, and in the other half.
fn quiet_and_loud(moves: &[Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
    // In a sample's unrest no single move counts for more than this one, which is far out.
    const LARGEST: f64 = 4.0;
    let n_samples = moves.first().map_or(0, Vec::len);
    let (mut quiet, mut loud) = (Vec::new(), Vec::new());
    for half in 0..2 {
        let unrest = |sample: usize| {
            let known = moves.iter().skip(half).step_by(2).map(|gene| gene[sample]).filter(|size| !size.is_nan());
            known.map(|size| size.min(LARGEST).powi(2)).sum()
        };
        let order = stats::sorted_order(&(0..n_samples).map(unrest).collect::<Vec<f64>>());
        for gene in moves.iter().skip(1 - half).step_by(2) {
            for (rank, &sample) in order.iter().enumerate().filter(|&(_, &sample)| !gene[sample].is_nan()) {
                if 2 * rank < n_samples { &mut quiet } else { &mut loud }.push(gene[sample]);
            }
        }
    }
    (quiet, loud)
}
