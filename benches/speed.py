"""Times regweave beside its peers, and prints the table of docs/performance.md.

Usage: speed.py WORK [--tables DIR] [--data DIR] [--install]

WORK keeps the peers, their times and the tables. A table that is not in --tables is simulated. --data adds the jobs on
the public data sets. --install fetches the peers, and needs root on Debian, and micromamba.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
COMMAND = str(ROOT / "target" / "release" / "regweave")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1")

# A peer's code finds the table as `x`, with samples in rows, and sets `answer` after the part that is timed.
R = """x <- t(as.matrix(read.delim("{path}", row.names = 1)))
best <- function(m, k = 1000) sum(sort(abs(m[upper.tri(m)]), decreasing = TRUE)[1:k])
information <- function(r) `diag<-`(-0.5 * log(1 - pmin(r * r, 0.999999)), 0)
{setup}
spent <- system.time({{ {timed} }})
cat("\\n", spent[[1]] + spent[[2]], format({answer}, digits = 12), "\\n")"""
PYTHON = """import time, numpy as np, pandas as pd
path = "{path}"
frame = pd.read_csv(path, sep="\\t", index_col=0)
x = frame.to_numpy().T
{setup}
started = time.process_time()
{timed}
print(time.process_time() - started, {answer})"""


@dataclass
class Peer:
    name: str
    # "python", "debian" or a conda environment, with what to run; or the seconds that were measured earlier.
    where: str | float
    setup: str = ""
    timed: str = ""
    answer: str = "0"


def best_scores(out: Path) -> float:
    return float(pd.read_csv(out, sep="\t", nrows=1000)["score"].sum())


def edge_count(out: Path) -> float:
    return len(pd.read_csv(out, sep="\t"))


def total(out: Path) -> float:
    return float(np.abs(pd.read_csv(out, sep="\t", index_col=0).to_numpy() - 8).sum())


def bic(out: Path) -> float:
    return float(json.loads(Path(f"{out}.json").read_text())["diagnostics"]["bic_over_empty_graph"])


@dataclass
class Job:
    words: str
    table: str
    peer: Peer | None = None
    # Our side of the peer's `answer`, if the two compute the same thing.
    answer: Callable[[Path], float] | None = None


WGCNA, PARMIGENE = (
    "suppressMessages(library(WGCNA))",
    "library(parmigene); m <- information(crossprod(scale(x)) / (nrow(x) - 1))",
)
SUBTILIS = "bsubtilis/nicolas2012"
OCTAVE = Peer("the published routine, one pass", 6.0)
PCALG = Peer("pcalg skeleton, C++", 21.7)
HILL = "--penalty bic --candidates 300 --max-parents 300 --tabu 0"
BNLEARN = Peer(
    "bnlearn hc",
    "r",
    "library(bnlearn); x <- data.frame(x)",
    'g <- hc(x, score = "bic-g")',
    "BIC(g, x) - BIC(empty.graph(names(x)), x)",
)


def neighbours(count: int) -> Peer:
    timed = f"kneighbors_graph(x.T - x.mean(0)[:, None], {count}, metric='cosine')"
    return Peer("scikit-learn neighbours alone", "python", "from sklearn.neighbors import kneighbors_graph", timed)


JOBS = [
    *(
        Job(f"infer {name} --epsilon 0.03", "dream3/knockout100_yeast1", OCTAVE)
        for name in ("spca", "pca-pmi", "pca-cmi", "cmi2ni")
    ),
    Job("infer spca --epsilon 0.772", SUBTILIS),
    Job("infer pca-pmi --epsilon 0.772", SUBTILIS),
    Job("infer spca", "dense-20000x500", Peer("numpy corrcoef alone", "python", "", "r = np.corrcoef(x.T)")),
    Job(
        "infer correlation --edges 100000",
        "dense-20000x500",
        Peer(
            "numpy corrcoef, argpartition",
            "python",
            "",
            "r = np.corrcoef(x.T).ravel(); np.abs(r, out=r); top = r[np.argpartition(r, -220000)[-220000:]]",
            "np.sort(top)[::-1][20000:22000].sum() / 2",
        ),
        best_scores,
    ),
    Job(
        "infer correlation --correlation kendall --edges 1000",
        "1000x200",
        Peer("R cor", "debian", "", 'r <- cor(x, method = "kendall")', "best(r)"),
        best_scores,
    ),
    Job(
        "infer correlation --correlation kendall --edges 1000",
        "1000x200",
        Peer("pcaPP cor.fk", "debian", "library(pcaPP)", "r <- cor.fk(x)", "best(r)"),
        best_scores,
    ),
    Job(
        "infer wgcna --tom",
        "5000x500",
        Peer(
            "WGCNA",
            "debian",
            WGCNA,
            "f <- pickSoftThreshold(x)$fitIndices; p <- c(f$Power[f$SFT.R.sq > 0.85 & f$slope < 0], 6)[1]\n"
            "m <- TOMsimilarity(adjacency(x, power = p))",
            "best(m)",
        ),
        best_scores,
    ),
    Job("infer symmetric-n", "5000x500", neighbours(5)),
    Job("infer asymmetric-n --regulators @", SUBTILIS, neighbours(50)),
    Job("infer parcora --alpha 0.01", "1000x200", PCALG),
    Job(
        "infer ggm --edges 100000",
        "5000x500",
        Peer(
            "GeneNet",
            "r",
            "library(GeneNet)",
            "m <- ggm.estimate.pcor(x); e <- network.test.edges(m, plot = FALSE)",
            "best(m)",
        ),
        best_scores,
    ),
    Job(
        "infer glasso --lambda 0.3",
        "1000x200",
        Peer(
            "scikit-learn",
            "python",
            "from sklearn.covariance import graphical_lasso",
            "k = graphical_lasso(np.corrcoef(x.T), 0.3, tol=1e-4)[1]",
            "np.sort(np.abs(np.triu(k / np.sqrt(np.outer(np.diag(k), np.diag(k))), 1)).ravel())[-1000:].sum()",
        ),
        best_scores,
    ),
    Job(
        "infer glasso --lambda 0.3",
        "1000x200",
        Peer(
            "glassoFast",
            "glassofast",
            "library(glassoFast); rho <- `diag<-`(matrix(0.3, ncol(x), ncol(x)), 0)",
            "k <- glassoFast(crossprod(scale(x)) / (nrow(x) - 1), rho)$wi",
            "best(cov2cor(k))",
        ),
        best_scores,
    ),
    Job(f"infer sem {HILL}", "300x200", BNLEARN),
    Job(f"infer bn {HILL}", "300x200", BNLEARN, bic),
    Job("infer pc --alpha 0.01 --max-order 99 --skeleton", "1000x200", PCALG),
    Job("infer dbn --samples @", "dream4/timeseries100_1", Peer("dynGENIE3", 30.0)),
    Job("infer rn --estimator binned --bins 14", "1000x200", Peer("minet", 51.0)),
    Job(
        "infer rn --estimator knn --kraskov 2 --edges 1000",
        "1000x200",
        Peer("parmigene", "debian", "library(parmigene)", "m <- knnmi.all(t(x), noise = 0)", "best(m)"),
        best_scores,
    ),
    Job(
        "matrix aracne",
        "5000x500",
        Peer("parmigene", "debian", PARMIGENE, "a <- aracne.a(m, 1e-13)", "sum(a > 0) / 2"),
        edge_count,
    ),
    Job("infer aracne --regulators @ --estimator adaptive --bootstrap 10", SUBTILIS, Peer("ARACNe3", 67.0)),
    Job(
        "infer clr",
        "5000x500",
        Peer("WGCNA cor, parmigene", "debian", f"{WGCNA}; library(parmigene)", "m <- clr(information(cor(x)))"),
    ),
    Job("infer c3net", "5000x500", Peer("c3net", 33.0)),
    *(
        Job(
            f"matrix {name}",
            "5000x500",
            Peer("parmigene", "debian", PARMIGENE, "a <- mrnet(m)", "best(a, 100000)"),
            best_scores,
        )
        for name in ("mrnet", "mrnet-all")
    ),
    *(Job(f"infer {name}", "1000x200") for name in ("sa-clr", "mi3", "cmi", "dcm", "mi-cmi")),
    Job("infer forest", "100x100", Peer("GENIE3", 27.9)),
    Job(
        "infer forest",
        "100x100",
        Peer(
            "scikit-learn forests",
            "python",
            "from sklearn.ensemble import RandomForestRegressor as Forest",
            "for j, y in enumerate(x.T): Forest(1000, max_features='sqrt').fit(np.delete(x, j, 1), y)",
        ),
    ),
    Job("infer forest --regulators @ --trees 300", SUBTILIS, Peer("GENIE3, on 45% of the targets", 863.0)),
    Job(
        "infer consensus --regulators @",
        SUBTILIS,
        Peer(
            "rustscenic",
            "python",
            "import pathlib, rustscenic.grn; "
            "names = pathlib.Path(path).with_name('regulators.txt').read_text().split()",
            "rustscenic.grn.infer(frame.T, names, verbose=False)",
        ),
    ),
    Job(
        "prepare --missing pca --components 2",
        "gaps-5000x500",
        Peer("missMDA", "missmda", "library(missMDA)", "y <- imputePCA(x, ncp = 2)$completeObs", "sum(abs(y - 8))"),
        total,
    ),
    Job(
        "prepare --genes @",
        "20000x1000",
        Peer("pandas read_csv", "python", "", 'pd.read_csv(path, sep="\\t", index_col=0)'),
    ),
    Job(
        "prepare --genes @",
        "20000x1000",
        Peer("polars read_csv", "python", "import polars", 'polars.read_csv(path, separator="\\t")'),
    ),
]


def install(work: Path) -> None:
    debian = ["r-cran-wgcna", "r-cran-parmigene", "r-cran-pcapp", "libopenblas0-pthread", "time"]
    subprocess.run(["apt-get", "install", "-y", "--no-install-recommends", *debian], check=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "polars", "rustscenic", "scikit-learn"], check=True)
    for name, packages in [
        ("r", ["r-bnlearn", "r-genenet"]),
        ("missmda", ["r-missmda"]),
        ("glassofast", ["r-glassofast"]),
    ]:
        subprocess.run(["micromamba", "create", "-y", "-p", work / name, "-c", "conda-forge", *packages], check=True)


def find_table(name: str, work: Path, tables: Path) -> Path:
    path = work / f"{name}.tsv"
    if (tables / path.name).exists() or path.exists():
        return next(found for found in (tables / path.name, path) if found.exists())
    kind, _, shape = name.rpartition("-")
    if kind == "gaps":
        frame = pd.read_csv(find_table(shape, work, tables), sep="\t", index_col=0)
        frame.mask(np.random.default_rng(1).random(frame.shape) < 0.15).to_csv(path, sep="\t", na_rep="NA")
        return path
    genes, samples = shape.split("x")
    words = ["--genes", genes, "--samples", samples, "--module-size", "150" if kind else "50"]
    subprocess.run([COMMAND, "simulate", *words, "-q", "-o", work / "simulated"], check=True)
    return (work / "simulated" / "expression.tsv").rename(path)


def run_peer(peer: Peer, table: Path, work: Path) -> tuple[float, float]:
    """The peer's CPU seconds for its call alone, and its answer. WORK remembers them."""
    if not isinstance(peer.where, str):
        return peer.where, 0
    code = (PYTHON if peer.where == "python" else R).format(path=table, **vars(peer))
    store = work / "peers.json"
    known = json.loads(store.read_text()) if store.exists() else {}
    if code not in known:
        rscript = "Rscript" if peer.where == "debian" else str(work / peer.where / "bin" / "Rscript")
        command = [sys.executable, "-"] if peer.where == "python" else [rscript, "-"]
        printed = subprocess.run(
            command, input=code, text=True, stdout=subprocess.PIPE, env=os.environ | ONE_THREAD, check=True
        )
        known[code] = printed.stdout.split()[-2:]
        store.write_text(json.dumps(known))
    return float(known[code][0]), float(known[code][1])


def timed(command: list[str], work: Path) -> tuple[float, float, float]:
    """The CPU seconds, wall seconds and peak megabytes of a whole process."""
    started = time.perf_counter()
    # GNU time reports the peak, because a child of this process would inherit this one's.
    _, status, usage = os.wait4(subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", work / "peak", *command]).pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, int((work / "peak").read_text()) / 1024


def row(job: Job, table: Path, work: Path) -> list[str]:
    out, (verb, *words) = work / "out.tsv", job.words.split()
    beside = {
        "--regulators": table.with_name("regulators.txt"),
        "--samples": table.with_name("samples.tsv"),
        "--genes": work / "genes.txt",
    }
    words = [str(beside[words[at - 1]]) if word == "@" else word for at, word in enumerate(words)]
    if verb == "matrix":
        bench = ["cargo", "bench", "-q", "-p", "regweave-io", "--bench", "ready_matrix", "--", str(table), *words]
        seconds, edges, scores = map(float, subprocess.check_output(bench, cwd=ROOT).split())
        ours, wall, memory = edges if job.answer is edge_count else scores, "-", "-"
    else:
        command = [COMMAND, verb, *words, str(table), "-q", "-o", str(out), "--threads"]
        seconds, _, peak = min(timed([*command, "1"], work) for _ in range(2))
        wall, memory = f"{timed([*command, '2'], work)[1]:.2g}", f"{peak:.0f}"
        ours = job.answer(out) if job.answer else 0
    cells = [f"`{job.words.replace('@', 'FILE')}`", job.table, f"{seconds:.2g}", wall, memory]
    if job.peer is None:
        return [*cells, "none", "-", "-", "-"]
    theirs, answer = run_peer(job.peer, table, work)
    name = job.peer.name + ("" if isinstance(job.peer.where, str) else " (measured earlier)")
    return [
        *cells,
        name,
        f"{theirs:.3g}",
        f"{theirs / seconds:,.1f}",
        f"{abs(ours / answer - 1):.0e}" if job.answer else "-",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--install", action="store_true")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(exist_ok=True)
    (work / "genes.txt").write_text("G1\nG2\n")
    if options.install:
        install(work)
    subprocess.run(["cargo", "build", "--release", "-q"], cwd=ROOT, check=True)
    print("| command | table | CPU s | two cores, s | MB | peer | its CPU s | ratio | answers differ by |")
    print("| --- " * 9 + "|")
    for job in JOBS:
        if "/" not in job.table:
            table = find_table(job.table, work, (options.tables or work).resolve())
        elif options.data:
            table = next((options.data.resolve() / job.table).glob("expression.*"))
        else:
            continue
        print("| " + " | ".join(row(job, table, work)) + " |", flush=True)


if __name__ == "__main__":
    main()
