//! Low-order partial correlation: ParCorA (de la Fuente et al. 2004), the 0-1 graph (Wille and Bühlmann 2006) and
//! FOCI (Magwene and Kim 2004).

use statrs::function::erf::erfc;

use super::skeleton::{Criterion, Pool, Skeleton};
use crate::Result;
use crate::data::Network;
use crate::measure::Correlation;
use crate::measure::conditional::LEAST_VARIANCE;
use crate::methods::{Method, Task};
use crate::options::{Choice, Options, SHARE};
use crate::significance::Rule;
use crate::simd::{self, vectorised};
use crate::stats::{correlation_p_value, critical_correlation};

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

/// Low-order partial correlation.
#[derive(Debug, Clone, Options)]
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

    fn judge(&self, r: f64, order: usize) -> (f64, f64) {
        (r, correlation_p_value(r, self.df(order)))
    }

    fn pool(&self, order: usize) -> Pool {
        if order == 1 || self.exhaustive { Pool::AllGenes } else { Pool::BothEnds }
    }
}

/// FOCI's smallest coefficient for a pair with correlation `r`, from its genes' correlations with all others.
fn least_foci(r: f64, first: &[f64], second: &[f64]) -> f64 {
    let mut coefficients = vec![0.0; first.len()];
    vectorised! {
        for ((out, a), b) in coefficients.iter_mut().zip(first).zip(second) {
            let (left, right) = (1.0 - a * a, 1.0 - b * b);
            *out = if (left >= LEAST_VARIANCE) & (right >= LEAST_VARIANCE) { (r.abs() - (a * b).abs()) / (left * right).sqrt() } else { f64::NAN };
        }
        simd::range(&coefficients).0
    }
}

impl Method for Parcora {
    fn run(&self, task: &Task) -> Result<Network> {
        let (usual, kind, highest) = match self.variant {
            Variant::Parcora => (0.01, Correlation::Pearson, self.max_order),
            Variant::ZeroOne => (0.05, Correlation::Pearson, 1),
            Variant::Foci => (0.001, Correlation::Spearman, 0),
        };
        let test = ExactTest {
            alpha: self.alpha.unwrap_or(usual),
            n_samples: task.data.effective_samples(),
            exhaustive: self.exhaustive,
        };
        let mut skeleton = Skeleton::new(kind, &test, self.alpha.is_none(), task)?;
        skeleton.prune(highest.min(test.n_samples.saturating_sub(3)), task.context)?;
        if self.variant == Variant::Foci {
            let tests = skeleton.tested.iter().filter(|pair| pair.alive).count() as f64 * task.data.n_genes() as f64;
            task.context.check_tests(tests, 1.5, "order 1", "a smaller `--alpha`, `--regulators` or `--genes`")?;
            skeleton.retest("conditioning on 1", task.context, |Skeleton { correlations, .. }, (a, b), _| {
                let least = Some(least_foci(correlations.get(a, b), correlations.row(a), correlations.row(b)))
                    .filter(|least| least.is_finite())?
                    .clamp(0.0, 1.0);
                let p = erfc((test.n_samples as f64 * crate::stats::gaussian_information(least)).sqrt());
                Some(((least, p), p < test.alpha))
            })?;
        }
        if self.variant == Variant::ZeroOne {
            let p_values = skeleton.tested.iter().filter(|pair| pair.alive).map(|pair| pair.p);
            let level = Rule::plain(test.alpha, task.data.n_pairs() as f64).level(p_values);
            skeleton.tested.iter_mut().for_each(|pair| pair.alive &= pair.p <= level);
        }
        skeleton.hold_to_chance();
        let mut network = skeleton.network();
        network.rank_kept_first();
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        self.variant != Variant::Foci
    }
}
