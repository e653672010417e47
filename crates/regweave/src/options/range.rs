//! The numbers that an option allows.

use std::ops::{RangeFrom, RangeInclusive};

/// The finite numbers from `low` to `high`. Write one as `1..=10`, `0.0..=1.0`, `0.0..` or [`SHARE`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    low: f64,
    high: f64,
}

/// Above 0 and at most 1, as a significance level is.
pub const SHARE: Range = Range { low: f64::MIN_POSITIVE, high: 1.0 };

impl Range {
    pub(super) const FINITE: Self = Self { low: f64::MIN, high: f64::MAX };

    pub(super) fn contains(self, number: f64) -> bool {
        (self.low..=self.high).contains(&number)
    }

    /// `noun` with the limits, such as "a number from 0 to 1".
    pub(super) fn describe(self, noun: &str) -> String {
        if self == Self::FINITE {
            noun.to_owned()
        } else if self == SHARE {
            format!("{noun} above 0 and at most 1")
        } else if self.high == f64::MAX {
            format!("{noun} of at least {}", self.low)
        } else {
            format!("{noun} from {} to {}", self.low, self.high)
        }
    }
}

impl From<RangeInclusive<f64>> for Range {
    fn from(range: RangeInclusive<f64>) -> Self {
        Self { low: *range.start(), high: *range.end() }
    }
}

impl From<RangeInclusive<usize>> for Range {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self { low: *range.start() as f64, high: *range.end() as f64 }
    }
}

impl From<RangeFrom<f64>> for Range {
    fn from(range: RangeFrom<f64>) -> Self {
        Self { low: range.start, high: f64::MAX }
    }
}

impl From<RangeFrom<usize>> for Range {
    fn from(range: RangeFrom<usize>) -> Self {
        Self::from(range.start as f64..)
    }
}
