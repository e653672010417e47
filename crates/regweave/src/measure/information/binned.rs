//! Information from counts in bins. Each gene and bin has a bit mask over the samples, so a count is a population
//! count; with many bins, a histogram is filled from byte codes instead.

use std::ops::Range;

use super::Bins;
use super::triplets::Entropies;
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::{PairMeasure, Scale};
use crate::simd::vectorised;
use crate::stats;

crate::choice! {
    /// How a gene's values are cut into bins. Equal values always share a bin.
    pub enum Binning {
        /// The same number of samples in each bin
        Frequency,
        /// Bins of the same width
        Width,
    }
}

crate::choice! {
    /// How counts become an entropy.
    pub enum Entropy {
        /// The entropy of the observed shares
        #[value(alias = "plug-in", alias = "empirical")]
        Plugin,
        /// The same with Miller and Madow's correction of its bias
        #[value(alias = "mm")]
        MillerMadow,
        /// Shares shrunk towards equal ones (Hausser and Strimmer 2009)
        Shrinkage,
    }
}

/// Genes are counted against this many others at once.
const LANES: usize = 32;
/// Sums of `c ln c` are whole multiples of the inverse of this, so tables with the same counts tie exactly.
const UNIT: f64 = (1u64 << 34) as f64;

impl Bins {
    /// The number of bins for tables of `genes` genes.
    pub(crate) fn count(&self, n_samples: usize, genes: u32) -> usize {
        self.bins.unwrap_or_else(|| {
            (2..=255usize).take_while(|bins| bins.pow(genes.min(3) + 1) <= n_samples).last().unwrap_or(2)
        })
    }
}

impl Binning {
    /// Each sample's bin.
    pub(crate) fn codes(self, mut values: Vec<f64>, bins: usize) -> Vec<u8> {
        let (start, span) = if self == Self::Frequency {
            stats::rank(&mut values);
            (0.5, values.len() as f64)
        } else {
            let (low, high) = stats::range(&values);
            (low, (high - low).max(f64::MIN_POSITIVE))
        };
        // The margin keeps a value on a boundary in the same bin when the gene is rescaled.
        values
            .iter()
            .map(|value| (((value - start) / span * bins as f64 + 1e-9) as usize).min(bins - 1) as u8)
            .collect()
    }
}

fn counts_by_masks(options: &Bins, bins: usize, genes: u32) -> bool {
    options.entropy != Entropy::Shrinkage && bins.pow(genes) <= 400
}

/// Roughly what one table of `genes` genes costs, in nanoseconds.
pub(super) fn nanos(options: &Bins, bins: usize, genes: u32, n_samples: usize) -> f64 {
    let cells = bins.pow(genes) as f64;
    if counts_by_masks(options, bins, genes) {
        2.0 + cells * (0.4 + n_samples as f64 / 1000.0)
    } else {
        2.0 * cells + n_samples as f64
    }
}

pub(crate) struct Binned {
    options: Bins,
    pub bins: usize,
    pub codes: Vec<Vec<u8>>,
    n_samples: usize,
    /// For each group of `LANES` genes, each bin and each word of samples: the genes' masks.
    masks: Vec<[u64; LANES]>,
    /// What a cell of each count takes from `n ln n`.
    terms: Vec<i64>,
    entropies: Vec<f64>,
}

impl Binned {
    /// Bins the data for tables of `genes` genes.
    pub fn new(data: &Expression, options: &Bins, genes: u32) -> Self {
        let (n_samples, bins) = (data.n_samples(), options.count(data.n_samples(), genes));
        let codes = data.map_genes(|_, values| options.binning.codes(values, bins));
        let (words, mut masks) = (n_samples.div_ceil(64), Vec::new());
        if counts_by_masks(options, bins, 2) {
            masks.resize(codes.len().div_ceil(LANES) * bins * words, [0; LANES]);
            for (gene, codes) in codes.iter().enumerate() {
                for (sample, &code) in codes.iter().enumerate() {
                    masks[(gene / LANES * bins + code as usize) * words + sample / 64][gene % LANES] |=
                        1 << (sample % 64);
                }
            }
        }
        let correction = if options.entropy == Entropy::MillerMadow { 0.5 } else { 0.0 };
        let term = |count: f64| if count > 0.0 { ((count * count.ln() - correction) * UNIT).round() as i64 } else { 0 };
        let terms = (0..=n_samples).map(|count| term(count as f64)).collect();
        let mut binned = Self { options: options.clone(), bins, codes, n_samples, masks, terms, entropies: Vec::new() };
        binned.entropies =
            (0..data.n_genes()).map(|gene| binned.entropy_by_histogram(&[gene], &mut Vec::new())).collect();
        binned
    }

    fn entropy_of_terms(&self, sum: i64) -> f64 {
        (self.terms[self.n_samples] - sum) as f64 / (UNIT * self.n_samples as f64)
    }

    /// The entropy of a table of counts.
    pub fn entropy_of(&self, counts: &[u32]) -> f64 {
        if self.options.entropy != Entropy::Shrinkage {
            return self.entropy_of_terms(counts.iter().map(|&count| self.terms[count as usize]).sum());
        }
        let (n, even) = (self.n_samples as f64, 1.0 / counts.len() as f64);
        let squares = counts.iter().map(|&count| u64::from(count).pow(2)).sum::<u64>() as f64 / (n * n);
        let spread = (n - 1.0) * (squares - even);
        let weight = if spread > 1e-12 { ((1.0 - squares) / spread).clamp(0.0, 1.0) } else { 1.0 };
        let mut shares: Vec<f64> =
            counts.iter().map(|&count| weight * even + (1.0 - weight) * f64::from(count) / n).collect();
        vectorised!(super::bspline::entropy_of_shares(&mut shares))
    }

    /// Counts the samples in each cell of the table of `genes`; the last gene's bin varies fastest.
    pub fn histogram(&self, genes: &[usize], counts: &mut Vec<u32>) {
        counts.clear();
        counts.resize(self.bins.pow(genes.len() as u32), 0);
        if let &[a, b] = genes {
            return self.codes[a]
                .iter()
                .zip(&self.codes[b])
                .for_each(|(&a, &b)| counts[a as usize * self.bins + b as usize] += 1);
        }
        for samples in blocks(0..self.n_samples, 256) {
            let mut cells = [0u32; 256];
            for &gene in genes {
                cells
                    .iter_mut()
                    .zip(&self.codes[gene][samples.clone()])
                    .for_each(|(cell, &code)| *cell = *cell * self.bins as u32 + u32::from(code));
            }
            cells[..samples.len()].iter().for_each(|&cell| counts[cell as usize] += 1);
        }
    }

    fn entropy_by_histogram(&self, genes: &[usize], counts: &mut Vec<u32>) -> f64 {
        self.histogram(genes, counts);
        self.entropy_of(counts)
    }

    /// The entropy of the table of the one or two genes `given` together with each of `others`.
    fn entropies_with(&self, given: &[usize], others: Range<usize>, out: &mut [f64]) {
        if !counts_by_masks(&self.options, self.bins, given.len() as u32 + 1) || others.len() == 1 {
            let (mut genes, mut counts) = ([given, &[0]].concat(), Vec::new());
            for (other, out) in others.zip(out) {
                genes[given.len()] = other;
                *out = self.entropy_by_histogram(&genes, &mut counts);
            }
            return;
        }
        let (bins, words) = (self.bins, self.n_samples.div_ceil(64));
        let mask =
            |gene: usize, bin: usize, word: usize| self.masks[(gene / LANES * bins + bin) * words + word][gene % LANES];
        let mut cells = Vec::with_capacity(bins.pow(given.len() as u32) * words);
        for first in 0..bins {
            for second in if given.len() == 2 { 0..bins } else { first..first + 1 } {
                cells.extend(
                    (0..words).map(|word| mask(given[0], first, word) & mask(given[given.len() - 1], second, word)),
                );
            }
        }
        let terms = &self.terms[..];
        let last = terms.len().checked_sub(1).expect("there is a term for every count");
        vectorised!(for group in others.start / LANES..others.end.div_ceil(LANES) {
            let masks = &self.masks[group * bins * words..][..(bins - 1) * words];
            let mut sums = [0i64; LANES];
            for cell in cells.chunks_exact(words) {
                // The last bin's count is what the others leave of the cell.
                let mut rest = [crate::simd::count_common(cell, cell); LANES];
                for masks in masks.chunks_exact(words) {
                    let mut counts = [0u64; LANES];
                    for (word, masks) in cell.iter().zip(masks) {
                        (0..LANES).for_each(|lane| counts[lane] += u64::from((word & masks[lane]).count_ones()));
                    }
                    (0..LANES).for_each(|lane| rest[lane] -= counts[lane]);
                    (0..LANES).for_each(|lane| sums[lane] += terms[(counts[lane] as usize).min(last)]);
                }
                (0..LANES).for_each(|lane| sums[lane] += terms[(rest[lane] as usize).min(last)]);
            }
            for gene in others.start.max(group * LANES)..others.end.min((group + 1) * LANES) {
                out[gene - others.start] = self.entropy_of_terms(sums[gene % LANES]);
            }
        });
    }
}

impl PairMeasure for Binned {
    fn n_genes(&self) -> usize {
        self.codes.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        nanos(&self.options, self.bins, 2, self.n_samples)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        self.entropies[a] + self.entropies[b] - self.entropy_by_histogram(&[a, b], &mut Vec::new())
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        for (a, out) in rows.zip(out.chunks_mut(columns.len())) {
            let later = (a + 1).clamp(columns.start, columns.end)..columns.end;
            let out = &mut out[later.start - columns.start..];
            self.entropies_with(&[a], later.clone(), out);
            out.iter_mut()
                .zip(&self.entropies[later])
                .for_each(|(out, entropy)| *out = self.entropies[a] + entropy - *out);
        }
    }
}

impl Entropies for Binned {
    fn singles(&self) -> &[f64] {
        &self.entropies
    }

    fn triples(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        self.entropies_with(&[x, y], others, out);
    }
}
