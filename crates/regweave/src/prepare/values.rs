//! The value model: whether the values are counts, intensities or logarithms, and whether they are of single cells.
//!
//! A table does not say what it holds, but each kind needs another transform. Unless `--values` names the kind, it is
//! told from the numbers, by the first of these that fits:
//!
//! 1. Counts are whole and not negative.
//! 2. Intensities are not negative, span a wide range, and trail off upwards within a gene.
//! 3. Logged or scaled cells mostly belong to genes that often sit on their floor.
//! 4. Anything else is taken as logged, and needs no transform.
//!
//! The thresholds are judgements, each set between what two kinds of table show. All checks together cost a few passes
//! over the stored values.

use super::choices::ValueKind;
use super::gene::Gene;
use super::options::Preparation;
use super::profile::{Profile, Rows, is_majority, share};
use super::work::Work;
use crate::simd::vectorised;
use crate::stats;

/// With fewer genes a sample's total says more about those genes than about its depth.
pub(super) const FEWEST_GENES_FOR_DEPTH: usize = 20;
/// No logarithm of a count or an intensity is larger: 2^50 is beyond any instrument.
pub(super) const LARGEST_LOGARITHM: f64 = 50.0;
/// The shape of the typical gene is told from so many. A share among them has a standard error of at most 3.5 points.
pub(super) const GENES_LOOKED_AT: usize = 200;

/// What the values are.
pub(super) struct ValueModel {
    pub kind: ValueKind,
    /// Whether most of what is measured lies near the limit of detection, as in single cells.
    pub are_cells: bool,
    /// Whether the user named the kind.
    pub is_given: bool,
}

impl ValueModel {
    /// `missing_value` is the number that has been turned into gaps, if any has.
    pub fn new(work: &Work, rows: &Rows, options: &Preparation, missing_value: Option<f64>) -> Self {
        let kind = match options.values {
            Some(kind) => kind,
            None if options.is_textbook() => ValueKind::Logged,
            None => guess_kind(work, rows, missing_value),
        };
        let are_cells = match kind {
            ValueKind::Counts => are_mostly_undetected(rows) || are_mostly_small(work, rows),
            ValueKind::Intensities => are_mostly_undetected(rows),
            ValueKind::Logged => false,
            ValueKind::Cells => true,
        };
        Self { kind, are_cells, is_given: options.values.is_some() }
    }

    /// For the summary.
    pub fn note(&self, rows: &Rows, options: &Preparation) -> Option<String> {
        if options.is_textbook() {
            return None;
        }
        let note = if self.is_given {
            format!("values: {}, as `--values` says", self.describe())
        } else if self.kind == ValueKind::Logged && rows.is_panel() {
            "values: taken as they are, because so few genes tell nothing of the samples; `--values` overrules this"
                .into()
        } else {
            format!("values: {}; `--values` overrules this", self.describe())
        };
        Some(note)
    }

    fn describe(&self) -> &'static str {
        match self.kind {
            ValueKind::Counts if self.are_cells => "raw counts of single cells",
            ValueKind::Counts => "raw counts",
            ValueKind::Intensities if self.are_cells => "single cells on a linear scale",
            ValueKind::Intensities => "intensities on a linear scale",
            ValueKind::Logged => "logged, or otherwise ready for use",
            ValueKind::Cells => "logged or scaled single cells",
        }
    }
}

fn guess_kind(work: &Work, rows: &Rows, missing_value: Option<f64>) -> ValueKind {
    // A count of 0 is a measurement, so whole numbers in which 0 means missing are rounded intensities.
    let may_be_counts = work.genes.len() >= FEWEST_GENES_FOR_DEPTH && missing_value != Some(0.0);
    if may_be_counts && are_counts(work, rows) {
        ValueKind::Counts
    } else if rows.is_panel() {
        ValueKind::Logged
    } else if are_intensities(work, rows) {
        ValueKind::Intensities
    } else if are_mostly_undetected(rows) {
        ValueKind::Cells
    } else {
        ValueKind::Logged
    }
}

/// How many stored values of all rows `is_wanted` accepts. Conditions joined by `&` have no branch, and so vectorise.
fn count_values(work: &Work, rows: &Rows, is_wanted: impl Fn(f64) -> bool) -> usize {
    let in_row = |row: &[f64]| vectorised!(row.iter().filter(|&&value| is_wanted(value)).count());
    rows.genes.iter().map(|gene| in_row(work.stored(gene))).sum()
}

/// Whether the values are whole, not negative, and neither a few codes nor rounded logarithms. Estimated counts pass
/// too.
pub(super) fn are_counts(work: &Work, rows: &Rows) -> bool {
    if rows.genes.is_empty() || rows.lowest() < 0.0 {
        return false;
    }
    let positive = count_values(work, rows, |value| value > 0.0);
    let whole = count_values(work, rows, |value| (value > 0.0) & (value == value.floor()));
    if whole < positive {
        are_estimated_counts(rows, whole, positive)
    } else {
        !are_codes(rows) && !are_rounded_logarithms(work, rows)
    }
}

/// Whether `positive` values, of which only some are `whole`, are counts as RSEM or salmon estimate them.
fn are_estimated_counts(rows: &Rows, whole: usize, positive: usize) -> bool {
    // Estimates are whole for the genes whose reads are all unique. Other values with a decimal or more are whole in at
    // most one case of ten.
    const LEAST_WHOLE_SHARE: f64 = 0.4;
    // A table of reads nearly always has a zero. Without that sign, nearly all values must be whole.
    const LEAST_WHOLE_SHARE_WITHOUT_ZEROS: f64 = 0.95;
    // Coarsely rounded logarithms are often whole too, so the largest value must be well beyond any logarithm.
    const LEAST_HIGHEST: f64 = 2.0 * LARGEST_LOGARITHM;
    let least_share = if rows.lowest() == 0.0 { LEAST_WHOLE_SHARE } else { LEAST_WHOLE_SHARE_WITHOUT_ZEROS };
    rows.highest() > LEAST_HIGHEST && whole as f64 >= least_share * positive as f64
}

/// Whether whole numbers are a few codes, such as genotypes or the grades of a score.
fn are_codes(rows: &Rows) -> bool {
    // Genotypes, and the states low, middle and high, are 0, 1 and 2.
    const LARGEST_STATE: f64 = 2.0;
    // Scores seldom have more grades.
    const LARGEST_GRADE: f64 = 10.0;
    // Genes share the top grade of a score, whereas the largest count belongs to one gene or a few.
    const LEAST_SHARE_REACHING_TOP: f64 = 0.5;
    let highest = rows.highest();
    let share_reaching_top = share(rows.count(|profile| profile.highest == highest), rows.genes.len());
    highest <= LARGEST_STATE || (highest <= LARGEST_GRADE && share_reaching_top >= LEAST_SHARE_REACHING_TOP)
}

/// Whether most genes are too steady to be counts, as rounded Ct values are.
fn are_rounded_logarithms(work: &Work, rows: &Rows) -> bool {
    // The variance of counts is at least their mean. This leaves room for the error of a variance from few samples.
    const LEAST_VARIANCE_PER_MEAN: f64 = 0.35;
    // With fewer samples that error is too large: of Poisson genes in three samples, 30% look steady.
    const FEWEST_SAMPLES: usize = 6;
    let is_steady = |gene: &&Gene| {
        let row = work.stored(gene);
        // A sparse row that leaves out zeros is no logarithm.
        let is_complete = row.len() == rows.n_samples;
        is_complete && row.len() >= FEWEST_SAMPLES && stats::variance(row) < LEAST_VARIANCE_PER_MEAN * stats::mean(row)
    };
    is_majority(rows.genes.iter().filter(is_steady).count(), rows.genes.len())
}

/// The shape of a gene's positive values.
struct Shape {
    median: f64,
    skewness: f64,
}

impl Shape {
    fn of(row: &[f64]) -> Self {
        let mut positive: Vec<f64> = row.iter().copied().filter(|&value| value > 0.0).collect();
        let median = stats::median(&mut positive);
        // The skewness is the mean cube of z-scores, and these are sqrt(n) times the elements of a centred unit vector.
        stats::standardise(&mut positive);
        let cubes: f64 = positive.iter().map(|value| value.powi(3)).sum();
        Self { median, skewness: (positive.len() as f64).sqrt() * cubes }
    }
}

/// Whether the values are not negative, span a wide range, and trail off upwards within a gene.
fn are_intensities(work: &Work, rows: &Rows) -> bool {
    // Noise that multiplies gives a skewness of three times its relative size, so this is a noise of 3%.
    const LEAST_SKEWNESS: f64 = 0.1;
    // The mean skewness of symmetric genes lies so many standard errors above 0 in about one table of 700.
    const LEAST_STANDARD_ERRORS: f64 = 3.0;
    if rows.lowest() < 0.0 {
        return false;
    }
    // A single value has no shape.
    let genes = rows.evenly_spaced(GENES_LOOKED_AT, |profile| profile.above_floor > 1);
    if genes.is_empty() {
        return false;
    }
    let shapes = work.map_genes(&genes, |_, row| Shape::of(row));

    // Shares of a total are all small, but span as wide a range. So values under 1 are measured by the typical gene.
    let mut medians: Vec<f64> = shapes.iter().map(|shape| shape.median).collect();
    let unit = stats::median(&mut medians).min(1.0);
    let is_wide = rows.highest() > LARGEST_LOGARITHM * unit;

    let skewnesses: Vec<f64> = shapes.iter().map(|shape| shape.skewness).collect();
    let standard_error = (stats::variance(&skewnesses) / skewnesses.len() as f64).sqrt();
    is_wide && stats::mean(&skewnesses) > LEAST_SKEWNESS.max(LEAST_STANDARD_ERRORS * standard_error)
}

/// What a pseudocount of 1 stands for among intensities: 1, unless they are shares of a total, which it would swamp.
pub(super) fn smallest_unit(rows: &Rows) -> f64 {
    // As if the total were a million and the largest share a hundredth.
    const UNITS_IN_HIGHEST: f64 = 1e4;
    let highest = rows.highest();
    if highest > 0.0 && highest <= LARGEST_LOGARITHM { highest / UNITS_IN_HIGHEST } else { 1.0 }
}

/// Whether most detected values belong to genes that often go undetected. In bulk samples they belong to genes that
/// never do, however many silent genes the table lists.
fn are_mostly_undetected(rows: &Rows) -> bool {
    // A smaller share would take a bulk table with a few failed samples for cells, and a larger one would miss cells
    // that were sequenced deeply.
    const OFTEN_UNDETECTED_SHARE: f64 = 0.15;
    let is_often_undetected =
        |profile: &Profile| profile.undetected() as f64 > OFTEN_UNDETECTED_SHARE * rows.n_samples as f64;
    let mut detected = 0;
    let mut in_often_undetected = 0;
    for profile in &rows.profiles {
        detected += profile.above_floor;
        if is_often_undetected(profile) {
            in_often_undetected += profile.above_floor;
        }
    }
    is_majority(in_often_undetected, detected)
}

/// Whether most counts are so small that their logarithm still follows depth.
fn are_mostly_small(work: &Work, rows: &Rows) -> bool {
    // Up to here the noise of counting is over 40% of the mean, and the pseudocount is a large part of what is logged.
    const LARGEST_SMALL_COUNT: f64 = 5.0;
    let small = count_values(work, rows, |count| (count > 0.0) & (count <= LARGEST_SMALL_COUNT));
    let positive = count_values(work, rows, |count| count > 0.0);
    is_majority(small, positive)
}
