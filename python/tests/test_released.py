"""Files that released versions wrote still open. Each folder under `released` has the name of their commit."""

import json
from pathlib import Path

import pytest
from conftest import run, table

FIRST = Path(__file__).parent / "released" / "a2b3595"


@pytest.mark.parametrize(("method", "precision"), [("consensus", 0.7450700872), ("spca", 0.2743672118)])
def test_networks_score_as_they_did_and_have_a_report(method, precision):
    network = FIRST / f"{method}.tsv"
    [scores] = json.loads(run("evaluate", network, "--truth", FIRST / "truth.tsv", "--json").stdout)
    assert scores["directed"]["average_precision"] == pytest.approx(precision, abs=1e-9)
    run("report", network, "-o", "report.html")
    assert "0.1.0" in Path("report.html").read_text()


def test_old_shards_are_merged_by_computing_anew():
    merged = run("merge", FIRST / "consensus-2.shard", FIRST / "consensus-1.shard", "-o", "merged.tsv")
    assert "from regweave 0.1.0" in merged.stderr and "computed anew" in merged.stderr
    anew = run("infer", "consensus", FIRST / "expression.tsv", "--regulators", FIRST / "regulators.txt")
    found, expected = table(Path("merged.tsv").read_text()), table(anew.stdout)
    # The shard has its samples in the order of the file, so its seeded draws are not those of a new run.
    best = [set(zip(edges["source"][:50], edges["target"][:50], strict=True)) for edges in (found, expected)]
    assert len(found) > 100 and len(best[0] & best[1]) >= 45
    assert json.loads(Path("merged.tsv.json").read_text())["version"] != "0.1.0"


def test_old_shards_must_be_complete_and_do_not_mix_with_new_ones():
    assert "shard 2/2 is missing" in run("merge", FIRST / "consensus-1.shard", code=1).stderr
    words = [FIRST / "expression.tsv", "--regulators", FIRST / "regulators.txt", "--shard", "2/2", "-o", "new.shard"]
    run("infer", "consensus", *words)
    assert "another job" in run("merge", FIRST / "consensus-1.shard", "new.shard", code=1).stderr
