"""From Python's objects to what the compiled core takes."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_numeric_dtype

from . import _core

Path = str | os.PathLike[str]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def words(options: Mapping[str, Any]) -> list[str]:
    """The command-line words for keyword options. None and False leave an option at its default."""
    found = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if isinstance(value, bool | np.bool_) or value is None:
            found += [flag] if value else []
        elif is_path(value):
            found.append(f"{flag}={os.fspath(value)}")
        else:
            found += [f"{flag}={item}" for item in (value if isinstance(value, Iterable) else [value])]
    return found


def _names(values: Any) -> list[str]:
    return list(map(str, values.tolist() if hasattr(values, "tolist") else values))


def _edge_columns(frame: pd.DataFrame) -> dict[str, Any]:
    """The positions of the source, the target and the rest, by the rules for files."""
    if frame.shape[1] < 2:
        raise ValueError("edges need two columns, regulator and target")
    columns: dict[str, Any] = json.loads(_core.edge_columns(_names(frame.columns)))
    return columns


def network(frame: pd.DataFrame) -> object:
    """The genes, the edges by gene number, and which edges are kept."""
    columns = _edge_columns(frame)
    cells = {name: frame.iloc[:, columns[name]] for name in ("score", "directed", "kept") if columns[name] is not None}
    scores = np.asarray(cells.get("score", range(len(frame), 0, -1)), dtype=float)
    if not np.isfinite(scores).all():
        raise ValueError("the network has a score that is not a finite number")
    scores = -np.log10(np.maximum(scores, 1e-300)) if columns["is_chance"] else scores
    numbers, genes = pd.factorize(frame.iloc[:, [columns["source"], columns["target"]]].astype(str).to_numpy().ravel())
    directed = cells["directed"].astype(bool).tolist() if "directed" in cells else [True] * len(frame)
    edges = list(zip(numbers[0::2].tolist(), numbers[1::2].tolist(), scores.tolist(), directed, strict=True))
    return list(genes), edges, cells["kept"].astype(bool).tolist() if "kept" in cells else None


def _pairs(edges: Any) -> list[tuple[str, str]]:
    if isinstance(edges, pd.DataFrame):
        columns = _edge_columns(edges)
        edges = edges.iloc[:, [columns["source"], columns["target"]]].to_numpy()
    elif hasattr(edges, "edges"):
        edges = edges.edges()
    elif isinstance(edges, dict | pd.Series):
        edges = [(key, one) for key, value in edges.items() for one in (value if is_list_like(value) else [value])]
    return [(str(first), str(second)) for first, second in edges if not pd.isna(second)]


def _symbols(names: Any) -> list[tuple[str, str]]:
    return _pairs(names.iloc[:, :2].to_numpy() if isinstance(names, pd.DataFrame) else names)


def _sheet(frame: pd.DataFrame) -> tuple[list[str], list[tuple[str, list[str]]]]:
    # In single-cell data `sample` is often the batch, and the index names the cells.
    if "sample" in frame and (frame["sample"].is_unique or frame.index.dtype.kind in "iu"):
        frame = frame.set_index("sample")
    columns = [(str(name), ["" if pd.isna(cell) else str(cell) for cell in cells]) for name, cells in frame.items()]
    return _names(frame.index), columns


def _list(names: Any) -> list[str]:
    return _names(names.iloc[:, 0] if isinstance(names, pd.DataFrame) else names)


_LISTS = {
    "regulators": _list,
    "genes": _list,
    "exclude_genes": _list,
    "exogenous": _list,
    "names": _symbols,
    "required": _pairs,
    "forbidden": _pairs,
    "structure": _pairs,
    "samples": _sheet,
}


def _matrix(values: Any) -> object:
    if hasattr(values, "tocsr"):
        values = values if values.format in ("csr", "csc") else values.tocsc()
        positions, numbers = values.indices.astype(np.int32, copy=False), values.data.astype(np.float64, copy=False)
        return values.indptr.tolist(), positions, numbers, values.format == "csc"
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    return values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)


def _frame_values(frame: Any) -> Any:
    if frame.shape[1] and isinstance(frame.dtypes.iloc[0], pd.SparseDtype):
        if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes):
            return frame.sparse.to_coo()
    values = frame.to_numpy()
    if values.dtype.kind in "fiub":
        return values
    frame = frame.infer_objects()
    if others := [str(name) for name, kind in frame.dtypes.items() if not is_numeric_dtype(kind)]:
        raise ValueError(f"column {others[0]} does not hold numbers. Drop it, or make it the index")
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _annotated(data: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """The matrix and the gene names of an AnnData. Covariates, conditions and subjects come from its `obs`."""
    layer, column = options.pop("layer", None), options.pop("name_column", None)
    holder = data.raw if layer == "raw" and "raw" not in data.layers else data
    if holder is None or (holder is data and layer is not None and layer not in data.layers):
        raise ValueError(f"there is no layer `{layer}`. The layers are {list(data.layers)}")
    values = holder.X if layer is None or holder is not data else data.layers[layer]
    if values is None:
        raise ValueError("this AnnData has no X. Choose a layer")
    if column is not None:
        if column not in holder.var:
            raise ValueError(f"`var` has no column `{column}`. It has {list(holder.var)}")
        options["names"] = holder.var[column]
    covariates = options.get("covariates")
    wanted = covariates.split(",") if isinstance(covariates, str) else [] if covariates is None else list(covariates)
    wanted += [condition.partition("=")[0].strip() for condition in options["where"]]
    columns = [name for name in data.obs if name in wanted or str(name).lower() == "subject"]
    if (wanted or columns) and options.get("samples") is None:
        options["samples"] = data.obs[columns]
    return values.to_memory() if hasattr(values, "to_memory") else values, holder.var_names


def _conditions(where: Any) -> list[str]:
    """`COLUMN=VALUE` texts, from one, several, or a mapping of columns to one value or several."""
    if isinstance(where, Mapping):
        return [f"{name}={one}" for name, value in where.items() for one in (value if is_list_like(value) else [value])]
    return [] if where is None else [where] if isinstance(where, str) else list(where)


def arguments(data: Any, given: Mapping[str, Any]) -> tuple[list[str], object, dict[str, Any]]:
    """The words, the data and the lists of a call. Samples are in the rows of any object."""
    options = {**given, "where": _conditions(given.get("where"))}
    genes = options.pop("gene_names", None)
    samples: Any = None
    if is_path(data):
        table: object = os.fspath(data)
    else:
        if isinstance(data, pd.DataFrame):
            values, own, samples = _frame_values(data), data.columns, data.index
        elif hasattr(data, "var_names"):
            (values, own), samples = _annotated(data, options), data.obs_names
        else:
            values, own = data, None
        values = values if hasattr(values, "tocsr") else np.asanyarray(values)
        if values.ndim != 2:
            raise ValueError(f"the data must have samples in rows and genes in columns, not the shape {values.shape}")
        genes = next((names for names in (genes, own) if names is not None), range(values.shape[1]))
        samples = range(values.shape[0]) if samples is None else samples
        corner = str(getattr(samples, "name", None) or "")
        table = type(data).__name__, _matrix(values), _names(genes), _names(samples), corner
    known: dict[str, Any] = dict.fromkeys(_LISTS)
    for name, convert in _LISTS.items():
        if options.get(name) is not None and not is_path(options[name]):
            known[name] = convert(options.pop(name))
    return words(options), table, known


def warn(notes: Iterable[str]) -> None:
    """Raise the summary's warnings, on behalf of the caller's caller."""
    for note in notes:
        if note.startswith("warning: "):
            warnings.warn(note.removeprefix("warning: "), stacklevel=3)


def truth(edges: Any) -> object:
    """A reference: its path, or its true and its absent edges. A third column of 0 marks an absent one."""
    if is_path(edges):
        return os.fspath(edges)
    if isinstance(edges, pd.DataFrame) and edges.shape[1] > 2:
        columns = _edge_columns(edges)
        absent = (edges.iloc[:, columns["third"]] == 0) & (columns["sign"] != columns["third"])
        return _pairs(edges[~absent]), _pairs(edges[absent])
    return _pairs(edges), []
