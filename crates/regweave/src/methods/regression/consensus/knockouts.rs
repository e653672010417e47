//! Evidence from perturbed genes: how far each other gene moves when one is knocked out, knocked down or overexpressed.
//!
//! A gene's *distance* in a sample is how far it lies from its median, in standard deviations. Its *shift* for a regulator
//! combines its distances in the samples where that regulator was perturbed, so that noise alone gives a variance of 1.

use crate::data::Expression;
use crate::significance::MoveNoise;
use crate::simd::add_scaled;
use crate::stats;

/// A gene has clearly moved at this many standard deviations, which Gaussian noise passes once in 370 times.
const CLEAR: f64 = 3.0;
/// A perturbed gene that itself moved less than this may only show noise. It is taken as knocked down by this much,
/// which also keeps the ratios to its shift from growing without bound.
const LEAST_OWN_SHIFT: f64 = 2.0;
/// An edge whose target did not move keeps this factor, so that the members' evidence still orders such edges.
const LEAST_FACTOR: f64 = 0.25;

/// A gene's distances. The standard deviation is that of the samples where it `is_free`, which is to say not perturbed.
fn distances(mut values: Vec<f64>, is_free: impl Fn(usize) -> bool) -> Vec<f64> {
    // For a gene that moves only when it is perturbed itself. The values have a length of 1.
    const LEAST_DEVIATION: f64 = 1e-6;
    stats::standardise(&mut values);
    let centre = stats::median(&mut values.clone());
    let free_samples = (0..values.len()).filter(|&sample| is_free(sample));
    let squares: Vec<f64> = free_samples.map(|sample| (values[sample] - centre).powi(2)).collect();
    let variance = squares.iter().sum::<f64>() / squares.len().max(1) as f64;
    let deviation = variance.sqrt().max(LEAST_DEVIATION);
    values.iter().map(|value| (value - centre) / deviation).collect()
}

/// The size that three quarters of a gene's `distances` stay below. Unlike its standard deviation, its own effects do not
/// raise that.
fn usual_move(distances: &[f64]) -> f64 {
    // A gene that mostly sits on its floor would get 0, and every move of it would look infinite.
    const LEAST: f64 = 0.1;
    let mut sizes: Vec<f64> = distances.iter().map(|distance| distance.abs()).collect();
    stats::quantile(&mut sizes, 0.75).max(LEAST)
}

/// A gene's shift in `samples`: the sum of its distances there, over the root of their number.
///
/// A skewed gene's distances have a mean, the `offset`, that is not 0. It would add up over many samples, so it is taken
/// off for all but one.
fn shift(distances: &[f64], samples: &[usize], offset: f64) -> f64 {
    let count = samples.len() as f64;
    let sum: f64 = samples.iter().map(|&sample| distances[sample]).sum();
    (sum - (count - 1.0) * offset) / count.sqrt()
}

/// How far a perturbed `gene` itself moved, given its `shifts` of all genes.
fn own_shift(shifts: &[f64], gene: usize) -> f64 {
    if shifts[gene].abs() > LEAST_OWN_SHIFT { shifts[gene] } else { -LEAST_OWN_SHIFT }
}

/// Per regulator, the samples in which it was perturbed. `perturbed` holds each sample's perturbed genes.
fn samples_by_regulator(perturbed: &[Vec<usize>], regulators: usize) -> Vec<Vec<usize>> {
    let mut samples = vec![Vec::new(); regulators];
    for (sample, genes) in perturbed.iter().enumerate() {
        for &gene in genes.iter().filter(|&&gene| gene < regulators) {
            samples[gene].push(sample);
        }
    }
    samples
}

/// How one gene responds to the perturbations.
struct Response {
    /// One for each regulator that was perturbed.
    shifts: Vec<f64>,
    usual_move: f64,
}

pub(super) struct Knockouts {
    /// Per regulator that was perturbed, each gene's shift; its own entry is how far it moved itself.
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
        let samples_of = samples_by_regulator(perturbed, data.n_regulators());
        // A regulator that was perturbed in every sample has nothing to be compared with.
        let has_contrast = |&regulator: &usize| (1..data.n_samples()).contains(&samples_of[regulator].len());
        let sources: Vec<usize> = (0..data.n_regulators()).filter(has_contrast).collect();

        let responses = data.map_genes(|gene, values| {
            let distances = distances(values, |sample| !perturbed[sample].contains(&gene));
            let offset = stats::mean(&distances);
            let shifts = sources.iter().map(|&source| shift(&distances, &samples_of[source], offset)).collect();
            Response { shifts, usual_move: usual_move(&distances) }
        });
        let mut shifts = vec![None; data.n_regulators()];
        for (at, &source) in sources.iter().enumerate() {
            shifts[source] = Some(responses.iter().map(|response| response.shifts[at]).collect());
        }
        Self {
            shifts,
            sample_counts: samples_of.iter().map(Vec::len).collect(),
            usual_moves: responses.iter().map(|response| response.usual_move).collect(),
            n_samples: data.n_samples(),
        }
    }

    /// The number of regulators that were perturbed.
    pub fn count(&self) -> usize {
        self.shifts.iter().flatten().count()
    }

    /// Whether `regulator` is one of them.
    pub fn has(&self, regulator: usize) -> bool {
        self.shifts[regulator].is_some()
    }

    /// How far the target moved with the regulator: positive if in the same direction.
    pub fn effect(&self, regulator: usize, target: usize) -> f64 {
        match &self.shifts[regulator] {
            Some(shifts) => shifts[target] * own_shift(shifts, regulator).signum(),
            None => 0.0,
        }
    }

    /// The noise of the moves, in units of each gene's usual move. It is fitted to evenly spaced genes.
    pub fn noise(&self, data: &Expression, perturbed: &[Vec<usize>]) -> Option<MoveNoise> {
        // Enough for the far quantile that the fit needs.
        const MOST_VALUES: usize = 1_000_000;
        let count = (MOST_VALUES / self.n_samples).clamp(2, data.n_genes());
        let mut moves_by_gene = Vec::with_capacity(count);
        for at in 0..count {
            let gene = at * data.n_genes() / count;
            let is_free = |sample: usize| !perturbed[sample].contains(&gene);
            let mut moves = distances(data.gene(gene), is_free);
            for (sample, size) in moves.iter_mut().enumerate() {
                *size = if is_free(sample) { size.abs() / self.usual_moves[gene] } else { f64::NAN };
            }
            moves_by_gene.push(moves);
        }
        MoveNoise::new(&moves_by_gene)
    }

    /// Whether the regulator was perturbed and clearly moved itself; otherwise its samples show nothing.
    pub fn is_testable(&self, regulator: usize) -> bool {
        self.shifts[regulator].as_ref().is_some_and(|shifts| shifts[regulator].abs() >= CLEAR)
    }

    /// The p-value of the target's shift. Noise can make it through one far sample, or through many as if they were
    /// Gaussian, and the likelier way counts.
    pub fn p_value(&self, regulator: usize, target: usize, noise: &MoveNoise) -> f64 {
        let Some(shifts) = &self.shifts[regulator] else { return 1.0 };
        let count = self.sample_counts[regulator];
        let n_samples = self.n_samples as f64;
        let total_move = shifts[target] * (count as f64).sqrt() / self.usual_moves[target];
        let through_one = noise.p_value(total_move, count);
        let through_many = stats::correlation_p_value(shifts[target] / n_samples.sqrt(), n_samples - 2.0);
        through_one.max(through_many)
    }

    /// By what factor each edge from `regulator` gains. That is about the squared shift, and down to half of that where
    /// another perturbed gene explains the shift.
    pub fn factors(&self, regulator: usize, n_genes: usize) -> Vec<f32> {
        let Some(shifts) = &self.shifts[regulator] else {
            // Noise alone has a squared shift of 1 on average.
            return vec![1.0 + LEAST_FACTOR as f32; n_genes];
        };
        let mut factors = Vec::with_capacity(n_genes);
        for (&shift, indirect) in shifts.iter().zip(self.indirect_shifts(regulator, shifts)) {
            let direct = (shift - indirect).clamp(shift.min(0.0), shift.max(0.0));
            factors.push((LEAST_FACTOR + shift * (shift + direct) / 2.0) as f32);
        }
        factors
    }

    /// The part of a regulator's `shifts` that passes through other perturbed genes. A gene in the middle that moved by
    /// some share of its own perturbation is taken to pass on that share of its clear effects.
    fn indirect_shifts(&self, regulator: usize, shifts: &[f64]) -> Vec<f64> {
        let mut indirect = vec![0.0; shifts.len()];
        for (middle, onward) in self.shifts.iter().enumerate() {
            if let Some(onward) = onward
                && middle != regulator
                && shifts[middle].abs() > CLEAR
            {
                let mut clear: Vec<f64> =
                    onward.iter().map(|&shift| if shift.abs() > CLEAR { shift } else { 0.0 }).collect();
                clear[middle] = 0.0;
                add_scaled(&mut indirect, shifts[middle] / own_shift(onward, middle), &clear);
            }
        }
        indirect
    }
}
