//! The nearest neighbours of a few samples at once, in the plane of two genes.
//!
//! Samples are sorted by x and taken a vector at a time. Their neighbours are sought outwards from there, until the
//! difference in x alone exceeds every lane's `k`-th distance so far. That costs about `n^1.5` per pair, without a tree.

use std::ops::Range;

use pulp::Simd;

use super::gene::ROUNDING;
use super::lanes::{Lanes, MOST_LANES, insert};
use crate::context::blocks;

/// A search widens by this many samples at a time. Fewer would ask more often whether to go on, which costs a branch,
/// and more would overshoot further.
const STRIDE: usize = 8;
/// A window on this is infinite in one lane, which keeps a sample from being its own neighbour.
const ITSELF: [f64; 2 * MOST_LANES] = {
    let mut values = [0.0; 2 * MOST_LANES];
    values[MOST_LANES] = f64::INFINITY;
    values
};

/// For each lane, how far its neighbourhood reaches in each gene.
pub(super) struct Radii<S: Simd> {
    pub x: Lanes<S>,
    pub y: Lanes<S>,
}

/// A search around the samples `own`, one in each lane.
pub(super) struct Search<'a, S: Simd> {
    simd: S,
    /// The values of all samples, sorted by x.
    xs: &'a [f64],
    ys: &'a [f64],
    own: Range<usize>,
    /// The values of the samples `own`.
    x: Lanes<S>,
    y: Lanes<S>,
}

impl<'a, S: Simd> Search<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, xs: &'a [f64], ys: &'a [f64], own: Range<usize>) -> Self {
        Self { simd, xs, ys, x: Lanes::load(simd, xs, own.start), y: Lanes::load(simd, ys, own.start), own }
    }

    /// Each lane's distance to its `k`-th neighbour. `nearest` is room for `k` distances.
    #[inline(always)]
    pub fn kth_distances(&self, nearest: &mut [Lanes<S>]) -> Lanes<S> {
        let Self { simd, xs, ys, x, y, .. } = *self;
        let n_samples = xs.len();
        let kth = nearest.len() - 1;
        nearest.fill(Lanes::splat(simd, f64::MAX));
        for (lane, sample) in self.own.clone().enumerate() {
            let itself = Lanes::load(simd, &ITSELF, MOST_LANES - lane);
            insert(nearest, x.distance(xs[sample]).max(y.distance(ys[sample])).plus(itself));
        }

        // Going down and up in turn shrinks the distances soonest.
        let mut seen = self.own.clone();
        while seen.start > 0 && x.reaches(nearest[kth], xs[seen.start - 1]) {
            let below = seen.start.saturating_sub(STRIDE)..seen.start;
            seen.start = below.start;
            self.try_samples(below, nearest);
            if seen.end < n_samples && x.reaches(nearest[kth], xs[seen.end]) {
                let above = seen.end..n_samples.min(seen.end + STRIDE);
                seen.end = above.end;
                self.try_samples(above, nearest);
            }
        }
        for above in blocks(seen.end..n_samples, STRIDE) {
            if !x.reaches(nearest[kth], xs[above.start]) {
                break;
            }
            self.try_samples(above, nearest);
        }
        nearest[kth]
    }

    #[inline(always)]
    fn try_samples(&self, samples: Range<usize>, nearest: &mut [Lanes<S>]) {
        for (&other_x, &other_y) in self.xs[samples.clone()].iter().zip(&self.ys[samples]) {
            insert(nearest, self.x.distance(other_x).max(self.y.distance(other_y)));
        }
    }

    /// The smallest rectangle around each lane's sample that holds its neighbours within `distances`.
    #[inline(always)]
    pub fn rectangles(&self, distances: Lanes<S>) -> Radii<S> {
        let bound = distances.plus(Lanes::splat(self.simd, ROUNDING));
        let window = self.window(bound);
        let zero = Lanes::splat(self.simd, 0.0);
        let mut radii = Radii { x: zero, y: zero };
        for (&other_x, &other_y) in self.xs[window.clone()].iter().zip(&self.ys[window]) {
            let dx = self.x.distance(other_x);
            let dy = self.y.distance(other_y);
            let distance = dx.max(dy);
            radii.x = radii.x.max(distance.if_below(bound, dx));
            radii.y = radii.y.max(distance.if_below(bound, dy));
        }
        radii
    }

    /// The samples whose x lies within `distances` of any lane's, with some to spare.
    #[inline(always)]
    fn window(&self, distances: Lanes<S>) -> Range<usize> {
        let Range { mut start, mut end } = self.own;
        while start > 0 && self.x.reaches(distances, self.xs[start - 1]) {
            start = start.saturating_sub(STRIDE);
        }
        while end < self.xs.len() && self.x.reaches(distances, self.xs[end]) {
            end = self.xs.len().min(end + STRIDE);
        }
        start..end
    }
}
