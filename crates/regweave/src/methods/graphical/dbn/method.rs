//! The method `dbn`: it checks the time series, chooses each gene's parents, and lists the edges.

use std::collections::BTreeSet;

use super::unrolled::{Evidence, Transitions, Unrolled};
use crate::data::{Edge, Expression, Network, Note, Replicates};
use crate::measure::Scale;
use crate::measure::conditional::Residuals;
use crate::measure::lagged::Steps;
use crate::methods::graphical::score::Model;
use crate::methods::graphical::search::{EdgeCost, Problem, SearchOptions, best_parents};
use crate::methods::graphical::space::SPARE_SAMPLES;
use crate::methods::{Method, Task};
use crate::options::Options;
use crate::significance::{DefaultThreshold, PAIRS_PER_GENE, PairNull};
use crate::stats::gaussian_information;
use crate::{Result, bad_input};

/// Enough transitions for a gene's own past and one other parent, beside the spare samples.
const FEWEST_TRANSITIONS: usize = SPARE_SAMPLES + 2;
/// Steps in time that differ by no more than this share count as equal, so that rounded time stamps raise no note.
const STEP_TOLERANCE: f64 = 0.01;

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

/// A note on the first step in time that differs from the very first, if there is one.
fn irregular_step(data: &Expression, series: &[Vec<Replicates>]) -> Option<Note> {
    let layout = data.layout();
    let name_of = |point: &Replicates| &layout.samples[point[0]];
    let time_of = |point: &Replicates| {
        let (_, time) = layout.design.times[point[0]];
        time
    };
    let mut first_length = None;
    for points in series {
        for (from, to) in points.iter().zip(points.iter().skip(1)) {
            let length = time_of(to) - time_of(from);
            let usual = *first_length.get_or_insert(length);
            if (length - usual).abs() > STEP_TOLERANCE * usual {
                return Some(Note::new(format!(
                    "time steps are uneven: {} to {} takes {length}, not {usual}. Each step counts as one lag all the same",
                    name_of(from),
                    name_of(to)
                )));
            }
        }
    }
    None
}

/// The null of what a regulator's past adds to a gene's own past.
fn draw_null(model: &Unrolled, series: &[Vec<Replicates>], task: &Task) -> Result<DefaultThreshold> {
    let Task { data, context, .. } = *task;
    let own_pasts: Vec<Vec<usize>> = (0..data.n_genes()).map(|gene| vec![model.own_past(gene)]).collect();
    let n_considered = PAIRS_PER_GENE * data.n_genes();
    let strongest = model.strongest(&own_pasts, n_considered, context)?;

    let steps = Steps::new(series);
    let mut null = PairNull::new(data, &steps, context)?;
    // The null counts one test for each pair, but here a pair is tested in each direction and at each lag.
    null.tests *= (model.n_sources() * (data.n_genes() - 1)) as f64 / data.n_pairs() as f64;
    DefaultThreshold::among_pairs(strongest, n_considered, Scale::Information, null)
}

/// The parents that the search chose.
struct Chosen<'a> {
    model: &'a Unrolled,
    /// Per gene, variables of the model. The first is the gene's own past.
    parents: Vec<Vec<usize>>,
}

impl Chosen<'_> {
    /// The regulators that are parents of `gene` at some lag.
    fn regulators(&self, gene: usize) -> impl Iterator<Item = usize> {
        self.parents[gene][1..].iter().map(|&source| self.model.regulator_of(source))
    }

    fn includes(&self, edge: &Edge) -> bool {
        let (regulator, gene) = edge.ends();
        self.regulators(gene).any(|chosen| chosen == regulator)
    }

    /// Per gene, the regulators to list: the chosen ones whatever their scores, and those of the best edges if the task
    /// asks for a list.
    fn regulators_to_list(&self, task: &Task) -> Result<Vec<Vec<usize>>> {
        let mut lists: Vec<Vec<usize>> = (0..self.parents.len()).map(|gene| self.regulators(gene).collect()).collect();
        let length = if task.listed.is_some() { task.directed_length()? } else { 0 };
        if length > 0 {
            for edge in self.model.strongest(&self.parents, length, task.context)? {
                let (regulator, gene) = edge.ends();
                lists[gene].push(regulator);
            }
        }
        Ok(lists)
    }

    /// The edges to list, each with its best lag. The score is the likelihood ratio statistic, which is twice the gain
    /// over all samples.
    fn edges(&self, n_samples: f64, task: &Task) -> Result<(Vec<Edge>, Vec<f64>)> {
        let lists = self.regulators_to_list(task)?;
        let by_gene = task.context.map("listing", 0..lists.len(), Residuals::default, |residuals, gene| {
            let mut edges = Vec::new();
            if lists[gene].is_empty() {
                return edges;
            }
            let evidence = self.model.evidence(gene, &self.parents[gene], residuals);
            for &regulator in BTreeSet::from_iter(&lists[gene]) {
                if regulator != gene {
                    let Evidence { gain, lag } = evidence[regulator];
                    let edge = Edge::arrow(regulator, gene, 2.0 * n_samples * gain.abs()).signed(gain);
                    edges.push((edge, lag as f64));
                }
            }
            edges
        })?;
        Ok(by_gene.into_iter().flatten().unzip())
    }
}

impl Dbn {
    fn search<'a>(&self, model: &'a Unrolled, n_samples: usize, cost: &EdgeCost, task: &Task) -> Result<Chosen<'a>> {
        let first_child = model.present(0);
        // Pairs of heavy-tailed genes have a higher threshold than the one in the penalty.
        let passes_own_threshold = |parent: usize, child: usize| match &cost.null {
            Some(null) if parent < model.n_sources() => {
                let genes = (model.regulator_of(parent), child - first_child);
                null.tier_thresholds.passes(genes, gaussian_information(model.correlation(parent, child)))
            }
            // Past the sources lie only the genes' own pasts, which are required.
            _ => true,
        };
        let own_pasts: Vec<(usize, usize)> =
            (0..task.data.n_genes()).map(|gene| (model.own_past(gene), model.present(gene))).collect();
        let problem = Problem {
            model,
            n_variables: model.n_variables(),
            n_sources: model.n_sources(),
            first_child,
            n_samples: n_samples as f64,
            penalty: cost.penalty,
            // The gene's own past takes one more sample.
            max_parents: self.search.max_parents.min(n_samples - SPARE_SAMPLES - 1),
            n_candidates: self.search.candidates,
            tabu: self.search.tabu,
            required: &own_pasts,
            allowed: &passes_own_threshold,
        };
        let parents = best_parents(&problem, task.context)?.split_off(first_child);
        Ok(Chosen { model, parents })
    }
}

impl Method for Dbn {
    fn run(&self, task: &Task) -> Result<Network> {
        let data = task.data;
        let layout = data.layout();
        if layout.design.times.is_empty() {
            bad_input!(
                "dbn needs time stamps. Give `--samples`, a sheet with the columns `sample`, `time` and, for several series, `series`"
            );
        }
        let series = layout.design.series(&layout.samples)?;
        let transitions = Transitions { series: &series, lags: self.lags, centre_series: self.centre_series };
        let n_transitions = transitions.count();
        if n_transitions < FEWEST_TRANSITIONS {
            bad_input!(
                "too few time points: {n_transitions} have {} earlier ones in their series, and dbn needs {FEWEST_TRANSITIONS}",
                self.lags
            );
        }
        let mut network = Network::default();
        if let Some(note) = irregular_step(data, &series) {
            network.notes.push(note);
        }

        let model = Unrolled::new(data, &transitions, task.context)?;
        let taken_by_covariates = data.n_samples() - data.free_samples();
        let n_samples = n_transitions.saturating_sub(taken_by_covariates).max(FEWEST_TRANSITIONS);
        let draw_null = || draw_null(&model, &series, task);
        let cost = self.search.edge_cost(n_samples as f64, model.n_sources(), draw_null, &mut network)?;
        let chosen = self.search(&model, n_samples, &cost, task)?;

        let (edges, lags) = chosen.edges(n_samples as f64, task)?;
        network.edges = edges;
        network.record("transitions", n_transitions);
        network = network.with_numbers("lag", lags).keeping(|_, edge| chosen.includes(edge));
        if let Some(null) = &cost.null {
            // The null is one of gains per sample.
            network = null.hold(network, |_, edge| edge.score / (2.0 * n_samples as f64));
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
