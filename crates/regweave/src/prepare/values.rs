//! What the values are: counts, intensities or logarithms; of cells or not; and whether 0 means missing.

use super::naming::Gene;
use super::profile::{Profile, Rows};
use super::{Preparation, Work};
use crate::options::Choice;
use crate::simd::vectorised;
use crate::stats;

/// What the values of a table are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueKind {
    /// Raw counts, or estimated ones
    Counts,
    /// Values on a linear scale, such as TPM or a mass spectrometer's intensities
    #[choice(alias = "linear")]
    Intensities,
    /// Logarithms, or any other values that need no transform
    Logged,
    /// Single cells after a logarithm or z-scores
    Cells,
}

/// With fewer genes a sample's total says more about those genes than about its depth.
pub(super) const FEWEST_GENES_FOR_DEPTH: usize = 20;
/// No logarithm of a count or an intensity is larger: 2^50 is beyond any instrument.
const LARGEST_LOGARITHM: f64 = 50.0;
/// The shape of the typical gene is told from so many.
const LOOKED_AT: usize = 200;

/// What the values are.
pub(super) struct ValueModel {
    pub kind: ValueKind,
    /// Whether most of what is measured lies near the limit of detection, as in single cells.
    pub are_cells: bool,
    /// Whether the user named the kind.
    pub is_given: bool,
}

impl ValueModel {
    pub fn new(work: &Work, rows: &Rows, options: &Preparation, zeros_were_gaps: bool) -> Self {
        let is_judged = |fewest: usize| !options.is_textbook() && work.genes.len() >= fewest;
        let kind = options.values.unwrap_or_else(|| {
            if is_judged(FEWEST_GENES_FOR_DEPTH) && !zeros_were_gaps && are_counts(work, rows) {
                ValueKind::Counts
            } else if options.is_textbook() || rows.is_panel() {
                ValueKind::Logged
            } else if are_intensities(work, rows) {
                ValueKind::Intensities
            } else if are_mostly_undetected(rows) {
                ValueKind::Cells
            } else {
                ValueKind::Logged
            }
        });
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
        Some(match (options.values, self.kind) {
            (Some(_), _) => format!("values: {}, as `--values` says", self.describe()),
            (None, ValueKind::Logged) if rows.is_panel() => {
                "values: taken as they are, because so few genes tell nothing of the samples; `--values` overrules this"
                    .into()
            }
            (None, _) => format!("values: {}; `--values` overrules this", self.describe()),
        })
    }

    fn describe(&self) -> &'static str {
        match (self.kind, self.are_cells) {
            (ValueKind::Counts, false) => "raw counts",
            (ValueKind::Counts, true) => "raw counts of single cells",
            (ValueKind::Intensities, false) => "intensities on a linear scale",
            (ValueKind::Intensities, true) => "single cells on a linear scale",
            (ValueKind::Logged, _) => "logged, or otherwise ready for use",
            (ValueKind::Cells, _) => "logged or scaled single cells",
        }
    }
}

/// How many stored values of all rows `is_wanted` accepts.
fn count_values(work: &Work, rows: &Rows, is_wanted: impl Fn(f64) -> bool) -> usize {
    let in_row = |row: &[f64]| vectorised!(row.iter().filter(|&&value| is_wanted(value)).count());
    rows.genes.iter().map(|gene| in_row(work.stored(gene))).sum()
}

/// Whether the values are whole, not negative, and neither a few codes such as 0, 1 and 2 nor rounded logarithms.
/// Estimated counts, as from RSEM or salmon, pass too if many are whole.
fn are_counts(work: &Work, rows: &Rows) -> bool {
    // Estimates are whole for the genes whose reads are all unique.
    const LEAST_WHOLE_SHARE: f64 = 0.4;
    // Without a zero in the table, more must be.
    const NEARLY_ALL: f64 = 0.95;
    // Counts vary by at least their mean; rounded logarithms, such as Ct values, by far less.
    const LEAST_VARIANCE_PER_MEAN: f64 = 0.35;
    const LARGEST_CODE: f64 = 10.0;
    if rows.genes.is_empty() || rows.lowest() < 0.0 {
        return false;
    }
    let highest = rows.highest();
    let positive = count_values(work, rows, |value| value > 0.0);
    let whole = count_values(work, rows, |value| (value > 0.0) & (value == value.floor()));
    if whole < positive {
        let least_share = if rows.lowest() == 0.0 { LEAST_WHOLE_SHARE } else { NEARLY_ALL };
        return highest > 2.0 * LARGEST_LOGARITHM && whole as f64 >= least_share * positive as f64;
    }
    let is_steady = |row: &[f64]| {
        row.len() == rows.n_samples
            && row.len() >= 6
            && stats::variance(row) < LEAST_VARIANCE_PER_MEAN * stats::mean(row)
    };
    let steady = rows.genes.iter().filter(|gene| is_steady(work.stored(gene))).count();
    let reaching_the_top = rows.profiles.iter().filter(|profile| profile.highest == highest).count();
    let are_codes = highest <= 2.0 || (highest <= LARGEST_CODE && 2 * reaching_the_top >= rows.genes.len());
    !are_codes && 2 * steady <= rows.genes.len()
}

/// Whether the values are not negative, span a wide range, and trail off upwards within a gene.
fn are_intensities(work: &Work, rows: &Rows) -> bool {
    // Noise that multiplies gives a skewness of three times its relative size, so this is a noise of 3%.
    const LEAST_SKEWNESS: f64 = 0.1;
    if rows.lowest() < 0.0 {
        return false;
    }
    let looked_at = work.look(&rows.some(LOOKED_AT, |profile| profile.above_floor >= 2), |_, row| {
        let mut values: Vec<f64> = row.iter().copied().filter(|&value| value > 0.0).collect();
        let middle = stats::median(&mut values);
        stats::standardise(&mut values);
        (middle, (values.len() as f64).sqrt() * values.iter().map(|value| value.powi(3)).sum::<f64>())
    });
    let (mut middles, skews): (Vec<f64>, Vec<f64>) = looked_at.into_iter().unzip();
    if skews.is_empty() {
        return false;
    }
    // Shares of a total are small, but span as wide a range.
    let is_wide = rows.highest() > LARGEST_LOGARITHM * stats::median(&mut middles).min(1.0);
    let error = (stats::variance(&skews) / skews.len() as f64).sqrt();
    is_wide && stats::mean(&skews) > LEAST_SKEWNESS.max(3.0 * error)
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
    const OFTEN: f64 = 0.15;
    let is_often_undetected = |profile: &&Profile| (profile.on_floor - 1) as f64 > OFTEN * rows.n_samples as f64;
    let detected = |profile: &Profile| profile.above_floor;
    2 * rows.profiles.iter().filter(is_often_undetected).map(detected).sum::<usize>()
        > rows.profiles.iter().map(detected).sum()
}

/// Whether most counts are so small that their logarithm still follows depth.
fn are_mostly_small(work: &Work, rows: &Rows) -> bool {
    const SMALL: f64 = 5.0;
    2 * count_values(work, rows, |count| (count > 0.0) & (count <= SMALL))
        > count_values(work, rows, |count| count > 0.0)
}

/// Whether 0 stands for a value that was not measured. A true zero is the low end of a gene's values; a gap lies far
/// below all of them. Knock-outs lie there too, and are told by their pattern; so do genes that a tissue switches off,
/// but their table has weakly expressed genes too.
pub(super) fn zeros_are_gaps(work: &Work, rows: &Rows, has_perturbations: bool) -> bool {
    // Gaps are widespread; a few genes that are either off or on are markers.
    const LEAST_SHARE_OF_GENES: f64 = 0.05;
    const FEWEST_GENES: usize = 3;
    // Sparser tables are cells.
    const LARGEST_SHARE_OF_VALUES: f64 = 0.6;
    // A gene that falls to a true zero also falls below these, where mass spectrometers seldom report anything.
    const FAR_LOGARITHM: f64 = 4.0;
    const FAR_INTENSITY: f64 = 100.0;
    const FAR_COUNT: f64 = 1e4;
    // In a table of reads, at least this share of the genes fall as low as this.
    const WEAKEST_SHARE: f64 = 0.03;
    const WEAK_LOGARITHM: f64 = 2.0;
    let n_samples = rows.n_samples;
    let has_some_zeros = |profile: &Profile| profile.zeros() > 0 && profile.zeros() <= profile.above_floor;
    let affected = rows.profiles.iter().filter(|profile| has_some_zeros(profile)).count();
    let zeros: usize = rows.profiles.iter().map(Profile::zeros).sum();
    if affected < FEWEST_GENES.max((LEAST_SHARE_OF_GENES * rows.genes.len() as f64) as usize)
        || zeros as f64 > LARGEST_SHARE_OF_VALUES * (rows.genes.len() * n_samples) as f64
        || rows.lowest() < 0.0
    {
        return false;
    }
    let is_logged = rows.highest() <= LARGEST_LOGARITHM;
    let ranges_of = |genes: Vec<Gene>| work.look(&genes, |_, row| Positive::of(row, is_logged));
    let far_from = match (is_logged, are_counts(work, rows)) {
        (true, _) => FAR_LOGARITHM,
        (false, false) => FAR_INTENSITY.log2(),
        (false, true) => FAR_COUNT.log2(),
    };
    let gapped = ranges_of(rows.some(LOOKED_AT, has_some_zeros));
    let far = gapped.iter().filter(|gene| gene.least > far_from && gene.least > 2.0 * (gene.median - gene.least));
    let mut lows: Vec<f64> = ranges_of(rows.some(LOOKED_AT, |_| true)).iter().map(|gene| gene.least).collect();
    2 * far.count() > gapped.len()
        && stats::quantile(&mut lows, WEAKEST_SHARE) > WEAK_LOGARITHM
        && !look_like_knockouts(work, rows, has_perturbations)
        && !share_one_total(work, rows, is_logged)
}

/// The logarithms of a gene's least and median positive value.
struct Positive {
    least: f64,
    median: f64,
}

impl Positive {
    fn of(row: &[f64], is_logged: bool) -> Self {
        let mut positive: Vec<f64> = row.iter().copied().filter(|&value| value > 0.0).collect();
        let logarithm = |value: f64| if is_logged { value } else { value.log2() };
        Self { least: logarithm(stats::range(&positive).0), median: logarithm(stats::median(&mut positive)) }
    }
}

/// Whether nearly every sample that has a zero has just one, or a few if the sheet names perturbations.
fn look_like_knockouts(work: &Work, rows: &Rows, has_perturbations: bool) -> bool {
    const NEARLY_EVERY: f64 = 0.9;
    const A_FEW: usize = 5;
    let most = if has_perturbations { A_FEW } else { 1 };
    let (mut zeros, mut row) = (vec![0; rows.n_samples], vec![0.0; rows.n_samples]);
    for gene in &rows.genes {
        gene.read(&work.values, &mut row);
        zeros.iter_mut().zip(&row).for_each(|(zeros, &value)| *zeros += usize::from(value == 0.0));
    }
    zeros.retain(|&count| count > 0);
    zeros.iter().filter(|&&count| count <= most).count() as f64 >= NEARLY_EVERY * zeros.len() as f64
}

/// Whether all samples add up to one total, as TPM and CPM do. Their zeros are counts of 0.
fn share_one_total(work: &Work, rows: &Rows, is_logged: bool) -> bool {
    const ROUNDING: f64 = 1.01;
    let are_equal = |linear: fn(f64) -> f64| {
        let mut totals = vec![0.0; rows.n_samples];
        for gene in &rows.genes {
            work.each_non_zero(gene, |sample, value| totals[sample] += linear(value));
        }
        let (least, most) = stats::range(&totals);
        most <= ROUNDING * least
    };
    if is_logged { are_equal(|value| value.exp2() - 1.0) || are_equal(f64::exp_m1) } else { are_equal(|value| value) }
}
