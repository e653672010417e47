//! From the draws of a null to p-values, and from a level back to a threshold.
//!
//! Where enough draws reach a value x, its p-value is counted:
//!
//! ```text
//! p(x) = (draws that reach x + 1) / (draws + 1)
//! ```
//!
//! Beyond the tenth largest draw, x₁₀, too few are left to count, and the tail is continued as an exponential:
//!
//! ```text
//! p(x) = 10 / (draws + 1) × exp(-(x - x₁₀) / mean excess)
//! ```
//!
//! That shape fits because an estimate of information between unrelated genes is roughly a multiple of a χ² variable.

use serde_json::{Value, json};

use crate::measure::Scale;
use crate::stats;

/// A p-value is counted if at least this many draws reach the value. A count of ten is still good to about a third.
const FEWEST_COUNTED: usize = 10;
/// The exponential is fitted to this many of the largest draws. More would fit it less noisily, but further from the
/// tail.
const FITTED_DRAWS: usize = 200;
/// Real tails flatten as they go, so the fitted one is widened by this factor. That errs towards larger p-values.
/// The value is a judgement; `benches/calibration.py` shows whether the stated rates hold with it.
const WIDENING: f64 = 1.25;
/// The mean excess if the largest draws are all tied. It only keeps a divisor above 0.
const LEAST_MEAN_EXCESS: f64 = 1e-9;
/// No p-value is smaller, so that each has a logarithm.
const LEAST_P_VALUE: f64 = 1e-300;
/// Values that are equal on paper can differ by this much after rounding.
const ROUNDING: f64 = 1e-12;

/// One batch of draws from a null.
pub(super) struct Stage {
    /// The largest draws, largest first.
    pub top: Vec<f64>,
    /// How many values were drawn, kept in `top` or not.
    pub draws: f64,
}

impl Stage {
    /// How many of the kept draws reach `value`.
    fn count_reaching(&self, value: f64) -> usize {
        self.top.partition_point(|&drawn| drawn >= value - ROUNDING)
    }

    /// The p-value of a value that `count` draws reach. The value itself counts as a draw, so the result is never 0.
    fn p_value_of_count(&self, count: usize) -> f64 {
        (count + 1) as f64 / (self.draws + 1.0)
    }

    /// By how much the largest draws exceed the least of them on average, which estimates an exponential's scale.
    fn mean_excess(&self) -> f64 {
        let largest = &self.top[..self.top.len().min(FITTED_DRAWS)];
        largest.last().map_or(0.0, |least| stats::mean(largest) - least)
    }
}

/// What has been drawn of a null.
#[derive(Default)]
pub(super) struct Tail {
    /// From the stage with the fewest draws to the one with the most.
    stages: Vec<Stage>,
    /// The scale of the exponential that continues the largest stage.
    mean_excess: f64,
}

impl Tail {
    /// Adds a stage that is larger than all before it.
    pub fn add(&mut self, stage: Stage) {
        self.mean_excess = (WIDENING * stage.mean_excess()).max(LEAST_MEAN_EXCESS);
        self.stages.push(stage);
    }

    pub fn n_stages(&self) -> usize {
        self.stages.len()
    }

    pub fn largest_stage(&self) -> &Stage {
        self.stages.last().expect("a null starts with one stage")
    }

    /// The probability that unrelated genes show at least `information`.
    pub fn p_value(&self, information: f64) -> f64 {
        match self.largest_stage().top.get(FEWEST_COUNTED - 1) {
            Some(&last_counted) if last_counted < information - ROUNDING => {
                self.extrapolated_p_value(information, last_counted)
            }
            _ => self.counted_p_value(information),
        }
    }

    /// The share of draws that reach `information`, in the largest stage that can tell.
    ///
    /// A large stage keeps only its top draws. If all of those reach the value, then an unknown number of the discarded
    /// ones do too, and the count is only a lower bound. The next smaller stage is then asked, whose kept draws go
    /// further down.
    fn counted_p_value(&self, information: f64) -> f64 {
        let mut p_value: f64 = 0.0;
        for stage in self.stages.iter().rev() {
            let count = stage.count_reaching(information);
            p_value = p_value.max(stage.p_value_of_count(count));
            let is_full_count = count < stage.top.len();
            if is_full_count {
                break;
            }
        }
        p_value
    }

    /// The p-value by the exponential that starts at the draw `last_counted`, which is below `information`.
    fn extrapolated_p_value(&self, information: f64, last_counted: f64) -> f64 {
        let stage = self.largest_stage();
        let at_start = stage.p_value_of_count(FEWEST_COUNTED - 1);
        let extrapolated = at_start * (-(information - last_counted) / self.mean_excess).exp();
        // The few draws that did come this far overrule a curve that says they should not have.
        let observed = stage.count_reaching(information) as f64 / stage.draws;
        extrapolated.max(observed).max(LEAST_P_VALUE)
    }

    /// The least information whose p-value is at most `level`, by bisection.
    pub fn threshold(&self, level: f64) -> f64 {
        /// No estimate of information comes near this many nats.
        const UNREACHED: f64 = 64.0;
        /// These narrow the range from 2⁶ to 2⁻⁵⁴, which is far below `ROUNDING`.
        const HALVINGS: usize = 60;

        let mut low = 0.0;
        let mut high = UNREACHED;
        if self.p_value(low) <= level {
            return low;
        }
        for _ in 0..HALVINGS {
            let middle = (low + high) / 2.0;
            if self.p_value(middle) <= level {
                high = middle;
            } else {
                low = middle;
            }
        }
        high
    }

    /// The curve of p-values and the `threshold` that was applied, on the scale `shown`, for the report to plot.
    pub fn describe(&self, threshold: f64, shown: Scale) -> Value {
        /// Just above the information of identical genes, which is clamped at -½ ln(1e-12) = 13.8.
        const MOST_INFORMATION: f64 = 14.0;
        /// The curve runs a tenth past the threshold and the last draw, so that neither is on the plot's border.
        const MARGIN: f64 = 1.1;
        /// Enough for a smooth line.
        const STEPS: u32 = 60;

        let draws = self.largest_stage().draws;
        let end = MARGIN * self.threshold(1.0 / draws).max(threshold).min(MOST_INFORMATION);
        let mut curve = Vec::new();
        for step in 0..=STEPS {
            // Information grows about as the square of a correlation, so these steps are about even in the correlation.
            let information = end * (f64::from(step) / f64::from(STEPS)).powi(2);
            curve.push([shown.strength_of(information), self.p_value(information)]);
        }
        let statistic = if shown == Scale::Correlation { "size of the correlation" } else { "information (nats)" };
        json!({ "statistic": statistic, "draws": draws, "cut": shown.strength_of(threshold), "tail": curve })
    }
}
