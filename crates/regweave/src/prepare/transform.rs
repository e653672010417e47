//! Scales and transforms one gene's values, as `plan.rs` decided. Missing values stay missing.

use super::choices::{Guard, Transform};
use super::counts::Depths;
use super::options::Preparation;
use super::scales::Scaling;
use super::work::Work;
use crate::simd::{self, vectorised};
use crate::stats::{self, normal_quantile};
use crate::{Result, bad_input, random};

/// Who a gene's values are for. The user's keep a common unit, so that genes can be compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    User,
    Method,
}

/// All that is done to one gene before its gaps are filled, and what that leaves of depth.
#[derive(Default)]
pub(super) struct Steps {
    /// It comes before the transforms.
    pub scaling: Option<Scaling>,
    /// In their order. Neither `auto` nor `none` is among them.
    pub transforms: Vec<Transform>,
    /// Known only for counts whose depth is corrected.
    pub depths: Depths,
    /// Each sample's total, for `library`.
    pub totals: Vec<f64>,
    pub pseudocount: f64,
    pub seed: u64,
    /// The groups of samples within which a null shuffles.
    pub strata: Vec<Vec<usize>>,
    /// The rows of the trend in depth that is left in the values.
    pub trend: Vec<f64>,
}

impl Steps {
    pub fn is_empty(&self) -> bool {
        self.transforms.is_empty() && self.scaling.is_none()
    }

    /// The transform that sees the raw values.
    pub fn first(&self) -> Transform {
        self.transforms.first().copied().unwrap_or(Transform::None)
    }

    /// Whether the ranks of a gene's zeros follow depth.
    pub fn ranks_follow_depth(&self) -> bool {
        !self.trend.is_empty() || self.first() == Transform::PearsonResiduals
    }

    /// Whether these are counts of cells that are logged once their depth is evened out, and enough for a trend.
    fn are_counts_of_cells(&self) -> bool {
        !self.trend.is_empty() && self.depths.are_known()
    }

    /// Refuses values that have no logarithm by the time that one is taken.
    pub fn check_domain(&self, work: &Work) -> Result<()> {
        for (position, &transform) in self.transforms.iter().enumerate() {
            if transform != Transform::Log {
                continue;
            }
            let lowest_values = work.map_genes(&work.genes, |gene, row| {
                self.apply_first(position, &gene.name, row);
                let (lowest, _) = stats::range(row);
                lowest
            });
            for (gene, lowest) in work.genes.iter().zip(lowest_values) {
                if lowest + self.pseudocount <= 0.0 {
                    bad_input!(
                        "gene {} has the value {lowest}, which has no logarithm. Are the data logged already? If not, raise `--pseudocount`",
                        gene.name
                    );
                }
            }
        }
        Ok(())
    }

    /// Applies all steps to the values of the gene called `name`, which seeds its random draws.
    pub fn apply(&self, name: &str, row: &mut [f64], reader: Reader) {
        if reader == Reader::Method && self.are_counts_of_cells() {
            divide_by_own_level(row, self.depths.per_sample());
        }
        self.apply_first(self.transforms.len(), name, row);
    }

    /// Applies the scaling, and the first `count` transforms.
    fn apply_first(&self, count: usize, name: &str, row: &mut [f64]) {
        if let Some(scaling) = &self.scaling {
            scaling.apply(row);
        }
        for transform in &self.transforms[..count] {
            match transform {
                Transform::Auto | Transform::None => {}
                Transform::PearsonResiduals => self.depths.pearson_residuals(row),
                Transform::QuantileResiduals => {
                    let mut stream = random::gene_stream(self.seed, "residuals", name);
                    self.depths.quantile_residuals(row, &mut stream);
                }
                Transform::Library => scale_to_common_total(row, &self.totals),
                Transform::Log => take_logarithms(row, self.pseudocount),
                Transform::Rank => replace_by_scores(row, |rank, _| rank),
                Transform::NormalScores => {
                    replace_by_scores(row, |rank, count| normal_quantile(rank / (count + 1) as f64))
                }
            }
        }
    }

    /// Per sample, its weight by what it could measure. The variance of a small count that was scaled is the inverse of
    /// its cell's depth, so a cell's weight is its depth. Other samples all start with a weight of 1.
    pub fn weights(&self, n_samples: usize, options: &Preparation) -> Vec<f64> {
        // Cells that are deeper than so many times the median are often doublets, and gain no more.
        const LARGEST_WEIGHT: f64 = 4.0;
        if !self.are_counts_of_cells() || !options.guards(Guard::Weights) {
            return vec![1.0; n_samples];
        }
        let depths = self.depths.per_sample();
        let median = stats::median(&mut depths.to_vec());
        depths.iter().map(|depth| (depth / median).min(LARGEST_WEIGHT)).collect()
    }

    /// A gene's variance before any step that makes all variances alike. For counts it is the variance beyond that of
    /// nearly Poisson noise. `row` is overwritten.
    pub fn variability(&self, row: &mut [f64]) -> f64 {
        // Technical noise of 10% beside that of counting. A gene's own dispersion would explain away what is sought.
        const TECHNICAL_DISPERSION: f64 = 0.01;
        if self.depths.are_known() {
            self.depths.pearson_residuals_with(row, TECHNICAL_DISPERSION);
        } else {
            let count = self.transforms.iter().take_while(|transform| transform.keeps_magnitudes()).count();
            // These transforms draw nothing, and so need no name.
            self.apply_first(count, "", row);
        }
        stats::variance(&without_gaps(row))
    }
}

fn without_gaps(row: &[f64]) -> Vec<f64> {
    row.iter().copied().filter(|value| !value.is_nan()).collect()
}

/// Divides a gene's counts by about its level in the cells that detect it. That makes the pseudocount of the logarithm
/// its own: small counts then stay nearly linear, where they tell most, and only what is large for this gene is
/// compressed.
fn divide_by_own_level(row: &mut [f64], depths: &[f64]) {
    // The pseudocount, as a multiple of the level. From 1 to 4 the results hardly differ.
    const PSEUDOCOUNT_PER_LEVEL: f64 = 1.5;
    // The level is the total count over the total depth, both of the cells that detect the gene.
    let total_count = vectorised!(simd::sum_where_positive(row, row));
    let total_depth = vectorised!(simd::sum_where_positive(depths, row));
    if total_count > 0.0 {
        let factor = total_depth / (PSEUDOCOUNT_PER_LEVEL * total_count);
        for count in row {
            *count *= factor;
        }
    }
}

fn scale_to_common_total(row: &mut [f64], totals: &[f64]) {
    // Counts per 10,000 are the convention for single cells.
    const COMMON_TOTAL: f64 = 1e4;
    for (value, &total) in row.iter_mut().zip(totals) {
        let divisor = if total > 0.0 { total } else { 1.0 };
        *value *= COMMON_TOTAL / divisor;
    }
}

fn take_logarithms(row: &mut [f64], pseudocount: f64) {
    // Most values of cells are zeros, which need no logarithm each.
    let of_zero = pseudocount.log2();
    for value in row {
        *value = if *value == 0.0 { of_zero } else { (*value + pseudocount).log2() };
    }
}

/// Replaces each value that is not missing by the `score` of its rank and the number of such values.
fn replace_by_scores(row: &mut [f64], score: impl Fn(f64, usize) -> f64) {
    let mut ranks = without_gaps(row);
    stats::rank(&mut ranks);
    let known = row.iter_mut().filter(|value| !value.is_nan());
    for (value, &rank) in known.zip(&ranks) {
        *value = score(rank, ranks.len());
    }
}
