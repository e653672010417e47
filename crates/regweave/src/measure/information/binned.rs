//! Information from counts in bins. The samples are sorted into the cells of the given genes, and each cell's samples
//! are counted for a vector of other genes at once; with very many bins, a histogram is filled instead.

use std::ops::Range;

use super::Bins;
use super::triplets::Entropies;
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::{PairMeasure, Scale};
use crate::options::Choice;
use crate::simd::vectorised;
use crate::stats;

/// How a gene's values are cut into bins. Equal values always share a bin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Binning {
    /// The same number of samples in each bin
    Frequency,
    /// Bins of the same width
    Width,
}

/// How counts become an entropy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Entropy {
    /// The entropy of the observed shares
    #[choice(alias = "plug-in", alias = "empirical")]
    Plugin,
    /// The same with Miller and Madow's correction of its bias
    #[choice(alias = "mm")]
    MillerMadow,
    /// Shares shrunk towards equal ones (Hausser and Strimmer 2009)
    Shrinkage,
}

/// Genes are counted against this many others at once.
const LANES: usize = 32;
/// The counts that are held at a time, for each of them.
const ROWS: usize = 64;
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

fn counts_in_lanes(options: &Bins, bins: usize) -> bool {
    options.entropy != Entropy::Shrinkage && bins <= ROWS
}

/// Roughly what one table of `genes` genes costs, in nanoseconds.
pub(super) fn nanos(options: &Bins, bins: usize, genes: u32, n_samples: usize) -> f64 {
    let cells = bins.pow(genes) as f64;
    if counts_in_lanes(options, bins) {
        4.0 + 0.5 * cells + (bins * n_samples) as f64 / 65.0
    } else {
        2.0 * cells + n_samples as f64
    }
}

/// Per lane, how many of `samples` are in each bin from `first` on.
#[inline(always)]
fn count<const BINS: usize>(codes: &[[u8; LANES]], samples: &[u32], first: usize, out: &mut [[u32; LANES]]) {
    let mut totals = [[0; LANES]; BINS];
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
        for (totals, counts) in totals.iter_mut().zip(std::hint::black_box(counts)) {
            for lane in 0..LANES {
                totals[lane] += u32::from(counts[lane]);
            }
        }
    }
    out[first..][..BINS].copy_from_slice(&totals);
}

/// Adds each lane's terms for its counts. Look-ups are slower as vector instructions, so this is kept out of them.
#[inline(never)]
fn add_terms(sums: &mut [i64; LANES], counts: &[[u32; LANES]], terms: &[i64]) {
    for (at, sums) in sums.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let mut own = *sums;
        for counts in counts {
            for (own, &count) in own.iter_mut().zip(&counts.as_chunks::<8>().0[at]) {
                *own += terms[count as usize];
            }
        }
        *sums = own;
    }
}

pub(crate) struct Binned {
    options: Bins,
    pub bins: usize,
    pub codes: Vec<Vec<u8>>,
    n_samples: usize,
    /// The same for each group of `LANES` genes, sample by sample.
    grouped: Vec<[u8; LANES]>,
    /// What a cell of each count takes from `n ln n`.
    terms: Vec<i64>,
    entropies: Vec<f64>,
}

impl Binned {
    /// Bins the data for tables of `genes` genes.
    pub fn new(data: &Expression, options: &Bins, genes: u32) -> Self {
        let (n_samples, bins) = (data.n_samples(), options.count(data.n_samples(), genes));
        let codes = data.map_genes(|_, values| options.binning.codes(values, bins));
        let mut grouped = vec![[0; LANES]; codes.len().div_ceil(LANES) * n_samples];
        for (gene, codes) in codes.iter().enumerate() {
            let lanes = grouped[gene / LANES * n_samples..].iter_mut();
            lanes.zip(codes).for_each(|(lanes, &code)| lanes[gene % LANES] = code);
        }
        let correction = if options.entropy == Entropy::MillerMadow { 0.5 } else { 0.0 };
        let term = |count: f64| if count > 0.0 { ((count * count.ln() - correction) * UNIT).round() as i64 } else { 0 };
        let terms = (0..=n_samples).map(|count| term(count as f64)).collect();
        let mut binned =
            Self { options: options.clone(), bins, codes, n_samples, grouped, terms, entropies: Vec::new() };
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

    /// The samples sorted by their cell in the table of `genes`, and where each cell starts and ends.
    fn cells(&self, genes: &[usize]) -> (Vec<u32>, Vec<usize>) {
        let mut cells = vec![0; self.n_samples];
        for &gene in genes {
            cells
                .iter_mut()
                .zip(&self.codes[gene])
                .for_each(|(cell, &code)| *cell = *cell * self.bins + usize::from(code));
        }
        let (mut samples, mut ends) = (vec![0; self.n_samples], vec![0; self.bins.pow(genes.len() as u32) + 2]);
        cells.iter().for_each(|cell| ends[cell + 2] += 1);
        (1..ends.len()).for_each(|cell| ends[cell] += ends[cell - 1]);
        for (sample, cell) in (0..).zip(cells) {
            samples[ends[cell + 1]] = sample;
            ends[cell + 1] += 1;
        }
        (samples, ends)
    }

    /// The entropy of the table of the one or two genes `given` together with each of `others`.
    fn entropies_with(&self, given: &[usize], others: Range<usize>, out: &mut [f64]) {
        if !counts_in_lanes(&self.options, self.bins) || others.len() == 1 {
            let (mut genes, mut counts) = ([given, &[0]].concat(), Vec::new());
            for (other, out) in others.zip(out) {
                genes[given.len()] = other;
                *out = self.entropy_by_histogram(&genes, &mut counts);
            }
            return;
        }
        let (bins, (samples, ends)) = (self.bins, self.cells(given));
        let cells: Vec<&[u32]> =
            ends.windows(2).map(|ends| &samples[ends[0]..ends[1]]).filter(|cell| !cell.is_empty()).collect();
        let mut counts = vec![[0; LANES]; (ROWS / bins).min(cells.len()) * bins];
        for group in others.start / LANES..others.end.div_ceil(LANES) {
            let (codes, mut sums) = (&self.grouped[group * self.n_samples..][..self.n_samples], [0i64; LANES]);
            for cells in cells.chunks(ROWS / bins) {
                vectorised!(for (cell, counts) in cells.iter().zip(counts.chunks_mut(bins)) {
                    for first in (0..bins).step_by(4) {
                        match bins - first {
                            1 => count::<1>(codes, cell, first, counts),
                            2 => count::<2>(codes, cell, first, counts),
                            3 => count::<3>(codes, cell, first, counts),
                            _ => count::<4>(codes, cell, first, counts),
                        }
                    }
                });
                add_terms(&mut sums, &counts[..cells.len() * bins], &self.terms);
            }
            for gene in others.start.max(group * LANES)..others.end.min((group + 1) * LANES) {
                out[gene - others.start] = self.entropy_of_terms(sums[gene % LANES]);
            }
        }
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
