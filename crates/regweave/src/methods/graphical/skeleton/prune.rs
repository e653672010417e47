//! The edges of a skeleton, from the pairs that pass order 0 to those that no order deletes.

use super::sets::{Neighbours, Pool, SetSearch};
use crate::data::{Edge, Network};
use crate::measure::conditional::Subsets;
use crate::measure::pairs::{ByStrength, Pairs, Scorer};
use crate::measure::{Correlation, Correlations, PairMatrix};
use crate::methods::Task;
use crate::significance::{DefaultThreshold, Rule};
use crate::stats::{gaussian_correlation, gaussian_information};
use crate::{Context, Result};

const ADVICE: &str = "a smaller `--alpha`, a lower `--max-order`, `--regulators` or `--genes`";
/// For the estimate of work. It is below what a test takes, because most edges meet a separating set early and skip the
/// rest of theirs.
const NANOS_PER_SET: f64 = 0.5;
/// One edge is often too little work to be worth handing to a thread, so a task has this many.
const EDGES_PER_TASK: usize = 32;

/// What a test makes of a partial correlation.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub statistic: f64,
    pub p: f64,
}

/// A test of partial correlation, for each order.
pub(crate) trait Criterion: Sync {
    /// The size of partial correlation at or below which two genes count as separated.
    fn critical(&self, order: usize) -> f64;
    /// The test of a partial correlation of size `r`.
    fn test(&self, r: f64, order: usize) -> Outcome;
    fn pool(&self, order: usize) -> Pool;
}

/// What a pair must pass at order 0.
#[derive(Clone, Copy)]
pub(crate) enum Admission {
    /// The method's own test, as it was published.
    Textbook,
    /// That test, and the one against the null of shuffled data.
    AlsoShuffled,
}

impl Admission {
    /// A user who gives a significance level gets the textbook test.
    pub fn for_alpha(alpha: Option<f64>) -> Self {
        if alpha.is_some() { Self::Textbook } else { Self::AlsoShuffled }
    }
}

/// What further tests say of an edge.
pub(crate) struct Verdict {
    pub outcome: Outcome,
    pub stays: bool,
}

/// A pair that was tested.
struct TestedPair {
    /// Scored by its smallest statistic.
    edge: Edge,
    /// Its largest p-value.
    p: f64,
    is_kept: bool,
}

/// An undirected graph that tests thin out.
pub(crate) struct Skeleton<'a> {
    pub correlations: PairMatrix,
    /// The pairs that passed order 0, strongest first, and then any others that are to be listed.
    pairs: Vec<TestedPair>,
    /// How many passed order 0.
    n_admitted: usize,
    criterion: &'a dyn Criterion,
    null: Option<DefaultThreshold>,
}

impl<'a> Skeleton<'a> {
    /// Runs order 0.
    pub fn new(kind: Correlation, criterion: &'a dyn Criterion, admission: Admission, task: &Task) -> Result<Self> {
        let Task { data, context, .. } = *task;
        let correlations = Correlations::matrix(data, kind, data.n_genes(), context)?;
        let null = match admission {
            Admission::Textbook => None,
            Admission::AlsoShuffled => Some(DefaultThreshold::new(data, &correlations, &kind, &context.whole())?),
        };

        // A pair that has exactly the critical value is separated.
        let mut threshold = criterion.critical(0).next_up();
        let mut scorer: &dyn Scorer = &ByStrength;
        if let Some(null) = &null {
            threshold = threshold.max(gaussian_correlation(null.information));
            scorer = &null.tier_thresholds;
        }
        let all_pairs = Pairs::new(&correlations, data.n_regulators());
        let mut edges = all_pairs.best(usize::MAX, threshold, scorer, context)?;
        let n_admitted = edges.len();
        if let Some(n_listed) = task.listed {
            edges = all_pairs.followed_by_strongest(edges, n_listed, context)?;
        }

        let mut pairs = Vec::with_capacity(edges.len());
        for (at, edge) in edges.into_iter().enumerate() {
            let Outcome { statistic, p } = criterion.test(edge.score, 0);
            pairs.push(TestedPair { edge: Edge { score: statistic, ..edge }, p, is_kept: at < n_admitted });
        }
        Ok(Self { correlations, pairs, n_admitted, criterion, null })
    }

    fn kept(&self) -> impl Iterator<Item = &TestedPair> {
        self.pairs[..self.n_admitted].iter().filter(|pair| pair.is_kept)
    }

    /// The ends of the edges that are left, the most correlated first.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.kept().map(|pair| pair.edge.ends())
    }

    pub fn neighbours(&self) -> Neighbours {
        Neighbours::new(self.correlations.n_rows(), self.edges())
    }

    /// Runs the orders from 1 to `max_order`.
    pub fn prune(&mut self, max_order: usize, context: &Context) -> Result<()> {
        let criterion = self.criterion;
        for order in 1..=max_order {
            let neighbours = self.neighbours();
            let pool = criterion.pool(order);
            let n_sets: f64 = self.edges().map(|pair| neighbours.n_sets(pool, pair, order)).sum();
            if n_sets == 0.0 {
                break;
            }
            context.check_tests(n_sets, NANOS_PER_SET, &format!("order {order}"), ADVICE)?;

            let search = SetSearch { neighbours, pool, order, critical: criterion.critical(order) };
            self.retest(&format!("conditioning on {order}"), context, |correlations, pair, subsets| {
                let r = search.smallest(correlations, pair, subsets)?;
                Some(Verdict { outcome: criterion.test(r, order), stays: r > search.critical })
            })?;
        }
        Ok(())
    }

    /// Applies `test` to all the edges that are left at once. An edge for which it has no verdict stays as it is.
    pub fn retest(
        &mut self,
        stage: &str,
        context: &Context,
        test: impl Fn(&PairMatrix, (usize, usize), &mut Subsets) -> Option<Verdict> + Sync,
    ) -> Result<()> {
        let kept: Vec<usize> = (0..self.n_admitted).filter(|&at| self.pairs[at].is_kept).collect();
        let tasks: Vec<&[usize]> = kept.chunks(EDGES_PER_TASK).collect();
        let verdicts = context.map(stage, 0..tasks.len(), Subsets::default, |subsets, task| {
            let verdict = |&at: &usize| test(&self.correlations, self.pairs[at].edge.ends(), subsets);
            tasks[task].iter().map(verdict).collect::<Vec<_>>()
        })?;
        for (&at, verdict) in kept.iter().zip(verdicts.into_iter().flatten()) {
            if let Some(Verdict { outcome, stays }) = verdict {
                let pair = &mut self.pairs[at];
                pair.edge.score = pair.edge.score.min(outcome.statistic);
                pair.p = pair.p.max(outcome.p);
                pair.is_kept = stays;
            }
        }
        Ok(())
    }

    /// Applies `rule` to the largest p-values of the edges that are left.
    pub fn hold_rate(&mut self, rule: Rule) {
        let level = rule.level(self.kept().map(|pair| pair.p));
        for pair in &mut self.pairs {
            pair.is_kept &= pair.p <= level;
        }
    }

    /// Holds the false discovery rate among the edges that are left against the null of shuffled data, if there is one.
    pub fn hold_against_null(&mut self) {
        let Some(null) = &self.null else { return };
        let p_value = |(a, b): (usize, usize)| null.p_value((a, b), gaussian_information(self.correlations.get(a, b)));
        let level = null.level(self.edges().map(p_value));
        for pair in self.pairs.iter_mut().filter(|pair| pair.is_kept) {
            pair.is_kept = p_value(pair.edge.ends()) <= level;
        }
    }

    /// The tested pairs, in their order, with the columns `p` and `kept`.
    pub fn network(&self) -> Network {
        let mut network = Network::of(self.pairs.iter().map(|pair| pair.edge).collect())
            .with_numbers("p", self.pairs.iter().map(|pair| pair.p))
            .keeping(|at, _| self.pairs[at].is_kept);
        network.record("pairs_after_order_0", self.n_admitted);
        if let Some(null) = &self.null {
            null.record_null(&mut network);
        }
        network
    }
}
