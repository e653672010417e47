//! Evidence from perturbed genes: how far each other gene moves when one is knocked out, knocked down or overexpressed.

use crate::data::Expression;
use crate::significance::MoveNoise;
use crate::simd::add_scaled;
use crate::stats;

/// A gene has clearly moved at this many standard deviations.
const CLEAR: f64 = 3.0;

/// A gene's distances from its median, in standard deviations of the samples that `counts` accepts.
fn distances(mut values: Vec<f64>, counts: impl Fn(usize) -> bool) -> Vec<f64> {
    stats::standardise(&mut values);
    let centre = stats::median(&mut values.clone());
    let squares: Vec<f64> =
        (0..values.len()).filter(|&sample| counts(sample)).map(|sample| (values[sample] - centre).powi(2)).collect();
    let deviation = (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt().max(1e-6);
    values.iter().map(|value| (value - centre) / deviation).collect()
}

/// The size that three quarters of a gene's `distances` stay below. Unlike its standard deviation, its own effects do not
/// raise that. A gene that mostly sits on its floor gets a least one.
fn usual_move(distances: &[f64]) -> f64 {
    const LEAST: f64 = 0.1;
    stats::quantile(&mut distances.iter().map(|distance| distance.abs()).collect::<Vec<_>>(), 0.75).max(LEAST)
}

pub(super) struct Knockouts {
    /// Per regulator that was perturbed, how far each gene moved, in standard errors; its own entry is how far it did.
    shifts: Vec<Option<Vec<f64>>>,
    /// Per regulator, in how many samples it was perturbed.
    sample_counts: Vec<usize>,
    /// Per gene, its [`usual_move`].
    usual_moves: Vec<f64>,
    n_samples: usize,
}

impl Knockouts {
    /// `perturbed` holds each sample's perturbed genes.
    pub fn new(data: &Expression, perturbed: &[Vec<usize>]) -> Self {
        let mut samples_of = vec![Vec::new(); data.n_regulators()];
        for (sample, genes) in perturbed.iter().enumerate() {
            genes.iter().filter(|&&gene| gene < data.n_regulators()).for_each(|&gene| samples_of[gene].push(sample));
        }
        let sources: Vec<usize> =
            (0..samples_of.len()).filter(|&gene| (1..data.n_samples()).contains(&samples_of[gene].len())).collect();
        let by_target = data.map_genes(|gene, values| {
            let distances = distances(values, |sample| !perturbed[sample].contains(&gene));
            // From the median, the mean of many samples keeps a skewed gene's offset, so that is taken off for them.
            let offset = stats::mean(&distances);
            let shift = |samples: &Vec<usize>| {
                let count = samples.len() as f64;
                (samples.iter().map(|&sample| distances[sample]).sum::<f64>() - (count - 1.0) * offset) / count.sqrt()
            };
            (sources.iter().map(|&source| shift(&samples_of[source])).collect::<Vec<f64>>(), usual_move(&distances))
        });
        let (by_target, usual_moves): (Vec<Vec<f64>>, Vec<f64>) = by_target.into_iter().unzip();
        let mut shifts = vec![None; data.n_regulators()];
        sources
            .iter()
            .enumerate()
            .for_each(|(at, &source)| shifts[source] = Some(by_target.iter().map(|shifts| shifts[at]).collect()));
        let sample_counts = samples_of.iter().map(Vec::len).collect();
        Self { shifts, sample_counts, usual_moves, n_samples: data.n_samples() }
    }

    pub fn count(&self) -> usize {
        self.shifts.iter().flatten().count()
    }

    pub fn has(&self, regulator: usize) -> bool {
        self.shifts[regulator].is_some()
    }

    /// How far the target moved with the regulator: positive if in the same direction.
    pub fn effect(&self, regulator: usize, target: usize) -> f64 {
        self.shifts[regulator].as_ref().map_or(0.0, |shifts| shifts[target] * own_shift(shifts, regulator).signum())
    }

    /// The noise of the moves, in units of each gene's usual move.
    pub fn noise(&self, data: &Expression, perturbed: &[Vec<usize>]) -> Option<MoveNoise> {
        // Enough for the far quantile that the fit needs.
        const MOST_VALUES: usize = 1_000_000;
        let n_genes = (MOST_VALUES / self.n_samples).clamp(2, data.n_genes());
        let moves_of = |at: usize| {
            let gene = at * data.n_genes() / n_genes;
            let is_free = |sample: usize| !perturbed[sample].contains(&gene);
            let size = |(sample, distance): (usize, f64)| match is_free(sample) {
                true => distance.abs() / self.usual_moves[gene],
                false => f64::NAN,
            };
            distances(data.gene(gene), is_free).into_iter().enumerate().map(size).collect()
        };
        MoveNoise::new(&(0..n_genes).map(moves_of).collect::<Vec<_>>())
    }

    /// Whether the regulator was perturbed and clearly moved itself; otherwise its samples show nothing.
    pub fn is_testable(&self, regulator: usize) -> bool {
        self.shifts[regulator].as_ref().is_some_and(|shifts| shifts[regulator].abs() >= CLEAR)
    }

    /// The chance of so large a mean move: through one far sample under `noise`, or through many as if they were Gaussian.
    pub fn p_value(&self, (regulator, target): (usize, usize), noise: &MoveNoise) -> f64 {
        let Some(shifts) = &self.shifts[regulator] else { return 1.0 };
        let (count, n_samples) = (self.sample_counts[regulator], self.n_samples as f64);
        let through_one = noise.p_value(shifts[target] * (count as f64).sqrt() / self.usual_moves[target], count);
        through_one.max(stats::correlation_p_value(shifts[target] / n_samples.sqrt(), n_samples - 2.0))
    }

    /// By what factor each edge from `regulator` gains. That is about the squared move, less where the move is explained
    /// by another perturbed gene that moved.
    pub fn factors(&self, regulator: usize, n_genes: usize) -> Vec<f32> {
        const FLOOR: f64 = 0.25;
        let Some(shifts) = &self.shifts[regulator] else { return vec![1.0 + FLOOR as f32; n_genes] };
        let mut indirect = vec![0.0; n_genes];
        for (middle, onward) in
            self.shifts.iter().enumerate().filter(|&(middle, _)| middle != regulator && shifts[middle].abs() > CLEAR)
        {
            if let Some(onward) = onward {
                let clear: Vec<f64> = onward
                    .iter()
                    .enumerate()
                    .map(|(gene, &shift)| if gene != middle && shift.abs() > CLEAR { shift } else { 0.0 })
                    .collect();
                add_scaled(&mut indirect, shifts[middle] / own_shift(onward, middle), &clear);
            }
        }
        let factor = |(&shift, indirect): (&f64, f64)| {
            FLOOR + shift * (shift + (shift - indirect).clamp(shift.min(0.0), shift.max(0.0))) / 2.0
        };
        shifts.iter().zip(indirect).map(|pair| factor(pair) as f32).collect()
    }
}

/// How far a perturbed gene itself moved; one that hardly did is taken as knocked down.
fn own_shift(shifts: &[f64], gene: usize) -> f64 {
    if shifts[gene].abs() > 2.0 { shifts[gene] } else { -2.0 }
}
