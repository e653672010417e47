//! The null of conditional mutual information among three unrelated genes.

use super::null::{Null, Order, Stage};
use super::shuffle::Shuffler;
use crate::data::Expression;
use crate::measure::information::{Estimator, Tuning};
use crate::{Context, Result, random};

/// Each pair of shuffled genes is conditioned on this many others.
const GIVEN: usize = 32;
/// A stage holds all its values, so it has no more than this.
const MOST_DRAWS: f64 = 4e6;

/// The conditional information that three unrelated genes reach with chance `level`.
pub(crate) fn shuffled_conditional_threshold(
    estimator: Estimator,
    tuning: &Tuning,
    level: f64,
    data: &Expression,
    context: &Context,
) -> Result<f64> {
    let (context, shuffler) = (context.inner(), Shuffler::new(data));
    let sampler = move |Order { stage, draws, keep }| {
        let size = ((2.0 * draws / GIVEN as f64).sqrt().ceil() as usize).max(2);
        let mut stream = random::stream(context.seed, "null triplets", stage);
        let genes = std::iter::repeat_with(|| random::permutation(data.n_genes(), &mut stream))
            .flatten()
            .take(size + GIVEN)
            .collect();
        let shuffled = shuffler.copies(genes, random::derive(context.seed, &format!("null triplets {stage}")));
        let triplets = estimator.triplets(tuning, &shuffled, size, &context)?;
        let with_earlier_genes = |(): &mut (), x: usize| {
            let mut values = vec![0.0; x * GIVEN];
            for (y, values) in values.chunks_mut(GIVEN).enumerate() {
                triplets.synergies(y, x, size..size + GIVEN, values);
                values.iter_mut().for_each(|value| *value = (*value + triplets.information().get(y, x)).max(0.0));
            }
            values
        };
        let mut top = context.map("", 0..size, || (), with_earlier_genes)?.concat();
        let draws = top.len() as f64;
        if top.len() > keep {
            top.select_nth_unstable_by(keep, |a, b| b.total_cmp(a));
            top.truncate(keep);
        }
        top.sort_unstable_by(|a, b| b.total_cmp(a));
        Ok(Stage { top, draws })
    };
    let most_draws = estimator.effort().allowed_draws(data.n_samples()).min(MOST_DRAWS);
    let mut null = Null::new(Box::new(sampler), most_draws)?;
    null.resolve(level)?;
    Ok(null.tail.critical(level))
}
