//! The test against shuffled data that `ggm` and `glasso` add by default, because their own criteria assume Gaussian noise
//! and pass many edges in skewed noise.

use crate::Result;
use crate::data::{Edge, Network};
use crate::measure::{Correlation, Correlations, PairMeasure};
use crate::methods::Task;
use crate::significance::DefaultThreshold;
use crate::stats::{gaussian_correlation, gaussian_information};

/// The null of plain correlations, for edges that are scored by the size of their partial correlation.
pub(super) struct MarginalNull<'a> {
    correlations: &'a Correlations,
    null: DefaultThreshold,
}

impl<'a> MarginalNull<'a> {
    /// `correlations` are Pearson's.
    pub fn draw(correlations: &'a Correlations, task: &Task) -> Result<Self> {
        let null = DefaultThreshold::new(task.data, correlations, &Correlation::Pearson, &task.context.whole())?;
        Ok(Self { correlations, null })
    }

    /// The least size of correlation that is significant.
    pub fn threshold(&self) -> f64 {
        gaussian_correlation(self.null.information)
    }

    /// Holds the false discovery rate among the kept edges. An edge is judged by the larger of its partial and its plain
    /// correlation, because two genes may show their link only given others.
    pub fn hold(&self, network: Network) -> Network {
        self.null.hold(network, |_, edge: &Edge| {
            let (a, b) = edge.ends();
            gaussian_information(edge.score.max(self.correlations.pair(a, b).abs()))
        })
    }
}
