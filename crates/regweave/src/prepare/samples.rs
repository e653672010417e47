//! The model of the samples: each one's weight and unit, the memory of series, and the components to remove.
//!
//! All of it is judged from a survey of well-measured genes of the whole table, so that choosing genes changes nothing.
//! Each guard acts only on evidence, and a clean table is left as it is.

use super::adjustment::Adjustment;
use super::check::{Check, HiddenStructure, Units};
use super::components::{self, Components};
use super::noise::Noise;
use super::survey::Survey;
use super::units::{self, Grouping};
use super::{Guard, Preparation};
use crate::data::{Dependence, Design};
use crate::{Context, Result, bad_input, linalg};

/// A series' memory is sought in so many of its slowest waves, which is all of them unless it is very long.
const WAVES: usize = 256;
/// Along the pseudotime of cells it lies in a few, and the rest is the noise of counting, whose zeros the null should keep.
const WAVES_OF_CELLS: usize = 16;
/// Components to remove are taken from so many times the usual survey, so that little of them is left in other genes.
const SURVEYS_FOR_COMPONENTS: usize = 5;

/// What is known of the samples before their values are judged.
pub(super) struct Given<'a> {
    pub names: &'a [String],
    /// The samples of each subject that the sheet names.
    pub subjects: Vec<Vec<usize>>,
    pub design: &'a Design,
    /// Orthonormal rows that span the constant and the user's covariates; empty without any.
    pub covariates: &'a [f64],
    /// Rows that span the trend in depth; empty without one.
    pub trend: &'a [f64],
    /// Whether a sample can be judged by how its genes vary: the table is neither a small panel nor cells.
    pub can_be_judged: bool,
    pub are_cells: bool,
    /// Per sample, its weight before it is judged.
    pub weights: Vec<f64>,
}

pub(super) struct SampleModel {
    pub adjustment: Adjustment,
    pub dependence: Dependence,
    pub spreads: Vec<f64>,
}

/// The model so far, and the survey as the methods would see it under that model.
struct Fit<'a> {
    given: &'a Given<'a>,
    survey: &'a Survey,
    weights: Vec<f64>,
    covariates: Vec<f64>,
    adjustment: Adjustment,
    residuals: Survey,
    noise: Option<Noise>,
}

impl<'a> Fit<'a> {
    fn new(given: &'a Given, survey: &'a Survey, weights: Vec<f64>, covariates: Vec<f64>) -> Self {
        let adjustment = Adjustment::new(&weights, &covariates, given.trend);
        let residuals = survey.changed(|gene| adjustment.apply(gene));
        let noise = given.can_be_judged.then(|| Noise::new(&residuals, &adjustment.basis)).flatten();
        Self { given, survey, weights, covariates, adjustment, residuals, noise }
    }

    /// The fit with each weight multiplied by its factor.
    fn reweighted(self, factors: &[f64]) -> Self {
        if factors.iter().all(|&factor| factor == 1.0) {
            return self;
        }
        let weights = self.weights.iter().zip(factors).map(|(weight, factor)| weight * factor).collect();
        Self::new(self.given, self.survey, weights, self.covariates)
    }

    /// A perturbed sample is meant to lie far out, and keeps its weight.
    fn without_noise(self, check: &mut Check) -> Self {
        let Some(mut weights) = self.noise.as_ref().map(Noise::weights) else { return self };
        let design = self.given.design;
        for (weight, genes) in weights.iter_mut().zip(&design.perturbed) {
            if design.is_guessed || !genes.is_empty() {
                *weight = 1.0;
            }
        }
        let named = self.given.names.iter().cloned().zip(weights.iter().copied());
        check.weighted_down = named.filter(|&(_, weight)| weight < 1.0).collect();
        check.weighted_down.sort_by(|a, b| a.1.total_cmp(&b.1));
        self.reweighted(&weights)
    }

    fn without_components(mut self, count: usize, genes: &Survey, check: &mut Check, seed: u64) -> Result<Self> {
        let n_samples = self.weights.len();
        let free_samples = n_samples - (self.adjustment.basis.len() / n_samples).max(1);
        let most = free_samples.min(genes.n_genes()).saturating_sub(1);
        if count > most {
            bad_input!(
                "these genes and samples allow at most {most} components to be removed. Lower `--remove-components`"
            );
        }
        let standardised = genes.changed(|gene| {
            self.adjustment.apply(gene);
            crate::stats::standardise(gene);
        });
        let components = Components::new(&standardised, count);
        linalg::extend_basis(&mut self.covariates, vec![1.0; n_samples]);
        for axis in components.axes_to_remove(&standardised, self.given.names, seed).chunks(n_samples) {
            linalg::extend_basis(&mut self.covariates, self.adjustment.unweighted(axis));
        }
        check.removed_components = components.shares;
        Ok(Self::new(self.given, self.survey, self.weights, self.covariates))
    }

    fn dependence(&self, options: &Preparation, check: &mut Check, context: &Context) -> Result<Dependence> {
        let Given { names, subjects, design, .. } = self.given;
        let standardised = self.residuals.standardised();
        // The knock-outs of one pathway are alike without being copies.
        let may_guess = self.given.can_be_judged && options.guards(Guard::Units) && !design.is_guessed;
        let mut copies = Vec::new();
        let mut grouping = if subjects.is_empty() {
            if may_guess {
                copies = units::near_copies(&standardised, context)?;
            }
            Grouping::within_time_points(&copies, design, names.len())
        } else {
            Grouping::of_subjects(subjects, design, names.len())
        };
        if options.without.contains(&Guard::Units) && grouping.has_repeats() {
            grouping = Grouping::new(Vec::new(), names.len());
        }
        // Neighbours in time are alike too and make no unit, and the replicates of a time point are no news.
        let time_points = design.series_of_timed_samples().concat();
        copies.retain(|group| grouping.units.contains(group) && !time_points.contains(group));
        let likeness = grouping.likeness(&standardised);
        if grouping.has_repeats() {
            let name = |group: &Vec<usize>| group.iter().map(|&sample| names[sample].clone()).collect();
            let near_copies = copies.iter().map(name).collect();
            check.units = Some(Units { count: grouping.units.len(), likeness, near_copies });
        }
        check.memory = grouping.memory(&standardised).filter(|_| !options.without.contains(&Guard::Memory));
        if check.units.is_none() && check.memory.is_none() {
            return Ok(Dependence::default());
        }
        let series = if check.memory.is_some() { grouping.series } else { Vec::new() };
        let waves = if self.given.are_cells { WAVES_OF_CELLS } else { WAVES };
        Ok(Dependence { units: grouping.units, likeness, series, memory: check.memory.unwrap_or(0.0), waves })
    }

    /// A sample of a large unit counts for less, as it repeats what the others say. That holds for subjects and for true
    /// copies. Looser groups are often the conditions of one experiment, whose differences are signal.
    fn with_units_weighted(self, dependence: &Dependence) -> Self {
        const LIKENESS_OF_COPIES: f64 = 0.95;
        if self.given.subjects.is_empty() && dependence.likeness < LIKENESS_OF_COPIES {
            return self;
        }
        let Some(smallest) = dependence.units.iter().map(Vec::len).min() else { return self };
        let mut factors = vec![1.0; self.weights.len()];
        for unit in &dependence.units {
            let factor = dependence.design_effect(smallest) / dependence.design_effect(unit.len());
            unit.iter().for_each(|&sample| factors[sample] = factor);
        }
        self.reweighted(&factors)
    }
}

impl SampleModel {
    /// Judges the samples, and says in `check` what it found. `survey_of` gives a multiple of the usual survey.
    pub fn new(
        given: &Given,
        survey_of: impl Fn(usize) -> Survey,
        options: &Preparation,
        check: &mut Check,
        context: &Context,
    ) -> Result<Self> {
        let survey = &survey_of(1);
        if survey.n_genes() == 0 {
            let adjustment = Adjustment::new(&given.weights, given.covariates, given.trend);
            return Ok(Self { adjustment, dependence: Dependence::default(), spreads: Vec::new() });
        }
        let mut fit = Fit::new(given, survey, given.weights.clone(), given.covariates.to_vec());
        if options.guards(Guard::Weights) {
            fit = fit.without_noise(check);
        }
        if options.remove_components > 0 {
            fit = fit.without_components(
                options.remove_components,
                &survey_of(SURVEYS_FOR_COMPONENTS),
                check,
                context.seed,
            )?;
        }
        let dependence = fit.dependence(options, check, context)?;
        if options.guards(Guard::Weights) {
            fit = fit.with_units_weighted(&dependence);
        }
        if given.can_be_judged || given.are_cells {
            check.structure = components::dominant(&fit.residuals.standardised()).map(|found| HiddenStructure {
                share: found.share,
                group: found.hidden_group.iter().flatten().map(|&sample| given.names[sample].clone()).collect(),
            });
        }
        let spreads = fit.noise.as_ref().map(Noise::spreads).unwrap_or_default();
        Ok(Self { adjustment: fit.adjustment, dependence, spreads })
    }
}
