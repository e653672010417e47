//! Randomised forward selection: on many subsamples, each target takes a few predictors from a random part of the
//! regulators, and each is credited with the variance that it explains.

use std::ops::Range;
use std::sync::Mutex;

use crate::measure::Vectors;
use crate::measure::conditional::Residuals;
use crate::simd::{self, vectorised};
use crate::{Context, Result, linalg, random, stats};

const STEPS: usize = 5;
const SHARE_OF_REGULATORS: f64 = 0.3;
const MOST_REGULATORS: usize = 1500;
pub(super) const MOST_SAMPLES: usize = 2000;

pub(super) struct Stepwise<'a> {
    /// The values of all genes as predictors.
    pub predictors: &'a Vectors,
    /// Their values one time point later, if that is what is predicted. A target's own past is then given.
    pub later: Option<&'a Vectors>,
    pub regulators: usize,
    /// Names the random streams.
    pub purpose: &'a str,
}

fn tried(regulators: usize) -> usize {
    ((SHARE_OF_REGULATORS * regulators as f64).round() as usize).clamp(2, MOST_REGULATORS).min(regulators)
}

/// Roughly what one run costs per target, in nanoseconds.
pub(super) fn nanos(regulators: usize, n_samples: usize) -> f64 {
    let (tried, samples) = (tried(regulators) as f64, (0.632 * n_samples as f64).min(MOST_SAMPLES as f64));
    300.0 + 1.5 * samples + tried * (4.0 + 0.02 * samples)
}

/// The unit vectors of `genes` in `samples`.
fn gather(vectors: &Vectors, genes: impl Iterator<Item = usize>, samples: &[usize], out: &mut Vec<f64>) {
    out.clear();
    for gene in genes {
        let (values, start) = (vectors.gene(gene), out.len());
        out.extend(samples.iter().map(|&sample| values[sample]));
        stats::standardise(&mut out[start..]);
    }
}

#[derive(Default)]
struct Scratch {
    targets: Vec<f64>,
    pasts: Vec<f64>,
    with_targets: Vec<f64>,
    with_pasts: Vec<f64>,
    gains: Vec<f64>,
    residuals: Residuals<1>,
}

/// One subsample and its regulators.
struct Run {
    samples: Vec<usize>,
    genes: Vec<usize>,
    vectors: Vec<f64>,
    correlations: Vec<f64>,
}

impl Stepwise<'_> {
    fn draw(&self, number: usize, seed: u64) -> Run {
        let (mut stream, n_samples) = (random::stream(seed, self.purpose, number), self.predictors.gene(0).len());
        let mut samples = random::subsample(n_samples, &mut stream);
        if samples.len() > MOST_SAMPLES {
            samples = random::permutation(n_samples, &mut stream)[..MOST_SAMPLES].to_vec();
            samples.sort_unstable();
        }
        let (genes, mut vectors) =
            (random::permutation(self.regulators, &mut stream)[..tried(self.regulators)].to_vec(), Vec::new());
        gather(self.predictors, genes.iter().copied(), &samples, &mut vectors);
        Run { correlations: linalg::gram(linalg::view(&vectors, samples.len())), samples, genes, vectors }
    }

    fn select(&self, run: &Run, targets: Range<usize>, credits: &mut [f32], scratch: &mut Scratch) {
        let Scratch { targets: values, pasts, with_targets, with_pasts, gains, residuals } = scratch;
        let (width, tried) = (run.samples.len(), run.genes.len());
        let correlate = |vectors: &Vectors, values: &mut Vec<f64>, out: &mut Vec<f64>| {
            gather(vectors, targets.clone(), &run.samples, values);
            out.resize(targets.len() * tried, 0.0);
            linalg::dot_rows(out, values, &run.vectors, width);
        };
        correlate(self.later.unwrap_or(self.predictors), values, with_targets);
        let given = usize::from(self.later.is_some());
        if given == 1 {
            correlate(self.predictors, pasts, with_pasts);
        }
        gains.resize(tried, 0.0);
        vectorised!(
            for (at, (target, credits)) in targets.clone().zip(credits.chunks_mut(self.regulators)).enumerate() {
                // The target's own past, where it is given, is one more candidate after the regulators.
                let (with_target, with_past) =
                    (&with_targets[at * tried..][..tried], with_pasts.get(at * tried..).unwrap_or_default());
                let memory = if given == 1 {
                    simd::dot(&values[at * width..][..width], &pasts[at * width..][..width])
                } else {
                    0.0
                };
                residuals.start(tried + given, STEPS + 1, |_, candidate| {
                    with_target.get(candidate).copied().unwrap_or(memory)
                });
                if given == 1 {
                    residuals.condition(0, tried, 0, |out| {
                        out[..tried].copy_from_slice(&with_past[..tried]);
                        out[tried] = 1.0;
                    });
                }
                let own =
                    if target < self.regulators { run.genes.iter().position(|&gene| gene == target) } else { None };
                for depth in given..given + STEPS.min(width.saturating_sub(2)) {
                    for ((gain, &variance), covariance) in
                        gains.iter_mut().zip(residuals.variances(depth)).zip(residuals.covariances(depth, 0))
                    {
                        // Rounded, so that among genes that tie on paper the first in this run's random order is taken.
                        *gain =
                            if variance > 1e-6 { f64::from((covariance * covariance / variance) as f32) } else { 0.0 };
                    }
                    own.into_iter().for_each(|own| gains[own] = 0.0);
                    let Some((best, gain)) = simd::argmax(gains).filter(|&(_, gain)| gain > 1e-12) else { break };
                    credits[run.genes[best]] += (gain / (1.0 - memory * memory).max(1e-6)) as f32;
                    residuals.condition(depth, best, 0, |out| {
                        out[..tried].copy_from_slice(&run.correlations[best * tried..][..tried]);
                        out[tried..].fill(with_past.get(best).copied().unwrap_or(0.0));
                    });
                }
            }
        );
    }

    /// Adds the credits of `runs` runs to `credits`, which holds, block by block and target by target, every regulator's.
    pub fn credit(
        &self,
        blocks: &[Range<usize>],
        runs: usize,
        credits: &mut [Vec<f32>],
        context: &Context,
    ) -> Result<()> {
        let (credits, inner): (Vec<Mutex<&mut Vec<f32>>>, _) =
            (credits.iter_mut().map(Mutex::new).collect(), context.inner());
        context.begin(self.purpose, runs);
        // A few runs are drawn at a time, so that drawing is parallel too and each block stays in the cache for all.
        for numbers in crate::context::blocks(0..runs, (4_000_000 / tried(self.regulators).pow(2)).clamp(2, 16)) {
            let drawn = inner.map("", numbers, || (), |(), number| self.draw(number, context.seed))?;
            inner.fold("", 0..blocks.len(), Scratch::default, |scratch, block| {
                let mut credits = credits[block].lock().expect("each block has one worker");
                drawn.iter().for_each(|run| self.select(run, blocks[block].clone(), &mut credits, scratch));
            })?;
            drawn.iter().for_each(|_| context.advance());
        }
        Ok(())
    }
}
