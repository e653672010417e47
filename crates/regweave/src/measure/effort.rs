//! How many values the null of a statistic may draw.

/// How many values a null may draw. That follows from the kind of statistic and the shape of the job, and from no
/// estimate of speed, so that tuning a kernel cannot change a result.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// A large job may draw this many per test.
    per_test: f64,
    /// A small one may draw more, until the draws times the samples reach this. It trades the precision of small
    /// p-values against time, so it is lower for statistics that cost more per sample.
    allowance: f64,
}

impl Effort {
    /// For correlations. They see outliers, so their tails need as many draws as there are tests.
    pub const PRODUCTS: Self = Self { per_test: 1.0, allowance: 2e9 };
    /// For statistics that count samples in bins or in order.
    pub const COUNTS: Self = Self { per_test: 0.25, allowance: 7e7 };
    /// For statistics that search or smooth. Their tails are smooth too, and extrapolate well.
    pub const SEARCHES: Self = Self { per_test: 0.25, allowance: 4e6 };

    /// The most draws of one stage, for so many `tests`.
    pub fn most_draws(self, tests: f64, n_samples: usize) -> f64 {
        // With this many, three draws are expected beyond the level of a lone discovery at 1%.
        const AMPLE_PER_TEST: f64 = 300.0;
        let for_large_job = self.per_test * tests;
        let for_small_job = (AMPLE_PER_TEST * tests).min(self.allowed_draws(n_samples));
        for_large_job.max(for_small_job)
    }

    /// The draws that a job of any size may make.
    pub fn allowed_draws(self, n_samples: usize) -> f64 {
        self.allowance / n_samples as f64
    }
}
