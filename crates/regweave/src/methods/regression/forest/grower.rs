//! Grows the trees of one target, and adds up each regulator's gains. The trees themselves are not kept.

use pulp::{Simd, WithSimd};
use rand::{Rng, RngExt};

use super::arrangement::Arrangement;
use super::split::{Candidates, Drawn, Split, THRESHOLDS, Totals};
use crate::data::Expression;
use crate::random::{self, Stream};
use crate::{Context, simd, stats};

/// The target's values are rounded to this many steps per standard deviation. Their sums are then exact in 32 bits, up
/// to 65,536 standard deviations, so rounding in the data cannot change a split.
const STEPS_PER_DEVIATION: f32 = 256.0;
/// A node can find no split by bad luck: its only candidate may be the target, or its thresholds may leave no upper
/// side. So it draws again this often. A node that cannot be split at all pays for every try.
const RETRIES: usize = 3;

/// A distinct sample of a tree's bootstrap.
pub(super) struct Bagged {
    sample: u32,
    /// How often it was drawn.
    weight: f32,
}

/// Draws `size` of `n_samples` samples with replacement.
pub(super) fn draw_bag(size: usize, n_samples: usize, stream: &mut Stream) -> Vec<Bagged> {
    let mut samples: Vec<u32> = (0..size).map(|_| stream.random_range(0..n_samples as u32)).collect();
    samples.sort_unstable();
    let copies = samples.chunk_by(|a, b| a == b);
    copies.map(|copies| Bagged { sample: copies[0], weight: copies.len() as f32 }).collect()
}

/// What the trees of all targets share.
pub(in crate::methods::regression) struct Grower {
    pub(super) arrangements: Vec<Arrangement>,
    /// One for each tree.
    pub(super) bags: Vec<Vec<Bagged>>,
    pub(super) regulators: usize,
    /// How many regulators are tried at a node.
    pub(super) candidates: usize,
    /// The fewest distinct samples of a node, other than the root, that is split.
    pub(super) min_split: usize,
}

impl Grower {
    /// Each regulator's share of the variance of `target` that the trees explain. If the run is cancelled, only some of
    /// the trees count.
    pub fn importances(&self, data: &Expression, target: usize, context: &Context) -> Vec<f64> {
        let trees = Trees {
            grower: self,
            context,
            target: target as u32,
            values: on_grid(data.gene(target)),
            stream: random::gene_stream(context.seed, "trees", &data.genes()[target]),
        };
        let gains = simd::with_vectors(trees);
        let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        gains.iter().map(|gain| gain / total).collect()
    }
}

/// The values with a mean of 0 and a variance of 1, rounded to whole steps.
fn on_grid(mut values: Vec<f64>) -> Vec<f32> {
    stats::standardise(&mut values);
    let scale = f64::from(STEPS_PER_DEVIATION) * (values.len() as f64).sqrt();
    values.iter().map(|value| (value * scale).round() as f32 / STEPS_PER_DEVIATION).collect()
}

/// A node that is yet to be split.
#[derive(Clone, Copy)]
struct Node {
    /// Which of the two buffers holds its samples, and where. Its children's go to the same place in the other one.
    buffer: usize,
    start: usize,
    end: usize,
    totals: Totals,
}

impl Node {
    /// The two sides of `split`, of which the lower has `lower_count` samples.
    #[inline(always)]
    fn children(self, split: &Split, lower_count: usize) -> [Self; 2] {
        let buffer = 1 - self.buffer;
        let middle = self.start + lower_count;
        let upper =
            Totals { weight: self.totals.weight - split.lower.weight, value: self.totals.value - split.lower.value };
        [
            Self { buffer, start: self.start, end: middle, totals: split.lower },
            Self { buffer, start: middle, end: self.end, totals: upper },
        ]
    }
}

/// The kernel for the trees of one target.
struct Trees<'a> {
    grower: &'a Grower,
    context: &'a Context<'a>,
    target: u32,
    /// The target's values by sample.
    values: Vec<f32>,
    stream: Stream,
}

impl WithSimd for Trees<'_> {
    /// The sum of each regulator's gains.
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Vec<f64> {
        let Grower { arrangements, bags, regulators, min_split, .. } = self.grower;
        let mut gains = vec![0.0; *regulators];
        let mut buffers = [vec![Drawn::default(); self.values.len()], vec![Drawn::default(); self.values.len()]];
        let mut open = Vec::new();
        for (tree, bag) in bags.iter().enumerate() {
            if self.context.monitor.cancelled() {
                break;
            }
            // Consecutive trees share an arrangement, which then stays in the cache.
            let arrangement = &arrangements[tree * arrangements.len() / bags.len()];
            let totals = self.fill_root(bag, &mut buffers[0]);
            open.push(Node { buffer: 0, start: 0, end: bag.len(), totals });

            while let Some(node) = open.pop() {
                let [from, to] =
                    buffers.get_disjoint_mut([node.buffer, 1 - node.buffer]).expect("there are two buffers");
                let samples = &from[node.start..node.end];
                let Some(split) = self.find_split(simd, arrangement, samples, node.totals) else {
                    continue;
                };
                gains[arrangement.genes[split.column] as usize] += f64::from(split.gain);
                let lower_count = partition(samples, &mut to[node.start..node.end], arrangement, &split);
                for child in node.children(&split, lower_count) {
                    if child.end - child.start >= *min_split {
                        open.push(child);
                    }
                }
            }
        }
        gains
    }
}

impl Trees<'_> {
    /// Writes the samples of `bag` to `buffer`, and returns their totals.
    #[inline(always)]
    fn fill_root(&self, bag: &[Bagged], buffer: &mut [Drawn]) -> Totals {
        let mut totals = Totals::default();
        for (drawn, &Bagged { sample, weight }) in buffer.iter_mut().zip(bag) {
            *drawn = Drawn { sample, weight, value: weight * self.values[sample as usize] };
            totals.weight += weight;
            totals.value += drawn.value;
        }
        totals
    }

    /// The best of a random choice of splits, unless none gains anything.
    #[inline(always)]
    fn find_split<S: Simd>(
        &mut self,
        simd: S,
        arrangement: &Arrangement,
        samples: &[Drawn],
        totals: Totals,
    ) -> Option<Split> {
        for _ in 0..=RETRIES {
            let first = below(self.stream.next_u32(), self.grower.regulators);
            let pivots = draw_pivots(samples, &mut self.stream);
            let columns = first..first + self.grower.candidates;
            let candidates = Candidates { arrangement, columns, pivots, target: self.target };
            let split = candidates.best_split(simd, samples, totals);
            if split.gain != 0.0 {
                return Some(split);
            }
        }
        None
    }
}

/// A number below `count` from 32 random bits, without a division.
#[inline(always)]
fn below(bits: u32, count: usize) -> usize {
    ((u64::from(bits) * count as u64) >> 32) as usize
}

/// Samples that are evenly spaced from a random start, so that none is taken twice if there are enough.
#[inline(always)]
fn draw_pivots(samples: &[Drawn], stream: &mut Stream) -> [u32; THRESHOLDS] {
    let start = below(stream.next_u32(), samples.len());
    std::array::from_fn(|pivot| {
        let position = start + pivot * samples.len() / THRESHOLDS;
        let wrapped = if position < samples.len() { position } else { position - samples.len() };
        samples[wrapped].sample
    })
}

/// Copies `samples` to `out`, those of the lower side first, and returns how many those are.
#[inline(always)]
fn partition(samples: &[Drawn], out: &mut [Drawn], arrangement: &Arrangement, split: &Split) -> usize {
    let mut low = 0;
    let mut high = out.len();
    for &drawn in samples {
        // A branch here could not be predicted. So the sample is written to both free ends, and only one end moves on.
        let is_low = arrangement.code(drawn.sample, split.column) <= split.threshold;
        out[low] = drawn;
        out[high - 1] = drawn;
        low += usize::from(is_low);
        high -= usize::from(!is_low);
    }
    low
}
