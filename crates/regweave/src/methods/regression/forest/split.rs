//! The best split of one node, with one candidate regulator in each lane of a vector.
//!
//! Let a node have the weight `W` and the weighted sum of values `V`, and its lower side `w` and `v`. The split lowers
//! the sum of squares by the *gain*
//!
//! ```text
//! (v W - V w)² / (w (W - w) W)
//! ```
//!
//! So one pass over the node's samples, which adds up `w` and `v` for each lane and threshold, is enough. Among equal
//! gains the last column wins, and then the last threshold, at every width of the vectors.

use std::ops::Range;

use pulp::Simd;

use super::arrangement::{Arrangement, MOST_LANES};

/// How many thresholds each candidate is tried at. Each takes three vector registers, and AVX2 has sixteen.
pub(super) const THRESHOLDS: usize = 4;
const LANE_NUMBERS: [u32; MOST_LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// The lowest bits of a gain are replaced by the lane and the threshold that it came from, so that one maximum finds
/// all three. That costs 6 of a gain's 24 bits.
const ORIGIN_BITS: u32 = (MOST_LANES * THRESHOLDS - 1) as u32;

/// A sample of a tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawn {
    pub sample: u32,
    /// How often it was drawn.
    pub weight: f32,
    /// The weight times the target's value.
    pub value: f32,
}

/// The sums of those two numbers over some samples.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Totals {
    pub weight: f32,
    pub value: f32,
}

/// The samples whose bin in `column` is at most `threshold` go to the lower side. A gain of 0 stands for no split.
#[derive(Default)]
pub(super) struct Split {
    pub gain: f32,
    pub column: usize,
    pub threshold: u8,
    pub lower: Totals,
}

/// The splits that are tried at one node.
pub(super) struct Candidates<'a> {
    pub arrangement: &'a Arrangement,
    pub columns: Range<usize>,
    /// The samples whose bins are each column's thresholds.
    pub pivots: [u32; THRESHOLDS],
    /// This gene is passed over if it is among the columns.
    pub target: u32,
}

/// The thresholds of one vector of columns, and the totals of the samples at or below each.
struct LowerSides<S: Simd> {
    thresholds: [S::f32s; THRESHOLDS],
    weights: [S::f32s; THRESHOLDS],
    values: [S::f32s; THRESHOLDS],
}

impl Candidates<'_> {
    /// The best split of a node with these `samples`, which add up to `totals`.
    #[inline(always)]
    pub fn best_split<S: Simd>(&self, simd: S, samples: &[Drawn], totals: Totals) -> Split {
        let mut best = Split::default();
        for start in self.columns.clone().step_by(S::F32_LANES) {
            let sides = self.lower_sides(simd, start, samples);
            let key = best_key(simd, &sides, self.usable_lanes(simd, start), totals);
            let gain = f32::from_bits(key & !ORIGIN_BITS);
            if gain >= best.gain {
                let origin = (key & ORIGIN_BITS) as usize;
                let lane = origin / THRESHOLDS;
                let position = origin % THRESHOLDS * S::F32_LANES + lane;
                let pick = |vectors: &[S::f32s; THRESHOLDS]| pulp::bytemuck::cast_slice::<_, f32>(vectors)[position];
                let lower = Totals { weight: pick(&sides.weights), value: pick(&sides.values) };
                best = Split { gain, column: start + lane, threshold: pick(&sides.thresholds) as u8, lower };
            }
        }
        best
    }

    /// Adds up the lower sides for the columns from `start` on. This loop is where the forest spends its time.
    #[inline(always)]
    fn lower_sides<S: Simd>(&self, simd: S, start: usize, samples: &[Drawn]) -> LowerSides<S> {
        let table = &self.arrangement.codes[start..];
        let width = self.arrangement.width();
        let zeros = [simd.splat_f32s(0.0); THRESHOLDS];
        let mut thresholds = zeros;
        for (threshold, pivot) in thresholds.iter_mut().zip(self.pivots) {
            *threshold = load_codes::<S>(table, pivot, width);
        }
        let mut weights = zeros;
        let mut values = zeros;
        for drawn in samples {
            let codes = load_codes::<S>(table, drawn.sample, width);
            let weight = simd.splat_f32s(drawn.weight);
            let value = simd.splat_f32s(drawn.value);
            for at in 0..THRESHOLDS {
                let is_low = simd.less_than_or_equal_f32s(codes, thresholds[at]);
                weights[at] = simd.select_f32s(is_low, simd.add_f32s(weights[at], weight), weights[at]);
                values[at] = simd.select_f32s(is_low, simd.add_f32s(values[at], value), values[at]);
            }
        }
        LowerSides { thresholds, weights, values }
    }

    /// The lanes from column `start` on that hold a candidate other than the target.
    #[inline(always)]
    fn usable_lanes<S: Simd>(&self, simd: S, start: usize) -> S::m32s {
        let genes = first_vector::<S>(&self.arrangement.genes[start..][..MOST_LANES]);
        let is_target = simd.equal_u32s(genes, simd.splat_u32s(self.target));
        let remaining = simd.splat_u32s((self.columns.end - start) as u32);
        let is_candidate = simd.less_than_u32s(first_vector::<S>(&LANE_NUMBERS), remaining);
        simd.and_m32s(is_candidate, simd.not_m32s(is_target))
    }
}

#[inline(always)]
fn first_vector<S: Simd>(values: &[u32]) -> S::u32s {
    let (vectors, _) = S::as_simd_u32s(values);
    vectors[0]
}

/// One sample's bins for as many columns as a vector holds. The rows of `table` are `width` apart.
#[inline(always)]
fn load_codes<S: Simd>(table: &[u8], sample: u32, width: usize) -> S::f32s {
    let codes = &table[sample as usize * width..][..S::F32_LANES];
    let mut floats = [0.0; MOST_LANES];
    for (float, &code) in floats.iter_mut().zip(codes) {
        *float = f32::from(code);
    }
    let (vectors, _) = S::as_simd_f32s(&floats);
    vectors[0]
}

/// The bits of the largest gain in the `usable` lanes, with its origin in the [`ORIGIN_BITS`].
#[inline(always)]
fn best_key<S: Simd>(simd: S, sides: &LowerSides<S>, usable: S::m32s, totals: Totals) -> u32 {
    let zero = simd.splat_f32s(0.0);
    let node_weight = simd.splat_f32s(totals.weight);
    let node_value = simd.splat_f32s(totals.value);
    let lane_origins = simd.mul_u32s(first_vector::<S>(&LANE_NUMBERS), simd.splat_u32s(THRESHOLDS as u32));
    let mut best = zero;
    for at in 0..THRESHOLDS {
        let weight = sides.weights[at];
        let excess = simd.sub_f32s(simd.mul_f32s(sides.values[at], node_weight), simd.mul_f32s(node_value, weight));
        let sizes = simd.mul_f32s(simd.mul_f32s(weight, simd.sub_f32s(node_weight, weight)), node_weight);
        let gain = simd.div_f32s(simd.mul_f32s(excess, excess), sizes);

        let gain_bits = simd.and_u32s(simd.transmute_u32s_f32s(gain), simd.splat_u32s(!ORIGIN_BITS));
        let origin = simd.add_u32s(lane_origins, simd.splat_u32s(at as u32));
        let key = simd.transmute_f32s_u32s(simd.or_u32s(gain_bits, origin));

        // The lower side always holds its pivot, but the upper one can be empty.
        let has_upper_side = simd.less_than_f32s(weight, node_weight);
        best = simd.max_f32s(best, simd.select_f32s(simd.and_m32s(usable, has_upper_side), key, zero));
    }
    simd.reduce_max_f32s(best).to_bits()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, simd};

    struct Kernel<'a>(&'a Candidates<'a>, &'a [Drawn]);

    impl pulp::WithSimd for Kernel<'_> {
        type Output = Split;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> Split {
            let Self(candidates, samples) = self;
            candidates.best_split(simd, samples, totals(samples))
        }
    }

    fn totals(samples: &[Drawn]) -> Totals {
        let weight = samples.iter().map(|drawn| drawn.weight).sum();
        Totals { weight, value: samples.iter().map(|drawn| drawn.value).sum() }
    }

    /// The part of the sum of squares that the mean of `samples` explains.
    fn explained(samples: &[Drawn]) -> f32 {
        let Totals { weight, value } = totals(samples);
        if samples.is_empty() { 0.0 } else { value * value / weight }
    }

    #[test]
    fn the_best_split_matches_trying_each_in_turn() {
        let data = crate::simulate::example();
        let width = Arrangement::width_for(data.n_regulators(), 21);
        let arrangement = &Arrangement::draw(1, width, &data, &Context::default()).unwrap()[0];
        let target = arrangement.genes[9];
        let mut samples = Vec::new();
        for (sample, value) in (0..).zip(data.gene(target as usize)) {
            let weight = (1 + sample % 3) as f32;
            samples.push(Drawn { sample, weight, value: weight * (value - 8.0) as f32 });
        }
        let sides = |column: usize, threshold: u8| -> (Vec<Drawn>, Vec<Drawn>) {
            samples.iter().partition(|drawn| arrangement.code(drawn.sample, column) <= threshold)
        };

        for columns in [0..1, 7..12, 3..24, 29..50] {
            let candidates = Candidates { arrangement, columns: columns.clone(), pivots: [4, 29, 54, 79], target };
            let mut best_gain = 0.0f32;
            for column in columns.filter(|&column| arrangement.genes[column] != target) {
                for pivot in candidates.pivots {
                    let (lower, upper) = sides(column, arrangement.code(pivot, column));
                    best_gain = best_gain.max(explained(&lower) + explained(&upper) - explained(&samples));
                }
            }
            simd::at_every_level(|| {
                let split = simd::with_vectors(Kernel(&candidates, &samples));
                assert!((split.gain - best_gain).abs() < 1e-3 * best_gain);
                let (lower, _) = sides(split.column, split.threshold);
                assert_eq!(split.lower, totals(&lower));
            });
        }
    }
}
