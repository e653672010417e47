//! The method `sem`: it chooses a structure, fits it, and scores each edge by how much the fit loses without it.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use serde_json::json;

use super::cycles::{self, LoopSearch};
use super::fit::MOST_SWEEPS;
use super::fitter::{Component, Fitter, total_deviance};
use crate::data::{Edge, Expression, Network, Note};
use crate::linalg::Cholesky;
use crate::methods::graphical::search::SearchOptions;
use crate::methods::graphical::space::{Found, Space};
use crate::methods::{Method, PriorUse, Task};
use crate::options::Options;
use crate::{Error, OptionError, Result, bad_input, stats};

/// A structural equation model: searched for, or given as `--structure`.
#[derive(Debug, Clone, Options)]
pub struct Sem {
    /// Let the search form feedback loops; for a few dozen genes
    pub cycles: bool,
    /// Options of the search.
    #[option(flatten)]
    pub search: SearchOptions,
}

/// Each gene's parents in the graph with these `(parent, child)` edges, sorted and without repeats.
fn parent_lists<'a>(n_genes: usize, edges: impl IntoIterator<Item = &'a (usize, usize)>) -> Vec<Vec<usize>> {
    let mut parents = vec![Vec::new(); n_genes];
    for &(parent, child) in BTreeSet::from_iter(edges) {
        parents[child].push(parent);
    }
    parents
}

impl Sem {
    /// All options are of the search, which a given structure replaces. They cannot tell that by themselves, because the
    /// structure is prior knowledge.
    fn refuse_options_of_the_search(&self) -> Result<()> {
        match self.fields().iter().find(|field| field.value != field.declaration.default) {
            Some(field) => {
                let name = field.declaration.name.into();
                Err(Error::Option(OptionError::NoEffect { name, when: "beside `--structure`".into() }))
            }
            None => Ok(()),
        }
    }

    /// Each gene's parents, as they were given or as the search finds them.
    fn structure(&self, space: &Space, fitter: &mut Fitter, network: &mut Network) -> Result<Vec<Vec<usize>>> {
        let Task { data, context, priors, .. } = *space.task;
        if let Some(given) = &priors.structure {
            self.refuse_options_of_the_search()?;
            return Ok(parent_lists(data.n_genes(), given.iter().chain(&priors.required)));
        }
        if !self.cycles {
            return Ok(space.search(&self.search, network)?.parents);
        }

        cycles::check_work(data.n_genes(), context)?;
        let Found { parents: acyclic, penalty } = space.search(&self.search, network)?;
        // The best acyclic graph may mimic a loop with further edges that no single move undoes, so the search also starts
        // from the required edges alone.
        let only_required = parent_lists(data.n_genes(), &priors.required);
        let search = LoopSearch { space, penalty, max_parents: self.search.max_parents };
        search.best_parents([acyclic, only_required], fitter)
    }
}

/// Refuses a loop that has no solution, and adds a note for one whose solution is doubtful.
fn check_loop(component: &Component, data: &Expression, notes: &mut Vec<Note>) -> Result<()> {
    let names = || crate::examples(component.equations.iter().map(|equation| &data.genes()[equation.gene]));
    if component.fit.deviance.is_infinite() {
        bad_input!(
            "the loop through {} has no solution. Give each of its genes a parent that the others lack",
            names()
        );
    }
    if !component.fit.converged {
        let note = format!("the fit of the loop through {} did not converge in {MOST_SWEEPS} sweeps", names());
        notes.push(Note::new(note));
    }
    if component.fit.unstable {
        notes.push(Note::new(format!("the loop through {} is unstable: it has no steady state", names())));
    }
    Ok(())
}

/// The edges into a component's genes, each scored by how far the deviance rises without it. Deleting an edge can split
/// its own component, but changes no other. `parents` is left as it was.
fn scored_edges(component: &Component, parents: &mut [Vec<usize>], n_samples: f64, fitter: &mut Fitter) -> Vec<Edge> {
    let genes = component.genes();
    let mut edges = Vec::new();
    for (&child, coefficients) in genes.iter().zip(&component.fit.coefficients) {
        for (at, &weight) in coefficients.iter().enumerate() {
            let parent = parents[child].remove(at);
            let deviance_without = total_deviance(&fitter.fit_among(parents, &genes));
            parents[child].insert(at, parent);

            let rise = n_samples * deviance_without - n_samples * component.fit.deviance;
            let score = if rise.is_finite() { rise.max(0.0) } else { 0.0 };
            edges.push(Edge::arrow(parent, child, score).signed(weight));
        }
    }
    edges
}

/// Records the log-likelihood on the data's own scale, with AIC and BIC, as lavaan gives them. Exogenous genes have free
/// covariances, and means are not counted as parameters.
fn record_fit(space: &Space, components: &[Component], network: &mut Network) {
    let Task { data, priors, .. } = *space.task;
    let n_samples = space.n_samples();
    let deviance = n_samples * total_deviance(components);

    // The deviance treats exogenous genes as independent. Free covariances add the log-determinant of their correlations.
    let exogenous: Vec<usize> = (0..data.n_regulators()).filter(|gene| priors.exogenous.contains(gene)).collect();
    let factor = Cholesky::new(&space.correlations.among(&exogenous), exogenous.len());
    let exogenous_term = factor.map_or(0.0, |factor| factor.ln_determinant());
    // The deviance is that of standardised genes. A gene of variance s² adds ln(2π s²) + 1.
    let scale_terms =
        data.map_genes(|_, values| (TAU * stats::variance(&values) * (values.len() - 1) as f64 / n_samples).ln() + 1.0);
    let scale_term: f64 = scale_terms.iter().sum();

    let likelihood = -(deviance + n_samples * (exogenous_term + scale_term)) / 2.0;
    // A weight for each edge, a variance for each gene, and a covariance for each pair of exogenous genes.
    let n_parameters = (network.edges.len() + data.n_genes()) as f64 + stats::choose(exogenous.len(), 2);
    let fit = json!({
        "log_likelihood": likelihood,
        "parameters": n_parameters,
        "aic": 2.0 * (n_parameters - likelihood),
        "bic": n_samples.ln() * n_parameters - 2.0 * likelihood,
    });
    let shown = |name: &str| fit[name].as_f64().unwrap_or(f64::NAN);
    network.notes.push(Note::new(format!("log-likelihood {:.3}, AIC {:.3}", shown("log_likelihood"), shown("aic"))));
    network.record("fit", fit);
    network.record("converged", components.iter().all(|component| component.fit.converged));
}

impl Method for Sem {
    fn run(&self, task: &Task) -> Result<Network> {
        let space = Space::new(task)?;
        let mut fitter = Fitter::new(&space.correlations);
        let mut network = Network::default();
        let mut parents = self.structure(&space, &mut fitter, &mut network)?;
        let mut components = fitter.fit(&parents);
        components.sort_by_key(|component| component.equations[0].gene);

        let mut weights: Vec<f64> = Vec::new();
        for component in &components {
            check_loop(component, task.data, &mut network.notes)?;
            network.edges.extend(scored_edges(component, &mut parents, space.n_samples(), &mut fitter));
            weights.extend(component.fit.coefficients.iter().flatten());
        }
        // A given structure keeps its arrows, and equivalence classes are worked out for acyclic graphs only.
        if task.priors.structure.is_none() && !components.iter().any(Component::is_loop) {
            space.mark_directions(&mut network.edges);
        }
        record_fit(&space, &components, &mut network);
        Ok(network.with_numbers("weight", weights).keeping(|_, _| true))
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn prior_use(&self) -> PriorUse {
        PriorUse::Structure
    }
}
