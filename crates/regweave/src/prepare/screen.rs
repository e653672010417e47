//! Recognises a knock-out screen that came without a sample sheet.
//!
//! In a screen each sample has a gene of its own that drops far. So genes and samples can be matched one to one with a
//! larger sum of drops than when each gene's drops fall into random samples. That null keeps the depth of every drop,
//! so heavy-tailed noise is not taken for a screen.
//!
//! The matching is a heuristic, which is enough because the table and its shuffles get the same one. It costs time in
//! proportion to the number of genes.

use crate::data::Expression;
use crate::{random, stats};

/// Fewer genes can be matched in too few ways for the null to tell anything.
const FEWEST_GENES: usize = 10;
/// Enough for a knock-out of every gene of yeast. Larger tables are spared the search.
const MOST_GENES: usize = 7000;
/// A screen has about one sample for each gene. This factor leaves room for controls, and for genes without a
/// knock-out.
const LARGEST_RATIO_OF_SIDES: usize = 2;
/// A gene may be matched to any of its deepest drops, because the knock-outs of its activators lower it too.
const DROPS_PER_GENE: usize = 8;
/// In standard deviations. A shallower drop is ordinary noise, and is not considered.
const LEAST_DROP: f64 = 1.5;
/// A match with a shallower drop adds to the evidence for a screen, but is too doubtful to name a knock-out.
const LEAST_NAMING_DROP: f64 = 2.0;
/// Exchanges have settled after so many passes.
const PASSES: usize = 6;
/// So many shuffles give the null's standard deviation to 7%.
const SHUFFLES: usize = 100;
/// The sum of drops must be so many standard deviations above that of shuffled genes: one table of noise in 10,000.
const LEAST_Z_SCORE: f64 = 3.7;

/// `data`, with the perturbations that its values show if it has none and is a knock-out screen.
/// [`prepare`](super::prepare) does this itself; it is for data that were [restored](Expression::restore).
pub fn recognise_screen(data: Expression) -> Expression {
    if !data.layout().design.perturbed.is_empty() {
        return data;
    }
    let Some(knocked_out) = find_knockouts(&data) else { return data };
    data.with_layout(|layout| {
        layout.design.perturbed = knocked_out.into_iter().map(Vec::from_iter).collect();
        layout.design.is_guessed = true;
    })
}

/// Per sample, the gene that it knocks out, if the table is a screen.
fn find_knockouts(data: &Expression) -> Option<Vec<Option<usize>>> {
    if !has_shape_of_screen(data) || !typical_gene_drops_far(data) {
        return None;
    }
    let n_samples = data.n_samples();
    let drops = data.map_genes(|_, values| deepest_drops(values));
    let turns = deepest_first(&drops);
    let matching = Matching::new(&drops, &turns, n_samples);

    let null = null_sums(&drops, &turns, n_samples);
    let excess = matching.sum() - stats::mean(&null);
    let is_screen = excess > LEAST_Z_SCORE * stats::variance(&null).sqrt();
    is_screen.then(|| (0..n_samples).map(|sample| matching.knocked_out_in(sample)).collect())
}

fn has_shape_of_screen(data: &Expression) -> bool {
    let n_genes = data.n_genes();
    let n_samples = data.n_samples();
    let is_about_square = n_genes.max(n_samples) <= LARGEST_RATIO_OF_SIDES * n_genes.min(n_samples);
    is_about_square && (FEWEST_GENES..=MOST_GENES).contains(&n_genes)
}

/// A quick check that spares most tables the matching.
fn typical_gene_drops_far(data: &Expression) -> bool {
    // In a screen nearly every gene drops, so the median of a few tells.
    const GENES_LOOKED_AT: usize = 31;
    // The typical gene must drop further than this share of Gaussian genes do in any of their samples.
    const SHARE_OF_GAUSSIAN_GENES: f64 = 0.1;
    let genes = (0..data.n_genes()).step_by(data.n_genes().div_ceil(GENES_LOOKED_AT));
    let deepest = genes.map(|gene| deepest_drops(data.gene(gene)).first().map_or(0.0, |drop| drop.depth));
    let threshold = -stats::normal_quantile(SHARE_OF_GAUSSIAN_GENES / data.n_samples() as f64);
    stats::median_of(deepest).is_some_and(|depth| depth > threshold)
}

/// A low value of a gene.
#[derive(Clone, Copy)]
struct Drop {
    sample: usize,
    /// Below the gene's median, in its standard deviations about that.
    depth: f64,
}

/// A gene's drops, the deepest first.
fn deepest_drops(mut values: Vec<f64>) -> Vec<Drop> {
    stats::standardise(&mut values);
    let median = stats::median(&mut values.clone());
    // A centred unit vector has a mean square of 1 / n about 0, and of 1 / n + median^2 about its median.
    let deviation = (1.0 / values.len() as f64 + median * median).sqrt();
    let drop = |sample: usize| Drop { sample, depth: (median - values[sample]) / deviation };
    let lowest = stats::sorted_order(&values).into_iter().take(DROPS_PER_GENE);
    lowest.map(drop).filter(|drop| drop.depth > LEAST_DROP).collect()
}

/// A gene's turn to be offered the sample of one of its drops.
#[derive(Clone, Copy)]
struct Turn {
    gene: usize,
    /// The drop's position among those of the gene.
    rank: usize,
}

/// A turn for every drop of every gene. Shuffling keeps the depths, and so this order too.
fn deepest_first(drops: &[Vec<Drop>]) -> Vec<Turn> {
    let mut turns = Vec::new();
    for (gene, of_gene) in drops.iter().enumerate() {
        turns.extend((0..of_gene.len()).map(|rank| Turn { gene, rank }));
    }
    let depth = |turn: &Turn| drops[turn.gene][turn.rank].depth;
    turns.sort_by(|a, b| depth(b).total_cmp(&depth(a)));
    turns
}

/// The sums that the matching reaches when each gene's drops fall into random samples.
fn null_sums(drops: &[Vec<Drop>], turns: &[Turn], n_samples: usize) -> Vec<f64> {
    // What a table is does not depend on the user's seed.
    let mut stream = random::stream(0, "screen", 0);
    let mut shuffled = drops.to_vec();
    let mut sums = Vec::with_capacity(SHUFFLES);
    for _ in 0..SHUFFLES {
        for of_gene in &mut shuffled {
            let samples = rand::seq::index::sample(&mut stream, n_samples, of_gene.len());
            for (drop, sample) in of_gene.iter_mut().zip(samples) {
                drop.sample = sample;
            }
        }
        sums.push(Matching::new(&shuffled, turns, n_samples).sum());
    }
    sums
}

/// Genes and samples, matched one to one.
struct Matching<'a> {
    drops: &'a [Vec<Drop>],
    sample_of: Vec<Option<usize>>,
    gene_of: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    /// Makes the sum of the drops large: greedily in the first pass, and then by exchanges.
    fn new(drops: &'a [Vec<Drop>], turns: &[Turn], n_samples: usize) -> Self {
        let mut matching = Self { drops, sample_of: vec![None; drops.len()], gene_of: vec![None; n_samples] };
        for _ in 0..PASSES {
            for &Turn { gene, rank } in turns {
                matching.offer(gene, drops[gene][rank]);
            }
        }
        matching
    }

    /// How far `gene` drops in `sample`; 0 if either is absent, or if that is none of its drops.
    fn depth(&self, gene: Option<usize>, sample: Option<usize>) -> f64 {
        let drop = gene.and_then(|gene| self.drops[gene].iter().find(|drop| Some(drop.sample) == sample));
        drop.map_or(0.0, |drop| drop.depth)
    }

    /// Gives `gene` the sample of `drop`, and that sample's gene the one that it had, if the sum gains by that.
    fn offer(&mut self, gene: usize, drop: Drop) {
        // Rounding must not make two equal matchings change places in every pass.
        const LEAST_GAIN: f64 = 1e-9;
        let own_sample = self.sample_of[gene];
        let rival = self.gene_of[drop.sample];
        let before = self.depth(Some(gene), own_sample) + self.depth(rival, Some(drop.sample));
        let after = drop.depth + self.depth(rival, own_sample);
        if after <= before + LEAST_GAIN || rival == Some(gene) {
            return;
        }
        if let Some(own_sample) = own_sample {
            self.gene_of[own_sample] = rival;
        }
        if let Some(rival) = rival {
            self.sample_of[rival] = own_sample;
        }
        self.sample_of[gene] = Some(drop.sample);
        self.gene_of[drop.sample] = Some(gene);
    }

    fn sum(&self) -> f64 {
        self.sample_of.iter().enumerate().map(|(gene, &sample)| self.depth(Some(gene), sample)).sum()
    }

    /// The gene of `sample`, if it drops far enough there to be named.
    fn knocked_out_in(&self, sample: usize) -> Option<usize> {
        self.gene_of[sample].filter(|&gene| self.depth(Some(gene), Some(sample)) >= LEAST_NAMING_DROP)
    }
}
