//! What surrounds a run: its seed, its limits, progress, cancellation and splitting.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

/// The default limit, in estimated CPU seconds, on a step whose cost explodes with the density of the data. Such an
/// estimate can be far too low, so the limit is a quarter of an hour.
const COMBINATORIAL_LIMIT: f64 = 900.0;
/// The default limit on any other step: a day.
const STEADY_LIMIT: f64 = 86_400.0;

/// Follows a run's progress, and can stop it.
pub trait Monitor: Sync {
    /// A stage of `steps` steps begins.
    fn begin(&self, _stage: &str, _steps: usize) {}
    /// One step of the current stage is done.
    fn advance(&self) {}
    /// Whether the run should end with [`Error::Stopped`].
    fn cancelled(&self) -> bool {
        false
    }
}

impl Monitor for () {}

/// Decides where the expensive step of a method runs: in shards, from checkpoints, or from finished shards. The crate
/// `regweave-job` implements it.
pub trait Splitter: Sync {
    /// True for the first caller only: a run is split at one step.
    fn claim(&self) -> bool;
    /// Into how many jobs the work is divided, for the work limit.
    fn jobs(&self) -> usize;
    /// The encoded results of consecutive ranges that cover `0..units`. `compute` gives that of any range.
    fn gather(&self, units: usize, compute: &dyn Fn(Range<usize>) -> Result<Vec<u8>>) -> Result<Vec<Vec<u8>>>;
}

/// The surroundings of a run. Work goes to the current rayon thread pool.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Every random choice follows from this.
    pub seed: u64,
    /// The bytes that a step may need.
    pub max_memory: u64,
    /// The estimated CPU seconds that a step may take; `None` for the default limits.
    pub max_work: Option<f64>,
    /// Receives progress.
    pub monitor: &'a dyn Monitor,
    /// Set for a run in shards.
    pub splitter: Option<&'a dyn Splitter>,
    /// Whether the monitor hears of stages; it can cancel either way.
    pub show_progress: bool,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self { seed: 1, max_memory: u64::MAX, max_work: None, monitor: &(), splitter: None, show_progress: true }
    }
}

impl Context<'_> {
    /// The same surroundings for a step that is never split.
    pub(crate) fn whole(&self) -> Self {
        Self { splitter: None, ..*self }
    }

    /// The same surroundings for a step inside another: not split, and without progress of its own.
    pub(crate) fn inner(&self) -> Self {
        Self { show_progress: false, ..self.whole() }
    }

    pub(crate) fn begin(&self, stage: &str, steps: usize) {
        if self.show_progress {
            self.monitor.begin(stage, steps);
        }
    }

    pub(crate) fn advance(&self) {
        if self.show_progress {
            self.monitor.advance();
        }
    }

    /// Gives [`Error::Stopped`] if the user has asked to stop. [`map`](Self::map) does this by itself.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.monitor.cancelled() { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Refuses `what` if it needs more memory than is allowed; `advice` names what would shrink it.
    pub fn check_memory(&self, bytes: f64, what: &str, advice: &str) -> Result<()> {
        if bytes <= self.max_memory as f64 {
            return Ok(());
        }
        Err(Error::Memory { what: what.into(), needed: bytes, allowed: self.max_memory, advice: advice.into() })
    }

    /// Refuses a combinatorial step of `count` tests at `nanos` each if it is past the work limit.
    pub(crate) fn check_tests(&self, count: f64, nanos: f64, what: &str, advice: &str) -> Result<()> {
        let what = format!("{what} ({count:.1e} tests)");
        self.check_seconds(count * nanos / 1e9, COMBINATORIAL_LIMIT, &what, advice)
    }

    /// Refuses `what` if its cost, in nanoseconds on one thread, is past the work limit.
    pub fn check_work(&self, nanos: f64, what: &str, advice: &str) -> Result<()> {
        self.check_seconds(nanos / 1e9, STEADY_LIMIT, what, advice)
    }

    fn check_seconds(&self, seconds: f64, default_limit: f64, what: &str, advice: &str) -> Result<()> {
        let limit = self.max_work.unwrap_or(default_limit);
        let seconds = seconds / self.splitter.map_or(1, |splitter| splitter.jobs()) as f64;
        if seconds <= limit {
            return Ok(());
        }
        Err(Error::TooLarge(format!(
            "{what} would take about {seconds:.0} CPU seconds, and the limit is {limit}. Use {advice}, or raise `--max-work`"
        )))
    }

    /// Runs `step` on every unit in parallel, with one state per worker. Which worker gets which unit is not
    /// fixed, so the caller must combine the states in a way that does not depend on it.
    pub(crate) fn fold<S: Send>(
        &self,
        stage: &str,
        units: Range<usize>,
        start: impl Fn() -> S + Sync,
        step: impl Fn(&mut S, usize) + Sync,
    ) -> Result<Vec<S>> {
        self.begin(stage, units.len());
        let next = AtomicUsize::new(units.start);
        let work = || {
            let mut state = start();
            loop {
                let unit = next.fetch_add(1, Ordering::Relaxed);
                if unit >= units.end {
                    return Ok(state);
                }
                self.check_cancelled()?;
                step(&mut state, unit);
                self.advance();
            }
        };
        on_workers(units.len(), &work)
    }

    /// The results of `step` for every unit, in order. The steps run in parallel, show as the progress of `stage`, and
    /// can be cancelled. Each worker has one value from `scratch` to work in.
    pub fn map<S: Send, T: Send>(
        &self,
        stage: &str,
        units: Range<usize>,
        scratch: impl Fn() -> S + Sync,
        step: impl Fn(&mut S, usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut slots: Vec<Option<T>> = units.clone().map(|_| None).collect();
        let first = units.start;
        let start = || (scratch(), Vec::new());
        let workers = self.fold(stage, units, start, |(scratch, done), unit| done.push((unit, step(scratch, unit))))?;
        for (_, done) in workers {
            for (unit, result) in done {
                slots[unit - first] = Some(result);
            }
        }
        Ok(slots.into_iter().flatten().collect())
    }

    /// The results of `piece` on consecutive ranges that cover `0..units`: one range, unless the run is split here into
    /// shards or checkpoints. Only the first such call of a run is split. The network must not depend on the ranges.
    pub fn split<T: Serialize + DeserializeOwned>(
        &self,
        units: usize,
        piece: impl Fn(Range<usize>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(splitter) = self.splitter.filter(|splitter| splitter.claim()) else {
            return Ok(vec![piece(0..units)?]);
        };
        let damaged = |cause| Error::Input(format!("a shard does not hold this job's results: {cause}"));
        let pieces = splitter.gather(units, &|range| postcard::to_stdvec(&piece(range)?).map_err(damaged))?;
        pieces.into_iter().map(|bytes| postcard::from_bytes(&bytes).map_err(damaged)).collect()
    }
}

fn on_workers<S: Send>(units: usize, work: &(dyn Fn() -> Result<S> + Sync)) -> Result<Vec<S>> {
    match units {
        0 | 1 => Ok(vec![work()?]),
        _ => (0..rayon::current_num_threads().min(units)).into_par_iter().map(|_| work()).collect(),
    }
}

/// Cuts `range` into consecutive pieces of at most `size`.
pub(crate) fn blocks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range.clone().step_by(size).map(move |start| start..(start + size).min(range.end))
}
