//! Shards and checkpoints give the bytes of a single run, for every method of the registry.

use regweave::methods::REGISTRY;

use crate::folder::Folder;

/// Each method with the words that it needs, on a time series with enough genes for several tiles of pairs.
fn jobs(folder: &Folder) -> impl Iterator<Item = String> {
    folder.run("simulate --genes 600 --samples 84 --kind time-series -o large");
    folder.run("simulate --genes 30 --samples 84 --kind time-series -o small");
    REGISTRY.iter().flat_map(|entry| {
        let method = entry.with_defaults();
        let mut words = format!("infer {}", entry.name);
        if method.has_option("trees") {
            words += " --trees 10";
        }
        let on = |data: &str| format!("{words} {data}/expression.tsv --regulators {data}/regulators.txt --edges 300");
        let whole = method.can_split().then(|| on("large"));
        let resampled = format!("{} --samples small/samples.tsv --bootstrap 4", on("small"));
        whole.into_iter().chain([resampled])
    })
}

#[test]
fn shards_and_checkpoints_give_the_same_bytes() {
    let folder = Folder::with_demo();
    for job in jobs(&folder) {
        let expected = folder.run(&job).out;
        assert!(expected.lines().count() > 20, "{job}");
        for number in 1..=3 {
            folder.run(&format!("{job} --shard {number}/3 -o part{number}"));
        }
        assert!(folder.run("merge part3 part1 part2").out == expected, "{job}");
        assert!(folder.run(&format!("{job} --checkpoint kept")).out == expected, "{job}");
    }
}

#[test]
fn a_method_that_cannot_be_split_says_so_before_it_reads() {
    let folder = Folder::with_demo();
    for entry in REGISTRY.iter().filter(|entry| !entry.with_defaults().can_split()) {
        let message = folder.refusal(&format!("infer {} absent.tsv --shard 1/2 -o part", entry.name), 2);
        assert!(message.contains("cannot be split"), "{message}");
    }
}
