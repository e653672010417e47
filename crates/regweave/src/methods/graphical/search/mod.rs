//! Sparse-candidate tabu search over acyclic graphs (Friedman, Nachman and Pe'er 1999), for `bn`, `sem` and `dbn`.
//!
//! A graph's score is its Gaussian log-likelihood, less a penalty for each edge. The search works in rounds. A round
//! gives each variable a few candidate parents, and then adds, deletes and reverses edges among those, the best move
//! first. At a local maximum it goes on downhill for a while, without returning to a recent graph.
//!
//! Choosing a variable's candidates takes one pass over all sources. A move then costs at most two regressions, because
//! the score is a sum over variables and a move changes the parents of at most two.
//!
//! | file | job |
//! | --- | --- |
//! | `options.rs` | The user's options, and the penalty per edge. |
//! | `problem.rs` | What is searched, and what a change of parents gains. |
//! | `family.rs` | One variable's edges and possible moves. |
//! | `reach.rs` | Which variable reaches which, so that a cycle is one look-up. |
//! | `tabu.rs` | The rounds and the moves. |

mod family;
mod options;
mod problem;
mod reach;
mod tabu;

pub(super) use options::EdgeCost;
pub use options::{Penalty, SearchOptions};
pub(super) use problem::Problem;
pub(super) use tabu::best_parents;
