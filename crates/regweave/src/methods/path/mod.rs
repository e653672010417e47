//! Path consistency: SPCA (Entropy 24:693, 2022), PCA-PMI (Zhao et al. 2016), PCA-CMI (Zhang et al. 2012) and
//! CMI2NI (Zhang et al. 2015).
//!
//! A pass starts from the pairs whose mutual information reaches ε. At order 1, 2, ... it conditions each edge on
//! every set of that many common neighbours, and removes the edge if its value falls below ε. The result depends on
//! the order of the genes; SPCA combines the passes under many random orders.

mod engine;
mod evidence;
mod graph;
mod level;
mod orders;
mod search;
#[cfg(test)]
mod tests;

use serde_json::json;

use super::{Method, Task};
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::Conditional;
use crate::measure::information::{Bins, Estimator};
use crate::options::{Choice, Options};
use crate::{Context, Edges, Result, bad_usage};
use orders::Orders;
use search::{Found, Search};

const SMALLER_GRAPH: &str = "a larger `--epsilon`, a lower `--max-order`, `--regulators` or `--genes`";
/// The estimators that can condition on any number of genes.
const ESTIMATORS: [Estimator; 4] = [Estimator::Gaussian, Estimator::Spearman, Estimator::Copula, Estimator::Binned];

/// Which of an edge's conditioning sets gives its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Rule {
    /// The largest value, as published: an edge goes only if every set explains it
    Max,
    /// The smallest: one set that explains an edge is enough
    Min,
}

/// How SPCA ranks edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Criterion {
    /// The largest value in any order
    Mpmi,
    /// The mean value, with 0 where the edge was removed
    Apmi,
    /// The share of orders that keep the edge
    Mw,
}

/// The options that all path-consistency methods share.
#[derive(Debug, Clone, Options)]
pub struct Pass {
    /// The least value that keeps an edge, in nats; or one per order from 0, with commas [default: from the data]
    #[option(range = 0.0..)]
    pub epsilon: Vec<f64>,
    /// The most genes to condition on; the passes end earlier if no edge has that many common neighbours
    #[option(default = 2, range = 0..=1_000_000)]
    pub max_order: usize,
    /// Which conditioning set gives an edge its value
    #[option(default = Rule::Max)]
    pub rule: Rule,
    /// How information is estimated
    #[option(default = Estimator::Gaussian, among = &ESTIMATORS, alias = "correlation")]
    pub estimator: Estimator,
    /// Options of the binned estimator.
    #[option(flatten)]
    pub bins: Bins,
}

impl Pass {
    fn check(&self, measure: Conditional) -> Result<()> {
        if self.estimator == Estimator::Binned && measure == Conditional::Cmi2 {
            bad_usage!("`--estimator binned` has no form of CMI2. Use `--measure pmi` or `--measure cmi`");
        }
        Ok(())
    }
}

/// SPCA: path consistency under many random gene orders.
///
/// ```
/// use regweave::methods::Spca;
/// # let data = regweave::simulate::example();
/// let spca = Spca { orders: 200, ..Spca::default() };
/// let network = regweave::infer(&spca, &data, &Default::default(), &Default::default())?;
/// assert!(network.numbers("mw").unwrap().iter().all(|share| (0.0..=1.0).contains(share)));
/// # Ok::<(), regweave::Error>(())
/// ```
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct Spca {
    /// The number of random gene orders
    #[option(default = 1000, range = 1..=1_000_000)]
    pub orders: usize,
    /// How edges are ranked
    #[option(default = Criterion::Mpmi)]
    pub criterion: Criterion,
    /// The measure of conditional dependence
    #[option(default = Conditional::Pmi)]
    pub measure: Conditional,
    /// Take common neighbours from the start of each order, which makes all gene orders agree
    pub stable: bool,
    /// Options of each pass.
    #[option(flatten)]
    pub pass: Pass,
}

impl Spca {
    /// Runs SPCA under these orders instead of random ones, and ranks all pairs. Each order lists every gene's number.
    pub fn with_orders(&self, data: &Expression, orders: &[Vec<usize>], context: &Context) -> Result<Network> {
        let is_order =
            |order: &Vec<usize>| order.len() == data.n_genes() && positions(order).iter().all(|&at| at != usize::MAX);
        if orders.is_empty() || !orders.iter().all(is_order) {
            bad_usage!("each order must list each of the {} genes once", data.n_genes());
        }
        let positions: Vec<Vec<usize>> = orders.iter().map(|order| positions(order)).collect();
        self.validate()?;
        let task = Task {
            data,
            context,
            edges: Edges::All,
            listed: Some(usize::MAX),
            connect: false,
            priors: &Default::default(),
        };
        Ok(Network { genes: data.genes().to_vec(), ..self.combine(&task, Orders::Given(&positions))? })
    }

    fn combine(&self, task: &Task, orders: Orders) -> Result<Network> {
        let Found { edges, tallies, counts, mut network, guard } =
            Search::new(&self.pass, self.measure, orders, task)?.run()?;
        let total = counts.len() as f64;
        let criteria =
            |at: usize| [tallies[at].largest, tallies[at].sum.value() / total, f64::from(tallies[at].survived) / total];
        let turns = match self.criterion {
            Criterion::Mpmi => [0, 1, 2],
            Criterion::Apmi => [1, 0, 2],
            Criterion::Mw => [2, 0, 1],
        };
        let mut order: Vec<usize> = (0..edges.len()).collect();
        let scores: Vec<[f64; 3]> = order.iter().map(|&at| criteria(at)).collect();
        order.sort_by(|&a, &b| {
            let by_criteria =
                turns.iter().map(|&turn| scores[b][turn].total_cmp(&scores[a][turn])).find(|order| order.is_ne());
            by_criteria.unwrap_or_else(|| edges[a].pair().cmp(&edges[b].pair()))
        });
        network.edges = order.iter().map(|&at| Edge { score: scores[at][turns[0]], ..edges[at] }).collect();

        let mean = counts.iter().sum::<usize>() as f64 / total;
        let (smallest, largest) =
            (counts.iter().min().copied().unwrap_or(0), counts.iter().max().copied().unwrap_or(0));
        let variation = if mean > 0.0 { (largest - smallest) as f64 / mean } else { 0.0 };
        let always = tallies.iter().filter(|tally| tally.survived as usize == counts.len()).count();
        let mut shares = [0usize; 20];
        for tally in tallies.iter().filter(|tally| (1..counts.len()).contains(&(tally.survived as usize))) {
            shares[20 * tally.survived as usize / counts.len()] += 1;
        }
        let sometimes: usize = shares.iter().sum();
        if largest > 0 {
            network.notes.push(Note::new(format!("edges per gene order: smallest {smallest}, mean {mean:.1}, largest {largest}; variation ratio {variation:.4}")));
            network
                .notes
                .push(Note::new(format!("case 1 (in every order): {always} edges; case 2 (in some): {sometimes}")));
        }
        network.record("edges_per_order", json!({ "smallest": smallest, "mean": mean, "largest": largest }));
        network.record("variation_ratio", variation);
        network.record("case_1", always);
        network.record("case_2", sometimes);
        network.record("case_2_histogram", shares);
        network.record("edge_counts", &counts[..counts.len().min(1000)]);

        // A pair that the chance level kept out is in no order's network, however high it ranks.
        let survivors = (0..order.len()).filter(|&rank| tallies[order[rank]].survived > 0);
        let end = survivors.take(mean.round() as usize).last().map_or(0, |rank| rank + 1);
        let is_kept = |rank: usize| match task.edges {
            Edges::Best(count) => rank < count,
            _ => rank < end && tallies[order[rank]].survived > 0,
        };
        let column = |turn: usize| order.iter().map(|&at| scores[at][turn]).collect::<Vec<_>>();
        let network = network
            .with_numbers("mw", column(2))
            .with_numbers("apmi", column(1))
            .with_numbers("mpmi", column(0))
            .keeping(|rank, _| is_kept(rank));
        Ok(guard.hold(network, |rank| order[rank]))
    }
}

/// Where each gene stands in `order`.
fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![usize::MAX; order.len()];
    order.iter().enumerate().filter(|(_, gene)| **gene < order.len()).for_each(|(at, &gene)| positions[gene] = at);
    positions
}

impl Spca {
    fn check(&self) -> Result<()> {
        self.pass.check(self.measure)
    }
}

impl Method for Spca {
    fn run(&self, task: &Task) -> Result<Network> {
        self.combine(
            task,
            if self.stable { Orders::Stable } else { Orders::Random { count: self.orders, seed: task.context.seed } },
        )
    }

    fn is_linear(&self) -> bool {
        self.pass.estimator == Estimator::Gaussian
    }

    fn is_as_published(&self) -> bool {
        !self.pass.epsilon.is_empty()
    }

    fn can_split(&self) -> bool {
        true
    }
}

const MEASURES: [Conditional; 3] = [Conditional::Pmi, Conditional::Cmi, Conditional::Cmi2];

/// One pass, in the order of the file's rows. `DEFAULT` picks the default measure; use the aliases.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct SinglePass<const DEFAULT: usize> {
    /// The measure of conditional dependence
    #[option(default = MEASURES[DEFAULT])]
    pub measure: Conditional,
    /// Take common neighbours from the start of each order, so that the order of the genes does not matter
    pub stable: bool,
    /// Options of the pass.
    #[option(flatten)]
    pub pass: Pass,
}

/// PCA-PMI: one pass with part mutual information.
pub type PcaPmi = SinglePass<0>;
/// PCA-CMI: one pass with conditional mutual information.
pub type PcaCmi = SinglePass<1>;
/// CMI2NI: one pass with conditional mutual inclusive information.
pub type Cmi2ni = SinglePass<2>;

impl<const DEFAULT: usize> SinglePass<DEFAULT> {
    fn check(&self) -> Result<()> {
        self.pass.check(self.measure)
    }
}

impl<const DEFAULT: usize> Method for SinglePass<DEFAULT> {
    fn run(&self, task: &Task) -> Result<Network> {
        let file_order = [positions(&task.data.file_order())];
        let orders = if self.stable { Orders::Stable } else { Orders::Given(&file_order) };
        let Found { edges, tallies, mut network, guard, .. } =
            Search::new(&self.pass, self.measure, orders, task)?.run()?;
        if !self.stable {
            network
                .notes
                .push(Note::new("this pass depends on the order of the file's rows; `--stable` and spca do not"));
        }
        network.edges =
            edges.iter().zip(&tallies).map(|(edge, tally)| Edge { score: tally.largest, ..*edge }).collect();
        let network = network.with_numbers("value", tallies.iter().map(|tally| tally.largest));
        Ok(guard.hold(network.keeping(|at, _| tallies[at].survived > 0), |row| row))
    }

    fn is_linear(&self) -> bool {
        self.pass.estimator == Estimator::Gaussian
    }

    fn is_as_published(&self) -> bool {
        !self.pass.epsilon.is_empty()
    }

    fn can_split(&self) -> bool {
        true
    }
}
