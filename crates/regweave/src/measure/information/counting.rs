//! Counts the bins of 32 genes at once, with one gene in each byte of a vector.
//!
//! A histogram adds one sample at a time to a place in memory. Here each sample's bins are compared with a bin's number,
//! and the matches are added in registers. That costs a pass for each bin, so it pays while there are few bins.

use crate::simd::vectorised;

/// The genes that are counted at once: the bytes of an AVX2 vector.
pub(super) const LANES: usize = 32;
/// The counts that are held at a time for each lane. They take 8 KiB, and so stay in the first-level cache.
pub(super) const HELD_COUNTS: usize = 64;
/// The bins that share a pass over the samples. Their counters stay in registers.
const BINS_PER_PASS: usize = 4;

/// Each gene's bin in each sample, stored by groups of `LANES` genes and within a group sample by sample.
pub(super) struct Groups {
    codes: Vec<[u8; LANES]>,
    n_samples: usize,
}

impl Groups {
    pub fn new(codes_by_gene: &[Vec<u8>], n_samples: usize) -> Self {
        let mut codes = vec![[0; LANES]; codes_by_gene.len().div_ceil(LANES) * n_samples];
        for (gene, gene_codes) in codes_by_gene.iter().enumerate() {
            let group = &mut codes[gene / LANES * n_samples..];
            for (lanes, &code) in group.iter_mut().zip(gene_codes) {
                lanes[gene % LANES] = code;
            }
        }
        Self { codes, n_samples }
    }

    /// For each of `cells`, which are lists of samples, and for each bin, writes the counts of the genes of `group`.
    pub fn count(&self, group: usize, cells: &[&[u32]], bins: usize, counts: &mut [[u32; LANES]]) {
        let codes = &self.codes[group * self.n_samples..][..self.n_samples];
        vectorised!(for (cell, counts) in cells.iter().zip(counts.chunks_mut(bins)) {
            for first in (0..bins).step_by(BINS_PER_PASS) {
                match bins - first {
                    1 => count_bins::<1>(codes, cell, first, counts),
                    2 => count_bins::<2>(codes, cell, first, counts),
                    3 => count_bins::<3>(codes, cell, first, counts),
                    _ => count_bins::<BINS_PER_PASS>(codes, cell, first, counts),
                }
            }
        });
    }
}

/// Per lane, how many of `samples` are in each of the `BINS` bins from `first` on.
#[inline(always)]
fn count_bins<const BINS: usize>(codes: &[[u8; LANES]], samples: &[u32], first: usize, out: &mut [[u32; LANES]]) {
    let mut totals = [[0; LANES]; BINS];
    // The counters are bytes, so they are added to the totals before they can overflow.
    for samples in samples.chunks(u8::MAX.into()) {
        let mut counts = [[0u8; LANES]; BINS];
        for &sample in samples {
            let codes = &codes[sample as usize];
            for (bin, counts) in counts.iter_mut().enumerate() {
                for lane in 0..LANES {
                    counts[lane] = counts[lane].wrapping_add(u8::from(codes[lane] == (first + bin) as u8));
                }
            }
        }
        // Hiding the counts keeps the compiler from fitting the loop above to the wider totals.
        for (totals, counts) in totals.iter_mut().zip(std::hint::black_box(counts)) {
            for lane in 0..LANES {
                totals[lane] += u32::from(counts[lane]);
            }
        }
    }
    out[first..][..BINS].copy_from_slice(&totals);
}

/// Adds `terms[count]` to each lane's sum, for all of its `counts`. Look-ups are slower as vector instructions, so this
/// is never inlined into vectorised code.
#[inline(never)]
pub(super) fn add_terms(sums: &mut [i64; LANES], counts: &[[u32; LANES]], terms: &[i64]) {
    // As many sums as stay in the general registers.
    const PART: usize = 8;
    let (parts, _) = sums.as_chunks_mut::<PART>();
    for (part, sums) in parts.iter_mut().enumerate() {
        let mut running = *sums;
        for counts in counts {
            let (count_parts, _) = counts.as_chunks::<PART>();
            for (sum, &count) in running.iter_mut().zip(&count_parts[part]) {
                *sum += terms[count as usize];
            }
        }
        *sums = running;
    }
}
