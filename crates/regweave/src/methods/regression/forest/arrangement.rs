//! The binned regulators, stored sample by sample in a few random orders.
//!
//! A node's candidates are a window of one order, from a random start. They are then neighbours in memory, and one load
//! fetches a sample's bins for a whole vector of them. Several orders keep the same regulators from always competing.

use crate::data::Expression;
use crate::measure::information::Binning;
use crate::{Context, Result, linalg, random};

/// The 32-bit lanes of the widest vector.
pub(super) const MOST_LANES: usize = 16;
/// As many as one byte tells apart.
const BINS: usize = 256;
/// There are as many arrangements as stay in a last-level cache of this size together.
const CACHE_BYTES: usize = 6 << 20;
/// With only one, a regulator would meet the same rivals in every tree.
const FEWEST: usize = 2;
/// With this many, each regulator has met enough rivals, and more would only cost memory.
const MOST: usize = 32;

/// The regulators in one random order, which wraps round so that a window can start anywhere.
pub(super) struct Arrangement {
    /// The regulator in each column.
    pub genes: Vec<u32>,
    /// Sample by sample, each column's bin.
    pub codes: Vec<u8>,
}

impl Arrangement {
    /// The columns that are needed for a window of `candidates` from the last regulator on, read in whole vectors.
    pub fn width_for(regulators: usize, candidates: usize) -> usize {
        regulators + candidates + MOST_LANES
    }

    /// How many arrangements a forest has, if each takes so many `bytes`.
    pub fn count_for(bytes: usize, trees: usize) -> usize {
        (CACHE_BYTES / bytes).clamp(FEWEST, MOST).min(trees)
    }

    /// Makes `count` arrangements of the regulators of `data`, each of `width` columns.
    pub fn draw(count: usize, width: usize, data: &Expression, context: &Context) -> Result<Vec<Self>> {
        let regulators = data.n_regulators();
        let bin = |(): &mut (), gene: usize| Binning::Frequency.codes(data.gene(gene), BINS);
        let codes = context.map("", 0..regulators, || (), bin)?;

        let arrange = |(): &mut (), number: usize| {
            let order = random::permutation(regulators, &mut random::stream(context.seed, "arrangements", number));
            let genes: Vec<u32> = order.iter().cycle().take(width).map(|&gene| gene as u32).collect();
            let columns: Vec<&[u8]> = genes.iter().map(|&gene| &codes[gene as usize][..]).collect();
            Self { genes, codes: linalg::transposed(&columns.concat(), data.n_samples()) }
        };
        context.map("", 0..count, || (), arrange)
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.genes.len()
    }

    #[inline(always)]
    pub fn code(&self, sample: u32, column: usize) -> u8 {
        self.codes[sample as usize * self.width() + column]
    }
}
