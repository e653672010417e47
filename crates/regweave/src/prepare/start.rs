//! Stage 1: the table with the samples that `--where` chooses, in an order of their own, and a named gene for every row.

use std::sync::Arc;

use super::options::{Annotations, Preparation};
use super::work::Work;
use super::{naming, sample_order, sheet};
use crate::data::{Note, Reordering, SampleSheet, Table};
use crate::options::Options;
use crate::{Context, Result, bad_input};

/// What the other stages start from. A clone shares the values.
#[derive(Clone)]
pub(super) struct Start {
    pub work: Work,
    /// The sample sheet, with its rows in the order of the samples.
    pub sheet: Option<SampleSheet>,
    /// What puts the samples back into the order of the table.
    pub to_table_order: Reordering,
}

impl Start {
    pub fn new(table: Table, annotations: &Annotations, options: &Preparation, context: &Context) -> Result<Self> {
        options.validate()?;
        table.check_shape()?;
        let Table { genes: names, ids, mut samples, mut values, sheet, mut notes } = table;
        if names.is_empty() || samples.is_empty() {
            bad_input!(
                "the table has {} genes and {} samples, so there is nothing to work on",
                names.len(),
                samples.len()
            );
        }
        let mut sheet = sheet::align(annotations.sheet.as_ref().or(sheet.as_ref()), &samples)?;
        if !options.r#where.is_empty() {
            let is_chosen = sheet::chosen(sheet.as_ref(), options, samples.len())?;
            values = values.with_columns(&is_chosen);
            sheet::keep_chosen(&mut samples, &is_chosen);
            if let Some(sheet) = &mut sheet {
                sheet::keep_chosen_rows(sheet, &is_chosen);
            }
            notes.push(Note::new(format!("`--where` keeps {} of {} samples", samples.len(), is_chosen.len())));
        }
        let genes = naming::name_rows(names, ids, annotations.names.as_deref())?;
        let mut work = Work { values: Arc::new(values), samples, genes, set_aside: Vec::new(), notes };
        let reordering = sample_order::find(&work);
        work.reorder(&reordering, context)?;
        if let Some(sheet) = &mut sheet {
            sheet.reorder(&reordering);
        }
        Ok(Self { work, sheet, to_table_order: reordering.inverse() })
    }
}
