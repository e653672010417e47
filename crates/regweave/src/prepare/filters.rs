//! The reasons for which a gene's values get it set aside, in the order in which they are applied.
//!
//! The user's lists of genes come before all of these, in `lists.rs`.

use super::choices::Missing;
use super::gene::Gene;
use super::options::Preparation;
use super::profile::Profile;
use super::transform::Steps;
use super::values::ValueModel;
use super::work::Work;
use crate::{Result, bad_input, stats};

/// A gene's profile, and why it cannot be used, if it cannot.
struct Verdict {
    profile: Profile,
    reason: Option<String>,
}

/// Refuses infinite values, and sets aside genes that are constant, mostly missing or seldom detected. Returns the
/// profiles of the others.
pub(super) fn set_aside_unusable(work: &mut Work, options: &Preparation) -> Result<Vec<Profile>> {
    let verdicts: Vec<Result<Verdict>> = work.map_genes(&work.genes, |gene, row| {
        let profile = Profile::of(row, row.len());
        refuse_infinite(gene, row, &profile, &work.samples)?;
        if profile.missing > 0 && options.missing == Missing::Error {
            let sample = &work.samples[row.iter().position(|value| value.is_nan()).unwrap_or(0)];
            bad_input!("gene {} has no value in sample {sample}. Choose another way with `--missing`", gene.name);
        }
        Ok(Verdict { profile, reason: why_unusable(row, &profile, options) })
    });

    let mut profiles = Vec::new();
    let mut reasons = Vec::with_capacity(verdicts.len());
    for verdict in verdicts {
        let Verdict { profile, reason } = verdict?;
        if reason.is_none() {
            profiles.push(profile);
        }
        reasons.push(reason);
    }
    work.set_aside(reasons);
    Ok(profiles)
}

/// Refuses a gene that has an infinite value, or values so large that their range is infinite.
fn refuse_infinite(gene: &Gene, row: &[f64], profile: &Profile, samples: &[String]) -> Result<()> {
    // A range overflows only if one of its ends is beyond half of the largest number, 1.8e308.
    const HUGE: f64 = 1e307;
    let Profile { lowest, highest, .. } = *profile;
    let range_is_infinite = lowest < highest && (highest - lowest).is_infinite();
    let all_are_infinite = lowest == highest && lowest.is_infinite();
    if range_is_infinite || all_are_infinite {
        let sample = &samples[row.iter().position(|value| value.abs() > HUGE).unwrap_or(0)];
        bad_input!(
            "gene {} is infinite in sample {sample}. Was a zero logged? Mark it as missing, or log with a pseudocount",
            gene.name
        );
    }
    Ok(())
}

fn why_unusable(row: &[f64], profile: &Profile, options: &Preparation) -> Option<String> {
    // Values that differ by this share of their size differ only in their last bits.
    const ROUNDING: f64 = 4.0 * f64::EPSILON;
    // A gene without any value is set aside even under `--max-missing 1`, where "more than 100%" would make no sense.
    const LARGEST_SHARE_SHOWN: f64 = 0.99;
    let Profile { lowest, highest, missing, .. } = *profile;
    let n_samples = row.len();
    if missing as f64 > options.max_missing * n_samples as f64 || missing == n_samples {
        return Some(format!("more than {}% missing", 100.0 * options.max_missing.min(LARGEST_SHARE_SHOWN)));
    }
    if missing > 0 && options.missing == Missing::Drop {
        return Some("missing values".into());
    }
    if highest - lowest <= ROUNDING * highest.abs() {
        return Some("constant".into());
    }
    if options.min_detection > 0.0 {
        let detected = row.iter().filter(|value| value.abs() > 0.0).count();
        if (detected as f64) < options.min_detection * n_samples as f64 {
            return Some("seldom detected".into());
        }
    }
    None
}

/// Sets aside the genes that leave their floor too rarely to tell anything. `profiles` has one item for each gene.
pub(super) fn set_aside_rare(work: &mut Work, profiles: &[Profile], model: &ValueModel) {
    // A single count can be ambient RNA or a doublet, so cells need more than bulk samples.
    const FEWEST_CELLS: usize = 10;
    const FEWEST_SAMPLES: usize = 5;
    let usually_needed = if model.are_cells { FEWEST_CELLS } else { FEWEST_SAMPLES };
    let needed = usually_needed.min(smallest_condition(work.samples.len()));
    let noun = if model.are_cells { "cells" } else { "samples" };
    let reason = format!("seen in under {needed} {noun}");
    work.set_aside(profiles.iter().map(|profile| (profile.above_floor < needed).then(|| reason.clone())));
}

/// The fewest of `n_samples` that can be a whole condition. A gene that marks a condition must not count as rare.
fn smallest_condition(n_samples: usize) -> usize {
    // In a table with fewer samples than this, a single one can be a condition.
    const FEWEST_WITH_REPLICATES: usize = 6;
    // Otherwise it takes replicates, and more than a tenth of the samples.
    const FEWEST_REPLICATES: usize = 2;
    const MOST_CONDITIONS: usize = 10;
    if n_samples < FEWEST_WITH_REPLICATES { 1 } else { (n_samples / MOST_CONDITIONS + 1).max(FEWEST_REPLICATES) }
}

/// Sets aside the genes that are neither among the `count` most variable nor regulators.
pub(super) fn keep_most_variable(work: &mut Work, count: usize, steps: &Steps) {
    let variances = work.map_genes(&work.genes, |_, row| steps.variability(row));
    let mut most_variable_first: Vec<usize> = (0..variances.len()).collect();
    most_variable_first.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
    let mut reasons = vec![None; variances.len()];
    for gene in most_variable_first.into_iter().skip(count) {
        if !work.genes[gene].is_regulator {
            reasons[gene] = Some(format!("not among the {count} most variable"));
        }
    }
    work.set_aside(reasons);
}

/// Sets aside the genes that are constant after `change`, as when a covariate explains them in full.
pub(super) fn set_aside_constant(work: &mut Work, change: impl Fn(&Gene, &mut [f64]) + Sync) {
    let reasons = work.map_genes(&work.genes, |gene, row| {
        change(gene, row);
        let (low, high) = stats::range(row);
        let varies = low < high && (high - low).is_finite();
        if varies { None } else { Some("constant once prepared".into()) }
    });
    work.set_aside(reasons);
}
