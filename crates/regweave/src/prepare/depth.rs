//! The depth of single cells, and what it does to their values beyond a factor.

use rayon::prelude::*;

use super::Work;
use super::counts::{Moments, Sums};
use super::naming::Gene;
use super::profile::Rows;
use crate::{random, simd, stats};

/// A stratum of the null has at least so many samples, and there are at most so many strata.
const STRATUM_SIZE: usize = 25;
const MOST_STRATA: usize = 40;
/// With fewer cells a cubic would cost more degrees of freedom than depth does harm.
const FEWEST_FOR_TREND: usize = 50;

/// Each sample's total.
pub(super) fn totals(work: &Work) -> Vec<f64> {
    let mut totals = vec![0.0; work.samples.len()];
    for gene in &work.genes {
        work.each_non_zero(gene, |sample, count| totals[sample] += count);
    }
    totals
}

/// A gene's mean count, and its weight in the estimate of depth.
struct Trusted {
    rate: f64,
    weight: f64,
}

/// Weighs each gene by the inverse of its variance per count. One that is clearly more dispersed than usual loses the
/// square of that ratio too, because what disperses it may be a module, which many genes would add up.
fn trust(work: &Work, depths: &[f64]) -> Vec<Trusted> {
    // Even the steadiest genes vary by a fifth beyond the noise of counting.
    const LEAST_USUAL: f64 = 0.04;
    let depth_sums = Sums::of(depths);
    let fit = |gene: &Gene| {
        let (mut counts, mut products) = (Sums::default(), 0.0);
        work.each_non_zero(gene, |sample, count| {
            counts.add(count);
            products += count * depths[sample];
        });
        Moments::new(counts, products, depth_sums)
    };
    let fits: Vec<Moments> = work.genes.par_iter().with_min_len(work.genes_per_task()).map(fit).collect();
    // A gene that makes up most of the totals follows them closely, so none is trusted beyond what is usual.
    let middle = stats::median_of(fits.iter().map(|fit| fit.rate).filter(|&rate| rate > 0.0)).unwrap_or(f64::MAX);
    let usual = stats::median_of(fits.iter().filter(|fit| fit.rate >= middle).map(|fit| fit.dispersion)).unwrap_or(0.0);
    let weigh = |Moments { rate, dispersion }| {
        if rate.is_nan() || rate <= 0.0 {
            return Trusted { rate: 0.0, weight: 0.0 };
        }
        let error = (2.0 / depths.len() as f64).sqrt() / rate;
        let excess = ((dispersion - 2.0 * error) / usual.max(LEAST_USUAL)).max(1.0);
        Trusted { rate, weight: 1.0 / (1.0 + dispersion.max(usual) * rate) / excess.powi(2) }
    };
    fits.into_iter().map(weigh).collect()
}

/// Each sample's depth, with a mean of about 1, from counts too sparse to take logarithms of.
///
/// Each gene counts by how precisely it tells depth, so neither a few abundant, variable genes nor a module set it.
pub(super) fn of_sparse_counts(work: &Work, seed: u64) -> Vec<f64> {
    // The first round starts from the totals, and the second is free of what moved those.
    const ROUNDS: usize = 2;
    let mut depths = totals(work);
    let mut information = stats::mean(&depths).max(f64::MIN_POSITIVE);
    for _ in 0..ROUNDS {
        let rough: Vec<f64> = depths.iter().map(|depth| depth / information).collect();
        depths.fill(0.0);
        information = f64::MIN_POSITIVE;
        for (gene, Trusted { rate, weight }) in work.genes.iter().zip(trust(work, &rough)) {
            information += weight * rate;
            work.each_non_zero(gene, |sample, count| depths[sample] += weight * count);
        }
    }
    // Depth is estimated from the same counts, which makes residuals sum to zero and so correlate negatively.
    // Noise as large as the estimate's own error cancels that.
    for (depth, sample) in depths.iter_mut().zip(&work.samples) {
        let noisy = *depth + depth.sqrt() * random::normal_of(seed, "depth", sample);
        *depth = (noisy.max(*depth / 4.0) / information).max(1e-9);
    }
    depths
}

/// For values that are no longer counts but have kept their many zeros: how many genes each sample detects, which stands
/// for its depth. `None` if that varies no more than among independent genes.
pub(super) fn by_detection(work: &Work, rows: &Rows) -> Option<Vec<f64>> {
    const LEAST_SHARE_UNDETECTED: f64 = 0.2;
    let undetected: usize = rows.profiles.iter().map(|profile| profile.on_floor - 1).sum();
    if rows.is_panel() || (undetected as f64) < LEAST_SHARE_UNDETECTED * (rows.genes.len() * rows.n_samples) as f64 {
        return None;
    }
    let (mut detected, mut row) = (vec![0.0; rows.n_samples], vec![0.0; rows.n_samples]);
    let mut by_chance = 0.0;
    for (gene, profile) in rows.genes.iter().zip(&rows.profiles) {
        if profile.lowest == 0.0 {
            work.each_non_zero(gene, |sample, _| detected[sample] += 1.0);
        } else {
            gene.read(&work.values, &mut row);
            detected.iter_mut().zip(&row).for_each(|(count, &value)| *count += f64::from(value > profile.lowest));
        }
        by_chance += (profile.above_floor * profile.on_floor) as f64 / (rows.n_samples as f64).powi(2);
    }
    (stats::variance(&detected) > 2.0 * by_chance).then_some(detected)
}

/// Whether nearly all genes are detected more often as `detected` rises. Where some fall, as among a few hundred genes
/// that were chosen for varying, it follows the cells' state and not their depth.
pub(super) fn moves_all_genes(work: &Work, rows: &Rows, detected: &[f64]) -> bool {
    const LOOKED_AT: usize = 300;
    const NEARLY_ALL: f64 = 0.9;
    // In standard errors.
    const CLEARLY: f64 = 2.0;
    let mut depth = detected.to_vec();
    stats::standardise(&mut depth);
    let often_undetected = rows.some(LOOKED_AT, |profile| 10 * profile.on_floor > rows.n_samples);
    let slopes = work.look(&often_undetected, |_, row| {
        let floor = stats::range(row).0;
        row.iter_mut().for_each(|value| *value = f64::from(*value > floor));
        stats::standardise(row);
        simd::dot(row, &depth) * (row.len() as f64).sqrt()
    });
    let rising = slopes.iter().filter(|&&slope| slope > CLEARLY).count();
    rising as f64 >= NEARLY_ALL * slopes.iter().filter(|slope| slope.abs() > CLEARLY).count() as f64
}

/// Groups of samples of like depth. Values are more skewed in shallow samples, and a null must keep that.
pub(super) fn strata(depths: &[f64]) -> Vec<Vec<usize>> {
    let groups = (depths.len() / STRATUM_SIZE).clamp(1, MOST_STRATA);
    stats::sorted_order(depths).chunks(depths.len().div_ceil(groups)).map(<[usize]>::to_vec).collect()
}

/// The rows of a cubic in the logarithm of depth; none for few cells. Scaling leaves such a trend in logged counts,
/// because a shallow cell has more zeros whatever its other counts are multiplied by.
pub(super) fn trend(depths: &[f64]) -> Vec<f64> {
    // An empty cell counts as this much shallower than the mean, and does not bend the whole curve.
    const SHALLOWEST: f64 = 0.01;
    if depths.len() < FEWEST_FOR_TREND {
        return Vec::new();
    }
    let mean = simd::sum(depths) / depths.len() as f64;
    let logarithms: Vec<f64> = depths.iter().map(|depth| (depth / mean).max(SHALLOWEST).ln()).collect();
    (0..=3).flat_map(|power| logarithms.iter().map(move |logarithm| logarithm.powi(power))).collect()
}
