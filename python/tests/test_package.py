"""The Python interface."""

import ast
import errno
import json
import multiprocessing
import os
import pickle
import runpy
import signal
import threading
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from conftest import DEMO, ROOT, run, table
from scipy import sparse
from sklearn.covariance import graphical_lasso
from sklearn.metrics import average_precision_score, roc_auc_score

import regweave


@pytest.mark.parametrize("method", regweave.methods().index)
def test_python_gives_the_edges_of_the_command(method, demo):
    sheet = pd.DataFrame({"time": range(len(demo))}, index=demo.index) if method == "dbn" else None
    words = ["--regulators", DEMO / "regulators.txt", "--edges", 80]
    if sheet is not None:
        sheet.to_csv("sheet.csv", index_label="sample")
        words += ["--samples", "sheet.csv"]
    regulators = (DEMO / "regulators.txt").read_text().split()
    network = regweave.infer(demo, method, regulators=regulators, edges=80, samples=sheet)
    expected = run("infer", method, DEMO / "expression.tsv", *words).stdout
    assert network.edges.to_csv(index=False, sep="\t").split("\n")[0] == expected.split("\n")[0]
    pd.testing.assert_frame_equal(
        table(network.edges.to_csv(index=False, sep="\t")), table(expected), check_dtype=False
    )
    network.write("net.tsv")
    assert Path("net.tsv").read_text() == expected


def test_every_kind_of_data_gives_the_same(demo):
    expected, values = regweave.infer(DEMO / "expression.tsv").edges, demo.to_numpy()
    for data in (np.ascontiguousarray(values), values.tolist(), sparse.csr_matrix(values), sparse.coo_array(values)):
        assert regweave.infer(data, gene_names=demo.columns).edges.equals(expected)
    for data in (demo, demo.astype("Float64"), anndata.AnnData(demo)):
        assert regweave.infer(data).edges.equals(expected)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"orders": 0}, ValueError, "`orders` must be a whole number from 1 to 1000000, not '0'"),
        ({"orders": -1}, ValueError, "`orders` must be a whole number from 1"),
        ({"epsilon": [0.1, np.nan]}, ValueError, "`epsilon` must be a number of at least 0, not 'NaN'"),
        ({"min_score": np.inf}, ValueError, "`min_score` must be a number"),
        ({"criterion": "best"}, ValueError, "`criterion` must be one of mpmi, apmi, mw"),
        ({"bins": 5}, ValueError, '`bins` has no effect with `estimator="gaussian"`'),
        ({"regulators": ["absent"]}, ValueError, "is a gene of the table"),
        ({"max_work": 1e-9}, ValueError, "raise `max_work`"),
        ({"epsilom": 0.1}, TypeError, "no option `epsilom` here. Did you mean `epsilon`"),
        ({"groupby": None}, TypeError, "no option `groupby`"),
        ({"orders": 2.5}, TypeError, "`orders` must be a whole number"),
        ({"orders": [1, 2]}, TypeError, "`orders` must be a whole number"),
        ({"stable": "yes"}, TypeError, "`stable` must be true or false"),
        ({"max_order": {"a": 1}}, TypeError, "`max_order` cannot be a dict"),
        ({"samples": ["S1"]}, TypeError, "`samples` must be a DataFrame"),
        ({"regulators": "absent.txt"}, FileNotFoundError, "absent.txt: cannot be read"),
        ({"max_memory": "1K"}, MemoryError, "raise `max_memory`"),
    ],
)
def test_a_bad_option_raises_what_fits_in_the_words_of_python(options, error, message, demo):
    with pytest.raises(error, match=message) as raised:
        regweave.infer(demo, "spca", **options)
    assert type(raised.value) is error and "--" not in str(raised.value)


def test_bad_data_and_destinations_raise_what_fits(demo):
    with pytest.raises(ValueError, match="column label does not hold numbers"):
        regweave.infer(demo.assign(label="x"))
    with pytest.raises(ValueError, match="do not fit"):
        regweave.infer(demo.to_numpy(), gene_names=["one"])
    with pytest.raises(TypeError, match="not a dict"):
        regweave.infer({"G1": [1, 2]})
    with pytest.raises(ValueError, match="Use `forest`"):
        regweave.infer(demo, "genie3")
    network = regweave.infer(demo, "clr")
    with pytest.raises(FileNotFoundError):
        network.write("absent/net.tsv")
    with pytest.raises(ValueError, match="`pairs` has no effect without `truth`"):
        network.report(pairs="all")
    if Path("/dev/full").exists():
        with pytest.raises(OSError) as raised:
            network.write("/dev/full")
        assert raised.value.errno == errno.ENOSPC


def test_options_may_be_numpy_values_and_the_summary_spells_them_for_python(demo):
    plain = regweave.infer(demo, "pca-pmi", epsilon=[0.5, 0.25], max_order=1, stable=True)
    given = {"epsilon": np.array([0.5, 0.25], np.float32), "max_order": np.int64(1), "stable": np.True_}
    assert regweave.infer(demo, "pca-pmi", **given).record["options"] == plain.record["options"]
    assert "`values` overrules this" in str(plain) and "--" not in str(plain)


def test_the_record_is_that_of_the_command():
    run("infer", "bn", DEMO / "expression.tsv", "--forbidden", DEMO / "truth.tsv", "-o", "net.tsv")
    expected = json.loads(Path("net.tsv.json").read_text())
    found = regweave.infer(DEMO / "expression.tsv", "bn", forbidden=DEMO / "truth.tsv").record
    assert found["options"] == expected["options"] and found["options"]["forbidden"] == str(DEMO / "truth.tsv")
    assert found["diagnostics"] == expected["diagnostics"]


def test_the_gene_table_of_a_ranking_is_that_of_the_command(demo):
    for edges in ("own", 400):
        run("infer", "clr", DEMO / "expression.tsv", "--edges", edges, "--gene-table", "genes.tsv")
        found = pickle.loads(pickle.dumps(regweave.infer(demo, "clr", edges=edges))).gene_table
        assert found.equals(pd.read_csv("genes.tsv", sep="\t", index_col=0).loc[found.index])
        assert found["degree"].sum() == 2 * (180 if edges == "own" else edges)


def test_the_views_of_a_network(demo):
    network = pickle.loads(pickle.dumps(regweave.infer(demo.rename(columns={"G1": "<b>"}), "pc")))
    assert network.genes == ["<b>", *demo.columns[1:]] and "<b></td>" not in network._repr_html_()
    matrix, graph = network.to_sparse(), network.to_networkx()
    for edge in network.edges.itertuples():
        at = network.genes.index(edge.source), network.genes.index(edge.target)
        assert matrix[at] == graph.edges[edge.source, edge.target]["score"] == edge.score
        assert (matrix[at[::-1]] == 0) == bool(edge.directed)
    assert network.report(truth=DEMO / "truth.tsv").startswith("<!DOCTYPE html>")


def test_the_scanpy_style_call(demo):
    data = anndata.AnnData(demo, obs=pd.DataFrame({"sample": np.arange(len(demo)) % 2}, index=demo.index))
    data.var["wanted"] = np.arange(data.n_vars) >= 10
    assert regweave.tl.network(data, mask_var="wanted", covariates="sample") is None
    assert np.array_equal(data.X, demo) and data.varp["regweave"][:10].nnz == 0
    best = regweave.infer(data[:, 10:], covariates=["sample"]).edges.iloc[0]
    assert data.varp["regweave"][tuple(data.var_names.get_indexer([best.source, best.target]))] == best.score
    assert data.var["regweave_module"][best.source] == data.var["regweave_module"][best.target]
    data.write_h5ad("out.h5ad")
    assert anndata.read_h5ad("out.h5ad").uns["regweave"]["params"]["method"] == "consensus"


def test_evaluate_matches_scikit_learn():
    simulated = regweave.simulate(30, 40)
    edges = regweave.infer(simulated.expression, "forest", edges="all", trees=20).edges.round(2)
    true = set(map(tuple, simulated.truth.to_numpy()))
    labels = [pair in true for pair in zip(edges["source"], edges["target"], strict=True)]
    scores = regweave.evaluate(edges, simulated.truth)["directed"]
    assert scores["auroc"] == pytest.approx(roc_auc_score(labels, edges["score"]))
    assert scores["average_precision"] == pytest.approx(average_precision_score(labels, edges["score"]))


def test_glasso_matches_scikit_learn(demo):
    precision = graphical_lasso(demo.corr().to_numpy(), 0.2, tol=1e-9, enet_tol=1e-10, max_iter=500)[1]
    expected = np.abs(precision / np.sqrt(np.outer(*[np.diag(precision)] * 2))) - np.eye(len(precision))
    found = regweave.infer(demo, "glasso", lambda_=0.2, tolerance=1e-9).to_sparse().toarray()
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_bare_measures(demo):
    pd.testing.assert_frame_equal(regweave.correlation(demo, "kendall"), demo.corr("kendall"), check_names=False)
    information = -0.5 * np.log(1 - demo["G1"].corr(demo["G2"]) ** 2)
    assert regweave.mutual_information(demo).loc["G1", "G2"] == pytest.approx(information)
    inverse = np.linalg.inv(demo[["G1", "G2", "G3"]].corr())
    conditional = -0.5 * np.log(1 - inverse[0, 1] ** 2 / (inverse[0, 0] * inverse[1, 1]))
    assert regweave.pmi(demo, "G1", "G2", ["G3"], measure="cmi") == pytest.approx(conditional)
    assert regweave.prepare(demo, transform="rank").equals(demo.rank())


def test_ctrl_c_stops_a_call_that_has_released_the_gil(request):
    # A job in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    data = regweave.simulate(2000, 500).expression
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        regweave.infer(data, "forest", trees=20000)
    assert time.monotonic() - started < 60


def edge_count(_=None):
    return len(regweave.infer(DEMO / "expression.tsv"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own():
    expected = edge_count()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(edge_count, [0]).get(60) == [expected]


def test_the_stubs_are_in_step():
    package = ROOT / "python" / "regweave"
    assert runpy.run_path(ROOT / "scripts" / "option_stubs.py")["stub"]() == (package / "_options.pyi").read_text()
    declared = {getattr(node, "name", None) for node in ast.parse((package / "_core.pyi").read_text()).body}
    assert declared - {None} == {name for name in dir(regweave._core) if not name.startswith("_")} - {"VERSION"}


def test_a_frame_of_edges_is_read_as_its_file_is(demo):
    edges = regweave.infer(demo, "forest", trees=20).edges
    frame = pd.DataFrame({"target": edges["target"], "TF": edges["source"], "pvalue": np.exp(-edges["score"])})
    truth = pd.read_csv(DEMO / "truth.tsv", sep="\t").iloc[:, :2].assign(sign=0)
    frame.to_csv("net.tsv", sep="\t", index=False)
    truth.to_csv("truth.tsv", sep="\t", index=False)
    found = [
        regweave.evaluate(*pair)["directed"] for pair in [(frame, truth), ("net.tsv", "truth.tsv"), (edges, truth)]
    ]
    assert [scores["auroc"] for scores in found] == pytest.approx([found[2]["auroc"]] * 3) and found[2]["auroc"] > 0.8


def test_pyscenic_is_not_given_a_ranking_cut_by_default():
    data = regweave.simulate(500, 20).expression
    with pytest.raises(ValueError, match="whole ranking"):
        regweave.infer(data, "clr", edges=None).write("net.tsv", format="pyscenic")
    regweave.infer(data, "clr", edges=5).write("net.tsv", format="pyscenic")
    assert len(Path("net.tsv").read_text().splitlines()) == 11


def test_a_frame_with_genes_in_rows_is_not_taken_for_samples(demo):
    with pytest.raises(ValueError, match="rows look like genes"):
        regweave.infer(demo.T)
    assert regweave.infer(demo.T, genes_in="rows").edges.equals(regweave.infer(demo).edges)


def test_doubtful_input_warns(demo):
    with pytest.warns(UserWarning, match="1 of 3 matched"):
        regweave.infer(demo, regulators=["G1", "Foo", "Bar"])


def test_the_check_of_the_samples_is_in_the_record(demo):
    sound = regweave.infer(demo, "spca")
    assert sound.record["model"]["weighted_down"] == [] and sound.record["model"]["values"] == "logged"
    demo.loc["S7"] += np.random.default_rng(1).normal(0, 20, demo.shape[1])
    flawed = regweave.infer(demo, "spca")
    assert [name for name, _ in flawed.record["model"]["weighted_down"]] == ["S7"] and "S7" in str(flawed)
    pairs = [set(zip(found.edges["source"], found.edges["target"], strict=True)) for found in (sound, flawed)]
    assert len(pairs[0] & pairs[1]) > 0.85 * len(pairs[0] | pairs[1])


def test_samples_and_genes_are_chosen_from_an_h5ad_as_from_its_object(demo):
    obs = pd.DataFrame({"kind": ["T cell", "B", "NK"] * 50, "Subject": np.arange(150) // 6}, demo.index)
    data = anndata.AnnData(demo, obs=obs)
    data.write_h5ad("in.h5ad")
    Path("out.txt").write_text("G1*\nG2\n")
    words = ["--where", "kind=T cell", "--where", "kind=NK", "--exclude-genes", "out.txt", "--remove-components", 1]
    done = run("infer", "spca", "in.h5ad", *words)
    assert "keeps 100 of 150 samples" in done.stderr and "count 25 units" in done.stderr
    options = {"where": {"kind": ["T cell", "NK"]}, "exclude_genes": ["G1*", "G2"], "remove_components": 1}
    network = regweave.infer(data, "spca", **options)
    network.write("net.tsv")
    assert Path("net.tsv").read_text() == done.stdout and len(network.genes) == 48
    assert list(regweave.prepare(data, where="kind=B").index) == list(demo.index[1::3])


def test_connect_marks_the_edges_that_it_adds(demo):
    own, connected = (regweave.infer(demo, "pc", connect=connect).edges for connect in (False, True))
    pairs = set(zip(own["source"], own["target"], strict=True))
    assert connected["added"].any() and connected["kept"].all()
    assert all(((edge.source, edge.target) in pairs) != bool(edge.added) for edge in connected.itertuples())


def test_covariates_come_from_an_h5ad_as_from_its_object(demo):
    data = anndata.AnnData(demo, obs=pd.DataFrame({"batch": ["a", "b"] * 75, "age": np.arange(150) / 7}, demo.index))
    data.write_h5ad("in.h5ad")
    assert regweave.prepare("in.h5ad", covariates="batch,age").equals(regweave.prepare(data, covariates="batch,age"))
