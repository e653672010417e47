//! Every level of vector instructions that the processor has gives the same bytes.

use regweave::methods::REGISTRY;

use crate::folder::{Folder, finish};

#[test]
fn every_level_gives_the_same_bytes() {
    let folder = Folder::with_demo();
    folder.run("simulate --genes 48 --samples 147 --kind time-series -o series");
    let on_series = "series/expression.tsv --samples series/samples.tsv --regulators series/regulators.txt --edges all";
    let mut jobs: Vec<String> = REGISTRY.iter().map(|entry| format!("infer {} {on_series}", entry.name)).collect();
    // Values with few digits give neighbours at equal distances, which each width of vector must count alike.
    folder.run("simulate --genes 200 --samples 300 -o rounded");
    jobs.push("infer rn rounded/expression.tsv --estimator knn --kraskov 2 --neighbours 5 --threshold 0.0001".into());
    for job in jobs {
        let expected = folder.run(&job).out;
        for level in ["scalar", "avx2"] {
            assert!(finish(folder.command(&job).env("REGWEAVE_SIMD", level), 0).out == expected, "{job} at {level}");
        }
    }
}

#[test]
fn an_unknown_level_is_refused() {
    let folder = Folder::with_demo();
    let written = finish(folder.command("infer clr expression.tsv").env("REGWEAVE_SIMD", "sse"), 2);
    assert!(written.err.contains("must be scalar, avx2 or avx512"), "{}", written.err);
}
