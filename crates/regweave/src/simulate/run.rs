//! Seeded networks with hubs and modules, and data from them.
//!
//! A gene's log level is a sum of saturating responses to its regulators, plus noise of its own.

use rand::RngExt;

use crate::data::{Expression, SampleSheet, Table, Values};
use crate::evaluate::Truth;
use crate::options::{Choice, Options};
use crate::prepare::prepare;
use crate::random::{self, Stream, normal};
use crate::{Context, Result, linalg};

const TIME_POINTS: usize = 21;

/// The experiment that is simulated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Experiment {
    /// Steady states, each with all genes slightly disturbed
    #[choice(alias = "steady-state")]
    Steady,
    /// A wild type, then one gene after another switched off
    #[choice(alias = "knockouts")]
    Knockout,
    /// Series of 21 time points after a disturbance
    #[choice(alias = "timeseries")]
    TimeSeries,
    /// Sparse counts from cells of uneven depth
    Counts,
}

/// What to simulate.
#[derive(Debug, Clone, Options)]
pub struct Simulation {
    /// The number of genes
    #[option(default = 100, range = 2..=1_000_000)]
    pub genes: usize,
    /// The number of samples
    #[option(default = 100, range = 1..=10_000_000)]
    pub samples: usize,
    /// The experiment
    #[option(default = Experiment::Steady)]
    pub kind: Experiment,
    /// Genes per module
    #[option(default = 25, range = 2..=1_000_000)]
    pub module_size: usize,
    /// The share of genes that also have a regulator in another module
    #[option(default = 0.1, range = 0.0..=1.0)]
    pub crosstalk: f64,
    /// The share of genes without any edge
    #[option(range = 0.0..=1.0)]
    pub unconnected: f64,
    /// The standard deviation of measurement noise; levels have one of about 1
    #[option(default = 0.2, range = 0.0..=100.0)]
    pub noise: f64,
}

/// Simulated data, and the network behind them.
pub struct Simulated {
    /// The values; its sheet holds the times or the perturbations.
    pub table: Table,
    /// The true edges.
    pub truth: Truth,
    /// The genes that regulate others.
    pub regulators: Vec<String>,
}

struct Link {
    regulator: usize,
    weight: f64,
    steepness: f64,
    midpoint: f64,
}

/// Each gene's links from earlier genes.
struct Wiring(Vec<Vec<Link>>);

impl Wiring {
    fn new(options: &Simulation, stream: &mut Stream) -> Self {
        let connected = ((1.0 - options.unconnected) * options.genes as f64).round() as usize;
        // A gene gets another ticket for each of its targets, so hubs attract more.
        let (mut tickets, mut module_start, mut links) = (Vec::new(), 0, Vec::new());
        for gene in 0..connected {
            if gene % options.module_size == 0 {
                module_start = tickets.len();
            }
            let (own, earlier) = (module_start..tickets.len(), 0..module_start);
            let pools = [(own.clone(), 1.0), (own, 0.4), (earlier, options.crosstalk)]
                .into_iter()
                .filter(|(pool, _)| !pool.is_empty());
            let mut regulators: Vec<usize> = pools
                .filter_map(|(pool, chance)| stream.random_bool(chance).then(|| tickets[stream.random_range(pool)]))
                .collect();
            regulators.sort_unstable();
            regulators.dedup();
            tickets.extend(
                regulators
                    .iter()
                    .filter(|&&regulator| regulator / options.module_size == gene / options.module_size)
                    .flat_map(|&regulator| [regulator; 2]),
            );
            tickets.push(gene);
            let link = |regulator| Link {
                regulator,
                weight: stream.random_range(0.7..1.4) * if stream.random_bool(0.7) { 1.0 } else { -1.0 },
                steepness: stream.random_range(0.6..1.6),
                midpoint: stream.random_range(-0.6..0.6),
            };
            links.push(regulators.into_iter().map(link).collect());
        }
        links.resize_with(options.genes, Vec::new);
        Self(links)
    }

    /// The level that a gene's regulators drive it to; 0 when they are all at 0.
    fn drive(&self, gene: usize, levels: &[f64]) -> f64 {
        let response = |link: &Link, level: f64| link.weight * (link.steepness * (level - link.midpoint)).tanh();
        self.0[gene].iter().map(|link| response(link, levels[link.regulator]) - response(link, 0.0)).sum()
    }

    fn settle(&self, levels: &mut [f64], spread: f64, silenced: Option<usize>, stream: &mut Stream) {
        for gene in 0..levels.len() {
            let own = spread * if self.0[gene].is_empty() { 1.0 } else { 0.6 } * normal(stream);
            levels[gene] = if silenced == Some(gene) { -4.0 } else { self.drive(gene, levels) + own };
        }
    }
}

impl Simulation {
    /// Simulates with the seed of `context`. The network depends on the seed and its own options, not on the experiment.
    pub fn run(&self, context: &Context) -> Result<Simulated> {
        self.validate()?;
        context.check_memory(
            24.0 * self.genes as f64 * self.samples as f64,
            "the table",
            "fewer `--genes` or `--samples`",
        )?;
        let mut stream = random::stream(context.seed, "network", 0);
        let wiring = Wiring::new(self, &mut stream);
        let rows = random::permutation(self.genes, &mut stream);
        let baselines: Vec<f64> = (0..self.genes).map(|_| 1.3 * normal(&mut stream)).collect();
        let (genes, samples) = (Table::numbered("G", self.genes), Table::numbered("S", self.samples));
        let (mut levels, mut pushes, mut values) =
            (vec![0.0; self.genes], vec![0.0; self.genes], vec![0.0; self.genes * self.samples]);
        let silenced = |sample: usize| (sample % (self.genes + 1)).checked_sub(1);
        for (sample, out) in values.chunks_mut(self.genes).enumerate() {
            context.check_cancelled()?;
            match self.kind {
                Experiment::Steady | Experiment::Counts => wiring.settle(&mut levels, 1.0, None, &mut stream),
                Experiment::Knockout => wiring.settle(
                    &mut levels,
                    0.25,
                    rows.iter().position(|&row| Some(row) == silenced(sample)),
                    &mut stream,
                ),
                Experiment::TimeSeries if sample % TIME_POINTS == 0 => {
                    wiring.settle(&mut levels, 0.3, None, &mut stream);
                    pushes.fill_with(|| if stream.random_bool(0.33) { 1.5 * normal(&mut stream) } else { 0.0 });
                }
                Experiment::TimeSeries => {
                    let pushed = f64::from(sample % TIME_POINTS <= TIME_POINTS / 2);
                    let step = |gene: usize| {
                        (levels[gene] + wiring.drive(gene, &levels) + pushed * pushes[gene]) / 2.0
                            + 0.2 * normal(&mut stream)
                    };
                    levels = (0..self.genes).map(step).collect();
                }
            }
            let depth = 0.5 * normal(&mut stream);
            for (gene, level) in levels.iter().enumerate() {
                let level = baselines[gene] + level + self.noise * normal(&mut stream);
                out[rows[gene]] = match rand_distr::Poisson::new((level + depth - 1.0).min(20.0).exp()) {
                    Ok(counts) if self.kind == Experiment::Counts => stream.sample(counts),
                    _ => ((8.0 + level) * 1e4).round() / 1e4,
                };
            }
        }

        let column =
            |name: &str, cell: &dyn Fn(usize) -> String| (name.to_owned(), (0..self.samples).map(cell).collect());
        let columns = match self.kind {
            Experiment::Knockout => {
                vec![column("perturbed", &|sample| silenced(sample).map_or(String::new(), |row| genes[row].clone()))]
            }
            Experiment::TimeSeries => vec![
                column("series", &|sample| format!("TS{}", sample / TIME_POINTS + 1)),
                column("time", &|sample| (sample % TIME_POINTS).to_string()),
            ],
            _ => Vec::new(),
        };
        let sheet = (!columns.is_empty()).then(|| SampleSheet { samples: samples.clone(), columns });
        let mut arcs: Vec<(usize, usize)> = wiring
            .0
            .iter()
            .zip(&rows)
            .flat_map(|(links, &row)| links.iter().map(move |link| (link.regulator, row)))
            .map(|(regulator, row)| (rows[regulator], row))
            .collect();
        arcs.sort_unstable();
        Ok(Simulated {
            truth: Truth {
                edges: arcs.iter().map(|&(from, to)| (genes[from].clone(), genes[to].clone())).collect(),
                absent: Vec::new(),
            },
            regulators: arcs.chunk_by(|a, b| a.0 == b.0).map(|arcs| genes[arcs[0].0].clone()).collect(),
            table: Table {
                sheet,
                ..Table::new(genes, samples, Values::Dense(linalg::transposed(&values, self.genes)))?
            },
        })
    }
}

/// A small prepared data set, for examples.
pub fn example() -> Expression {
    let context = Context::default();
    let simulated = Simulation { genes: 30, ..Simulation::default() }.run(&context);
    simulated
        .and_then(|simulated| prepare(simulated.table, &Default::default(), &Default::default(), &context))
        .expect("the defaults are valid")
        .expression
}
