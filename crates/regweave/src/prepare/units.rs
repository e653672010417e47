//! Which samples are not independent: units that the sheet declares or that are near copies, and series with memory.

use std::collections::BTreeMap;

use super::survey::Survey;
use crate::data::{Design, Edge};
use crate::measure::pairs::Pairs;
use crate::measure::{Mapped, Vectors};
use crate::{Context, Result, linalg, stats};

/// A few large groups are conditions, and not copies: so many units must be left.
const FEWEST_UNITS: usize = 6;
/// The largest group of replicates, and of true copies such as a pooled reference in every batch.
const MOST_REPLICATES: usize = 12;
const MOST_COPIES: usize = 48;
/// Every two samples are compared, so more than this are not.
const MOST_SAMPLES: usize = 10_000;

/// Samples in units, and units in series.
#[derive(Default)]
pub(super) struct Grouping {
    /// Every sample is in one.
    pub units: Vec<Vec<usize>>,
    /// The units of each series of two or more, in order.
    pub series: Vec<Vec<usize>>,
}

impl Grouping {
    /// From the time points of some series. Every other sample is a unit of its own.
    pub fn new(series: Vec<Vec<Vec<usize>>>, n_samples: usize) -> Self {
        let mut grouping = Self::default();
        let mut is_alone = vec![true; n_samples];
        for points in series {
            points.iter().flatten().for_each(|&sample| is_alone[sample] = false);
            if points.len() > 1 {
                grouping.series.push((grouping.units.len()..grouping.units.len() + points.len()).collect());
            }
            grouping.units.extend(points);
        }
        grouping.units.extend((0..n_samples).filter(|&sample| is_alone[sample]).map(|sample| vec![sample]));
        grouping
    }

    /// From the sample sheet. A subject is a unit; one that was followed over time is a series of its time points.
    pub fn declared(subjects: Option<&[Option<&str>]>, design: &Design, n_samples: usize) -> Self {
        let time_point = |sample: usize| {
            design.times.get(sample).filter(|(_, time)| !time.is_nan()).map(|(name, time)| (name, *time))
        };
        let mut by_subject: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (sample, subject) in subjects.unwrap_or_default().iter().enumerate() {
            if let Some(subject) = subject {
                by_subject.entry(subject).or_default().push(sample);
            }
        }
        let mut series: Vec<Vec<Vec<usize>>> = Vec::new();
        for mut samples in by_subject.into_values() {
            samples.sort_by(|&a, &b| time_point(a).partial_cmp(&time_point(b)).expect("no time here is NaN"));
            series.push(samples.chunk_by(|&a, &b| time_point(a) == time_point(b)).map(<[usize]>::to_vec).collect());
        }
        // If no subject was followed, each lies within a time point, and those are the larger units.
        if series.iter().all(|points| points.len() == 1) {
            series.retain(|points| time_point(points[0][0]).is_none());
            series.extend(design.series_of_timed_samples());
        }
        Self::new(series, n_samples)
    }

    pub fn has_repeats(&self) -> bool {
        self.units.iter().any(|unit| unit.len() > 1)
    }

    /// The mean correlation between two samples of one unit, over `standardised` genes.
    pub fn likeness(&self, standardised: &Survey) -> f64 {
        let repeated = || self.units.iter().filter(|unit| unit.len() > 1);
        let of_gene = |gene: &[f64]| {
            let within: f64 = repeated()
                .map(|unit| {
                    let mean = unit.iter().map(|&sample| gene[sample]).sum::<f64>() / unit.len() as f64;
                    unit.iter().map(|&sample| (gene[sample] - mean).powi(2)).sum::<f64>()
                })
                .sum();
            1.0 - within * (gene.len() - 1) as f64 / (gene.len() - self.units.len()) as f64
        };
        if self.has_repeats() { stats::mean(&standardised.map(of_gene)).clamp(0.0, 1.0) } else { 0.0 }
    }

    /// The root mean square of the genes' correlations between one time point and the next, if they are more than chance.
    pub fn memory(&self, genes: &Survey) -> Option<f64> {
        // In standard errors.
        const CLEARLY: f64 = 4.0;
        // A correlation of 1 would leave no independent sample.
        const LARGEST: f64 = 0.95;
        let steps = || self.series.iter().flat_map(|series| series.windows(2));
        let (n_steps, n_units) = (steps().count() as f64, self.units.len() as f64);
        let squared = |gene: &[f64]| {
            let level = |unit: &Vec<usize>| unit.iter().map(|&sample| gene[sample]).sum::<f64>() / unit.len() as f64;
            let mut levels: Vec<f64> = self.units.iter().map(level).collect();
            stats::standardise(&mut levels);
            let products: f64 = steps().map(|step| levels[step[0]] * levels[step[1]]).sum();
            // Centring gives independent units a correlation of -1 / (units - 1).
            (products * n_units / n_steps + 1.0 / (n_units - 1.0)).powi(2)
        };
        if self.series.is_empty() {
            return None;
        }
        // Without memory a squared correlation is a chi-square variable over the number of steps.
        let excess = stats::mean(&genes.map(squared)) - 1.0 / n_steps;
        let error = (2.0 / genes.n_genes() as f64).sqrt() / n_steps;
        (excess > CLEARLY * error).then(|| excess.sqrt().min(LARGEST))
    }
}

/// Groups of samples that are much closer to each other than to any other sample, by `standardised` genes.
pub(super) fn near_copies(standardised: &Survey, context: &Context) -> Result<Vec<Vec<usize>>> {
    // A distance here is one less the correlation. Copies are at most this share as far apart as from the next sample.
    const COPIES: f64 = 0.35;
    // Looser groups also arise by chance, and count only if they are the rule: if they hold this share of the samples.
    const REPLICATES: f64 = 0.8;
    const WIDESPREAD: f64 = 0.25;
    let (n_genes, n_samples) = (standardised.n_genes(), standardised.n_samples);
    let (most_replicates, most_copies) =
        (MOST_REPLICATES.min(n_samples / FEWEST_UNITS), MOST_COPIES.min(n_samples / 3));
    if most_replicates < 2 || n_samples > MOST_SAMPLES {
        return Ok(Vec::new());
    }
    let mut samples = linalg::transposed(&standardised.values, n_samples);
    samples.chunks_mut(n_genes).for_each(stats::normalise);
    let samples = Vectors::new(samples, n_genes);
    // As information, a negative correlation counts as none.
    let neighbours = Pairs::new(&Mapped(&samples, &|_| {}), n_samples).nearest(&|_| most_copies, &context.inner())?;
    let held = |groups: &[Vec<usize>]| groups.iter().map(Vec::len).sum::<usize>();
    let replicates = isolated_groups(&neighbours, REPLICATES, most_replicates);
    let copies = isolated_groups(&neighbours, COPIES, most_copies);
    Ok(if held(&replicates) as f64 >= WIDESPREAD * n_samples as f64 && held(&replicates) >= held(&copies) {
        replicates
    } else if n_samples - held(&copies) + copies.len() >= FEWEST_UNITS {
        copies
    } else {
        isolated_groups(&neighbours, COPIES, most_replicates)
    })
}

/// The largest groups, of up to `most`, in which each member is at most `ratio` times as far from the others as from any
/// other sample. `neighbours` holds each sample's nearest, best first.
fn isolated_groups(neighbours: &[Vec<Edge>], ratio: f64, most: usize) -> Vec<Vec<usize>> {
    let group_around = |sample: usize, size: usize| {
        let nearest = &neighbours[sample];
        // Exact copies are apart by rounding alone, which must not split them.
        let distance = |edge: &Edge| (1.0 - edge.score).max(1e-9);
        (distance(&nearest[size - 2]) <= ratio * distance(&nearest[size - 1])).then(|| {
            let mut members: Vec<usize> =
                nearest[..size - 1].iter().map(|edge| edge.ends().1).chain([sample]).collect();
            members.sort_unstable();
            members
        })
    };
    let mut groups = Vec::new();
    for sample in 0..neighbours.len() {
        let is_mutual =
            |group: &Vec<usize>| group.iter().all(|&member| group_around(member, group.len()).as_ref() == Some(group));
        let largest = (2..=most).rev().filter_map(|size| group_around(sample, size)).find(is_mutual);
        groups.extend(largest.filter(|group| group[0] == sample));
    }
    groups
}
