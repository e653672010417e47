//! The dynamic Bayesian network: each gene is regressed on its own past and on the past of its parents. The model is
//! linear and Gaussian, with no edges inside a time point.

use super::score::{Model, Regression, additions};
use super::search::Problem;
use super::space::SearchOptions;
use crate::data::{Edge, Expression, Network, Note, Replicates};
use crate::measure::conditional::Residuals;
use crate::measure::lagged::Steps;
use crate::measure::{PairMatrix, PairMeasure, Scale, Vectors};
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::significance::{Chance, PAIRS_PER_GENE, PairNull};
use crate::top::Top;
use crate::{Result, bad_input, stats};

/// A dynamic Bayesian network, for one or more time series.
#[derive(Debug, Clone, Options)]
pub struct Dbn {
    /// How many time points back a parent may act
    #[option(default = 1, range = 1..=100)]
    pub lags: usize,
    /// Centre each series first, which removes differences of level between them
    pub centre_series: bool,
    /// Options of the search.
    #[option(flatten)]
    pub search: SearchOptions,
}

/// The variables: the regulators at each lag, then the other genes at lag 1, then all genes now.
struct Unrolled {
    vectors: Vectors,
    /// The rows of the regulators at each lag.
    matrix: PairMatrix,
    regulators: usize,
    n_genes: usize,
}

impl Model for Unrolled {
    fn correlation(&self, a: usize, b: usize) -> f64 {
        if a.min(b) < self.matrix.n_rows() { self.matrix.get(a, b) } else { self.vectors.pair(a, b) }
    }
}

impl Unrolled {
    fn now(&self, gene: usize) -> usize {
        self.vectors.n_genes() - self.n_genes + gene
    }

    fn own_past(&self, gene: usize) -> usize {
        if gene < self.regulators { gene } else { self.matrix.n_rows() + gene - self.regulators }
    }

    /// Per regulator, its best lag and what it adds there, per sample, to the gene's other `parents`; signed.
    fn evidence(&self, gene: usize, parents: &[usize], residuals: &mut Residuals<1>) -> Vec<(f64, usize)> {
        let sources = self.matrix.n_rows();
        let all: Vec<usize> = (0..sources).chain(Some(self.own_past(gene)).filter(|&own| own >= sources)).collect();
        let (mut gains, fit) = (vec![0.0; all.len()], Regression::new(self, self.now(gene), parents));
        additions(
            self,
            self.now(gene),
            &all,
            &parents.iter().map(|&parent| parent.min(sources)).collect::<Vec<_>>(),
            residuals,
            &mut gains,
        );
        parents
            .iter()
            .enumerate()
            .for_each(|(at, &parent)| gains[parent.min(sources)] = fit.loss(at).copysign(fit.coefficients[at]));
        let best_lag = |regulator: usize| {
            let lags = gains[regulator..sources].iter().step_by(self.regulators).copied().zip(1..);
            lags.fold((0.0, 1), |best: (f64, usize), next| if next.0.abs() > best.0.abs() { next } else { best })
        };
        (0..self.regulators).map(best_lag).collect()
    }

    /// The best `count` edges given each gene's parents.
    fn rank(&self, parents: &(dyn Fn(usize) -> Vec<usize> + Sync), count: usize, task: &Task) -> Result<Vec<Edge>> {
        let workers = task.context.fold(
            "scoring",
            0..self.n_genes,
            || (Top::new(count, 0.0), Residuals::default()),
            |(top, residuals), gene| {
                for (regulator, (gain, _)) in self
                    .evidence(gene, &parents(gene), residuals)
                    .into_iter()
                    .enumerate()
                    .filter(|&(regulator, _)| regulator != gene)
                {
                    top.offer(Edge::arrow(regulator, gene, gain.abs()).signed(gain));
                }
            },
        )?;
        Ok(Top::ranked(workers.into_iter().map(|(top, _)| top.unsorted()), count))
    }
}

/// Names the first step in time that differs from the first one.
fn uneven_step(data: &Expression, series: &[Vec<Replicates>]) -> Option<String> {
    let time = |point: &Replicates| data.layout().design.times[point[0]].1;
    let step = |pair: &[Replicates]| time(&pair[1]) - time(&pair[0]);
    let mut pairs = series.iter().flat_map(|series| series.windows(2));
    let usual = step(pairs.next()?);
    let odd = pairs.find(|pair| (step(pair) - usual).abs() > 0.01 * usual)?;
    let [from, to] = [odd[0][0], odd[1][0]].map(|sample| &data.layout().samples[sample]);
    Some(format!(
        "time steps are uneven: {from} to {to} takes {}, not {usual}. Each step counts as one lag all the same",
        step(odd)
    ))
}

impl Dbn {
    fn unroll(&self, series: &[Vec<Replicates>], rows: usize, task: &Task) -> Result<Unrolled> {
        let (regulators, n_genes) = (task.data.n_regulators(), task.data.n_genes());
        let shifted = |gene: usize, lag: usize| {
            let (values, mut column) = (task.data.gene(gene), Vec::with_capacity(rows));
            for series in series.iter().filter(|series| series.len() > self.lags) {
                let mean = |point: &Replicates| point.iter().map(|&at| values[at]).sum::<f64>() / point.len() as f64;
                let level =
                    if self.centre_series { series.iter().map(mean).sum::<f64>() / series.len() as f64 } else { 0.0 };
                column.extend(series[self.lags - lag..series.len() - lag].iter().map(|point| mean(point) - level));
            }
            stats::standardise(&mut column);
            column
        };
        let lagged = (1..=self.lags).flat_map(|lag| (0..regulators).map(move |gene| (gene, lag)));
        let variables: Vec<(usize, usize)> = lagged
            .chain((regulators..n_genes).map(|gene| (gene, 1)))
            .chain((0..n_genes).map(|gene| (gene, 0)))
            .collect();
        task.context.check_memory(
            8.0 * (variables.len() * rows) as f64,
            "the lagged values",
            "fewer `--lags`, `--genes` or `--top-genes`",
        )?;
        let vectors = Vectors::new(variables.into_iter().flat_map(|(gene, lag)| shifted(gene, lag)).collect(), rows);
        Ok(Unrolled {
            matrix: PairMatrix::measure(&vectors, regulators * self.lags, task.context)?,
            vectors,
            regulators,
            n_genes,
        })
    }
}

impl Method for Dbn {
    fn run(&self, task: &Task) -> Result<Network> {
        let (data, layout) = (task.data, task.data.layout());
        if layout.design.times.is_empty() {
            bad_input!(
                "dbn needs time stamps. Give `--samples`, a sheet with the columns `sample`, `time` and, for several series, `series`"
            );
        }
        let series = layout.design.series(&layout.samples)?;
        let rows: usize = series.iter().map(|series| series.len().saturating_sub(self.lags)).sum();
        if rows < 5 {
            bad_input!("too few time points: {rows} have {} earlier ones in their series, and dbn needs 5", self.lags);
        }
        let mut network =
            Network { notes: uneven_step(data, &series).map(Note::new).into_iter().collect(), ..Network::default() };
        let model = self.unroll(&series, rows, task)?;
        let (n, sources) =
            ((rows + data.free_samples()).saturating_sub(data.n_samples()).max(5) as f64, model.matrix.n_rows());

        let chance = || {
            let most = PAIRS_PER_GENE * data.n_genes();
            let strongest = model.rank(&|gene| vec![model.own_past(gene)], most, task)?;
            let steps = Steps::new(&series);
            let mut null = PairNull::new(data, &steps, task.context)?;
            null.tests *= (sources * (data.n_genes() - 1)) as f64 / data.n_pairs() as f64;
            Chance::among(strongest, most, Scale::Information, null)
        };
        let (penalty, chance) = self.search.penalty(n, sources, chance, &mut network)?;
        let allowed = |parent: usize, child: usize| {
            let genes = (parent % model.regulators, child - model.now(0));
            // Past the sources lie only the genes' own pasts, which are required.
            chance.as_ref().filter(|_| parent < sources).is_none_or(|chance| {
                chance.tier_floors.passes(genes, stats::gaussian_information(model.matrix.get(parent, child)))
            })
        };
        let required: Vec<(usize, usize)> =
            (0..data.n_genes()).map(|gene| (model.own_past(gene), model.now(gene))).collect();
        let problem = Problem {
            model: &model,
            n_variables: model.vectors.n_genes(),
            n_sources: sources,
            first_child: model.now(0),
            n_samples: n,
            penalty,
            max_parents: self.search.max_parents.min(n as usize - 4),
            candidates: self.search.candidates,
            tabu: self.search.tabu,
            required: &required,
            allowed: &allowed,
        };
        let parents = problem.solve(task.context)?.split_off(model.now(0));

        // The chosen parents are listed whatever their scores.
        let length = task.listed.map_or(Ok(0), |_| task.directed_length())?;
        let mut wanted: Vec<Vec<usize>> = parents
            .iter()
            .map(|parents| parents[1..].iter().map(|parent| parent % model.regulators).collect())
            .collect();
        let chosen = wanted.clone();
        if length > 0 {
            model
                .rank(&|gene| parents[gene].clone(), length, task)?
                .iter()
                .for_each(|edge| wanted[edge.ends().1].push(edge.ends().0));
        }
        let listed = task.context.map("listing", 0..data.n_genes(), Residuals::default, |residuals, gene| {
            let evidence =
                if wanted[gene].is_empty() { Vec::new() } else { model.evidence(gene, &parents[gene], residuals) };
            let regulators: std::collections::BTreeSet<usize> =
                wanted[gene].iter().copied().filter(|&regulator| regulator != gene).collect();
            let edge = |regulator: usize| {
                (
                    Edge::arrow(regulator, gene, 2.0 * n * evidence[regulator].0.abs()).signed(evidence[regulator].0),
                    evidence[regulator].1 as f64,
                )
            };
            regulators.into_iter().map(edge).collect::<Vec<_>>()
        })?;
        let lags: Vec<f64>;
        (network.edges, lags) = listed.into_iter().flatten().unzip();
        network.record("transitions", rows);
        let mut network =
            network.with_numbers("lag", lags).keeping(|_, edge| chosen[edge.ends().1].contains(&edge.ends().0));
        if let Some(chance) = &chance {
            network = chance.hold(network, |_, edge| edge.score / (2.0 * n));
        }
        network.rank_kept_first();
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn lags(&self) -> usize {
        self.lags
    }
}
