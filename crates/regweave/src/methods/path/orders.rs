//! Many gene orders at once: a set of orders is a bit mask, and so is "this gene comes before that one".

use std::ops::{BitAnd, BitOr, Not, Range};

use rand::Rng;

use crate::random;

/// A set of up to `64 * W` orders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Mask<const W: usize>([u64; W]);

impl<const W: usize> Mask<W> {
    pub const NONE: Self = Self([0; W]);

    /// The first `count` orders.
    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|word| u64::MAX.unbounded_shr(((word + 1) * 64).saturating_sub(count) as u32)))
    }

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) != 0
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The orders that are in exactly one of the two.
    #[inline(always)]
    pub fn differences(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] ^ other.0[word]))
    }

    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (at, mut word) in self.0.into_iter().enumerate() {
            while word != 0 {
                visit(64 * at + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}

impl<const W: usize> BitAnd for Mask<W> {
    type Output = Self;
    #[inline(always)]
    fn bitand(mut self, other: Self) -> Self {
        (0..W).for_each(|word| self.0[word] &= other.0[word]);
        self
    }
}

impl<const W: usize> BitOr for Mask<W> {
    type Output = Self;
    #[inline(always)]
    fn bitor(mut self, other: Self) -> Self {
        (0..W).for_each(|word| self.0[word] |= other.0[word]);
        self
    }
}

impl<const W: usize> Not for Mask<W> {
    type Output = Self;
    #[inline(always)]
    fn not(mut self) -> Self {
        (0..W).for_each(|word| self.0[word] = !self.0[word]);
        self
    }
}

/// The orders in which passes visit the genes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Orders<'a> {
    /// One pass that takes common neighbours from the graph as it stood at the start of each level.
    Stable,
    /// For each order, the position of every gene.
    Given(&'a [Vec<usize>]),
    /// Each order sorts the genes by a random key of their own.
    Random { count: usize, seed: u64 },
}

const KEY_BITS: usize = 32;

/// One gene's sort key in every order of a batch, one bit plane after another from the highest.
pub(super) type Keys<const W: usize> = [Mask<W>; KEY_BITS];

impl Orders<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Stable => 1,
            Self::Given(orders) => orders.len(),
            Self::Random { count, .. } => *count,
        }
    }

    /// The keys of `gene` in a batch of orders that starts at a multiple of 64.
    pub fn keys<const W: usize>(&self, gene: usize, batch: Range<usize>) -> Keys<W> {
        let mut keys = [Mask::NONE; KEY_BITS];
        match *self {
            Self::Stable => {}
            Self::Given(orders) => {
                for (at, order) in orders[batch].iter().enumerate() {
                    for (plane, key) in keys.iter_mut().rev().enumerate() {
                        key.0[at / 64] |= (order[gene] as u64 >> plane & 1) << (at % 64);
                    }
                }
            }
            Self::Random { seed, .. } => {
                let mut stream = random::stream(seed, "gene orders", gene);
                stream.set_word_pos((batch.start / 64 * KEY_BITS * 2) as u128);
                for word in 0..batch.len().div_ceil(64) {
                    keys.iter_mut().for_each(|key| key.0[word] = stream.next_u64());
                }
            }
        }
        keys
    }
}

/// The orders in which the gene with keys `a` comes before the one with keys `b`; on equal keys it does.
#[inline(always)]
pub(super) fn before<const W: usize>(a: &Keys<W>, b: &Keys<W>, orders: Mask<W>) -> Mask<W> {
    let (mut earlier, mut equal) = (Mask::NONE, orders);
    for (&a, &b) in a.iter().zip(b) {
        earlier = earlier | (equal & !a & b);
        equal = equal & !a.differences(b);
        if !equal.any() {
            break;
        }
    }
    earlier | equal
}
