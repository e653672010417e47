//! Groups samples into units, and units into series, and measures how far they repeat each other.
//!
//! A *unit* is a group of samples that are not independent: a subject, the replicates of a time point, or near copies.
//! Its *likeness* is the intraclass correlation. A *series* is a run of units in order of time, and its *memory* is the
//! autocorrelation at a lag of one. Both are averaged over the survey's genes, because one gene's estimate is too
//! noisy.

use super::survey::Survey;
use crate::data::Design;
use crate::stats;

/// The samples of one unit.
type Unit = Vec<usize>;

/// Samples in units, and units in series.
#[derive(Default)]
pub(super) struct Grouping {
    /// Every sample is in one.
    pub units: Vec<Unit>,
    /// For each series of two or more units, their positions in `units`, in order of time.
    pub series: Vec<Vec<usize>>,
}

impl Grouping {
    /// From the units of each series, in order of time. Every other sample is a unit of its own.
    fn new(all_series: Vec<Vec<Unit>>, n_samples: usize) -> Self {
        let mut grouping = Self::default();
        let mut is_in_unit = vec![false; n_samples];
        for units in all_series {
            for &sample in units.iter().flatten() {
                is_in_unit[sample] = true;
            }
            if units.len() > 1 {
                let first = grouping.units.len();
                grouping.series.push((first..first + units.len()).collect());
            }
            grouping.units.extend(units);
        }
        for sample in (0..n_samples).filter(|&sample| !is_in_unit[sample]) {
            grouping.units.push(vec![sample]);
        }
        grouping
    }

    /// Every sample is a unit of its own.
    pub fn independent(n_samples: usize) -> Self {
        Self::new(Vec::new(), n_samples)
    }

    /// From the sample sheet's times, and from `groups` of samples that repeat each other: subjects, or near copies.
    ///
    /// The replicates of a time point are one unit. If it holds several groups, or a group and other samples, each of
    /// those is a unit instead, and they follow each other in the series.
    pub fn within_time_points(groups: &[Vec<usize>], design: &Design, n_samples: usize) -> Self {
        // A sample's label is the first sample of its group, or itself if it is in none.
        let mut labels: Vec<usize> = (0..n_samples).collect();
        for group in groups {
            for &sample in group {
                labels[sample] = group[0];
            }
        }

        let mut all_series = Vec::new();
        for time_points in design.series_of_timed_samples() {
            let mut units = Vec::new();
            for replicates in time_points {
                let parts = split_by_label(replicates.clone(), &labels);
                let holds_a_group = parts.len() < replicates.len();
                if holds_a_group {
                    units.extend(parts);
                } else {
                    units.push(replicates);
                }
            }
            all_series.push(units);
        }

        let untimed = (0..n_samples).filter(|&sample| time_point(design, sample).is_none()).collect();
        for unit in split_by_label(untimed, &labels) {
            all_series.push(vec![unit]);
        }
        Self::new(all_series, n_samples)
    }

    /// From the samples of each subject. If any was followed over time, each is a series of its time points, and what
    /// its samples share is that series' memory.
    pub fn of_subjects(subjects: &[Vec<usize>], design: &Design, n_samples: usize) -> Self {
        let all_series: Vec<Vec<Unit>> =
            subjects.iter().map(|samples| split_by_time(samples.clone(), design)).collect();
        let any_was_followed = all_series.iter().any(|time_points| time_points.len() > 1);
        if any_was_followed {
            Self::new(all_series, n_samples)
        } else {
            Self::within_time_points(subjects, design, n_samples)
        }
    }

    /// Whether any unit has several samples.
    pub fn has_repeats(&self) -> bool {
        self.units.iter().any(|unit| unit.len() > 1)
    }

    /// The mean correlation between two samples of one unit, over `standardised` genes.
    pub fn likeness(&self, standardised: &Survey) -> f64 {
        if !self.has_repeats() {
            return 0.0;
        }
        let per_gene = standardised.map(|gene| self.intraclass_correlation(gene));
        stats::mean(&per_gene).clamp(0.0, 1.0)
    }

    /// One less the ratio of the variance within units to the whole variance. The first is the sum of squares within
    /// units over (samples - units). The second is 1 / (samples - 1), because `gene` is a centred unit vector.
    fn intraclass_correlation(&self, gene: &[f64]) -> f64 {
        let mut squares_within = 0.0;
        for unit in self.units.iter().filter(|unit| unit.len() > 1) {
            let mean = mean_in(unit, gene);
            squares_within += unit.iter().map(|&sample| (gene[sample] - mean).powi(2)).sum::<f64>();
        }
        1.0 - squares_within * (gene.len() - 1) as f64 / (gene.len() - self.units.len()) as f64
    }

    /// The root mean square of the genes' correlations between one time point and the next, if it is clearly more than
    /// independent units would give.
    pub fn memory(&self, genes: &Survey) -> Option<f64> {
        // Independent units and genes pass this in about one table of 30,000.
        const LEAST_STANDARD_ERRORS: f64 = 4.0;
        // A correlation of 1 would leave no independent sample.
        const LARGEST_MEMORY: f64 = 0.95;
        if self.series.is_empty() {
            return None;
        }
        let n_steps = self.steps().count() as f64;
        let squares = genes.map(|gene| self.autocorrelation(gene, n_steps).powi(2));
        // Without memory a squared correlation is a chi-square variable with one degree of freedom, over the number of
        // steps. So its mean is 1 / steps, and its variance 2 / steps^2.
        let excess = stats::mean(&squares) - 1.0 / n_steps;
        let standard_error = (2.0 / genes.n_genes() as f64).sqrt() / n_steps;
        (excess > LEAST_STANDARD_ERRORS * standard_error).then(|| excess.sqrt().min(LARGEST_MEMORY))
    }

    /// Each unit that another follows in time, and that other one.
    fn steps(&self) -> impl Iterator<Item = (usize, usize)> {
        self.series.iter().flat_map(|series| series.windows(2)).map(|pair| (pair[0], pair[1]))
    }

    /// The correlation of a gene's mean in one unit with that in the next, over all `n_steps` steps.
    fn autocorrelation(&self, gene: &[f64], n_steps: f64) -> f64 {
        let n_units = self.units.len() as f64;
        let mut means: Vec<f64> = self.units.iter().map(|unit| mean_in(unit, gene)).collect();
        stats::standardise(&mut means);
        let products: f64 = self.steps().map(|(earlier, later)| means[earlier] * means[later]).sum();
        // Centring gives independent units a correlation of -1 / (units - 1), which is added back.
        products * n_units / n_steps + 1.0 / (n_units - 1.0)
    }
}

fn mean_in(unit: &[usize], gene: &[f64]) -> f64 {
    unit.iter().map(|&sample| gene[sample]).sum::<f64>() / unit.len() as f64
}

/// A sample's series and time, if it has one.
fn time_point(design: &Design, sample: usize) -> Option<&(String, f64)> {
    design.times.get(sample).filter(|(_, time)| !time.is_nan())
}

fn split_by_label(mut samples: Vec<usize>, labels: &[usize]) -> Vec<Unit> {
    samples.sort_by_key(|&sample| labels[sample]);
    samples.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::to_vec).collect()
}

/// The samples of each time point, in order of time.
fn split_by_time(mut samples: Vec<usize>, design: &Design) -> Vec<Unit> {
    let when = |sample: usize| time_point(design, sample);
    samples.sort_by(|&a, &b| when(a).partial_cmp(&when(b)).expect("no time here is NaN"));
    samples.chunk_by(|&a, &b| when(a) == when(b)).map(<[usize]>::to_vec).collect()
}
