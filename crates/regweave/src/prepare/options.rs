//! What the user says of a table: options, and lists.

use super::choices::{Duplicates, Guard, Missing, Transform, ValueKind};
use crate::data::SampleSheet;
use crate::options::{Options, Unused};
use crate::{Result, bad_usage};

/// How a table is prepared.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check, unused = Self::unused)]
pub struct Preparation {
    /// Use only the samples that have this value in a column of the sample sheet. Repeat it for more values or columns
    #[option(placeholder = "COLUMN=VALUE", repeated)]
    pub r#where: Vec<String>,
    /// What the values are [default: told from the table]
    pub values: Option<ValueKind>,
    /// The number that stands for a missing value, or `none` [default: 0 if it lies far below all measured values]
    #[option(placeholder = "X|none")]
    pub missing_value: Option<String>,
    /// Transforms, in order, with commas. `auto` suits what the values are; `none` also turns off all that is guessed
    #[option(default = vec![Transform::Auto])]
    pub transform: Vec<Transform>,
    /// What `log` adds to each value first
    #[option(default = 1.0, range = 0.0..)]
    pub pseudocount: f64,
    /// Guards to turn off, with commas
    #[option(placeholder = "GUARDS")]
    pub without: Vec<Guard>,
    /// Columns of the sample sheet to regress out, with commas
    #[option(alias = "covariate", placeholder = "COLUMNS")]
    pub covariates: Vec<String>,
    /// Regress out the samples' first K principal components, as hidden covariates
    #[option(range = 0..=100, placeholder = "K")]
    pub remove_components: usize,
    /// What to do about missing values
    #[option(default = Missing::Draw)]
    pub missing: Missing,
    /// Set aside genes with more than this share of their values missing
    #[option(default = 0.5, range = 0.0..=1.0)]
    pub max_missing: f64,
    /// The number of components for `--missing pca` [default: by cross-validation]
    #[option(range = 1..=1000)]
    pub components: Option<usize>,
    /// Let `--missing pca` centre the genes without scaling them
    pub unscaled: bool,
    /// What to do about repeated gene names [default: tell them apart by their ids, or else stop]
    pub duplicates: Option<Duplicates>,
    /// Keep only the N most variable genes, and the regulators
    #[option(range = 1..=100_000_000, placeholder = "N")]
    pub top_genes: Option<usize>,
    /// Set aside genes that are not zero in less than this share of the samples
    #[option(range = 0.0..=1.0)]
    pub min_detection: f64,
}

impl Preparation {
    fn check(&self) -> Result<()> {
        if let Some(marker) = &self.missing_value
            && marker != "none"
            && !marker.parse().is_ok_and(f64::is_finite)
        {
            bad_usage!("`--missing-value` must be a number, or `none`, not '{marker}'");
        }
        if let Some(condition) = self.r#where.iter().find(|condition| !condition.contains('=')) {
            bad_usage!("`--where` must be COLUMN=VALUE, such as tissue=liver, not '{condition}'");
        }
        Ok(())
    }

    fn unused(&self, unused: &mut Unused) {
        if self.missing != Missing::Pca {
            unused.add(&["components", "unscaled"], "without `--missing pca`");
        }
        match self.missing {
            Missing::Drop => unused.add(&["max_missing"], "beside `--missing drop`, which allows no gap"),
            Missing::Error => unused.add(&["max_missing"], "beside `--missing error`, which allows no gap"),
            Missing::Draw | Missing::Mean | Missing::Pca => {}
        }
        if !self.may_take_logarithm() {
            unused.add(&["pseudocount"], "when `--transform` and `--values` call for no logarithm");
        }
        if self.missing_value.as_deref() == Some("none") && !self.may_guess_missing_value() {
            unused.add(&["missing_value"], "as `none` when `--transform` or `--values` already keeps zeros as zeros");
        }
        if self.is_textbook() && self.values == Some(ValueKind::Logged) {
            unused
                .add(&["values"], "as `logged` beside `--transform none`, which already takes the values as they are");
        }
        self.unused_guards(unused);
    }

    /// `--without` has no effect only if none of the guards that it names could act.
    fn unused_guards(&self, unused: &mut Unused) {
        // What the sheet declares is no guess, so these two still act under `--transform none`.
        let follows_sheet = |guard: &Guard| matches!(guard, Guard::Units | Guard::Memory);
        if self.is_textbook() && !self.without.iter().any(follows_sheet) {
            unused.add(&["without"], "beside `--transform none`, which leaves only the guards `units` and `memory` on");
        }
        // What `auto` stands for depends on the guard, wherever it is in the list.
        let takes_residuals = self.transform.first().is_some_and(|first| first.is_residual())
            && !self.transform.contains(&Transform::Auto);
        if takes_residuals && self.without == [Guard::Scales] {
            unused.add(&["without"], "as `scales` when `--transform` asks for residuals, which always take depth out");
        }
    }

    fn may_take_logarithm(&self) -> bool {
        let auto_may = !matches!(self.values, Some(ValueKind::Logged | ValueKind::Cells));
        self.transform.contains(&Transform::Log) || (auto_may && self.transform.contains(&Transform::Auto))
    }

    /// Whether 0 may be taken as missing if `--missing-value` is not given. In counts and in cells, zeros are real.
    pub(super) fn may_guess_missing_value(&self) -> bool {
        !self.is_textbook() && !matches!(self.values, Some(ValueKind::Counts | ValueKind::Cells))
    }

    /// Whether the values are to be taken as they are, with nothing guessed, as `--transform none` asks.
    pub(super) fn is_textbook(&self) -> bool {
        self.transform.iter().all(|&transform| transform == Transform::None)
    }

    /// Whether `guard` is on.
    pub(super) fn guards(&self, guard: Guard) -> bool {
        !self.is_textbook() && !self.without.contains(&guard)
    }

    /// Each column and value of `--where`.
    pub(super) fn conditions(&self) -> impl Iterator<Item = (&str, &str)> {
        let conditions = self.r#where.iter().filter_map(|condition| condition.split_once('='));
        conditions.map(|(column, value)| (column.trim(), value.trim()))
    }

    /// The columns of the sample sheet that the options name, each once.
    pub fn sheet_columns(&self) -> Vec<String> {
        let mut columns: Vec<String> = self.conditions().map(|(column, _)| column.to_owned()).collect();
        columns.extend(self.covariates.iter().cloned());
        columns.sort();
        columns.dedup();
        columns
    }
}

/// What the user knows beside the table. Lists may name genes by symbol or by id.
#[derive(Debug, Clone, Default)]
pub struct Annotations {
    /// Pairs of a row's id and its symbol.
    pub names: Option<Vec<(String, String)>>,
    /// The only genes to use.
    pub genes: Option<Vec<String>>,
    /// Genes to leave out. A name that ends in `*` stands for all that begin so.
    pub excluded: Option<Vec<String>>,
    /// The genes that may regulate others.
    pub regulators: Option<Vec<String>>,
    /// Subjects, times, perturbations and covariates.
    pub sheet: Option<SampleSheet>,
    /// Whether to prepare counts and cells in the form for methods that rank or bin, and not in that for linear ones.
    /// [`infer`](crate::infer()) takes [the form that it needs](crate::data::Expression::in_form) either way, so this
    /// only saves preparing twice.
    pub for_ranks: bool,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Error, OptionError};
    use crate::options::{Setting, from_settings};

    /// The option that is refused for having no effect, among words such as `missing=pca`.
    fn refused(words: &'static str) -> Option<String> {
        let pairs = words.split(' ').filter_map(|word| word.split_once('='));
        let settings = pairs.map(|(name, value)| (name, Setting::from(value))).collect();
        match from_settings::<Preparation>(&settings) {
            Ok(_) => None,
            Err(Error::Option(OptionError::NoEffect { name, .. })) => Some(name),
            Err(other) => panic!("{words}: {other}"),
        }
    }

    #[test]
    fn options_without_effect_are_refused() {
        for (words, name) in [
            ("components=2", "components"),
            ("missing=drop max_missing=0.2", "max_missing"),
            ("missing=error max_missing=0.2", "max_missing"),
            ("transform=rank pseudocount=2", "pseudocount"),
            ("values=logged pseudocount=2", "pseudocount"),
            ("values=counts missing_value=none", "missing_value"),
            ("transform=none values=logged", "values"),
            ("transform=none without=scales,rare", "without"),
            ("transform=pearson-residuals without=scales", "without"),
        ] {
            assert_eq!(refused(words).as_deref(), Some(name), "{words}");
        }
        assert!(Preparation { unscaled: true, ..Preparation::default() }.validate().is_err());
    }

    #[test]
    fn options_that_may_have_an_effect_pass() {
        for words in [
            "missing=pca components=2 max_missing=0.2",
            "pseudocount=2",
            "values=logged transform=log pseudocount=2",
            "missing_value=none",
            "transform=none missing_value=0 values=cells",
            "transform=none without=units",
            "transform=pearson-residuals without=scales,weights",
        ] {
            assert_eq!(refused(words), None, "{words}");
        }
    }
}
