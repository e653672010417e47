//! The conditional measures for one pair of genes and one set.

use super::formulas::Conditional;
use super::subsets::Subsets;
use crate::data::Expression;
use crate::{Result, bad_input, linalg, stats};

/// The Gaussian PMI, CMI or CMI2 of two genes given others, in nats. Given no gene, each is the mutual information.
///
/// ```
/// use regweave::measure::{Conditional, conditional_information};
/// let data = regweave::simulate::example();
/// let [a, b, c] = ["G1", "G2", "G3"].map(|name| data.number(name).unwrap());
/// let [pmi, cmi] = [Conditional::Pmi, Conditional::Cmi].map(|kind| conditional_information(&data, kind, (a, b), &[c]));
/// assert!(pmi? >= cmi?);
/// # Ok::<(), regweave::Error>(())
/// ```
pub fn conditional_information(
    data: &Expression,
    measure: Conditional,
    pair: (usize, usize),
    given: &[usize],
) -> Result<f64> {
    // In the small matrix the pair comes first, and then the given genes.
    let genes = [&[pair.0, pair.1], given].concat();
    let vectors: Vec<f64> = genes.iter().flat_map(|&gene| data.block(gene..gene + 1, &stats::standardise)).collect();
    let correlations = linalg::gram(linalg::view(&vectors, data.n_samples()));
    if given.is_empty() {
        return Ok(stats::gaussian_information(correlations[1]));
    }

    // There is only one set of all the candidates.
    let candidates: Vec<u32> = (2..genes.len() as u32).collect();
    let mut key = f64::NAN;
    let mut keep_key = |_: &[usize], _: usize, keys: &mut [f64]| {
        key = keys[0];
        true
    };
    Subsets::default().scan(measure, (&correlations, genes.len()), (0, 1), &candidates, given.len(), &mut keep_key);
    if key.is_nan() {
        bad_input!("the given genes repeat each other, or one of the pair, so the measure is not defined");
    }
    Ok(measure.value_of_key(key))
}
