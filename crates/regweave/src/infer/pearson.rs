//! Pearson's correlation, for what a method leaves open: signs, and the order of the pairs that it gave no score.

use rayon::prelude::*;

use crate::data::{Edge, Expression};
use crate::measure::{Correlation, Correlations, PairMeasure};
use crate::{Context, Result};

/// A correlation this small is rounding, and gives no sign.
const ROUNDING: f64 = 1e-12;
/// Fewer edges are not worth handing to another thread.
const EDGES_PER_THREAD: usize = 4096;

/// The correlations of the data, made when they are first needed. Many runs never need them.
pub(super) struct Pearson<'a> {
    data: &'a Expression,
    context: Context<'a>,
    correlations: Option<Correlations>,
}

impl<'a> Pearson<'a> {
    pub fn new(data: &'a Expression, context: &Context<'a>) -> Self {
        Self { data, context: context.whole(), correlations: None }
    }

    pub fn correlations(&mut self) -> Result<&Correlations> {
        let correlations = match self.correlations.take() {
            Some(known) => known,
            None => Correlations::new(self.data, Correlation::Pearson, &self.context)?,
        };
        Ok(self.correlations.insert(correlations))
    }

    /// Gives each edge without a sign that of its genes' correlation.
    pub fn sign(&mut self, edges: &mut [Edge]) -> Result<()> {
        if edges.iter().all(|edge| edge.sign != 0) {
            return Ok(());
        }
        let correlations = self.correlations()?;
        let unsigned = edges.par_iter_mut().with_min_len(EDGES_PER_THREAD).filter(|edge| edge.sign == 0);
        unsigned.for_each(|edge| {
            let (source, target) = edge.ends();
            let r = correlations.pair(source, target);
            if r.abs() > ROUNDING {
                *edge = edge.signed(r);
            }
        });
        Ok(())
    }
}
