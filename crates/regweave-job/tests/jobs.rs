//! Jobs as data.

use std::collections::HashSet;

use regweave::methods::REGISTRY;
use regweave::options::Options;
use regweave::{Context, Error};
use regweave_job::{Data, Job, Objects, Outputs, Resources, prepare_together};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/demo");

fn demo() -> Data {
    Data::File(format!("{DEMO}/expression.tsv").into())
}

#[test]
fn a_job_that_was_stored_gives_the_same_network() {
    let job: Job =
        serde_json::from_str(r#"{"method": "clr", "request": {"edges": 30, "bootstrap": 3}, "seed": 4}"#).unwrap();
    let stored: Job = serde_json::from_str(&serde_json::to_string(&job).unwrap()).unwrap();
    let [first, second] = [job, stored].map(|job| job.run(demo(), &Context::default()).unwrap());
    assert_eq!(first.network.edges.len(), 30);
    assert_eq!(first.network.numbers("support"), second.network.numbers("support"));
    assert_eq!(first.record.options, second.record.options);
}

#[test]
fn a_job_with_an_unknown_or_idle_option_is_refused() {
    for (text, expected) in [
        (r#"{"request": {"resampling": "replace"}}"#, "`resampling` has no effect"),
        (r#"{"input": {"regulator": "tfs.txt"}}"#, "Did you mean `regulators`"),
        (r#"{"methods": "clr"}"#, "unknown field"),
    ] {
        let message = serde_json::from_str::<Job>(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_reading_serves_only_jobs_with_its_lists() {
    let context = Context::default();
    let plain = Job::default();
    let mut listed = Job::default();
    listed.input.lists.regulators = Some(format!("{DEMO}/regulators.txt").into());
    let source = plain.read(demo(), Objects::default(), &context).unwrap();
    assert!(matches!(prepare_together(&[plain, listed], &source, &context), Err(Error::Usage(_))));
}

#[test]
fn no_two_options_of_a_job_share_a_name() {
    let job = Job::default();
    for entry in REGISTRY.iter() {
        let method = entry.with_defaults();
        let structs: [&dyn Options; 6] =
            [&*method, &job.request, &job.input, &job.prior, &Resources::default(), &Outputs::default()];
        let mut seen = HashSet::new();
        for field in structs.iter().flat_map(|options| options.fields()) {
            for name in [field.declaration.name].into_iter().chain(field.declaration.alias) {
                assert!(seen.insert(name), "{} has two options called {name}", entry.name);
            }
        }
    }
}

#[test]
fn two_names_of_one_new_file_are_not_two_outputs() {
    let outputs = Outputs {
        output: Some(format!("{DEMO}/new.tsv").into()),
        gene_table: Some(format!("{DEMO}/../demo/new.tsv").into()),
        ..Outputs::default()
    };
    assert!(outputs.check(&[]).unwrap_err().to_string().contains("named for two outputs"));
}
