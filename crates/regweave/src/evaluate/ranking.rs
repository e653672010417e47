//! The areas and rates of a ranked list of true and false pairs.

use serde::Serialize;
use statrs::function::gamma::digamma;

use super::Convention;

/// Counts and rates with the list cut at some point.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Cut {
    pub tp: usize,
    pub fp: usize,
    pub tn: usize,
    pub r#fn: usize,
    pub tpr: f64,
    pub fpr: f64,
    pub ppv: f64,
    pub accuracy: f64,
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
    /// Their share: the precision of a guess.
    pub chance: f64,
    /// The area under the ROC curve.
    pub auroc: f64,
    /// The mean precision at the true pairs.
    pub average_precision: f64,
    /// The area under the precision-recall curve by the convention; in the standard one, the average precision.
    pub aupr: f64,
    /// The precision among as many of the best pairs as there are true ones.
    pub early_precision: f64,
    /// That over chance.
    pub early_precision_ratio: f64,
    /// At the network's own cut: its kept edges, or all that it lists.
    pub cut: Cut,
    /// Up to a few hundred points along the list.
    #[serde(skip)]
    pub curve: Vec<Point>,
}

pub(super) struct Ranking {
    /// From the start and after each block of tied pairs: how many pairs were passed, and how many true ones. The
    /// last block holds the pairs that are not listed.
    steps: Vec<(f64, f64)>,
    positives: f64,
    pairs: f64,
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Ranking {
    /// `listed` holds each pair's score, whether it is true, and whether it was kept.
    pub fn scores(
        mut listed: Vec<(f64, bool, bool)>,
        true_pairs: usize,
        pairs: usize,
        convention: Convention,
    ) -> Scores {
        listed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let by_rows = matches!(convention, Convention::Dream4 | Convention::Dream5);
        let mut steps = vec![(0.0, 0.0)];
        for block in listed
            .chunk_by(|a, b| a.0 == b.0 && !by_rows)
            .filter(|block| convention != Convention::Beeline || block[0].0 > 0.0)
        {
            let (passed, hits) = steps[steps.len() - 1];
            steps.push((passed + block.len() as f64, hits + block.iter().filter(|pair| pair.1).count() as f64));
        }
        steps.push((pairs as f64, true_pairs as f64));
        let ranking = Self { steps, positives: true_pairs as f64, pairs: pairs as f64 };
        let (chance, early_precision) = (ranking.positives / ranking.pairs, ranking.early_precision(convention));
        let curve = ranking.curve();
        Scores {
            pairs,
            true_pairs,
            chance,
            auroc: curve.last().map_or(0.5, |point| point.auroc),
            average_precision: ranking.area(Convention::Standard),
            aupr: ranking.area(convention),
            early_precision,
            early_precision_ratio: early_precision / chance,
            cut: ranking.cut(
                listed.iter().filter(|pair| pair.2).count() as f64,
                listed.iter().filter(|pair| pair.2 && pair.1).count() as f64,
            ),
            curve,
        }
    }

    fn cut(&self, passed: f64, tp: f64) -> Cut {
        let (fp, negatives) = (passed - tp, self.pairs - self.positives);
        Cut {
            tp: tp as usize,
            fp: fp as usize,
            tn: (negatives - fp) as usize,
            r#fn: (self.positives - tp) as usize,
            tpr: tp / self.positives,
            fpr: ratio(fp, negatives),
            ppv: ratio(tp, passed),
            accuracy: (tp + negatives - fp) / self.pairs,
            f1: 2.0 * tp / (passed + self.positives),
        }
    }

    fn curve(&self) -> Vec<Point> {
        let (mut points, mut area, mut shown, negatives) = (Vec::new(), 0.0, 0.0, self.pairs - self.positives);
        for (at, ends) in self.steps.windows(2).enumerate() {
            let (before, (passed, hits)) = (ends[0], ends[1]);
            area += ((passed - hits) - (before.0 - before.1)) * (hits + before.1) / 2.0;
            if passed > 1.03 * shown || at + 3 >= self.steps.len() {
                let whole = area + (negatives - (passed - hits)) * (hits + self.positives) / 2.0;
                points.push(Point {
                    cut: self.cut(passed, hits),
                    auroc: if negatives > 0.0 { whole / (negatives * self.positives) } else { 0.5 },
                });
                shown = passed;
            }
        }
        points
    }

    fn area(&self, convention: Convention) -> f64 {
        let part = |ends: &[(f64, f64)]| {
            let ((from, old), (to, hits)) = (ends[0], ends[1]);
            let (new, precision) = (hits - old, ratio(hits, to));
            // Where pairs follow in random order each is this share of a hit, and precision is `rate + offset / rank`.
            let rate = ratio(new, to - from);
            let offset = old - rate * from;
            match convention {
                Convention::Standard => new * precision,
                Convention::Beeline => new * (precision + if from > 0.0 { old / from } else { 1.0 }) / 2.0,
                Convention::Dream4 if from == 0.0 => new * rate,
                Convention::Dream4 => rate * (new + offset * (to / from).ln()),
                Convention::Dream5 if from == 0.0 => rate * rate * (to - 1.0),
                Convention::Dream5 => {
                    rate * (new + offset * (digamma(to + 1.0) - digamma(from + 1.0)) + (old / from - precision) / 2.0)
                }
            }
        };
        ratio(self.steps.windows(2).map(part).sum(), self.positives - f64::from(convention == Convention::Dream5))
    }

    fn early_precision(&self, convention: Convention) -> f64 {
        let at = self.steps.partition_point(|step| step.0 < self.positives);
        let ((from, old), (to, hits)) = (self.steps[at - 1], self.steps[at]);
        match convention {
            Convention::Beeline if at + 1 == self.steps.len() => ratio(old, from),
            Convention::Beeline => hits / to,
            _ => (old + (hits - old) * (self.positives - from) / (to - from)) / self.positives,
        }
    }
}
