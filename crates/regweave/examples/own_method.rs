//! Adds a method from outside the library: each gene's few most correlated regulators.
//!
//!     cargo run --release --example own_method

use regweave::data::{Edge, Network};
use regweave::measure::Correlation;
use regweave::methods::{Method, Task};
use regweave::options::Options;
use regweave::{Context, Request, Result};

/// Deriving `Options` gives the struct its `Default` and its `validate`. The doc comments are the help.
#[derive(Debug, Options)]
struct Closest {
    /// How many regulators each gene gets
    #[option(default = 2, range = 1..=100)]
    parents: usize,
    /// The coefficient
    #[option(default = Correlation::Pearson)]
    correlation: Correlation,
}

impl Method for Closest {
    fn run(&self, task: &Task) -> Result<Network> {
        let Task { data, context, .. } = *task;
        let measure = self.correlation.measure(data, context)?;

        // Genes are numbers, and the regulators are those below `n_regulators`.
        let edges_to = |target: usize| {
            let mut edges = Vec::new();
            for regulator in (0..data.n_regulators()).filter(|&regulator| regulator != target) {
                let r = measure.pair(regulator.min(target), regulator.max(target));
                edges.push(Edge::arrow(regulator, target, r.abs()).signed(r));
            }
            edges.sort_by(Edge::rank);
            edges.truncate(self.parents);
            edges
        };
        // `map` spreads the genes over the threads, shows progress and can be cancelled.
        let by_target = context.map("choosing regulators", 0..data.n_genes(), || (), |(), target| edges_to(target))?;

        // This method decides its own edges, so it marks them as kept. One that only ranks would list `task.length()`.
        Ok(Network::of(by_target.concat()).keeping(|_, _| true))
    }

    fn is_linear(&self) -> bool {
        self.correlation == Correlation::Pearson
    }
}

fn main() -> Result<()> {
    let data = regweave::simulate::example();
    let context = Context::default();

    // Cuts, signs and resampling work as for any other method.
    let request = Request { bootstrap: Some(20), ..Request::default() };
    let network = regweave::infer(&Closest::default(), &data, &request, &context)?;
    let support = network.numbers("support").unwrap_or_default();
    for (edge, support) in network.edges.iter().zip(support).take(5) {
        let (source, target) = edge.ends();
        println!("{}\t{}\t{:.3}\t{support}", network.genes[source], network.genes[target], edge.score);
    }
    assert_eq!(network.edges.len(), 2 * data.n_genes());
    assert!(support[0] > 0.9);

    let refusal = regweave::infer(&Closest { parents: 0, ..Closest::default() }, &data, &request, &context);
    assert!(refusal.is_err_and(|error| error.to_string().starts_with("`parents` must be a whole number from 1")));
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
