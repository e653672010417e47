//! Makes unrelated genes out of real ones, and keeps all that the samples do to every gene.
//!
//! If samples are independent and alike, it is enough to permute each gene's values. Real samples are often neither:
//! some are noisier than others, several come from one subject, or they follow each other in time. All of that makes
//! unrelated genes look alike, so a plain permutation would give a null that is too narrow. Here a gene is shuffled in
//! five steps:
//!
//! 1. Divide each value by its sample's spread, so that noisy and quiet samples can change places.
//! 2. Take out the part that related samples share ([`waves`](super::waves)). For independent samples there is none.
//! 3. Permute the rest within each *stratum*: a group of samples that are alike enough to change places.
//! 4. Randomise the shared part on its own, and add it back.
//! 5. Multiply by the spreads again, and remove what the covariates explain, as was done to the real gene.

use std::sync::Arc;

use super::waves::{SharedPart, shuffle_within};
use crate::data::{Expression, Layout, Source, Storage};
use crate::linalg::LEAST_FREEDOM;
use crate::random::{self, Stream};
use crate::{linalg, stats};

/// How the genes of some data are shuffled.
///
/// A sample's *freedom* is the share of its variance that neither the covariates nor the shared part take.
struct Scheme {
    data: Expression,
    /// `None` if the samples are independent.
    shared: Option<SharedPart>,
    /// Per sample, 1 / √freedom, which brings what is left of it back to full variance. Empty if nothing is taken.
    restoring: Vec<f64>,
    /// The strata, without the samples that have no freedom and so nothing to permute.
    strata: Vec<Vec<usize>>,
    /// The samples that the covariates fit exactly. They are 0 in every real gene.
    fitted: Vec<usize>,
}

impl Scheme {
    fn new(data: &Expression) -> Self {
        let layout = data.layout();
        let n_samples = data.n_samples();

        let mut freedom = linalg::freedom(&layout.covariates, n_samples);
        let shared = (!layout.dependence.units.is_empty()).then(|| SharedPart::new(&layout.dependence));
        if let Some(shared) = &shared {
            shared.lower_freedom(&mut freedom);
        }

        let mut strata = if layout.strata.is_empty() { vec![(0..n_samples).collect()] } else { layout.strata.clone() };
        for stratum in &mut strata {
            stratum.retain(|&sample| freedom[sample] > LEAST_FREEDOM);
        }

        let restoring = if shared.is_some() || !layout.covariates.is_empty() {
            freedom.iter().map(|&left| if left > LEAST_FREEDOM { left.sqrt().recip() } else { 0.0 }).collect()
        } else {
            Vec::new()
        };
        let fitted = linalg::fitted_exactly(&layout.covariates, n_samples);
        Self { data: data.clone(), shared, restoring, strata, fitted }
    }

    /// Replaces a gene's `values` by those of an unrelated gene like it.
    fn shuffle(&self, values: &mut [f64], stream: &mut Stream) {
        self.remove_spreads(values);
        match &self.shared {
            Some(shared) => self.shuffle_both_parts(values, shared, stream),
            None => self.shuffle_rest(values, stream),
        }
        self.restore_spreads(values);
        linalg::project_out(values, &self.data.layout().covariates);
        for &sample in &self.fitted {
            values[sample] = 0.0;
        }
    }

    /// Centres the values, if they are going to be rescaled, and divides them by their samples' spreads.
    fn remove_spreads(&self, values: &mut [f64]) {
        let Layout { covariates, spreads, .. } = self.data.layout();
        if !covariates.is_empty() || !spreads.is_empty() {
            // If most of a gene's values are tied at its lowest, centring on the median makes them 0, so they stay tied
            // whatever they are divided by.
            let centre = if covariates.is_empty() { stats::median(&mut values.to_vec()) } else { stats::mean(values) };
            shift(values, -centre);
        }
        for (value, spread) in values.iter_mut().zip(spreads) {
            *value /= spread;
        }
    }

    fn restore_spreads(&self, values: &mut [f64]) {
        for (value, spread) in values.iter_mut().zip(&self.data.layout().spreads) {
            *value *= spread;
        }
    }

    /// Permutes values that hold no shared part.
    fn shuffle_rest(&self, values: &mut [f64], stream: &mut Stream) {
        for (value, factor) in values.iter_mut().zip(&self.restoring) {
            *value *= factor;
        }
        shuffle_within(values, &self.strata, stream);
    }

    /// Randomises the shared part and the rest, each on its own.
    fn shuffle_both_parts(&self, values: &mut [f64], shared: &SharedPart, stream: &mut Stream) {
        let mean = stats::mean(values);
        shift(values, -mean);
        let mut amplitudes = shared.take_out(values);
        self.shuffle_rest(values, stream);
        // The permuted rest has a small shared part of its own, which must not be added to the gene's.
        shared.take_out(values);
        shared.randomise(&mut amplitudes, stream);
        shared.put_in(values, &amplitudes);
        shift(values, mean);
    }
}

fn shift(values: &mut [f64], by: f64) {
    for value in values {
        *value += by;
    }
}

/// Makes shuffled copies of the genes of some data.
#[derive(Clone)]
pub(super) struct Shuffler {
    /// For a resample this is the scheme of the whole data: genes are shuffled first and resampled afterwards, so a
    /// sample that was drawn twice is repeated in the copies too.
    scheme: Arc<Scheme>,
    data: Expression,
}

impl Shuffler {
    pub fn new(data: &Expression) -> Self {
        let mut whole = data;
        while let Some(draw) = whole.drawn_from() {
            whole = &draw.source;
        }
        Self { scheme: Arc::new(Scheme::new(whole)), data: data.clone() }
    }

    /// One shuffled copy of each of `genes`. The copies are unrelated, even if a gene is named twice.
    pub fn copies(&self, genes: Vec<usize>, seed: u64) -> Expression {
        let layout = Layout {
            genes: (0..genes.len()).map(|copy| copy.to_string()).collect(),
            file_rows: (0..genes.len()).collect(),
            samples: vec![String::new(); self.scheme.data.n_samples()],
            ..Layout::default()
        };
        let copies = Expression::new(layout, Copies { scheme: Arc::clone(&self.scheme), genes, seed });
        resampled_like(copies, &self.data)
    }
}

/// Shuffled copies of some genes. Each is shuffled anew, and in the same way, whenever it is read.
struct Copies {
    scheme: Arc<Scheme>,
    /// Per copy, the gene that it is of.
    genes: Vec<usize>,
    seed: u64,
}

impl Source for Copies {
    fn storage(&self) -> Storage {
        self.scheme.data.storage()
    }

    fn read(&self, copy: usize, out: &mut [f64]) {
        self.scheme.data.read(self.genes[copy], out);
        self.scheme.shuffle(out, &mut random::stream(self.seed, "shuffle", copy));
    }
}

/// `copies` after the same resampling as `data` went through.
fn resampled_like(copies: Expression, data: &Expression) -> Expression {
    match data.drawn_from() {
        Some(draw) => resampled_like(copies, &draw.source).resampled(draw.samples.clone(), Default::default()),
        None => copies,
    }
}
