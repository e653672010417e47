//! The part of a gene's values that related samples share, and how it is randomised.
//!
//! A *unit* is a group of samples that are alike, such as those of one subject or time point, and a *series* is a
//! sequence of units in time. What samples share is the means of their units. Along a series those means are written as
//! a sum of cosine waves, because the amplitudes of such waves are nearly uncorrelated in any smooth process. Only the
//! slow waves count as shared; the fast ones are noise.
//!
//! To randomise the shared part, each amplitude changes places with others of its *band*, which are about as large, and
//! each wave but the constant one gets a random sign. So a copy has the gene's own likeness within units and its own
//! memory in time, without a model of either.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::data::Dependence;
use crate::random::Stream;
use crate::simd::{self, vectorised};

/// A band spans a third of an octave. Wider bands would flatten a steep spectrum.
const BANDS_PER_OCTAVE: f64 = 3.0;

/// Permutes the values within each group of positions.
pub(super) fn shuffle_within(values: &mut [f64], groups: &[Vec<usize>], stream: &mut Stream) {
    let mut drawn = Vec::new();
    for group in groups {
        drawn.extend(group.iter().map(|&at| values[at]));
        drawn.shuffle(stream);
        for (&at, value) in group.iter().zip(drawn.drain(..)) {
            values[at] = value;
        }
    }
}

/// The `count` slowest orthonormal cosine waves over `length` time points, one after another. The first is constant.
fn cosine_waves(count: usize, length: usize) -> Vec<f64> {
    let mut waves = Vec::with_capacity(count * length);
    for wave in 0..count {
        // A cosine's mean square is ½, and the constant's is 1.
        let inverse_mean_square = if wave == 0 { 1.0 } else { 2.0 };
        let height = (inverse_mean_square / length as f64).sqrt();
        waves.extend((0..length).map(|at| height * (PI * wave as f64 * (at as f64 + 0.5) / length as f64).cos()));
    }
    waves
}

/// A series of units, or one unit that is in no series.
struct Chain {
    /// The samples of each unit.
    units: Vec<Vec<usize>>,
    /// Orthonormal rows with one value per unit.
    waves: Vec<f64>,
}

impl Chain {
    fn new(members: &[usize], dependence: &Dependence) -> Self {
        let units: Vec<Vec<usize>> = members.iter().map(|&unit| dependence.units[unit].clone()).collect();
        let waves = cosine_waves(dependence.waves.clamp(1, units.len()), units.len());
        Self { units, waves }
    }

    /// Every series, and then every unit that is in none.
    fn all(dependence: &Dependence) -> Vec<Self> {
        let mut chains = Vec::new();
        let mut is_in_series = vec![false; dependence.units.len()];
        for series in &dependence.series {
            chains.push(Self::new(series, dependence));
            for &unit in series {
                is_in_series[unit] = true;
            }
        }
        for unit in (0..dependence.units.len()).filter(|&unit| !is_in_series[unit]) {
            chains.push(Self::new(&[unit], dependence));
        }
        chains
    }

    /// The standard deviation of its amplitudes, relative to a chain whose units are single samples. The sum of m
    /// samples with correlation `likeness`, divided by √m, has a variance of 1 + (m - 1) × `likeness`.
    fn deviation(&self, likeness: f64) -> f64 {
        let mean_size = self.units.iter().map(Vec::len).sum::<usize>() as f64 / self.units.len() as f64;
        (1.0 + (mean_size - 1.0) * likeness).sqrt()
    }
}

/// The amplitudes that may change places. Bands are shuffled in the order in which they sort.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Band {
    /// Waves of about the same frequency, which is counted in bands on a logarithmic scale.
    Waves { frequency: i32 },
    /// The constant waves of chains of about the same length.
    Means { log2_length: u32 },
}

impl Band {
    /// The band of a chain's wave number `wave`, if the chain has `length` units.
    fn of(wave: usize, length: usize) -> Self {
        if wave == 0 {
            Self::Means { log2_length: length.ilog2() }
        } else {
            Self::Waves { frequency: (BANDS_PER_OCTAVE * (wave as f64 / length as f64).log2()).floor() as i32 }
        }
    }
}

/// Describes the shared part of any gene by a list of amplitudes: one per wave, chain after chain.
pub(super) struct SharedPart {
    chains: Vec<Chain>,
    /// Per amplitude, its standard deviation relative to the others of its band.
    deviations: Vec<f64>,
    /// Per band, its amplitudes.
    bands: Vec<Vec<usize>>,
    /// The amplitudes whose sign is arbitrary: all but those of constant waves.
    signless: Vec<usize>,
}

impl SharedPart {
    pub fn new(dependence: &Dependence) -> Self {
        let chains = Chain::all(dependence);
        let mut deviations = Vec::new();
        let mut bands: BTreeMap<Band, Vec<usize>> = BTreeMap::new();
        let mut signless = Vec::new();
        for chain in &chains {
            let length = chain.units.len();
            let deviation = chain.deviation(dependence.likeness);
            for wave in 0..chain.waves.len() / length {
                let amplitude = deviations.len();
                deviations.push(deviation);
                bands.entry(Band::of(wave, length)).or_default().push(amplitude);
                if wave > 0 {
                    signless.push(amplitude);
                }
            }
        }
        Self { chains, deviations, bands: bands.into_values().collect(), signless }
    }

    /// Multiplies each sample's `freedom` by the share of its variance that is left once the waves are taken out.
    pub fn lower_freedom(&self, freedom: &mut [f64]) {
        for chain in &self.chains {
            for (at, unit) in chain.units.iter().enumerate() {
                // The waves are orthonormal, so a unit's leverage is the sum of their squares there. Its samples share
                // that.
                let heights = chain.waves[at..].iter().step_by(chain.units.len());
                let leverage: f64 = heights.map(|height| height * height).sum();
                for &sample in unit {
                    freedom[sample] *= 1.0 - leverage / unit.len() as f64;
                }
            }
        }
    }

    /// Takes the waves out of `values`, and returns their amplitudes.
    pub fn take_out(&self, values: &mut [f64]) -> Vec<f64> {
        let amplitudes = self.amplitudes(values);
        self.add(values, -1.0, &amplitudes);
        amplitudes
    }

    /// Adds waves with these amplitudes to `values`.
    pub fn put_in(&self, values: &mut [f64], amplitudes: &[f64]) {
        self.add(values, 1.0, amplitudes);
    }

    /// Permutes the amplitudes within their bands, and draws the signs that are arbitrary.
    pub fn randomise(&self, amplitudes: &mut [f64], stream: &mut Stream) {
        for (amplitude, deviation) in amplitudes.iter_mut().zip(&self.deviations) {
            *amplitude /= deviation;
        }
        shuffle_within(amplitudes, &self.bands, stream);
        for (amplitude, deviation) in amplitudes.iter_mut().zip(&self.deviations) {
            *amplitude *= deviation;
        }
        for &at in &self.signless {
            amplitudes[at] *= if stream.random() { 1.0 } else { -1.0 };
        }
    }

    fn amplitudes(&self, values: &[f64]) -> Vec<f64> {
        // Dividing a unit's sum by the root of its size keeps the waves orthonormal over the samples.
        let scaled_sum =
            |unit: &Vec<usize>| unit.iter().map(|&at| values[at]).sum::<f64>() / (unit.len() as f64).sqrt();
        let mut amplitudes = Vec::with_capacity(self.deviations.len());
        let mut sums = Vec::new();
        for chain in &self.chains {
            sums.clear();
            sums.extend(chain.units.iter().map(scaled_sum));
            amplitudes.extend(chain.waves.chunks(sums.len()).map(|wave| simd::dot(wave, &sums)));
        }
        amplitudes
    }

    /// Adds the waves with these amplitudes, times `factor`.
    fn add(&self, values: &mut [f64], factor: f64, amplitudes: &[f64]) {
        let mut amplitudes = amplitudes.iter();
        let mut sums = Vec::new();
        for chain in &self.chains {
            sums.clear();
            sums.resize(chain.units.len(), 0.0);
            vectorised!(for (wave, amplitude) in chain.waves.chunks(chain.units.len()).zip(&mut amplitudes) {
                simd::add_scaled(&mut sums, factor * amplitude, wave);
            });
            for (unit, sum) in chain.units.iter().zip(&sums) {
                let per_sample = sum / (unit.len() as f64).sqrt();
                for &sample in unit {
                    values[sample] += per_sample;
                }
            }
        }
    }
}
