//! Decides which edges are significant, that is, stronger than what unrelated genes show.
//!
//! # The idea
//!
//! A table of 20,000 genes has 200 million pairs, so some unrelated genes will look very much alike. Textbook p-values
//! do not say how much, because they assume independent, equally noisy, Gaussian samples. This module measures it
//! instead:
//!
//! 1. **Shuffle** each gene on its own. The copies are unrelated, but keep what the samples do to every gene.
//! 2. **Draw the null**: compute the method's own statistic for pairs of copies, and pool the values.
//! 3. **Read off p-values**: a real pair's p-value is the share of those values that reach its own.
//! 4. **Apply the rule**: admit as many edges as keeps the expected share of unrelated ones within a stated rate.
//! 5. **Apply the rule again** after the method has pruned its edges. Pruning removes related pairs and spares
//!    unrelated ones, so without this step the rate would not hold for the edges that are written.
//!
//! That guards against noise. It does not show that a link is direct.
//!
//! # Vocabulary
//!
//! | word | meaning |
//! | --- | --- |
//! | information | Mutual information in nats. Nulls are kept on this scale; a correlation r has -½ ln(1 - r²). |
//! | strength | A pair's value on its measure's own scale: the size of a correlation, or information. |
//! | null | The distribution of a statistic among unrelated genes. A *draw* is one value from it. |
//! | stage | One batch of draws. Larger stages are drawn only when a smaller p-value must be resolved. |
//! | tier | The genes whose tails are about equally heavy. Each tier has a null of its own. |
//! | rate | The false discovery rate: the expected share of admitted edges that join unrelated genes. |
//! | level | The largest *p-value* that is admitted. |
//! | threshold | The least *information* or *strength* that is admitted. A null turns a level into one. |
//! | q-value | The least rate at which an edge would be admitted. |
//! | to hold the rate | Step 5. |
//!
//! # What a method calls
//!
//! | type | file | for |
//! | --- | --- | --- |
//! | [`Test`] | `test.rs` | Methods that test all pairs at `--alpha`, such as `correlation` and `aracne`. |
//! | `DefaultThreshold` | `default_threshold.rs` | Methods with a criterion of their own, such as `spca` and `glasso`. It gives their default threshold. |
//! | `Evidence`, `Verdicts` | `evidence.rs`, `verdicts.rs` | The consensus, which has several tests of each edge. |
//!
//! # What those are built from
//!
//! | step | file | job |
//! | --- | --- | --- |
//! | 1 | `shuffle.rs` | Makes unrelated copies of genes. |
//! | 1 | `waves.rs` | Randomises the part of a gene that replicates or successive time points share. |
//! | 2 | `tiers.rs` | Sorts genes into tiers by their kurtosis. |
//! | 2 | `null.rs` | Decides how many stages of a null are drawn, and how large. |
//! | 2 | `pairs.rs` | Draws the null of a measure between two genes, for each tier. |
//! | 2 | `triplets.rs` | Draws the null of conditional information among three genes. |
//! | 3 | `tail.rs` | Turns draws into p-values and thresholds. |
//! | 4, 5 | `rule.rs` | The rule, with its derivation. |
//! | 1 to 3 | `moves.rs` | A fitted null for perturbation screens, which have too few samples per perturbation to shuffle. |
//!
//! To learn the module, read `rule.rs`, `tail.rs`, `pairs.rs` and `test.rs`, in that order. `docs/significance.md`
//! gives the rates that are realised on simulated tables.

mod default_threshold;
mod evidence;
mod moves;
mod null;
mod pairs;
mod rule;
mod shuffle;
mod tail;
mod test;
mod tiers;
mod triplets;
mod verdicts;
mod waves;

pub(crate) use default_threshold::{DefaultThreshold, PAIRS_PER_GENE, information_after};
pub(crate) use evidence::Evidence;
pub(crate) use moves::MoveNoise;
pub(crate) use pairs::PairNull;
pub(crate) use rule::Rule;
pub use test::{Correction, Test};
pub(crate) use test::{MOST_SIGNIFICANT, Tested};
pub(crate) use triplets::shuffled_conditional_threshold;
pub(crate) use verdicts::Verdicts;
