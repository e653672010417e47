//! Tells the user when ribosomal or mitochondrial genes fill the top of a network.

use crate::data::Network;

/// So many of the best edges are looked at, and at least a fifth of that.
const TOP: usize = 100;
/// Such genes are about one in a hundred, so this share of the edges is far more than theirs.
const FILLING: f64 = 0.25;

/// Whether a symbol, in any letter case, is that of a ribosomal protein (RPL13A, Rps4x, RPLP0, RPSA, and in bacteria rplB,
/// rpsC, rpmA) or of a gene on the mitochondrial genome (MT-CO1, mt-Nd1).
fn is_ribosomal_or_mitochondrial(symbol: &str) -> bool {
    let symbol = symbol.to_ascii_uppercase();
    let subunit = ["RPL", "RPS", "RPM"].iter().find_map(|start| symbol.strip_prefix(start));
    // The kinases of protein S6 are named after it.
    let is_subunit =
        |rest: &str| !rest.starts_with("6K") && (rest.len() == 1 || rest.contains(|c: char| c.is_ascii_digit()));
    symbol.starts_with("MT-") || subunit.is_some_and(is_subunit)
}

pub(super) fn note(network: &Network) -> Option<String> {
    let top = &network.edges[..network.edges.len().min(TOP)];
    let is_one = |gene: usize| is_ribosomal_or_mitochondrial(&network.genes[gene]);
    let touching = top.iter().filter(|edge| is_one(edge.ends().0) || is_one(edge.ends().1)).count();
    (top.len() >= TOP / 5 && touching as f64 >= FILLING * top.len() as f64).then(|| {
        format!(
            "{touching} of the best {} edges touch a ribosomal or mitochondrial gene. Those follow growth and the quality of a sample more than regulation; --exclude-genes leaves out a list of them, such as RPL*, RPS* and MT-*",
            top.len()
        )
    })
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
