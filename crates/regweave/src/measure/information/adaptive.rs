//! Information by adaptive partitioning of ranks (Darbellay and Vajda 1999), with ARACNe-AP's rule for cutting a cell.
//!
//! A cell is always cut at the middle of its sides, so one bit mask per gene and depth says on which side each sample
//! falls, whatever the other gene is. Counting a quadrant is then a population count.

use std::ops::Range;

use crate::data::Expression;
use crate::measure::{PairMeasure, Scale};
use crate::simd::vectorised;
use crate::{random, stats};

/// The 95% point of chi-square on three degrees of freedom.
const UNEVEN: f64 = 7.815;

pub(super) struct Partitions {
    /// Per gene and depth, the samples in the upper half of their interval.
    uppers: Vec<Vec<u64>>,
    n_samples: usize,
    depths: usize,
    /// The logarithm of each count, with 0 for 0.
    logs: Vec<f64>,
}

/// A cell that was cut, and the next of its quadrants to look at.
#[derive(Clone, Copy, Default)]
struct Cut {
    sides: [usize; 2],
    counts: [usize; 4],
    next: usize,
}

impl Partitions {
    pub fn new(data: &Expression, seed: u64) -> Self {
        let n_samples = data.n_samples();
        let (words, depths) = (n_samples.div_ceil(64), n_samples.next_power_of_two().ilog2() as usize + 1);
        let uppers = data.map_genes(|gene, values| {
            // Each gene breaks its ties in its own random order; a shared order would look like dependence.
            let shuffle = random::permutation(n_samples, &mut random::gene_stream(seed, "ties", &data.genes()[gene]));
            let mut uppers = vec![0; depths * words];
            for (mut rank, at) in stats::sorted_order(&shuffle.iter().map(|&sample| values[sample]).collect::<Vec<_>>())
                .into_iter()
                .enumerate()
            {
                let (sample, mut side) = (shuffle[at], n_samples);
                for depth in 0..depths {
                    let upper = rank >= side / 2;
                    uppers[depth * words + sample / 64] |= u64::from(upper) << (sample % 64);
                    (rank, side) = if upper { (rank - side / 2, side - side / 2) } else { (rank, side / 2) };
                }
            }
            uppers
        });
        Self { uppers, n_samples, depths, logs: (0..=n_samples).map(|count| (count.max(1) as f64).ln()).collect() }
    }

    /// `cells` has room for one mask per depth; the first holds every sample.
    #[inline(always)]
    fn estimate(&self, a: usize, b: usize, cells: &mut [u64], cuts: &mut [Cut]) -> f64 {
        let words = self.n_samples.div_ceil(64);
        let masks = |depth: usize| {
            self.uppers[a][depth * words..][..words].iter().zip(&self.uppers[b][depth * words..][..words])
        };
        let quadrants = |cell: &[u64], depth: usize, count: usize| {
            let (mut x_upper, mut y_upper, mut both) = (0, 0, 0);
            for (cell, (x, y)) in cell.iter().zip(masks(depth)) {
                x_upper += (cell & x).count_ones() as usize;
                y_upper += (cell & y).count_ones() as usize;
                both += (cell & x & y).count_ones() as usize;
            }
            [count + both - x_upper - y_upper, x_upper - both, y_upper - both, both]
        };
        cuts[0] = Cut { sides: [self.n_samples; 2], counts: quadrants(&cells[..words], 0, self.n_samples), next: 0 };
        let (mut depth, mut sum) = (0, 0.0);
        loop {
            let Cut { sides, counts, next } = cuts[depth];
            if next == 4 {
                if depth == 0 {
                    return sum / self.n_samples as f64 + self.logs[self.n_samples];
                }
                depth -= 1;
                continue;
            }
            cuts[depth].next += 1;
            let (count, upper) = (counts[next], [next & 1, next >> 1]);
            let sides = [(sides[0] + upper[0]) / 2, (sides[1] + upper[1]) / 2];
            if count > 2 {
                let (parent, cell) = cells[depth * words..][..2 * words].split_at_mut(words);
                let flips = upper.map(|upper| (upper as u64).wrapping_sub(1));
                for ((cell, parent), (x, y)) in cell.iter_mut().zip(&*parent).zip(masks(depth)) {
                    *cell = parent & (x ^ flips[0]) & (y ^ flips[1]);
                }
                let counts = quadrants(cell, depth + 1, count);
                if (4 * counts.iter().map(|count| count * count).sum::<usize>() - count * count) as f64
                    > UNEVEN * count as f64
                {
                    depth += 1;
                    cuts[depth] = Cut { sides, counts, next: 0 };
                    continue;
                }
            }
            sum += count as f64 * (self.logs[count] - self.logs[sides[0]] - self.logs[sides[1]]);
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
        let mut value = [0.0];
        self.tile(a..a + 1, b..b + 1, &mut value);
        value[0]
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let (mut cells, mut cuts) =
            (vec![0; (self.depths + 1) * self.n_samples.div_ceil(64)], vec![Cut::default(); self.depths]);
        (0..self.n_samples).for_each(|sample| cells[sample / 64] |= 1 << (sample % 64));
        vectorised!(for (a, out) in rows.zip(out.chunks_mut(columns.len())) {
            for b in columns.start.max(a + 1)..columns.end {
                out[b - columns.start] = self.estimate(a, b, &mut cells, &mut cuts);
            }
        });
    }
}
