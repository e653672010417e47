"""An inferred network."""

from __future__ import annotations

import json
import os
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from . import _convert, _core
from ._convert import Path


class Network:
    """The result of `regweave.infer`."""

    def __init__(self, outcome: _core.Outcome) -> None:
        self._outcome = outcome

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._outcome.to_bytes(),)

    @cached_property
    def genes(self) -> list[str]:
        """The genes that the method saw, in the order of the input."""
        return [gene for _, gene in sorted(zip(self._outcome.rows, self._outcome.genes, strict=True))]

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The edge table, best edge first: source, target, score, sign, directed, and the method's own columns."""
        names = np.array([*self._outcome.genes, None], dtype=object)
        columns = {}
        for heading, column in self._outcome.columns():
            columns[heading] = names[column["values"]] if column["are_genes"] else column["values"]
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def record(self) -> dict[str, Any]:
        """The run record: the options as resolved, the genes set aside, the summary and the diagnostics."""
        record: dict[str, Any] = json.loads(self._outcome.record())
        return record

    @property
    def diagnostics(self) -> dict[str, Any]:
        """The method's own figures about the run."""
        return dict(self.record["diagnostics"])

    @cached_property
    def gene_table(self) -> pd.DataFrame:
        """Each gene's degree and module; module 0 holds the genes without an edge."""
        degrees, modules = self._outcome.gene_table()
        table = pd.DataFrame({"degree": degrees, "module": modules}, index=pd.Index(self._outcome.genes, name="gene"))
        return table.loc[self.genes]

    def _arrows(self) -> pd.DataFrame:
        """The edges, with each undirected one in both directions."""
        back = self.edges[self.edges["directed"] == 0].rename(columns={"source": "target", "target": "source"})
        return pd.concat([self.edges, back], ignore_index=True)

    def to_networkx(self) -> Any:
        """A Graph; or, if any edge is directed, a DiGraph in which an undirected edge goes both ways."""
        import networkx

        directed = self.edges["directed"].any()
        edges, kind = (self._arrows(), networkx.DiGraph) if directed else (self.edges, networkx.Graph)
        return networkx.from_pandas_edgelist(edges, edge_attr=True, create_using=kind)

    def to_sparse(self, column: str = "score") -> Any:
        """A SciPy CSR matrix of one column over `genes`. Rows are sources; an undirected edge fills both cells."""
        return self._matrix(column, np.argsort(np.argsort(self._outcome.rows)), len(self.genes))

    def _matrix(self, column: str, places: Any, size: int) -> Any:
        from scipy.sparse import csr_matrix

        edges, genes = self._arrows(), pd.Index(self._outcome.genes)
        rows, columns = (np.asarray(places)[genes.get_indexer(pd.Index(edges[end]))] for end in ("source", "target"))
        return csr_matrix((edges[column].to_numpy(dtype=float), (rows, columns)), shape=(size, size))

    def write(self, path: Path, format: str | None = None) -> None:
        """Write the network as the command would, in `format` or by the file's ending, with its run record."""
        self._outcome.write({"output": path, "format": format})

    def report(self, path: Path | None = None, truth: Any = None, **scoring: str) -> str | None:
        """Write the HTML report, or return it if there is no `path`. With `truth` it shows the accuracy."""
        reference = None if truth is None else _convert.truth(truth)
        page = self._outcome.page(None if path is None else os.fspath(path), reference, scoring)
        return page if path is None else None

    def __len__(self) -> int:
        return len(self.edges)

    def __repr__(self) -> str:
        return "\n  ".join([f"Network of {len(self)} edges by {self.record['method']}", *self.record["notes"]])

    def _repr_html_(self) -> str:
        title, *notes = (escape(line) for line in repr(self).split("\n  "))
        items = "".join(f"<li>{note}</li>" for note in notes)
        return f"<p><b>{title}</b></p><ul>{items}</ul>{self.edges.head(10).to_html(index=False)}"


def _restore(stored: bytes) -> Network:
    return Network(_core.Outcome(stored))
