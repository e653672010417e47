//! Recognises a knock-out screen that came without a sample sheet.
//!
//! In a screen each sample has a gene of its own that drops far. So genes and samples can be matched one to one with a
//! larger sum of drops than when each gene's drops fall into random samples, however heavy the tails of the noise are.

use crate::data::Expression;
use crate::{random, stats};

const FEWEST_GENES: usize = 10;
const MOST_GENES: usize = 7000;
/// A gene may be matched to any of its deepest drops, because the knock-outs of its activators lower it too.
const DROPS_PER_GENE: usize = 8;
/// In standard deviations: a shallower drop is not considered, and one under the second does not name a knock-out.
const LEAST_DROP: f64 = 1.5;
const NAMING_DROP: f64 = 2.0;
/// Exchanges have settled after so many passes.
const PASSES: usize = 6;
const SHUFFLES: usize = 100;
/// The sum of drops must be so many standard deviations above that of shuffled genes: one table of noise in 10,000.
const STRONG_EVIDENCE: f64 = 3.7;

#[derive(Clone, Copy)]
struct Drop {
    sample: usize,
    /// Below the gene's median, in its standard deviations about that.
    depth: f64,
}

fn deepest_drops(mut values: Vec<f64>) -> Vec<Drop> {
    stats::standardise(&mut values);
    let centre = stats::median(&mut values.clone());
    let deviation = (1.0 / values.len() as f64 + centre * centre).sqrt();
    let drop = |sample: usize| Drop { sample, depth: (centre - values[sample]) / deviation };
    let lowest = stats::sorted_order(&values).into_iter().take(DROPS_PER_GENE);
    lowest.map(drop).filter(|drop| drop.depth > LEAST_DROP).collect()
}

/// Genes and samples, matched one to one.
struct Matching<'a> {
    drops: &'a [Vec<Drop>],
    sample_of: Vec<Option<usize>>,
    gene_of: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    /// Makes the sum of the drops large: greedily, then by exchanges. `turns` lists each gene and the rank of one of its
    /// drops, the deepest first.
    fn new(drops: &'a [Vec<Drop>], turns: &[(usize, usize)], n_samples: usize) -> Self {
        let mut matching = Self { drops, sample_of: vec![None; drops.len()], gene_of: vec![None; n_samples] };
        for _ in 0..PASSES {
            for &(gene, rank) in turns {
                matching.offer(gene, drops[gene][rank]);
            }
        }
        matching
    }

    fn depth(&self, gene: Option<usize>, sample: Option<usize>) -> f64 {
        let drop = gene.and_then(|gene| self.drops[gene].iter().find(|drop| Some(drop.sample) == sample));
        drop.map_or(0.0, |drop| drop.depth)
    }

    /// Gives `gene` the sample of `drop`, and that sample's gene the one that it had, if the sum gains by that.
    fn offer(&mut self, gene: usize, drop: Drop) {
        let (own, rival) = (self.sample_of[gene], self.gene_of[drop.sample]);
        let before = self.depth(Some(gene), own) + self.depth(rival, Some(drop.sample));
        if drop.depth + self.depth(rival, own) <= before + 1e-9 || rival == Some(gene) {
            return;
        }
        if let Some(own) = own {
            self.gene_of[own] = rival;
        }
        if let Some(rival) = rival {
            self.sample_of[rival] = own;
        }
        self.sample_of[gene] = Some(drop.sample);
        self.gene_of[drop.sample] = Some(gene);
    }

    fn sum(&self) -> f64 {
        self.sample_of.iter().enumerate().map(|(gene, &sample)| self.depth(Some(gene), sample)).sum()
    }
}

/// Whether the typical gene drops further than one Gaussian gene in ten does. It spares most tables the matching.
fn drop_far(data: &Expression) -> bool {
    const LOOKED_AT: usize = 31;
    let genes = (0..data.n_genes()).step_by(data.n_genes().div_ceil(LOOKED_AT));
    let deepest = genes.map(|gene| deepest_drops(data.gene(gene)).first().map_or(0.0, |drop| drop.depth));
    stats::median_of(deepest).is_some_and(|depth| depth > -stats::normal_quantile(0.1 / data.n_samples() as f64))
}

/// Per sample, the gene that it knocks out, if the table is a screen.
pub(super) fn find(data: &Expression) -> Option<Vec<Option<usize>>> {
    let (n_genes, n_samples) = (data.n_genes(), data.n_samples());
    let is_about_square = n_genes <= 2 * n_samples && n_samples <= 2 * n_genes;
    if !(FEWEST_GENES..=MOST_GENES).contains(&n_genes) || !is_about_square || !drop_far(data) {
        return None;
    }
    let drops = data.map_genes(|_, values| deepest_drops(values));
    let mut turns: Vec<(usize, usize)> =
        (0..n_genes).flat_map(|gene| (0..drops[gene].len()).map(move |rank| (gene, rank))).collect();
    turns.sort_by(|a, b| drops[b.0][b.1].depth.total_cmp(&drops[a.0][a.1].depth));

    let mut shuffled = drops.clone();
    let mut by_chance = Vec::new();
    // What a table is does not depend on the user's seed.
    let mut stream = random::stream(0, "screen", 0);
    for _ in 0..SHUFFLES {
        for drops in &mut shuffled {
            let samples = rand::seq::index::sample(&mut stream, n_samples, drops.len());
            drops.iter_mut().zip(samples).for_each(|(drop, sample)| drop.sample = sample);
        }
        by_chance.push(Matching::new(&shuffled, &turns, n_samples).sum());
    }
    let matching = Matching::new(&drops, &turns, n_samples);
    let excess = matching.sum() - stats::mean(&by_chance);
    let named = |sample: usize| {
        matching.gene_of[sample].filter(|&gene| matching.depth(Some(gene), Some(sample)) >= NAMING_DROP)
    };
    (excess > STRONG_EVIDENCE * stats::variance(&by_chance).sqrt()).then(|| (0..n_samples).map(named).collect())
}

/// `data`, with the perturbations that its values show if it has none and is a knock-out screen.
/// [`prepare`](super::prepare) does this itself; it is for data that were [restored](Expression::restore).
pub fn recognise_screen(data: Expression) -> Expression {
    let Some(knocked_out) = data.layout().design.perturbed.is_empty().then(|| find(&data)).flatten() else {
        return data;
    };
    data.with_layout(|layout| {
        layout.design.perturbed = knocked_out.into_iter().map(Vec::from_iter).collect();
        layout.design.is_guessed = true;
    })
}
