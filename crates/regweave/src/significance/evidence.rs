//! The evidence against chance for every directed pair, from several tests.
//!
//! A pair's p-value is the smallest that any test gives it, and every test of every pair counts in N. From the p-values
//! of all pairs come two figures, which depend on a pair's own p-value and on no ranking:
//!
//! - its **q-value**, the least rate at which the rule admits it among all pairs;
//! - its **local false discovery rate**, the share of unrelated pairs among those with about its p-value. That is N over
//!   the density of the p-values, which is estimated as Grenander's: the slope of the least concave curve above their
//!   cumulative count (Strimmer 2008). A tight module lowers the q-value of every chance pair, but not this rate.

use std::sync::Mutex;

use rayon::prelude::*;

use super::tiers::PairNull;
use super::{DEFAULT_DISCOUNT, Rule};
use crate::data::Expression;
use crate::measure::lagged::{Lagged, Steps};
use crate::measure::pairs::Pairs;
use crate::measure::{Correlation, Correlations, PairMeasure, Statistic};
use crate::stats::gaussian_information;
use crate::{Context, Result};

/// P-values are held as grades: so many to a factor of ten, which is far finer than the null resolves them.
const GRADES_PER_DECADE: f64 = 100.0;
/// The grade of a p-value of 1e-300.
const HIGHEST_GRADE: u16 = 30_000;
/// The grades of correlations are tabulated at so many sizes from 0 to 1.
const SIZES: usize = 1 << 14;

/// Rounded down, which errs on the side of chance.
fn grade_of(p: f64) -> u16 {
    ((-GRADES_PER_DECADE * p.log10()) as u16).min(HIGHEST_GRADE)
}

fn p_value_of(grade: usize) -> f64 {
    0.1f64.powf(grade as f64 / GRADES_PER_DECADE)
}

/// The smallest p-value so far of each regulator with each target.
pub(crate) struct Evidence<'a> {
    data: &'a Expression,
    /// Target by target, a grade for every regulator.
    grades: Vec<u16>,
    tests: f64,
    time_shows_edges: bool,
}

impl<'a> Evidence<'a> {
    /// The bytes that a pair takes.
    pub const BYTES: f64 = 2.0;

    pub fn new(data: &'a Expression) -> Self {
        Self { data, grades: vec![0; data.n_regulators() * data.n_genes()], tests: 0.0, time_shows_edges: false }
    }

    /// Counts the tests of a correlation, and returns how it is graded for a pair.
    fn grader(
        &mut self,
        statistic: &dyn Statistic,
        context: &Context,
    ) -> Result<impl Fn((usize, usize), f64) -> u16 + use<>> {
        let mut null = PairNull::new(self.data, statistic, context)?;
        null.resolve(Rule::by_default(null.tests).level_for(1))?;
        let directed_pairs = self.data.n_regulators() * (self.data.n_genes() - 1);
        self.tests += null.tests * directed_pairs as f64 / self.data.n_pairs() as f64;
        let (tiers, tails) = null.into_tails();
        let information = |step: usize| gaussian_information(step as f64 / SIZES as f64);
        let tables: Vec<Vec<u16>> = tails
            .iter()
            .map(|tail| (0..=SIZES).map(|step| grade_of(tail.p_value(information(step)))).collect())
            .collect();
        Ok(move |pair, r: f64| tables[tiers.of_pair(pair)][((r.abs() * SIZES as f64) as usize).min(SIZES)])
    }

    /// Tests the correlation of every pair.
    pub fn add_correlation(&mut self, kind: Correlation, context: &Context) -> Result<()> {
        let (grade, regulators) = (self.grader(&kind, context)?, self.data.n_regulators());
        let correlations = Correlations::new(self.data, kind, context)?;
        let grades = Mutex::new(&mut self.grades);
        Pairs::new(&correlations, regulators).fold(
            context,
            || (),
            |(), tile, values| {
                let mut grades = grades.lock().expect("no worker panics while grading");
                let mut raise = |source: usize, target: usize, to: u16| {
                    let slot = &mut grades[target * regulators + source];
                    *slot = to.max(*slot);
                };
                tile.each_row(values, |row| {
                    for (other, &r) in (row.first..).zip(&*row.values) {
                        let found = grade((row.gene, other), r);
                        raise(row.gene, other, found);
                        if other < regulators {
                            raise(other, row.gene, found);
                        }
                    }
                });
            },
        )?;
        Ok(())
    }

    /// Tests the correlation of every regulator with every target's next time point.
    pub fn add_lagged(&mut self, steps: &Steps, lagged: &Lagged, context: &Context) -> Result<()> {
        // Targets are correlated in blocks of this many.
        const BLOCK: usize = 64;
        let earlier_tests = self.tests;
        let (grade, regulators) = (self.grader(steps, context)?, self.data.n_regulators());
        let grade_block = |(block, grades): (usize, &mut [u16])| {
            let mut highest = 0;
            let targets = BLOCK * block..BLOCK * block + grades.len() / regulators;
            let mut values = vec![0.0; grades.len()];
            lagged.tile(0..regulators, targets.clone(), &mut values);
            for (source, values) in values.chunks(targets.len()).enumerate() {
                for (target, &r) in targets.clone().zip(values).filter(|&(target, _)| target != source) {
                    let slot = &mut grades[(target - targets.start) * regulators + source];
                    let found = grade((source, target), r);
                    (*slot, highest) = (found.max(*slot), found.max(highest));
                }
            }
            highest
        };
        let highest = self.grades.par_chunks_mut(BLOCK * regulators).enumerate().map(grade_block).max().unwrap_or(0);
        self.time_shows_edges = p_value_of(highest.into()) <= Rule::by_default(self.tests - earlier_tests).level_for(1);
        Ok(())
    }

    /// Adds a test of the edges from one `source`, which gives the p-value for each target.
    pub fn add_source(&mut self, source: usize, p_value: impl Fn(usize) -> f64) {
        self.tests += (self.data.n_genes() - 1) as f64;
        for target in (0..self.data.n_genes()).filter(|&target| target != source) {
            let slot = &mut self.grades[target * self.data.n_regulators() + source];
            *slot = grade_of(p_value(target)).max(*slot);
        }
    }

    /// The verdicts of all tests, for a false discovery rate of `rate`.
    pub fn verdicts(self, rate: f64) -> Verdicts {
        // Between regulators a discovery comes in two directions.
        let rule = Rule { rate, tests: self.tests, discount: 2.0 * DEFAULT_DISCOUNT };
        let highest = usize::from(self.grades.iter().copied().max().unwrap_or(0));
        let mut reaching = vec![0.0; highest + 1];
        self.grades.iter().for_each(|&grade| reaching[usize::from(grade)] += 1.0);
        for grade in (0..highest).rev() {
            reaching[grade] += reaching[grade + 1];
        }
        let curve: Vec<Point> = (reaching.iter().enumerate())
            .map(|(grade, &count)| Point { by_chance: rule.tests * p_value_of(grade), found: rule.counted(count) })
            .collect();
        let mut least: f64 = 1.0;
        let q_value = |point: &Point| {
            least = least.min(point.by_chance / point.found);
            least
        };
        Verdicts {
            rule,
            time_shows_edges: self.time_shows_edges,
            regulators: self.data.n_regulators(),
            p_values: (0..curve.len()).map(p_value_of).collect(),
            q_values: curve.iter().map(q_value).collect(),
            local_rates: local_rates(&curve),
            grades: self.grades,
        }
    }
}

/// How many pairs are expected to reach a grade by chance, and how many were found to.
#[derive(Clone, Copy)]
struct Point {
    by_chance: f64,
    found: f64,
}

/// Per grade, the pairs expected by chance for each one found, along the least concave curve above the points.
fn local_rates(curve: &[Point]) -> Vec<f64> {
    /// A stretch of the curve over so many grades.
    struct Stretch {
        rise: Point,
        grades: usize,
    }
    // Pool adjacent violators, from the highest grade down: the rate may only grow on the way.
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut last = Point { by_chance: 0.0, found: 0.0 };
    for &point in curve.iter().rev() {
        let mut rise = Point { by_chance: point.by_chance - last.by_chance, found: point.found - last.found };
        let mut grades = 1;
        while let Some(before) =
            stretches.pop_if(|before| before.rise.by_chance * rise.found >= rise.by_chance * before.rise.found)
        {
            rise = Point { by_chance: rise.by_chance + before.rise.by_chance, found: rise.found + before.rise.found };
            grades += before.grades;
        }
        stretches.push(Stretch { rise, grades });
        last = point;
    }
    let rates = |Stretch { rise, grades }| std::iter::repeat_n((rise.by_chance / rise.found).min(1.0), grades);
    stretches.into_iter().rev().flat_map(rates).collect()
}

/// What the tests say of each directed pair, given as a regulator and a target.
pub(crate) struct Verdicts {
    pub rule: Rule,
    /// Whether the test one time point ahead finds an edge on its own.
    pub time_shows_edges: bool,
    regulators: usize,
    grades: Vec<u16>,
    /// Per grade.
    p_values: Vec<f64>,
    q_values: Vec<f64>,
    local_rates: Vec<f64>,
}

impl Verdicts {
    fn grade(&self, (regulator, target): (usize, usize)) -> usize {
        usize::from(self.grades[target * self.regulators + regulator])
    }

    pub fn p_value(&self, pair: (usize, usize)) -> f64 {
        self.p_values[self.grade(pair)]
    }

    pub fn q_value(&self, pair: (usize, usize)) -> f64 {
        self.q_values[self.grade(pair)]
    }

    /// The chance that the two genes are unrelated.
    pub fn local_rate(&self, pair: (usize, usize)) -> f64 {
        self.local_rates[self.grade(pair)]
    }
}
