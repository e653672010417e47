"""Tools in scanpy's style."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._infer import infer

if TYPE_CHECKING:
    from ._options import Method


def network(
    adata: Any,
    method: Method = "consensus",
    *,
    layer: str | None = None,
    mask_var: Any = None,
    key_added: str = "regweave",
    copy: bool = False,
    rng: int | None = None,
    **options: Any,
) -> Any:
    """Infer a network, and store it in `adata`, or in a copy that is returned if `copy`. `X` is not changed.

    `mask_var` is a boolean array over the genes, or the name of such a column of `var`. `rng` is the seed. The other
    options are those of `regweave.infer`.

    Writes
    ------
    `varp[key_added]`
        The scores, over all genes. The row is the regulator; an undirected edge fills both cells.
    `varp[key_added + "_sign"]`
        1 for activation and -1 for repression.
    `var[key_added + "_module"]`
        Each gene's module, as a category; missing for a gene without an edge.
    `uns[key_added]`
        The options as "params", and the summary as "notes".
    """
    if layer == "raw" and "raw" not in adata.layers:
        raise ValueError("`raw` has genes of its own. Call this on adata.raw.to_adata()")
    if mask_var is not None:
        options["genes"] = adata.var_names[np.asarray(adata.var[mask_var] if isinstance(mask_var, str) else mask_var)]
    found = infer(adata, method, **{"layer": layer, "seed": rng, **options})
    adata = adata.copy() if copy else adata
    rows = found._outcome.rows
    adata.varp[key_added] = found._matrix("score", rows, adata.n_vars)
    adata.varp[f"{key_added}_sign"] = found._matrix("sign", rows, adata.n_vars)
    modules = np.zeros(adata.n_vars, dtype=int)
    modules[sorted(rows)] = found.gene_table["module"]
    labels = pd.Index([str(module) for module in range(1, modules.max() + 1)])
    adata.var[f"{key_added}_module"] = pd.Categorical.from_codes((modules - 1).tolist(), labels)
    params = {name: value for name, value in found.record["options"].items() if value not in (None, [])}
    adata.uns[key_added] = {"params": {"method": method, **params}, "notes": found.record["notes"]}
    return adata if copy else None
