//! What the search knows of one variable: its edges, and what each change to its parents would gain.

/// The gain of a move that is not allowed.
pub(super) const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

/// A move on the edge from `parent` to the variable whose family lists it.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub gain: f64,
    pub parent: usize,
}

/// The possible ones of `offers`, the largest gain first. Ties go to the lower parent.
pub(super) fn best_first(offers: impl Iterator<Item = Offer>) -> Vec<Offer> {
    let mut offers: Vec<Offer> = offers.collect();
    offers.retain(|offer| offer.gain.is_finite());
    offers.sort_unstable_by(|a, b| b.gain.total_cmp(&a.gain).then(a.parent.cmp(&b.parent)));
    offers
}

/// A variable with its parents and its children.
#[derive(Clone, Default)]
pub(super) struct Family {
    /// The required parents come first.
    pub parents: Vec<usize>,
    pub n_required: usize,
    pub children: Vec<usize>,
    /// The variables that may be parents in this round, sorted. The present parents are among them.
    pub candidates: Vec<usize>,
    /// Per candidate, the gain of toggling its edge: of deleting it if it is there, and else of adding it.
    pub gains: Vec<f64>,
    /// The possible toggles, best first.
    pub toggles: Vec<Offer>,
    /// The possible reversals of edges from the parents, best first.
    pub reversals: Vec<Offer>,
    /// Whether the candidates were chosen for the present parents.
    pub has_fresh_candidates: bool,
}

impl Family {
    /// How many of the parents the search chose.
    pub fn n_chosen(&self) -> usize {
        self.parents.len() - self.n_required
    }

    /// The gain of toggling the edge from `other`.
    pub fn gain(&self, other: usize) -> f64 {
        self.candidates.binary_search(&other).map_or(IMPOSSIBLE, |at| self.gains[at])
    }

    /// The largest gain of any move, whether or not that move would close a cycle.
    pub fn largest_gain(&self) -> f64 {
        let first_gain = |offers: &[Offer]| offers.first().map_or(IMPOSSIBLE, |offer| offer.gain);
        first_gain(&self.toggles).max(first_gain(&self.reversals))
    }
}
