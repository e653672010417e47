//! The stages of a preparation, in their order. The header of the parent module explains the idea and the words.

use std::sync::Arc;

use super::check::Check;
use super::choices::{Guard, ValueKind};
use super::options::{Annotations, Preparation};
use super::pipeline::Pipeline;
use super::profile::{Profile, Rows};
use super::samples::{Given, SampleModel};
use super::screen::recognise_screen;
use super::start::Start;
use super::transform::{Reader, Steps};
use super::values::ValueModel;
use super::work::{SetAside, Work};
use super::{covariates, design, duplicates, filters, lists, plan, sample_order, sheet, zeros};
use crate::data::{Design, Expression, Layout, Note, OtherForm, SampleSheet, Storage, Table, Values};
use crate::{Context, Result, bad_input, examples};

/// Sparse input with more values than this is prepared gene by gene whenever it is read, and never held densely. This
/// many take 160 MB; below that, it is worth the memory to prepare each gene only once.
const MOST_DENSE_VALUES: usize = 20_000_000;

/// The result of [`prepare`].
pub struct Prepared {
    /// The data, for the methods.
    pub expression: Expression,
    /// The same genes for the user: transformed, without gaps and less the covariates, but with no sample weighted and
    /// no trend in depth taken out, so that zeros are still zeros. The samples are in the order of the table.
    pub levels: Expression,
    /// The genes that were left out.
    pub set_aside: Vec<SetAside>,
    /// What was decided about the values and the samples.
    pub check: Check,
    /// What was done, for the summary.
    pub notes: Vec<Note>,
}

/// Makes an [`Expression`] of a [`Table`].
///
/// ```
/// use regweave::data::{Table, Values};
/// use regweave::methods::{Clr, Method};
/// use regweave::prepare::{Annotations, Preparation, prepare};
///
/// let genes = ["MDM2", "FLAT", "TP53"].map(String::from).to_vec();
/// let values = [[0.5, 1.5, 2.0, 4.5], [1.0; 4], [0.2, 0.9, 1.1, 2.0]].concat();
/// let table = Table::new(genes, Table::numbered("S", 4), Values::Dense(values))?;
/// let annotations = Annotations {
///     regulators: Some(vec!["TP53".into()]),
///     for_ranks: !Clr::default().is_linear(),
///     ..Annotations::default()
/// };
/// let prepared = prepare(table, &annotations, &Preparation::default(), &Default::default())?;
/// assert_eq!(prepared.expression.genes(), ["TP53", "MDM2"]);
/// assert_eq!(prepared.set_aside[0].genes, ["FLAT"]);
/// # Ok::<(), regweave::Error>(())
/// ```
pub fn prepare(table: Table, annotations: &Annotations, options: &Preparation, context: &Context) -> Result<Prepared> {
    let start = Start::new(table, annotations, options, context)?;
    let mut prepared = run_stages(start.clone(), annotations, options, context)?;

    let has_two_forms = prepared.check.values == Some(ValueKind::Counts) || prepared.check.cells;
    if has_two_forms {
        let for_ranks = !annotations.for_ranks;
        let annotations = Annotations { for_ranks, ..annotations.clone() };
        let options = options.clone();
        let seed = context.seed;
        let prepare_anew = move |context: &Context| {
            Ok(run_stages(start.clone(), &annotations, &options, &Context { seed, ..context.whole() })?.expression)
        };
        prepared.expression = prepared.expression.with_other_form(OtherForm::new(for_ranks, prepare_anew));
    }
    Ok(prepared)
}

/// As [`prepare`], but the data cannot [change their form](Expression::in_form), and so need not keep the table as it was
/// read. For a caller that has set [`Annotations::for_ranks`] as its method needs it.
pub fn prepare_in_one_form(
    table: Table,
    annotations: &Annotations,
    options: &Preparation,
    context: &Context,
) -> Result<Prepared> {
    run_stages(Start::new(table, annotations, options, context)?, annotations, options, context)
}

/// Stages 2 to 8.
fn run_stages(start: Start, annotations: &Annotations, options: &Preparation, context: &Context) -> Result<Prepared> {
    let Start { work, sheet, to_table_order } = start;
    let mut preparer = Preparer { annotations, options, context, sheet, work, check: Check::default() };

    // The values are judged by all rows, before any is filtered out.
    let values = preparer.judge_values()?;
    let steps = preparer.plan_transforms(&values)?;

    preparer.choose_genes()?;
    let covariates = preparer.read_covariates()?;
    let profiles = filters::set_aside_unusable(&mut preparer.work, options)?;
    steps.check_domain(&preparer.work)?;

    // The samples are judged by values that are transformed and have no gaps, but are not yet adjusted.
    let corrections = Corrections { steps: Arc::new(steps), covariates: Arc::new(covariates) };
    let design = preparer.find_design(&values, &corrections)?;
    let samples = preparer.judge_samples(&values, &corrections, &design.design)?;

    preparer.set_aside_uninformative(&profiles, &values, &corrections.steps, &design.design);
    let prepared = preparer.finish(&profiles, &corrections, &design, samples)?;
    Ok(Prepared { levels: prepared.levels.reordered(to_table_order), ..prepared })
}

/// What all stages work on.
struct Preparer<'a> {
    annotations: &'a Annotations,
    options: &'a Preparation,
    context: &'a Context<'a>,
    /// The sample sheet, with its rows in the order of the samples.
    sheet: Option<SampleSheet>,
    work: Work,
    check: Check,
}

/// What the values are, and the rows that this was told from.
struct JudgedValues {
    /// All rows that vary, including those of genes that are set aside later.
    rows: Rows,
    model: ValueModel,
}

/// What is to be taken out of every gene, as far as it is known before the samples are judged.
struct Corrections {
    steps: Arc<Steps>,
    /// Orthonormal rows that span the constant and the user's covariates; empty without any.
    covariates: Arc<Vec<f64>>,
}

/// The design, as it stands before the last genes are set aside.
struct EarlyDesign {
    /// It refers to genes by their numbers, which change when genes are set aside or sorted.
    design: Design,
    /// If the perturbations were guessed, a sheet that holds them by name, so that they can be numbered anew.
    sheet_with_guesses: Option<SampleSheet>,
}

impl Preparer<'_> {
    /// Stage 2: turns the value that means missing into gaps, and decides what the others are.
    fn judge_values(&mut self) -> Result<JudgedValues> {
        let mut rows = Rows::new(&self.work);
        let missing_value = self.missing_value(&rows);
        if let Some(marker) = missing_value {
            self.work.mark_missing(marker, self.context)?;
            rows = Rows::new(&self.work);
        }
        let model = ValueModel::new(&self.work, &rows, self.options, missing_value);
        if let Some(note) = model.note(&rows, self.options) {
            self.work.notes.push(Note::new(note));
        }
        self.check.missing_value = missing_value;
        self.check.values = Some(model.kind);
        self.check.cells = model.are_cells;
        Ok(JudgedValues { rows, model })
    }

    /// The number that stands for a missing value: the user's, or 0 if the table shows that.
    fn missing_value(&mut self, rows: &Rows) -> Option<f64> {
        if let Some(given) = &self.options.missing_value {
            // The only other word that passes validation is `none`.
            return given.parse().ok();
        }
        if !self.options.may_guess_missing_value() || !zeros::are_gaps(&self.work, rows, self.sheet.as_ref()) {
            return None;
        }
        self.work.notes.push(Note::new(
            "values: 0 lies far below all others, so it is taken as missing; `--missing-value none` overrules this",
        ));
        Some(0.0)
    }

    /// Stage 3: decides on the transforms, and estimates the scales that they need.
    fn plan_transforms(&mut self, values: &JudgedValues) -> Result<Steps> {
        let planner = plan::Planner {
            work: &self.work,
            rows: &values.rows,
            model: &values.model,
            options: self.options,
            for_ranks: self.annotations.for_ranks,
            seed: self.context.seed,
        };
        let plan = planner.plan()?;
        self.check.scales = plan.range_of_scales;
        self.check.depth_trend = !plan.steps.trend.is_empty();
        self.work.notes.extend(plan.notes);
        Ok(plan.steps)
    }

    /// Stage 4: applies the user's lists, and leaves every gene with a name of its own.
    fn choose_genes(&mut self) -> Result<()> {
        lists::select(&mut self.work, self.annotations)?;
        duplicates::resolve(&mut self.work, self.options.duplicates)
    }

    /// Orthonormal rows that span the constant and the user's covariates; none without any.
    fn read_covariates(&mut self) -> Result<Vec<f64>> {
        let sheet = self.sheet.as_ref();
        if let Some(note) = sheet.and_then(|sheet| sheet::unused_columns(sheet, self.options)) {
            self.work.notes.push(Note::new(note));
        }
        covariates::basis(sheet, &self.options.covariates, &mut self.work.notes)
    }

    /// The pipeline without its adjustment, which comes from the sample model.
    fn unadjusted_pipeline(&self, corrections: &Corrections) -> Pipeline {
        let steps = Arc::clone(&corrections.steps);
        let covariates = Arc::clone(&corrections.covariates);
        Pipeline::new(steps, self.options.missing, covariates, self.context.seed)
    }

    /// Stage 5: reads the times and perturbations from the sheet. If it names none, a screen may show in the values.
    fn find_design(&mut self, values: &JudgedValues, corrections: &Corrections) -> Result<EarlyDesign> {
        let sheet = self.sheet.as_ref();
        // The warning about unknown genes waits until the genes are final.
        let mut design = design::read(sheet, &self.work.genes)?.design;
        if design.perturbed.is_empty() && !values.model.are_cells {
            let layout = Layout { design, ..self.names() };
            let data = self.unadjusted_pipeline(corrections).expression(&self.work, layout, Reader::Method);
            design = recognise_screen(data).layout().design.clone();
            self.check.screen = design.is_guessed;
        }
        let sheet_with_guesses = design.is_guessed.then(|| design::sheet_with_guesses(sheet, &design, &self.work));
        Ok(EarlyDesign { design, sheet_with_guesses })
    }

    /// Stage 6: fits the sample model.
    fn judge_samples(
        &mut self,
        values: &JudgedValues,
        corrections: &Corrections,
        design: &Design,
    ) -> Result<SampleModel> {
        let work = &self.work;
        let are_cells = values.model.are_cells;
        let given = Given {
            names: &work.samples,
            subjects: sheet::subjects(self.sheet.as_ref()),
            design,
            covariates: &corrections.covariates,
            trend: &corrections.steps.trend,
            weights: corrections.steps.weights(work.samples.len(), self.options),
            can_be_judged: !self.options.is_textbook() && !values.rows.is_panel() && !are_cells,
            are_cells,
        };
        let pipeline = self.unadjusted_pipeline(corrections);
        let take_survey = |multiple: usize| {
            let genes = values.rows.surveyed(multiple);
            work.survey(&genes, |gene, row| pipeline.apply(gene, row, Reader::Method)).finite()
        };
        SampleModel::new(&given, take_survey, self.options, &mut self.check, self.context)
    }

    /// Stage 7: sets aside the genes that are rare, or not among the `--top-genes`.
    fn set_aside_uninformative(&mut self, profiles: &[Profile], values: &JudgedValues, steps: &Steps, design: &Design) {
        // In a screen, a gene that one knock-out switches on has been seen often enough.
        if self.options.guards(Guard::Rare) && !design.is_screen(self.work.samples.len()) {
            filters::set_aside_rare(&mut self.work, profiles, &values.model);
        }
        if let Some(count) = self.options.top_genes {
            filters::keep_most_variable(&mut self.work, count, steps);
        }
    }

    /// Stage 8: sends the genes through the pipeline, and puts the results together.
    fn finish(
        mut self,
        profiles: &[Profile],
        corrections: &Corrections,
        design: &EarlyDesign,
        samples: SampleModel,
    ) -> Result<Prepared> {
        let SampleModel { adjustment, dependence, spreads } = samples;
        let regressed_out = adjustment.basis.clone();
        let mut pipeline = self.unadjusted_pipeline(corrections);
        pipeline.adjustment = Arc::new(adjustment);
        pipeline.settle_gaps(&mut self.work, profiles, self.options, self.context)?;

        // The sort is stable, so the regulators and the other genes each stay in the order of their names.
        self.work.genes.sort_by_key(|gene| !gene.is_regulator);
        // The user's view must take hold of the stored values now, before they are replaced by the methods'.
        let levels = pipeline.expression(&self.work, self.names(), Reader::User);
        let storage = self.storage();
        let pipeline = pipeline.run(&mut self.work, storage, self.context)?;

        let mut layout = Layout {
            regulators: self.count_regulators()?,
            design: self.final_design(design)?,
            covariates: regressed_out,
            strata: corrections.steps.strata.clone(),
            spreads,
            dependence,
            ranks_follow_depth: corrections.steps.ranks_follow_depth(),
            clips_spikes: self.options.guards(Guard::Clipping),
            ..self.names()
        };
        let levels = levels.restricted_to(layout.clone());
        // Cells may have to stay sparse, with a pipeline that goes by their positions. They keep their first order
        // however they are stored.
        if storage == Storage::Dense && !self.check.cells {
            let reordering = sample_order::find(&self.work);
            self.work.reorder(&reordering, self.context)?;
            layout.reorder(&reordering);
        }
        let expression = pipeline.expression(&self.work, layout, Reader::Method);

        let Self { mut work, mut check, .. } = self;
        check.effective_samples = expression.effective_samples();
        work.notes.extend(check.notes(work.samples.len()));
        Ok(Prepared { expression, levels, set_aside: work.set_aside, check, notes: work.notes })
    }

    /// How the methods' values are to be held.
    fn storage(&self) -> Storage {
        let n_values = self.work.genes.len() * self.work.samples.len();
        match *self.work.values {
            Values::Sparse(_) if n_values > MOST_DENSE_VALUES => Storage::Sparse,
            _ => Storage::Dense,
        }
    }

    /// How many regulators are left, if there is a list of them.
    fn count_regulators(&self) -> Result<Option<usize>> {
        if self.annotations.regulators.is_none() {
            return Ok(None);
        }
        let count = self.work.genes.iter().filter(|gene| gene.is_regulator).count();
        if count == 0 {
            let reasons = examples(self.work.set_aside.iter().map(|group| &group.reason));
            bad_input!("every regulator was set aside ({reasons}), so there is no edge to look for");
        }
        Ok(Some(count))
    }

    /// The design, with the numbers that the genes have in the end.
    fn final_design(&mut self, early: &EarlyDesign) -> Result<Design> {
        if let Some(sheet) = &early.sheet_with_guesses {
            let guessed = design::read(Some(sheet), &self.work.genes)?;
            return Ok(Design { is_guessed: true, ..guessed.design });
        }
        let declared = design::read(self.sheet.as_ref(), &self.work.genes)?;
        if !declared.unknown_genes.is_empty() {
            let unknown = examples(declared.unknown_genes);
            self.work.notes.push(Note::warning(format!("perturbed, but not among the genes: {unknown}")));
        }
        Ok(declared.design)
    }

    /// A layout with just the names of the genes that are still in, and of the samples.
    fn names(&self) -> Layout {
        Layout {
            genes: self.work.genes.iter().map(|gene| gene.name.clone()).collect(),
            file_rows: self.work.genes.iter().map(|gene| gene.file_row).collect(),
            samples: self.work.samples.clone(),
            ..Layout::default()
        }
    }
}
