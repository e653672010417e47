//! PCA-PMI (Zhao et al. 2016), PCA-CMI (Zhang et al. 2012) and CMI2NI (Zhang et al. 2015): one pass, with the genes in
//! the order of the file's rows. The three differ only in their default measure.

use super::options::Pass;
use super::orders::{Orders, positions};
use super::run::{Findings, run_passes};
use crate::Result;
use crate::data::{Edge, Network, Note};
use crate::measure::Conditional;
use crate::measure::information::Estimator;
use crate::methods::{Method, Task};
use crate::options::Options;

/// The default measures, by number, because an enum cannot be the parameter of a type.
const MEASURES: [Conditional; 3] = [Conditional::Pmi, Conditional::Cmi, Conditional::Cmi2];

/// One pass, in the order of the file's rows. `DEFAULT` picks the default measure; use the aliases.
#[derive(Debug, Clone, Options)]
#[options(check = Self::check)]
pub struct SinglePass<const DEFAULT: usize> {
    /// The measure of conditional dependence
    #[option(default = MEASURES[DEFAULT])]
    pub measure: Conditional,
    /// Take common neighbours as they were when each conditioning order began, so that the order of the genes does not matter
    pub stable: bool,
    /// Options of the pass.
    #[option(flatten)]
    pub pass: Pass,
}

/// PCA-PMI: one pass with part mutual information.
pub type PcaPmi = SinglePass<0>;
/// PCA-CMI: one pass with conditional mutual information.
pub type PcaCmi = SinglePass<1>;
/// CMI2NI: one pass with conditional mutual inclusive information.
pub type Cmi2ni = SinglePass<2>;

impl<const DEFAULT: usize> SinglePass<DEFAULT> {
    fn check(&self) -> Result<()> {
        self.pass.check(self.measure)
    }
}

impl<const DEFAULT: usize> Method for SinglePass<DEFAULT> {
    fn run(&self, task: &Task) -> Result<Network> {
        let file_order = [positions(&task.data.file_order())];
        let orders = if self.stable { Orders::Stable } else { Orders::Given(&file_order) };
        let Findings { pairs, tallies, mut network, rate_holder, .. } =
            run_passes(&self.pass, self.measure, orders, task)?;
        if !self.stable {
            let note = Note::new("this pass depends on the order of the file's rows; `--stable` and spca do not");
            network.notes.push(note);
        }

        // With one order, a pair's largest value is the last one that was computed for it.
        network.edges =
            pairs.iter().zip(&tallies).map(|(pair, tally)| Edge { score: tally.largest, ..*pair }).collect();
        let network = network
            .with_numbers("value", tallies.iter().map(|tally| tally.largest))
            .keeping(|row, _| tallies[row].survived > 0);
        Ok(rate_holder.hold(network, |row| row))
    }

    fn is_linear(&self) -> bool {
        self.pass.estimator == Estimator::Gaussian
    }

    fn is_as_published(&self) -> bool {
        !self.pass.epsilon.is_empty()
    }

    fn can_split(&self) -> bool {
        true
    }
}
