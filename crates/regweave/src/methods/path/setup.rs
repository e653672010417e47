//! Joins the data and the options to the engine: the estimator, the highest level that the data allow, and what tests
//! cost.
//!
//! A *test* is the value of one edge given one set. The costs here are rough constants and not timings, so that what
//! depends on them is the same on every machine.

use super::conditioning::Conditioning;
use super::counted::Counted;
use super::engine::{Goal, Outcome, Passes};
use super::gaussian::Gaussian;
use super::graph::Graph;
use super::options::Pass;
use super::orders::Orders;
use crate::data::{Edge, Expression};
use crate::measure::information::Estimator;
use crate::measure::information::binned::Binned;
use crate::measure::pairs::Pairs;
use crate::measure::{Conditional, Correlations, Effort, PairMeasure, Statistic};
use crate::methods::Task;
use crate::{Context, Result};

/// About what level 0 costs per pair and sample, in nanoseconds.
const NANOS_PER_PRODUCT: f64 = 0.02;
/// A run in shards can be split at only one step. That is level 0 if it takes more nanoseconds than this, and otherwise
/// the passes. Below these five seconds, every shard can afford to repeat level 0.
const COSTLY_LEVEL_0: f64 = 5e9;
/// About what a Gaussian test costs, in nanoseconds.
const NANOS_PER_GAUSSIAN_TEST: f64 = 1.5;
/// A binned test costs about a nanosecond per sample, and this many per cell of its table.
const NANOS_PER_CELL: f64 = 15.0;
/// A table of counts has at most this many cells, which take 16 MiB for each worker.
const MOST_CELLS: usize = 1 << 22;
/// The default number of bins is the one for tables of three genes: an edge's ends and one more.
const GENES_PER_TABLE: u32 = 3;

/// The genes in the form that the estimator works on.
enum Estimates {
    Gaussian(Correlations),
    Binned(Binned),
}

impl Estimates {
    fn new(pass: &Pass, data: &Expression, context: &Context) -> Result<Self> {
        Ok(match pass.estimator.correlation() {
            Some(kind) => Self::Gaussian(Correlations::new(data, kind, context)?),
            None => Self::Binned(Binned::new(data, &pass.bins, GENES_PER_TABLE)),
        })
    }
}

/// The statistic of level 0, from which its null is drawn.
impl Statistic for Pass {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Ok(match Estimates::new(self, data, context)? {
            Estimates::Gaussian(correlations) => Box::new(correlations),
            Estimates::Binned(binned) => Box::new(binned),
        })
    }

    fn sees_outliers(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }

    fn effort(&self) -> Effort {
        self.estimator.effort()
    }
}

/// The graph of some pairs. It numbers its edges in sorted order, and not as the pairs are listed.
pub(super) struct PairGraph {
    pub graph: Graph,
    /// Per edge, its row in the list of pairs.
    pub rows: Vec<usize>,
}

impl PairGraph {
    pub fn new(n_genes: usize, pairs: &[Edge]) -> Self {
        let mut sorted: Vec<((u32, u32), usize)> = pairs.iter().map(Edge::pair).zip(0..).collect();
        sorted.sort_unstable();
        let (ends, rows) = sorted.into_iter().unzip();
        Self { graph: Graph::new(n_genes, ends), rows }
    }
}

/// All that stays the same during a run, whatever ε is tried.
pub(super) struct Setup<'a> {
    pub pass: &'a Pass,
    pub orders: Orders<'a>,
    pub task: &'a Task<'a>,
    /// The context for work on all pairs. Unlike the task's, it lets a run be split only if level 0 is costly.
    pub pairs_context: Context<'a>,
    measure: Conditional,
    estimates: Estimates,
}

impl<'a> Setup<'a> {
    pub fn new(pass: &'a Pass, measure: Conditional, orders: Orders<'a>, task: &'a Task<'a>) -> Result<Self> {
        let nanos = NANOS_PER_PRODUCT * task.data.n_pairs() as f64 * task.data.n_samples() as f64;
        let pairs_context = if nanos > COSTLY_LEVEL_0 { *task.context } else { task.context.whole() };
        let estimates = Estimates::new(pass, task.data, &pairs_context)?;
        Ok(Self { pass, orders, task, pairs_context, measure, estimates })
    }

    /// The measure of level 0.
    pub fn pair_measure(&self) -> &dyn PairMeasure {
        match &self.estimates {
            Estimates::Gaussian(correlations) => correlations,
            Estimates::Binned(binned) => binned,
        }
    }

    /// All pairs that hold a regulator.
    pub fn pairs(&self) -> Pairs<'_> {
        Pairs::new(self.pair_measure(), self.task.data.n_regulators())
    }

    /// The mutual information of one of those, which is scored by its strength.
    pub fn information(&self, pair: &Edge) -> f64 {
        self.pair_measure().scale().information(pair.score)
    }

    /// How many of the `ranked` pairs reach `epsilon`.
    pub fn count_reaching(&self, ranked: &[Edge], epsilon: f64) -> usize {
        ranked.partition_point(|pair| self.information(pair) >= epsilon)
    }

    fn highest_level(&self) -> usize {
        // Given k genes, a partial correlation has n - 2 - k degrees of freedom, and it needs one.
        let by_samples = self.task.data.effective_samples().saturating_sub(3);
        let by_cells = match &self.estimates {
            // Two of the genes of a table are the edge's ends.
            Estimates::Binned(binned) => MOST_CELLS.ilog(binned.bins).saturating_sub(2) as usize,
            Estimates::Gaussian(_) => usize::MAX,
        };
        self.pass.max_order.min(by_samples).min(by_cells)
    }

    pub fn nanos_per_test(&self) -> f64 {
        match &self.estimates {
            Estimates::Gaussian(_) => NANOS_PER_GAUSSIAN_TEST,
            Estimates::Binned(binned) => {
                // Most tests are at level 2, where a table has four genes.
                let cells = (binned.bins as f64).powi(4);
                self.task.data.n_samples() as f64 + NANOS_PER_CELL * cells
            }
        }
    }

    /// About how many tests levels 1 and 2 will take on `graph`.
    pub fn early_tests(&self, graph: &Graph) -> f64 {
        /// Level 1 thins the graph out, so only about this share of its sets of two are left for level 2.
        const LEFT_FOR_LEVEL_2: f64 = 1.0 / 3.0;

        match self.highest_level() {
            0 => 0.0,
            1 => graph.count_tests(1),
            _ => graph.count_tests(1) + LEFT_FOR_LEVEL_2 * graph.count_tests(2),
        }
    }

    /// Runs the engine on `graph`.
    pub fn run_engine(
        &self,
        graph: &Graph,
        epsilons: &[f64],
        orders: Orders,
        goal: Goal,
        context: &Context,
    ) -> Result<Outcome> {
        let conditioning = self.conditioning(graph, context)?;
        let passes = Passes {
            conditioning: &*conditioning,
            rule: self.pass.rule,
            epsilons,
            highest_level: self.highest_level(),
            orders,
            nanos_per_test: self.nanos_per_test(),
        };
        passes.run(graph, goal, context)
    }

    fn conditioning(&self, graph: &Graph, context: &Context) -> Result<Box<dyn Conditioning + '_>> {
        Ok(match &self.estimates {
            Estimates::Gaussian(correlations) => {
                // If there is no level after 0, no edge is conditioned, and no correlations need be prepared.
                let empty = Graph::new(0, Vec::new());
                let conditioned = if self.highest_level() > 0 { graph } else { &empty };
                Box::new(Gaussian::new(self.measure, correlations, conditioned, context)?)
            }
            Estimates::Binned(binned) => Box::new(Counted { measure: self.measure, binned }),
        })
    }
}
