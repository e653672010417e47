//! The skeleton loop of `parcora` and `pc`: order by order, an edge goes if some set of genes separates its ends.

use crate::context::blocks;
use crate::data::{Edge, Network};
use crate::measure::conditional::Subsets;
use crate::measure::pairs::{ByStrength, Pairs, Scorer};
use crate::measure::{Conditional, Correlation, Correlations, PairMatrix};
use crate::methods::Task;
use crate::significance::Chance;
use crate::simd::{self, vectorised};
use crate::stats::{choose, gaussian_correlation, gaussian_information};
use crate::{Context, Result};

const ADVICE: &str = "a smaller `--alpha`, a lower `--max-order`, `--regulators` or `--genes`";

/// Where an edge's conditioning sets come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pool {
    /// The other neighbours of one end, or of the other.
    EachEnd,
    /// The neighbours of both ends together.
    BothEnds,
    AllGenes,
}

/// A pair that was tested.
#[derive(Clone, Copy)]
pub(super) struct Tested {
    /// Scored by its smallest statistic.
    pub edge: Edge,
    /// Its largest p-value.
    pub p: f64,
    pub alive: bool,
}

/// A test of partial correlation, for each order.
pub(super) trait Criterion: Sync {
    /// The size of partial correlation at or below which two genes count as separated.
    fn critical(&self, order: usize) -> f64;
    /// The statistic and the p-value of a partial correlation of size `r`.
    fn judge(&self, r: f64, order: usize) -> (f64, f64);
    fn pool(&self, order: usize) -> Pool;
}

pub(super) struct Skeleton<'a> {
    pub correlations: PairMatrix,
    pub tested: Vec<Tested>,
    /// The pairs that passed order 0 come first in `tested`.
    admitted: usize,
    criterion: &'a dyn Criterion,
    chance: Option<Chance>,
}

/// The size of partial correlation that a CMI key stands for.
pub(super) fn size_of_key(key: f64) -> f64 {
    (1.0 - 1.0 / key).max(0.0).sqrt()
}

impl<'a> Skeleton<'a> {
    /// Order 0. If `guarded`, a pair must also be more correlated than shuffled data give.
    pub fn new(kind: Correlation, criterion: &'a dyn Criterion, guarded: bool, task: &Task) -> Result<Self> {
        let correlations = Correlations::matrix(task.data, kind, task.data.n_genes(), task.context)?;
        let chance =
            guarded.then(|| Chance::new(task.data, &correlations, &kind, &task.context.whole())).transpose()?;
        let least = criterion
            .critical(0)
            .next_up()
            .max(chance.as_ref().map_or(0.0, |chance| gaussian_correlation(chance.floor)));
        let pairs = Pairs::new(&correlations, task.data.n_regulators());
        let scorer: &dyn Scorer = chance.as_ref().map_or(&ByStrength, |chance| &chance.tier_floors);
        let mut edges = pairs.best(usize::MAX, least, scorer, task.context)?;
        let admitted = edges.len();
        if let Some(listed) = task.listed {
            edges = pairs.extend(edges, listed, task.context)?;
        }
        let start = |(at, edge): (usize, Edge)| {
            let (score, p) = criterion.judge(edge.score, 0);
            Tested { edge: Edge { score, ..edge }, p, alive: at < admitted }
        };
        Ok(Self {
            tested: edges.into_iter().enumerate().map(start).collect(),
            correlations,
            admitted,
            criterion,
            chance,
        })
    }

    pub fn matrix(&self) -> (&[f64], usize) {
        (self.correlations.values(), self.correlations.n_rows())
    }

    /// Each gene's neighbours, the most correlated first: those are the likeliest to separate it from another.
    pub fn neighbours(&self) -> Vec<Vec<u32>> {
        let mut neighbours = vec![Vec::new(); self.correlations.n_rows()];
        for Tested { edge, .. } in self.tested[..self.admitted].iter().filter(|pair| pair.alive) {
            neighbours[edge.ends().0].push(edge.target);
            neighbours[edge.ends().1].push(edge.source);
        }
        neighbours
    }

    /// The lists from which the sets of `a` and `b` are drawn.
    pub fn pools(&self, pool: Pool, neighbours: &[Vec<u32>], (a, b): (usize, usize)) -> Vec<Vec<u32>> {
        let others = |genes: &mut dyn Iterator<Item = u32>| {
            genes.filter(|&gene| gene as usize != a && gene as usize != b).collect::<Vec<u32>>()
        };
        let of = |gene: usize| others(&mut neighbours[gene].iter().copied());
        match pool {
            Pool::EachEnd if neighbours[a].len() <= neighbours[b].len() => vec![of(a), of(b)],
            Pool::EachEnd => vec![of(b), of(a)],
            Pool::BothEnds => {
                let mut both = [of(a), of(b)].concat();
                let nearness = |gene: u32| {
                    (self.correlations.get(a, gene as usize) * self.correlations.get(b, gene as usize)).abs()
                };
                both.sort_unstable_by(|&x, &y| nearness(y).total_cmp(&nearness(x)).then(x.cmp(&y)));
                both.dedup();
                vec![both]
            }
            Pool::AllGenes => vec![others(&mut (0..neighbours.len() as u32))],
        }
    }

    /// The smallest size of partial correlation over the sets that are tried until one separates the pair.
    fn smallest(
        &self,
        pair: (usize, usize),
        order: usize,
        critical: f64,
        neighbours: &[Vec<u32>],
        subsets: &mut Subsets,
    ) -> Option<f64> {
        let (enough, mut least) = (1.0 / (1.0 - critical * critical), f64::INFINITY);
        let mut visit = |_: &[usize], _, keys: &mut [f64]| {
            least = least.min(vectorised!(simd::range(keys).0));
            least > enough
        };
        let mut scan =
            |candidates: &[u32]| subsets.scan(Conditional::Cmi, self.matrix(), pair, candidates, order, &mut visit);
        let pool = self.criterion.pool(order);
        if order == 1 {
            // An end of the pair as the given gene is a singular set, and so is skipped without being left out.
            let ends = [pair.1, pair.0].map(|gene| &neighbours[gene][..]);
            let all = || {
                blocks(0..neighbours.len(), 512).map(|genes| (genes.start as u32..genes.end as u32).collect::<Vec<_>>())
            };
            let _ = ends.iter().all(|list| scan(&list[..list.len().min(32)]))
                && if pool == Pool::AllGenes {
                    all().all(|genes| scan(&genes))
                } else {
                    ends.iter().flat_map(|list| list[list.len().min(32)..].chunks(256)).all(scan)
                };
        } else {
            self.pools(pool, neighbours, pair).iter().all(|pool| scan(pool));
        }
        least.is_finite().then(|| size_of_key(least))
    }

    /// Runs orders 1 to `highest`.
    pub fn prune(&mut self, highest: usize, context: &Context) -> Result<()> {
        for order in 1..=highest {
            let (neighbours, critical) = (self.neighbours(), self.criterion.critical(order));
            let sets = |pair: &Tested| {
                let (a, b) = (neighbours[pair.edge.ends().0].len() - 1, neighbours[pair.edge.ends().1].len() - 1);
                match self.criterion.pool(order) {
                    Pool::EachEnd => choose(a, order) + choose(b, order),
                    Pool::BothEnds => choose(a + b, order),
                    Pool::AllGenes => choose(neighbours.len() - 2, order),
                }
            };
            let tests: f64 = self.tested.iter().filter(|pair| pair.alive).map(sets).sum();
            if tests == 0.0 {
                break;
            }
            // Most edges meet a separating set early.
            context.check_tests(tests, 0.5, &format!("order {order}"), ADVICE)?;
            self.retest(&format!("conditioning on {order}"), context, |skeleton, pair, subsets| {
                let r = skeleton.smallest(pair, order, critical, &neighbours, subsets)?;
                Some((skeleton.criterion.judge(r, order), r > critical))
            })?;
        }
        Ok(())
    }

    /// Holds the false discovery rate among the edges that are left, if there is a chance level.
    pub fn hold_to_chance(&mut self) {
        let Some(chance) = &self.chance else { return };
        let p_value = |Tested { edge, .. }: &Tested| {
            chance.p_value(edge.ends(), gaussian_information(self.correlations.get(edge.ends().0, edge.ends().1)))
        };
        let level = chance.level(self.tested.iter().filter(|pair| pair.alive).map(p_value));
        for pair in self.tested.iter_mut().filter(|pair| pair.alive) {
            pair.alive = p_value(pair) <= level;
        }
    }

    /// Applies `test`, which gives a statistic, a p-value and whether the edge stays, to all edges at once.
    pub fn retest(
        &mut self,
        stage: &str,
        context: &Context,
        test: impl Fn(&Self, (usize, usize), &mut Subsets) -> Option<((f64, f64), bool)> + Sync,
    ) -> Result<()> {
        let alive: Vec<usize> = (0..self.admitted).filter(|&at| self.tested[at].alive).collect();
        let runs: Vec<&[usize]> = alive.chunks(32).collect();
        let results = context.map(stage, 0..runs.len(), Subsets::default, |subsets, run| {
            runs[run].iter().map(|&at| test(self, self.tested[at].edge.ends(), subsets)).collect::<Vec<_>>()
        })?;
        for (&at, result) in alive.iter().zip(results.into_iter().flatten()) {
            if let Some(((statistic, p), alive)) = result {
                let Tested { edge, p: largest, .. } = self.tested[at];
                self.tested[at] =
                    Tested { edge: Edge { score: edge.score.min(statistic), ..edge }, p: largest.max(p), alive };
            }
        }
        Ok(())
    }

    /// The tested pairs, in their order, with `p` and `kept`.
    pub fn network(&self) -> Network {
        let network = Network::of(self.tested.iter().map(|pair| pair.edge).collect());
        let mut network =
            network.with_numbers("p", self.tested.iter().map(|pair| pair.p)).keeping(|at, _| self.tested[at].alive);
        network.record("pairs_after_order_0", self.admitted);
        self.chance.iter().for_each(|chance| chance.report(&mut network));
        network
    }
}
