//! SPCA (Entropy 24:693, 2022): runs the pass under many random gene orders, and ranks the edges by what became of
//! them.
//!
//! The network is the best M of the edges that survive in some order, where M is the mean number that a pass leaves.
//! With the default ε, the false discovery rate is then held among those.

use std::cmp::Ordering;

use serde_json::json;

use super::options::Pass;
use super::orders::{Orders, is_order, positions};
use super::run::{Findings, run_passes};
use super::tally::Tally;
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::Conditional;
use crate::measure::information::Estimator;
use crate::methods::{Method, Task};
use crate::options::{Choice, Options, Unused};
use crate::{Context, Edges, Result, bad_usage};

/// The report's histogram of the share of orders that keep an edge has this many bars, each 5% wide.
const HISTOGRAM_BARS: usize = 20;
/// The run record holds the edge counts of at most this many orders, which keeps it small.
const MOST_RECORDED_COUNTS: usize = 1000;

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
#[options(check = Self::check, unused = Self::unused)]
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
    /// Take common neighbours as they were when each conditioning order began, which makes all gene orders agree
    pub stable: bool,
    /// Options of each pass.
    #[option(flatten)]
    pub pass: Pass,
}

impl Spca {
    fn check(&self) -> Result<()> {
        self.pass.check(self.measure)
    }

    fn unused(&self, unused: &mut Unused) {
        if self.stable {
            unused.add(&["orders"], "beside `--stable`");
        }
    }

    /// Runs SPCA under these orders instead of random ones, and ranks all pairs. Each order lists every gene's number.
    /// Unlike [`infer`](crate::infer()), this takes the data as they are, and clips no spikes.
    pub fn with_orders(&self, data: &Expression, orders: &[Vec<usize>], context: &Context) -> Result<Network> {
        if orders.is_empty() || !orders.iter().all(|order| is_order(order, data.n_genes())) {
            bad_usage!("each order must list each of the {} genes once", data.n_genes());
        }
        self.validate()?;
        let positions: Vec<Vec<usize>> = orders.iter().map(|order| positions(order)).collect();
        let task = Task {
            data,
            context,
            edges: Edges::All,
            listed: Some(usize::MAX),
            connect: false,
            priors: &Default::default(),
        };
        Ok(Network { genes: data.genes().to_vec(), ..self.run_under(Orders::Given(&positions), &task)? })
    }

    fn run_under(&self, orders: Orders, task: &Task) -> Result<Network> {
        let Findings { pairs, tallies, edge_counts, mut network, rate_holder } =
            run_passes(&self.pass, self.measure, orders, task)?;
        describe_orders(&edge_counts, &tallies, &mut network);

        let scores: Vec<Scores> = tallies.iter().map(|tally| Scores::new(tally, edge_counts.len())).collect();
        let mut ranking: Vec<usize> = (0..pairs.len()).collect();
        ranking.sort_by(|&a, &b| {
            let by_scores = self.criterion.best_first(&scores[a], &scores[b]);
            by_scores.then_with(|| pairs[a].pair().cmp(&pairs[b].pair()))
        });
        let kept = match task.edges {
            Edges::Best(count) => (0..ranking.len()).map(|rank| rank < count).collect(),
            _ => best_survivors(&ranking, &tallies, mean(&edge_counts).round() as usize),
        };

        network.edges = ranking.iter().map(|&at| Edge { score: scores[at].by(self.criterion), ..pairs[at] }).collect();
        let network = network
            .with_numbers("mw", ranking.iter().map(|&at| scores[at].mw))
            .with_numbers("apmi", ranking.iter().map(|&at| scores[at].apmi))
            .with_numbers("mpmi", ranking.iter().map(|&at| scores[at].mpmi))
            .keeping(|rank, _| kept[rank]);
        Ok(rate_holder.hold(network, |rank| ranking[rank]))
    }
}

impl Method for Spca {
    fn run(&self, task: &Task) -> Result<Network> {
        let random = Orders::Random { count: self.orders, seed: task.context.seed };
        self.run_under(if self.stable { Orders::Stable } else { random }, task)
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

/// An edge's score by each [`Criterion`].
struct Scores {
    mpmi: f64,
    apmi: f64,
    mw: f64,
}

impl Scores {
    fn new(tally: &Tally, n_orders: usize) -> Self {
        let n_orders = n_orders as f64;
        Self { mpmi: tally.largest, apmi: tally.sum.value() / n_orders, mw: f64::from(tally.survived) / n_orders }
    }

    fn by(&self, criterion: Criterion) -> f64 {
        match criterion {
            Criterion::Mpmi => self.mpmi,
            Criterion::Apmi => self.apmi,
            Criterion::Mw => self.mw,
        }
    }
}

impl Criterion {
    /// Compares by this criterion. The others break ties.
    fn best_first(self, a: &Scores, b: &Scores) -> Ordering {
        let by = |criterion| b.by(criterion).total_cmp(&a.by(criterion));
        by(self).then_with(|| by(Self::Mpmi)).then_with(|| by(Self::Apmi)).then_with(|| by(Self::Mw))
    }
}

/// Per rank, whether the pair is among the best `count` that survived in some order. A pair that fell at level 0 can
/// rank high by its mutual information, but is in no order's network.
fn best_survivors(ranking: &[usize], tallies: &[Tally], count: usize) -> Vec<bool> {
    let mut kept = vec![false; ranking.len()];
    let survivors = (0..ranking.len()).filter(|&rank| tallies[ranking[rank]].survived > 0);
    for rank in survivors.take(count) {
        kept[rank] = true;
    }
    kept
}

fn mean(counts: &[usize]) -> f64 {
    counts.iter().sum::<usize>() as f64 / counts.len() as f64
}

/// Adds the paper's figures on how much the result depends on the gene order. Its "case 1" are the edges that every
/// order keeps, and its "case 2" those that only some do.
fn describe_orders(edge_counts: &[usize], tallies: &[Tally], network: &mut Network) {
    let n_orders = edge_counts.len();
    let mean = mean(edge_counts);
    let smallest = edge_counts.iter().min().copied().unwrap_or(0);
    let largest = edge_counts.iter().max().copied().unwrap_or(0);
    let variation = if mean > 0.0 { (largest - smallest) as f64 / mean } else { 0.0 };

    let mut always = 0usize;
    let mut histogram = [0usize; HISTOGRAM_BARS];
    for tally in tallies {
        let survived = tally.survived as usize;
        if survived == n_orders {
            always += 1;
        } else if survived > 0 {
            histogram[HISTOGRAM_BARS * survived / n_orders] += 1;
        }
    }
    let sometimes: usize = histogram.iter().sum();

    if largest > 0 {
        let sizes = format!(
            "edges per gene order: smallest {smallest}, mean {mean:.1}, largest {largest}; variation ratio {variation:.4}"
        );
        let cases = format!("case 1 (in every order): {always} edges; case 2 (in some): {sometimes}");
        network.notes.extend([Note::new(sizes), Note::new(cases)]);
    }
    network.record("edges_per_order", json!({ "smallest": smallest, "mean": mean, "largest": largest }));
    network.record("variation_ratio", variation);
    network.record("case_1", always);
    network.record("case_2", sometimes);
    network.record("case_2_histogram", histogram);
    network.record("edge_counts", &edge_counts[..n_orders.min(MOST_RECORDED_COUNTS)]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_without_effect_are_refused() {
        assert!(Spca { stable: true, ..Spca::default() }.validate().is_ok());
        assert!(Spca { stable: true, orders: 5, ..Spca::default() }.validate().is_err());
    }
}
