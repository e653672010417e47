//! Low-order partial correlation: an edge goes if conditioning on a few genes leaves it not significant.
//!
//! - ParCorA (de la Fuente et al. 2004) conditions on sets of up to three genes.
//! - The 0-1 graph (Wille and Bühlmann 2006) conditions on single genes, and holds a false discovery rate over the pairs'
//!   largest p-values.
//! - FOCI (Magwene and Kim 2004) conditions on single genes with a coefficient of its own, from Spearman's correlations.
//!
//! Order 1 tries every gene, so time grows as edges x genes. Memory grows as genes². Beyond the papers, higher orders try
//! only the neighbours of an edge's ends unless `--exhaustive` is given, and the default also tests each edge against
//! shuffled data.

use statrs::function::erf::erfc;

use super::skeleton::{Admission, Criterion, Outcome, Pool, Skeleton, Verdict};
use crate::Result;
use crate::data::Network;
use crate::measure::conditional::LEAST_VARIANCE;
use crate::measure::{Correlation, PairMatrix};
use crate::methods::{Method, Task};
use crate::options::{Choice, Options, SHARE, Unused};
use crate::significance::Rule;
use crate::simd::{self, vectorised};
use crate::stats::{correlation_p_value, critical_correlation, gaussian_information};

/// The exact test needs this many more samples than the order: it has n - 2 - order degrees of freedom.
const SPARE_SAMPLES: usize = 3;
/// For the estimate of work: roughly what one of FOCI's coefficients takes.
const NANOS_PER_FOCI: f64 = 1.5;

/// Which low-order method runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Variant {
    /// Tests up to `--max-order`
    Parcora,
    /// Orders 0 and 1, with a false discovery rate over pairs
    ZeroOne,
    /// Order 1 on Spearman's correlations, blind to their signs
    Foci,
}

impl Variant {
    fn default_alpha(self) -> f64 {
        match self {
            Self::Parcora => 0.01,
            // This is a false discovery rate, and so is stricter than the same level for single tests.
            Self::ZeroOne => 0.05,
            Self::Foci => 0.001,
        }
    }

    fn correlation(self) -> Correlation {
        if self == Self::Foci { Correlation::Spearman } else { Correlation::Pearson }
    }
}

/// Low-order partial correlation.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Parcora {
    /// Which method runs
    #[option(default = Variant::Parcora)]
    pub variant: Variant,
    /// Significance level [default: 0.01, zero-one 0.05, foci 0.001; and at order 0 more than shuffled data give]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
    /// The most genes to condition on
    #[option(default = 2, range = 0..=3)]
    pub max_order: usize,
    /// Draw the sets of orders 2 and 3 from all genes, not only from neighbours
    pub exhaustive: bool,
}

impl Parcora {
    fn unused(&self, unused: &mut Unused) {
        match self.variant {
            Variant::ZeroOne => unused.add(&["max_order", "exhaustive"], "beside `--variant zero-one`"),
            Variant::Foci => unused.add(&["max_order", "exhaustive"], "beside `--variant foci`"),
            Variant::Parcora => {}
        }
    }
}

/// The t test of a partial correlation, which is exact for Gaussian data.
struct ExactTest {
    alpha: f64,
    n_samples: usize,
    exhaustive: bool,
}

impl ExactTest {
    fn df(&self, order: usize) -> f64 {
        (self.n_samples as f64 - 2.0 - order as f64).max(1.0)
    }
}

impl Criterion for ExactTest {
    fn critical(&self, order: usize) -> f64 {
        critical_correlation(self.alpha, self.df(order))
    }

    fn test(&self, r: f64, order: usize) -> Outcome {
        Outcome { statistic: r, p: correlation_p_value(r, self.df(order)) }
    }

    fn pool(&self, order: usize) -> Pool {
        if order == 1 || self.exhaustive { Pool::AllGenes } else { Pool::BothEnds }
    }
}

/// The smallest of FOCI's coefficients for the pair i, j over all other genes k; `None` if every gene repeats one of the
/// pair. The coefficient is a partial correlation that is blind to signs, and a negative one counts as 0:
///
/// ```text
/// (|r_ij| - |r_ik r_jk|) / √((1 - r_ik²)(1 - r_jk²))
/// ```
fn least_foci(correlations: &PairMatrix, (i, j): (usize, usize)) -> Option<f64> {
    let size = correlations.get(i, j).abs();
    let mut coefficients = vec![0.0; correlations.n_rows()];
    let with_others = correlations.row(i).iter().zip(correlations.row(j));
    let least = vectorised! {
        for (out, (r_ik, r_jk)) in coefficients.iter_mut().zip(with_others) {
            let variance_i = 1.0 - r_ik * r_ik;
            let variance_j = 1.0 - r_jk * r_jk;
            let is_usable = (variance_i >= LEAST_VARIANCE) & (variance_j >= LEAST_VARIANCE);
            let coefficient = (size - (r_ik * r_jk).abs()) / (variance_i * variance_j).sqrt();
            *out = if is_usable { coefficient } else { f64::NAN };
        }
        let (least, _) = simd::range(&coefficients);
        least
    };
    least.is_finite().then(|| least.clamp(0.0, 1.0))
}

/// FOCI's order 1: an edge stays if its smallest coefficient f is significant. The deviance -n ln(1 - f²) is tested as
/// χ² on one degree of freedom, whose tail at x is erfc(√(x / 2)).
fn prune_by_foci(skeleton: &mut Skeleton, alpha: f64, task: &Task) -> Result<()> {
    let n_tests = skeleton.edges().count() as f64 * task.data.n_genes() as f64;
    task.context.check_tests(n_tests, NANOS_PER_FOCI, "order 1", "a smaller `--alpha`, `--regulators` or `--genes`")?;
    let n_samples = task.data.effective_samples() as f64;
    skeleton.retest("conditioning on 1", task.context, |correlations, pair, _| {
        let least = least_foci(correlations, pair)?;
        let half_deviance = n_samples * gaussian_information(least);
        let p = erfc(half_deviance.sqrt());
        Some(Verdict { outcome: Outcome { statistic: least, p }, stays: p < alpha })
    })
}

impl Method for Parcora {
    fn run(&self, task: &Task) -> Result<Network> {
        let alpha = self.alpha.unwrap_or(self.variant.default_alpha());
        let n_samples = task.data.effective_samples();
        let highest_testable = n_samples.saturating_sub(SPARE_SAMPLES);
        let test = ExactTest { alpha, n_samples, exhaustive: self.exhaustive };
        let mut skeleton = Skeleton::new(self.variant.correlation(), &test, Admission::for_alpha(self.alpha), task)?;
        match self.variant {
            Variant::Parcora => skeleton.prune(highest_testable.min(self.max_order), task.context)?,
            Variant::ZeroOne => {
                skeleton.prune(highest_testable.min(1), task.context)?;
                skeleton.hold_rate(Rule::plain(alpha, task.data.n_pairs() as f64));
            }
            Variant::Foci => prune_by_foci(&mut skeleton, alpha, task)?,
        }
        skeleton.hold_against_null();
        let mut network = skeleton.network();
        network.rank_kept_first();
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        self.variant != Variant::Foci
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_of_higher_orders_need_those_orders() {
        assert!(Parcora { max_order: 3, exhaustive: true, ..Parcora::default() }.validate().is_ok());
        for variant in [Variant::ZeroOne, Variant::Foci] {
            assert!(Parcora { variant, alpha: Some(0.1), ..Parcora::default() }.validate().is_ok());
            assert!(Parcora { variant, max_order: 3, ..Parcora::default() }.validate().is_err());
            assert!(Parcora { variant, exhaustive: true, ..Parcora::default() }.validate().is_err());
        }
    }
}
