//! Symmetric-N (Agrawal 2002) and Asymmetric-N (Chen et al. 2008): two genes are joined if each is among the other's
//! nearest.

use crate::data::{Edge, Network};
use crate::measure::pairs::Pairs;
use crate::measure::{Correlation, Mapped, PairMeasure, Scale};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::significance::{Chance, PairNull};
use crate::stats::gaussian_information;
use crate::top::Top;
use crate::{Result, bad_usage};

/// What makes two genes near.
#[derive(Debug, Clone, Options)]
pub struct Nearness {
    /// The coefficient
    #[option(default = Correlation::Pearson, alias = "estimator")]
    pub correlation: Correlation,
    /// Count only positive correlation as nearness
    pub signed: bool,
    /// The least size of an edge's correlation; 0 for the published method [default: more than shuffled data give]
    #[option(range = 0.0..=1.0)]
    pub threshold: Option<f64>,
}

impl Nearness {
    /// Ranks each gene's partners among the pairs of the first `ranked` genes, and lists those that touch a regulator.
    fn run(&self, ranked: usize, quota: &(dyn Fn(usize) -> usize + Sync), task: &Task) -> Result<Network> {
        let (n_genes, regulators) = (task.data.n_genes(), task.data.n_regulators());
        let correlations = self.correlation.measure(task.data, task.context)?;
        let positive = Mapped(&*correlations, &|_| {});
        let pairs = Pairs::new(if self.signed { &positive as &dyn PairMeasure } else { &*correlations }, ranked);
        let quota = |gene: usize| quota(gene).min(n_genes - 1);
        let wanted = task.listed.unwrap_or(0).min(task.data.n_pairs());
        // Lists that are `stretch` times the quota give every pair that scores at least its inverse.
        let mut stretch = (4 * wanted).div_ceil((0..n_genes).map(quota).sum()).max(1);
        let (lists, (edges, strengths)) = loop {
            let lists = pairs.nearest(&|gene| (stretch * quota(gene)).min(n_genes - 1), task.context)?;
            let ranks = lists.iter().flat_map(|list| {
                list.iter().zip(1..).map(|(edge, rank)| (*edge, quota(edge.ends().0) as f64 / f64::from(rank)))
            });
            let mut halves: Vec<(Edge, f64)> =
                ranks.filter(|(edge, _)| (edge.pair().0 as usize) < regulators).collect();
            halves.sort_unstable_by_key(|(edge, _)| (edge.pair(), edge.source));
            let both = halves.chunk_by(|a, b| a.0.pair() == b.0.pair()).filter(|halves| halves.len() == 2);
            let mut mutual: Vec<(Edge, f64)> = both.map(|halves| (halves[0].0, halves[0].1.min(halves[1].1))).collect();
            if mutual.len() >= wanted {
                mutual.sort_unstable_by(|a, b| a.0.rank(&b.0));
                let scored = mutual.into_iter().map(|(edge, score)| (Edge { score, ..edge }, edge.score));
                break (lists, scored.unzip::<_, _, Vec<_>, Vec<_>>());
            }
            stretch *= 4;
        };
        let network = Network::of(edges).with_numbers("similarity", strengths.iter().copied());
        if let Some(least) = self.threshold {
            return Ok(network.keeping(|at, edge| edge.score >= 1.0 && strengths[at] >= least));
        }
        // The chance level is set among the pairs within a quota, which saves a pass over all pairs.
        let within = lists.iter().enumerate().flat_map(|(gene, list)| list.iter().take(quota(gene)));
        let strongest = Top::ranked_pairs(within.copied().filter(|edge| (edge.pair().0 as usize) < regulators));
        let null = PairNull::new(task.data, &self.correlation, task.context)?;
        let chance = Chance::among(strongest, usize::MAX, Scale::Correlation, null)?;
        Ok(chance.hold(network.keeping(|_, edge| edge.score >= 1.0), |row, _| gaussian_information(strengths[row])))
    }
}

/// Symmetric-N: every gene has the same quota of neighbours.
#[derive(Debug, Clone, Options)]
pub struct SymmetricN {
    /// Each gene's quota of neighbours
    #[option(default = 5, range = 1..=1_000_000)]
    pub neighbours: usize,
    /// What makes two genes near.
    #[option(flatten)]
    pub nearness: Nearness,
}

impl Method for SymmetricN {
    fn run(&self, task: &Task) -> Result<Network> {
        self.nearness.run(task.data.n_regulators(), &|_| self.neighbours, task)
    }

    fn is_linear(&self) -> bool {
        self.nearness.correlation == Correlation::Pearson
    }

    fn can_split(&self) -> bool {
        true
    }
}

/// Asymmetric-N: the regulators are core genes, and have a larger quota.
#[derive(Debug, Clone, Options)]
pub struct AsymmetricN {
    /// A regulator's quota of neighbours
    #[option(default = 50, range = 1..=1_000_000)]
    pub core_neighbours: usize,
    /// Any other gene's quota
    #[option(default = 3, range = 1..=1_000_000)]
    pub neighbours: usize,
    /// What makes two genes near.
    #[option(flatten)]
    pub nearness: Nearness,
}

impl Method for AsymmetricN {
    fn run(&self, task: &Task) -> Result<Network> {
        let Some(core) = task.data.layout().regulators else {
            bad_usage!("asymmetric-n needs its core genes. List them in `--regulators`")
        };
        self.nearness.run(
            task.data.n_genes(),
            &|gene| if gene < core { self.core_neighbours } else { self.neighbours },
            task,
        )
    }

    fn is_linear(&self) -> bool {
        self.nearness.correlation == Correlation::Pearson
    }

    fn can_split(&self) -> bool {
        true
    }
}
