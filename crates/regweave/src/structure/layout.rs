//! A seeded layout: each component by stochastic stress minimisation (Zheng, Pawar and Goodman 2019), and the
//! components packed into a rectangle. Time and memory grow with the square of the largest component.
//!
//! The stress is the sum over all pairs of nodes of (distance - ideal)² / ideal², where the ideal distance is the
//! length of the shortest path. An edge between two genes without other edges has the length 1.

use petgraph::graph::UnGraph;
use petgraph::unionfind::UnionFind;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::random::{self, Stream};

/// The passes over all pairs. More lower the stress a little further, and each costs as much as the first.
const SWEEPS: i32 = 30;
/// The step of the last sweep, which mends only a twentieth of an edge's error, so that the nodes come to rest.
const LAST_STEP: f64 = 0.05;
/// Nodes are taken to be at least this far apart, since the distance is divided by.
const MIN_DISTANCE: f64 = 1e-9;
/// The room between components. It is longer than a short edge, so that they are seen to be apart.
const GAP: f64 = 1.6;
/// The width of the whole layout over its height, if it is packed tightly: about that of a screen.
const ASPECT_RATIO: f64 = 1.7;
/// Components are packed on columns this wide. Narrower ones waste less room, and take longer to search.
const COLUMN_WIDTH: f64 = 0.5;

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

/// A connected part of the network, laid out in a box with its corner at the origin.
struct Component {
    genes: Vec<u32>,
    /// One per gene.
    places: Vec<Point>,
    /// The box's size, with the gap to its neighbours.
    width: f64,
    height: f64,
}

/// A place for each gene that `pairs` join.
pub fn layout(n_genes: usize, pairs: &[(u32, u32)], seed: u64) -> Vec<Option<[f64; 2]>> {
    let mut pairs: Vec<(u32, u32)> = pairs.iter().copied().filter(|(a, b)| a != b).collect();
    let mut connected = UnionFind::new(n_genes);
    let mut degrees = vec![0.0; n_genes];
    for &(a, b) in &pairs {
        connected.union(a, b);
        degrees[a as usize] += 1.0;
        degrees[b as usize] += 1.0;
    }
    pairs.sort_by_key(|&(a, _)| connected.find(a));

    let mut stream = random::stream(seed, "layout", 0);
    let mut components = Vec::new();
    for own_pairs in pairs.chunk_by(|&(a, _), &(b, _)| connected.equiv(a, b)) {
        components.push(lay_out_component(own_pairs, &degrees, &mut stream));
    }
    pack(components, n_genes)
}

fn lay_out_component(pairs: &[(u32, u32)], degrees: &[f64], stream: &mut Stream) -> Component {
    let mut genes: Vec<u32> = pairs.iter().flat_map(|&(a, b)| [a, b]).collect();
    genes.sort_unstable();
    genes.dedup();
    let node = |gene: u32| genes.partition_point(|&other| other < gene) as u32;
    // Edges of well-connected genes are longer, which gives their neighbours room.
    let length = |a: u32, b: u32| f64::sqrt((degrees[a as usize] + degrees[b as usize]) / 2.0);
    let graph = UnGraph::<(), f64>::from_edges(pairs.iter().map(|&(a, b)| (node(a), node(b), length(a, b))));

    let mut places = minimise_stress(genes.len(), stress_terms(&graph), stream);
    turn_level(&mut places);
    move_to_origin(&mut places);
    let width = GAP + places.iter().map(|place| place.x).fold(0.0, f64::max);
    let height = GAP + places.iter().map(|place| place.y).fold(0.0, f64::max);
    Component { genes, places, width, height }
}

/// Two nodes and their ideal distance. There is one for every pair, so it is kept small.
struct Term {
    a: u32,
    b: u32,
    ideal: f32,
}

/// The terms of a connected graph.
fn stress_terms(graph: &UnGraph<(), f64>) -> Vec<Term> {
    let mut terms = Vec::with_capacity(graph.node_count() * graph.node_count() / 2);
    for from in graph.node_indices() {
        let distances = petgraph::algo::dijkstra(graph, from, None, |edge| *edge.weight());
        for to in graph.node_indices().take(from.index()) {
            terms.push(Term { a: from.index() as u32, b: to.index() as u32, ideal: distances[&to] as f32 });
        }
    }
    terms
}

/// Starts from random places, and in each sweep moves every pair towards its ideal distance, in random order.
fn minimise_stress(n_nodes: usize, mut terms: Vec<Term>, stream: &mut Stream) -> Vec<Point> {
    let diameter = f64::from(terms.iter().map(|term| term.ideal).fold(1.0, f32::max));
    let mut places: Vec<Point> = (0..n_nodes)
        .map(|_| Point { x: stream.random::<f64>() * diameter, y: stream.random::<f64>() * diameter })
        .collect();
    // A step of ideal² mends a pair's whole error, so the first step does that for all. The steps then fall geometrically.
    let first_step = diameter * diameter;
    for sweep in 0..SWEEPS {
        let progress = f64::from(sweep) / f64::from(SWEEPS - 1);
        let step = first_step * (LAST_STEP / first_step).powf(progress);
        terms.shuffle(stream);
        for term in &terms {
            relax(&mut places, term, step);
        }
    }
    places
}

/// Mends the share `step` / ideal² of a pair's error, but no more than all of it. Each node goes half of the way.
#[inline]
fn relax(places: &mut [Point], term: &Term, step: f64) {
    let a = places[term.a as usize];
    let b = places[term.b as usize];
    let ideal = f64::from(term.ideal);
    let apart = Point { x: a.x - b.x, y: a.y - b.y };
    let distance = (apart.x * apart.x + apart.y * apart.y).sqrt().max(MIN_DISTANCE);
    let pull = (step / (ideal * ideal)).min(1.0) * (distance - ideal) / (2.0 * distance);
    places[term.a as usize] = Point { x: a.x - pull * apart.x, y: a.y - pull * apart.y };
    places[term.b as usize] = Point { x: b.x + pull * apart.x, y: b.y + pull * apart.y };
}

/// Rotates the places so that they spread most along the x axis.
fn turn_level(places: &mut [Point]) {
    let mean = |value: fn(&Point) -> f64| places.iter().map(value).sum::<f64>() / places.len() as f64;
    let mean_x = mean(|place| place.x);
    let mean_y = mean(|place| place.y);
    let variance_x = mean(|place| place.x * place.x) - mean_x * mean_x;
    let variance_y = mean(|place| place.y * place.y) - mean_y * mean_y;
    let covariance = mean(|place| place.x * place.y) - mean_x * mean_y;

    // The angle of the first principal axis.
    let angle = 0.5 * (2.0 * covariance).atan2(variance_x - variance_y);
    let (sine, cosine) = angle.sin_cos();
    for place in places {
        *place = Point { x: cosine * place.x + sine * place.y, y: cosine * place.y - sine * place.x };
    }
}

/// Shifts the places so that the least x and the least y are 0.
fn move_to_origin(places: &mut [Point]) {
    let least_x = places.iter().map(|place| place.x).fold(f64::MAX, f64::min);
    let least_y = places.iter().map(|place| place.y).fold(f64::MAX, f64::min);
    for place in places {
        place.x -= least_x;
        place.y -= least_y;
    }
}

/// Hangs the components from the top, the tallest first, each in the highest spot that is free. Returns each gene's
/// place; y is 0 at the top and negative below.
fn pack(mut components: Vec<Component>, n_genes: usize) -> Vec<Option<[f64; 2]>> {
    components.sort_by(|a, b| b.height.total_cmp(&a.height));
    let area: f64 = components.iter().map(|component| component.width * component.height).sum();
    let usual_width = (ASPECT_RATIO * area).sqrt();
    let width = components.iter().map(|component| component.width).fold(usual_width, f64::max);

    // How far down each column is filled.
    let mut depths = vec![0.0; columns_for(width) + 1];
    let mut places = vec![None; n_genes];
    for component in components {
        let n_columns = columns_for(component.width);
        let free_from = depths.windows(n_columns).map(|columns| columns.iter().copied().fold(0.0, f64::max));
        let (column, depth) = free_from.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or_default();
        depths[column..column + n_columns].fill(depth + component.height);

        let left = COLUMN_WIDTH * column as f64;
        for (&gene, place) in component.genes.iter().zip(component.places) {
            places[gene as usize] = Some([left + place.x, -depth - place.y]);
        }
    }
    places
}

fn columns_for(width: f64) -> usize {
    (width / COLUMN_WIDTH).ceil() as usize
}
