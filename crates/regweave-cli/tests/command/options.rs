//! Bad options and bad files each get their message and their exit code.

use regweave::methods::REGISTRY;
use regweave::options::Kind;

use crate::folder::{Folder, column};

#[test]
fn an_option_without_effect_is_refused_even_at_its_default() {
    let folder = Folder::with_demo();
    for (words, unused) in [
        ("infer clr expression.tsv", "--bins 8"),
        ("infer spca expression.tsv", "--binning frequency"),
        ("infer rn expression.tsv --estimator binned", "--neighbours 3"),
        ("infer rn expression.tsv --threshold 0.1", "--alpha 0.01"),
        ("infer correlation expression.tsv --threshold 0.5", "--correction none"),
        ("infer wgcna expression.tsv", "--steepness 10"),
        ("infer spca expression.tsv", "--components 2"),
        ("infer spca expression.tsv", "--resampling subsample"),
        ("infer spca expression.tsv --edges all", "--connect"),
        ("infer spca expression.tsv", "--sheet 1"),
        ("infer spca expression.tsv --report page.html", "--pairs all"),
        ("compare expression.tsv", "--convention dream4"),
        ("prepare expression.tsv --transform rank", "--pseudocount 2"),
        ("merge part1", "--seed 2"),
    ] {
        let message = folder.refusal(&format!("{words} {unused}"), 2);
        let flag = unused.split(' ').next().unwrap();
        assert!(message.contains(&format!("{flag} has no effect")), "{words} {unused}: {message}");
    }
}

#[test]
fn no_option_takes_a_number_that_is_not_finite() {
    let folder = Folder::with_demo();
    for entry in REGISTRY.iter() {
        let fields = entry.with_defaults().fields();
        let of_numbers = fields.iter().filter(|field| *field.declaration.kind.item() == Kind::Number);
        for name in of_numbers.map(|field| field.declaration.name).chain(["min_score"]) {
            let flag = format!("--{}", name.replace('_', "-"));
            for value in ["NaN", "inf"] {
                let message = folder.refusal(&format!("infer {} absent.tsv {flag} {value}", entry.name), 2);
                assert!(message.contains(&format!("{flag} must be a number")), "{message}");
            }
        }
    }
}

#[test]
fn an_unknown_method_points_to_ours() {
    let folder = Folder::with_demo();
    for (line, ours) in [
        ("infer genie3 expression.tsv -o net.tsv", "Use `forest`"),
        ("infer GENIE3", "Use `forest`"),
        ("compare expression.tsv --methods clr,genie3", "Use `forest`"),
        ("infer ARACNe expression.tsv", "`aracne`?"),
        ("infer expression.tsv", "The methods are spca"),
    ] {
        let message = folder.refusal(line, 2);
        assert!(message.contains(ours), "{line}: {message}");
    }
}

#[test]
fn bad_files_end_with_1_and_name_the_file() {
    let folder = Folder::with_demo();
    folder.write("empty.tsv", "");
    for (line, expected) in [
        ("infer spca absent.tsv", "absent.tsv: cannot be read"),
        ("infer spca empty.tsv", "empty.tsv: "),
        ("infer spca expression.tsv -o absent/net.tsv", "absent/net.tsv cannot be written"),
        ("infer spca expression.tsv --max-memory 1K", "raise --max-memory"),
    ] {
        let message = folder.refusal(line, 1);
        assert!(message.contains(expected), "{line}: {message}");
    }
}

#[test]
fn a_sweep_leaves_alone_the_methods_that_it_would_not_change() {
    let folder = Folder::with_demo();
    let table = folder.run("compare expression.tsv --methods clr,clr:estimator=binned --sweep bins=3,4").out;
    assert_eq!(column(&table, "method"), ["clr", "clr:estimator=binned:bins=3", "clr:estimator=binned:bins=4"]);
    assert!(folder.refusal("compare expression.tsv --methods clr --sweep bins=3,4", 2).contains("no effect"));
}
