"""Inference, and the registry of methods."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from . import _convert, _core, _dask
from ._convert import Path
from ._network import Network

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import Method, Options


def infer(
    data: Any,
    method: Method = "consensus",
    *,
    regulators: Path | Iterable[str] | None = None,
    edges: int | Literal["all", "own"] | None = None,
    gene_names: Iterable[str] | None = None,
    client: Any = None,
    shards: int | None = None,
    checkpoint: Path | None = None,
    **options: Unpack[Options],
) -> Network:
    """Infer a network.

    Parameters
    ----------
    data
        A path; or a DataFrame, array, SciPy sparse matrix or AnnData, with samples in rows.
    method
        One of `regweave.methods()`. The default is the most accurate.
    regulators
        The genes that may regulate others, or a file of them.
    edges
        How many edges to return: the best so many, "all" pairs, or by default the method's own.
    gene_names
        Names for the columns of an array. By default they are their numbers from 0.
    client
        A `dask.distributed.Client` that runs the job in `shards` parts, by default four per worker thread.
    checkpoint
        A folder that keeps finished parts, from which an interrupted call resumes.
    options
        The command's options, with `_` for `-` and `lambda_` for `--lambda`; see `regweave.options(method)`.

    Raises
    ------
    TypeError
        For an option that does not exist, or a value of the wrong type.
    ValueError
        For data that cannot be used, a value out of range, or an option that would have no effect.
    OSError
        For a file that cannot be read or written.
    MemoryError
        For a job that would need more than `max_memory`.
    """
    if client is not None and checkpoint is not None:
        raise ValueError("checkpoint is for local runs, so it cannot go with client")
    if shards is not None and client is None:
        raise ValueError("shards is for a Dask client; pass one as client")
    given = {"regulators": regulators, "edges": edges, "gene_names": gene_names, **options}
    job = _core.Job(method, *_convert.arguments(data, given), client is not None or checkpoint is not None)
    if client is None:
        outcome = job.run(None if checkpoint is None else os.fspath(checkpoint))
    else:
        limits = {name: given[name] for name in ("threads", "max_memory", "max_work") if given.get(name)}
        outcome = job.finish(_dask.run_parts(client, job.to_bytes(), shards, limits))
    _convert.warn(outcome.warnings)
    return Network(outcome)


def methods() -> pd.DataFrame:
    """The methods, each with its family, what it does and what to cite."""
    return pd.DataFrame(_core.describe_methods()).set_index("method")


def options(method: Method) -> pd.DataFrame:
    """The options of a method, each with the kind of its value, its choices, its default and its help."""
    described = pd.DataFrame(_core.describe_options(method))
    return described.set_index("option").rename(index={"lambda": "lambda_"})
