//! Partly directed graphs, and Meek's (1995) rules for directing more of their edges.

use std::collections::{BTreeSet, HashSet};

/// Whether a path of arrows leads from `from` to a gene that `is_goal` accepts, `from` itself included.
pub(crate) fn reaches(children: &[Vec<usize>], from: usize, is_goal: impl Fn(usize) -> bool) -> bool {
    let (mut stack, mut seen) = (vec![from], HashSet::from([from]));
    while let Some(gene) = stack.pop() {
        if is_goal(gene) {
            return true;
        }
        stack.extend(children[gene].iter().filter(|&&child| seen.insert(child)));
    }
    false
}

pub(super) struct Pdag {
    /// Sorted.
    pub neighbours: Vec<Vec<usize>>,
    children: Vec<Vec<usize>>,
    arrows: HashSet<(usize, usize)>,
    /// Edges, in both directions, that the data push both ways.
    conflicts: HashSet<(usize, usize)>,
    /// Paths `a - middle - b`, with `a < b`, that may or may not be colliders.
    pub ambiguous: HashSet<(usize, usize, usize)>,
}

impl Pdag {
    pub fn new(n_genes: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut neighbours = vec![Vec::new(); n_genes];
        for (a, b) in pairs {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        neighbours.iter_mut().for_each(|list: &mut Vec<usize>| list.sort_unstable());
        Self {
            neighbours,
            children: vec![Vec::new(); n_genes],
            arrows: HashSet::new(),
            conflicts: HashSet::new(),
            ambiguous: HashSet::new(),
        }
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

    fn is_open(&self, a: usize, b: usize) -> bool {
        !self.points(a, b) && !self.points(b, a) && !self.in_conflict(a, b)
    }

    /// Directs edges all at once. One that is proposed both ways stays undirected; so does one that would close a cycle.
    /// Returns whether anything changed.
    pub fn direct(&mut self, proposals: BTreeSet<(usize, usize)>) -> bool {
        let before = self.arrows.len() + self.conflicts.len();
        for &(from, to) in &proposals {
            if !self.is_open(from, to) {
                continue;
            }
            if proposals.contains(&(to, from)) {
                self.conflicts.extend([(from, to), (to, from)]);
            } else if !reaches(&self.children, to, |gene| gene == from) {
                self.arrows.insert((from, to));
                self.children[from].push(to);
            }
        }
        self.arrows.len() + self.conflicts.len() > before
    }

    fn is_implied(&self, a: usize, b: usize) -> bool {
        let is_clear = |c: usize, d: usize| !self.adjacent(c, d) && !self.ambiguous.contains(&(c.min(d), a, c.max(d)));
        let others = || self.neighbours[a].iter().copied().filter(|&c| c != b);
        let feeders: Vec<usize> = others().filter(|&c| self.is_open(a, c) && self.points(c, b)).collect();
        others().any(|c| (self.points(c, a) && is_clear(c, b)) || (self.points(a, c) && self.points(c, b)))
            || feeders.iter().any(|&c| feeders.iter().any(|&d| c < d && is_clear(c, d)))
    }

    /// Applies the three rules until nothing changes.
    pub fn propagate(&mut self) {
        loop {
            let edges = self.neighbours.iter().enumerate().flat_map(|(a, list)| list.iter().map(move |&b| (a, b)));
            if !self.direct(edges.filter(|&(a, b)| self.is_open(a, b) && self.is_implied(a, b)).collect()) {
                return;
            }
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
    let mut graph = Pdag::new(n_genes, arcs.iter().copied());
    let mut parents = vec![Vec::new(); n_genes];
    arcs.iter().for_each(|&(parent, child)| parents[child].push(parent));
    let collides = |parent: usize, child: usize| {
        parents[child].iter().any(|&other| other != parent && !graph.adjacent(parent, other))
    };
    let certain =
        arcs.iter().copied().filter(|&(parent, child)| is_forced(parent, child) || collides(parent, child)).collect();
    graph.direct(certain);
    graph.propagate();
    arcs.iter().map(|&(parent, child)| graph.points(parent, child)).collect()
}
