//! Partly directed graphs, and Meek's (1995) rules for directing more of their edges.
//!
//! Two acyclic graphs fit all data equally well if they have the same edges and the same colliders a → c ← b with a and b
//! not adjacent. So data can direct only those colliders, and the edges whose other direction would make a new collider or
//! a cycle. The rules find the latter.

use std::collections::{BTreeSet, HashSet};

/// Whether a path of arrows leads from `from` to a gene that `is_goal` accepts, `from` itself included.
pub(crate) fn reaches(children: &[Vec<usize>], from: usize, is_goal: impl Fn(usize) -> bool) -> bool {
    let mut stack = vec![from];
    let mut seen = HashSet::from([from]);
    while let Some(gene) = stack.pop() {
        if is_goal(gene) {
            return true;
        }
        for &child in &children[gene] {
            if seen.insert(child) {
                stack.push(child);
            }
        }
    }
    false
}

/// A graph in which some edges have a direction, and no arrows form a cycle.
pub(super) struct Pdag {
    /// Per gene, those that any edge joins it to, sorted.
    neighbours: Vec<Vec<usize>>,
    /// Per gene, those that it points to.
    children: Vec<Vec<usize>>,
    /// The same as `(from, to)`, for look-up.
    arrows: HashSet<(usize, usize)>,
    /// Edges, in both directions, that the data push both ways.
    conflicts: HashSet<(usize, usize)>,
    /// Paths `a - middle - b`, with `a < b`, that may or may not be colliders.
    ambiguous: HashSet<(usize, usize, usize)>,
}

impl Pdag {
    /// The graph with an undirected edge between each of `pairs`.
    pub fn new(n_genes: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut neighbours = vec![Vec::new(); n_genes];
        for (a, b) in pairs {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        for list in &mut neighbours {
            list.sort_unstable();
        }
        Self {
            neighbours,
            children: vec![Vec::new(); n_genes],
            arrows: HashSet::new(),
            conflicts: HashSet::new(),
            ambiguous: HashSet::new(),
        }
    }

    /// The genes that any edge joins to `gene`, sorted.
    pub fn neighbours(&self, gene: usize) -> &[usize] {
        &self.neighbours[gene]
    }

    pub fn adjacent(&self, a: usize, b: usize) -> bool {
        self.neighbours[a].binary_search(&b).is_ok()
    }

    pub fn points(&self, from: usize, to: usize) -> bool {
        self.arrows.contains(&(from, to))
    }

    pub fn in_conflict(&self, a: usize, b: usize) -> bool {
        self.conflicts.contains(&(a, b))
    }

    /// Records that `a - middle - b` may or may not be a collider, so that no rule relies on it.
    pub fn mark_ambiguous(&mut self, a: usize, middle: usize, b: usize) {
        self.ambiguous.insert((a.min(b), middle, a.max(b)));
    }

    /// Whether the edge between `a` and `b` can still be given a direction.
    fn is_open(&self, a: usize, b: usize) -> bool {
        !self.points(a, b) && !self.points(b, a) && !self.in_conflict(a, b)
    }

    /// Whether directing the path `a - middle - b` towards its middle would make a collider that the data rule out.
    fn must_not_collide(&self, a: usize, middle: usize, b: usize) -> bool {
        !self.adjacent(a, b) && !self.ambiguous.contains(&(a.min(b), middle, a.max(b)))
    }

    /// Directs edges all at once. One that is proposed both ways stays undirected; so does one that would close a cycle.
    /// Returns whether anything changed.
    pub fn direct(&mut self, proposals: BTreeSet<(usize, usize)>) -> bool {
        let mut has_changed = false;
        for &(from, to) in &proposals {
            if !self.is_open(from, to) {
                continue;
            }
            if proposals.contains(&(to, from)) {
                self.conflicts.extend([(from, to), (to, from)]);
                has_changed = true;
            } else if !reaches(&self.children, to, |gene| gene == from) {
                self.arrows.insert((from, to));
                self.children[from].push(to);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Whether one of Meek's first three rules turns `a - b` into `a → b`.
    fn is_implied(&self, a: usize, b: usize) -> bool {
        let others = || self.neighbours[a].iter().copied().filter(|&c| c != b);
        // With c → a, the arrow b → a would make a new collider.
        let first_rule = || others().any(|c| self.points(c, a) && self.must_not_collide(c, a, b));
        // With a → c → b, it would close a cycle.
        let second_rule = || others().any(|c| self.points(a, c) && self.points(c, b));
        // With a - c → b and a - d → b, it would leave only c → a ← d free of cycles, which is a new collider.
        let third_rule = || {
            let middles: Vec<usize> = others().filter(|&c| self.is_open(a, c) && self.points(c, b)).collect();
            middles.iter().any(|&c| middles.iter().any(|&d| c < d && self.must_not_collide(c, a, d)))
        };
        first_rule() || second_rule() || third_rule()
    }

    /// The open edges that the rules direct, as the graph stands.
    fn implied_arrows(&self) -> BTreeSet<(usize, usize)> {
        let mut implied = BTreeSet::new();
        for (a, neighbours) in self.neighbours.iter().enumerate() {
            for &b in neighbours {
                if self.is_open(a, b) && self.is_implied(a, b) {
                    implied.insert((a, b));
                }
            }
        }
        implied
    }

    /// Applies the rules until nothing changes.
    pub fn propagate(&mut self) {
        let mut has_changed = true;
        while has_changed {
            has_changed = self.direct(self.implied_arrows());
        }
    }
}

/// For each arc of an acyclic graph, whether every equivalent graph has it in that direction. Arcs that `is_forced`
/// accepts count as directed from the start.
pub fn equivalence_class(
    n_genes: usize,
    arcs: &[(usize, usize)],
    is_forced: impl Fn(usize, usize) -> bool,
) -> Vec<bool> {
    let mut parents = vec![Vec::new(); n_genes];
    for &(parent, child) in arcs {
        parents[child].push(parent);
    }

    let mut graph = Pdag::new(n_genes, arcs.iter().copied());
    let mut certain = BTreeSet::new();
    for &(parent, child) in arcs {
        let collides_with = |&other: &usize| other != parent && !graph.adjacent(parent, other);
        if is_forced(parent, child) || parents[child].iter().any(collides_with) {
            certain.insert((parent, child));
        }
    }
    graph.direct(certain);
    graph.propagate();
    arcs.iter().map(|&(parent, child)| graph.points(parent, child)).collect()
}
