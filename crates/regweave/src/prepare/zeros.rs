//! Whether 0 stands for a value that was not measured, as it often does in mass spectrometry.
//!
//! A true zero is the low end of a gene's values, whereas a gap lies far below all of them. Three kinds of true zero
//! lie far below too, and are ruled out one by one:
//!
//! - A gene that a tissue switches off. Its table has weakly expressed genes too.
//! - A knock-out. Each sample has just one, or a few.
//! - A count of 0 in TPM or CPM. Those samples add up to one total.

use super::profile::{Profile, Rows, is_majority};
use super::values::{GENES_LOOKED_AT, LARGEST_LOGARITHM, are_counts};
use super::work::Work;
use crate::data::SampleSheet;
use crate::stats;

/// Whether the table's zeros are gaps.
pub(super) fn are_gaps(work: &Work, rows: &Rows, sheet: Option<&SampleSheet>) -> bool {
    rows.lowest() >= 0.0
        && are_as_common_as_gaps(rows)
        && lie_far_below(work, rows)
        && lacks_weak_genes(work, rows)
        && !look_like_knockouts(work, rows, sheet)
        && !share_one_total(work, rows)
}

/// Whether a gene has zeros, but in no more than half of its samples, so that its other values can be judged.
fn has_some_zeros(profile: &Profile) -> bool {
    profile.zeros() > 0 && profile.zeros() <= profile.above_floor
}

fn are_logged(rows: &Rows) -> bool {
    rows.highest() <= LARGEST_LOGARITHM
}

fn are_as_common_as_gaps(rows: &Rows) -> bool {
    // Gaps are widespread; a few genes that are either off or on are markers.
    const LEAST_SHARE_OF_GENES: f64 = 0.05;
    const FEWEST_GENES: usize = 3;
    // Sparser tables are cells.
    const LARGEST_SHARE_OF_VALUES: f64 = 0.6;
    let fewest_genes = FEWEST_GENES.max((LEAST_SHARE_OF_GENES * rows.genes.len() as f64) as usize);
    let zeros: usize = rows.profiles.iter().map(Profile::zeros).sum();
    rows.count(has_some_zeros) >= fewest_genes && zeros as f64 <= LARGEST_SHARE_OF_VALUES * rows.n_values() as f64
}

/// The logarithms of a gene's least and median positive value.
struct LowEnd {
    least: f64,
    median: f64,
}

/// The low ends of some of the genes that are wanted.
fn low_ends(work: &Work, rows: &Rows, is_wanted: impl Fn(&Profile) -> bool) -> Vec<LowEnd> {
    let are_logged = are_logged(rows);
    let logarithm = |value: f64| if are_logged { value } else { value.log2() };
    work.map_genes(&rows.evenly_spaced(GENES_LOOKED_AT, is_wanted), |_, row| {
        let mut positive: Vec<f64> = row.iter().copied().filter(|&value| value > 0.0).collect();
        let (least, _) = stats::range(&positive);
        let median = stats::median(&mut positive);
        LowEnd { least: logarithm(least), median: logarithm(median) }
    })
}

/// Whether, in most genes that have zeros, all other values lie far above them.
fn lie_far_below(work: &Work, rows: &Rows) -> bool {
    // A gene that falls to a true zero also falls below these, where mass spectrometers seldom report anything.
    const FAR_LOGARITHM: f64 = 4.0;
    const FAR_INTENSITY: f64 = 100.0;
    const FAR_COUNT: f64 = 1e4;
    // The step from zero to the least value must be so many times that from there to the median. Otherwise the gene
    // varies so widely that zero can be its tail.
    const LEAST_RATIO_OF_STEPS: f64 = 2.0;
    let threshold = if are_logged(rows) {
        FAR_LOGARITHM
    } else if are_counts(work, rows) {
        FAR_COUNT.log2()
    } else {
        FAR_INTENSITY.log2()
    };
    let is_far =
        |gene: &&LowEnd| gene.least > threshold && gene.least > LEAST_RATIO_OF_STEPS * (gene.median - gene.least);
    let genes = low_ends(work, rows, has_some_zeros);
    is_majority(genes.iter().filter(is_far).count(), genes.len())
}

/// Whether hardly any gene comes near zero, so that the instrument cannot measure down to there.
fn lacks_weak_genes(work: &Work, rows: &Rows) -> bool {
    // In a table of reads, at least this share of the genes fall as low as this.
    const WEAKEST_SHARE: f64 = 0.03;
    const WEAK_LOGARITHM: f64 = 2.0;
    let mut least_values: Vec<f64> = low_ends(work, rows, |_| true).iter().map(|gene| gene.least).collect();
    stats::quantile(&mut least_values, WEAKEST_SHARE) > WEAK_LOGARITHM
}

/// Whether nearly every sample that has a zero has just one, or a few if the sheet names perturbations.
fn look_like_knockouts(work: &Work, rows: &Rows, sheet: Option<&SampleSheet>) -> bool {
    // Not all, because the knock-out of an activator can switch off its targets too.
    const LEAST_SHARE_OF_SAMPLES: f64 = 0.9;
    // Declared perturbations make knock-outs likely, and may hit several genes at once.
    const MOST_ZEROS_IF_DECLARED: usize = 5;
    let has_perturbations = sheet.is_some_and(|sheet| sheet.column("perturbed").is_some());
    let most_zeros = if has_perturbations { MOST_ZEROS_IF_DECLARED } else { 1 };
    let zeros = work.count_per_sample(&rows.genes, |value| value == 0.0);
    let with_any = zeros.iter().filter(|&&count| count > 0).count();
    let with_few = zeros.iter().filter(|&&count| count > 0 && count <= most_zeros).count();
    with_few as f64 >= LEAST_SHARE_OF_SAMPLES * with_any as f64
}

/// Whether all samples add up to one total, as TPM and CPM do. Their zeros are counts of 0.
fn share_one_total(work: &Work, rows: &Rows) -> bool {
    // Values that were written with few decimals give totals that differ a little.
    const LARGEST_RATIO: f64 = 1.01;
    let totals_are_equal = |to_linear: fn(f64) -> f64| {
        let mut totals = vec![0.0; rows.n_samples];
        for gene in &rows.genes {
            work.each_non_zero(gene, |sample, value| totals[sample] += to_linear(value));
        }
        let (least, most) = stats::range(&totals);
        most <= LARGEST_RATIO * least
    };
    if are_logged(rows) {
        // The usual logarithms are log2(1 + x) and ln(1 + x).
        totals_are_equal(|value| value.exp2() - 1.0) || totals_are_equal(f64::exp_m1)
    } else {
        totals_are_equal(|value| value)
    }
}
