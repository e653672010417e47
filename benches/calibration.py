"""The realised false discovery rate of every method that tests, on clean tables and on flawed ones.

Usage: calibration.py [TABLES_PER_FLAW [METHOD...]]

Each table has related pairs, one module and many unrelated genes. An edge is false if its genes are unrelated, and the
realised rate is the mean share of false edges in the default network.
"""

import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

import regweave

Values = NDArray[np.float64]
GENES, PAIRS, MODULE = 160, 25, 12
# Genes are related if they are in the same family.
FAMILIES = np.r_[
    np.repeat(np.arange(PAIRS), 2), np.full(MODULE, PAIRS), PAIRS + 1 + np.arange(GENES - 2 * PAIRS - MODULE)
]
# These test at their `alpha`; the others that test hold 5%.
STATED = dict.fromkeys(["correlation", "rn", "aracne", "c3net", "dcm", "mi-cmi"], 0.01)
DEFAULT_RATE = 0.05
ONLY_RANK = {"wgcna", "clr", "mrnet", "sa-clr", "forest"}


@dataclass
class Experiment:
    """Values with samples in rows, the sheet's columns, and the options that its user would give."""

    values: Any
    sheet: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)


def biology(random: Generator, samples: int) -> Values:
    """Standard normal genes. Those of a family correlate by 0.6 to 0.9."""
    shared = np.where(np.bincount(FAMILIES) > 1, random.uniform(0.6, 0.9, FAMILIES.max() + 1), 0)[FAMILIES]
    factors = random.normal(size=(samples, FAMILIES.max() + 1))[:, FAMILIES]
    values: Values = np.sqrt(shared) * factors + np.sqrt(1 - shared) * random.normal(size=(samples, GENES))
    return values


def as_logs(random: Generator, effects: Values, level: float = 9) -> Values:
    """Each gene gets a level and a standard deviation of its own."""
    values: Values = random.normal(level, 1.5, GENES) + random.uniform(0.3, 0.8, GENES) * effects
    return values


def as_cells(random: Generator, cells: int) -> Any:
    rates = np.where(np.bincount(FAMILIES)[FAMILIES] > 1, 1.5, random.lognormal(-1.5, 1.5, GENES))
    return random.poisson(rates * np.exp(0.7 * biology(random, cells) + random.normal(0, 0.5, (cells, 1))))


def clean(random: Generator) -> Experiment:
    return Experiment(as_logs(random, biology(random, int(random.integers(40, 150)))))


def heavy_tails(random: Generator) -> Experiment:
    return Experiment(as_logs(random, np.sinh(biology(random, 80))))


def noisy_samples(random: Generator) -> Experiment:
    values = as_logs(random, biology(random, 70))
    count = random.integers(1, 12)
    values[:count] += random.normal(0, random.uniform(1, 3), (count, GENES))
    return Experiment(values)


def uneven_quality(random: Generator) -> Experiment:
    return Experiment(as_logs(random, biology(random, 90) * random.lognormal(0, 0.3, (90, 1))))


def offsets(random: Generator) -> Experiment:
    return Experiment(as_logs(random, biology(random, 80)) + random.normal(0, random.uniform(0.05, 0.8), (80, 1)))


def intensities_with_zeros(random: Generator) -> Experiment:
    logs = as_logs(random, biology(random, 100), level=20) + random.normal(0, 0.5, (100, 1))
    missed = np.repeat(random.random((20, GENES)) < 0.08, 5, axis=0)
    return Experiment(np.where(missed, 0, 2**logs))


def bulk_counts(random: Generator) -> Experiment:
    return Experiment(
        random.poisson(2 ** as_logs(random, biology(random, 70), level=7) * random.lognormal(0, 0.6, (70, 1)))
    )


def cell_counts(random: Generator) -> Experiment:
    return Experiment(as_cells(random, 800))


def scaled_cells(random: Generator) -> Experiment:
    counts = as_cells(random, 800)
    logs = np.log1p(1e3 * counts / counts.sum(1, keepdims=True))
    return Experiment((logs - logs.mean(0)) / np.maximum(logs.std(0), 1e-9))


def spikes(random: Generator) -> Experiment:
    values = as_logs(random, biology(random, 90))
    values[random.integers(0, 6, 40), GENES - 1 - np.arange(40)] += random.uniform(5, 12, 40)
    return Experiment(values)


def subjects(random: Generator) -> Experiment:
    subject = np.repeat(np.arange(50), random.integers(1, 5, 50))
    effects = 0.85 * biology(random, 50)[subject] + 0.5 * biology(random, len(subject))
    return Experiment(as_logs(random, effects), {"subject": subject})


def undeclared_replicates(random: Generator) -> Experiment:
    origin = np.repeat(np.arange(50), random.integers(2, 4, 50))
    return Experiment(as_logs(random, biology(random, 50)[origin] + random.normal(0, 0.35, (len(origin), GENES))))


def time_series(random: Generator) -> Experiment:
    """Genes differ in their memory, and are measured with noise."""
    series, length = (1, 200) if random.random() < 0.5 else (10, 20)
    memory = random.uniform(0.3, 0.85, FAMILIES.max() + 1)[FAMILIES]
    effects = biology(random, 200).reshape(series, length, GENES)
    for time in range(1, length):
        effects[:, time] = memory * effects[:, time - 1] + np.sqrt(1 - memory**2) * effects[:, time]
    # In each pair the second gene follows the first, so that there is an edge in time to find.
    effects[:, 1:, 1 : 2 * PAIRS : 2] += 0.8 * effects[:, :-1, 0 : 2 * PAIRS : 2]
    measured = effects.reshape(200, GENES) + random.normal(0, 0.3, (200, GENES))
    return Experiment(as_logs(random, measured), {"series": np.arange(200) // length, "time": np.arange(200) % length})


def small_batches(random: Generator) -> Experiment:
    batch = np.repeat(np.arange(40), random.integers(1, 5, 40))
    values = as_logs(random, biology(random, len(batch))) + random.normal(size=(40, GENES))[batch]
    return Experiment(values, {"batch": [f"b{number}" for number in batch]}, {"covariates": "batch"})


Design = Callable[[Generator], Experiment]
FLAWED: list[Design] = [
    heavy_tails,
    noisy_samples,
    uneven_quality,
    offsets,
    intensities_with_zeros,
    bulk_counts,
    cell_counts,
    scaled_cells,
    spikes,
    subjects,
    undeclared_replicates,
    time_series,
    small_batches,
]


def count_edges(method: Any, experiment: Experiment) -> tuple[int, int]:
    """The false edges of the default network, and all its edges."""
    options = dict(experiment.options)
    if experiment.sheet:
        options["samples"] = pd.DataFrame(experiment.sheet)
    if method == "asymmetric-n":
        options["regulators"] = [str(gene) for gene in range(0, GENES, 2)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        edges = regweave.infer(np.asarray(experiment.values, dtype=float), method, quiet=True, **options).edges
    families = [FAMILIES[edges[end].astype(int)] for end in ("source", "target")]
    return int((families[0] != families[1]).sum()), len(edges)


def measure(method: str, designs: Iterable[Design], tables: int) -> pd.DataFrame:
    """One row per table: its design, its edges and the share of them that is false."""
    rows = []
    for design in designs:
        for seed in range(tables):
            false, edges = count_edges(method, design(np.random.default_rng([seed, *design.__name__.encode()])))
            rows.append({"design": design.__name__.replace("_", " "), "edges": edges, "rate": false / max(edges, 1)})
    return pd.DataFrame(rows)


def main(tables: int, methods: list[str]) -> None:
    print("| method | stated | clean | flawed | worst flaw | edges per table |\n" + "| --- " * 6 + "|")
    for method in methods:
        # dbn needs time, so its one design stands for both kinds.
        flawed = measure(method, [time_series] if method == "dbn" else FLAWED, tables)
        on_clean = "-" if method == "dbn" else f"{measure(method, [clean], 5 * tables)['rate'].mean():.1%}"
        by_flaw = flawed.groupby("design")["rate"].mean()
        stated, worst = STATED.get(method, DEFAULT_RATE), f"{by_flaw.max():.1%} ({by_flaw.idxmax()})"
        cells = [f"`{method}`", f"{stated:.0%}", on_clean, f"{flawed['rate'].mean():.1%}", worst]
        print("| " + " | ".join(cells) + f" | {flawed['edges'].mean():.0f} |", flush=True)


if __name__ == "__main__":
    testing = [str(name) for name in regweave.methods().index if name not in ONLY_RANK]
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30, sys.argv[2:] or testing)
