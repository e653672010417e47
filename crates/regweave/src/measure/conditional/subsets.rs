//! The key of one pair of genes given every set of some size, in lexicographic order.
//!
//! Consecutive sets share their first members, so only the members that changed are conditioned on again. All choices
//! of the last member are then tried in one vectorised loop, at a few operations per set.

use super::formulas::{Conditional, Moments};
use super::residuals::{LEAST_VARIANCE, Residuals};
use crate::simd::vectorised;

/// Receives the sets that share all members but the last: those members, the first candidate that is tried as the
/// last one, and a key for it and each later candidate (NaN for a set that is skipped). Returns whether to go on.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&[usize], usize, &mut [f64]) -> bool;

/// Steps `members` to the next subset of `0..count` in lexicographic order, changing position `at` or an earlier one.
/// Returns the first position that changed.
#[inline(always)]
pub(crate) fn next_subset(members: &mut [usize], at: usize, count: usize) -> Option<usize> {
    let size = members.len();
    // A member can grow if that leaves room for those after it.
    let can_grow = |&position: &usize| position < size && members[position] + size - position < count;
    let changed = (0..=at).rev().find(can_grow)?;
    members[changed] += 1;
    for later in changed + 1..size {
        members[later] = members[later - 1] + 1;
    }
    Some(changed)
}

/// Enumerates the conditioning sets of one pair of genes. It keeps its buffers from pair to pair.
#[derive(Default)]
pub(crate) struct Subsets {
    /// The two targets are the genes of the pair.
    residuals: Residuals<2>,
    /// Per depth, what is left of the pair.
    moments: Vec<Moments>,
    /// All members of the current sets but the last, as positions among the candidates.
    members: Vec<usize>,
    keys: Vec<f64>,
}

impl Subsets {
    /// Visits every set of `size` of the `candidates`, which `visit` knows by their positions. Genes are rows of the
    /// square matrix `correlations`, which has `n_genes` of them. Returns false if `visit` stopped the scan.
    pub fn scan(
        &mut self,
        measure: Conditional,
        (correlations, n_genes): (&[f64], usize),
        (first, second): (usize, usize),
        candidates: &[u32],
        size: usize,
        visit: Visit,
    ) -> bool {
        let count = candidates.len();
        if count < size {
            return true;
        }
        let row = |gene: usize| &correlations[gene * n_genes..][..n_genes];
        let pair_rows = [row(first), row(second)];

        let Self { residuals, moments, members, keys } = self;
        moments.clear();
        moments.resize(size, Moments { first: 1.0, second: 1.0, between: pair_rows[0][second] });
        members.clear();
        members.extend(0..size - 1);
        keys.resize(count, 0.0);

        vectorised! {
            residuals.start(count, size - 1, |target, candidate| pair_rows[target][candidates[candidate] as usize]);
            // The members before this position have been conditioned on.
            let mut depth = 0;
            loop {
                while depth < members.len() {
                    let pivot = members[depth];
                    let pivot_row = row(candidates[pivot] as usize);
                    let write_correlations = |out: &mut [f64]| gather(pivot_row, &candidates[pivot + 1..], out);
                    let Some(loadings) = residuals.condition(depth, pivot, pivot + 1, write_correlations) else {
                        break;
                    };
                    moments[depth + 1] = without(moments[depth], loadings);
                    depth += 1;
                }

                let from = members.last().map_or(0, |last| last + 1);
                let keys = &mut keys[from..];
                if depth == members.len() {
                    LastMembers::new(residuals, depth, from).write_keys(measure, moments[depth], keys);
                } else {
                    // The member at `depth` repeats earlier ones. The next step skips all sets that start in this way.
                    keys.fill(f64::NAN);
                }
                if !visit(members, from, keys) {
                    return false;
                }

                // The last candidate can only be a last member.
                match next_subset(members, depth, count - 1) {
                    Some(changed) => depth = changed,
                    None => return true,
                }
            }
        }
    }
}

/// Copies the entries of `genes` from a row of the matrix.
#[inline(always)]
fn gather(row: &[f64], genes: &[u32], out: &mut [f64]) {
    for (out, &gene) in out.iter_mut().zip(genes) {
        *out = row[gene as usize];
    }
}

/// What is left of the pair without its loadings on one more member.
#[inline(always)]
fn without(before: Moments, [x, y]: [f64; 2]) -> Moments {
    Moments { first: before.first - x * x, second: before.second - y * y, between: before.between - x * y }
}

/// What the other members leave of each candidate for the last place.
struct LastMembers<'a> {
    variances: &'a [f64],
    /// The covariances with each gene of the pair.
    with_first: &'a [f64],
    with_second: &'a [f64],
}

impl<'a> LastMembers<'a> {
    #[inline(always)]
    fn new(residuals: &'a Residuals<2>, depth: usize, from: usize) -> Self {
        Self {
            variances: &residuals.variances(depth)[from..],
            with_first: &residuals.covariances(depth, 0)[from..],
            with_second: &residuals.covariances(depth, 1)[from..],
        }
    }

    /// The key for each candidate as the last member. `before` is what the other members leave of the pair.
    #[inline(always)]
    fn write_keys(&self, measure: Conditional, before: Moments, keys: &mut [f64]) {
        // A constant measure in each arm gives each its own loop, without a branch inside.
        match measure {
            Conditional::Pmi => self.write_keys_of(Conditional::Pmi, before, keys),
            Conditional::Cmi => self.write_keys_of(Conditional::Cmi, before, keys),
            Conditional::Cmi2 => self.write_keys_of(Conditional::Cmi2, before, keys),
        }
    }

    #[inline(always)]
    fn write_keys_of(&self, measure: Conditional, before: Moments, keys: &mut [f64]) {
        for (((key, &variance), &x), &y) in
            keys.iter_mut().zip(self.variances).zip(self.with_first).zip(self.with_second)
        {
            let precision = 1.0 / variance;
            let after = Moments {
                first: before.first - x * x * precision,
                second: before.second - y * y * precision,
                between: before.between - x * y * precision,
            };
            let usable =
                (variance >= LEAST_VARIANCE) & (after.first >= LEAST_VARIANCE) & (after.second >= LEAST_VARIANCE);
            let value = measure.key(after);
            *key = if usable { value } else { f64::NAN };
        }
    }
}
