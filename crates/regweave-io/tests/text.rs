//! Text files as people and spreadsheets save them.

use regweave::data::{Table, Values};
use regweave::prepare::Annotations;
use regweave_io::{Decimal, Hints, Reading, parse_table, read_list, read_network, read_sheet, read_truth};

const CLEAN: &str = "gene\ta\tb\tc\nTP53\t1.5\t-2\t1234.5\nSEPT2\t0.25\tNA\t7\nMYC\t3\t4.75\t8\n";

fn parse(bytes: impl AsRef<[u8]>) -> Result<Table, String> {
    parse_table(bytes.as_ref(), &Reading::default(), &Hints::default())
        .map_err(|error| error.message(regweave::Spelling::Command))
}

fn content(table: &Table) -> String {
    format!("{:?} {:?} {:?}", table.genes, table.samples, table.values)
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect()
}

#[test]
fn every_variant_gives_the_clean_table() {
    let quoted = |cell: &str| format!("\"{cell}\"");
    let variants = [
        CLEAN.replace('\t', ","),
        CLEAN.replace('\t', ", "),
        CLEAN.replace('\t', "   "),
        CLEAN.replace('\t', ";").replace('.', ","),
        CLEAN.replace('.', ",").replace("1234", "1.234"),
        CLEAN.replace("1234", "1,234").replace('-', "\u{2212}").replace("NA", "#N/A"),
        CLEAN.replace("NA", ""),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\t\t\n\t\t\t\t\t\n"),
        CLEAN.replace("gene\t", ""),
        CLEAN.replace("gene", ""),
        CLEAN.replace("gene", "#gene"),
        CLEAN.replace("SEPT2", "=\"SEPT2\""),
        CLEAN.replace("\tc\n", "\tc\n\tng\tng\tng\n"),
        CLEAN.trim_end().into(),
        format!(
            "\u{feff}Expression of three genes\n# made by hand\n\n{CLEAN}Total\t4.75\t2.75\t1249.5\n\nSource: our own data\n"
        ),
        format!("#1.2\n3\t3\n{}", each_line(|_, line| line.replacen('\t', "\t7\t", 1))),
        format!("!Series_title\t\"x\"\n!series_matrix_table_begin\n{CLEAN}!series_matrix_table_end\n"),
        each_line(|_, line| line.split('\t').map(quoted).collect::<Vec<_>>().join(",")),
        each_line(|at, line| {
            line.replacen('\t', if at == 0 { "\tChr\tStart\tEnd\tStrand\tLength\t" } else { "\t1\t10\t20\t+\t11\t" }, 1)
        }),
        each_line(|at, line| line.replacen('\t', if at == 0 { "\tnote\t" } else { "\t\"two\nlines\"\t" }, 1)),
        each_line(|at, line| format!("{}\t{line}", if at == 0 { String::new() } else { at.to_string() })),
        each_line(|_, line| line.split_once('\t').map(|(name, values)| format!("{values}\t{name}")).unwrap()),
        "sample\tTP53\tSEPT2\tMYC\na\t1.5\t0.25\t3\nb\t-2\tNA\t4.75\nc\t1234.5\t7\t8\n".into(),
    ];
    let expected = content(&parse(CLEAN).unwrap());
    assert_eq!(
        expected,
        r#"["TP53", "SEPT2", "MYC"] ["a", "b", "c"] Dense([1.5, -2.0, 1234.5, 0.25, NaN, 7.0, 3.0, 4.75, 8.0])"#
    );
    for variant in variants {
        assert_eq!(parse(&variant).map(|table| content(&table)), Ok(expected.clone()), "{variant}");
    }
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(content(&parse(utf16).unwrap()), expected);
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    for (text, message) in [
        (&CLEAN[..CLEAN.len() - 3], "line 4 has 3 cells where the header has 4. Is the file cut off?"),
        ("gene\ta\tb\nA\t1\t2\nB\t3\t", "cut off"),
        ("gene\ta\tb\nA\t1\t2\nB\t3\t4\t5\nC\t1\t1\n", "line 3 has 4 cells"),
        ("gene\ta\tb\nA\t1,234\t2,345\nB\t3,456\t4,567\n", "ambiguous"),
        ("id\ta\tb\tc\nA\t1\t2\t3.5\nB\t3\t4\t5\n", "--genes-in"),
        ("#1.2\n999999999999\t2\nName\tDescription\ta\tb\nA\t-\t1\t2\n", "promises 999999999999 genes"),
        ("!Series_title\tx\n!series_matrix_table_begin\nID_REF\ta\nA\t1\n", "cut off"),
    ] {
        assert!(parse(text).unwrap_err().contains(message), "{text}: {:?}", parse(text));
    }
    let fixed = format!("gene\ta\tb\n{}", (0..12).map(|gene| format!("G{gene}\t1.250\t2.125\n")).collect::<String>());
    assert!(parse(fixed.trim_end()).is_ok() && parse(&fixed[..fixed.len() - 2]).unwrap_err().contains("cut off"));
    let limits = "gene\ta\tb\nA\t1\t<LOD\nB\t2\t<LOD\nC\t3\t<LOD\nD\t1\t2.5\nE\t2\t0.5\n";
    assert!(parse(limits).unwrap_err().contains("`<LOD` is not a number"));
    assert!(parse(b"gene\ta\nA\t1\nB\xe9\t2\n").unwrap_err().contains("line 3 is not UTF-8"));
    let told = parse_table(
        b"gene\ta\nA\t1,234\n",
        &Reading { decimal: Some(Decimal::Comma), ..Reading::default() },
        &Hints::default(),
    );
    assert!(matches!(told.unwrap().values, Values::Dense(values) if values == [1.234]));
}

#[test]
fn orientation() {
    assert_eq!(parse("A\tB\tC\n1.5\t2\t3\n2.5\t1\t1\n").unwrap().genes, ["A", "B", "C"]);
    assert_eq!(parse(",A,B\n0,1.5,2\n1,2.5,1\n2,3,1\n").unwrap().genes, ["A", "B"]);
    assert_eq!(parse("A\t1.5\t2\t3\nB\t2.5\t1\t1\n").unwrap().genes, ["A", "B"]);
    assert_eq!(parse("gene\t0\t6\t2\n7157\t5\t2\t3\n4193\t2\t1\t1\n").unwrap().genes, ["7157", "4193"]);
    let annotations = Annotations { regulators: Some(vec!["B".into()]), ..Annotations::default() };
    let by_list = parse_table(
        b",A,B\nx,1,2\ny,2,1\nz,3,1\n",
        &Reading::default(),
        &Hints { annotations: Some(&annotations), ..Hints::default() },
    );
    assert_eq!(by_list.unwrap().genes, ["A", "B"]);
    let sheet = parse("Time\tA\tB\n\n0\t1\t2\n50\t2\t1\n\n0\t3\t1\n").unwrap().sheet.unwrap();
    assert_eq!(sheet.column("series").unwrap(), ["TS1", "TS1", "TS2"]);
}

fn through_file<T>(text: &str, read: fn(&std::path::Path) -> regweave::Result<T>) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    read(file.path()).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn lists_references_and_sheets() {
    for text in [
        "A\nB\n",
        "\u{feff}A \r\n\r\nB",
        "A, B",
        "A B\n",
        "regulator\nA\nB\n",
        "\"\",\"x\"\n\"1\",\"A\"\n\"2\",\"B\"\n",
        "family\tsymbol\nbZIP\tA\nETS\tB\n",
    ] {
        assert_eq!(through_file(text, read_list), ["A", "B"], "{text}");
    }
    for text in [
        "A\tB\nB\tC\n",
        "A B\nB C",
        "Gene1,Gene2,Type\nA,B,+\nB,C,-\n",
        "target;regulator\nB;A\nC;B\n",
        "A\tB\t1\nB\tC\t1\nC\tA\t0\n",
        ",from,to\n0,A,B\n1,B,C\n",
    ] {
        assert_eq!(
            through_file(text, read_truth).edges,
            [("A".into(), "B".into()), ("B".into(), "C".into())],
            "{text}"
        );
    }
    for text in [
        "sample,time\ns1,0\ns2,5\n",
        "Time;Sample\n0;s1\n5;s2\n",
        "\"time\"\n\"s1\" 0\n\"s2\" 5\n",
        "Names,Values\nsample,time\ns1,0\ns2,5\n",
    ] {
        let sheet = through_file(text, read_sheet);
        assert_eq!(
            (&sheet.samples[..], sheet.column("time").unwrap()),
            (&["s1".into(), "s2".into()][..], &["0".into(), "5".into()][..]),
            "{text}"
        );
    }
    assert_eq!(through_file("source,target,mor,pvalue\nA,B,-1,0.001\n", read_network).edges[0].score.round(), 3.0);
    let network = through_file("TF;target;importance\nA;B;2,5\n'=C;A;0,5\n", read_network);
    assert_eq!((network.genes, network.edges[0].score), (vec!["A".into(), "B".into(), "=C".into()], 2.5));
}
