//! Transforms of one gene's values. Missing values stay missing.

use super::counts::{self, Depths};
use super::{Preparation, Work};
use crate::stats::{self, normal_quantile};
use crate::{Result, bad_input, bad_usage, random};

crate::choice! {
    /// A transform of the values.
    pub enum Transform {
        /// Residuals for raw counts, and nothing for other data
        Auto,
        /// Nothing
        None,
        /// Counts less what depth predicts, in standard deviations
        PearsonResiduals,
        /// The same on a normal scale, with ties spread at random; for methods that rank or bin
        QuantileResiduals,
        /// Each sample scaled to a total of 10,000
        #[value(alias = "library-size")]
        Library,
        /// The logarithm to base 2, after adding --pseudocount
        #[value(alias = "log2")]
        Log,
        /// Ranks within each gene
        Rank,
        /// Normal scores of those ranks
        NormalScores,
    }
}

pub(super) struct Steps {
    transforms: Vec<Transform>,
    depths: Depths,
    /// The groups of samples within which a null shuffles.
    pub strata: Vec<Vec<usize>>,
    pseudocount: f64,
    seed: u64,
}

impl Steps {
    pub fn new(work: &mut Work, options: &Preparation, for_ranks: bool, seed: u64) -> Result<Self> {
        let mut transforms = Vec::new();
        for &transform in options.transform.iter().filter(|&&transform| transform != Transform::None) {
            let residuals = if for_ranks { Transform::QuantileResiduals } else { Transform::PearsonResiduals };
            transforms.extend(if transform == Transform::Auto {
                counts::recognise(work).then_some(residuals)
            } else {
                Some(transform)
            });
        }
        let uses_depth = |transform: &Transform| {
            matches!(transform, Transform::PearsonResiduals | Transform::QuantileResiduals | Transform::Library)
        };
        if transforms.iter().skip(1).any(uses_depth) {
            bad_usage!("a --transform that uses depth needs raw values, so it must come first");
        }
        if transforms.first() == Some(&Transform::Log) && options.transform.len() == 1 && counts::are_counts(work) {
            work.notes.push("warning: these look like raw counts, and a logarithm leaves sequencing depth in them; the default --transform removes it".into());
        }
        let depths =
            if transforms.first().is_some_and(uses_depth) { Depths::new(work, seed)? } else { Depths::default() };
        let name = |transform: &Transform| {
            clap::ValueEnum::to_possible_value(transform).map(|value| value.get_name().to_owned())
        };
        work.notes.extend(
            (!transforms.is_empty())
                .then(|| format!("transform: {}", transforms.iter().filter_map(name).collect::<Vec<_>>().join(", "))),
        );
        let strata = match transforms.first() {
            Some(Transform::PearsonResiduals) => depths.strata(),
            Some(Transform::QuantileResiduals) => Vec::new(),
            _ if options.transform == [Transform::None] => Vec::new(),
            _ => counts::strata_by_detection(work),
        };
        Ok(Self { transforms, depths, strata, pseudocount: options.pseudocount, seed })
    }

    pub fn is_empty(&self) -> bool {
        self.transforms.is_empty()
    }

    /// Refuses values that have no logarithm.
    pub fn check_domain(&self, work: &Work) -> Result<()> {
        for log in (0..self.transforms.len()).filter(|&at| self.transforms[at] == Transform::Log) {
            let lowest = work.survey(|gene, row| {
                self.apply_some(&self.transforms[..log], &gene.name, row);
                stats::range(row).0
            });
            if let Some((gene, lowest)) =
                work.genes.iter().zip(lowest).find(|(_, lowest)| lowest + self.pseudocount <= 0.0)
            {
                bad_input!(
                    "gene {} has the value {lowest}, which has no logarithm. Are the data logged already? If not, raise --pseudocount",
                    gene.name
                );
            }
        }
        Ok(())
    }

    fn apply_some(&self, transforms: &[Transform], name: &str, row: &mut [f64]) {
        for transform in transforms {
            match transform {
                Transform::Auto | Transform::None => {}
                Transform::PearsonResiduals => self.depths.pearson_residuals(row, None),
                Transform::QuantileResiduals => {
                    self.depths.quantile_residuals(row, &mut random::gene_stream(self.seed, "residuals", name))
                }
                Transform::Library => self.depths.scale_to_library(row),
                Transform::Log => row.iter_mut().for_each(|value| *value = (*value + self.pseudocount).log2()),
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

    pub fn apply(&self, name: &str, row: &mut [f64]) {
        self.apply_some(&self.transforms, name, row);
    }

    /// A gene's variance before any step that makes all variances alike. For counts it is the variance beyond that of
    /// nearly Poisson noise.
    pub fn variability(&self, row: &mut [f64]) -> f64 {
        if matches!(self.transforms.first(), Some(Transform::PearsonResiduals | Transform::QuantileResiduals)) {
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
