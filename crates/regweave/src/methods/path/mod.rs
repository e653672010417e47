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

use serde::Serialize;
use serde_json::json;

use super::{Job, Method};
use crate::data::{Edge, Expression, Network};
use crate::measure::Conditional;
use crate::measure::information::{Bins, Estimator};
use crate::options::{count, declared_defaults, non_negative};
use crate::{Context, Edges, Result, bad_usage};
use orders::Orders;
use search::{Found, Search};

const SMALLER_GRAPH: &str = "a larger --epsilon, a lower --max-order, --regulators or --genes";

crate::choice! {
    /// Which of an edge's conditioning sets gives its value.
    pub enum Rule {
        /// The largest value, as published: an edge goes only if every set explains it
        Max,
        /// The smallest: one set that explains an edge is enough
        Min,
    }
}

crate::choice! {
    /// How SPCA ranks edges.
    pub enum Criterion {
        /// The largest value in any order
        Mpmi,
        /// The mean value, with 0 where the edge was removed
        Apmi,
        /// The share of orders that keep the edge
        Mw,
    }
}

/// The options that all path-consistency methods share.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None)]
pub struct Pass {
    /// The least value that keeps an edge, in nats; or one per order from 0, with commas [default: from the data]
    #[arg(long, value_delimiter = ',', value_parser = non_negative)]
    pub epsilon: Vec<f64>,
    /// The most genes to condition on; the passes end earlier if no edge has that many common neighbours
    #[arg(long, default_value_t = 2, value_parser = count(0, 1_000_000))]
    pub max_order: usize,
    /// Which conditioning set gives an edge its value
    #[arg(long, value_enum, default_value = "max")]
    pub rule: Rule,
    /// How information is estimated: gaussian (Pearson), spearman, copula or binned
    #[arg(long, visible_alias = "correlation", value_enum, default_value = "gaussian", hide_possible_values = true)]
    pub estimator: Estimator,
    /// Options of the binned estimator.
    #[command(flatten)]
    #[serde(flatten)]
    pub bins: Bins,
}

impl Pass {
    fn check(&self, measure: Conditional) -> Result<()> {
        match self.estimator {
            Estimator::Binned if measure == Conditional::Cmi2 => {
                bad_usage!("--estimator binned has no form of CMI2. Use --measure pmi or cmi")
            }
            Estimator::Bspline | Estimator::Knn | Estimator::Adaptive => {
                bad_usage!(
                    "--estimator {} cannot serve path consistency. Use gaussian, spearman, copula or binned",
                    self.estimator.name()
                )
            }
            _ => Ok(()),
        }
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
#[derive(Debug, Clone, clap::Args, Serialize)]
pub struct Spca {
    /// The number of random gene orders
    #[arg(long, default_value_t = 1000, value_parser = count(1, 1_000_000))]
    pub orders: usize,
    /// How edges are ranked
    #[arg(long, value_enum, default_value = "mpmi")]
    pub criterion: Criterion,
    /// The measure of conditional dependence
    #[arg(long, value_enum, default_value = "pmi")]
    pub measure: Conditional,
    /// Take common neighbours from the start of each order, which makes all gene orders agree
    #[arg(long)]
    pub stable: bool,
    /// Options of each pass.
    #[command(flatten)]
    #[serde(flatten)]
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
        self.pass.check(self.measure)?;
        let job = Job {
            data,
            context,
            edges: Edges::All,
            listed: Some(usize::MAX),
            connect: false,
            priors: &Default::default(),
        };
        Ok(Network { genes: data.genes().to_vec(), ..self.combine(&job, Orders::Given(&positions))? })
    }

    fn combine(&self, job: &Job, orders: Orders) -> Result<Network> {
        let Found { edges, tallies, counts, mut network, guard } =
            Search::new(&self.pass, self.measure, orders, job)?.run()?;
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
            network.notes.push(format!("edges per gene order: smallest {smallest}, mean {mean:.1}, largest {largest}; variation ratio {variation:.4}"));
            network.notes.push(format!("case 1 (in every order): {always} edges; case 2 (in some): {sometimes}"));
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
        let is_kept = |rank: usize| match job.edges {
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

impl Method for Spca {
    fn run(&self, job: &Job) -> Result<Network> {
        self.combine(
            job,
            if self.stable { Orders::Stable } else { Orders::Random { count: self.orders, seed: job.context.seed } },
        )
    }

    fn check(&self) -> Result<()> {
        self.pass.check(self.measure)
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

const MEASURES: [&str; 3] = ["pmi", "cmi", "cmi2"];

/// One pass, in the order of the file's rows. `DEFAULT` picks the default measure; use the aliases.
#[derive(Debug, Clone, clap::Args, Serialize)]
pub struct SinglePass<const DEFAULT: usize> {
    /// The measure of conditional dependence
    #[arg(long, value_enum, default_value = MEASURES[DEFAULT])]
    pub measure: Conditional,
    /// Take common neighbours from the start of each order, so that the order of the genes does not matter
    #[arg(long)]
    pub stable: bool,
    /// Options of the pass.
    #[command(flatten)]
    #[serde(flatten)]
    pub pass: Pass,
}

/// PCA-PMI: one pass with part mutual information.
pub type PcaPmi = SinglePass<0>;
/// PCA-CMI: one pass with conditional mutual information.
pub type PcaCmi = SinglePass<1>;
/// CMI2NI: one pass with conditional mutual inclusive information.
pub type Cmi2ni = SinglePass<2>;

declared_defaults!(Pass, Spca, PcaPmi, PcaCmi, Cmi2ni);

impl<const DEFAULT: usize> Method for SinglePass<DEFAULT> {
    fn run(&self, job: &Job) -> Result<Network> {
        let file_order = [positions(&job.data.file_order())];
        let orders = if self.stable { Orders::Stable } else { Orders::Given(&file_order) };
        let Found { edges, tallies, mut network, guard, .. } =
            Search::new(&self.pass, self.measure, orders, job)?.run()?;
        if !self.stable {
            network.notes.push("this pass depends on the order of the file's rows; --stable and spca do not".into());
        }
        network.edges =
            edges.iter().zip(&tallies).map(|(edge, tally)| Edge { score: tally.largest, ..*edge }).collect();
        let network = network.with_numbers("value", tallies.iter().map(|tally| tally.largest));
        Ok(guard.hold(network.keeping(|at, _| tallies[at].survived > 0), |row| row))
    }

    fn check(&self) -> Result<()> {
        self.pass.check(self.measure)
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
