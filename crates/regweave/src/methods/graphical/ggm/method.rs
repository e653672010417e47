//! The method `ggm`: its options, and the test that decides which partial correlations are edges.

use rayon::prelude::*;

use super::local_fdr::{EmpiricalNull, Significance};
use super::shrinkage::{self, Gram, LEAST_SHRINKAGE};
use crate::Result;
use crate::data::{Edge, Network, Note};
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Correlation, Correlations, PairMeasure};
use crate::methods::graphical::marginal::MarginalNull;
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};
use crate::significance::{MOST_SIGNIFICANT, Rule};
use crate::stats::correlation_p_value;

/// With fewer pairs than this, there are too few values to fit a null to.
const FEWEST_PAIRS: usize = 200;
/// The customary limit on the local false discovery rate: an edge is at least four times as likely to be real as null.
const DEFAULT_LFDR: f64 = 0.2;
/// The customary false discovery rate, for the exact test.
const DEFAULT_FDR: f64 = 0.05;
/// A thread takes at least this many edges at a time, so that sharing them out costs little beside their p-values.
const EDGES_PER_TASK: usize = 1024;

/// The Gaussian graphical model: partial correlations given all other genes.
#[derive(Debug, Clone, Options)]
pub struct Ggm {
    /// How far correlations are shrunk towards 0 [default: estimated from their variance]
    #[option(range = 0.0..=1.0)]
    pub lambda: Option<f64>,
    /// The local false discovery rate below which an edge is kept [default: 0.2, and more than shuffled data give]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
}

/// A network that keeps none of its `edges`, for the reason that `note` gives.
fn none_kept(edges: Vec<Edge>, note: &str) -> Network {
    Network { notes: vec![Note::new(note)], ..Network::of(edges) }.keeping(|_, _| false)
}

impl Ggm {
    /// Keeps the pairs with a low local false discovery rate, under a null that is fitted to all pairs.
    fn test_by_fitted_null(&self, pairs: Pairs, task: &Task) -> Result<Network> {
        let most_lfdr = self.alpha.unwrap_or(DEFAULT_LFDR);
        let null = EmpiricalNull::fit(pairs, most_lfdr, task.context)?;
        let edges = match task.listed {
            Some(count) => pairs.best(count, 0.0, &ByStrength, task.context)?,
            None => pairs.best(MOST_SIGNIFICANT, null.threshold, &ByStrength, task.context)?,
        };
        let tests: Vec<Significance> =
            edges.par_iter().with_min_len(EDGES_PER_TASK).map(|edge| null.significance(edge.score)).collect();

        let mut network = Network::of(edges)
            .with_numbers("p", tests.iter().map(|test| test.p))
            .with_numbers("q", tests.iter().map(|test| test.q))
            .with_numbers("lfdr", tests.iter().map(|test| test.lfdr));
        network.record("empirical_null", null.describe());
        Ok(network.keeping(|at, edge| tests[at].lfdr < most_lfdr && edge.score >= null.threshold))
    }

    /// Keeps the pairs whose unshrunk partial correlation is significant. Given all other genes, it has as many degrees of
    /// freedom as there are more samples than genes.
    fn test_exactly(&self, pairs: Pairs, gram: &Gram, task: &Task) -> Result<Network> {
        let edges = pairs.strongest(usize::MAX, task.context)?;
        let unshrunk = gram.by_inverse(0.0)?;
        let df = (task.data.effective_samples() - task.data.n_genes()) as f64;
        let p_values: Vec<f64> =
            edges.iter().map(Edge::ends).map(|(a, b)| correlation_p_value(unshrunk.pair(a, b), df)).collect();
        let rule = Rule::plain(self.alpha.unwrap_or(DEFAULT_FDR), p_values.len() as f64);
        let q_values = rule.q_values(&p_values);

        let mut network = Network::of(edges).with_numbers("p", p_values).with_numbers("q", q_values.iter().copied());
        let note = "too few pairs to fit a null, so unshrunk values are tested with a false discovery rate";
        network.notes.push(Note::new(note));
        Ok(network.keeping(|at, _| q_values[at] <= rule.rate))
    }

    /// The network of the partial correlations, with the best test that the numbers of pairs and samples allow.
    fn estimate(&self, task: &Task) -> Result<Network> {
        let Task { data, context, .. } = *task;
        let vectors = shrinkage::unit_vectors(data, context)?;
        let gram = Gram::new(&vectors, data.n_samples());
        let mut lambda = self.lambda.unwrap_or_else(|| gram.best_shrinkage(&vectors));
        if data.n_genes() >= data.effective_samples() {
            // The correlations are singular.
            lambda = lambda.max(LEAST_SHRINKAGE);
        }
        let partial_correlations = gram.partial_correlations(vectors, lambda)?;
        let pairs = Pairs::new(&*partial_correlations, data.n_regulators());

        let mut network = if lambda == 1.0 {
            none_kept(Vec::new(), "the correlations are no larger than their own error, so all are shrunk to 0")
        } else if pairs.count() >= FEWEST_PAIRS {
            self.test_by_fitted_null(pairs, task)?
        } else if data.effective_samples() > data.n_genes() + 1 {
            self.test_exactly(pairs, &gram, task)?
        } else {
            let note =
                "too few pairs to fit a null and too few samples for the exact test. `--edges M` gives the ranking";
            none_kept(pairs.strongest(usize::MAX, context)?, note)
        };
        network.record("lambda", lambda);
        network.notes.push(Note::new(format!("shrinkage {lambda:.4}")));
        Ok(network)
    }
}

impl Method for Ggm {
    fn run(&self, task: &Task) -> Result<Network> {
        shrinkage::check_memory(task.data, task.context)?;
        let correlations = Correlations::new(task.data, Correlation::Pearson, task.context)?;
        if self.alpha.is_some() {
            return self.estimate(task);
        }
        let null = MarginalNull::draw(&correlations, task)?;
        Ok(null.hold(self.estimate(task)?))
    }

    fn is_linear(&self) -> bool {
        true
    }
}
