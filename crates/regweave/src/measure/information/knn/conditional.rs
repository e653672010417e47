//! Frenzel and Pompe's estimate for three genes. With `ψ` the digamma function and `<>` the mean over the samples,
//!
//! ```text
//! I(x; y | z) = ψ(k) - <ψ(nxz + 1) + ψ(nyz + 1) - ψ(nz + 1)>
//! ```
//!
//! `nxz` counts the other samples that are closer in x and z than the `k`-th neighbour is in all three genes. Every
//! sample is compared with every other, so a triplet costs `n²`.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::lanes::{Lanes, insert};
use super::neighbours::Neighbours;
use crate::context::blocks;
use crate::measure::PairMatrix;
use crate::measure::information::triplets::Triplets;
use crate::{Context, Result, simd};

/// The kernel for one triplet of genes.
struct Estimate<'a> {
    neighbours: &'a Neighbours,
    xs: &'a [f64],
    ys: &'a [f64],
    zs: &'a [f64],
}

impl WithSimd for Estimate<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Self { neighbours, xs, ys, zs } = self;
        let n_samples = xs.len();
        let zero = Lanes::splat(simd, 0.0);
        let one = Lanes::splat(simd, 1.0);
        // Each sample meets itself too: as one more neighbour, and as the "+ 1" of each count.
        let mut nearest = vec![zero; neighbours.k + 1];
        let mut sum = 0.0;
        for own in blocks(0..n_samples, Lanes::<S>::WIDTH) {
            let x = Lanes::load(simd, xs, own.start);
            let y = Lanes::load(simd, ys, own.start);
            let z = Lanes::load(simd, zs, own.start);

            nearest.fill(Lanes::splat(simd, f64::MAX));
            for other in 0..n_samples {
                insert(&mut nearest, x.distance(xs[other]).max(y.distance(ys[other])).max(z.distance(zs[other])));
            }
            let radii = nearest[neighbours.k];

            let mut within_xz = zero;
            let mut within_yz = zero;
            let mut within_z = zero;
            for other in 0..n_samples {
                let dz = z.distance(zs[other]);
                within_xz = within_xz.plus(x.distance(xs[other]).max(dz).if_below(radii, one));
                within_yz = within_yz.plus(y.distance(ys[other]).max(dz).if_below(radii, one));
                within_z = within_z.plus(dz.if_below(radii, one));
            }

            let counts = [within_xz, within_yz, within_z];
            for lane in 0..own.len() {
                let [xz, yz, z] = counts.each_ref().map(|counts| neighbours.digammas[counts.values()[lane] as usize]);
                sum += xz + yz - z;
            }
        }
        neighbours.digammas[neighbours.k] - sum / n_samples as f64
    }
}

pub(in crate::measure::information) struct NeighbourTriplets {
    neighbours: Neighbours,
    information: PairMatrix,
}

impl NeighbourTriplets {
    pub fn new(neighbours: Neighbours, rows: usize, context: &Context) -> Result<Self> {
        let information = PairMatrix::measure(&neighbours, rows, context)?;
        Ok(Self { neighbours, information })
    }

    /// `I(x; y | z)`.
    fn conditional(&self, x: usize, y: usize, z: usize) -> f64 {
        let [xs, ys, zs] = [x, y, z].map(|gene| &self.neighbours.genes[gene].values[..]);
        simd::with_vectors(Estimate { neighbours: &self.neighbours, xs, ys, zs })
    }
}

impl Triplets for NeighbourTriplets {
    fn information(&self) -> &PairMatrix {
        &self.information
    }

    fn synergies(&self, x: usize, y: usize, others: Range<usize>, out: &mut [f64]) {
        for (z, out) in others.zip(out) {
            *out = self.conditional(x, y, z) - self.information.get(x, y);
        }
    }
}

#[test]
fn the_width_of_the_vectors_changes_no_triplet() {
    let neighbours = Neighbours::new(&crate::simulate::example(), &Default::default(), 1).unwrap();
    let all = NeighbourTriplets::new(neighbours, 1, &Context::default()).unwrap();
    simd::assert_same_at_every_level("a triplet", || (1..7).map(|y| all.conditional(0, y, 7)).collect::<Vec<_>>());
}
