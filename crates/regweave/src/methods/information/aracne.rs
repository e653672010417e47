//! ARACNE (Margolin et al. 2006; Lachmann et al. 2016).
//!
//! Edges are swept from the strongest down, with one bit set of neighbours per gene. When an edge's turn comes, the
//! sets hold exactly the edges strong enough to witness against it, so one AND decides it.

use statrs::function::gamma::gamma_lr;

use super::Rn;
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::pairs::Pairs;
use crate::measure::{PairMatrix, PairMeasure};
use crate::methods::Votes;
use crate::methods::{Method, Task};
use crate::options::{Choice, Options};
use crate::significance::Tested;
use crate::{Context, Result, bad_usage};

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

impl Aracne {
    /// Which of `edges`, strongest first, survive. Only the first `regulators` genes can be witnesses.
    fn survivors(&self, edges: &[Edge], n_genes: usize, regulators: usize) -> Vec<bool> {
        let (factor, margin) = match self.tolerance_kind {
            Tolerance::Multiplicative => (1.0 - self.tolerance, 0.0),
            Tolerance::Additive => (1.0, self.tolerance),
        };
        let words = regulators.div_ceil(64);
        let (mut neighbours, mut witnesses) = (vec![0u64; n_genes * words], edges.iter().peekable());
        let survives = |edge: &Edge| {
            // Values that are equal on paper can differ by rounding, and tied edges stay.
            while let Some(witness) = witnesses.next_if(|witness| edge.score + 1e-13 < factor * witness.score - margin)
            {
                let (a, b) = witness.ends();
                for (gene, other) in [(a, b), (b, a)].into_iter().filter(|&(_, other)| other < regulators) {
                    neighbours[gene * words + other / 64] |= 1 << (other % 64);
                }
            }
            let of = |gene: usize| &neighbours[gene * words..][..words];
            of(edge.ends().0).iter().zip(of(edge.ends().1)).all(|(a, b)| a & b == 0)
        };
        edges.iter().map(survives).collect()
    }

    /// The surviving edges of a ready matrix of mutual information, without any threshold, strongest first.
    pub fn on_matrix(&self, information: &PairMatrix, context: &Context) -> Result<Vec<Edge>> {
        let edges = Pairs::new(information, information.n_rows()).strongest(usize::MAX, context)?;
        let survives = self.survivors(&edges, information.n_genes(), information.n_rows());
        Ok(edges.into_iter().zip(survives).filter_map(|(edge, survives)| survives.then_some(edge)).collect())
    }
}

impl Aracne {
    fn check(&self) -> Result<()> {
        if self.tolerance_kind == Tolerance::Multiplicative && self.tolerance > 1.0 {
            bad_usage!("a multiplicative `--tolerance` must be from 0 to 1, not {}", self.tolerance);
        }
        Ok(())
    }
}

impl Method for Aracne {
    fn run(&self, task: &Task) -> Result<Network> {
        let (n_genes, regulators) = (task.data.n_genes(), task.data.n_regulators());
        task.context.check_memory(
            (n_genes * regulators) as f64 / 8.0,
            "the sets of neighbours",
            "`--regulators`, `--genes` or `--top-genes`",
        )?;
        let Tested { mut network, rule } = self.relevance.significant(task)?;
        let survives = self.survivors(&network.edges, n_genes, regulators);
        network.record("significant_pairs", survives.len());
        for (edge, _) in network.edges.iter_mut().zip(&survives).filter(|(_, survives)| !**survives) {
            edge.score = 0.0;
        }
        network = network.keeping(|at, _| survives[at]);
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

    /// Keeps an edge that recurs more often than edges placed at random would, after Bonferroni's correction.
    fn consolidate(&self, votes: &Votes, data: &Expression) -> Option<Network> {
        let pairs = data.n_pairs() as f64;
        let rate = votes.pairs.iter().map(|vote| f64::from(vote.joined)).sum::<f64>() / pairs;
        let chance = |times: usize| if rate > 0.0 { gamma_lr(times as f64, rate) } else { 0.0 };
        // Among a few genes no count is improbable enough; an edge of every resample stays even then.
        let needed = (1..votes.resamples).find(|&times| pairs * chance(times) < 0.05).unwrap_or(votes.resamples);
        // Where nearly no resample has an edge, chance edges of the data recur and would pass the rule above.
        let needed = needed.max(votes.resamples.div_ceil(10)).max(2.min(votes.resamples));
        let mean = |vote: &crate::methods::Vote| vote.scores.value() / f64::from(vote.joined);
        let mut ranked: Vec<_> = votes.pairs.iter().collect();
        ranked.sort_by(|a, b| b.joined.cmp(&a.joined).then(mean(b).total_cmp(&mean(a))));
        let edges =
            ranked.iter().map(|vote| Edge::between(vote.pair.0 as usize, vote.pair.1 as usize, f64::from(vote.joined)));
        let mut network =
            Network::of(edges.collect()).with_numbers("information", ranked.iter().map(|vote| mean(vote)));
        network
            .notes
            .push(Note::new(format!("an edge is kept if at least {needed} of {} resamples hold it", votes.resamples)));
        network.record("resamples_needed", needed);
        Some(network.keeping(|_, edge| edge.score >= needed as f64))
    }
}
