//! The inner problem of the graphical lasso: one gene's lasso regression on the others.
//!
//! With W the fitted correlations among the other genes and r their observed correlations with this one, it minimises
//!
//! ```text
//! bᵀ W b / 2 - r·b + λ Σ |b_k|
//! ```
//!
//! Few coefficients are not 0. So coordinate descent works on a small active set, and only then are the other genes
//! checked: at the solution, each has |r - W b| ≤ λ. Those that do not join the set, and the descent is repeated.
//!
//! All of this runs inside `vectorised!`, and so is inlined.

use crate::simd::add_scaled;

/// At most this many genes join the active set at a time, or as many as it holds. Among correlated genes most would
/// leave again.
const MOST_NEW: usize = 16;
/// Descent among nearly identical genes is slow. This bounds one descent, and the next sweep goes on from where it ends.
const MOST_PASSES: usize = 1000;
/// Genes are checked in chunks of this many. A chunk is tested without branches, which vectorises, and most hold no
/// gene that must join.
const CHUNK: usize = 32;

/// A coefficient of the active set.
#[derive(Clone, Copy)]
pub(super) struct Coefficient {
    /// The other gene's position in the component.
    pub other: usize,
    pub value: f64,
}

/// A gene whose fitted correlation is further than the penalty from the observed one.
struct Violation {
    other: usize,
    gap: f64,
}

/// The regression of one gene. Genes are known by their positions in the component.
pub(super) struct Lasso<'a> {
    pub gene: usize,
    /// The gene's observed correlation with each gene.
    pub observed: &'a [f64],
    /// The fitted correlations among all genes, row by row.
    pub fitted: &'a [f64],
    /// Only the genes below this may get a coefficient.
    pub n_allowed: usize,
    pub lambda: f64,
    pub tolerance: f64,
}

impl Lasso<'_> {
    /// Moves `active`, which is sorted by gene, to the solution. Leaves the gene's new fitted correlations, W b, in
    /// `column`.
    #[inline(always)]
    pub fn solve(&self, active: &mut Vec<Coefficient>, column: &mut [f64]) {
        // Each round admits at least one gene, so there is a round for every gene.
        for _ in 0..self.observed.len() {
            self.descend(active);
            self.predict(active, column);

            let mut violations = self.violations(column);
            violations.retain(|violation| active.binary_search_by_key(&violation.other, |known| known.other).is_err());
            active.retain(|coefficient| coefficient.value != 0.0);
            if violations.is_empty() {
                break;
            }
            violations.sort_unstable_by(|a, b| b.gap.total_cmp(&a.gap).then(a.other.cmp(&b.other)));
            violations.truncate(MOST_NEW.max(active.len()));
            active.extend(violations.iter().map(|violation| Coefficient { other: violation.other, value: 0.0 }));
            active.sort_unstable_by_key(|coefficient| coefficient.other);
        }
    }

    #[inline(always)]
    fn fitted_row(&self, gene: usize) -> &[f64] {
        let size = self.observed.len();
        &self.fitted[gene * size..][..size]
    }

    /// Coordinate descent within the active set.
    #[inline(always)]
    fn descend(&self, active: &mut [Coefficient]) {
        let width = active.len();
        let mut among_active = Vec::with_capacity(width * width);
        for coefficient in &*active {
            let row = self.fitted_row(coefficient.other);
            among_active.extend(active.iter().map(|coefficient| row[coefficient.other]));
        }
        // The residuals r - W b follow every change of a coefficient.
        let mut residuals: Vec<f64> = active.iter().map(|coefficient| self.observed[coefficient.other]).collect();
        for (coefficient, row) in active.iter().zip(among_active.chunks(width.max(1))) {
            add_scaled(&mut residuals, -coefficient.value, row);
        }

        for _ in 0..MOST_PASSES {
            let mut largest_step: f64 = 0.0;
            for (at, Coefficient { value, .. }) in active.iter_mut().enumerate() {
                // W has a unit diagonal, so the best value is the unpenalised one, moved towards 0 by up to λ.
                let unpenalised = residuals[at] + *value;
                let best = unpenalised - unpenalised.clamp(-self.lambda, self.lambda);
                let step = best - *value;
                if step != 0.0 {
                    *value += step;
                    largest_step = largest_step.max(step.abs());
                    add_scaled(&mut residuals, -step, &among_active[at * width..]);
                }
            }
            if largest_step < self.tolerance {
                break;
            }
        }
    }

    /// Writes W b for all genes.
    #[inline(always)]
    fn predict(&self, active: &[Coefficient], column: &mut [f64]) {
        column.fill(0.0);
        for &Coefficient { other, value } in active {
            if value != 0.0 {
                add_scaled(column, value, self.fitted_row(other));
            }
        }
    }

    /// The allowed genes whose entries in `column` are too far from the observed correlations.
    #[inline(always)]
    fn violations(&self, column: &[f64]) -> Vec<Violation> {
        let widest_gap = self.lambda + self.tolerance;
        let mut violations = Vec::new();
        for start in (0..self.n_allowed).step_by(CHUNK) {
            let end = self.n_allowed.min(start + CHUNK);
            let mut has_any = false;
            for (observed, fitted) in self.observed[start..end].iter().zip(&column[start..end]) {
                has_any |= (observed - fitted).abs() > widest_gap;
            }
            if !has_any {
                continue;
            }
            for (other, fitted) in (start..end).zip(&column[start..end]) {
                let gap = (self.observed[other] - fitted).abs();
                if gap > widest_gap && other != self.gene {
                    violations.push(Violation { other, gap });
                }
            }
        }
        violations
    }
}
