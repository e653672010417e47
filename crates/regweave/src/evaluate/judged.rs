//! The pairs that are judged: from each gene of a set of sources to each other gene of a set of targets.

use super::options::{Convention, Judged, Scoring};
use super::truth::{NumberedTruth, Pair};
use crate::data::Edge;

/// The rule that the user chose, or else the convention's.
pub(super) fn choose_rule(scoring: &Scoring, truth: &NumberedTruth) -> Judged {
    let usual = match scoring.convention {
        Convention::Standard if !truth.absent.is_empty() => Judged::Listed,
        Convention::Standard | Convention::Dream4 => Judged::All,
        Convention::Dream5 => Judged::Regulators,
        Convention::Beeline => Judged::Reference,
    };
    scoring.pairs.unwrap_or(usual)
}

pub(super) struct JudgedPairs {
    is_source: Vec<bool>,
    is_target: Vec<bool>,
}

impl JudgedPairs {
    pub fn new(rule: Judged, truth: &NumberedTruth) -> Self {
        let mut is_source = vec![rule == Judged::All; truth.n_genes];
        let mut is_target = is_source.clone();
        let absent: &[Pair] = if matches!(rule, Judged::Listed | Judged::Reference) { &truth.absent } else { &[] };
        for &(source, target) in truth.edges.iter().chain(absent) {
            is_source[source] = true;
            is_target[target] = true;
            if matches!(rule, Judged::Reference | Judged::Regulators) {
                is_target[source] = true;
            }
            if rule == Judged::Reference {
                is_source[target] = true;
            }
        }
        Self { is_source, is_target }
    }

    pub fn contains(&self, (source, target): Pair) -> bool {
        source != target && self.is_source[source] && self.is_target[target]
    }

    /// Whether an edge is judged in a direction that it has.
    pub fn covers(&self, edge: &Edge) -> bool {
        let (source, target) = edge.ends();
        self.contains((source, target)) || (!edge.directed && self.contains((target, source)))
    }

    pub fn n_sources(&self) -> usize {
        self.is_source.iter().filter(|&&is_source| is_source).count()
    }

    pub fn n_targets(&self) -> usize {
        self.is_target.iter().filter(|&&is_target| is_target).count()
    }

    /// The number of genes that are both a source and a target.
    fn n_shared(&self) -> usize {
        (0..self.is_source.len()).filter(|&gene| self.is_source[gene] && self.is_target[gene]).count()
    }

    /// Sources times targets, less the pairs of a gene with itself.
    pub fn n_ordered(&self) -> usize {
        self.n_sources() * self.n_targets() - self.n_shared()
    }

    /// Two genes that are both sources and targets make two ordered pairs, but only one of these.
    pub fn n_unordered(&self) -> usize {
        let n_shared = self.n_shared();
        self.n_ordered() - n_shared * n_shared.saturating_sub(1) / 2
    }
}
