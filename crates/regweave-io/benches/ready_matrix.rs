//! Times the methods that other programs run on a ready matrix of mutual information. For `benches/speed.py`.
//!
//! Usage: `ready_matrix TABLE aracne|mrnet|mrnet-all`. Prints the seconds on one thread, the edges and their total score.

use std::time::Instant;

use regweave::measure::{Correlation, PairMatrix};
use regweave::methods::{Aracne, Mrnet};
use regweave::{Context, Result};

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().collect();
    let [_, path, method, ..] = &words[..] else { return Ok(()) };
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).build_global();
    let (table, context) =
        (regweave_io::read_table(path.as_ref(), &Default::default(), &Default::default())?.table, Context::default());
    let data = regweave::prepare::prepare(table, &Default::default(), &Default::default(), &context)?.expression;
    let matrix = PairMatrix::information(&*Correlation::Pearson.measure(&data, &context)?, data.n_genes(), &context)?;
    let started = Instant::now();
    let edges = match method.as_str() {
        "aracne" => Aracne::default().on_matrix(&matrix, &context)?,
        _ => Mrnet::default().on_matrix(&matrix, if method == "mrnet" { 100_000 } else { usize::MAX }, &context)?,
    };
    println!(
        "{} {} {}",
        started.elapsed().as_secs_f64(),
        edges.len(),
        edges.iter().take(100_000).map(|edge| edge.score).sum::<f64>()
    );
    Ok(())
}
