//! A first look at every row of the table, before any is filtered out.

use rayon::prelude::*;

use super::Work;
use super::naming::Gene;
use crate::simd::vectorised;
use crate::stats;

/// With fewer genes, what they have in common cannot be told from what a sample does to them: such a panel was probably
/// chosen for being related. It gets no scales, weights or near copies.
const FEWEST_GENES: usize = 50;
/// A gene with no more than this share of its values missing or on its floor is well measured.
const FEW_BLANKS: f64 = 0.1;
/// Samples are judged by so many genes, which gives a median over genes to about 4%.
const SURVEYED_GENES: usize = 1000;
/// Of very many samples fewer genes are taken, down to a tenth, so that they hold no more than so many values.
const SURVEYED_VALUES: usize = 4_000_000;

/// What one row holds.
#[derive(Clone, Copy)]
pub(super) struct Profile {
    pub lowest: f64,
    pub highest: f64,
    pub missing: usize,
    /// How many samples have the lowest value. It stands for the gene's zero, which survives a logarithm and z-scores.
    pub on_floor: usize,
    /// How many have a higher one.
    pub above_floor: usize,
}

impl Profile {
    /// `stored` may leave out zeros.
    pub fn of(stored: &[f64], n_samples: usize) -> Self {
        let (mut lowest, mut highest) = stats::range(stored);
        let unstored = n_samples.saturating_sub(stored.len());
        if unstored > 0 {
            (lowest, highest) = (lowest.min(0.0), highest.max(0.0));
        }
        let missing = vectorised!(stored.iter().filter(|value| value.is_nan()).count());
        let stored_above = vectorised!(stored.iter().filter(|&&value| value > lowest).count());
        let above_floor = stored_above + if lowest < 0.0 { unstored } else { 0 };
        Self { lowest, highest, missing, above_floor, on_floor: n_samples.saturating_sub(missing + above_floor) }
    }

    pub fn zeros(&self) -> usize {
        if self.lowest == 0.0 { self.on_floor } else { 0 }
    }
}

/// The rows of the table that vary, in the order of their names.
pub(super) struct Rows {
    pub genes: Vec<Gene>,
    pub profiles: Vec<Profile>,
    pub n_samples: usize,
}

impl Rows {
    pub fn new(work: &Work) -> Self {
        let n_samples = work.samples.len();
        let genes = work.genes.par_iter().with_min_len(work.genes_per_task());
        let (genes, profiles) = genes
            .map(|gene| (gene, Profile::of(work.stored(gene), n_samples)))
            .filter(|(_, profile)| profile.above_floor > 0 && (profile.highest - profile.lowest).is_finite())
            .map(|(gene, profile)| (gene.clone(), profile))
            .unzip();
        Self { genes, profiles, n_samples }
    }

    pub fn is_panel(&self) -> bool {
        self.genes.len() < FEWEST_GENES
    }

    pub fn lowest(&self) -> f64 {
        self.profiles.iter().map(|profile| profile.lowest).fold(f64::INFINITY, f64::min)
    }

    pub fn highest(&self) -> f64 {
        self.profiles.iter().map(|profile| profile.highest).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Up to `count` of the rows that are `wanted`, evenly spaced.
    pub fn some(&self, count: usize, wanted: impl Fn(&Profile) -> bool) -> Vec<Gene> {
        let rows: Vec<usize> = (0..self.genes.len()).filter(|&row| wanted(&self.profiles[row])).collect();
        let count = count.min(rows.len());
        (0..count).map(|at| self.genes[rows[at * rows.len() / count]].clone()).collect()
    }

    /// The genes by which the samples are judged: well-measured ones, or the best that there are. `effort` multiplies
    /// their usual number.
    pub fn surveyed(&self, effort: usize) -> Vec<Gene> {
        if self.genes.is_empty() {
            return Vec::new();
        }
        let count = effort * (SURVEYED_VALUES / self.n_samples).clamp(SURVEYED_GENES / 10, SURVEYED_GENES);
        let blanks = |profile: &Profile| (profile.missing + profile.on_floor - 1) as f64 / self.n_samples as f64;
        let mut all: Vec<f64> = self.profiles.iter().map(blanks).collect();
        let taken = (count as f64 / all.len() as f64).min(0.5);
        let most_blanks = stats::quantile(&mut all, taken).max(FEW_BLANKS);
        self.some(count, |profile| blanks(profile) <= most_blanks)
    }
}
