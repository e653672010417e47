//! Scoring a network against a reference.

mod ranking;

use std::collections::{HashMap, HashSet};

use serde::Serialize;

pub use ranking::{Cut, Point, Scores};

use crate::data::Network;
use crate::options::{Choice, Options};
use crate::{Result, bad_input, examples};
use ranking::Ranking;

/// A reference network.
#[derive(Debug, Clone, Default)]
pub struct Truth {
    /// Its edges, from regulator to target.
    pub edges: Vec<(String, String)>,
    /// The pairs that it marks as absent, as DREAM's files do.
    pub absent: Vec<(String, String)>,
}

/// Whose rules the areas follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Convention {
    /// Tied scores form one threshold, and unlisted pairs tie below all others
    Standard,
    /// Row order is the ranking, and unlisted pairs follow in random order
    Dream4,
    /// The same with DREAM5's area, judging only regulators and genes that have a true edge
    Dream5,
    /// Absolute scores, the reference's genes, and a trapezoid area
    Beeline,
}

/// Which pairs are judged. Edges outside them count neither for nor against a network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judged {
    /// Between all genes of the network and the reference
    All,
    /// Between the reference's genes
    Reference,
    /// From a gene with a true target to a gene with any true edge
    Regulators,
    /// From a gene with a true target to a gene with a true regulator
    Known,
    /// From the first column to the second of a reference that marks absent pairs too
    Listed,
}

/// How a network is scored.
#[derive(Debug, Clone, Options)]
pub struct Scoring {
    /// Whose rules the areas follow
    #[option(default = Convention::Standard)]
    pub convention: Convention,
    /// Which pairs are judged [default: the convention's; `listed` if the reference marks absent pairs, else `all`]
    pub pairs: Option<Judged>,
}

/// The scores of one network.
#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// The rules that were followed.
    pub convention: Convention,
    /// The pairs that were judged.
    pub judged: Judged,
    /// How many genes those pairs start from.
    pub sources: usize,
    /// How many they lead to.
    pub targets: usize,
    /// The edges of the network that lie outside them.
    pub ignored_edges: usize,
    /// Over ordered pairs; an undirected edge counts in both directions.
    pub directed: Scores,
    /// Over unordered pairs, each with the better score of its two directions.
    pub undirected: Scores,
}

/// The genes of a network, then the reference's other genes, and the reference in those numbers.
struct Numbered {
    n_genes: usize,
    edges: HashSet<(usize, usize)>,
    absent: Vec<(usize, usize)>,
}

impl Numbered {
    fn new<'a>(network: &'a Network, truth: &'a Truth) -> Self {
        let mut numbers: HashMap<&str, usize> = network.genes.iter().map(String::as_str).zip(0..).collect();
        let mut number = |(a, b): &'a (String, String)| {
            <(usize, usize)>::from([a, b].map(|name| {
                let next = numbers.len();
                *numbers.entry(name).or_insert(next)
            }))
        };
        let (edges, absent) =
            (truth.edges.iter().map(&mut number).collect(), truth.absent.iter().map(&mut number).collect());
        Self { n_genes: numbers.len(), edges, absent }
    }
}

/// Scores a network, whose best edge comes first, against a reference.
pub fn evaluate(network: &Network, truth: &Truth, scoring: &Scoring) -> Result<Evaluation> {
    let Numbered { n_genes, mut edges, absent } = Numbered::new(network, truth);
    if !network.edges.is_empty() && !edges.is_empty() && edges.iter().all(|&(a, b)| a.min(b) >= network.genes.len()) {
        let theirs = examples(truth.edges.iter().map(|edge| &edge.0));
        bad_input!(
            "the network and the reference share no gene. The network has {}; the reference has {theirs}",
            examples(&network.genes)
        );
    }
    let judged = scoring.pairs.unwrap_or(match scoring.convention {
        Convention::Dream5 => Judged::Regulators,
        Convention::Beeline => Judged::Reference,
        Convention::Standard if !absent.is_empty() => Judged::Listed,
        _ => Judged::All,
    });
    let (mut is_source, mut is_target) = (vec![judged == Judged::All; n_genes], vec![judged == Judged::All; n_genes]);
    for &(a, b) in edges.iter().chain(absent.iter().filter(|_| matches!(judged, Judged::Listed | Judged::Reference))) {
        (is_source[a], is_target[b]) = (true, true);
        is_target[a] |= matches!(judged, Judged::Reference | Judged::Regulators);
        is_source[b] |= judged == Judged::Reference;
    }
    edges.retain(|(a, b)| a != b);
    if edges.is_empty() {
        bad_input!("the reference has no edge between two different genes, so there is nothing to score against");
    }
    let count = |marks: &[bool]| marks.iter().filter(|&&mark| mark).count();
    let (sources, targets, both) =
        (count(&is_source), count(&is_target), is_source.iter().zip(&is_target).filter(|(a, b)| **a && **b).count());
    let is_judged = |&(a, b): &(usize, usize)| a != b && is_source[a] && is_target[b];

    let score = |directed: bool| {
        let key = |(a, b): (usize, usize)| if directed { (a, b) } else { (a.min(b), a.max(b)) };
        let true_pairs: HashSet<(usize, usize)> = edges.iter().copied().map(key).collect();
        let mut listed = Vec::new();
        for (row, edge) in network.edges.iter().enumerate() {
            let ((a, b), is_kept) = (edge.ends(), network.kept().is_none_or(|kept| kept[row]));
            let score = match scoring.convention {
                Convention::Standard => edge.score,
                Convention::Beeline => edge.score.abs(),
                Convention::Dream4 | Convention::Dream5 => -(row as f64),
            };
            let ways = [(a, b), (b, a)].into_iter().take(if directed && edge.directed { 1 } else { 2 });
            listed.extend(ways.filter(is_judged).map(|pair| (key(pair), score, is_kept)));
        }
        // A pair that is listed twice keeps its better score.
        listed.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        listed.dedup_by(|later, first| {
            first.2 |= later.0 == first.0 && later.2;
            later.0 == first.0
        });
        let pairs = sources * targets - both - if directed { 0 } else { both * both.saturating_sub(1) / 2 };
        let listed = listed.into_iter().map(|(pair, score, is_kept)| (score, true_pairs.contains(&pair), is_kept));
        Ranking::scores(listed.collect(), true_pairs.len(), pairs, scoring.convention)
    };
    let ignored_edges = network
        .edges
        .iter()
        .map(|edge| (edge.ends(), edge.directed))
        .filter(|&((a, b), directed)| !is_judged(&(a, b)) && (directed || !is_judged(&(b, a))))
        .count();
    Ok(Evaluation {
        convention: scoring.convention,
        judged,
        sources,
        targets,
        ignored_edges,
        directed: score(true),
        undirected: score(false),
    })
}

/// How an edge relates to the reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// The reference joins the two genes.
    Known,
    /// They have a regulator in common there.
    SharedRegulator,
    /// One regulates the other through a third gene.
    Indirect,
    /// None of these.
    New,
}

/// The class of each edge of a network.
pub fn classify(network: &Network, truth: &Truth) -> Vec<Class> {
    let Numbered { n_genes, edges, .. } = Numbered::new(network, truth);
    let mut parents = vec![Vec::new(); n_genes];
    edges.iter().for_each(|&(parent, child)| parents[child].push(parent));
    let class = |(a, b): (usize, usize)| {
        let through = |from: usize, to: usize| parents[to].iter().any(|&middle| edges.contains(&(from, middle)));
        match () {
            () if edges.contains(&(a, b)) || edges.contains(&(b, a)) => Class::Known,
            () if parents[a].iter().any(|&parent| edges.contains(&(parent, b))) => Class::SharedRegulator,
            () if through(a, b) || through(b, a) => Class::Indirect,
            () => Class::New,
        }
    };
    network.edges.iter().map(|edge| class(edge.ends())).collect()
}
