//! The method `pc`: its options, and its test of partial correlation.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc;

use super::orient::orient;
use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::Correlation;
use crate::methods::graphical::pdag::Pdag;
use crate::methods::graphical::skeleton::{Admission, Criterion, Outcome, Pool, Skeleton};
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};
use crate::stats::normal_quantile;

/// The level of each test, unless the user gives one. A smaller one gives a sparser graph.
const DEFAULT_ALPHA: f64 = 0.01;
/// Fisher's z needs this many more samples than the order: its variance is 1 / (n - order - 3).
const SPARE_SAMPLES: usize = 4;
/// Larger correlations count as this one, so that identical genes get a finite z.
const LARGEST_CORRELATION: f64 = 1.0 - 5e-13;

/// The stable PC algorithm.
#[derive(Debug, Clone, Options)]
pub struct Pc {
    /// Significance level of each test [default: 0.01, and at order 0 more than shuffled data give over all pairs]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
    /// The most genes to condition on
    #[option(default = 3, range = 0..=1_000_000)]
    pub max_order: usize,
    /// Stop at the skeleton, without directing edges
    pub skeleton: bool,
}

/// Fisher's test: if a partial correlation r is null, z = √(n - order - 3) atanh(r) is about standard normal.
struct FisherZ {
    alpha: f64,
    n_samples: usize,
}

impl FisherZ {
    fn scale(&self, order: usize) -> f64 {
        (self.n_samples as f64 - order as f64 - 3.0).max(1.0).sqrt()
    }
}

impl Criterion for FisherZ {
    fn critical(&self, order: usize) -> f64 {
        (-normal_quantile(self.alpha / 2.0) / self.scale(order)).tanh()
    }

    fn test(&self, r: f64, order: usize) -> Outcome {
        let z = self.scale(order) * r.min(LARGEST_CORRELATION).atanh();
        Outcome { statistic: z, p: erfc(z / SQRT_2) }
    }

    fn pool(&self, _: usize) -> Pool {
        Pool::EachEnd
    }
}

/// Gives the edges the directions that they have in `graph`, and adds the column `conflict`.
fn with_directions(mut network: Network, graph: &Pdag) -> Network {
    let mut conflicts = Vec::with_capacity(network.edges.len());
    for edge in &mut network.edges {
        let (a, b) = edge.ends();
        if graph.points(b, a) {
            *edge = Edge { source: edge.target, target: edge.source, ..*edge };
        }
        edge.directed = graph.points(a, b) || graph.points(b, a);
        conflicts.push(graph.in_conflict(a, b));
    }
    network.with_flags("conflict", conflicts)
}

impl Method for Pc {
    fn run(&self, task: &Task) -> Result<Network> {
        let n_samples = task.data.effective_samples();
        let test = FisherZ { alpha: self.alpha.unwrap_or(DEFAULT_ALPHA), n_samples };
        let max_order = self.max_order.min(n_samples.saturating_sub(SPARE_SAMPLES));
        let mut skeleton = Skeleton::new(Correlation::Pearson, &test, Admission::for_alpha(self.alpha), task)?;
        skeleton.prune(max_order, task.context)?;
        skeleton.hold_against_null();

        let mut network = skeleton.network();
        if !self.skeleton {
            network = with_directions(network, &orient(&skeleton, &test, max_order, task)?);
        }
        network.rank_kept_first();
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        true
    }
}
