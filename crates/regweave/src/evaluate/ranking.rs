//! The areas and rates of a ranked list of true and false pairs.
//!
//! The list is passed in blocks of tied pairs. The pairs that it leaves out form one last block, so every curve ends
//! with all pairs passed. The conventions differ in how they fill in the curve within a block.

use statrs::function::gamma::digamma;

use super::options::Convention;
use super::scores::{Cut, Point, Scores};

/// The curve gets a point whenever the list has grown by this factor. That is 78 points for each tenfold, which is
/// smooth on a plot and keeps a report small.
const CURVE_GROWTH: f64 = 1.03;
/// The AUROC of a guess. It stands in where there is no false pair to rank the true ones against.
const BASELINE_AUROC: f64 = 0.5;

/// A judged pair that the network lists.
pub(super) struct ListedPair {
    pub score: f64,
    pub is_true: bool,
    /// Whether it is within the network's own cut.
    pub is_kept: bool,
}

/// The scores of a list, out of `n_pairs` judged pairs of which `n_true` are true. There must be a true one.
pub(super) fn score_list(mut listed: Vec<ListedPair>, n_true: usize, n_pairs: usize, convention: Convention) -> Scores {
    listed.sort_by(|a, b| b.score.total_cmp(&a.score));
    let all = Tally { pairs: n_pairs as f64, hits: n_true as f64 };
    let ranking = Ranking::new(&listed, all, convention);

    let baseline = all.precision();
    let early_precision = ranking.early_precision(convention);
    let curve = ranking.curve();
    Scores {
        pairs: n_pairs,
        true_pairs: n_true,
        chance: baseline,
        auroc: curve.last().map_or(BASELINE_AUROC, |point| point.auroc),
        average_precision: ranking.aupr(Convention::Standard),
        aupr: ranking.aupr(convention),
        early_precision,
        early_precision_ratio: early_precision / baseline,
        cut: ranking.cut(Tally::of(listed.iter().filter(|pair| pair.is_kept))),
        curve,
    }
}

/// A quotient that is 0 if there is nothing to divide by.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// How many pairs there are, and how many of them are true.
#[derive(Clone, Copy, Default)]
struct Tally {
    pairs: f64,
    hits: f64,
}

impl Tally {
    fn of<'a>(pairs: impl IntoIterator<Item = &'a ListedPair>) -> Self {
        Self::default().plus(pairs)
    }

    fn plus<'a>(mut self, pairs: impl IntoIterator<Item = &'a ListedPair>) -> Self {
        for pair in pairs {
            self.pairs += 1.0;
            self.hits += f64::from(pair.is_true);
        }
        self
    }

    /// The number of false pairs.
    fn misses(self) -> f64 {
        self.pairs - self.hits
    }

    fn precision(self) -> f64 {
        ratio(self.hits, self.pairs)
    }
}

/// A block of tied pairs, by what has been passed before it and after it.
#[derive(Clone, Copy)]
struct Block {
    before: Tally,
    after: Tally,
}

impl Block {
    fn pairs(self) -> f64 {
        self.after.pairs - self.before.pairs
    }

    fn hits(self) -> f64 {
        self.after.hits - self.before.hits
    }

    /// The trapezoid under the ROC curve, whose axes here are the counts of misses and of hits.
    fn roc_area(self) -> f64 {
        (self.after.misses() - self.before.misses()) * (self.after.hits + self.before.hits) / 2.0
    }

    /// The area under the precision-recall curve, whose axis of recall here is the count of hits.
    ///
    /// DREAM lets the block's pairs follow in random order, so that each adds `rate` hits. At rank k there are then
    /// `rate * k + offset` hits, and the precision is `rate + offset / k`.
    #[inline(always)]
    fn precision_area(self, convention: Convention) -> f64 {
        let Self { before, after } = self;
        let is_first = before.pairs == 0.0;
        let rate = ratio(self.hits(), self.pairs());
        let offset = before.hits - rate * before.pairs;
        match convention {
            // Each hit counts with the precision at the end of its block.
            Convention::Standard => self.hits() * after.precision(),
            // A trapezoid, under a curve that starts at a precision of 1.
            Convention::Beeline => {
                let precision_before = if is_first { 1.0 } else { before.precision() };
                self.hits() * (after.precision() + precision_before) / 2.0
            }
            // The integral of `rate * (rate + offset / k)` over the block's ranks. In the first block the offset is 0.
            Convention::Dream4 if is_first => self.hits() * rate,
            Convention::Dream4 => rate * (self.hits() + offset * (after.pairs / before.pairs).ln()),
            // A trapezoid from each rank to the next, starting at rank 1. Their sum is the sum of the precisions at
            // the block's ranks, plus half the precision before the block, less half that at its end.
            Convention::Dream5 if is_first => rate * rate * (after.pairs - 1.0),
            Convention::Dream5 => {
                let sum_of_inverse_ranks = digamma(after.pairs + 1.0) - digamma(before.pairs + 1.0);
                rate * (self.hits() + offset * sum_of_inverse_ranks + (before.precision() - after.precision()) / 2.0)
            }
        }
    }
}

struct Ranking {
    /// What has been passed at the start, and after each block. The last block holds the pairs that are not listed.
    steps: Vec<Tally>,
    /// All judged pairs, which is the last step.
    all: Tally,
}

impl Ranking {
    /// `listed` must be sorted, with the best pair first.
    fn new(listed: &[ListedPair], all: Tally, convention: Convention) -> Self {
        // DREAM ranks by rows, so not even the two directions of one edge are tied.
        let has_ties = matches!(convention, Convention::Standard | Convention::Beeline);
        let mut passed = Tally::default();
        let mut steps = vec![passed];
        for block in listed.chunk_by(|a, b| has_ties && a.score == b.score) {
            // For BEELINE a pair with a score of 0 is not listed.
            if convention != Convention::Beeline || block[0].score > 0.0 {
                passed = passed.plus(block);
                steps.push(passed);
            }
        }
        steps.push(all);
        Self { steps, all }
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.steps.array_windows().map(|&[before, after]| Block { before, after })
    }

    /// The counts and rates if the pairs that are `taken` are the network.
    fn cut(&self, taken: Tally) -> Cut {
        let positives = self.all.hits;
        let negatives = self.all.misses();
        let tp = taken.hits;
        let fp = taken.misses();
        Cut {
            tp: tp as usize,
            fp: fp as usize,
            tn: (negatives - fp) as usize,
            r#fn: (positives - tp) as usize,
            tpr: tp / positives,
            fpr: ratio(fp, negatives),
            ppv: taken.precision(),
            accuracy: (tp + negatives - fp) / self.all.pairs,
            f1: 2.0 * tp / (taken.pairs + positives),
        }
    }

    /// Points along the list. The end of the list and the end of all pairs are always among them.
    fn curve(&self) -> Vec<Point> {
        let n_blocks = self.steps.len() - 1;
        let mut points = Vec::new();
        let mut area = 0.0;
        let mut pairs_at_last_point = 0.0;
        for (index, block) in self.blocks().enumerate() {
            area += block.roc_area();
            let is_among_last_two = index + 2 >= n_blocks;
            if block.after.pairs > CURVE_GROWTH * pairs_at_last_point || is_among_last_two {
                points.push(Point { cut: self.cut(block.after), auroc: self.auroc_if_cut(block.after, area) });
                pairs_at_last_point = block.after.pairs;
            }
        }
        points
    }

    /// The AUROC if the list ended with the pairs that are `passed`, whose ROC curve has `area` under it.
    fn auroc_if_cut(&self, passed: Tally, area: f64) -> f64 {
        let rest = Block { before: passed, after: self.all };
        let negatives = self.all.misses();
        if negatives > 0.0 { (area + rest.roc_area()) / (negatives * self.all.hits) } else { BASELINE_AUROC }
    }

    /// The area under the precision-recall curve, as a share of that of a perfect ranking.
    fn aupr(&self, convention: Convention) -> f64 {
        let area = self.blocks().map(|block| block.precision_area(convention)).sum();
        // DREAM5's curve starts at rank 1, where a perfect ranking has one hit already.
        let perfect_area = if convention == Convention::Dream5 { self.all.hits - 1.0 } else { self.all.hits };
        ratio(area, perfect_area)
    }

    /// The precision among as many of the best pairs as there are true ones.
    fn early_precision(&self, convention: Convention) -> f64 {
        let n_early = self.all.hits;
        // The block in which the early pairs end.
        let end = self.steps.partition_point(|step| step.pairs < n_early);
        let block = Block { before: self.steps[end - 1], after: self.steps[end] };
        if convention == Convention::Beeline {
            // BEELINE takes the whole block, but no pair that is not listed.
            let is_unlisted = end + 1 == self.steps.len();
            return if is_unlisted { block.before.precision() } else { block.after.precision() };
        }
        // The part of the block that is taken has its share of the block's hits.
        let hits_from_block = block.hits() * (n_early - block.before.pairs) / block.pairs();
        (block.before.hits + hits_from_block) / n_early
    }
}
