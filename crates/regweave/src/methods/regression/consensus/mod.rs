//! The consensus: randomise, infer, combine.
//!
//! Each member's evidence is put on one scale, as a multiple of what a target's average regulator gets, and added up.
//! One quantity adapts the sum to the data: how well ridge regression predicts a target on new samples. Where it
//! predicts well, the data can support conditioning on every regulator, and ridge counts. Where it does not, sparse
//! selection counts, and so does the prior that a gene with some clear targets is more likely a regulator than a target.
//!
//! That evidence is relative: a gene that nothing regulates has a best regulator too. So it is lowered by the chance
//! that the two genes are unrelated, which comes from tests of the pair alone.

mod cut;
mod knockouts;
mod members;
mod ridge;
mod stepwise;

use crate::data::{Edge, Network, Note};
use crate::measure::lagged::{Lagged, Steps};
use crate::measure::{Correlation, PairMeasure};
use crate::methods::registry::STANDALONE;
use crate::methods::{Method, Task, entry};
use crate::options::{Options, SHARE};
use crate::significance::{self, Verdicts};
use crate::{Result, bad_usage};
use knockouts::Knockouts;
use members::{Evidence, Member, Panel};

/// A pair that no test tells from chance loses at most this share of its sum, so that such pairs keep an order.
const DEEPEST_DISCOUNT: f64 = 0.75;
/// Up to there it loses this multiple of the share of unrelated genes. From 1 to 3 the benchmarks hardly differ.
const DISCOUNT_PER_SHARE: f64 = 2.0;
/// Where time shows edges, the members that ignore it count for this much beside the one that uses it. Where it shows
/// none, that member does.
const LESSER_SHARE: f32 = 0.125;
const FEWEST_TRANSITIONS: usize = 10;
/// With this many genes the prior on regulators has half its weight; among a few, a hub cannot be told.
const GENES_TO_TELL_HUBS: f64 = 30.0;

/// The recommended method: randomised regression, ridge regression and a forest, with whatever is known of time and
/// perturbations.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct Consensus {
    /// What is combined, with commas: stepwise, ridge, or any method, with its options after colons
    #[option(default = ["stepwise", "forest", "ridge"].map(String::from).to_vec(), alias = "methods")]
    pub members: Vec<String>,
    /// The false discovery rate of the default network
    #[option(default = 0.05, range = SHARE)]
    pub alpha: f64,
    /// Do not use a knock-out screen that was told from the values, without `perturbed`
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

/// Scales the members' tables, and returns their weighted sum. `time_leads` if time has shown some edge.
fn add_up(members: &[(String, Member)], evidence: &mut Evidence, regulators: usize, time_leads: bool) -> Vec<f32> {
    let Evidence { tables, fits } = evidence;
    let adapts = !fits.is_empty() && members.iter().any(|(_, member)| matches!(member, Member::Stepwise));
    let mut sums = vec![0.0; tables[0].len()];
    for ((_, member), table) in members.iter().zip(tables) {
        per_target(table, regulators);
        if matches!(member, Member::Ridge) {
            // A regulator that follows a common factor has sizeable coefficients everywhere; only what stands out counts.
            per_regulator(table, regulators, |mean, _| 1.0 / mean.max(1e-6));
        }
        let share = if matches!(member, Member::Lagged) == time_leads { 1.0 } else { LESSER_SHARE };
        for (target, (sums, values)) in sums.chunks_mut(regulators).zip(table.chunks(regulators)).enumerate() {
            let weight = match member {
                Member::Ridge if adapts => fits[target],
                Member::Stepwise if adapts => 1.0 - fits[target],
                _ => 1.0,
            } * share;
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
    }
    sums
}

/// Multiplies the sums by the prior on regulators.
fn favour_hubs(sums: &mut [f32], regulators: usize, fits: &[f32], time_leads: bool, network: &mut Network) {
    let fit = fits.iter().map(|&fit| f64::from(fit)).sum::<f64>() / fits.len().max(1) as f64;
    let targets = (sums.len() / regulators) as f64;
    let power = (1.0 - fit).max(if time_leads { 0.5 } else { 0.0 }) / (1.0 + (GENES_TO_TELL_HUBS / targets).powi(2));
    per_regulator(sums, regulators, |_, deviation| deviation.max(1e-6).powf(power));
    network.record("mean_ridge_fit", fit);
    network.record("hub_prior_power", power);
}

impl Consensus {
    fn members(&self) -> Result<Vec<(String, Member)>> {
        let member = |label: &String| match label.as_str() {
            _ if label.starts_with("consensus") || self.members.iter().filter(|other| *other == label).count() > 1 => {
                bad_usage!("`--members` cannot hold `{label}` twice, or consensus itself")
            }
            "stepwise" => Ok(Member::Stepwise),
            "ridge" => Ok(Member::Ridge),
            "forest" => Ok(Member::Forest),
            _ => Ok(Member::Other(entry::from_label(STANDALONE, label)?.1)),
        };
        self.members.iter().map(|label| Ok((label.clone(), member(label)?))).collect()
    }

    /// The steps in time, if there are enough to use.
    fn steps(task: &Task, network: &mut Network) -> Option<Steps> {
        let layout = task.data.layout();
        let cause = match layout.design.series(&layout.samples) {
            Ok(series) if series.is_empty() => return None,
            Ok(series) if Steps::new(&series).count() >= FEWEST_TRANSITIONS => {
                network.notes.push(Note::new(format!("using the order of time in {} series", series.len())));
                return Some(Steps::new(&series));
            }
            Ok(_) => format!("there are fewer than {FEWEST_TRANSITIONS} steps"),
            Err(cause) => cause.to_string(),
        };
        network.notes.push(Note::warning(format!("time is not used: {cause}")));
        None
    }

    fn knockouts(&self, task: &Task, network: &mut Network) -> Option<Knockouts> {
        let design = &task.data.layout().design;
        if design.perturbed.is_empty() || (design.is_guessed && self.no_screen) {
            return None;
        }
        let knockouts = Some(Knockouts::new(task.data, &design.perturbed)).filter(|found| found.count() > 0)?;
        let how =
            if design.is_guessed { " in the ranking, as a knock-out screen (`--no-screen` ignores that)" } else { "" };
        network.notes.push(Note::new(format!("using the perturbations of {} regulators{how}", knockouts.count())));
        Some(knockouts)
    }

    /// Every test of every pair that the data allow. Guessed perturbations were chosen by the values that they would be
    /// tested on, so they are not tested.
    fn test(&self, time: Option<(&Steps, &Lagged)>, knockouts: Option<&Knockouts>, task: &Task) -> Result<Verdicts> {
        let (data, context) = (task.data, &task.context.whole());
        let mut evidence = significance::Evidence::new(data);
        evidence.add_correlation(Correlation::Pearson, context)?;
        if !data.layout().ranks_follow_depth {
            evidence.add_correlation(Correlation::Spearman, context)?;
        }
        if let Some((steps, lagged)) = time {
            evidence.add_lagged(steps, lagged, context)?;
        }
        if let Some(knockouts) = knockouts.filter(|_| !data.layout().design.is_guessed)
            && let Some(noise) = knockouts.noise(data, &data.layout().design.perturbed)
        {
            for regulator in (0..data.n_regulators()).filter(|&regulator| knockouts.is_testable(regulator)) {
                evidence.add_source(regulator, |target| knockouts.p_value((regulator, target), &noise));
            }
        }
        Ok(evidence.verdicts(self.alpha))
    }
}

/// Lowers each pair's sum by the chance that its genes are unrelated. A perturbed regulator is left to its effects.
///
/// The members also see what shows only given other regulators, which no test of the pair does. So where nearly every
/// gene is regulated, a pair that is not significant is often true and loses little. The more genes are related to no
/// regulator, the more such pairs are noise, and the deeper the discount.
fn discount_chance(sums: &mut [f32], regulators: usize, verdicts: &Verdicts, knockouts: Option<&Knockouts>) {
    let n_genes = sums.len() / regulators;
    let is_unrelated =
        |&target: &usize| (0..regulators).all(|regulator| verdicts.local_rate((regulator, target)) > 0.5);
    let unrelated = (0..n_genes).filter(is_unrelated).count() as f64 / n_genes as f64;
    let depth = (DISCOUNT_PER_SHARE * unrelated).min(DEEPEST_DISCOUNT);
    for (target, sums) in sums.chunks_mut(regulators).enumerate() {
        for (regulator, sum) in sums.iter_mut().enumerate() {
            if knockouts.is_none_or(|knockouts| !knockouts.has(regulator)) {
                *sum *= (1.0 - depth * verdicts.local_rate((regulator, target))) as f32;
            }
        }
    }
}

/// Weighs each edge of a perturbed regulator by how far its target moved.
fn weigh_by_effects(scores: &mut [f32], regulators: usize, knockouts: &Knockouts) {
    let n_genes = scores.len() / regulators;
    for regulator in 0..regulators {
        let factors = knockouts.factors(regulator, n_genes);
        for (score, factor) in scores[regulator..].iter_mut().step_by(regulators).zip(factors) {
            *score = score.sqrt() * factor;
        }
    }
}

/// The sign of the effect that perturbations or time show for an edge; 0 leaves it to the correlation.
fn effect(edge: &Edge, lagged: Option<&Lagged>, knockouts: Option<&Knockouts>) -> f64 {
    // In standard deviations.
    const LEAST_MOVE: f64 = 2.0;
    let (regulator, target) = edge.ends();
    let moved = knockouts.map(|knockouts| knockouts.effect(regulator, target)).filter(|moved| moved.abs() > LEAST_MOVE);
    moved.or_else(|| lagged.map(|lagged| lagged.pair(regulator, target))).unwrap_or(0.0)
}

impl Consensus {
    fn check(&self) -> Result<()> {
        if self.members()?.is_empty() {
            bad_usage!("`--members` needs at least one member");
        }
        Ok(())
    }
}

impl Method for Consensus {
    fn run(&self, task: &Task) -> Result<Network> {
        let regulators = task.data.n_regulators();
        let listed = Task { listed: Some(task.listed.unwrap_or(0)), ..*task }.directed_length()?;
        let mut network = Network::default();
        let steps = Self::steps(task, &mut network);
        let lagged = steps.as_ref().map(|steps| Lagged::new(task.data, steps, task.context)).transpose()?;
        let mut members = self.members()?;
        members.extend(lagged.is_some().then(|| ("lagged".into(), Member::Lagged)));
        let panel = Panel::new(&members, lagged.as_ref(), task)?;
        network.record("trees", panel.forest.trees);
        network.record("selection_runs", panel.runs);
        let mut evidence = panel.run()?;

        let knockouts = self.knockouts(task, &mut network);
        let verdicts = self.test(steps.as_ref().zip(lagged.as_ref()), knockouts.as_ref(), task)?;
        let time_leads = verdicts.time_shows_edges;
        if lagged.is_some() && !time_leads {
            network
                .notes
                .push(Note::new("time counts for little: no gene predicts another's next time point beyond chance"));
        }
        let mut scores = add_up(&members, &mut evidence, regulators, time_leads);
        // In a screen an edge shows in one sample, which no correlation can tell from chance.
        if !task.data.layout().design.is_screen(task.data.n_samples()) {
            discount_chance(&mut scores, regulators, &verdicts, knockouts.as_ref());
        }
        favour_hubs(&mut scores, regulators, &evidence.fits, time_leads, &mut network);
        if let Some(knockouts) = &knockouts {
            weigh_by_effects(&mut scores, regulators, knockouts);
        }
        let has_list = task.data.layout().regulators.is_some();
        let ranking = cut::Ranking { scores: &scores, regulators, has_list, verdicts: &verdicts };
        let mut network = ranking.network(listed, network);
        for edge in &mut network.edges {
            *edge = edge.signed(effect(edge, lagged.as_ref(), knockouts.as_ref()));
        }

        let pairs: Vec<(usize, usize)> = network.edges.iter().map(Edge::ends).collect();
        for ((label, _), table) in members.iter().zip(evidence.tables) {
            let values = pairs.iter().map(|&(regulator, target)| f64::from(table[target * regulators + regulator]));
            network = network.with_numbers(label, values);
        }
        if let Some(knockouts) = &knockouts {
            let moves = pairs.iter().map(|&(regulator, target)| knockouts.effect(regulator, target));
            network = network.with_numbers("knockout", moves);
        }
        // `kept` is the last column.
        let kept = network.kept().unwrap_or_default().to_vec();
        Ok(network.with_numbers("q", pairs.iter().map(|&pair| verdicts.q_value(pair))).keeping(|row, _| kept[row]))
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
