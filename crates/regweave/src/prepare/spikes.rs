//! No edge from a handful of samples: a gene's spikes are clipped before a method sees it.
//!
//! A spike is one of a gene's few most extreme values, far beyond what its other samples allow and with much of its
//! variance. Two unrelated genes with a spike in the same sample correlate strongly. So a spike is drawn in to the most
//! extreme of the other values, and a marker of more than a handful of samples keeps its shape. Perturbed samples are
//! exempt, because there a single sample is the signal.
//!
//! Most genes are cleared by their range and variance, so the search costs a few passes over the values.

use crate::data::Expression;
use crate::{linalg, stats};

/// At most so many samples are a handful. More that agree are a group, whose markers are real.
const HANDFUL: usize = 3;
/// A handful is also at most one sample in so many, because in a small table a few samples are a whole condition.
const SAMPLES_PER_SPIKE: usize = 10;
/// Gaussian noise reaches the level of a spike in one value of so many, so that a clean table has none.
const RARITY: f64 = 1e7;
/// Clipping must remove this share of the variance. Spikes with less add no more than that to any correlation, and are
/// the ordinary tail of a skewed gene.
const LEAST_SHARE_REMOVED: f64 = 0.15;
/// If the handful still holds more than this share of the variance once clipped, the gene has nothing else to show, and
/// is made constant.
const LARGEST_SHARE_LEFT: f64 = 0.5;

/// `data` with its spikes clipped, and the genes that had any; or as they are, if no two genes share a spike.
pub(crate) fn clip_spikes(data: &Expression) -> (Expression, Vec<usize>) {
    let Some(clipping) = Clipping::if_needed(data) else { return (data.clone(), Vec::new()) };
    let spiky_genes = (0..data.n_genes()).filter(|&gene| clipping.limits[gene].is_some()).collect();
    let clipped = data.with_values(move |gene, values| clipping.apply(gene, values));
    (clipped, spiky_genes)
}

/// The values between which a gene is held.
#[derive(Clone, Copy)]
struct Limits {
    low: f64,
    high: f64,
}

/// How a table is clipped.
struct Clipping {
    /// Per gene, its limits if it has spikes.
    limits: Vec<Option<Limits>>,
    /// The samples that may be clipped: those that are neither perturbed nor fitted exactly.
    judged_samples: Vec<usize>,
    /// The orthonormal rows that were regressed out, and the samples that they fit exactly.
    covariates: Vec<f64>,
    fitted_exactly: Vec<usize>,
}

impl Clipping {
    fn if_needed(data: &Expression) -> Option<Self> {
        let layout = data.layout();
        // In a guessed screen any sample may be a knock-out.
        if !layout.clips_spikes || layout.design.is_guessed {
            return None;
        }
        let fitted_exactly = linalg::fitted_exactly(&layout.covariates, data.n_samples());
        let is_perturbed = |sample: usize| layout.design.perturbed.get(sample).is_some_and(|genes| !genes.is_empty());
        let is_judged = |&sample: &usize| !is_perturbed(sample) && fitted_exactly.binary_search(&sample).is_err();
        let judged_samples: Vec<usize> = (0..data.n_samples()).filter(is_judged).collect();

        let criterion = Criterion::new(judged_samples.len().min(data.free_samples()))?;
        let limits = data.map_genes(|_, values| {
            if judged_samples.len() == values.len() {
                criterion.limits(values)
            } else {
                criterion.limits(judged_samples.iter().map(|&sample| values[sample]).collect())
            }
        });
        let clipping = Self { limits, judged_samples, covariates: layout.covariates.clone(), fitted_exactly };
        clipping.any_spike_is_shared(data).then_some(clipping)
    }

    /// Whether two genes have a spike in the same sample. Only then can spikes make an edge.
    fn any_spike_is_shared(&self, data: &Expression) -> bool {
        // Others of the handful may lie just beyond the limits, so a spike must reach this share of its gene's largest.
        const LEAST_SHARE_OF_LARGEST: f64 = 0.5;
        let mut has_spike = vec![false; data.n_samples()];
        for (gene, limits) in self.limits.iter().enumerate() {
            let Some(Limits { low, high }) = *limits else { continue };
            let values = data.gene(gene);
            let excess = |sample: usize| (low - values[sample]).max(values[sample] - high);
            let largest = self.judged_samples.iter().map(|&sample| excess(sample)).fold(0.0, f64::max);
            for &sample in &self.judged_samples {
                if excess(sample) > LEAST_SHARE_OF_LARGEST * largest {
                    if has_spike[sample] {
                        return true;
                    }
                    has_spike[sample] = true;
                }
            }
        }
        false
    }

    fn apply(&self, gene: usize, values: &mut [f64]) {
        let Some(Limits { low, high }) = self.limits[gene] else { return };
        let has_perturbed_samples = self.judged_samples.len() + self.fitted_exactly.len() < values.len();
        if low == high && !has_perturbed_samples {
            values.fill(low);
            return;
        }
        for &sample in &self.judged_samples {
            values[sample] = values[sample].max(low).min(high);
        }
        if !self.covariates.is_empty() {
            self.regress_again(values);
        }
    }

    /// Clipping brings back a little of the covariates, which the methods take to be gone.
    fn regress_again(&self, values: &mut [f64]) {
        let mean = stats::mean(values);
        for value in values.iter_mut() {
            *value -= mean;
        }
        linalg::project_out(values, &self.covariates);
        for &sample in &self.fitted_exactly {
            values[sample] = 0.0;
        }
    }
}

/// What counts as a spike among a given number of samples.
struct Criterion {
    handful: usize,
    /// In standard deviations of the other samples.
    least_distance: f64,
}

impl Criterion {
    /// `None` if the samples are too few for any to be a handful.
    fn new(n_samples: usize) -> Option<Self> {
        let handful = HANDFUL.min(n_samples / SAMPLES_PER_SPIKE);
        if handful == 0 {
            return None;
        }
        // A value's distance from the mean of the n - 1 others follows Student's t with n - 2 degrees of freedom.
        let least_distance = stats::critical_t(1.0 / RARITY, n_samples as f64 - 2.0);
        Some(Self { handful, least_distance })
    }

    /// The limits of a gene with these values, if it has spikes.
    fn limits(&self, mut values: Vec<f64>) -> Option<Limits> {
        let handful = self.handful as f64;
        let mean = stats::mean(&values);
        let (low, high) = stats::range(&values);
        let furthest_from = |centre: f64| (high - centre).max(centre - low);
        let squares_before = sum_of_squares(&values);

        // Most genes end here: even a handful that all lay as far out as the furthest value would hold too little.
        let furthest = furthest_from(mean);
        if handful * furthest * furthest <= LEAST_SHARE_REMOVED * squares_before {
            return None;
        }

        // Set the handful apart, and see whether it lies beyond what the other values allow.
        let furthest_first = |a: &f64, b: &f64| (b - mean).abs().total_cmp(&(a - mean).abs());
        values.select_nth_unstable_by(self.handful, furthest_first);
        let others = &values[self.handful..];
        let centre = stats::mean(others);
        let (least, most) = stats::range(others);
        let reach = (most - centre).max(centre - least);
        // The handful counts as if it lay as far out as the others reach, or the deviation would be too small.
        let squares_of_handful = handful * reach * reach;
        let deviation = ((sum_of_squares(others) + squares_of_handful) / (values.len() - 1) as f64).sqrt();
        if furthest_from(centre) <= self.least_distance * deviation {
            return None;
        }

        // Clip on trial, and see whether that makes a difference.
        let limits = Limits { low: centre - reach, high: centre + reach };
        for value in &mut values {
            *value = value.max(limits.low).min(limits.high);
        }
        let squares_after = sum_of_squares(&values);
        if squares_after >= (1.0 - LEAST_SHARE_REMOVED) * squares_before {
            return None;
        }
        let rests_on_handful = squares_of_handful > LARGEST_SHARE_LEFT * squares_after;
        Some(if rests_on_handful { Limits { low: centre, high: centre } } else { limits })
    }
}

/// About the mean.
fn sum_of_squares(values: &[f64]) -> f64 {
    (values.len() as f64 - 1.0) * stats::variance(values)
}
