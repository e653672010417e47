//! Conditioning on sets of genes for Gaussian data: one incremental Cholesky factorisation, kept for many candidate
//! genes at once so that the innermost loops vectorise.

use super::Correlation;
use crate::data::Expression;
use crate::options::Choice;
use crate::simd::{add_scaled, vectorised};
use crate::stats::LEAST_UNEXPLAINED;
use crate::{Result, bad_input};

/// A conditioning set is skipped if it leaves less than this of a gene's variance: the gene repeats others.
pub(crate) const LEAST_VARIANCE: f64 = 1e-10;

/// A measure of the dependence that remains between two genes once others are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Conditional {
    /// Part mutual information (Zhao et al. 2016)
    Pmi,
    /// Conditional mutual information
    Cmi,
    /// Conditional mutual inclusive information (Zhang et al. 2015)
    Cmi2,
}

/// The residual variances of two genes and their residual covariance.
#[derive(Clone, Copy)]
struct Moments {
    first: f64,
    second: f64,
    between: f64,
}

impl Conditional {
    /// A number that rises with the measure and costs no logarithm.
    #[inline(always)]
    fn key(self, Moments { first: a, second: b, between: c }: Moments) -> f64 {
        let (product, square) = (a * b, c * c);
        let least = LEAST_UNEXPLAINED * product;
        let d = if product - square > least { product - square } else { least };
        match self {
            Self::Cmi => product / d,
            Self::Pmi => (d * b + square) * (d * a + square) / (product * product * d),
            Self::Cmi2 => (d * a + square) * (d * b + square) / (d * d * product),
        }
    }

    fn power(self) -> f64 {
        if self == Self::Cmi2 { 4.0 } else { 2.0 }
    }

    pub(crate) fn value_of_key(self, key: f64) -> f64 {
        key.ln().max(0.0) / self.power()
    }

    pub(crate) fn key_of_value(self, value: f64) -> f64 {
        if value > 0.0 { (value * self.power()).exp() } else { 0.0 }
    }
}

/// What is left of many candidate genes, and of their covariance with `TARGETS` other genes, as candidates are
/// conditioned on one by one. Depth `d` is the state after `d` of them.
#[derive(Default)]
pub(crate) struct Residuals<const TARGETS: usize> {
    len: usize,
    /// Per depth: the candidates' variances, their covariances with each target, and the next row of the factor.
    levels: Vec<f64>,
}

impl<const TARGETS: usize> Residuals<TARGETS> {
    fn stride(&self) -> usize {
        (TARGETS + 2) * self.len
    }

    /// Starts from `len` standardised candidates, with room for `most` of them to be conditioned on.
    /// `correlation(target, candidate)` gives their correlations with the targets.
    #[inline(always)]
    pub fn start(&mut self, len: usize, most: usize, correlation: impl Fn(usize, usize) -> f64) {
        self.len = len;
        if self.levels.len() < (most + 1) * self.stride() {
            self.levels.resize((most + 1) * self.stride(), 0.0);
        }
        self.levels[..len].fill(1.0);
        for target in 0..TARGETS {
            for (candidate, out) in self.levels[(target + 1) * len..][..len].iter_mut().enumerate() {
                *out = correlation(target, candidate);
            }
        }
    }

    #[inline(always)]
    pub fn variances(&self, depth: usize) -> &[f64] {
        &self.levels[depth * self.stride()..][..self.len]
    }

    #[inline(always)]
    pub fn covariances(&self, depth: usize, target: usize) -> &[f64] {
        &self.levels[depth * self.stride() + (target + 1) * self.len..][..self.len]
    }

    /// Conditions depth `depth` on `pivot`, which gives depth `depth + 1` for the candidates from `from` on.
    /// `correlations` writes the pivot's correlations with those. Returns what each target loses along the pivot,
    /// or `None` if the pivot repeats earlier ones.
    #[inline(always)]
    pub fn condition(
        &mut self,
        depth: usize,
        pivot: usize,
        from: usize,
        correlations: impl FnOnce(&mut [f64]),
    ) -> Option<[f64; TARGETS]> {
        let (len, stride) = (self.len, self.stride());
        let (earlier, rest) = self.levels.split_at_mut(depth * stride);
        let (current, next) = rest.split_at_mut(stride);
        let (current, factor) = current.split_at_mut(stride - len);
        if current[pivot] < LEAST_VARIANCE {
            return None;
        }
        let (scale, factor) = (1.0 / current[pivot].sqrt(), &mut factor[from..]);
        correlations(factor);
        for level in 0..depth {
            let row = &earlier[(level + 1) * stride - len..][..len];
            add_scaled(factor, -row[pivot], &row[from..]);
        }
        for ((out, variance), weight) in next[from..len].iter_mut().zip(&current[from..len]).zip(&mut *factor) {
            *weight *= scale;
            *out = variance - *weight * *weight;
        }
        let mut loadings = [0.0; TARGETS];
        for (target, loading) in loadings.iter_mut().enumerate() {
            let at = (target + 1) * len;
            *loading = current[at + pivot] * scale;
            for ((out, covariance), weight) in
                next[at + from..at + len].iter_mut().zip(&current[at + from..at + len]).zip(&*factor)
            {
                *out = covariance - *loading * weight;
            }
        }
        Some(loadings)
    }
}

/// Receives the sets that share all members but the last: those members, the first candidate that is tried as the
/// last one, and a key for it and each later candidate (NaN for a set that is skipped). Returns whether to go on.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&[usize], usize, &mut [f64]) -> bool;

/// Steps `members` to the next subset of `0..count` in lexicographic order, changing position `at` or an earlier one.
/// Returns the first position that changed.
#[inline(always)]
pub(crate) fn next_subset(members: &mut [usize], at: usize, count: usize) -> Option<usize> {
    let at = (0..=at).rev().find(|&at| members.get(at).is_some_and(|&member| member + members.len() - at < count))?;
    members[at] += 1;
    (at + 1..members.len()).for_each(|later| members[later] = members[later - 1] + 1);
    Some(at)
}

/// Enumerates the conditioning sets of one pair of genes.
#[derive(Default)]
pub(crate) struct Subsets {
    residuals: Residuals<2>,
    moments: Vec<Moments>,
    members: Vec<usize>,
    keys: Vec<f64>,
}

impl Subsets {
    /// Visits every set of `size` of the `candidates`, which `visit` knows by their positions. Genes are rows of
    /// the square matrix `correlations`. Returns false if `visit` stopped the scan.
    pub fn scan(
        &mut self,
        measure: Conditional,
        correlations: (&[f64], usize),
        pair: (usize, usize),
        candidates: &[u32],
        size: usize,
        visit: Visit,
    ) -> bool {
        let (count, Self { residuals, moments, members, keys }) = (candidates.len(), self);
        if count < size {
            return true;
        }
        let row = |gene: usize| &correlations.0[gene * correlations.1..][..correlations.1];
        let ends = [row(pair.0), row(pair.1)];
        moments.clear();
        moments.resize(size, Moments { first: 1.0, second: 1.0, between: ends[0][pair.1] });
        members.clear();
        members.extend(0..size - 1);
        keys.resize(count, 0.0);
        vectorised! {
            residuals.start(count, size - 1, |end, candidate| ends[end][candidates[candidate] as usize]);
            let mut depth = 0;
            loop {
                while depth < members.len() {
                    let (pivot, before) = (members[depth], moments[depth]);
                    let pivot_row = row(candidates[pivot] as usize);
                    let gather = |out: &mut [f64]| out.iter_mut().zip(&candidates[pivot + 1..]).for_each(|(out, &gene)| *out = pivot_row[gene as usize]);
                    let Some([x, y]) = residuals.condition(depth, pivot, pivot + 1, gather) else { break };
                    depth += 1;
                    moments[depth] = Moments { first: before.first - x * x, second: before.second - y * y, between: before.between - x * y };
                }
                let from = members.last().map_or(0, |last| last + 1);
                let keys = &mut keys[from..];
                if depth == members.len() {
                    let left = [residuals.variances(depth), residuals.covariances(depth, 0), residuals.covariances(depth, 1)];
                    let left = [&left[0][from..], &left[1][from..], &left[2][from..]];
                    match measure {
                        Conditional::Pmi => last_keys(Conditional::Pmi, moments[depth], left, keys),
                        Conditional::Cmi => last_keys(Conditional::Cmi, moments[depth], left, keys),
                        Conditional::Cmi2 => last_keys(Conditional::Cmi2, moments[depth], left, keys),
                    }
                } else {
                    keys.fill(f64::NAN);
                }
                if !visit(members, from, keys) {
                    return false;
                }
                match next_subset(members, depth, count - 1) {
                    Some(changed) => depth = changed,
                    None => return true,
                }
            }
        }
    }
}

/// The key for each candidate as the last member of a set.
#[inline(always)]
fn last_keys(measure: Conditional, before: Moments, [variances, xs, ys]: [&[f64]; 3], keys: &mut [f64]) {
    for (((key, &variance), &x), &y) in keys.iter_mut().zip(variances).zip(xs).zip(ys) {
        let share = 1.0 / variance;
        let after = Moments {
            first: before.first - x * x * share,
            second: before.second - y * y * share,
            between: before.between - x * y * share,
        };
        let usable = (variance >= LEAST_VARIANCE) & (after.first >= LEAST_VARIANCE) & (after.second >= LEAST_VARIANCE);
        let value = measure.key(after);
        *key = if usable { value } else { f64::NAN };
    }
}

/// The Gaussian PMI, CMI or CMI2 of two genes given others, in nats. Given no gene, each is the mutual information.
///
/// ```
/// use regweave::measure::{Conditional, conditional_information};
/// let data = regweave::simulate::example();
/// let [a, b, c] = ["G1", "G2", "G3"].map(|name| data.number(name).unwrap());
/// let [pmi, cmi] = [Conditional::Pmi, Conditional::Cmi].map(|kind| conditional_information(&data, kind, (a, b), &[c]));
/// assert!(pmi? >= cmi?);
/// # Ok::<(), regweave::Error>(())
/// ```
pub fn conditional_information(
    data: &Expression,
    measure: Conditional,
    pair: (usize, usize),
    given: &[usize],
) -> Result<f64> {
    let genes = [&[pair.0, pair.1], given].concat();
    let vectors: Vec<f64> =
        genes.iter().flat_map(|&gene| data.block(gene..gene + 1, &Correlation::Pearson.unit_vector(0))).collect();
    let correlations = crate::linalg::gram(crate::linalg::view(&vectors, data.n_samples()));
    if given.is_empty() {
        return Ok(crate::stats::gaussian_information(correlations[1]));
    }
    let (mut key, candidates) = (f64::NAN, (2..genes.len() as u32).collect::<Vec<_>>());
    Subsets::default().scan(
        measure,
        (&correlations, genes.len()),
        (0, 1),
        &candidates,
        given.len(),
        &mut |_, _, keys| {
            key = keys[0];
            true
        },
    );
    if key.is_nan() {
        bad_input!("the given genes repeat each other, or one of the pair, so the measure is not defined");
    }
    Ok(measure.value_of_key(key))
}
