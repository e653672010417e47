//! Makes unrelated genes of real ones, and keeps all that the samples do to every gene.
//!
//! Only what is exchangeable is exchanged. A gene's values are divided by their samples' spreads, and split in two:
//!
//! - **What samples share.** These are the means of the units; in a series, the slow cosine waves of those means, which
//!   are nearly uncorrelated in any smooth process. Each is exchanged with others of its kind, and a wave also gets a
//!   random sign. So a copy has the gene's own likeness within units and its own memory, without a model of either.
//! - **The rest**, which is shuffled among the samples of a stratum. For independent samples it is all there is.
//!
//! The parts are added up, get their spreads back, and lose what the covariates explain, as the real gene did.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::data::{Dependence, Expression, Layout};
use crate::linalg::LEAST_FREEDOM;
use crate::random::{self, Stream};
use crate::simd::{self, vectorised};
use crate::{linalg, stats};

/// Waves are exchanged within a third of an octave. Wider bands would flatten a steep spectrum.
const BANDS_PER_OCTAVE: f64 = 3.0;

/// Permutes the values within each group of positions.
fn shuffle_within(values: &mut [f64], groups: &[Vec<usize>], stream: &mut Stream) {
    let mut drawn = Vec::new();
    for group in groups {
        drawn.extend(group.iter().map(|&at| values[at]));
        drawn.shuffle(stream);
        for (&at, value) in group.iter().zip(drawn.drain(..)) {
            values[at] = value;
        }
    }
}

/// The `count` slowest orthonormal cosine waves over `length` time points; the first is constant.
fn cosine_waves(count: usize, length: usize) -> Vec<f64> {
    let mut waves = Vec::with_capacity(count * length);
    for wave in 0..count {
        let height = (if wave == 0 { 1.0 } else { 2.0 } / length as f64).sqrt();
        waves.extend((0..length).map(|at| height * (PI * wave as f64 * (at as f64 + 0.5) / length as f64).cos()));
    }
    waves
}

/// A series of units, or one unit that is in no series.
struct Chain {
    units: Vec<Vec<usize>>,
    /// Orthonormal rows over the units.
    waves: Vec<f64>,
}

/// What samples share, as the amplitudes of every chain's waves.
struct Shared {
    chains: Vec<Chain>,
    /// Per amplitude, its standard deviation beside others of its band.
    sizes: Vec<f64>,
    /// The amplitudes that are exchanged with each other.
    bands: Vec<Vec<usize>>,
    /// The amplitudes whose sign is arbitrary: all but the means.
    signless: Vec<usize>,
}

impl Shared {
    /// Lowers each sample's `freedom` by the share of its variance that the waves take.
    fn new(dependence: &Dependence, freedom: &mut [f64]) -> Self {
        let mut is_alone = vec![true; dependence.units.len()];
        dependence.series.iter().flatten().for_each(|&unit| is_alone[unit] = false);
        let alone = (0..is_alone.len()).filter(|&unit| is_alone[unit]).map(|unit| vec![unit]);
        let mut shared = Self { chains: Vec::new(), sizes: Vec::new(), bands: Vec::new(), signless: Vec::new() };
        // Means go by the length of their chain, and other waves by their frequency.
        let mut bands: BTreeMap<(bool, i32), Vec<usize>> = BTreeMap::new();
        for members in dependence.series.iter().cloned().chain(alone) {
            let units: Vec<Vec<usize>> = members.iter().map(|&unit| dependence.units[unit].clone()).collect();
            let length = units.len();
            let waves = cosine_waves(dependence.waves.clamp(1, length), length);
            let mean_size = units.iter().map(Vec::len).sum::<usize>() as f64 / length as f64;
            for wave in 0..waves.len() / length {
                let band = if wave == 0 {
                    length.ilog2() as i32
                } else {
                    shared.signless.push(shared.sizes.len());
                    (BANDS_PER_OCTAVE * (wave as f64 / length as f64).log2()).floor() as i32
                };
                bands.entry((wave == 0, band)).or_default().push(shared.sizes.len());
                shared.sizes.push((1.0 + (mean_size - 1.0) * dependence.likeness).sqrt());
            }
            for (at, unit) in units.iter().enumerate() {
                let taken = waves[at..].iter().step_by(length).map(|height| height * height).sum::<f64>();
                unit.iter().for_each(|&sample| freedom[sample] *= 1.0 - taken / unit.len() as f64);
            }
            shared.chains.push(Chain { units, waves });
        }
        shared.bands = bands.into_values().collect();
        shared
    }

    fn amplitudes(&self, values: &[f64]) -> Vec<f64> {
        let (mut amplitudes, mut levels) = (Vec::with_capacity(self.sizes.len()), Vec::new());
        let level = |unit: &Vec<usize>| unit.iter().map(|&at| values[at]).sum::<f64>() / (unit.len() as f64).sqrt();
        for chain in &self.chains {
            levels.clear();
            levels.extend(chain.units.iter().map(level));
            amplitudes.extend(chain.waves.chunks(levels.len()).map(|wave| simd::dot(wave, &levels)));
        }
        amplitudes
    }

    /// Adds the waves with these amplitudes, times `factor`.
    fn add(&self, values: &mut [f64], factor: f64, amplitudes: &[f64]) {
        let (mut amplitudes, mut levels) = (amplitudes.iter(), Vec::new());
        for chain in &self.chains {
            levels.clear();
            levels.resize(chain.units.len(), 0.0);
            vectorised!(for (wave, amplitude) in chain.waves.chunks(chain.units.len()).zip(&mut amplitudes) {
                simd::add_scaled(&mut levels, factor * amplitude, wave);
            });
            for (unit, level) in chain.units.iter().zip(&levels) {
                let each = level / (unit.len() as f64).sqrt();
                unit.iter().for_each(|&sample| values[sample] += each);
            }
        }
    }

    /// Takes the waves out of `values`, and returns their amplitudes.
    fn take_out(&self, values: &mut [f64]) -> Vec<f64> {
        let amplitudes = self.amplitudes(values);
        self.add(values, -1.0, &amplitudes);
        amplitudes
    }

    fn exchange(&self, amplitudes: &mut [f64], stream: &mut Stream) {
        amplitudes.iter_mut().zip(&self.sizes).for_each(|(amplitude, size)| *amplitude /= size);
        shuffle_within(amplitudes, &self.bands, stream);
        amplitudes.iter_mut().zip(&self.sizes).for_each(|(amplitude, size)| *amplitude *= size);
        for &at in &self.signless {
            amplitudes[at] *= if stream.random() { 1.0 } else { -1.0 };
        }
    }
}

/// How the genes of some data are shuffled.
struct Scheme {
    data: Expression,
    shared: Option<Shared>,
    /// Per sample, the factor that makes up for the variance that covariates and waves took from its rest; empty if
    /// they take none.
    restoring: Vec<f64>,
    /// The strata, without the samples that have no freedom.
    strata: Vec<Vec<usize>>,
    /// The samples that the covariates fit exactly.
    fitted: Vec<usize>,
}

impl Scheme {
    fn new(data: &Expression) -> Self {
        let (layout, n_samples) = (data.layout(), data.n_samples());
        let mut freedom = linalg::freedom(&layout.covariates, n_samples);
        let shared = (!layout.dependence.units.is_empty()).then(|| Shared::new(&layout.dependence, &mut freedom));
        let mut strata = if layout.strata.is_empty() { vec![(0..n_samples).collect()] } else { layout.strata.clone() };
        strata.iter_mut().for_each(|stratum| stratum.retain(|&sample| freedom[sample] > LEAST_FREEDOM));
        let mut restoring = Vec::new();
        if shared.is_some() || !layout.covariates.is_empty() {
            restoring.extend(freedom.iter().map(|&left| if left > LEAST_FREEDOM { left.sqrt().recip() } else { 0.0 }));
        }
        Self {
            data: data.clone(),
            shared,
            restoring,
            strata,
            fitted: linalg::fitted_exactly(&layout.covariates, n_samples),
        }
    }

    fn shuffle(&self, values: &mut [f64], stream: &mut Stream) {
        let Layout { covariates, spreads, .. } = self.data.layout();
        if !covariates.is_empty() || !spreads.is_empty() {
            // About the median, the ties of a gene that mostly sits on its floor stay ties.
            let centre = if covariates.is_empty() { stats::median(&mut values.to_vec()) } else { stats::mean(values) };
            values.iter_mut().for_each(|value| *value -= centre);
        }
        values.iter_mut().zip(spreads).for_each(|(value, spread)| *value /= spread);
        let shared = self.shared.as_ref().map(|shared| {
            let mean = stats::mean(values);
            values.iter_mut().for_each(|value| *value -= mean);
            (shared, mean, shared.take_out(values))
        });
        values.iter_mut().zip(&self.restoring).for_each(|(value, factor)| *value *= factor);
        shuffle_within(values, &self.strata, stream);
        if let Some((shared, mean, mut amplitudes)) = shared {
            shared.take_out(values);
            shared.exchange(&mut amplitudes, stream);
            shared.add(values, 1.0, &amplitudes);
            values.iter_mut().for_each(|value| *value += mean);
        }
        values.iter_mut().zip(spreads).for_each(|(value, spread)| *value *= spread);
        linalg::project_out(values, covariates);
        self.fitted.iter().for_each(|&sample| values[sample] = 0.0);
    }
}

/// Makes shuffled copies of the genes of some data.
#[derive(Clone)]
pub(super) struct Shuffler {
    /// For a resample, that of the data that it was drawn from.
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

    /// Unrelated genes with the values of `genes`.
    pub fn copies(&self, genes: Vec<usize>, seed: u64) -> Expression {
        let layout = Layout {
            genes: (0..genes.len()).map(|copy| copy.to_string()).collect(),
            file_rows: (0..genes.len()).collect(),
            samples: vec![String::new(); self.scheme.data.n_samples()],
            sparse: self.data.layout().sparse,
            ..Layout::default()
        };
        let scheme = Arc::clone(&self.scheme);
        let copies = Expression::new(layout, move |copy, out| {
            scheme.data.read(genes[copy], out);
            scheme.shuffle(out, &mut random::stream(seed, "shuffle", copy));
        });
        resampled_like(copies, &self.data)
    }
}

/// `copies` after the same resampling as `data` went through.
fn resampled_like(copies: Expression, data: &Expression) -> Expression {
    match data.drawn_from() {
        Some(draw) => resampled_like(copies, &draw.source).resampled(draw.samples.clone(), Default::default()),
        None => copies,
    }
}
