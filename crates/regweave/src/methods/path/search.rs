//! Order 0: choosing ε, finding the pairs that pass it, and handing them to the engine.

use petgraph::unionfind::UnionFind;

use super::engine::{Outcome, Passes, Tally};
use super::evidence::{Counted, Evidence, Gaussian};
use super::graph::Graph;
use super::orders::Orders;
use super::{Pass, SMALLER_GRAPH};
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::Effort;
use crate::measure::information::Estimator;
use crate::measure::information::binned::Binned;
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Conditional, Correlations, PairMeasure, Statistic};
use crate::methods::Task;
use crate::significance::{Chance, information_after};
use crate::{Context, Edges, Error, Result};

/// The most pairs that may pass order 0.
const MOST_PAIRS: usize = 20_000_000;
/// The search for ε tries no graph whose tests would take more nanoseconds than this.
const PILOT_BUDGET: f64 = 1e10;
/// A run in shards is split by tiles if order 0 takes more nanoseconds than this, and by components otherwise.
const COSTLY_ORDER_0: f64 = 5e9;

enum Source {
    Gaussian(Correlations),
    Binned(Binned),
}

impl Source {
    fn new(pass: &Pass, data: &Expression, context: &Context) -> Result<Self> {
        Ok(match pass.estimator.correlation() {
            Some(kind) => Self::Gaussian(Correlations::new(data, kind, context)?),
            None => Self::Binned(Binned::new(data, &pass.bins, 3)),
        })
    }

    fn measure(&self) -> &dyn PairMeasure {
        match self {
            Self::Gaussian(correlations) => correlations,
            Self::Binned(binned) => binned,
        }
    }
}

impl Statistic for Pass {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Ok(match Source::new(self, data, context)? {
            Source::Gaussian(correlations) => Box::new(correlations),
            Source::Binned(binned) => Box::new(binned),
        })
    }

    fn sees_outliers(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }

    fn effort(&self) -> Effort {
        self.estimator.effort()
    }
}

/// The pairs that were looked at, what became of each, and the edge count of each order.
pub(super) struct Found {
    pub edges: Vec<Edge>,
    pub tallies: Vec<Tally>,
    pub counts: Vec<usize>,
    /// Notes and diagnostics, without edges.
    pub network: Network,
    pub guard: Guard,
}

/// Holds the false discovery rate among the edges that the passes leave, if ε came from the chance level.
pub(super) struct Guard {
    chance: Option<Chance>,
    /// The mutual information of each pair that passed order 0.
    information: Vec<f64>,
}

impl Guard {
    /// `position` gives the place of a row's edge among those that were found.
    pub fn hold(&self, network: Network, position: impl Fn(usize) -> usize) -> Network {
        match &self.chance {
            Some(chance) => chance.hold(network, |row, _| self.information[position(row)]),
            None => network,
        }
    }
}

pub(super) struct Search<'a> {
    pass: &'a Pass,
    measure: Conditional,
    orders: Orders<'a>,
    task: &'a Task<'a>,
    source: Source,
    /// The surroundings of order 0.
    context: Context<'a>,
    network: Network,
    chance: Option<Chance>,
}

impl<'a> Search<'a> {
    pub fn new(pass: &'a Pass, measure: Conditional, orders: Orders<'a>, task: &'a Task<'a>) -> Result<Self> {
        let costly = 0.02 * task.data.n_pairs() as f64 * task.data.n_samples() as f64 > COSTLY_ORDER_0;
        let context = if costly { *task.context } else { task.context.whole() };
        Ok(Self {
            pass,
            measure,
            orders,
            task,
            source: Source::new(pass, task.data, &context)?,
            context,
            network: Network::default(),
            chance: None,
        })
    }

    fn pairs(&self) -> Pairs<'_> {
        Pairs::new(self.source.measure(), self.task.data.n_regulators())
    }

    fn information(&self, edge: &Edge) -> f64 {
        self.source.measure().scale().information(edge.score)
    }

    fn highest_level(&self) -> usize {
        let by_samples = self.task.data.effective_samples().saturating_sub(3);
        let by_cells = match &self.source {
            Source::Binned(binned) => (1usize << 22).ilog(binned.bins).saturating_sub(2) as usize,
            Source::Gaussian(_) => usize::MAX,
        };
        self.pass.max_order.min(by_samples).min(by_cells)
    }

    fn nanos(&self) -> f64 {
        match &self.source {
            Source::Gaussian(_) => 1.5,
            Source::Binned(binned) => self.task.data.n_samples() as f64 + 15.0 * (binned.bins as f64).powi(4),
        }
    }

    /// The graph of `edges`, and for each of its edges the position in `edges`.
    fn graph(&self, edges: &[Edge]) -> (Graph, Vec<usize>) {
        let mut keyed: Vec<((u32, u32), usize)> = edges.iter().map(Edge::pair).zip(0..).collect();
        keyed.sort_unstable();
        let (ends, positions) = keyed.into_iter().unzip();
        (Graph::new(self.task.data.n_genes(), ends), positions)
    }

    /// About how many tests the first two orders take. Order 1 thins the graph out, so order 2 counts for a third.
    fn early_tests(&self, graph: &Graph) -> f64 {
        [1.0, 1.0 / 3.0].iter().zip(1..=self.highest_level()).map(|(share, size)| share * graph.count_tests(size)).sum()
    }

    fn passes(
        &self,
        graph: &Graph,
        epsilons: &[f64],
        orders: Orders,
        values: Option<&[f64]>,
        context: &Context,
    ) -> Result<Outcome> {
        let evidence: Box<dyn Evidence> = match &self.source {
            Source::Gaussian(correlations) if self.highest_level() > 0 => {
                Box::new(Gaussian::new(self.measure, correlations, graph, context)?)
            }
            Source::Gaussian(correlations) => {
                Box::new(Gaussian::new(self.measure, correlations, &Graph::new(0, Vec::new()), context)?)
            }
            Source::Binned(binned) => Box::new(Counted { measure: self.measure, binned }),
        };
        Passes {
            evidence: &*evidence,
            rule: self.pass.rule,
            epsilons,
            highest_level: self.highest_level(),
            orders,
            nanos: self.nanos(),
        }
        .run(graph, values, context)
    }

    fn epsilon_after(&self, ranked: &[Edge], count: usize) -> f64 {
        information_after(ranked, count, self.source.measure().scale())
    }

    /// The strongest pairs that are more than chance, at most a few per gene.
    fn epsilon_from_chance(&mut self) -> Result<(f64, Vec<Edge>)> {
        let mut chance = Chance::new(self.task.data, self.source.measure(), self.pass, &self.context)?;
        let epsilon = chance.cap.unwrap_or(chance.floor);
        let admitted = chance.strongest.partition_point(|edge| self.information(edge) >= epsilon);
        if admitted > 0 {
            let reason = match chance.cap {
                Some(_) => "at most 5 per gene",
                None => "all that hold the false discovery rate at 5%; `--edges M` asks for more",
            };
            self.network
                .notes
                .push(Note::new(format!("epsilon {epsilon:.4} admits the {admitted} strongest pairs: {reason}")));
        }
        let strongest = std::mem::take(&mut chance.strongest);
        self.chance = Some(chance);
        Ok((epsilon, strongest))
    }

    /// The ε at which a pass leaves about `wanted` edges, by a secant search over the number of pairs admitted.
    fn epsilon_for_count(&mut self, wanted: usize) -> Result<(f64, Vec<Edge>)> {
        let most = self.pairs().count().min(MOST_PAIRS);
        let mut ranked = self.pairs().strongest(wanted.min(most) * 16 + 1, &self.context)?;
        let pilots = match self.orders {
            Orders::Random { count, seed } => Orders::Random { count: count.min(8), seed },
            orders => orders,
        };
        // The most pairs known to leave too few edges and the fewest known to leave too many, with their edge counts.
        let (mut low, mut high): ((usize, f64), Option<(usize, f64)>) = ((0, 0.0), None);
        let (mut admitted, mut costly, goal) = (wanted.min(most), most + 1, wanted as f64);
        let mut best = (f64::INFINITY, 1);
        for _ in 0..24 {
            if admitted >= ranked.len() && ranked.len() < most {
                ranked = self.pairs().strongest(4 * admitted, &self.context)?;
            }
            let (graph, _) = self.graph(&ranked[..admitted]);
            if self.early_tests(&graph) * self.nanos() > PILOT_BUDGET {
                costly = admitted;
            } else {
                let counts = self
                    .passes(&graph, &[self.epsilon_after(&ranked, admitted)], pilots, None, &self.context.inner())?
                    .counts;
                let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
                if (mean - goal).abs() <= best.0 {
                    best = ((mean - goal).abs(), admitted);
                }
                if mean < goal { low = (admitted, mean) } else { high = Some((admitted, mean)) }
            }
            let limit = high.map_or(costly, |high| high.0);
            if best.0 <= 0.005 * goal
                || low.0 + 1 >= limit
                || (high.is_none() && costly <= most && low.0 as f64 > 0.8 * costly as f64)
            {
                break;
            }
            let guess = match high {
                Some(high) => {
                    low.0 as f64 + (high.0 - low.0) as f64 * ((goal - low.1) / (high.1 - low.1)).clamp(0.1, 0.9)
                }
                None if low.0 == 0 => costly as f64 / 2.0,
                None => low.0 as f64 * (goal / low.1.max(1.0)).powf(1.3).min(4.0),
            };
            admitted = if guess < limit as f64 || costly > most { guess as usize } else { (low.0 + limit) / 2 }
                .clamp(low.0 + 1, limit - 1);
        }
        let epsilon = self.epsilon_after(&ranked, best.1);
        self.network.notes.push(Note::new(if high.is_none() && costly <= most {
            format!("epsilon {epsilon:.4} is the lowest that is not too costly; it leaves about {:.0} edges, and the rest of the {wanted} come from the ranking", low.1)
        } else {
            format!("epsilon {epsilon:.4} leaves closest to {wanted} edges")
        }));
        Ok((epsilon, ranked))
    }

    fn pairs_from(&self, epsilon: f64) -> Result<Vec<Edge>> {
        let floor = self.source.measure().scale().strength_of(epsilon) * (1.0 - 1e-9);
        let ranked = self.pairs().best(MOST_PAIRS + 1, floor, &ByStrength, &self.context)?;
        if ranked.len() > MOST_PAIRS {
            return Err(Error::TooLarge(format!(
                "more than {MOST_PAIRS} pairs pass `--epsilon {epsilon}`. Use a larger one, `--regulators` or `--genes`"
            )));
        }
        Ok(ranked)
    }

    /// Runs the passes on each connected component; a run in shards divides those among them.
    fn run_components(&self, edges: &[Edge], epsilons: &[f64]) -> Result<Outcome> {
        let context = self.task.context;
        let whole = self.graph(edges);
        context.check_tests(
            self.early_tests(&whole.0),
            self.nanos(),
            &format!("conditioning the {} pairs that pass epsilon", edges.len()),
            SMALLER_GRAPH,
        )?;
        const GROUPS: usize = 1024;
        let pieces = context.split(GROUPS, |groups| {
            let part;
            let (graph, positions) = if groups.len() == GROUPS {
                &whole
            } else {
                let mut components = UnionFind::new(self.task.data.n_genes());
                edges.iter().for_each(|edge| _ = components.union(edge.source, edge.target));
                // An odd multiplier scatters the components over the groups.
                let is_ours =
                    |at: &usize| groups.contains(&(components.find(edges[*at].source) as usize * 633 % GROUPS));
                let positions: Vec<usize> = whole.1.iter().copied().filter(is_ours).collect();
                part = (
                    Graph::new(self.task.data.n_genes(), positions.iter().map(|&at| edges[at].pair()).collect()),
                    positions,
                );
                &part
            };
            let values: Vec<f64> = positions.iter().map(|&at| self.information(&edges[at])).collect();
            Ok((positions.clone(), self.passes(graph, epsilons, self.orders, Some(&values), context)?))
        })?;
        let mut all = Outcome { tallies: vec![Tally::default(); edges.len()], counts: vec![0; self.orders.count()] };
        for (positions, outcome) in pieces {
            positions.into_iter().zip(outcome.tallies).for_each(|(at, tally)| all.tallies[at] = tally);
            all.counts.iter_mut().zip(outcome.counts).for_each(|(total, count)| *total += count);
        }
        Ok(all)
    }

    pub fn run(mut self) -> Result<Found> {
        let (epsilons, mut edges) = match (&self.pass.epsilon[..], self.task.edges) {
            ([], Edges::Best(count)) => {
                self.epsilon_for_count(count).map(|(epsilon, ranked)| (vec![epsilon], ranked))?
            }
            ([], _) => self.epsilon_from_chance().map(|(epsilon, ranked)| (vec![epsilon], ranked))?,
            (given, _) => (given.to_vec(), self.pairs_from(given[0])?),
        };
        self.network.record("epsilon", &epsilons);
        let admitted = edges.partition_point(|edge| self.information(edge) >= epsilons[0]);
        self.network.record("pairs_after_order_0", admitted);
        let Outcome { mut tallies, counts } = self.run_components(&edges[..admitted], &epsilons)?;
        if admitted == 0 && !self.pass.epsilon.is_empty() {
            self.network.notes.push(Note::no_edges(format!(
                "no pair's mutual information reaches `--epsilon {}`. Use a smaller one, or `--edges M`",
                epsilons[0]
            )));
        } else if admitted > 0 && counts.iter().all(|&count| count == 0) {
            self.network.notes.push(Note::new(format!(
                "conditioning removed all {admitted} pairs that passed order 0. Use a smaller `--epsilon`"
            )));
        }

        // Pairs that fell at order 0 keep their mutual information, and may outrank edges that were removed later.
        let listed = self.task.listed.unwrap_or(0);
        let length = admitted.saturating_add(listed).min(self.pairs().count());
        let is_at_hand = listed == 0 || (matches!(self.task.edges, Edges::Best(_)) && length <= edges.len());
        edges.truncate(if is_at_hand { length } else { admitted });
        if !is_at_hand {
            edges = self.pairs().extend(edges, listed, &self.context)?;
        }
        if self.task.connect {
            edges.extend(self.pairs().bridges(UnionFind::new(self.task.data.n_genes()), &edges, &self.context)?);
        }
        tallies
            .extend(edges[admitted..].iter().map(|edge| Tally { largest: self.information(edge), ..Tally::default() }));
        let information = edges[..admitted].iter().map(|edge| self.information(edge)).collect();
        Ok(Found { edges, tallies, counts, network: self.network, guard: Guard { chance: self.chance, information } })
    }
}
