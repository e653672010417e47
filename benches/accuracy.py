"""The accuracy panel: every method's directed average precision. Usage: accuracy.py DATA [METHOD...]"""

import sys
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd

import regweave

# Each row's folders, the files of side information that the method gets, and the pairs that are judged.
ROWS: dict[str, tuple[str, dict[str, str], str]] = {
    "DREAM4 multifactorial": ("dream4/multifactorial100_*", {}, "all"),
    "DREAM3 knock-outs": ("dream3/knockout100_*", {}, "all"),
    "DREAM4 knock-outs": ("dream4/knockout100_*", {}, "all"),
    "B. subtilis": ("bsubtilis/nicolas2012", {"regulators": "regulators.txt"}, "known"),
    "Sachs": ("sachs/all", {}, "all"),
    "GSD": ("beeline/curated_gsd", {}, "all"),
    "HSC": ("beeline/curated_hsc", {}, "all"),
    "DREAM3 knock-outs, with sheet": ("dream3/knockout100_*", {"samples": "perturbations.tsv"}, "all"),
    "DREAM4 knock-outs, with sheet": ("dream4/knockout100_*", {"samples": "perturbations.tsv"}, "all"),
    "DREAM4 time series, with times": ("dream4/timeseries100_*", {"samples": "samples.tsv"}, "all"),
}
# Measured earlier with GENIE3 1.17.1: 1,000 trees on the first row and 300 on the others.
GENIE3 = dict(zip(ROWS, [0.198, 0.148, 0.123, 0.131, 0.352, 0.292, 0.466], strict=False))
# Our own simulations.
SIMULATED: dict[str, dict[str, Any]] = {
    "simulated steady states": {"genes": 150, "samples": 150},
    "simulated counts": {"genes": 150, "samples": 1000, "kind": "counts"},
}
# The sets with regulator lists on which the consensus's default cut is judged.
COMPENDIA = {
    "B. subtilis": "bsubtilis/nicolas2012",
    "PRECISE": "ecoli/precise278",
    "DREAM5 simulated": "dream5/net1_insilico",
    "DREAM5 E. coli": "dream5/net3_ecoli",
}


def cut_quality(folder: Path) -> float:
    """The F1 of the consensus's default network, as a share of the best F1 along its ranking, on `known` pairs."""
    data, regulators = next(folder.glob("expression.*")), folder / "regulators.txt"
    edges = regweave.infer(data, "consensus", regulators=regulators, edges="all", quiet=True).edges
    truth = pd.read_csv(folder / "truth.tsv", sep="\t").query("regulator != target")
    judged = edges[edges["source"].isin(truth["regulator"]) & edges["target"].isin(truth["target"])]
    is_true = pd.MultiIndex.from_frame(judged[["source", "target"]]).isin(pd.MultiIndex.from_frame(truth))
    is_kept = judged["kept"].to_numpy() == 1
    along = np.cumsum(is_true) / (np.arange(1, len(judged) + 1) + len(truth))
    return float(is_true[is_kept].sum() / (is_kept.sum() + len(truth)) / along.max())


def score(data: Any, truth: Any, label: str, pairs: str, **lists: Any) -> float:
    method: Any
    method, *flags = label.split(":")
    options: dict[str, Any] = {
        name.replace("-", "_"): value or True for name, _, value in (flag.partition("=") for flag in flags)
    }
    network = regweave.infer(data, method, edges="all", quiet=True, **lists, **options)
    return float(regweave.evaluate(network, truth, pairs=pairs)["directed"]["average_precision"])


def precision(data: Path, label: str, row: str) -> float:
    """The mean over the sets of a row, for a method such as `spca` or `consensus:no-screen`."""
    if row in SIMULATED:
        sets = [regweave.simulate(seed=seed, **SIMULATED[row]) for seed in (101, 102, 103)]
        return mean(score(made.expression, made.truth, label, "all") for made in sets)
    pattern, files, pairs = ROWS[row]
    scores = []
    for folder in sorted(data.glob(pattern)):
        lists = {option: folder / name for option, name in files.items()}
        scores.append(score(next(folder.glob("expression.*")), folder / "truth.tsv", label, pairs, **lists))
    return mean(scores)


def main(data: Path, labels: list[str]) -> None:
    rows = [*GENIE3, *SIMULATED]
    print("| method | " + " | ".join(rows) + " | against GENIE3 |\n" + "| --- " * (len(rows) + 2) + "|")
    print("| GENIE3 | " + " | ".join(f"{GENIE3[row]:.3f}" if row in GENIE3 else "-" for row in rows) + " | 1.00 |")
    for label in labels:
        # asymmetric-n needs a regulator list, which one row has.
        found = {row: precision(data, label, row) for row in rows if label != "asymmetric-n" or row == "B. subtilis"}
        ratio = geometric_mean(found[row] / GENIE3[row] for row in GENIE3 if row in found)
        cells = [f"{found[row]:.3f}" if row in found else "-" for row in rows]
        print(f"| `{label}` | " + " | ".join(cells) + f" | {ratio:.2f} |", flush=True)
    print("\n| with side information | method | average precision |\n| --- | --- | --- |")
    for row, label in [*((row, "consensus") for row in ROWS if row not in GENIE3), (list(ROWS)[-1], "dbn")]:
        print(f"| {row} | `{label}` | {precision(data, label, row):.3f} |")
    print("\n| set | F1 of the default network over the best F1 |\n| --- | --- |")
    for name, folder in COMPENDIA.items():
        print(f"| {name} | {cut_quality(data / folder):.2f} |")


if __name__ == "__main__":
    static = [name for name in regweave.methods().index if name not in ("consensus", "dbn")]
    main(Path(sys.argv[1]), sys.argv[2:] or ["consensus", "consensus:no-screen", *static])
