"""Accuracy on kinetic models that share no code with `regweave simulate`, beside GENIE3. Usage: kinetics.py [METHOD...]

Genes follow Hill kinetics through their proteins, in networks with hubs and feedback. GENIE3 is scikit-learn's forest
with 200 trees per target, which takes most of the half hour.
"""

import sys
from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd
from accuracy import score
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor

import regweave

Matrix = NDArray[np.float64]
SEEDS = (1, 2, 3)
STEP = 0.1


@dataclass(frozen=True)
class Design:
    # What differs between samples: `basal` rates, one `knockout` each, `inputs` alone, `types` of cell, or `time`.
    varies: str
    genes: int
    samples: int
    lists_regulators: bool = False
    counts: bool = False


DESIGNS = {
    "all genes perturbed, 100 x 100": Design("basal", 100, 100),
    "the same, 300 x 300, regulators": Design("basal", 300, 300, lists_regulators=True),
    "inputs vary, 100 x 200": Design("inputs", 100, 200),
    "inputs vary, 300 x 100, regulators": Design("inputs", 300, 100, lists_regulators=True),
    "knock-outs, 100 x 100": Design("knockout", 100, 100),
    "time series, 100 x 200": Design("time", 100, 200),
    "cell types, 100 x 900": Design("types", 100, 900),
    "their counts, regulators": Design("types", 100, 900, lists_regulators=True, counts=True),
}


class Model:
    def __init__(self, genes: int, random: np.random.Generator) -> None:
        self.random, self.regulators = random, max(25, genes // 5)
        popularity = 1 / np.arange(1, self.regulators + 1) ** 0.8
        edges = []
        for target in range(genes):
            # Regulators mostly follow those before them, so that there are inputs, cascades and a few loops.
            weights = popularity * np.where(np.arange(self.regulators) < target, 1, 0.1 * (target >= 5))
            weights[target : target + 1] = 0
            count = min(1 + int(random.poisson(1.0)), int(np.count_nonzero(weights))) if target >= 5 else 0
            chosen: Any = random.choice(self.regulators, count, False, weights / weights.sum()) if count else []
            edges += [(source, target) for source in chosen]
        self.source, self.target = np.array(edges).T
        self.half, self.hill = random.uniform(0.2, 0.7, len(edges)), random.uniform(1, 4, len(edges))
        self.represses = random.random(len(edges)) < 0.35
        self.into = np.eye(genes)[self.target]
        self.weights = self.into * random.uniform(0.5, 1.5, (len(edges), 1))
        self.needs_all, self.decay = random.random(genes) < 0.35, random.uniform(0.5, 1.5, (2, genes))
        self.is_input = self.into.sum(axis=0) == 0

    def activation(self, protein: Matrix) -> Any:
        bound = 1 / (1 + (self.half / np.maximum(protein[:, self.source], 1e-9)) ** self.hill)
        bound = np.where(self.represses, 1 - bound, bound)
        summed = bound @ self.weights / np.maximum(self.weights.sum(axis=0), 1e-9)
        joint = np.exp(np.log(bound + 1e-9) @ self.into)
        return np.where(self.is_input, 0.5, 0.05 + 0.9 * np.where(self.needs_all, joint, summed))

    def advance(self, state: Matrix, shift: Any, alive: Any, noise: float, time: float) -> None:
        """Integrates the chemical Langevin equations of RNA and protein."""
        for _ in range(round(time / STEP)):
            made = np.stack([alive * np.clip(self.activation(state[1]) + shift, 0, 1), state[0]])
            rate = self.decay[:, None] * STEP
            state += rate * (made - state) + noise * np.sqrt(rate * (made + state)) * self.random.normal(
                size=made.shape
            )
            np.maximum(state, 0, out=state)

    def levels(self, design: Design) -> Matrix:
        random, genes = self.random, design.genes
        runs = design.samples // 20 if design.varies == "time" else design.samples
        state, shift = np.full((2, runs, genes), 0.5), np.zeros((runs, genes))
        if design.varies == "basal":
            shift = random.normal(0, 0.12, shift.shape)
        elif design.varies == "inputs":
            shift = random.uniform(-0.45, 0.45, shift.shape) * self.is_input + random.normal(0, 0.03, shift.shape)
        elif design.varies == "types":
            shift = random.uniform(-0.45, 0.45, (9, genes))[np.arange(runs) % 9] * self.is_input
        alive = 1 - np.eye(runs, genes) * (design.varies == "knockout")
        self.advance(state, shift, alive, 0.2 if design.varies == "types" else 0.04, 25)
        if design.varies != "time":
            return np.array(state[0])
        shift, points = random.uniform(-0.5, 0.5, shift.shape) * (random.random(shift.shape) < 0.33), []
        for point in range(20):
            points.append(state[0].copy())
            self.advance(state, shift * (point < 10), alive, 0.04, 1)
        return np.stack(points, axis=1).reshape(-1, genes)


@cache
def experiment(design: Design, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The measured levels, the true edges, and what a method is told."""
    random = np.random.default_rng([seed, design.genes, design.samples])
    model = Model(design.genes, random)
    levels, names = model.levels(design), np.array([f"G{gene}" for gene in random.permutation(design.genes)])
    if design.counts:
        scale = random.lognormal(1.5, 0.8, design.genes) * random.lognormal(0, 0.4, (design.samples, 1))
        levels = random.poisson(levels * scale).astype(float)
    else:
        levels = levels * random.lognormal(0, 0.08, levels.shape) + random.normal(0, 0.02, levels.shape)
    frame = pd.DataFrame(levels, columns=names, index=[f"S{sample}" for sample in range(design.samples)])
    told: dict[str, Any] = {"regulators": list(names[: model.regulators])} if design.lists_regulators else {}
    if design.varies == "time":
        order = np.arange(design.samples)
        told["samples"] = pd.DataFrame({"sample": frame.index, "series": order // 20, "time": order % 20})
    return frame, pd.DataFrame({"regulator": names[model.source], "target": names[model.target]}), told


def genie3(design: Design, seed: int) -> float:
    frame, truth, told = experiment(design, seed)
    if design.counts:
        frame = np.log1p(frame.div(frame.sum(axis=1), axis=0) * frame.sum(axis=1).median())
    edges = []
    for target in frame:
        sources = [gene for gene in told.get("regulators", frame) if gene != target]
        forest = RandomForestRegressor(200, max_features="sqrt", random_state=seed).fit(frame[sources], frame[target])
        edges.append(pd.DataFrame({"source": sources, "target": target, "score": forest.feature_importances_}))
    return float(regweave.evaluate(pd.concat(edges), truth)["directed"]["average_precision"])


def precision(label: str, design: Design, seed: int) -> float:
    if label == "GENIE3":
        return genie3(design, seed)
    frame, truth, told = experiment(design, seed)
    return score(frame, truth, label, "all", **told)


def main(labels: list[str]) -> None:
    found = {
        label: [mean(precision(label, design, seed) for seed in SEEDS) for design in DESIGNS.values()]
        for label in ["GENIE3", *labels]
    }
    print("| design | " + " | ".join(found) + " |\n" + "| --- " * (len(found) + 1) + "|")
    for at, name in enumerate(DESIGNS):
        print(f"| {name} | " + " | ".join(f"{column[at]:.3f}" for column in found.values()) + " |")
    ratios = [geometric_mean(np.divide(column, found["GENIE3"])) for column in found.values()]
    print("| against GENIE3 | " + " | ".join(f"{ratio:.2f}" for ratio in ratios) + " |")


if __name__ == "__main__":
    main(sys.argv[1:] or ["consensus", "forest", "clr", "spca"])
