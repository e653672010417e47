//! ARACNE (Margolin et al. 2006; Lachmann et al. 2016): the relevance network without the weakest edge of each
//! triangle.
//!
//! If x acts on z only through y, then I(x; z) is at most the lesser of I(x; y) and I(y; z). So an edge goes if its two
//! ends have a common neighbour to which both are more strongly joined. A removed edge still counts against weaker
//! ones.
//!
//! Edges are swept from the strongest down, with one bit set of neighbours per gene. When an edge's turn comes, the
//! sets hold exactly the edges that are strong enough to count against it, so one AND decides it. The sets take a bit
//! for each pair of a gene and a regulator, because only a regulator can be the common neighbour.

use statrs::function::gamma::gamma_lr;

use super::relevance::Rn;
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::pairs::Pairs;
use crate::measure::{PairMatrix, PairMeasure};
use crate::methods::{Method, Task, Vote, Votes};
use crate::options::{Choice, Options};
use crate::significance::Tested;
use crate::{Context, Result, bad_usage};

/// Values that are equal on paper can differ by this much after rounding, and tied edges must stay.
const ROUNDING: f64 = 1e-13;

/// How much weaker than the other two the weakest edge of a triangle must be to go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Tolerance {
    /// By a share, as published
    Multiplicative,
    /// By a number of nats, as in minet
    Additive,
}

/// ARACNE: the relevance network without the weakest edge of each triangle.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct Aracne {
    /// By how much an edge may be the weakest of a triangle and stay
    #[option(range = 0.0..)]
    pub tolerance: f64,
    /// Whether the tolerance is a share or a number of nats
    #[option(default = Tolerance::Multiplicative)]
    pub tolerance_kind: Tolerance,
    /// The estimator and the test.
    #[option(flatten)]
    pub relevance: Rn,
}

/// Per gene, a bit set of the regulators that it is joined to.
struct Neighbours {
    bits: Vec<u64>,
    words_per_gene: usize,
    n_regulators: usize,
}

impl Neighbours {
    fn new(n_genes: usize, n_regulators: usize) -> Self {
        let words_per_gene = n_regulators.div_ceil(64);
        Self { bits: vec![0; n_genes * words_per_gene], words_per_gene, n_regulators }
    }

    fn join(&mut self, (a, b): (usize, usize)) {
        for (gene, neighbour) in [(a, b), (b, a)] {
            if neighbour < self.n_regulators {
                self.bits[gene * self.words_per_gene + neighbour / 64] |= 1 << (neighbour % 64);
            }
        }
    }

    fn share_any(&self, (a, b): (usize, usize)) -> bool {
        let of = |gene: usize| &self.bits[gene * self.words_per_gene..][..self.words_per_gene];
        of(a).iter().zip(of(b)).any(|(of_a, of_b)| of_a & of_b != 0)
    }
}

impl Aracne {
    fn check(&self) -> Result<()> {
        if self.tolerance_kind == Tolerance::Multiplicative && self.tolerance > 1.0 {
            bad_usage!("a multiplicative `--tolerance` must be from 0 to 1, not {}", self.tolerance);
        }
        Ok(())
    }

    /// Whether `edge` is weaker than `other` by more than the tolerance.
    fn is_clearly_weaker(&self, edge: &Edge, other: &Edge) -> bool {
        let tolerated = match self.tolerance_kind {
            Tolerance::Multiplicative => (1.0 - self.tolerance) * other.score,
            Tolerance::Additive => other.score - self.tolerance,
        };
        edge.score + ROUNDING < tolerated
    }

    /// Per edge, whether it survives. `edges` must come strongest first.
    fn survivors(&self, edges: &[Edge], n_genes: usize, n_regulators: usize) -> Vec<bool> {
        let mut neighbours = Neighbours::new(n_genes, n_regulators);
        let mut not_yet_joined = edges.iter().peekable();
        let mut survives = Vec::with_capacity(edges.len());
        for edge in edges {
            while let Some(stronger) = not_yet_joined.next_if(|other| self.is_clearly_weaker(edge, other)) {
                neighbours.join(stronger.ends());
            }
            survives.push(!neighbours.share_any(edge.ends()));
        }
        survives
    }

    /// The surviving edges of a ready matrix of mutual information, without any threshold, strongest first.
    pub fn on_matrix(&self, information: &PairMatrix, context: &Context) -> Result<Vec<Edge>> {
        let edges = Pairs::new(information, information.n_rows()).strongest(usize::MAX, context)?;
        let survives = self.survivors(&edges, information.n_genes(), information.n_rows());
        Ok(edges.into_iter().zip(survives).filter_map(|(edge, survives)| survives.then_some(edge)).collect())
    }
}

impl Method for Aracne {
    fn run(&self, task: &Task) -> Result<Network> {
        let n_genes = task.data.n_genes();
        let n_regulators = task.data.n_regulators();
        let bytes = (n_genes * n_regulators) as f64 / f64::from(u8::BITS);
        task.context.check_memory(bytes, "the sets of neighbours", "`--regulators`, `--genes` or `--top-genes`")?;

        let Tested { mut network, rule } = self.relevance.significant(task)?;
        network.record("significant_pairs", network.edges.len());
        let survives = self.survivors(&network.edges, n_genes, n_regulators);
        for (edge, &survives) in network.edges.iter_mut().zip(&survives) {
            if !survives {
                edge.score = 0.0;
            }
        }
        network = network.keeping(|row, _| survives[row]);

        if let Some(rule) = rule {
            let p_values = network.numbers("p").unwrap_or_default().to_vec();
            network = rule.hold(network, |row, _| p_values[row]);
        }
        if task.listed.is_none() {
            network.drop_unkept();
        }
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        self.relevance.is_linear()
    }

    fn can_split(&self) -> bool {
        true
    }

    /// Ranks edges by the number of resamples that hold them, and keeps those that recur often enough.
    fn consolidate(&self, votes: &Votes, data: &Expression) -> Option<Network> {
        let mean_information = |vote: &Vote| vote.scores.value() / f64::from(vote.joined);
        let mut ranked: Vec<&Vote> = votes.pairs.iter().collect();
        ranked.sort_by(|a, b| b.joined.cmp(&a.joined).then(mean_information(b).total_cmp(&mean_information(a))));
        let as_edge = |vote: &&Vote| {
            let (a, b) = vote.pair;
            Edge::between(a as usize, b as usize, f64::from(vote.joined))
        };
        let mut network = Network::of(ranked.iter().map(as_edge).collect())
            .with_numbers("information", ranked.iter().map(|vote| mean_information(vote)));

        let needed = resamples_needed(votes, data.n_pairs());
        let note = Note::new(format!("an edge is kept if at least {needed} of {} resamples hold it", votes.resamples));
        network.notes.push(note);
        network.record("resamples_needed", needed);
        Some(network.keeping(|_, edge| edge.score >= needed as f64))
    }
}

/// How many resamples must hold an edge: more than would if each resample placed its edges at random. A pair's count
/// would then follow a Poisson law, and it is tested against that with Bonferroni's correction.
fn resamples_needed(votes: &Votes, n_pairs: usize) -> usize {
    /// The conventional level, for all pairs together.
    const ALPHA: f64 = 0.05;
    /// Where nearly no resample has an edge, even the false edges of the data recur more often than the Poisson law
    /// allows. So an edge also needs one in this many resamples,
    const ONE_IN: usize = 10;
    /// and this many at least, for it to have recurred at all.
    const FEWEST: usize = 2;

    let n_pairs = n_pairs as f64;
    let mean_count = votes.pairs.iter().map(|vote| f64::from(vote.joined)).sum::<f64>() / n_pairs;
    // The upper tail of a Poisson law is a regularised lower incomplete gamma function.
    let p_value = |count: usize| if mean_count > 0.0 { gamma_lr(count as f64, mean_count) } else { 0.0 };
    // Among a few genes no count is improbable enough; an edge of every resample stays even then.
    let significant = (1..votes.resamples).find(|&count| n_pairs * p_value(count) < ALPHA).unwrap_or(votes.resamples);
    significant.max(votes.resamples.div_ceil(ONE_IN)).max(FEWEST.min(votes.resamples))
}
