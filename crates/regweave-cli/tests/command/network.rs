//! All outputs agree on which edges count as the network.

use serde_json::Value;

use crate::folder::{Folder, column};

/// What the scripts of a page are told of its first network.
fn content(page: &str) -> Value {
    let start = page.find("[{\"label\":").unwrap();
    serde_json::Deserializer::from_str(&page[start..]).into_iter::<Value>().next().unwrap().unwrap()[0].take()
}

fn numbers(table: &str, heading: &str) -> Value {
    column(table, heading).iter().map(|cell| cell.parse::<u64>().unwrap()).collect()
}

#[test]
fn the_gene_table_the_summary_the_reports_and_compare_agree() {
    let folder = Folder::with_demo();
    let cases = [
        ("clr", "", Some(180)),
        ("clr", "--edges all", Some(180)),
        ("clr", "--edges 400", Some(400)),
        ("clr", "--min-score 1", None),
        ("aracne", "--edges all", None),
        ("consensus", "", None),
    ];
    for (method, cut, expected) in cases {
        folder.run(&format!("infer {method} expression.tsv {cut} -o net.tsv --gene-table genes.tsv --report run.html"));
        let genes = folder.read("genes.tsv");
        let page = content(&folder.read("run.html"));
        assert_eq!(page["degree"], numbers(&genes, "degree"), "{method} {cut}");
        assert_eq!(page["module"], numbers(&genes, "module"), "{method} {cut}");
        assert!(column(&genes, "module").contains(&"2"), "{method} {cut}");

        let size = &folder.json("net.tsv.json")["diagnostics"]["network"]["edges"];
        assert!(expected.is_none_or(|expected| size == expected), "{method} {cut}: {size}");
        folder.run("report net.tsv -o later.html");
        let compared = folder.run(&format!("compare expression.tsv --methods {method} {cut} --truth truth.tsv")).out;
        for found in [&page["own"], &content(&folder.read("later.html"))["own"], &numbers(&compared, "edges")[0]] {
            assert_eq!(found, size, "{method} {cut}");
        }
    }
}

#[test]
fn a_method_that_keeps_nothing_has_no_network_on_the_page() {
    let folder = Folder::with_demo();
    folder.run("infer correlation expression.tsv --threshold 1 --edges 50 --report page.html");
    let page = content(&folder.read("page.html"));
    assert_eq!((&page["own"], &page["total"]), (&0.into(), &50.into()));
}

#[test]
fn compare_gives_prior_knowledge_to_the_methods_that_take_it() {
    let folder = Folder::with_demo();
    let edges = |line: &str| numbers(&folder.run(line).out, "edges");
    let plain = edges("compare expression.tsv --methods bn,sem,aracne");
    let informed = edges("compare expression.tsv --methods bn,sem,aracne --structure truth.tsv");
    assert_eq!(informed[1], folder.read("truth.tsv").lines().count() - 1);
    assert_eq!((&informed[0], &informed[2]), (&plain[0], &plain[2]));

    let alone = folder.run("infer bn expression.tsv --forbidden truth.tsv").out;
    assert_eq!(edges("compare expression.tsv --methods bn,clr --forbidden truth.tsv")[0], alone.lines().count() - 1);
    assert!(folder.refusal("compare expression.tsv --methods clr --forbidden truth.tsv", 2).contains("bn and sem"));
}
