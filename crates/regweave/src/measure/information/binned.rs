//! Information from counts in bins: `I(x; y) = H(x) + H(y) - H(x, y)`.
//!
//! With counts `c` that add up to `n`, the plug-in entropy is `(n ln n - Σ c ln c) / n`. Miller and Madow add
//! `(m - 1) / 2n` for `m` occupied cells, which is the same as taking ½ off each term. So both come from a table of terms.
//!
//! The samples are sorted into the cells of the given genes, and each cell's samples are counted for many other genes at
//! once (`counting.rs`). With very many bins, or for the shrinkage entropy, a histogram is filled instead.

use std::ops::Range;

use super::counting::{Groups, HELD_COUNTS, LANES, add_terms};
use super::entropy::entropy_of_shares;
use super::options::{Bins, Entropy};
use super::triplets::Entropies;
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::{PairMeasure, Scale};
use crate::simd::vectorised;

/// Terms are stored as whole multiples of the inverse of this, so tables with the same counts tie exactly, in whatever
/// order they are added. `n ln n` then fits 63 bits up to 30 million samples.
const UNIT: f64 = (1u64 << 34) as f64;

/// Whether tables are counted for many genes at once. The shrinkage entropy is no sum of terms, and needs a whole table.
fn counts_in_lanes(options: &Bins, bins: usize) -> bool {
    options.entropy != Entropy::Shrinkage && bins <= HELD_COUNTS
}

/// Roughly what one table of `genes` genes costs, in nanoseconds: a part for its cells, and a part for counting.
pub(super) fn nanos(options: &Bins, bins: usize, genes: u32, n_samples: usize) -> f64 {
    let cells = bins.pow(genes) as f64;
    if counts_in_lanes(options, bins) {
        4.0 + 0.5 * cells + (bins * n_samples) as f64 / 65.0
    } else {
        2.0 * cells + n_samples as f64
    }
}

/// What a cell of each count up to `n_samples` takes from `n ln n`, in multiples of `1 / UNIT`.
fn terms_by_count(entropy: Entropy, n_samples: usize) -> Vec<i64> {
    let correction = if entropy == Entropy::MillerMadow { 0.5 } else { 0.0 };
    let mut terms = vec![0];
    for count in 1..=n_samples {
        let count = count as f64;
        terms.push(((count * count.ln() - correction) * UNIT).round() as i64);
    }
    terms
}

/// The entropy of the shares `s`, shrunk towards equal shares `t` with the weight `(1 - Σ s²) / ((n - 1) Σ (s - t)²)`
/// (Hausser and Strimmer 2009).
fn shrinkage_entropy(counts: &[u32], n_samples: usize) -> f64 {
    // Below this the shares are equal but for rounding, and the weight would be 0 / 0.
    const LEAST_SPREAD: f64 = 1e-12;
    let n = n_samples as f64;
    let equal_share = 1.0 / counts.len() as f64;
    let squares = counts.iter().map(|&count| u64::from(count).pow(2)).sum::<u64>() as f64 / (n * n);
    // Σ (s - t)² is Σ s² - t, because the shares add up to 1.
    let spread = (n - 1.0) * (squares - equal_share);
    let weight = if spread > LEAST_SPREAD { ((1.0 - squares) / spread).clamp(0.0, 1.0) } else { 1.0 };
    let mut shares: Vec<f64> =
        counts.iter().map(|&count| weight * equal_share + (1.0 - weight) * f64::from(count) / n).collect();
    vectorised!(entropy_of_shares(&mut shares))
}

/// The samples, sorted by their cell in the table of some genes.
struct Cells {
    samples: Vec<u32>,
    /// Cell `c` holds the samples from `starts[c]` to `starts[c + 1]`.
    starts: Vec<usize>,
}

impl Cells {
    /// A counting sort of the samples by `cell_of_sample`.
    fn new(cell_of_sample: &[usize], n_cells: usize) -> Self {
        // Counts go two places on, so that their running sum at `c + 1` is where cell `c` starts. Placing the samples
        // moves that to where it ends, which is where cell `c + 1` starts.
        let mut starts = vec![0; n_cells + 2];
        for cell in cell_of_sample {
            starts[cell + 2] += 1;
        }
        for cell in 1..starts.len() {
            starts[cell] += starts[cell - 1];
        }
        let mut samples = vec![0; cell_of_sample.len()];
        for (sample, cell) in (0..).zip(cell_of_sample) {
            samples[starts[cell + 1]] = sample;
            starts[cell + 1] += 1;
        }
        Self { samples, starts }
    }

    /// The samples of each cell that has any.
    fn occupied(&self) -> Vec<&[u32]> {
        let cells = self.starts.windows(2).map(|ends| &self.samples[ends[0]..ends[1]]);
        cells.filter(|cell| !cell.is_empty()).collect()
    }
}

pub(crate) struct Binned {
    options: Bins,
    /// The number of bins per gene.
    pub bins: usize,
    /// Per gene, each sample's bin.
    pub codes: Vec<Vec<u8>>,
    /// The same, laid out for counting many genes at once.
    groups: Groups,
    n_samples: usize,
    /// See [`terms_by_count`].
    terms: Vec<i64>,
    /// Each gene's own entropy.
    entropies: Vec<f64>,
}

impl Binned {
    /// Bins the data for tables of `genes` genes.
    pub fn new(data: &Expression, options: &Bins, genes: u32) -> Self {
        let n_samples = data.n_samples();
        let bins = options.count(n_samples, genes);
        let codes = data.map_genes(|_, values| options.binning.codes(values, bins));
        let mut binned = Self {
            options: options.clone(),
            bins,
            groups: Groups::new(&codes, n_samples),
            codes,
            n_samples,
            terms: terms_by_count(options.entropy, n_samples),
            entropies: Vec::new(),
        };
        let mut counts = Vec::new();
        binned.entropies = (0..data.n_genes()).map(|gene| binned.entropy_by_histogram(&[gene], &mut counts)).collect();
        binned
    }

    /// The entropy of a table whose cells' terms add up to `sum`.
    fn entropy_of_terms(&self, sum: i64) -> f64 {
        (self.terms[self.n_samples] - sum) as f64 / (UNIT * self.n_samples as f64)
    }

    /// The entropy of a table of counts.
    pub fn entropy_of(&self, counts: &[u32]) -> f64 {
        match self.options.entropy {
            Entropy::Plugin | Entropy::MillerMadow => {
                self.entropy_of_terms(counts.iter().map(|&count| self.terms[count as usize]).sum())
            }
            Entropy::Shrinkage => shrinkage_entropy(counts, self.n_samples),
        }
    }

    /// Counts the samples in each cell of the table of `genes`; the last gene's bin varies fastest.
    pub fn histogram(&self, genes: &[usize], counts: &mut Vec<u32>) {
        // The cells of this many samples are worked out at a time, on the stack and in loops that vectorise.
        const BLOCK: usize = 256;
        counts.clear();
        counts.resize(self.bins.pow(genes.len() as u32), 0);
        let counts = &mut counts[..];
        if let &[a, b] = genes {
            for (&code_a, &code_b) in self.codes[a].iter().zip(&self.codes[b]) {
                counts[code_a as usize * self.bins + code_b as usize] += 1;
            }
            return;
        }
        for samples in blocks(0..self.n_samples, BLOCK) {
            let mut cells = [0u32; BLOCK];
            for &gene in genes {
                for (cell, &code) in cells.iter_mut().zip(&self.codes[gene][samples.clone()]) {
                    *cell = *cell * self.bins as u32 + u32::from(code);
                }
            }
            for &cell in &cells[..samples.len()] {
                counts[cell as usize] += 1;
            }
        }
    }

    fn entropy_by_histogram(&self, genes: &[usize], counts: &mut Vec<u32>) -> f64 {
        self.histogram(genes, counts);
        self.entropy_of(counts)
    }

    fn cells(&self, genes: &[usize]) -> Cells {
        let bins = self.bins;
        let mut cell_of_sample = vec![0; self.n_samples];
        for &gene in genes {
            for (cell, &code) in cell_of_sample.iter_mut().zip(&self.codes[gene]) {
                *cell = *cell * bins + usize::from(code);
            }
        }
        Cells::new(&cell_of_sample, bins.pow(genes.len() as u32))
    }

    /// The entropy of the table of the one or two genes `given` together with each of `others`.
    fn entropies_with(&self, given: &[usize], others: Range<usize>, out: &mut [f64]) {
        if counts_in_lanes(&self.options, self.bins) && others.len() != 1 {
            self.entropies_by_lanes(given, others, out);
        } else {
            self.entropies_by_histograms(given, others, out);
        }
    }

    fn entropies_by_histograms(&self, given: &[usize], others: Range<usize>, out: &mut [f64]) {
        let mut genes = [given, &[0]].concat();
        let mut counts = Vec::new();
        for (other, out) in others.zip(out) {
            genes[given.len()] = other;
            *out = self.entropy_by_histogram(&genes, &mut counts);
        }
    }

    fn entropies_by_lanes(&self, given: &[usize], others: Range<usize>, out: &mut [f64]) {
        let sorted = self.cells(given);
        let cells = sorted.occupied();
        let held_cells = HELD_COUNTS / self.bins;
        let mut counts = vec![[0; LANES]; held_cells.min(cells.len()) * self.bins];
        for group in others.start / LANES..others.end.div_ceil(LANES) {
            let mut sums = [0; LANES];
            for cells in cells.chunks(held_cells) {
                self.groups.count(group, cells, self.bins, &mut counts);
                add_terms(&mut sums, &counts[..cells.len() * self.bins], &self.terms);
            }
            let wanted = others.start.max(group * LANES)..others.end.min((group + 1) * LANES);
            for gene in wanted {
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
            let entropy_a = self.entropies[a];
            for (value, entropy_b) in out.iter_mut().zip(&self.entropies[later]) {
                let joint = *value;
                *value = entropy_a + entropy_b - joint;
            }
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
