//! An order of the samples that follows from their values, so that the order of a table's columns changes nothing.
//!
//! Sums round differently in another order, and seeded draws (shuffles, subsamples, filled gaps) go by a sample's
//! position. So the samples are sorted by a *fingerprint*: a hash of their ranks in the first few genes by name.
//!
//! - **Values, not names**, so that an array without names gives what its file gives.
//! - **Ranks**, counted from the middle outwards, so that shifting, rescaling, negating or logging a gene moves no sample.
//! - **A hash**, so that the order is as good as random. Sorting by the ranks themselves would tie position to a gene.
//!
//! Genes are added until all fingerprints differ. That takes a handful for a dense table, and some hundreds for sparse
//! cells, where a gene costs only a sort of its non-zero values. Samples that still agree are ordered by name.
//!
//! The samples are ordered twice. The first time is by the table as it was read, so that the preparation does not depend on
//! its columns. The second is by the prepared genes, so that a method's draws do not depend on the genes that were set
//! aside, or on who did the preparing: the table that `regweave prepare` writes gives the same network.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::gene::Gene;
use super::work::Work;
use crate::data::{Reordering, Values};

/// Two samples mirror each other in one gene, and often some two do in a second, but hardly ever in four.
const FIRST_BATCH: usize = 4;
/// Samples that still agree after so many non-zero values each, on average, are copies or all but empty. No more genes
/// are read for them.
const MOST_VALUES_PER_SAMPLE: usize = 100;

/// How far each sample's rank in one gene is from the middle rank, in half ranks. Tied samples share their mean rank.
struct Distances {
    of_zeros: u64,
    /// The other samples, each with its distance.
    of_others: Vec<(usize, u64)>,
}

/// The distance of a gap, which no rank has.
const GAP: u64 = u64::MAX;

impl Distances {
    /// `None` for a constant gene, which tells no samples apart.
    fn new(gene: &Gene, values: &Values, n_samples: usize) -> Option<Self> {
        let mut of_others = Vec::new();
        let mut measured = Vec::new();
        for (sample, value) in values.stored_entries(gene.rows[0], n_samples) {
            if value.is_nan() {
                of_others.push((sample, GAP));
            } else if value != 0.0 {
                measured.push((value, sample));
            }
        }
        let n_ranked = n_samples.saturating_sub(of_others.len());
        let n_zeros = n_ranked.saturating_sub(measured.len());
        measured.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        // A run of ties with `below` samples under it has the mean rank `below + (length + 1) / 2`, and the middle rank is
        // `(n_ranked + 1) / 2`.
        let distance = |below: usize, length: usize| (2 * below + length).abs_diff(n_ranked) as u64;
        let mut n_levels = usize::from(n_zeros > 0);
        let mut non_zero_below = 0;
        for run in measured.chunk_by(|a, b| a.0 == b.0) {
            let (value, _) = run[0];
            let below = if value > 0.0 { non_zero_below + n_zeros } else { non_zero_below };
            of_others.extend(run.iter().map(|&(_, sample)| (sample, distance(below, run.len()))));
            non_zero_below += run.len();
            n_levels += 1;
        }
        let n_negative = measured.partition_point(|&(value, _)| value < 0.0);
        (n_levels > 1).then(|| Self { of_zeros: distance(n_negative, n_zeros), of_others })
    }
}

/// Per sample, the sum of a hash of its distance in each gene so far. Sums wrap round.
struct Fingerprints {
    /// What a sample with a zero in every gene has, and what each sample has beyond that.
    of_zeros: u64,
    beyond: Vec<u64>,
    n_genes: u64,
    n_values: usize,
}

impl Fingerprints {
    fn add(&mut self, gene: &Distances) {
        let hash = |distance: u64| xxh3_64_with_seed(&distance.to_le_bytes(), self.n_genes);
        let of_zeros = hash(gene.of_zeros);
        for &(sample, distance) in &gene.of_others {
            self.beyond[sample] = self.beyond[sample].wrapping_add(hash(distance).wrapping_sub(of_zeros));
        }
        self.of_zeros = self.of_zeros.wrapping_add(of_zeros);
        self.n_genes += 1;
        self.n_values += gene.of_others.len();
    }

    fn of(&self, sample: usize) -> u64 {
        self.of_zeros.wrapping_add(self.beyond[sample])
    }

    fn all_differ(&self) -> bool {
        let mut sorted = self.beyond.clone();
        sorted.sort_unstable();
        sorted.array_windows().all(|[first, second]| first != second)
    }
}

/// The genes in the order of their names. Those that share a name have no order but the file's, and are left out, as are
/// those that were merged from several rows.
fn genes_by_name(work: &Work) -> Vec<&Gene> {
    let mut genes: Vec<&Gene> = work.genes.iter().filter(|gene| gene.rows.len() == 1).collect();
    genes.sort_by_key(|gene| (&gene.name, &gene.id));
    let namesakes = genes.chunk_by(|a, b| a.name == b.name && a.id == b.id);
    namesakes.filter(|group| group.len() == 1).map(|group| group[0]).collect()
}

/// The order of the samples that follows from the values of the genes that are still in.
pub(super) fn find(work: &Work) -> Reordering {
    let n_samples = work.samples.len();
    let genes = genes_by_name(work);
    let mut varying = genes.into_iter().filter_map(|gene| Distances::new(gene, &work.values, n_samples)).peekable();
    let mut prints = Fingerprints { of_zeros: 0, beyond: vec![0; n_samples], n_genes: 0, n_values: 0 };
    let mut batch = FIRST_BATCH;
    while varying.peek().is_some() && prints.n_values < MOST_VALUES_PER_SAMPLE * n_samples && !prints.all_differ() {
        for gene in varying.by_ref().take(batch) {
            prints.add(&gene);
        }
        // Doubling the genes keeps the checks few.
        batch = prints.n_genes as usize;
    }
    let mut order: Vec<usize> = (0..n_samples).collect();
    order.par_sort_by_key(|&sample| (prints.of(sample), &work.samples[sample]));
    Reordering::new(order)
}

/// Sorts the names of samples for the user, to whom their own order means nothing. S2 comes before S10.
pub(super) fn sort_names(names: &mut [impl AsRef<str>]) {
    names.sort_by_cached_key(|name| (name.as_ref().len(), name.as_ref().to_owned()));
}
