//! From the p-values of all directed pairs to two figures for each. Both depend on its own p-value and on no ranking.
//!
//! - Its **q-value** is the least rate at which the rule admits it among all pairs.
//! - Its **local false discovery rate** is the share of unrelated pairs among those with about its p-value. That is N
//!   over the density of the p-values, which is estimated as Grenander's: the slope of the least concave curve above
//!   their cumulative count (Strimmer 2008). A tight module lowers the q-value of every unrelated pair, but not this
//!   rate.
//!
//! To fit all pairs into memory, a p-value is held in two bytes as its *grade*: -100 log₁₀ p, rounded down. A higher
//! grade is stronger evidence. Both figures are tabulated per grade.

use super::rule::Rule;

/// Grades are 2.3% apart, which is far finer than the null resolves p-values.
const GRADES_PER_DECADE: f64 = 100.0;
/// The grade of 1e-300, the least p-value that a null gives.
const HIGHEST_GRADE: u16 = 30_000;

/// Rounding the grade down rounds the p-value up, so it errs towards fewer edges.
pub(super) fn grade_of(p_value: f64) -> u16 {
    ((-GRADES_PER_DECADE * p_value.log10()) as u16).min(HIGHEST_GRADE)
}

pub(super) fn p_value_of(grade: usize) -> f64 {
    0.1f64.powf(grade as f64 / GRADES_PER_DECADE)
}

/// What the tests say of each directed pair, given as a regulator and a target.
pub(crate) struct Verdicts {
    pub rule: Rule,
    /// Whether the test one time point ahead finds an edge on its own.
    pub time_shows_edges: bool,
    n_regulators: usize,
    /// Target by target, a grade for every regulator.
    grades: Vec<u16>,
    /// Per grade.
    p_values: Vec<f64>,
    /// Per grade.
    q_values: Vec<f64>,
    /// Per grade.
    local_rates: Vec<f64>,
}

impl Verdicts {
    pub(super) fn new(grades: Vec<u16>, n_regulators: usize, rule: Rule, time_shows_edges: bool) -> Self {
        let reaching = pairs_reaching(&grades, rule);
        Self {
            rule,
            time_shows_edges,
            n_regulators,
            grades,
            p_values: (0..reaching.len()).map(p_value_of).collect(),
            q_values: q_values(&reaching),
            local_rates: local_rates(&reaching),
        }
    }

    fn grade(&self, (regulator, target): (usize, usize)) -> usize {
        usize::from(self.grades[target * self.n_regulators + regulator])
    }

    pub fn p_value(&self, pair: (usize, usize)) -> f64 {
        self.p_values[self.grade(pair)]
    }

    pub fn q_value(&self, pair: (usize, usize)) -> f64 {
        self.q_values[self.grade(pair)]
    }

    /// The probability that the two genes are unrelated, given their p-value.
    pub fn local_rate(&self, pair: (usize, usize)) -> f64 {
        self.local_rates[self.grade(pair)]
    }
}

/// How many pairs lie in some range of grades.
#[derive(Clone, Copy, Default)]
struct PairCounts {
    /// If all pairs were unrelated.
    expected: f64,
    found: f64,
}

impl PairCounts {
    /// The share of the pairs found that are expected to be unrelated.
    fn rate(self) -> f64 {
        self.expected / self.found
    }

    /// Compares the rates without dividing, because no pair may have been found.
    fn has_rate_of_at_least(self, other: Self) -> bool {
        self.expected * other.found >= other.expected * self.found
    }
}

/// Per grade from 0 to the highest that occurs, the pairs with at least that grade.
fn pairs_reaching(grades: &[u16], rule: Rule) -> Vec<PairCounts> {
    let highest = usize::from(grades.iter().copied().max().unwrap_or(0));
    let mut found = vec![0.0; highest + 1];
    for &grade in grades {
        found[usize::from(grade)] += 1.0;
    }
    for grade in (0..highest).rev() {
        found[grade] += found[grade + 1];
    }
    let counts = |grade| PairCounts { expected: rule.tests * p_value_of(grade), found: rule.counted(found[grade]) };
    (0..=highest).map(counts).collect()
}

/// Per grade, the least rate of any cut that admits it: one at that grade or a lower one.
fn q_values(reaching: &[PairCounts]) -> Vec<f64> {
    let mut q_values = Vec::with_capacity(reaching.len());
    let mut least: f64 = 1.0;
    for counts in reaching {
        least = least.min(counts.rate());
        q_values.push(least);
    }
    q_values
}

/// Per grade, the rate among the pairs of about that grade.
///
/// The rate must grow as the grade falls. So each grade starts as a block of its own, from the highest down, and is
/// merged with the block above it for as long as that has no lower rate. This is the algorithm "pool adjacent
/// violators".
fn local_rates(reaching: &[PairCounts]) -> Vec<f64> {
    /// Consecutive grades that share one rate.
    struct Block {
        pairs: PairCounts,
        n_grades: usize,
    }

    let mut blocks: Vec<Block> = Vec::new();
    let mut higher = PairCounts::default();
    for &counts in reaching.iter().rev() {
        let mut pairs = PairCounts { expected: counts.expected - higher.expected, found: counts.found - higher.found };
        let mut n_grades = 1;
        while let Some(above) = blocks.pop_if(|above| above.pairs.has_rate_of_at_least(pairs)) {
            pairs.expected += above.pairs.expected;
            pairs.found += above.pairs.found;
            n_grades += above.n_grades;
        }
        blocks.push(Block { pairs, n_grades });
        higher = counts;
    }

    let mut rates = Vec::with_capacity(reaching.len());
    for block in blocks.iter().rev() {
        rates.extend(std::iter::repeat_n(block.pairs.rate().min(1.0), block.n_grades));
    }
    rates
}
