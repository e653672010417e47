"""Times a forest of about a minute on one and on two Dask workers, and the parts of a large job. Usage: scaling.py"""

import time
from typing import Any

from distributed import Client, LocalCluster

import regweave


def seconds(data: Any, **options: Any) -> float:
    started = time.perf_counter()
    regweave.infer(data, "forest", quiet=True, **options)
    return time.perf_counter() - started


def main() -> None:
    data = regweave.simulate(2000, 500).expression
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            with Client(cluster) as client:
                print(f"{workers} workers: {seconds(data, client=client):.1f} s", flush=True)
    cells = regweave.simulate(1600, 20000).expression
    few, more = (seconds(cells, regulators=cells.columns[:1500], trees=trees, threads=1) for trees in (2, 6))
    print(f"20,000 cells, 1,500 regulators: {(more - few) / 4 / 1600 * 1e3:.2f} ms a tree; {few:.1f} s with 2 trees")


if __name__ == "__main__":
    main()
