//! The relevance network (Butte and Kohane 2000) and C3NET (Altay and Emmert-Streib 2010).
//!
//! The first keeps every pair whose mutual information is significant, and the second only each gene's strongest such
//! pair. Both take one pass over all pairs and store no matrix. The test is [our own](crate::significance), against
//! shuffled genes.

use crate::data::{Expression, Network};
use crate::measure::Effort;
use crate::measure::information::{Estimator, Tuning};
use crate::measure::pairs::Pairs;
use crate::measure::{PairMeasure, Scale, Statistic};
use crate::methods::{Method, Task};
use crate::options::{Options, Unused};
use crate::significance::{Test, Tested};
use crate::top::Top;
use crate::{Context, Result};

/// The relevance network: every pair whose mutual information is significant.
#[derive(Debug, Clone, Options)]
#[options(unused = Self::unused)]
pub struct Rn {
    /// How information is estimated
    #[option(default = Estimator::Copula)]
    pub estimator: Estimator,
    /// The test of each pair.
    #[option(flatten)]
    pub test: Test,
    /// Options of the estimator.
    #[option(flatten)]
    pub tuning: Tuning,
}

impl Rn {
    fn unused(&self, unused: &mut Unused) {
        self.estimator.add_unused(unused);
        if self.test.threshold.is_some() {
            unused.add(&["alpha", "correction"], "beside `--threshold`");
        }
    }

    /// The significant pairs alone, strongest first.
    pub(crate) fn significant(&self, task: &Task) -> Result<Tested> {
        let mut tested = self.test.all_pairs(task.data, self, Scale::Information, None, task.context)?;
        tested.network.drop_unkept();
        Ok(tested)
    }
}

impl Statistic for Rn {
    fn measure(&self, data: &Expression, context: &Context) -> Result<Box<dyn PairMeasure>> {
        self.estimator.pairs(&self.tuning, data, context)
    }

    fn sees_outliers(&self) -> bool {
        self.is_linear()
    }

    fn effort(&self) -> Effort {
        self.estimator.effort()
    }
}

impl Method for Rn {
    fn run(&self, task: &Task) -> Result<Network> {
        Ok(self.test.all_pairs(task.data, self, Scale::Information, task.listed, task.context)?.network)
    }

    fn is_linear(&self) -> bool {
        self.estimator == Estimator::Gaussian
    }

    fn can_split(&self) -> bool {
        true
    }
}

/// C3NET: each gene's strongest partner, if the pair is significant.
#[derive(Debug, Clone, Options)]
pub struct C3net {
    /// The estimator and the test.
    #[option(flatten)]
    pub relevance: Rn,
}

impl Method for C3net {
    fn run(&self, task: &Task) -> Result<Network> {
        let strongest_partners = |pairs: Pairs, _floor: f64| {
            let one_per_gene = pairs.nearest(&|_| 1, task.context)?;
            Ok(Top::ranked_pairs(one_per_gene.into_iter().flatten()))
        };
        let relevance = &self.relevance;
        let tested = relevance.test.run(task.data, relevance, Scale::Information, &strongest_partners, task.context)?;
        Ok(tested.network)
    }

    fn is_linear(&self) -> bool {
        self.relevance.is_linear()
    }

    fn can_split(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_without_effect_are_refused() {
        let test = Test { alpha: 0.2, threshold: Some(0.1), ..Test::default() };
        let relevance = Rn { test, ..Rn::default() };
        assert!(relevance.validate().is_err());
        assert!(C3net { relevance }.validate().is_err());
    }
}
