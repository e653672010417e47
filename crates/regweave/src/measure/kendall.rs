//! Kendall's tau-b: the concordant less the discordant pairs of samples, over the geometric mean of the numbers of
//! pairs that are not tied in each gene.
//!
//! A gene becomes a bit matrix that says which sample lies below which, so the concordant pairs of two genes are a
//! population count over `n² / 64` words. With many samples, a Fenwick tree counts them in `n log n` steps instead.

use std::ops::Range;

use super::pair_measure::{PairMeasure, tile_by_pairs};
use super::pairs::FEWER_STORED_GENES;
use super::scale::Scale;
use crate::context::blocks;
use crate::data::Expression;
use crate::simd::{count_common, vectorised};
use crate::{Context, Result, stats};

/// Here a gene's bit matrix passes 1 MB. Few larger ones fit the cache, and their cost grows with the square.
const MOST_SAMPLES_FOR_BITS: usize = 3000;
/// The bits of the row genes that are held while the column genes stream past: 512 KiB, for the second-level cache.
const HELD_BITS: usize = 4 << 20;
/// A column gene's matrix is built anew for each block of held genes, so that many at least must share the cost.
const FEWEST_HELD: usize = 16;
/// With this many that cost no longer counts.
const MOST_HELD: usize = 128;

struct Gene {
    /// The samples from the smallest value to the largest.
    order: Vec<u32>,
    /// Per sample, how many samples have a smaller value.
    below: Vec<u32>,
    /// The number of sample pairs with different values.
    untied: u64,
}

impl Gene {
    fn new(values: &[f64]) -> Self {
        let order: Vec<u32> = stats::sorted_order(values).into_iter().map(|sample| sample as u32).collect();
        let mut below = vec![0; values.len()];
        let mut seen = 0;
        for tied in order.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
            for &sample in tied {
                below[sample as usize] = seen;
            }
            seen += tied.len() as u32;
        }
        let untied = below.iter().map(|&count| u64::from(count)).sum();
        Self { order, below, untied }
    }

    /// The samples that share each value, from the smallest value to the largest.
    fn levels(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        self.order.chunk_by(|&a, &b| self.below[a as usize] == self.below[b as usize])
    }

    fn has_ties(&self) -> bool {
        self.untied as usize != self.order.len() * (self.order.len() - 1) / 2
    }
}

/// Writes a bit matrix that has a row for each sample, and marks there the samples of the earlier levels.
fn mark_earlier<'a>(levels: impl Iterator<Item = &'a [u32]>, n_samples: usize, bits: &mut Vec<u64>) {
    let words = n_samples.div_ceil(64);
    bits.resize(n_samples * words, 0);
    let mut seen = vec![0u64; words];
    for level in levels {
        for &sample in level {
            bits[sample as usize * words..][..words].copy_from_slice(&seen);
        }
        for &sample in level {
            seen[sample as usize / 64] |= 1 << (sample % 64);
        }
    }
}

/// `excess` is the concordant less the discordant pairs. A constant gene has a tau of 0.
fn tau(excess: i64, a: &Gene, b: &Gene) -> f64 {
    if a.untied == 0 || b.untied == 0 { 0.0 } else { excess as f64 / (a.untied as f64 * b.untied as f64).sqrt() }
}

/// Counts ranks, and says how many lie below any rank, each in `log n` steps.
struct FenwickTree {
    /// Entry `i` counts the `w` ranks below `i`, where `w` is the lowest set bit of `i`.
    counts: Vec<u32>,
}

impl FenwickTree {
    fn new(n_ranks: usize) -> Self {
        Self { counts: vec![0; n_ranks + 1] }
    }

    fn insert(&mut self, rank: usize) {
        let mut at = rank + 1;
        while at < self.counts.len() {
            self.counts[at] += 1;
            at += at & at.wrapping_neg();
        }
    }

    fn count_below(&self, rank: usize) -> i64 {
        let mut count = 0;
        let mut at = rank;
        while at > 0 {
            count += i64::from(self.counts[at]);
            at &= at - 1;
        }
        count
    }
}

pub(super) struct Kendall {
    genes: Vec<Gene>,
    n_samples: usize,
}

impl Kendall {
    pub fn new(data: &Expression, context: &Context) -> Result<Self> {
        let bytes = 2 * size_of::<u32>() * data.n_genes() * data.n_samples();
        context.check_memory(bytes as f64, "the ranks", FEWER_STORED_GENES)?;
        Ok(Self { genes: data.map_genes(|_, values| Gene::new(&values)), n_samples: data.n_samples() })
    }

    fn tile_by_bits(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let held = (HELD_BITS / (self.n_samples * self.n_samples)).clamp(FEWEST_HELD, MOST_HELD);
        let mut held_lower = vec![Vec::new(); held];
        let mut lower = Vec::new();
        let mut higher = Vec::new();
        for block in blocks(rows.clone(), held) {
            for (a, bits) in block.clone().zip(&mut held_lower) {
                mark_earlier(self.genes[a].levels(), self.n_samples, bits);
            }
            for b in columns.start.max(block.start + 1)..columns.end {
                let second = &self.genes[b];
                mark_earlier(second.levels(), self.n_samples, &mut lower);
                if second.has_ties() {
                    mark_earlier(second.levels().rev(), self.n_samples, &mut higher);
                }
                vectorised!(for (a, first_lower) in (block.start..block.end.min(b)).zip(&held_lower) {
                    let first = &self.genes[a];
                    let concordant = count_common(first_lower, &lower);
                    // Without ties in the second gene, each other pair that the first one orders is discordant.
                    let discordant =
                        if second.has_ties() { count_common(first_lower, &higher) } else { first.untied - concordant };
                    out[(a - rows.start) * columns.len() + b - columns.start] =
                        tau(concordant as i64 - discordant as i64, first, second);
                });
            }
        }
    }
}

impl PairMeasure for Kendall {
    fn n_genes(&self) -> usize {
        self.genes.len()
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        let n = self.n_samples as f64;
        if self.n_samples <= MOST_SAMPLES_FOR_BITS { 5.0 + n * n / 600.0 } else { 3.0 * n * n.log2() }
    }

    /// Goes up the first gene's levels. The tree holds the second gene's ranks in the samples of the lower levels.
    fn pair(&self, a: usize, b: usize) -> f64 {
        let first = &self.genes[a];
        let second = &self.genes[b];
        let mut tree = FenwickTree::new(self.n_samples);
        let mut seen = 0;
        let mut excess = 0;
        for level in first.levels() {
            for &sample in level {
                let rank = second.below[sample as usize] as usize;
                let concordant = tree.count_below(rank);
                let discordant = seen - tree.count_below(rank + 1);
                excess += concordant - discordant;
            }
            for &sample in level {
                tree.insert(second.below[sample as usize] as usize);
            }
            seen += level.len() as i64;
        }
        tau(excess, first, second)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        if self.n_samples <= MOST_SAMPLES_FOR_BITS {
            self.tile_by_bits(rows, columns, out);
        } else {
            tile_by_pairs(self, rows, columns, out);
        }
    }
}
