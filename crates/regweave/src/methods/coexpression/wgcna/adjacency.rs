//! From correlations to similarities, and from those to adjacencies by a soft threshold.

use crate::measure::PairMeasure;
use crate::measure::pairs::Pairs;
use crate::options::Choice;
use crate::simd::vectorised;
use crate::{Context, Result};

/// The powers that WGCNA's `pickSoftThreshold` tries. They are whole and rising, so each follows from the one before.
const POWERS: [f64; 15] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0];
/// The midpoints that are tried, which span the similarities in even steps.
const MIDPOINTS: [f64; 18] =
    [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95];
/// An adjacency that is no larger than this counts as 0. It could not change a sum, and its products would become
/// subnormal numbers, which are slow.
pub(super) const NEGLIGIBLE: f64 = 1e-100;
/// Whole powers are taken for this many values at a time, so that a copy of them fits on the stack.
const CHUNK: usize = 64;

/// How a correlation r becomes a similarity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Similarity {
    /// |r|
    Unsigned,
    /// (1 + r) / 2
    Signed,
    /// r if it is positive, else 0
    SignedHybrid,
}

impl Similarity {
    /// Turns correlations into similarities.
    pub(super) fn apply(self, values: &mut [f64]) {
        vectorised!(match self {
            Self::Unsigned => map_in_place(values, f64::abs),
            Self::Signed => map_in_place(values, |r| (1.0 + r) / 2.0),
            Self::SignedHybrid => map_in_place(values, |r| r.max(0.0)),
        });
    }
}

/// How a similarity s becomes an adjacency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Adjacency {
    /// s to a power
    Power,
    /// A logistic function of s
    Sigmoid,
}

#[inline(always)]
fn map_in_place(values: &mut [f64], function: impl Fn(f64) -> f64) {
    for value in values {
        *value = function(*value);
    }
}

/// Raises each value to a whole `power` by multiplication, which vectorises where `powf` does not.
#[inline(always)]
fn raise(values: &mut [f64], power: usize) {
    for chunk in values.chunks_mut(CHUNK) {
        let mut bases = [0.0; CHUNK];
        bases[..chunk.len()].copy_from_slice(chunk);
        for _ in 1..power {
            for (value, base) in chunk.iter_mut().zip(&bases) {
                *value *= base;
            }
        }
    }
}

/// Takes `powers` of the `bases` further by so many `steps`.
#[inline(always)]
fn raise_further(powers: &mut [f64], bases: &[f64], steps: usize) {
    for _ in 0..steps {
        for (power, base) in powers.iter_mut().zip(bases) {
            *power = if *power > NEGLIGIBLE { *power * base } else { 0.0 };
        }
    }
}

/// A family of soft thresholds. Its parameter is the power, or the sigmoid's midpoint.
#[derive(Clone, Copy)]
pub(super) struct SoftThreshold {
    pub adjacency: Adjacency,
    /// Of the sigmoid.
    pub steepness: f64,
}

impl SoftThreshold {
    /// The parameters to choose from, the mildest first.
    pub fn candidates(self) -> &'static [f64] {
        match self.adjacency {
            Adjacency::Power => &POWERS,
            Adjacency::Sigmoid => &MIDPOINTS,
        }
    }

    /// Turns similarities into adjacencies.
    pub fn apply(self, parameter: f64, values: &mut [f64]) {
        match self.adjacency {
            Adjacency::Sigmoid => map_in_place(values, |s| 1.0 / (1.0 + (self.steepness * (parameter - s)).exp())),
            Adjacency::Power if parameter.fract() != 0.0 => map_in_place(values, |s| s.powf(parameter)),
            Adjacency::Power => vectorised!(raise(values, parameter as usize)),
        }
    }

    /// For each of the [candidates](Self::candidates), every gene's connectivity: the sum of its adjacencies. One pass over
    /// the pairs gives them all.
    pub fn connectivities(self, similarity: &dyn PairMeasure, context: &Context) -> Result<Vec<Vec<f64>>> {
        let candidates = self.candidates();
        // `out` comes with the adjacencies of the candidate before.
        let adjacencies = |at: usize, similarities: &[f64], out: &mut [f64]| {
            if self.adjacency == Adjacency::Power && at > 0 {
                let steps = (candidates[at] - candidates[at - 1]) as usize;
                vectorised!(raise_further(out, similarities, steps));
            } else {
                out.copy_from_slice(similarities);
                self.apply(candidates[at], out);
            }
        };
        let by_gene =
            Pairs::new(similarity, similarity.n_genes()).gene_sums(candidates.len(), &adjacencies, context)?;
        let of_candidate = |at: usize| by_gene.iter().map(|sums| sums[at]).collect();
        Ok((0..candidates.len()).map(of_candidate).collect())
    }
}
