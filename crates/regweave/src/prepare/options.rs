//! What the user says of a table: options, and lists.

use super::choices::{Duplicates, Guard, Missing, Transform, ValueKind};
use crate::data::SampleSheet;
use crate::options::Options;
use crate::{Result, bad_usage};

/// How a table is prepared.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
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
    /// Whether the method ranks or bins the values. Raw counts then get the correction that suits such methods.
    pub for_ranks: bool,
}
