//! The null of the conditional mutual information I(x; y | z) among three unrelated genes.
//!
//! A stage shuffles some genes to pair and a few more to condition on, and draws every pair given each of those few.
//! There are no tiers here.

use super::null::{Null, StagePlan};
use super::shuffle::Shuffler;
use super::tail::Stage;
use crate::data::Expression;
use crate::measure::information::triplets::Triplets;
use crate::measure::information::{Estimator, Tuning};
use crate::{Context, Result, random};

/// Each pair of shuffled genes is conditioned on this many others. More would need fewer shuffles for the same number
/// of draws, but the draws of one pair are not independent.
const N_GIVEN: usize = 32;
/// A stage holds all its draws at once, so it has no more than this many, which take 32 MB.
const MOST_DRAWS: f64 = 4e6;

/// The least conditional information whose p-value is at most `level`.
pub(crate) fn shuffled_conditional_threshold(
    estimator: Estimator,
    tuning: &Tuning,
    level: f64,
    data: &Expression,
    context: &Context,
) -> Result<f64> {
    let context = context.inner();
    let shuffler = Shuffler::new(data);
    let sampler = move |plan: StagePlan| {
        // m genes to pair give about m² / 2 × N_GIVEN draws.
        let n_paired = ((2.0 * plan.draws / N_GIVEN as f64).sqrt().ceil() as usize).max(2);
        let genes = pick_genes(n_paired + N_GIVEN, data.n_genes(), plan.stage, context.seed);
        let shuffled = shuffler.copies(genes, random::derive(context.seed, &format!("null triplets {}", plan.stage)));
        let triplets = estimator.triplets(tuning, &shuffled, n_paired, &context)?;
        let draws = context.map("", 0..n_paired, || (), |(), x| draws_with_earlier_genes(&*triplets, x, n_paired))?;
        Ok(keep_largest(draws.concat(), plan.keep))
    };
    let most_draws = estimator.effort().allowed_draws(data.n_samples()).min(MOST_DRAWS);
    let mut null = Null::new(Box::new(sampler), most_draws)?;
    null.resolve(level)?;
    Ok(null.tail.threshold(level))
}

/// `count` random genes. Every gene takes its turn before any takes a second one.
fn pick_genes(count: usize, n_genes: usize, stage: usize, seed: u64) -> Vec<usize> {
    let mut stream = random::stream(seed, "null triplets", stage);
    let mut genes = Vec::new();
    while genes.len() < count {
        genes.extend(random::permutation(n_genes, &mut stream));
    }
    genes.truncate(count);
    genes
}

/// I(x; y | z) for every gene y before `x`, and every z of the genes that follow the first `n_paired`.
fn draws_with_earlier_genes(triplets: &dyn Triplets, x: usize, n_paired: usize) -> Vec<f64> {
    let mut draws = vec![0.0; x * N_GIVEN];
    for (y, of_pair) in draws.chunks_mut(N_GIVEN).enumerate() {
        // The synergy is I(x; y | z) - I(x; y).
        triplets.synergies(y, x, n_paired..n_paired + N_GIVEN, of_pair);
        let information = triplets.information().get(y, x);
        for value in of_pair {
            *value = (*value + information).max(0.0);
        }
    }
    draws
}

fn keep_largest(mut values: Vec<f64>, keep: usize) -> Stage {
    let draws = values.len() as f64;
    let largest_first = |a: &f64, b: &f64| b.total_cmp(a);
    if values.len() > keep {
        values.select_nth_unstable_by(keep, largest_first);
        values.truncate(keep);
    }
    values.sort_unstable_by(largest_first);
    Stage { top: values, draws }
}
