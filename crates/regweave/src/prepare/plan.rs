//! Decides which [`Steps`] each gene goes through, from what the values are and what the user asked for.
//!
//! | values | what `--transform auto` does |
//! | --- | --- |
//! | counts | Divides by depth, and takes the logarithm. Methods that rank or bin get quantile residuals instead. |
//! | intensities | Divides by the scale if the samples evidently differ in it, and takes the logarithm. |
//! | logged | Subtracts the offset if the samples evidently differ in it. |
//! | logged or scaled cells | Nothing. |
//!
//! Depth does more to small counts than a factor can undo, so the plan also holds the strata of the null, and for cells
//! the trend to regress out.

use super::choices::{Guard, Transform, ValueKind};
use super::counts::Depths;
use super::depth;
use super::options::Preparation;
use super::profile::Rows;
use super::scales::{self, Scales};
use super::transform::Steps;
use super::values::{self, ValueModel};
use super::work::Work;
use crate::data::Note;
use crate::options::Choice;
use crate::{Result, bad_input, bad_usage};

/// What a plan is made from. No row of the table may have been filtered out yet.
pub(super) struct Planner<'a> {
    pub work: &'a Work,
    pub rows: &'a Rows,
    pub model: &'a ValueModel,
    pub options: &'a Preparation,
    /// Whether the method ranks or bins the values.
    pub for_ranks: bool,
    pub seed: u64,
}

/// The steps, and what the user is to be told of them.
pub(super) struct Plan {
    pub steps: Steps,
    /// The smallest and the largest scale that the steps take out, if they take out any.
    pub range_of_scales: Option<[f64; 2]>,
    pub notes: Vec<Note>,
}

impl Planner<'_> {
    pub fn plan(&self) -> Result<Plan> {
        let mut steps = Steps {
            transforms: self.transforms()?,
            pseudocount: self.pseudocount(),
            seed: self.seed,
            ..Steps::default()
        };
        let first = steps.first();
        self.refuse_negative_values(first)?;
        if first == Transform::Library {
            steps.totals = depth::totals(self.work);
        }
        let range_of_scales = self.even_out_scales(&mut steps);
        if self.options.guards(Guard::Scales) || first.is_residual() {
            self.allow_for_depth(&mut steps);
        }
        let notes = self.notes(&steps, range_of_scales);
        Ok(Plan { steps, range_of_scales, notes })
    }

    fn starts_with_auto(&self) -> bool {
        self.options.transform.first() == Some(&Transform::Auto)
    }

    fn are_counts(&self) -> bool {
        self.model.kind == ValueKind::Counts
    }

    /// The user's transforms, with `auto` spelt out and `none` left out.
    fn transforms(&self) -> Result<Vec<Transform>> {
        let auto = match self.model.kind {
            ValueKind::Counts if self.for_ranks && self.options.guards(Guard::Scales) => Transform::QuantileResiduals,
            ValueKind::Counts | ValueKind::Intensities => Transform::Log,
            ValueKind::Logged | ValueKind::Cells => Transform::None,
        };
        let mut transforms = Vec::new();
        for &given in &self.options.transform {
            let transform = if given == Transform::Auto { auto } else { given };
            if transform.uses_depth() && !transforms.is_empty() {
                bad_usage!("a `--transform` that uses depth needs raw values, so it must come first");
            }
            if transform != Transform::None {
                transforms.push(transform);
            }
        }
        Ok(transforms)
    }

    fn pseudocount(&self) -> f64 {
        if self.starts_with_auto() && self.model.kind == ValueKind::Intensities {
            self.options.pseudocount * values::smallest_unit(self.rows)
        } else {
            self.options.pseudocount
        }
    }

    /// Refuses a negative value if the `first` transform takes the values for counts or intensities.
    fn refuse_negative_values(&self, first: Transform) -> Result<()> {
        let are_linear = matches!(self.model.kind, ValueKind::Counts | ValueKind::Intensities);
        let needs_amounts = first.uses_depth() || (are_linear && self.starts_with_auto());
        if needs_amounts && let Some(row) = self.rows.profiles.iter().position(|profile| profile.lowest < 0.0) {
            bad_input!(
                "gene {} has a negative value, so these are neither counts nor intensities. Choose another `--transform` or `--values`",
                self.rows.genes[row].name
            );
        }
        Ok(())
    }

    /// Sets the depths and the scaling of `steps`. Returns the range of the scales that are taken out.
    fn even_out_scales(&self, steps: &mut Steps) -> Option<[f64; 2]> {
        let first = steps.first();
        let is_guarded = self.options.guards(Guard::Scales);
        let scales = if first.is_residual() || (is_guarded && self.are_counts() && self.starts_with_auto()) {
            steps.depths = Depths::new(scales::depths(self.work, self.rows, self.model, self.seed));
            Scales::to_median(steps.depths.per_sample())
        } else if is_guarded && !self.are_counts() && first != Transform::Library {
            scales::if_evident(self.work, self.rows, self.model, self.seed)?
        } else {
            return None;
        };
        // Residuals take depth out themselves, and need the counts as they are.
        if !first.is_residual() {
            steps.scaling = Some(scales.scaling);
        }
        Some(scales.range)
    }

    /// Sets the strata of the null, and for cells the trend, for what depth still does to the transformed values.
    fn allow_for_depth(&self, steps: &mut Steps) {
        // These residuals are independent of depth.
        if steps.first() == Transform::QuantileResiduals {
            return;
        }
        let depths = if steps.depths.are_known() {
            Some(steps.depths.per_sample().to_vec())
        } else {
            depth::by_detection(self.work, self.rows)
        };
        let Some(depths) = depths else { return };
        steps.strata = depth::strata(&depths);

        // Regressing out a trend would break the ties among a gene's zeros, and their ranks would then follow depth.
        let suits_trend = self.model.are_cells
            && !self.for_ranks
            && steps.transforms.iter().all(|transform| transform.keeps_magnitudes());
        if suits_trend && (steps.depths.are_known() || depth::moves_all_genes(self.work, self.rows, &depths)) {
            steps.trend = depth::trend(&depths);
        }
    }

    fn notes(&self, steps: &Steps, range_of_scales: Option<[f64; 2]>) -> Vec<Note> {
        // Fewer genes than this were often chosen for being related.
        const FEW_GENES: usize = 100;
        let mut notes = Vec::new();
        if range_of_scales.is_some() && self.work.genes.len() < FEW_GENES {
            notes.push(Note::warning("the samples' scales are told from few genes, and whatever moves most of them together counts as scale. Give the whole table and choose genes with `--genes`, or use `--without scales`"));
        }
        let leaves_depth_in = !self.starts_with_auto() && !steps.first().uses_depth();
        if self.are_counts() && leaves_depth_in && !self.options.is_textbook() {
            notes.push(Note::warning("these look like raw counts, and this `--transform` leaves sequencing depth in them; the default removes it"));
        }
        if !steps.transforms.is_empty() {
            let names: Vec<&str> = steps.transforms.iter().map(|transform| transform.name()).collect();
            notes.push(Note::new(format!("transform: {}", names.join(", "))));
        }
        notes
    }
}
