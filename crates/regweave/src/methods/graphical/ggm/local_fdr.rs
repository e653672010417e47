//! The empirical null of partial correlations, and local false discovery rates (Strimmer 2008).
//!
//! 1. The null's density is (1 - r²)^((κ - 3) / 2) / B(1/2, (κ - 1) / 2), that of a correlation on κ - 1 degrees of freedom.
//!    κ is fitted to the small values, which are nearly all null. They also give η, the share of pairs that are null.
//! 2. The null gives each pair a p-value. The p-values' distribution function F is estimated by the least concave majorant
//!    of the empirical one, because its density f can only fall.
//! 3. A pair's q-value is η p / F(p), and its local false discovery rate is η / f(p).
//!
//! We work from a histogram of the sizes, so memory does not grow with the pairs. Its bins are a thousandth of their value
//! wide, which is the accuracy of `q` and `lfdr`.

use serde_json::{Value, json};
use statrs::function::beta::ln_beta;

use crate::measure::pairs::Pairs;
use crate::stats::correlation_p_value;
use crate::{Context, Result};

/// Each doubling of the size is cut into 2 to the power of this many bins.
const BITS_PER_OCTAVE: u32 = 10;
/// The histogram spans this many doublings below 1, down to about 1e-11. Smaller sizes share its first bin.
const OCTAVES: usize = 36;
const SMALLEST_SIZE: f64 = 1.0 / (1u64 << OCTAVES) as f64;
/// The last bin holds the size 1.
const N_BINS: usize = (OCTAVES << BITS_PER_OCTAVE) + 1;
/// The bits of positive floats rise with their values. Without its lowest so many bits, a float numbers its bin.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - BITS_PER_OCTAVE;

/// The null is fitted to this share of the pairs, the smallest. More would steady the fit, but let true edges into it.
const CENTRE_SHARE: f64 = 0.75;
/// The centre ends below 1, where the logarithm of the null's density is not finite.
const LARGEST_CUTOFF: f64 = 1.0 - 1e-9;
/// At this κ the null is flat. Below it, the density would rise towards a correlation of 1.
const LEAST_KAPPA: f64 = 3.0;
/// The null's standard deviation is 1 / √κ. So at κ = this / cutoff², the centre would end ten of them out, and no larger
/// κ need be tried.
const KAPPA_REACH: f64 = 100.0;
/// The range of the largest κ that is tried. It leaves an interval to search, and keeps the beta functions in range.
const LARGEST_KAPPA: std::ops::RangeInclusive<f64> = 4.0..=1e12;
/// A step of ternary search leaves two thirds of the interval, so this many leave about 1e-14 of it.
const SEARCH_STEPS: usize = 80;
/// Pairs that Benjamini and Hochberg's rule finds at this customary rate are taken to be clearly not null.
const CLEAR_RATE: f64 = 0.05;

fn bin_of(size: f64) -> usize {
    ((size.clamp(SMALLEST_SIZE, 1.0).to_bits() - SMALLEST_SIZE.to_bits()) >> DROPPED_BITS) as usize
}

fn lower_edge(bin: usize) -> f64 {
    f64::from_bits(SMALLEST_SIZE.to_bits() + ((bin as u64) << DROPPED_BITS))
}

/// The pairs whose sizes lie from `low` to `high`.
struct Bin {
    low: f64,
    high: f64,
    count: f64,
}

/// The bins that hold any pairs, the smallest sizes first.
fn histogram(pairs: Pairs, context: &Context) -> Result<Vec<Bin>> {
    let no_counts = || vec![0u64; N_BINS];
    let workers = pairs.fold(context, no_counts, |counts, tile, values| {
        tile.each_row(values, |row| {
            for value in row.values.iter() {
                counts[bin_of(value.abs())] += 1;
            }
        });
    })?;
    let mut bins = Vec::new();
    for bin in 0..N_BINS {
        let count: u64 = workers.iter().map(|counts| counts[bin]).sum();
        if count > 0 {
            bins.push(Bin { low: lower_edge(bin), high: lower_edge(bin + 1), count: count as f64 });
        }
    }
    Ok(bins)
}

fn null_p_value(size: f64, kappa: f64) -> f64 {
    correlation_p_value(size, kappa - 1.0)
}

/// Where a function with a single peak between `low` and `high` has it, by ternary search.
fn maximise(function: impl Fn(f64) -> f64, mut low: f64, mut high: f64) -> f64 {
    for _ in 0..SEARCH_STEPS {
        let third = (high - low) / 3.0;
        if function(low + third) < function(high - third) {
            low += third;
        } else {
            high -= third;
        }
    }
    (low + high) / 2.0
}

/// All that the null's likelihood needs to know of the smallest sizes.
#[derive(Default)]
struct Centre {
    /// The size at which the centre ends.
    cutoff: f64,
    count: f64,
    /// The sum of ln(1 - r²).
    log_sum: f64,
}

impl Centre {
    fn new(bins: &[Bin], n_pairs: f64) -> Self {
        let mut centre = Self::default();
        for bin in bins {
            if centre.count >= CENTRE_SHARE * n_pairs {
                break;
            }
            centre.cutoff = bin.high.min(LARGEST_CUTOFF);
            let middle = (bin.low + centre.cutoff) / 2.0;
            centre.count += bin.count;
            centre.log_sum += bin.count * (-middle.powi(2)).ln_1p();
        }
        centre
    }

    /// The share of null pairs that lie in the centre.
    fn null_mass(&self, kappa: f64) -> f64 {
        1.0 - null_p_value(self.cutoff, kappa)
    }

    /// The log-likelihood under the null, truncated to the centre.
    fn likelihood(&self, kappa: f64) -> f64 {
        let log_normaliser = ln_beta(0.5, (kappa - 1.0) / 2.0) + self.null_mass(kappa).ln();
        (kappa - 3.0) / 2.0 * self.log_sum - self.count * log_normaliser
    }

    fn best_kappa(&self) -> f64 {
        let largest = (KAPPA_REACH / (self.cutoff * self.cutoff)).clamp(*LARGEST_KAPPA.start(), *LARGEST_KAPPA.end());
        maximise(|log_kappa| self.likelihood(log_kappa.exp()), LEAST_KAPPA.ln(), largest.ln()).exp()
    }
}

/// A point on the distribution function of the p-values.
#[derive(Clone, Copy)]
struct Point {
    /// The size of partial correlation that has this p-value.
    size: f64,
    p: f64,
    /// The share of pairs that have this p-value or a smaller one.
    share: f64,
}

/// The empirical distribution function, with a point for each bin and the smallest p-value first.
fn distribution(bins: &[Bin], n_pairs: f64, kappa: f64) -> Vec<Point> {
    let mut points = Vec::with_capacity(bins.len());
    let mut share = 0.0;
    for bin in bins.iter().rev() {
        share += bin.count / n_pairs;
        points.push(Point { size: bin.low, p: null_p_value(bin.low, kappa), share });
    }
    points
}

/// The share of pairs that are clearly not null: those that Benjamini and Hochberg's rule finds, less the null pairs that
/// are expected among them.
fn clear_share(points: &[Point]) -> f64 {
    let discoveries = points.iter().filter(|point| point.p <= CLEAR_RATE * point.share);
    discoveries.map(|point| point.share - point.p).fold(0.0, f64::max)
}

/// The corners of the least concave majorant of `points`, from p = 0 to p = 1.
fn concave_majorant(mut points: Vec<Point>, null_share: f64) -> Vec<Point> {
    // Null p-values are uniform, so a share η p of all pairs lies below p, and η (1 - p) above it, whatever the others do.
    for point in &mut points {
        let least = null_share * point.p;
        let most = 1.0 - null_share * (1.0 - point.p);
        point.share = point.share.clamp(least, most.max(least));
    }
    points.push(Point { size: 0.0, p: 1.0, share: 1.0 });

    let mut corners = vec![Point { size: 1.0, p: 0.0, share: 0.0 }];
    for point in points {
        // The last corner goes if it lies on or below the line from the one before it to the new point.
        while let [.., before, last] = corners[..]
            && (last.share - before.share) * (point.p - before.p) <= (point.share - before.share) * (last.p - before.p)
        {
            corners.pop();
        }
        corners.push(point);
    }
    corners
}

/// The size down to which the local false discovery rate, η over the majorant's slope, stays below `most_lfdr`.
fn threshold(corners: &[Point], null_share: f64, most_lfdr: f64) -> f64 {
    let mut left = corners[0];
    for &right in &corners[1..] {
        let is_steep = null_share * (right.p - left.p) < most_lfdr * (right.share - left.share);
        if !is_steep {
            break;
        }
        left = right;
    }
    left.size
}

/// How significant a partial correlation is.
pub(super) struct Significance {
    pub p: f64,
    pub q: f64,
    pub lfdr: f64,
}

/// The fitted null, and the distribution of all pairs beside it.
pub(super) struct EmpiricalNull {
    kappa: f64,
    /// The share of pairs that are null: η.
    null_share: f64,
    /// The corners of the least concave majorant of the p-values' distribution.
    corners: Vec<Point>,
    /// No smaller size has a local false discovery rate below the one asked for.
    pub threshold: f64,
}

impl EmpiricalNull {
    pub fn fit(pairs: Pairs, most_lfdr: f64, context: &Context) -> Result<Self> {
        let n_pairs = pairs.count() as f64;
        let bins = histogram(pairs, context)?;
        let centre = Centre::new(&bins, n_pairs);
        let kappa = centre.best_kappa();
        let points = distribution(&bins, n_pairs, kappa);

        // The centre can suggest that every pair is null, which would reject even the clearest edge.
        let suggested = centre.count / n_pairs / centre.null_mass(kappa);
        let null_share = suggested.min(1.0 - clear_share(&points));

        let corners = concave_majorant(points, null_share);
        let threshold = threshold(&corners, null_share, most_lfdr);
        Ok(Self { kappa, null_share, corners, threshold })
    }

    pub fn significance(&self, size: f64) -> Significance {
        let p = null_p_value(size, self.kappa);
        let next = self.corners.partition_point(|corner| corner.p < p).clamp(1, self.corners.len() - 1);
        let left = self.corners[next - 1];
        let right = self.corners[next];
        // Where p-values are too small to tell from 0, the majorant rises straight up.
        if right.p <= left.p {
            return Significance { p, q: 0.0, lfdr: 0.0 };
        }
        let lfdr = self.null_share * (right.p - left.p) / (right.share - left.share);
        let share = left.share + (right.share - left.share) * ((p - left.p) / (right.p - left.p));
        let q = if share > 0.0 { self.null_share * p / share } else { lfdr };
        Significance { p, q: q.min(1.0), lfdr: lfdr.min(1.0) }
    }

    /// The fitted tail and the threshold, for the report's plot.
    pub fn describe(&self) -> Value {
        // The curve is smooth with this many points. It runs to where the null has died out, and past the threshold.
        const N_POINTS: u32 = 60;
        const STANDARD_DEVIATIONS: f64 = 6.0;
        const MARGIN: f64 = 1.1;
        let end = (STANDARD_DEVIATIONS / self.kappa.sqrt()).max(MARGIN * self.threshold).min(1.0);
        let sizes = (0..N_POINTS).map(|step| end * f64::from(step) / f64::from(N_POINTS));
        let tail: Vec<[f64; 2]> = sizes.map(|size| [size, null_p_value(size, self.kappa)]).collect();
        json!({
            "statistic": "size of the partial correlation",
            "kappa": self.kappa,
            "null_share": self.null_share,
            "cut": self.threshold,
            "tail": tail,
        })
    }
}
