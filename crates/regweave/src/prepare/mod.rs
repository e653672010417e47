//! From what a file held to data that every method can trust.
//!
//! The table is first judged as a whole: what its values are (`values`), and each sample's scale (`scales`, `depth`),
//! weight and unit (`samples`). Then genes are chosen, and each is transformed, has its gaps filled and is adjusted on
//! its own, so sparse input is never made dense as a whole. What was decided is in a [`Check`].

mod adjustment;
mod check;
mod components;
mod counts;
mod depth;
mod impute;
mod naming;
mod noise;
mod offsets;
mod options;
mod pipeline;
mod profile;
mod samples;
mod scales;
mod screen;
mod sheet;
mod spikes;
mod survey;
mod transform;
mod units;
mod values;
mod work;

use std::sync::Arc;

pub use check::{Check, HiddenStructure, Units};
pub use impute::Missing;
pub use naming::Duplicates;
pub use options::{Annotations, Guard, Preparation};
pub use screen::recognise_screen;
pub(crate) use spikes::clip_spikes;
pub use transform::Transform;
pub use values::ValueKind;
pub use work::SetAside;

use crate::data::{Design, Expression, Layout, Note, SampleSheet, Table, Values};
use crate::options::Options;
use crate::{Context, Result, bad_input, examples};
use pipeline::Pipeline;
use profile::Rows;
use samples::{Given, SampleModel};
use transform::{Reader, Steps};
use values::ValueModel;
use work::Work;

/// Sparse input with more values than this is prepared gene by gene whenever it is read, and never held densely.
const MOST_DENSE_VALUES: usize = 20_000_000;

/// The result of [`prepare`].
pub struct Prepared {
    /// The data, for the methods.
    pub expression: Expression,
    /// The same genes for the user: transformed, without gaps and less the covariates, but with no sample weighted and
    /// no trend in depth taken out, so that zeros are still zeros.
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
    options.validate()?;
    let (mut work, sheet) = start(table, annotations, options)?;
    let sheet = sheet.as_ref();
    let mut check = Check::default();

    // The values and the samples are judged by all rows, before any is filtered out.
    let (rows, values) = judge_values(&mut work, sheet, options, &mut check, context)?;
    let steps = Steps::new(&mut work, &rows, &values, (options, annotations.for_ranks), &mut check, context.seed)?;

    naming::select(&mut work, annotations)?;
    naming::resolve_duplicates(&mut work, options.duplicates)?;
    work.notes.extend(sheet.and_then(|sheet| sheet::unused_columns(sheet, options)).map(Note::new));
    let covariates = sheet::covariates(sheet, &options.covariates, &mut work.notes)?;
    let profiles = work.set_aside_unusable(options)?;
    steps.check_domain(&work)?;
    let (steps, covariates) = (Arc::new(steps), Arc::new(covariates));
    let mut pipeline = Pipeline::new(Arc::clone(&steps), options.missing, Arc::clone(&covariates), context.seed);

    let mut design = sheet::design(sheet, &work.genes, &mut Vec::new())?;
    if design.perturbed.is_empty() && !values.are_cells {
        let layout = Layout { design, ..layout_of(&work) };
        design = recognise_screen(pipeline.expression(&work, layout, Reader::Method)).layout().design.clone();
        check.screen = design.is_guessed;
    }
    let with_guesses = design.is_guessed.then(|| sheet::naming_perturbed(sheet, &design, &work));

    let given = Given {
        names: &work.samples,
        subjects: sheet::subjects(sheet),
        design: &design,
        covariates: &covariates,
        trend: &steps.trend,
        weights: steps.weights(work.samples.len(), options),
        can_be_judged: !options.is_textbook() && !rows.is_panel() && !values.are_cells,
        are_cells: values.are_cells,
    };
    let survey = |effort: usize| {
        work.survey(&rows.surveyed(effort), |gene, row| pipeline.apply(gene, row, Reader::Method)).finite()
    };
    let SampleModel { adjustment, dependence, spreads } =
        SampleModel::new(&given, survey, options, &mut check, context)?;
    let basis = adjustment.basis.clone();
    pipeline.adjustment = Arc::new(adjustment);

    // In a screen, a gene that one knock-out switches on has been seen often enough.
    if options.guards(Guard::Rare) && !design.is_screen(work.samples.len()) {
        work.set_aside_rare(&profiles, values.are_cells);
    }
    if let Some(count) = options.top_genes {
        work.keep_most_variable(count, &steps);
    }
    pipeline.settle_gaps(&mut work, profiles.iter().any(|profile| profile.missing > 0), options, context)?;

    work.genes.sort_by_key(|gene| !gene.is_regulator);
    let levels = pipeline.expression(&work, layout_of(&work), Reader::User);
    let sparse = matches!(*work.values, Values::Sparse(_)) && work.genes.len() * work.samples.len() > MOST_DENSE_VALUES;
    let pipeline = pipeline.run(&mut work, sparse, context)?;
    let layout = Layout {
        regulators: count_regulators(&work, annotations)?,
        design: match &with_guesses {
            Some(sheet) => Design { is_guessed: true, ..sheet::design(Some(sheet), &work.genes, &mut Vec::new())? },
            None => sheet::design(sheet, &work.genes, &mut work.notes)?,
        },
        covariates: basis,
        strata: steps.strata.clone(),
        spreads,
        dependence,
        ranks_follow_depth: steps.ranks_follow_depth(),
        clips_spikes: options.guards(Guard::Clipping),
        sparse,
        ..layout_of(&work)
    };
    let levels = levels.restricted_to(layout.clone());
    let expression = pipeline.expression(&work, layout, Reader::Method);
    check.effective_samples = expression.effective_samples();
    work.notes.extend(check.notes(work.samples.len()));
    Ok(Prepared { expression, levels, set_aside: work.set_aside, check, notes: work.notes })
}

/// The table's named rows in the samples that `--where` chooses, and the sheet in the order of those.
fn start(table: Table, annotations: &Annotations, options: &Preparation) -> Result<(Work, Option<SampleSheet>)> {
    table.check_shape()?;
    let Table { genes: names, ids, mut samples, mut values, sheet, mut notes } = table;
    if names.is_empty() || samples.is_empty() {
        bad_input!("the table has {} genes and {} samples, so there is nothing to work on", names.len(), samples.len());
    }
    let mut sheet = sheet::align(annotations.sheet.as_ref().or(sheet.as_ref()), &samples)?;
    if !options.r#where.is_empty() {
        let chosen = sheet::chosen(sheet.as_ref(), options, samples.len())?;
        let keep_chosen = |cells: &mut Vec<String>| {
            let mut is_chosen = chosen.iter();
            cells.retain(|_| is_chosen.next() == Some(&true));
        };
        values = values.with_columns(&chosen);
        keep_chosen(&mut samples);
        if let Some(sheet) = &mut sheet {
            keep_chosen(&mut sheet.samples);
            sheet.columns.iter_mut().for_each(|(_, cells)| keep_chosen(cells));
        }
        notes.push(Note::new(format!("`--where` keeps {} of {} samples", samples.len(), chosen.len())));
    }
    let genes = naming::name_rows(names, ids, annotations)?;
    Ok((Work { values: Arc::new(values), samples, genes, set_aside: Vec::new(), notes }, sheet))
}

/// Turns the value that means missing into gaps, and decides what the others are.
fn judge_values(
    work: &mut Work,
    sheet: Option<&SampleSheet>,
    options: &Preparation,
    check: &mut Check,
    context: &Context,
) -> Result<(Rows, ValueModel)> {
    let mut rows = Rows::new(work);
    let may_guess = !options.is_textbook() && !matches!(options.values, Some(ValueKind::Counts | ValueKind::Cells));
    let has_perturbations = sheet.is_some_and(|sheet| sheet.column("perturbed").is_some());
    check.missing_value = match &options.missing_value {
        Some(given) => given.parse().ok(),
        None if may_guess && values::zeros_are_gaps(work, &rows, has_perturbations) => {
            work.notes.push(Note::new(
                "values: 0 lies far below all others, so it is taken as missing; `--missing-value none` overrules this",
            ));
            Some(0.0)
        }
        None => None,
    };
    if let Some(marker) = check.missing_value {
        work.mark_missing(marker, context)?;
        rows = Rows::new(work);
    }
    let model = ValueModel::new(work, &rows, options, check.missing_value == Some(0.0));
    (check.values, check.cells) = (Some(model.kind), model.are_cells);
    work.notes.extend(model.note(&rows, options).map(Note::new));
    Ok((rows, model))
}

fn count_regulators(work: &Work, annotations: &Annotations) -> Result<Option<usize>> {
    let count = annotations.regulators.as_ref().map(|_| work.genes.iter().filter(|gene| gene.is_regulator).count());
    if count == Some(0) {
        let reasons = examples(work.set_aside.iter().map(|group| &group.reason));
        bad_input!("every regulator was set aside ({reasons}), so there is no edge to look for");
    }
    Ok(count)
}

/// The names of the genes that are still in, and of the samples.
fn layout_of(work: &Work) -> Layout {
    Layout {
        genes: work.genes.iter().map(|gene| gene.name.clone()).collect(),
        file_rows: work.genes.iter().map(|gene| gene.file_row).collect(),
        samples: work.samples.clone(),
        ..Layout::default()
    }
}
