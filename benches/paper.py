"""Regenerates Tables 2 to 5 and the AUROC comparison of the SPCA paper. Usage: paper.py DATA

DATA holds dream3/knockout100_yeast1 and dream4/multifactorial100_1 to _5, each with expression.tsv and truth.tsv.
"""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

import regweave

YEAST = "dream3/knockout100_yeast1"
METHODS: dict[str, dict[str, Any]] = {
    "PCA-PMI": {"method": "pca-pmi"},
    "PC-stable": {"method": "pca-pmi", "stable": True},
    "MW": {"method": "spca", "criterion": "mw"},
    "APMI": {"method": "spca", "criterion": "apmi"},
    "MPMI": {"method": "spca", "criterion": "mpmi"},
}
# The middle of the paper's range of edge counts for each network.
EDGES = [263, 262, 241, 258, 270]
THRESHOLDS = [0.031, 0.032, 0.033, 0.034, 0.035]


def order_dependence(data: Path) -> pd.DataFrame:
    """Table 2: how the edge count varies with the gene order."""
    rows: dict[float, dict[str, float]] = {}
    for epsilon in (0.05, 0.03, 0.02, 0.016):
        for measure in ("cmi", "pmi"):
            found = regweave.infer(
                data / YEAST / "expression.tsv", "spca", epsilon=epsilon, measure=measure
            ).diagnostics
            figures = {**found["edges_per_order"], "case 2": found["case_2"]}
            rows.setdefault(epsilon, {}).update({f"{measure.upper()} {name}": value for name, value in figures.items()})
    return pd.DataFrame(rows).T.rename_axis("ε")


def scores(folder: Path, kept: int, **options: Any) -> dict[str, float]:
    edges = regweave.infer(folder / "expression.tsv", edges="all", **options).edges
    found = regweave.evaluate(edges.assign(kept=edges.index < kept), folder / "truth.tsv")["undirected"]
    return {"AUROC": found["auroc"], "PPV": found["cut"]["ppv"], "F1": found["cut"]["f1"]}


def auroc(data: Path) -> pd.DataFrame:
    """The AUROC of one pass, the stable pass and SPCA on the yeast network."""
    columns = {
        name: {
            measure.upper(): scores(data / YEAST, 0, epsilon=0.03, measure=measure, **METHODS[name])["AUROC"]
            for measure in ("cmi", "pmi")
        }
        for name in ("PCA-PMI", "PC-stable", "MPMI")
    }
    return pd.DataFrame(columns).rename_axis("measure")


def multifactorial(data: Path, thresholds: list[float]) -> pd.DataFrame:
    """Tables 3 to 5: AUROC, PPV and F1 on DREAM4, averaged over the thresholds."""
    rows = [
        {"network": number, "method": name}
        | scores(data / f"dream4/multifactorial100_{number}", kept, epsilon=epsilon, **options)
        for number, kept in enumerate(EDGES, 1)
        for name, options in METHODS.items()
        for epsilon in thresholds
    ]
    return pd.DataFrame(rows).groupby(["network", "method"], sort=False).mean()


def markdown(frame: pd.DataFrame) -> str:
    flat = frame.reset_index()
    rows: list[list[Any]] = [list(flat), ["---"] * flat.shape[1], *flat.to_numpy().tolist()]
    cell = lambda value: f"{value:.4g}" if isinstance(value, float) else str(value)  # noqa: E731
    return "".join("| " + " | ".join(map(cell, row)) + " |\n" for row in rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    cells = multifactorial(folder, THRESHOLDS).apply(lambda row: " / ".join(f"{value:.3f}" for value in row), axis=1)
    print("Table 2", markdown(order_dependence(folder)), "AUROC at ε = 0.03", markdown(auroc(folder)), sep="\n\n")
    print("Tables 3 to 5: AUROC / PPV / F1", markdown(cells.unstack().reindex(columns=list(METHODS))), sep="\n\n")
