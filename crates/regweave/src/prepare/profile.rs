//! A first look at every row of the table, before any is filtered out, and the choice of the genes for a survey.

use rayon::prelude::*;

use super::gene::Gene;
use super::work::Work;
use crate::simd::vectorised;
use crate::stats;

/// With fewer genes, what they have in common cannot be told from what a sample does to them: such a panel was probably
/// chosen for being related. It gets no scales, weights or near copies.
const FEWEST_GENES_BEYOND_PANEL: usize = 50;
/// A blank is a value that is missing or tied on its gene's floor, and so says little about its sample. A gene with no
/// more than this share of blanks is well measured.
const FEW_BLANKS: f64 = 0.1;
/// Samples are judged by so many genes, which gives a median over genes to about 4%.
const SURVEYED_GENES: usize = 1000;
/// Of very many samples fewer genes are taken, so that a survey holds no more than so many values (32 MB).
const SURVEYED_VALUES: usize = 4_000_000;
/// But never fewer than this, which still gives a median to about 12%.
const FEWEST_SURVEYED_GENES: usize = 100;

/// `part` as a share of `whole`. Division rounds correctly, so 3 of 30 is exactly the constant 0.1, and a comparison
/// with such a constant decides as one in whole numbers would. 0 of 0 is NaN, which fails every comparison.
pub(super) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole as f64
}

/// Whether `part` is more than half of `whole`.
pub(super) fn is_majority(part: usize, whole: usize) -> bool {
    2 * part > whole
}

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
        let unstored_zeros = n_samples.saturating_sub(stored.len());
        if unstored_zeros > 0 {
            lowest = lowest.min(0.0);
            highest = highest.max(0.0);
        }
        let missing = vectorised!(stored.iter().filter(|value| value.is_nan()).count());
        let mut above_floor = vectorised!(stored.iter().filter(|&&value| value > lowest).count());
        if lowest < 0.0 {
            above_floor += unstored_zeros;
        }
        let on_floor = n_samples.saturating_sub(missing + above_floor);
        Self { lowest, highest, missing, on_floor, above_floor }
    }

    /// How many samples are on a floor of 0.
    pub fn zeros(&self) -> usize {
        if self.lowest == 0.0 { self.on_floor } else { 0 }
    }

    /// How many samples tie on the floor. One is not counted, because any gene has a lowest value.
    pub fn undetected(&self) -> usize {
        self.on_floor - 1
    }

    fn varies(&self) -> bool {
        self.above_floor > 0 && (self.highest - self.lowest).is_finite()
    }
}

/// The rows of the table that vary, in the order of their names.
pub(super) struct Rows {
    pub genes: Vec<Gene>,
    /// One for each of `genes`.
    pub profiles: Vec<Profile>,
    pub n_samples: usize,
}

impl Rows {
    pub fn new(work: &Work) -> Self {
        let n_samples = work.samples.len();
        let if_varying = |gene: &Gene| {
            let profile = Profile::of(work.stored(gene), n_samples);
            profile.varies().then(|| (gene.clone(), profile))
        };
        let (genes, profiles) =
            work.genes.par_iter().with_min_len(work.genes_per_task()).filter_map(if_varying).unzip();
        Self { genes, profiles, n_samples }
    }

    /// Whether the genes are too few to judge a sample by.
    pub fn is_panel(&self) -> bool {
        self.genes.len() < FEWEST_GENES_BEYOND_PANEL
    }

    pub fn n_values(&self) -> usize {
        self.genes.len() * self.n_samples
    }

    pub fn lowest(&self) -> f64 {
        self.profiles.iter().map(|profile| profile.lowest).fold(f64::INFINITY, f64::min)
    }

    pub fn highest(&self) -> f64 {
        self.profiles.iter().map(|profile| profile.highest).fold(f64::NEG_INFINITY, f64::max)
    }

    /// How many of the rows are wanted.
    pub fn count(&self, is_wanted: impl Fn(&Profile) -> bool) -> usize {
        self.profiles.iter().filter(|profile| is_wanted(profile)).count()
    }

    /// Up to `count` of the rows that are wanted, evenly spaced.
    pub fn evenly_spaced(&self, count: usize, is_wanted: impl Fn(&Profile) -> bool) -> Vec<Gene> {
        let wanted: Vec<usize> = (0..self.genes.len()).filter(|&row| is_wanted(&self.profiles[row])).collect();
        let count = count.min(wanted.len());
        (0..count).map(|at| self.genes[wanted[at * wanted.len() / count]].clone()).collect()
    }

    /// The genes by which the samples are judged: well-measured ones, or the best that there are. Up to `multiple`
    /// times their usual number is taken.
    pub fn surveyed(&self, multiple: usize) -> Vec<Gene> {
        // If too few genes are well measured, the next best make up the number, but none from the worse half.
        const LARGEST_SHARE_TAKEN: f64 = 0.5;
        if self.genes.is_empty() {
            return Vec::new();
        }
        let count = multiple * (SURVEYED_VALUES / self.n_samples).clamp(FEWEST_SURVEYED_GENES, SURVEYED_GENES);
        let blanks = |profile: &Profile| share(profile.missing + profile.undetected(), self.n_samples);
        let mut blanks_of_all: Vec<f64> = self.profiles.iter().map(blanks).collect();
        let share_taken = share(count, self.genes.len()).min(LARGEST_SHARE_TAKEN);
        let most_blanks = stats::quantile(&mut blanks_of_all, share_taken).max(FEW_BLANKS);
        self.evenly_spaced(count, |profile| blanks(profile) <= most_blanks)
    }
}
