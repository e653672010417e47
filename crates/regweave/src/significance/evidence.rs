//! Collects several tests of every directed pair, for the consensus.
//!
//! A pair's p-value is the smallest that any test gives it. To make up for that choice, every test of every pair counts
//! in the rule's N. P-values are held as [grades](super::verdicts), so the memory is two bytes per pair.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::pairs::{DrawnNull, PairNull};
use super::rule::{DEFAULT_DISCOUNT, Rule};
use super::tail::Tail;
use super::tiers::Tiers;
use super::verdicts::{Verdicts, grade_of, p_value_of};
use crate::data::Expression;
use crate::measure::lagged::{Lagged, Steps};
use crate::measure::pairs::{Pairs, Row};
use crate::measure::{Correlation, Correlations, PairMeasure, Statistic};
use crate::stats::gaussian_information;
use crate::{Context, Result};

/// Grades are tabulated for correlations from 0 to 1 in this many steps. A tier's table then takes 32 KiB, and a
/// correlation is rounded down by less than 0.0001.
const CORRELATION_STEPS: usize = 1 << 14;
/// Lagged correlations are computed for this many targets at a time, which bounds each worker's buffer.
const TARGETS_PER_BLOCK: usize = 64;

/// Looks up the grade of a correlation, which is much quicker than finding its p-value.
struct Grader {
    tiers: Tiers,
    /// Per tier, the grade at each step.
    tables: Vec<Vec<u16>>,
}

impl Grader {
    fn new(null: DrawnNull) -> Self {
        let information = |step: usize| gaussian_information(step as f64 / CORRELATION_STEPS as f64);
        let table =
            |tail: &Tail| (0..=CORRELATION_STEPS).map(|step| grade_of(tail.p_value(information(step)))).collect();
        Self { tables: null.tails.iter().map(table).collect(), tiers: null.tiers }
    }

    #[inline]
    fn grade(&self, pair: (usize, usize), correlation: f64) -> u16 {
        let step = (correlation.abs() * CORRELATION_STEPS as f64) as usize;
        self.tables[self.tiers.of_pair(pair)][step.min(CORRELATION_STEPS)]
    }
}

/// Keeps the higher of two grades, which is the smaller p-value.
#[inline]
fn raise(best: &mut u16, grade: u16) {
    *best = grade.max(*best);
}

/// The smallest p-value so far of each regulator with each target.
pub(crate) struct Evidence<'a> {
    data: &'a Expression,
    /// Target by target, a grade for every regulator.
    grades: Vec<u16>,
    /// The number of tests so far.
    tests: f64,
    time_shows_edges: bool,
}

impl<'a> Evidence<'a> {
    /// The bytes that a pair takes.
    pub const BYTES: f64 = size_of::<u16>() as f64;

    pub fn new(data: &'a Expression) -> Self {
        Self { data, grades: vec![0; data.n_regulators() * data.n_genes()], tests: 0.0, time_shows_edges: false }
    }

    /// Draws the null of a correlation as far as a lone discovery calls for, and counts its tests.
    fn begin_test(&mut self, statistic: &dyn Statistic, context: &Context) -> Result<Grader> {
        let mut null = PairNull::new(self.data, statistic, context)?;
        null.resolve(Rule::by_default(null.tests).level_for(1))?;
        // The null counts a pair of two regulators once, and here it is tested in each direction.
        let directed_pairs = self.data.n_regulators() * (self.data.n_genes() - 1);
        self.tests += null.tests * directed_pairs as f64 / self.data.n_pairs() as f64;
        Ok(Grader::new(null.finish()))
    }

    /// Tests the correlation of every pair.
    pub fn add_correlation(&mut self, kind: Correlation, context: &Context) -> Result<()> {
        let grader = self.begin_test(&kind, context)?;
        let n_regulators = self.data.n_regulators();
        let grade_row = |row: Row, grades: &mut [u16]| {
            for (other, &correlation) in (row.first..).zip(&*row.values) {
                let grade = grader.grade((row.gene, other), correlation);
                raise(&mut grades[other * n_regulators + row.gene], grade);
                if other < n_regulators {
                    raise(&mut grades[row.gene * n_regulators + other], grade);
                }
            }
        };

        let correlations = Correlations::new(self.data, kind, context)?;
        let grades = Mutex::new(&mut self.grades);
        Pairs::new(&correlations, n_regulators).fold(
            context,
            || (),
            |(), tile, values| {
                let mut grades = grades.lock().expect("no worker panics while grading");
                tile.each_row(values, |row| grade_row(row, &mut grades));
            },
        )?;
        Ok(())
    }

    /// Tests the correlation of every regulator with every target's next time point.
    pub fn add_lagged(&mut self, steps: &Steps, lagged: &Lagged, context: &Context) -> Result<()> {
        let earlier_tests = self.tests;
        let grader = self.begin_test(steps, context)?;
        let n_regulators = self.data.n_regulators();
        let grade_block = |(block, grades): (usize, &mut [u16])| {
            let first = TARGETS_PER_BLOCK * block;
            grade_lagged(lagged, &grader, first..first + grades.len() / n_regulators, grades)
        };
        let blocks = self.grades.par_chunks_mut(TARGETS_PER_BLOCK * n_regulators).enumerate();
        let highest = blocks.map(grade_block).max().unwrap_or(0);

        let lone_level = Rule::by_default(self.tests - earlier_tests).level_for(1);
        self.time_shows_edges = p_value_of(highest.into()) <= lone_level;
        Ok(())
    }

    /// Adds a test of the edges from one `source`, which gives the p-value for each target.
    pub fn add_source(&mut self, source: usize, p_value: impl Fn(usize) -> f64) {
        self.tests += (self.data.n_genes() - 1) as f64;
        for target in (0..self.data.n_genes()).filter(|&target| target != source) {
            raise(&mut self.grades[target * self.data.n_regulators() + source], grade_of(p_value(target)));
        }
    }

    /// The verdicts of all tests, for a false discovery rate of `rate`.
    pub fn verdicts(self, rate: f64) -> Verdicts {
        // Between regulators a discovery comes in two directions, so the discount is doubled.
        let rule = Rule { rate, tests: self.tests, discount: 2.0 * DEFAULT_DISCOUNT };
        Verdicts::new(self.grades, self.data.n_regulators(), rule, self.time_shows_edges)
    }
}

/// Raises the `grades` of some `targets` by their lagged correlations. Returns the highest grade that those gave.
fn grade_lagged(lagged: &Lagged, grader: &Grader, targets: Range<usize>, grades: &mut [u16]) -> u16 {
    let n_regulators = grades.len() / targets.len();
    let mut correlations = vec![0.0; grades.len()];
    lagged.tile(0..n_regulators, targets.clone(), &mut correlations);

    let mut highest = 0;
    for (source, row) in correlations.chunks(targets.len()).enumerate() {
        for (target, &correlation) in targets.clone().zip(row) {
            if target != source {
                let grade = grader.grade((source, target), correlation);
                raise(&mut grades[(target - targets.start) * n_regulators + source], grade);
                raise(&mut highest, grade);
            }
        }
    }
    highest
}
