//! Raw counts. A gene's count in a sample is taken as negative binomial, with a mean that is the gene's rate times the
//! sample's depth; what that leaves unexplained is the residual.

use rand::RngExt;

use super::Work;
use super::naming::Gene;
use crate::data::Values;
use crate::random::{self, Stream};
use crate::simd::{self, vectorised};
use crate::stats::{self, normal_quantile};
use crate::{Result, bad_input};

/// With fewer genes a sample's total says more about those genes than about its depth.
const FEWEST_GENES: usize = 20;
/// Fewer genes than this were probably chosen for being related.
const PANEL: usize = 100;

fn stored(work: &Work) -> impl Iterator<Item = &[f64]> {
    work.genes.iter().map(|gene| work.values.stored(gene.file_row, work.samples.len()))
}

/// Whether the values are whole, not negative, and not a few codes such as 0, 1 and 2. Estimated counts, as from RSEM
/// or salmon, pass too: they have zeros and a wide range, and many are whole.
pub(super) fn are_counts(work: &Work) -> bool {
    let (mut whole, mut positive, mut largest) = (0, 0, Vec::new());
    for row in stored(work) {
        let (low, high) = stats::range(row);
        if low < 0.0 {
            return false;
        }
        largest.push(high);
        positive += vectorised!(row.iter().filter(|&&value| value > 0.0).count());
        whole += vectorised!(row.iter().filter(|&&value| (value > 0.0) & (value == value.floor())).count());
    }
    let top = simd::max(&largest);
    if whole < positive {
        return top >= 100.0
            && 5 * whole >= 2 * positive
            && (20 * whole >= 19 * positive || positive < work.genes.len() * work.samples.len());
    }
    // Counts vary by at least their mean; rounded logarithms, such as Ct values, by far less.
    let is_steady = |row: &&[f64]| {
        row.len() == work.samples.len() && row.len() >= 6 && stats::variance(row) < 0.35 * stats::mean(row)
    };
    if 2 * stored(work).filter(is_steady).count() > largest.len() {
        return false;
    }
    top > 2.0 && (top > 10.0 || 2 * largest.iter().filter(|&&value| value == top).count() < largest.len())
}

/// Groups of samples that are alike in `depths`.
fn strata(depths: &[f64]) -> Vec<Vec<usize>> {
    let groups = (depths.len() / 25).clamp(1, 40);
    stats::sorted_order(depths).chunks(depths.len().div_ceil(groups)).map(<[usize]>::to_vec).collect()
}

/// For values that are no longer counts but have kept their many zeros, such as log-normalised cells: groups of samples
/// in which about as many genes are detected. Depth still links all genes there, and a null must keep that link.
pub(super) fn strata_by_detection(work: &mut Work) -> Vec<Vec<usize>> {
    const FEWEST_GENES_TO_DETECT: usize = 100;
    let (n_genes, n_samples) = (work.genes.len(), work.samples.len());
    let zeros = |row: &[f64]| {
        n_samples - row.len().min(n_samples) + vectorised!(row.iter().filter(|&&value| value == 0.0).count())
    };
    if n_genes < FEWEST_GENES_TO_DETECT || 5 * stored(work).map(zeros).sum::<usize>() < n_genes * n_samples {
        return Vec::new();
    }
    let mut detected = vec![0.0; n_samples];
    work.genes
        .iter()
        .for_each(|gene| each_count(&work.values, gene.file_row, n_samples, |sample, _| detected[sample] += 1.0));
    // Independent genes would vary by less than their mean.
    if stats::variance(&detected) < 2.0 * stats::mean(&detected) {
        return Vec::new();
    }
    work.notes.push("the samples differ in how many genes they detect. Tests allow for that, but scores still hold it; raw counts, such as an h5ad's --layer counts, give a cleaner ranking".into());
    strata(&detected)
}

/// Whether the default should correct for depth; says so in the notes.
pub(super) fn recognise(work: &mut Work) -> bool {
    let (counts, enough) = (are_counts(work), work.genes.len() >= FEWEST_GENES);
    work.notes.extend(counts.then(|| match enough {
        true => "the values look like raw counts, so they are corrected for depth; --transform none turns that off".into(),
        false => format!("the values are whole numbers, but depth cannot be told from fewer than {FEWEST_GENES} genes, so they are left as they are"),
    }));
    work.notes.extend((counts && (FEWEST_GENES..PANEL).contains(&work.genes.len())).then(|| {
        "warning: depth is told from few genes, and whatever moves most of them together counts as depth. Give the whole table, and choose genes with --genes".into()
    }));
    counts && enough
}

#[derive(Default)]
pub(super) struct Depths {
    totals: Vec<f64>,
    /// Each sample's depth, with a mean of about 1.
    depths: Vec<f64>,
    /// Their sum and the sum of their squares.
    sums: (f64, f64),
}

/// Hands `visit` each sample and value of a row that is neither zero nor missing.
fn each_count(values: &Values, row: usize, n_samples: usize, mut visit: impl FnMut(usize, f64)) {
    match values {
        Values::Dense(_) => values
            .stored(row, n_samples)
            .iter()
            .enumerate()
            .filter(|(_, value)| value.abs() > 0.0)
            .for_each(|(at, &value)| visit(at, value)),
        Values::Sparse(matrix) => matrix
            .row(row)
            .0
            .iter()
            .zip(matrix.row(row).1)
            .filter(|(_, value)| value.abs() > 0.0)
            .for_each(|(&at, &value)| visit(at as usize, value)),
    }
}

/// A gene's rate and its dispersion by the method of moments, from its sums of `x`, `x²` and `x depth`.
fn moments((total, squares, products): (f64, f64, f64), (depths, depth_squares): (f64, f64)) -> (f64, f64) {
    let rate = total / depths;
    let expected_squares = rate * rate * depth_squares;
    (rate, ((squares - 2.0 * rate * products + expected_squares - total) / expected_squares).max(0.0))
}

impl Depths {
    pub fn new(work: &Work, seed: u64) -> Result<Self> {
        let n_samples = work.samples.len();
        if let Some(gene) =
            work.genes.iter().find(|gene| work.values.stored(gene.file_row, n_samples).iter().any(|&value| value < 0.0))
        {
            bad_input!(
                "gene {} has a negative value, so these are not counts and have no depth. Choose another --transform",
                gene.name
            );
        }
        let mut totals = vec![0.0; n_samples];
        work.genes.iter().for_each(|gene| {
            each_count(&work.values, gene.file_row, n_samples, |sample, count| totals[sample] += count)
        });
        let mean = stats::mean(&totals).max(f64::MIN_POSITIVE);
        let rough: Vec<f64> = totals.iter().map(|total| total / mean).collect();
        let sums = |depths: &[f64]| (simd::sum(depths), simd::dot(depths, depths));

        // Each gene counts by how precisely it tells depth, so a few abundant, variable genes do not set it.
        let (mut depths, mut information, rough_sums) = (vec![0.0; n_samples], f64::MIN_POSITIVE, sums(&rough));
        let fit = |gene: &Gene| {
            let mut own = (0.0, 0.0, 0.0);
            each_count(&work.values, gene.file_row, n_samples, |sample, count| {
                own = (own.0 + count, own.1 + count * count, own.2 + count * rough[sample])
            });
            moments(own, rough_sums)
        };
        let fits: Vec<(f64, f64)> = work.genes.iter().map(fit).collect();
        // A gene that makes up most of the totals follows them closely, so none is trusted beyond what is usual.
        let middle = stats::median(&mut fits.iter().map(|fit| fit.0).collect::<Vec<_>>());
        let usual = stats::median(
            &mut fits.iter().filter(|fit| fit.0 >= middle).map(|fit| fit.1).chain([0.0]).collect::<Vec<_>>(),
        );
        for (gene, (rate, dispersion)) in work.genes.iter().zip(fits).filter(|(_, fit)| fit.0 > 0.0) {
            let weight = 1.0 / (1.0 + dispersion.max(usual) * rate);
            information += weight * rate;
            each_count(&work.values, gene.file_row, n_samples, |sample, count| depths[sample] += weight * count);
        }
        // Depth is estimated from the same counts, which makes residuals sum to zero and so correlate negatively.
        // Noise as large as the estimate's own error cancels that.
        let mut stream = random::stream(seed, "depth", 0);
        depths.iter_mut().for_each(|depth| {
            *depth = ((*depth + depth.sqrt() * random::normal(&mut stream)).max(*depth / 4.0) / information).max(1e-9)
        });
        Ok(Self { totals, sums: sums(&depths), depths })
    }

    /// Groups of samples of like depth. Residuals are more skewed in shallow samples, and a null must keep that.
    pub fn strata(&self) -> Vec<Vec<usize>> {
        strata(&self.depths)
    }

    pub fn scale_to_library(&self, row: &mut [f64]) {
        row.iter_mut()
            .zip(&self.totals)
            .for_each(|(value, &total)| *value *= 1e4 / if total > 0.0 { total } else { 1.0 });
    }

    fn fit(&self, row: &[f64]) -> (f64, f64) {
        let total = vectorised!(simd::sum(row));
        if !total.is_nan() {
            return moments((total, simd::dot(row, row), simd::dot(row, &self.depths)), self.sums);
        }
        let (counts, depths): (Vec<f64>, Vec<f64>) =
            row.iter().zip(&self.depths).filter(|(count, _)| !count.is_nan()).unzip();
        moments(
            (simd::sum(&counts), simd::dot(&counts, &counts), simd::dot(&counts, &depths)),
            (simd::sum(&depths), simd::dot(&depths, &depths)),
        )
    }

    /// With the gene's own dispersion unless one is given; clipped at the square root of the number of samples.
    pub fn pearson_residuals(&self, row: &mut [f64], dispersion: Option<f64>) {
        let ((rate, own), limit) = (self.fit(row), (row.len() as f64).sqrt());
        let dispersion = dispersion.unwrap_or(own);
        vectorised!(for (value, depth) in row.iter_mut().zip(&self.depths) {
            let mean = rate * depth;
            *value = ((*value - mean) / (mean + dispersion * mean * mean).sqrt()).clamp(-limit, limit);
        });
    }

    /// Randomised quantile residuals (Dunn and Smyth 1996). A zero's Pearson residual falls with depth, so the ranks of
    /// any two sparse genes would agree; these residuals are independent of depth.
    pub fn quantile_residuals(&self, row: &mut [f64], stream: &mut Stream) {
        let (rate, dispersion) = self.fit(row);
        let dispersion = dispersion.max(1e-9);
        for (value, depth) in row.iter_mut().zip(&self.depths).filter(|(value, _)| !value.is_nan()) {
            let (mean, within): (f64, f64) = (rate * depth, stream.random());
            let residual = if mean > 30.0 || *value > 200.0 {
                // Wilson and Hilferty's cube root, for the gamma distribution of the same mean and variance.
                let shape = mean / (1.0 + dispersion * mean);
                (((*value + within - 0.5).max(within / 2.0) / mean).cbrt() - 1.0 + 1.0 / (9.0 * shape))
                    * 3.0
                    * shape.sqrt()
            } else {
                let (mut below, mut chance) = (0.0, (-(dispersion * mean).ln_1p() / dispersion).exp());
                for count in 0..value.round() as usize {
                    below += chance;
                    chance *=
                        mean * (1.0 + dispersion * count as f64) / ((1.0 + dispersion * mean) * (count + 1) as f64);
                }
                normal_quantile((below + within * chance).clamp(1e-15, 1.0 - 1e-15))
            };
            *value = residual.clamp(-8.0, 8.0);
        }
    }
}
