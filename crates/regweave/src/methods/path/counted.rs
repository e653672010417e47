//! Conditioning by counts in bins, which sees links of any shape. For genes x and y and a set z, with entropies H:
//!
//! ```text
//! CMI = H(z, x) + H(z, y) - H(z) - H(z, x, y)
//! PMI = CMI + D(p(x|z) ‖ p*(x|z)) + D(p(y|z) ‖ p*(y|z)),   p*(x|z) = Σ_y p(x|z, y) p(y)
//! ```
//!
//! D is the Kullback-Leibler divergence, and p* is what x would be given z if y did not depend on z (Zhao et al. 2016).
//! A *stratum* is one combination of bins of the genes in z. Each set costs a pass over the samples and one over the
//! cells.

use super::conditioning::{Conditioning, Scratch};
use crate::measure::Conditional;
use crate::measure::conditional::{Visit, next_subset};
use crate::measure::information::binned::Binned;

/// PMI or CMI from counts in bins. Its keys are the values themselves.
pub(super) struct Counted<'a> {
    pub measure: Conditional,
    pub binned: &'a Binned,
}

/// The counts of x or of y, summed over the other.
struct Margin {
    /// Per stratum and bin.
    in_strata: Vec<u32>,
    /// Per bin.
    overall: Vec<u32>,
    /// How far apart the gene's bins lie in the whole table.
    stride: usize,
}

/// The counts of the samples by stratum, bin of x and bin of y, with their sums.
struct Table<'a> {
    cells: &'a [u32],
    bins: usize,
    /// Per stratum.
    strata: Vec<u32>,
    x: Margin,
    y: Margin,
}

impl<'a> Table<'a> {
    fn new(cells: &'a [u32], bins: usize) -> Self {
        let n_strata = cells.len() / (bins * bins);
        let margin = |stride| Margin { in_strata: vec![0; n_strata * bins], overall: vec![0; bins], stride };
        let mut x = margin(bins);
        let mut y = margin(1);
        let mut strata = vec![0; n_strata];
        for (cell, &count) in cells.iter().enumerate().filter(|&(_, &count)| count > 0) {
            let stratum = cell / (bins * bins);
            let x_bin = cell / bins % bins;
            let y_bin = cell % bins;
            strata[stratum] += count;
            x.in_strata[stratum * bins + x_bin] += count;
            y.in_strata[stratum * bins + y_bin] += count;
            x.overall[x_bin] += count;
            y.overall[y_bin] += count;
        }
        Self { cells, bins, strata, x, y }
    }

    /// D(p(own|z) ‖ p*(own|z)), where `own` and `other` are x and y, either way round.
    #[inline(always)]
    fn divergence(&self, own: &Margin, other: &Margin) -> f64 {
        let bins = self.bins;
        let n_samples = f64::from(own.overall.iter().sum::<u32>());
        let mut divergence = 0.0;
        for (at, &count) in own.in_strata.iter().enumerate().filter(|&(_, &count)| count > 0) {
            let stratum = at / bins;
            let first_cell = stratum * bins * bins + (at % bins) * own.stride;
            let given_z = f64::from(count) / f64::from(self.strata[stratum]);
            let given_z_and_other = |bin: usize| match other.in_strata[stratum * bins + bin] {
                // No sample shows this combination, so the other gene is taken to add nothing there.
                0 => given_z,
                total => f64::from(self.cells[first_cell + bin * other.stride]) / f64::from(total),
            };
            let starred: f64 =
                (0..bins).map(|bin| given_z_and_other(bin) * f64::from(other.overall[bin]) / n_samples).sum();
            divergence += f64::from(count) / n_samples * (given_z / starred).ln();
        }
        divergence
    }
}

impl Counted<'_> {
    fn value(&self, cells: &[u32]) -> f64 {
        let table = Table::new(cells, self.binned.bins);
        let Table { x, y, strata, .. } = &table;
        let entropy = |counts: &[u32]| self.binned.entropy_of(counts);
        let mut value = entropy(&x.in_strata) + entropy(&y.in_strata) - entropy(strata) - entropy(cells);
        if self.measure == Conditional::Pmi {
            value += table.divergence(x, y) + table.divergence(y, x);
        }
        value.max(0.0)
    }
}

impl Conditioning for Counted<'_> {
    fn scan(&self, _: &mut Scratch, (x, y): (usize, usize), candidates: &[u32], size: usize, visit: Visit) -> bool {
        if candidates.len() < size {
            return true;
        }
        // All members of a set but the last, as positions among the candidates.
        let mut shared: Vec<usize> = (0..size - 1).collect();
        // The genes of the table: the set, and then x and y.
        let mut genes = vec![0; size];
        genes.extend([x, y]);
        let mut cells = Vec::new();
        let mut keys = Vec::new();
        loop {
            for (gene, &member) in genes.iter_mut().zip(&shared) {
                *gene = candidates[member] as usize;
            }
            let first_last = shared.last().map_or(0, |member| member + 1);
            keys.clear();
            for &last in &candidates[first_last..] {
                genes[size - 1] = last as usize;
                self.binned.histogram(&genes, &mut cells);
                keys.push(self.value(&cells));
            }
            if !visit(&shared, first_last, &mut keys) {
                return false;
            }
            if next_subset(&mut shared, size, candidates.len() - 1).is_none() {
                return true;
            }
        }
    }

    fn key_of_value(&self, value: f64) -> f64 {
        value
    }

    fn value_of_key(&self, key: f64) -> f64 {
        key
    }
}
