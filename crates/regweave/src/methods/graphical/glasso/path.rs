//! Solutions along a path of falling penalties, and the choice among them by an extended BIC.

use petgraph::unionfind::UnionFind;
use serde_json::json;
use statrs::function::factorial::ln_binomial;

use super::block::{Block, Stopping};
use crate::Result;
use crate::data::{Edge, Network, Note};
use crate::measure::pairs::{FEWER_GENES, Pairs};
use crate::measure::{Correlations, PairMatrix, Scale};
use crate::methods::Task;

/// The path has this many penalties, evenly spaced in their logarithms, of which the first gives the empty graph. More
/// would place the best one more finely, at one solution each.
const PATH_STEPS: i32 = 20;
/// The path ends at this share of the largest correlation. Smaller penalties give dense graphs, and converge slowly.
const PATH_END: f64 = 0.1;
/// The criterion asks only which edges there are, and not for their values, so the path's solutions can be this rough.
const ROUGH_TOLERANCE: f64 = 1e-2;
/// The walk ends after this many penalties in a row that are no better than the best. A single one may be a blip.
const PATIENCE: usize = 2;
/// Five matrices of a component's size: its correlations, the fits at this penalty, the last and the best, and those
/// among a lasso's active genes.
const BYTES_PER_CELL: f64 = 40.0;

/// The graphical lasso of one set of data, at any penalty.
pub(super) struct Path<'a> {
    correlations: &'a Correlations,
    /// A maximum spanning tree of `|r|`. Its edges above any penalty give the components at that penalty.
    tree: Vec<Edge>,
    task: &'a Task<'a>,
}

/// A penalty, and a rough solution there to start from. It may have no blocks.
pub(super) struct Start {
    pub lambda: f64,
    pub blocks: Vec<Block>,
}

/// The solution at one penalty.
pub(super) struct Solution {
    pub edges: Vec<Edge>,
    pub converged: bool,
}

/// A rough solution for one component, with its part in the criterion.
struct Rated {
    block: Block,
    n_edges: usize,
    criterion: f64,
}

impl<'a> Path<'a> {
    pub fn new(correlations: &'a Correlations, task: &'a Task<'a>) -> Result<Self> {
        let pairs = Pairs::new(correlations, task.data.n_regulators());
        let tree = pairs.bridges(UnionFind::new(task.data.n_genes()), &[], task.context)?;
        Ok(Self { correlations, tree, task })
    }

    /// The genes of each component that has more than one, sorted.
    fn components(&self, lambda: f64) -> Vec<Vec<usize>> {
        let n_genes = self.task.data.n_genes();
        let mut joined = UnionFind::new(n_genes);
        for edge in self.tree.iter().filter(|edge| edge.score > lambda) {
            let (a, b) = edge.ends();
            joined.union(a, b);
        }
        let mut components = vec![Vec::new(); n_genes];
        for (gene, label) in joined.into_labeling().into_iter().enumerate() {
            components[label].push(gene);
        }
        components.retain(|genes| genes.len() > 1);
        components
    }

    /// Solves the components in parallel, and hands each to `finish` with its observed correlations.
    fn solve_components<T: Send>(
        &self,
        lambda: f64,
        earlier: &[Block],
        stopping: Stopping,
        finish: impl Fn(Block, Vec<f64>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Task { data, context, .. } = *self.task;
        let components = self.components(lambda);
        let n_cells: f64 = components.iter().map(|genes| (genes.len() as f64).powi(2)).sum();
        let stage = format!("penalty {lambda:.3}");
        let advice = format!("a larger `--lambda`, {FEWER_GENES}");
        context.check_memory(BYTES_PER_CELL * n_cells, &format!("the model at {stage}"), &advice)?;

        let solve = |genes: &[usize]| {
            let observed = self.correlations.among(genes);
            let mut block = Block::start(genes.to_vec(), &observed, lambda, earlier);
            block.solve(&observed, data.n_regulators(), stopping, context);
            finish(block, observed)
        };
        let solved = context.map(&stage, 0..components.len(), || (), |(), at| solve(&components[at]))?;
        context.check_cancelled()?;
        Ok(solved)
    }

    /// The solution at the penalty of `start`.
    pub fn solve(&self, start: &Start, stopping: Stopping) -> Result<Solution> {
        let finish = |block: Block, _| Solution { edges: block.edges(), converged: block.converged };
        let parts = self.solve_components(start.lambda, &start.blocks, stopping, finish)?;
        let converged = parts.iter().all(|part| part.converged);
        Ok(Solution { edges: parts.into_iter().flat_map(|part| part.edges).collect(), converged })
    }

    /// Works out a component's extended BIC, relative to the empty graph.
    ///
    /// The extension is the cost of naming its genes, and then its edges among their pairs. The usual price per edge among
    /// all pairs would leave a tight module, whose edges enter together, without any.
    fn rate(&self, block: Block, observed: Vec<f64>) -> Rated {
        let n_samples = self.task.data.effective_samples();
        let size = block.genes.len();
        let n_edges = block.edges().len();
        // A regression on nearly as many genes as there are samples would fit anything.
        let most_neighbours = (n_samples / 2).max(1);
        let deviance = block.deviance(&PairMatrix::from_rows(observed, size, Scale::Correlation), most_neighbours);
        let bic = n_samples as f64 * deviance + n_edges as f64 * (n_samples as f64).ln();

        let naming_genes = size as f64 * (self.task.data.n_genes() as f64).ln();
        let naming_edges = ln_binomial((size * (size - 1) / 2) as u64, n_edges as u64);
        Rated { block, n_edges, criterion: bic + (naming_genes + naming_edges) }
    }

    /// Walks down the path until the extended BIC has stopped falling, and records it in `network`. No penalty is below
    /// `threshold`, and the graph is empty only if no correlation is above that.
    pub fn choose_penalty(&self, threshold: f64, stopping: Stopping, network: &mut Network) -> Result<Start> {
        let rough = Stopping { tolerance: stopping.tolerance.max(ROUGH_TOLERANCE), ..stopping };
        let largest = self.tree.iter().map(|edge| edge.score).fold(0.0, f64::max);
        // With this many edges the mean degree is half the samples, which is all that the criterion's regressions take.
        let most_edges = self.task.data.effective_samples() as f64 * self.task.data.n_genes() as f64 / 4.0;

        let mut best = Start { lambda: largest.max(threshold), blocks: Vec::new() };
        let mut best_criterion = f64::MAX;
        // The last solution, unless that is the best one.
        let mut latest: Option<Vec<Block>> = None;
        let mut steps_since_best = 0;
        let mut table = Vec::new();
        for lambda in penalties(largest, threshold) {
            let earlier = latest.as_ref().unwrap_or(&best.blocks);
            let rated = self.solve_components(lambda, earlier, rough, |block, observed| self.rate(block, observed))?;
            let criterion: f64 = rated.iter().map(|part| part.criterion).sum();
            let n_edges: usize = rated.iter().map(|part| part.n_edges).sum();
            let blocks = rated.into_iter().map(|part| part.block).collect();
            table.push(json!({ "lambda": lambda, "edges": n_edges, "ebic": criterion }));

            if criterion < best_criterion {
                best = Start { lambda, blocks };
                best_criterion = criterion;
                latest = None;
                steps_since_best = 0;
            } else {
                latest = Some(blocks);
                steps_since_best += 1;
            }
            // The first edges can be a tight clique that explains little. So a rise ends the walk only once some graph has
            // beaten the empty one, or the graphs have become too dense to rate.
            if steps_since_best >= PATIENCE && (best_criterion < 0.0 || n_edges as f64 > most_edges) {
                break;
            }
        }
        network.record("path", table);
        network.notes.push(Note::new(format!("penalty {:.4} has the best extended BIC", best.lambda)));
        Ok(best)
    }
}

/// The falling penalties below the `largest` correlation. The last is `threshold`, if the path gets so far.
fn penalties(largest: f64, threshold: f64) -> Vec<f64> {
    let mut penalties = Vec::new();
    for step in 1..PATH_STEPS {
        let progress = f64::from(step) / f64::from(PATH_STEPS - 1);
        penalties.push((largest * PATH_END.powf(progress)).max(threshold));
    }
    penalties.dedup();
    penalties.retain(|&lambda| lambda < largest);
    penalties
}
