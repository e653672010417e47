//! Fills gaps by regularised iterative PCA (Josse and Husson 2012), as missMDA's `imputePCA` does.
//!
//! The gaps start at their genes' means. Each round finds the leading components of the filled table, and refills the
//! gaps with what those predict. Each component is shrunk by the share of its variance that is noise, so that the
//! filling does not overfit.
//!
//! We depart from the paper in that no round makes a full decomposition. The components are refined by one step of
//! subspace iteration while the gaps settle, and both reach the same fixed point. A round then costs
//! genes x samples x components.

use std::sync::Arc;

use rayon::prelude::*;

use super::components::SPARE_COMPONENTS;
use super::impute::fill_with_mean;
use super::options::Preparation;
use super::work::Work;
use crate::data::{Note, Values};
use crate::linalg::{self, view};
use crate::simd::{self, vectorised};
use crate::{Context, Result, bad_input, random, stats};

/// Genes are worked on in blocks of this many. The size is fixed, so that sums do not depend on the number of threads.
const BLOCK: usize = 64;
/// A filling that has not settled by then is used as it is. The note that says so names this number.
const MOST_ROUNDS: usize = 1000;
/// The first rounds only turn the random axes towards the components, and leave the gaps at the means.
const ROUNDS_FOR_AXES: usize = 5;
/// The filling has settled once no gene's gaps move by more standard deviations in a round. It converges slowly, so
/// this is far smaller than the error that can be accepted.
const TOLERANCE: f64 = 2e-8;

/// Cross-validation only compares numbers of components, and a rough filling is enough for that.
const TOLERANCE_OF_TRIALS: f64 = 1e-2;
/// It uses no more genes than this, because each number of components takes a run of its own.
const MOST_GENES_IN_TRIALS: usize = 1000;
/// It hides one known value in so many: enough to measure the error, and few enough to leave the table much as it is.
const VALUES_PER_HIDDEN: usize = 10;
/// It tries no more components than this, which bounds its time.
const MOST_COMPONENTS_TRIED: usize = 20;
/// Beyond so many, one more component makes little difference, and only even numbers are tried.
const ALL_TRIED_UP_TO: usize = 6;
/// It stops so many components past the best, since the error rises steadily once components fit noise.
const PATIENCE: usize = 3;

/// Fills the gaps of dense values that `work` alone holds.
pub(super) fn fill(work: &mut Work, options: &Preparation, context: &Context) -> Result<()> {
    let n_samples = work.samples.len();
    let n_genes = work.genes.len();
    // Centring takes one dimension from the samples, and one must be left on either side to estimate the noise.
    let most = n_samples.saturating_sub(2).min(n_genes - 1);
    if options.components.unwrap_or(1) > most {
        bad_input!(
            "{n_genes} genes and {n_samples} samples allow at most {most} components. Use fewer `--components`, or another `--missing`"
        );
    }
    let Values::Dense(values) = Arc::make_mut(&mut work.values) else { return Ok(()) };
    let mut gaps = Vec::with_capacity(n_genes);
    for row in values.chunks_mut(n_samples) {
        gaps.push(gaps_in(row));
        fill_with_mean(row);
    }

    let completion = Completion { n_samples, is_scaled: !options.unscaled, gaps: &gaps, context };
    let components = match options.components {
        Some(components) => components,
        None => completion.cross_validate(values, most.min(MOST_COMPONENTS_TRIED))?,
    };
    let has_settled = completion.run(values, components, TOLERANCE)?;

    let how = if options.components.is_none() { ", chosen by cross-validation" } else { "" };
    let caveat = if has_settled { "" } else { "; it had not converged after 1,000 rounds" };
    work.notes.push(Note::new(format!("imputation uses {components} components{how}{caveat}")));
    Ok(())
}

fn gaps_in(row: &[f64]) -> Vec<usize> {
    (0..row.len()).filter(|&sample| row[sample].is_nan()).collect()
}

/// The task of filling one table.
struct Completion<'a> {
    n_samples: usize,
    /// Whether the genes are scaled to a variance of 1, beside being centred.
    is_scaled: bool,
    /// Per gene, the samples to fill, in order.
    gaps: &'a [Vec<usize>],
    context: &'a Context<'a>,
}

/// What a round learns from some genes.
struct Pass {
    /// The axes times the genes' cross products, which is the next step of the subspace iteration.
    products: Vec<f64>,
    /// The sum of squares of the centred genes.
    squares: f64,
    /// The largest root mean square by which a gene's gaps moved, in its standard deviations.
    change: f64,
}

/// What centring and scaling took from a gene.
struct Scale {
    mean: f64,
    deviation: f64,
}

/// A table in which some known values are hidden too.
struct Trial {
    /// With all gaps at their genes' means.
    values: Vec<f64>,
    gaps: Vec<Vec<usize>>,
    hidden: Vec<Hidden>,
}

struct Hidden {
    /// In the trial's values.
    position: usize,
    value: f64,
    /// What its squared error is divided by.
    variance: f64,
}

impl Completion<'_> {
    /// Fills the gaps of `values`, which start at the genes' means. Returns whether they settled.
    fn run(&self, values: &mut [f64], components: usize, tolerance: f64) -> Result<bool> {
        let n_samples = self.n_samples;
        let mut axes = self.random_axes(components + SPARE_COMPONENTS);
        // Only the axes that have a factor here take part in the filling.
        let mut shrinkage = Vec::new();
        for round in 0..MOST_ROUNDS {
            self.context.check_cancelled()?;
            if axes.is_empty() {
                bad_input!(
                    "the values are too large or too small for PCA. Use `--transform log`, or another `--missing`"
                );
            }
            let pass = self.refill(values, &axes, &shrinkage);
            if !shrinkage.is_empty() && pass.change < tolerance {
                return Ok(true);
            }

            // The products' singular vectors are the next axes, and their singular values the axes' sums of squares.
            let n_axes = axes.len() / n_samples;
            let products = view(&pass.products, n_samples);
            let Some((eigenvalues, rotation)) = linalg::eigen(&linalg::gram(products), n_axes) else { break };
            let mut rotated = vec![0.0; axes.len()];
            linalg::multiply(&mut rotated, view(&rotation, n_axes), products);
            axes.clear();
            for axis in rotated.chunks(n_samples) {
                linalg::extend_basis(&mut axes, axis.to_vec());
            }

            if round >= ROUNDS_FOR_AXES {
                let variance = |eigenvalue: &f64| eigenvalue.max(0.0).sqrt() / n_samples as f64;
                let variances: Vec<f64> = eigenvalues.iter().map(variance).collect();
                shrinkage = self.shrinkage(&variances, pass.squares / n_samples as f64, components);
            }
        }
        Ok(false)
    }

    /// Up to `count` orthonormal rows over the samples.
    fn random_axes(&self, count: usize) -> Vec<f64> {
        let mut stream = random::stream(self.context.seed, "components", 0);
        let mut axes = Vec::new();
        for _ in 0..count.min(self.n_samples) {
            let axis = (0..self.n_samples).map(|_| random::normal(&mut stream)).collect();
            linalg::extend_basis(&mut axes, axis);
        }
        axes
    }

    /// For each of the first `components` axes, the share of its variance that is not noise: 1 - noise / variance.
    fn shrinkage(&self, variances: &[f64], total_variance: f64, components: usize) -> Vec<f64> {
        let n = self.n_samples;
        let p = self.gaps.len();
        let (kept, spare) = variances.split_at(components.min(variances.len()));
        // The noise is what the components leave, per degree of freedom that they leave, on the scale of one component.
        let unexplained = (total_variance - kept.iter().sum::<f64>()).max(0.0);
        let freedom = (n - 1 - components) * (p - components);
        let noise = (n * p) as f64 / p.min(n - 1) as f64 * unexplained / freedom as f64;
        // It cannot be more than the variance of the first component that is left out.
        let noise = noise.min(spare.first().copied().unwrap_or(0.0));
        kept.iter().map(|variance| (1.0 - noise / variance).max(0.0)).collect()
    }

    /// Refills the gaps of all genes from the `axes` that have a `shrinkage`.
    fn refill(&self, values: &mut [f64], axes: &[f64], shrinkage: &[f64]) -> Pass {
        let blocks = values.par_chunks_mut(BLOCK * self.n_samples).zip(self.gaps.par_chunks(BLOCK));
        let parts: Vec<Pass> = blocks.map(|(block, gaps)| self.refill_block(block, gaps, axes, shrinkage)).collect();
        let mut whole = Pass { products: vec![0.0; axes.len()], squares: 0.0, change: 0.0 };
        for part in parts {
            simd::add_scaled(&mut whole.products, 1.0, &part.products);
            whole.squares += part.squares;
            whole.change = whole.change.max(part.change);
        }
        whole
    }

    fn refill_block(&self, block: &mut [f64], gaps: &[Vec<usize>], axes: &[f64], shrinkage: &[f64]) -> Pass {
        let n_samples = self.n_samples;
        let n_axes = axes.len() / n_samples;
        let mut centred = block.to_vec();
        let scales: Vec<Scale> = centred.chunks_mut(n_samples).map(|row| self.centre(row)).collect();
        let mut loadings = vec![0.0; gaps.len() * n_axes];
        linalg::dot_rows(&mut loadings, &centred, axes, n_samples);
        let mut products = vec![0.0; axes.len()];
        linalg::multiply(&mut products, view(&loadings, n_axes).transpose(), view(&centred, n_samples));

        let mut fitted = vec![0.0; n_samples];
        let mut change: f64 = 0.0;
        for (gene, row) in block.chunks_mut(n_samples).enumerate() {
            let Scale { mean, deviation } = scales[gene];
            let unit = if self.is_scaled { deviation } else { 1.0 };
            let own_loadings = &loadings[gene * n_axes..][..n_axes];
            fitted.fill(mean);
            vectorised!(
                for ((factor, loading), axis) in shrinkage.iter().zip(own_loadings).zip(axes.chunks(n_samples)) {
                    simd::add_scaled(&mut fitted, factor * loading * unit, axis);
                }
            );

            let mut squared_moves = 0.0;
            for &sample in &gaps[gene] {
                squared_moves += (row[sample] - fitted[sample]).powi(2);
                row[sample] = fitted[sample];
            }
            let typical_move = (squared_moves / gaps[gene].len().max(1) as f64).sqrt();
            change = change.max(typical_move / deviation);
        }
        Pass { products, squares: simd::dot(&centred, &centred), change }
    }

    /// Centres a gene, and scales it if that is wanted.
    fn centre(&self, row: &mut [f64]) -> Scale {
        let mean = stats::mean(row);
        vectorised!(for value in &mut *row {
            *value -= mean;
        });
        let deviation = (simd::dot(row, row) / self.n_samples as f64).sqrt().max(f64::MIN_POSITIVE);
        if self.is_scaled {
            let factor = 1.0 / deviation;
            vectorised!(for value in &mut *row {
                *value *= factor;
            });
        }
        Scale { mean, deviation }
    }

    /// The number of components, up to `most`, that best restores some known values when those are hidden too.
    fn cross_validate(&self, values: &[f64], most: usize) -> Result<usize> {
        let trial = self.hide_values(values);
        let completion = Completion { gaps: &trial.gaps, ..*self };
        let is_tried = |&components: &usize| components <= ALL_TRIED_UP_TO || components % 2 == 0;
        let mut best = 1;
        let mut least_error = f64::INFINITY;
        for components in (1..=most.min(trial.gaps.len() - 1)).filter(is_tried) {
            let mut filled = trial.values.clone();
            completion.run(&mut filled, components, TOLERANCE_OF_TRIALS)?;
            let squared_error = |hidden: &Hidden| (filled[hidden.position] - hidden.value).powi(2) / hidden.variance;
            let error: f64 = trial.hidden.iter().map(squared_error).sum();
            if error < least_error {
                best = components;
                least_error = error;
            } else if components >= best + PATIENCE {
                break;
            }
        }
        Ok(best)
    }

    fn hide_values(&self, values: &[f64]) -> Trial {
        let n_samples = self.n_samples;
        let step = self.gaps.len().div_ceil(MOST_GENES_IN_TRIALS);
        let mut stream = random::stream(self.context.seed, "hidden values", 0);
        let mut trial = Trial { values: Vec::new(), gaps: Vec::new(), hidden: Vec::new() };
        for (row, gaps) in values.chunks(n_samples).zip(self.gaps).step_by(step) {
            let variance = if self.is_scaled { stats::variance(row) } else { 1.0 };
            let mut masked = row.to_vec();
            for &sample in gaps {
                masked[sample] = f64::NAN;
            }
            let shuffled = random::permutation(n_samples, &mut stream);
            let known = shuffled.into_iter().filter(|sample| gaps.binary_search(sample).is_err());
            let n_hidden = (n_samples - gaps.len()).div_ceil(VALUES_PER_HIDDEN);
            for sample in known.take(n_hidden) {
                trial.hidden.push(Hidden { position: trial.values.len() + sample, value: row[sample], variance });
                masked[sample] = f64::NAN;
            }
            trial.gaps.push(gaps_in(&masked));
            fill_with_mean(&mut masked);
            trial.values.extend(masked);
        }
        trial
    }
}
