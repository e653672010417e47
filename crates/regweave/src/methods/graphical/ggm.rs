//! The Gaussian graphical model by shrinkage (Schäfer and Strimmer 2005).
//!
//! With more genes than samples, the Woodbury identity makes each partial correlation a dot product of two vectors as
//! long as the samples, so no genes x genes matrix is needed.

use rayon::prelude::*;

use super::local_fdr::EmpiricalNull;
use crate::data::{Edge, Network, Note};
use crate::linalg::{self, Cholesky};
use crate::measure::pairs::{ByStrength, Pairs};
use crate::measure::{Correlation, Correlations, PairMatrix, PairMeasure, Scale, Vectors};
use crate::methods::{Method, Task};
use crate::options::{Options, SHARE};
use crate::significance::{Chance, MOST_SIGNIFICANT, Rule};
use crate::simd::dot;
use crate::stats::{correlation_p_value, gaussian_information};
use crate::{Error, Result};

/// The empirical null needs at least this many pairs.
const FEWEST_PAIRS: usize = 200;
const LEAST_SHRINKAGE: f64 = 1e-8;

/// The Gaussian graphical model: partial correlations given all other genes.
#[derive(Debug, Clone, Options)]
pub struct Ggm {
    /// How far correlations are shrunk towards 0 [default: estimated from their variance]
    #[option(range = 0.0..=1.0)]
    pub lambda: Option<f64>,
    /// The local false discovery rate below which an edge is kept [default: 0.2, and more than shuffled data give]
    #[option(range = SHARE)]
    pub alpha: Option<f64>,
}

fn singular() -> Error {
    Error::Input("the correlations cannot be inverted. Use a larger `--lambda`".into())
}

/// `(1 - lambda) gram + lambda I`, factorised, with the least shrinkage if the one asked for leaves it singular.
fn factorise(gram: &[f64], size: usize, lambda: f64) -> Result<Cholesky> {
    let shrunk = |lambda: f64| -> Vec<f64> {
        gram.iter()
            .enumerate()
            .map(|(at, value)| (1.0 - lambda) * value + if at % (size + 1) == 0 { lambda } else { 0.0 })
            .collect()
    };
    Cholesky::new(&shrunk(lambda), size).or_else(|| Cholesky::new(&shrunk(LEAST_SHRINKAGE), size)).ok_or_else(singular)
}

fn by_inverse(correlations: &[f64], n_genes: usize, lambda: f64) -> Result<PairMatrix> {
    let mut values = factorise(correlations, n_genes, lambda)?.inverse();
    let scales: Vec<f64> = values.iter().step_by(n_genes + 1).map(|precision| 1.0 / precision.sqrt()).collect();
    values
        .iter_mut()
        .enumerate()
        .for_each(|(at, value)| *value = (0.0 - *value * scales[at / n_genes] * scales[at % n_genes]).clamp(-1.0, 1.0));
    Ok(PairMatrix::from_upper(values, n_genes, Scale::Correlation))
}

/// Partial correlations as dot products of whitened vectors, each with a scale that can be far above 1.
struct LowRank {
    whitened: Vectors,
    scales: Vec<f64>,
}

impl LowRank {
    fn new(mut vectors: Vec<f64>, gram: &[f64], n_samples: usize, lambda: f64) -> Result<Self> {
        let factor = factorise(gram, n_samples, lambda)?;
        vectors.par_chunks_mut(256 * n_samples).for_each(|genes| {
            factor.whiten(genes);
            genes.iter_mut().for_each(|value| *value *= (1.0 - lambda).sqrt());
        });
        let scales = vectors.chunks(n_samples).map(|gene| 1.0 / (1.0 - dot(gene, gene)).max(1e-16).sqrt()).collect();
        Ok(Self { whitened: Vectors::new(vectors, n_samples), scales })
    }
}

impl PairMeasure for LowRank {
    fn n_genes(&self) -> usize {
        self.scales.len()
    }

    fn scale(&self) -> Scale {
        Scale::Correlation
    }

    fn nanos(&self) -> f64 {
        self.whitened.nanos()
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        (self.whitened.pair(a, b) * self.scales[a] * self.scales[b]).clamp(-1.0, 1.0)
    }

    fn tile(&self, rows: std::ops::Range<usize>, columns: std::ops::Range<usize>, out: &mut [f64]) {
        self.whitened.tile(rows.clone(), columns.clone(), out);
        for (row_scale, out) in self.scales[rows].iter().zip(out.chunks_mut(columns.len())) {
            out.iter_mut()
                .zip(&self.scales[columns.clone()])
                .for_each(|(value, scale)| *value = (*value * row_scale * scale).clamp(-1.0, 1.0));
        }
    }
}

/// The shrinkage that minimises the expected squared error. `gram` is over genes or over samples: its norm is the same.
fn estimate_lambda(vectors: &[f64], gram: &[f64], n_samples: usize) -> f64 {
    let (mut per_sample, mut fourth_powers, mut diagonal) = (vec![0.0; n_samples], 0.0, 0.0);
    for gene in vectors.chunks(n_samples) {
        per_sample.iter_mut().zip(gene).for_each(|(sum, value)| *sum += value * value);
        fourth_powers += gene.iter().map(|value| value.powi(4)).sum::<f64>();
        diagonal += dot(gene, gene).powi(2);
    }
    let (squares, products, n) =
        (dot(gram, gram) - diagonal, dot(&per_sample, &per_sample) - fourth_powers, n_samples as f64);
    if squares > 1e-12 { ((n * products - squares) / ((n - 1.0) * squares)).clamp(0.0, 1.0) } else { 1.0 }
}

impl Method for Ggm {
    fn run(&self, task: &Task) -> Result<Network> {
        let (data, context) = (task.data, task.context);
        let (n_genes, n_samples) = (data.n_genes(), data.n_samples());
        let size = n_genes.min(n_samples);
        context.check_memory(
            32.0 * (size * size) as f64 + 24.0 * (n_genes * n_samples) as f64,
            "the model",
            "`--genes` or `--top-genes`",
        )?;
        let marginal = Correlations::new(data, Correlation::Pearson, context)?;
        let chance = self
            .alpha
            .is_none()
            .then(|| Chance::new(data, &marginal, &Correlation::Pearson, &context.whole()))
            .transpose()?;
        let vectors = Vectors::of(data, Correlation::Pearson, context)?.into_values();
        let view = linalg::view(&vectors, n_samples);
        let gram = linalg::gram(if n_genes <= n_samples { view } else { view.transpose() });
        let lambda = self.lambda.unwrap_or_else(|| estimate_lambda(&vectors, &gram, n_samples));
        let lambda = if n_genes >= data.effective_samples() { lambda.max(LEAST_SHRINKAGE) } else { lambda };
        let partial: Box<dyn PairMeasure> = if n_genes <= n_samples {
            Box::new(by_inverse(&gram, n_genes, lambda)?)
        } else {
            Box::new(LowRank::new(vectors, &gram, n_samples, lambda)?)
        };

        let (pairs, most_lfdr) = (Pairs::new(&*partial, data.n_regulators()), self.alpha.unwrap_or(0.2));
        let mut network = if lambda == 1.0 {
            Network {
                notes: vec![Note::new("the correlations are no larger than their own error, so all are shrunk to 0")],
                ..Network::default()
            }
            .keeping(|_, _| false)
        } else if pairs.count() >= FEWEST_PAIRS {
            let null = EmpiricalNull::fit(pairs, most_lfdr, context)?;
            let (count, floor) = task.listed.map_or((MOST_SIGNIFICANT, null.least_size), |count| (count, 0.0));
            let edges = pairs.best(count, floor, &ByStrength, context)?;
            let judged: Vec<[f64; 3]> =
                edges.par_iter().with_min_len(1024).map(|edge| null.judge(edge.score)).collect();
            let mut network = Network::of(edges);
            for (at, name) in ["p", "q", "lfdr"].into_iter().enumerate() {
                network = network.with_numbers(name, judged.iter().map(|values| values[at]));
            }
            network.record("empirical_null", null.describe());
            network.keeping(|at, edge| judged[at][2] < most_lfdr && edge.score >= null.least_size)
        } else if data.effective_samples() > n_genes + 1 {
            let (edges, plain) = (pairs.strongest(usize::MAX, context)?, by_inverse(&gram, n_genes, 0.0)?);
            let p: Vec<f64> = edges
                .iter()
                .map(|edge| {
                    correlation_p_value(
                        plain.pair(edge.ends().0, edge.ends().1),
                        (data.effective_samples() - n_genes) as f64,
                    )
                })
                .collect();
            let q = Rule::plain(1.0, p.len() as f64).q_values(&p);
            let notes = vec![Note::new(
                "too few pairs to fit a null, so unshrunk values are tested with a false discovery rate",
            )];
            Network { notes, ..Network::of(edges) }
                .with_numbers("p", p)
                .with_numbers("q", q.iter().copied())
                .keeping(|at, _| q[at] <= self.alpha.unwrap_or(0.05))
        } else {
            let notes = vec![Note::new(
                "too few pairs to fit a null and too few samples for the exact test. `--edges M` gives the ranking",
            )];
            Network { notes, ..Network::of(pairs.strongest(usize::MAX, context)?) }.keeping(|_, _| false)
        };
        network.record("lambda", lambda);
        network.notes.push(Note::new(format!("shrinkage {lambda:.4}")));
        if let Some(chance) = chance {
            let larger = |edge: &Edge| edge.score.max(marginal.pair(edge.ends().0, edge.ends().1).abs());
            network = chance.hold(network, |_, edge| gaussian_information(larger(edge)));
        }
        Ok(network)
    }

    fn is_linear(&self) -> bool {
        true
    }
}
