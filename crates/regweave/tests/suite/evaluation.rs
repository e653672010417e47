use regweave::data::{Edge, Network};
use regweave::evaluate::{Class, Evaluation, Truth, classify, evaluate};

use crate::common::*;

/// Arrows between the genes A to D.
fn network(edges: &[(&str, f64)]) -> Network {
    let edge = |&(pair, score): &(&str, f64)| {
        Edge::arrow(usize::from(pair.as_bytes()[0] - b'A'), usize::from(pair.as_bytes()[1] - b'A'), score)
    };
    Network { genes: words("A B C D"), edges: edges.iter().map(edge).collect(), ..Network::default() }
}

fn truth(pairs: &str) -> Truth {
    Truth { edges: words(pairs).iter().map(|pair| (pair[..1].into(), pair[1..].into())).collect(), absent: Vec::new() }
}

fn scored(options: &str) -> Evaluation {
    // A hit, a tie between a miss and a hit, a miss; one true edge is not listed. Repeats and self-loops do not count.
    evaluate(
        &network(&[("AB", 3.0), ("BA", 2.0), ("BC", 2.0), ("DA", 1.0), ("AB", 0.5)]),
        &truth("AB BC AC AB CC"),
        &with_options(options),
    )
    .unwrap()
}

#[test]
fn ties_and_unlisted_pairs() {
    let Evaluation { directed, undirected, .. } = scored("");
    assert_eq!((directed.pairs, directed.true_pairs, undirected.pairs), (12, 3, 6));
    assert_close(directed.auroc, (9.0 + 8.5 + 3.5) / 27.0, 1e-12);
    assert_close(directed.average_precision, (1.0 + 2.0 / 3.0 + 0.25) / 3.0, 1e-12);
    assert_close(directed.early_precision, 2.0 / 3.0, 1e-12);
    assert_eq!((directed.cut.tp, directed.cut.fp, directed.cut.tn, directed.cut.r#fn), (2, 2, 7, 1));
    assert_close(directed.cut.f1, 4.0 / 7.0, 1e-12);
    assert_close(undirected.average_precision, (2.0 + 0.5) / 3.0, 1e-12);
}

#[test]
fn conventions() {
    // The unlisted pairs follow one by one, each an eighth of a hit.
    let tail: f64 = (0..80_000)
        .map(|step| 4.0 + (f64::from(step) + 0.5) / 1e4)
        .map(|rank| (2.0 + (rank - 4.0) / 8.0) / rank / 8e4)
        .sum();
    assert_close(scored("--convention=dream4").directed.aupr, (1.0 + (1.0 - 1.5f64.ln()) + tail) / 3.0, 1e-9);

    // A, B and C regulate (C itself), and D has no true edge.
    let dream5 = scored("--convention=dream5");
    assert_eq!((dream5.directed.pairs, dream5.ignored_edges), (6, 1));
    let hits = [1.0, 1.0, 2.0, 7.0 / 3.0, 8.0 / 3.0, 3.0];
    let area: f64 = (1..6)
        .map(|at| (hits[at] - hits[at - 1]) * (hits[at] / (at + 1) as f64 + hits[at - 1] / at as f64) / 2.0)
        .sum();
    assert_close(dream5.directed.aupr, area / 2.0, 1e-9);

    assert_close(
        scored("--convention=beeline").directed.aupr,
        (1.0 + (1.0 + 2.0 / 3.0) / 2.0 + (2.0 / 3.0 + 0.5) / 2.0) / 3.0,
        1e-12,
    );
    assert_eq!(scored("--pairs=known").directed.pairs, 4);
}

#[test]
fn edges_are_classed_by_the_reference() {
    let classes = classify(&network(&[("BA", 4.0), ("BC", 3.0), ("AD", 2.0), ("CD", 1.0)]), &truth("AB AC BD"));
    assert_eq!(classes, [Class::Known, Class::SharedRegulator, Class::Indirect, Class::New]);
}

#[test]
fn a_reference_of_other_genes_is_refused() {
    assert!(
        evaluate(&network(&[("AB", 1.0)]), &truth("XY"), &Default::default())
            .unwrap_err()
            .to_string()
            .contains("share no gene")
    );
}
