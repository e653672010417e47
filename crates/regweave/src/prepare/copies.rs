//! Finds near copies: groups of samples that are much closer to each other than to any other sample.
//!
//! They are replicates that no sheet declares. The distance between two samples is one less their correlation over the
//! survey's genes. A group is *isolated* if each member has the others as its nearest neighbours, with a clear step to
//! the next sample. A large step marks copies, which count even if there is just one pair. A small step marks
//! replicates, which count only if many samples have them.
//!
//! Every two samples are compared, so the time grows with the square of their number.

use super::survey::Survey;
use crate::data::Edge;
use crate::measure::pairs::Pairs;
use crate::measure::{Mapped, Vectors};
use crate::{Context, Result, linalg, simd, stats};

/// A few large groups are conditions, and not copies: so many units must be left.
const FEWEST_UNITS: usize = 6;
/// The largest group of replicates. A larger one is more likely a condition.
const MOST_REPLICATES: usize = 12;
/// The largest group of true copies, such as a pooled reference in every batch.
const MOST_COPIES: usize = 48;
/// Nor may such a group hold more than one sample in so many, or it may be one of two conditions.
const SAMPLES_PER_COPY: usize = 3;
/// With more samples the search, which compares every two, would take too long for a check that always runs.
const MOST_SAMPLES: usize = 10_000;
/// Copies are at most this share as far from each other as from the next sample. This and the ratio of
/// replicates are judgements: higher ones find looser repeats, but start to take small conditions for units.
const DISTANCE_RATIO_OF_COPIES: f64 = 0.35;
/// The same for replicates. Groups that are this loose also arise at random.
const DISTANCE_RATIO_OF_REPLICATES: f64 = 0.8;
/// So replicates count only if they are the rule, and hold this share of the samples.
const LEAST_SHARE_IN_REPLICATES: f64 = 0.25;

/// The groups of near copies, by `standardised` genes.
pub(super) fn find(standardised: &Survey, context: &Context) -> Result<Vec<Vec<usize>>> {
    let n_samples = standardised.n_samples;
    let most_replicates = MOST_REPLICATES.min(n_samples / FEWEST_UNITS);
    let most_copies = MOST_COPIES.min(n_samples / SAMPLES_PER_COPY);
    if most_replicates < 2 || n_samples > MOST_SAMPLES {
        return Ok(Vec::new());
    }
    let neighbours = Neighbours::new(standardised, most_copies, context)?;

    // Tight copies count even if there are only a few. If they would leave too few units, the large groups are
    // conditions, and only the small ones are sought.
    let mut copies = neighbours.isolated_groups(DISTANCE_RATIO_OF_COPIES, most_copies);
    let n_units = n_samples - count_members(&copies) + copies.len();
    if n_units < FEWEST_UNITS {
        copies = neighbours.isolated_groups(DISTANCE_RATIO_OF_COPIES, most_replicates);
    }

    // Looser replicates count only if a fair share of the samples have one, and then they replace the copies.
    let replicates = neighbours.isolated_groups(DISTANCE_RATIO_OF_REPLICATES, most_replicates);
    let in_replicates = count_members(&replicates);
    let are_the_rule = in_replicates as f64 >= LEAST_SHARE_IN_REPLICATES * n_samples as f64;
    if are_the_rule && in_replicates >= count_members(&copies) {
        return Ok(replicates);
    }
    Ok(neighbours.without_distant_conditions(copies))
}

fn count_members(groups: &[Vec<usize>]) -> usize {
    groups.iter().map(Vec::len).sum()
}

/// Each sample's nearest neighbours.
struct Neighbours {
    /// Per sample, edges from it to its neighbours, the nearest first. Their scores are correlations.
    nearest: Vec<Vec<Edge>>,
    /// Per sample, its length as a vector over the genes: how far it lies from the mean sample.
    lengths: Vec<f64>,
}

impl Neighbours {
    /// The `count` nearest neighbours of each sample.
    fn new(standardised: &Survey, count: usize, context: &Context) -> Result<Self> {
        let n_genes = standardised.n_genes();
        let n_samples = standardised.n_samples;
        let mut samples = linalg::transposed(&standardised.values, n_samples);
        let mut lengths = Vec::with_capacity(n_samples);
        for sample in samples.chunks_mut(n_genes) {
            lengths.push(simd::dot(sample, sample).sqrt());
            stats::normalise(sample);
        }
        let samples = Vectors::new(samples, n_genes);
        // Mapped scores are taken as information, so a negative correlation counts as none. The map itself does
        // nothing.
        let correlations = Mapped(&samples, &|_| {});
        let nearest = Pairs::new(&correlations, n_samples).nearest(&|_| count, &context.inner())?;
        Ok(Self { nearest, lengths })
    }

    /// The largest groups, of up to `most`, in which each member is at most `ratio` times as far from the others as
    /// from any other sample.
    fn isolated_groups(&self, ratio: f64, most: usize) -> Vec<Vec<usize>> {
        let all_members_agree = |group: &Vec<usize>| {
            group.iter().all(|&member| self.group_around(member, group.len(), ratio).as_ref() == Some(group))
        };
        let mut groups = Vec::new();
        for sample in 0..self.nearest.len() {
            let mut largest_first = (2..=most).rev().filter_map(|size| self.group_around(sample, size, ratio));
            // Every member finds the group, and the first one lists it.
            if let Some(group) = largest_first.find(all_members_agree)
                && group[0] == sample
            {
                groups.push(group);
            }
        }
        groups
    }

    /// The sorted group of `size` that `sample` forms with its nearest neighbours, if the furthest of those is at most
    /// `ratio` times as far from it as the next sample is.
    fn group_around(&self, sample: usize, size: usize, ratio: f64) -> Option<Vec<usize>> {
        // Exact copies are apart by rounding alone, which must not split them.
        const LEAST_DISTANCE: f64 = 1e-9;
        let distance = |edge: &Edge| (1.0 - edge.score).max(LEAST_DISTANCE);
        let (inside, outside) = self.nearest[sample].split_at(size - 1);
        if distance(inside.last()?) > ratio * distance(&outside[0]) {
            return None;
        }
        let mut members: Vec<usize> = inside.iter().map(|edge| edge.target as usize).collect();
        members.push(sample);
        members.sort_unstable();
        Some(members)
    }

    /// The samples of a distant condition correlate highly too, because they share its direction. But they differ from
    /// each other by as much as any neighbours do, whereas copies differ by far less.
    fn without_distant_conditions(&self, mut groups: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        let n_samples = self.nearest.len();
        let mut is_in_group = vec![false; n_samples];
        for &sample in groups.iter().flatten() {
            is_in_group[sample] = true;
        }
        let others = (0..n_samples).filter(|&sample| !is_in_group[sample]);
        if let Some(usual) = stats::median_of(others.map(|sample| self.squared_distance_to_nearest(sample))) {
            groups.retain(|group| self.squared_distance_to_nearest(group[0]) <= DISTANCE_RATIO_OF_COPIES * usual);
        }
        groups
    }

    /// The squared Euclidean distance, by the law of cosines.
    fn squared_distance_to_nearest(&self, sample: usize) -> f64 {
        let nearest = &self.nearest[sample][0];
        let own = self.lengths[sample];
        let other = self.lengths[nearest.target as usize];
        own * own + other * other - 2.0 * own * other * nearest.score
    }
}
