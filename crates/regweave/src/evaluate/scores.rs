//! The figures that say how well a ranking matches a reference.

use serde::Serialize;

/// Counts and rates with the list cut at some point.
#[derive(Debug, Clone, Serialize)]
pub struct Cut {
    /// True positives: the true pairs above the cut.
    pub tp: usize,
    /// False positives: the other pairs above it.
    pub fp: usize,
    /// True negatives: the false pairs that are left out.
    pub tn: usize,
    /// False negatives: the true pairs that are left out.
    pub r#fn: usize,
    /// The true positive rate, or recall: tp / (tp + fn).
    pub tpr: f64,
    /// The false positive rate: fp / (fp + tn).
    pub fpr: f64,
    /// The positive predictive value, or precision: tp / (tp + fp).
    pub ppv: f64,
    /// The share of all pairs that are on the right side of the cut.
    pub accuracy: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
}

/// A point of the curves.
#[derive(Debug, Clone)]
pub struct Point {
    /// The counts and rates there.
    pub cut: Cut,
    /// The AUROC of the list cut there.
    pub auroc: f64,
}

/// The scores over directed or over undirected pairs.
#[derive(Debug, Clone, Serialize)]
pub struct Scores {
    /// How many pairs were judged.
    pub pairs: usize,
    /// How many of them are true.
    pub true_pairs: usize,
    /// Their share, which is the baseline: the precision of a guess.
    pub chance: f64,
    /// The area under the ROC curve.
    pub auroc: f64,
    /// The mean precision at the true pairs.
    pub average_precision: f64,
    /// The area under the precision-recall curve by the convention; in the standard one, the average precision.
    pub aupr: f64,
    /// The precision among as many of the best pairs as there are true ones.
    pub early_precision: f64,
    /// That over the baseline.
    pub early_precision_ratio: f64,
    /// At the network's own cut: its kept edges, or all that it lists.
    pub cut: Cut,
    /// Up to a few hundred points along the list.
    #[serde(skip)]
    pub curve: Vec<Point>,
}
