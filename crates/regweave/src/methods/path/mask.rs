//! A set of gene orders as a bit mask, so that one instruction answers a question for hundreds of orders.

use std::ops::{BitAnd, BitOr, Not};

/// The orders that one word of a mask holds.
pub(super) const ORDERS_PER_WORD: usize = u64::BITS as usize;

/// A set of orders out of a batch of up to `64 * W`. Bit `i` stands for the batch's order `i`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Mask<const W: usize> {
    pub words: [u64; W],
}

impl<const W: usize> Mask<W> {
    pub const NONE: Self = Self { words: [0; W] };

    /// The first `count` orders.
    pub fn first(count: usize) -> Self {
        let word = |at: usize| {
            let bits_past_count = ((at + 1) * ORDERS_PER_WORD).saturating_sub(count);
            u64::MAX.unbounded_shr(bits_past_count as u32)
        };
        Self { words: std::array::from_fn(word) }
    }

    /// Whether it holds any order. The words are joined without a branch, so that this vectorises.
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.words.iter().fold(0, |all, word| all | word) != 0
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.words.iter().map(|word| word.count_ones()).sum()
    }

    /// The orders that are in exactly one of the two.
    #[inline(always)]
    pub fn differences(self, other: Self) -> Self {
        Self { words: std::array::from_fn(|at| self.words[at] ^ other.words[at]) }
    }

    pub fn insert(&mut self, order: usize) {
        self.words[order / ORDERS_PER_WORD] |= 1 << (order % ORDERS_PER_WORD);
    }

    /// Visits the orders that it holds, from the lowest.
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (at, mut word) in self.words.into_iter().enumerate() {
            while word != 0 {
                visit(ORDERS_PER_WORD * at + word.trailing_zeros() as usize);
                // This clears the lowest bit that is set.
                word &= word - 1;
            }
        }
    }
}

impl<const W: usize> BitAnd for Mask<W> {
    type Output = Self;

    #[inline(always)]
    fn bitand(mut self, other: Self) -> Self {
        for at in 0..W {
            self.words[at] &= other.words[at];
        }
        self
    }
}

impl<const W: usize> BitOr for Mask<W> {
    type Output = Self;

    #[inline(always)]
    fn bitor(mut self, other: Self) -> Self {
        for at in 0..W {
            self.words[at] |= other.words[at];
        }
        self
    }
}

impl<const W: usize> Not for Mask<W> {
    type Output = Self;

    #[inline(always)]
    fn not(mut self) -> Self {
        for at in 0..W {
            self.words[at] = !self.words[at];
        }
        self
    }
}
