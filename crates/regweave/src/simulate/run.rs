//! Runs a simulation: draws the network and the samples, measures them, and names everything.

use rand::RngExt;
use rand_distr::Poisson;

use super::experiment::{Cell, TIME_POINTS};
use super::options::{Experiment, Simulation};
use super::wiring::Wiring;
use crate::data::{Expression, SampleSheet, Table, Values};
use crate::evaluate::Truth;
use crate::options::Options;
use crate::prepare::prepare;
use crate::random::{self, Stream, normal};
use crate::{Context, Result, linalg};

/// A value takes 8 bytes as it is drawn and 8 once it is transposed; 8 more leave room for whoever uses the table.
const BYTES_PER_VALUE: f64 = 24.0;
/// The standard deviation of the genes' log levels at rest. As counts, that makes some genes rare and some abundant.
const RESTING_LEVEL_SPREAD: f64 = 1.3;
/// Log intensities lie round this value, as those of microarrays do, and so are positive.
const MEAN_INTENSITY: f64 = 8.0;
/// Intensities are rounded to multiples of 1 over this, which keeps files small and is far finer than their spread.
const INTENSITY_STEPS: f64 = 1e4;
/// The standard deviation of a cell's log depth: most cells are within a factor of 3 of the median.
const DEPTH_SPREAD: f64 = 0.5;
/// The log of the mean count of a median gene at rest. With a mean of 0.37, most counts are 0.
const MEDIAN_LOG_COUNT: f64 = -1.0;
/// Large noise could give a mean count beyond what the Poisson sampler takes, so its log is capped.
const LARGEST_LOG_COUNT: f64 = 20.0;

/// Simulated data, and the network behind them.
pub struct Simulated {
    /// The values; its sheet holds the times or the perturbations.
    pub table: Table,
    /// The true edges.
    pub truth: Truth,
    /// The genes that regulate others.
    pub regulators: Vec<String>,
}

impl Simulation {
    /// Simulates with the seed of `context`. The network depends on the seed and its own options, not on the experiment.
    pub fn run(&self, context: &Context) -> Result<Simulated> {
        self.validate()?;
        let bytes = BYTES_PER_VALUE * self.genes as f64 * self.samples as f64;
        context.check_memory(bytes, "the table", "fewer `--genes` or `--samples`")?;

        let mut stream = random::stream(context.seed, "network", 0);
        let organism = Organism::draw(self, &mut stream);
        let by_sample = self.draw_samples(&organism, &mut stream, context)?;

        let genes = Table::numbered("G", self.genes);
        let samples = Table::numbered("S", self.samples);
        let true_edges = organism.edges_by_row();
        let edges = true_edges.iter().map(|&(source, target)| (genes[source].clone(), genes[target].clone())).collect();
        let mut regulators: Vec<String> = true_edges.iter().map(|&(source, _)| genes[source].clone()).collect();
        regulators.dedup();

        let mut table = Table::new(genes, samples, Values::Dense(linalg::transposed(&by_sample, self.genes)))?;
        table.sheet = self.sheet(&table);
        Ok(Simulated { table, truth: Truth { edges, absent: Vec::new() }, regulators })
    }

    /// The measured values, sample by sample.
    fn draw_samples(&self, organism: &Organism, stream: &mut Stream, context: &Context) -> Result<Vec<f64>> {
        let mut cell = Cell::new(&organism.wiring);
        let mut values = vec![0.0; self.genes * self.samples];
        for (sample, out) in values.chunks_mut(self.genes).enumerate() {
            context.check_cancelled()?;
            match self.kind {
                Experiment::Steady | Experiment::Counts => cell.draw_steady_state(stream),
                Experiment::Knockout => {
                    let gene = self.knocked_out_row(sample).and_then(|row| organism.gene_in_row(row));
                    cell.draw_knockout(gene, stream);
                }
                Experiment::TimeSeries => cell.draw_time_point(sample % TIME_POINTS, stream),
            }
            let log_depth = DEPTH_SPREAD * normal(stream);
            for (gene, level) in cell.levels.iter().enumerate() {
                let noisy_level = organism.resting_levels[gene] + level + self.noise * normal(stream);
                out[organism.rows[gene]] = self.measure(noisy_level, log_depth, stream);
            }
        }
        Ok(values)
    }

    /// A log level as a count or as a log intensity. Depth only affects counts.
    fn measure(&self, level: f64, log_depth: f64, stream: &mut Stream) -> f64 {
        if self.kind == Experiment::Counts {
            let log_mean = (level + log_depth + MEDIAN_LOG_COUNT).min(LARGEST_LOG_COUNT);
            if let Ok(counts) = Poisson::new(log_mean.exp()) {
                return stream.sample(counts);
            }
        }
        ((MEAN_INTENSITY + level) * INTENSITY_STEPS).round() / INTENSITY_STEPS
    }

    /// A screen has a wild type and then a knock-out for each row of the table, over and over.
    fn knocked_out_row(&self, sample: usize) -> Option<usize> {
        (sample % (self.genes + 1)).checked_sub(1)
    }

    /// The knock-outs or the times of the samples of `table`, if the experiment has any.
    fn sheet(&self, table: &Table) -> Option<SampleSheet> {
        let samples = 0..self.samples;
        let columns = match self.kind {
            Experiment::Steady | Experiment::Counts => return None,
            Experiment::Knockout => {
                let perturbed =
                    |sample| self.knocked_out_row(sample).map_or(String::new(), |row| table.genes[row].clone());
                vec![("perturbed".to_owned(), samples.map(perturbed).collect())]
            }
            Experiment::TimeSeries => {
                let series = samples.clone().map(|sample| format!("TS{}", sample / TIME_POINTS + 1)).collect();
                let times = samples.map(|sample| (sample % TIME_POINTS).to_string()).collect();
                vec![("series".to_owned(), series), ("time".to_owned(), times)]
            }
        };
        Some(SampleSheet { samples: table.samples.clone(), columns })
    }
}

/// What all samples have in common.
struct Organism {
    wiring: Wiring,
    /// Each gene's row in the table. They are shuffled, since the wiring's order would give the directions away.
    rows: Vec<usize>,
    /// Each gene's log level at rest.
    resting_levels: Vec<f64>,
}

impl Organism {
    fn draw(options: &Simulation, stream: &mut Stream) -> Self {
        let wiring = Wiring::draw(options, stream);
        let rows = random::permutation(options.genes, stream);
        let resting_levels = (0..options.genes).map(|_| RESTING_LEVEL_SPREAD * normal(stream)).collect();
        Self { wiring, rows, resting_levels }
    }

    fn gene_in_row(&self, row: usize) -> Option<usize> {
        self.rows.iter().position(|&other| other == row)
    }

    /// The rows of each edge's regulator and target, sorted.
    fn edges_by_row(&self) -> Vec<(usize, usize)> {
        let mut edges = Vec::new();
        for (target, links) in self.wiring.links.iter().enumerate() {
            for link in links {
                edges.push((self.rows[link.regulator], self.rows[target]));
            }
        }
        edges.sort_unstable();
        edges
    }
}

/// A small prepared data set, for examples.
pub fn example() -> Expression {
    let context = Context::default();
    let simulated = Simulation { genes: 30, ..Simulation::default() }.run(&context).expect("the defaults are valid");
    let prepared = prepare(simulated.table, &Default::default(), &Default::default(), &context);
    prepared.expect("simulated data can be prepared").expression
}
