//! The tiled, parallel driver over all pairs that touch a regulator, and the consumers of its tiles.
//!
//! Tile shapes depend on the data alone, never on threads or shards, so neither do the results.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use petgraph::unionfind::UnionFind;

use super::{PairMeasure, Scale};
use crate::context::blocks;
use crate::data::Edge;
use crate::data::count_pairs;
use crate::simd::{self, vectorised};
use crate::stats::ExactSum;
use crate::top::{Top, edge_bytes};
use crate::{Context, Result};

pub(crate) const FEWER_GENES: &str = "`--regulators`, `--genes` or `--top-genes`";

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

/// One row of a tile: the values of `gene` with the later genes from `first` on.
pub(crate) struct Row<'a> {
    pub gene: usize,
    pub first: usize,
    pub values: &'a mut [f64],
}

pub(crate) struct Tile {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Tile {
    /// For each row, its gene, its first later gene, and where their values lie.
    fn spans(&self) -> impl Iterator<Item = (usize, usize, Range<usize>)> {
        self.rows.clone().enumerate().map(|(at, gene)| {
            let first = (gene + 1).clamp(self.columns.start, self.columns.end);
            (gene, first, at * self.columns.len() + first - self.columns.start..(at + 1) * self.columns.len())
        })
    }

    fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    pub fn each_row(&self, values: &mut [f64], mut visit: impl FnMut(Row)) {
        self.spans().for_each(|(gene, first, span)| visit(Row { gene, first, values: &mut values[span] }));
    }
}

/// The pairs of a measure that touch one of the first `regulators` genes.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a> {
    pub measure: &'a dyn PairMeasure,
    pub regulators: usize,
}

impl<'a> Pairs<'a> {
    pub fn new(measure: &'a dyn PairMeasure, regulators: usize) -> Self {
        Self { measure, regulators }
    }

    pub fn count(&self) -> usize {
        count_pairs(self.regulators, self.measure.n_genes())
    }

    /// The tiles, once their cost has been checked. Costly measures get smaller ones, to keep all workers busy.
    pub fn tiles(&self, context: &Context) -> Result<Vec<Tile>> {
        let nanos = self.measure.nanos();
        context.check_work(nanos * self.count() as f64, "measuring all pairs", FEWER_GENES)?;
        let side = if nanos < 120.0 { 384 } else { ((2e7 / nanos).sqrt() as usize / 8 * 8).clamp(8, 384) };
        let n_genes = self.measure.n_genes();
        let strip = |rows: Range<usize>| {
            blocks(rows.start..n_genes, side).map(move |columns| Tile { rows: rows.clone(), columns })
        };
        Ok(blocks(0..self.regulators, side).flat_map(strip).collect())
    }

    /// Hands the exact values of each tile to `visit`, with one state per worker.
    pub fn fold<S: Send>(
        &self,
        context: &Context,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, &Tile, &mut [f64]) + Sync,
    ) -> Result<Vec<S>> {
        let tiles = self.tiles(context)?;
        let step = |(state, values): &mut (S, Vec<f64>), unit: usize| {
            let tile = &tiles[unit];
            values.resize(tile.len(), 0.0);
            self.measure.tile(tile.rows.clone(), tile.columns.clone(), values);
            visit(state, tile, values);
        };
        let states = context.fold("measuring pairs", 0..tiles.len(), || (start(), Vec::new()), step)?;
        Ok(states.into_iter().map(|(state, _)| state).collect())
    }

    /// Hands `visit` every pair that may be as strong as the lower of its genes' bounds.
    fn screen(&self, tile: &Tile, buffers: &mut Buffers, bounds: &Bounds, mut visit: impl FnMut(Hit)) {
        let Buffers { rough, exact, hits } = buffers;
        rough.resize(tile.len(), 0.0);
        let error = self.measure.rough_tile(tile.rows.clone(), tile.columns.clone(), rough);
        if error.is_none() {
            exact.resize(tile.len(), 0.0);
            self.measure.tile(tile.rows.clone(), tile.columns.clone(), exact);
            vectorised!(rough.iter_mut().zip(&*exact).for_each(|(rough, &exact)| *rough = exact as f32));
        }
        let lower = |&bound: &f64| (bound - 1e-6 * bound.min(1e9) - error.unwrap_or(1e-12)) as f32;
        let column_bounds: Vec<f32> = bounds.columns.iter().map(lower).collect();
        for ((a, first, span), bound) in tile.spans().zip(&bounds.rows) {
            hits.clear();
            find_hits(&rough[span.clone()], lower(bound), &column_bounds[first - tile.columns.start..], hits);
            for &at in hits.iter() {
                let exact = error.is_none().then(|| exact[span.start + at]);
                let at_most = f64::from(rough[span.start + at].abs()) * (1.0 + 1e-6) + error.unwrap_or(1e-12);
                visit(Hit { pair: (a, first + at), at_most, exact });
            }
        }
    }

    fn value(&self, hit: &Hit) -> f64 {
        hit.exact.unwrap_or_else(|| self.measure.pair(hit.pair.0, hit.pair.1))
    }

    fn edge(&self, a: usize, b: usize, score: f64, value: f64) -> Edge {
        Edge::between(a, b, score).signed(if self.measure.scale() == Scale::Correlation { value } else { 0.0 })
    }

    /// The best `count` pairs that score at least `floor`, best first.
    pub fn best(&self, count: usize, floor: f64, scorer: &dyn Scorer, context: &Context) -> Result<Vec<Edge>> {
        let count = count.min(self.count());
        // With a floor, how many pairs pass is not known beforehand: the list is cut off where memory would end.
        let room =
            if floor > 0.0 { count.min((context.max_memory as f64 / edge_bytes(1)) as usize + 1) } else { count };
        let check = |count| {
            context.check_memory(edge_bytes(count), "listing the edges", "a smaller `--edges` or a stricter threshold")
        };
        check(if floor > 0.0 { 0 } else { count })?;
        let (tiles, scale) = (self.tiles(context)?, self.measure.scale());
        // The bits of numbers that are not negative sort as the numbers do.
        let shared_floor = AtomicU64::new(floor.max(0.0).to_bits());
        let step = |(top, buffers): &mut (Top, Buffers), unit: usize| {
            top.raise_floor(f64::from_bits(shared_floor.fetch_max(top.floor().to_bits(), Ordering::Relaxed)));
            let bounds = Bounds::new(&tiles[unit], |gene| scorer.least_strength(gene, top.floor()));
            self.screen(&tiles[unit], buffers, &bounds, |hit| {
                let ((a, b), value) = (hit.pair, self.value(&hit));
                top.offer(self.edge(a, b, scorer.score(a, b, scale.strength(value)), value));
            });
        };
        let lists = context.split(tiles.len(), |units| {
            let start = || (Top::new(room, floor.max(0.0)), Buffers::default());
            Ok(Top::join(
                context.fold("ranking pairs", units, start, step)?.into_iter().map(|(top, _)| top.unsorted()),
                room,
            ))
        })?;
        let edges = Top::ranked(lists, room);
        check(edges.len())?;
        Ok(edges)
    }

    /// The strongest `count` pairs, best first, scored by their strength.
    pub fn strongest(&self, count: usize, context: &Context) -> Result<Vec<Edge>> {
        self.best(count, 0.0, &ByStrength, context)
    }

    /// `first`, and after them the strongest `count` other pairs.
    pub fn extend(&self, mut first: Vec<Edge>, count: usize, context: &Context) -> Result<Vec<Edge>> {
        let strongest = self.strongest(first.len().saturating_add(count), context)?;
        if strongest.starts_with(&first) {
            return Ok(strongest);
        }
        let listed: HashSet<(u32, u32)> = first.iter().map(Edge::pair).collect();
        first.extend(strongest.into_iter().filter(|edge| !listed.contains(&edge.pair())).take(count));
        Ok(first)
    }

    /// For each of the groups that `group` puts genes in, its `quota` strongest pairs among those that `allow` lets
    /// pass, best first. The source of each edge is in the group.
    fn best_per_group(
        &self,
        group: &(dyn Fn(usize) -> usize + Sync),
        quota: &(dyn Fn(usize) -> usize + Sync),
        allow: &(dyn Fn(usize, usize) -> bool + Sync),
        context: &Context,
    ) -> Result<Vec<Vec<Edge>>> {
        let (tiles, genes) = (self.tiles(context)?, 0..self.measure.n_genes());
        context.check_memory(edge_bytes(genes.clone().map(quota).sum()), "the lists of neighbours", "shorter lists")?;
        let start = || (genes.clone().map(|group| Top::new(quota(group), 0.0)).collect(), Buffers::default());
        let step = |(tops, buffers): &mut (Vec<Top>, Buffers), unit: usize| {
            let bounds = Bounds::new(&tiles[unit], |gene| tops[group(gene)].floor());
            self.screen(&tiles[unit], buffers, &bounds, |hit| {
                let (a, b) = hit.pair;
                // The floors rise within a tile, and most of all in the first ones.
                if hit.at_most >= tops[group(a)].floor().min(tops[group(b)].floor()) && allow(a, b) {
                    let value = self.value(&hit);
                    let strength = self.measure.scale().strength(value);
                    tops[group(a)].offer(self.edge(a, b, strength, value));
                    tops[group(b)].offer(self.edge(b, a, strength, value));
                }
            });
        };
        let pieces = context.split(tiles.len(), |units| {
            let workers = context.fold("finding neighbours", units, start, step)?;
            Ok(workers
                .into_iter()
                .map(|(tops, _)| tops.into_iter().map(Top::unsorted).collect())
                .collect::<Vec<Vec<_>>>())
        })?;
        let mut parts: Vec<Vec<Vec<Edge>>> = pieces.into_iter().flatten().collect();
        Ok(genes
            .map(|group| Top::ranked(parts.iter_mut().map(|part| std::mem::take(&mut part[group])), quota(group)))
            .collect())
    }

    /// Each gene's `quota` strongest partners, best first, as edges from that gene.
    pub fn nearest(&self, quota: &(dyn Fn(usize) -> usize + Sync), context: &Context) -> Result<Vec<Vec<Edge>>> {
        self.best_per_group(&|gene| gene, quota, &|_, _| true, context)
    }

    /// Joins `components` into as few as possible by the strongest pairs that are not `listed` (Borůvka's method).
    pub fn bridges(&self, mut components: UnionFind<usize>, listed: &[Edge], context: &Context) -> Result<Vec<Edge>> {
        let listed: HashSet<(u32, u32)> = listed.iter().map(Edge::pair).collect();
        let mut bridges = Vec::new();
        loop {
            let label = components.clone().into_labeling();
            let allow = |a: usize, b: usize| label[a] != label[b] && !listed.contains(&(a as u32, b as u32));
            let before = bridges.len();
            if label.iter().any(|&other| other != label[0]) {
                for edge in
                    self.best_per_group(&|gene| label[gene], &|_| 1, &allow, &context.whole())?.into_iter().flatten()
                {
                    let (source, target) = edge.pair();
                    if components.union(source as usize, target as usize) {
                        bridges.push(Edge { source, target, ..edge });
                    }
                }
            }
            if bridges.len() == before {
                return Ok(bridges);
            }
        }
    }

    /// Per gene, `terms` sums over its pairs. For each term in turn, `term(index, values, out)` turns a row of
    /// values into the summands; it finds the previous term's summands in `out`.
    pub fn gene_sums(
        &self,
        terms: usize,
        term: &(impl Fn(usize, &[f64], &mut [f64]) + Sync),
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        let n_genes = self.measure.n_genes();
        let visit = |sums: &mut Vec<ExactSum>, tile: &Tile, values: &mut [f64]| {
            let width = tile.columns.len();
            let (mut summands, mut column_sums) = (vec![0.0; width], vec![0.0; terms * width]);
            tile.each_row(values, |row| {
                let summands = &mut summands[..row.values.len()];
                for (index, column_sums) in column_sums.chunks_mut(width).enumerate() {
                    term(index, row.values, summands);
                    sums[row.gene * terms + index].add(vectorised! {
                        simd::add_scaled(&mut column_sums[width - summands.len()..], 1.0, summands);
                        simd::sum(summands)
                    });
                }
            });
            for (at, &sum) in column_sums.iter().enumerate() {
                sums[(tile.columns.start + at % width) * terms + at / width].add(sum);
            }
        };
        let workers = self.fold(context, || vec![ExactSum::default(); n_genes * terms], visit)?;
        let total = |at: usize| {
            let mut total = ExactSum::default();
            workers.iter().for_each(|sums| total.merge(sums[at]));
            total.value()
        };
        Ok((0..n_genes).map(|gene| (0..terms).map(|index| total(gene * terms + index)).collect()).collect())
    }
}

/// A pair that passed the screen.
struct Hit {
    pair: (usize, usize),
    /// Its strength is no more than this.
    at_most: f64,
    /// Its value, unless the screen was rough.
    exact: Option<f64>,
}

#[derive(Default)]
struct Buffers {
    rough: Vec<f32>,
    exact: Vec<f64>,
    hits: Vec<usize>,
}

/// The least strength of interest for each row and each column of a tile.
struct Bounds {
    rows: Vec<f64>,
    columns: Vec<f64>,
}

impl Bounds {
    fn new(tile: &Tile, bound: impl Fn(usize) -> f64) -> Self {
        Self { rows: tile.rows.clone().map(&bound).collect(), columns: tile.columns.clone().map(&bound).collect() }
    }
}

/// The positions whose value is at least `bound`, or its own bound, in size.
fn find_hits(values: &[f32], bound: f32, bounds: &[f32], hits: &mut Vec<usize>) {
    const CHUNK: usize = 32;
    let is_hit = |value: f32, own: f32| (value.abs() >= bound) | (value.abs() >= own);
    let ((chunks, rest), (bound_chunks, rest_bounds)) = (values.as_chunks::<CHUNK>(), bounds.as_chunks::<CHUNK>());
    vectorised!(for (at, (values, bounds)) in chunks.iter().zip(bound_chunks).enumerate() {
        let mut found = 0u32;
        for lane in 0..CHUNK {
            found |= u32::from(is_hit(values[lane], bounds[lane])) << lane;
        }
        while found != 0 {
            hits.push(at * CHUNK + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    });
    hits.extend((0..rest.len()).filter(|&at| is_hit(rest[at], rest_bounds[at])).map(|at| chunks.len() * CHUNK + at));
}
