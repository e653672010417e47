use rand::{RngExt, SeedableRng};
use regweave::data::{Edge, Expression, Network, Note, SampleSheet, Table, Values};
use regweave::options::{self, Options, Setting, Settings};
use regweave::prepare::{Annotations, Prepared, prepare};
use regweave::{Context, Edges, Request, Spelling, methods};

pub const PAIRS: usize = 10;

pub struct Draw(pub rand_chacha::ChaCha8Rng);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(SeedableRng::seed_from_u64(seed))
    }

    pub fn normals(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.0.sample(rand_distr::StandardNormal)).collect()
    }

    pub fn uniforms(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.0.random()).collect()
    }

    pub fn bits(&mut self, count: usize) -> Vec<f64> {
        self.uniforms(count).iter().map(|value| value.round()).collect()
    }

    pub fn poisson(&mut self, mean: f64) -> f64 {
        self.0.sample(rand_distr::Poisson::new(mean).unwrap())
    }

    /// Standard normal genes, of which the first ten pairs correlate by 0.9.
    pub fn paired(&mut self, genes: usize, samples: usize) -> Vec<Vec<f64>> {
        let mut rows: Vec<Vec<f64>> = (0..genes).map(|_| self.normals(samples)).collect();
        for first in (0..2 * PAIRS).step_by(2) {
            rows[first + 1] = (0..samples).map(|at| 0.9 * rows[first][at] + 0.436 * rows[first + 1][at]).collect();
        }
        rows
    }

    /// Independent genes whose values are `shape` of a normal draw.
    pub fn noise(&mut self, genes: usize, samples: usize, shape: fn(f64) -> f64) -> Table {
        let values = self.normals(genes * samples).into_iter().map(shape).collect();
        Table::new(Table::numbered("G", genes), Table::numbered("S", samples), Values::Dense(values)).unwrap()
    }
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

/// Settings from flags such as `--epsilon=0.03 --stable`. A flag that is repeated gives a list.
pub fn settings(flags: &str) -> Settings {
    let mut settings = Settings::default();
    for flag in flags.split_whitespace() {
        for (name, setting) in Settings::from_parts([flag.trim_start_matches("--")]) {
            let all = match settings.get(&name) {
                Some(earlier) => Setting::List([earlier.items(), &[setting]].concat()),
                None => setting,
            };
            settings.insert(&name, all);
        }
    }
    settings
}

pub fn with_options<T: Options + Default>(flags: &str) -> T {
    options::from_settings(&settings(flags)).unwrap()
}

pub trait Summary {
    /// All notes as the command spells them.
    fn summary(&self) -> String;
}

impl Summary for [Note] {
    fn summary(&self) -> String {
        self.iter().map(|note| note.message(Spelling::Command)).collect::<Vec<_>>().join("\n")
    }
}

pub fn table(genes: &str, rows: &[Vec<f64>]) -> Table {
    Table::new(words(genes), Table::numbered("S", rows[0].len()), Values::Dense(rows.concat())).unwrap()
}

/// A table whose genes are named by their numbers from 0.
pub fn numbered(rows: &[Vec<f64>]) -> Table {
    table(&(0..rows.len()).map(|gene| format!("{gene:04} ")).collect::<String>(), rows)
}

/// `rows` with each value replaced by what `change` makes of its gene, its sample and itself.
pub fn changed(rows: &[Vec<f64>], mut change: impl FnMut(usize, usize, f64) -> f64) -> Vec<Vec<f64>> {
    let mut rows = rows.to_vec();
    for (gene, row) in rows.iter_mut().enumerate() {
        row.iter_mut().enumerate().for_each(|(sample, value)| *value = change(gene, sample, *value));
    }
    rows
}

/// The kept pairs of a [`numbered`] table.
pub fn kept_pairs(network: &Network) -> std::collections::BTreeSet<(usize, usize)> {
    let number = |gene: u32| network.genes[gene as usize].parse().unwrap();
    network.kept_edges().map(|edge| (number(edge.pair().0), number(edge.pair().1))).collect()
}

pub fn rows(table: &Table) -> Vec<Vec<f64>> {
    let row = |gene| {
        let mut values = vec![0.0; table.samples.len()];
        table.values.read(gene, &mut values);
        values
    };
    (0..table.genes.len()).map(row).collect()
}

/// A gene's values in the order of the table, whose samples are named by their numbers.
pub fn in_table_order(data: &Expression, gene: usize) -> Vec<f64> {
    let mut named: Vec<(&String, f64)> = data.layout().samples.iter().zip(data.gene(gene)).collect();
    named.sort_by_key(|&(name, _)| (name.len(), name));
    named.into_iter().map(|(_, value)| value).collect()
}

/// A heading, and each sample's cell.
pub type Column<'a> = (&'a str, &'a dyn Fn(usize) -> String);

pub fn sheet(samples: &[String], columns: &[Column]) -> Option<SampleSheet> {
    Some(SampleSheet {
        samples: samples.to_vec(),
        columns: columns
            .iter()
            .map(|(name, cell)| (name.to_string(), (0..samples.len()).map(cell).collect()))
            .collect(),
    })
}

pub fn attempt(table: Table, annotations: &Annotations, options: &str) -> Result<Prepared, String> {
    prepare(table, annotations, &with_options(options), &Context::default())
        .map_err(|error| error.message(Spelling::Command))
}

pub fn prepared_with(table: Table, annotations: &Annotations, options: &str) -> Expression {
    attempt(table, annotations, options).unwrap().expression
}

pub fn prepared(table: Table) -> Expression {
    prepared_with(table, &Annotations::default(), "")
}

pub fn with_regulators(table: Table, regulators: &str) -> Expression {
    prepared_with(table, &Annotations { regulators: Some(words(regulators)), ..Default::default() }, "")
}

/// Runs a method and its options, such as `spca --epsilon=0.03`.
pub fn try_run(line: &str, data: &Expression, request: &Request) -> regweave::Result<Network> {
    let (name, flags) = line.split_once(' ').unwrap_or((line, ""));
    regweave::infer(&*methods::find(name)?.with_settings(&settings(flags))?, data, request, &Context::default())
}

pub fn own(line: &str, data: &Expression) -> Network {
    try_run(line, data, &Request::default()).unwrap_or_else(|error| panic!("{line}: {error}"))
}

pub fn all(line: &str, data: &Expression) -> Network {
    try_run(line, data, &Request::of(Edges::All)).unwrap_or_else(|error| panic!("{line}: {error}"))
}

pub fn label(network: &Network, edge: &Edge) -> String {
    let (a, b) = (&network.genes[edge.ends().0], &network.genes[edge.ends().1]);
    if edge.directed { format!("{a}>{b}") } else { format!("{}-{}", a.min(b), a.max(b)) }
}

/// The kept edges as `A-B` or `A>B`, sorted.
pub fn graph(network: &Network) -> String {
    let mut labels: Vec<String> = network.kept_edges().map(|edge| label(network, edge)).collect();
    labels.sort();
    labels.join(" ")
}

/// The row of the edge from `a` to `b`, or else of any edge between them.
pub fn row_of(network: &Network, a: &str, b: &str) -> usize {
    let find = |a: &str, b: &str| {
        network.edges.iter().position(|edge| network.genes[edge.ends().0] == a && network.genes[edge.ends().1] == b)
    };
    find(a, b).or(find(b, a)).unwrap_or_else(|| panic!("no edge between {a} and {b}"))
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

/// `expected` holds pairs of one-letter genes, each with its value.
#[track_caller]
pub fn assert_values(network: &Network, column: &str, expected: &[(&str, f64)], tolerance: f64) {
    for &(pair, value) in expected {
        let row = row_of(network, &pair[..1], &pair[1..]);
        assert_close(network.numbers(column).map_or(network.edges[row].score, |values| values[row]), value, tolerance);
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Genes that are the given sums of earlier genes and of their own noise. The noises are exactly uncorrelated in the
/// sample, so its correlations are those of the population.
pub fn linear(genes: &str, equations: &[(&[f64], f64)]) -> Table {
    const SAMPLES: usize = 2000;
    let (mut draw, mut noises, mut rows) = (Draw::new(11), vec![vec![1.0; SAMPLES]], Vec::<Vec<f64>>::new());
    for &(weights, noise) in equations {
        let mut own = draw.normals(SAMPLES);
        for earlier in &noises {
            let along = dot(&own, earlier) / dot(earlier, earlier);
            own.iter_mut().zip(earlier).for_each(|(own, earlier)| *own -= along * earlier);
        }
        let scale = noise * (SAMPLES as f64 / dot(&own, &own)).sqrt();
        rows.push(
            (0..SAMPLES)
                .map(|at| {
                    scale * own[at] + weights.iter().zip(&rows).map(|(weight, row)| weight * row[at]).sum::<f64>()
                })
                .collect(),
        );
        noises.push(own);
    }
    table(genes, &rows)
}
