//! No edge from a handful of samples: a gene's spikes are clipped before a method sees it.
//!
//! A spike is one of a gene's few most extreme values, far beyond what its other samples allow and with much of its
//! variance. It is drawn in to the most extreme of those others, so a marker of more than a handful of samples keeps its shape.
//! Perturbed samples are exempt, because there a single sample is the signal.

use crate::data::Expression;
use crate::{linalg, stats};

/// At most so many samples are a handful, and at most a tenth of all.
const HANDFUL: usize = 3;
/// Gaussian noise reaches the level of a spike in one value of so many, so that a clean table has none.
const RARITY: f64 = 1e7;
/// Clipping must remove this share of the variance. Spikes with less add no more than that to any correlation, and are
/// the ordinary tail of a skewed gene.
const LEAST_SHARE: f64 = 0.15;
/// If the handful still holds more than this share of the variance once clipped, the gene has nothing else to show, and
/// is made constant.
const MOST_LEFT: f64 = 0.5;

/// The values between which a gene is held.
#[derive(Clone, Copy)]
struct Limits {
    low: f64,
    high: f64,
}

struct Criterion {
    handful: usize,
    /// In standard deviations of the other samples.
    least_distance: f64,
}

impl Criterion {
    fn new(n_samples: usize) -> Option<Self> {
        let handful = HANDFUL.min(n_samples / 10);
        (handful > 0).then(|| Self { handful, least_distance: stats::critical_t(1.0 / RARITY, n_samples as f64 - 2.0) })
    }

    fn limits(&self, mut values: Vec<f64>) -> Option<Limits> {
        let (count, mean) = (values.len() as f64, stats::mean(&values));
        let (low, high) = stats::range(&values);
        let squares = |values: &[f64]| (count - 1.0) * stats::variance(values);
        let all_squares = squares(&values);
        let furthest = (high - mean).max(mean - low);
        if self.handful as f64 * furthest * furthest <= LEAST_SHARE * all_squares {
            return None;
        }
        let further_out = |a: &f64, b: &f64| (b - mean).abs().total_cmp(&(a - mean).abs());
        values.select_nth_unstable_by(self.handful, further_out);
        let others = &values[self.handful..];
        let (centre, (least, most)) = (stats::mean(others), stats::range(others));
        let next = (most - centre).max(centre - least);
        // The handful counts as if it lay where the next sample does, or the deviation would be too small.
        let other_squares = (others.len() - 1) as f64 * stats::variance(others);
        let deviation = ((other_squares + self.handful as f64 * next * next) / (count - 1.0)).sqrt();
        if (high - centre).max(centre - low) <= self.least_distance * deviation {
            return None;
        }
        let limits = Limits { low: centre - next, high: centre + next };
        values.iter_mut().for_each(|value| *value = value.max(limits.low).min(limits.high));
        let left = squares(&values);
        if left >= (1.0 - LEAST_SHARE) * all_squares {
            return None;
        }
        let rests_on_handful = self.handful as f64 * next * next > MOST_LEFT * left;
        Some(if rests_on_handful { Limits { low: centre, high: centre } } else { limits })
    }
}

/// Whether two genes have a spike in the same sample. Only then can spikes make an edge.
fn are_shared(data: &Expression, limits: &[Option<Limits>], samples: &[usize]) -> bool {
    let mut has_spike = vec![false; data.n_samples()];
    for (gene, limits) in limits.iter().enumerate() {
        let Some(Limits { low, high }) = *limits else { continue };
        let values = data.gene(gene);
        let excess = |sample: usize| (low - values[sample]).max(values[sample] - high);
        let largest = samples.iter().map(|&sample| excess(sample)).fold(0.0, f64::max);
        for &sample in samples.iter().filter(|&&sample| excess(sample) > largest / 2.0) {
            if std::mem::replace(&mut has_spike[sample], true) {
                return true;
            }
        }
    }
    false
}

/// `data` with its spikes clipped, and the genes that had any; or as they are, if no two genes share a spike.
pub(crate) fn clip_spikes(data: &Expression) -> (Expression, Vec<usize>) {
    let layout = data.layout();
    let covariates = layout.covariates.clone();
    let fitted = linalg::fitted_exactly(&covariates, data.n_samples());
    let is_unperturbed = |sample: usize| layout.design.perturbed.get(sample).is_none_or(Vec::is_empty);
    let is_judged = |&sample: &usize| is_unperturbed(sample) && fitted.binary_search(&sample).is_err();
    let samples: Vec<usize> = (0..data.n_samples()).filter(is_judged).collect();
    let criterion = Criterion::new(samples.len().min(data.free_samples()));
    let Some(criterion) = criterion.filter(|_| layout.clips_spikes && !layout.design.is_guessed) else {
        return (data.clone(), Vec::new());
    };
    let limits = data.map_genes(|_, values| match samples.len() == values.len() {
        true => criterion.limits(values),
        false => criterion.limits(samples.iter().map(|&sample| values[sample]).collect()),
    });
    if !are_shared(data, &limits, &samples) {
        return (data.clone(), Vec::new());
    }
    let spiky = (0..data.n_genes()).filter(|&gene| limits[gene].is_some()).collect();
    let has_perturbed = samples.len() + fitted.len() < data.n_samples();
    let clip = move |gene: usize, values: &mut [f64]| {
        let Some(Limits { low, high }) = limits[gene] else { return };
        if low == high && !has_perturbed {
            return values.fill(low);
        }
        samples.iter().for_each(|&sample| values[sample] = values[sample].max(low).min(high));
        if !covariates.is_empty() {
            let mean = stats::mean(values);
            values.iter_mut().for_each(|value| *value -= mean);
            linalg::project_out(values, &covariates);
            fitted.iter().for_each(|&sample| values[sample] = 0.0);
        }
    };
    (data.with_values(clip), spiky)
}
