"""Shards, checkpoints and Dask, also when they fail. The Rust tests of the command compare every method's shards."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import COMMAND, DEMO, run
from distributed import Client, LocalCluster

import regweave


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    run("simulate", "--genes", 800, "--samples", 60, "-o", folder)
    return folder / "expression.tsv"


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster) as client:
            yield client


def shards(*words, count=3, prefix="part"):
    for number in range(1, count + 1):
        run("infer", *words, "--shard", f"{number}/{count}", "-o", f"{prefix}{number}")
    return [f"{prefix}{number}" for number in range(count, 0, -1)]


@pytest.mark.parametrize("method", regweave.methods().index)
def test_dask_gives_the_same_edges(method, client):
    made = regweave.simulate(40, 84, kind="time-series")
    options = {"regulators": made.regulators, "samples": made.samples, "edges": 100}
    try:
        found = regweave.infer(made.expression, method, client=client, **options)
    except ValueError as refusal:
        assert "cannot be split" in str(refusal)
        options["bootstrap"] = 3
        found = regweave.infer(made.expression, method, client=client, **options)
    assert len(found) == 100 and found.edges.equals(regweave.infer(made.expression, method, **options).edges)


def test_more_shards_than_work():
    words = ["consensus", DEMO / "expression.tsv"]
    assert run("merge", *shards(*words, count=5)).stdout == run("infer", *words).stdout


def test_merge_names_the_bad_shard(data):
    parts, foreign = shards("rn", data), shards("rn", data, "--seed", 2, prefix="other")
    Path("cut").write_bytes(Path("part2").read_bytes()[:-9])
    for given, message in [
        (["part1", "part3"], "shard 2/3 is missing"),
        ([*parts, "part2"], "shard 2/3 is repeated, in part2 and part2"),
        (["part1", "cut", "part3"], "cut: the shard is cut off"),
        ([foreign[2], "part2", "part3"], "other1 belongs to another job"),
        ([data], "is not a shard"),
    ]:
        assert message in run("merge", *given, code=1).stderr
    assert "cannot be split" in run("infer", "pc", data, "--shard", "1/2", "-o", "part", code=2).stderr


def test_a_killed_run_resumes(data):
    words = ["infer", "forest", data, "--trees", "500"]
    job = subprocess.Popen([COMMAND, *words, "--checkpoint", "kept", "-q", "-o", "out.tsv"])
    while job.poll() is None and len(list(Path().glob("kept/*.checkpoint"))) < 3:
        time.sleep(0.002)
    job.kill()
    assert job.wait() == -signal.SIGKILL and not Path("out.tsv").exists()
    resumed = run(*words, "--checkpoint", "kept")
    assert "resumed from" in resumed.stderr and resumed.stdout == run(*words).stdout


def test_a_killed_worker_costs_only_its_shard(data, client):
    workers, killed = client.run(os.getpid), []

    def kill_a_busy_worker():
        while not (busy := [address for address, tasks in client.processing().items() if tasks]):
            time.sleep(0.005)
        time.sleep(0.2)
        os.kill(workers[busy[0]], signal.SIGKILL)
        killed.append(time.monotonic())

    killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
    killer.start()
    network = regweave.infer(data, "forest", trees=2000, client=client)
    assert killed and network.edges.equals(regweave.infer(data, "forest", trees=2000).edges)
