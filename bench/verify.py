"""Verifies 1,000 real KITTI frames in both layouts, against reading the same shards from the page cache.

The readers do nothing with the bytes: they read them into a small buffer, on one thread as `cat` does, and on every
core. detrec's start-up is timed, and the best of the rounds counts.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import harness

FRAMES, ROUNDS, BUFFER_BYTES = 1000, 7, 256 << 10
LAYOUTS = {"tensors": ("--preset", "detlec", "--set", "datasets.kitti.splits=null"), "encoded": ()}


def read_share(shards: list[Path], shares: int, share: int) -> None:
    buffers = [bytearray(BUFFER_BYTES)]
    for shard in shards:
        with shard.open("rb", buffering=0) as file:
            offsets = range(0, shard.stat().st_size, BUFFER_BYTES)
            for offset in offsets[len(offsets) * share // shares : len(offsets) * (share + 1) // shares]:
                os.preadv(file.fileno(), buffers, offset)


def time_reading(shards: list[Path], threads: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(partial(read_share, shards, threads), range(threads)))
    return time.perf_counter() - start


def time_verify(folder: Path, *flags: object) -> float:
    return harness.run_detrec("verify", folder, *flags).seconds


def measure(layout: str, folder: Path) -> None:
    shards = sorted(folder.glob("*.tfrecord"))
    gigabytes = sum(shard.stat().st_size for shard in shards) / 1e9
    ways: dict[str, Callable[[], float]] = {
        "reading, one thread": partial(time_reading, shards, 1),
        "reading, all cores": partial(time_reading, shards, harness.CORES),
        "verify --no-decode, one thread": partial(time_verify, folder, "--no-decode", "--threads", 1),
        "verify --no-decode, all cores": partial(time_verify, folder, "--no-decode"),
    }
    rounds = [{name: way() for name, way in ways.items()} for _ in range(ROUNDS)]
    rates = {name: gigabytes / min(seconds[name] for seconds in rounds) for name in ways}
    decoding = harness.run_detrec("verify", folder)
    print(f"{FRAMES} KITTI frames, {layout} layout, {gigabytes:.2f} GB, {harness.CORES} cores")
    for name, rate in rates.items():
        print(f"  {name:32}{rate:6.2f} GB/s")
    print(f"  {'verify, all cores':32}{gigabytes / decoding.seconds:6.2f} GB/s, in {decoding.peak_mb:.0f} MB")
    for cores in ("one thread", "all cores"):
        share = rates[f"verify --no-decode, {cores}"] / rates[f"reading, {cores}"]
        harness.verdict(f"share of the speed of reading, {cores}", 100 * share, 50, "%")


def main() -> None:
    with harness.scratch_folder() as scratch:
        source = harness.link_kitti(scratch / "kitti", FRAMES)
        for layout, flags in LAYOUTS.items():
            harness.run_detrec("build", source, "-o", scratch / "out", *flags)
            measure(layout, scratch / "out/kitti_training")
            harness.clear(scratch / "out")


if __name__ == "__main__":
    main()
