"""What the Python baselines for building share."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import cv2
import harness
import tensorflow as tf

Frame = TypeVar("Frame")


def write_synced(records: Iterable[bytes], shard: Path) -> None:
    with tf.io.TFRecordWriter(str(shard)) as writer:
        for record in records:
            writer.write(record)
    with shard.open("rb") as written:
        os.fsync(written.fileno())


def timed(out: Path, work: Callable[[], object]) -> float:
    harness.clear(out)
    out.mkdir()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def start_worker(started: Any) -> None:
    cv2.setNumThreads(1)
    started.wait()


def time_pool(
    write_shard: Callable[[list[Frame], Path], None],
    list_frames: Callable[[], list[Frame]],
    shard_frames: int,
    out: Path,
    processes: int,
) -> float:
    """Workers write small shards of their own, so no pixel crosses a pipe and syncs overlap with other work."""
    context = multiprocessing.get_context("spawn")
    started = context.Barrier(processes + 1)

    def work() -> None:
        frames = list_frames()
        starts = range(0, len(frames), shard_frames)
        tasks = [(frames[start : start + shard_frames], out / f"{start:06}.tfrecord") for start in starts]
        pool.starmap(write_shard, tasks, chunksize=1)

    with context.Pool(processes, start_worker, [started]) as pool:
        started.wait()
        return timed(out, work)


def record_pairs(ours: Path, theirs: Path, count: int) -> Iterator[tuple[Any, Any]]:
    """The features of the first records of two folders, side by side, once their keys are seen to agree."""
    shards = [sorted(map(str, folder.glob("*.tfrecord"))) for folder in (ours, theirs)]
    readers = [tf.data.TFRecordDataset(files).as_numpy_iterator() for files in shards]
    for _ in range(count):
        first, second = (tf.train.Example.FromString(next(reader)).features.feature for reader in readers)
        assert set(first) == set(second)
        yield first, second


def print_rates(title: str, frames: int, seconds: Mapping[str, list[float]]) -> dict[str, float]:
    rates = {way: frames / statistics.median(times) for way, times in seconds.items()}
    print(f"\n{title}, on {harness.CORES} cores, median of {len(seconds['detrec'])} rounds")
    for way, rate in rates.items():
        print(f"  {way:20} {rate:6.0f} frames/s")
    return rates


def best_pool(rates: Mapping[str, float]) -> float:
    return max(rate for way, rate in rates.items() if way.startswith("pool"))
