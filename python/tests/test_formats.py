"""Binary formats, written here by their own libraries."""

import gzip
import random
import subprocess
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from conftest import COMMAND, run, table
from scipy import sparse

import regweave

VALUES = np.array([[1, 0, 3], [0, 2, 5], [4, 0, 0], [0, 7, 1]], dtype=np.float32)
GENES, IDS, CELLS = ["A", "B", "C"], ["e1", "e2", "e3"], ["c1", "c2", "c3", "c4"]


def assert_reads(path, *options, values=VALUES, genes=GENES):
    found = table(run("prepare", path, *options).stdout).set_index("gene")
    assert (list(found.index), list(found), found.to_numpy().T.tolist()) == (genes, CELLS, values.tolist())


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(form):
    var = pd.DataFrame({"symbol": pd.Categorical(["X", "X", None])}, index=GENES)
    data = anndata.AnnData(form(VALUES), pd.DataFrame(index=CELLS), var, layers={"twice": form(2 * VALUES)})
    data.raw = data[:, :2].copy()
    data.write_h5ad("in.h5ad", compression="gzip")
    assert_reads("in.h5ad")
    assert_reads("in.h5ad", "--layer", "twice", values=2 * VALUES)
    assert_reads("in.h5ad", "--layer", "raw", values=VALUES[:, :2], genes=GENES[:2])
    assert_reads("in.h5ad", "--name-column", "symbol", genes=["X_A", "X_B", "C"])
    assert "twice, raw" in run("prepare", "in.h5ad", "--layer", "absent", code=1).stderr


def add_sparse(group):
    matrix = sparse.csr_matrix(VALUES)
    group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)


def test_the_old_h5ad_layout():
    with h5py.File("in.h5ad", "w") as file:
        file["obs"] = np.array([(name, 1) for name in CELLS], dtype=[("index", "S4"), ("count", "i4")])
        file["var"] = np.array([(name,) for name in GENES], dtype=[("index", "S4")])
        add_sparse(file.create_group("X"))
        file["X"].attrs["h5sparse_format"] = "csr"
    assert_reads("in.h5ad")


def test_loom():
    with h5py.File("in.loom", "w") as file:
        file["matrix"] = VALUES.T.astype(">i2")
        file["row_attrs/Gene"], file["col_attrs/CellID"] = GENES, np.array(CELLS, dtype="S")
    assert_reads("in.loom")


def test_10x_leaves_out_other_features():
    kinds = ["Gene Expression", "Gene Expression", "Antibody Capture"]
    with h5py.File("in.h5", "w") as file:
        add_sparse(file.create_group("matrix"))
        file["matrix"].update({"barcodes": CELLS, "features/id": IDS, "features/name": GENES})
        file["matrix/features/feature_type"] = kinds
    Path("folder").mkdir()
    scipy.io.mmwrite("folder/matrix.mtx", sparse.coo_matrix(VALUES.T.astype(int)))
    Path("folder/barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(CELLS).encode()))
    Path("folder/features.tsv").write_text("\n".join(map("\t".join, zip(IDS, GENES, kinds, strict=True))))
    for path in ("in.h5", "folder"):
        assert_reads(path, values=VALUES[:, :2], genes=GENES[:2])
    Path("folder/matrix.mtx").write_text(Path("folder/matrix.mtx").read_text()[:-6])
    assert "cut off" in run("prepare", "folder", code=1).stderr


def test_xlsx():
    with pd.ExcelWriter("in.xlsx") as book:
        pd.DataFrame({"note": ["read me"]}).to_excel(book, sheet_name="about")
        frame = pd.DataFrame(VALUES.T, pd.Index(GENES, name="gene"), CELLS)
        frame.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    assert_reads("in.xlsx")
    Path("cut.xlsx").write_bytes(Path("in.xlsx").read_bytes()[:900])
    assert "not a whole .xlsx" in run("prepare", "cut.xlsx", code=1).stderr


def test_a_promise_of_a_huge_matrix_is_refused():
    with h5py.File("in.loom", "w") as file:
        file.create_dataset("matrix", (10**7, 10**7), "f4", chunks=(64, 64))
        file["row_attrs/Gene"], file["col_attrs/CellID"] = GENES, CELLS
    with pytest.raises(MemoryError, match="MB of memory"):
        regweave.prepare("in.loom")


def test_damaged_hdf5_never_crashes():
    anndata.AnnData(sparse.csr_matrix(VALUES), pd.DataFrame(index=CELLS), pd.DataFrame(index=GENES)).write_h5ad(
        "in.h5ad"
    )
    whole, chance = Path("in.h5ad").read_bytes(), random.Random(1)
    Path("cut.h5ad").write_bytes(whole[: len(whole) // 2])
    assert "damaged, cut off" in run("prepare", "cut.h5ad", code=1).stderr
    for _ in range(15):
        damaged = bytearray(whole)
        for at in chance.sample(range(8, len(whole)), 40):
            damaged[at] = chance.randrange(256)
        Path("bad.h5ad").write_bytes(damaged)
        done = subprocess.run([COMMAND, "prepare", "bad.h5ad"], capture_output=True, timeout=60)
        assert done.returncode in (0, 1) and b"internal fault" not in done.stderr
