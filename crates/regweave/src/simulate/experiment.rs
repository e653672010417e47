//! The true log levels of the genes, in one sample after another. A level of 0 is a gene at rest.

use rand::RngExt;

use super::wiring::Wiring;
use crate::random::{Stream, normal};

/// The length of a time series, as in DREAM4. There too the disturbance ends half-way.
pub(super) const TIME_POINTS: usize = 21;

/// The standard deviation of a gene without regulators among steady states. It is the unit of all levels.
const STEADY_SPREAD: f64 = 1.0;
/// The same in a screen of knock-outs, where it is small so that their effects stand out.
const KNOCKOUT_SPREAD: f64 = 0.25;
/// The same at the start of a time series, where it is small so that the disturbance stands out.
const SERIES_START_SPREAD: f64 = 0.3;
/// A regulated gene has this share of that spread as its own noise, since its regulators add the rest.
const REGULATED_SPREAD_SHARE: f64 = 0.6;
/// The level of a gene that is knocked out: so low that the responses of its targets saturate.
const KNOCKED_OUT_LEVEL: f64 = -4.0;
/// About a third of the genes are disturbed in each series, as in DREAM4.
const DISTURBED_SHARE: f64 = 0.33;
/// The standard deviation of a disturbance: well above the spread at the start of a series.
const DISTURBANCE_SPREAD: f64 = 1.5;
/// The standard deviation that each step in time adds, so that the genes keep moving once the disturbance has faded.
const STEP_NOISE: f64 = 0.2;

/// The state of the simulated cell.
pub(super) struct Cell<'a> {
    wiring: &'a Wiring,
    /// One per gene, in the order of the wiring.
    pub levels: Vec<f64>,
    /// What the present time series adds to each gene's drive in its first half.
    disturbances: Vec<f64>,
}

impl<'a> Cell<'a> {
    pub fn new(wiring: &'a Wiring) -> Self {
        let n_genes = wiring.links.len();
        Self { wiring, levels: vec![0.0; n_genes], disturbances: vec![0.0; n_genes] }
    }

    pub fn draw_steady_state(&mut self, stream: &mut Stream) {
        self.settle(STEADY_SPREAD, None, stream);
    }

    /// Draws a steady state without `gene`, or the wild type for `None`.
    pub fn draw_knockout(&mut self, gene: Option<usize>, stream: &mut Stream) {
        self.settle(KNOCKOUT_SPREAD, gene, stream);
    }

    /// Goes on to the point `time` of a series. Time 0 starts a new one.
    pub fn draw_time_point(&mut self, time: usize, stream: &mut Stream) {
        if time == 0 {
            self.start_series(stream);
        } else {
            self.step(time, stream);
        }
    }

    /// Regulators come before their targets, so one pass reaches the steady state.
    fn settle(&mut self, spread: f64, knocked_out: Option<usize>, stream: &mut Stream) {
        for gene in 0..self.levels.len() {
            let own_spread = if self.wiring.is_regulated(gene) { spread * REGULATED_SPREAD_SHARE } else { spread };
            let own_noise = own_spread * normal(stream);
            self.levels[gene] = if knocked_out == Some(gene) {
                KNOCKED_OUT_LEVEL
            } else {
                self.wiring.drive(gene, &self.levels) + own_noise
            };
        }
    }

    fn start_series(&mut self, stream: &mut Stream) {
        self.settle(SERIES_START_SPREAD, None, stream);
        for disturbance in &mut self.disturbances {
            *disturbance = if stream.random_bool(DISTURBED_SHARE) { DISTURBANCE_SPREAD * normal(stream) } else { 0.0 };
        }
    }

    /// Moves all genes at once, each half-way to the level that it is driven to.
    fn step(&mut self, time: usize, stream: &mut Stream) {
        let is_disturbed = time <= TIME_POINTS / 2;
        let mut next_levels = Vec::with_capacity(self.levels.len());
        for (gene, level) in self.levels.iter().enumerate() {
            let disturbance = if is_disturbed { self.disturbances[gene] } else { 0.0 };
            let half_way = (level + self.wiring.drive(gene, &self.levels) + disturbance) / 2.0;
            next_levels.push(half_way + STEP_NOISE * normal(stream));
        }
        self.levels = next_levels;
    }
}
