//! CLR, the context likelihood of relatedness (Faith et al. 2007).
//!
//! A gene's *background* is the mean and the standard deviation of its mutual information with all other genes. A pair
//! gets a z-score against each of its two genes' backgrounds, and scores
//!
//! ```text
//! √(max(z₁, 0)² + max(z₂, 0)²)
//! ```
//!
//! That takes two passes over all pairs, one for the backgrounds and one for the scores, and needs no matrix.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::{Pairs, Scorer};
use crate::measure::{PairMatrix, PairMeasure, Scale};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::{Context, Result};

/// A costly estimator's values are stored between the two passes if there are no more than this, which take 256 MB.
const MOST_STORED: usize = 32_000_000;
/// If the squared deviations are less than this share of the squares, they are only rounding, and the values are all
/// equal.
const ROUNDING: f64 = 1e-13;

/// The mean and the standard deviation of a gene's values.
#[derive(Clone, Copy)]
pub(crate) struct Background {
    mean: f64,
    /// Infinite if the values are all equal, so that none stands out.
    deviation: f64,
}

impl Background {
    /// From the number of values, their sum and the sum of their squares.
    pub fn new(count: usize, sum: f64, squares: f64) -> Self {
        let mean = sum / count.max(1) as f64;
        let squared_deviations = squares - sum * mean;
        let varies = squared_deviations > ROUNDING * squares;
        let deviation = if varies { (squared_deviations / (count - 1) as f64).sqrt() } else { f64::INFINITY };
        Self { mean, deviation }
    }

    /// The score of `value` between two backgrounds.
    pub fn score(first: Self, second: Self, value: f64) -> f64 {
        let z = |background: Self| ((value - background.mean) / background.deviation).max(0.0);
        (z(first).powi(2) + z(second).powi(2)).sqrt()
    }
}

/// Scores a pair by CLR.
struct Backgrounds {
    of_gene: Vec<Background>,
    scale: Scale,
}

impl Backgrounds {
    fn new(measure: &dyn PairMeasure, n_regulators: usize, context: &Context) -> Result<Self> {
        /// Per gene two sums are taken: of the information, and then of its square.
        const SUM: usize = 0;
        const SQUARES: usize = 1;

        let scale = measure.scale();
        let summands = |term: usize, values: &[f64], out: &mut [f64]| {
            if term == SUM {
                out.copy_from_slice(values);
                scale.to_information(out);
            } else {
                // `out` still holds the information.
                for information in out {
                    *information *= *information;
                }
            }
        };
        let sums = Pairs::new(measure, n_regulators).gene_sums(SQUARES + 1, &summands, context)?;

        let mut of_gene = Vec::with_capacity(sums.len());
        for (gene, sums) in sums.iter().enumerate() {
            // A regulator is paired with every other gene, and any other gene only with the regulators.
            let n_partners = if gene < n_regulators { measure.n_genes() - 1 } else { n_regulators };
            of_gene.push(Background::new(n_partners, sums[SUM], sums[SQUARES]));
        }
        Ok(Self { of_gene, scale })
    }
}

impl Scorer for Backgrounds {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64 {
        Background::score(self.of_gene[a], self.of_gene[b], self.scale.information(strength))
    }

    /// To reach `score`, one of a pair's two z-scores must be at least `score` / √2.
    fn least_strength(&self, gene: usize, score: f64) -> f64 {
        let Background { mean, deviation } = self.of_gene[gene];
        if score > 0.0 { self.scale.strength_of(mean + deviation * score * FRAC_1_SQRT_2) } else { 0.0 }
    }
}

/// CLR: how far a pair's mutual information stands out from that of both its genes with all others.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Clr {
    /// How information is estimated
    #[option(default = Estimator::Gaussian)]
    pub estimator: Estimator,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Clr {
    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
    }

    /// The best `count` edges of any measure, such as a ready matrix, among the pairs of its first `regulators` genes.
    pub fn on_measure(
        measure: &dyn PairMeasure,
        regulators: usize,
        count: usize,
        context: &Context,
    ) -> Result<Vec<Edge>> {
        let backgrounds = Backgrounds::new(measure, regulators, context)?;
        Pairs::new(measure, regulators).best(count, 0.0, &backgrounds, context)
    }
}

impl Method for Clr {
    fn run(&self, task: &Task) -> Result<Network> {
        let n_regulators = task.data.n_regulators();
        let mut measure = self.estimator.pairs(&self.tuning, task.data, task.context)?;
        let is_costly = self.estimator.correlation().is_none();
        if is_costly && n_regulators * task.data.n_genes() <= MOST_STORED {
            measure = Box::new(PairMatrix::measure(&*measure, n_regulators, task.context)?);
        }
        Ok(Network::of(Self::on_measure(&*measure, n_regulators, task.length(), task.context)?))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
