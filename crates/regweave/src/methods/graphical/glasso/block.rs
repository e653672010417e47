//! The graphical lasso within one component, by block coordinate descent.
//!
//! The state is W, the fitted correlations, whose inverse is the sparse estimate. A sweep solves each gene's lasso in
//! turn, and puts its result into that gene's row and column of W.

use super::lasso::{Coefficient, Lasso};
use crate::Context;
use crate::data::Edge;
use crate::measure::PairMatrix;
use crate::methods::graphical::score::Regression;
use crate::simd::{self, vectorised};
use crate::top::Top;

/// A gene keeps at least this much of its variance, so that its precision is finite even if others fit it exactly.
const LEAST_RESIDUAL_VARIANCE: f64 = 1e-12;

/// When the sweeps end.
#[derive(Clone, Copy)]
pub(super) struct Stopping {
    /// The mean change of a sweep at which the fit has converged, as a share of the mean size of the correlations.
    pub tolerance: f64,
    pub max_sweeps: usize,
}

/// The solution for one component.
pub(super) struct Block {
    /// Sorted, so regulators come first. Within the block, a gene is known by its position here.
    pub genes: Vec<usize>,
    /// The fitted correlations, row by row.
    fitted: Vec<f64>,
    /// Per gene, its lasso coefficients on the others.
    coefficients: Vec<Vec<Coefficient>>,
    lambda: f64,
    pub converged: bool,
}

/// What one gene's regression contributes to the partial correlation of a pair.
struct Half {
    pair: (usize, usize),
    value: f64,
}

impl Block {
    /// Starts from the `earlier` solutions at a larger penalty λ₀. If there are none, it starts from the identity, which
    /// is the solution at λ₀ = 1.
    ///
    /// The start must be positive definite and within λ of the `observed` correlations R. The earlier fit W₀ is positive
    /// definite and within λ₀ of them, so (1 - λ/λ₀) R + (λ/λ₀) W₀ is such a start.
    pub fn start(genes: Vec<usize>, observed: &[f64], lambda: f64, earlier: &[Block]) -> Self {
        let size = genes.len();
        let earlier_share = lambda / earlier.first().map_or(1.0, |block| block.lambda);
        let fitted = observed.iter().map(|r| (1.0 - earlier_share) * r).collect();
        let mut block = Self { genes, fitted, coefficients: vec![Vec::new(); size], lambda, converged: false };
        // Components only merge as the penalty falls, so an earlier one lies wholly within this one or wholly outside.
        for part in earlier {
            if block.genes.binary_search(&part.genes[0]).is_ok() {
                block.take_in(part, earlier_share);
            }
        }
        for diagonal in block.fitted.iter_mut().step_by(size + 1) {
            *diagonal = 1.0;
        }
        block
    }

    /// Adds a `share` of the fit of `part`, whose genes are among these, and takes over its coefficients.
    fn take_in(&mut self, part: &Block, share: f64) {
        let size = self.genes.len();
        let place_of = |gene: &usize| self.genes.partition_point(|other| other < gene);
        let places: Vec<usize> = part.genes.iter().map(place_of).collect();
        for (&row, values) in places.iter().zip(part.fitted.chunks(places.len())) {
            for (&column, value) in places.iter().zip(values) {
                self.fitted[row * size + column] += share * value;
            }
        }
        for (&gene, coefficients) in places.iter().zip(&part.coefficients) {
            let renumbered = |&Coefficient { other, value }: &Coefficient| Coefficient { other: places[other], value };
            self.coefficients[gene] = coefficients.iter().map(renumbered).collect();
        }
    }

    /// Sweeps until `stopping` says so. The genes below `n_regulators` in the data are the regulators.
    pub fn solve(&mut self, observed: &[f64], n_regulators: usize, stopping: Stopping, context: &Context) {
        let size = self.genes.len();
        let n_sources = self.genes.partition_point(|&gene| gene < n_regulators);
        let n_off_diagonal = (size * (size - 1)) as f64;
        let off_diagonal_sum = observed.iter().map(|r| r.abs()).sum::<f64>() - size as f64;
        let tolerance = stopping.tolerance * off_diagonal_sum / n_off_diagonal;

        for _ in 0..stopping.max_sweeps {
            let change = vectorised!(self.sweep(observed, n_sources, tolerance, context));
            self.converged = change < tolerance * n_off_diagonal;
            if self.converged {
                return;
            }
        }
    }

    /// Solves each gene's lasso once. The first `n_sources` genes are regulators. Returns the total change of the fit.
    #[inline(always)]
    fn sweep(&mut self, observed: &[f64], n_sources: usize, tolerance: f64, context: &Context) -> f64 {
        let size = self.genes.len();
        let mut column = vec![0.0; size];
        let mut change = 0.0;
        for gene in 0..size {
            if context.monitor.cancelled() {
                break;
            }
            let lasso = Lasso {
                gene,
                observed: &observed[gene * size..][..size],
                fitted: &self.fitted,
                n_allowed: if gene < n_sources { size } else { n_sources },
                lambda: self.lambda,
                tolerance,
            };
            lasso.solve(&mut self.coefficients[gene], &mut column);
            column[gene] = 1.0;
            change += self.replace_fitted(gene, &column);
        }
        change
    }

    /// Puts `values` into the gene's row and column of the fit. Returns the total change of the row.
    #[inline(always)]
    fn replace_fitted(&mut self, gene: usize, values: &[f64]) -> f64 {
        let size = self.genes.len();
        let row = &mut self.fitted[gene * size..][..size];
        // The row holds the changes for a moment, so that they can be summed with vector instructions.
        for (old, new) in row.iter_mut().zip(values) {
            *old = (*old - new).abs();
        }
        let change = simd::sum(row);
        row.copy_from_slice(values);
        for (out, &value) in self.fitted[gene..].iter_mut().step_by(size).zip(values) {
            *out = value;
        }
        change
    }

    /// The `count` genes with the largest coefficients in the regression of `gene`, largest first.
    fn strongest_neighbours(&self, gene: usize, count: usize) -> Vec<usize> {
        let as_edge = |&Coefficient { other, value }: &Coefficient| Edge::between(other, gene, value.abs());
        let edges = self.coefficients[gene].iter().map(as_edge).collect();
        Top::ranked([edges], count).iter().map(|edge| edge.source as usize).collect()
    }

    /// The deviance per sample of this set of edges, against none, with the shrinkage undone: each gene is regressed
    /// on its strongest `most_neighbours`. Every edge is in two such regressions, so their sum is halved.
    pub fn deviance(&self, observed: &PairMatrix, most_neighbours: usize) -> f64 {
        let of_gene = |gene: usize| {
            let neighbours = self.strongest_neighbours(gene, most_neighbours);
            Regression::new(observed, gene, &neighbours).variance.ln() / 2.0
        };
        (0..self.genes.len()).map(of_gene).sum()
    }

    /// The gene's diagonal entry of the sparse inverse: one over the variance that its regression leaves.
    fn precision(&self, gene: usize) -> f64 {
        let row = &self.fitted[gene * self.genes.len()..];
        let explained: f64 =
            self.coefficients[gene].iter().map(|&Coefficient { other, value }| value * row[other]).sum();
        1.0 / (1.0 - explained).max(LEAST_RESIDUAL_VARIANCE)
    }

    /// The edges with their partial correlations.
    ///
    /// Gene i's coefficient on gene j gives the partial correlation b_ij √(Ω_ii / Ω_jj). Gene j's regression gives the same
    /// only at full convergence, so the two are averaged.
    pub fn edges(&self) -> Vec<Edge> {
        let precisions: Vec<f64> = (0..self.genes.len()).map(|gene| self.precision(gene)).collect();
        let mut halves = Vec::new();
        for (gene, coefficients) in self.coefficients.iter().enumerate() {
            for &Coefficient { other, value } in coefficients {
                let partial = value * (precisions[gene] / precisions[other]).sqrt();
                halves.push(Half { pair: (gene.min(other), gene.max(other)), value: partial / 2.0 });
            }
        }
        halves.sort_by_key(|half| half.pair);

        let mut edges = Vec::new();
        for of_pair in halves.chunk_by(|a, b| a.pair == b.pair) {
            let (a, b) = of_pair[0].pair;
            let partial: f64 = of_pair.iter().map(|half| half.value).sum();
            edges.push(Edge::between(self.genes[a], self.genes[b], partial.abs()).signed(partial));
        }
        edges
    }
}
