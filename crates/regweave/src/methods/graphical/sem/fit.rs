//! The maximum-likelihood fit of one strongly connected component.
//!
//! With v_i the variance that gene i's parents leave, the deviance per sample is
//!
//! ```text
//! Σ ln v_i - 2 ln |det(I - B)|
//! ```
//!
//! Outside a loop the determinant is 1, and least squares is the answer. Within a loop, the best row of B given the other
//! rows has a closed form, so the rows are updated in turn until nothing moves. A sweep over s genes costs s³.

use crate::linalg;
use crate::measure::PairMatrix;
use crate::methods::graphical::score::Regression;
use crate::simd::{add_scaled, dot};

/// A loop that the data do not determine may never settle. This bounds the time that the search spends on one.
pub(super) const MOST_SWEEPS: usize = 500;
/// A fit has converged once no standardised coefficient moves this far in a sweep. That is far below any sampling error.
const TOLERANCE: f64 = 1e-8;
/// Below this size of determinant, I - B counts as singular: the equations do not determine the genes' values.
const LEAST_DETERMINANT: f64 = 1e-8;

/// A gene of a component with all of its parents, within the component or not.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Equation {
    pub gene: usize,
    pub parents: Vec<usize>,
}

/// The fit of a component.
pub(super) struct Fit {
    /// Per equation, the standardised coefficient of each parent.
    pub coefficients: Vec<Vec<f64>>,
    /// Minus twice the log-likelihood per sample, up to a constant; infinite if the loop has no solution.
    pub deviance: f64,
    pub converged: bool,
    /// Whether a disturbance would grow as it goes round the loop.
    pub unstable: bool,
}

impl Fit {
    pub fn new(correlations: &PairMatrix, equations: &[Equation]) -> Self {
        let is_loop = equations.len() > 1;
        let mut estimate = Estimate::new(correlations, equations);
        let mut converged = false;
        for _ in 0..MOST_SWEEPS {
            let largest_step = estimate.sweep();
            converged = largest_step < TOLERANCE || !is_loop;
            if converged {
                break;
            }
        }

        let deviance = estimate.deviance();
        let is_solved = estimate.determinant.abs() >= LEAST_DETERMINANT && deviance.is_finite();
        let unstable = is_solved && is_loop && linalg::is_unstable(estimate.weights_within(), equations.len());
        Self {
            coefficients: estimate.rows.into_iter().map(|row| row.coefficients).collect(),
            deviance: if is_solved { deviance } else { f64::INFINITY },
            converged,
            unstable,
        }
    }
}

/// One gene's row of B.
struct Row {
    least_squares: Regression,
    /// Per parent, its place in the component, if it is a member.
    places: Vec<Option<usize>>,
    coefficients: Vec<f64>,
    /// The variance that the coefficients leave.
    variance: f64,
}

/// The state of a fit between updates.
struct Estimate {
    rows: Vec<Row>,
    /// The total effects among the members, (I - B)⁻¹, row by row.
    effects: Vec<f64>,
    /// The determinant of I - B.
    determinant: f64,
}

impl Estimate {
    /// Starts from B = 0.
    fn new(correlations: &PairMatrix, equations: &[Equation]) -> Self {
        let size = equations.len();
        let place_of = |&gene: &usize| equations.iter().position(|equation| equation.gene == gene);
        let row_of = |Equation { gene, parents }: &Equation| Row {
            least_squares: Regression::new(correlations, *gene, parents),
            places: parents.iter().map(place_of).collect(),
            coefficients: vec![0.0; parents.len()],
            variance: 1.0,
        };
        let mut identity = vec![0.0; size * size];
        for diagonal in identity.iter_mut().step_by(size + 1) {
            *diagonal = 1.0;
        }
        Self { rows: equations.iter().map(row_of).collect(), effects: identity, determinant: 1.0 }
    }

    /// Updates every row once. Returns the largest change of a coefficient.
    fn sweep(&mut self) -> f64 {
        let mut largest_step: f64 = 0.0;
        for member in 0..self.rows.len() {
            largest_step = largest_step.max(self.update_row(member));
        }
        largest_step
    }

    /// Gives one member the best coefficients for the others' present ones. Returns the largest change.
    ///
    /// Let b₀ and v₀ be the least-squares coefficients and variance, R the parents' correlations, f the member's total
    /// effects on its parents, and e that on itself. Coefficients b leave the variance v₀ + (b - b₀)ᵀ R (b - b₀), and make
    /// the determinant proportional to e - f·b. The deviance is then least at
    ///
    /// ```text
    /// b = b₀ - t R⁻¹ f,    t = v₀ / (e - f·b₀)
    /// ```
    fn update_row(&mut self, member: usize) -> f64 {
        let size = self.rows.len();
        let Row { least_squares, places, coefficients, variance } = &mut self.rows[member];

        // These are f, R⁻¹ f, e and t.
        let effect_on = |place: &Option<usize>| place.map_or(0.0, |parent| self.effects[parent * size + member]);
        let feedback: Vec<f64> = places.iter().map(effect_on).collect();
        let inverse_rows = least_squares.inverse.chunks(feedback.len().max(1));
        let direction: Vec<f64> = inverse_rows.map(|row| dot(row, &feedback)).collect();
        let own_effect = self.effects[member * size + member];
        let length = least_squares.variance / (own_effect - dot(&feedback, &least_squares.coefficients));
        *variance = least_squares.variance + length * length * dot(&direction, &feedback);

        let mut largest_step: f64 = 0.0;
        let mut step_effects = vec![0.0; size];
        for (at, coefficient) in coefficients.iter_mut().enumerate() {
            let step = least_squares.coefficients[at] - length * direction[at] - *coefficient;
            *coefficient += step;
            largest_step = largest_step.max(step.abs());
            if let Some(parent) = places[at] {
                add_scaled(&mut step_effects, step, &self.effects[parent * size..]);
            }
        }
        self.update_effects(member, &step_effects);
        largest_step
    }

    /// Follows a change of one row of B, by the Sherman-Morrison formula. `step_effects` is that change times the
    /// total effects before it.
    fn update_effects(&mut self, member: usize, step_effects: &[f64]) {
        let ratio = 1.0 - step_effects[member];
        self.determinant *= ratio;
        for effects in self.effects.chunks_mut(self.rows.len()) {
            add_scaled(effects, effects[member] / ratio, step_effects);
        }
    }

    fn deviance(&self) -> f64 {
        let log_variances: f64 = self.rows.iter().map(|row| row.variance.ln()).sum();
        log_variances - 2.0 * self.determinant.abs().ln()
    }

    /// The square part of B among the members, row by row.
    fn weights_within(&self) -> Vec<f64> {
        let size = self.rows.len();
        let mut weights = vec![0.0; size * size];
        for (member, row) in self.rows.iter().enumerate() {
            for (&place, &coefficient) in row.places.iter().zip(&row.coefficients) {
                if let Some(parent) = place {
                    weights[member * size + parent] = coefficient;
                }
            }
        }
        weights
    }
}
