//! Time series as a static model, in which a gene at each lag is a variable of its own.
//!
//! The samples of this model are the transitions: the time points that have enough earlier ones in their series. The
//! variables are numbered in this order:
//!
//! 1. The sources, from which parents are chosen: the regulators at lag 1, then at lag 2, and so on.
//! 2. The other genes at lag 1, each of which is a parent of itself only.
//! 3. All genes at present.

use crate::data::{Edge, Expression, Replicates};
use crate::measure::conditional::Residuals;
use crate::measure::{PairMatrix, PairMeasure, Vectors};
use crate::methods::graphical::score::{Model, Regression, additions};
use crate::top::Top;
use crate::{Context, Result, stats};

/// The time series, and how they are cut into transitions.
pub(super) struct Transitions<'a> {
    /// The time points of each series, in order.
    pub series: &'a [Vec<Replicates>],
    pub lags: usize,
    /// Whether each series has its own mean removed.
    pub centre_series: bool,
}

impl Transitions<'_> {
    pub fn count(&self) -> usize {
        self.series.iter().map(|points| points.len().saturating_sub(self.lags)).sum()
    }

    /// A gene's `values` at `lag` time points before each transition, standardised. Replicates are averaged.
    fn lagged(&self, values: &[f64], lag: usize) -> Vec<f64> {
        let mean_at = |point: &Replicates| point.iter().map(|&sample| values[sample]).sum::<f64>() / point.len() as f64;
        let mut lagged = Vec::with_capacity(self.count());
        for points in self.series.iter().filter(|points| points.len() > self.lags) {
            let baseline =
                if self.centre_series { points.iter().map(mean_at).sum::<f64>() / points.len() as f64 } else { 0.0 };
            for point in &points[self.lags - lag..points.len() - lag] {
                lagged.push(mean_at(point) - baseline);
            }
        }
        stats::standardise(&mut lagged);
        lagged
    }
}

/// What a regulator's past tells of a gene, at the lag where it tells most.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// The log-likelihood per sample that it adds to the gene's other parents, with the sign of its coefficient.
    pub gain: f64,
    pub lag: usize,
}

/// The variables and their correlations.
pub(super) struct Unrolled {
    vectors: Vectors,
    /// The sources' correlations with every variable.
    source_rows: PairMatrix,
    n_regulators: usize,
    n_genes: usize,
}

impl Model for Unrolled {
    fn correlation(&self, a: usize, b: usize) -> f64 {
        if a.min(b) < self.n_sources() { self.source_rows.get(a, b) } else { self.vectors.pair(a, b) }
    }
}

impl Unrolled {
    pub fn new(data: &Expression, transitions: &Transitions, context: &Context) -> Result<Self> {
        let n_regulators = data.n_regulators();
        let n_genes = data.n_genes();
        let n_sources = n_regulators * transitions.lags;
        let n_variables = n_sources + (n_genes - n_regulators) + n_genes;
        let n_values = n_variables * transitions.count();
        let bytes = size_of::<f64>() as f64 * n_values as f64;
        context.check_memory(bytes, "the lagged values", "fewer `--lags`, `--genes` or `--top-genes`")?;

        let mut values = Vec::with_capacity(n_values);
        let mut add_variables = |genes: std::ops::Range<usize>, lag: usize| {
            for gene in genes {
                values.extend(transitions.lagged(&data.gene(gene), lag));
            }
        };
        for lag in 1..=transitions.lags {
            add_variables(0..n_regulators, lag);
        }
        add_variables(n_regulators..n_genes, 1);
        add_variables(0..n_genes, 0);

        let vectors = Vectors::new(values, transitions.count());
        let source_rows = PairMatrix::measure(&vectors, n_sources, context)?;
        Ok(Self { vectors, source_rows, n_regulators, n_genes })
    }

    pub fn n_variables(&self) -> usize {
        self.vectors.n_genes()
    }

    pub fn n_sources(&self) -> usize {
        self.source_rows.n_rows()
    }

    /// The regulator that a source is the past of.
    pub fn regulator_of(&self, source: usize) -> usize {
        source % self.n_regulators
    }

    /// The variable of a gene at present.
    pub fn present(&self, gene: usize) -> usize {
        self.n_variables() - self.n_genes + gene
    }

    /// The variable of a gene at lag 1.
    pub fn own_past(&self, gene: usize) -> usize {
        if gene < self.n_regulators { gene } else { self.n_sources() + gene - self.n_regulators }
    }

    /// Per source, the signed log-likelihood per sample that it adds to the other `parents` of `gene`.
    fn gains(&self, gene: usize, parents: &[usize], residuals: &mut Residuals<1>) -> Vec<f64> {
        let n_sources = self.n_sources();
        let child = self.present(gene);
        // The only parent that may not be a source is the gene's own past. Its place is then right after the sources.
        let mut candidates: Vec<usize> = (0..n_sources).collect();
        if self.own_past(gene) >= n_sources {
            candidates.push(self.own_past(gene));
        }
        let places: Vec<usize> = parents.iter().map(|&parent| parent.min(n_sources)).collect();

        let mut gains = vec![0.0; candidates.len()];
        additions(self, child, &candidates, &places, residuals, &mut gains);
        // What a present parent adds is what is lost without it.
        let fit = Regression::new(self, child, parents);
        for (at, &place) in places.iter().enumerate() {
            gains[place] = fit.loss(at).copysign(fit.coefficients[at]);
        }
        gains.truncate(n_sources);
        gains
    }

    /// Per regulator, its evidence for `gene`, given that gene's `parents`. Of lags that tie, the shortest is taken.
    pub fn evidence(&self, gene: usize, parents: &[usize], residuals: &mut Residuals<1>) -> Vec<Evidence> {
        let gains = self.gains(gene, parents, residuals);
        let at_best_lag = |regulator: usize| {
            let mut best = Evidence { gain: 0.0, lag: 1 };
            for (lag, &gain) in (1..).zip(gains[regulator..].iter().step_by(self.n_regulators)) {
                if gain.abs() > best.gain.abs() {
                    best = Evidence { gain, lag };
                }
            }
            best
        };
        (0..self.n_regulators).map(at_best_lag).collect()
    }

    /// The `count` edges with the most evidence given each gene's `parents`, best first.
    pub fn strongest(&self, parents: &[Vec<usize>], count: usize, context: &Context) -> Result<Vec<Edge>> {
        let new_worker = || (Top::new(count, 0.0), Residuals::default());
        let workers = context.fold("scoring", 0..self.n_genes, new_worker, |(top, residuals), gene| {
            let evidence = self.evidence(gene, &parents[gene], residuals);
            for (regulator, Evidence { gain, .. }) in evidence.into_iter().enumerate() {
                if regulator != gene {
                    top.offer(Edge::arrow(regulator, gene, gain.abs()).signed(gain));
                }
            }
        })?;
        Ok(Top::ranked(workers.into_iter().map(|(top, _)| top.unsorted()), count))
    }
}
