//! Evidence from perturbed genes: how far each other gene moves when one is knocked out, knocked down or overexpressed.

use crate::data::Expression;
use crate::simd::add_scaled;
use crate::stats;

/// A gene has clearly moved at this many standard deviations.
const CLEAR: f64 = 3.0;
/// A screen is looked for among at most this many genes.
const LARGEST_SCREEN: usize = 7000;

/// A gene's distances from its median, in standard deviations of the samples that `counts` accepts.
fn distances(mut values: Vec<f64>, counts: impl Fn(usize) -> bool) -> Vec<f64> {
    stats::standardise(&mut values);
    let centre = stats::median(&mut values.clone());
    let squares: Vec<f64> =
        (0..values.len()).filter(|&sample| counts(sample)).map(|sample| (values[sample] - centre).powi(2)).collect();
    let deviation = (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt().max(1e-6);
    values.iter().map(|value| (value - centre) / deviation).collect()
}

/// Per sample, the gene that it knocks out, if the table is a knock-out screen that came without a sheet.
///
/// In a screen there are about as many samples as genes, the genes' lowest values fall in different samples more often
/// than chance allows (in other data, related genes share theirs), and those values are clear outliers.
pub(super) fn find_screen(data: &Expression) -> Option<Vec<Vec<usize>>> {
    let (n_genes, n_samples) = (data.n_genes(), data.n_samples());
    if !(10..=LARGEST_SCREEN).contains(&n_genes) || n_genes > 2 * n_samples || n_samples > 2 * n_genes {
        return None;
    }
    let mut lowest = data.map_genes(|_, values| stats::sorted_order(&values)[0]);
    lowest.sort_unstable();
    lowest.dedup();
    // The mean and variance of the number of samples that stay empty when genes fall into them at random.
    let (n, stay_empty) = (n_samples as f64, |samples: f64| (1.0 - samples / n_samples as f64).powi(n_genes as i32));
    let empty = n * stay_empty(1.0);
    if (lowest.len() as f64) < n - empty + (empty + n * (n - 1.0) * stay_empty(2.0) - empty * empty).max(0.0).sqrt() {
        return None;
    }

    // Genes and samples are matched one to one so that the sum of the drops is large: greedily, then by exchanges.
    let drops = data.map_genes(|_, values| distances(values, |_| true));
    let mut low: Vec<(usize, usize)> = (0..n_genes)
        .flat_map(|gene| (0..n_samples).map(move |sample| (gene, sample)))
        .filter(|&(gene, sample)| drops[gene][sample] < -1.5)
        .collect();
    low.sort_by(|a, b| drops[a.0][a.1].total_cmp(&drops[b.0][b.1]));
    let (mut sample_of, mut gene_of) = (vec![None; n_genes], vec![None; n_samples]);
    let drop =
        |gene: Option<usize>, sample: Option<usize>| gene.zip(sample).map_or(0.0, |(gene, sample)| drops[gene][sample]);
    for &(gene, sample) in std::iter::repeat_n(&low, 6).flatten() {
        let (own, rival) = (sample_of[gene], gene_of[sample]);
        if drops[gene][sample] + drop(rival, own) < drop(Some(gene), own) + drop(rival, Some(sample)) - 1e-9 {
            own.inspect(|&own| gene_of[own] = rival);
            rival.inspect(|&rival| sample_of[rival] = own);
            (sample_of[gene], gene_of[sample]) = (Some(sample), Some(gene));
        }
    }
    let dropped_by = |least: f64| {
        gene_of
            .iter()
            .enumerate()
            .map(move |(sample, gene)| gene.filter(|&gene| drop(Some(gene), Some(sample)) <= -least))
    };
    (2 * dropped_by(CLEAR).flatten().count() > n_genes.min(n_samples))
        .then(|| dropped_by(2.0).map(Vec::from_iter).collect())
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

    /// How far the target moved with the regulator: positive if in the same direction.
    pub fn effect(&self, regulator: usize, target: usize) -> f64 {
        self.shifts[regulator].as_ref().map_or(0.0, |shifts| shifts[target] * own_shift(shifts, regulator).signum())
    }

    /// The chance of so large a move under Gaussian noise. A perturbation that did not clearly move its own gene shows nothing.
    pub fn p_value(&self, regulator: usize, target: usize) -> f64 {
        let Some(shifts) = self.shifts[regulator].as_ref().filter(|shifts| shifts[regulator].abs() >= CLEAR) else {
            return 1.0;
        };
        stats::correlation_p_value(
            (shifts[target].abs() / (self.n_samples as f64).sqrt()).min(1.0),
            self.n_samples as f64 - 2.0,
        )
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
