//! Evidence from perturbed genes: how far each other gene moves when one is knocked out, knocked down or overexpressed.

use crate::data::Expression;
use crate::significance::Tail;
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

pub(super) struct Knockouts {
    /// Per regulator that was perturbed, how far each gene moved, in standard errors; its own entry is how far it did.
    shifts: Vec<Option<Vec<f64>>>,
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
            sources.iter().map(|&source| shift(&samples_of[source])).collect::<Vec<f64>>()
        });
        let mut shifts = vec![None; data.n_regulators()];
        sources
            .iter()
            .enumerate()
            .for_each(|(at, &source)| shifts[source] = Some(by_target.iter().map(|shifts| shifts[at]).collect()));
        Self { shifts, n_samples: data.n_samples() }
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

    /// The information that a move of `distance` standard deviations stands for: that of its correlation with the sample.
    /// A power law in the noise is an exponential tail in this.
    fn information(&self, distance: f64) -> f64 {
        stats::gaussian_information(distance / (self.n_samples as f64).sqrt())
    }

    /// The noise, as the moves of unperturbed genes in the quieter half of the samples: most perturbations move few
    /// genes. Half of the genes say which samples are quiet and the other half give the moves, and then the other way
    /// round, so that no move is left out for being large.
    pub fn noise(&self, data: &Expression, perturbed: &[Vec<usize>]) -> Tail {
        const MOST_VALUES: usize = 2_000_000;
        let n_genes = (MOST_VALUES / self.n_samples).clamp(2, data.n_genes());
        let moves_of = |at: usize| {
            let gene = at * data.n_genes() / n_genes;
            let is_free = |sample: usize| !perturbed[sample].contains(&gene);
            let distances = distances(data.gene(gene), is_free).into_iter().enumerate();
            distances.map(|(sample, distance)| is_free(sample).then(|| self.information(distance))).collect()
        };
        let moves: Vec<Vec<Option<f64>>> = (0..n_genes).map(moves_of).collect();
        // One value of no move, so that the null is never empty.
        let mut noise = vec![0.0];
        for half in 0..2 {
            let unrest = |sample: usize| moves.iter().skip(half).step_by(2).filter_map(|gene| gene[sample]).sum();
            let order = stats::sorted_order(&(0..self.n_samples).map(unrest).collect::<Vec<f64>>());
            for gene in moves.iter().skip(1 - half).step_by(2) {
                noise.extend(order[..self.n_samples.div_ceil(2)].iter().filter_map(|&sample| gene[sample]));
            }
        }
        Tail::of(noise)
    }

    /// Whether the regulator was perturbed and clearly moved itself; otherwise its samples show nothing.
    pub fn is_testable(&self, regulator: usize) -> bool {
        self.shifts[regulator].as_ref().is_some_and(|shifts| shifts[regulator].abs() >= CLEAR)
    }

    /// The chance of so large a move under `noise`. The mean of several samples is nearer to Gaussian than one sample is,
    /// so the larger of the two chances holds for any number.
    pub fn p_value(&self, (regulator, target): (usize, usize), noise: &Tail) -> f64 {
        let Some(shifts) = &self.shifts[regulator] else { return 1.0 };
        let information = self.information(shifts[target]);
        let gaussian =
            stats::correlation_p_value(stats::gaussian_correlation(information), self.n_samples as f64 - 2.0);
        noise.p_value(information).max(gaussian)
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
