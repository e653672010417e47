//! Path consistency: SPCA (Entropy 24:693, 2022), PCA-PMI (Zhao et al. 2016), PCA-CMI (Zhang et al. 2012) and
//! CMI2NI (Zhang et al. 2015).
//!
//! # The published algorithm
//!
//! If x acts on y only through z, then x and y are dependent, but no longer once z is known. One *pass* removes such
//! edges:
//!
//! ```text
//! level 0:  join every pair whose mutual information is at least ε
//! level k = 1, 2, ...:
//!     for each edge x-y, by the position of its earlier gene in the order, and then of its later one:
//!         for each set of k common neighbours of x and y:  measure the dependence of x and y given the set
//!         if the largest of those values is below ε:  remove the edge, at once
//! ```
//!
//! An edge without k common neighbours is left alone. A removal takes common neighbours from the edges that come later,
//! so the result depends on the order of the genes. The single passes accept that. SPCA runs a pass under each of 1,000
//! random orders and combines the results.
//!
//! # How a thousand orders cost about as much as one
//!
//! The costly part is the values: level k has (edges) × (common neighbours choose k) of them. But an edge's value given
//! a set is the same in every order. Orders differ only in which sets are still there when the edge's turn comes. So
//! the engine takes all orders through a level together:
//!
//! 1. It computes each edge's values once, and keeps the best few sets, its *witnesses*.
//! 2. It holds "in which orders is this edge there" as a bit mask, so a few ANDs tell in which orders a witness is
//!    there.
//! 3. It decides every edge from its witnesses, and does so again wherever a neighbouring edge changed, until none
//!    does.
//!
//! The result is exactly that of running the passes one by one; `tests.rs` compares the two.
//!
//! # Vocabulary
//!
//! | word | meaning |
//! | --- | --- |
//! | order | An order of the genes. |
//! | level | The size of the conditioning sets. The papers, the manual and `--max-order` call this the order too. |
//! | corner | A common neighbour of an edge's two ends: the third corner of a triangle. |
//! | set | A conditioning set: as many corners as the level says. |
//! | present | A corner is present in an order if both its edges are still there at the turn of the edge being tested. A set is if all its corners are. |
//! | value | The dependence of an edge's ends given a set, in nats. |
//! | key | A stand-in for a value that is cheaper to compute. The set with the highest key is the *best*. |
//! | witness | One of an edge's best sets, kept so that it need not be computed again. |
//! | decisive | A set that settles the edge's fate by itself, if it is present. |
//! | mask | A set of orders, with one bit for each. |
//! | fate | The orders in which an edge is there before a level, and after it. |
//! | tally | What became of an edge, summed over all orders. |
//!
//! # The files, from the top down
//!
//! | file | job |
//! | --- | --- |
//! | `spca.rs`, `single_pass.rs` | The methods: from tallies to a ranked network. |
//! | `options.rs` | The options that they share. |
//! | `run.rs` | A whole run: level 0, the passes, and the pairs that are listed. |
//! | `epsilon.rs` | Level 0: chooses ε, and lists the pairs that reach it. |
//! | `bracket.rs` | The search for the ε that leaves `--edges M` edges. |
//! | `setup.rs` | Joins the data and the options to the engine, and estimates costs. |
//! | `engine.rs` | Takes batches of orders through the levels. |
//! | `level.rs` | One level under all orders of a batch: steps 2 and 3 above. **This is the heart.** |
//! | `scan.rs` | Finds an edge's best sets: step 1. |
//! | `tally.rs` | Sums each edge's values over the orders. |
//! | `conditioning.rs` | The trait that gives the key of each set. `gaussian.rs` and `counted.rs` implement it. |
//! | `patches.rs` | The correlations that `gaussian.rs` needs, if the whole matrix is not at hand. |
//! | `graph.rs`, `orders.rs`, `mask.rs` | The graph and its corners; gene orders; sets of orders. |
//!
//! # Where we depart from the papers
//!
//! The papers take ε as given. By default we take it from the [significance](crate::significance) of the pairs, and
//! with `--edges M` we search for it. `--rule min` removes an edge if its *smallest* value is below ε. `--stable` makes
//! removals count only from the next level on, as in PC-stable, so that all orders agree.
//! `docs/methods/path-consistency.md` has the formulas of the measures and our reproduction of the paper's figures.

mod bracket;
mod conditioning;
mod counted;
mod engine;
mod epsilon;
mod gaussian;
mod graph;
mod level;
mod mask;
mod options;
mod orders;
mod patches;
mod run;
mod scan;
mod setup;
mod single_pass;
mod spca;
mod tally;
#[cfg(test)]
mod tests;

pub use options::{Pass, Rule};
pub use single_pass::{Cmi2ni, PcaCmi, PcaPmi, SinglePass};
pub use spca::{Criterion, Spca};
