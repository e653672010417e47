//! Kraskov's two estimators for a pair of genes. With `ψ` the digamma function and `<>` the mean over the samples,
//!
//! ```text
//! first:  ψ(k) + ψ(n) - <ψ(nx + 1) + ψ(ny + 1)>
//! second: ψ(k) + ψ(n) - <ψ(nx) + ψ(ny)> - 1/k
//! ```
//!
//! In the first, `nx` counts the other samples that are closer in x than the `k`-th neighbour is in the plane. In the
//! second it counts those that are no further in x than the furthest of the `k` neighbours.

use pulp::{Simd, WithSimd};
use rand::RngExt;
use statrs::function::gamma::digamma;

use super::gene::{Gene, ROUNDING};
use super::lanes::Lanes;
use super::search::{Radii, Search};
use crate::context::blocks;
use crate::data::Expression;
use crate::measure::information::options::Tuning;
use crate::measure::{PairMeasure, Scale};
use crate::random::{self, Stream};
use crate::{Result, bad_input, simd, stats};

/// The noise that splits ties, in standard deviations: far above [`ROUNDING`], and far below what data can resolve.
const JITTER: f64 = 1e-6;
/// The default number of neighbours. The kernel has a copy for it, in which their distances stay in registers.
const USUAL_NEIGHBOURS: usize = 3;

pub(in crate::measure::information) struct Neighbours {
    pub(super) genes: Vec<Gene>,
    pub(super) k: usize,
    is_second_form: bool,
    /// ψ of each count up to one more than the samples, with ψ(1) in place of ψ(0).
    pub(super) digammas: Vec<f64>,
}

/// Gives a gene a variance of 1, so that distances compare between genes, and splits its ties at random.
fn scale_and_split_ties(values: &mut [f64], stream: &mut Stream) {
    stats::standardise(values);
    let has_ties = stats::sorted_order(values).windows(2).any(|pair| values[pair[0]] == values[pair[1]]);
    let jitter = if has_ties { JITTER } else { 0.0 };
    let scale = (values.len() as f64).sqrt();
    for value in values {
        *value = *value * scale + jitter * stream.random::<f64>();
    }
}

impl Neighbours {
    pub fn new(data: &Expression, tuning: &Tuning, seed: u64) -> Result<Self> {
        let n_samples = data.n_samples();
        if tuning.neighbours >= n_samples {
            bad_input!("`--neighbours {}` needs more than the {n_samples} samples that there are", tuning.neighbours);
        }
        let genes = data.map_genes(|gene, mut values| {
            scale_and_split_ties(&mut values, &mut random::gene_stream(seed, "jitter", &data.genes()[gene]));
            Gene::new(values)
        });
        let digammas = (0..=n_samples + 1).map(|count| digamma(count.max(1) as f64)).collect();
        Ok(Self { genes, k: tuning.neighbours, is_second_form: tuning.kraskov == 2, digammas })
    }

    /// ψ of the number of a gene's values within `radius` of one of them, as the chosen form counts them.
    #[inline(always)]
    fn marginal_term(&self, gene: &Gene, centre: f64, radius: f64) -> f64 {
        // A value at exactly the radius counts in the second form only.
        let radius = radius + if self.is_second_form { ROUNDING } else { -ROUNDING };
        // The sample itself is the first form's "+ 1", and is left out of the second.
        let left_out = gene.count_below(centre - radius) + usize::from(self.is_second_form);
        self.digammas[gene.count_below(centre + radius).saturating_sub(left_out)]
    }

    /// `nearest` has one entry per neighbour.
    #[inline(always)]
    fn estimate<S: Simd>(&self, simd: S, x: &Gene, y: &Gene, nearest: &mut [Lanes<S>]) -> f64 {
        let k = nearest.len();
        let xs = x.sorted();
        let ys: Vec<f64> = x.order.iter().map(|&sample| y.values[sample as usize]).collect();
        let n_samples = xs.len();

        let mut x_radii = vec![0.0; n_samples];
        let mut y_radii = vec![0.0; n_samples];
        for own in blocks(0..n_samples, Lanes::<S>::WIDTH) {
            let search = Search::new(simd, xs, &ys, own.clone());
            let distances = search.kth_distances(nearest);
            let radii =
                if self.is_second_form { search.rectangles(distances) } else { Radii { x: distances, y: distances } };
            x_radii[own.clone()].copy_from_slice(&radii.x.values()[..own.len()]);
            y_radii[own.clone()].copy_from_slice(&radii.y.values()[..own.len()]);
        }

        let mut marginals = 0.0;
        for at in 0..n_samples {
            marginals += self.marginal_term(x, xs[at], x_radii[at]) + self.marginal_term(y, ys[at], y_radii[at]);
        }
        let correction = if self.is_second_form { 1.0 / k as f64 } else { 0.0 };
        self.digammas[k] + self.digammas[n_samples] - marginals / n_samples as f64 - correction
    }
}

/// The kernel for one pair of genes.
struct Estimate<'a> {
    neighbours: &'a Neighbours,
    x: &'a Gene,
    y: &'a Gene,
}

impl WithSimd for Estimate<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Self { neighbours, x, y } = self;
        let zero = Lanes::splat(simd, 0.0);
        match neighbours.k {
            USUAL_NEIGHBOURS => neighbours.estimate(simd, x, y, &mut [zero; USUAL_NEIGHBOURS]),
            k => neighbours.estimate(simd, x, y, &mut vec![zero; k]),
        }
    }
}

impl PairMeasure for Neighbours {
    fn n_genes(&self) -> usize {
        self.genes.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        2.0 * (self.digammas.len() as f64).powf(1.5)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        simd::with_vectors(Estimate { neighbours: self, x: &self.genes[a], y: &self.genes[b] })
    }
}

#[test]
fn the_width_of_the_vectors_changes_no_pair() {
    let data = crate::simulate::example();
    for (neighbours, kraskov) in [(3, 1), (3, 2), (20, 2)] {
        let all = Neighbours::new(&data, &Tuning { neighbours, kraskov, ..Tuning::default() }, 1).unwrap();
        simd::assert_same_at_every_level("a pair", || (1..7).map(|gene| all.pair(0, gene)).collect::<Vec<_>>());
    }
}
