//! The gene orders under which the passes run.
//!
//! The engine never walks through an order. It only asks in which orders one gene comes before another. So each gene
//! has a *position* in every order, and the positions are stored bit by bit: one mask for their highest bit, one for
//! the next, and so on. Two genes are then compared in all orders at once, as one compares two numbers digit by digit.

use std::ops::Range;

use rand::Rng;

use super::mask::{Mask, ORDERS_PER_WORD};
use crate::random;

/// Any gene's number fits into this many bits, and two random positions are equal only once in 2³² times.
const POSITION_BITS: usize = 32;

/// The orders in which passes visit the genes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Orders<'a> {
    /// One pass that takes common neighbours from the graph as it stood at the start of each level. It needs no order.
    Stable,
    /// For each order, the position of every gene.
    Given(&'a [Vec<usize>]),
    /// Each gene draws a random number as its position in each order.
    Random { count: usize, seed: u64 },
}

impl Orders<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Stable => 1,
            Self::Given(orders) => orders.len(),
            Self::Random { count, .. } => *count,
        }
    }

    /// Whether a removal is seen at once by the edges whose turn comes later in the same level.
    pub fn is_sequential(&self) -> bool {
        !matches!(self, Self::Stable)
    }

    /// The positions of `gene` in a batch of orders that starts at a multiple of 64.
    pub fn positions_of<const W: usize>(&self, gene: usize, batch: Range<usize>) -> Positions<W> {
        match *self {
            Self::Stable => Positions::ZERO,
            Self::Given(orders) => Positions::given(gene, &orders[batch]),
            Self::Random { seed, .. } => Positions::random(gene, batch, seed),
        }
    }
}

/// One gene's position in every order of a batch.
pub(super) struct Positions<const W: usize> {
    /// Per bit of a position, from the highest, the orders in which that bit is 1.
    bits: [Mask<W>; POSITION_BITS],
}

impl<const W: usize> Positions<W> {
    const ZERO: Self = Self { bits: [Mask::NONE; POSITION_BITS] };

    fn given(gene: usize, orders: &[Vec<usize>]) -> Self {
        let mut positions = Self::ZERO;
        for (order, of_genes) in orders.iter().enumerate() {
            for (bit, mask) in positions.bits.iter_mut().rev().enumerate() {
                if (of_genes[gene] >> bit) & 1 == 1 {
                    mask.insert(order);
                }
            }
        }
        positions
    }

    fn random(gene: usize, batch: Range<usize>, seed: u64) -> Self {
        /// The stream counts in words of 32 bits, so each `u64` that is drawn takes two.
        const STREAM_WORDS_PER_DRAW: usize = 2;

        // The draws of earlier batches are skipped, so an order is the same however the orders are batched.
        let mut stream = random::stream(seed, "gene orders", gene);
        let earlier_draws = batch.start / ORDERS_PER_WORD * POSITION_BITS;
        stream.set_word_pos((earlier_draws * STREAM_WORDS_PER_DRAW) as u128);

        let mut positions = Self::ZERO;
        for word in 0..batch.len().div_ceil(ORDERS_PER_WORD) {
            for mask in &mut positions.bits {
                mask.words[word] = stream.next_u64();
            }
        }
        positions
    }

    /// Those of `orders` in which this gene comes before the `other`. If their positions are equal, it does.
    #[inline(always)]
    pub fn before(&self, other: &Self, orders: Mask<W>) -> Mask<W> {
        let mut earlier = Mask::NONE;
        let mut equal_so_far = orders;
        for (&own, &others) in self.bits.iter().zip(&other.bits) {
            earlier = earlier | (equal_so_far & !own & others);
            equal_so_far = equal_so_far & !own.differences(others);
            if !equal_so_far.any() {
                break;
            }
        }
        earlier | equal_so_far
    }
}

/// Whether `order` lists each of `n_genes` genes once.
pub(super) fn is_order(order: &[usize], n_genes: usize) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..n_genes)
}

/// Where each gene stands in `order`, which lists every gene once.
pub(super) fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    for (position, &gene) in order.iter().enumerate() {
        positions[gene] = position;
    }
    positions
}
