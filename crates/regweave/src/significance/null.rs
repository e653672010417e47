//! The distribution of an information statistic among unrelated genes.
//!
//! It is drawn in stages of growing size, and only as far as the decision at hand needs. Beyond the draws, the tail is
//! continued as an exponential.

use serde_json::{Value, json};

use crate::Result;
use crate::measure::Scale;

/// The first stage is all pairs of 200 genes, and keeps every value.
const FIRST_DRAWS: f64 = 19_900.0;
/// A later stage keeps this many of its largest values, and is at most `GROWTH` times the size of the one before. So the
/// one before has 40 values or more where this one's end.
const KEPT: usize = 4000;
const GROWTH: f64 = 100.0;
/// A p-value is resolved, to a tenth of itself, when this many draws are expected beyond it.
const RESOLUTION: f64 = 100.0;
/// With fewer draws than this at or above a value, its p-value is extrapolated.
const COUNTED: usize = 10;
/// The exponential is fitted to this many of the largest values.
const FITTED: usize = 200;
/// Tails flatten as they go, so the fitted one is widened by this factor.
const CAUTION: f64 = 1.25;

/// The values of one stage.
pub(super) struct Stage {
    /// The largest values, largest first.
    pub top: Vec<f64>,
    pub draws: f64,
}

impl Stage {
    /// How many of the kept values reach `value`.
    fn count_from(&self, value: f64) -> usize {
        // Values that are equal on paper can differ by rounding.
        self.top.partition_point(|&drawn| drawn >= value - 1e-12)
    }

    /// The p-value of a value that `count` draws reach. The value itself counts as a draw, so it is never 0.
    fn share(&self, count: usize) -> f64 {
        (count + 1) as f64 / (self.draws + 1.0)
    }
}

/// What has been drawn of a null.
#[derive(Default)]
pub(super) struct Tail {
    /// From the smallest to the largest.
    stages: Vec<Stage>,
    /// The mean excess of the exponential that continues the draws.
    scale: f64,
}

impl Tail {
    fn add(&mut self, stage: Stage) {
        let far = &stage.top[..stage.top.len().min(FITTED)];
        let excess = far.last().map_or(0.0, |last| crate::stats::mean(far) - last);
        self.scale = (CAUTION * excess).max(1e-9);
        self.stages.push(stage);
    }

    fn largest_stage(&self) -> &Stage {
        self.stages.last().expect("a null starts with one stage")
    }

    /// The chance that unrelated genes show at least `information`.
    pub fn p_value(&self, information: f64) -> f64 {
        let largest = self.largest_stage();
        if let Some(&last_counted) = largest.top.get(COUNTED - 1).filter(|&&value| value < information - 1e-12) {
            let extrapolated = largest.share(COUNTED - 1) * (-(information - last_counted) / self.scale).exp();
            return extrapolated.max(largest.count_from(information) as f64 / largest.draws).max(1e-300);
        }
        // A stage that has kept no value below this one only gives a lower bound, and a smaller stage is asked too.
        let mut p: f64 = 0.0;
        for stage in self.stages.iter().rev() {
            let count = stage.count_from(information);
            p = p.max(stage.share(count));
            if count < stage.top.len() {
                break;
            }
        }
        p
    }

    /// The least information whose p-value is at most `p`.
    pub(super) fn critical(&self, p: f64) -> f64 {
        // No estimate of information comes near this.
        const UNREACHED: f64 = 64.0;
        let (mut low, mut high) = (0.0, UNREACHED);
        if self.p_value(low) <= p {
            return low;
        }
        for _ in 0..60 {
            let middle = (low + high) / 2.0;
            if self.p_value(middle) <= p { high = middle } else { low = middle }
        }
        high
    }

    /// The tail and the `cut` that was made, for the report. They are shown on the scale `shown`.
    pub(super) fn describe(&self, cut: f64, shown: Scale) -> Value {
        // The information of identical genes, as it is clamped.
        const LARGEST: f64 = 14.0;
        const POINTS: u32 = 60;
        let draws = self.largest_stage().draws;
        let statistic = if shown == Scale::Correlation { "size of the correlation" } else { "information (nats)" };
        let end = 1.1 * self.critical(1.0 / draws).max(cut).min(LARGEST);
        let tail: Vec<[f64; 2]> = (0..=POINTS)
            .map(|step| end * (f64::from(step) / f64::from(POINTS)).powi(2))
            .map(|information| [shown.strength_of(information), self.p_value(information)])
            .collect();
        json!({ "statistic": statistic, "draws": draws, "cut": shown.strength_of(cut), "tail": tail })
    }
}

/// What a [`Sampler`] is asked to draw.
pub(super) struct Order {
    /// The number of the stage, for its random streams.
    pub stage: usize,
    /// About how many values.
    pub draws: f64,
    /// How many of the largest to keep.
    pub keep: usize,
}

pub(super) type Sampler<'a> = Box<dyn Fn(Order) -> Result<Stage> + 'a>;

/// A null that can be drawn further.
pub(super) struct Null<'a> {
    sampler: Sampler<'a>,
    most_draws: f64,
    pub tail: Tail,
}

impl<'a> Null<'a> {
    /// A null that will draw at most about `most_draws` values in one stage.
    pub fn new(sampler: Sampler<'a>, most_draws: f64) -> Result<Self> {
        let mut tail = Tail::default();
        tail.add(sampler(Order { stage: 0, draws: FIRST_DRAWS, keep: usize::MAX })?);
        Ok(Self { sampler, most_draws, tail })
    }

    /// Draws one more stage if that is needed to resolve p-values as small as `p`, and allowed. Returns whether it did.
    pub fn refine(&mut self, p: f64) -> Result<bool> {
        let drawn = self.tail.largest_stage().draws;
        let wanted = (RESOLUTION / p).min(self.most_draws);
        if wanted <= 2.0 * drawn {
            return Ok(false);
        }
        // If that is too far for one step, this stage is the one from which the next can reach it.
        let draws =
            if wanted <= GROWTH * drawn { wanted } else { (wanted / GROWTH).clamp(2.0 * drawn, GROWTH * drawn) };
        self.tail.add((self.sampler)(Order { stage: self.tail.stages.len(), draws, keep: KEPT })?);
        Ok(true)
    }

    /// Draws as much as `p` needs.
    pub fn resolve(&mut self, p: f64) -> Result<()> {
        while self.refine(p)? {}
        Ok(())
    }
}
