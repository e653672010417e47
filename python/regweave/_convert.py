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
# A p-value of 0 has no logarithm. Files get the same floor.
SMALLEST_P_VALUE = 1e-300


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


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
    if columns["is_p_value"]:
        scores = -np.log10(np.maximum(scores, SMALLEST_P_VALUE))
    numbers, genes = pd.factorize(frame.iloc[:, [columns["source"], columns["target"]]].astype(str).to_numpy().ravel())
    directed = cells["directed"].astype(bool).tolist() if "directed" in cells else [True] * len(frame)
    return {
        "genes": list(genes),
        "sources": numbers[0::2].tolist(),
        "targets": numbers[1::2].tolist(),
        "scores": scores.tolist(),
        "directed": directed,
        "kept": cells["kept"].astype(bool).tolist() if "kept" in cells else None,
    }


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


def _sheet(frame: Any) -> dict[str, Any]:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"`samples` must be a DataFrame or a path, not a {type(frame).__name__}")
    # In single-cell data `sample` is often the batch, and the index names the cells.
    if "sample" in frame and (frame["sample"].is_unique or frame.index.dtype.kind in "iu"):
        frame = frame.set_index("sample")
    columns = [(str(name), ["" if pd.isna(cell) else str(cell) for cell in cells]) for name, cells in frame.items()]
    return {"samples": _names(frame.index), "columns": columns}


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
        compressed = values if values.format in ("csr", "csc") else values.tocsc()
        return {
            "starts": compressed.indptr.tolist(),
            "positions": compressed.indices.astype(np.int32, copy=False),
            "values": compressed.data.astype(np.float64, copy=False),
            "by_gene": compressed.format == "csc",
        }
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


def _layer(adata: Any, layer: str | None) -> tuple[Any, Any]:
    """The matrix of an AnnData's `layer`, and the table of its genes."""
    if layer is None:
        if adata.X is None:
            raise ValueError("this AnnData has no X. Choose a layer")
        return adata.X, adata.var
    if layer in adata.layers:
        return adata.layers[layer], adata.var
    if layer == "raw" and adata.raw is not None:
        return adata.raw.X, adata.raw.var
    raise ValueError(f"there is no layer `{layer}`. The layers are {list(adata.layers)}")


def _named_columns(options: Mapping[str, Any]) -> list[str]:
    """The columns of the sample sheet that `covariates` and `where` name."""
    covariates = options.get("covariates")
    if covariates is None:
        covariates = []
    named = covariates.split(",") if isinstance(covariates, str) else list(covariates)
    return named + [condition.partition("=")[0].strip() for condition in options["where"]]


def _annotated(adata: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """The matrix and the gene names of an AnnData. Its `var` and `obs` become the options `names` and `samples`."""
    values, var = _layer(adata, options.pop("layer", None))
    name_column = options.pop("name_column", None)
    if name_column is not None:
        if name_column not in var:
            raise ValueError(f"`var` has no column `{name_column}`. It has {list(var)}")
        options["names"] = var[name_column]
    named = _named_columns(options)
    columns = [name for name in adata.obs if name in named or str(name).lower() == "subject"]
    if (named or columns) and options.get("samples") is None:
        options["samples"] = adata.obs[columns]
    if hasattr(values, "to_memory"):
        values = values.to_memory()
    return values, var.index


def _conditions(where: Any) -> list[str]:
    """`COLUMN=VALUE` texts, from one, several, or a mapping of columns to one value or several."""
    if isinstance(where, Mapping):
        return [f"{name}={one}" for name, value in where.items() for one in (value if is_list_like(value) else [value])]
    return [] if where is None else [where] if isinstance(where, str) else list(where)


def _table(data: Any, gene_names: Any, options: dict[str, Any]) -> dict[str, Any]:
    """An object with samples in its rows."""
    genes: Any = None
    samples: Any = None
    if isinstance(data, pd.DataFrame):
        values, genes, samples = _frame_values(data), data.columns, data.index
    elif hasattr(data, "var_names"):
        values, genes = _annotated(data, options)
        samples = data.obs_names
    else:
        values = data if hasattr(data, "tocsr") else np.asanyarray(data)
        if values.ndim == 0:
            kinds = "a path, a DataFrame, an array, a sparse matrix or an AnnData"
            raise TypeError(f"the data must be {kinds}, not a {type(data).__name__}")
    if not hasattr(values, "tocsr"):
        values = np.asanyarray(values)
    if values.ndim != 2:
        raise ValueError(f"the data must have samples in rows and genes in columns, not the shape {values.shape}")
    if gene_names is not None:
        genes = gene_names
    return {
        "kind": type(data).__name__,
        "matrix": _matrix(values),
        "genes": _names(range(values.shape[1]) if genes is None else genes),
        "samples": _names(range(values.shape[0]) if samples is None else samples),
        "heading": str(getattr(samples, "name", None) or ""),
    }


def arguments(data: Any, given: Mapping[str, Any]) -> tuple[dict[str, Any], object, dict[str, Any]]:
    """The options of a call, its data, and those of its lists that are objects and not files."""
    options = {**given, "where": _conditions(given.get("where"))}
    gene_names = options.pop("gene_names", None)
    if is_path(data) and gene_names is not None:
        raise ValueError("`gene_names` has no effect on a file, which names its genes. Leave it out, or pass `names`")
    table = os.fspath(data) if is_path(data) else _table(data, gene_names, options)
    lists: dict[str, Any] = dict.fromkeys(_LISTS)
    for name, convert in _LISTS.items():
        if options.get(name) is not None and not is_path(options[name]):
            lists[name] = convert(options.pop(name))
    return options, table, lists


def warn(messages: Iterable[str]) -> None:
    """Raise the summary's warnings, on behalf of the caller's caller."""
    for message in messages:
        warnings.warn(message, stacklevel=3)


def truth(edges: Any) -> object:
    """A reference: its path, or its true and its absent edges. A third column of 0 marks an absent one."""
    if is_path(edges):
        return os.fspath(edges)
    if isinstance(edges, pd.DataFrame) and edges.shape[1] > 2:
        columns = _edge_columns(edges)
        absent = (edges.iloc[:, columns["third"]] == 0) & (columns["sign"] != columns["third"])
        return {"edges": _pairs(edges[~absent]), "absent": _pairs(edges[absent])}
    return {"edges": _pairs(edges), "absent": []}
