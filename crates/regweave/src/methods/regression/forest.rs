//! Tree ensembles per target, as in GENIE3 (Huynh-Thu et al. 2010): a regulator's importance is the variance that its
//! splits explain.
//!
//! Regulators are binned to one byte and stored sample by sample, in several random arrangements. A node's candidate
//! regulators are then neighbours in memory, and one vector instruction tries a threshold on sixteen of them. The
//! thresholds are the values of a few of the node's samples.

use pulp::{Simd, WithSimd};
use rand::{Rng, RngExt};

use crate::data::{Edge, Expression, Network};
use crate::measure::information::Binning;
use crate::measure::pairs::FEWER_GENES;
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::random::{self, Stream};
use crate::top::Top;
use crate::{Context, Result, simd, stats};

const LANES: usize = 16;
const LANE_NUMBERS: [u32; LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// How many thresholds each candidate regulator is tried at.
const THRESHOLDS: usize = 4;

/// A random forest for each target gene.
#[derive(Debug, Clone, Options)]
pub struct Forest {
    /// Trees per target
    #[option(default = 1000, range = 1..=100_000)]
    pub trees: usize,
    /// Regulators tried at each split [default: the square root of their number]
    #[option(range = 1..=1_000_000)]
    pub candidates: Option<usize>,
    /// The fewest distinct samples of a node that is split [default: a tenth of the samples, from 3 to 10]
    #[option(range = 2..=1_000_000)]
    pub min_split: Option<usize>,
    /// The most samples that one tree draws
    #[option(default = 5000, range = 4..=1_000_000)]
    pub max_samples: usize,
}

/// The regulators in one random order, which wraps round so that a window can start anywhere.
struct Arrangement {
    genes: Vec<u32>,
    /// Sample by sample, each gene's bin.
    codes: Vec<u8>,
}

/// A sample of a tree, with how often it was drawn.
#[derive(Clone, Copy, Default)]
struct Drawn {
    sample: u32,
    weight: f32,
    /// The weight times the target's value.
    value: f32,
}

#[derive(Clone, Copy)]
struct Node {
    start: usize,
    end: usize,
    weight: f32,
    value: f32,
    /// Which of the two buffers holds its samples.
    side: usize,
}

struct Split {
    gain: f32,
    column: usize,
    threshold: u8,
    /// The totals of the samples at or below the threshold.
    weight: f32,
    value: f32,
}

/// What the trees of all targets share.
pub(super) struct Grower {
    arrangements: Vec<Arrangement>,
    /// Per tree, its samples and how often each was drawn.
    bags: Vec<Vec<(u32, f32)>>,
    regulators: usize,
    candidates: usize,
    min_split: usize,
    seed: u64,
}

impl Forest {
    fn candidates(&self, regulators: usize) -> usize {
        self.candidates.unwrap_or((regulators as f64).sqrt().round() as usize).clamp(1, regulators)
    }

    /// Roughly what one target costs, in nanoseconds.
    pub(super) fn nanos(&self, data: &Expression) -> f64 {
        let drawn = data.n_samples().min(self.max_samples) as f64;
        self.trees as f64 * drawn * drawn.log2() * (1.0 + self.candidates(data.n_regulators()).div_ceil(LANES) as f64)
    }

    pub(super) fn grower(&self, data: &Expression, context: &Context) -> Result<Grower> {
        let (regulators, n_samples) = (data.n_regulators(), data.n_samples());
        let candidates = self.candidates(regulators);
        let width = regulators + candidates + LANES;
        // As many as stay in the cache together.
        let count = ((6 << 20) / (width * n_samples)).clamp(2, 32).min(self.trees);
        let drawn = n_samples.min(self.max_samples);
        context.check_memory(
            ((count + 1) * width * n_samples + 8 * self.trees * drawn) as f64,
            "the binned regulators",
            FEWER_GENES,
        )?;
        let inner = context.inner();
        let codes = inner.map("", 0..regulators, || (), |(), gene| Binning::Frequency.codes(data.gene(gene), 256))?;
        let arrangements = inner.map(
            "",
            0..count,
            || (),
            |(), at| {
                let order = random::permutation(regulators, &mut random::stream(context.seed, "arrangements", at));
                let by_gene: Vec<&[u8]> = order.iter().cycle().take(width).map(|&gene| &codes[gene][..]).collect();
                Arrangement {
                    genes: order.iter().cycle().take(width).map(|&gene| gene as u32).collect(),
                    codes: crate::linalg::transposed(&by_gene.concat(), n_samples),
                }
            },
        )?;
        let bags = inner.map(
            "",
            0..self.trees,
            || (),
            |(), tree| {
                let mut stream = random::stream(context.seed, "bags", tree);
                let mut samples: Vec<u32> = (0..drawn).map(|_| stream.random_range(0..n_samples as u32)).collect();
                samples.sort_unstable();
                samples.chunk_by(|a, b| a == b).map(|copies| (copies[0], copies.len() as f32)).collect()
            },
        )?;
        Ok(Grower {
            arrangements,
            bags,
            regulators,
            candidates,
            min_split: self.min_split.unwrap_or((n_samples / 10).clamp(3, 10)),
            seed: context.seed,
        })
    }
}

/// A number below `count` from 32 random bits.
#[inline(always)]
fn below(bits: u32, count: usize) -> usize {
    ((u64::from(bits) * count as u64) >> 32) as usize
}

/// One sample's codes for as many regulators as a vector holds.
#[inline(always)]
fn load<S: Simd>(_: S, table: &[u8], sample: u32, width: usize) -> S::f32s {
    let (codes, mut wide) = (&table[sample as usize * width..][..S::F32_LANES], [0.0; LANES]);
    for (wide, &code) in wide.iter_mut().zip(codes) {
        *wide = f32::from(code);
    }
    S::as_simd_f32s(&wide).0[0]
}

/// The trees of one target, as pulp needs them to choose the vector instructions.
struct Trees<'a>(&'a Grower, &'a Expression, usize, &'a Context<'a>);

impl WithSimd for Trees<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        self.0.grow(simd, self.1, self.2, self.3)
    }
}

impl Grower {
    #[inline(always)]
    fn best_split<S: Simd>(
        &self,
        simd: S,
        arrangement: &Arrangement,
        samples: &[Drawn],
        node: Node,
        target: u32,
        stream: &mut Stream,
    ) -> Split {
        let (width, first) = (arrangement.genes.len(), below(stream.next_u32(), self.regulators));
        // Evenly spaced from a random start, so that no sample gives two of the thresholds.
        let offset = below(stream.next_u32(), samples.len());
        let pivots: [u32; THRESHOLDS] = std::array::from_fn(|at| {
            let at = offset + at * samples.len() / THRESHOLDS;
            samples[if at < samples.len() { at } else { at - samples.len() }].sample
        });
        let mut best = Split { gain: 0.0, column: 0, threshold: 0, weight: 0.0, value: 0.0 };
        for start in (first..first + self.candidates).step_by(S::F32_LANES) {
            let table = &arrangement.codes[start..];
            let zero = simd.splat_f32s(0.0);
            let mut thresholds = [zero; THRESHOLDS];
            for (threshold, pivot) in thresholds.iter_mut().zip(pivots) {
                *threshold = load(simd, table, pivot, width);
            }
            let (mut weights, mut values) = ([zero; THRESHOLDS], [zero; THRESHOLDS]);
            for drawn in samples {
                let codes = load(simd, table, drawn.sample, width);
                let (weight, value) = (simd.splat_f32s(drawn.weight), simd.splat_f32s(drawn.value));
                for at in 0..THRESHOLDS {
                    let low = simd.less_than_or_equal_f32s(codes, thresholds[at]);
                    weights[at] = simd.select_f32s(low, simd.add_f32s(weights[at], weight), weights[at]);
                    values[at] = simd.select_f32s(low, simd.add_f32s(values[at], value), values[at]);
                }
            }
            let lanes = S::as_simd_u32s(&LANE_NUMBERS).0[0];
            let is_target =
                simd.equal_u32s(S::as_simd_u32s(&arrangement.genes[start..][..LANES]).0[0], simd.splat_u32s(target));
            let is_tried = simd.less_than_u32s(lanes, simd.splat_u32s((first + self.candidates - start) as u32));
            let (usable, whole, sum) = (
                simd.and_m32s(is_tried, simd.not_m32s(is_target)),
                simd.splat_f32s(node.weight),
                simd.splat_f32s(node.value),
            );
            // A gain's lowest bits say which lane and threshold it came from; among equal gains the last lane wins.
            let mut keys = zero;
            for at in 0..THRESHOLDS {
                let excess = simd.sub_f32s(simd.mul_f32s(values[at], whole), simd.mul_f32s(sum, weights[at]));
                let sizes = simd.mul_f32s(simd.mul_f32s(weights[at], simd.sub_f32s(whole, weights[at])), whole);
                let gain = simd.transmute_u32s_f32s(simd.div_f32s(simd.mul_f32s(excess, excess), sizes));
                let origin =
                    simd.add_u32s(simd.mul_u32s(lanes, simd.splat_u32s(THRESHOLDS as u32)), simd.splat_u32s(at as u32));
                let key = simd.transmute_f32s_u32s(simd.or_u32s(simd.and_u32s(gain, simd.splat_u32s(!63)), origin));
                keys = simd.max_f32s(
                    keys,
                    simd.select_f32s(simd.and_m32s(usable, simd.less_than_f32s(weights[at], whole)), key, zero),
                );
            }
            let key = simd.reduce_max_f32s(keys).to_bits();
            let (gain, at, lane) =
                (f32::from_bits(key & !63), key as usize % THRESHOLDS, (key & 63) as usize / THRESHOLDS);
            if gain >= best.gain {
                let pick = |vectors: &[S::f32s; THRESHOLDS]| {
                    pulp::bytemuck::cast_slice::<_, f32>(vectors)[at * S::F32_LANES + lane]
                };
                let threshold = pick(&thresholds) as u8;
                best = Split { gain, column: start + lane, threshold, weight: pick(&weights), value: pick(&values) };
            }
        }
        best
    }

    /// Each regulator's share of the variance of `target` that the trees explain.
    pub fn importances(&self, data: &Expression, target: usize, context: &Context) -> Vec<f64> {
        simd::with_vectors(Trees(self, data, target, context))
    }

    #[inline(always)]
    fn grow<S: Simd>(&self, simd: S, data: &Expression, target: usize, context: &Context) -> Vec<f64> {
        let mut values = data.gene(target);
        stats::standardise(&mut values);
        // On a coarse grid the sums are exact, so rounding in the data cannot change a split.
        let scale = 256.0 * (values.len() as f64).sqrt();
        let values: Vec<f32> = values.iter().map(|value| (value * scale).round() as f32 / 256.0).collect();
        let (mut importances, mut stream) =
            (vec![0.0; self.regulators], random::gene_stream(self.seed, "trees", &data.genes()[target]));
        let (mut buffers, mut open) =
            ([vec![Drawn::default(); values.len()], vec![Drawn::default(); values.len()]], Vec::new());
        for (tree, bag) in self.bags.iter().enumerate() {
            if context.monitor.cancelled() {
                break;
            }
            let arrangement = &self.arrangements[tree * self.arrangements.len() / self.bags.len()];
            let mut root = Node { start: 0, end: bag.len(), weight: 0.0, value: 0.0, side: 0 };
            for (drawn, &(sample, weight)) in buffers[0].iter_mut().zip(bag) {
                *drawn = Drawn { sample, weight, value: weight * values[sample as usize] };
                (root.weight, root.value) = (root.weight + weight, root.value + drawn.value);
            }
            open.push(root);
            while let Some(node) = open.pop() {
                let [from, to] = buffers.get_disjoint_mut([node.side, 1 - node.side]).expect("there are two buffers");
                let (from, to) = (&from[node.start..node.end], &mut to[node.start..node.end]);
                let mut split = self.best_split(simd, arrangement, from, node, target as u32, &mut stream);
                for _ in 0..3 {
                    if split.gain == 0.0 {
                        split = self.best_split(simd, arrangement, from, node, target as u32, &mut stream);
                    }
                }
                if split.gain == 0.0 {
                    continue;
                }
                importances[arrangement.genes[split.column] as usize] += f64::from(split.gain);
                let (mut low, mut high) = (0, to.len());
                for &drawn in from {
                    let is_low = arrangement.codes[drawn.sample as usize * arrangement.genes.len() + split.column]
                        <= split.threshold;
                    (to[low], to[high - 1]) = (drawn, drawn);
                    (low, high) = (low + usize::from(is_low), high - usize::from(!is_low));
                }
                let (middle, side) = (node.start + low, 1 - node.side);
                let lower = Node { end: middle, weight: split.weight, value: split.value, side, ..node };
                let upper = Node {
                    start: middle,
                    weight: node.weight - split.weight,
                    value: node.value - split.value,
                    side,
                    ..node
                };
                open.extend([lower, upper].into_iter().filter(|child| child.end - child.start >= self.min_split));
            }
        }
        let total = importances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        importances.iter().map(|gain| gain / total).collect()
    }
}

impl Method for Forest {
    fn run(&self, task: &Task) -> Result<Network> {
        let (data, context, length) = (task.data, task.context, task.directed_length()?);
        context.check_work(
            self.nanos(data) * data.n_genes() as f64,
            "growing the trees",
            &format!("fewer `--trees`, `--shard`, {FEWER_GENES}"),
        )?;
        let grower = self.grower(data, context)?;
        let lists = context.split(data.n_genes(), |targets| {
            let tops = context.fold(
                "growing trees",
                targets,
                || Top::new(length, 0.0),
                |top, target| {
                    let importances = grower.importances(data, target, context).into_iter().enumerate();
                    importances
                        .filter(|&(regulator, _)| regulator != target)
                        .for_each(|(regulator, importance)| top.offer(Edge::arrow(regulator, target, importance)));
                },
            )?;
            context.check_cancelled()?;
            Ok(Top::join(tops.into_iter().map(Top::unsorted), length))
        })?;
        Ok(Network::of(Top::ranked(lists, length)))
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        false
    }

    fn can_split(&self) -> bool {
        true
    }
}
