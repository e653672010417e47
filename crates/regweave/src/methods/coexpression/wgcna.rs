//! Weighted co-expression (Zhang and Horvath 2005): a soft threshold chosen by scale-free fit, and topological overlap.

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;

use crate::data::{Network, Note};
use crate::measure::pairs::{FEWER_GENES, Pairs};
use crate::measure::{Correlation, Mapped, PairMatrix, PairMeasure, Scale, Vectors};
use crate::methods::{Method, Task};
use crate::options::{Choice, Options};
use crate::simd::{dot, vectorised};
use crate::{Context, Result, linalg, stats};

const POWERS: [f64; 15] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0];

/// How a correlation r becomes a similarity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Similarity {
    /// |r|
    Unsigned,
    /// (1 + r) / 2
    Signed,
    /// r if it is positive, else 0
    SignedHybrid,
}

/// How a similarity s becomes an adjacency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Adjacency {
    /// s to a power
    Power,
    /// A logistic function of s
    Sigmoid,
}

/// WGCNA's network: adjacency, or topological overlap.
#[derive(Debug, Clone, Options)]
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

/// How well the genes' connectivities follow a power law: one row of WGCNA's table.
#[derive(Serialize)]
struct Fit {
    parameter: f64,
    r_squared: f64,
    slope: f64,
    truncated_r_squared: f64,
    mean_k: f64,
    median_k: f64,
    max_k: f64,
}

impl Fit {
    fn new(parameter: f64, mut connectivity: Vec<f64>) -> Self {
        const BINS: usize = 10;
        let (low, high) = stats::range(&connectivity);
        let (width, mut bins) = ((high - low) / BINS as f64, [(0.0, 0.0); BINS]);
        for &k in &connectivity {
            let bin = &mut bins[(((k - low) / width).ceil() as usize).clamp(1, BINS) - 1];
            *bin = (bin.0 + 1.0, bin.1 + k);
        }
        let centre = |(at, &(count, sum)): (usize, &(f64, f64))| {
            if sum > 0.0 { sum / count } else { low + (at as f64 + 0.5) * width }
        };
        let centres: Vec<f64> = bins.iter().enumerate().map(centre).collect();
        let centred = |values: Vec<f64>| values.iter().map(|value| value - stats::mean(&values)).collect::<Vec<_>>();
        let x = centred(centres.iter().map(|k| k.log10()).collect());
        let y = centred(bins.iter().map(|(count, _)| (count / connectivity.len() as f64 + 1e-9).log10()).collect());
        let mut basis = Vec::new();
        let mut explained = |predictor: Vec<f64>| {
            linalg::extend_basis(&mut basis, predictor);
            basis.chunks(BINS).map(|direction| dot(direction, &y).powi(2)).sum::<f64>() / dot(&y, &y)
        };
        let or_zero = |value: f64| if value.is_finite() && width > 1e-12 * high { value } else { 0.0 };
        Self {
            parameter,
            r_squared: or_zero(explained(x.clone())),
            slope: or_zero(dot(&x, &y) / dot(&x, &x)),
            truncated_r_squared: or_zero(
                1.0 - (1.0 - explained(centred(centres))) * (BINS - 1) as f64 / (BINS - 3) as f64,
            ),
            mean_k: stats::mean(&connectivity),
            median_k: stats::median(&mut connectivity),
            max_k: high,
        }
    }
}

impl Wgcna {
    fn to_similarity(&self, values: &mut [f64]) {
        vectorised!(match self.similarity {
            Similarity::Unsigned => values.iter_mut().for_each(|r| *r = r.abs()),
            Similarity::Signed => values.iter_mut().for_each(|r| *r = (1.0 + *r) / 2.0),
            Similarity::SignedHybrid => values.iter_mut().for_each(|r| *r = r.max(0.0)),
        });
    }

    fn to_adjacency(&self, parameter: f64, values: &mut [f64]) {
        match self.adjacency {
            Adjacency::Sigmoid => {
                values.iter_mut().for_each(|s| *s = 1.0 / (1.0 + (self.steepness * (parameter - *s)).exp()))
            }
            Adjacency::Power if parameter.fract() != 0.0 => values.iter_mut().for_each(|s| *s = s.powf(parameter)),
            Adjacency::Power => vectorised!(for chunk in values.chunks_mut(64) {
                let mut base = [0.0; 64];
                base[..chunk.len()].copy_from_slice(chunk);
                (1..parameter as usize)
                    .for_each(|_| chunk.iter_mut().zip(&base).for_each(|(power, base)| *power *= base));
            }),
        }
    }

    /// The fit of every candidate parameter, from one pass over all pairs.
    fn fit_table(&self, similarity: &dyn PairMeasure, context: &Context) -> Result<Vec<Fit>> {
        let parameters = if self.adjacency == Adjacency::Power {
            POWERS.to_vec()
        } else {
            (2..=19).map(|step| f64::from(step) / 20.0).collect()
        };
        let term = |at: usize, values: &[f64], out: &mut [f64]| {
            if at == 0 || self.adjacency == Adjacency::Sigmoid {
                out.copy_from_slice(values);
                return self.to_adjacency(parameters[at], out);
            }
            vectorised!(for _ in 0..(parameters[at] - parameters[at - 1]) as usize {
                // Powers too small to matter are dropped before they become slow, subnormal numbers.
                out.iter_mut()
                    .zip(values)
                    .for_each(|(power, s)| *power = if *power > 1e-100 { *power * s } else { 0.0 });
            });
        };
        let sums = Pairs::new(similarity, similarity.n_genes()).gene_sums(parameters.len(), &term, context)?;
        Ok(parameters
            .iter()
            .enumerate()
            .map(|(at, &parameter)| Fit::new(parameter, sums.iter().map(|sums| sums[at]).collect()))
            .collect())
    }
}

/// Topological overlap: the dot product of two genes' adjacencies, relative to the less connected one.
struct Overlap {
    adjacency: Vectors,
    connectivity: Vec<f64>,
}

impl Overlap {
    fn finish(&self, a: usize, b: usize, shared: f64) -> f64 {
        let direct = self.adjacency.gene(a)[b];
        (shared + direct) / (self.connectivity[a].min(self.connectivity[b]) + 1.0 - direct)
    }
}

impl PairMeasure for Overlap {
    fn n_genes(&self) -> usize {
        self.connectivity.len()
    }

    fn scale(&self) -> Scale {
        Scale::Information
    }

    fn nanos(&self) -> f64 {
        self.adjacency.nanos().min(100.0)
    }

    fn pair(&self, a: usize, b: usize) -> f64 {
        self.finish(a, b, dot(self.adjacency.gene(a), self.adjacency.gene(b)))
    }

    fn tile(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self.adjacency.tile(rows.clone(), columns.clone(), out);
        for (a, out) in rows.zip(out.chunks_mut(columns.len())) {
            columns.clone().zip(out).for_each(|(b, shared)| *shared = self.finish(a, b, *shared));
        }
    }
}

impl Method for Wgcna {
    fn run(&self, task: &Task) -> Result<Network> {
        let (n_genes, regulators, context) = (task.data.n_genes(), task.data.n_regulators(), task.context);
        if self.tom {
            PairMatrix::check_room(n_genes, n_genes, context)?;
            context.check_work(
                0.02 * task.data.n_pairs() as f64 * n_genes as f64,
                "topological overlap",
                FEWER_GENES,
            )?;
        }
        let correlations = self.correlation.measure(task.data, context)?;
        let to_similarity = |values: &mut [f64]| self.to_similarity(values);
        let similarity = Mapped(&*correlations, &to_similarity);
        // The overlap needs the whole matrix anyway, so it is measured once.
        let held = self.tom.then(|| PairMatrix::measure(&similarity, n_genes, context)).transpose()?;
        let mut network = Network::default();
        let (name, given, usual) = match self.adjacency {
            Adjacency::Power => ("power", self.power, if self.similarity == Similarity::Signed { 12.0 } else { 6.0 }),
            Adjacency::Sigmoid => ("midpoint", self.midpoint, 0.8),
        };
        let mut parameter = given.unwrap_or(usual);
        if given.is_none() {
            let table = self.fit_table(held.as_ref().map_or(&similarity, |held| held), context)?;
            network.notes.push(Note::new(match table.iter().find(|fit| fit.r_squared > 0.85 && fit.slope < 0.0) {
                Some(fit) => {
                    parameter = fit.parameter;
                    format!(
                        "{name} {parameter} is the smallest with a scale-free fit above 0.85 ({:.3})",
                        fit.r_squared
                    )
                }
                None => format!("no {name} gives a scale-free fit above 0.85, so the usual {usual} is used"),
            }));
            network.record("scale_free_fit", table);
        }
        network.record(name, parameter);

        if let Some(mut adjacency) = held.map(PairMatrix::into_values) {
            let to_adjacency = |(gene, row): (usize, &mut [f64])| {
                self.to_adjacency(parameter, row);
                row.iter_mut().for_each(|value| *value = if *value > 1e-100 { *value } else { 0.0 });
                row[gene] = 0.0;
                stats::mean(row) * n_genes as f64
            };
            let connectivity = adjacency.par_chunks_mut(n_genes).enumerate().map(to_adjacency).collect();
            network.edges =
                Pairs::new(&Overlap { adjacency: Vectors::new(adjacency, n_genes), connectivity }, regulators)
                    .strongest(task.length(), context)?;
        } else {
            let ranked_by = if self.similarity == Similarity::Unsigned { &*correlations } else { &similarity };
            network.edges = Pairs::new(ranked_by, regulators).strongest(task.length(), context)?;
            network
                .edges
                .iter_mut()
                .for_each(|edge| self.to_adjacency(parameter, std::slice::from_mut(&mut edge.score)));
        }
        Ok(network)
    }

    fn only_ranks(&self) -> bool {
        true
    }

    fn is_linear(&self) -> bool {
        self.correlation == Correlation::Pearson
    }
}

#[test]
fn empty_intervals_stay_in_the_scale_free_fit() {
    let connectivity =
        [(1.0, 64), (2.0, 16), (4.0, 4), (8.0, 1)].iter().flat_map(|&(k, count)| vec![k; count]).collect();
    assert!((Fit::new(1.0, connectivity).r_squared - 0.249).abs() < 5e-4);
    assert_eq!(Fit::new(1.0, vec![3.0; 20]).r_squared, 0.0);
}
