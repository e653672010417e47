//! The values of an edge under its conditioning sets: Gaussian, or from binned counts.

use super::graph::Graph;
use crate::measure::conditional::{Subsets, Visit, next_subset};
use crate::measure::information::binned::Binned;
use crate::measure::{Conditional, Correlations, PairMatrix};
use crate::{Context, Result};

/// A worker's scratch space.
#[derive(Default)]
pub(super) struct Scratch {
    subsets: Subsets,
    places: Vec<u32>,
    /// Per gene, its place in the patch that was used last.
    place_of: Vec<u32>,
    patch: Option<usize>,
}

/// Gives keys, which rise with the measure, for the conditioning sets of an edge.
pub(super) trait Evidence: Sync {
    /// Visits every set of `size` of `candidates`, which are common neighbours of `ends`. False if `visit` stopped it.
    fn scan(&self, scratch: &mut Scratch, ends: (usize, usize), candidates: &[u32], size: usize, visit: Visit) -> bool;
    fn key_of_value(&self, value: f64) -> f64;
    fn value_of_key(&self, key: f64) -> f64;
}

/// Some genes, in ascending order, with all their correlations.
struct Patch {
    genes: Vec<usize>,
    correlations: Vec<f64>,
}

/// The Gaussian measures. Sets of two or more genes need correlations between genes that are not joined. Unless the
/// whole matrix is at hand, they come from patches: each edge lies, with all its common neighbours, in the patch of
/// the end that has fewer neighbours.
pub(super) struct Gaussian<'a> {
    measure: Conditional,
    whole: Option<&'a PairMatrix>,
    patches: Vec<Patch>,
    /// Per gene, its number of neighbours and its patch.
    homes: Vec<(usize, usize)>,
}

impl<'a> Gaussian<'a> {
    pub fn new(measure: Conditional, correlations: &'a Correlations, graph: &Graph, context: &Context) -> Result<Self> {
        if let Correlations::Matrix(matrix) = correlations {
            return Ok(Self { measure, whole: Some(matrix), patches: Vec::new(), homes: Vec::new() });
        }
        let mut homes: Vec<(usize, usize)> =
            (0..graph.n_genes()).map(|gene| (graph.links(gene).len(), usize::MAX)).collect();
        let members = cover(graph, &mut homes);
        let bytes = members.iter().map(|genes| 8.0 * (genes.len() as f64).powi(2)).sum();
        context.check_memory(bytes, "the correlations within neighbourhoods", super::SMALLER_GRAPH)?;
        let tables = context.map(
            "correlating neighbourhoods",
            0..members.len(),
            || (),
            |(), patch| correlations.among(&members[patch]),
        )?;
        let patches =
            members.into_iter().zip(tables).map(|(genes, correlations)| Patch { genes, correlations }).collect();
        Ok(Self { measure, whole: None, patches, homes })
    }
}

/// Groups neighbourhoods into patches, largest first. One joins a neighbour's patch if that grows by less than a
/// patch of its own would take.
fn cover(graph: &Graph, homes: &mut [(usize, usize)]) -> Vec<Vec<usize>> {
    let mut owners: Vec<usize> = (0..graph.n_genes()).filter(|&gene| homes[gene].0 > 1).collect();
    owners.retain(|&gene| {
        graph.links(gene).iter().any(|link| (homes[link.gene as usize].0, link.gene as usize) > (homes[gene].0, gene))
    });
    owners.sort_by_key(|&gene| std::cmp::Reverse(homes[gene].0));
    let (mut patches, mut patches_of): (Vec<Vec<usize>>, Vec<Vec<usize>>) =
        (Vec::new(), vec![Vec::new(); graph.n_genes()]);
    let (mut shared, mut touched) = (vec![0; owners.len()], Vec::new());
    for gene in owners {
        let needed = || graph.links(gene).iter().map(|link| link.gene as usize).chain([gene]);
        for &patch in needed().flat_map(|member| patches_of[member].iter().rev().take(16)) {
            if shared[patch] == 0 {
                touched.push(patch);
            }
            shared[patch] += 1;
        }
        let size = homes[gene].0 + 1;
        let growth = |patch: usize| (patches[patch].len() + size - shared[patch]).pow(2) - patches[patch].len().pow(2);
        let best = touched
            .iter()
            .copied()
            .min_by_key(|&patch| (growth(patch), patch))
            .filter(|&patch| growth(patch) <= size * size);
        touched.drain(..).for_each(|patch| shared[patch] = 0);
        let patch = best.unwrap_or_else(|| {
            patches.push(Vec::new());
            patches.len() - 1
        });
        homes[gene].1 = patch;
        for member in needed() {
            if !patches_of[member].iter().rev().any(|&other| other == patch) {
                patches_of[member].push(patch);
                patches[patch].push(member);
            }
        }
    }
    patches.iter_mut().for_each(|genes| genes.sort_unstable());
    patches
}

impl Evidence for Gaussian<'_> {
    fn scan(&self, scratch: &mut Scratch, ends: (usize, usize), candidates: &[u32], size: usize, visit: Visit) -> bool {
        if let Some(matrix) = self.whole {
            return scratch.subsets.scan(
                self.measure,
                (matrix.values(), matrix.n_rows()),
                ends,
                candidates,
                size,
                visit,
            );
        }
        let owner = if (self.homes[ends.0].0, ends.0) < (self.homes[ends.1].0, ends.1) { ends.0 } else { ends.1 };
        let patch = &self.patches[self.homes[owner].1];
        let Scratch { subsets, places, place_of, patch: last } = scratch;
        if last.replace(self.homes[owner].1) != Some(self.homes[owner].1) {
            place_of.resize(self.homes.len(), 0);
            patch.genes.iter().enumerate().for_each(|(place, &gene)| place_of[gene] = place as u32);
        }
        places.clear();
        places.extend(candidates.iter().map(|&gene| place_of[gene as usize]));
        let ends = (place_of[ends.0] as usize, place_of[ends.1] as usize);
        subsets.scan(self.measure, (&patch.correlations, patch.genes.len()), ends, places, size, visit)
    }

    fn key_of_value(&self, value: f64) -> f64 {
        self.measure.key_of_value(value)
    }

    fn value_of_key(&self, key: f64) -> f64 {
        self.measure.value_of_key(key)
    }
}

/// PMI and CMI from counts in bins.
pub(super) struct Counted<'a> {
    pub measure: Conditional,
    pub binned: &'a Binned,
}

impl Counted<'_> {
    /// `table` counts the cells of the conditioning genes `z`, then `x`, then `y`.
    fn value(&self, table: &[u32]) -> f64 {
        let bins = self.binned.bins;
        let strata = table.len() / (bins * bins);
        let (mut zx, mut zy, mut z) = (vec![0; strata * bins], vec![0; strata * bins], vec![0; strata]);
        let (mut x_all, mut y_all) = (vec![0; bins], vec![0; bins]);
        for (cell, &count) in table.iter().enumerate().filter(|(_, count)| **count > 0) {
            let (stratum, x, y) = (cell / (bins * bins), cell / bins % bins, cell % bins);
            for total in [
                &mut zx[stratum * bins + x],
                &mut zy[stratum * bins + y],
                &mut z[stratum],
                &mut x_all[x],
                &mut y_all[y],
            ] {
                *total += count;
            }
        }
        let entropy = |counts: &[u32]| self.binned.entropy_of(counts);
        let mut value = entropy(&zx) + entropy(&zy) - entropy(&z) - entropy(table);
        if self.measure == Conditional::Pmi {
            let n = f64::from(z.iter().sum::<u32>());
            // PMI exceeds CMI by the divergence of p(x|z) from p*(x|z), and likewise for y.
            let divergence = |own: &[u32], other: &[u32], other_all: &[u32], [own_step, other_step]: [usize; 2]| {
                let mut sum = 0.0;
                for (at, &count) in own.iter().enumerate().filter(|(_, count)| **count > 0) {
                    let (stratum, given_z) = (at / bins, f64::from(count) / f64::from(z[at / bins]));
                    let given_both = |bin: usize| match other[stratum * bins + bin] {
                        0 => given_z,
                        total => {
                            f64::from(table[stratum * bins * bins + at % bins * own_step + bin * other_step])
                                / f64::from(total)
                        }
                    };
                    let cut: f64 = (0..bins).map(|bin| given_both(bin) * f64::from(other_all[bin]) / n).sum();
                    sum += f64::from(count) / n * (given_z / cut).ln();
                }
                sum
            };
            value += divergence(&zx, &zy, &y_all, [bins, 1]) + divergence(&zy, &zx, &x_all, [1, bins]);
        }
        value.max(0.0)
    }
}

impl Evidence for Counted<'_> {
    fn scan(&self, _: &mut Scratch, ends: (usize, usize), candidates: &[u32], size: usize, visit: Visit) -> bool {
        let (mut members, mut table, mut keys): (Vec<usize>, _, _) = ((0..size - 1).collect(), Vec::new(), Vec::new());
        while candidates.len() >= size {
            let from = members.last().map_or(0, |last| last + 1);
            let mut genes: Vec<usize> =
                members.iter().map(|&member| candidates[member] as usize).chain([0, ends.0, ends.1]).collect();
            keys.clear();
            for &last in &candidates[from..] {
                genes[size - 1] = last as usize;
                self.binned.histogram(&genes, &mut table);
                keys.push(self.value(&table));
            }
            if !visit(&members, from, &mut keys) {
                return false;
            }
            if next_subset(&mut members, size, candidates.len() - 1).is_none() {
                break;
            }
        }
        true
    }

    fn key_of_value(&self, value: f64) -> f64 {
        value
    }

    fn value_of_key(&self, key: f64) -> f64 {
        key
    }
}
