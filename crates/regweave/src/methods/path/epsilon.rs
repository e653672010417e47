//! Level 0: chooses ε, and lists the pairs whose mutual information reaches it.
//!
//! | the user gives | ε |
//! | --- | --- |
//! | `--epsilon` | As given. |
//! | `--edges M` | [Searched](super::bracket), so that a pass leaves about M edges. |
//! | neither | The default threshold of significance, or a higher one if that admits more than 5 pairs per gene. |

use super::bracket::{Bracket, Trial};
use super::engine::Goal;
use super::orders::Orders;
use super::setup::{PairGraph, Setup};
use crate::data::{Edge, Note};
use crate::measure::pairs::ByStrength;
use crate::significance::{DefaultThreshold, PAIRS_PER_GENE, information_after};
use crate::{Edges, Error, Result};

/// The most pairs that may pass level 0, which bounds the memory of their list.
const MOST_PAIRS: usize = 20_000_000;
/// Pairs are listed from this share below ε, so that rounding loses none that lies on it.
const ROUNDING: f64 = 1e-9;
/// The search for ε ends after this many trials at the latest. It usually needs a few; this only bounds the time.
const MOST_TRIALS: usize = 24;
/// A trial runs at most this many random orders. Their edge counts differ little, so a few give the mean.
const ORDERS_PER_TRIAL: usize = 8;
/// The search tries no graph whose tests would take more nanoseconds than this: ten seconds. Where that limit is
/// reached it decides ε, so changing it or the estimate of a test's cost changes such networks. `--max-work` does not move it.
const MOST_NANOS_PER_TRIAL: f64 = 1e10;
/// Each listing of pairs takes a pass over all of them. So the search lists this many per wanted edge at the start,
const FIRST_LISTING: usize = 16;
/// and this many times what a trial needs if it runs out.
const LATER_LISTING: usize = 4;

/// Where the passes start from.
pub(super) struct LevelZero {
    /// The threshold of each level from 0; the last one holds for all higher levels.
    pub epsilons: Vec<f64>,
    /// The pairs that reach the first threshold, strongest first, and possibly some more.
    pub ranked: Vec<Edge>,
    /// Tells the user how ε was chosen.
    pub note: Option<Note>,
    /// The test of significance, if ε came from that.
    pub significance: Option<DefaultThreshold>,
}

impl LevelZero {
    pub fn new(setup: &Setup) -> Result<Self> {
        if !setup.pass.epsilon.is_empty() {
            Self::as_given(setup)
        } else if let Edges::Best(count) = setup.task.edges {
            Self::for_edge_count(setup, count)
        } else {
            Self::by_significance(setup)
        }
    }

    fn as_given(setup: &Setup) -> Result<Self> {
        let epsilons = setup.pass.epsilon.clone();
        let epsilon = epsilons[0];
        let floor = setup.pair_measure().scale().strength_of(epsilon) * (1.0 - ROUNDING);
        let ranked = setup.pairs().best(MOST_PAIRS + 1, floor, &ByStrength, &setup.pairs_context)?;
        if ranked.len() > MOST_PAIRS {
            return Err(Error::TooLarge(format!(
                "more than {MOST_PAIRS} pairs pass `--epsilon {epsilon}`. Use a larger one, `--regulators` or `--genes`"
            )));
        }
        Ok(Self { epsilons, ranked, note: None, significance: None })
    }

    fn by_significance(setup: &Setup) -> Result<Self> {
        let mut significance =
            DefaultThreshold::new(setup.task.data, setup.pair_measure(), setup.pass, &setup.pairs_context)?;
        let ranked = std::mem::take(&mut significance.strongest);
        let epsilon = significance.density_cap.unwrap_or(significance.information);

        let admitted = setup.count_reaching(&ranked, epsilon);
        let reason = if significance.density_cap.is_some() {
            format!("at most {PAIRS_PER_GENE} per gene")
        } else {
            "all that hold the false discovery rate at 5%; `--edges M` asks for more".to_owned()
        };
        let note = Note::new(format!("epsilon {epsilon:.4} admits the {admitted} strongest pairs: {reason}"));
        let note = (admitted > 0).then_some(note);
        Ok(Self { epsilons: vec![epsilon], ranked, note, significance: Some(significance) })
    }

    fn for_edge_count(setup: &Setup, wanted: usize) -> Result<Self> {
        let most_pairs = setup.pairs().count().min(MOST_PAIRS);
        // Conditioning only removes edges, so it takes at least as many pairs as edges are wanted.
        let mut admitted = wanted.min(most_pairs);
        let mut ranked = setup.pairs().strongest(FIRST_LISTING * admitted + 1, &setup.pairs_context)?;
        let mut bracket = Bracket::new(wanted, most_pairs);
        for _ in 0..MOST_TRIALS {
            if admitted >= ranked.len() && ranked.len() < most_pairs {
                ranked = setup.pairs().strongest(LATER_LISTING * admitted, &setup.pairs_context)?;
            }
            match try_admitting(setup, &ranked, admitted)? {
                Some(trial) => bracket.record(trial),
                None => bracket.record_too_costly(admitted),
            }
            let Some(next) = bracket.next_pairs() else { break };
            admitted = next;
        }

        let epsilon = information_after(&ranked, bracket.best_pairs(), setup.pair_measure().scale());
        let note = match bracket.largest_affordable() {
            Some(Trial { edges, .. }) => format!(
                "epsilon {epsilon:.4} is the lowest that is not too costly; it leaves about {edges:.0} edges, and the rest of the {wanted} come from the ranking"
            ),
            None => format!("epsilon {epsilon:.4} leaves closest to {wanted} edges"),
        };
        Ok(Self { epsilons: vec![epsilon], ranked, note: Some(Note::new(note)), significance: None })
    }
}

/// Runs a few passes at the ε that admits the first `admitted` of the `ranked` pairs. `None` if that would be too
/// costly.
fn try_admitting(setup: &Setup, ranked: &[Edge], admitted: usize) -> Result<Option<Trial>> {
    let graph = PairGraph::new(setup.task.data.n_genes(), &ranked[..admitted]).graph;
    if setup.early_tests(&graph) * setup.nanos_per_test() > MOST_NANOS_PER_TRIAL {
        return Ok(None);
    }
    let orders = match setup.orders {
        Orders::Random { count, seed } => Orders::Random { count: count.min(ORDERS_PER_TRIAL), seed },
        orders => orders,
    };
    let epsilon = information_after(ranked, admitted, setup.pair_measure().scale());
    let counts = setup.run_engine(&graph, &[epsilon], orders, Goal::Counts, &setup.pairs_context.inner())?.counts;
    Ok(Some(Trial { pairs: admitted, edges: counts.iter().sum::<usize>() as f64 / counts.len() as f64 }))
}
