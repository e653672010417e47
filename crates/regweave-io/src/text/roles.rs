//! What each column of a text table holds.

use std::borrow::Cow;

use regweave::data::Note;
use regweave::{Result, bad_input, examples};

use super::cells::plain_word;
use super::layout::{Layout, is_axis_word, is_index};
use super::numbers::{is_missing, parse_any};

/// Headings of columns that describe a row, though they may hold numbers.
pub(super) const ANNOTATIONS: &[&str] = &[
    "chr",
    "chrom",
    "chromosome",
    "start",
    "end",
    "stop",
    "chromstart",
    "chromend",
    "strand",
    "length",
    "genelength",
    "width",
    "position",
    "entrez",
    "entrezid",
    "entrezgene",
    "entrezgeneid",
    "geneid",
    "id",
    "description",
    "symbol",
    "genesymbol",
    "genename",
    "name",
    "gweight",
    "time",
    "series",
    "batch",
    "replicate",
    "index",
    "age",
    "sex",
    "group",
    "dose",
    "total",
    "sum",
    "mean",
    "average",
    "median",
    "variance",
    "basemean",
    "log2foldchange",
    "foldchange",
    "logfc",
    "log2fc",
    "lfcse",
    "stat",
    "logcpm",
    "aveexpr",
    "pvalue",
    "pval",
    "padj",
    "adjpval",
    "qvalue",
    "fdr",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Name,
    Id,
    Value,
    Skipped,
}

impl Layout<'_> {
    pub fn assign_roles(&mut self, body: &[Vec<Cow<str>>], notes: &mut Vec<Note>) {
        let column = |at: usize| body.iter().filter_map(move |cells| cells.get(at)).filter(|cell| !is_missing(cell));
        // Measurements among words, such as `<LOD`, are values with faults in them, and no annotation.
        let is_measured = |at: usize| {
            column(at).take(40).filter_map(|cell| parse_any(cell)).filter(|value| value.fract() != 0.0).count() > 1
        };
        let is_text = |at: usize| {
            !is_measured(at)
                && column(at).take(40).map(|cell| if parse_any(cell).is_none() { 1 } else { -1 }).sum::<i32>() > 0
        };
        let is_whole = |at: usize| column(at).all(|cell| cell.parse::<i64>().is_ok());
        let is_blank = |at: usize| self.heading(at).is_empty() && column(at).next().is_none();
        let columns: Vec<usize> = (0..self.roles.len()).filter(|&at| !is_blank(at)).collect();
        let Some((&first, others)) = columns.split_first() else { return };
        let texts: Vec<usize> = others.iter().copied().filter(|&at| is_text(at)).collect();
        let is_known = |at: usize| ANNOTATIONS.contains(&&*plain_word(self.heading(at)));

        let mut values: Vec<usize> =
            others.iter().copied().filter(|at| !texts.contains(at)).skip_while(|&at| is_known(at)).collect();
        while values.len() > 1 && values.pop_if(|at| is_known(*at)).is_some() {}
        // A few columns of whole numbers before a column of text are ids or positions.
        let before = texts
            .iter()
            .map(|&text| values.partition_point(|&at| at < text))
            .filter(|&count| count <= 3 && 2 * count < values.len())
            .max()
            .unwrap_or(0);
        if values[..before].iter().all(|&at| is_whole(at)) {
            values.drain(..before);
        }
        let is_distinct = |at: usize| column(at).collect::<std::collections::HashSet<_>>().len() == column(at).count();
        let corner = self.heading(first);
        let is_label = is_text(first)
            || is_known(first)
            || is_axis_word(corner)
            || (is_whole(first)
                && is_distinct(first)
                && (corner.is_empty()
                    || plain_word(corner).ends_with("id")
                    || is_index(column(first).take(6))
                    || !values.iter().all(|&at| is_whole(at))))
            || (corner.is_empty() && self.header.is_some());
        // Row numbers or chromosomes can stand before the names.
        let is_place = is_index(column(first).take(6)) || plain_word(corner).starts_with("chr");
        let better = texts.iter().copied().find(|&at| {
            is_place
                && values.first().is_some_and(|&value| at < value)
                && (is_axis_word(self.heading(at)) || at == first + 1)
        });
        // Names that do not come first are in the text column that says so, or in one without repeats.
        let elsewhere = texts
            .iter()
            .copied()
            .find(|&at| is_axis_word(self.heading(at)))
            .or(texts.iter().copied().find(|&at| is_distinct(at)));
        let name = if is_label { better.or(Some(first)) } else { elsewhere };
        if !is_label {
            values.insert(0, first);
        }
        if values.is_empty() {
            values.extend(others);
        }
        let skipped: Vec<usize> =
            columns.iter().copied().filter(|at| Some(*at) != name && values.binary_search(at).is_err()).collect();
        let describe = |&at: &usize| {
            if self.heading(at).is_empty() { format!("column {}", at + 1) } else { self.heading(at).to_owned() }
        };
        notes.extend(
            (!skipped.is_empty())
                .then(|| {
                    format!("skipped {} annotation columns: {}", skipped.len(), examples(skipped.iter().map(describe)))
                })
                .map(Note::new),
        );
        self.roles.fill(Role::Skipped);
        values.into_iter().for_each(|at| self.roles[at] = Role::Value);
        name.into_iter().for_each(|at| self.roles[at] = Role::Name);
    }

    /// Takes the names from the column with this heading; the column that gave them becomes the ids.
    pub fn take_names_from(&mut self, heading: &str) -> Result<()> {
        let Some(column) = (0..self.roles.len()).find(|&at| self.heading(at) == heading) else {
            bad_input!(
                "there is no column `{heading}` to take names from. The header has {}",
                examples(self.header.iter().flatten())
            );
        };
        self.roles.iter_mut().filter(|role| **role == Role::Name).for_each(|role| *role = Role::Id);
        self.roles[column] = Role::Name;
        Ok(())
    }
}
