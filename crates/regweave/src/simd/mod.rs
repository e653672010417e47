//! Vector instructions, chosen once at run time, and the small kernels that many methods share.
//!
//! A kernel gets its instructions in one of three ways, which all follow the same [`Level`]:
//!
//! | way | for |
//! | --- | --- |
//! | `vectorised!` | Plain loops that the compiler vectorises. |
//! | `with_vectors` | Kernels that are written with pulp's vectors, for any width. |
//! | `avx2` | Kernels that need one particular instruction, and have another form for processors without it. |
//!
//! Whatever a kernel calls must be `#[inline(always)]` to be compiled for the same instructions.

mod kernels;
mod level;
#[cfg(test)]
mod tests;

pub(crate) use kernels::{
    add_scaled, argmax, count_common, dot, ln, max, positions_from, range, sum, sum_where_positive,
};
#[cfg(target_arch = "x86_64")]
pub(crate) use level::avx2;
pub use level::{Level, level};
#[cfg(test)]
pub(crate) use level::{assert_same_at_every_level, at_every_level};
pub(crate) use level::{dispatch, vectorised, with_vectors};
