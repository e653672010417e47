//! Transforms of one gene's values. Missing values stay missing.

use super::check::Check;
use super::counts::Depths;
use super::profile::Rows;
use super::scales::{Scaling, depths, evident_scaling, to_median_scale};
use super::values::{self, ValueModel};
use super::{Guard, Preparation, ValueKind, Work, depth};
use crate::data::Note;
use crate::options::Choice;
use crate::simd::{self, vectorised};
use crate::stats::{self, normal_quantile};
use crate::{Result, bad_input, bad_usage, random};

/// A transform of the values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Transform {
    /// The logarithm of counts and intensities, once the samples' scales are even; nothing for other values
    Auto,
    /// Nothing, and no guard or guess either
    None,
    /// Counts less what depth predicts, in standard deviations
    PearsonResiduals,
    /// The same on a normal scale, with ties spread at random; for methods that rank or bin
    QuantileResiduals,
    /// Each sample scaled to a total of 10,000
    #[choice(alias = "library-size")]
    Library,
    /// The logarithm to base 2, after adding `--pseudocount`
    #[choice(alias = "log2")]
    Log,
    /// Ranks within each gene
    Rank,
    /// Normal scores of those ranks
    NormalScores,
}

impl Transform {
    fn is_residual(self) -> bool {
        matches!(self, Self::PearsonResiduals | Self::QuantileResiduals)
    }

    fn uses_depth(self) -> bool {
        self.is_residual() || self == Self::Library
    }
}

/// The user's transforms, with `auto` spelt out.
fn resolve(options: &Preparation, model: &ValueModel, for_ranks: bool) -> Result<Vec<Transform>> {
    let auto = match model.kind {
        ValueKind::Counts if for_ranks && options.guards(Guard::Scales) => Transform::QuantileResiduals,
        ValueKind::Counts | ValueKind::Intensities => Transform::Log,
        ValueKind::Logged | ValueKind::Cells => Transform::None,
    };
    let spelt_out = |&transform: &Transform| if transform == Transform::Auto { auto } else { transform };
    let transforms: Vec<Transform> =
        options.transform.iter().map(spelt_out).filter(|&transform| transform != Transform::None).collect();
    if transforms.iter().skip(1).any(|transform| transform.uses_depth()) {
        bad_usage!("a `--transform` that uses depth needs raw values, so it must come first");
    }
    Ok(transforms)
}

/// Divides a gene's counts by about its level in the cells that detect it. That makes the pseudocount of the logarithm its
/// own: small counts then stay nearly linear, where they tell most, and only what is large for this gene is compressed.
fn in_units_of_its_level(row: &mut [f64], depths: &[f64]) {
    // From 1 to 4 times the level the results hardly differ.
    const MULTIPLE: f64 = 1.5;
    let counts = vectorised!(simd::sum_where_positive(row, row));
    let in_depth = vectorised!(simd::sum_where_positive(depths, row));
    if counts > 0.0 {
        let factor = in_depth / (MULTIPLE * counts);
        row.iter_mut().for_each(|count| *count *= factor);
    }
}

/// Who a gene's values are for. The user's keep a common unit, so that genes can be compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    User,
    Method,
}

/// All that is done to one gene on its own.
pub(super) struct Steps {
    scaling: Option<Scaling>,
    transforms: Vec<Transform>,
    /// For counts whose depth is corrected.
    depths: Depths,
    /// For `library`.
    totals: Vec<f64>,
    pseudocount: f64,
    seed: u64,
    /// The groups of samples within which a null shuffles.
    pub strata: Vec<Vec<usize>>,
    /// The rows of the trend in depth that is left in the values.
    pub trend: Vec<f64>,
}

impl Steps {
    /// From all rows of the table, before any is filtered out.
    pub fn new(
        work: &mut Work,
        rows: &Rows,
        model: &ValueModel,
        (options, for_ranks): (&Preparation, bool),
        check: &mut Check,
        seed: u64,
    ) -> Result<Self> {
        let transforms = resolve(options, model, for_ranks)?;
        let first = transforms.first().copied().unwrap_or(Transform::None);
        let is_auto = options.transform.first() == Some(&Transform::Auto);
        let is_linear = matches!(model.kind, ValueKind::Counts | ValueKind::Intensities);
        if let Some(row) = rows.profiles.iter().position(|profile| profile.lowest < 0.0)
            && (first.uses_depth() || (is_linear && is_auto))
        {
            bad_input!(
                "gene {} has a negative value, so these are neither counts nor intensities. Choose another `--transform` or `--values`",
                rows.genes[row].name
            );
        }
        let mut steps = Self {
            scaling: None,
            depths: Depths::default(),
            totals: if first == Transform::Library { depth::totals(work) } else { Vec::new() },
            pseudocount: options.pseudocount,
            transforms,
            seed,
            strata: Vec::new(),
            trend: Vec::new(),
        };
        if is_auto && model.kind == ValueKind::Intensities {
            steps.pseudocount *= values::smallest_unit(rows);
        }
        let is_counts = model.kind == ValueKind::Counts;
        if first.is_residual() || (is_counts && is_auto && options.guards(Guard::Scales)) {
            steps.depths = Depths::new(depths(work, rows, model, seed));
            let scaling = to_median_scale(&steps.depths.depths, check);
            steps.scaling = Some(scaling).filter(|_| !first.is_residual());
        } else if !is_counts && first != Transform::Library && options.guards(Guard::Scales) {
            steps.scaling = evident_scaling(work, rows, model, check, seed);
        }
        if options.guards(Guard::Scales) || first.is_residual() {
            steps.allow_for_depth(work, rows, model.are_cells && !for_ranks);
        }
        check.depth_trend = !steps.trend.is_empty();

        // Fewer genes than this were often chosen for being related.
        const FEW_GENES: usize = 100;
        if check.scales.is_some() && work.genes.len() < FEW_GENES {
            work.notes.push(Note::warning("the samples' scales are told from few genes, and whatever moves most of them together counts as scale. Give the whole table and choose genes with `--genes`, or use `--without scales`"));
        }
        if is_counts && !is_auto && !first.uses_depth() && !options.is_textbook() {
            work.notes.push(Note::warning("these look like raw counts, and this `--transform` leaves sequencing depth in them; the default removes it"));
        }
        if !steps.transforms.is_empty() {
            let names: Vec<&str> = steps.transforms.iter().map(|transform| transform.name()).collect();
            work.notes.push(Note::new(format!("transform: {}", names.join(", "))));
        }
        Ok(steps)
    }

    /// Sets the strata of the null, and if it is `wanted` the trend, for what depth still does to the transformed values.
    fn allow_for_depth(&mut self, work: &Work, rows: &Rows, wants_trend: bool) {
        if self.transforms.first() == Some(&Transform::QuantileResiduals) {
            return;
        }
        let known = Some(self.depths.depths.clone()).filter(|depths| !depths.is_empty());
        let is_known = known.is_some();
        let Some(depths) = known.or_else(|| depth::by_detection(work, rows)) else { return };
        let wants_trend = wants_trend && (is_known || depth::moves_all_genes(work, rows, &depths));
        self.strata = depth::strata(&depths);
        if wants_trend
            && self.transforms.iter().all(|transform| matches!(transform, Transform::Library | Transform::Log))
        {
            self.trend = depth::trend(&depths);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.transforms.is_empty() && self.scaling.is_none()
    }

    /// Whether the ranks of a gene's zeros follow depth.
    pub fn ranks_follow_depth(&self) -> bool {
        !self.trend.is_empty() || self.transforms.first() == Some(&Transform::PearsonResiduals)
    }

    /// Refuses values that have no logarithm.
    pub fn check_domain(&self, work: &Work) -> Result<()> {
        for log in (0..self.transforms.len()).filter(|&at| self.transforms[at] == Transform::Log) {
            let lowest = work.look(&work.genes, |gene, row| {
                self.apply_some(&self.transforms[..log], &gene.name, row);
                stats::range(row).0
            });
            if let Some((gene, lowest)) =
                work.genes.iter().zip(lowest).find(|(_, lowest)| lowest + self.pseudocount <= 0.0)
            {
                bad_input!(
                    "gene {} has the value {lowest}, which has no logarithm. Are the data logged already? If not, raise `--pseudocount`",
                    gene.name
                );
            }
        }
        Ok(())
    }

    fn apply_some(&self, transforms: &[Transform], name: &str, row: &mut [f64]) {
        if let Some(scaling) = &self.scaling {
            scaling.apply(row);
        }
        for transform in transforms {
            match transform {
                Transform::Auto | Transform::None => {}
                Transform::PearsonResiduals => self.depths.pearson_residuals(row, None),
                Transform::QuantileResiduals => {
                    self.depths.quantile_residuals(row, &mut random::gene_stream(self.seed, "residuals", name))
                }
                Transform::Library => {
                    for (value, &total) in row.iter_mut().zip(&self.totals) {
                        *value *= 1e4 / if total > 0.0 { total } else { 1.0 };
                    }
                }
                Transform::Log => {
                    // Most values of cells are zeros, which need no logarithm each.
                    let of_zero = self.pseudocount.log2();
                    for value in row.iter_mut() {
                        *value = if *value == 0.0 { of_zero } else { (*value + self.pseudocount).log2() };
                    }
                }
                Transform::Rank | Transform::NormalScores => {
                    let mut ranks: Vec<f64> = row.iter().copied().filter(|value| !value.is_nan()).collect();
                    stats::rank(&mut ranks);
                    let score = |rank: f64| {
                        if *transform == Transform::Rank {
                            rank
                        } else {
                            normal_quantile(rank / (ranks.len() + 1) as f64)
                        }
                    };
                    row.iter_mut()
                        .filter(|value| !value.is_nan())
                        .zip(&ranks)
                        .for_each(|(value, &rank)| *value = score(rank));
                }
            }
        }
    }

    pub fn apply(&self, name: &str, row: &mut [f64], reader: Reader) {
        if reader == Reader::Method && self.are_counts_of_cells() {
            in_units_of_its_level(row, &self.depths.depths);
        }
        self.apply_some(&self.transforms, name, row);
    }

    /// Whether these are counts of cells that are logged once their depth is evened out, and enough for a trend.
    fn are_counts_of_cells(&self) -> bool {
        !self.trend.is_empty() && !self.depths.depths.is_empty()
    }

    /// Per sample, its weight by what it could measure. The variance of a small count that was scaled is the inverse of
    /// its cell's depth.
    pub fn weights(&self, n_samples: usize, options: &Preparation) -> Vec<f64> {
        if !self.are_counts_of_cells() || !options.guards(Guard::Weights) {
            return vec![1.0; n_samples];
        }
        // Deeper cells are often doublets, and gain no more.
        const DEEPEST: f64 = 4.0;
        let middle = stats::median(&mut self.depths.depths.clone());
        self.depths.depths.iter().map(|depth| (depth / middle).min(DEEPEST)).collect()
    }

    /// A gene's variance before any step that makes all variances alike. For counts it is the variance beyond that of
    /// nearly Poisson noise.
    pub fn variability(&self, row: &mut [f64]) -> f64 {
        if !self.depths.depths.is_empty() {
            self.depths.pearson_residuals(row, Some(0.01));
        } else {
            let scaling = self
                .transforms
                .iter()
                .take_while(|transform| matches!(transform, Transform::Library | Transform::Log))
                .count();
            self.apply_some(&self.transforms[..scaling], "", row);
        }
        stats::variance(&row.iter().copied().filter(|value| !value.is_nan()).collect::<Vec<_>>())
    }
}
