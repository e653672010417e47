//! What is known of prepared data beside their values.

use serde::{Deserialize, Serialize};

use super::dependence::Dependence;
use super::reordering::Reordering;
use super::sheet::Design;

/// All of an [`Expression`](super::Expression) but its values.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    /// Unique gene names: the regulators sorted by name, then the other genes sorted by name. A gene's number is
    /// its position here, so that no result depends on the order of a file's rows.
    pub genes: Vec<String>,
    /// How many genes are regulators, if there is a list.
    pub regulators: Option<usize>,
    /// Per gene, its row in the file.
    pub file_rows: Vec<usize>,
    /// The names of the samples. Their order follows from their values, so that no result depends on the order of a
    /// file's columns.
    pub samples: Vec<String>,
    /// Times and perturbations.
    pub design: Design,
    /// Orthonormal rows that span the constant and the covariates that were regressed out; empty without any.
    pub covariates: Vec<f64>,
    /// Groups of like samples, such as cells of like depth, within which a null shuffles; empty for one group.
    pub strata: Vec<Vec<usize>>,
    /// Per sample, how widely its values spread beside those of the typical sample; empty if all are alike.
    pub spreads: Vec<f64>,
    /// Which samples are not independent.
    pub dependence: Dependence,
    /// Whether the ranks of the values follow sequencing depth, as those of zeros do once depth is regressed out.
    pub ranks_follow_depth: bool,
    /// Whether methods get the values with their spikes clipped.
    pub clips_spikes: bool,
}

impl Layout {
    /// Moves the samples, with all that is known of each.
    pub(crate) fn reorder(&mut self, reordering: &Reordering) {
        reordering.apply(&mut self.samples);
        reordering.apply(&mut self.design.times);
        reordering.apply(&mut self.design.perturbed);
        reordering.apply(&mut self.spreads);
        for direction in self.covariates.chunks_mut(reordering.n_samples()) {
            reordering.apply(direction);
        }
        reordering.apply_to_groups(&mut self.strata);
        reordering.apply_to_groups(&mut self.dependence.units);
    }
}
