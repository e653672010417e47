//! The empirical null of partial correlations, and local false discovery rates (Strimmer 2008), from a histogram of
//! their sizes. Bins are a thousandth of their value wide, which is the accuracy of `q` and `lfdr`.

use serde_json::{Value, json};
use statrs::function::beta::ln_beta;

use crate::measure::pairs::Pairs;
use crate::stats::correlation_p_value;
use crate::{Context, Result};

const SHIFT: u32 = 42;
const SMALLEST: f64 = 1.0 / (1u64 << 36) as f64;
const BINS: usize = (36 << (52 - SHIFT)) + 1;

fn bin(size: f64) -> usize {
    ((size.clamp(SMALLEST, 1.0).to_bits() - SMALLEST.to_bits()) >> SHIFT) as usize
}

fn lower_edge(bin: usize) -> f64 {
    f64::from_bits(SMALLEST.to_bits() + ((bin as u64) << SHIFT))
}

pub(super) struct EmpiricalNull {
    pub kappa: f64,
    /// The share of pairs that are null.
    pub null_share: f64,
    /// The corners of the least concave majorant of the p-values' distribution.
    corners: Vec<(f64, f64)>,
    /// No smaller size has a local false discovery rate below the one asked for.
    pub least_size: f64,
}

/// The maximum of a function that has one, between `low` and `high`.
fn maximise(function: impl Fn(f64) -> f64, mut low: f64, mut high: f64) -> f64 {
    for _ in 0..80 {
        let third = (high - low) / 3.0;
        if function(low + third) < function(high - third) { low += third } else { high -= third }
    }
    (low + high) / 2.0
}

impl EmpiricalNull {
    pub fn fit(pairs: Pairs, most_lfdr: f64, context: &Context) -> Result<Self> {
        let workers = pairs.fold(
            context,
            || vec![0u64; BINS],
            |counts, tile, values| {
                tile.each_row(values, |row| row.values.iter().for_each(|value| counts[bin(value.abs())] += 1));
            },
        )?;
        let filled = (0..BINS).map(|bin| (bin, workers.iter().map(|counts| counts[bin]).sum::<u64>() as f64));
        let (filled, total): (Vec<(usize, f64)>, f64) =
            (filled.filter(|&(_, count)| count > 0.0).collect(), pairs.count() as f64);

        let (mut inside, mut logs, mut cutoff) = (0.0, 0.0, 0.0);
        for &(bin, count) in &filled {
            if inside < 0.75 * total {
                cutoff = lower_edge(bin + 1).min(1.0 - 1e-9);
                inside += count;
                logs += count * (-((lower_edge(bin) + cutoff) / 2.0).powi(2)).ln_1p();
            }
        }
        let mass = |kappa: f64| 1.0 - correlation_p_value(cutoff, kappa - 1.0);
        let likelihood =
            |kappa: f64| (kappa - 3.0) / 2.0 * logs - inside * (ln_beta(0.5, (kappa - 1.0) / 2.0) + mass(kappa).ln());
        let kappa =
            maximise(|log| likelihood(log.exp()), 3f64.ln(), (100.0 / (cutoff * cutoff)).clamp(4.0, 1e12).ln()).exp();
        let mut above = 0.0;
        let tail = |&(bin, count): &(usize, f64)| {
            above += count / total;
            (lower_edge(bin), correlation_p_value(lower_edge(bin), kappa - 1.0), above)
        };
        let tail: Vec<(f64, f64, f64)> = filled.iter().rev().map(tail).collect();
        // The centre can suggest that every pair is null, which would reject even the clearest edge. Those that
        // Benjamini and Hochberg's rule finds at 5% are not.
        let clear =
            tail.iter().filter(|(_, p, above)| *p <= 0.05 * above).map(|(_, p, above)| above - p).fold(0.0, f64::max);
        let null_share = (inside / total / mass(kappa)).min(1.0 - clear);

        let (mut corners, mut sizes) = (vec![(0.0, 0.0)], vec![1.0]);
        let points = tail.into_iter().map(|(size, p, above)| {
            (size, (p, above.clamp(null_share * p, (1.0 - null_share * (1.0 - p)).max(null_share * p))))
        });
        for (size, point) in points.chain([(0.0, (1.0, 1.0))]) {
            while let [.., a, b] = corners[..]
                && (b.1 - a.1) * (point.0 - a.0) <= (point.1 - a.1) * (b.0 - a.0)
            {
                corners.pop();
                sizes.pop();
            }
            corners.push(point);
            sizes.push(size);
        }
        let steep = corners
            .windows(2)
            .take_while(|ends| null_share * (ends[1].0 - ends[0].0) < most_lfdr * (ends[1].1 - ends[0].1))
            .count();
        Ok(Self { kappa, null_share, corners, least_size: sizes[steep] })
    }

    /// The p-value, the q-value and the local false discovery rate of a partial correlation.
    pub fn judge(&self, size: f64) -> [f64; 3] {
        let p = correlation_p_value(size, self.kappa - 1.0);
        let at = self.corners.partition_point(|corner| corner.0 < p).clamp(1, self.corners.len() - 1);
        let (left, right) = (self.corners[at - 1], self.corners[at]);
        if right.0 <= left.0 {
            return [p, 0.0, 0.0];
        }
        let lfdr = self.null_share * (right.0 - left.0) / (right.1 - left.1);
        let below = left.1 + (right.1 - left.1) * ((p - left.0) / (right.0 - left.0));
        [p, if below > 0.0 { self.null_share * p / below } else { lfdr }.min(1.0), lfdr.min(1.0)]
    }

    /// The fitted tail and the cut, for the report.
    pub fn describe(&self) -> Value {
        let end = (6.0 / self.kappa.sqrt()).max(1.1 * self.least_size).min(1.0);
        let tail: Vec<[f64; 2]> = (0..60)
            .map(|step| end * f64::from(step) / 60.0)
            .map(|size| [size, correlation_p_value(size, self.kappa - 1.0)])
            .collect();
        json!({ "statistic": "size of the partial correlation", "kappa": self.kappa, "null_share": self.null_share, "cut": self.least_size, "tail": tail })
    }
}
