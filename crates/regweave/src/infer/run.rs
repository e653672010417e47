//! The steps of a run, in order.

use super::cut::cut;
use super::listing::{list, tidy};
use super::pearson::Pearson;
use super::{resample, summary};
use crate::data::{Expression, Network};
use crate::methods::{Edges, Method, Request};
use crate::options::Options;
use crate::{Context, Result, bad_input, bad_usage, prepare};

/// With fewer samples no correlation can be told from chance.
const FEWEST_SAMPLES: usize = 4;

/// Runs a method, and cuts its edges as requested.
///
/// ```
/// use regweave::{Context, Edges, Request, methods::Clr};
/// let data = regweave::simulate::example();
/// let network = regweave::infer(&Clr::default(), &data, &Request::of(Edges::Best(10)), &Context::default())?;
/// assert_eq!(network.edges.len(), 10);
/// for edge in &network.edges {
///     let (source, target) = edge.ends();
///     println!("{} {} {}", network.genes[source], network.genes[target], edge.score);
/// }
/// # Ok::<(), regweave::Error>(())
/// ```
pub fn infer(method: &dyn Method, data: &Expression, request: &Request, context: &Context) -> Result<Network> {
    check_options(method, request, context)?;
    check_data(data, request)?;
    let in_form = data.in_form(!method.is_linear(), context)?;
    let request = &Request { priors: request.priors.renumbered(data, in_form)?, ..request.clone() };
    let data = in_form;
    let (clipped, spiky) = prepare::clip_spikes(data);
    let data = if method.is_as_published() { data } else { &clipped };

    let votes = match request.bootstrap {
        Some(resamples) => Some(resample::vote(method, data, request, resamples, context)?),
        None => None,
    };
    let mut network = match votes.as_ref().and_then(|votes| method.consolidate(votes, data)) {
        Some(network) => tidy(network, data)?,
        None => list(method, data, request, context)?,
    };

    let mut pearson = Pearson::new(data, context);
    cut(&mut network, data, request, &mut pearson, context)?;
    pearson.sign(&mut network.edges)?;
    if let Some(votes) = votes {
        let support: Vec<f64> = network.edges.iter().map(|edge| votes.support(edge)).collect();
        network = network.with_numbers("support", support);
    }

    if !spiky.is_empty() {
        network.notes.insert(0, summary::spikes(&spiky, method, data));
    }
    network.notes.extend(summary::housekeeping(&network));
    summary::describe_size(&mut network, data);
    Ok(network)
}

fn check_options(method: &dyn Method, request: &Request, context: &Context) -> Result<()> {
    method.validate()?;
    method.prior_use().check(&request.priors)?;
    request.validate()?;
    if context.splitter.is_some() {
        check_split(method, request)?;
    }
    Ok(())
}

fn check_data(data: &Expression, request: &Request) -> Result<()> {
    let n_genes = data.n_genes();
    let n_samples = data.free_samples();
    if n_samples < FEWEST_SAMPLES {
        let after = if n_samples < data.n_samples() { " left after the covariates" } else { "" };
        bad_input!(
            "too few samples: {n_samples}{after}, and a network needs at least {FEWEST_SAMPLES}. If samples are rows of the table, pass `--genes-in columns`"
        );
    }
    if n_genes < 2 {
        bad_input!("too few genes: {n_genes} can be used, and a network needs at least 2");
    }
    if request.priors.genes().any(|&gene| gene >= n_genes) {
        bad_input!("the prior knowledge names a gene past the {n_genes} that there are");
    }
    let tree_edges = n_genes - 1;
    if request.connect && matches!(request.edges, Edges::Best(count) if count < tree_edges) {
        bad_usage!("`--connect` needs {tree_edges} edges to join {n_genes} genes. Ask for at least that many");
    }
    Ok(())
}

/// Refuses a job that cannot be split into shards.
pub fn check_split(method: &dyn Method, request: &Request) -> Result<()> {
    if request.bootstrap.is_none() && !method.can_split() {
        bad_usage!(
            "this method cannot be split into shards, because its steps depend on each other. With `--bootstrap` its resamples can"
        );
    }
    Ok(())
}
