"""The second suite: public benchmarks and real files, which are not part of the project."""

import json
import runpy
import statistics

import anndata
import networkx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, run

import regweave

pytestmark = pytest.mark.public
ACCURACY = runpy.run_path(ROOT / "benches" / "accuracy.py")
PAPER = runpy.run_path(ROOT / "benches" / "paper.py")


@pytest.mark.parametrize(
    ("name", "genes", "samples"),
    [
        ("dream/InSilicoSize10-Yeast1-null-mutants.tsv", 10, 11),
        ("dream/insilico_size100_1_multifactorial.tsv", 100, 100),
        ("dream/insilico_size10_1_timeseries.tsv", 10, 105),
        ("geo/GSE285754_series_matrix.txt.gz", 757, 18),
        ("gct/test_p100.gct", 96, 96),
        ("gct/test_v1point2_n5x10.gct", 10, 5),
        ("10x/v3/filtered_feature_bc_matrix", 507, 1107),
        ("10x/v3/filtered_feature_bc_matrix.h5", 507, 1107),
        ("10x/v2/hg19_chr21", 343, 12),
        ("10x/v2/filtered_gene_bc_matrices_h5.h5", 343, 12),
        ("h5ad/pancreas_100obs_preprocessed.h5ad", 200, 100),
        ("h5ad/example.h5ad", 100, 50),
        ("h5ad/krumsiek11_augmented_v0-8.h5ad", 11, 640),
        ("loom/expr_mat.loom", 8146, 100),
        ("featurecounts/WT__1_S1_feature.out", 198, 1),
        ("r_write_table/brem.data.tab", 85, 111),
    ],
)
def test_real_files_load(public, name, genes, samples):
    assert f"read {genes} genes x {samples} samples" in run("prepare", public / "formats" / name).stderr


def test_real_files_that_give_no_network(public):
    for name, message in [("geo/GSE99709*", "supplementary files"), ("featurecounts/*", "too few samples: 1")]:
        assert message in run("infer", "spca", *(public / "formats").glob(name), code=1).stderr


def test_dreams_own_files(public):
    folder = public / "formats" / "dream"
    # The figure is that of the plain correlation, without clipping.
    words = [folder / "insilico_size100_1_multifactorial.tsv", "--without", "clipping", "--edges", "all"]
    run("infer", "correlation", *words, "-o", "net.tsv")
    [scores] = json.loads(run("evaluate", "net.tsv", "--truth", *folder.glob("*Gold*"), "--json").stdout)
    assert (scores["directed"]["pairs"], scores["directed"]["true_pairs"]) == (9900, 176)
    assert scores["undirected"]["auroc"] == pytest.approx(0.738, abs=1e-3)
    assert regweave.infer(folder / "insilico_size10_1_timeseries.tsv", "dbn").diagnostics["transitions"] == 100
    assert "knockout" in regweave.infer(folder / "InSilicoSize10-Yeast1-null-mutants.tsv", "consensus").edges


def test_the_papers_figures(public):
    counts = PAPER["order_dependence"](public)
    assert list(counts["CMI mean"]) == pytest.approx([104.3, 148.0, 197.6, 247.9], abs=0.7)
    assert list(counts["PMI mean"]) == pytest.approx([125.5, 184.4, 242.0, 290.7], abs=0.7)
    expected = [0.8522, 0.8542, 0.8650, 0.8617, 0.8612, 0.8612]
    assert list(PAPER["auroc"](public).to_numpy().ravel()) == pytest.approx(expected, abs=2e-3)
    scores = PAPER["multifactorial"](public, [0.033]).xs("MPMI", level="method")
    assert list(scores["AUROC"]) == pytest.approx([0.736, 0.699, 0.750, 0.743, 0.748], abs=2e-3)
    assert list(scores["F1"]) == pytest.approx([0.245, 0.306, 0.388, 0.361, 0.299], abs=6e-3)


@pytest.mark.parametrize(
    ("method", "row", "least"),
    [
        ("clr", "DREAM4 multifactorial", 0.159),
        ("mrnet", "DREAM4 multifactorial", 0.164),
        ("dbn", "DREAM4 time series, with times", 0.16),
        ("forest", "DREAM4 multifactorial", 0.95 * 0.198),
        ("forest", "B. subtilis", 0.95 * 0.131),
        ("consensus", "DREAM4 multifactorial", 0.24),
        ("consensus", "B. subtilis", 0.16),
        ("consensus", "DREAM3 knock-outs, with sheet", 0.65),
        ("consensus", "DREAM4 knock-outs, with sheet", 0.42),
        ("consensus", "DREAM4 time series, with times", 0.21),
    ],
)
def test_accuracy(public, method, row, least):
    assert ACCURACY["precision"](public, method, row) >= least


def test_the_consensus_beats_genie3_over_the_panel(public):
    ratios = [ACCURACY["precision"](public, "consensus", row) / known for row, known in ACCURACY["GENIE3"].items()]
    assert min(ratios) >= 0.9 and ACCURACY["geometric_mean"](ratios) >= 1.2


def test_the_protein_workflow(public):
    folder = public / "proteomics" / "breast_lines_tmt"
    lists = {"genes": folder / "map-kinase.txt", "names": folder / "symbols.tsv", "samples": folder / "batches.tsv"}
    options = {"covariates": "batch", "missing": "pca", "connect": True, "edges": 106}
    network = regweave.infer(folder / "expression.tsv.gz", "spca", **lists, **options)
    graph = network.to_networkx()
    assert graph.number_of_edges() == 106 and len(graph) == len(network.genes) and networkx.is_connected(graph)


def test_the_tumour_workflow(public):
    folder = public / "bulk" / "tcga_mesothelioma"
    edges = regweave.infer(folder / "expression.tsv.gz", "spca", regulators=folder / "regulators.txt").edges
    assert len(edges) > 1000 and set(edges["source"]) <= set((folder / "regulators.txt").read_text().split())


def halved_without_one_sample(values, edges):
    """How many edges lose half their correlation when some one sample is left out."""
    a, b = (values.loc[edges[end]].to_numpy() for end in ("source", "target"))
    a, b, lost = a - a.mean(1, keepdims=True), b - b.mean(1, keepdims=True), a.shape[1] / (a.shape[1] - 1)
    whole, without = zip(
        *((p.sum(1)[:, None], p.sum(1)[:, None] - lost * p) for p in (a * b, a * a, b * b)), strict=True
    )
    r, reduced = (ab / np.sqrt(np.maximum(aa * bb, 1e-30)) for ab, aa, bb in (whole, without))
    return int(((reduced / r).min(1) < 0.5).sum())


@pytest.mark.parametrize("method", ["spca", "consensus"])
def test_no_tumour_edge_rests_on_one_sample(public, method):
    folder = public / "bulk" / "tcga_mesothelioma"
    values = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0)
    edges = regweave.infer(values.T, method, regulators=folder / "regulators.txt").edges[:1000]
    assert len(edges) == 1000 and halved_without_one_sample(values, edges) <= 2


def test_no_edge_of_blood_cells_rests_on_a_few(public):
    cells = anndata.read_h5ad(public / "cells" / "pbmc3k" / "counts.h5ad")
    seen = pd.Series(np.asarray((cells.X > 0).sum(0)).ravel(), cells.var_names)
    edges = regweave.infer(cells, "spca").edges[:1000]
    assert len(edges) == 1000 and seen[pd.concat([edges["source"], edges["target"]])].min() >= 10


def test_the_default_cut_is_near_the_best(public):
    assert statistics.mean(ACCURACY["cut_quality"](public / folder) for folder in ACCURACY["COMPENDIA"].values()) >= 0.9


def test_true_zeros_of_real_tables_are_not_gaps(public):
    for folder in ("ecoli/precise278", "dream4/knockout100_1"):
        path = next((public / folder).glob("expression.*"))
        raw, prepared = pd.read_csv(path, sep="\t", index_col=0).T, regweave.prepare(path)
        zeros = raw[prepared.columns].to_numpy() == 0
        assert zeros.sum() >= 100 and (zeros == (prepared.to_numpy() == 0)).all()
