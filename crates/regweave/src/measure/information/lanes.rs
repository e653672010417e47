//! Two vectors of floats as one value, for kernels that the compiler does not vectorise reliably.

use pulp::Simd;

#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd>(S, [S::f64s; 2]);

macro_rules! lane_by_lane {
    ($($name:ident: $operation:ident),*) => {$(
        #[inline(always)]
        pub fn $name(self, other: Self) -> Self {
            let Self(simd, [a, b]) = self;
            Self(simd, [simd.$operation(a, other.1[0]), simd.$operation(b, other.1[1])])
        }
    )*};
}

impl<S: Simd> Lanes<S> {
    pub const WIDTH: usize = 2 * S::F64_LANES;

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(simd, [simd.splat_f64s(value); 2])
    }

    /// The values from `start` on; the last one fills any lanes past the end.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64], start: usize) -> Self {
        let (mut lanes, values) = (Self::splat(simd, values[values.len() - 1]), &values[start..]);
        let slots: &mut [f64] = pulp::bytemuck::cast_slice_mut(&mut lanes.1);
        match values.get(..Self::WIDTH) {
            Some(values) => slots.copy_from_slice(values),
            None => slots[..values.len()].copy_from_slice(values),
        }
        lanes
    }

    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        pulp::bytemuck::cast_slice(&self.1)
    }

    lane_by_lane!(plus: add_f64s, minus: sub_f64s, min: min_f64s, max: max_f64s);

    #[inline(always)]
    pub fn distance(self, other: f64) -> Self {
        let Self(simd, [a, b]) = self.minus(Self::splat(self.0, other));
        Self(simd, [simd.abs_f64s(a), simd.abs_f64s(b)])
    }

    /// `value` in the lanes that are below `bound`, and 0 in the others.
    #[inline(always)]
    pub fn if_below(self, bound: Self, value: Self) -> Self {
        let (Self(simd, [a, b]), zero) = (self, self.0.splat_f64s(0.0));
        let below = [simd.less_than_f64s(a, bound.1[0]), simd.less_than_f64s(b, bound.1[1])];
        Self(simd, [simd.select_f64s(below[0], value.1[0], zero), simd.select_f64s(below[1], value.1[1], zero)])
    }

    /// Whether `other` is within any lane's radius.
    #[inline(always)]
    pub fn reaches(self, radii: Self, other: f64) -> bool {
        let Self(simd, [a, b]) = self.distance(other).minus(radii);
        simd.reduce_min_f64s(simd.min_f64s(a, b)) <= 0.0
    }
}
