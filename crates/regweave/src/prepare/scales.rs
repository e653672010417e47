//! Each sample's scale: the factor by which loading, or depth, moved all of its genes alike.
//!
//! Left in, scales make every two genes correlate. This file chooses the estimator and the way to take the scales out.
//! Values that have logarithms go to `offsets.rs`, and those of cells, which are mostly zeros, to `depth.rs`. Counts
//! are always scaled. Other values may have been normalised already, so they are scaled only on evidence.

use super::choices::ValueKind;
use super::depth;
use super::offsets::Offsets;
use super::profile::Rows;
use super::survey::Survey;
use super::values::{FEWEST_GENES_FOR_DEPTH, ValueModel};
use super::work::Work;
use crate::stats;

/// How the samples' scales are taken out of a gene. Zeros stay zeros.
pub(super) enum Scaling {
    /// Linear values are multiplied by these.
    Factors(Vec<f64>),
    /// Logarithms lose these.
    Offsets(Vec<f64>),
    /// Logarithms to base 2 that stand on a common `floor`, as after a pseudocount, are multiplied by `factors` on the
    /// linear scale. Values far above the floor just lose an offset, in any base.
    AboveFloor { floor: f64, factors: Vec<f64> },
}

impl Scaling {
    pub fn apply(&self, row: &mut [f64]) {
        match self {
            Self::Factors(factors) => {
                for (value, factor) in row.iter_mut().zip(factors) {
                    *value *= factor;
                }
            }
            Self::Offsets(offsets) => {
                for (value, offset) in row.iter_mut().zip(offsets) {
                    *value -= offset;
                }
            }
            Self::AboveFloor { floor, factors } => {
                for (value, factor) in row.iter_mut().zip(factors) {
                    if *value > *floor {
                        // This is log2(2^floor + factor * (2^value - 2^floor)), with 2^value drawn out of the sum so
                        // that no large value overflows.
                        let share_of_floor = (floor - *value).exp2();
                        *value += (factor + (1.0 - factor) * share_of_floor).log2();
                    }
                }
            }
        }
    }
}

/// Scales that were found.
pub(super) struct Scales {
    pub scaling: Scaling,
    /// The smallest and the largest, for the summary: multiples of the median, or for logged values offsets.
    pub range: [f64; 2],
}

impl Scales {
    /// Brings linear values from these `scales` to the median one.
    pub fn to_median(scales: &[f64]) -> Self {
        let median = stats::median(&mut scales.to_vec());
        let (least, most) = stats::range(scales);
        let factors = scales.iter().map(|scale| median / scale).collect();
        Self { scaling: Scaling::Factors(factors), range: [least / median, most / median] }
    }
}

/// Each sample's depth, for values that are taken as counts.
pub(super) fn depths(work: &Work, rows: &Rows, model: &ValueModel, seed: u64) -> Vec<f64> {
    if model.are_cells || rows.genes.is_empty() {
        return depth::of_sparse_counts(work, seed);
    }
    let offsets = Offsets::new(&survey_of_logarithms(work, rows));
    as_factors(&offsets, work, seed)
}

/// The scales of values other than counts, if their samples evidently differ in scale.
pub(super) fn if_evident(work: &Work, rows: &Rows, model: &ValueModel, seed: u64) -> Option<Scales> {
    // A user who says what the values are vouches for a smaller table, as counts do for themselves.
    let has_enough_genes = !rows.is_panel() || (model.is_given && rows.genes.len() >= FEWEST_GENES_FOR_DEPTH);
    if !has_enough_genes {
        return None;
    }
    match model.kind {
        ValueKind::Counts | ValueKind::Cells => None,
        ValueKind::Intensities if model.are_cells => Some(Scales::to_median(&depth::of_sparse_counts(work, seed))),
        ValueKind::Intensities => {
            let offsets = Offsets::if_evident(&survey_of_logarithms(work, rows))?;
            Some(Scales::to_median(&as_factors(&offsets, work, seed)))
        }
        ValueKind::Logged => of_logged_values(work, rows, seed),
    }
}

fn of_logged_values(work: &Work, rows: &Rows, seed: u64) -> Option<Scales> {
    // A lowest value that several genes share is a floor. It does not move with the scale, and so tells nothing of it.
    let floor = rows.lowest();
    let has_floor = rows.count(|profile| profile.lowest == floor) > 1;
    let logarithms = work.survey(&rows.surveyed(1), |_, row| {
        for value in row {
            if has_floor && *value == floor {
                *value = f64::NAN;
            }
        }
    });
    let offsets = Offsets::if_evident(&logarithms)?.with_noise(&work.samples, seed);
    let (least, most) = stats::range(&offsets);
    let scaling = if has_floor {
        Scaling::AboveFloor { floor, factors: offsets.iter().map(|offset| (-offset).exp2()).collect() }
    } else {
        Scaling::Offsets(offsets)
    };
    Some(Scales { scaling, range: [least, most] })
}

/// The logarithms to base 2 of the surveyed genes' linear values, with gaps for zeros.
fn survey_of_logarithms(work: &Work, rows: &Rows) -> Survey {
    work.survey(&rows.surveyed(1), |_, row| {
        for value in row {
            *value = if *value > 0.0 { value.log2() } else { f64::NAN };
        }
    })
}

fn as_factors(offsets: &Offsets, work: &Work, seed: u64) -> Vec<f64> {
    offsets.with_noise(&work.samples, seed).into_iter().map(f64::exp2).collect()
}
