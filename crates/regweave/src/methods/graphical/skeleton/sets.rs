//! Which sets of genes are tried to separate a pair, and in which order.
//!
//! The search for one pair ends with the first batch of sets that holds a separating one, so the likeliest come first.
//! The score of a deleted edge is the smallest value met until then, and so depends on the batches.

use crate::context::blocks;
use crate::measure::conditional::{Subsets, Visit};
use crate::measure::{Conditional, PairMatrix};
use crate::simd::{self, vectorised};
use crate::stats::choose;

/// At order 1, this many of each end's nearest neighbours are tried first. A pair that they separate costs little.
const NEAREST: usize = 32;
/// The remaining neighbours are tried in batches of this many. A longer batch costs less per gene, but wastes more once a
/// separating gene is in it.
const NEIGHBOURS_PER_BATCH: usize = 256;
/// The same where all genes are tried. Few of those separate a pair, so the batches are longer.
const GENES_PER_BATCH: usize = 512;

/// Where an edge's conditioning sets come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pool {
    /// The other neighbours of one end, or those of the other end.
    EachEnd,
    /// The neighbours of both ends together.
    BothEnds,
    AllGenes,
}

/// Visits every set of `order` of the `candidates`, and returns false if `visit` stopped it. A set's key is 1 / (1 - r²),
/// where r is the pair's partial correlation given the set.
pub(crate) fn scan_sets(
    correlations: &PairMatrix,
    pair: (usize, usize),
    candidates: &[u32],
    order: usize,
    subsets: &mut Subsets,
    visit: Visit,
) -> bool {
    let matrix = (correlations.values(), correlations.n_rows());
    subsets.scan(Conditional::Cmi, matrix, pair, candidates, order, visit)
}

/// Each gene's neighbours, the most correlated first: those are the likeliest to separate it from another.
pub(crate) struct Neighbours {
    lists: Vec<Vec<u32>>,
}

impl Neighbours {
    /// The `pairs` come strongest first.
    pub fn new(n_genes: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut lists = vec![Vec::new(); n_genes];
        for (a, b) in pairs {
            lists[a].push(b as u32);
            lists[b].push(a as u32);
        }
        Self { lists }
    }

    pub fn degree(&self, gene: usize) -> usize {
        self.lists[gene].len()
    }

    /// At most how many sets of `order` genes the `pool` has for the edge between `a` and `b`.
    pub(super) fn n_sets(&self, pool: Pool, (a, b): (usize, usize), order: usize) -> f64 {
        let others_of_a = self.degree(a) - 1;
        let others_of_b = self.degree(b) - 1;
        match pool {
            Pool::EachEnd => choose(others_of_a, order) + choose(others_of_b, order),
            Pool::BothEnds => choose(others_of_a + others_of_b, order),
            Pool::AllGenes => choose(self.lists.len() - 2, order),
        }
    }

    /// The neighbours of `gene` other than `partner`.
    fn beside(&self, gene: usize, partner: usize) -> Vec<u32> {
        self.lists[gene].iter().copied().filter(|&other| other as usize != partner).collect()
    }

    /// The other neighbours of each of two genes. The shorter list, which has fewer sets, comes first.
    pub fn of_each_end(&self, (a, b): (usize, usize)) -> [Vec<u32>; 2] {
        if self.degree(a) <= self.degree(b) {
            [self.beside(a, b), self.beside(b, a)]
        } else {
            [self.beside(b, a), self.beside(a, b)]
        }
    }

    /// The other neighbours of two genes together. Those that could explain most of their correlation come first.
    fn of_both_ends(&self, (a, b): (usize, usize), correlations: &PairMatrix) -> Vec<u32> {
        let explained = |gene: u32| (correlations.get(a, gene as usize) * correlations.get(b, gene as usize)).abs();
        let mut both = [self.beside(a, b), self.beside(b, a)].concat();
        both.sort_unstable_by(|&x, &y| explained(y).total_cmp(&explained(x)).then(x.cmp(&y)));
        both.dedup();
        both
    }

    fn all_other_genes(&self, (a, b): (usize, usize)) -> Vec<u32> {
        (0..self.lists.len() as u32).filter(|&gene| gene as usize != a && gene as usize != b).collect()
    }
}

/// The search for separating sets at one order.
pub(super) struct SetSearch {
    pub neighbours: Neighbours,
    pub pool: Pool,
    pub order: usize,
    /// The size of partial correlation at or below which a set separates a pair.
    pub critical: f64,
}

impl SetSearch {
    /// The smallest size of partial correlation over the sets that are tried until one separates the pair; `None` if there
    /// is no usable set.
    pub fn smallest(&self, correlations: &PairMatrix, pair: (usize, usize), subsets: &mut Subsets) -> Option<f64> {
        let critical_key = 1.0 / (1.0 - self.critical * self.critical);
        let mut least_key = f64::INFINITY;
        let mut visit = |_: &[usize], _, keys: &mut [f64]| {
            let least = vectorised! {
                let (least, _) = simd::range(keys);
                least
            };
            least_key = least_key.min(least);
            least_key > critical_key
        };
        let separates = |genes: &[u32]| !scan_sets(correlations, pair, genes, self.order, subsets, &mut visit);
        if self.order == 1 {
            self.try_single_genes(pair, separates);
        } else {
            self.try_larger_sets(correlations, pair, separates);
        }
        least_key.is_finite().then(|| (1.0 - 1.0 / least_key).max(0.0).sqrt())
    }

    /// Hands batches of genes to `separates` until it is true of one, and returns whether it was.
    ///
    /// The pair's own genes are left in the batches. Given either, the pair has no variance, so the scan skips them.
    fn try_single_genes(&self, (a, b): (usize, usize), mut separates: impl FnMut(&[u32]) -> bool) -> bool {
        let lists = [b, a].map(|gene| &self.neighbours.lists[gene][..]);
        if lists.iter().any(|list| separates(&list[..list.len().min(NEAREST)])) {
            return true;
        }
        if self.pool == Pool::AllGenes {
            let mut batches = blocks(0..self.neighbours.lists.len(), GENES_PER_BATCH);
            batches.any(|genes| separates(&Vec::from_iter(genes.start as u32..genes.end as u32)))
        } else {
            let remaining = lists.iter().map(|list| &list[list.len().min(NEAREST)..]);
            remaining.flat_map(|list| list.chunks(NEIGHBOURS_PER_BATCH)).any(separates)
        }
    }

    /// Hands the pool's lists of genes to `separates` until it is true of one, and returns whether it was.
    fn try_larger_sets(
        &self,
        correlations: &PairMatrix,
        pair: (usize, usize),
        mut separates: impl FnMut(&[u32]) -> bool,
    ) -> bool {
        match self.pool {
            Pool::EachEnd => self.neighbours.of_each_end(pair).iter().any(|genes| separates(genes)),
            Pool::BothEnds => separates(&self.neighbours.of_both_ends(pair, correlations)),
            Pool::AllGenes => separates(&self.neighbours.all_other_genes(pair)),
        }
    }
}
