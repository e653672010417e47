//! CLR (Faith et al. 2007): one pass over the tiles for each gene's background, and one for the scores.

use crate::data::{Edge, Network};
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::{Pairs, Scorer};
use crate::measure::{PairMatrix, PairMeasure, Scale};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::{Context, Result};

/// A costly estimator's values are stored between the two passes if there are no more than this.
const MOST_STORED: usize = 32_000_000;

/// The mean and the standard deviation of a gene's values.
#[derive(Clone, Copy)]
pub(crate) struct Background {
    mean: f64,
    deviation: f64,
}

impl Background {
    pub fn new(count: usize, sum: f64, squares: f64) -> Self {
        let mean = sum / count.max(1) as f64;
        let spread = squares - sum * mean;
        Self {
            mean,
            deviation: if spread > 1e-13 * squares { (spread / (count - 1) as f64).sqrt() } else { f64::INFINITY },
        }
    }

    /// The score of `value` between two backgrounds.
    pub fn score(first: Self, second: Self, value: f64) -> f64 {
        let z = |background: Self| ((value - background.mean) / background.deviation).max(0.0);
        (z(first).powi(2) + z(second).powi(2)).sqrt()
    }
}

struct Backgrounds(Vec<Background>, Scale);

impl Scorer for Backgrounds {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64 {
        Background::score(self.0[a], self.0[b], self.1.information(strength))
    }

    fn least_strength(&self, gene: usize, score: f64) -> f64 {
        let Background { mean, deviation } = self.0[gene];
        if score > 0.0 { self.1.strength_of(mean + deviation * score * std::f64::consts::FRAC_1_SQRT_2) } else { 0.0 }
    }
}

/// CLR: how far a pair's mutual information stands out from that of both its genes with all others.
#[derive(Debug, Clone, Options)]
pub struct Clr {
    /// How information is estimated
    #[option(default = Estimator::Gaussian)]
    pub estimator: Estimator,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Clr {
    /// The best `count` edges of any measure, such as a ready matrix, among the pairs of its first `regulators` genes.
    pub fn on_measure(
        measure: &dyn PairMeasure,
        regulators: usize,
        count: usize,
        context: &Context,
    ) -> Result<Vec<Edge>> {
        let (pairs, scale, n_genes) = (Pairs::new(measure, regulators), measure.scale(), measure.n_genes());
        let term = |power: usize, values: &[f64], out: &mut [f64]| {
            if power == 0 {
                out.copy_from_slice(values);
                scale.to_information(out);
            } else {
                out.iter_mut().for_each(|value| *value *= *value);
            }
        };
        let sums = pairs.gene_sums(2, &term, context)?;
        let background = |(gene, sums): (usize, &Vec<f64>)| {
            Background::new(if gene < regulators { n_genes - 1 } else { regulators }, sums[0], sums[1])
        };
        pairs.best(count, 0.0, &Backgrounds(sums.iter().enumerate().map(background).collect(), scale), context)
    }
}

impl Method for Clr {
    fn run(&self, task: &Task) -> Result<Network> {
        let (mut measure, regulators) =
            (self.estimator.pairs(&self.tuning, task.data, task.context)?, task.data.n_regulators());
        if self.estimator.correlation().is_none() && regulators * task.data.n_genes() <= MOST_STORED {
            measure = Box::new(PairMatrix::measure(&*measure, regulators, task.context)?);
        }
        Ok(Network::of(Self::on_measure(&*measure, regulators, task.length(), task.context)?))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }
}
