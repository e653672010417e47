import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "examples" / "demo"
COMMAND = str(Path(sys.executable).with_name("regweave"))
HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    "-2+3",
    "@cmd",
    "'=quoted",
    'say "hi", <b>&amp;',
    "SEPT2",
    "NF-κB α",
    "#hash",
    "a;b -> c",
]


def run(*words, code=0, **options):
    done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == code, done.stderr
    assert "internal fault" not in done.stderr
    return done


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", float_precision="round_trip")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def demo():
    """The demo with samples in rows."""
    return pd.read_csv(DEMO / "expression.tsv", sep="\t", index_col=0, float_precision="round_trip").T


@pytest.fixture
def hostile(demo):
    """A file whose first genes have awkward names."""
    demo.columns = [*HOSTILE, *demo.columns[len(HOSTILE) :]]
    frame = demo.T.rename(index={"'=quoted": "''=quoted"})
    frame.to_csv("hostile.csv", index_label="gene", quoting=2)
    return "hostile.csv"


@pytest.fixture
def public():
    """The folder of public data sets; see docs/development.md."""
    return Path(os.environ["REGWEAVE_DATA"])
