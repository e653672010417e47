//! The one permutation null: the distribution of an information statistic over genes that were shuffled apart.
//!
//! It is drawn in stages of growing size, and only as far as the decision at hand needs. Beyond the draws, the tail is
//! continued as an exponential.

use serde_json::{Value, json};

use super::pairs::{ByStrength, Pairs};
use super::{Recipe, Scale};
use crate::data::Expression;
use crate::top::Top;
use crate::{Context, Result, random};

const FIRST_DRAWS: f64 = 19_900.0;
/// A later stage keeps this many of its largest values, and is at most `GROWTH` times the size of the one before.
const KEPT: usize = 4000;
const GROWTH: f64 = 100.0;
/// A p-value is resolved when this many draws are expected beyond it.
const RESOLUTION: f64 = 100.0;
/// With fewer draws than this at or above a value, its p-value is extrapolated.
const COUNTED: usize = 10;
/// Tails flatten as they go, so the fitted one is widened by this factor.
const CAUTION: f64 = 1.25;

/// Given a stage's number, about how many values to draw and how many to keep, draws that stage.
type Sampler<'a> = Box<dyn Fn(usize, f64, usize) -> Result<Stage> + 'a>;

pub(crate) struct Stage {
    /// The largest values, largest first.
    pub top: Vec<f64>,
    pub draws: f64,
}

impl Stage {
    fn count_from(&self, value: f64) -> usize {
        // Values that are equal on paper can differ by rounding.
        self.top.partition_point(|&drawn| drawn >= value - 1e-12)
    }
}

pub(crate) struct Null<'a> {
    sampler: Sampler<'a>,
    stages: Vec<Stage>,
    budget: f64,
    /// The mean excess in the far tail.
    tail_scale: f64,
}

impl<'a> Null<'a> {
    /// A null that will draw at most about `budget` values in one stage.
    pub fn new(sampler: Sampler<'a>, budget: f64) -> Result<Self> {
        let mut null = Self { sampler, stages: Vec::new(), budget, tail_scale: 0.0 };
        null.draw(FIRST_DRAWS, usize::MAX)?;
        Ok(null)
    }

    /// The null of a pair measure among `genes`, which costs `nanos` per pair, for a job of `tests` pairs.
    pub fn of_pairs(
        data: &'a Expression,
        genes: Vec<usize>,
        recipe: &'a dyn Recipe,
        nanos: f64,
        tests: usize,
        context: &Context<'a>,
    ) -> Result<Self> {
        let context = context.inner();
        let sampler = move |stage: usize, draws: f64, keep: usize| {
            let size = ((2.0 * draws).sqrt().ceil() as usize).min(2048);
            let per_round = size * (size - 1) / 2;
            let rounds = ((draws / per_round as f64).round() as usize).max(1);
            let (mut stream, mut pool) = (random::stream(context.seed, "null genes", stage), Vec::new());
            let mut top = Top::new(keep, 0.0);
            let mut scale = Scale::Information;
            for round in 0..rounds {
                // Every gene takes its turn before any takes a second one.
                while pool.len() < size {
                    pool.extend(random::permutation(genes.len(), &mut stream).into_iter().map(|at| genes[at]));
                }
                let seed = random::derive(context.seed, &format!("null {stage} {round}"));
                let measure = recipe.measure(&data.shuffled(pool.drain(..size).collect(), seed), &context)?;
                scale = measure.scale();
                Pairs::new(&*measure, size)
                    .best(keep, top.floor(), &ByStrength, &context)?
                    .into_iter()
                    .for_each(|edge| top.offer(edge));
            }
            let top = Top::ranked([top.unsorted()], keep).iter().map(|edge| scale.information(edge.score)).collect();
            Ok(Stage { top, draws: (rounds * per_round) as f64 })
        };
        // Cheap measures get as many draws as there are tests, which heavy tails need; small jobs get many more.
        let tests = tests as f64;
        let share = if nanos <= 1.0 + 0.03 * data.n_samples() as f64 { 1.0 } else { 0.25 };
        Self::new(Box::new(sampler), (share * tests).max((300.0 * tests).min(5e7 / nanos)))
    }

    fn draw(&mut self, draws: f64, keep: usize) -> Result<()> {
        let stage = (self.sampler)(self.stages.len(), draws, keep)?;
        let far = &stage.top[..stage.top.len().min(200)];
        let excess =
            far.last().map_or(0.0, |last| far.iter().map(|value| value - last).sum::<f64>() / far.len() as f64);
        self.tail_scale = (CAUTION * excess).max(1e-9);
        self.stages.push(stage);
        Ok(())
    }

    fn draws(&self) -> f64 {
        self.stages.last().map_or(0.0, |stage| stage.draws)
    }

    /// Draws one more stage if that is needed to resolve p-values as small as `p`, and the budget allows it.
    pub fn refine(&mut self, p: f64) -> Result<bool> {
        let wanted = (RESOLUTION / p).min(self.budget);
        let more = wanted > 2.0 * self.draws();
        if more {
            // A stage on the way to a far larger one need only reach to where that one's kept values end.
            let on_the_way = (wanted / GROWTH).clamp(2.0 * self.draws(), GROWTH * self.draws());
            self.draw(if wanted > GROWTH * self.draws() { on_the_way } else { wanted }, KEPT)?;
        }
        Ok(more)
    }

    /// The chance that independent genes show at least `information`.
    pub fn p_value(&self, information: f64) -> f64 {
        let mut least: f64 = 0.0;
        for (at, stage) in self.stages.iter().enumerate().rev() {
            let count = stage.count_from(information);
            let share = |count: usize| (count + 1) as f64 / (stage.draws + 1.0);
            if at + 1 == self.stages.len() && count < COUNTED && stage.top.len() >= COUNTED {
                let beyond = (information - stage.top[COUNTED - 1]) / self.tail_scale;
                return (share(COUNTED - 1) * (-beyond).exp()).max(count as f64 / stage.draws).max(1e-300);
            }
            least = least.max(share(count));
            // A stage cannot tell how far below its kept values the draws go on; an earlier one can.
            if count < stage.top.len() {
                break;
            }
        }
        least
    }

    /// The least information whose p-value is at most `p`, by the draws so far.
    pub fn critical(&self, p: f64) -> f64 {
        let (mut low, mut high) = (0.0, 64.0);
        if self.p_value(low) <= p {
            return low;
        }
        for _ in 0..60 {
            let middle = (low + high) / 2.0;
            if self.p_value(middle) <= p { high = middle } else { low = middle }
        }
        high
    }

    /// As [`critical`](Self::critical), after drawing as much as `p` needs.
    pub fn resolve(&mut self, p: f64) -> Result<f64> {
        while self.refine(p)? {}
        Ok(self.critical(p))
    }

    /// The null's tail and the cut that was made, for the report. They are shown on the scale `shown`.
    pub fn describe(&self, cut: f64, shown: Scale) -> Value {
        let show = |information: f64| shown.strength_of(information);
        let statistic = if shown == Scale::Correlation { "size of the correlation" } else { "information (nats)" };
        let end = 1.1 * self.critical(1.0 / self.draws()).max(cut).min(14.0);
        let tail: Vec<[f64; 2]> = (0..=60)
            .map(|step| end * (f64::from(step) / 60.0).powi(2))
            .map(|at| [show(at), self.p_value(at)])
            .collect();
        json!({ "statistic": statistic, "draws": self.draws(), "cut": show(cut), "tail": tail })
    }
}
