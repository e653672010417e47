//! What the user says of a table: options, and lists.

use serde::Serialize;

use super::{Duplicates, Missing, Transform, ValueKind};
use crate::data::SampleSheet;
use crate::options::{between, count, non_negative};

crate::choice! {
    /// A guard against a flaw of real experiments. Each acts only on evidence.
    pub enum Guard {
        /// Evening out the samples' scales, or their depth
        Scales,
        /// Weighting down noisy samples, and those of large units
        Weights,
        /// Counting the samples of a subject or a time point, and near copies, as one in tests
        Units,
        /// Allowing in tests for the memory of a time series
        Memory,
        /// Clipping values that hold most of a gene's variance
        Clipping,
        /// Setting aside genes that are seen in a handful of samples
        Rare,
    }
}

fn missing_value(text: &str) -> Result<String, String> {
    let is_valid = text == "none" || text.parse().is_ok_and(f64::is_finite);
    if is_valid { Ok(text.into()) } else { Err("must be a number, or `none`".into()) }
}

fn condition(text: &str) -> Result<String, String> {
    if text.contains('=') { Ok(text.into()) } else { Err("must be COLUMN=VALUE, such as tissue=liver".into()) }
}

/// How a table is prepared.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None)]
pub struct Preparation {
    /// Use only the samples that have this value in a column of the sample sheet. Repeat it for more values or columns
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = condition)]
    pub r#where: Vec<String>,
    /// What the values are [default: told from the table]
    #[arg(long, value_enum)]
    pub values: Option<ValueKind>,
    /// The number that stands for a missing value, or `none` [default: 0 if it lies far below all measured values]
    #[arg(long, value_name = "X|none", value_parser = missing_value, allow_negative_numbers = true)]
    pub missing_value: Option<String>,
    /// Transforms, in order, with commas. `auto` suits what the values are; `none` also turns off all that is guessed
    #[arg(long, value_enum, value_delimiter = ',', default_value = "auto")]
    pub transform: Vec<Transform>,
    /// What `log` adds to each value first
    #[arg(long, default_value_t = 1.0, value_parser = non_negative)]
    pub pseudocount: f64,
    /// Guards to turn off, with commas
    #[arg(long, value_enum, value_name = "GUARDS", value_delimiter = ',')]
    pub without: Vec<Guard>,
    /// Columns of the sample sheet to regress out, with commas
    #[arg(long, alias = "covariate", value_name = "COLUMNS", value_delimiter = ',')]
    pub covariates: Vec<String>,
    /// Regress out the samples' first K principal components, as hidden covariates
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = count(0, 100))]
    pub remove_components: usize,
    /// What to do about missing values
    #[arg(long, value_enum, default_value = "draw")]
    pub missing: Missing,
    /// Set aside genes with more than this share of their values missing
    #[arg(long, default_value_t = 0.5, value_parser = between(0.0, 1.0))]
    pub max_missing: f64,
    /// The number of components for `--missing pca` [default: by cross-validation]
    #[arg(long, value_parser = count(1, 1000))]
    pub components: Option<usize>,
    /// Let `--missing pca` centre the genes without scaling them
    #[arg(long)]
    pub unscaled: bool,
    /// What to do about repeated gene names [default: tell them apart by their ids, or else stop]
    #[arg(long, value_enum)]
    pub duplicates: Option<Duplicates>,
    /// Keep only the N most variable genes, and the regulators
    #[arg(long, value_name = "N", value_parser = count(1, 100_000_000))]
    pub top_genes: Option<usize>,
    /// Set aside genes that are not zero in less than this share of the samples
    #[arg(long, default_value_t = 0.0, value_parser = between(0.0, 1.0))]
    pub min_detection: f64,
}

crate::options::declared_defaults!(Preparation);

impl Preparation {
    /// Whether the values are to be taken as they are, with nothing guessed.
    pub(super) fn is_textbook(&self) -> bool {
        self.transform.iter().all(|&transform| transform == Transform::None)
    }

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
