//! Kendall's tau-b. A gene becomes a bit matrix that says which sample lies below which, so that the concordant
//! sample pairs of two genes are a population count. With many samples, a Fenwick tree counts them instead.

use std::ops::Range;

use super::{PairMeasure, Scale};
use crate::context::blocks;
use crate::data::Expression;
use crate::simd::{count_common, vectorised};
use crate::{Context, Result, stats};

const MOST_SAMPLES_FOR_BITS: usize = 3000;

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
        let (mut below, mut seen) = (vec![0; values.len()], 0);
        for tied in order.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
            tied.iter().for_each(|&sample| below[sample as usize] = seen);
            seen += tied.len() as u32;
        }
        Self { untied: below.iter().map(|&count| u64::from(count)).sum(), order, below }
    }

    fn levels(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        self.order.chunk_by(|&a, &b| self.below[a as usize] == self.below[b as usize])
    }

    fn has_ties(&self) -> bool {
        self.untied as usize != self.order.len() * (self.order.len() - 1) / 2
    }
}

/// For each sample, marks the samples of the earlier levels.
fn mark_earlier<'a>(levels: impl Iterator<Item = &'a [u32]>, n_samples: usize, bits: &mut Vec<u64>) {
    let words = n_samples.div_ceil(64);
    bits.resize(n_samples * words, 0);
    let mut seen = vec![0u64; words];
    for level in levels {
        level.iter().for_each(|&sample| bits[sample as usize * words..][..words].copy_from_slice(&seen));
        level.iter().for_each(|&sample| seen[sample as usize / 64] |= 1 << (sample % 64));
    }
}

fn tau(excess: i64, a: &Gene, b: &Gene) -> f64 {
    if a.untied == 0 || b.untied == 0 { 0.0 } else { excess as f64 / (a.untied as f64 * b.untied as f64).sqrt() }
}

pub(super) struct Kendall {
    genes: Vec<Gene>,
    n_samples: usize,
}

impl Kendall {
    pub fn new(data: &Expression, context: &Context) -> Result<Self> {
        context.check_memory(
            8.0 * (data.n_genes() * data.n_samples()) as f64,
            "the ranks",
            "`--genes` or `--top-genes`",
        )?;
        Ok(Self { genes: data.map_genes(|_, values| Gene::new(&values)), n_samples: data.n_samples() })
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

    fn pair(&self, a: usize, b: usize) -> f64 {
        let (a, b) = (&self.genes[a], &self.genes[b]);
        let mut tree = vec![0u32; self.n_samples + 1];
        let count_below = |tree: &[u32], end: usize| -> i64 {
            std::iter::successors(Some(end), |&at| (at > 0).then(|| at & (at - 1))).map(|at| i64::from(tree[at])).sum()
        };
        let (mut excess, mut seen) = (0, 0);
        for level in a.levels() {
            for &sample in level {
                let position = b.below[sample as usize] as usize;
                excess += count_below(&tree, position) - (seen - count_below(&tree, position + 1));
            }
            for &sample in level {
                let mut at = b.below[sample as usize] as usize + 1;
                while at < tree.len() {
                    tree[at] += 1;
                    at += at & at.wrapping_neg();
                }
            }
            seen += level.len() as i64;
        }
        tau(excess, a, b)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        if self.n_samples > MOST_SAMPLES_FOR_BITS {
            return super::tile_by_pairs(self, rows, columns, out);
        }
        // As many rows as stay in the cache while the columns stream past.
        let held = ((4 << 20) / (self.n_samples * self.n_samples)).clamp(16, 128);
        let (mut row_bits, mut lower, mut higher) = (vec![Vec::new(); held], Vec::new(), Vec::new());
        for block in blocks(rows.clone(), held) {
            block
                .clone()
                .zip(&mut row_bits)
                .for_each(|(a, bits)| mark_earlier(self.genes[a].levels(), self.n_samples, bits));
            for b in columns.start.max(block.start + 1)..columns.end {
                let second = &self.genes[b];
                mark_earlier(second.levels(), self.n_samples, &mut lower);
                if second.has_ties() {
                    mark_earlier(second.levels().rev(), self.n_samples, &mut higher);
                }
                vectorised!(for (a, bits) in (block.start..block.end.min(b)).zip(&row_bits) {
                    let first = &self.genes[a];
                    let concordant = count_common(bits, &lower);
                    let discordant =
                        if second.has_ties() { count_common(bits, &higher) } else { first.untied - concordant };
                    out[(a - rows.start) * columns.len() + b - columns.start] =
                        tau(concordant as i64 - discordant as i64, first, second);
                });
            }
        }
    }
}
