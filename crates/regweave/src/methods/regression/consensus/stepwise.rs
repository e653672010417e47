//! Randomised forward selection: on many subsamples, each target takes a few predictors from a random part of the
//! regulators, and each is credited with the variance that it explains.
//!
//! A *run* is one subsample with its regulators. All targets share it, so its correlations are matrix products, and a
//! step of one target is then a pass over the run's regulators that does not touch the samples.

use std::ops::Range;
use std::sync::Mutex;

use crate::measure::Vectors;
use crate::measure::conditional::Residuals;
use crate::simd::{self, vectorised};
use crate::{Context, Result, linalg, random, stats};

/// The predictors that a target takes in a run. Most genes have fewer direct regulators, so later steps would mostly
/// credit noise.
const STEPS: usize = 5;
/// The share of the regulators that a run tries. In a small part a strong regulator is often absent, so those that are
/// correlated with it get their turn. In a large part an indirect one more often meets the gene that explains it away.
const SHARE_OF_REGULATORS: f64 = 0.3;
/// A run holds the correlations among its regulators, which for this many take 18 MB.
const MOST_REGULATORS: usize = 1500;
/// With this many samples a correlation has a standard error near 0.02. Time is then better spent on more runs.
pub(super) const MOST_SAMPLES: usize = 2000;
/// A gene with less than this of its variance left repeats the chosen ones, and nothing is divided by that.
const LEAST_VARIANCE: f64 = 1e-6;
/// A smaller gain is rounding error: nothing is left to explain.
const LEAST_GAIN: f64 = 1e-12;

pub(super) struct Stepwise<'a> {
    /// The values of all genes as predictors.
    pub predictors: &'a Vectors,
    /// Their values one time point later, if that is what is predicted. A target's own past is then given.
    pub later: Option<&'a Vectors>,
    pub regulators: usize,
    /// Names the random streams, and the stage.
    pub purpose: &'a str,
}

/// How many regulators a run tries. One of them can be the target itself, so it takes two at least.
fn tried(regulators: usize) -> usize {
    let share = (SHARE_OF_REGULATORS * regulators as f64).round() as usize;
    share.clamp(2, MOST_REGULATORS).min(regulators)
}

/// How many runs are drawn at a time. With several, drawing is parallel too, and a block of targets stays in the cache
/// for all of them.
fn runs_at_a_time(regulators: usize) -> usize {
    // These take 32 MB.
    const HELD_CORRELATIONS: usize = 4_000_000;
    (HELD_CORRELATIONS / tried(regulators).pow(2)).clamp(2, 16)
}

/// Roughly what one run costs per target, in nanoseconds: a fixed part, gathering the samples, and for each regulator
/// the steps and a correlation.
pub(super) fn nanos(regulators: usize, n_samples: usize) -> f64 {
    // A subsample holds 63.2% of the samples.
    let samples = (random::SUBSAMPLE_SHARE * n_samples as f64).min(MOST_SAMPLES as f64);
    300.0 + 1.5 * samples + tried(regulators) as f64 * (4.0 + 0.02 * samples)
}

/// Writes the unit vectors of `genes` in `samples`.
fn gather(vectors: &Vectors, genes: impl Iterator<Item = usize>, samples: &[usize], out: &mut Vec<f64>) {
    out.clear();
    for gene in genes {
        let values = vectors.gene(gene);
        let start = out.len();
        out.extend(samples.iter().map(|&sample| values[sample]));
        stats::standardise(&mut out[start..]);
    }
}

/// One subsample and its regulators, which are the *candidates*.
struct Run {
    samples: Vec<usize>,
    /// The gene number of each candidate. They are in random order.
    genes: Vec<usize>,
    /// Each candidate's unit vector in the samples.
    vectors: Vec<f64>,
    /// The correlations among the candidates, row by row.
    correlations: Vec<f64>,
}

/// A block of genes in the samples of a run.
#[derive(Default)]
struct Block {
    /// Each gene's unit vector.
    vectors: Vec<f64>,
    /// Gene by gene, its correlation with each candidate.
    correlations: Vec<f64>,
}

impl Block {
    fn fill(&mut self, vectors: &Vectors, genes: Range<usize>, run: &Run) {
        self.correlations.resize(genes.len() * run.genes.len(), 0.0);
        gather(vectors, genes, &run.samples, &mut self.vectors);
        linalg::dot_rows(&mut self.correlations, &self.vectors, &run.vectors, run.samples.len());
    }

    #[inline(always)]
    fn vector(&self, row: usize, run: &Run) -> &[f64] {
        &self.vectors[row * run.samples.len()..][..run.samples.len()]
    }

    #[inline(always)]
    fn with_candidates(&self, row: usize, run: &Run) -> &[f64] {
        &self.correlations[row * run.genes.len()..][..run.genes.len()]
    }
}

/// What a selection needs to know of its target.
struct Target<'a> {
    /// Its correlation with each candidate.
    with_candidates: &'a [f64],
    /// Its own place among the candidates, which it may not choose.
    own_place: Option<usize>,
    past: Option<Past<'a>>,
}

/// A target's values one time point earlier.
#[derive(Clone, Copy)]
struct Past<'a> {
    /// Their correlation with each candidate.
    with_candidates: &'a [f64],
    /// Their correlation with the target.
    memory: f64,
}

/// The buffers for selecting the predictors of one target.
#[derive(Default)]
struct Selector {
    residuals: Residuals<1>,
    /// Per candidate, the variance of the target that it would explain next.
    gains: Vec<f64>,
}

impl Selector {
    /// Selects predictors, and adds each one's gain to its gene's entry in `credits`.
    #[inline(always)]
    fn select(&mut self, run: &Run, target: &Target, credits: &mut [f32]) {
        let tried = run.genes.len();
        let first_depth = self.start(target);
        // Gains count as shares of what the target's past leaves.
        let memory = target.past.map_or(0.0, |past| past.memory);
        let to_explain = (1.0 - memory * memory).max(LEAST_VARIANCE);
        // The mean takes one degree of freedom, and one more is left so that no fit is perfect.
        let steps = STEPS.min(run.samples.len().saturating_sub(2));

        for depth in first_depth..first_depth + steps {
            let Some((best, gain)) = self.best_candidate(depth, target.own_place) else {
                break;
            };
            credits[run.genes[best]] += (gain / to_explain) as f32;
            self.residuals.condition(depth, best, 0, |out| {
                out[..tried].copy_from_slice(&run.correlations[best * tried..][..tried]);
                if let Some(past) = target.past {
                    out[tried] = past.with_candidates[best];
                }
            });
        }
    }

    /// Starts the factorisation, and returns its depth. The target's past, where it is given, is one more candidate after
    /// the regulators, and is conditioned on at once.
    #[inline(always)]
    fn start(&mut self, target: &Target) -> usize {
        let tried = target.with_candidates.len();
        self.gains.resize(tried, 0.0);
        let Some(past) = target.past else {
            self.residuals.start(tried, STEPS, |_, candidate| target.with_candidates[candidate]);
            return 0;
        };
        let with_target =
            |_, candidate| if candidate < tried { target.with_candidates[candidate] } else { past.memory };
        self.residuals.start(tried + 1, STEPS + 1, with_target);
        self.residuals.condition(0, tried, 0, |out| {
            out[..tried].copy_from_slice(past.with_candidates);
            out[tried] = 1.0;
        });
        1
    }

    /// The candidate that explains most of what is left at `depth`, with its gain, unless none explains anything.
    #[inline(always)]
    fn best_candidate(&mut self, depth: usize, own_place: Option<usize>) -> Option<(usize, f64)> {
        let left = self.residuals.variances(depth).iter().zip(self.residuals.covariances(depth, 0));
        for (gain, (&variance, covariance)) in self.gains.iter_mut().zip(left) {
            // Rounded, so that among genes that tie on paper the first in this run's random order is taken.
            *gain =
                if variance > LEAST_VARIANCE { f64::from((covariance * covariance / variance) as f32) } else { 0.0 };
        }
        if let Some(own_place) = own_place {
            self.gains[own_place] = 0.0;
        }
        simd::argmax(&self.gains).filter(|&(_, gain)| gain > LEAST_GAIN)
    }
}

/// One worker's buffers.
#[derive(Default)]
struct Scratch {
    targets: Block,
    pasts: Block,
    selector: Selector,
}

impl Stepwise<'_> {
    /// Adds the credits of `runs` runs to `credits`, which holds, block by block and target by target, every regulator's.
    pub fn credit(
        &self,
        blocks: &[Range<usize>],
        runs: usize,
        credits: &mut [Vec<f32>],
        context: &Context,
    ) -> Result<()> {
        let credits: Vec<Mutex<&mut Vec<f32>>> = credits.iter_mut().map(Mutex::new).collect();
        let inner = context.inner();
        context.begin(self.purpose, runs);
        for numbers in crate::context::blocks(0..runs, runs_at_a_time(self.regulators)) {
            let drawn = inner.map("", numbers, || (), |(), number| self.draw(number, context.seed))?;
            inner.fold("", 0..blocks.len(), Scratch::default, |scratch, block| {
                let mut credits = credits[block].lock().expect("each block has one worker");
                for run in &drawn {
                    self.credit_block(run, blocks[block].clone(), &mut credits, scratch);
                }
            })?;
            for _ in &drawn {
                context.advance();
            }
        }
        Ok(())
    }

    fn draw(&self, number: usize, seed: u64) -> Run {
        let mut stream = random::stream(seed, self.purpose, number);
        let n_samples = self.predictors.width();
        let mut samples = random::subsample(n_samples, &mut stream);
        if samples.len() > MOST_SAMPLES {
            samples = random::permutation(n_samples, &mut stream)[..MOST_SAMPLES].to_vec();
            samples.sort_unstable();
        }
        let genes = random::permutation(self.regulators, &mut stream)[..tried(self.regulators)].to_vec();
        let mut vectors = Vec::new();
        gather(self.predictors, genes.iter().copied(), &samples, &mut vectors);
        let correlations = linalg::gram(linalg::view(&vectors, samples.len()));
        Run { samples, genes, vectors, correlations }
    }

    /// Adds the credits of one run for the targets `genes`.
    fn credit_block(&self, run: &Run, genes: Range<usize>, credits: &mut [f32], scratch: &mut Scratch) {
        let Scratch { targets, pasts, selector } = scratch;
        let has_past = self.later.is_some();
        targets.fill(self.later.unwrap_or(self.predictors), genes.clone(), run);
        if has_past {
            pasts.fill(self.predictors, genes.clone(), run);
        }
        vectorised!(for (row, credits) in credits.chunks_mut(self.regulators).enumerate() {
            let gene = genes.start + row;
            let own_place = if gene < self.regulators { run.genes.iter().position(|&own| own == gene) } else { None };
            let past = has_past.then(|| Past {
                with_candidates: pasts.with_candidates(row, run),
                memory: simd::dot(targets.vector(row, run), pasts.vector(row, run)),
            });
            let target = Target { with_candidates: targets.with_candidates(row, run), own_place, past };
            selector.select(run, &target, credits);
        });
    }
}

#[test]
fn a_selection_matches_projecting_the_vectors() {
    let vectors = Vectors::of(&crate::simulate::example(), crate::measure::Correlation::Pearson, &Context::default());
    let vectors = vectors.unwrap();
    let stepwise = Stepwise { predictors: &vectors, later: None, regulators: 29, purpose: "test" };
    let run = stepwise.draw(0, 1);

    let mut target = Vec::new();
    gather(&vectors, 29..30, &run.samples, &mut target);
    let mut basis = Vec::new();
    let mut expected = [0.0; 29];
    for _ in 0..STEPS {
        let mut gains = Vec::new();
        for candidate in run.vectors.chunks(target.len()) {
            let mut left = candidate.to_vec();
            linalg::project_out(&mut left, &basis);
            let variance = simd::dot(&left, &left);
            gains.push(if variance > LEAST_VARIANCE { simd::dot(&left, &target).powi(2) / variance } else { 0.0 });
        }
        let (best, gain) = simd::argmax(&gains).unwrap();
        expected[run.genes[best]] = gain;
        linalg::extend_basis(&mut basis, run.vectors[best * target.len()..][..target.len()].to_vec());
    }

    simd::at_every_level(|| {
        let mut credits = [0.0; 29];
        stepwise.credit_block(&run, 29..30, &mut credits, &mut Scratch::default());
        for (&found, expected) in credits.iter().zip(expected) {
            assert!((f64::from(found) - expected).abs() < 1e-6);
        }
    });
}
