//! The level of the vector instructions changes no result. These tests reach the kernels of `prepare` and of the
//! methods through whole runs.

use super::assert_same_at_every_level;
use crate::data::Expression;
use crate::methods::{REGISTRY, from_label};
use crate::prepare::{Annotations, Preparation, prepare};
use crate::simulate::{Experiment, Simulation};
use crate::{Context, Request, infer};

fn prepared(kind: Experiment) -> Expression {
    let context = Context::default();
    let simulated = Simulation { genes: 35, samples: 105, kind, ..Simulation::default() }.run(&context).unwrap();
    prepare(simulated.table, &Annotations::default(), &Preparation::default(), &context).unwrap().expression
}

#[test]
fn preparation_gives_the_same_values_at_every_level() {
    for kind in [Experiment::Steady, Experiment::Knockout, Experiment::Counts] {
        assert_same_at_every_level(&format!("{kind:?}"), || {
            let data = prepared(kind);
            data.block(0..data.n_genes(), &|_| {})
        });
    }
}

#[test]
fn every_method_gives_the_same_network_at_every_level() {
    let data = prepared(Experiment::TimeSeries);
    // The first needs a list of regulators, and the second comes below with fewer trees.
    let left_out = ["asymmetric-n", "forest"];
    let defaults = REGISTRY.iter().map(|entry| entry.name).filter(|name| !left_out.contains(name));
    let variants = ["forest:trees=20", "forest:trees=20:candidates=21", "wgcna:tom", "spca:estimator=binned"];
    for label in defaults.chain(variants) {
        let (_, method) = from_label(label).unwrap();
        assert_same_at_every_level(label, || {
            infer(&*method, &data, &Request::default(), &Context::default()).unwrap().edges
        });
    }
}
