//! The consensus: randomise, infer, combine.
//!
//! Each member's evidence is put on one scale, as a multiple of what a target's average regulator gets, and added up.
//! One quantity adapts the sum to the data: how well ridge regression predicts a target on new samples. Where it
//! predicts well, the data can support conditioning on every regulator, and ridge counts. Where it does not, sparse
//! selection counts, and so does the prior that a gene with some clear targets is more likely a regulator than a target.

mod chance;
mod knockouts;
mod members;
mod ridge;
mod stepwise;

use serde::Serialize;

use crate::data::{Edge, Network};
use crate::measure::Correlation;
use crate::methods::{self, Job, Method};
use crate::options::share;
use crate::simd::dot;
use crate::top::Top;
use crate::{Result, bad_usage};
use knockouts::Knockouts;
use members::{Evidence, Member, Panel, Transitions};

/// This many edges per gene are tested, and so can be kept.
const TESTED_PER_GENE: usize = 10;
/// With time series, the members that ignore time count for this much beside the one that uses it.
const STATIC_SHARE: f32 = 0.125;
const FEWEST_TRANSITIONS: usize = 10;
/// With this many genes the prior on regulators has half its weight; among a few, a hub cannot be told.
const GENES_TO_TELL_HUBS: f64 = 30.0;

/// The recommended method: randomised regression, ridge regression and a forest, with whatever is known of time and
/// perturbations.
#[derive(Debug, Clone, clap::Args, Serialize)]
pub struct Consensus {
    /// What is combined, with commas: stepwise, ridge, or any method, with its options after colons
    #[arg(long, visible_alias = "methods", value_delimiter = ',', default_value = "stepwise,forest,ridge")]
    pub members: Vec<String>,
    /// Keep the edges up to this q-value
    #[arg(long, default_value_t = 0.05, value_parser = share)]
    pub alpha: f64,
    /// Do not look for a knock-out screen in data that come without `perturbed`
    #[arg(long)]
    pub no_screen: bool,
}

/// Divides each target's values by their mean. Two imagined regulators of average evidence join that mean, so that
/// with very few real ones a weak target does not look like a strong one.
fn per_target(table: &mut [f32], regulators: usize) {
    let overall = table.iter().map(|&value| f64::from(value)).sum::<f64>() / table.len() as f64;
    for values in table.chunks_mut(regulators) {
        let mean =
            (values.iter().map(|&value| f64::from(value)).sum::<f64>() + 2.0 * overall) / (regulators + 2) as f64;
        values.iter_mut().for_each(|value| *value *= (1.0 / mean.max(1e-30)) as f32);
    }
}

/// Multiplies each regulator's values by what `factor` makes of their mean and standard deviation.
fn per_regulator(table: &mut [f32], regulators: usize, factor: impl Fn(f64, f64) -> f64) {
    let (mut sums, count) = (vec![(0.0, 0.0); regulators], (table.len() / regulators) as f64);
    for values in table.chunks(regulators) {
        sums.iter_mut()
            .zip(values)
            .for_each(|(sums, &value)| *sums = (sums.0 + f64::from(value), sums.1 + f64::from(value).powi(2)));
    }
    let factors: Vec<f32> = sums
        .iter()
        .map(|&(sum, squares)| factor(sum / count, (squares / count - (sum / count).powi(2)).max(0.0).sqrt()) as f32)
        .collect();
    table
        .chunks_mut(regulators)
        .for_each(|values| values.iter_mut().zip(&factors).for_each(|(value, factor)| *value *= factor));
}

/// Scales the members' tables, and returns their weighted sum with the prior on regulators.
fn combine(
    members: &[(String, Member)],
    Evidence { tables, fits }: &mut Evidence,
    regulators: usize,
    network: &mut Network,
) -> Vec<f32> {
    let has = |wanted: fn(&Member) -> bool| members.iter().any(|(_, member)| wanted(member));
    let (adapts, in_time) = (
        !fits.is_empty() && has(|member| matches!(member, Member::Stepwise)),
        has(|member| matches!(member, Member::Lagged)),
    );
    let mut scores = vec![0.0; tables[0].len()];
    for ((_, member), table) in members.iter().zip(tables) {
        per_target(table, regulators);
        if matches!(member, Member::Ridge) {
            // A regulator that follows a common factor has sizeable coefficients everywhere; only what stands out counts.
            per_regulator(table, regulators, |mean, _| 1.0 / mean.max(1e-6));
        }
        for (target, (scores, values)) in scores.chunks_mut(regulators).zip(table.chunks(regulators)).enumerate() {
            let weight = match member {
                Member::Ridge if adapts => fits[target],
                Member::Stepwise if adapts => 1.0 - fits[target],
                _ => 1.0,
            } * if in_time && !matches!(member, Member::Lagged) { STATIC_SHARE } else { 1.0 };
            scores.iter_mut().zip(values).for_each(|(score, value)| *score += weight * value);
        }
    }
    let fit = fits.iter().map(|&fit| f64::from(fit)).sum::<f64>() / fits.len().max(1) as f64;
    let targets = (scores.len() / regulators) as f64;
    let power = (1.0 - fit).max(if in_time { 0.5 } else { 0.0 }) / (1.0 + (GENES_TO_TELL_HUBS / targets).powi(2));
    per_regulator(&mut scores, regulators, |_, deviation| deviation.max(1e-6).powf(power));
    network.record("mean_ridge_fit", fit);
    network.record("hub_prior_power", power);
    scores
}

impl Consensus {
    fn members(&self) -> Result<Vec<(String, Member)>> {
        let member = |label: &String| match label.as_str() {
            _ if label.starts_with("consensus") || self.members.iter().filter(|other| *other == label).count() > 1 => {
                bad_usage!("--members cannot hold `{label}` twice, or consensus itself")
            }
            "stepwise" => Ok(Member::Stepwise),
            "ridge" => Ok(Member::Ridge),
            "forest" => Ok(Member::Forest),
            _ => methods::from_label(label).map(|(_, method)| Member::Other(method)),
        };
        self.members.iter().map(|label| Ok((label.clone(), member(label)?))).collect()
    }

    fn transitions(job: &Job, network: &mut Network) -> Result<Option<Transitions>> {
        let layout = job.data.layout();
        match layout.design.series(&layout.samples) {
            Ok(series) if series.iter().map(|series| series.len() - 1).sum::<usize>() >= FEWEST_TRANSITIONS => {
                network.notes.push(format!("using the order of time in {} series", series.len()));
                return Transitions::new(job.data, &series, job.context).map(Some);
            }
            Ok(series) if series.is_empty() => {}
            Ok(_) => network
                .notes
                .push(format!("warning: time is not used: there are fewer than {FEWEST_TRANSITIONS} steps")),
            Err(cause) => network.notes.push(format!("warning: time is not used: {cause}")),
        }
        Ok(None)
    }

    fn knockouts(&self, job: &Job, network: &mut Network) -> Option<Knockouts> {
        let given = &job.data.layout().design.perturbed;
        let found = (given.is_empty() && !self.no_screen).then(|| knockouts::find_screen(job.data)).flatten();
        let knockouts = Some(found.as_ref().unwrap_or(given))
            .filter(|perturbed| !perturbed.is_empty())
            .map(|perturbed| Knockouts::new(job.data, perturbed))
            .filter(|knockouts| knockouts.count() > 0)?;
        let how =
            if found.is_some() { ": the table looks like a knock-out screen (--no-screen ignores that)" } else { "" };
        network.notes.push(format!("using the perturbations of {} regulators{how}", knockouts.count()));
        Some(knockouts)
    }
}

/// The correlation of a regulator with a target one time point later, given the target's own past.
fn lagged_correlation(Transitions { past, next, .. }: &Transitions, (regulator, target): (usize, usize)) -> f64 {
    let (alike, memory) = (dot(past.gene(regulator), past.gene(target)), dot(past.gene(target), next.gene(target)));
    let left = (1.0 - alike * alike) * (1.0 - memory * memory);
    if left > 1e-10 { (dot(past.gene(regulator), next.gene(target)) - alike * memory) / left.sqrt() } else { 0.0 }
}

/// The q-values of the best edges, from every test that the data allow.
fn q_values(
    edges: &[Edge],
    transitions: Option<&Transitions>,
    knockouts: Option<&Knockouts>,
    job: &Job,
) -> Result<Vec<f64>> {
    let (data, context) = (job.data, &job.context.whole());
    let mut tests = vec![chance::of_edges(data, Correlation::Pearson, edges, context)?];
    tests.extend(
        (!data.ranks_follow_depth())
            .then(|| chance::of_edges(data, Correlation::Spearman, edges, context))
            .transpose()?,
    );
    if let Some(transitions) = transitions {
        let lagged = |edge: &Edge| lagged_correlation(transitions, edge.ends());
        tests.push(chance::against_shuffled(&transitions.from, Correlation::Pearson, edges, lagged, context)?);
    }
    if let Some(knockouts) = knockouts {
        let p_values = edges.iter().map(|edge| knockouts.p_value(edge.ends().0, edge.ends().1)).collect();
        tests.push(chance::Tested { p_values, weight: 1.0, uneven: Vec::new() });
    }
    Ok(chance::q_values(edges, &tests, data.n_regulators() * (data.n_genes() - 1)))
}

impl Method for Consensus {
    fn run(&self, job: &Job) -> Result<Network> {
        let (regulators, n_genes, mut network) = (job.data.n_regulators(), job.data.n_genes(), Network::default());
        let tested = (TESTED_PER_GENE * n_genes).max(1000);
        let length = Job { listed: job.listed.max(Some(tested)), ..*job }.directed_length()?;
        let (mut members, transitions) = (self.members()?, Self::transitions(job, &mut network)?);
        members.extend(transitions.is_some().then(|| ("lagged".into(), Member::Lagged)));
        let panel = Panel::new(&members, transitions.as_ref(), job)?;
        network.record("trees", panel.forest.trees);
        network.record("selection_runs", panel.runs);
        let mut evidence = panel.run()?;
        let mut scores = combine(&members, &mut evidence, regulators, &mut network);

        let knockouts = self.knockouts(job, &mut network);
        for (knockouts, regulator) in
            knockouts.iter().flat_map(|knockouts| (0..regulators).map(move |regulator| (knockouts, regulator)))
        {
            scores[regulator..]
                .iter_mut()
                .step_by(regulators)
                .zip(knockouts.factors(regulator, n_genes))
                .for_each(|(score, factor)| *score = score.sqrt() * factor);
        }
        let mut top = Top::new(length, 0.0);
        for (target, scores) in scores.chunks(regulators).enumerate() {
            scores
                .iter()
                .enumerate()
                .filter(|&(regulator, _)| regulator != target)
                .for_each(|(regulator, &score)| top.offer(Edge::arrow(regulator, target, f64::from(score))));
        }
        drop(scores);
        let mut edges = Top::ranked([top.unsorted()], length);
        for edge in &mut edges {
            let effect = knockouts
                .as_ref()
                .map(|knockouts| knockouts.effect(edge.ends().0, edge.ends().1))
                .filter(|effect| effect.abs() > 2.0);
            *edge = edge.signed(
                effect
                    .or_else(|| transitions.as_ref().map(|transitions| lagged_correlation(transitions, edge.ends())))
                    .unwrap_or(0.0),
            );
        }

        for ((label, _), table) in members.iter().zip(evidence.tables) {
            network = network.with_numbers(
                label,
                edges.iter().map(|edge| f64::from(table[edge.ends().1 * regulators + edge.ends().0])),
            );
        }
        if let Some(knockouts) = &knockouts {
            network = network
                .with_numbers("knockout", edges.iter().map(|edge| knockouts.effect(edge.ends().0, edge.ends().1)));
        }
        let mut q = q_values(&edges[..edges.len().min(tested)], transitions.as_ref(), knockouts.as_ref(), job)?;
        let found = q.iter().filter(|&&q| q <= self.alpha).count();
        if found == 0 {
            network.notes.push(format!(
                "no edge is more than chance at q = {}. --edges M lists the best M all the same",
                self.alpha
            ));
        } else if found == tested {
            network.notes.push(format!(
                "all {tested} edges that were tested pass; the best of them are the likeliest to be direct"
            ));
        }
        q.resize(edges.len(), 1.0);
        Ok(Network { edges, ..network }
            .with_numbers("q", q.iter().copied())
            .keeping(|at, _| at < tested && q[at] <= self.alpha))
    }

    fn check(&self) -> Result<()> {
        if self.members()?.is_empty() {
            bad_usage!("--members needs at least one member");
        }
        Ok(())
    }

    /// The built-in members predict values, and leave ranks alone where those follow depth.
    fn is_linear(&self) -> bool {
        self.members()
            .unwrap_or_default()
            .iter()
            .all(|(_, member)| !matches!(member, Member::Other(method) if !method.is_linear()))
    }

    fn can_split(&self) -> bool {
        true
    }

    fn lags(&self) -> usize {
        1
    }
}
