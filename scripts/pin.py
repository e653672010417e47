"""Prints a checksum of what each method writes on a few inputs, so that two builds can be compared byte for byte.

    python scripts/pin.py OLD_BINARY FOLDER > before.txt
    python scripts/pin.py NEW_BINARY FOLDER > after.txt
    diff before.txt after.txt

The inputs are written to FOLDER once. A third argument runs only the commands that match it, as a regular expression.
The last digits of a result can differ between kinds of processor, so compare on one machine.
"""

import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

# Each input as the words that name it.
INPUTS = {
    "steady": "steady/expression.tsv",
    "regulators": "steady/expression.tsv --regulators steady/regulators.txt",
    "counts": "counts/expression.tsv --regulators counts/regulators.txt",
    "series": "series/expression.tsv --samples series/samples.tsv",
    "screen": "screen/expression.tsv --samples screen/perturbations.tsv",
    "flawed": "flawed.tsv --samples flawed-samples.tsv --covariates batch",
}
# Options beside the defaults, for the table without flaws.
VARIANTS = """
spca --criterion mw --orders 100; spca --epsilon 0.03,0.02 --max-order 3; spca --stable --rule min; spca --edges 150
spca --estimator binned --bins 3; spca --measure cmi2 --estimator spearman; pca-pmi --epsilon 0.02; pca-cmi --stable
spca --connect; correlation --correlation kendall; correlation --correlation bicor --correction bonferroni
correlation --threshold 0.4; correlation --correction none; wgcna --tom; wgcna --similarity signed --adjacency sigmoid
symmetric-n --signed --threshold 0; parcora --variant zero-one; parcora --variant foci
parcora --exhaustive --alpha 0.01
ggm --lambda 0.2 --alpha 0.1; glasso --lambda 0.2; sem --cycles --top-genes 20; bn --penalty bic --tabu 0
bn --bootstrap 10; pc --skeleton --alpha 0.05; aracne --bootstrap 10; aracne --estimator adaptive --tolerance 0.1
rn --estimator knn; rn --estimator knn --kraskov 2 --threshold 0.1; clr --estimator bspline; clr --min-score 2
clr --estimator binned --binning width --entropy plug-in; clr --bootstrap 5 --resampling replace --edges 100
mrnet --max-selected 5; sa-clr --candidates 5 --estimator bspline; mi3 --cycles --estimator binned --candidates 6
cmi --estimator knn --top-genes 15; cmi --threshold 0.02; dcm --conditional-threshold 0.01; mi-cmi --no-interactions
mi-cmi --one-edge --drop-weakest --estimator gaussian; forest --trees 30 --min-split 2; consensus --members clr,ridge
consensus --edges all; clr --format matrix; spca --format graphml; spca --format dot; spca --format sif
spca --format dream; spca --format decoupler; clr --format pyscenic
"""
OTHERS = """
prepare flawed.tsv; prepare flawed.tsv --missing pca; prepare flawed.tsv --remove-components 2 --top-genes 100
prepare counts/expression.tsv; prepare counts/expression.tsv --transform pearson-residuals; prepare bulk.tsv
prepare steady/expression.tsv --transform normal-scores; infer spca bulk.tsv; infer rn bulk.tsv; infer spca flawed.tsv
infer consensus screen/expression.tsv; infer dbn series/expression.tsv --samples series/samples.tsv --lags 2
infer spca wide/expression.tsv; infer aracne wide/expression.tsv; infer ggm wide/expression.tsv
infer clr wide/expression.tsv --edges 5000; infer spca cells; infer correlation cells --correlation spearman
infer bn steady/expression.tsv --forbidden steady/truth.tsv
infer sem steady/expression.tsv --structure steady/truth.tsv
evaluate ranking.tsv --truth steady/truth.tsv --json; evaluate ranking.tsv --truth steady/truth.tsv --convention dream4
report ranking.tsv --truth steady/truth.tsv -o /dev/stdout; simulate --kind time-series -o made
simulate --kind counts -o made; simulate --kind knockout --unconnected 0.2 -o made
"""


def write_inputs(binary: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    for words in (
        "simulate --genes 60 --samples 150 -o steady",
        "simulate --genes 120 --samples 300 --kind counts -o counts",
        "simulate --genes 30 --samples 120 --kind time-series -o series",
        "simulate --genes 40 --samples 60 --kind knockout -o screen",
        "simulate --genes 1500 --samples 60 -o wide",
        "simulate --genes 130 --samples 80 -o clean",
        "infer clr steady/expression.tsv -o ranking.tsv",
    ):
        subprocess.run([binary, *words.split(), "--quiet"], cwd=folder, check=True)
    random = np.random.default_rng(1)
    clean = pd.read_csv(folder / "clean/expression.tsv", sep="\t", index_col=0)
    depths = random.lognormal(0, 0.5, clean.shape[1])
    bulk = pd.DataFrame(random.poisson(200 * 2 ** (clean - clean.mean(axis=None)) * depths), clean.index, clean.columns)
    bulk.to_csv(folder / "bulk.tsv", sep="\t")

    # Offsets, a noisy sample, near copies, a shared spike and gaps.
    flawed = clean + random.normal(0, 1, clean.shape[1])
    flawed.iloc[:, 5] += random.normal(0, 6, len(clean))
    flawed.iloc[:, 70:] = flawed.iloc[:, 60:70].to_numpy() + random.normal(0, 0.05, (len(clean), 10))
    flawed.iloc[:4, 20] += 30
    flawed.mask(random.random(clean.shape) < 0.02).to_csv(folder / "flawed.tsv", sep="\t")
    sheet = pd.DataFrame({"sample": clean.columns, "batch": random.choice(["a", "b"], clean.shape[1])})
    sheet.to_csv(folder / "flawed-samples.tsv", sep="\t", index=False)

    # Enough values to stay sparse.
    n_genes, n_cells = 700, 30_000
    programmes = random.lognormal(0, 0.7, (20, n_cells))[np.arange(n_genes) % 20]
    counts = scipy.sparse.coo_matrix(random.poisson(0.04 * programmes * random.lognormal(0, 0.4, n_cells)))
    (folder / "cells").mkdir()
    scipy.io.mmwrite(folder / "cells/matrix.mtx", counts)
    (folder / "cells/genes.tsv").write_text("".join(f"ID{gene}\tG{gene}\n" for gene in range(n_genes)))
    (folder / "cells/barcodes.tsv").write_text("".join(f"C{cell}\n" for cell in range(n_cells)))


def commands(binary: Path) -> Iterator[str]:
    listing = subprocess.run([binary, "methods"], capture_output=True, text=True, check=True).stdout
    for method in re.findall(r"^  (\S+)", listing, re.MULTILINE):
        for words in INPUTS.values():
            yield f"infer {method} {words}" + (" --trees 50" if method == "forest" else "")
    for variant in re.split(r"; |\n", VARIANTS.strip()):
        yield f"infer {variant} {INPUTS['steady']}"
    yield from re.split(r"; |\n", OTHERS.strip())


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def pin(binary: Path, folder: Path, command: str) -> str:
    """The exit code, and the checksums of the result, the summary and the run record."""
    words = command.split()
    result, record = folder / "result", folder / "result.json"
    result.unlink(missing_ok=True)
    record.unlink(missing_ok=True)
    if words[0] == "infer":
        words += ["-o", result.name]
    done = subprocess.run([binary, *words], cwd=folder, capture_output=True)
    if words[0] == "simulate":
        result = folder / "made/expression.tsv"
    written = result.read_bytes() if result.exists() else done.stdout
    recorded = json.loads(record.read_text()) | {"version": None} if record.exists() else None
    # Lines of progress come by the clock.
    summary = re.sub(rb".*%, .* left\n", b"", done.stderr)
    parts = (written, summary, json.dumps(recorded, sort_keys=True).encode())
    return " ".join([str(done.returncode), *map(checksum, parts)])


def main() -> None:
    binary, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    wanted = sys.argv[3] if len(sys.argv) > 3 else ""
    if not folder.exists():
        write_inputs(binary, folder)
    for command in commands(binary):
        if re.search(wanted, command):
            print(pin(binary, folder, command), command, flush=True)


if __name__ == "__main__":
    main()
