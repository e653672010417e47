//! The one resampling loop.

use std::sync::OnceLock;

use rand::RngExt;

use super::listing::list;
use crate::data::{Design, EDGES_PER_GENE, Expression, Replicates};
use crate::methods::{Edges, Method, Request, Resampling, Votes};
use crate::random::{self, Stream};
use crate::{Context, Result};

/// Fewer series or units would give only a few different resamples.
const FEWEST_GROUPS: usize = 5;

/// Samples that a resample takes or leaves together.
type Group = Vec<usize>;

/// Which of `count` groups a resample holds, in order.
fn choose(resampling: Resampling, count: usize, stream: &mut Stream) -> Vec<usize> {
    match resampling {
        Resampling::Subsample => random::subsample(count, stream),
        Resampling::Replace => {
            let mut drawn: Vec<usize> = (0..count).map(|_| stream.random_range(0..count)).collect();
            drawn.sort_unstable();
            drawn
        }
    }
}

/// Whole series; or, if there are few, blocks of consecutive time points that overlap by `lags`, so that every step in
/// time lies in one block.
fn groups_in_time(series: &[Vec<Replicates>], lags: usize) -> Vec<Group> {
    if series.len() >= FEWEST_GROUPS {
        return series.iter().map(|points| points.concat()).collect();
    }
    // The cube root is the usual length for a block bootstrap (Hall, Horowitz and Jing 1995).
    let n_points: usize = series.iter().map(Vec::len).sum();
    let length = (n_points as f64).cbrt().ceil() as usize;
    let mut blocks = Vec::new();
    for points in series {
        let steps = points.len().saturating_sub(lags).max(1);
        for start in (0..steps).step_by(length) {
            let end = points.len().min(start + length + lags);
            blocks.push(points[start..end].concat());
        }
    }
    blocks
}

/// What resamples are made of, for a method that looks `lags` time points back.
fn groups(data: &Expression, lags: usize) -> Vec<Group> {
    let layout = data.layout();
    if lags > 0
        && !layout.design.times.is_empty()
        && let Ok(series) = layout.design.series(&layout.samples)
    {
        return groups_in_time(&series, lags);
    }
    if layout.dependence.units.len() >= FEWEST_GROUPS {
        return layout.dependence.units.clone();
    }
    (0..data.n_samples()).map(|sample| vec![sample]).collect()
}

/// One resample. Each group in it becomes a series of its own.
fn draw(data: &Expression, groups: &[Group], resampling: Resampling, stream: &mut Stream) -> Expression {
    let whole = &data.layout().design;
    let mut design = Design { is_guessed: whole.is_guessed, ..Design::default() };
    let mut samples = Vec::new();
    for (series, group) in choose(resampling, groups.len(), stream).into_iter().enumerate() {
        for &sample in &groups[group] {
            samples.push(vec![sample]);
            design.times.extend(whole.times.get(sample).map(|(_, time)| (series.to_string(), *time)));
            design.perturbed.extend(whole.perturbed.get(sample).cloned());
        }
    }
    data.resampled(samples, design)
}

fn merged(parts: Vec<Votes>) -> Votes {
    let mut all = Votes::default();
    for part in parts {
        all.merge(part);
    }
    all
}

/// Runs `method` on `resamples` resamples of the data.
pub(super) fn vote(
    method: &dyn Method,
    data: &Expression,
    request: &Request,
    resamples: usize,
    context: &Context,
) -> Result<Votes> {
    let length = match request.edges {
        Edges::Best(count) => Some(count),
        _ => method.only_ranks().then_some(EDGES_PER_GENE * data.n_genes()),
    };
    let edges = length.map_or(Edges::Own, Edges::Best);
    let of_each = Request { edges, priors: request.priors.clone(), ..Request::default() };
    let groups = groups(data, method.lags());

    let run = |resample: usize| -> Result<Votes> {
        let inner = Context {
            seed: random::derive(context.seed, &format!("resample {resample}")),
            // Each thread runs a resample of its own.
            max_memory: context.max_memory / rayon::current_num_threads() as u64,
            ..context.inner()
        };
        let drawn = draw(data, &groups, request.resampling, &mut random::stream(context.seed, "resamples", resample));
        let mut network = list(method, &drawn, &of_each, &inner)?;
        network.has_chosen_cut = of_each.chooses_cut();
        // A method may list more than it was asked for.
        Ok(Votes::of(network.network_edges().take(length.unwrap_or(usize::MAX))))
    };

    let parts = context.split(resamples, |share| {
        let failure = OnceLock::new();
        let by_worker = context.fold("resampling", share, Votes::default, |votes, resample| {
            if failure.get().is_some() {
                return;
            }
            match run(resample) {
                Ok(of_one) => votes.merge(of_one),
                Err(error) => _ = failure.set(error),
            }
        })?;
        match failure.into_inner() {
            Some(error) => Err(error),
            None => Ok(merged(by_worker)),
        }
    })?;
    Ok(merged(parts))
}
