//! A seeded layout: each component by stochastic stress minimisation (Zheng, Pawar and Goodman 2019), and the
//! components packed in rows. Time and memory grow with the square of the largest component.

use petgraph::graph::UnGraph;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::random::{self, Stream};

const SWEEPS: i32 = 30;
const GAP: f64 = 1.6;

/// Places the nodes of a connected graph, within a box at the origin that is at least as wide as high.
fn place(size: usize, links: &[(u32, u32, f64)], stream: &mut Stream) -> Vec<[f64; 2]> {
    let graph = UnGraph::<(), f64>::from_edges(links);
    let mut terms: Vec<(u32, u32, f32)> = Vec::with_capacity(size * size / 2);
    for from in graph.node_indices() {
        let distances = petgraph::algo::dijkstra(&graph, from, None, |edge| *edge.weight());
        terms.extend(
            graph
                .node_indices()
                .take(from.index())
                .map(|to| (from.index() as u32, to.index() as u32, distances[&to] as f32)),
        );
    }
    let widest = f64::from(terms.iter().map(|term| term.2).fold(1.0, f32::max));
    let mut places: Vec<[f64; 2]> =
        (0..size).map(|_| [stream.random::<f64>() * widest, stream.random::<f64>() * widest]).collect();
    for sweep in 0..SWEEPS {
        let step = widest * widest * (0.05 / (widest * widest)).powf(f64::from(sweep) / f64::from(SWEEPS - 1));
        terms.shuffle(stream);
        for &(a, b, ideal) in &terms {
            let (a, b, ideal) = (a as usize, b as usize, f64::from(ideal));
            let apart = [places[a][0] - places[b][0], places[a][1] - places[b][1]];
            let distance = (apart[0] * apart[0] + apart[1] * apart[1]).sqrt().max(1e-9);
            let pull = (step / (ideal * ideal)).min(1.0) * (distance - ideal) / (2.0 * distance);
            places[a] = [places[a][0] - pull * apart[0], places[a][1] - pull * apart[1]];
            places[b] = [places[b][0] + pull * apart[0], places[b][1] + pull * apart[1]];
        }
    }
    let moment = |a: usize, b: usize| {
        let mean = |axis: usize| places.iter().map(|place| place[axis]).sum::<f64>() / size as f64;
        places.iter().map(|place| place[a] * place[b]).sum::<f64>() / size as f64 - mean(a) * mean(b)
    };
    let (sine, cosine) = (0.5 * (2.0 * moment(0, 1)).atan2(moment(0, 0) - moment(1, 1))).sin_cos();
    places
        .iter_mut()
        .for_each(|place| *place = [cosine * place[0] + sine * place[1], cosine * place[1] - sine * place[0]]);
    let corner = [0, 1].map(|axis| places.iter().map(|place| place[axis]).fold(f64::MAX, f64::min));
    places.iter().map(|place| [place[0] - corner[0], place[1] - corner[1]]).collect()
}

/// A place for each gene that `pairs` join.
pub fn layout(n_genes: usize, pairs: &[(u32, u32)], seed: u64) -> Vec<Option<[f64; 2]>> {
    let (mut components, mut degrees) = (petgraph::unionfind::UnionFind::new(n_genes), vec![0.0; n_genes]);
    let mut pairs: Vec<(u32, u32)> = pairs.iter().copied().filter(|(a, b)| a != b).collect();
    for &(a, b) in &pairs {
        components.union(a, b);
        [a, b].into_iter().for_each(|gene| degrees[gene as usize] += 1.0);
    }
    pairs.sort_by_key(|pair| components.find(pair.0));
    let (mut stream, mut boxes) = (random::stream(seed, "layout", 0), Vec::new());
    for pairs in pairs.chunk_by(|a, b| components.equiv(a.0, b.0)) {
        let mut genes: Vec<u32> = pairs.iter().flat_map(|&(a, b)| [a, b]).collect();
        genes.sort_unstable();
        genes.dedup();
        let node = |gene: u32| genes.partition_point(|&other| other < gene) as u32;
        // Edges of well-connected genes are longer, which gives their neighbours room.
        let links: Vec<(u32, u32, f64)> = pairs
            .iter()
            .map(|&(a, b)| (node(a), node(b), f64::sqrt((degrees[a as usize] + degrees[b as usize]) / 2.0)))
            .collect();
        let places = place(genes.len(), &links, &mut stream);
        boxes.push((
            [0, 1].map(|axis| GAP + places.iter().map(|place| place[axis]).fold(0.0, f64::max)),
            genes,
            places,
        ));
    }
    boxes.sort_by(|a, b| b.0[1].total_cmp(&a.0[1]));

    // Each box goes to the highest free spot, found on a coarse skyline.
    let area: f64 = boxes.iter().map(|(size, ..)| size[0] * size[1]).sum();
    let width = boxes.iter().map(|(size, ..)| size[0]).fold((1.7 * area).sqrt(), f64::max);
    let (mut skyline, mut all) = (vec![0.0; (width / 0.5).ceil() as usize + 1], vec![None; n_genes]);
    for (size, genes, places) in boxes {
        let span = (size[0] / 0.5).ceil() as usize;
        let levels = skyline.windows(span).map(|columns| columns.iter().copied().fold(0.0, f64::max));
        let (left, level) = levels.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        skyline[left..left + span].fill(level + size[1]);
        genes
            .iter()
            .zip(places)
            .for_each(|(&gene, place)| all[gene as usize] = Some([0.5 * left as f64 + place[0], -level - place[1]]));
    }
    all
}
