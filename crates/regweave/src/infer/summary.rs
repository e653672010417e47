//! The lines of the summary that every method gets.

use serde_json::json;

use crate::data::{EDGES_PER_GENE, Expression, Network, Note, NoteKind};
use crate::methods::Method;
use crate::{examples, structure};

/// A user reads about this many of the best edges.
const TOP: usize = 100;
/// Among fewer edges, a share says too little.
const FEWEST_EDGES: usize = 20;
/// Ribosomal and mitochondrial genes are about one in a hundred, so this share of the edges is far more than theirs.
const FILLING_SHARE: f64 = 0.25;

/// Names the `spiky` genes, and says what became of their spikes.
pub(super) fn spikes(spiky: &[usize], method: &dyn Method, data: &Expression) -> Note {
    let outcome = if method.is_as_published() {
        "The published algorithm takes those values as they are; with `--edges M` in place of `--epsilon` they are clipped"
    } else {
        "Those values are clipped, so that no edge rests on them; `--without clipping` keeps them"
    };
    let names = examples(spiky.iter().map(|&gene| &data.genes()[gene]));
    let count = spiky.len();
    Note::new(format!("{count} genes have much of their variance in three samples or fewer: {names}. {outcome}"))
}

/// Whether a symbol, in any letter case, is that of a ribosomal protein (RPL13A, Rps4x, RPLP0, RPSA, and in bacteria rplB,
/// rpsC, rpmA) or of a gene on the mitochondrial genome (MT-CO1, mt-Nd1).
fn is_ribosomal_or_mitochondrial(symbol: &str) -> bool {
    let symbol = symbol.to_ascii_uppercase();
    if symbol.starts_with("MT-") {
        return true;
    }
    let Some(subunit) = ["RPL", "RPS", "RPM"].iter().find_map(|start| symbol.strip_prefix(start)) else { return false };
    // The kinases of protein S6 are named after it.
    let is_kinase = subunit.starts_with("6K");
    !is_kinase && (subunit.len() == 1 || subunit.contains(|symbol: char| symbol.is_ascii_digit()))
}

/// A note if ribosomal or mitochondrial genes fill the top of the network.
pub(super) fn housekeeping(network: &Network) -> Option<Note> {
    let top = &network.edges[..network.edges.len().min(TOP)];
    let is_one = |gene: u32| is_ribosomal_or_mitochondrial(&network.genes[gene as usize]);
    let touching = top.iter().filter(|edge| is_one(edge.source) || is_one(edge.target)).count();
    if top.len() < FEWEST_EDGES || (touching as f64) < FILLING_SHARE * top.len() as f64 {
        return None;
    }
    Some(Note::new(format!(
        "{touching} of the best {} edges touch a ribosomal or mitochondrial gene. Those follow growth and the quality of a sample more than regulation; `--exclude-genes` leaves out a list of them, such as RPL*, RPS* and MT-*",
        top.len()
    )))
}

/// Adds the network's size, density and range of degrees to its notes and its diagnostics.
pub(super) fn describe_size(network: &mut Network, data: &Expression) {
    let edges = network.network_edges().count();
    let degrees = structure::degrees(network.genes.len(), network.network_edges());
    let least = degrees.iter().min().copied().unwrap_or(0);
    let most = degrees.iter().max().copied().unwrap_or(0);
    let connected = degrees.iter().filter(|&&degree| degree > 0).count();
    let density = degrees.iter().sum::<usize>() as f64 / 2.0 / data.n_pairs() as f64;

    let is_explained = network.notes.iter().any(|note| note.kind == NoteKind::NoEdges);
    if edges == 0 && !is_explained {
        let text = "no edge passes this method's own test. `--edges M` lists the best M all the same";
        network.notes.push(Note::no_edges(text));
    }
    network.notes.push(Note::new(format!(
        "network: {edges} edges on {connected} genes, density {density:.2e}, degrees {least} to {most}"
    )));
    let others = network.edges.len() - edges;
    if others > 0 && network.kept().is_some() {
        network.notes.push(Note::new(format!("the other {others} rows are marked `kept` 0")));
    } else if others > 0 {
        network.notes.push(Note::new(format!(
            "those are the best {EDGES_PER_GENE} per gene, which stand for a ranking in degrees and modules; the other {others} rows follow them. `--edges M` chooses the cut"
        )));
    }
    let size = json!({ "edges": edges, "genes": connected, "density": density, "degrees": [least, most] });
    network.record("network", size);
}

#[test]
fn symbols_are_told_apart() {
    for symbol in ["RPL13A", "Rps4x", "RPLP0", "RPSA", "rplB", "rpmA", "MT-CO1", "mt-Nd1"] {
        assert!(is_ribosomal_or_mitochondrial(symbol), "{symbol}");
    }
    for symbol in ["RPS6KA1", "MTOR", "MT2A", "RPA1", "rpoS", "RPL"] {
        assert!(!is_ribosomal_or_mitochondrial(symbol), "{symbol}");
    }
}
