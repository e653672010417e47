//! Two vectors of floats as one value, for kernels that the compiler does not vectorise reliably.
//!
//! Each lane stands for one sample. With two vectors the processor has two chains of operations to work on at once.

use pulp::Simd;

/// The lanes of two AVX-512 vectors.
pub(super) const MOST_LANES: usize = 16;

/// It is aligned so that no vector in a list on the heap straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes<S: Simd> {
    simd: S,
    vectors: [S::f64s; 2],
}

macro_rules! lane_by_lane {
    ($($name:ident: $operation:ident),*) => {$(
        #[inline(always)]
        pub fn $name(self, other: Self) -> Self {
            let Self { simd, vectors: [a, b] } = self;
            let [other_a, other_b] = other.vectors;
            Self { simd, vectors: [simd.$operation(a, other_a), simd.$operation(b, other_b)] }
        }
    )*};
}

impl<S: Simd> Lanes<S> {
    pub const WIDTH: usize = 2 * S::F64_LANES;

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self { simd, vectors: [simd.splat_f64s(value); 2] }
    }

    /// The values from `start` on; the last one fills any lanes past the end.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64], start: usize) -> Self {
        let mut lanes = Self::splat(simd, values[values.len() - 1]);
        let slots: &mut [f64] = pulp::bytemuck::cast_slice_mut(&mut lanes.vectors);
        let rest = &values[start..];
        match rest.get(..Self::WIDTH) {
            Some(values) => slots.copy_from_slice(values),
            None => slots[..rest.len()].copy_from_slice(rest),
        }
        lanes
    }

    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        pulp::bytemuck::cast_slice(&self.vectors)
    }

    lane_by_lane!(plus: add_f64s, minus: sub_f64s, min: min_f64s, max: max_f64s);

    /// How far each lane is from `other`.
    #[inline(always)]
    pub fn distance(self, other: f64) -> Self {
        let Self { simd, vectors: [a, b] } = self.minus(Self::splat(self.simd, other));
        Self { simd, vectors: [simd.abs_f64s(a), simd.abs_f64s(b)] }
    }

    /// `value` in the lanes that are below `bound`, and 0 in the others.
    #[inline(always)]
    pub fn if_below(self, bound: Self, value: Self) -> Self {
        let simd = self.simd;
        let zero = simd.splat_f64s(0.0);
        let mut vectors = value.vectors;
        for (half, vector) in vectors.iter_mut().enumerate() {
            let is_below = simd.less_than_f64s(self.vectors[half], bound.vectors[half]);
            *vector = simd.select_f64s(is_below, *vector, zero);
        }
        Self { simd, vectors }
    }

    /// Whether `other` is within any lane's radius.
    #[inline(always)]
    pub fn reaches(self, radii: Self, other: f64) -> bool {
        let Self { simd, vectors: [a, b] } = self.distance(other).minus(radii);
        simd.reduce_min_f64s(simd.min_f64s(a, b)) <= 0.0
    }
}

/// Inserts a distance into each lane's sorted list of the smallest, and drops the largest.
#[inline(always)]
pub(super) fn insert<S: Simd>(nearest: &mut [Lanes<S>], mut distances: Lanes<S>) {
    for kept in nearest {
        let smaller = kept.min(distances);
        distances = kept.max(distances);
        *kept = smaller;
    }
}
