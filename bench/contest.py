"""Times ways of reading, each in a process of its own, so that none pays for another's memory or threads."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import harness

sys.path.insert(0, str(harness.ROOT / "build/release/python"))

# Freed tensors stay with malloc, which saves TensorFlow from faulting their pages in again.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40), "MALLOC_ARENA_MAX": "1"}


@dataclass(frozen=True)
class Result:
    records_per_second: float
    first_batch_ms: float
    peak_mb: float


def report(make: Callable[[], Iterable[Any]], batch_size: int, seconds: float) -> None:
    """In the child, after its imports: reads an endless dataset, and prints the Result.

    The rate leaves out a second of warming up, in which buffers fill and functions are compiled.
    """
    start = time.perf_counter()
    batches = iter(make())
    batch = next(batches)
    first = time.perf_counter()
    for duration in (1, seconds):
        begin, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - begin) < duration:
            batch = next(batches)  # Held while the next one is fetched, as a training loop does.
            count += batch_size
    assert all(len(array) == batch_size for array in batch.values())
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    peak_mb = int(status["VmHWM"].split()[0]) * 1024 / 1e6
    print(json.dumps(asdict(Result(count / elapsed, (first - start) * 1000, peak_mb))), flush=True)
    os._exit(0)


def run(script: str, ways: Iterable[str], rounds: int, *arguments: object) -> dict[str, Result]:
    """Runs `script WAY ARGUMENTS...` for each way in turn, prints the medians, and gives them."""
    results: dict[str, list[Result]] = {way: [] for way in ways}
    for _ in range(rounds):
        for way, found in results.items():
            environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"} | (KEEP_MEMORY if "malloc" in way else {})
            command = [sys.executable, script, way, *map(str, arguments)]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            found.append(Result(**json.loads(done.stdout)))
    medians = {}
    for way, found in results.items():
        medians[way] = median = Result(*map(statistics.median, zip(*(asdict(r).values() for r in found), strict=True)))
        print(
            f"  {way:48} {median.records_per_second:12,.0f} records/s {median.peak_mb:6.0f} MB"
            f"   first batch {median.first_batch_ms:5.0f} ms",
            flush=True,
        )
    return medians


def best_peer(results: dict[str, Result]) -> float:
    return max(result.records_per_second for way, result in results.items() if way.startswith("tf.data"))
