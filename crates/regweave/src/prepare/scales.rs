//! Each sample's scale: the factor by which loading, or depth, moved all of its genes alike.

use super::check::Check;
use super::offsets::Offsets;
use super::profile::Rows;
use super::survey::Survey;
use super::values::{FEWEST_GENES_FOR_DEPTH, ValueModel};
use super::{ValueKind, Work, depth};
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
            Self::Factors(factors) => row.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor),
            Self::Offsets(offsets) => row.iter_mut().zip(offsets).for_each(|(value, offset)| *value -= offset),
            Self::AboveFloor { floor, factors } => {
                for (value, factor) in row.iter_mut().zip(factors).filter(|(value, _)| **value > *floor) {
                    // Written so that no large value overflows.
                    let near_floor = (floor - *value).exp2();
                    *value += (factor + (1.0 - factor) * near_floor).log2();
                }
            }
        }
    }
}

/// The logarithms to base 2 of some genes' linear values, with gaps for zeros.
fn logarithms(work: &Work, rows: &Rows) -> Survey {
    let logarithm = |value: &mut f64| *value = if *value > 0.0 { value.log2() } else { f64::NAN };
    work.survey(&rows.surveyed(1), |_, row| row.iter_mut().for_each(logarithm))
}

fn as_scales(offsets: &Offsets, work: &Work, seed: u64) -> Vec<f64> {
    offsets.with_noise(&work.samples, seed).into_iter().map(f64::exp2).collect()
}

/// Each sample's depth, for values that are taken as counts.
pub(super) fn depths(work: &Work, rows: &Rows, model: &ValueModel, seed: u64) -> Vec<f64> {
    match model.are_cells || rows.genes.is_empty() {
        true => depth::of_sparse_counts(work, seed),
        false => as_scales(&Offsets::new(&logarithms(work, rows)), work, seed),
    }
}

/// The scaling that brings linear values from these `scales` to the median one.
pub(super) fn to_median_scale(scales: &[f64], check: &mut Check) -> Scaling {
    let (middle, (least, most)) = (stats::median(&mut scales.to_vec()), stats::range(scales));
    check.scales = Some([least / middle, most / middle]);
    Scaling::Factors(scales.iter().map(|scale| middle / scale).collect())
}

/// The scaling of values other than counts, if their samples evidently differ in scale.
pub(super) fn evident_scaling(
    work: &Work,
    rows: &Rows,
    model: &ValueModel,
    check: &mut Check,
    seed: u64,
) -> Option<Scaling> {
    // A user who says what the values are vouches for a smaller table, as counts do for themselves.
    let has_enough_genes = !rows.is_panel() || (model.is_given && rows.genes.len() >= FEWEST_GENES_FOR_DEPTH);
    if !has_enough_genes || model.kind == ValueKind::Cells {
        return None;
    }
    if model.kind == ValueKind::Intensities {
        let scales = match model.are_cells {
            true => depth::of_sparse_counts(work, seed),
            false => as_scales(&Offsets::if_evident(&logarithms(work, rows))?, work, seed),
        };
        return Some(to_median_scale(&scales, check));
    }
    let floor = rows.lowest();
    let has_floor = rows.profiles.iter().filter(|profile| profile.lowest == floor).count() > 1;
    let leave_out_floor = |value: &mut f64| *value = if has_floor && *value == floor { f64::NAN } else { *value };
    let logarithms = work.survey(&rows.surveyed(1), |_, row| row.iter_mut().for_each(leave_out_floor));
    let offsets = Offsets::if_evident(&logarithms)?.with_noise(&work.samples, seed);
    check.scales = Some(stats::range(&offsets).into());
    Some(match has_floor {
        true => Scaling::AboveFloor { floor, factors: offsets.iter().map(|offset| (-offset).exp2()).collect() },
        false => Scaling::Offsets(offsets),
    })
}
