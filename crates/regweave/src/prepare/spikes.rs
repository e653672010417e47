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

/// `data` with its spikes clipped, and the genes that had any; or as they are, if no two genes share a spike.
pub(crate) fn clip_spikes(data: &Expression) -> (Expression, Vec<usize>) {
    let layout = data.layout();
    let is_unperturbed = |&sample: &usize| layout.design.perturbed.get(sample).is_none_or(Vec::is_empty);
    let samples: Vec<usize> = (0..data.n_samples()).filter(is_unperturbed).collect();
    let Some(criterion) = Criterion::new(samples.len()).filter(|_| layout.clips_spikes && !layout.design.is_guessed)
    else {
        return (data.clone(), Vec::new());
    };
    let limits = data.map_genes(|_, values| match samples.len() == values.len() {
        true => criterion.limits(values),
        false => criterion.limits(samples.iter().map(|&sample| values[sample]).collect()),
    });
    let spiky: Vec<usize> = (0..data.n_genes()).filter(|&gene| limits[gene].is_some()).collect();
    // Spikes make an edge only where two genes have one in the same sample.
    let mut spikes_in = vec![0; data.n_samples()];
    for (gene, Limits { low, high }) in spiky.iter().filter_map(|&gene| Some((gene, limits[gene]?))) {
        let values = data.gene(gene);
        let distance = |sample: usize| (low - values[sample]).max(values[sample] - high);
        let furthest = samples.iter().map(|&sample| distance(sample)).fold(0.0, f64::max);
        samples.iter().for_each(|&sample| spikes_in[sample] += usize::from(distance(sample) > furthest / 2.0));
    }
    if spikes_in.iter().all(|&count| count < 2) {
        return (data.clone(), Vec::new());
    }
    let covariates = layout.covariates.clone();
    let clipped = data.with_values(move |gene, values| {
        if let Some(Limits { low, high }) = limits[gene] {
            samples.iter().for_each(|&sample| values[sample] = values[sample].max(low).min(high));
            if !covariates.is_empty() {
                let mean = stats::mean(values);
                values.iter_mut().for_each(|value| *value -= mean);
                linalg::project_out(values, &covariates);
            }
        }
    });
    (clipped, spiky)
}
