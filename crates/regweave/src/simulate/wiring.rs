//! A random network without cycles, and how its genes respond to their regulators.
//!
//! The genes join one by one and fill one module after another. Each draws its regulators from the earlier genes by
//! preferential attachment: a gene is the likelier to be drawn the more targets it has, which makes hubs.

use std::ops::Range;

use rand::RngExt;

use super::options::Simulation;
use crate::random::Stream;

/// How often a gene draws a second regulator from its module. That gives it loops and joint effects, which a tree lacks.
const SECOND_REGULATOR_PROBABILITY: f64 = 0.4;
/// A gene starts with one ticket in the draw, and gets this many for each target in its module. More make larger hubs.
const TICKETS_PER_TARGET: usize = 2;
/// Most links activate, but enough repress for signs to matter.
const ACTIVATION_PROBABILITY: f64 = 0.7;
/// The largest effect of a link lies round 1, and never so near 0 that the edge could not be found.
const STRENGTHS: Range<f64> = 0.7..1.4;
/// Over levels that vary by about 1, responses range from nearly linear to clearly saturating.
const STEEPNESSES: Range<f64> = 0.6..1.6;
/// The steepest part of a response lies among the levels that its regulator usually has.
const MIDPOINTS: Range<f64> = -0.6..0.6;

/// The effect of one regulator on one gene.
pub(super) struct Link {
    pub regulator: usize,
    /// Negative for repression.
    weight: f64,
    steepness: f64,
    midpoint: f64,
}

impl Link {
    fn draw(regulator: usize, stream: &mut Stream) -> Self {
        let strength = stream.random_range(STRENGTHS);
        let weight = if stream.random_bool(ACTIVATION_PROBABILITY) { strength } else { -strength };
        let steepness = stream.random_range(STEEPNESSES);
        let midpoint = stream.random_range(MIDPOINTS);
        Self { regulator, weight, steepness, midpoint }
    }

    fn response(&self, level: f64) -> f64 {
        self.weight * (self.steepness * (level - self.midpoint)).tanh()
    }
}

/// A network whose genes are numbered so that each comes after its regulators.
pub(super) struct Wiring {
    /// For each gene, the links from its regulators.
    pub links: Vec<Vec<Link>>,
}

impl Wiring {
    pub fn draw(options: &Simulation, stream: &mut Stream) -> Self {
        let mut urn = Urn::default();
        let mut links = Vec::new();
        for gene in 0..options.n_connected() {
            let first_of_module = gene - gene % options.module_size;
            if gene == first_of_module {
                urn.start_module();
            }
            let regulators = urn.draw_regulators(options.crosstalk, stream);
            for &regulator in regulators.iter().filter(|&&regulator| regulator >= first_of_module) {
                urn.tickets.extend([regulator; TICKETS_PER_TARGET]);
            }
            urn.tickets.push(gene);
            links.push(regulators.into_iter().map(|regulator| Link::draw(regulator, stream)).collect());
        }
        links.resize_with(options.genes, Vec::new);
        Self { links }
    }

    pub fn is_regulated(&self, gene: usize) -> bool {
        !self.links[gene].is_empty()
    }

    /// The level that a gene's regulators drive it to; 0 when they are all at 0.
    pub fn drive(&self, gene: usize, levels: &[f64]) -> f64 {
        self.links[gene].iter().map(|link| link.response(levels[link.regulator]) - link.response(0.0)).sum()
    }
}

/// The tickets from which regulators are drawn.
#[derive(Default)]
struct Urn {
    /// The gene on each ticket, module by module.
    tickets: Vec<usize>,
    /// The first ticket of the module that is being filled.
    module_start: usize,
}

impl Urn {
    fn start_module(&mut self) {
        self.module_start = self.tickets.len();
    }

    /// One or two regulators from the present module and perhaps one from an earlier module, as far as there are any.
    fn draw_regulators(&self, crosstalk: f64, stream: &mut Stream) -> Vec<usize> {
        let (earlier, own) = self.tickets.split_at(self.module_start);
        let mut regulators = Vec::new();
        for (tickets, probability) in [(own, 1.0), (own, SECOND_REGULATOR_PROBABILITY), (earlier, crosstalk)] {
            if !tickets.is_empty() && stream.random_bool(probability) {
                regulators.push(tickets[stream.random_range(0..tickets.len())]);
            }
        }
        regulators.sort_unstable();
        regulators.dedup();
        regulators
    }
}
