//! The forest's options, and the method that runs it for every target.

use super::arrangement::{Arrangement, MOST_LANES};
use super::grower::{Bagged, Grower, draw_bag};
use crate::data::{Edge, Expression, Network};
use crate::measure::pairs::FEWER_GENES;
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::top::Top;
use crate::{Context, Result, random};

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

impl Forest {
    fn candidates(&self, regulators: usize) -> usize {
        let root = (regulators as f64).sqrt().round() as usize;
        self.candidates.unwrap_or(root).clamp(1, regulators)
    }

    /// Most of a full tree's nodes are tiny, and their splits are mostly noise. A small table needs them for depth.
    fn min_split(&self, n_samples: usize) -> usize {
        self.min_split.unwrap_or((n_samples / 10).clamp(3, 10))
    }

    /// How many samples a tree draws.
    pub(in crate::methods::regression) fn bag_size(&self, data: &Expression) -> usize {
        data.n_samples().min(self.max_samples)
    }

    /// Roughly what one target costs, in nanoseconds. At each level of a tree, a sample is visited once for each vector
    /// of candidates, and once to be moved.
    pub(in crate::methods::regression) fn nanos(&self, data: &Expression) -> f64 {
        let drawn = self.bag_size(data) as f64;
        let vectors = self.candidates(data.n_regulators()).div_ceil(MOST_LANES) as f64;
        self.trees as f64 * drawn * drawn.log2() * (1.0 + vectors)
    }

    /// Prepares what the trees of all targets share.
    pub(in crate::methods::regression) fn grower(&self, data: &Expression, context: &Context) -> Result<Grower> {
        let regulators = data.n_regulators();
        let n_samples = data.n_samples();
        let candidates = self.candidates(regulators);
        let width = Arrangement::width_for(regulators, candidates);
        let count = Arrangement::count_for(width * n_samples, self.trees);
        let bag_size = self.bag_size(data);

        // The bins are held once more, gene by gene, while the arrangements are made.
        let bytes = (count + 1) * width * n_samples + size_of::<Bagged>() * self.trees * bag_size;
        context.check_memory(bytes as f64, "the binned regulators", FEWER_GENES)?;

        let inner = context.inner();
        let arrangements = Arrangement::draw(count, width, data, &inner)?;
        let bag = |(): &mut (), tree| draw_bag(bag_size, n_samples, &mut random::stream(context.seed, "bags", tree));
        let bags = inner.map("", 0..self.trees, || (), bag)?;
        Ok(Grower { arrangements, bags, regulators, candidates, min_split: self.min_split(n_samples) })
    }
}

impl Method for Forest {
    fn run(&self, task: &Task) -> Result<Network> {
        let Task { data, context, .. } = *task;
        let length = task.directed_length()?;
        let advice = format!("fewer `--trees`, `--shard`, {FEWER_GENES}");
        context.check_work(self.nanos(data) * data.n_genes() as f64, "growing the trees", &advice)?;

        let grower = self.grower(data, context)?;
        let offer_regulators = |top: &mut Top, target: usize| {
            for (regulator, importance) in grower.importances(data, target, context).into_iter().enumerate() {
                if regulator != target {
                    top.offer(Edge::arrow(regulator, target, importance));
                }
            }
        };
        let lists = context.split(data.n_genes(), |targets| {
            let tops = context.fold("growing trees", targets, || Top::new(length, 0.0), offer_regulators)?;
            // The last targets may have been stopped halfway.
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
