"""Running the shards of a job on a Dask cluster."""

from __future__ import annotations

from concurrent.futures import CancelledError
from typing import Any

from . import _core

SHARDS_PER_THREAD = 4
# How often the data are sent again after every worker that held them has died.
MOST_SENDS = 3


def _run_part(job: bytes, number: int, count: int, limits: dict[str, Any]) -> bytes:
    return _core.run_part(job, number, count, {"threads": 1, **limits, "quiet": True})


def run_parts(client: Any, job: bytes, count: int | None, limits: dict[str, Any]) -> list[bytes]:
    """The parts of `job`, in order. Each is fetched as it ends, so a worker that dies costs only its running shards."""
    from distributed import as_completed

    client.wait_for_workers(1)
    count = SHARDS_PER_THREAD * sum(client.nthreads().values()) if count is None else count
    if count < 1:
        raise ValueError(f"shards must be at least 1, not {count}")
    parts: dict[int, bytes] = {}
    for _ in range(MOST_SENDS):
        client.wait_for_workers(1)
        [data] = client.scatter([job], broadcast=True, hash=False)
        missing = [number for number in range(1, count + 1) if number not in parts]
        numbers = {client.submit(_run_part, data, number, count, limits, pure=False): number for number in missing}
        try:
            for future in as_completed(numbers):
                parts[numbers[future]] = future.result()
            return [parts[number] for number in range(1, count + 1)]
        except CancelledError:
            continue
        finally:
            client.cancel([*numbers, data])
    raise RuntimeError(f"the cluster lost the data {MOST_SENDS} times")
