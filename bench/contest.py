"""Times ways of reading, each in a process of its own, so that none pays for another's memory or threads."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NoReturn

import harness

sys.path.insert(0, str(harness.ROOT / "build/release/python"))

# Freed tensors stay with malloc, which saves TensorFlow from faulting their pages in again.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40), "MALLOC_ARENA_MAX": "1"}


@dataclass(frozen=True)
class Result:
    rate: float
    peak_mb: float = math.nan
    first_batch_ms: float = math.nan


def finish(result: Result) -> NoReturn:
    """Ends the child at once, whatever threads it has."""
    print("\n" + json.dumps(astuple(result)), flush=True)
    os._exit(0)


def report(
    make: Callable[[], Iterable[Any]],
    batch_size: int,
    check: Callable[[], None] = lambda: None,
    seconds: float = harness.SECONDS,
) -> NoReturn:
    """In the child, after its imports: reads an endless dataset, checks, and finishes.

    The rate leaves out some warming up, in which buffers fill and functions are compiled.
    """
    start = time.perf_counter()
    batches = iter(make())
    batch = next(batches)
    first = time.perf_counter()
    for duration in (seconds * 2 / 3, seconds):
        begin, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - begin) < duration:
            batch = next(batches)  # Held while the next one is fetched, as a training loop does.
            count += batch_size
    assert all(len(array) == batch_size for array in batch.values())
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    peak_mb = int(status["VmHWM"].split()[0]) * 1024 / 1e6
    del batches  # Which ends any worker processes.
    check()
    finish(Result(count / elapsed, peak_mb, (first - start) * 1000))


def measure(script: str, way: str, *arguments: object) -> Result:
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"} | (KEEP_MEMORY if "malloc" in way else {})
    done = subprocess.run([sys.executable, script, way, *map(str, arguments)], env=environment, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    result = Result(*json.loads(done.stdout.splitlines()[-1]))  # A peer may have shown its progress.
    print(f"  {way}: {result.rate:,.0f}/s", file=sys.stderr)
    return result


def run(
    script: str, entrants: Mapping[str, Sequence[str]], *arguments: object, once: Container[str] = ()
) -> dict[str, Result]:
    """Runs `script WAY ARGUMENTS...`, and gives each entrant's medians.

    The first round tries all of an entrant's ways, and the others repeat its best, unless it is among `once`.
    """
    best, rounds = {}, {}
    for name, ways in entrants.items():
        tried = {way: measure(script, way, *arguments) for way in ways}
        best[name], result = max(tried.items(), key=lambda pair: pair[1].rate)
        rounds[name] = [astuple(result)]
    for _ in range(harness.ROUNDS - 1):
        for name, way in best.items():
            if name not in once:
                rounds[name].append(astuple(measure(script, way, *arguments)))
    return {name: Result(*map(statistics.median, zip(*found, strict=True))) for name, found in rounds.items()}


def show(header: Sequence[str], results: Mapping[str, Result]) -> None:
    """As many of a Result's fields as the header has room for."""
    rows = [(name, *("" if math.isnan(x) else x for x in astuple(result))) for name, result in results.items()]
    harness.table(header, [row[: len(header)] for row in rows])
