"""The command: its messages, its files and its faults."""

import gzip
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import networkx
import openpyxl
import pandas as pd
import pytest
from conftest import COMMAND, DEMO, HOSTILE, ROOT, run, table

DATA = DEMO / "expression.tsv"
GOOD = "gene\ta\tb\tc\td\nA\t1\t2\t3\t4.5\nB\t2\t1\t4\t3\nC\t1\t1\t2\t5\n"


@pytest.mark.parametrize(
    ("content", "options", "code", "message"),
    [
        (GOOD.replace("\t4\t3", "\t4"), [], 1, "in.tsv: line 3 has 4 cells where the header has 5"),
        (GOOD.replace("\t4\t3", "\tfour\t3"), [], 1, "line 3, column 4 (c): `four` is not a number"),
        (GOOD.replace("C", "A"), [], 1, "repeated: A. Choose what to do with --duplicates"),
        (GOOD.replace("4.5", "-Inf"), [], 1, "gene A is infinite in sample d"),
        ("gene\ta\tb\nA\t1\t2\nB\t2\t1\n", [], 1, "too few samples: 2"),
        ("", [], 1, "the file is empty"),
        (GOOD, ["--regulators", DEMO / "regulators.txt"], 1, "names in --regulators is a gene of the table"),
        (GOOD, ["--epsilon=-1"], 2, "must be a number of at least 0"),
        (GOOD, ["--orders", "0"], 2, "--orders"),
        (GOOD, ["--max-memory", "100"], 1, "--max-memory"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_output(content, options, code, message):
    Path("in.tsv").write_text(content)
    Path("out.tsv").write_text("earlier")
    errors = run("infer", "spca", "in.tsv", "-o", "out.tsv", *options, code=code).stderr
    assert message in errors and errors.count("error:") == 1
    assert Path("out.tsv").read_text() == "earlier" and sorted(os.listdir()) == ["in.tsv", "out.tsv"]


def test_the_record_and_the_summary():
    summary = run("infer", "spca", DATA, "-o", "net.tsv", "--gene-table", "genes.tsv").stderr
    assert all(part in summary for part in ["genes x", "variation ratio", "case 1", "density", "cut:"])
    record = json.loads(Path("net.tsv.json").read_text())
    assert record["options"]["orders"] == 1000 and record["input"]["checksum"].startswith("xxh3:")
    edges = table(Path("net.tsv").read_text())
    assert list(edges) == ["source", "target", "score", "sign", "directed", "mw", "apmi", "mpmi", "kept"]
    assert len(edges) == round(record["diagnostics"]["edges_per_order"]["mean"])
    assert table(Path("genes.tsv").read_text())["degree"].sum() == 2 * len(edges)


def test_gzip_standard_input_and_shuffled_rows_give_the_same_bytes():
    header, *rows = DATA.read_text().splitlines(keepends=True)
    Path("in.gz").write_bytes(gzip.compress(header.encode()) + gzip.compress("".join(rows).encode()))
    expected = run("infer", "spca", DATA, "--threads", 1).stdout
    assert run("infer", "spca", "in.gz", "--threads", 2).stdout == expected
    assert run("infer", "spca", "-", input=header + "".join(sorted(rows))).stdout == expected
    Path("cut.gz").write_bytes(Path("in.gz").read_bytes()[:-50])
    assert "damaged or cut off" in run("infer", "spca", "cut.gz", code=1).stderr


def test_min_score_cuts_the_ranking():
    whole = table(run("infer", "clr", DATA, "--edges", "all").stdout)
    assert table(run("infer", "clr", DATA, "--min-score", 3).stdout).equals(whole[whole["score"] >= 3])


def test_an_input_is_never_overwritten():
    shutil.copy(DATA, "in.tsv")
    os.symlink("in.tsv", "link.tsv")
    for words in (["infer", "clr", "in.tsv", "-o", "link.tsv"], ["prepare", "in.tsv", "-o", "./in.tsv"]):
        assert "would be overwritten" in run(*words, code=1).stderr
    shutil.copy(DATA, "expression.tsv")
    assert "--force" in run("simulate", "-o", ".", code=1).stderr
    assert Path("in.tsv").read_bytes() == Path("expression.tsv").read_bytes() == DATA.read_bytes()


def test_a_full_disk_leaves_the_earlier_file():
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    Path("out.tsv").write_text("earlier")
    assert "cannot be written" in run("infer", "clr", DATA, "-o", "out.tsv", code=1, preexec_fn=small_disk).stderr
    assert Path("out.tsv").read_text() == "earlier" and os.listdir() == ["out.tsv"]
    assert "cannot be written" in run("infer", "clr", DATA, "-o", "absent/out.tsv", code=1).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_during_the_write_leaves_the_earlier_file(how):
    run("simulate", "--genes", 2500, "--samples", 20, "-o", "big")
    Path("out.tsv").write_text("earlier")
    job = subprocess.Popen([COMMAND, "infer", "clr", "big/expression.tsv", "--edges", "all", "-q", "-o", "out.tsv"])
    while job.poll() is None and not any(size > 0 for size in staged_sizes()):
        pass
    job.send_signal(how)
    assert job.wait() == -how and Path("out.tsv").read_text() == "earlier"


def staged_sizes():
    try:
        return [path.stat().st_size for path in Path().glob(".regweave-*")]
    except FileNotFoundError:
        return []


def test_a_closed_pipe_ends_quietly():
    job = subprocess.Popen([COMMAND, "prepare", DATA, "-q"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    job.stdout.close()
    assert (job.wait(), job.stderr.read()) == (0, b"")


def test_names_stay_text_in_tables(hostile):
    run("prepare", hostile, "-o", "again.tsv")
    for name in ("net.tsv", "net.csv", "net.xlsx"):
        run("infer", "clr", "again.tsv", "-o", name)
    for frame in (pd.read_csv("net.tsv", sep="\t"), pd.read_csv("net.csv")):
        assert not frame[["source", "target"]].stack().str.match(r"[=+\-@]").any()
    cells = [cell for row in openpyxl.load_workbook("net.xlsx").active.iter_rows(max_col=2) for cell in row]
    assert {cell.data_type for cell in cells} == {"s"} and set(HOSTILE) <= {cell.value for cell in cells}
    scores = json.loads(run("evaluate", "net.csv", "net.xlsx", "--truth", "net.tsv", "--pairs=all", "--json").stdout)
    assert [found["sources"] for found in scores] == [len(pd.read_csv(hostile))] * 2


@pytest.mark.parametrize("method", ["clr", "pc"])
def test_networkx_reads_the_graphml(hostile, method):
    run("infer", method, hostile, "--edges", "all", "-o", "net.graphml")
    graph = networkx.read_graphml("net.graphml")
    assert all(graph.nodes[name]["name"] == name for name in HOSTILE)
    assert all(isinstance(score, float) for *_, score in graph.edges(data="score"))


@pytest.mark.tools
def test_graphviz_reads_the_dot(hostile):
    run("infer", "pc", hostile, "--connect", "-o", "net.dot")
    nodes = json.loads(subprocess.check_output(["dot", "-Tjson", "net.dot"]))["objects"]
    shown = {node["name"]: step["text"] for node in nodes for step in node["_ldraw_"] if step["op"] == "T"}
    assert all(shown[name] == name for name in HOSTILE)


def test_the_forms_of_other_tools():
    def lines(form, *more):
        return run("infer", "clr", DATA, "--edges", 5, "--format", form, *more).stdout.splitlines()

    best = table("\n".join(lines("tsv"))).iloc[0]
    forward = f"{best.source}\t{best.target}\t{best.score}"
    assert lines("viper")[:2] == [forward, f"{best.target}\t{best.source}\t{best.score}"]
    assert lines("pyscenic")[:2] == ["TF\ttarget\timportance", forward]
    assert lines("beeline")[:2] == ["Gene1\tGene2\tEdgeWeight", forward]
    assert lines("decoupler")[:2] == [
        "source\ttarget\tweight",
        f"{best.source}\t{best.target}\t{best.sign * best.score}",
    ]
    assert lines("dream")[0] == f"{best.source}\t{best.target}\t1" and len(lines("dream")) == 10
    assert [line.count("\t") for line in lines("sif")] == [2] * 5
    matrix = table("\n".join(lines("matrix"))).set_index("gene")
    assert matrix.loc[best.target, best.source] == best.score and (matrix > 0).sum().sum() == 10


def test_compare_sweeps_and_scores():
    words = ["--methods", "pca-pmi,pca-pmi:stable,clr", "--sweep", "epsilon=0.03,0.1", "--truth", DEMO / "truth.tsv"]
    rows = table(run("compare", DATA, *words).stdout).set_index("method")
    assert len(rows) == 5 and (rows["auroc"] > 0.9).all() and rows.loc["clr", "overlap:clr"] == 1
    assert rows.loc["pca-pmi:epsilon=0.03", "edges"] > rows.loc["pca-pmi:epsilon=0.1", "edges"]


def test_evaluate_judges_genes_without_an_edge_too():
    Path("truth.tsv").write_text("G1\tG2\n")
    run("infer", "clr", DATA, "--edges", 3, "-o", "net.tsv")
    assert json.loads(run("evaluate", "net.tsv", "--truth", "truth.tsv", "--json").stdout)[0]["sources"] == 60
    run("infer", "clr", DATA, "--format", "matrix", "-o", "matrix.tsv")
    assert "looks like a matrix" in run("evaluate", "matrix.tsv", "--truth", "truth.tsv", code=1).stderr


def test_help_and_completions():
    assert run("infer", "spca", "--help").stdout.startswith("Examples:")
    assert "--criterion" in run("completions", "bash").stdout


def test_the_demo_is_what_simulate_makes():
    run("simulate", "--genes", 60, "--samples", 150, "-o", "demo")
    assert Path("demo/truth.tsv").read_text() == (DEMO / "truth.tsv").read_text()
    pd.testing.assert_frame_equal(table(Path("demo/expression.tsv").read_text()), table(DATA.read_text()), atol=2e-4)


def test_the_tutorial_runs():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-euc", "\n".join(blocks)], env={**os.environ, "PATH": path}, check=True)
    assert len(blocks) >= 4 and Path("network.html").stat().st_size > 0


def test_the_manual_names_every_method():
    manual = "".join(page.read_text() for page in (ROOT / "docs" / "methods").glob("*.md"))
    assert [name for name in re.findall(r"^  (\S+)", run("methods").stdout, re.M) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("corner", "rows", "columns"),
    [
        ("sample", ["ACTB", "GAPDH", "B2M"], [f"TCGA-0{at}" for at in range(5)]),
        ("TIMELESS", ["A", "B", "C", "D", "E"], ["s1", "s2", "s3"]),
    ],
)
def test_a_misleading_corner_does_not_turn_the_table(corner, rows, columns):
    values = [[0.5 + row * column % 7 for column in range(len(columns))] for row in range(1, len(rows) + 1)]
    pd.DataFrame(values, rows, columns).to_csv("in.tsv", sep="\t", index_label=corner)
    assert list(table(run("prepare", "in.tsv").stdout)["gene"]) == rows


def test_a_sheet_with_decimal_commas_equals_one_with_points(demo):
    sheet = pd.DataFrame({"age": [at % 13 / 4 for at in range(len(demo))]}, index=demo.index.rename("sample"))
    sheet.to_csv("points.csv")
    sheet.to_csv("commas.csv", sep=";", decimal=",")
    points, commas = (
        run("prepare", DATA, "--samples", name, "--covariates", "age").stdout for name in ("points.csv", "commas.csv")
    )
    assert points == commas


def test_standard_output_by_its_path_is_appended_to():
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run([COMMAND, "infer", "clr", DATA, "-q", "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text() == "earlier\n" + run("infer", "clr", DATA).stdout and os.listdir() == ["log"]
    assert "files of their own" in run("infer", "clr", DATA, "--report", "-", code=2).stderr


def test_simulate_keeps_a_file_that_was_edited():
    run("simulate", "-o", "made")
    run("simulate", "--seed", 2, "-o", "made")
    Path("made/truth.tsv").write_text("mine")
    assert "--force" in run("simulate", "-o", "made", code=1).stderr
    assert Path("made/truth.tsv").read_text() == "mine"


def test_the_record_of_an_earlier_network_is_not_used():
    Path("truth.tsv").write_text("G1\tG2\n")
    run("infer", "clr", DATA, "-o", "net.tsv")
    Path("net.tsv").write_text("G1\tG2\t1\nG1\tG3\t0.5\n")
    done = run("evaluate", "net.tsv", "--truth", "truth.tsv", "--json")
    assert json.loads(done.stdout)[0]["sources"] == 3 and "record is not used" in done.stderr
    run("infer", "clr", DATA, "-o", "net.sif")
    assert "Give the edge table" in run("evaluate", "net.sif", "--truth", "truth.tsv", code=1).stderr


def test_columns_of_statistics_are_not_samples(demo):
    demo.T.assign(baseMean=demo.mean(), log2FoldChange=0.5, padj=0.01).to_csv("in.tsv", sep="\t")
    assert run("prepare", "in.tsv").stdout == run("prepare", DATA).stdout
