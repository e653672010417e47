//! What the null needs to know of a measure.

use super::effort::Effort;
use super::pair_measure::PairMeasure;
use crate::data::Expression;
use crate::{Context, Result};

/// How a measure is made, so that a null can make the same one on shuffled data.
pub(crate) trait Statistic: Sync {
    /// Makes the measure on `data`.
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>>;

    /// Whether the measure sees how far out a value lies, and not only its rank or bin.
    fn sees_outliers(&self) -> bool;

    /// How many values its null may draw.
    fn effort(&self) -> Effort;
}
