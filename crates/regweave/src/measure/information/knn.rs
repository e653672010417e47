//! Information from nearest neighbours (Kraskov et al. 2004; Frenzel and Pompe 2007).
//!
//! Samples are sorted by one gene and taken a vector at a time. Their neighbours are sought outwards from there, only
//! as far as that gene's distance allows, which costs about `n^1.5` per pair without a tree.

use std::ops::Range;

use rand::RngExt;
use statrs::function::gamma::digamma;

use super::Tuning;
use super::triplets::Triplets;
use crate::data::Expression;
use crate::measure::{PairMatrix, PairMeasure, Scale};
use crate::simd::vectorised;
use crate::{Context, Result, bad_input, random, stats};

pub(super) const MOST_NEIGHBOURS: usize = 32;
/// Distances that differ by less than this are equal on paper.
const ROUNDING: f64 = 1e-13;
const LANES: usize = 16;
type Lanes = [f64; LANES];

struct Gene {
    /// The standardised values, with a trace of noise if there are ties to split.
    values: Vec<f64>,
    /// The samples from the smallest value to the largest, and those values.
    order: Vec<u32>,
    sorted: Vec<f64>,
}

pub(super) struct Neighbours {
    genes: Vec<Gene>,
    k: usize,
    second_form: bool,
    /// ψ of each count; ψ(0) is never used.
    digammas: Vec<f64>,
}

#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The values from `start` on; the last one fills any lanes past the end.
#[inline(always)]
fn lanes(values: &[f64], start: usize) -> Lanes {
    match values[start..].first_chunk() {
        Some(&chunk) => chunk,
        None => std::array::from_fn(|lane| values[(start + lane).min(values.len() - 1)]),
    }
}

/// Inserts a distance into each lane's sorted list of the smallest.
#[inline(always)]
fn insert(nearest: &mut [Lanes], mut distances: Lanes) {
    for kept in nearest {
        for lane in 0..LANES {
            let (old, new) = (kept[lane], distances[lane]);
            (kept[lane], distances[lane]) = (if old < new { old } else { new }, larger(old, new));
        }
    }
}

/// Whether `other` is within any lane's radius of its centre.
#[inline(always)]
fn reaches(centres: &Lanes, radii: &Lanes, other: f64) -> bool {
    let mut any = false;
    for lane in 0..LANES {
        any |= (other - centres[lane]).abs() <= radii[lane];
    }
    any
}

/// The samples that lie within `radii` of the lanes from `start` on, in sorted values, with some to spare.
#[inline(always)]
fn window(sorted: &[f64], start: usize, radii: &Lanes) -> Range<usize> {
    let centres = lanes(sorted, start);
    let (mut low, mut high) = (start, sorted.len().min(start + LANES));
    while low > 0 && reaches(&centres, radii, sorted[low - 1]) {
        low = low.saturating_sub(LANES / 2);
    }
    while high < sorted.len() && reaches(&centres, radii, sorted[high]) {
        high = sorted.len().min(high + LANES / 2);
    }
    low..high
}

impl Neighbours {
    pub fn new(data: &Expression, tuning: &Tuning, seed: u64) -> Result<Self> {
        let n_samples = data.n_samples();
        if tuning.neighbours >= n_samples {
            bad_input!("--neighbours {} needs more than the {n_samples} samples that there are", tuning.neighbours);
        }
        let genes = data.map_genes(|gene, mut values| {
            let mut stream = random::gene_stream(seed, "jitter", &data.genes()[gene]);
            stats::standardise(&mut values);
            let is_tied = stats::sorted_order(&values).windows(2).any(|pair| values[pair[0]] == values[pair[1]]);
            let (scale, jitter) = ((n_samples as f64).sqrt(), if is_tied { 1e-6 } else { 0.0 });
            values.iter_mut().for_each(|value| *value = *value * scale + jitter * stream.random::<f64>());
            let order = stats::sorted_order(&values);
            Gene {
                sorted: order.iter().map(|&sample| values[sample]).collect(),
                order: order.iter().map(|&sample| sample as u32).collect(),
                values,
            }
        });
        let digammas = (0..=n_samples + 1).map(|count| digamma(count.max(1) as f64)).collect();
        Ok(Self { genes, k: tuning.neighbours, second_form: tuning.kraskov == 2, digammas })
    }

    /// The sum over samples of ψ(the number of samples within its radius), as the chosen form counts them.
    #[inline(always)]
    fn marginal_term(&self, sorted: &[f64], radii: &[f64]) -> f64 {
        let mut sum = 0.0;
        for start in (0..sorted.len()).step_by(LANES) {
            let (centres, mut radii) = (lanes(sorted, start), lanes(radii, start));
            let margin = if self.second_form { ROUNDING } else { -ROUNDING };
            (0..LANES).for_each(|lane| radii[lane] = larger(radii[lane] + margin, 1e-300));
            let mut counts = [0u64; LANES];
            for &other in &sorted[window(sorted, start, &radii)] {
                (0..LANES).for_each(|lane| counts[lane] += u64::from((other - centres[lane]).abs() < radii[lane]));
            }
            // Each count includes the sample itself, which the first form adds and the second does not.
            let counts = &counts[..LANES.min(sorted.len() - start)];
            sum +=
                counts.iter().map(|&count| self.digammas[count as usize - usize::from(self.second_form)]).sum::<f64>();
        }
        sum
    }

    /// `nearest` has one entry more than there are neighbours, because each sample finds itself.
    #[inline(always)]
    fn estimate(&self, first: &Gene, second: &Gene, nearest: &mut [Lanes]) -> f64 {
        let (xs, n, k) = (&first.sorted[..], first.sorted.len(), nearest.len() - 1);
        let ys: Vec<f64> = first.order.iter().map(|&sample| second.values[sample as usize]).collect();
        let (mut x_radii, mut y_radii) = (vec![0.0; n], vec![0.0; n]);
        for start in (0..n).step_by(LANES) {
            let (x, y) = (lanes(xs, start), lanes(&ys, start));
            nearest.fill([f64::MAX; LANES]);
            let (mut seen, mut next) = (start..start, start..n.min(start + LANES));
            loop {
                for (other_x, other_y) in xs[next.clone()].iter().zip(&ys[next.clone()]) {
                    insert(
                        nearest,
                        std::array::from_fn(|lane| larger((other_x - x[lane]).abs(), (other_y - y[lane]).abs())),
                    );
                }
                seen = seen.start.min(next.start)..seen.end.max(next.end);
                next = if seen.start > 0 && reaches(&x, &nearest[k], xs[seen.start - 1]) {
                    seen.start.saturating_sub(LANES / 2)..seen.start
                } else if seen.end < n && reaches(&x, &nearest[k], xs[seen.end]) {
                    seen.end..n.min(seen.end + LANES / 2)
                } else {
                    break;
                };
            }
            let (mut x_radius, mut y_radius) = (nearest[k], nearest[k]);
            if self.second_form {
                (x_radius, y_radius) = ([0.0; LANES], [0.0; LANES]);
                for (other_x, other_y) in xs[seen.clone()].iter().zip(&ys[seen]) {
                    for lane in 0..LANES {
                        let (dx, dy) = ((other_x - x[lane]).abs(), (other_y - y[lane]).abs());
                        let near = larger(dx, dy) <= nearest[k][lane];
                        x_radius[lane] = larger(x_radius[lane], if near { dx } else { 0.0 });
                        y_radius[lane] = larger(y_radius[lane], if near { dy } else { 0.0 });
                    }
                }
            }
            for (lane, at) in (start..n.min(start + LANES)).enumerate() {
                (x_radii[at], y_radii[first.order[at] as usize]) = (x_radius[lane], y_radius[lane]);
            }
        }
        let y_radii: Vec<f64> = second.order.iter().map(|&sample| y_radii[sample as usize]).collect();
        let marginals = (self.marginal_term(xs, &x_radii) + self.marginal_term(&second.sorted, &y_radii)) / n as f64;
        self.digammas[k] + self.digammas[n] - marginals - if self.second_form { 1.0 / k as f64 } else { 0.0 }
    }

    /// Frenzel and Pompe's estimate of I(x; y | z).
    fn conditional(&self, [xs, ys, zs]: [&[f64]; 3]) -> f64 {
        let (n, mut sum) = (xs.len(), 0.0);
        let mut nearest = vec![[0.0; LANES]; self.k + 1];
        vectorised!(for start in (0..n).step_by(LANES) {
            let (x, y, z) = (lanes(xs, start), lanes(ys, start), lanes(zs, start));
            let distances = |other: usize, lane: usize| {
                ((xs[other] - x[lane]).abs(), (ys[other] - y[lane]).abs(), (zs[other] - z[lane]).abs())
            };
            nearest.fill([f64::MAX; LANES]);
            for other in 0..n {
                insert(
                    &mut nearest,
                    std::array::from_fn(|lane| {
                        let (dx, dy, dz) = distances(other, lane);
                        larger(larger(dx, dy), dz)
                    }),
                );
            }
            let (radii, mut counts) = (nearest[self.k], [[0u64; LANES]; 3]);
            for other in 0..n {
                for (lane, &radius) in radii.iter().enumerate() {
                    let (dx, dy, dz) = distances(other, lane);
                    counts[0][lane] += u64::from(larger(dx, dz) < radius);
                    counts[1][lane] += u64::from(larger(dy, dz) < radius);
                    counts[2][lane] += u64::from(dz < radius);
                }
            }
            let term = |space: usize, lane: usize| self.digammas[counts[space][lane] as usize];
            sum += (0..LANES.min(n - start)).map(|lane| term(0, lane) + term(1, lane) - term(2, lane)).sum::<f64>();
        });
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
        let (first, second) = (&self.genes[a], &self.genes[b]);
        // With the usual number of neighbours known to the compiler, their distances stay in registers.
        match self.k {
            3 => vectorised!(self.estimate(first, second, &mut [[0.0; LANES]; 4])),
            k => vectorised!(self.estimate(first, second, &mut vec![[0.0; LANES]; k + 1])),
        }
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
            *out = self.0.conditional([x, y, z].map(|gene| &self.0.genes[gene].values[..])) - self.1.get(x, y);
        }
    }
}
