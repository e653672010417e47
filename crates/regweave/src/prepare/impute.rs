//! Filling in missing values.

use std::sync::Arc;

use rand::RngExt;
use rayon::prelude::*;

use super::{Preparation, Work};
use crate::data::{Note, Values};
use crate::linalg::{self, view};
use crate::options::Choice;
use crate::simd::{self, vectorised};
use crate::{Context, Result, bad_input, random, stats};

/// What to do about missing values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Missing {
    /// Fill each gap with a seeded draw from the gene's own values
    Draw,
    /// Fill it with the gene's mean, which links genes that are missing in the same batches
    Mean,
    /// Fill it by regularised iterative PCA, as missMDA does
    Pca,
    /// Set aside every gene that has a gap
    Drop,
    /// Stop at the first gap
    Error,
}

impl Missing {
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Mean => "with each gene's mean",
            Self::Pca => "by iterative PCA",
            _ => "with seeded draws from each gene's own values",
        }
    }

    /// Fills a gene's gaps from its own values. With `covariates`, a draw is what they predict plus one of the
    /// residuals; a value from another batch would leave every gene with a large residual in the same samples.
    pub(super) fn fill(self, name: &str, row: &mut [f64], covariates: &[f64], seed: u64) {
        if !vectorised!(simd::sum(row)).is_nan() {
            return;
        }
        let (gaps, known): (Vec<usize>, Vec<usize>) = (0..row.len()).partition(|&at| row[at].is_nan());
        if gaps.is_empty() || known.is_empty() {
            return;
        }
        let mean = known.iter().map(|&at| row[at]).sum::<f64>() / known.len() as f64;
        gaps.iter().for_each(|&at| row[at] = mean);
        if self != Self::Draw {
            return;
        }
        let mut stream = random::gene_stream(seed, "gaps", name);
        let mut draw = || known[stream.random_range(0..known.len())];
        if covariates.is_empty() {
            return gaps.iter().for_each(|&at| row[at] = row[draw()]);
        }
        let mut residuals = row.to_vec();
        for _ in 0..MOST_ROUNDS {
            residuals.copy_from_slice(row);
            linalg::project_out(&mut residuals, covariates);
            gaps.iter().for_each(|&at| row[at] -= residuals[at]);
            if gaps.iter().map(|&at| residuals[at].powi(2)).sum::<f64>() <= 1e-6 * simd::dot(&residuals, &residuals) {
                break;
            }
        }
        gaps.iter().for_each(|&at| row[at] += residuals[draw()]);
    }
}

/// Genes are worked on in blocks of this many.
const BLOCK: usize = 64;
const MOST_ROUNDS: usize = 1000;
/// Components that are followed beside the wanted ones, which makes those converge faster.
const SPARE: usize = 4;

/// Regularised iterative PCA (Josse and Husson 2012). No round needs a full decomposition: the leading components are
/// refined by one step of subspace iteration while the gaps settle, and both reach the same fixed point.
struct Completion<'a> {
    n_samples: usize,
    scaled: bool,
    /// Per gene, the samples to fill.
    gaps: &'a [Vec<usize>],
    context: &'a Context<'a>,
}

impl Completion<'_> {
    /// Refills a block of genes from the `axes` that have a `shrinkage`. Returns the axes times the block's cross
    /// products, its sum of squares, and the largest typical change of a gene's gaps in standard deviations.
    fn refill(&self, block: &mut [f64], gaps: &[Vec<usize>], axes: &[f64], shrinkage: &[f64]) -> (Vec<f64>, f64, f64) {
        let (n, n_axes) = (self.n_samples, axes.len() / self.n_samples);
        let (mut centred, mut fitted) = (block.to_vec(), vec![0.0; n]);
        let centre = |row: &mut [f64]| {
            let mean = stats::mean(row);
            vectorised!(for value in &mut *row {
                *value -= mean;
            });
            let deviation = (simd::dot(row, row) / n as f64).sqrt().max(f64::MIN_POSITIVE);
            if self.scaled {
                let scale = 1.0 / deviation;
                vectorised!(for value in &mut *row {
                    *value *= scale;
                });
            }
            (mean, deviation)
        };
        let moments: Vec<(f64, f64)> = centred.chunks_mut(n).map(centre).collect();
        let (mut loadings, mut products, mut change) = (vec![0.0; gaps.len() * n_axes], vec![0.0; axes.len()], 0f64);
        linalg::dot_rows(&mut loadings, &centred, axes, n);
        linalg::multiply(&mut products, view(&loadings, n_axes).transpose(), view(&centred, n));
        for (((row, gaps), loadings), (mean, deviation)) in
            block.chunks_mut(n).zip(gaps).zip(loadings.chunks(n_axes)).zip(moments)
        {
            fitted.fill(mean);
            vectorised!(for ((shrinkage, loading), axis) in shrinkage.iter().zip(loadings).zip(axes.chunks(n)) {
                simd::add_scaled(&mut fitted, shrinkage * loading * if self.scaled { deviation } else { 1.0 }, axis);
            });
            let moved: f64 = gaps
                .iter()
                .map(|&sample| (std::mem::replace(&mut row[sample], fitted[sample]) - fitted[sample]).powi(2))
                .sum();
            change = change.max((moved / gaps.len().max(1) as f64).sqrt() / deviation);
        }
        (products, simd::dot(&centred, &centred), change)
    }

    /// Fills the gaps of `values`, which start at the genes' means. Returns whether they settled.
    fn run(&self, values: &mut [f64], components: usize, tolerance: f64) -> Result<bool> {
        let (n, p) = (self.n_samples, self.gaps.len());
        let (mut stream, mut axes, mut shrinkage) =
            (random::stream(self.context.seed, "components", 0), Vec::new(), Vec::new());
        (0..(components + SPARE).min(n))
            .for_each(|_| linalg::extend_basis(&mut axes, (0..n).map(|_| random::normal(&mut stream)).collect()));
        for round in 0..MOST_ROUNDS {
            self.context.check_cancelled()?;
            if axes.is_empty() {
                bad_input!(
                    "the values are too large or too small for PCA. Use `--transform log`, or another `--missing`"
                );
            }
            let blocks = values.par_chunks_mut(BLOCK * n).zip(self.gaps.par_chunks(BLOCK));
            let (mut products, mut squares, mut change) = (vec![0.0; axes.len()], 0.0, 0f64);
            for part in blocks.map(|(block, gaps)| self.refill(block, gaps, &axes, &shrinkage)).collect::<Vec<_>>() {
                simd::add_scaled(&mut products, 1.0, &part.0);
                (squares, change) = (squares + part.1, change.max(part.2));
            }
            if !shrinkage.is_empty() && change < tolerance {
                return Ok(true);
            }
            let n_axes = axes.len() / n;
            let Some((powers, rotation)) = linalg::eigen(&linalg::gram(view(&products, n)), n_axes) else { break };
            let mut rotated = vec![0.0; axes.len()];
            linalg::multiply(&mut rotated, view(&rotation, n_axes), view(&products, n));
            axes.clear();
            rotated.chunks(n).for_each(|axis| linalg::extend_basis(&mut axes, axis.to_vec()));
            // The first rounds only find the axes.
            if round >= 5 {
                let variances: Vec<f64> = powers.iter().map(|power| power.max(0.0).sqrt() / n as f64).collect();
                let (kept, rest) = variances.split_at(components.min(n_axes));
                let tail = (squares / n as f64 - kept.iter().sum::<f64>()).max(0.0);
                let noise =
                    (n * p) as f64 / p.min(n - 1) as f64 * tail / ((n - 1 - components) * (p - components)) as f64;
                shrinkage = kept
                    .iter()
                    .map(|variance| (1.0 - noise.min(rest.first().copied().unwrap_or(0.0)) / variance).max(0.0))
                    .collect();
            }
        }
        Ok(false)
    }

    /// The number of components that best restores a tenth of the known values when those are hidden too.
    fn cross_validate(&self, values: &[f64], most: usize) -> Result<usize> {
        let (n, step) = (self.n_samples, self.gaps.len().div_ceil(1000));
        let (mut stream, mut hidden, mut start, mut gaps) =
            (random::stream(self.context.seed, "hidden values", 0), Vec::new(), Vec::new(), Vec::new());
        for (row, own) in values.chunks(n).zip(self.gaps).step_by(step) {
            let (mut masked, scale) = (row.to_vec(), if self.scaled { stats::variance(row) } else { 1.0 });
            own.iter().for_each(|&sample| masked[sample] = f64::NAN);
            let known =
                random::permutation(n, &mut stream).into_iter().filter(|sample| own.binary_search(sample).is_err());
            for sample in known.take((n - own.len()).div_ceil(10)) {
                hidden.push((start.len() + sample, std::mem::replace(&mut masked[sample], f64::NAN), scale));
            }
            gaps.push((0..n).filter(|&sample| masked[sample].is_nan()).collect());
            Missing::Mean.fill("", &mut masked, &[], 0);
            start.extend(masked);
        }
        let mut best = (f64::INFINITY, 1);
        for components in (1..=most.min(gaps.len() - 1)).filter(|&count| count <= 6 || count % 2 == 0) {
            let mut filled = start.clone();
            Completion { gaps: &gaps, ..*self }.run(&mut filled, components, 1e-2)?;
            let error: f64 = hidden.iter().map(|&(at, known, scale)| (filled[at] - known).powi(2) / scale).sum();
            if error < best.0 {
                best = (error, components);
            } else if components >= best.1 + 3 {
                break;
            }
        }
        Ok(best.1)
    }
}

/// Fills the gaps of dense values that `work` alone holds.
pub(super) fn by_components(work: &mut Work, options: &Preparation, context: &Context) -> Result<()> {
    let (n_samples, n_genes) = (work.samples.len(), work.genes.len());
    let most = n_samples.saturating_sub(2).min(n_genes - 1);
    if options.components.unwrap_or(1) > most {
        bad_input!(
            "{n_genes} genes and {n_samples} samples allow at most {most} components. Use fewer `--components`, or another `--missing`"
        );
    }
    let Values::Dense(values) = Arc::make_mut(&mut work.values) else { return Ok(()) };
    let gaps: Vec<Vec<usize>> =
        values.chunks(n_samples).map(|row| (0..n_samples).filter(|&sample| row[sample].is_nan()).collect()).collect();
    values.chunks_mut(n_samples).for_each(|row| Missing::Mean.fill("", row, &[], 0));
    let completion = Completion { n_samples, scaled: !options.unscaled, gaps: &gaps, context };
    let components = options.components.map_or_else(|| completion.cross_validate(values, most.min(20)), Ok)?;
    let settled = completion.run(values, components, 2e-8)?;
    let how = if options.components.is_none() { ", chosen by cross-validation" } else { "" };
    work.notes.push(Note::new(format!(
        "imputation uses {components} components{how}{}",
        if settled { "" } else { "; it had not converged after 1,000 rounds" }
    )));
    Ok(())
}
