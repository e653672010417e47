//! The sample model: how much each sample counts, and which samples repeat each other.
//!
//! # The idea
//!
//! A correlation is a sum over the samples, and its test assumes that they are independent and equally precise. One
//! sample that lies far out in every gene dominates all those sums, and so links unrelated genes. Thirty donors that
//! were each sampled three times are thirty pieces of evidence, and a test that counts ninety finds edges in noise.
//!
//! One gene cannot reveal such a flaw, because its odd values may be biology. Many genes can, because a flaw of a
//! sample shows in nearly all of them, and biology in only some. So the samples are judged once, by a survey of
//! well-measured genes from the whole table, and the result is applied to every gene. The survey has been scaled and
//! transformed, and has no gaps. Each step acts only on evidence, so a clean table gets equal weights and independent
//! samples.
//!
//! # What the model holds
//!
//! | part | meaning | who uses it |
//! | --- | --- | --- |
//! | weights | Per sample, how much it counts: 1 for an ordinary one. | [`Adjustment`] changes the values. |
//! | basis | What is regressed out: covariates, removed components, the trend in depth. | The same. |
//! | units | Groups of samples that repeat each other. Their *likeness* is a gene's typical correlation within one. | [`Dependence`] tells the tests. |
//! | series | Units in order of time. Their *memory* is a gene's typical correlation from one to the next. | The same. |
//! | spreads | Per sample, the noise that is left after weighting. | The null keeps it when it shuffles. |
//!
//! No sample is ever dropped or averaged away.
//!
//! # The steps
//!
//! [`SampleModel::new`] runs them. After a step changes the weights or the basis, the survey is adjusted anew, so each
//! step sees the values as a method would see them by then.
//!
//! 1. **Start from what is [`Given`]**: the user's covariates and, for counts of cells, the trend and weights by depth.
//! 2. **Weight down noisy samples** (`noise.rs`). This comes early, or one failed sample would be the first component.
//! 3. **Remove components**, if `--remove-components` asks for it (`components.rs`).
//! 4. **Find the units and the memory** (`units.rs`). They come from the sheet's subjects and times. Without subjects,
//!    near copies are sought in the values (`copies.rs`). Covariates are out by now, so a batch is not taken for a
//!    unit.
//! 5. **Weight down the samples of large units**, so that a donor with ten samples does not outvote those with one.
//! 6. **Look for a component that still dominates** (`structure.rs`). It may be the biology under study, so it is only
//!    reported.
//!
//! Noise and near copies are not sought in a panel, whose genes are too few, nor in cells, whose values are mostly the
//! noise of counting. What the sheet declares counts in any table. Each finding is written to the [`Check`].
//!
//! Most steps cost a few passes over the survey. The search for near copies compares every two samples.

use super::adjustment::Adjustment;
use super::check::{Check, HiddenStructure, Units};
use super::choices::Guard;
use super::components::Components;
use super::noise::Noise;
use super::options::Preparation;
use super::sample_order::sort_names;
use super::survey::Survey;
use super::units::Grouping;
use super::{copies, structure};
use crate::data::{Dependence, Design};
use crate::{Context, Result, bad_input, linalg, stats};

/// The null seeks a series' memory in so many of its slowest waves, which is all of them unless it is very long.
const WAVES: usize = 256;
/// Along the pseudotime of cells it lies in a few, and the rest is the noise of counting, whose zeros the null should
/// keep.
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
    /// Whether a sample can be judged by how its genes vary: the table is neither a small panel nor cells, and the user
    /// has not turned off all guessing.
    pub can_be_judged: bool,
    pub are_cells: bool,
    /// Per sample, its weight before it is judged.
    pub weights: Vec<f64>,
}

/// What was decided about the samples.
pub(super) struct SampleModel {
    /// The weights and the basis, ready to be applied to a gene.
    pub adjustment: Adjustment,
    /// The units and the series.
    pub dependence: Dependence,
    /// Per sample, how widely its adjusted values spread beside those of the typical sample; empty if all are alike.
    pub spreads: Vec<f64>,
}

impl SampleModel {
    /// Judges the samples, and says in `check` what it found. `take_survey(k)` gives `k` times the usual number of
    /// genes.
    pub fn new(
        given: &Given,
        take_survey: impl Fn(usize) -> Survey,
        options: &Preparation,
        check: &mut Check,
        context: &Context,
    ) -> Result<Self> {
        let survey = take_survey(1);
        if survey.n_genes() == 0 {
            let adjustment = Adjustment::new(&given.weights, given.covariates, given.trend);
            return Ok(Self { adjustment, dependence: Dependence::default(), spreads: Vec::new() });
        }

        let mut fit = Fit::new(given, &survey, given.weights.clone(), given.covariates.to_vec());
        if options.guards(Guard::Weights) {
            fit = fit.weight_down_noisy_samples(check);
        }
        if options.remove_components > 0 {
            let larger_survey = take_survey(SURVEYS_FOR_COMPONENTS);
            fit = fit.remove_components(options.remove_components, &larger_survey, check, context.seed)?;
        }
        let dependence = fit.find_dependence(options, check, context)?;
        if options.guards(Guard::Weights) {
            fit = fit.weight_down_large_units(&dependence);
        }
        if given.can_be_judged || given.are_cells {
            check.structure = fit.find_structure();
        }

        let spreads = fit.noise.as_ref().map(Noise::spreads).unwrap_or_default();
        Ok(Self { adjustment: fit.adjustment, dependence, spreads })
    }
}

/// The model so far: its `weights` and `covariates`, and what follows from those.
struct Fit<'a> {
    given: &'a Given<'a>,
    survey: &'a Survey,
    weights: Vec<f64>,
    /// The user's, and the removed components.
    covariates: Vec<f64>,
    adjustment: Adjustment,
    /// The survey after the adjustment, as the methods would see it.
    residuals: Survey,
    /// Each sample's noise in the residuals, if it can be judged.
    noise: Option<Noise>,
}

impl<'a> Fit<'a> {
    fn new(given: &'a Given, survey: &'a Survey, weights: Vec<f64>, covariates: Vec<f64>) -> Self {
        let adjustment = Adjustment::new(&weights, &covariates, given.trend);
        let residuals = survey.changed(|gene| adjustment.apply(gene));
        let noise = if given.can_be_judged { Noise::new(&residuals, &adjustment.basis) } else { None };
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

    /// The names of `samples`, for the user.
    fn names_of(&self, samples: &[usize]) -> Vec<String> {
        let mut names: Vec<String> = samples.iter().map(|&sample| self.given.names[sample].clone()).collect();
        sort_names(&mut names);
        names
    }

    /// Step 2. A perturbed sample is meant to lie far out, and keeps its weight. In a guessed screen any may be one.
    fn weight_down_noisy_samples(self, check: &mut Check) -> Self {
        let Some(noise) = &self.noise else { return self };
        let mut weights = noise.weights();
        let design = self.given.design;
        for (weight, perturbed_genes) in weights.iter_mut().zip(&design.perturbed) {
            if design.is_guessed || !perturbed_genes.is_empty() {
                *weight = 1.0;
            }
        }
        for (name, &weight) in self.given.names.iter().zip(&weights) {
            if weight < 1.0 {
                check.weighted_down.push((name.clone(), weight));
            }
        }
        check.weighted_down.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        self.reweighted(&weights)
    }

    /// Step 3: adds the first `count` components of `genes` to the covariates.
    fn remove_components(mut self, count: usize, genes: &Survey, check: &mut Check, seed: u64) -> Result<Self> {
        let n_samples = self.weights.len();
        // Centring takes one degree of freedom even without a basis, and one dimension must be left for the methods.
        let n_regressed_out = (self.adjustment.basis.len() / n_samples).max(1);
        let most = (n_samples - n_regressed_out).min(genes.n_genes()).saturating_sub(1);
        if count > most {
            bad_input!(
                "these genes and samples allow at most {most} components to be removed. Lower `--remove-components`"
            );
        }
        let standardised = genes.changed(|gene| {
            self.adjustment.apply(gene);
            stats::standardise(gene);
        });
        let components = Components::new(&standardised, count);
        let constant = vec![1.0; n_samples];
        linalg::extend_basis(&mut self.covariates, constant);
        for axis in components.axes_to_remove(&standardised, self.given.names, seed).chunks(n_samples) {
            linalg::extend_basis(&mut self.covariates, self.adjustment.unweighted(axis));
        }
        check.removed_components = components.shares;
        Ok(Self::new(self.given, self.survey, self.weights, self.covariates))
    }

    /// Step 4: groups the samples into units and series, and measures how far they repeat each other.
    ///
    /// What the sheet declares is no guess, so it counts under `--transform none` too. Only `--without` turns it off.
    fn find_dependence(&self, options: &Preparation, check: &mut Check, context: &Context) -> Result<Dependence> {
        let standardised = self.residuals.standardised();
        let near_copies = self.find_near_copies(&standardised, options, context)?;
        let grouping = self.group(&near_copies, options);

        let likeness = grouping.likeness(&standardised);
        if grouping.has_repeats() {
            let near_copies = self.name_guessed_units(&near_copies, &grouping);
            check.units = Some(Units { count: grouping.units.len(), likeness, near_copies });
        }
        let memory = if options.without.contains(&Guard::Memory) { None } else { grouping.memory(&standardised) };
        check.memory = memory;

        if !grouping.has_repeats() && memory.is_none() {
            return Ok(Dependence::default());
        }
        Ok(Dependence {
            units: grouping.units,
            likeness,
            series: if memory.is_some() { grouping.series } else { Vec::new() },
            memory: memory.unwrap_or(0.0),
            waves: if self.given.are_cells { WAVES_OF_CELLS } else { WAVES },
        })
    }

    /// The groups of near copies; none if they are not to be guessed.
    fn find_near_copies(
        &self,
        standardised: &Survey,
        options: &Preparation,
        context: &Context,
    ) -> Result<Vec<Vec<usize>>> {
        let Given { subjects, design, can_be_judged, .. } = self.given;
        // In a screen, the knock-outs of one pathway are alike without being copies.
        let may_guess = *can_be_judged && subjects.is_empty() && !design.is_guessed && options.guards(Guard::Units);
        if may_guess { copies::find(standardised, context) } else { Ok(Vec::new()) }
    }

    fn group(&self, near_copies: &[Vec<usize>], options: &Preparation) -> Grouping {
        let Given { names, subjects, design, .. } = self.given;
        let grouping = if subjects.is_empty() {
            Grouping::within_time_points(near_copies, design, names.len())
        } else {
            Grouping::of_subjects(subjects, design, names.len())
        };
        // Series are made of units, so they go with them.
        if options.without.contains(&Guard::Units) && grouping.has_repeats() {
            return Grouping::independent(names.len());
        }
        grouping
    }

    /// The groups of near copies that the user should hear of: those that became a unit, which neighbours in time do
    /// not, and that the sheet did not already declare as the replicates of a time point.
    fn name_guessed_units(&self, near_copies: &[Vec<usize>], grouping: &Grouping) -> Vec<Vec<String>> {
        let time_points = self.given.design.series_of_timed_samples().concat();
        let is_guessed_unit = |group: &&Vec<usize>| grouping.units.contains(group) && !time_points.contains(group);
        let mut named: Vec<_> = near_copies.iter().filter(is_guessed_unit).map(|group| self.names_of(group)).collect();
        named.sort();
        named
    }

    /// Step 5. A sample of a large unit repeats what the others say, so its weight is divided by the unit's design
    /// effect, relative to that of the smallest unit.
    ///
    /// That is right for subjects and for true copies. Looser groups are often the conditions of one experiment, whose
    /// differences are signal, and keep their weights.
    fn weight_down_large_units(self, dependence: &Dependence) -> Self {
        // Only 5% of a gene's variance then lies within the units, so their samples add next to nothing to each other.
        const LIKENESS_OF_TRUE_COPIES: f64 = 0.95;
        if self.given.subjects.is_empty() && dependence.likeness < LIKENESS_OF_TRUE_COPIES {
            return self;
        }
        let Some(smallest) = dependence.units.iter().map(Vec::len).min() else { return self };
        let mut factors = vec![1.0; self.weights.len()];
        for unit in &dependence.units {
            let factor = dependence.design_effect(smallest) / dependence.design_effect(unit.len());
            for &sample in unit {
                factors[sample] = factor;
            }
        }
        self.reweighted(&factors)
    }

    /// Step 6.
    fn find_structure(&self) -> Option<HiddenStructure> {
        let dominant = structure::dominant(&self.residuals.standardised())?;
        let group = self.names_of(&dominant.hidden_group.unwrap_or_default());
        Some(HiddenStructure { share: dominant.share, group })
    }
}
