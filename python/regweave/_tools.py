"""Evaluation, simulation, preparation and the bare measures."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from . import _convert, _core
from ._network import Network


def evaluate(network: Any, truth: Any, *, convention: str | None = None, pairs: str | None = None) -> dict[str, Any]:
    """Score a Network, an edge DataFrame or a file against true edges: a DataFrame, pairs or a file.

    Returns what `regweave evaluate --json` prints, with the scores under "directed" and "undirected".
    """
    if isinstance(network, Network):
        given: object = network._outcome
    else:
        given = _convert.network(network) if isinstance(network, pd.DataFrame) else os.fspath(network)
    scoring = {"convention": convention, "pairs": pairs}
    scores: dict[str, Any] = json.loads(_core.evaluate(given, _convert.truth(truth), scoring))
    return scores


@dataclass(frozen=True)
class Simulated:
    """Simulated data with samples in rows, the true edges, the regulators, and the sample sheet if there is one."""

    expression: pd.DataFrame
    truth: pd.DataFrame
    regulators: list[str]
    samples: pd.DataFrame | None


def _by_sample(values: Any, genes: list[str], samples: list[str]) -> pd.DataFrame:
    return pd.DataFrame(values.reshape(len(genes), len(samples)).T, index=samples, columns=genes, copy=False)


def simulate(genes: int = 100, samples: int = 100, **options: Any) -> Simulated:
    """Make a network and data from it, with the options of `regweave simulate`, such as `kind` and `seed`."""
    made = _core.simulate({"genes": genes, "samples": samples, **options})
    expression = _by_sample(made["values"], made["genes"], made["samples"])
    truth = pd.DataFrame(made["truth"], columns=["regulator", "target"])
    sheet = pd.DataFrame(dict(made["sheet"]), index=made["samples"]) if made["sheet"] else None
    return Simulated(expression, truth, made["regulators"], sheet)


def prepare(data: Any, **options: Any) -> pd.DataFrame:
    """The transformed, filtered and corrected data, with samples in rows. `attrs["notes"]` says what was done."""
    levels = _core.prepare(*_convert.arguments(data, options))
    frame = _by_sample(levels["values"], levels["genes"], levels["samples"])
    frame.attrs["notes"] = levels["notes"]
    _convert.warn(levels["warnings"])
    return frame


def _square(matrix: dict[str, Any]) -> pd.DataFrame:
    return _by_sample(matrix["values"], matrix["genes"], matrix["genes"])


def correlation(data: Any, kind: str = "pearson", **options: Any) -> pd.DataFrame:
    """The correlations of all genes, once prepared: "pearson", "spearman", "copula", "kendall" or "bicor"."""
    return _square(_core.correlation(*_convert.arguments(data, {"kind": kind, **options})))


def mutual_information(data: Any, estimator: str = "gaussian", **options: Any) -> pd.DataFrame:
    """The mutual information of all genes, once prepared, in nats. The diagonal is 0, and no value is below that."""
    return _square(_core.mutual_information(*_convert.arguments(data, {"estimator": estimator, **options})))


def pmi(data: Any, x: Any, y: Any, given: Iterable[Any] = (), *, measure: str = "pmi", **options: Any) -> float:
    """The part mutual information of genes `x` and `y` given others, in nats; or "cmi" or "cmi2" as `measure`."""
    others = [given] if isinstance(given, str) else [str(gene) for gene in given]
    return _core.conditional(*_convert.arguments(data, {"measure": measure, **options}), (str(x), str(y)), others)
