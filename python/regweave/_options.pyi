# Written by scripts/option_stubs.py.
from collections.abc import Iterable
from typing import Literal, TypeAlias, TypedDict

Method: TypeAlias = Literal[
    "spca",
    "pca-pmi",
    "pca-cmi",
    "cmi2ni",
    "correlation",
    "wgcna",
    "symmetric-n",
    "asymmetric-n",
    "parcora",
    "ggm",
    "glasso",
    "sem",
    "bn",
    "pc",
    "dbn",
    "rn",
    "aracne",
    "clr",
    "c3net",
    "mrnet",
    "sa-clr",
    "mi3",
    "cmi",
    "dcm",
    "mi-cmi",
    "forest",
    "consensus",
]

class Options(TypedDict, total=False):
    adjacency: str | None
    alpha: float | None
    binning: str | None
    bins: int | None
    bootstrap: int | None
    candidates: int | None
    centre_series: bool | None
    components: int | None
    conditional_threshold: float | None
    connect: bool | None
    core_neighbours: int | None
    correction: str | None
    correlation: str | None
    covariates: str | Iterable[str] | None
    criterion: str | None
    cycles: bool | None
    decimal: str | None
    drop_weakest: bool | None
    duplicates: str | None
    entropy: str | None
    epsilon: float | Iterable[float] | None
    estimator: str | None
    exclude_genes: object | None
    exhaustive: bool | None
    exogenous: object | None
    forbidden: object | None
    genes: object | None
    genes_in: str | None
    interaction_threshold: float | None
    kraskov: int | None
    lags: int | None
    lambda_: float | None
    layer: str | None
    max_memory: str | None
    max_missing: float | None
    max_order: int | None
    max_parents: int | None
    max_samples: int | None
    max_selected: int | None
    max_sweeps: int | None
    max_work: float | None
    measure: str | None
    members: str | Iterable[str] | None
    midpoint: float | None
    min_detection: float | None
    min_score: float | None
    min_split: int | None
    missing: str | None
    missing_value: str | None
    name_column: str | None
    names: object | None
    neighbours: int | None
    no_interactions: bool | None
    no_screen: bool | None
    one_edge: bool | None
    orders: int | None
    penalty: str | None
    power: float | None
    pseudocount: float | None
    quiet: bool | None
    remove_components: int | None
    required: object | None
    resampling: str | None
    rule: str | None
    samples: object | None
    seed: int | None
    sheet: str | None
    signed: bool | None
    similarity: str | None
    skeleton: bool | None
    spline_order: int | None
    stable: bool | None
    steepness: float | None
    structure: object | None
    tabu: int | None
    threads: int | None
    threshold: float | None
    tolerance: float | None
    tolerance_kind: str | None
    tom: bool | None
    top_genes: int | None
    transform: str | Iterable[str] | None
    trees: int | None
    unscaled: bool | None
    values: str | None
    variant: str | None
    where: str | Iterable[str] | None
    without: str | Iterable[str] | None
