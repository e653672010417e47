//! Random streams. Each task has its own, so neither threads nor shards can change a result.

use rand::{RngExt, SeedableRng};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) type Stream = rand_chacha::ChaCha8Rng;

/// A seed of its own for the thing that `name` names.
pub(crate) fn derive(seed: u64, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), seed)
}

/// Stream number `task` of those kept for `purpose`.
pub(crate) fn stream(seed: u64, purpose: &str, task: usize) -> Stream {
    let mut stream = Stream::seed_from_u64(derive(seed, purpose));
    stream.set_stream(task as u64);
    stream
}

/// The stream of the gene called `name`, wherever its row is.
pub(crate) fn gene_stream(seed: u64, purpose: &str, name: &str) -> Stream {
    stream(derive(seed, name), purpose, 0)
}

pub(crate) fn normal(stream: &mut Stream) -> f64 {
    stream.sample(rand_distr::StandardNormal)
}

/// A standard normal draw for the thing that `name` names, wherever it stands.
pub(crate) fn normal_of(seed: u64, purpose: &str, name: &str) -> f64 {
    // A float holds this many bits and a half exactly, so the uniform draw is never 0 or 1.
    const BITS: u32 = 52;
    let bits = derive(derive(seed, purpose), name) >> (u64::BITS - BITS);
    let uniform = (bits as f64 + 0.5) / (1u64 << BITS) as f64;
    crate::stats::normal_quantile(uniform)
}

/// The numbers below `count` in random order.
pub(crate) fn permutation(count: usize, stream: &mut Stream) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    rand::seq::SliceRandom::shuffle(&mut order[..], stream);
    order
}

/// 1 - 1/e: the share of the samples that a draw with replacement holds at least once.
pub(crate) const SUBSAMPLE_SHARE: f64 = 0.632;

/// A random 63% of the numbers below `count`, in order.
pub(crate) fn subsample(count: usize, stream: &mut Stream) -> Vec<usize> {
    // A network needs this many samples.
    const FEWEST: usize = 4;
    let size = ((SUBSAMPLE_SHARE * count as f64).round() as usize).max(FEWEST);
    let mut drawn = permutation(count, stream);
    drawn.truncate(size);
    drawn.sort_unstable();
    drawn
}
