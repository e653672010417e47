//! Which samples are not independent: units that the sheet declares or that are near copies, and series with memory.

use super::survey::Survey;
use crate::data::{Design, Edge};
use crate::measure::pairs::Pairs;
use crate::measure::{Mapped, Vectors};
use crate::{Context, Result, linalg, simd, stats};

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

/// A sample's series and time, if it has one.
fn time_point(design: &Design, sample: usize) -> Option<&(String, f64)> {
    design.times.get(sample).filter(|(_, time)| !time.is_nan())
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

    /// From the sample sheet's times, and from `groups` of samples that repeat each other: subjects, or near copies.
    ///
    /// The replicates of a time point are one unit. If it holds several groups, or a group and other samples, each of
    /// those is a unit instead, and they follow each other in the series.
    pub fn within_time_points(groups: &[Vec<usize>], design: &Design, n_samples: usize) -> Self {
        let mut label: Vec<usize> = (0..n_samples).collect();
        for group in groups {
            group.iter().for_each(|&sample| label[sample] = group[0]);
        }
        let split = |mut samples: Vec<usize>| -> Vec<Vec<usize>> {
            samples.sort_by_key(|&sample| label[sample]);
            samples.chunk_by(|&a, &b| label[a] == label[b]).map(<[usize]>::to_vec).collect()
        };
        let units_of = |point: Vec<usize>| match split(point.clone()) {
            parts if parts.len() < point.len() => parts,
            _ => vec![point],
        };
        let timed = design.series_of_timed_samples().into_iter();
        let mut series: Vec<Vec<Vec<usize>>> =
            timed.map(|points| points.into_iter().flat_map(units_of).collect()).collect();
        let untimed = (0..n_samples).filter(|&sample| time_point(design, sample).is_none()).collect();
        series.extend(split(untimed).into_iter().map(|unit| vec![unit]));
        Self::new(series, n_samples)
    }

    /// From the samples of each subject. If any was followed over time, each is a series of its time points, and what its
    /// samples share is that series' memory.
    pub fn of_subjects(subjects: &[Vec<usize>], design: &Design, n_samples: usize) -> Self {
        let time_points = |samples: &Vec<usize>| -> Vec<Vec<usize>> {
            let mut samples = samples.clone();
            let when = |sample: usize| time_point(design, sample);
            samples.sort_by(|&a, &b| when(a).partial_cmp(&when(b)).expect("no time here is NaN"));
            samples.chunk_by(|&a, &b| when(a) == when(b)).map(<[usize]>::to_vec).collect()
        };
        let series: Vec<Vec<Vec<usize>>> = subjects.iter().map(time_points).collect();
        match series.iter().any(|points| points.len() > 1) {
            true => Self::new(series, n_samples),
            false => Self::within_time_points(subjects, design, n_samples),
        }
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
    let lengths: Vec<f64> = samples.chunks(n_genes).map(|sample| simd::dot(sample, sample).sqrt()).collect();
    samples.chunks_mut(n_genes).for_each(stats::normalise);
    let samples = Vectors::new(samples, n_genes);
    // As information, a negative correlation counts as none.
    let neighbours = Pairs::new(&Mapped(&samples, &|_| {}), n_samples).nearest(&|_| most_copies, &context.inner())?;
    let held = |groups: &[Vec<usize>]| groups.iter().map(Vec::len).sum::<usize>();
    let replicates = isolated_groups(&neighbours, REPLICATES, most_replicates);
    let mut copies = isolated_groups(&neighbours, COPIES, most_copies);
    if n_samples - held(&copies) + copies.len() < FEWEST_UNITS {
        copies = isolated_groups(&neighbours, COPIES, most_replicates);
    }
    if held(&replicates) as f64 >= WIDESPREAD * n_samples as f64 && held(&replicates) >= held(&copies) {
        return Ok(replicates);
    }

    // The replicates of a distant condition correlate too, but differ by as much as any neighbours do.
    let squared_distance = |sample: usize| {
        let nearest = &neighbours[sample][0];
        let (own, other) = (lengths[sample], lengths[nearest.ends().1]);
        own * own + other * other - 2.0 * own * other * nearest.score
    };
    let mut is_copy = vec![false; n_samples];
    copies.iter().flatten().for_each(|&sample| is_copy[sample] = true);
    let usual = stats::median_of((0..n_samples).filter(|&sample| !is_copy[sample]).map(squared_distance));
    copies.retain(|group| usual.is_none_or(|usual| squared_distance(group[0]) <= COPIES * usual));
    Ok(copies)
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
