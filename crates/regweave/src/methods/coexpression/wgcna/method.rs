//! The method `wgcna`: its options, the choice of the soft threshold, and the ranking of the pairs.

use super::adjacency::{Adjacency, Similarity, SoftThreshold};
use super::overlap::Overlap;
use super::scale_free::Fit;
use crate::data::{Network, Note};
use crate::measure::pairs::Pairs;
use crate::measure::{Correlation, Mapped, PairMatrix, PairMeasure};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::{Context, Result};

/// Connectivities count as scale-free above this R², as in WGCNA's `pickSoftThreshold`.
const LEAST_R_SQUARED: f64 = 0.85;
/// WGCNA's default power, for when none gives a scale-free fit.
const USUAL_POWER: f64 = 6.0;
/// Unrelated genes have a signed similarity of 1/2 and not 0, so it takes a higher power to suppress them.
const USUAL_SIGNED_POWER: f64 = 12.0;
/// WGCNA's default midpoint, for when none gives a scale-free fit.
const USUAL_MIDPOINT: f64 = 0.8;

/// WGCNA's network: adjacency, or topological overlap.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Wgcna {
    /// The coefficient
    #[option(default = Correlation::Pearson, alias = "estimator")]
    pub correlation: Correlation,
    /// How a correlation becomes a similarity
    #[option(default = Similarity::Unsigned)]
    pub similarity: Similarity,
    /// How a similarity becomes an adjacency
    #[option(default = Adjacency::Power)]
    pub adjacency: Adjacency,
    /// The power [default: the smallest with a scale-free fit above 0.85]
    #[option(range = 0.01..=100.0)]
    pub power: Option<f64>,
    /// The sigmoid's midpoint [default: chosen as the power is]
    #[option(range = 0.0..=1.0)]
    pub midpoint: Option<f64>,
    /// The sigmoid's steepness
    #[option(default = 20.0, range = 0.01..=500.0)]
    pub steepness: f64,
    /// Score by topological overlap instead of adjacency
    pub tom: bool,
}

/// The soft threshold's parameter, as the options leave it.
struct Parameter {
    name: &'static str,
    given: Option<f64>,
    /// What is used if none is given and none fits.
    usual: f64,
}

impl Wgcna {
    fn unused(&self, unused: &mut Unused) {
        match self.adjacency {
            Adjacency::Power => unused.add(&["midpoint", "steepness"], "without `--adjacency sigmoid`"),
            Adjacency::Sigmoid => unused.add(&["power"], "beside `--adjacency sigmoid`"),
        }
    }

    fn soft_threshold(&self) -> SoftThreshold {
        SoftThreshold { adjacency: self.adjacency, steepness: self.steepness }
    }

    fn parameter(&self) -> Parameter {
        match self.adjacency {
            Adjacency::Power => {
                let usual = if self.similarity == Similarity::Signed { USUAL_SIGNED_POWER } else { USUAL_POWER };
                Parameter { name: "power", given: self.power, usual }
            }
            Adjacency::Sigmoid => Parameter { name: "midpoint", given: self.midpoint, usual: USUAL_MIDPOINT },
        }
    }

    /// The scale-free fit of every candidate parameter.
    fn fit_table(&self, similarity: &dyn PairMeasure, context: &Context) -> Result<Vec<Fit>> {
        let threshold = self.soft_threshold();
        let connectivities = threshold.connectivities(similarity, context)?;
        let candidates = threshold.candidates().iter().zip(connectivities);
        Ok(candidates.map(|(&parameter, connectivity)| Fit::new(parameter, connectivity)).collect())
    }

    /// The parameter that was given, or else the smallest with a scale-free fit. The choice is recorded in `network`.
    fn choose_parameter(&self, similarity: &dyn PairMeasure, context: &Context, network: &mut Network) -> Result<f64> {
        let Parameter { name, given, usual } = self.parameter();
        if let Some(given) = given {
            network.record(name, given);
            return Ok(given);
        }

        let table = self.fit_table(similarity, context)?;
        let first_good = table.iter().find(|fit| fit.r_squared > LEAST_R_SQUARED && fit.slope < 0.0);
        let chosen = first_good.map_or(usual, |fit| fit.parameter);
        let goal = format!("a scale-free fit above {LEAST_R_SQUARED}");
        let note = match first_good {
            Some(fit) => format!("{name} {chosen} is the smallest with {goal} ({:.3})", fit.r_squared),
            None => format!("no {name} gives {goal}, so the usual {usual} is used"),
        };
        network.notes.push(Note::new(note));
        network.record("scale_free_fit", table);
        network.record(name, chosen);
        Ok(chosen)
    }

    fn rank_by_overlap(&self, similarity: &dyn PairMeasure, task: &Task) -> Result<Network> {
        let Task { data, context, .. } = *task;
        // The overlap needs the whole matrix anyway, so the choice of the parameter reads it too.
        let similarities = PairMatrix::measure(similarity, data.n_genes(), context)?;
        let mut network = Network::default();
        let parameter = self.choose_parameter(&similarities, context, &mut network)?;
        let overlap = Overlap::new(similarities, self.soft_threshold(), parameter);
        network.edges = Pairs::new(&overlap, data.n_regulators()).strongest(task.length(), context)?;
        Ok(network)
    }

    /// The adjacency rises with the similarity, so pairs are ranked by that, and only the listed ones are converted.
    fn rank_by_adjacency(
        &self,
        correlations: &dyn PairMeasure,
        similarity: &dyn PairMeasure,
        task: &Task,
    ) -> Result<Network> {
        let mut network = Network::default();
        let parameter = self.choose_parameter(similarity, task.context, &mut network)?;
        // Correlations rank by their size, which is the unsigned similarity, and they can be screened faster.
        let ranked_by = if self.similarity == Similarity::Unsigned { correlations } else { similarity };
        network.edges = Pairs::new(ranked_by, task.data.n_regulators()).strongest(task.length(), task.context)?;
        for edge in &mut network.edges {
            self.soft_threshold().apply(parameter, std::slice::from_mut(&mut edge.score));
        }
        Ok(network)
    }
}

impl Method for Wgcna {
    fn run(&self, task: &Task) -> Result<Network> {
        if self.tom {
            Overlap::check_cost(task.data, task.context)?;
        }
        let correlations = self.correlation.measure(task.data, task.context)?;
        let to_similarity = |values: &mut [f64]| self.similarity.apply(values);
        let similarity = Mapped(&*correlations, &to_similarity);
        if self.tom {
            self.rank_by_overlap(&similarity, task)
        } else {
            self.rank_by_adjacency(&*correlations, &similarity, task)
        }
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.correlation == Correlation::Pearson
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_adjacency_takes_only_its_own_parameters() {
        let power = Wgcna::default;
        assert!(Wgcna { power: Some(4.0), ..power() }.validate().is_ok());
        assert!(Wgcna { midpoint: Some(0.5), ..power() }.validate().is_err());
        assert!(Wgcna { steepness: 5.0, ..power() }.validate().is_err());

        let sigmoid = || Wgcna { adjacency: Adjacency::Sigmoid, ..Wgcna::default() };
        assert!(Wgcna { midpoint: Some(0.5), steepness: 5.0, ..sigmoid() }.validate().is_ok());
        assert!(Wgcna { power: Some(4.0), ..sigmoid() }.validate().is_err());
    }
}
