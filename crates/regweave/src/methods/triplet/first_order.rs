//! Ranks pairs by their least conditional information given any one other gene:
//!
//! ```text
//! C(a, b) = min over z of I(a; b | z)
//! ```
//!
//! In full that takes p tests for each pair of p genes. But C only falls as more genes are tried, so a pair's search
//! ends as soon as it is too low to be listed. For most pairs that is after the first few genes.

use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::PairMatrix;
use crate::measure::information::triplets::Triplets;
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::FEWER_GENES;
use crate::methods::Task;
use crate::simd::{self, vectorised};
use crate::top::{Top, edge_bytes};

/// Genes are tried in blocks. The first is this small, because it ends most searches.
const FIRST_BLOCK: usize = 32;
/// Each later block is as long as all before it, up to this length. Longer blocks are quicker per gene, but end a
/// search later.
const LONGEST_BLOCK: usize = 512;
/// A floor that comes from a division is lowered by this share, so that rounding loses no pair that lies on it.
const ROUNDING: f64 = 1e-12;
/// Keeps a divisor above 0.
const LEAST_WEIGHT: f64 = 1e-300;
/// For the work limit: a list's floor rises only gradually, so about this many pairs per listed one are searched to the
/// end.
const SEARCHES_PER_LISTED: usize = 5;
/// For the work limit: a strong pair is guessed to meet the gene that explains it after this share of the genes.
const SHARE_SEARCHED: f64 = 0.25;

/// What pairs are ranked by.
#[derive(Clone, Copy)]
pub(super) enum Score {
    /// C itself.
    Conditional,
    /// C times the pair's mutual information.
    Product,
}

impl Score {
    /// What C is multiplied by, for a pair with this mutual `information`.
    fn weight(self, information: f64) -> f64 {
        match self {
            Self::Conditional => 1.0,
            Self::Product => information.max(0.0),
        }
    }
}

/// A search for each pair's C.
pub(super) struct FirstOrder<'a> {
    pub estimator: Estimator,
    pub tuning: &'a Tuning,
    pub score: Score,
    /// The least mutual information of an edge that is kept.
    pub information_threshold: f64,
    /// The least C of an edge that is kept.
    pub conditional_threshold: f64,
}

impl FirstOrder<'_> {
    /// Ranks the pairs, and keeps those that reach both thresholds and that `passes` lets through, given their
    /// information.
    pub fn rank(&self, passes: &dyn Fn((usize, usize), f64) -> bool, task: &Task) -> Result<Network> {
        let Task { data, context, .. } = *task;
        let length = task.listed.map(|length| length.min(data.n_pairs()));

        // The work is checked twice: by the shape of the job, and again when the pairs' information is known.
        let nanos = self.estimator.triplet_nanos(self.tuning, data.n_samples())?;
        let check_work = |tests| context.check_tests(tests, nanos, "conditioning each pair on every gene", FEWER_GENES);
        let n_genes = data.n_genes() as f64;
        let tries_every_pair = length.is_some() || self.information_threshold < 0.0;
        let first_tests =
            if tries_every_pair { (data.n_pairs() * FIRST_BLOCK.min(data.n_genes())) as f64 } else { 0.0 };
        let full_searches = (SEARCHES_PER_LISTED * length.unwrap_or(0)).min(data.n_pairs());
        context.check_memory(edge_bytes(length.unwrap_or(0)), "listing the edges", "a smaller `--edges`")?;
        check_work(first_tests + full_searches as f64 * n_genes)?;
        let triplets = self.estimator.triplets(self.tuning, data, data.n_genes(), context)?;
        let strong_pairs = self.count_strong_pairs(triplets.information(), data.n_regulators());
        check_work(first_tests + strong_pairs as f64 * n_genes * SHARE_SEARCHED)?;

        let mut network = Network::of(self.search(&*triplets, length, task)?).keeping(|_, edge| {
            let (a, b) = edge.ends();
            let information = triplets.information().get(a, b);
            information >= self.information_threshold
                && passes((a, b), information)
                && edge.score >= self.score.weight(information) * self.conditional_threshold
        });
        network.record("conditional_threshold", self.conditional_threshold);
        Ok(network)
    }

    /// How many pairs have so much information that their search will not end at once.
    fn count_strong_pairs(&self, information: &PairMatrix, n_regulators: usize) -> usize {
        let threshold = self.information_threshold.max(self.conditional_threshold);
        let in_row = |a: usize| information.row(a)[a + 1..].iter().filter(|&&value| value >= threshold).count();
        (0..n_regulators).map(in_row).sum()
    }

    /// The best `length` pairs, or without a length all that reach both thresholds; best first.
    fn search(&self, triplets: &dyn Triplets, length: Option<usize>, task: &Task) -> Result<Vec<Edge>> {
        let Task { data, context, .. } = *task;
        let n_genes = data.n_genes();
        let information = triplets.information();
        let capacity = length.unwrap_or(usize::MAX);
        let search_row = |(top, synergies): &mut (Top, Vec<f64>), a: usize| {
            for b in a + 1..n_genes {
                let information = information.get(a, b);
                let is_wanted = length.is_some() || information >= self.information_threshold;
                if !is_wanted {
                    continue;
                }
                if context.monitor.cancelled() {
                    break;
                }
                let weight = self.score.weight(information);
                let floor = match length {
                    Some(_) => top.floor() / weight.max(LEAST_WEIGHT) * (1.0 - ROUNDING),
                    None => self.conditional_threshold,
                };
                let least = least_conditional(triplets, (a, b), floor, synergies);
                if least >= floor {
                    top.offer(Edge::between(a, b, weight * least));
                }
            }
        };
        let new_worker = || (Top::new(capacity, 0.0), vec![0.0; n_genes]);
        let workers = context.fold("conditioning pairs", 0..data.n_regulators(), new_worker, search_row)?;
        context.check_cancelled()?;
        Ok(Top::ranked(workers.into_iter().map(|(top, _)| top.unsorted()), capacity))
    }
}

/// C(a, b), clipped at 0. If that is below `floor`, the result may be any value between the two. `synergies` is scratch
/// space with a place for every gene.
fn least_conditional(triplets: &dyn Triplets, (a, b): (usize, usize), floor: f64, synergies: &mut [f64]) -> f64 {
    let n_genes = synergies.len();
    let information = triplets.information().get(a, b);
    let mut least = f64::INFINITY;
    let mut block = 0..FIRST_BLOCK.min(n_genes);
    while !block.is_empty() && least >= floor {
        triplets.synergies(a, b, block.clone(), &mut synergies[block.clone()]);
        // A pair is not conditioned on its own genes.
        synergies[a] = f64::NAN;
        synergies[b] = f64::NAN;
        let least_synergy = vectorised! {
            let (smallest, _) = simd::range(&synergies[block.clone()]);
            smallest
        };
        least = least.min(information + least_synergy);
        let next_length = block.end.min(LONGEST_BLOCK);
        block = block.end..(block.end + next_length).min(n_genes);
    }
    // A pair that no gene could be given for keeps its mutual information.
    if least.is_finite() { least.max(0.0) } else { information.max(0.0) }
}
