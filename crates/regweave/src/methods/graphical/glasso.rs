//! The graphical lasso (Friedman et al. 2008), without a penalty on the diagonal.
//!
//! Genes are split into the components of `|r| > λ`, which are independent problems (Mazumder and Hastie 2012). Each
//! column's lasso works on its few active genes, and only then checks the others. With a regulator list, two genes
//! that are not regulators get no edge.

use petgraph::unionfind::UnionFind;
use serde_json::json;
use statrs::function::factorial::ln_binomial;

use super::score::Regression;
use crate::data::{Edge, Network, Note};
use crate::measure::pairs::{FEWER_GENES, Pairs};
use crate::measure::{Correlation, Correlations, PairMatrix, PairMeasure, Scale};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::significance::Chance;
use crate::simd::{add_scaled, vectorised};
use crate::stats::gaussian_correlation;
use crate::top::Top;
use crate::{Context, Result};

const PATH_STEPS: i32 = 20;
/// A column takes in at most this many new genes at a time; among correlated genes most would leave again.
const MOST_NEW: usize = 16;

/// The graphical lasso: a sparse inverse of the correlation matrix.
#[derive(Debug, Clone, Options)]
pub struct Glasso {
    /// The penalty [default: the best by extended BIC, no lower than the correlations of shuffled data]
    #[option(range = 1e-6..=1.0, alias = "penalty")]
    pub lambda: Option<f64>,
    /// Stop when a sweep changes the fit by less than this share of the mean correlation
    #[option(default = 1e-4, range = 1e-14..=1.0)]
    pub tolerance: f64,
    /// The most sweeps per penalty
    #[option(default = 200, range = 1..=1_000_000)]
    pub max_sweeps: usize,
}

/// The solution for one component.
struct Block {
    genes: Vec<usize>,
    /// The fitted correlations.
    fitted: Vec<f64>,
    /// Per gene, its lasso coefficients on the others, by their positions in `genes`.
    coefficients: Vec<Vec<(usize, f64)>>,
    lambda: f64,
    converged: bool,
}

impl Block {
    /// A start that is positive definite and within `lambda` of the correlations `r`: the earlier solutions, or no
    /// correlation at all, moved towards `r`.
    fn start(genes: Vec<usize>, r: &[f64], lambda: f64, earlier: &[Block]) -> Self {
        let (size, kept) = (genes.len(), lambda / earlier.first().map_or(1.0, |block| block.lambda));
        let mut fitted: Vec<f64> = r.iter().map(|r| (1.0 - kept) * r).collect();
        let mut coefficients = vec![Vec::new(); size];
        for block in earlier.iter().filter(|block| genes.binary_search(&block.genes[0]).is_ok()) {
            let places: Vec<usize> =
                block.genes.iter().map(|gene| genes.partition_point(|other| other < gene)).collect();
            for ((&row, values), old) in places.iter().zip(block.fitted.chunks(places.len())).zip(&block.coefficients) {
                places.iter().zip(values).for_each(|(&column, value)| fitted[row * size + column] += kept * value);
                coefficients[row] = old.iter().map(|&(at, value)| (places[at], value)).collect();
            }
        }
        (0..size).for_each(|at| fitted[at * size + at] = 1.0);
        Self { genes, fitted, coefficients, lambda, converged: false }
    }

    /// Solves one column's lasso among the first `allowed` genes, and leaves its fitted correlations in `column`.
    #[inline(always)]
    fn solve_column(&mut self, gene: usize, r: &[f64], allowed: usize, tolerance: f64, column: &mut [f64]) {
        let (size, lambda, active) = (self.genes.len(), self.lambda, &mut self.coefficients[gene]);
        let row = |gene: usize| &self.fitted[gene * size..][..size];
        for _ in 0..size {
            let mut among = Vec::with_capacity(active.len().pow(2));
            active.iter().for_each(|&(a, _)| among.extend(active.iter().map(|&(b, _)| row(a)[b])));
            let mut slopes: Vec<f64> = active.iter().map(|&(other, _)| r[other]).collect();
            for (&(_, value), among) in active.iter().zip(among.chunks(slopes.len().max(1))) {
                add_scaled(&mut slopes, -value, among);
            }
            for _ in 0..1000 {
                let mut moved: f64 = 0.0;
                for (at, (_, value)) in active.iter_mut().enumerate() {
                    let free = slopes[at] + *value;
                    let step = free - free.clamp(-lambda, lambda) - *value;
                    if step != 0.0 {
                        *value += step;
                        moved = moved.max(step.abs());
                        let width = slopes.len();
                        add_scaled(&mut slopes, -step, &among[at * width..]);
                    }
                }
                if moved < tolerance {
                    break;
                }
            }
            column.fill(0.0);
            for &(other, value) in active.iter().filter(|(_, value)| *value != 0.0) {
                add_scaled(column, value, row(other));
            }
            let mut new: Vec<(f64, usize)> = Vec::new();
            for start in (0..allowed).step_by(32) {
                let part = start..allowed.min(start + 32);
                if r[part.clone()]
                    .iter()
                    .zip(&column[part.clone()])
                    .fold(false, |any, (r, w)| any | ((r - w).abs() > lambda + tolerance))
                {
                    new.extend(
                        part.map(|other| ((r[other] - column[other]).abs(), other))
                            .filter(|&(gap, other)| gap > lambda + tolerance && other != gene),
                    );
                }
            }
            new.retain(|&(_, other)| active.binary_search_by_key(&other, |&(at, _)| at).is_err());
            active.retain(|&(_, value)| value != 0.0);
            if new.is_empty() {
                break;
            }
            new.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            active.extend(new.iter().take(MOST_NEW.max(active.len())).map(|&(_, other)| (other, 0.0)));
            active.sort_unstable_by_key(|&(at, _)| at);
        }
    }

    fn solve(&mut self, r: &[f64], regulators: usize, options: &Glasso, tolerance: f64, context: &Context) {
        let (size, sources) = (self.genes.len(), self.genes.partition_point(|&gene| gene < regulators));
        let tolerance = tolerance * (r.iter().map(|r| r.abs()).sum::<f64>() - size as f64) / (size * (size - 1)) as f64;
        let mut column = vec![0.0; size];
        for _ in 0..options.max_sweeps {
            let mut change = 0.0;
            vectorised!(for gene in (0..size).take_while(|_| !context.monitor.cancelled()) {
                self.solve_column(
                    gene,
                    &r[gene * size..][..size],
                    if gene < sources { size } else { sources },
                    tolerance,
                    &mut column,
                );
                column[gene] = 1.0;
                let row = &mut self.fitted[gene * size..][..size];
                row.iter_mut().zip(&column).for_each(|(old, new)| *old = (*old - new).abs());
                change += crate::simd::sum(row);
                row.copy_from_slice(&column);
                self.fitted[gene..].iter_mut().step_by(size).zip(&column).for_each(|(out, &value)| *out = value);
            });
            self.converged = change < tolerance * (size * (size - 1)) as f64;
            if self.converged {
                return;
            }
        }
    }

    /// The deviance per sample of this set of edges, against none, with the shrinkage undone: each gene is regressed
    /// on its strongest `most` neighbours. Every edge is in two such regressions, so their sum is halved.
    fn deviance(&self, r: &PairMatrix, most: usize) -> f64 {
        let of_gene = |(gene, coefficients): (usize, &Vec<(usize, f64)>)| {
            let strongest = Top::ranked(
                [coefficients.iter().map(|&(other, value)| Edge::between(other, gene, value.abs())).collect()],
                most,
            );
            Regression::new(r, gene, &strongest.iter().map(|edge| edge.ends().0).collect::<Vec<_>>()).variance.ln()
                / 2.0
        };
        self.coefficients.iter().enumerate().map(of_gene).sum()
    }

    /// The edges with their partial correlations.
    fn edges(&self) -> Vec<Edge> {
        let size = self.genes.len();
        let explained = |gene: usize, by: &[f64]| {
            self.coefficients[gene].iter().map(|&(other, value)| value * by[gene * size + other]).sum::<f64>()
        };
        let precisions: Vec<f64> =
            (0..size).map(|gene| 1.0 / (1.0 - explained(gene, &self.fitted)).max(1e-12)).collect();
        let mut halves: Vec<((usize, usize), f64)> = Vec::new();
        for (gene, coefficients) in self.coefficients.iter().enumerate() {
            halves.extend(coefficients.iter().map(|&(other, value)| {
                ((gene.min(other), gene.max(other)), value * (precisions[gene] / precisions[other]).sqrt() / 2.0)
            }));
        }
        halves.sort_by_key(|&(pair, _)| pair);
        let edge = |halves: &[((usize, usize), f64)]| {
            let ((a, b), partial) = (halves[0].0, halves.iter().map(|half| half.1).sum::<f64>());
            Edge::between(self.genes[a], self.genes[b], partial.abs()).signed(partial)
        };
        halves.chunk_by(|a, b| a.0 == b.0).map(edge).collect()
    }
}

struct Path<'a> {
    options: &'a Glasso,
    correlations: &'a Correlations,
    /// A maximum spanning tree of `|r|`, which gives the components at any penalty.
    tree: Vec<Edge>,
    task: &'a Task<'a>,
}

impl Path<'_> {
    /// A component's extended BIC. The extension is the cost of naming its genes, and then its edges among their pairs:
    /// a price per edge among all pairs would leave a tight module, whose edges enter together, without any.
    fn criterion(&self, block: &Block, r: Vec<f64>, edges: usize) -> f64 {
        let (n, size) = (self.task.data.effective_samples(), block.genes.len());
        let deviance = block.deviance(&PairMatrix::from_rows(r, size, Scale::Correlation), (n / 2).max(1));
        let naming = size as f64 * (self.task.data.n_genes() as f64).ln()
            + ln_binomial((size * (size - 1) / 2) as u64, edges as u64);
        n as f64 * deviance + edges as f64 * (n as f64).ln() + naming
    }

    /// The solution at `lambda`, its edges and its criterion.
    fn solve(
        &self,
        lambda: f64,
        earlier: &[Block],
        tolerance: f64,
        with_criterion: bool,
    ) -> Result<(Vec<Block>, Vec<Edge>, f64)> {
        let (n_genes, context) = (self.task.data.n_genes(), self.task.context);
        let mut components = UnionFind::new(n_genes);
        self.tree
            .iter()
            .filter(|edge| edge.score > lambda)
            .for_each(|edge| _ = components.union(edge.ends().0, edge.ends().1));
        let mut groups = vec![Vec::new(); n_genes];
        components.into_labeling().into_iter().enumerate().for_each(|(gene, label)| groups[label].push(gene));
        groups.retain(|genes| genes.len() > 1);
        let cells: f64 = groups.iter().map(|genes| (genes.len() as f64).powi(2)).sum();
        context.check_memory(
            40.0 * cells,
            &format!("the model at penalty {lambda:.3}"),
            &format!("a larger `--lambda`, {FEWER_GENES}"),
        )?;
        let solved = context.map(
            &format!("penalty {lambda:.3}"),
            0..groups.len(),
            || (),
            |(), at| {
                let r = self.correlations.among(&groups[at]);
                let mut block = Block::start(groups[at].clone(), &r, lambda, earlier);
                block.solve(&r, self.task.data.n_regulators(), self.options, tolerance, context);
                let edges = block.edges();
                let criterion = if with_criterion { self.criterion(&block, r, edges.len()) } else { 0.0 };
                (block, (edges, criterion))
            },
        )?;
        context.check_cancelled()?;
        let (blocks, summaries): (Vec<Block>, Vec<(Vec<Edge>, f64)>) = solved.into_iter().unzip();
        let criterion = summaries.iter().map(|summary| summary.1).sum();
        Ok((blocks, summaries.into_iter().flat_map(|summary| summary.0).collect(), criterion))
    }

    /// Walks down from the largest correlation until the extended BIC has risen twice. Returns the best penalty and
    /// a rough solution there. The graph is empty only if no correlation is above `floor`.
    fn choose(&self, floor: f64, network: &mut Network) -> Result<(f64, Vec<Block>)> {
        let (n, p) = (self.task.data.effective_samples() as f64, self.task.data.n_genes() as f64);
        let largest = self.tree.iter().map(|edge| edge.score).fold(0.0, f64::max);
        let (mut best, mut latest, mut table, mut worse) =
            ((f64::MAX, largest.max(floor), Vec::new()), None::<Vec<Block>>, Vec::new(), 0);
        let mut lambdas: Vec<f64> = (1..PATH_STEPS)
            .map(|step| (largest * 0.1f64.powf(f64::from(step) / f64::from(PATH_STEPS - 1))).max(floor))
            .collect();
        lambdas.dedup();
        for lambda in lambdas.into_iter().filter(|&lambda| lambda < largest) {
            let (blocks, edges, criterion) =
                self.solve(lambda, latest.as_ref().unwrap_or(&best.2), self.options.tolerance.max(1e-2), true)?;
            table.push(json!({ "lambda": lambda, "edges": edges.len(), "ebic": criterion }));
            if criterion < best.0 {
                (best, latest, worse) = ((criterion, lambda, blocks), None, 0);
            } else {
                (latest, worse) = (Some(blocks), worse + 1);
            }
            // The first edges can be a tight clique that explains little, so only a rise after a gain ends the walk.
            if worse >= 2 && (best.0 < 0.0 || edges.len() as f64 > n * p / 4.0) {
                break;
            }
        }
        network.record("path", table);
        network.notes.push(Note::new(format!("penalty {:.4} has the best extended BIC", best.1)));
        Ok((best.1, best.2))
    }
}

impl Method for Glasso {
    fn run(&self, task: &Task) -> Result<Network> {
        let correlations = Correlations::new(task.data, Correlation::Pearson, task.context)?;
        let tree = Pairs::new(&correlations, task.data.n_regulators()).bridges(
            UnionFind::new(task.data.n_genes()),
            &[],
            task.context,
        )?;
        let (path, mut network) = (Path { options: self, correlations: &correlations, tree, task }, Network::default());
        let (mut lambda, mut rough, mut chance) = (self.lambda.unwrap_or_default(), Vec::new(), None);
        if self.lambda.is_none() {
            let level = Chance::new(task.data, &correlations, &Correlation::Pearson, &task.context.whole())?;
            (lambda, rough) = path.choose(gaussian_correlation(level.floor), &mut network)?;
            chance = Some(level);
        }
        let (blocks, edges, _) = path.solve(lambda, &rough, self.tolerance, false)?;
        let converged = blocks.iter().all(|block| block.converged);
        if !converged {
            network.notes.push(Note::new(format!(
                "the fit did not converge in {} sweeps. Use a larger `--lambda` or `--max-sweeps`",
                self.max_sweeps
            )));
        }
        network.record("lambda", lambda);
        network.record("converged", converged);
        network.edges = Top::ranked([edges], usize::MAX);
        let larger = |edge: &Edge| edge.score.max(correlations.pair(edge.ends().0, edge.ends().1).abs());
        Ok(match chance {
            Some(chance) => chance.hold(network, |_, edge| crate::stats::gaussian_information(larger(edge))),
            None => network.keeping(|_, _| true),
        })
    }

    fn is_linear(&self) -> bool {
        true
    }
}
