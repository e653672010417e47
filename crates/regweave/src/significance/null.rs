//! A null that is drawn only as far as the decision at hand needs.
//!
//! To resolve a p-value of p takes about 100 / p draws, and how small a p-value matters is not known at the start: a
//! network with many edges has a high level, and one with few a low one. So a null starts with one small stage, and
//! larger ones are added on demand. What is drawn is up to a [`Sampler`].

use super::tail::{Stage, Tail};
use crate::Result;

/// The first stage is all pairs of 200 genes. It keeps every draw, so it can give a p-value to any weak pair.
const FIRST_DRAWS: f64 = 19_900.0;
/// A later stage keeps only this many of its largest draws, which bounds the memory.
const KEPT_DRAWS: usize = 4000;
/// A stage is at most this many times the size of the one before. Where its kept draws end and the one before takes
/// over, that one then has 4000 / 100 = 40 draws or more to count.
const MOST_GROWTH: f64 = 100.0;
/// A stage that is less than this many times the size of the one before would tell too little more to be worth drawing.
const LEAST_GROWTH: f64 = 2.0;
/// A p-value is resolved when this many draws are expected beyond it. A count of 100 is good to a tenth of itself.
const RESOLVING_COUNT: f64 = 100.0;

/// What a [`Sampler`] is asked to draw.
pub(super) struct StagePlan {
    /// The number of the stage, for its random streams.
    pub stage: usize,
    /// About how many values to draw.
    pub draws: f64,
    /// How many of the largest to keep.
    pub keep: usize,
}

/// Draws one stage of a null.
pub(super) type Sampler<'a> = Box<dyn Fn(StagePlan) -> Result<Stage> + 'a>;

/// A null that can be drawn further.
pub(super) struct Null<'a> {
    sampler: Sampler<'a>,
    most_draws: f64,
    pub tail: Tail,
}

impl<'a> Null<'a> {
    /// Draws the first stage. No later one will have more than about `most_draws` values.
    pub fn new(sampler: Sampler<'a>, most_draws: f64) -> Result<Self> {
        let mut tail = Tail::default();
        tail.add(sampler(StagePlan { stage: 0, draws: FIRST_DRAWS, keep: usize::MAX })?);
        Ok(Self { sampler, most_draws, tail })
    }

    /// The size of the next stage on the way to resolving `level`; `None` if no more is needed, or allowed.
    fn next_draws(&self, level: f64) -> Option<f64> {
        let drawn = self.tail.largest_stage().draws;
        let wanted = (RESOLVING_COUNT / level).min(self.most_draws);
        if wanted <= LEAST_GROWTH * drawn {
            None
        } else if wanted <= MOST_GROWTH * drawn {
            Some(wanted)
        } else {
            // That is too far for one step. Take the smallest stage from which the next can get there, if it is in
            // reach.
            Some((wanted / MOST_GROWTH).clamp(LEAST_GROWTH * drawn, MOST_GROWTH * drawn))
        }
    }

    /// Draws one more stage if p-values as small as `level` call for it. Returns whether it did.
    pub fn refine(&mut self, level: f64) -> Result<bool> {
        let Some(draws) = self.next_draws(level) else { return Ok(false) };
        let plan = StagePlan { stage: self.tail.n_stages(), draws, keep: KEPT_DRAWS };
        self.tail.add((self.sampler)(plan)?);
        Ok(true)
    }

    /// Draws all the stages that p-values as small as `level` call for.
    pub fn resolve(&mut self, level: f64) -> Result<()> {
        while self.refine(level)? {}
        Ok(())
    }
}
