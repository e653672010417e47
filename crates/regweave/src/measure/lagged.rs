//! The correlation of one gene with another's next time point, given that other gene's own past.
//!
//! This is a first-order partial correlation over the steps of all series, as in Granger's test with one lag. A tile
//! costs two matrix products.

use std::ops::Range;

use super::{Correlation, Effort, PairMeasure, Scale, Statistic, Vectors};
use crate::data::{Design, Expression};
use crate::simd::dot;
use crate::{Context, Result, linalg};

/// If the target's past leaves less than this of the two variances (multiplied), what remains is rounding error.
const LEAST_UNEXPLAINED: f64 = 1e-10;

/// The steps from each time point to the next one in its series. Replicates of a time point are averaged.
#[derive(Default)]
pub(crate) struct Steps {
    /// Per step, the samples at its start.
    from: Vec<Vec<usize>>,
    /// Per step, the samples at its end.
    to: Vec<Vec<usize>>,
}

impl Steps {
    /// `series` holds the time points of each series in order, as [`Design::series`] gives them.
    pub fn new(series: &[Vec<Vec<usize>>]) -> Self {
        let mut steps = Self::default();
        for pair in series.iter().flat_map(|points| points.windows(2)) {
            steps.from.push(pair[0].clone());
            steps.to.push(pair[1].clone());
        }
        steps
    }

    pub fn count(&self) -> usize {
        self.from.len()
    }
}

impl Statistic for Steps {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        Ok(Box::new(Lagged::new(data, self, context)?))
    }

    fn sees_outliers(&self) -> bool {
        true
    }

    fn effort(&self) -> Effort {
        Effort::PRODUCTS
    }
}

/// The lagged correlations. They are not symmetric: where they serve a null as a [`PairMeasure`], each pair is read from
/// the lower gene to the higher.
pub(crate) struct Lagged {
    /// Each gene's unit vector at the start of the steps.
    pub past: Vectors,
    /// The same at their end.
    pub next: Vectors,
    /// Per gene, the correlation of the two.
    memories: Vec<f64>,
}

/// The partial correlation of a source's past with a target's next value, from their correlation `ahead`, that of
/// their pasts, and that of the target with its own past.
fn partial(ahead: f64, pasts: f64, memory: f64) -> f64 {
    let unexplained = (1.0 - pasts * pasts) * (1.0 - memory * memory);
    if unexplained > LEAST_UNEXPLAINED { ((ahead - pasts * memory) / unexplained.sqrt()).clamp(-1.0, 1.0) } else { 0.0 }
}

impl Lagged {
    pub fn new(data: &Expression, steps: &Steps, context: &Context) -> Result<Self> {
        let vectors = |points: &[Vec<usize>]| {
            Vectors::of(&data.resampled(points.to_vec(), Design::default()), Correlation::Pearson, context)
        };
        let past = vectors(&steps.from)?;
        let next = vectors(&steps.to)?;
        let memories = (0..data.n_genes()).map(|gene| dot(past.gene(gene), next.gene(gene))).collect();
        Ok(Self { past, next, memories })
    }
}

impl PairMeasure for Lagged {
    fn n_genes(&self) -> usize {
        self.memories.len()
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        2.0 * self.past.nanos()
    }

    /// From any `source` to any `target`.
    fn pair(&self, source: usize, target: usize) -> f64 {
        let past = self.past.gene(source);
        let ahead = dot(past, self.next.gene(target));
        let pasts = dot(past, self.past.gene(target));
        partial(ahead, pasts, self.memories[target])
    }

    /// Every entry is right, whichever gene is the lower.
    fn tile(&self, sources: Range<usize>, targets: Range<usize>, out: &mut [f64]) {
        let n_steps = self.past.width();
        let mut pasts = vec![0.0; out.len()];
        linalg::dot_rows(&mut pasts, self.past.genes(sources.clone()), self.past.genes(targets.clone()), n_steps);
        linalg::dot_rows(out, self.past.genes(sources), self.next.genes(targets.clone()), n_steps);
        let memories = self.memories[targets].iter().cycle();
        for ((value, pasts), &memory) in out.iter_mut().zip(pasts).zip(memories) {
            *value = partial(*value, pasts, memory);
        }
    }
}
