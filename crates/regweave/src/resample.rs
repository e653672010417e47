//! The one resampling loop.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::data::{Design, Edge, Expression, Layout, Replicates};
use crate::methods::Method;
use crate::random::{self, Stream};
use crate::stats::ExactSum;
use crate::structure::EDGES_PER_GENE;
use crate::{Context, Edges, Request, Result, infer};

crate::choice! {
    /// How resamples are drawn.
    pub enum Resampling {
        /// 63% of the samples, without replacement; repeated samples would look like dependence
        Subsample,
        /// As many samples as there are, with replacement
        Replace,
    }
}

impl Resampling {
    /// Which of `count` units a resample holds.
    pub(crate) fn draw(self, count: usize, stream: &mut Stream) -> Vec<usize> {
        let mut drawn = match self {
            Self::Replace => (0..count).map(|_| stream.random_range(0..count)).collect(),
            Self::Subsample => {
                let size = ((0.632 * count as f64).round() as usize).max(4).min(count);
                random::permutation(count, stream)[..size].to_vec()
            }
        };
        drawn.sort_unstable();
        drawn
    }
}

/// How often the networks of the resamples held one pair of genes.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Vote {
    /// The lower gene and the higher.
    pub pair: (u32, u32),
    /// In how many they were joined at all.
    pub joined: u32,
    /// In how many the edge could point away from the lower gene, and from the higher. An undirected one counts for both.
    pub away: [u32; 2],
    /// The sum of the pair's scores.
    pub scores: ExactSum,
    /// The sum of its signs.
    pub signs: i32,
}

/// The networks of all resamples, pair by pair.
pub struct Votes {
    pub(crate) resamples: usize,
    /// Sorted by pair.
    pub(crate) pairs: Vec<Vote>,
}

impl Votes {
    /// The share of resamples whose network holds `edge`.
    pub(crate) fn support(&self, edge: &Edge) -> f64 {
        let Ok(at) = self.pairs.binary_search_by_key(&edge.pair(), |vote| vote.pair) else { return 0.0 };
        let vote = &self.pairs[at];
        f64::from(if edge.directed { vote.away[usize::from(edge.source > edge.target)] } else { vote.joined })
            / self.resamples as f64
    }
}

/// Adds up the votes for each pair. The sort is quick on a few sorted runs.
fn add_up(votes: &mut Vec<Vote>, count_both: bool) {
    votes.sort_by_key(|vote| vote.pair);
    votes.dedup_by(|next, sum| {
        if next.pair == sum.pair {
            sum.away = [sum.away[0] + next.away[0], sum.away[1] + next.away[1]];
            if count_both {
                sum.joined += next.joined;
                sum.signs += next.signs;
                sum.scores.merge(next.scores);
            }
        }
        next.pair == sum.pair
    });
}

/// One resample, made of whole units. For a method that looks `lags` time points back it is made of whole series, or,
/// with fewer than five, of blocks of consecutive time points; each becomes a series of its own.
fn draw(data: &Expression, lags: usize, resampling: Resampling, stream: &mut Stream) -> Expression {
    // Fewer series or units would give only a few different resamples.
    const FEWEST_RUNS: usize = 5;
    let Layout { design: whole, samples, dependence, .. } = data.layout();
    let mut runs: Vec<Vec<usize>> = dependence.units.clone();
    if runs.len() < FEWEST_RUNS {
        runs = (0..data.n_samples()).map(|sample| vec![sample]).collect();
    }
    let in_time = lags > 0 && !whole.times.is_empty();
    if let (true, Ok(series)) = (in_time, whole.series(samples)) {
        let length = (series.iter().map(Vec::len).sum::<usize>() as f64).cbrt().ceil() as usize;
        let blocks = |points: &Vec<Replicates>| -> Vec<Vec<usize>> {
            (0..points.len().saturating_sub(lags).max(1))
                .step_by(length)
                .map(|at| points[at..points.len().min(at + length + lags)].concat())
                .collect()
        };
        runs = match series.len() >= FEWEST_RUNS {
            true => series.iter().map(|points| points.concat()).collect(),
            false => series.iter().flat_map(blocks).collect(),
        };
    }
    let (mut chosen, mut design) = (Vec::new(), Design { is_guessed: whole.is_guessed, ..Design::default() });
    for (copy, run) in resampling.draw(runs.len(), stream).into_iter().enumerate() {
        for &sample in &runs[run] {
            chosen.push(vec![sample]);
            design.times.extend(whole.times.get(sample).map(|(_, time)| (copy.to_string(), *time)));
            design.perturbed.extend(whole.perturbed.get(sample).cloned());
        }
    }
    data.resampled(chosen, design)
}

/// Runs `method` on `resamples` resamples of the data.
pub(crate) fn vote(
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
    let each =
        Request { edges: length.map_or(Edges::Own, Edges::Best), priors: request.priors.clone(), ..Request::default() };
    let run = |resample: usize| -> Result<Vec<Vote>> {
        let seed = random::derive(context.seed, &format!("resample {resample}"));
        let inner =
            Context { seed, max_memory: context.max_memory / rayon::current_num_threads() as u64, ..context.inner() };
        let drawn =
            draw(data, method.lags(), request.resampling, &mut random::stream(context.seed, "resamples", resample));
        let network = infer::list(method, &drawn, &each, &inner)?;
        let vote = |edge: &Edge| {
            let mut scores = ExactSum::default();
            scores.add(edge.score);
            let away =
                [edge.source < edge.target, edge.source > edge.target].map(|away| u32::from(away || !edge.directed));
            Vote { pair: edge.pair(), joined: 1, away, scores, signs: edge.sign.into() }
        };
        let mut votes: Vec<Vote> = network.kept_edges().take(length.unwrap_or(usize::MAX)).map(vote).collect();
        add_up(&mut votes, false);
        Ok(votes)
    };
    let pieces = context.split(resamples, |units| {
        let failed = std::sync::OnceLock::new();
        let workers = context.fold("resampling", units, Vec::new, |votes, resample| {
            if failed.get().is_none() {
                votes.extend(run(resample).map_err(|error| failed.set(error)).into_iter().flatten());
                add_up(votes, true);
            }
        })?;
        failed.into_inner().map_or(Ok(workers.concat()), Err)
    })?;
    let mut pairs = pieces.concat();
    add_up(&mut pairs, true);
    Ok(Votes { resamples, pairs })
}
