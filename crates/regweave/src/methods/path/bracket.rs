//! The search for how many pairs to admit at level 0, so that a pass leaves a given number of edges.
//!
//! More pairs leave more edges, by and large, but each trial takes a run of the engine. So the search extrapolates
//! upwards until a trial leaves too many edges, and then narrows the bracket by secants. A trial can also turn out too
//! costly to run; the search then stays below it. The constants only trade the number of trials against the precision.

/// The search ends once a trial misses the goal by no more than this share.
const TOLERANCE: f64 = 0.005;
/// If the goal lies beyond what is affordable, the search ends once it is past this share of a trial that was too
/// costly.
const NEAR_COST_LIMIT: f64 = 0.8;
/// A secant is kept within these shares of the bracket, so that each trial narrows it by a tenth at least.
const LEAST_SECANT_SHARE: f64 = 0.1;
const MOST_SECANT_SHARE: f64 = 0.9;
/// A denser graph loses more of its edges, so the pairs must grow faster than the edges: by about this power. The value
/// is a judgement, and only guides the first guesses.
const GROWTH_POWER: f64 = 1.3;
/// A trial has at most this many times the pairs of the one before, because the cost grows much faster than they do.
const MOST_GROWTH: f64 = 4.0;

/// So many admitted pairs left so many edges, on average over some orders.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub pairs: usize,
    pub edges: f64,
}

/// What the trials so far have shown.
pub(super) struct Bracket {
    /// The number of edges that is wanted.
    goal: f64,
    /// The most pairs that can be admitted.
    most_pairs: usize,
    /// The largest trial that left too few edges.
    low: Trial,
    /// The smallest trial that left enough.
    high: Option<Trial>,
    /// The fewest pairs that were too costly to try.
    too_costly: Option<usize>,
    /// The trial that came closest to the goal.
    closest: Option<Trial>,
}

impl Bracket {
    pub fn new(goal: usize, most_pairs: usize) -> Self {
        let low = Trial { pairs: 0, edges: 0.0 };
        Self { goal: goal as f64, most_pairs, low, high: None, too_costly: None, closest: None }
    }

    /// By how many edges the closest trial missed the goal.
    fn least_miss(&self) -> f64 {
        self.closest.map_or(f64::INFINITY, |trial| (trial.edges - self.goal).abs())
    }

    pub fn record(&mut self, trial: Trial) {
        if (trial.edges - self.goal).abs() <= self.least_miss() {
            self.closest = Some(trial);
        }
        if trial.edges < self.goal {
            self.low = trial;
        } else {
            self.high = Some(trial);
        }
    }

    pub fn record_too_costly(&mut self, pairs: usize) {
        self.too_costly = Some(pairs);
    }

    /// The number of pairs that came closest to the goal, or 1 if nothing could be tried.
    pub fn best_pairs(&self) -> usize {
        self.closest.map_or(1, |trial| trial.pairs)
    }

    /// If the cost kept the search from reaching the goal: the largest trial that it could afford.
    pub fn largest_affordable(&self) -> Option<Trial> {
        (self.high.is_none() && self.too_costly.is_some()).then_some(self.low)
    }

    /// How many pairs to try next; `None` if the search is over.
    pub fn next_pairs(&self) -> Option<usize> {
        // The answer lies strictly between `low.pairs` and this.
        let limit = self.high.map(|high| high.pairs).or(self.too_costly).unwrap_or(self.most_pairs + 1);
        let is_close_enough = self.least_miss() <= TOLERANCE * self.goal;
        let is_exhausted = self.low.pairs + 1 >= limit;
        let is_near_cost_limit =
            self.largest_affordable().is_some_and(|trial| trial.pairs as f64 > NEAR_COST_LIMIT * limit as f64);
        if is_close_enough || is_exhausted || is_near_cost_limit {
            return None;
        }

        let guess = match self.high {
            Some(high) => self.interpolate(high),
            // Every trial so far was too costly.
            None if self.low.pairs == 0 => limit as f64 / 2.0,
            None => self.extrapolate(),
        };
        let is_too_costly = self.too_costly.is_some() && guess >= limit as f64;
        let pairs = if is_too_costly { (self.low.pairs + limit) / 2 } else { guess as usize };
        Some(pairs.clamp(self.low.pairs + 1, limit - 1))
    }

    /// Where the line from the low trial to the `high` one meets the goal.
    fn interpolate(&self, high: Trial) -> f64 {
        let share = (self.goal - self.low.edges) / (high.edges - self.low.edges);
        let width = (high.pairs - self.low.pairs) as f64;
        self.low.pairs as f64 + width * share.clamp(LEAST_SECANT_SHARE, MOST_SECANT_SHARE)
    }

    fn extrapolate(&self) -> f64 {
        let shortfall = self.goal / self.low.edges.max(1.0);
        self.low.pairs as f64 * shortfall.powf(GROWTH_POWER).min(MOST_GROWTH)
    }
}
