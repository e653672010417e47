//! Information from nearest neighbours (Kraskov et al. 2004; Frenzel and Pompe 2007).
//!
//! Samples are sorted by one gene and taken a vector at a time. Their neighbours are sought outwards from there, only
//! as far as that gene's distance allows, which costs about `n^1.5` per pair without a tree.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rand::RngExt;
use statrs::function::gamma::digamma;

use super::Tuning;
use super::lanes::Lanes;
use super::triplets::Triplets;
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::{PairMatrix, PairMeasure, Scale};
use crate::{Context, Result, bad_input, random, simd, stats};

pub(super) const MOST_NEIGHBOURS: usize = 32;
/// Distances that differ by less than this are equal on paper.
const ROUNDING: f64 = 1e-13;
/// A search widens by this many samples at a time.
const STRIDE: usize = 8;
/// A rank is first sought among this many values.
const AHEAD: usize = 4;
const MOST_LANES: usize = 16;
/// A window on this is infinite in one lane, which keeps a sample from being its own neighbour.
const ITSELF: [f64; 2 * MOST_LANES] = {
    let mut values = [0.0; 2 * MOST_LANES];
    values[MOST_LANES] = f64::INFINITY;
    values
};

struct Gene {
    /// The standardised values, with a trace of noise if there are ties to split.
    values: Vec<f64>,
    /// The samples from the smallest value to the largest, and those values with `AHEAD` infinite ones after them.
    order: Vec<u32>,
    sorted: Vec<f64>,
    /// For each cell of an even grid over the values, how many lie in the cells before it.
    starts: Vec<u32>,
    cells_per_unit: f64,
}

impl Gene {
    fn new(values: Vec<f64>) -> Self {
        let order = stats::sorted_order(&values);
        let sorted: Vec<f64> = order.iter().map(|&sample| values[sample]).chain([f64::INFINITY; AHEAD]).collect();
        let (n, order) = (values.len(), order.iter().map(|&sample| sample as u32).collect());
        let cells_per_unit = (3 * n) as f64 / (sorted[n - 1] - sorted[0]).max(ROUNDING);
        let mut gene = Self { values, order, sorted, starts: vec![0; 3 * n + 1], cells_per_unit };
        let cells: Vec<usize> = gene.sorted[..n].iter().map(|&value| gene.cell(value)).collect();
        gene.starts = (0..=3 * n).map(|cell| cells.partition_point(|&own| own < cell) as u32).collect();
        gene
    }

    #[inline(always)]
    fn cell(&self, value: f64) -> usize {
        (((value - self.sorted[0]) * self.cells_per_unit) as u32 as usize).min(self.starts.len() - 1)
    }

    /// How many values are below `bound`.
    #[inline(always)]
    fn rank(&self, bound: f64) -> usize {
        let start = self.starts[self.cell(bound)] as usize;
        match self.sorted[start..][..AHEAD].iter().map(|&value| usize::from(value < bound)).sum() {
            AHEAD => start + self.sorted[start..].partition_point(|&value| value < bound),
            below => start + below,
        }
    }
}

pub(super) struct Neighbours {
    genes: Vec<Gene>,
    k: usize,
    second_form: bool,
    /// ψ of each count; ψ(0) is never used.
    digammas: Vec<f64>,
}

/// Inserts a distance into each lane's sorted list of the smallest.
#[inline(always)]
fn insert<S: Simd>(nearest: &mut [Lanes<S>], mut distances: Lanes<S>) {
    for kept in nearest {
        (*kept, distances) = (kept.min(distances), kept.max(distances));
    }
}

#[inline(always)]
fn search<S: Simd>(nearest: &mut [Lanes<S>], (x, y): (Lanes<S>, Lanes<S>), xs: &[f64], ys: &[f64]) {
    for (&other_x, &other_y) in xs.iter().zip(ys) {
        insert(nearest, x.distance(other_x).max(y.distance(other_y)));
    }
}

/// The samples that lie within `radii` of `centres`, which are the sorted values from `start` on, with some to spare.
#[inline(always)]
fn window<S: Simd>(sorted: &[f64], start: usize, centres: Lanes<S>, radii: Lanes<S>) -> Range<usize> {
    let (mut low, mut high) = (start, sorted.len().min(start + Lanes::<S>::WIDTH));
    while low > 0 && centres.reaches(radii, sorted[low - 1]) {
        low = low.saturating_sub(STRIDE);
    }
    while high < sorted.len() && centres.reaches(radii, sorted[high]) {
        high = sorted.len().min(high + STRIDE);
    }
    low..high
}

/// The information of two genes, given a third or none, as pulp needs it to choose the vector instructions.
struct Estimate<'a>(&'a Neighbours, [usize; 2], Option<usize>);

impl WithSimd for Estimate<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let (Self(all, [x, y], given), zero) = (self, Lanes::splat(simd, 0.0));
        let (x, y) = (&all.genes[x], &all.genes[y]);
        match (given, all.k) {
            (Some(z), _) => all.conditional(simd, [&x.values, &y.values, &all.genes[z].values]),
            // With the usual number of neighbours known to the compiler, their distances stay in registers.
            (None, 3) => all.estimate(simd, x, y, &mut [zero; 3]),
            (None, k) => all.estimate(simd, x, y, &mut vec![zero; k]),
        }
    }
}

impl Neighbours {
    pub fn new(data: &Expression, tuning: &Tuning, seed: u64) -> Result<Self> {
        let n_samples = data.n_samples();
        if tuning.neighbours >= n_samples {
            bad_input!("`--neighbours {}` needs more than the {n_samples} samples that there are", tuning.neighbours);
        }
        let genes = data.map_genes(|gene, mut values| {
            let mut stream = random::gene_stream(seed, "jitter", &data.genes()[gene]);
            stats::standardise(&mut values);
            let is_tied = stats::sorted_order(&values).windows(2).any(|pair| values[pair[0]] == values[pair[1]]);
            let (scale, jitter) = ((n_samples as f64).sqrt(), if is_tied { 1e-6 } else { 0.0 });
            values.iter_mut().for_each(|value| *value = *value * scale + jitter * stream.random::<f64>());
            Gene::new(values)
        });
        let digammas = (0..=n_samples + 1).map(|count| digamma(count.max(1) as f64)).collect();
        Ok(Self { genes, k: tuning.neighbours, second_form: tuning.kraskov == 2, digammas })
    }

    /// ψ of the number of a gene's values within `radius` of one of them, as the chosen form counts them.
    #[inline(always)]
    fn marginal_term(&self, gene: &Gene, centre: f64, radius: f64) -> f64 {
        let radius = radius + if self.second_form { ROUNDING } else { -ROUNDING };
        // The count includes the sample itself, which the first form adds and the second does not.
        let others = gene.rank(centre - radius) + usize::from(self.second_form);
        self.digammas[gene.rank(centre + radius).saturating_sub(others)]
    }

    /// `nearest` has one entry per neighbour.
    #[inline(always)]
    fn estimate<S: Simd>(&self, simd: S, first: &Gene, second: &Gene, nearest: &mut [Lanes<S>]) -> f64 {
        let (xs, n, k) = (&first.sorted[..first.order.len()], first.order.len(), nearest.len());
        let ys: Vec<f64> = first.order.iter().map(|&sample| second.values[sample as usize]).collect();
        let (mut x_radii, mut y_radii) = (vec![0.0; n], vec![0.0; n]);
        for own in blocks(0..n, Lanes::<S>::WIDTH) {
            let (x, y) = (Lanes::load(simd, xs, own.start), Lanes::load(simd, &ys, own.start));
            nearest.fill(Lanes::splat(simd, f64::MAX));
            for (lane, at) in own.clone().enumerate() {
                let itself = Lanes::load(simd, &ITSELF, MOST_LANES - lane);
                insert(nearest, x.distance(xs[at]).max(y.distance(ys[at])).plus(itself));
            }
            let mut seen = own.clone();
            while seen.start > 0 && x.reaches(nearest[k - 1], xs[seen.start - 1]) {
                let next = seen.start.saturating_sub(STRIDE)..seen.start;
                seen.start = next.start;
                search(nearest, (x, y), &xs[next.clone()], &ys[next]);
                if seen.end < n && x.reaches(nearest[k - 1], xs[seen.end]) {
                    let next = seen.end..n.min(seen.end + STRIDE);
                    seen.end = next.end;
                    search(nearest, (x, y), &xs[next.clone()], &ys[next]);
                }
            }
            for next in blocks(seen.end..n, STRIDE) {
                if !x.reaches(nearest[k - 1], xs[next.start]) {
                    break;
                }
                search(nearest, (x, y), &xs[next.clone()], &ys[next]);
            }
            let (mut x_radius, mut y_radius) = (nearest[k - 1], nearest[k - 1]);
            if self.second_form {
                let (bound, seen) = (x_radius.plus(Lanes::splat(simd, ROUNDING)), window(xs, own.start, x, x_radius));
                [x_radius, y_radius] = [Lanes::splat(simd, 0.0); 2];
                for (&other_x, &other_y) in xs[seen.clone()].iter().zip(&ys[seen]) {
                    let (dx, dy) = (x.distance(other_x), y.distance(other_y));
                    x_radius = x_radius.max(dx.max(dy).if_below(bound, dx));
                    y_radius = y_radius.max(dx.max(dy).if_below(bound, dy));
                }
            }
            x_radii[own.clone()].copy_from_slice(&x_radius.values()[..own.len()]);
            y_radii[own.clone()].copy_from_slice(&y_radius.values()[..own.len()]);
        }
        let mut marginals = 0.0;
        for at in 0..n {
            marginals +=
                self.marginal_term(first, xs[at], x_radii[at]) + self.marginal_term(second, ys[at], y_radii[at]);
        }
        let correction = if self.second_form { 1.0 / k as f64 } else { 0.0 };
        self.digammas[k] + self.digammas[n] - marginals / n as f64 - correction
    }

    /// Frenzel and Pompe's estimate of I(x; y | z).
    #[inline(always)]
    fn conditional<S: Simd>(&self, simd: S, [xs, ys, zs]: [&[f64]; 3]) -> f64 {
        let (n, mut sum, one) = (xs.len(), 0.0, Lanes::splat(simd, 1.0));
        let mut nearest = vec![one; self.k + 1];
        for own in blocks(0..n, Lanes::<S>::WIDTH) {
            let [x, y, z] = [xs, ys, zs].map(|values| Lanes::load(simd, values, own.start));
            nearest.fill(Lanes::splat(simd, f64::MAX));
            for other in 0..n {
                insert(&mut nearest, x.distance(xs[other]).max(y.distance(ys[other])).max(z.distance(zs[other])));
            }
            let (radii, mut counts) = (nearest[self.k], [Lanes::splat(simd, 0.0); 3]);
            for other in 0..n {
                let dz = z.distance(zs[other]);
                let distances = [x.distance(xs[other]).max(dz), y.distance(ys[other]).max(dz), dz];
                for (counts, distances) in counts.iter_mut().zip(distances) {
                    *counts = counts.plus(distances.if_below(radii, one));
                }
            }
            for lane in 0..own.len() {
                let term = |space: usize| self.digammas[counts[space].values()[lane] as usize];
                sum += term(0) + term(1) - term(2);
            }
        }
        self.digammas[self.k] - sum / n as f64
    }
}

impl PairMeasure for Neighbours {
    fn n_genes(&self) -> usize {
        self.genes.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        2.0 * (self.digammas.len() as f64).powf(1.5)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        simd::with_vectors(Estimate(self, [a, b], None))
    }
}

pub(super) struct NeighbourTriplets(Neighbours, PairMatrix);

impl NeighbourTriplets {
    pub fn new(neighbours: Neighbours, rows: usize, context: &Context) -> Result<Self> {
        let information = PairMatrix::measure(&neighbours, rows, context)?;
        Ok(Self(neighbours, information))
    }
}

impl Triplets for NeighbourTriplets {
    fn information(&self) -> &PairMatrix {
        &self.1
    }

    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        for (z, out) in others.zip(out) {
            *out = simd::with_vectors(Estimate(&self.0, [x, y], Some(z))) - self.1.get(x, y);
        }
    }
}

#[test]
fn the_width_of_the_vectors_changes_nothing() {
    let data = crate::simulate::example();
    for (neighbours, kraskov, given) in [(3, 1, None), (3, 2, None), (20, 2, None), (3, 1, Some(7))] {
        let all = Neighbours::new(&data, &Tuning { neighbours, kraskov, ..Tuning::default() }, 1).unwrap();
        for gene in 1..7 {
            simd::assert_same_at_every_level("the estimate", || simd::with_vectors(Estimate(&all, [0, gene], given)));
        }
    }
}
