"""A small seeded part of the calibration benchmark: the stated false discovery rate holds for the written edges."""

import runpy

import pytest
from conftest import ROOT

BENCHMARK = runpy.run_path(ROOT / "benches" / "calibration.py")


@pytest.mark.parametrize(
    ("method", "tables"),
    [
        ("consensus", 1),
        ("spca", 3),
        ("pca-cmi", 3),
        ("correlation", 4),
        ("aracne", 6),
        ("pc", 3),
        ("bn", 3),
        ("ggm", 2),
    ],
)
def test_the_realised_rate_is_near_the_stated_one(method, tables):
    found = BENCHMARK["measure"](method, [BENCHMARK["clean"], *BENCHMARK["FLAWED"]], tables)
    assert found["rate"].mean() <= 1.5 * BENCHMARK["STATED"].get(method, BENCHMARK["DEFAULT_RATE"])
    assert found.groupby("design")["edges"].mean().min() >= 10
