//! The consensus's options, and its steps in their order: run the members, test the pairs, score, cut and annotate.

use super::cut::Ranking;
use super::knockouts::Knockouts;
use super::members::{Evidence, Member};
use super::panel::Panel;
use super::scores::{Lead, Scores, mean_fit};
use crate::data::{Edge, Expression, Network, Note};
use crate::measure::lagged::{Lagged, Steps};
use crate::measure::{Correlation, PairMeasure};
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};
use crate::significance::{self, Verdicts};
use crate::{Result, bad_usage};

/// A run of the lagged member takes 63% of the steps, to fit the target's own past and up to five regulators. With fewer
/// steps than this it could fit anything.
const FEWEST_STEPS: usize = 10;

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

/// The order of the samples in time.
struct Time {
    steps: Steps,
    lagged: Lagged,
}

impl Time {
    /// `None` unless there are enough steps to use. The summary is told either way, if the samples have times.
    fn find(task: &Task, network: &mut Network) -> Result<Option<Self>> {
        let layout = task.data.layout();
        let series = match layout.design.series(&layout.samples) {
            Ok(series) if series.is_empty() => return Ok(None),
            Ok(series) => series,
            Err(cause) => {
                network.notes.push(Note::warning(format!("time is not used: {cause}")));
                return Ok(None);
            }
        };
        let steps = Steps::new(&series);
        if steps.count() < FEWEST_STEPS {
            network.notes.push(Note::warning(format!("time is not used: there are fewer than {FEWEST_STEPS} steps")));
            return Ok(None);
        }
        network.notes.push(Note::new(format!("using the order of time in {} series", series.len())));
        let lagged = Lagged::new(task.data, &steps, task.context)?;
        Ok(Some(Self { steps, lagged }))
    }
}

impl Consensus {
    fn check(&self) -> Result<()> {
        if Member::from_labels(&self.members)?.is_empty() {
            bad_usage!("`--members` needs at least one member");
        }
        Ok(())
    }

    /// The effects of the perturbations, if any regulator was perturbed.
    fn knockouts(&self, data: &Expression, network: &mut Network) -> Option<Knockouts> {
        let design = &data.layout().design;
        if design.perturbed.is_empty() || (design.is_guessed && self.no_screen) {
            return None;
        }
        let knockouts = Knockouts::new(data, &design.perturbed);
        if knockouts.count() == 0 {
            return None;
        }
        let how =
            if design.is_guessed { " in the ranking, as a knock-out screen (`--no-screen` ignores that)" } else { "" };
        network.notes.push(Note::new(format!("using the perturbations of {} regulators{how}", knockouts.count())));
        Some(knockouts)
    }

    /// Every test of every pair that the data allow. Guessed perturbations were chosen by the values that they would be
    /// tested on, so they are not tested.
    fn test(&self, time: Option<&Time>, knockouts: Option<&Knockouts>, task: &Task) -> Result<Verdicts> {
        let data = task.data;
        let design = &data.layout().design;
        let context = &task.context.whole();
        let mut tests = significance::Evidence::new(data);
        tests.add_correlation(Correlation::Pearson, context)?;
        if !data.layout().ranks_follow_depth {
            tests.add_correlation(Correlation::Spearman, context)?;
        }
        if let Some(time) = time {
            tests.add_lagged(&time.steps, &time.lagged, context)?;
        }
        if let Some(knockouts) = knockouts
            && !design.is_guessed
            && let Some(noise) = knockouts.noise(data, &design.perturbed)
        {
            for regulator in (0..data.n_regulators()).filter(|&regulator| knockouts.is_testable(regulator)) {
                tests.add_source(regulator, |target| knockouts.p_value(regulator, target, &noise));
            }
        }
        Ok(tests.verdicts(self.alpha))
    }
}

/// All that is known of the edges.
struct Findings {
    members: Vec<Member>,
    evidence: Evidence,
    time: Option<Time>,
    knockouts: Option<Knockouts>,
    verdicts: Verdicts,
}

impl Findings {
    /// Combines everything into one score per edge, and leaves the members' tables on their common scale.
    fn score(&mut self, data: &Expression, network: &mut Network) -> Scores {
        let lead = if self.verdicts.time_shows_edges { Lead::Time } else { Lead::Static };
        if self.time.is_some() && lead == Lead::Static {
            let text = "time counts for little: no gene predicts another's next time point beyond chance";
            network.notes.push(Note::new(text));
        }
        let mut scores = Scores::add_up(&self.members, &mut self.evidence, data.n_regulators(), lead);

        // In a screen an edge shows in one sample, which makes no correlation significant.
        if !data.layout().design.is_screen(data.n_samples()) {
            scores.discount_unrelated(&self.verdicts, self.knockouts.as_ref());
        }

        let mean_fit = mean_fit(&self.evidence.fits);
        let hub_power = scores.hub_power(mean_fit, lead);
        scores.favour_hubs(hub_power);
        network.record("mean_ridge_fit", mean_fit);
        network.record("hub_prior_power", hub_power);

        if let Some(knockouts) = &self.knockouts {
            scores.weigh_by_effects(knockouts);
        }
        scores
    }

    /// A number with the sign of the effect that perturbations or time show for an edge; 0 leaves it to the correlation.
    fn effect(&self, edge: &Edge) -> f64 {
        // In standard deviations. Noise alone moves a gene this far once in twenty times.
        const LEAST_MOVE: f64 = 2.0;
        let (regulator, target) = edge.ends();
        if let Some(knockouts) = &self.knockouts {
            let effect = knockouts.effect(regulator, target);
            if effect.abs() > LEAST_MOVE {
                return effect;
            }
        }
        self.time.as_ref().map_or(0.0, |time| time.lagged.pair(regulator, target))
    }

    /// Signs the edges, and adds a column for each member, one for the perturbations and one for q.
    fn annotate(self, mut network: Network, regulators: usize) -> Network {
        for edge in &mut network.edges {
            *edge = edge.signed(self.effect(edge));
        }
        let pairs: Vec<(usize, usize)> = network.edges.iter().map(Edge::ends).collect();
        for (member, table) in self.members.iter().zip(self.evidence.tables) {
            let values = pairs.iter().map(|&(regulator, target)| f64::from(table[target * regulators + regulator]));
            network = network.with_numbers(&member.label, values);
        }
        if let Some(knockouts) = &self.knockouts {
            let moves = pairs.iter().map(|&(regulator, target)| knockouts.effect(regulator, target));
            network = network.with_numbers("knockout", moves);
        }
        network = network.with_numbers("q", pairs.iter().map(|&pair| self.verdicts.q_value(pair)));

        // Marking the same edges again makes `kept` the last column.
        let kept = network.kept().unwrap_or_default().to_vec();
        network.keeping(|row, _| kept[row])
    }
}

impl Method for Consensus {
    fn run(&self, task: &Task) -> Result<Network> {
        let data = task.data;
        // Unless a list is asked for, only the default network is written.
        let listed = Task { listed: Some(task.listed.unwrap_or(0)), ..*task }.directed_length()?;
        let mut network = Network::default();

        let time = Time::find(task, &mut network)?;
        let mut members = Member::from_labels(&self.members)?;
        if time.is_some() {
            members.push(Member::lagged());
        }
        let panel = Panel::new(&members, time.as_ref().map(|time| &time.lagged), task)?;
        network.record("trees", panel.forest.trees);
        network.record("selection_runs", panel.runs);
        let evidence = panel.run()?;

        let knockouts = self.knockouts(data, &mut network);
        let verdicts = self.test(time.as_ref(), knockouts.as_ref(), task)?;
        let mut findings = Findings { members, evidence, time, knockouts, verdicts };

        let scores = findings.score(data, &mut network);
        let has_regulator_list = data.layout().regulators.is_some();
        let ranking = Ranking { scores: &scores, has_regulator_list, verdicts: &findings.verdicts };
        let network = ranking.network(listed, network);
        Ok(findings.annotate(network, data.n_regulators()))
    }

    fn is_linear(&self) -> bool {
        Member::from_labels(&self.members).unwrap_or_default().iter().all(Member::is_linear)
    }

    fn can_split(&self) -> bool {
        true
    }

    fn lags(&self) -> usize {
        1
    }
}
