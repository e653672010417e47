//! The structural equation model `x = B x + e` (Xiong et al. 2004), fitted by maximum likelihood.
//!
//! The likelihood splits over strongly connected components. A gene outside every loop is a least-squares fit; within a
//! loop, each gene's row of `B` has an exact update, which is repeated until nothing moves.

use std::collections::HashMap;
use std::rc::Rc;

use petgraph::graph::DiGraph;
use serde_json::json;

use super::score::Regression;
use super::space::{SearchOptions, Space, arcs};
use crate::data::{Edge, Network, Note};
use crate::linalg::{self, Cholesky};
use crate::methods::{Method, PriorUse, Task};
use crate::options::Options;
use crate::simd::dot;
use crate::{Result, bad_input, stats};

const MOST_SWEEPS: usize = 500;

/// A structural equation model: searched for, or given as `--structure`.
#[derive(Debug, Clone, Options)]
pub struct Sem {
    /// Let the search form feedback loops; for a few dozen genes
    pub cycles: bool,
    /// Options of the search.
    #[option(flatten)]
    pub search: SearchOptions,
}

/// The genes of one strongly connected component, each with its parents.
type Component = Vec<(usize, Vec<usize>)>;

struct Fit {
    /// Per gene of the component, its standardised coefficients.
    coefficients: Vec<Vec<f64>>,
    /// Minus twice the log-likelihood per sample, up to a constant; infinite if the loop has no solution.
    deviance: f64,
    converged: bool,
    /// Whether a disturbance would grow as it goes round the loop.
    unstable: bool,
}

impl Fit {
    fn new(space: &Space, component: &Component) -> Self {
        let size = component.len();
        let plain: Vec<Regression> =
            component.iter().map(|(gene, parents)| Regression::new(&space.correlations, *gene, parents)).collect();
        let place = |gene: &usize| component.iter().position(|(member, _)| member == gene);
        let places: Vec<Vec<Option<usize>>> =
            component.iter().map(|(_, parents)| parents.iter().map(place).collect()).collect();
        let mut coefficients: Vec<Vec<f64>> = plain.iter().map(|fit| vec![0.0; fit.coefficients.len()]).collect();
        // The total effects, (I - B)⁻¹, and the determinant of I - B follow each update of a row.
        let mut effects: Vec<f64> = (0..size * size).map(|at| f64::from(at % (size + 1) == 0)).collect();
        let (mut determinant, mut variances, mut converged) = (1.0, vec![1.0; size], false);
        for _ in 0..MOST_SWEEPS {
            let mut moved: f64 = 0.0;
            for (row, fit) in plain.iter().enumerate() {
                let feedback: Vec<f64> =
                    places[row].iter().map(|place| place.map_or(0.0, |parent| effects[parent * size + row])).collect();
                let direction: Vec<f64> =
                    fit.inverse.chunks(feedback.len().max(1)).map(|inverse| dot(inverse, &feedback)).collect();
                let length = fit.variance / (effects[row * (size + 1)] - dot(&feedback, &fit.coefficients));
                variances[row] = fit.variance + length * length * dot(&direction, &feedback);
                let mut spread = vec![0.0; size];
                for (at, coefficient) in coefficients[row].iter_mut().enumerate() {
                    let step = fit.coefficients[at] - length * direction[at] - *coefficient;
                    *coefficient += step;
                    moved = moved.max(step.abs());
                    places[row][at]
                        .inspect(|parent| crate::simd::add_scaled(&mut spread, step, &effects[parent * size..]));
                }
                determinant *= 1.0 - spread[row];
                for effects in effects.chunks_mut(size) {
                    crate::simd::add_scaled(effects, effects[row] / (1.0 - spread[row]), &spread);
                }
            }
            converged = moved < 1e-8 || size == 1;
            if converged {
                break;
            }
        }
        let deviance = variances.iter().map(|variance| variance.ln()).sum::<f64>() - 2.0 * determinant.abs().ln();
        let solved = determinant.abs() >= 1e-8 && deviance.is_finite();
        let unstable = solved && size > 1 && {
            let mut within = vec![0.0; size * size];
            (0..size).for_each(|row| {
                places[row]
                    .iter()
                    .zip(&coefficients[row])
                    .for_each(|(place, &value)| _ = place.inspect(|at| within[row * size + at] = value))
            });
            linalg::grows(within, size)
        };
        Self { coefficients, deviance: if solved { deviance } else { f64::INFINITY }, converged, unstable }
    }
}

/// Fits whole structures, and remembers the components that it has seen.
struct Fitter<'a> {
    space: &'a Space<'a>,
    known: HashMap<Component, Rc<Fit>>,
}

impl Fitter<'_> {
    /// The fits of the components that `genes`, which are sorted, form among themselves.
    fn fit(&mut self, parents: &[Vec<usize>], genes: &[usize]) -> Vec<(Component, Rc<Fit>)> {
        let mut graph = DiGraph::<(), (), usize>::default();
        genes.iter().for_each(|_| _ = graph.add_node(()));
        for (child, &gene) in genes.iter().enumerate() {
            graph.extend_with_edges(
                parents[gene]
                    .iter()
                    .filter_map(|parent| genes.binary_search(parent).ok())
                    .map(|parent| (parent, child)),
            );
        }
        if self.known.len() > 200_000 {
            self.known.clear();
        }
        let fit = |members: Vec<petgraph::graph::NodeIndex<usize>>| {
            let mut component: Component =
                members.iter().map(|node| (genes[node.index()], parents[genes[node.index()]].clone())).collect();
            component.sort_unstable();
            (
                component.clone(),
                Rc::clone(
                    self.known
                        .entry(component)
                        .or_insert_with_key(|component| Rc::new(Fit::new(self.space, component))),
                ),
            )
        };
        petgraph::algo::kosaraju_scc(&graph).into_iter().map(fit).collect()
    }

    fn deviance(&mut self, parents: &[Vec<usize>], genes: &[usize]) -> f64 {
        self.space.n_samples() * self.fit(parents, genes).iter().map(|(_, fit)| fit.deviance).sum::<f64>()
    }

    /// Hill climbing with loops allowed. A move adds, deletes, reverses or exchanges a parent.
    fn climb(&mut self, mut parents: Vec<Vec<usize>>, penalty: f64, most: usize) -> Result<(f64, Vec<Vec<usize>>)> {
        let (space, genes): (_, Vec<usize>) = (self.space, (0..parents.len()).collect());
        // An unstable loop has no steady state to measure, and fits exactly as well as its stable mirror image.
        let mut criterion = |parents: &[Vec<usize>]| {
            let deviance: f64 = self
                .fit(parents, &genes)
                .iter()
                .map(|(_, fit)| if fit.unstable { f64::INFINITY } else { fit.deviance })
                .sum();
            space.n_samples() * deviance + 2.0 * penalty * arcs(parents).len() as f64
        };
        let removable = |parents: &[Vec<usize>], child: usize| {
            parents[child]
                .clone()
                .into_iter()
                .filter(move |&parent| !space.task.priors.required.contains(&(parent, child)))
        };
        let mut current = criterion(&parents);
        loop {
            let mut best = None;
            for child in 0..parents.len() {
                space.task.context.check_cancelled()?;
                for removed in removable(&parents, child).map(Some).chain([None]) {
                    let additions =
                        genes.iter().map(|&parent| (parent, child)).chain(removed.map(|parent| (child, parent)));
                    for added in additions
                        .filter(|&(from, to)| space.allows(from, to) && !parents[to].contains(&from))
                        .map(Some)
                        .chain([None])
                    {
                        let mut changed = parents.clone();
                        changed[child].retain(|&parent| Some(parent) != removed);
                        added.inspect(|&(from, to)| changed[to].push(from));
                        // A new loop of two genes can make a parent of the other gene needless as well.
                        let partner = added.map(|(from, _)| from).filter(|&from| parents[from].contains(&child));
                        let needless = partner
                            .into_iter()
                            .flat_map(|gene| removable(&parents, gene).map(move |parent| Some((parent, gene))));
                        for dropped in
                            needless.chain([None]).filter(|_| added.is_none_or(|(_, to)| changed[to].len() <= most))
                        {
                            let mut changed = changed.clone();
                            dropped.inspect(|&(parent, gene)| changed[gene].retain(|&other| other != parent));
                            let value = criterion(&changed);
                            if value < current - 1e-6 {
                                (current, best) = (value, Some(changed));
                            }
                        }
                    }
                }
            }
            let Some(better) = best else { return Ok((current, parents)) };
            parents = better;
        }
    }
}

impl Sem {
    fn structure(&self, fitter: &mut Fitter, network: &mut Network) -> Result<Vec<Vec<usize>>> {
        let (space, task) = (fitter.space, fitter.space.task);
        let lists = |arcs: &[(usize, usize)]| {
            let mut parents = vec![Vec::new(); task.data.n_genes()];
            arcs.iter()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .for_each(|&(parent, child)| parents[child].push(parent));
            parents
        };
        if let Some(given) = &task.priors.structure {
            return Ok(lists(&[&given[..], &task.priors.required].concat()));
        }
        if self.cycles {
            task.context.check_tests(
                3.0 * (task.data.n_genes() as f64).powi(3),
                500.0 * task.data.n_genes() as f64,
                "the search with `--cycles`",
                "`--genes`",
            )?;
        }
        let (acyclic, penalty) = space.search(&self.search, network)?;
        if !self.cycles {
            return Ok(acyclic);
        }
        let [first, second] =
            [acyclic, lists(&task.priors.required)].map(|start| fitter.climb(start, penalty, self.search.max_parents));
        let (first, second) = (first?, second?);
        Ok(if second.0 < first.0 - 1e-6 { second.1 } else { first.1 })
    }
}

/// The log-likelihood on the data's own scale, with AIC and BIC. Exogenous genes have free covariances; means are not
/// counted as parameters.
fn indices(space: &Space, deviance: f64, n_arcs: usize) -> serde_json::Value {
    let (data, n) = (space.task.data, space.n_samples());
    let exogenous: Vec<usize> =
        (0..data.n_regulators()).filter(|gene| space.task.priors.exogenous.contains(gene)).collect();
    let joint = Cholesky::new(&space.correlations.among(&exogenous), exogenous.len())
        .map_or(0.0, |factor| factor.ln_determinant());
    let scales: f64 = data
        .map_genes(|_, values| {
            (std::f64::consts::TAU * stats::variance(&values) * (values.len() - 1) as f64 / n).ln() + 1.0
        })
        .iter()
        .sum();
    let likelihood = -(deviance + n * (joint + scales)) / 2.0;
    let parameters = (n_arcs + data.n_genes()) as f64 + stats::choose(exogenous.len(), 2);
    json!({ "log_likelihood": likelihood, "parameters": parameters, "aic": 2.0 * (parameters - likelihood), "bic": n.ln() * parameters - 2.0 * likelihood })
}

impl Method for Sem {
    fn run(&self, task: &Task) -> Result<Network> {
        let (space, mut network) = (Space::new(task)?, Network::default());
        let mut fitter = Fitter { space: &space, known: HashMap::new() };
        let mut parents = self.structure(&mut fitter, &mut network)?;
        let mut fits = fitter.fit(&parents, &(0..parents.len()).collect::<Vec<_>>());
        fits.sort_by_key(|(component, _)| component[0].0);
        let (mut weights, mut in_loop) = (Vec::new(), Vec::new());
        for (component, fit) in &fits {
            let genes: Vec<usize> = component.iter().map(|(gene, _)| *gene).collect();
            let names = || crate::examples(genes.iter().map(|&gene| &task.data.genes()[gene]));
            if fit.deviance.is_infinite() {
                bad_input!(
                    "the loop through {} has no solution. Give each of its genes a parent that the others lack",
                    names()
                );
            }
            network.notes.extend(
                (!fit.converged)
                    .then(|| {
                        format!("the fit of the loop through {} did not converge in {MOST_SWEEPS} sweeps", names())
                    })
                    .map(Note::new),
            );
            network.notes.extend(
                fit.unstable
                    .then(|| format!("the loop through {} is unstable: it has no steady state", names()))
                    .map(Note::new),
            );
            for ((child, own), coefficients) in component.iter().zip(&fit.coefficients) {
                for (at, (&parent, &weight)) in own.iter().zip(coefficients).enumerate() {
                    parents[*child].remove(at);
                    let rise = fitter.deviance(&parents, &genes) - space.n_samples() * fit.deviance;
                    parents[*child].insert(at, parent);
                    network.edges.push(
                        Edge::arrow(parent, *child, if rise.is_finite() { rise.max(0.0) } else { 0.0 }).signed(weight),
                    );
                    weights.push(weight);
                    in_loop.push(genes.len() > 1);
                }
            }
        }
        if task.priors.structure.is_none() && !in_loop.contains(&true) {
            let directions = space.directions(&network.edges.iter().map(Edge::ends).collect::<Vec<_>>());
            network.edges.iter_mut().zip(directions).for_each(|(edge, directed)| edge.directed = directed);
        }
        let fit =
            indices(&space, space.n_samples() * fits.iter().map(|(_, fit)| fit.deviance).sum::<f64>(), weights.len());
        network.notes.push(Note::new(format!(
            "log-likelihood {:.3}, AIC {:.3}",
            fit["log_likelihood"].as_f64().unwrap_or(f64::NAN),
            fit["aic"].as_f64().unwrap_or(f64::NAN)
        )));
        network.record("fit", fit);
        network.record("converged", fits.iter().all(|(_, fit)| fit.converged));
        Ok(network.with_numbers("weight", weights).keeping(|_, _| true))
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn prior_use(&self) -> PriorUse {
        PriorUse::Structure
    }
}
