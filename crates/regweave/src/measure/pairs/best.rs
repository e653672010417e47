//! The best pairs of all, in one pass.
//!
//! Each worker keeps its own best pairs. Once it has enough, their lowest score is a floor for every worker, and the
//! screen discards the pairs that cannot reach it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

use super::screen::{Bounds, Screen, signed_edge};
use super::tiles::{Pairs, Tile};
use crate::data::Edge;
use crate::top::{Top, edge_bytes};
use crate::{Context, Result};

/// Turns the strength of a pair into its score.
pub(crate) trait Scorer: Sync {
    fn score(&self, a: usize, b: usize, strength: f64) -> f64;

    /// A pair scores less than `score` if its strength is below this bound for both of its genes.
    fn least_strength(&self, gene: usize, score: f64) -> f64;
}

/// Scores a pair by its strength.
pub(crate) struct ByStrength;

impl Scorer for ByStrength {
    fn score(&self, _: usize, _: usize, strength: f64) -> f64 {
        strength
    }

    fn least_strength(&self, _: usize, score: f64) -> f64 {
        score
    }
}

/// The highest floor that any worker has reached. The bits of floats that are not negative sort as the floats do.
struct SharedFloor {
    bits: AtomicU64,
}

impl SharedFloor {
    fn new(floor: f64) -> Self {
        Self { bits: AtomicU64::new(floor.to_bits()) }
    }

    /// Raises the lower of the two floors to the other.
    fn exchange(&self, top: &mut Top) {
        let earlier = self.bits.fetch_max(top.floor().to_bits(), Ordering::Relaxed);
        top.raise_floor(f64::from_bits(earlier));
    }
}

struct Worker {
    top: Top,
    screen: Screen,
}

fn check_room(n_edges: usize, context: &Context) -> Result<()> {
    context.check_memory(edge_bytes(n_edges), "listing the edges", "a smaller `--edges` or a stricter threshold")
}

impl Pairs<'_> {
    /// The best `count` pairs that score at least `floor`, best first.
    pub(crate) fn best(&self, count: usize, floor: f64, scorer: &dyn Scorer, context: &Context) -> Result<Vec<Edge>> {
        let mut capacity = count.min(self.count());
        if floor > 0.0 {
            // How many pairs reach the floor is not known beforehand. So the list ends one edge past what memory
            // allows, and is refused below if it gets that far.
            let allowed = (context.max_memory as f64 / edge_bytes(1)) as usize;
            capacity = capacity.min(allowed + 1);
        } else {
            check_room(capacity, context)?;
        }

        let tiles = self.tiles(context)?;
        let floor = floor.max(0.0);
        let shared_floor = SharedFloor::new(floor);
        let start = || Worker { top: Top::new(capacity, floor), screen: Screen::default() };
        let step = |worker: &mut Worker, unit: usize| {
            shared_floor.exchange(&mut worker.top);
            self.offer_tile(&tiles[unit], scorer, worker);
        };
        let lists = context.split(tiles.len(), |units| {
            let workers = context.fold("ranking pairs", units, start, step)?;
            Ok(Top::join(workers.into_iter().map(|worker| worker.top.unsorted()), capacity))
        })?;

        let edges = Top::ranked(lists, capacity);
        check_room(edges.len(), context)?;
        Ok(edges)
    }

    /// Offers the worker's list each pair of `tile` that may reach its floor.
    fn offer_tile(&self, tile: &Tile, scorer: &dyn Scorer, Worker { top, screen }: &mut Worker) {
        let scale = self.measure.scale();
        let bounds = Bounds::new(tile, |gene| scorer.least_strength(gene, top.floor()));
        screen.run(self.measure, tile, &bounds, |hit| {
            let value = hit.value(self.measure);
            let score = scorer.score(hit.a, hit.b, scale.strength(value));
            top.offer(signed_edge(hit.a, hit.b, score, value, scale));
        });
    }

    /// The strongest `count` pairs, best first, scored by their strength.
    pub fn strongest(&self, count: usize, context: &Context) -> Result<Vec<Edge>> {
        self.best(count, 0.0, &ByStrength, context)
    }

    /// All pairs whose strength is at least `threshold`, best first, but no more than `most`, which bounds the memory.
    pub fn at_least(&self, threshold: f64, most: usize, context: &Context) -> Result<Vec<Edge>> {
        self.best(most, threshold, &ByStrength, context)
    }

    /// `first`, and after them the strongest `count` other pairs.
    pub(crate) fn followed_by_strongest(
        &self,
        mut first: Vec<Edge>,
        count: usize,
        context: &Context,
    ) -> Result<Vec<Edge>> {
        let strongest = self.strongest(first.len().saturating_add(count), context)?;
        if strongest.starts_with(&first) {
            return Ok(strongest);
        }
        let listed: HashSet<(u32, u32)> = first.iter().map(Edge::pair).collect();
        let others = strongest.into_iter().filter(|edge| !listed.contains(&edge.pair()));
        first.extend(others.take(count));
        Ok(first)
    }
}
