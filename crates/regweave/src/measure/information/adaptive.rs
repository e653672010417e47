//! Information by adaptive partitioning of ranks (Darbellay and Vajda 1999), with ARACNe-AP's rule for cutting a cell.
//!
//! The square of two genes' ranks is cut into quadrants, and each of those again while its own quadrants' counts differ
//! significantly. A final cell with `c` of the `n` samples and sides `u` and `v` adds `(c / n) ln(c n / (u v))`.
//!
//! A cell is always cut at the middle of its sides, so one bit mask per gene and depth says on which side each sample
//! falls, whatever the other gene is. Counting a quadrant is then a population count over `n / 64` words.

use std::ops::Range;

use crate::data::Expression;
use crate::measure::pair_measure::pair_by_tile;
use crate::measure::{PairMeasure, Scale};
use crate::simd::vectorised;
use crate::{random, stats};

/// The 95% point of chi-square on three degrees of freedom, as four counts with a fixed total have.
const CRITICAL_CHI_SQUARE: f64 = 7.815;
/// Fewer samples cannot pass that: two in one quadrant have a chi-square of 6.
const FEWEST_TO_CUT: usize = 3;

pub(super) struct Partitions {
    /// Per gene and depth, a mask of the samples in the upper half of their interval.
    uppers: Vec<Vec<u64>>,
    n_samples: usize,
    depths: usize,
    /// The logarithm of each count, with 0 for 0.
    logs: Vec<f64>,
}

/// A cell that was cut. Bit 0 of a quadrant's number says whether it is in the upper half of x, and bit 1 of y.
#[derive(Clone, Copy, Default)]
struct Cut {
    x_side: usize,
    y_side: usize,
    counts: [usize; 4],
    /// The next quadrant to look at.
    next: usize,
}

/// The samples from the smallest value to the largest, with ties in an order that follows from `shuffle`.
fn sorted_samples(values: &[f64], shuffle: &[usize]) -> Vec<usize> {
    let shuffled: Vec<f64> = shuffle.iter().map(|&sample| values[sample]).collect();
    stats::sorted_order(&shuffled).into_iter().map(|at| shuffle[at]).collect()
}

/// Depth by depth, a mask of the samples in the upper half of their interval. An odd interval's upper half is larger.
fn upper_halves(sorted_samples: &[usize], depths: usize) -> Vec<u64> {
    let words = sorted_samples.len().div_ceil(64);
    let mut uppers = vec![0; depths * words];
    for (mut rank, &sample) in sorted_samples.iter().enumerate() {
        // The rank counts from the start of the sample's interval, which is `side` long.
        let mut side = sorted_samples.len();
        for depth in 0..depths {
            let lower_side = side / 2;
            let is_upper = rank >= lower_side;
            uppers[depth * words + sample / 64] |= u64::from(is_upper) << (sample % 64);
            rank = if is_upper { rank - lower_side } else { rank };
            side = if is_upper { side - lower_side } else { lower_side };
        }
    }
    uppers
}

/// The counts in the quadrants of a `cell` of `count` samples.
#[inline(always)]
fn count_quadrants(cell: &[u64], count: usize, x_uppers: &[u64], y_uppers: &[u64]) -> [usize; 4] {
    let mut x_upper = 0;
    let mut y_upper = 0;
    let mut both = 0;
    for (cell, (x, y)) in cell.iter().zip(x_uppers.iter().zip(y_uppers)) {
        x_upper += (cell & x).count_ones() as usize;
        y_upper += (cell & y).count_ones() as usize;
        both += (cell & x & y).count_ones() as usize;
    }
    [count + both - x_upper - y_upper, x_upper - both, y_upper - both, both]
}

/// Writes to `cell` the mask of one `quadrant` of `parent`.
#[inline(always)]
fn mask_quadrant(cell: &mut [u64], parent: &[u64], quadrant: usize, x_uppers: &[u64], y_uppers: &[u64]) {
    // All ones for a lower half, which inverts the mask of the upper one.
    let x_flip = (quadrant as u64 & 1).wrapping_sub(1);
    let y_flip = (quadrant as u64 >> 1).wrapping_sub(1);
    for ((cell, parent), (x, y)) in cell.iter_mut().zip(parent).zip(x_uppers.iter().zip(y_uppers)) {
        *cell = parent & (x ^ x_flip) & (y ^ y_flip);
    }
}

/// Whether four `counts` that add up to `total` differ significantly. Their chi-square is `(4 Σ c² - total²) / total`.
#[inline(always)]
fn differ(counts: [usize; 4], total: usize) -> bool {
    let squares: usize = counts.iter().map(|count| count * count).sum();
    (4 * squares - total * total) as f64 > CRITICAL_CHI_SQUARE * total as f64
}

impl Partitions {
    pub fn new(data: &Expression, seed: u64) -> Self {
        let n_samples = data.n_samples();
        let depths = n_samples.next_power_of_two().ilog2() as usize + 1;
        let uppers = data.map_genes(|gene, values| {
            // Each gene breaks its ties in its own random order; a shared order would look like dependence.
            let shuffle = random::permutation(n_samples, &mut random::gene_stream(seed, "ties", &data.genes()[gene]));
            upper_halves(&sorted_samples(&values, &shuffle), depths)
        });
        let logs = (0..=n_samples).map(|count| (count.max(1) as f64).ln()).collect();
        Self { uppers, n_samples, depths, logs }
    }

    /// Walks the partition depth first, with `cuts` as the stack: a recursive function could not be inlined into
    /// vectorised code. `cells` has room for one mask per depth, and the first holds every sample.
    #[inline(always)]
    fn estimate(&self, x: usize, y: usize, cells: &mut [u64], cuts: &mut [Cut]) -> f64 {
        let n_samples = self.n_samples;
        let words = n_samples.div_ceil(64);
        let uppers = |gene: usize, depth: usize| &self.uppers[gene][depth * words..][..words];

        // The whole square is always cut.
        let counts = count_quadrants(&cells[..words], n_samples, uppers(x, 0), uppers(y, 0));
        cuts[0] = Cut { x_side: n_samples, y_side: n_samples, counts, next: 0 };
        let mut depth = 0;
        let mut sum = 0.0;
        loop {
            // A copy here makes the whole walk a third slower.
            let parent = &cuts[depth];
            let quadrant = parent.next;
            if quadrant == parent.counts.len() {
                if depth == 0 {
                    return sum / n_samples as f64 + self.logs[n_samples];
                }
                depth -= 1;
                continue;
            }

            let count = parent.counts[quadrant];
            let x_side = (parent.x_side + (quadrant & 1)) / 2;
            let y_side = (parent.y_side + (quadrant >> 1)) / 2;
            cuts[depth].next += 1;
            if count >= FEWEST_TO_CUT {
                let (parent_cell, cell) = cells[depth * words..][..2 * words].split_at_mut(words);
                mask_quadrant(cell, parent_cell, quadrant, uppers(x, depth), uppers(y, depth));
                let counts = count_quadrants(cell, count, uppers(x, depth + 1), uppers(y, depth + 1));
                if differ(counts, count) {
                    depth += 1;
                    cuts[depth] = Cut { x_side, y_side, counts, next: 0 };
                    continue;
                }
            }
            sum += count as f64 * (self.logs[count] - self.logs[x_side] - self.logs[y_side]);
        }
    }
}

impl PairMeasure for Partitions {
    fn n_genes(&self) -> usize {
        self.uppers.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        80.0 + 0.3 * self.n_samples as f64
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        pair_by_tile(self, a, b)
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let mut cuts = vec![Cut::default(); self.depths];
        let mut cells = vec![0; (self.depths + 1) * self.n_samples.div_ceil(64)];
        for sample in 0..self.n_samples {
            cells[sample / 64] |= 1 << (sample % 64);
        }
        vectorised!(for (a, out) in rows.zip(out.chunks_mut(columns.len())) {
            for b in columns.start.max(a + 1)..columns.end {
                out[b - columns.start] = self.estimate(a, b, &mut cells, &mut cuts);
            }
        });
    }
}
