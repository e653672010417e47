//! Builds an `Expression` from a matrix in memory, and infers a network from it.
//!
//!     cargo run --release --example from_matrix

use regweave::data::{Table, Values};
use regweave::methods::Spca;
use regweave::prepare::{Annotations, Preparation, prepare};
use regweave::{Context, Request, Result};

const N_SAMPLES: usize = 200;

/// A wave that stands in for one gene's own variation.
fn wave(frequency: f64, sample: usize) -> f64 {
    (frequency * (sample * sample) as f64).sin()
}

fn main() -> Result<()> {
    // Samples in rows, as most programs hold them. TF drives A, A drives B, and C is on its own.
    let genes = ["TF", "A", "B", "C"].map(String::from).to_vec();
    let mut matrix = Vec::new();
    for sample in 0..N_SAMPLES {
        let regulator = wave(0.7, sample);
        let a = regulator + 0.6 * wave(1.3, sample);
        let b = -a + 0.6 * wave(2.1, sample);
        matrix.extend([regulator, a, b, wave(2.9, sample)]);
    }

    // A `Table` has its values gene by gene. `Values::Sparse` takes compressed rows in the same way.
    let values = Values::Dense(matrix).transposed(genes.len());
    let table = Table::new(genes, Table::numbered("S", N_SAMPLES), values)?;

    // `prepare` makes the `Expression`: it judges the values and the samples, and sets aside what cannot be used.
    let context = Context::default();
    let prepared = prepare(table, &Annotations::default(), &Preparation::default(), &context)?;
    for note in &prepared.notes {
        eprintln!("{note}");
    }

    let network = regweave::infer(&Spca::default(), &prepared.expression, &Request::default(), &context)?;
    let mut found = Vec::new();
    for edge in network.network_edges() {
        let (source, target) = edge.ends();
        println!("{}\t{}\t{:.3}\t{}", network.genes[source], network.genes[target], edge.score, edge.sign);
        found.push((network.genes[source].as_str(), network.genes[target].as_str(), edge.sign));
    }
    // TF and B correlate too, but A explains that.
    found.sort_unstable();
    assert_eq!(found, [("A", "B", -1), ("A", "TF", 1)]);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
