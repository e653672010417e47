//! Families of pairs, each with a null of its own.
//!
//! Genes whose variance lies in a few samples meet by chance with correlations near 1, and in one null with them no pair
//! of a real table would be significant. So genes are put in tiers by their kurtosis. A pair belongs to the family of
//! its higher tier, and is tested against all pairs among the genes up to that tier.

use super::null::Null;
use super::{Recipe, count_pairs};
use crate::data::{Edge, Expression};
use crate::{Context, Result, simd, stats};

/// Which family each pair is in.
#[derive(Clone)]
pub(crate) struct Tiers(Vec<u8>);

impl Tiers {
    pub fn family(&self, a: usize, b: usize) -> usize {
        usize::from(self.0[a].max(self.0[b]))
    }
}

/// The kurtosis at which each tier but the last ends. The last holds genes with about seven samples that count, or fewer.
fn bounds(n_samples: usize) -> Vec<f64> {
    let last = (0.15 * n_samples as f64).max(6.0);
    (1..).map(|power| 12f64.powi(power)).take_while(|bound| 3.0 * bound < last).chain([last]).collect()
}

fn kurtosis(mut values: Vec<f64>, sees_outliers: bool) -> f64 {
    if !sees_outliers {
        // Ranks are as uneven as their ties make them.
        let middle = stats::median(&mut values.clone());
        values.iter_mut().for_each(|value| *value = f64::from(*value > middle));
    }
    stats::standardise(&mut values);
    values.iter_mut().for_each(|value| *value *= *value);
    values.len() as f64 * simd::dot(&values, &values)
}

pub(crate) struct Families<'a> {
    pub tiers: Tiers,
    /// One per family, the most even genes first.
    pub nulls: Vec<Null<'a>>,
    /// The number of tests to correct for: the pairs that each null stands for, added up.
    pub tests: f64,
}

impl<'a> Families<'a> {
    /// For a measure that costs `nanos` per pair.
    pub fn new(data: &'a Expression, recipe: &'a dyn Recipe, nanos: f64, context: &Context<'a>) -> Result<Self> {
        let kurtoses = data.map_genes(|_, values| kurtosis(values, recipe.sees_outliers()));
        Self::divided(data, &kurtoses, &bounds(data.n_samples()), recipe, nanos, context)
    }

    /// All pairs in one family, for a level that holds for each pair on average.
    pub fn single(data: &'a Expression, recipe: &'a dyn Recipe, nanos: f64, context: &Context<'a>) -> Result<Self> {
        Self::divided(data, &vec![0.0; data.n_genes()], &[], recipe, nanos, context)
    }

    fn divided(
        data: &'a Expression,
        kurtoses: &[f64],
        bounds: &[f64],
        recipe: &'a dyn Recipe,
        nanos: f64,
        context: &Context<'a>,
    ) -> Result<Self> {
        let nanos = nanos.max(0.02 * data.n_samples() as f64);
        let (mut tiers, mut nulls, mut tests, mut covered) = (vec![0; data.n_genes()], Vec::new(), 0.0, 0);
        for &bound in bounds.iter().chain(&[f64::INFINITY]) {
            let genes: Vec<usize> = (0..data.n_genes()).filter(|&gene| kurtoses[gene] <= bound).collect();
            let pairs = count_pairs(genes.partition_point(|&gene| gene < data.n_regulators()), genes.len());
            // A tier that adds no pair joins the next one.
            if pairs > covered {
                tiers.iter_mut().zip(kurtoses).for_each(|(tier, &kurtosis)| *tier += u8::from(kurtosis > bound));
                nulls.push(Null::of_pairs(data, genes, recipe, nanos, pairs, context)?);
                (tests, covered) = (tests + pairs as f64, pairs);
            }
        }
        Ok(Self { tiers: Tiers(tiers), nulls, tests })
    }

    /// Per family, the positions of its edges.
    pub fn rows(&self, edges: &[Edge]) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.nulls.len()];
        for (row, edge) in edges.iter().enumerate() {
            rows[self.tiers.family(edge.ends().0, edge.ends().1)].push(row);
        }
        rows
    }
}
