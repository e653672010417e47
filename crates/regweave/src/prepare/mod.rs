//! From what a file held to data that every method can trust: names, filters, transforms, gaps and covariates.
//!
//! Each step works on one gene at a time, so sparse input is never made dense as a whole.

mod counts;
mod impute;
mod naming;
mod samples;
mod transform;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use impute::Missing;
pub use naming::Duplicates;
pub use transform::Transform;

use crate::data::{Expression, Layout, SampleSheet, Table, Values};
use crate::options::{between, count, non_negative};
use crate::{Context, Result, bad_input, examples, linalg, stats};
use naming::Gene;
use transform::Steps;

/// How a table is prepared.
#[derive(Debug, Clone, clap::Args, Serialize)]
#[command(about = None, long_about = None)]
pub struct Preparation {
    /// Transforms, in order, with commas. `auto` corrects raw counts for depth and leaves other data alone
    #[arg(long, value_enum, value_delimiter = ',', default_value = "auto")]
    pub transform: Vec<Transform>,
    /// What `log` adds to each value first
    #[arg(long, default_value_t = 1.0, value_parser = non_negative)]
    pub pseudocount: f64,
    /// Columns of the sample sheet to regress out, with commas
    #[arg(long, alias = "covariate", value_name = "COLUMNS", value_delimiter = ',')]
    pub covariates: Vec<String>,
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

/// What the user knows beside the table. Lists may name genes by symbol or by id.
#[derive(Debug, Clone, Default)]
pub struct Annotations {
    /// Pairs of a row's id and its symbol.
    pub names: Option<Vec<(String, String)>>,
    /// The only genes to use.
    pub genes: Option<Vec<String>>,
    /// The genes that may regulate others.
    pub regulators: Option<Vec<String>>,
    /// Times, perturbations and covariates.
    pub sheet: Option<SampleSheet>,
    /// Whether the method ranks or bins the values. Raw counts then get the correction that suits such methods.
    pub for_ranks: bool,
}

/// Genes that were left out for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetAside {
    /// Why.
    pub reason: String,
    /// Their names.
    pub genes: Vec<String>,
}

/// The result of [`prepare`].
pub struct Prepared {
    /// The data.
    pub expression: Expression,
    /// The genes that were left out.
    pub set_aside: Vec<SetAside>,
    /// What was done, for the summary.
    pub notes: Vec<String>,
}

/// The genes that are still in, and the story so far.
struct Work {
    values: Arc<Values>,
    samples: Vec<String>,
    genes: Vec<Gene>,
    set_aside: Vec<SetAside>,
    notes: Vec<String>,
}

impl Work {
    /// What `look` makes of each gene's values.
    fn survey<T: Send>(&self, look: impl Fn(&Gene, &mut [f64]) -> T + Sync) -> Vec<T> {
        let (n_samples, genes) = (self.samples.len(), self.genes.par_iter());
        let genes = genes.with_min_len(16384usize.div_ceil(n_samples));
        genes
            .map_init(
                || vec![0.0; n_samples],
                |row, gene| {
                    gene.read(&self.values, row);
                    look(gene, row)
                },
            )
            .collect()
    }

    /// Sets aside each gene that has a reason.
    fn set_aside(&mut self, reasons: impl IntoIterator<Item = Option<String>>) {
        let (mut reasons, first) = (reasons.into_iter(), self.set_aside.len());
        self.genes.retain(|gene| {
            let Some(reason) = reasons.next().flatten() else { return true };
            match self.set_aside[first..].iter_mut().find(|group| group.reason == reason) {
                Some(group) => group.genes.push(gene.name.clone()),
                None => self.set_aside.push(SetAside { reason, genes: vec![gene.name.clone()] }),
            }
            false
        });
        let describe = |group: &SetAside| {
            format!("set aside {} ({}): {}", group.genes.len(), group.reason, examples(&group.genes))
        };
        self.notes.extend(self.set_aside[first..].iter().map(describe));
    }

    /// Refuses infinite values, and sets aside genes that are constant, mostly missing or seldom detected. Returns how
    /// many values of the other genes are missing.
    fn screen(&mut self, options: &Preparation) -> Result<usize> {
        let n_samples = self.samples.len() as f64;
        let surveyed = self.survey(|gene, row| {
            let (low, high) = stats::range(row);
            let missing = row.iter().filter(|value| value.is_nan()).count();
            if low < high && (high - low).is_infinite() || low == high && low.is_infinite() {
                let sample = &self.samples[row.iter().position(|value| value.abs() > 1e307).unwrap_or(0)];
                bad_input!("gene {} is infinite in sample {sample}. Was a zero logged? Mark it as missing, or log with a pseudocount", gene.name);
            }
            if let (Missing::Error, Some(sample)) = (options.missing, row.iter().position(|value| value.is_nan())) {
                bad_input!("gene {} has no value in sample {}. Choose another way with --missing", gene.name, self.samples[sample]);
            }
            let reason = if missing as f64 > options.max_missing * n_samples || low > high {
                Some(format!("more than {}% missing", 100.0 * options.max_missing.min(0.99)))
            } else if missing > 0 && options.missing == Missing::Drop {
                Some("missing values".into())
            } else if high - low <= 4.0 * f64::EPSILON * high.abs() {
                Some("constant".into())
            } else {
                let is_rare = || (row.iter().filter(|value| value.abs() > 0.0).count() as f64) < options.min_detection * n_samples;
                (options.min_detection > 0.0 && is_rare()).then(|| "seldom detected".into())
            };
            Ok((if reason.is_none() { missing } else { 0 }, reason))
        });
        let (missing, reasons): (Vec<usize>, Vec<Option<String>>) =
            surveyed.into_iter().collect::<Result<Vec<_>>>()?.into_iter().unzip();
        self.set_aside(reasons);
        Ok(missing.iter().sum())
    }

    fn keep_most_variable(&mut self, count: usize, steps: &Steps) {
        let variances = self.survey(|_, row| steps.variability(row));
        let mut order: Vec<usize> = (0..variances.len()).collect();
        order.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
        let mut reasons = vec![None; variances.len()];
        order
            .into_iter()
            .skip(count)
            .filter(|&at| !self.genes[at].is_regulator)
            .for_each(|at| reasons[at] = Some(format!("not among the {count} most variable")));
        self.set_aside(reasons);
    }

    /// Replaces the values by what `change` makes of them, held densely.
    fn rewrite(&mut self, change: impl Fn(&Gene, &mut [f64]) + Sync, context: &Context) -> Result<()> {
        let n_samples = self.samples.len();
        context.check_memory(
            8.0 * (self.genes.len() * n_samples) as f64,
            "the prepared values",
            "--genes or --top-genes",
        )?;
        let mut values = vec![0.0; self.genes.len() * n_samples];
        values.par_chunks_mut(n_samples).zip(&self.genes).for_each(|(row, gene)| {
            gene.read(&self.values, row);
            change(gene, row);
        });
        self.genes.iter_mut().enumerate().for_each(|(row, gene)| gene.rows = vec![row]);
        self.values = Arc::new(Values::Dense(values));
        Ok(())
    }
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
    crate::options::check(options)?;
    table.check_shape()?;
    let Table { genes: names, ids, samples, values, sheet, notes } = table;
    if names.is_empty() || samples.is_empty() {
        bad_input!("the table has {} genes and {} samples, so there is nothing to work on", names.len(), samples.len());
    }
    let mut work = Work {
        values: Arc::new(values),
        samples,
        genes: naming::name_rows(names, ids, annotations)?,
        set_aside: Vec::new(),
        notes,
    };
    // Depth is taken from all rows, before any is filtered out.
    let steps = Steps::new(&mut work, options, annotations.for_ranks, context.seed)?;
    naming::select(&mut work, annotations)?;
    naming::resolve_duplicates(&mut work, options.duplicates)?;
    let sheet = samples::align(annotations.sheet.as_ref().or(sheet.as_ref()), &work.samples)?;
    let covariates = samples::covariates(sheet.as_ref(), &options.covariates, &mut work.notes)?;
    let gaps = work.screen(options)?;
    steps.check_domain(&work)?;
    if let Some(count) = options.top_genes {
        work.keep_most_variable(count, &steps);
    }

    let (missing, seed, strata) = (options.missing, context.seed, steps.strata.clone());
    let mut steps = Some(steps).filter(|steps| !steps.is_empty());
    if gaps > 0 && missing == Missing::Pca {
        let steps = steps.take();
        work.rewrite(|gene, row| steps.iter().for_each(|steps| steps.apply(&gene.name, row)), context)?;
        impute::by_components(&mut work, options, context)?;
    }
    work.notes.extend((gaps > 0).then(|| format!("filled {gaps} missing values {}", missing.description())));
    let changes = steps.is_some() || gaps > 0 || !covariates.is_empty();
    let basis = covariates.clone();
    let finish = move |gene: &Gene, row: &mut [f64]| {
        steps.iter().for_each(|steps| steps.apply(&gene.name, row));
        if gaps > 0 {
            missing.fill(&gene.name, row, &basis, seed);
        }
        if !basis.is_empty() {
            let (mean, (low, high)) = (stats::mean(row), stats::range(row));
            linalg::project_out(row, &basis);
            let left = stats::range(row);
            row.iter_mut()
                .for_each(|value| *value = if left.1 - left.0 > 1e-9 * (high - low) { *value + mean } else { mean });
        }
    };
    let sparse = matches!(*work.values, Values::Sparse(_)) && work.genes.len() * work.samples.len() > 20_000_000;
    if changes && !sparse {
        work.rewrite(&finish, context)?;
    }
    let finish = (changes && sparse).then_some(finish);
    if changes {
        let reasons = work.survey(|gene, row| {
            finish.iter().for_each(|finish| finish(gene, row));
            let (low, high) = stats::range(row);
            (low >= high || !(high - low).is_finite()).then(|| "constant once prepared".into())
        });
        work.set_aside(reasons);
    }

    let Work { values, samples, mut genes, set_aside, mut notes } = work;
    genes.sort_by_key(|gene| !gene.is_regulator);
    let regulators = annotations.regulators.as_ref().map(|_| genes.iter().filter(|gene| gene.is_regulator).count());
    if regulators == Some(0) {
        bad_input!(
            "every regulator was set aside ({}), so there is no edge to look for",
            examples(set_aside.iter().map(|group| &group.reason))
        );
    }
    let layout = Layout {
        design: samples::design(sheet.as_ref(), &genes, &mut notes)?,
        genes: genes.iter().map(|gene| gene.name.clone()).collect(),
        file_rows: genes.iter().map(|gene| gene.file_row).collect(),
        regulators,
        samples,
        covariates,
        strata,
        sparse,
    };
    let rows = move |gene: usize, row: &mut [f64]| {
        genes[gene].read(&values, row);
        finish.iter().for_each(|finish| finish(&genes[gene], row));
    };
    let expression = Expression::new(layout, rows);
    notes.extend(samples::outlier(&expression));
    Ok(Prepared { expression, set_aside, notes })
}
