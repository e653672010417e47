//! Symmetric-N (Agrawal 2002) and Asymmetric-N (Chen et al. 2008): two genes are joined if each is among the other's
//! nearest. A gene's quota says how many count as its nearest, and so caps its degree.
//!
//! One pass over the pairs finds every gene's nearest partners, and memory grows as genes x quota.
//!
//! The score is our own: quota / rank, for whichever of the two genes gives less. So the published edges are those that
//! score at least 1, and the other pairs can be ranked too. By default an edge must also be more correlated than shuffled
//! data give.

use crate::data::{Edge, Network};
use crate::measure::pairs::Pairs;
use crate::measure::{Correlation, Mapped, PairMeasure, Scale};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::significance::{DefaultThreshold, PairNull};
use crate::stats::gaussian_information;
use crate::top::Top;
use crate::{Result, bad_usage};

/// A mutual pair takes two places in the genes' lists. If half of the places are not returned, that makes this many for
/// each pair that is wanted.
const PLACES_PER_PAIR: usize = 4;
/// Lists that give too few pairs are made this many times as long. Each try is a pass over all pairs, so they grow fast.
const GROWTH: usize = 4;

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

/// A pair of genes with the score that their ranks give it.
struct Ranked {
    /// Scored by the similarity.
    edge: Edge,
    score: f64,
}

fn touches_regulator(edge: &Edge, n_regulators: usize) -> bool {
    (edge.source.min(edge.target) as usize) < n_regulators
}

/// The pairs that touch a regulator and are in the `lists` of both their genes, each from its lower gene.
fn mutual_pairs(lists: &[Vec<Edge>], quotas: &[usize], n_regulators: usize) -> Vec<Ranked> {
    let mut one_sided = Vec::new();
    for (list, &quota) in lists.iter().zip(quotas) {
        for (rank, &edge) in (1..).zip(list) {
            if touches_regulator(&edge, n_regulators) {
                one_sided.push(Ranked { edge, score: quota as f64 / f64::from(rank) });
            }
        }
    }
    one_sided.sort_unstable_by_key(|side| (side.edge.pair(), side.edge.source));

    let mut mutual = Vec::new();
    for sides in one_sided.chunk_by(|a, b| a.edge.pair() == b.edge.pair()) {
        if let [from_lower, from_higher] = sides {
            mutual.push(Ranked { edge: from_lower.edge, score: from_lower.score.min(from_higher.score) });
        }
    }
    mutual
}

/// Each gene's nearest partners, and the pairs on which both genes agree.
struct Neighbourhoods {
    /// Per gene, edges to its partners, the nearest first. A list may go on past its gene's quota.
    lists: Vec<Vec<Edge>>,
    /// The most similar first.
    mutual: Vec<Ranked>,
}

impl Neighbourhoods {
    /// Makes the lists long enough to give as many mutual pairs as the task wants listed.
    fn find(pairs: Pairs, quotas: &[usize], task: &Task) -> Result<Self> {
        let n_wanted = task.listed.unwrap_or(0).min(task.data.n_pairs());
        // Lists that are `stretch` times the quota give every pair that scores at least 1 / `stretch`.
        let mut stretch = (PLACES_PER_PAIR * n_wanted).div_ceil(quotas.iter().sum()).max(1);
        loop {
            let length_of = |gene: usize| (stretch * quotas[gene]).min(task.data.n_genes() - 1);
            let lists = pairs.nearest(&length_of, task.context)?;
            let mut mutual = mutual_pairs(&lists, quotas, task.data.n_regulators());
            if mutual.len() >= n_wanted {
                mutual.sort_unstable_by(|a, b| a.edge.rank(&b.edge));
                return Ok(Self { lists, mutual });
            }
            stretch *= GROWTH;
        }
    }

    /// The pairs that touch a regulator and are within the quota of either gene, the most similar first.
    fn within_a_quota(&self, quotas: &[usize], n_regulators: usize) -> Vec<Edge> {
        let within = self.lists.iter().zip(quotas).flat_map(|(list, &quota)| list.iter().take(quota));
        Top::ranked_pairs(within.copied().filter(|edge| touches_regulator(edge, n_regulators)))
    }
}

impl Nearness {
    /// Ranks each gene's partners among the pairs that touch one of the first `n_ranked` genes, and lists those that touch
    /// a regulator.
    fn run(&self, n_ranked: usize, quotas: &[usize], task: &Task) -> Result<Network> {
        let Task { data, context, .. } = *task;
        let quotas: Vec<usize> = quotas.iter().map(|&quota| quota.min(data.n_genes() - 1)).collect();
        let correlations = self.correlation.measure(data, context)?;
        // Correlations are ranked by their size, but a mapped measure by its value, even if the map changes nothing.
        let signed = Mapped(&*correlations, &|_| {});
        let similarity: &dyn PairMeasure = if self.signed { &signed } else { &*correlations };
        let found = Neighbourhoods::find(Pairs::new(similarity, n_ranked), &quotas, task)?;

        let similarity_of = |row: usize| found.mutual[row].edge.score;
        let is_within_quotas = |edge: &Edge| edge.score >= 1.0;
        let edges = found.mutual.iter().map(|pair| Edge { score: pair.score, ..pair.edge }).collect();
        let network = Network::of(edges).with_numbers("similarity", (0..found.mutual.len()).map(similarity_of));
        if let Some(threshold) = self.threshold {
            return Ok(network.keeping(|row, edge| is_within_quotas(edge) && similarity_of(row) >= threshold));
        }

        // The null's threshold is set among the pairs within a quota, which saves a pass over all pairs.
        let strongest = found.within_a_quota(&quotas, data.n_regulators());
        let draws = PairNull::new(data, &self.correlation, context)?;
        let null = DefaultThreshold::among_pairs(strongest, usize::MAX, Scale::Correlation, draws)?;
        let network = network.keeping(|_, edge| is_within_quotas(edge));
        Ok(null.hold(network, |row, _| gaussian_information(similarity_of(row))))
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
        let quotas = vec![self.neighbours; task.data.n_genes()];
        self.nearness.run(task.data.n_regulators(), &quotas, task)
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
        let Some(n_core) = task.data.layout().regulators else {
            bad_usage!("asymmetric-n needs its core genes. List them in `--regulators`")
        };
        let n_genes = task.data.n_genes();
        let quota_of = |gene: usize| if gene < n_core { self.core_neighbours } else { self.neighbours };
        let quotas: Vec<usize> = (0..n_genes).map(quota_of).collect();
        self.nearness.run(n_genes, &quotas, task)
    }

    fn is_linear(&self) -> bool {
        self.nearness.correlation == Correlation::Pearson
    }

    fn can_split(&self) -> bool {
        true
    }
}
