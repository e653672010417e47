//! The depth of single cells, and what it does to their values beyond a factor.
//!
//! Cells have too many zeros for the logarithms that `offsets.rs` needs. The depth of counts is estimated as a weighted
//! total instead. For values that are no longer counts, the number of genes that a cell detects stands for it.
//!
//! Dividing by depth does not remove it, because a zero stays a zero. So depth also gives the strata within which a
//! null shuffles, and a trend to regress out. Everything here costs a few passes over the values that are not zero.

use rayon::prelude::*;

use super::counts::{Moments, Sums};
use super::gene::Gene;
use super::profile::{Profile, Rows, share};
use super::work::Work;
use crate::{random, simd, stats};

/// Each sample's total.
pub(super) fn totals(work: &Work) -> Vec<f64> {
    let mut totals = vec![0.0; work.samples.len()];
    for gene in &work.genes {
        work.each_non_zero(gene, |sample, count| totals[sample] += count);
    }
    totals
}

/// Each sample's depth, with a mean of about 1, from counts too sparse to take logarithms of.
///
/// Each gene counts by how precisely it tells depth, so neither a few abundant, variable genes nor a module set it.
pub(super) fn of_sparse_counts(work: &Work, seed: u64) -> Vec<f64> {
    // The first round starts from the totals, and the second is free of what moved those.
    const ROUNDS: usize = 2;
    // The noise below must not make a nearly empty cell's total negative, so this share of it is always left.
    const LEAST_SHARE_LEFT: f64 = 0.25;
    // Counts are divided by depth, so even an empty cell must have some.
    const LEAST_DEPTH: f64 = 1e-9;

    let mut totals = totals(work);
    // The total of a cell of depth 1.
    let mut expected_total = stats::mean(&totals).max(f64::MIN_POSITIVE);
    for _ in 0..ROUNDS {
        let rough_depths: Vec<f64> = totals.iter().map(|total| total / expected_total).collect();
        totals.fill(0.0);
        expected_total = f64::MIN_POSITIVE;
        for (gene, WeightedGene { rate, weight }) in work.genes.iter().zip(weigh_genes(work, &rough_depths)) {
            expected_total += weight * rate;
            work.each_non_zero(gene, |sample, count| totals[sample] += weight * count);
        }
    }

    // Depth is estimated from the same counts, which makes residuals sum to zero and so correlate negatively. Noise as
    // large as the estimate's own error cancels that. With these weights, the variance of a total is about the total.
    let depth_of = |(total, sample): (&f64, &String)| {
        let noisy_total = total + total.sqrt() * random::normal_of(seed, "depth", sample);
        (noisy_total.max(LEAST_SHARE_LEFT * total) / expected_total).max(LEAST_DEPTH)
    };
    totals.iter().zip(&work.samples).map(depth_of).collect()
}

/// A gene's mean count at a depth of 1, and its weight in the estimate of depth.
struct WeightedGene {
    rate: f64,
    weight: f64,
}

/// Weighs each gene by the inverse of its variance per count, which is 1 + dispersion * rate. One that is clearly more
/// dispersed than usual loses the square of that ratio too, because what disperses it may be a module, which many genes
/// would add up.
fn weigh_genes(work: &Work, depths: &[f64]) -> Vec<WeightedGene> {
    // Even the steadiest genes vary by a fifth beyond the noise of counting, and a dispersion is the square of that.
    const LEAST_USUAL_DISPERSION: f64 = 0.04;
    // A rare gene's dispersion is very uncertain, so only what lies beyond so many standard errors counts against it.
    const STANDARD_ERRORS: f64 = 2.0;
    let fits = fit_genes(work, depths);
    let usual = usual_dispersion(&fits);
    let weigh = |Moments { rate, dispersion }| {
        if rate.is_nan() || rate <= 0.0 {
            return WeightedGene { rate: 0.0, weight: 0.0 };
        }
        let standard_error = (2.0 / depths.len() as f64).sqrt() / rate;
        let excess = ((dispersion - STANDARD_ERRORS * standard_error) / usual.max(LEAST_USUAL_DISPERSION)).max(1.0);
        // A gene that makes up most of the totals follows them closely, so none is trusted beyond what is usual.
        let variance_per_count = 1.0 + dispersion.max(usual) * rate;
        WeightedGene { rate, weight: 1.0 / variance_per_count / excess.powi(2) }
    };
    fits.into_iter().map(weigh).collect()
}

fn fit_genes(work: &Work, depths: &[f64]) -> Vec<Moments> {
    let depth_sums = Sums::of(depths);
    let fit = |gene: &Gene| {
        let mut counts = Sums::default();
        let mut products = 0.0;
        work.each_non_zero(gene, |sample, count| {
            counts.add(count);
            products += count * depths[sample];
        });
        Moments::new(counts, products, depth_sums)
    };
    work.genes.par_iter().with_min_len(work.genes_per_task()).map(fit).collect()
}

/// The median dispersion of the more abundant half of the detected genes, for which it can be estimated.
fn usual_dispersion(fits: &[Moments]) -> f64 {
    let rates = fits.iter().map(|fit| fit.rate).filter(|&rate| rate > 0.0);
    let median_rate = stats::median_of(rates).unwrap_or(f64::MAX);
    let abundant = fits.iter().filter(|fit| fit.rate >= median_rate);
    stats::median_of(abundant.map(|fit| fit.dispersion)).unwrap_or(0.0)
}

/// For values that are no longer counts but have kept their many zeros: how many genes each sample detects, which
/// stands for its depth. `None` if that varies no more than among independent genes.
pub(super) fn by_detection(work: &Work, rows: &Rows) -> Option<Vec<f64>> {
    // With fewer values on the floor, the samples detect nearly the same genes whatever their depth.
    const LEAST_SHARE_UNDETECTED: f64 = 0.2;
    // Beyond this multiple of the baseline, what the genes share makes up most of the variance.
    const LEAST_VARIANCE_RATIO: f64 = 2.0;
    let undetected: usize = rows.profiles.iter().map(Profile::undetected).sum();
    if rows.is_panel() || (undetected as f64) < LEAST_SHARE_UNDETECTED * rows.n_values() as f64 {
        return None;
    }
    let mut detected = vec![0.0; rows.n_samples];
    let mut row = vec![0.0; rows.n_samples];
    // Among independent genes, each adds the variance p(1 - p) of its own detection.
    let mut baseline_variance = 0.0;
    for (gene, profile) in rows.genes.iter().zip(&rows.profiles) {
        if profile.lowest == 0.0 {
            work.each_non_zero(gene, |sample, _| detected[sample] += 1.0);
        } else {
            gene.read(&work.values, &mut row);
            for (count, &value) in detected.iter_mut().zip(&row) {
                *count += f64::from(value > profile.lowest);
            }
        }
        baseline_variance += (profile.above_floor * profile.on_floor) as f64 / (rows.n_samples as f64).powi(2);
    }
    (stats::variance(&detected) > LEAST_VARIANCE_RATIO * baseline_variance).then_some(detected)
}

/// Whether nearly all genes are detected more often as `detected` rises. Where some fall, as among a few hundred genes
/// that were chosen for varying, it follows the cells' state and not their depth.
pub(super) fn moves_all_genes(work: &Work, rows: &Rows, detected: &[f64]) -> bool {
    // So many genes give a share near 90% to about two points.
    const GENES_LOOKED_AT: usize = 300;
    // A gene that is nearly always detected cannot follow anything.
    const LEAST_SHARE_ON_FLOOR: f64 = 0.1;
    // A gene rises or falls if its z-score lies beyond this, which one unrelated gene in 20 does.
    const LEAST_Z_SCORE: f64 = 2.0;
    // Depth makes no gene fall, but that threshold lets a few through.
    const LEAST_SHARE_RISING: f64 = 0.9;
    let mut depth = detected.to_vec();
    stats::standardise(&mut depth);
    let is_often_undetected = |profile: &Profile| share(profile.on_floor, rows.n_samples) > LEAST_SHARE_ON_FLOOR;
    let genes = rows.evenly_spaced(GENES_LOOKED_AT, is_often_undetected);
    let z_scores = work.map_genes(&genes, |_, row| {
        let (floor, _) = stats::range(row);
        for value in row.iter_mut() {
            *value = f64::from(*value > floor);
        }
        stats::standardise(row);
        let correlation = simd::dot(row, &depth);
        correlation * (row.len() as f64).sqrt()
    });
    let rising = z_scores.iter().filter(|&&z_score| z_score > LEAST_Z_SCORE).count();
    let moving = z_scores.iter().filter(|z_score| z_score.abs() > LEAST_Z_SCORE).count();
    rising as f64 >= LEAST_SHARE_RISING * moving as f64
}

/// Groups of samples of like depth. Values are more skewed in shallow samples, and a null must keep that.
pub(super) fn strata(depths: &[f64]) -> Vec<Vec<usize>> {
    // Smaller strata hold depth more nearly constant, but leave more samples in their place when they are shuffled.
    const SAMPLES_PER_STRATUM: usize = 25;
    // Each then spans 2.5% of the cells, within which depth hardly differs.
    const MOST_STRATA: usize = 40;
    let n_strata = (depths.len() / SAMPLES_PER_STRATUM).clamp(1, MOST_STRATA);
    let size = depths.len().div_ceil(n_strata);
    stats::sorted_order(depths).chunks(size).map(<[usize]>::to_vec).collect()
}

/// The rows of a cubic in the logarithm of depth; none for few cells. Scaling leaves such a trend in logged counts,
/// because a shallow cell has more zeros whatever its other counts are multiplied by.
pub(super) fn trend(depths: &[f64]) -> Vec<f64> {
    // The lowest degree that can follow the S of a gene's rise from never detected to always detected.
    const DEGREE: i32 = 3;
    // With fewer cells a cubic would cost more degrees of freedom than depth does harm.
    const FEWEST_CELLS: usize = 50;
    // An empty cell counts as having this share of the mean depth, and does not bend the whole curve.
    const LEAST_RELATIVE_DEPTH: f64 = 0.01;
    if depths.len() < FEWEST_CELLS {
        return Vec::new();
    }
    let mean = simd::sum(depths) / depths.len() as f64;
    let logarithms: Vec<f64> = depths.iter().map(|depth| (depth / mean).max(LEAST_RELATIVE_DEPTH).ln()).collect();
    let mut rows = Vec::new();
    for power in 0..=DEGREE {
        rows.extend(logarithms.iter().map(|logarithm| logarithm.powi(power)));
    }
    rows
}
